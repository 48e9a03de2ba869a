//! The built-in input variables: ids and sizes of work-items, work-groups and sub-groups.

use comber_mir::IntPredicate::Ult;
use comber_mir::{Builder, Constant, Error, Function, G, Inst, Operand, Result, Type, VReg};
use spirv::BuiltIn::{self, *};

use super::{Builtin, Lowering};
use crate::context::Context;
use crate::instructions::{BuildSpirv, Pseudo};
use crate::triple::Target;

/// The type that the environment gives an input, if it has that input.
pub(crate) fn input_type(target: Target, input: BuiltIn) -> Option<Type> {
    let size = if target.is_shader { Type::I32 } else { target.size_type() };
    Some(match input {
        GlobalInvocationId | LocalInvocationId | WorkgroupId | NumWorkgroups => size.vector(3),
        LocalInvocationIndex => size,
        SubgroupSize | NumSubgroups | SubgroupId | SubgroupLocalInvocationId => Type::I32,
        SubgroupEqMask | SubgroupGeMask | SubgroupGtMask | SubgroupLeMask | SubgroupLtMask => Type::I32.vector(4),
        _ if target.is_shader => return None,
        WorkgroupSize | EnqueuedWorkgroupSize | GlobalSize | GlobalOffset => size.vector(3),
        GlobalLinearId => size,
        WorkDim | SubgroupMaxSize | NumEnqueuedSubgroups => Type::I32,
        _ => return None,
    })
}

impl Lowering<'_, '_, '_> {
    pub(super) fn input(&mut self, input: BuiltIn, dimension: Option<VReg>) -> Option<VReg> {
        let (own, b) = (input_type(self.cx.target, input)?, &mut self.b);
        let mut value = b.spirv_value(Pseudo::LoadBuiltIn, own, &[(input as i64).into()]);
        if let Some(dimension) = dimension {
            // In a dimension that does not exist there is one of everything.
            let is_count = matches!(input, NumWorkgroups | WorkgroupSize | EnqueuedWorkgroupSize | GlobalSize);
            let beyond = b.int(own.element(), is_count.into());
            let element =
                |b: &mut Builder| b.value(G::ExtractElement, own.element(), &[value.into(), dimension.into()]);
            value = match b.bits_of(dimension) {
                Some(known) if known < own.lanes().into() => element(b),
                Some(_) => beyond,
                None => {
                    let (exists, element) = (b.icmp_imm(Ult, dimension, own.lanes().into()), element(b));
                    b.select(exists, element, beyond)
                }
            };
        }
        Some(b.resize(G::ZExt, self.ty, value))
    }
}

/// Replaces a load from a variable such as `__spirv_BuiltInWorkgroupId`.
pub(super) fn lower_variable_load(func: &mut Function, cx: &Context, load: Inst) -> Result<()> {
    let (mut address, mut offset) = (func[load].arg(0), 0i64);
    if let Some((base, more)) =
        func.def_if(address, G::PtrAdd).and_then(|add| Some((add.arg(0), func.int_of(add.arg(1))?)))
    {
        (address, offset) = (base, more);
    }
    address = func.def_if(address, G::AddrSpaceCast).map_or(address, |cast| cast.arg(0));
    let Some(Constant::Global { id, offset: first }) = func.constant_of(address) else { return Ok(()) };
    let (Some(Builtin::Input(input)), Some(variable)) = (cx.builtins.globals[id], cx.info[id].variable()) else {
        return Ok(());
    };
    let (result, loc, declared) = (func[load].result(), func[load].loc, variable.ty);
    let (ty, offset) = (func.ty(result), offset.wrapping_add(first));
    let refusal = || Error::unsupported(loc, format_args!("this access to `{}`", cx.info[id].name));
    let fits = input_type(cx.target, input).is_some_and(|own| own.lanes() == declared.lanes());
    let size = i64::from(ty.element_bits() / 8);
    if !fits || !ty.is_int() || ty.element() != declared.element() || size == 0 || offset < 0 || offset % size != 0 {
        return Err(refusal());
    }
    let mut lowering = Lowering { b: Builder::before(func, load), cx, ty: declared, value: None };
    let (whole, b) = (lowering.input(input, None).ok_or_else(refusal)?, &mut lowering.b);
    // Front ends load a vector of three as one of four.
    let element = |lane: u32| match (offset / size).saturating_add(lane.into()) {
        lane if lane < declared.lanes().into() => b.lane(whole, lane as u32),
        _ => b.undef(ty.element()),
    };
    let value = if ty == declared && offset == 0 {
        whole
    } else {
        let elements: Vec<VReg> = (0..ty.lanes()).map(element).collect();
        b.gather(ty, &elements)
    };
    func.rewrite(load, G::Copy, &[Operand::def(result), value.into()]);
    func.set_mem(load, &[]);
    Ok(())
}
