//! The 32-bit encodings of VALU instructions.

use comber_amdgpu_mc::OperandName::{Literal, Sdst, Src0, Src0Mods, Src1, Src1Mods, Src2, Src2Mods, Vdst};
use comber_amdgpu_mc::imm::mods;
use comber_amdgpu_mc::{Desc, Half, Opcode, OperandFlags, is_inline_constant, op};
use comber_mir::{Function, InstData, Operand};

use crate::info::gpu::Gpu;
use crate::info::instr::{NewInst, TargetInst, bank_of};
use crate::info::operands::check_sources;
use crate::info::registers::{Bank, mc_reg};
use crate::late::edit::register;

/// The short forms of a fused multiply-add: onto its result, with a literal addend, and with a literal factor.
fn fma_forms(opcode: Opcode) -> Option<(Opcode, Option<[Opcode; 2]>)> {
    Some(match opcode {
        op::V_FMA_F32_e64 => (op::V_FMAC_F32_e32, Some([op::V_FMAAK_F32, op::V_FMAMK_F32])),
        op::V_FMA_F64_e64 => (op::V_FMAC_F64_e32, None),
        op::V_FMA_F16_gfx9_t16_e64 => (op::V_FMAC_F16_t16_e32, Some([op::V_FMAAK_F16_t16, op::V_FMAMK_F16_t16])),
        op::V_FMA_F16_gfx9_fake16_e64 => {
            (op::V_FMAC_F16_fake16_e32, Some([op::V_FMAAK_F16_fake16, op::V_FMAMK_F16_fake16]))
        }
        _ => return None,
    })
}

/// Whether the lane masks that it reads and writes are where a short form has them.
#[inline]
pub(super) fn masks_are_vcc(gpu: &Gpu, data: &InstData, desc: &Desc) -> bool {
    [Sdst, Src2].into_iter().filter_map(|name| desc.index_of(name)).all(|index| {
        !desc.operands()[index].flags.contains(OperandFlags::LANE_MASK)
            || data.operands()[index].phys() == Some(gpu.vcc_mask())
    })
}

/// The same instruction in 32 bits and perhaps a literal, if its lane masks are VCC.
pub(super) fn short_form(gpu: &Gpu, func: &Function, data: &InstData) -> Option<NewInst> {
    let opcode = data.mc()?;
    if opcode.e32().or(fma_forms(opcode).map(|(accumulating, _)| accumulating)).is_none()
        || has_modifiers(data, opcode.desc())
    {
        return None;
    }
    // LLVM's MIR may be written for other features than those in force.
    let is_available = |short: Opcode| short.is_available(gpu) || !opcode.is_available(gpu);
    let form = |opcode: Opcode, sources: &[_]| {
        let mut short = NewInst::like(opcode, data);
        sources.iter().for_each(|&(name, operand): &(_, Operand)| _ = short.set(name, operand));
        Some(short).filter(|short| is_available(short.opcode) && is_encodable(gpu, func, short))
    };
    let Some((first, second)) = data.get(Src0).zip(data.get(Src1)) else { return form(opcode.e32()?, &[]) };
    let swapped = [(Src0, second), (Src1, first)];
    let Some((accumulating, with_literal)) = fma_forms(opcode) else {
        return form(opcode.e32()?, &[]).or_else(|| form(opcode.commuted()?.e32()?, &swapped));
    };
    let addend = data.get(Src2)?;
    if addend.phys().is_some() && addend.phys() == data.get(Vdst)?.phys() {
        return form(accumulating, &[]).or_else(|| form(accumulating, &swapped));
    }
    let [add_literal, multiply_literal] = with_literal?;
    let value_type = opcode.desc().operand(Src0)?.value_type;
    let is_literal = |operand: Operand| operand.imm().is_some_and(|value| !is_inline_constant(value, value_type));
    [[first, second], [second, first]].into_iter().find_map(|[first, second]| match () {
        _ if is_literal(addend) => form(add_literal, &[(Src0, first), (Src1, second), (Literal, addend)]),
        _ if is_literal(second) => form(multiply_literal, &[(Src0, first), (Literal, second), (Src1, addend)]),
        _ => None,
    })
}

/// A bit of `op_sel` that only repeats that a register is a high half is no modifier.
#[inline]
fn has_modifiers(data: &InstData, desc: &Desc) -> bool {
    let if_high = |name, bit: i64| {
        if register(data, name).is_some_and(|reg| mc_reg(reg).half() == Some(Half::High)) { bit } else { 0 }
    };
    let repeated = |name| match name {
        Src0Mods => if_high(Src0, mods::OP_SEL_0) | if_high(Vdst, mods::DST_OP_SEL),
        Src1Mods => if_high(Src1, mods::OP_SEL_0),
        Src2Mods => if_high(Src2, mods::OP_SEL_0),
        _ => 0,
    };
    let mut controls = desc.operands().iter().zip(data.operands()).filter(|(info, _)| !info.is_register());
    controls.any(|(info, operand)| operand.imm().is_none_or(|bits| bits != 0 && bits & !repeated(info.name) != 0))
}

fn is_encodable(gpu: &Gpu, func: &Function, short: &NewInst) -> bool {
    // The top bit of these fields selects a half, and allocation could give a virtual register any number.
    let is_in_reach = |operand: &Operand| match operand.reg() {
        Some(reg) if bank_of(func, reg) == Some(Bank::Vgpr) => reg.phys().is_some_and(|reg| mc_reg(reg).index() < 128),
        _ => true,
    };
    let mut listed = short.desc().operands().iter().zip(short.operands());
    gpu.base_size_of(short.opcode) != 0
        && listed.all(|(info, operand)| !info.flags.contains(OperandFlags::LOW_128) || is_in_reach(operand))
        && check_sources(gpu, func, short.opcode, short.operands()).is_ok()
}
