//! The roles of the operands of matrix and dot products.

use comber_amdgpu_mc::OperandName;
use comber_mir::{InstData, PhysReg};

use crate::info::instr::TargetInst;
use crate::late::edit::register;

/// The operand that a product adds to. A sparse one adds to its result, and its third source holds indices.
fn accumulator_name(data: &InstData) -> OperandName {
    if data.get(OperandName::DstIn).is_some() { OperandName::DstIn } else { OperandName::Src2 }
}

/// The register that a product adds to.
pub(super) fn accumulator(data: &InstData) -> Option<PhysReg> {
    register(data, accumulator_name(data))
}

/// Whether a product multiplies any part of `reg`. The indices and the scales of a factor count as that factor.
pub(super) fn is_factor(reg: PhysReg, data: &InstData) -> bool {
    let Some(opcode) = data.mc() else { return false };
    for (info, operand) in opcode.desc().operands().iter().zip(data.operands()) {
        let is_source = !info.is_def() && info.name != OperandName::Old;
        let overlaps = is_source && operand.phys().is_some_and(|source| source.overlaps(reg));
        if overlaps && info.name != accumulator_name(data) {
            return true;
        }
    }
    false
}
