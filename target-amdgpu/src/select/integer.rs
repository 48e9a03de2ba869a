//! Operations on `i32`, from tables: one instruction for each, and those that do two at once.

use comber_amdgpu_mc::{Opcode, OperandName, op};
use comber_mir::{G, InstFlags, Type, VReg};

use super::{Node, Selector, Value};
use crate::info::registers::Bank;
use crate::intrinsics::{BufferAccess, BufferKind, Callee};

/// The scalar and the vector instruction. The vector shifts take their amount first.
#[rustfmt::skip]
fn opcodes(opcode: G) -> Option<[Opcode; 2]> {
    Some(match opcode {
        G::Add => [op::S_ADD_I32, op::V_ADD_U32_e64],
        G::Sub => [op::S_SUB_I32, op::V_SUB_U32_e64],
        G::Mul => [op::S_MUL_I32, op::V_MUL_LO_U32_e64],
        G::UMulH => [op::S_MUL_HI_U32, op::V_MUL_HI_U32_e64],
        G::SMulH => [op::S_MUL_HI_I32, op::V_MUL_HI_I32_e64],
        G::And => [op::S_AND_B32, op::V_AND_B32_e64],
        G::Or => [op::S_OR_B32, op::V_OR_B32_e64],
        G::Xor => [op::S_XOR_B32, op::V_XOR_B32_e64],
        G::Shl => [op::S_LSHL_B32, op::V_LSHLREV_B32_e64],
        G::LShr => [op::S_LSHR_B32, op::V_LSHRREV_B32_e64],
        G::AShr => [op::S_ASHR_I32, op::V_ASHRREV_I32_e64],
        G::UMin => [op::S_MIN_U32, op::V_MIN_U32_e64],
        G::UMax => [op::S_MAX_U32, op::V_MAX_U32_e64],
        G::SMin => [op::S_MIN_I32, op::V_MIN_I32_e64],
        G::SMax => [op::S_MAX_I32, op::V_MAX_I32_e64],
        G::Ctlz => [op::S_FLBIT_I32_B32, op::V_FFBH_U32_e64],
        G::Cttz => [op::S_FF1_I32_B32, op::V_FFBL_B32_e64],
        G::Ctpop => [op::S_BCNT1_I32_B32, op::V_BCNT_U32_B32_e64],
        G::BitReverse => [op::S_BREV_B32, op::V_BFREV_B32_e64],
        _ => return None,
    })
}

/// `outer(inner(a, b), c)` is one vector instruction on `a, b, c`.
#[rustfmt::skip]
const FUSED: &[(G, G, Opcode)] = &[
    (G::Add, G::Shl, op::V_LSHL_ADD_U32_e64),
    (G::Add, G::Add, op::V_ADD3_U32_e64),
    (G::Add, G::Xor, op::V_XAD_U32_e64),
    (G::Shl, G::Add, op::V_ADD_LSHL_U32_e64),
    (G::Or, G::Shl, op::V_LSHL_OR_B32_e64),
    (G::Or, G::And, op::V_AND_OR_B32_e64),
    (G::Or, G::Or, op::V_OR3_B32_e64),
    (G::Xor, G::Xor, op::V_XOR3_B32_e64),
    (G::UMin, G::UMin, op::V_MIN3_U32_e64),
    (G::UMax, G::UMax, op::V_MAX3_U32_e64),
    (G::SMin, G::SMin, op::V_MIN3_I32_e64),
    (G::SMax, G::SMax, op::V_MAX3_I32_e64),
];

/// The `v_perm_b32` selector that reverses the bytes of its second source.
const SWAP_BYTES: u32 = 0x0001_0203;

impl Selector<'_, '_> {
    /// A binary operation on words, in the bank of `dst`.
    pub(super) fn emit_word_op(&mut self, opcode: G, dst: VReg, left: Value, right: Value) {
        let [scalar, vector] = opcodes(opcode).expect("the operation has an instruction");
        match (self.shape(dst).0, opcode) {
            (Bank::Sgpr, _) => self.emit(scalar, dst, &[left, right]),
            (_, G::Shl | G::LShr | G::AShr) => self.emit(vector, dst, &[right, left]),
            _ => self.emit(vector, dst, &[left, right]),
        };
    }

    /// Like [`Self::emit_word_op`], but with no instruction where an operand's constant decides the result.
    pub(super) fn word_logic(&mut self, opcode: G, bank: Bank, left: Value, right: Value) -> Value {
        const ONES: Value = Value::Bits(u32::MAX as u64);
        const ZERO: Value = Value::Bits(0);
        match (opcode, left, right) {
            (G::Xor, Value::Bits(left), Value::Bits(right)) => Value::Bits(left ^ right),
            (G::And | G::Mul, ZERO, _) | (G::And | G::Mul, _, ZERO) => ZERO,
            (G::Or, ONES, _) | (G::Or, _, ONES) => ONES,
            (G::And, ONES, other) | (G::And, other, ONES) | (G::Or | G::Xor | G::Add, ZERO, other) => other,
            (G::Or | G::Xor | G::Add | G::Sub | G::Shl | G::LShr | G::AShr, other, ZERO) => other,
            _ => {
                let dst = self.temp(bank, 1);
                self.emit_word_op(opcode, dst, left, right);
                dst.into()
            }
        }
    }

    /// Also computes the low word of an `i64` operation that has nothing in its high one.
    pub(super) fn integer(&mut self, node: &Node) {
        let (dst, args, bank) = (node.result, &node.args[..], self.shape(node.result).0);
        if self.signed_load(node)
            || self.bit_field(node)
            || bank == Bank::Sgpr && (self.scalar_abs(node) || self.scalar_long_count(node))
            || bank == Bank::Vgpr
                && (self.multiply_24(node) || self.multiply_by_shift(node) || self.fused(node) || self.bit_insert(node))
        {
            return;
        }
        if self.func.ty(args[0]) == Type::I1 {
            return self.extend_mask(dst, args[0], if node.opcode == G::SExt { u32::MAX } else { 1 });
        }
        let values: smallvec::SmallVec<[Value; 3]> = args.iter().map(|&arg| self.word(arg, 0)).collect();
        match (node.opcode, opcodes(node.opcode)) {
            (G::Ctlz | G::Cttz, Some(opcodes)) if !self.func[node.inst].flags.contains(InstFlags::NON_ZERO) => {
                // They give -1 for zero.
                let count = self.compute(opcodes[usize::from(bank != Bank::Sgpr)], &values);
                self.emit_word_op(G::UMin, dst, count, 32.into());
            }
            (_, Some(opcodes)) if args.len() == 1 => {
                _ = self.emit(opcodes[usize::from(bank != Bank::Sgpr)], dst, &[values[0], 0.into()])
            }
            (_, Some(_)) => self.emit_word_op(node.opcode, dst, values[0], values[1]),
            (G::BSwap, _) => _ = self.emit(op::V_PERM_B32_e64, dst, &[0.into(), values[0], SWAP_BYTES.into()]),
            (G::FShr, _) => self.funnel_shift(dst, values[0], values[1], values[2]),
            (G::UAddSat, _) => self.clamped(op::V_ADD_U32_e64, dst, &values),
            (G::USubSat, _) => self.clamped(op::V_SUB_U32_e64, dst, &values),
            (G::SAddSat, _) => self.clamped(op::V_ADD_I32_e64, dst, &values),
            (G::SSubSat, _) => self.clamped(op::V_SUB_I32_e64, dst, &values),
            _ => self.cannot_select(node),
        }
    }

    fn clamped(&mut self, opcode: Opcode, dst: VReg, values: &[Value]) {
        let mut draft = self.draft_with(opcode, dst, &[(values[0], 0), (values[1], 0)]);
        self.finish(draft.imm(OperandName::Clamp, 1));
    }

    pub(super) fn funnel_shift(&mut self, dst: VReg, high: Value, low: Value, amount: Value) {
        if self.shape(dst).0 != Bank::Sgpr {
            self.emit(op::V_ALIGNBIT_B32_fake16_e64, dst, &[high, low, amount]);
            return;
        }
        let amount = match amount {
            Value::Bits(bits) => Value::Bits(bits % 32),
            _ => self.word_logic(G::And, Bank::Sgpr, amount, 31.into()),
        };
        let pair = self.tuple(Bank::Sgpr, &[low, high]);
        let shifted = self.compute(op::S_LSHR_B64, &[pair, amount]);
        self.assign(dst, shifted.words(0, 1));
    }

    fn scalar_abs(&mut self, node: &Node) -> bool {
        let negation = (node.opcode == G::SMax).then(|| self.absorbable(node.args[1], G::Sub)).flatten();
        let is_abs = negation.is_some_and(|sub| self.func.bits_of(sub.arg(0)) == Some(0) && sub.arg(1) == node.args[0]);
        if is_abs {
            let value = self.word(node.args[0], 0);
            self.emit(op::S_ABS_I32, node.result, &[value]);
        }
        is_abs
    }

    /// The sum of the set bits in the two words of one value.
    fn scalar_long_count(&mut self, node: &Node) -> bool {
        let counted = |side: usize| Some(self.trace(self.absorbable(node.args[side], G::Ctpop)?.arg(0), 0, 1));
        let Some(((whole, first), (other, second))) =
            (node.opcode == G::Add).then(|| counted(0).zip(counted(1))).flatten()
        else {
            return false;
        };
        let is_pair = whole == other && first + second == 1 && self.word_count(whole) == 2;
        if is_pair {
            let value = self.value(whole);
            self.emit(op::S_BCNT1_I32_B64, node.result, &[value]);
        }
        is_pair
    }

    /// Leaves a sign extension to the narrow load that nothing else uses.
    fn signed_load(&mut self, node: &Node) -> bool {
        let (value, data) = (node.args[0], &self.func[node.inst]);
        let is_buffer_load = |def: &&comber_mir::InstData| {
            matches!(Callee::of(def), Some(Callee::Buffer(BufferAccess { kind: BufferKind::Load, .. })))
        };
        let load = || self.absorbable(value, G::Load).or(self.absorbable(value, G::Intrinsic).filter(is_buffer_load));
        let is_extended = node.opcode == G::SExtInReg
            && load().is_some_and(|load| i64::from(8 * load.mem()[0].size) == data.imm_arg(1))
            && data.imm_arg(1) < 32;
        if is_extended {
            self.is_sign_extended[value] = true;
            self.needed[value] = true;
            self.assign(node.result, value.into());
        }
        is_extended
    }

    /// A full multiplication takes four times as long as a shift and an addition.
    fn multiply_by_shift(&mut self, node: &Node) -> bool {
        let factor = (node.opcode == G::Mul).then(|| self.constant_words(node.args[1], 0, 1)).flatten();
        let Some(factor) = factor.filter(|factor| (3..1 << 31).contains(factor)) else { return false };
        if !(factor - 1).is_power_of_two() && !(factor + 1).is_power_of_two() {
            return false;
        }
        let value = self.word(node.args[0], 0);
        if (factor - 1).is_power_of_two() {
            self.emit(op::V_LSHL_ADD_U32_e64, node.result, &[value, factor.ilog2().into(), value]);
        } else {
            let shifted = self.word_logic(G::Shl, Bank::Vgpr, value, (factor + 1).ilog2().into());
            self.emit_word_op(G::Sub, node.result, shifted, value);
        }
        true
    }

    /// Extracts a field: a mask of low bits or a sign extension, and the right shift before it.
    fn bit_field(&mut self, node: &Node) -> bool {
        let width = match (node.opcode, node.args.get(1).and_then(|&mask| self.func.bits_of(mask))) {
            (G::SExtInReg, _) => self.func[node.inst].imm_arg(1) as u32,
            (G::And, Some(mask)) if (mask + 1).is_power_of_two() && mask < u32::MAX.into() => mask.count_ones(),
            _ => return false,
        };
        let shift = [G::LShr, G::AShr].into_iter().find_map(|opcode| {
            let shift = self.func.def_if(node.args[0], opcode).filter(|_| self.func.ty(node.args[0]) == Type::I32)?;
            let amount = u32::try_from(self.func.bits_of(shift.arg(1))?).ok().filter(|&amount| amount <= 32 - width)?;
            Some((shift.arg(0), amount))
        });
        let signed = node.opcode == G::SExtInReg;
        let Some((source, offset)) = shift.or(signed.then_some((node.args[0], 0))) else { return false };
        let (dst, source) = (node.result, self.word(source, 0));
        match (self.shape(dst).0, signed, offset, width) {
            (Bank::Sgpr, true, 0, 8) => self.emit(op::S_SEXT_I32_I8, dst, &[source]),
            (Bank::Sgpr, true, 0, 16) => self.emit(op::S_SEXT_I32_I16, dst, &[source]),
            (Bank::Sgpr, ..) => self.emit(
                if signed { op::S_BFE_I32 } else { op::S_BFE_U32 },
                dst,
                &[source, (width << 16 | offset).into()],
            ),
            _ => self.emit(
                if signed { op::V_BFE_I32_e64 } else { op::V_BFE_U32_e64 },
                dst,
                &[source, offset.into(), width.into()],
            ),
        };
        true
    }

    /// The multiplication and the multiply-add of 24 bits that suit two factors.
    fn narrow_multiply(&self, left: VReg, right: VReg) -> Option<[Opcode; 2]> {
        if self.fits_unsigned(left, 24) && self.fits_unsigned(right, 24) {
            Some([op::V_MUL_U32_U24_e64, op::V_MAD_U32_U24_e64])
        } else {
            (self.fits_signed(left, 24) && self.fits_signed(right, 24))
                .then_some([op::V_MUL_I32_I24_e64, op::V_MAD_I32_I24_e64])
        }
    }

    fn multiply_24(&mut self, node: &Node) -> bool {
        let args = &node.args;
        if node.opcode == G::Mul
            && let Some([opcode, _]) = self.narrow_multiply(args[0], args[1])
        {
            let values = [args[0], args[1]].map(|arg| self.word(arg, 0));
            self.emit(opcode, node.result, &values);
            return true;
        }
        node.opcode == G::Add
            && [0, 1].into_iter().any(|side| {
                let Some(product) = self.absorbable(args[side], G::Mul).filter(|_| !self.is_scalar(args[side])) else {
                    return false;
                };
                let (left, right) = (product.arg(0), product.arg(1));
                self.narrow_multiply(left, right)
                    .is_some_and(|[_, opcode]| self.try_emit(opcode, node.result, [left, right, args[1 - side]]))
            })
    }

    /// Emits an instruction on three low words, unless one of them would need a move of its own.
    fn try_emit(&mut self, opcode: Opcode, dst: VReg, args: [VReg; 3]) -> bool {
        let sketch = args.map(|arg| self.sketch(arg));
        let fits = self.accepts(opcode, dst, &sketch);
        if fits {
            let values = args.map(|arg| self.word(arg, 0));
            self.emit(opcode, dst, &values);
        }
        fits
    }

    /// The low word of a value, for a question about operands. It does not count as needed.
    pub(super) fn sketch(&self, reg: VReg) -> Value {
        let (source, word) = self.trace(reg, 0, 1);
        match self.constant_words(reg, 0, 1) {
            Some(bits) => Value::Bits(bits),
            None if self.func.class(source).is_some() => Value::from(source).words(word, 1),
            None => self.gpu.vcc_mask().into(),
        }
    }

    fn fused(&mut self, node: &Node) -> bool {
        let sides = if node.opcode.commutes() { 0..2 } else { 0..1 };
        FUSED.iter().filter(|&&(outer, ..)| outer == node.opcode).any(|&(_, inner, opcode)| {
            sides.clone().any(|side| {
                let operand = node.args[side];
                let is_word_op = |def: &&comber_mir::InstData| {
                    self.func.ty(operand) == Type::I32 || inner != G::Shl || self.fits_unsigned(def.arg(1), 5)
                };
                let def = self.absorbable(operand, inner).filter(|_| !self.is_scalar(operand)).filter(is_word_op);
                let args = def.map(|def| [def.arg(0), def.arg(1), node.args[1 - side]]);
                args.is_some_and(|args| self.try_emit(opcode, node.result, args))
            })
        })
    }

    /// `(mask & chosen) | (!mask & other)`, also with `^` or `+` for the `|`, and as `((chosen ^ other) & mask) ^ other`.
    fn bit_insert(&mut self, node: &Node) -> bool {
        if !matches!(node.opcode, G::Or | G::Xor | G::Add) || node.ty != Type::I32 {
            return false;
        }
        let both_ways = |reg: VReg, opcode: G| {
            let def = self.absorbable(reg, opcode).map(|def| (def.arg(0), def.arg(1)));
            def.into_iter().flat_map(|(left, right)| [(left, right), (right, left)])
        };
        let is_complement = |mask: VReg, other: VReg| match self.func.int_of(mask).zip(self.func.int_of(other)) {
            Some((mask, other)) => mask == !other,
            None => self
                .func
                .def_if(other, G::Xor)
                .is_some_and(|not| not.arg(0) == mask && self.func.int_of(not.arg(1)) == Some(-1)),
        };
        let found =
            [(node.args[0], node.args[1]), (node.args[1], node.args[0])].into_iter().find_map(|(left, right)| {
                both_ways(left, G::And).find_map(|(mask, masked)| {
                    let by_masks = both_ways(right, G::And)
                        .find(|&(other, _)| is_complement(mask, other))
                        .map(|(_, other)| (masked, other));
                    let by_difference =
                        both_ways(masked, G::Xor).find(|&(_, other)| other == right && node.opcode == G::Xor);
                    by_masks.or(by_difference).map(|(chosen, other)| [mask, chosen, other])
                })
            });
        found
            .map(|args| args.map(|arg| self.word(arg, 0)))
            .map(|values| self.emit(op::V_BFI_B32_e64, node.result, &values))
            .is_some()
    }
}
