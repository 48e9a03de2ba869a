//! The 32-bit encodings of VALU instructions.

use comber_amdgpu_mc::OperandName::{Literal, Sdst, Src0, Src1, Src2, Vdst};
use comber_amdgpu_mc::{Desc, Opcode, OperandFlags, is_inline_constant, op};
use comber_mir::{Function, InstData, Operand};

use crate::gpu::Gpu;
use crate::instr::{NewInst, TargetInst, bank_of};
use crate::operands::check_sources;
use crate::registers::{Bank, mc_reg};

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
    let listed = || opcode.desc().operands().iter().zip(data.operands());
    if opcode.e32().is_none() && fma_forms(opcode).is_none()
        || listed().any(|(info, &operand)| !info.is_register() && operand != Operand::Imm(0))
    {
        return None;
    }
    let form = |opcode: Opcode, sources: &[_]| {
        let mut short = NewInst::like(opcode, data);
        sources.iter().for_each(|&(name, operand): &(_, Operand)| _ = short.set(name, operand));
        Some(short).filter(|short| is_encodable(gpu, func, short))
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

fn is_encodable(gpu: &Gpu, func: &Function, short: &NewInst) -> bool {
    // The top bit of these fields selects a half, and allocation could give a virtual register any number.
    let is_in_reach = |operand: &Operand| match operand.reg() {
        Some(reg) if bank_of(func, reg) == Some(Bank::Vgpr) => reg.phys().is_some_and(|reg| mc_reg(reg).index() < 128),
        _ => true,
    };
    let mut listed = short.desc().operands().iter().zip(short.operands());
    short.opcode.is_available(gpu)
        && short.opcode.base_size(gpu.generation()) != 0
        && listed.all(|(info, operand)| !info.flags.contains(OperandFlags::LOW_128) || is_in_reach(operand))
        && check_sources(gpu, func, short.opcode, short.operands()).is_ok()
}
