//! Which instructions can be half of a dual-issue pair.

use comber_amdgpu_mc::{Flags, Opcode, OperandName, op};
use comber_codegen::regalloc::{PairHalf, Pairing};
use comber_mir::{Function, InstData};

use super::instr::{TargetInst, bank_of};
use super::registers::Bank;

/// What allocation needs to know of an instruction, which is not shrunk yet, to let it be half of a pair.
pub(crate) fn pairing(func: &Function, data: &InstData) -> Pairing {
    let Some(opcode) = data.mc().filter(|opcode| opcode.desc().is(Flags::VALU | Flags::SALU)) else {
        return Pairing::Blocks;
    };
    let short = if opcode == op::V_FMA_F32_e64 { Some(op::V_FMAC_F32_e32) } else { opcode.e32() };
    let Some(short) = short.filter(|&short| has_dual_form(short)) else { return Pairing::Never };
    let vgpr = |name: OperandName| {
        let index = opcode.desc().index_of(name)?;
        (bank_of(func, data.operands()[index].reg()?)? == Bank::Vgpr).then_some(index)
    };
    let mut slots = [vgpr(OperandName::Src0), vgpr(OperandName::Src1)];
    let commutes = slots.iter().all(Option::is_some) && short.commuted().is_some();
    // Only a VGPR can be the second source, so shrinking puts a lone one there.
    if slots[1].is_none() && short.desc().index_of(OperandName::Src1).is_some() {
        slots.swap(0, 1);
    }
    let can_lead = Opcode::dual(short, op::V_MOV_B32_e32).is_some();
    Pairing::Half(PairHalf { slots, commutes, accumulator: vgpr(OperandName::Src2), can_lead })
}

pub(crate) fn has_dual_form(opcode: Opcode) -> bool {
    // Whatever has one can follow a move.
    Opcode::dual(op::V_MOV_B32_e32, opcode).is_some()
}
