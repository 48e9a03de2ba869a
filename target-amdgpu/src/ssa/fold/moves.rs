//! Follows chains of moves, and shortens those that end in a copy.

use comber_amdgpu_mc::{Opcode, ValueType, is_inline_constant, op};
use comber_mir::{G, Inst, InstData, Operand, RegOperand, SubReg};
use smallvec::SmallVec;

use super::Folder;
use super::survey::Chances;
use crate::info::instr::{NewInst, TargetInst};
use crate::info::registers::{Bank, UNIT_BITS, UNITS_PER_WORD};

/// How many moves in a row are looked through.
const MAX_DEPTH: usize = 7;

#[inline]
pub(super) fn is_move(data: &InstData) -> bool {
    let Some(opcode) = data.mc() else { return data.opcode == G::Copy };
    let moves = matches!(
        opcode,
        op::S_MOV_B32
            | op::S_MOV_B64
            | op::S_MOV_B64_IMM_PSEUDO
            | op::V_MOV_B32_e32
            | op::V_MOV_B32_e64
            | op::V_MOV_B64_e32
            | op::V_MOV_B64_PSEUDO
            | op::V_ACCVGPR_WRITE_B32_e64
            | op::AV_MOV_B32_IMM_PSEUDO
    );
    // A move with more operands than a result, a source and its own implicit ones indexes registers.
    moves && data.operands().len() <= 2 + opcode.desc().implicit_uses().len()
}

/// The part of a constant that a sub-register names.
fn part_of(value: i64, sub: SubReg) -> i64 {
    let shifted = value.checked_shr(UNIT_BITS * u32::from(sub.offset)).unwrap_or(0);
    match sub.units {
        1 => (shifted as i16).into(),
        2 => (shifted as i32).into(),
        _ => value,
    }
}

impl Folder<'_, '_> {
    /// What the move or the `REG_SEQUENCE` that defines an operand put there.
    fn source(&self, operand: RegOperand) -> Option<Operand> {
        if !operand.is_read() {
            return None;
        }
        let reg = operand.vreg().filter(|&reg| self.facts[reg].offers.contains(Chances::MOVE))?;
        let def = &self.func[self.func.def_inst(reg)?];
        if def.opcode == G::RegSequence {
            let part = def.args().chunks_exact(2).find(|part| part[1] == operand.sub.into())?;
            return self.part_of_source(part[0], SubReg::WHOLE, operand);
        }
        if !is_move(def) {
            return None;
        }
        let source = *def.args().first()?;
        let is_resized = source.reg().is_some() && self.units(source) != self.units(def.defs()[0]);
        if is_resized { None } else { self.part_of_source(source, operand.sub, operand) }
    }

    /// A part of what a move read, if that can take the place of `user`.
    fn part_of_source(&self, source: Operand, sub: SubReg, user: RegOperand) -> Option<Operand> {
        match source {
            Operand::Imm(value) => Some(part_of(value, sub).into()),
            Operand::Frame(_) | Operand::Global { .. } if sub.is_whole() => Some(source),
            Operand::Reg(reg)
                if reg.is_read() && reg.vreg().is_some() && self.units(source) >= self.units(user.into()) =>
            {
                Some(RegOperand::new(reg.reg).part(reg.sub).part(sub).into())
            }
            _ => None,
        }
    }

    /// What an operand could be replaced with, nearest first. A vector copy of a scalar keeps the value that each lane
    /// saw, which the scalar may not once EXEC has changed.
    pub(super) fn sources(&self, operand: Operand) -> SmallVec<[Operand; 4]> {
        let mut sources = SmallVec::new();
        let mut link = operand;
        let mut passed_old_vector = false;
        for _ in 0..MAX_DEPTH {
            let Some(source) = link.reg().and_then(|reg| self.source(reg)) else { break };
            let is_old = link.vreg().is_some_and(|reg| !self.is_from_this_stretch(reg));
            passed_old_vector |= is_old && self.bank(link) != Some(Bank::Sgpr);
            if !passed_old_vector || self.bank(source) != Some(Bank::Sgpr) {
                sources.push(source);
            }
            link = source;
        }
        sources
    }

    #[inline]
    pub(super) fn is_moved(&self, operand: Operand) -> bool {
        operand.vreg().is_some_and(|reg| self.facts[reg].offers.contains(Chances::MOVE))
    }

    #[inline]
    pub(super) fn constant(&self, operand: Operand) -> Option<i64> {
        if self.is_moved(operand) { self.sources(operand).last()?.imm() } else { operand.imm() }
    }

    /// The constant that is in each word of a tuple.
    pub(super) fn splat(&self, operand: Operand) -> Option<i64> {
        let furthest = self.sources(operand).last().copied().unwrap_or(operand);
        let tuple = furthest.reg().filter(|reg| reg.sub.is_whole())?;
        let def = self.func.def_if(tuple.vreg()?, G::RegSequence)?;
        // Each word takes two operands, and two units.
        if def.args().len() != usize::from(self.units(operand)) {
            return None;
        }
        let first = self.constant(def.args()[0])?;
        let is_splat = def.args().iter().step_by(2).all(|&part| self.constant(part) == Some(first));
        if is_splat { Some(first) } else { None }
    }

    /// A copy of a copy takes its source, and one of a constant becomes a move of it.
    pub(super) fn fold_into_copy(&mut self, inst: Inst) {
        let result = self.func[inst].defs()[0];
        let old = self.func[inst].args()[0];
        let sources = self.sources(old);
        if let Some(&constant) = sources.last()
            && constant.reg().is_none()
        {
            if self.units(result) == self.units(old)
                && let Some(opcode) = self.move_opcode(result, constant)
            {
                self.drop_use(old);
                NewInst::of(opcode, &[result, constant]).replace(self.gpu, self.func, inst);
            }
            return;
        }
        let in_same_bank = sources.iter().take_while(|&&new| self.bank(new) == self.bank(old));
        if let Some(&furthest) = in_same_bank.last() {
            self.swap_use(old, furthest);
            self.func[inst].args_mut()[0] = furthest;
        }
    }

    /// The instruction that gives a register a number, a stack address or a symbol.
    fn move_opcode(&self, result: Operand, constant: Operand) -> Option<Opcode> {
        if result.vreg().is_none() && !self.is_vgpr(result) {
            return None;
        }
        let bits = UNIT_BITS * u32::from(self.units(result));
        Some(match (self.bank(result)?, bits, constant) {
            (Bank::Sgpr, 32, _) => op::S_MOV_B32,
            (Bank::Sgpr, 64, Operand::Imm(_)) => op::S_MOV_B64_IMM_PSEUDO,
            (Bank::Vgpr, 32, _) if self.is_plain_vgpr(result) => op::V_MOV_B32_e32,
            (Bank::Vgpr, 64, Operand::Imm(_)) if self.is_plain_vgpr(result) => op::V_MOV_B64_PSEUDO,
            (Bank::Agpr, 32, Operand::Imm(value)) if is_inline_constant(value, ValueType::I32) => {
                op::V_ACCVGPR_WRITE_B32_e64
            }
            _ => return None,
        })
    }

    fn is_plain_vgpr(&self, operand: Operand) -> bool {
        let words = u32::from(self.units(operand)) / u32::from(UNITS_PER_WORD);
        operand.vreg().is_none_or(|reg| self.func.class(reg) == Some(self.gpu.class(Bank::Vgpr, words)))
    }
}
