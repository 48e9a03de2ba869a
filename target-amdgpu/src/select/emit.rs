//! Emits machine instructions, moving into a register whatever an operand cannot be.

use comber_amdgpu_mc::{Flags, Opcode, OperandName, RegFile, ValueType, is_inline_constant, op};
use comber_mir::{G, Inst, Operand, RegFlags, RegOperand, SubReg, VReg};
use smallvec::SmallVec;

use super::{Selector, Value};
use crate::info::instr::{NewInst, bank_of};
use crate::info::operands::{Problem, check_sources, fits_literal};
use crate::info::registers::{Bank, HI16, LO16, VGPR_16, bank_of_class};

/// A source and its modifiers.
pub(super) type Source = (Value, i64);

const SOURCES: [(OperandName, OperandName); 3] = [
    (OperandName::Src0, OperandName::Src0Mods),
    (OperandName::Src1, OperandName::Src1Mods),
    (OperandName::Src2, OperandName::Src2Mods),
];

/// An instruction whose operands are not yet known to be legal.
pub(super) struct Draft {
    pub inst: NewInst,
    /// The constant operands, as they are in a register.
    constants: SmallVec<[(usize, u64); 3]>,
}

impl Draft {
    pub fn set(&mut self, name: OperandName, value: Value) -> &mut Self {
        let Some(index) = self.inst.desc().index_of(name) else { return self };
        let info = &self.inst.desc().operands()[index];
        let bits = match value {
            Value::Reg(reg) => {
                self.inst.set_at(index, reg.into());
                return self;
            }
            Value::Bits(bits) => bits,
            Value::Undef => 0,
        };
        // An inline constant of a pair of words gives both of them; a literal cannot.
        let is_pair = matches!(info.value_type, ValueType::V2F32 | ValueType::V2I32);
        let immediate =
            match if is_pair { 32 } else { info.value_type.bits().min(if info.bits > 32 { 64 } else { 32 }) } {
                16 => (bits as i16).into(),
                32 if info.value_type != ValueType::Untyped || info.bits <= 32 => (bits as i32).into(),
                _ => bits as i64,
            };
        self.inst.set_at(index, Operand::Imm(immediate));
        self.constants.push((index, bits));
        self
    }

    fn set_sources(&mut self, sources: &[Source]) {
        for (&(value, mods), (name, mods_name)) in sources.iter().zip(SOURCES) {
            self.set(name, value);
            if mods != 0 {
                self.imm(mods_name, mods);
            }
        }
    }

    pub fn imm(&mut self, name: OperandName, bits: i64) -> &mut Self {
        self.inst.add_bits(name, bits);
        self
    }
}

impl Selector<'_, '_> {
    pub(super) fn temp(&mut self, bank: Bank, words: u32) -> VReg {
        self.func.new_vreg_in(self.gpu.class(bank, words))
    }

    /// The bank and the words of a register that has its class.
    pub(super) fn shape(&self, reg: VReg) -> (Bank, u32) {
        let class = self.func.class(reg).expect("the register has a class");
        (bank_of_class(class), u32::from(self.gpu.machine().class_info(class).units).div_ceil(2))
    }

    pub(super) fn bank_of(&self, value: Value) -> Option<Bank> {
        if let Value::Reg(reg) = value { bank_of(self.func, reg) } else { None }
    }

    pub(super) fn insert(&mut self, new: &mut NewInst) -> Inst {
        new.insert(&self.gpu, self.func, self.at, self.loc)
    }

    pub(super) fn copy(&mut self, to: impl Into<comber_mir::Reg>, from: RegOperand) -> Inst {
        self.func.insert(self.at, G::Copy, &[Operand::def(to), from.into()], self.loc)
    }

    /// Defines a register of any bank as a value.
    pub(super) fn assign(&mut self, dst: VReg, value: Value) -> Inst {
        let (bank, words) = self.shape(dst);
        let (opcode, bits) = match (value, bank, words) {
            (Value::Reg(reg), ..) => return self.copy(dst, reg),
            (Value::Undef, ..) => return self.func.insert(self.at, G::ImplicitDef, &[Operand::def(dst)], self.loc),
            (Value::Bits(bits), Bank::Sgpr, 1) => (op::S_MOV_B32, (bits as i32).into()),
            (Value::Bits(bits), Bank::Sgpr, 2) => (op::S_MOV_B64_IMM_PSEUDO, bits as i64),
            (Value::Bits(bits), Bank::Vgpr, 1) => (op::V_MOV_B32_e32, (bits as i32).into()),
            (Value::Bits(bits), Bank::Vgpr, 2) => (op::V_MOV_B64_PSEUDO, bits as i64),
            (Value::Bits(_), Bank::Agpr, _) => {
                let vector = self.in_bank(value, Bank::Vgpr, words);
                return self.copy(dst, vector);
            }
            // A wider constant is a splat of its low word.
            (Value::Bits(bits), ..) => return self.reg_sequence(dst, &vec![((bits as u32).into(), 1); words as usize]),
        };
        self.insert(&mut NewInst::of(opcode, &[dst.into(), bits.into()]))
    }

    /// A register of a bank that holds a value, moved there right here if need be.
    pub(super) fn in_bank(&mut self, value: Value, bank: Bank, words: u32) -> RegOperand {
        match value {
            Value::Reg(reg) if bank_of(self.func, reg) == Some(bank) && reg.vreg().is_some() => reg,
            _ => {
                let dst = self.temp(bank, words);
                self.assign(dst, value);
                RegOperand::new(dst)
            }
        }
    }

    /// Like [`Self::in_bank`], but a block makes each move once, before its first user; and a loop gets its constants
    /// beforehand, since the allocator can always make them again.
    pub(super) fn shared_in_bank(&mut self, value: Value, bank: Bank, words: u32) -> RegOperand {
        let is_constant = matches!(value, Value::Bits(_));
        let is_generic = matches!(value, Value::Reg(reg) if reg.vreg().is_some_and(|reg| self.needed[reg]));
        if words > 2 || !is_constant && !is_generic {
            return self.in_bank(value, bank, words);
        }
        let preheader = self.preheaders[self.block()].filter(|_| is_constant);
        let key = (preheader.unwrap_or(self.block()), value, bank, words);
        let inst = match self.moves.get(&key) {
            Some(&inst) => inst,
            None => {
                let dst = self.temp(bank, words);
                let inst = self.assign(dst, value);
                self.moves.insert(key, inst);
                self.emitted[inst] = 0;
                inst
            }
        };
        if std::mem::replace(&mut self.emitted[inst], self.generation) != self.generation {
            let before_loop = preheader.map(|block| self.func.after_phis(block));
            self.func.move_to(inst, before_loop.unwrap_or(self.at));
        }
        RegOperand::new(self.func[inst].result())
    }

    /// Defines a tuple from values and their widths in words.
    pub(super) fn reg_sequence(&mut self, dst: VReg, parts: &[(Value, u32)]) -> Inst {
        let (bank, mut operands, mut first) = (self.shape(dst).0, SmallVec::<[Operand; 9]>::new(), 0);
        operands.push(Operand::def(dst));
        for &(value, words) in parts {
            if value != Value::Undef {
                operands.extend([self.in_bank(value, bank, words).into(), SubReg::words(first, words).into()]);
            }
            first += words;
        }
        self.func.insert(self.at, G::RegSequence, &operands, self.loc)
    }

    /// Single words side by side, in a register of a bank.
    pub(super) fn tuple(&mut self, bank: Bank, words: &[Value]) -> Value {
        let dst = self.temp(bank, words.len() as u32);
        self.reg_sequence(dst, &words.iter().map(|&word| (word, 1)).collect::<SmallVec<[_; 4]>>());
        dst.into()
    }

    /// Defines a register by calling `define` on each of its words.
    pub(super) fn word_by_word(&mut self, dst: VReg, words: u32, mut define: impl FnMut(&mut Self, VReg, u32)) {
        if words == 1 {
            return define(self, dst, 0);
        }
        let mut parts = SmallVec::<[(Value, u32); 4]>::new();
        for word in 0..words {
            let part = self.temp(self.shape(dst).0, 1);
            define(self, part, word);
            parts.push((part.into(), 1));
        }
        self.reg_sequence(dst, &parts);
    }

    /// The form of an opcode that the processor has.
    fn available(&mut self, opcode: Opcode) -> Opcode {
        let opcode = match opcode {
            op::V_ALIGNBIT_B32_fake16_e64 if op::V_ALIGNBIT_B32_opsel_e64.is_available(&self.gpu) => {
                op::V_ALIGNBIT_B32_opsel_e64
            }
            op::V_ALIGNBYTE_B32_fake16_e64 if op::V_ALIGNBYTE_B32_opsel_e64.is_available(&self.gpu) => {
                op::V_ALIGNBYTE_B32_opsel_e64
            }
            _ => opcode,
        };
        opcode.for_subtarget(&self.gpu).unwrap_or_else(|| {
            self.fail(format_args!("the instruction `{opcode}`"));
            opcode
        })
    }

    /// An instruction in the form that the processor has, with its first result.
    #[inline(always)]
    pub(super) fn draft(&mut self, opcode: Opcode, dst: Option<VReg>) -> Draft {
        let mut draft = Draft { inst: NewInst::new(self.available(opcode)), constants: SmallVec::new() };
        dst.inspect(|&dst| draft.inst.set_at(0, dst.into()));
        draft
    }

    #[inline(always)]
    pub(super) fn draft_with(&mut self, opcode: Opcode, dst: VReg, sources: &[Source]) -> Draft {
        let mut draft = self.draft(opcode, Some(dst));
        draft.set_sources(sources);
        draft
    }

    pub(super) fn emit_with_mods(&mut self, opcode: Opcode, dst: VReg, sources: &[Source]) -> Inst {
        let mut draft = self.draft_with(opcode, dst, sources);
        self.finish(&mut draft)
    }

    pub(super) fn emit(&mut self, opcode: Opcode, dst: VReg, sources: &[Value]) -> Inst {
        self.emit_with_mods(opcode, dst, &sources.iter().map(|&value| (value, 0)).collect::<SmallVec<[Source; 3]>>())
    }

    /// Emits an instruction with a new register for its result.
    pub(super) fn compute(&mut self, opcode: Opcode, sources: &[Value]) -> Value {
        let info = &opcode.desc().operands()[0];
        let bank = if info.accepts_file(RegFile::Vgpr) { Bank::Vgpr } else { Bank::Sgpr };
        let dst = self.temp(bank, info.bits_on(&self.gpu).div_ceil(32));
        self.emit(opcode, dst, sources);
        dst.into()
    }

    pub(super) fn mask_op(&mut self, b32: Opcode, b64: Opcode, sources: &[Value]) -> Value {
        self.compute(self.gpu.mask_op(b32, b64), sources)
    }

    /// Whether an instruction takes these sources as they are.
    pub(super) fn accepts(&mut self, opcode: Opcode, dst: VReg, sources: &[Value]) -> bool {
        let sources: SmallVec<[Source; 3]> = sources.iter().map(|&value| (value, 0)).collect();
        opcode.for_subtarget(&self.gpu).is_some() && {
            let draft = self.draft_with(opcode, dst, &sources);
            check_sources(&self.gpu, self.func, draft.inst.opcode, draft.inst.operands()).is_ok()
        }
    }

    pub(super) fn finish(&mut self, draft: &mut Draft) -> Inst {
        if let Some((pair, low)) = self.high_half_of.take() {
            draft.inst.set_at(0, RegOperand::new(pair).part(HI16).with(RegFlags::UNDEF).into());
            self.fit_sources(draft);
            let inst = self.insert(&mut draft.inst);
            self.func.append_operands(inst, &[low.with(RegFlags::IMPLICIT).tie(0).into()]);
            return inst;
        }
        let wanted = self.fit_results(draft);
        self.fit_sources(draft);
        let inst = self.insert(&mut draft.inst);
        if let Some(wanted) = wanted {
            self.copy(wanted, RegOperand::new(self.func[inst].result()));
        }
        inst
    }

    /// Gives the results registers that the instruction can write, and returns the one that it should have written.
    fn fit_results(&mut self, draft: &mut Draft) -> Option<VReg> {
        let mut wanted = None;
        for (index, info) in draft.inst.desc().operands().iter().enumerate().take_while(|(_, info)| info.is_def()) {
            let given = draft.inst.operands()[index];
            let fits = |reg: RegOperand| bank_of(self.func, reg).is_some_and(|bank| info.accepts_file(bank.file()));
            if info.bits != 16 && given.reg().is_some_and(fits) {
                continue;
            }
            let bank = if info.accepts_file(RegFile::Vgpr) { Bank::Vgpr } else { Bank::Sgpr };
            let class = if info.bits == 16 { VGPR_16 } else { self.gpu.class(bank, info.bits_on(&self.gpu) / 32) };
            draft.inst.set_at(index, self.func.new_vreg_in(class).into());
            wanted = wanted.or(given.vreg());
        }
        wanted
    }

    fn fit_sources(&mut self, draft: &mut Draft) {
        // No operands fit an instruction that the processor lacks, and nothing will be made of this function.
        if self.failure.is_some() {
            return;
        }
        while let Err(problem) = check_sources(&self.gpu, self.func, draft.inst.opcode, draft.inst.operands()) {
            if matches!(problem, Problem::Operand(..)) && self.shrink_for_literal(draft) {
                return;
            }
            let Some(index) = problem.operand() else { return };
            let (info, operand) = (&draft.inst.desc().operands()[index], draft.inst.operands()[index]);
            let constant = draft
                .constants
                .iter()
                .find(|&&(at, _)| at == index)
                .map_or(Value::Undef, |&(_, bits)| Value::Bits(bits));
            let value = operand.reg().map_or(constant, |reg| Value::Reg(RegOperand::new(reg.reg).part(reg.sub)));
            // A constant costs least in an SGPR; if the bus is full, the next round takes it to a VGPR.
            let is_bus_full = matches!(problem, Problem::ConstantBus(_)) || self.reads_other_scalars(draft, index);
            let takes_vgpr = info.accepts_file(RegFile::Vgpr);
            let to_scalar =
                info.accepts_file(RegFile::Sgpr) && (!takes_vgpr || operand.reg().is_none() && !is_bus_full);
            let (bank, words) = (if to_scalar { Bank::Sgpr } else { Bank::Vgpr }, info.bits_on(&self.gpu).div_ceil(32));
            let reg = match self.bank_of(value) {
                // Only `v_writelane` has two operands that must both be scalar; its lane can be in M0.
                Some(Bank::Sgpr) if to_scalar => self.in_m0(value),
                _ if info.tied_to.is_some() => self.in_bank(value, bank, words),
                _ => self.shared_in_bank(value, bank, words),
            };
            draft.inst.set_at(index, reg.into());
        }
        for (index, info) in
            draft.inst.desc().operands().iter().enumerate().filter(|(_, info)| info.bits == 16 && !info.is_def())
        {
            let is_whole_vgpr = |reg: &RegOperand| reg.sub.units != 1 && bank_of(self.func, *reg) == Some(Bank::Vgpr);
            if let Some(reg) = draft.inst.operands()[index].reg().filter(is_whole_vgpr).filter(|_| info.is_register()) {
                draft.inst.set_at(index, reg.part(LO16).into());
            }
        }
    }

    fn reads_other_scalars(&self, draft: &Draft, index: usize) -> bool {
        let is_scalar = |(at, operand): (usize, &Operand)| {
            at != index && operand.reg().is_some_and(|reg| !reg.is_def() && bank_of(self.func, reg) == Some(Bank::Sgpr))
        };
        let scalars = draft.inst.operands().iter().enumerate().filter(|&operand| is_scalar(operand)).count();
        draft.inst.desc().is(Flags::VALU) && scalars >= self.gpu.limits().constant_bus as usize
    }

    pub(super) fn in_m0(&mut self, value: Value) -> RegOperand {
        let scalar = self.in_bank(value, Bank::Sgpr, 1);
        self.copy(crate::info::registers::M0, scalar);
        RegOperand::new(crate::info::registers::M0)
    }

    /// Where VOP3 takes no literal, the short form of an instruction without modifiers still takes one, as `Src0`.
    fn shrink_for_literal(&mut self, draft: &mut Draft) -> bool {
        let (long, desc) = (&draft.inst, draft.inst.desc());
        let is_literal = |&&(index, _): &&(usize, u64)| {
            let (ty, value) = (desc.operands()[index].value_type, long.operands()[index].imm());
            value.is_some_and(|value| !is_inline_constant(value, ty) && fits_literal(value, ty))
        };
        let Some(&(index, _)) = draft.constants.iter().find(is_literal) else { return false };
        let commutes = desc.index_of(OperandName::Src1) == Some(index);
        let opcode = if commutes { long.opcode.commuted() } else { Some(long.opcode) };
        let Some(opcode) = opcode.and_then(Opcode::e32).filter(|opcode| opcode.is_available(&self.gpu)) else {
            return false;
        };
        let mut short = NewInst::new(opcode);
        for (info, &operand) in desc.operands().iter().zip(long.operands()) {
            let name = match info.name {
                OperandName::Src0 if commutes => OperandName::Src1,
                OperandName::Src1 if commutes => OperandName::Src0,
                name => name,
            };
            if short.get(name).is_none() && (info.is_register() || operand != Operand::Imm(0)) {
                return false;
            }
            short.set(name, operand);
        }
        let fits = check_sources(&self.gpu, self.func, opcode, short.operands()).is_ok();
        if fits {
            draft.inst = short;
        }
        fits
    }
}
