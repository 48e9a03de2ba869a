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

    let first = vgpr_index(func, data, OperandName::Src0);
    let second = vgpr_index(func, data, OperandName::Src1);
    // Only a VGPR can be the second source, so shrinking puts a lone one there.
    let will_swap = second.is_none() && short.desc().index_of(OperandName::Src1).is_some();
    Pairing::Half(PairHalf {
        slots: if will_swap { [second, first] } else { [first, second] },
        commutes: first.is_some() && second.is_some() && short.commuted().is_some(),
        accumulator: vgpr_index(func, data, OperandName::Src2),
        can_lead: short.can_lead_pair(),
    })
}

/// The index of the operand of this name, if that is a VGPR.
fn vgpr_index(func: &Function, data: &InstData, name: OperandName) -> Option<usize> {
    let index = data.mc()?.desc().index_of(name)?;
    let bank = bank_of(func, data.operands()[index].reg()?)?;
    if bank == Bank::Vgpr { Some(index) } else { None }
}

/// Whether a 32-bit opcode can be half of a pair.
pub(crate) fn has_dual_form(opcode: Opcode) -> bool {
    opcode.desc().is(Flags::DUAL_HALF)
}
