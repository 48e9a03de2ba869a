//! The rules for conversions, composites and literals.

use comber_mir::{Composite, Function, InstData, Operand, Type, VReg};
use spirv::{BuiltIn, FPRoundingMode, GlslStd450Op as Glsl, Op, OpenclStd100Op as Cl};

use super::memory::is_pointer;
use super::{Verdict, core_opcode, require, used_values};
use crate::context::Context;
use crate::info::code::{result_type, type_or_void};
use crate::info::inputs::input_type;
use crate::info::instructions::{Form, Pseudo, Set, Spv, USUAL_ROUNDING};
use crate::info::types::{Action, Class};

/// The index in a shuffle that chooses no element.
const UNDEFINED_LANE: i64 = -1;

/// Whether SPIR-V has values of this type.
pub(super) fn is_value(cx: &Context, ty: Type) -> bool {
    let is_unsized = matches!(cx.info.types.composite(ty), Some(Composite::Array { len: 0, .. }));
    cx.action(ty) == Action::Keep && Class::of(&cx.info.types, ty).is_some() && !is_unsized
}

pub(super) fn check(func: &Function, data: &InstData, cx: &Context) -> Verdict {
    let mut values = data.results().chain(used_values(data));
    require(values.all(|reg| is_value(cx, func.ty(reg))), "an operand has a type that SPIR-V lacks")?;
    let Some(opcode) = Spv::of(data) else { return Ok(()) };
    let form = opcode.group().form;
    let takes_blocks = matches!(core_opcode(data), Some(Op::Branch | Op::BranchConditional | Op::Switch));
    let is_expected = |operand: &Operand| match operand {
        Operand::Reg(_) | Operand::Imm(_) => true,
        Operand::Block(_) => takes_blocks,
        Operand::Frame(_) => form == Form::Variable,
        _ => false,
    };
    require(data.args().iter().all(is_expected), "an operand is of the wrong kind")?;
    let foreign = if cx.target.is_shader { Set::OpenCl } else { Set::Glsl };
    require(opcode.set() != foreign, "the instruction is of the other kind of module")?;
    require(has_fitting_details(func, data, opcode, cx), "the operands do not fit the opcode")
}

fn has_fitting_details(func: &Function, data: &InstData, opcode: Spv, cx: &Context) -> bool {
    let result = result_type(func, data);
    let arg = |index: usize| type_or_void(func, data.args().get(index).and_then(|arg| arg.vreg()));
    let literal = |index: usize| data.args().get(index).and_then(|arg| arg.imm());
    let part = |whole: Type, at: usize| cx.info.types.part(whole, u64::try_from(literal(at)?).ok()?);
    let is_rounding = |mode: i64| u32::try_from(mode).ok().and_then(FPRoundingMode::from_u32).is_some();
    let is_shader = cx.target.is_shader;

    if opcode.group().form == Form::Conversion {
        let saturation = literal(1);
        let rounding = literal(2);
        let may_saturate = !is_shader && result.is_int();
        if saturation != Some(0) && !may_saturate {
            return false;
        }
        let may_round = !is_shader && rounding.is_some_and(is_rounding);
        if rounding != Some(USUAL_ROUNDING) && !may_round {
            return false;
        }
        return result != arg(0);
    }
    match core_opcode(data) {
        Some(Op::UConvert | Op::SConvert) => result != arg(0),
        Some(Op::BitCount) => !is_shader || result.element() == Type::I32,
        Some(Op::Bitcast) if is_pointer(cx, result) => true,
        Some(Op::Bitcast) => !result.is_composite() && !arg(0).is_pointer() && result.bits() == arg(0).bits(),
        Some(Op::CompositeConstruct) => has_every_part(func, data, cx),
        Some(Op::ConstantComposite) => {
            has_every_part(func, data, cx) && data.uses().all(|part| is_plain_constant(func, part))
        }
        Some(Op::CompositeExtract) => part(arg(0), 1) == Some(result),
        Some(Op::CompositeInsert) => part(result, 2) == Some(arg(0)),
        Some(Op::VectorShuffle) => {
            let lanes = UNDEFINED_LANE..i64::from(arg(0).lanes() + arg(1).lanes());
            let indices = &data.args()[2..];
            indices.len() == result.lanes() as usize
                && indices.iter().all(|index| index.imm().is_some_and(|index| lanes.contains(&index)))
        }
        Some(Op::SelectionMerge | Op::LoopMerge) => is_shader,
        Some(_) => true,
        None if opcode == Glsl::FrexpStruct.into() => {
            let fields = [arg(0), arg(0).with_element(Type::I32)];
            matches!(cx.info.types.composite(result), Some(Composite::Struct { fields: own, .. }) if own[..] == fields)
        }
        None if [Cl::vstore_half_r, Cl::vstore_halfn_r, Cl::vstorea_halfn_r].map(Spv::from).contains(&opcode) => {
            literal(3).is_some_and(is_rounding)
        }
        None if opcode == Pseudo::LoadBuiltIn.into() => {
            let input = literal(0).and_then(|number| BuiltIn::from_u32(number as u32));
            input.and_then(|input| input_type(cx.target, input)) == Some(result)
        }
        None if opcode == Pseudo::SpecConstant.into() => {
            literal(1).is_some_and(|bits| u128::from(bits as u64) <= result.element_mask())
        }
        None => true,
    }
}

fn is_plain_constant(func: &Function, value: VReg) -> bool {
    func.bits_of(value).is_some()
}

fn has_every_part(func: &Function, data: &InstData, cx: &Context) -> bool {
    let whole = func.ty(data.result());
    let count = data.args().len() as u64;
    let fits = |(index, part): (u64, VReg)| cx.info.types.part(whole, index) == Some(func.ty(part));
    cx.info.types.part(whole, count).is_none() && (0..).zip(data.uses()).all(fits)
}
