//! Float operations and packed math. Negations, absolute values and the choice of a half become source modifiers.

use comber_amdgpu_mc::imm::{mods, sdwa};
use comber_amdgpu_mc::{Opcode, OperandName, ValueType, is_inline_constant, op};
use comber_mir::{FloatPredicate, G, Inst, Type, VReg};
use smallvec::SmallVec;

use super::emit::Source;
use super::{Node, Selector, Value};
use crate::info::registers::{Bank, HI16};

/// For `f16`, `f32` and `f64`. A subtraction adds the negated operand.
#[rustfmt::skip]
fn opcodes(opcode: G) -> Option<[Opcode; 3]> {
    Some(match opcode {
        G::FAdd => [op::V_ADD_F16_e64, op::V_ADD_F32_e64, op::V_ADD_F64_e64],
        G::FSub => [op::V_SUB_F16_e64, op::V_SUB_F32_e64, op::V_ADD_F64_e64],
        G::FMul => [op::V_MUL_F16_e64, op::V_MUL_F32_e64, op::V_MUL_F64_e64],
        G::Fma => [op::V_FMA_F16_gfx9_e64, op::V_FMA_F32_e64, op::V_FMA_F64_e64],
        G::FMinNum => [op::V_MIN_F16_e64, op::V_MIN_F32_e64, op::V_MIN_F64_e64],
        G::FMaxNum | G::FCanonicalize => [op::V_MAX_F16_e64, op::V_MAX_F32_e64, op::V_MAX_F64_e64],
        G::FFloor => [op::V_FLOOR_F16_e64, op::V_FLOOR_F32_e64, op::V_FLOOR_F64_e64],
        G::FCeil => [op::V_CEIL_F16_e64, op::V_CEIL_F32_e64, op::V_CEIL_F64_e64],
        G::FTrunc => [op::V_TRUNC_F16_e64, op::V_TRUNC_F32_e64, op::V_TRUNC_F64_e64],
        G::FRint => [op::V_RNDNE_F16_e64, op::V_RNDNE_F32_e64, op::V_RNDNE_F64_e64],
        G::FLdexp => [op::V_LDEXP_F16_e64, op::V_LDEXP_F32_e64, op::V_LDEXP_F64_e64],
        G::IsFpClass => [op::V_CMP_CLASS_F16_e64, op::V_CMP_CLASS_F32_e64, op::V_CMP_CLASS_F64_e64],
        _ => return None,
    })
}

#[rustfmt::skip]
fn conversion(opcode: G, from: Type, to: Type) -> Option<Opcode> {
    Some(match (opcode, from, to) {
        (G::FpExt, Type::F16, Type::F32) => op::V_CVT_F32_F16_e64,
        (G::FpExt, Type::F32, Type::F64) => op::V_CVT_F64_F32_e64,
        (G::FpTrunc, Type::F32, Type::F16) => op::V_CVT_F16_F32_e64,
        (G::FpTrunc, Type::F64, Type::F32) => op::V_CVT_F32_F64_e64,
        (G::FpToSiSat, Type::F32, Type::I32) => op::V_CVT_I32_F32_e64,
        (G::FpToSiSat, Type::F64, Type::I32) => op::V_CVT_I32_F64_e64,
        (G::FpToUiSat, Type::F32, Type::I32) => op::V_CVT_U32_F32_e64,
        (G::FpToUiSat, Type::F64, Type::I32) => op::V_CVT_U32_F64_e64,
        (G::SiToFp, Type::I32, Type::F32) => op::V_CVT_F32_I32_e64,
        (G::SiToFp, Type::I32, Type::F64) => op::V_CVT_F64_I32_e64,
        (G::UiToFp, Type::I32, Type::F32) => op::V_CVT_F32_U32_e64,
        (G::UiToFp, Type::I32, Type::F64) => op::V_CVT_F64_U32_e64,
        _ => return None,
    })
}

#[rustfmt::skip]
fn packed_opcode(opcode: G, element: Type) -> Option<Opcode> {
    Some(match (opcode, element) {
        (G::FAdd | G::FSub, Type::F16) => op::V_PK_ADD_F16,
        (G::FMul, Type::F16) => op::V_PK_MUL_F16,
        (G::Fma, Type::F16) => op::V_PK_FMA_F16,
        (G::FMinNum, Type::F16) => op::V_PK_MIN_F16,
        (G::FMaxNum, Type::F16) => op::V_PK_MAX_F16,
        (G::FAdd | G::FSub, Type::F32) => op::V_PK_ADD_F32,
        (G::FMul, Type::F32) => op::V_PK_MUL_F32,
        (G::Fma, Type::F32) => op::V_PK_FMA_F32,
        (G::Add, Type::I16) => op::V_PK_ADD_U16,
        (G::Sub, Type::I16) => op::V_PK_SUB_I16,
        (G::Mul, Type::I16) => op::V_PK_MUL_LO_U16,
        (G::Shl, Type::I16) => op::V_PK_LSHLREV_B16,
        (G::LShr, Type::I16) => op::V_PK_LSHRREV_B16,
        (G::AShr, Type::I16) => op::V_PK_ASHRREV_I16,
        (G::UMin, Type::I16) => op::V_PK_MIN_U16,
        (G::UMax, Type::I16) => op::V_PK_MAX_U16,
        (G::SMin, Type::I16) => op::V_PK_MIN_I16,
        (G::SMax, Type::I16) => op::V_PK_MAX_I16,
        _ => return None,
    })
}

/// By [`FloatPredicate`](comber_mir::FloatPredicate), and then by type.
#[rustfmt::skip]
const COMPARISONS: [[Opcode; 3]; 16] = [
    [op::V_CMP_F_F16_e64, op::V_CMP_F_F32_e64, op::V_CMP_F_F64_e64],
    [op::V_CMP_EQ_F16_e64, op::V_CMP_EQ_F32_e64, op::V_CMP_EQ_F64_e64],
    [op::V_CMP_GT_F16_e64, op::V_CMP_GT_F32_e64, op::V_CMP_GT_F64_e64],
    [op::V_CMP_GE_F16_e64, op::V_CMP_GE_F32_e64, op::V_CMP_GE_F64_e64],
    [op::V_CMP_LT_F16_e64, op::V_CMP_LT_F32_e64, op::V_CMP_LT_F64_e64],
    [op::V_CMP_LE_F16_e64, op::V_CMP_LE_F32_e64, op::V_CMP_LE_F64_e64],
    [op::V_CMP_LG_F16_e64, op::V_CMP_LG_F32_e64, op::V_CMP_LG_F64_e64],
    [op::V_CMP_O_F16_e64, op::V_CMP_O_F32_e64, op::V_CMP_O_F64_e64],
    [op::V_CMP_U_F16_e64, op::V_CMP_U_F32_e64, op::V_CMP_U_F64_e64],
    [op::V_CMP_NLG_F16_e64, op::V_CMP_NLG_F32_e64, op::V_CMP_NLG_F64_e64],
    [op::V_CMP_NLE_F16_e64, op::V_CMP_NLE_F32_e64, op::V_CMP_NLE_F64_e64],
    [op::V_CMP_NLT_F16_e64, op::V_CMP_NLT_F32_e64, op::V_CMP_NLT_F64_e64],
    [op::V_CMP_NGE_F16_e64, op::V_CMP_NGE_F32_e64, op::V_CMP_NGE_F64_e64],
    [op::V_CMP_NGT_F16_e64, op::V_CMP_NGT_F32_e64, op::V_CMP_NGT_F64_e64],
    [op::V_CMP_NEQ_F16_e64, op::V_CMP_NEQ_F32_e64, op::V_CMP_NEQ_F64_e64],
    [op::V_CMP_TRU_F16_e64, op::V_CMP_TRU_F32_e64, op::V_CMP_TRU_F64_e64],
];

const BYTE_CONVERSIONS: [Opcode; 4] =
    [op::V_CVT_F32_UBYTE0_e64, op::V_CVT_F32_UBYTE1_e64, op::V_CVT_F32_UBYTE2_e64, op::V_CVT_F32_UBYTE3_e64];

fn column(ty: Type) -> usize {
    ty.bits().ilog2() as usize - 4
}

impl Selector<'_, '_> {
    /// A value without the negations and absolute values around it, and the modifiers that stand for those.
    fn strip_modifiers(&self, mut reg: VReg) -> (VReg, i64) {
        let mut bits = 0;
        while let Some(def) = self.def(reg) {
            match def.generic() {
                Some(G::FNeg) if bits & mods::ABS == 0 => bits ^= mods::NEG,
                Some(G::FNeg) => {}
                Some(G::FAbs) => bits |= mods::ABS,
                _ => break,
            }
            reg = def.arg(0);
        }
        (reg, bits)
    }

    /// The word of a VGPR that has this `f16` in its half at `offset`.
    fn word_with_half(&mut self, reg: VReg, offset: u32) -> Option<Value> {
        let (whole, start) = (self.func.ty(reg) == Type::F16).then(|| self.field_source(reg, 0, 16))?;
        (start % 32 == offset && !self.is_scalar(whole)).then(|| self.word(whole, start / 32))
    }

    fn high_half(&mut self, reg: VReg) -> Option<Value> {
        self.word_with_half(reg, 16)
    }

    /// A float for an instruction that ignores what lies above it.
    fn bare_float(&mut self, reg: VReg) -> Value {
        self.word_with_half(reg, 0).unwrap_or_else(|| self.value(reg))
    }

    /// An operand of an instruction that takes modifiers for its floats.
    pub(super) fn float_source(&mut self, reg: VReg) -> Source {
        let (reg, bits) = self.strip_modifiers(reg);
        match self.gpu.real_true16().then(|| self.high_half(reg)).flatten() {
            Some(Value::Reg(word)) => (Value::Reg(word.part(HI16)), bits),
            _ => (self.bare_float(reg), bits),
        }
    }

    /// A word for `v_cndmask_b32`, whose modifiers are those of an `f32`.
    pub(super) fn select_source(&mut self, reg: VReg, word: u32) -> Source {
        if self.func.ty(reg) == Type::F32 { self.float_source(reg) } else { (self.word(reg, word), 0) }
    }

    pub(super) fn compare_floats(&mut self, dst: VReg, inst: Inst, invert: bool) {
        if self.is_scalar(dst) {
            return self.compare(dst, inst, invert);
        }
        let data = &self.func[inst];
        let (args, predicate) = ([data.arg(0), data.arg(1)], data.float_predicate().expect("it compares floats"));
        let predicate = if invert { predicate.inverse() } else { predicate };
        let sources = args.map(|arg| self.float_source(arg));
        self.emit_with_mods(COMPARISONS[predicate as usize][column(self.func.ty(args[0]))], dst, &sources);
    }

    /// Whether a value is computed by one VALU instruction with a 16-bit result, which nothing else uses.
    pub(super) fn is_lone_half(&self, reg: VReg) -> bool {
        let is_one_instruction = |opcode: G| opcode == G::FpTrunc || opcodes(opcode).is_some();
        let opcode = self.def(reg).and_then(|def| def.generic()).filter(|&opcode| is_one_instruction(opcode));
        self.func.ty(reg) == Type::F16
            && !self.is_scalar(reg)
            && opcode.is_some_and(|opcode| self.absorbable(reg, opcode).is_some())
    }

    pub(super) fn float(&mut self, node: &Node) {
        let (dst, from) = (node.result, self.func.ty(node.args[0]));
        if matches!(node.opcode, G::FNeg | G::FAbs) {
            return self.change_sign(node);
        } else if node.ty.is_vector() {
            return self.packed(node);
        } else if self.convert_field(node) || self.min_max_of_three(node) || self.mixed_fma(node) {
            return;
        }
        let opcode = conversion(node.opcode, from, node.ty).or_else(|| Some(opcodes(node.opcode)?[column(from)]));
        let Some(opcode) = opcode else { return self.cannot_select(node) };
        let mut sources: SmallVec<[Source; 3]> = node.args.iter().map(|&arg| self.float_source(arg)).collect();
        match node.opcode {
            G::FSub if from == Type::F64 => sources[1].1 ^= mods::NEG,
            G::FCanonicalize => sources.push(sources[0]),
            G::IsFpClass => sources.push((Value::Bits(self.func[node.inst].imm_arg(1) as u64), 0)),
            G::Fma
                if from == Type::F32 && !self.gpu.features().vop3_literal && self.fma_with_literal(dst, &sources) =>
            {
                return;
            }
            _ => {}
        }
        self.emit_with_mods(opcode, dst, &sources);
    }

    /// Where VOP3 takes no literal, two short forms save moving one into a register.
    fn fma_with_literal(&mut self, dst: VReg, sources: &[Source]) -> bool {
        let &[(mut left, 0), (mut right, 0), (addend, 0)] = sources else { return false };
        let is_vector = |value: Value| self.bank_of(value) == Some(Bank::Vgpr);
        let is_literal =
            |value| matches!(value, Value::Bits(bits) if !is_inline_constant((bits as i32).into(), ValueType::F32));
        if !is_vector(right) {
            std::mem::swap(&mut left, &mut right);
        }
        let (opcode, first, second, literal) = match (is_literal(left), is_literal(addend)) {
            _ if !is_vector(right) => return false,
            (true, is_literal) if is_literal || is_vector(addend) => (op::V_FMAMK_F32, right, addend, left),
            (false, true) if self.bank_of(left) != Some(Bank::Sgpr) => (op::V_FMAAK_F32, left, right, addend),
            _ => return false,
        };
        let second = if is_vector(second) { second } else { Value::Reg(self.shared_in_bank(second, Bank::Vgpr, 1)) };
        let mut draft = self.draft_with(opcode, dst, &[(first, 0), (second, 0)]);
        self.finish(draft.set(OperandName::Literal, literal));
        true
    }

    fn change_sign(&mut self, node: &Node) {
        let ((source, bits), ty) = (self.strip_modifiers(node.result), node.ty);
        let (opcode, bank, words) = (
            if bits == mods::NEG {
                G::Xor
            } else if bits == mods::ABS {
                G::And
            } else {
                G::Or
            },
            self.shape(node.result).0,
            self.shape(node.result).1,
        );
        let mut parts = SmallVec::<[(Value, u32); 2]>::new();
        for word in 0..words {
            let sign_bits =
                (1..=ty.lanes()).map(|lane| lane * ty.element_bits() - 1).filter(|bit| bit / 32 == word && bits != 0);
            let signs: u32 = sign_bits.map(|bit| 1 << (bit % 32)).sum();
            let value = self.word(source, word);
            parts.push((self.word_logic(opcode, bank, value, if opcode == G::And { !signs } else { signs }.into()), 1));
        }
        match parts[..] {
            [(only, _)] => self.assign(node.result, only),
            _ => self.reg_sequence(node.result, &parts),
        };
    }

    /// Conversions to `f32` straight from a byte or from the high half of a register.
    fn convert_field(&mut self, node: &Node) -> bool {
        let source = node.args[0];
        match (node.opcode, node.ty) {
            (G::UiToFp | G::SiToFp, Type::F32) if self.fits_unsigned(source, 8) => {
                let masked = self.func.def_if(source, G::And).filter(|and| self.func.bits_of(and.arg(1)) == Some(0xff));
                let (whole, offset) = self.field_source(masked.map_or(source, |and| and.arg(0)), 0, 8);
                let word = self.word(whole, offset / 32);
                self.emit(BYTE_CONVERSIONS[offset as usize % 32 / 8], node.result, &[word]);
                true
            }
            (G::FpExt, Type::F32) if op::V_CVT_F32_F16_sdwa.is_available(&self.gpu) => {
                let (source, bits) = self.strip_modifiers(source);
                let Some(word) = self.high_half(source) else { return false };
                let mut draft = self.draft_with(op::V_CVT_F32_F16_sdwa, node.result, &[(word, bits)]);
                self.finish(draft.imm(OperandName::DstSel, sdwa::DWORD).imm(OperandName::Src0Sel, sdwa::WORD_1));
                true
            }
            _ => false,
        }
    }

    /// `x > c ? x : c` and `x < c ? x : c` for a constant. The instructions give the constant for a quiet NaN, which is
    /// the only kind that arithmetic makes, and order `-0` below `+0`.
    pub(super) fn bound_by_constant(&mut self, node: &Node) -> bool {
        let [condition, value, bound] = [0, 1, 2].map(|index| node.args[index]);
        let compare = self.absorbable(condition, G::FCmp).filter(|_| node.ty == Type::F32);
        let Some((compare, bits)) = compare.zip(self.func.bits_of(bound)) else { return false };
        let predicate = match (compare.arg(0), compare.arg(1)) {
            sides if sides == (value, bound) => compare.float_predicate(),
            sides if sides == (bound, value) => compare.float_predicate().map(FloatPredicate::swapped),
            _ => None,
        };
        let (bound, source) = (f32::from_bits(bits as u32), self.def(self.trace(value, 0, 1).0));
        let is_computed = source.is_some_and(|def| {
            matches!(def.generic(), Some(G::FAdd | G::FSub | G::FMul | G::Fma))
                && self.func.ty(def.result()).element() == Type::F32
        });
        let opcode = match predicate.filter(|_| is_computed) {
            Some(FloatPredicate::Ogt) if bound.is_normal() || bits == 0 => op::V_MAX_F32_e64,
            Some(FloatPredicate::Olt) if bound.is_normal() => op::V_MIN_F32_e64,
            _ => return false,
        };
        let value = self.value(value);
        self.emit(opcode, node.result, &[value, Value::Bits(bits as u64)]);
        true
    }

    fn min_max_of_three(&mut self, node: &Node) -> bool {
        let opcode = match (node.opcode, node.ty) {
            (G::FMinNum, Type::F32) => op::V_MIN3_F32_e64,
            (G::FMaxNum, Type::F32) => op::V_MAX3_F32_e64,
            _ => return false,
        };
        let args = [0, 1].into_iter().find_map(|side| {
            let inner = self.absorbable(node.args[side], node.opcode)?;
            Some([inner.arg(0), inner.arg(1), node.args[1 - side]])
        });
        let sources = args.map(|args| args.map(|arg| self.float_source(arg)));
        sources.map(|sources| self.emit_with_mods(opcode, node.result, &sources)).is_some()
    }

    /// A fused multiply-add in `f32` that takes some operands as the `f16`s that they were widened from.
    fn mixed_fma(&mut self, node: &Node) -> bool {
        let narrow = |this: &Self, arg: VReg| Some(this.func.def_if(this.strip_modifiers(arg).0, G::FpExt)?.arg(0));
        let is_candidate = node.opcode == G::Fma && node.ty == Type::F32 && self.cx.kernel.uses_fma_mix;
        if !is_candidate || node.args.iter().all(|&arg| narrow(self, arg).is_none()) {
            return false;
        }
        let source = |this: &mut Self, arg: VReg| {
            let Some(half) = narrow(this, arg) else {
                // Its inline constants are those of `f16`.
                let (value, bits) = this.float_source(arg);
                let is_constant = matches!(value, Value::Bits(1..));
                return (if is_constant { Value::Reg(this.in_bank(value, Bank::Sgpr, 1)) } else { value }, bits);
            };
            let bits = this.strip_modifiers(arg).1 | mods::OP_SEL_1;
            this.high_half(half).map_or_else(|| (this.bare_float(half), bits), |word| (word, bits | mods::OP_SEL_0))
        };
        let sources = [0, 1, 2].map(|index| source(self, node.args[index]));
        self.emit_with_mods(op::V_FMA_MIX_F32, node.result, &sources);
        true
    }

    pub(super) fn packed(&mut self, node: &Node) {
        let Some(opcode) = packed_opcode(node.opcode, node.ty.element()) else { return self.cannot_select(node) };
        let mut sources: SmallVec<[Source; 3]> = node.args.iter().map(|&arg| self.packed_source(arg)).collect();
        match node.opcode {
            G::FSub => sources[1].1 ^= mods::NEG | mods::NEG_HI,
            G::Shl | G::LShr | G::AShr => sources.reverse(),
            _ => {}
        }
        self.emit_with_mods(opcode, node.result, &sources);
    }

    /// A pair, where each element may come from either half of one register.
    fn packed_source(&mut self, reg: VReg) -> Source {
        let (ty, negation) = (self.func.ty(reg), self.func.def_if(reg, G::FNeg).map(|negation| negation.arg(0)));
        let (reg, sign) = negation.map_or((reg, 0), |inner| (inner, mods::NEG | mods::NEG_HI));
        let (bits, words) = (ty.element_bits(), ty.bits() / 32);
        if let Some(pair) = self.constant_words(reg, 0, words) {
            let (low, high) = (pair & (u64::MAX >> (64 - bits)), pair >> bits);
            let is_inline = match ty.element() {
                Type::F32 => is_inline_constant(low as i64, ValueType::F32),
                Type::F16 => is_inline_constant(low as i64, ValueType::F16) && low < 0xfff0,
                _ => low <= 64,
            };
            return match is_inline && low == high {
                true => (Value::Bits(low), sign),
                false => (Value::Reg(self.shared_in_bank(Value::Bits(pair), Bank::Sgpr, words)), sign | mods::OP_SEL_1),
            };
        }
        let [(low, low_offset), (high, high_offset)] = [0, bits].map(|offset| self.field_source(reg, offset, bits));
        let pair_bits = 2 * bits;
        if low != high || low_offset / pair_bits != high_offset / pair_bits || self.func.constant_of(low).is_some() {
            return (self.value(reg), sign | mods::OP_SEL_1);
        }
        let halves = [(low_offset, mods::OP_SEL_0), (high_offset, mods::OP_SEL_1)];
        let select: i64 = halves.iter().filter(|&&(offset, _)| offset % pair_bits != 0).map(|&(_, bit)| bit).sum();
        let first = low_offset / pair_bits * words;
        if first + words <= self.word_count(low) {
            return (self.words(low, first, words), sign | select);
        }
        let word = self.word(low, first);
        (self.tuple(self.bank_of(word).unwrap_or(Bank::Sgpr), &[word, Value::Undef]), sign)
    }
}
