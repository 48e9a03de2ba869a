//! Gives each operand of an instruction the bank and the width that it needs.

use comber_amdgpu_mc::OperandName::{Saddr, Vaddr};
use comber_amdgpu_mc::{Flags, Opcode, RegFile, Variant, op};
use comber_codegen::regalloc::AllocTarget;
use comber_mir::{Function, G, Inst, InstData, Loc, Operand, Position, RegFlags, RegOperand, SubReg, VReg};
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::{has_scalar_result, is_rename, is_vector};
use crate::info::gpu::Gpu;
use crate::info::instr::{NewInst, TargetInst, bank_of};
use crate::info::operands::check_sources;
use crate::info::registers::{Bank, LO16, plain_sgpr_class};

/// The units of a 16-bit register.
const HALF: u32 = 1;
/// The units of a 32-bit register.
const WORD: u32 = 2;

pub(crate) struct Fixer<'f, 'a> {
    pub func: &'f mut Function<'a>,
    pub gpu: &'f Gpu,
    /// The registers that have moved from SGPRs to VGPRs.
    pub(super) was_scalar: FxHashSet<VReg>,
}

impl<'f, 'a> Fixer<'f, 'a> {
    pub(super) fn new(func: &'f mut Function<'a>, gpu: &'f Gpu) -> Self {
        Fixer { func, gpu, was_scalar: FxHashSet::default() }
    }

    pub fn units(&self, operand: Operand) -> u32 {
        self.gpu.machine().operand_units(self.func, operand).into()
    }

    pub fn new_mask(&mut self) -> VReg {
        self.func.new_vreg_in(plain_sgpr_class(self.gpu.mask_words()))
    }

    pub fn insert_before(&mut self, next: Inst, opcode: G, operands: &[Operand]) {
        self.func.insert(Position::Before(next), opcode, operands, self.func[next].loc);
    }

    /// Defines a whole register, before `next`, whose low half is `half`.
    pub fn widen(&mut self, next: Inst, whole: VReg, half: RegOperand) {
        self.insert_before(next, G::RegSequence, &[Operand::def(whole), half.into(), LO16.into()]);
    }

    /// A register or a constant in VGPRs, and at least a whole one.
    fn in_vgprs(&mut self, at: Position, operand: Operand, words: u32) -> RegOperand {
        let vector = self.func.new_vreg_in(self.gpu.class(Bank::Vgpr, words));
        let Some(mut source) = operand.reg() else {
            let opcode = if words == 1 { op::V_MOV_B32_e32 } else { op::V_MOV_B64_PSEUDO };
            NewInst::of(opcode, &[vector.into(), operand]).insert(self.gpu, self.func, at, Loc::NONE);
            return RegOperand::new(vector);
        };
        source.flags &= RegFlags::UNDEF;
        if self.units(operand) == HALF {
            self.func.insert(at, G::RegSequence, &[Operand::def(vector), source.into(), LO16.into()], Loc::NONE);
        } else {
            self.func.insert(at, G::Copy, &[Operand::def(vector), source.into()], Loc::NONE);
        }
        RegOperand::new(vector)
    }

    /// The first active lane of a vector register, read before `next`.
    fn first_lane(&mut self, next: Inst, source: RegOperand) -> RegOperand {
        let units = self.units(source.into());
        let words = units.div_ceil(WORD);
        let is_readable = bank_of(self.func, source) == Some(Bank::Vgpr) && units != HALF;
        let source = if is_readable {
            RegOperand::new(source.reg).part(source.sub)
        } else {
            self.in_vgprs(Position::Before(next), source.into(), words)
        };
        let scalar = self.func.new_vreg_in(plain_sgpr_class(words));
        if words == 1 {
            self.read_first_lane(next, scalar, source);
            return RegOperand::new(scalar);
        }
        let mut operands = SmallVec::<[Operand; 9]>::new();
        operands.push(Operand::def(scalar));
        for word in 0..words {
            let sub = SubReg::words(word, 1);
            let part = self.func.new_vreg_in(plain_sgpr_class(1));
            self.read_first_lane(next, part, source.part(sub));
            operands.extend([part.into(), sub.into()]);
        }
        self.insert_before(next, G::RegSequence, &operands);
        RegOperand::new(scalar)
    }

    fn read_first_lane(&mut self, next: Inst, scalar: VReg, word: RegOperand) {
        NewInst::of(op::V_READFIRSTLANE_B32, &[scalar.into(), word.into()]).insert_before(self.gpu, self.func, next);
    }

    /// Does nothing if the instruction has been replaced since.
    pub fn legalize(&mut self, inst: Inst) {
        if !self.func.contains(inst) {
            return;
        }
        let data = &self.func[inst];
        if is_rename(data) {
            self.legalize_rename(inst);
        } else if data.opcode == G::InlineAsm {
            self.legalize_inline_asm(inst);
        } else if data.mc().is_some() {
            self.use_vector_address(inst);
            self.mend_banks(inst);
            self.mend_widths(inst);
        }
    }

    fn legalize_rename(&mut self, inst: Inst) {
        let has_scalar_result = has_scalar_result(self.func, &self.func[inst]);
        let is_copy = self.func[inst].opcode == G::Copy;
        for index in 0..self.func[inst].args().len() {
            let Some(source) = self.func[inst].args()[index].reg() else { continue };
            if source.flags.contains(RegFlags::IMPLICIT) {
                continue;
            }
            let has_vector_source = is_vector(self.func, source);
            let pred = self.func[inst].args().get(index + 1).and_then(|pred| pred.block());
            if has_scalar_result && has_vector_source && pred.is_none() {
                self.func[inst].args_mut()[index] = self.first_lane(inst, source).into();
            } else if !has_scalar_result && has_vector_source && is_copy {
                return self.legalize_vector_copy(inst, source);
            } else if !has_scalar_result && !has_vector_source && !is_copy {
                let at = match pred {
                    Some(pred) => self.gpu.machine().before_terminators(self.func, pred),
                    None => Position::Before(inst),
                };
                let words = self.units(source.into()).div_ceil(WORD);
                self.func[inst].args_mut()[index] = self.in_vgprs(at, source.into(), words).into();
            }
        }
    }

    /// A copy between vector registers may be between a half and a word.
    fn legalize_vector_copy(&mut self, copy: Inst, source: RegOperand) {
        let result = self.func[copy].defs()[0];
        match (self.units(source.into()), self.units(result)) {
            (WORD, HALF) => self.func[copy].args_mut()[0] = source.part(LO16).into(),
            (HALF, WORD) => self.func.rewrite(copy, G::RegSequence, &[result, source.into(), LO16.into()]),
            _ => {}
        }
    }

    /// Inline assembly says nothing here of what it needs, so an operand that was scalar stays so.
    fn legalize_inline_asm(&mut self, inst: Inst) {
        for index in 0..self.func[inst].args().len() {
            if let Some(reg) = self.func[inst].args()[index].reg()
                && reg.is_read()
                && reg.vreg().is_some_and(|reg| self.was_scalar.contains(&reg))
            {
                let scalar = self.first_lane(inst, reg);
                self.func[inst].args_mut()[index] = RegOperand { flags: reg.flags, ..scalar }.into();
            }
        }
    }

    fn opcode_of(&self, inst: Inst) -> Opcode {
        self.func[inst].mc().expect("it is a target instruction")
    }

    fn mend_banks(&mut self, inst: Inst) {
        let opcode = self.opcode_of(inst);
        let listed = opcode.desc().operands();
        // Each round mends an operand, and one may need a new bank and then a place off the constant bus.
        for _ in 0..2 * listed.len() {
            let operands = &self.func[inst].operands()[..listed.len()];
            let Err(problem) = check_sources(self.gpu, self.func, opcode, operands) else { return };
            let Some(index) = problem.operand().filter(|&index| !listed[index].is_def()) else { return };
            let info = &listed[index];
            let operand = operands[index];
            let mut mended = if info.accepts_file(RegFile::Vgpr) {
                self.in_vgprs(Position::Before(inst), operand, info.bits_on(self.gpu).div_ceil(32))
            } else if let Some(reg) = operand.reg()
                && is_vector(self.func, reg)
            {
                self.first_lane(inst, reg)
            } else {
                return;
            };
            if let Some(def) = info.tied_to {
                mended = mended.tie(def.into());
            }
            self.func[inst].operands_mut()[index] = mended.into();
        }
    }

    /// Gives a 16-bit source a half, and a 32-bit source a whole register.
    fn mend_widths(&mut self, inst: Inst) {
        for (index, info) in self.opcode_of(inst).desc().operands().iter().enumerate() {
            let Some(reg) = self.func[inst].operands()[index].reg() else { continue };
            if !info.is_register() || info.is_def() || !is_vector(self.func, reg) {
                continue;
            }
            let mended = match (self.units(reg.into()), info.bits) {
                (WORD, 16) => reg.part(LO16),
                (HALF, 32) => self.in_vgprs(Position::Before(inst), reg.into(), 1),
                _ => continue,
            };
            self.func[inst].operands_mut()[index] = mended.into();
        }
    }

    /// An access whose scalar base is now in VGPRs can take it as its vector address, if it has no other.
    fn use_vector_address(&mut self, inst: Inst) {
        let data = &self.func[inst];
        if let Some(base) = data.get(Saddr).and_then(Operand::reg)
            && is_vector(self.func, base)
            && let Some(opcode) = self.form_without_scalar_base(data)
        {
            NewInst::like(opcode, data).set(Vaddr, base).replace(self.gpu, self.func, inst);
        }
    }

    fn form_without_scalar_base(&self, access: &InstData) -> Option<Opcode> {
        let plain = access.mc()?.with_variant(Variant::SADDR, false)?;
        match access.get(Vaddr) {
            Some(offset) if access.is(Flags::GLOBAL) && self.constant_in(offset) == Some(0) => Some(plain),
            None if access.is(Flags::SCRATCH) => plain.with_variant(Variant::VADDR, true),
            _ => None,
        }
    }

    fn constant_in(&self, operand: Operand) -> Option<u64> {
        let def = self.func.def_inst(operand.vreg()?)?;
        self.gpu.constant_of(&self.func[def])
    }
}
