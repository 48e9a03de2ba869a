//! Operations on `i32`.

use comber_amdgpu_mc::op;
use comber_mir::{G, InstFlags, Type, VReg};

use super::draft::SOURCES;
use super::{Node, Selector, Value, patterns};
use crate::info::operations::Operation;
use crate::info::registers::Bank;

/// The `v_perm_b32` selector that reverses the bytes of its second source.
const SWAP_BYTES: u32 = 0x0001_0203;
/// A shift of a word reads this many bits of its amount.
const SHIFT_AMOUNT_BITS: u32 = 5;

/// The operand of `s_bfe` that describes a field.
pub(super) fn scalar_field(offset: u32, width: u32) -> Value {
    Value::from((width << 16) | offset)
}

impl Selector<'_, '_> {
    /// Whether a shift by this amount stays within a word.
    pub(super) fn is_word_shift(&self, amount: VReg) -> bool {
        self.fits_unsigned(amount, SHIFT_AMOUNT_BITS)
    }

    /// A binary operation on words, in the bank of `dst`.
    pub(super) fn emit_word_op(&mut self, opcode: G, dst: VReg, left: Value, right: Value) {
        let operation = Operation::on(opcode, Type::I32).expect("the operation has an instruction");
        self.emit_operation(operation, dst, &[left, right]);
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

    /// Selects an operation on `i32`, or the low word of one on `i64` that has nothing in its high word.
    pub(super) fn integer(&mut self, node: &Node) {
        if self.try_patterns(patterns::WORD, node) {
            return;
        }
        let dst = node.result;
        if self.func.ty(node.args[0]) == Type::I1 {
            let ones = if node.opcode == G::SExt { u32::MAX } else { 1 };
            return self.extend_mask(dst, node.args[0], ones);
        }
        let values = &mut [Value::Undef; SOURCES.len()][..node.args.len()];
        for (value, &arg) in values.iter_mut().zip(node.args) {
            *value = self.word(arg, 0);
        }
        match (node.opcode, Operation::on(node.opcode, Type::I32)) {
            (G::Ctlz | G::Cttz, Some(operation)) if !self.func[node.inst].flags.contains(InstFlags::NON_ZERO) => {
                // The instructions give -1 for zero.
                let count = self.temp(self.shape(dst).bank, 1);
                self.emit_operation(operation, count, values);
                self.emit_word_op(G::UMin, dst, count.into(), u32::BITS.into());
            }
            (_, Some(operation)) => {
                self.emit_operation(operation, dst, values);
            }
            (G::BSwap, None) => {
                self.emit(op::V_PERM_B32_e64, dst, &[0.into(), values[0], SWAP_BYTES.into()]);
            }
            (G::FShr, None) => self.funnel_shift(dst, values[0], values[1], values[2]),
            (_, None) => self.cannot_select(node),
        }
    }

    fn funnel_shift(&mut self, dst: VReg, high: Value, low: Value, amount: Value) {
        if self.shape(dst).bank != Bank::Sgpr {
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
}
