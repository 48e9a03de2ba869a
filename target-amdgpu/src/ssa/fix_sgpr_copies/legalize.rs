//! Gives each operand of an instruction the bank and the width that it needs.

use comber_amdgpu_mc::OperandName::{Saddr, Vaddr};
use comber_amdgpu_mc::{Flags, RegFile, Variant, op};
use comber_codegen::regalloc::AllocTarget;
use comber_mir::{Function, G, Inst, Operand, Position, RegFlags, RegOperand, SubReg, VReg};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::{has_scalar_result, is_rename, is_vector};
use crate::info::gpu::Gpu;
use crate::info::instr::{NewInst, TargetInst, bank_of};
use crate::info::operands::check_sources;
use crate::info::registers::{Bank, LO16, plain_sgpr_class};

pub(super) struct Fixer<'f, 'a> {
    pub func: &'f mut Function<'a>,
    pub gpu: &'f Gpu,
    /// The lane mask that takes the place of the SCC that an instruction writes; and of the one that it reads.
    pub masks_written: FxHashMap<Inst, VReg>,
    pub masks_read: FxHashMap<Inst, VReg>,
    pub was_scalar: FxHashSet<VReg>,
}

impl<'f, 'a> Fixer<'f, 'a> {
    pub fn new(func: &'f mut Function<'a>, gpu: &'f Gpu) -> Self {
        let (masks_written, masks_read, was_scalar) = Default::default();
        Fixer { func, gpu, masks_written, masks_read, was_scalar }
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
        let (vector, loc) = (self.func.new_vreg_in(self.gpu.class(Bank::Vgpr, words)), comber_mir::Loc::NONE);
        match operand.reg().map(|reg| RegOperand { flags: reg.flags & RegFlags::UNDEF, ..reg }) {
            Some(half) if self.units(operand) == 1 => {
                self.func.insert(at, G::RegSequence, &[Operand::def(vector), half.into(), LO16.into()], loc)
            }
            Some(reg) => self.func.insert(at, G::Copy, &[Operand::def(vector), reg.into()], loc),
            None => NewInst::of(
                if words == 1 { op::V_MOV_B32_e32 } else { op::V_MOV_B64_PSEUDO },
                &[vector.into(), operand],
            )
            .insert(self.gpu, self.func, at, loc),
        };
        RegOperand::new(vector)
    }

    /// The first active lane of a vector register, read before `next`.
    fn first_lane(&mut self, next: Inst, source: RegOperand) -> RegOperand {
        let (words, at) = (self.units(source.into()).div_ceil(2), Position::Before(next));
        let is_readable = bank_of(self.func, source) == Some(Bank::Vgpr) && self.units(source.into()) > 1;
        let source = if is_readable {
            RegOperand::new(source.reg).part(source.sub)
        } else {
            self.in_vgprs(at, source.into(), words)
        };
        let scalar = self.func.new_vreg_in(plain_sgpr_class(words));
        let mut operands: SmallVec<[Operand; 9]> = [Operand::def(scalar)].into_iter().collect();
        for word in 0..words {
            let part = if words == 1 { scalar } else { self.func.new_vreg_in(plain_sgpr_class(1)) };
            let vector = if words == 1 { source } else { source.part(SubReg::words(word, 1)) };
            NewInst::of(op::V_READFIRSTLANE_B32, &[part.into(), vector.into()])
                .insert_before(self.gpu, self.func, next);
            operands.extend([part.into(), SubReg::words(word, 1).into()]);
        }
        if words > 1 {
            self.insert_before(next, G::RegSequence, &operands);
        }
        RegOperand::new(scalar)
    }

    pub fn legalize(&mut self, inst: Inst) {
        match self.func.contains(inst).then(|| &self.func[inst]) {
            Some(data) if is_rename(data) => self.legalize_rename(inst),
            Some(data) if data.mc().is_some() => self.legalize_operands(inst),
            Some(_) => self.legalize_others(inst),
            None => {}
        }
    }

    fn legalize_rename(&mut self, inst: Inst) {
        let (is_scalar, result) = (has_scalar_result(self.func, &self.func[inst]), self.func[inst].defs()[0]);
        for index in 0..self.func[inst].args().len() {
            let Some(source) =
                self.func[inst].args()[index].reg().filter(|reg| !reg.flags.contains(RegFlags::IMPLICIT))
            else {
                continue;
            };
            let (is_copy, units) = (self.func[inst].opcode == G::Copy, self.units(source.into()));
            let pred = self.func[inst].args().get(index + 1).and_then(|pred| pred.block());
            let at = pred.map_or(Position::Before(inst), |pred| self.gpu.machine().before_terminators(self.func, pred));
            self.func[inst].args_mut()[index] = match (is_scalar, is_vector(self.func, source)) {
                (true, true) if pred.is_none() => self.first_lane(inst, source),
                (false, true) if is_copy && units == 2 && self.units(result) == 1 => source.part(LO16),
                (false, true) if is_copy && units == 1 && self.units(result) == 2 => {
                    return self.func.rewrite(inst, G::RegSequence, &[result, source.into(), LO16.into()]);
                }
                (false, false) if !is_copy => self.in_vgprs(at, source.into(), units.div_ceil(2)),
                _ => source,
            }
            .into();
        }
    }

    /// Inline assembly says nothing here of what it needs, so an operand that was scalar stays so.
    fn legalize_others(&mut self, inst: Inst) {
        for index in
            (0..self.func[inst].args().len()).filter(|_| self.func[inst].opcode == G::InlineAsm).collect::<Vec<_>>()
        {
            let operand = self.func[inst].args()[index]
                .reg()
                .filter(|reg| reg.is_read() && reg.vreg().is_some_and(|reg| self.was_scalar.contains(&reg)));
            if let Some(reg) = operand {
                self.func[inst].args_mut()[index] =
                    RegOperand { flags: reg.flags, ..self.first_lane(inst, reg) }.into();
            }
        }
    }

    fn legalize_operands(&mut self, inst: Inst) {
        self.use_vector_address(inst);
        let Some(opcode) = self.func[inst].mc() else { return };
        let (listed, at) = (opcode.desc().operands(), Position::Before(inst));
        // Each round mends an operand, and one may need a new bank and then a place off the constant bus.
        for _ in 0..2 * listed.len() {
            let problem = check_sources(self.gpu, self.func, opcode, &self.func[inst].operands()[..listed.len()]).err();
            let Some(index) = problem.and_then(|problem| problem.operand()).filter(|&index| !listed[index].is_def())
            else {
                break;
            };
            let (info, operand) = (&listed[index], self.func[inst].operands()[index]);
            let fixed = match operand.reg() {
                _ if info.accepts_file(RegFile::Vgpr) => {
                    self.in_vgprs(at, operand, info.bits_on(self.gpu).div_ceil(32))
                }
                Some(reg) if is_vector(self.func, reg) => self.first_lane(inst, reg),
                _ => break,
            };
            self.func[inst].operands_mut()[index] = info.tied_to.map_or(fixed, |def| fixed.tie(def.into())).into();
        }
        for (index, info) in listed.iter().enumerate().filter(|(_, info)| info.is_register() && !info.is_def()) {
            let Some(reg) = self.func[inst].operands()[index].reg().filter(|&reg| is_vector(self.func, reg)) else {
                continue;
            };
            self.func[inst].operands_mut()[index] = match (self.units(reg.into()), info.bits) {
                (2, 16) => reg.part(LO16),
                (1, 32) => self.in_vgprs(at, reg.into(), 1),
                _ => reg,
            }
            .into();
        }
    }

    /// An access whose scalar base is now in VGPRs can take it as its vector address, if it has no other.
    fn use_vector_address(&mut self, inst: Inst) {
        let data = &self.func[inst];
        let Some(base) = data.get(Saddr).and_then(Operand::reg).filter(|&base| is_vector(self.func, base)) else {
            return;
        };
        let constant = |offset: Operand| self.gpu.constant_of(&self.func[self.func.def_inst(offset.vreg()?)?]);
        let plain = data.mc().and_then(|opcode| opcode.with_variant(Variant::SADDR, false));
        let opcode = match data.get(Vaddr) {
            Some(offset) => plain.filter(|_| data.is(Flags::GLOBAL) && constant(offset) == Some(0)),
            None => {
                plain.and_then(|opcode| opcode.with_variant(Variant::VADDR, true)).filter(|_| data.is(Flags::SCRATCH))
            }
        };
        if let Some(opcode) = opcode {
            NewInst::like(opcode, data).set(Vaddr, base).replace(self.gpu, self.func, inst);
        }
    }
}
