//! Instructions whose operands are not yet known to be legal, and how they are made so.

use comber_amdgpu_mc::OperandName::{DstIn, Src0, Src0Mods, Src1, Src1Mods, Src2, Src2Mods};
use comber_amdgpu_mc::imm::mods;
use comber_amdgpu_mc::{Flags, Opcode, OperandInfo, OperandName, RegFile, ValueType, is_inline_constant};
use comber_mir::{Inst, Operand, RegFlags, RegOperand, VReg};
use smallvec::SmallVec;

use super::{Selector, Value};
use crate::info::instr::{InPlace, bank_of, operand_index};
use crate::info::operands::{Problem, check_sources, fits_literal};
use crate::info::registers::{Bank, HI16, LO16, VGPR_16};

/// The name of each source, and that of its modifiers.
pub(super) const SOURCES: [(OperandName, OperandName); 3] = [(Src0, Src0Mods), (Src1, Src1Mods), (Src2, Src2Mods)];

#[derive(Clone, Copy)]
pub(super) struct Source {
    pub value: Value,
    pub mods: i64,
}

pub(super) type SourceList = SmallVec<[Source; 3]>;

impl From<Value> for Source {
    fn from(value: Value) -> Source {
        Source { value, mods: 0 }
    }
}

/// Where a 16-bit result goes that joins another half.
#[derive(Clone, Copy)]
pub(super) struct HighHalf {
    pub pair: VReg,
    /// The register that has the low half already.
    pub low: RegOperand,
}

pub(super) struct Draft<'a> {
    pub inst: InPlace<'a>,
    /// The index of each constant operand, and its bits as they are in a register.
    constants: SmallVec<[(usize, u64); 4]>,
}

/// The immediate that gives an operand these bits.
fn immediate(info: &OperandInfo, bits: u64) -> i64 {
    match info.value_type {
        // An inline constant of a pair of words gives both of them; a literal cannot.
        ValueType::V2F32 | ValueType::V2I32 => (bits as i32).into(),
        ty if ty.bits() == 16 => (bits as i16).into(),
        ValueType::Untyped | ValueType::I64 | ValueType::F64 if info.bits > 32 => bits as i64,
        _ => (bits as i32).into(),
    }
}

impl Draft<'_> {
    /// Sets an operand that the opcode has.
    #[inline]
    pub fn set(&mut self, name: OperandName, value: Value) -> &mut Self {
        let index = operand_index(self.inst.opcode, name);
        match value {
            Value::Reg(reg) => self.inst.set_at(index, reg.into()),
            Value::Bits(bits) => self.set_constant(index, bits),
            Value::Undef => self.set_constant(index, 0),
        }
        self
    }

    pub fn set_if_present(&mut self, name: OperandName, value: Value) -> &mut Self {
        if self.inst.has(name) { self.set(name, value) } else { self }
    }

    fn set_constant(&mut self, index: usize, bits: u64) {
        let info = &self.inst.infos()[index];
        self.inst.set_at(index, Operand::Imm(immediate(info, bits)));
        self.constants.push((index, bits));
    }

    fn set_sources(&mut self, sources: &[Source]) {
        for (source, (name, mods_name)) in sources.iter().zip(SOURCES) {
            self.set(name, source.value);
            if source.mods != 0 {
                self.imm(mods_name, source.mods);
            }
        }
    }

    /// Sets bits of an immediate operand that the opcode has.
    pub fn imm(&mut self, name: OperandName, bits: i64) -> &mut Self {
        self.inst.add_bits(name, bits);
        self
    }

    pub fn imm_if_present(&mut self, name: OperandName, bits: i64) -> &mut Self {
        if self.inst.has(name) { self.imm(name, bits) } else { self }
    }

    /// Clears bits of an immediate operand, if the opcode has it. Returns whether any was set.
    fn take_bits(&mut self, name: OperandName, bits: i64) -> bool {
        let old = self.inst.get(name).and_then(Operand::imm).unwrap_or(0);
        self.inst.set_if_present(name, old & !bits);
        old & bits != 0
    }

    fn value_of(&self, name: OperandName) -> Value {
        self.value_at(operand_index(self.inst.opcode, name))
    }

    /// What the operand at `index` holds.
    fn value_at(&self, index: usize) -> Value {
        if let Some(reg) = self.inst.operands()[index].reg() {
            return Value::Reg(RegOperand::new(reg.reg).part(reg.sub));
        }
        match self.constants.iter().find(|&&(at, _)| at == index) {
            Some(&(_, bits)) => Value::Bits(bits),
            None => Value::Undef,
        }
    }

    /// The index of the first constant that needs a literal and fits one.
    fn first_literal(&self) -> Option<usize> {
        self.constants.iter().map(|&(index, _)| index).find(|&index| {
            let ty = self.inst.infos()[index].value_type;
            let value = self.inst.operands()[index].imm();
            value.is_some_and(|value| !is_inline_constant(value, ty) && fits_literal(value, ty))
        })
    }
}

/// The bank that a result goes to.
pub(super) fn result_bank(info: &OperandInfo) -> Bank {
    if info.accepts_file(RegFile::Vgpr) { Bank::Vgpr } else { Bank::Sgpr }
}

impl<'a> Selector<'_, 'a> {
    /// The form of an opcode that the processor has.
    fn available(&mut self, opcode: Opcode) -> Opcode {
        if let Some(form) = self.gpu.form_of(opcode) {
            return form;
        }
        self.fail(format_args!("the instruction `{opcode}`"));
        opcode
    }

    /// An instruction in the form that the processor has, with its first result.
    #[inline(always)]
    pub(super) fn draft(&mut self, opcode: Opcode, dst: Option<VReg>) -> Draft<'a> {
        let opcode = self.available(opcode);
        let mut draft = Draft { inst: InPlace::in_place(opcode, self.func), constants: SmallVec::new() };
        if let Some(dst) = dst {
            draft.inst.set_at(0, dst.into());
        }
        draft
    }

    #[inline(always)]
    pub(super) fn draft_with(&mut self, opcode: Opcode, dst: VReg, sources: &[Source]) -> Draft<'a> {
        let mut draft = self.draft(opcode, Some(dst));
        draft.set_sources(sources);
        draft
    }

    /// Whether an instruction takes these sources as they are.
    pub(super) fn accepts(&mut self, opcode: Opcode, dst: VReg, sources: &[Source]) -> bool {
        if self.gpu.form_of(opcode).is_none() {
            return false;
        }
        let draft = self.draft_with(opcode, dst, sources);
        self.check(&draft.inst).is_ok()
    }

    fn check(&self, inst: &InPlace) -> Result<(), Problem> {
        check_sources(&self.gpu, self.func, inst.opcode, inst.operands())
    }

    /// Emits an instruction, moving into a register whatever an operand cannot be.
    pub(super) fn finish(&mut self, draft: &mut Draft<'a>) -> Inst {
        if let Some(HighHalf { pair, low }) = self.high_half_of.take() {
            draft.inst.set_at(0, RegOperand::new(pair).part(HI16).with(RegFlags::UNDEF).into());
            self.fit_sources(draft);
            let inst = draft.inst.hand_over(&self.gpu, self.func, self.at, self.loc);
            self.func.append_operands(inst, &[low.with(RegFlags::IMPLICIT).tie(0).into()]);
            return inst;
        }
        let wanted = self.fit_results(draft);
        self.fit_sources(draft);
        let inst = draft.inst.hand_over(&self.gpu, self.func, self.at, self.loc);
        if let Some(wanted) = wanted {
            self.copy(wanted, RegOperand::new(self.func[inst].result()));
        }
        inst
    }

    /// Like [`Self::finish`], for an instruction whose modifiers choose a half of its first source or of its result, where
    /// the processor names that half instead.
    pub(super) fn finish_with_halves(&mut self, draft: &mut Draft<'a>, result: VReg) -> Inst {
        let desc = draft.inst.desc();
        let is_half = |name| desc.operand(name).is_some_and(|info| info.bits == 16);
        if is_half(Src0) && draft.take_bits(Src0Mods, mods::OP_SEL_0) {
            let word = self.in_bank(draft.value_of(Src0), Bank::Vgpr, 1);
            draft.inst.set(Src0, word.part(HI16));
        }
        if !is_half(DstIn) {
            return self.finish(draft);
        }
        let half = if draft.take_bits(Src0Mods, mods::DST_OP_SEL) { HI16 } else { LO16 };
        let old = self.in_bank(draft.value_of(DstIn), Bank::Vgpr, 1);
        draft.inst.set_at(0, RegOperand::new(result).part(half).with(RegFlags::UNDEF).into());
        draft.inst.set(DstIn, old.part(half));
        self.fit_sources(draft);
        let inst = draft.inst.hand_over(&self.gpu, self.func, self.at, self.loc);
        // The other half passes through.
        self.func.append_operands(inst, &[old.with(RegFlags::IMPLICIT).into()]);
        inst
    }

    /// Gives the results registers that the instruction can write, and returns the one that it should have written.
    fn fit_results(&mut self, draft: &mut Draft) -> Option<VReg> {
        let mut wanted = None;
        for (index, info) in draft.inst.infos().iter().enumerate().take_while(|(_, info)| info.is_def()) {
            let given = draft.inst.operands()[index];
            let given_bank = given.reg().and_then(|reg| bank_of(self.func, reg));
            let class = if info.bits == 16 {
                VGPR_16
            } else if given_bank.is_some_and(|bank| info.accepts_file(bank.file())) {
                continue;
            } else {
                self.gpu.class(result_bank(info), info.bits_on(&self.gpu) / 32)
            };
            draft.inst.set_at(index, self.func.new_vreg_in(class).into());
            wanted = wanted.or(given.vreg());
        }
        wanted
    }

    fn fit_sources(&mut self, draft: &mut Draft<'a>) {
        // No operands fit an instruction that the processor lacks, and nothing will be made of this function.
        if self.failure.is_some() {
            return;
        }
        while let Err(problem) = self.check(&draft.inst) {
            if matches!(problem, Problem::Operand(..))
                && let Some(short) = self.short_form_with_literal(draft)
            {
                draft.inst = short;
                return;
            }
            let Some(index) = problem.operand() else { return };
            let reg = self.register_for(draft, index, problem);
            draft.inst.set_at(index, reg.into());
        }
        if self.gpu.real_true16() {
            self.name_low_halves(draft);
        }
    }

    /// Moves an operand that breaks a rule into a register.
    fn register_for(&mut self, draft: &Draft, index: usize, problem: Problem) -> RegOperand {
        let info = &draft.inst.infos()[index];
        let value = draft.value_at(index);
        let words = info.bits_on(&self.gpu).div_ceil(32);
        // A constant costs least in an SGPR. If the bus turns out to be full, the next round takes it to a VGPR.
        let is_bus_full = matches!(problem, Problem::ConstantBus(_)) || self.others_fill_bus(draft, index);
        let prefers_scalar = !matches!(value, Value::Reg(_)) && !is_bus_full;
        let to_scalar = info.accepts_file(RegFile::Sgpr) && (prefers_scalar || !info.accepts_file(RegFile::Vgpr));
        let bank = if to_scalar { Bank::Sgpr } else { Bank::Vgpr };
        if to_scalar && self.bank_of(value) == Some(Bank::Sgpr) {
            // Only `v_writelane` has two operands that must both be scalar, and its lane can be in M0.
            self.in_m0(value)
        } else if info.tied_to.is_some() {
            self.in_bank(value, bank, words)
        } else {
            self.shared_in_bank(value, bank, words)
        }
    }

    /// Whether the SGPRs besides the operand at `index` leave no place on the constant bus.
    fn others_fill_bus(&self, draft: &Draft, index: usize) -> bool {
        let others = draft.inst.operands().iter().enumerate().filter(|&(at, _)| at != index);
        let sources = others.filter_map(|(_, operand)| operand.reg()).filter(|reg| !reg.is_def());
        let scalars = sources.filter(|&reg| bank_of(self.func, reg) == Some(Bank::Sgpr)).count();
        draft.inst.desc().is(Flags::VALU) && scalars >= self.gpu.limits().constant_bus as usize
    }

    /// A 16-bit source that is a whole VGPR becomes its low half.
    fn name_low_halves(&self, draft: &mut Draft) {
        for (index, info) in draft.inst.infos().iter().enumerate() {
            if info.bits == 16
                && info.is_register()
                && !info.is_def()
                && let Some(reg) = draft.inst.operands()[index].reg()
                && reg.sub.units != 1
                && bank_of(self.func, reg) == Some(Bank::Vgpr)
            {
                draft.inst.set_at(index, reg.part(LO16).into());
            }
        }
    }

    /// Where VOP3 takes no literal, the short form of an instruction without modifiers still takes one, as `Src0`.
    fn short_form_with_literal(&mut self, draft: &Draft) -> Option<InPlace<'a>> {
        let long = &draft.inst;
        let commutes = long.infos()[draft.first_literal()?].name == Src1;
        let opcode = if commutes { long.opcode.commuted()? } else { long.opcode };
        let opcode = opcode.e32().filter(|opcode| opcode.is_available(&self.gpu))?;
        let mut short = InPlace::in_place(opcode, self.func);
        for (info, &operand) in long.infos().iter().zip(long.operands()) {
            let name = match info.name {
                Src0 if commutes => Src1,
                Src1 if commutes => Src0,
                name => name,
            };
            if short.has(name) {
                short.set(name, operand);
            } else if info.is_register() || operand != Operand::Imm(0) {
                return None;
            }
        }
        self.check(&short).ok()?;
        Some(short)
    }
}
