//! Turns what allocation leaves into real instructions: copies, swaps, constants, spills and inline assembly.
//!
//! Needs allocated MIR. Neighbouring moves become one wider instruction where there is one. SCC keeps its value.

use comber_amdgpu_mc::imm::mods;
use comber_amdgpu_mc::{Flags, Opcode, Reg, RegFile, ValueType, is_inline_constant, op};
use comber_mir::{Error, Function, G, Inst, InstData, InstFlags, Operand, Position, RegFlags, Result};

use super::layout::SpillLayout;
use super::scalar_spills::ScalarSpills;
use super::scratch::{self, Direction, FrameAccess};
use super::{frame, inline_asm};
use crate::context::Context;
use crate::info::gpu::Gpu;
use crate::info::instr::{InPlace, TargetInst};
use crate::info::registers::{WORD_BYTES, mc_reg, phys};

pub(super) fn expand_pseudos(func: &mut Function, cx: &Context, layout: &SpillLayout) -> Result<()> {
    let frame = frame::base(&cx.kernel);
    let mut scalar_spills = ScalarSpills::new(&cx.gpu, layout, frame);
    for place in 0..func.layout().len() {
        let mut next = func.first(func.layout()[place]);
        while let Some(inst) = next {
            next = func.next(inst);
            let data = &mut func[inst];
            // The flag has done its work, and LLVM's parser does not know it.
            data.flags -= InstFlags::NO_MERGE;
            let is_generic = data.generic().is_some();
            let may_leave = data.is(Flags::TERMINATOR) || data.opcode == G::InlineAsm || next.is_none();
            if may_leave {
                scalar_spills.leave_block(func, inst);
            }
            if is_generic || may_leave {
                Expander { func, gpu: &cx.gpu, layout, scalar_spills: &mut scalar_spills, frame, inst }.expand()?;
                next = func.next(inst);
            }
            if is_generic || moves_nothing(&func[inst]) {
                func.erase(inst);
            }
        }
    }
    Ok(())
}

fn moves_nothing(data: &InstData) -> bool {
    data.mc() == Some(op::V_MOV_B32_e32) && data.args()[0].phys() == data.defs()[0].phys()
}

fn is_even(reg: Reg) -> bool {
    reg.index().is_multiple_of(2)
}

/// Puts real instructions before one instruction.
struct Expander<'e, 's, 'a> {
    func: &'e mut Function<'a>,
    gpu: &'e Gpu,
    layout: &'e SpillLayout,
    scalar_spills: &'e mut ScalarSpills<'s>,
    frame: Option<Reg>,
    inst: Inst,
}

impl Expander<'_, '_, '_> {
    fn expand(&mut self) -> Result<()> {
        let data = &self.func[self.inst];
        let Some(opcode) = data.generic() else {
            if data.mc() == Some(op::SI_RETURN_TO_EPILOG) {
                self.place_results();
            }
            return Ok(());
        };
        if opcode == G::InlineAsm {
            return inline_asm::expand(self.gpu, self.func, self.inst);
        }
        match (opcode, self.reg(self.inst, 0), self.reg(self.inst, 1), self.imm(self.inst, 1)) {
            (G::Swap, Some(left), Some(right), _) => self.swap(left, right),
            (G::Copy, Some(to), Some(from), _) => self.copy(to, from),
            (G::LoadImm, Some(to), _, Some(value)) => self.load_immediate(to, value),
            (G::Spill, Some(reg), _, Some(slot)) => self.spill(reg, slot as u32, Direction::Save),
            (G::Reload, Some(reg), _, Some(slot)) => self.spill(reg, slot as u32, Direction::Restore),
            _ => return Err(Error::new(data.loc, format!("cannot expand {}", opcode.name()))),
        }
        Ok(())
    }

    fn emit(&mut self, opcode: Opcode, operands: &[Operand]) {
        let loc = self.func[self.inst].loc;
        InPlace::filled(opcode, operands, self.func).hand_over(self.gpu, self.func, Position::Before(self.inst), loc);
    }

    /// The whole registers that an operand of `inst` lies in.
    fn reg(&self, inst: Inst, index: usize) -> Option<Reg> {
        let reg = mc_reg(self.func[inst].operands().get(index)?.phys()?);
        Some(reg.slice(0, reg.dwords()))
    }

    fn imm(&self, inst: Inst, index: usize) -> Option<i64> {
        self.func[inst].operands().get(index)?.imm()
    }

    /// The next instruction, if it has the same opcode as this one and `reg` as its first operand.
    fn sequel(&self, reg: Reg) -> Option<Inst> {
        let is_alike = |next: Inst| self.func[next].opcode == self.func[self.inst].opcode;
        self.func.next(self.inst).filter(|&next| is_alike(next) && self.reg(next, 0) == Some(reg))
    }

    /// Moves the tuples that a shader returns down to the first registers, where its epilogue expects them.
    fn place_results(&mut self) {
        let (implicit, tuples): (Vec<_>, Vec<_>) =
            self.func[self.inst].regs().partition(|reg| reg.flags.contains(RegFlags::IMPLICIT));
        let mut results = Vec::new();
        for tuple in tuples.into_iter().filter_map(|reg| reg.phys()).map(mc_reg) {
            for word in 0..tuple.dwords() {
                let home = Reg::new(tuple.file(), word, 1);
                if tuple.index() != 0 {
                    self.move_word(home, tuple.dword(word));
                }
                results.push(phys(home).into());
            }
        }
        results.extend(implicit.into_iter().map(Operand::from));
        self.func.rewrite(self.inst, self.func[self.inst].opcode, &results);
    }

    /// The instruction that moves a pair into the registers from `to`.
    fn pair_move(&self, to: Reg) -> Option<Opcode> {
        if !is_even(to) {
            return None;
        }
        match to.file() {
            RegFile::Vgpr => {
                [op::V_MOV_B64_e32, op::V_PK_MOV_B32].into_iter().find(|opcode| opcode.is_available(self.gpu))
            }
            RegFile::Agpr => None,
            _ => Some(op::S_MOV_B64),
        }
    }

    /// The instruction that copies the pair at `from` to the pair at `to` at once, if there is one.
    fn pair_copy(&self, to: Reg, from: Reg) -> Option<Opcode> {
        if is_even(from) && from.file() != RegFile::Agpr { self.pair_move(to) } else { None }
    }

    /// A packed move takes the low word of its first source and the high word of its second.
    fn move_pair(&mut self, opcode: Opcode, to: Reg, from: Operand) {
        let to = Operand::from(phys(to));
        if opcode != op::V_PK_MOV_B32 {
            return self.emit(opcode, &[to, from]);
        }
        let low_word = Operand::Imm(mods::OP_SEL_1);
        let high_word = if from.reg().is_some() { Operand::Imm(mods::OP_SEL_0 | mods::OP_SEL_1) } else { low_word };
        self.emit(opcode, &[to, low_word, from, high_word, from]);
    }

    fn copy(&mut self, mut to: Reg, mut from: Reg) {
        if to.dwords() == 1
            && self.pair_copy(to, from).is_some()
            && let Some(next) = self.sequel(to.dword(1))
            && self.reg(next, 1) == Some(from.dword(1))
        {
            self.func.erase(next);
            to = to.slice(0, 2);
            from = from.slice(0, 2);
        }
        if to == from {
            return;
        }
        let mut word = 0;
        while word < to.dwords() {
            if word + 1 < to.dwords()
                && let Some(opcode) = self.pair_copy(to.dword(word), from.dword(word))
            {
                self.move_pair(opcode, to.slice(word, 2), phys(from.slice(word, 2)).into());
                word += 2;
            } else {
                self.move_word(to.dword(word), from.dword(word));
                word += 1;
            }
        }
    }

    fn move_word(&mut self, to: Reg, from: Reg) {
        let opcode = match (to.file(), from.file()) {
            (RegFile::Agpr, RegFile::Agpr) => op::V_ACCVGPR_MOV_B32,
            (RegFile::Agpr, _) => op::V_ACCVGPR_WRITE_B32_e64,
            (_, RegFile::Agpr) => op::V_ACCVGPR_READ_B32_e64,
            (RegFile::Vgpr, _) => op::V_MOV_B32_e32,
            _ => op::S_MOV_B32,
        };
        self.emit(opcode, &[phys(to).into(), phys(from).into()]);
    }

    fn swap(&mut self, left: Reg, right: Reg) {
        if left.file() == RegFile::Vgpr {
            self.emit(op::V_SWAP_B32, &[left, right, right, left].map(|reg| phys(reg).into()));
            return;
        }
        let temporary = if left.is_vector() { self.layout.temporary_vgpr } else { self.layout.temporary_sgpr };
        self.move_word(temporary, left);
        self.move_word(left, right);
        self.move_word(right, temporary);
    }

    fn load_immediate(&mut self, to: Reg, value: i64) {
        if self.load_pair(to, value) {
            return;
        }
        let operands = [phys(to).into(), value.into()];
        match to.file() {
            RegFile::Agpr if is_inline_constant(value, ValueType::I32) => {
                self.emit(op::V_ACCVGPR_WRITE_B32_e64, &operands)
            }
            RegFile::Agpr => {
                let temporary = self.layout.temporary_sgpr;
                self.emit(op::S_MOV_B32, &[phys(temporary).into(), value.into()]);
                self.move_word(to, temporary);
            }
            RegFile::Vgpr => self.emit(op::V_MOV_B32_e32, &operands),
            _ => self.emit(op::S_MOV_B32, &operands),
        }
    }

    /// Loads the next instruction's constant too, if the two make an inline one. Returns whether they do.
    fn load_pair(&mut self, to: Reg, low: i64) -> bool {
        let Some(opcode) = self.pair_move(to) else { return false };
        let Some(next) = self.sequel(to.dword(1)) else { return false };
        let pair = (self.func[next].imm_arg(0) << u32::BITS) | i64::from(low as u32);
        // A packed move gives each word the same constant.
        let is_inline =
            if opcode == op::V_PK_MOV_B32 { pair == 0 || pair == -1 } else { is_inline_constant(pair, ValueType::I64) };
        if !is_inline {
            return false;
        }
        self.func.erase(next);
        self.move_pair(opcode, to.slice(0, 2), pair.into());
        true
    }

    fn spill(&mut self, reg: Reg, slot: u32, direction: Direction) {
        let layout = self.layout;
        match reg.file() {
            RegFile::Vgpr if slot < layout.spare_agprs => {
                let spare = Reg::agpr(layout.first_spare_agpr + slot, 1);
                match direction {
                    Direction::Save => self.move_word(spare, reg),
                    Direction::Restore => self.move_word(reg, spare),
                }
            }
            RegFile::Vgpr => {
                let offset = layout.vgpr_offset + WORD_BYTES * (slot - layout.spare_agprs);
                self.spill_to_scratch(reg, slot, offset, direction);
            }
            RegFile::Agpr => self.spill_to_scratch(reg, slot, layout.agpr_offset + WORD_BYTES * slot, direction),
            _ => self.scalar_spills.transfer(self.func, self.inst, reg, layout.first_slot_lane + slot, direction),
        }
    }

    /// One access also takes the instructions that go on with the next registers and slots.
    fn spill_to_scratch(&mut self, reg: Reg, slot: u32, offset: u32, direction: Direction) {
        let may_widen = !self.gpu.features().aligned_vgpr_tuples || is_even(reg);
        let mut words = 1;
        while may_widen
            && words < scratch::MAX_WORDS
            && let Some(next) = self.sequel(reg.dword(words))
            && self.imm(next, 1) == Some((slot + words).into())
        {
            self.func.erase(next);
            words += 1;
        }
        let access = FrameAccess { reg: reg.slice(0, words), base: self.frame, offset, direction };
        access.insert(self.gpu, self.func, self.inst, self.layout.temporary_sgpr);
    }
}
