//! Reads the built-in inputs, for calls such as `get_global_id` and for loads from the variables that stand for them.

use comber_mir::IntPredicate::Ult;
use comber_mir::{Builder, Constant, Error, Function, G, GlobalId, Inst, Operand, Result, Type, VReg};
use spirv::BuiltIn::{self, EnqueuedWorkgroupSize, GlobalSize, NumWorkgroups, WorkgroupSize};

use super::{Lowering, without_space_cast};
use crate::builtins::Builtin;
use crate::context::Context;
use crate::info::inputs::input_type;
use crate::info::instructions::BuildSpirv;

impl Lowering<'_, '_, '_> {
    /// An input, or one dimension of it, in the type that the call returns.
    pub(super) fn input(&mut self, input: BuiltIn, dimension: Option<VReg>) -> Option<VReg> {
        let own = input_type(self.cx.target, input)?;
        let mut value = self.b.load_input(input, own);
        if let Some(dimension) = dimension {
            value = in_dimension(&mut self.b, input, value, dimension);
        }
        Some(self.b.resize(G::ZExt, self.ty, value))
    }
}

/// One element of an input. In a dimension that does not exist there is one of everything, and its id is zero.
fn in_dimension(b: &mut Builder, input: BuiltIn, whole: VReg, dimension: VReg) -> VReg {
    let ty = b.ty(whole);
    let is_count = matches!(input, NumWorkgroups | WorkgroupSize | EnqueuedWorkgroupSize | GlobalSize);
    let beyond = b.int(ty.element(), if is_count { 1 } else { 0 });
    let operands = [whole.into(), dimension.into()];
    match b.bits_of(dimension) {
        Some(known) if known < ty.lanes().into() => b.value(G::ExtractElement, ty.element(), &operands),
        Some(_) => beyond,
        None => {
            let exists = b.icmp_imm(Ult, dimension, ty.lanes().into());
            let element = b.value(G::ExtractElement, ty.element(), &operands);
            b.select(exists, element, beyond)
        }
    }
}

/// The global that an address is in and its offset there, if both are constants.
fn place_in_global(func: &Function, mut address: VReg) -> Option<(GlobalId, i64)> {
    let mut added = 0;
    if let Some(add) = func.def_if(address, G::PtrAdd) {
        added = func.int_of(add.arg(1))?;
        address = add.arg(0);
    }
    match func.constant_of(without_space_cast(func, address))? {
        Constant::Global { id, offset } => Some((id, offset.wrapping_add(added))),
        _ => None,
    }
}

/// Replaces a load, if it is from a variable such as `__spirv_BuiltInWorkgroupId`.
pub(super) fn lower_variable_load(func: &mut Function, cx: &Context, load: Inst) -> Result<()> {
    let Some((id, offset)) = place_in_global(func, func[load].arg(0)) else { return Ok(()) };
    let Some(Builtin::Input(input)) = cx.builtins.globals[id] else { return Ok(()) };
    let Some(variable) = cx.info[id].variable() else { return Ok(()) };
    let declared = variable.ty;
    let result = func[load].result();
    let ty = func.ty(result);
    let loc = func[load].loc;
    let refusal = || Error::unsupported(loc, format_args!("this access to `{}`", cx.info[id].name));

    let is_well_declared = input_type(cx.target, input).is_some_and(|own| own.lanes() == declared.lanes());
    let has_its_elements = ty.is_int() && ty.element() == declared.element();
    let element_size = i64::from(ty.element_bits() / 8);
    let starts_at_element = element_size > 0 && offset >= 0 && offset % element_size == 0;
    if !is_well_declared || !has_its_elements || !starts_at_element {
        return Err(refusal());
    }

    let mut lowering = Lowering { b: Builder::before(func, load), cx, ty: declared };
    let mut value = lowering.input(input, None).ok_or_else(refusal)?;
    if ty != declared || offset != 0 {
        value = elements_from(&mut lowering.b, value, offset / element_size, ty);
    }
    func.rewrite(load, G::Copy, &[Operand::def(result), value.into()]);
    func.set_mem(load, &[]);
    Ok(())
}

/// The elements of `whole` from `first` on, as a `ty`. Those past its end are undefined, since front ends load a vector
/// of three as one of four.
fn elements_from(b: &mut Builder, whole: VReg, first: i64, ty: Type) -> VReg {
    let available = i64::from(b.ty(whole).lanes());
    let mut elements = Vec::new();
    for index in 0..ty.lanes() {
        let lane = first.saturating_add(index.into());
        let element = if lane < available { b.lane(whole, lane as u32) } else { b.undef(ty.element()) };
        elements.push(element);
    }
    b.gather(ty, &elements)
}
