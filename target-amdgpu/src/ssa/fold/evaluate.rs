//! Turns an instruction into a move, where its constant operands decide its result.

use comber_amdgpu_mc::OperandName::{Src0, Src0Mods, Src1, Src1Mods};
use comber_amdgpu_mc::{Form, Opcode, Operation, op};
use comber_mir::{G, Inst, InstData, Operand, RegFlags};

use super::Folder;
use crate::info::instr::{NewInst, TargetInst};
use crate::info::registers::{Bank, SCC};

/// The operations that can be evaluated.
#[derive(Clone, Copy)]
enum Kind {
    And,
    Or,
    Xor,
    Not,
    /// The amount is the first source.
    ShiftLeft,
    ShiftRight,
    Select,
    ReadLane,
}

impl Kind {
    fn of(operation: Operation) -> Option<Kind> {
        use Operation::*;
        Some(match operation {
            V_AND_B32 | S_AND_B32 => Kind::And,
            V_OR_B32 | S_OR_B32 => Kind::Or,
            V_XOR_B32 | S_XOR_B32 => Kind::Xor,
            V_NOT_B32 | S_NOT_B32 => Kind::Not,
            V_LSHLREV_B32 => Kind::ShiftLeft,
            V_LSHRREV_B32 => Kind::ShiftRight,
            V_CNDMASK_B32 => Kind::Select,
            V_READFIRSTLANE_B32 | V_READLANE_B32 => Kind::ReadLane,
            _ => return None,
        })
    }
}

#[inline]
pub(super) fn may_evaluate(opcode: Opcode) -> bool {
    Kind::of(opcode.desc().operation).is_some()
}

fn immediate(value: i32) -> Operand {
    Operand::Imm(value.into())
}

impl Folder<'_, '_> {
    /// Returns whether the instruction has become a move.
    #[inline]
    pub(super) fn evaluate(&mut self, inst: Inst) -> bool {
        let data = &self.func[inst];
        let Some(kind) = data.mc().and_then(|opcode| Kind::of(opcode.desc().operation)) else { return false };
        let Some(value) = self.known_result(data, kind) else { return false };
        self.make_move(inst, value);
        true
    }

    fn make_move(&mut self, inst: Inst, value: Operand) {
        let result = self.func[inst].defs()[0];
        self.note_move(result);
        self.drop_all_uses(inst);
        self.add_use(value);
        if value.reg().is_some() {
            self.func.rewrite(inst, G::Copy, &[result, value]);
        } else {
            let opcode = if self.is_vgpr(result) { op::V_MOV_B32_e32 } else { op::S_MOV_B32 };
            NewInst::of(opcode, &[result, value]).replace(self.gpu, self.func, inst);
        }
    }

    fn constant_word(&self, operand: Operand) -> Option<i32> {
        self.constant(operand).map(|value| value as i32)
    }

    fn known_result(&self, data: &InstData, kind: Kind) -> Option<Operand> {
        let desc = data.mc()?.desc();
        let is_plain = matches!(desc.form, Form::Plain | Form::E32 | Form::E64);
        if !is_plain || data.defs()[0].vreg().is_none() {
            return None;
        }
        let value = self.value_of(data, kind)?;
        let gives_scc = data.regs().any(|reg| reg.phys() == Some(SCC) && !reg.flags.contains(RegFlags::DEAD));
        if gives_scc { None } else { Some(value) }
    }

    fn value_of(&self, data: &InstData, kind: Kind) -> Option<Operand> {
        let desc = data.mc()?.desc();
        let source = |name| data.operands().get(desc.index_of(name)?).copied();
        let first = source(Src0)?;
        match kind {
            Kind::ReadLane => {
                let is_scalar = |&source: &Operand| source.reg().is_none() || self.bank(source) == Some(Bank::Sgpr);
                self.sources(first).into_iter().find(is_scalar)
            }
            Kind::Not => Some(immediate(!self.constant_word(first)?)),
            Kind::Select => {
                let value = self.common_value(first, source(Src1)?)?;
                if data.imm(Src0Mods) == 0 && data.imm(Src1Mods) == 0 { Some(value) } else { None }
            }
            Kind::And | Kind::Or | Kind::Xor | Kind::ShiftLeft | Kind::ShiftRight => {
                let second = source(Src1)?;
                match (self.constant_word(first), self.constant_word(second)) {
                    (Some(left), Some(right)) => compute(kind, left, right).map(immediate),
                    (Some(constant), None) => with_one_constant(kind, constant, second),
                    (None, Some(constant)) => with_one_constant(kind, constant, first),
                    (None, None) => None,
                }
            }
        }
    }

    /// What two operands both are, if they are known to be the same.
    fn common_value(&self, first: Operand, second: Operand) -> Option<Operand> {
        if let Some(value) = self.constant_word(first)
            && self.constant_word(second) == Some(value)
        {
            return Some(immediate(value));
        }
        let left = first.reg()?;
        let right = second.reg()?;
        if left.reg == right.reg && left.sub == right.sub { Some(first) } else { None }
    }
}

fn compute(kind: Kind, first: i32, second: i32) -> Option<i32> {
    match kind {
        Kind::And => Some(first & second),
        Kind::Or => Some(first | second),
        Kind::Xor => Some(first ^ second),
        Kind::ShiftLeft => Some(second.wrapping_shl(first as u32)),
        Kind::ShiftRight => Some((second as u32).wrapping_shr(first as u32) as i32),
        Kind::Not | Kind::Select | Kind::ReadLane => None,
    }
}

/// The result of a bitwise operation on `other` and a constant of all zeros or all ones.
fn with_one_constant(kind: Kind, constant: i32, other: Operand) -> Option<Operand> {
    match (kind, constant) {
        (Kind::And, 0) | (Kind::Or, -1) => Some(immediate(constant)),
        (Kind::And, -1) | (Kind::Or | Kind::Xor, 0) => Some(other),
        _ => None,
    }
}
