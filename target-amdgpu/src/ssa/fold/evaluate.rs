//! Turns an instruction into a move, where its constant operands decide its result.

use comber_amdgpu_mc::OperandName::{Src0, Src0Mods, Src1, Src1Mods};
use comber_amdgpu_mc::{Form, Operation, op};
use comber_mir::{G, Inst, Operand, RegFlags};
use smallvec::SmallVec;

use super::Folder;
use crate::info::instr::{NewInst, TargetInst, bank_of};
use crate::info::registers::{Bank, SCC};

impl Folder<'_, '_> {
    pub(super) fn evaluate(&mut self, inst: Inst) {
        let Some(value) = self.known_result(inst) else { return };
        let (result, used): (_, SmallVec<[_; 3]>) = (self.func[inst].defs()[0], self.func[inst].uses().collect());
        used.into_iter().for_each(|reg| self.swap_use(reg.into(), Operand::Imm(0)));
        self.swap_use(Operand::Imm(0), value);
        match value {
            Operand::Reg(_) => self.func.rewrite(inst, G::Copy, &[result, value]),
            _ => NewInst::of(if self.is_vgpr(result) { op::V_MOV_B32_e32 } else { op::S_MOV_B32 }, &[result, value])
                .replace(self.gpu, self.func, inst),
        }
    }

    fn known_result(&self, inst: Inst) -> Option<Operand> {
        use Operation::*;
        let (data, desc) = (&self.func[inst], self.func[inst].mc()?.desc());
        let is_known_operation = matches!(
            desc.operation,
            V_AND_B32
                | S_AND_B32
                | V_OR_B32
                | S_OR_B32
                | V_XOR_B32
                | S_XOR_B32
                | V_NOT_B32
                | S_NOT_B32
                | V_CNDMASK_B32
                | V_LSHLREV_B32
                | V_LSHRREV_B32
                | V_READFIRSTLANE_B32
                | V_READLANE_B32
        );
        let gives_scc = || data.regs().any(|reg| reg.phys() == Some(SCC) && !reg.flags.contains(RegFlags::DEAD));
        if !is_known_operation
            || !matches!(desc.form, Form::Plain | Form::E32 | Form::E64)
            || gives_scc()
            || data.defs()[0].vreg().is_none()
        {
            return None;
        }
        let (first, second) = (data.get(Src0)?, data.get(Src1));
        let word = |operand: Operand| self.constant(operand).map(|value| value as i32);
        let constant = |value: i32| Some(Operand::Imm(value.into()));
        match (desc.operation, word(first), second.and_then(word)) {
            (V_READFIRSTLANE_B32 | V_READLANE_B32, ..) => {
                let is_scalar =
                    |source: &&Operand| source.reg().is_none_or(|reg| bank_of(self.func, reg) == Some(Bank::Sgpr));
                self.sources(first).iter().find(is_scalar).copied()
            }
            (V_CNDMASK_B32, left, right) => {
                let same_register = first
                    .reg()
                    .zip(second?.reg())
                    .is_some_and(|(left, right)| (left.reg, left.sub) == (right.reg, right.sub));
                let is_plain = data.imm(Src0Mods) == 0 && data.imm(Src1Mods) == 0;
                left.filter(|_| left == right)
                    .and_then(constant)
                    .or(same_register.then_some(first))
                    .filter(|_| is_plain)
            }
            (V_NOT_B32 | S_NOT_B32, Some(value), _) => constant(!value),
            (V_LSHLREV_B32, Some(amount), Some(value)) => constant(value.wrapping_shl(amount as u32)),
            (V_LSHRREV_B32, Some(amount), Some(value)) => constant((value as u32).wrapping_shr(amount as u32) as i32),
            (V_AND_B32 | S_AND_B32, Some(left), Some(right)) => constant(left & right),
            (V_OR_B32 | S_OR_B32, Some(left), Some(right)) => constant(left | right),
            (V_XOR_B32 | S_XOR_B32, Some(left), Some(right)) => constant(left ^ right),
            (operation, Some(value), None) => identity(operation, value, second?),
            (operation, None, Some(value)) => identity(operation, value, first),
            _ => None,
        }
    }
}

/// The result of a bitwise operation on `other` and a constant of all zeros or all ones.
fn identity(operation: Operation, constant: i32, other: Operand) -> Option<Operand> {
    use Operation::*;
    match (operation, constant) {
        (V_AND_B32 | S_AND_B32, 0) | (V_OR_B32 | S_OR_B32, -1) => Some(Operand::Imm(constant.into())),
        (V_AND_B32 | S_AND_B32, -1) | (V_OR_B32 | S_OR_B32 | V_XOR_B32 | S_XOR_B32, 0) => Some(other),
        _ => None,
    }
}
