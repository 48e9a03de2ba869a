//! What the stage needs to know of single instructions and operands.

use comber_amdgpu_mc::{Flags, OperandInfo, OperandName, RegFile, ValueType, Variant, is_inline_constant, op};
use comber_mir::{Block, Function, G, InstData, Operand, RegOperand, VReg};

use crate::info::instr::TargetInst;
use crate::info::registers::{Bank, CLASSES, UNITS_PER_WORD, bank_of_class};

/// Whether an instruction only carries values from some registers to another.
pub(super) fn is_link(data: &InstData) -> bool {
    matches!(data.generic(), Some(G::Phi | G::Copy | G::RegSequence))
}

/// The operand index of the accumulator, if this is an MFMA in VGPR form or a sparse one, which takes either file.
pub(super) fn accumulator(data: &InstData) -> Option<usize> {
    let desc = data.mc()?.desc();
    if !desc.is(Flags::MFMA) || desc.variant().contains(Variant::AGPR) {
        return None;
    }
    desc.index_of(OperandName::DstIn).or(desc.index_of(OperandName::Src2))
}

/// The registers that have to share a file with an instruction's result, if that is an accumulator.
pub(super) fn joined<'d>(data: &'d InstData) -> impl Iterator<Item = VReg> + 'd {
    let operands: &[Operand] = match accumulator(data) {
        Some(index) => &data.operands()[index..=index],
        None if is_link(data) => data.args(),
        None => &[],
    };
    operands.iter().filter_map(|operand| operand.vreg())
}

/// Whether this operand may be an AGPR whatever the instruction's other operands are.
pub(super) fn takes_agpr(func: &Function, data: &InstData, index: usize) -> bool {
    let Some(opcode) = data.mc() else {
        return data.opcode == G::Copy && data.results().count() == 1 && data.results().all(|reg| is_vector(func, reg));
    };
    let operands = opcode.desc().operands();
    let accepts_agpr = |info: &OperandInfo| info.is_register() && info.accepts_file(RegFile::Agpr);
    if !operands.get(index).is_some_and(|info| accepts_agpr(info) && info.tied_to.is_none()) {
        return false;
    }
    if data.is(Flags::MFMA) {
        // Its result goes with its accumulator.
        return index > 0;
    }
    // An access has one bit that chooses the file of all its data.
    data.is(Flags::VMEM | Flags::DS) && operands.iter().filter(|info| accepts_agpr(info)).count() == 1
}

/// The block in which the operand at `index` is read. For a phi that is the predecessor that the value comes from.
pub(super) fn use_block(data: &InstData, index: usize) -> Block {
    if data.is_phi()
        && let Some(&Operand::Block(pred)) = data.operands().get(index + 1)
    {
        return pred;
    }
    data.block()
}

/// The value of a move whose constant an AGPR can take directly.
pub(super) fn immediate(data: &InstData) -> Option<i64> {
    let value = data.args().first()?.imm()?;
    let fills_each_word = match data.mc()? {
        op::V_MOV_B32_e32 | op::S_MOV_B32 => true,
        op::V_MOV_B64_PSEUDO | op::S_MOV_B64 | op::S_MOV_B64_IMM_PSEUDO => value == 0,
        _ => false,
    };
    if fills_each_word && is_inline_constant(value, ValueType::I32) { Some(value) } else { None }
}

fn is_vector(func: &Function, reg: VReg) -> bool {
    func.class(reg).is_some_and(|class| bank_of_class(class) != Bank::Sgpr)
}

/// Whether a register is one or more whole VGPRs.
pub(super) fn is_vgpr(func: &Function, reg: VReg) -> bool {
    let Some(class) = func.class(reg) else { return false };
    bank_of_class(class) == Bank::Vgpr && CLASSES[usize::from(class.0)].units >= UNITS_PER_WORD
}

/// How many registers an operand takes.
pub(super) fn words(func: &Function, operand: RegOperand) -> u32 {
    let units = if operand.sub.is_whole() {
        let class = operand.vreg().and_then(|reg| func.class(reg));
        class.map_or(0, |class| CLASSES[usize::from(class.0)].units)
    } else {
        operand.sub.units
    };
    units.div_ceil(UNITS_PER_WORD).into()
}
