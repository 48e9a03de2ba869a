//! Operations on `i64`: mostly pairs of 32-bit instructions, and a single one where known bits allow.

use comber_amdgpu_mc::op;
use comber_mir::{G, Type, VReg};

use super::{Node, Selector, Value, patterns};
use crate::info::operations::{Case, Operation};
use crate::info::registers::Bank;

const ZERO: Value = Value::Bits(0);

/// The low word of a long value, and then the high one.
type Words = [Value; 2];

fn long_operation(opcode: G, case: Case) -> &'static Operation {
    Operation::find(opcode, case, Type::I64, Type::I64).expect("the operation has a row for `i64`")
}

impl Selector<'_, '_> {
    fn both_words(&mut self, reg: VReg) -> Words {
        [self.word(reg, 0), self.word(reg, 1)]
    }

    pub(super) fn long(&mut self, node: &Node) {
        let dst = node.result;
        let args = &node.args;
        let bank = self.shape(dst).bank;
        if self.is_extended_word(node) {
            let low = self.temp(bank, 1);
            self.integer(&Node { result: low, ..*node });
            let extension = if self.fits_unsigned(dst, 32) { G::ZExt } else { G::SExt };
            return self.extend_word(extension, dst, low.into());
        }
        if self.try_patterns(patterns::LONG, node) {
            return;
        }
        match node.opcode {
            G::ZExt | G::SExt => {
                let low = self.word(args[0], 0);
                self.extend_word(node.opcode, dst, low);
            }
            G::SExtInReg => {
                let spare = Value::from(u64::BITS - self.func[node.inst].imm_arg(1) as u32);
                let value = self.value(args[0]);
                let raised = self.temp(bank, 2);
                self.emit_operation(long_operation(G::Shl, Case::Plain), raised, &[value, spare]);
                self.emit_operation(long_operation(G::AShr, Case::Plain), dst, &[raised.into(), spare]);
            }
            G::And | G::Or | G::Xor => self.long_logic(node, bank),
            G::Add | G::Sub => {
                let left = self.both_words(args[0]);
                let right = self.both_words(args[1]);
                self.add_long(node.opcode, dst, left, right);
            }
            G::Mul => self.multiply_long(dst, [args[0], args[1]], ZERO),
            G::Shl | G::LShr | G::AShr => self.long_shift(node, bank),
            _ => self.cannot_select(node),
        }
    }

    /// Whether a result is the extension of the same operation on the operands' low words.
    fn is_extended_word(&self, node: &Node) -> bool {
        if self.func.ty(node.args[0]) == Type::I1 {
            return true;
        }
        let needs_only_low_words = match node.opcode {
            G::Add | G::Sub | G::Mul | G::And | G::Or | G::Xor => true,
            G::Shl => self.is_word_shift(node.args[1]),
            _ => false,
        };
        needs_only_low_words && (self.fits_unsigned(node.result, 32) || self.fits_signed(node.result, 32))
    }

    /// `extension` is `ZExt` or `SExt`.
    fn extend_word(&mut self, extension: G, dst: VReg, low: Value) {
        let bank = self.shape(dst).bank;
        let high = if extension == G::SExt { self.word_logic(G::AShr, bank, low, 31.into()) } else { ZERO };
        self.join_words(dst, &[low, high]);
    }

    fn long_logic(&mut self, node: &Node, bank: Bank) {
        let has_constant_word = |&arg: &VReg| (0..2).any(|word| self.constant_words(arg, word, 1).is_some());
        if bank == Bank::Sgpr && !node.args.iter().any(has_constant_word) {
            let values = [self.value(node.args[0]), self.value(node.args[1])];
            self.emit_operation(long_operation(node.opcode, Case::Plain), node.result, &values);
            return;
        }
        let left = self.both_words(node.args[0]);
        let right = self.both_words(node.args[1]);
        let words = [0, 1].map(|word| self.word_logic(node.opcode, bank, left[word], right[word]));
        self.join_words(node.result, &words);
    }

    /// `opcode` is `Add` or `Sub`.
    pub(super) fn add_long(&mut self, opcode: G, dst: VReg, left: Words, right: Words) {
        let bank = self.shape(dst).bank;
        if right[0] == ZERO {
            let high = self.word_logic(opcode, bank, left[1], right[1]);
            return self.join_words(dst, &[left[0], high]);
        }
        let low = self.temp(bank, 1);
        let first = self.emit_operation(long_operation(opcode, Case::LowWord), low, &[left[0], right[0]]);
        let second = long_operation(opcode, Case::HighWord);
        let high = self.temp(bank, 1);
        // The scalar instructions pass the carry in SCC, and the vector ones in a second result.
        let carry = self.func[first].results().nth(1);
        match carry {
            Some(carry) => self.emit_operation(second, high, &[left[1], right[1], carry.into()]),
            None => self.emit_operation(second, high, &[left[1], right[1]]),
        };
        self.join_words(dst, &[low.into(), high.into()]);
    }

    /// The full product of the low words, and the low words of the cross products. A scalar product has no addend.
    pub(super) fn multiply_long(&mut self, dst: VReg, factors: [VReg; 2], addend: Value) {
        let bank = self.shape(dst).bank;
        let is_signed = factors.iter().all(|&factor| self.fits_signed(factor, 32));
        let [left, right] = factors.map(|factor| self.word(factor, 0));
        let [low, mut high] = if bank == Bank::Sgpr {
            let high_product = if is_signed { G::SMulH } else { G::UMulH };
            [self.word_logic(G::Mul, bank, left, right), self.word_logic(high_product, bank, left, right)]
        } else {
            let product = self.compute(self.gpu.long_multiply_add(is_signed), &[left, right, addend]);
            [product.words(0, 1), product.words(1, 1)]
        };
        if !is_signed {
            let cross = [self.cross_product(bank, factors[0], right), self.cross_product(bank, factors[1], left)];
            if bank == Bank::Vgpr && !cross.contains(&ZERO) {
                high = self.compute(op::V_ADD3_U32_e64, &[high, cross[0], cross[1]]);
            } else {
                high = self.word_logic(G::Add, bank, high, cross[0]);
                high = self.word_logic(G::Add, bank, high, cross[1]);
            }
        }
        self.join_words(dst, &[low, high]);
    }

    /// The high word of one factor times the low word of the other.
    fn cross_product(&mut self, bank: Bank, factor: VReg, other_low: Value) -> Value {
        let high = self.word(factor, 1);
        self.word_logic(G::Mul, bank, high, other_low)
    }

    /// The high word of a value. Of a product of words that nothing else uses, only that word is computed.
    fn high_word(&mut self, value: VReg, bank: Bank) -> Value {
        let Some(factors) = self.absorbable_args(value, G::Mul) else { return self.word(value, 1) };
        let opcode = if factors.iter().all(|&factor| self.fits_unsigned(factor, 32)) {
            G::UMulH
        } else if factors.iter().all(|&factor| self.fits_signed(factor, 32)) {
            G::SMulH
        } else {
            return self.word(value, 1);
        };
        let [left, right] = factors.map(|factor| self.word(factor, 0));
        self.word_logic(opcode, bank, left, right)
    }

    fn long_shift(&mut self, node: &Node, bank: Bank) {
        let dst = node.result;
        let value = node.args[0];
        let amount = self.word(node.args[1], 0);
        match (node.opcode, amount) {
            (G::Shl, Value::Bits(amount @ 32..64)) => {
                let low = self.word(value, 0);
                let shifted = self.word_logic(G::Shl, bank, low, Value::Bits(amount - 32));
                self.join_words(dst, &[ZERO, shifted]);
            }
            (G::LShr | G::AShr, Value::Bits(amount @ 32..64)) => {
                let high = self.high_word(value, bank);
                let shifted = self.word_logic(node.opcode, bank, high, Value::Bits(amount - 32));
                let extension = if node.opcode == G::AShr { G::SExt } else { G::ZExt };
                self.extend_word(extension, dst, shifted);
            }
            (G::LShr | G::AShr, Value::Bits(..32)) if self.fits_unsigned(value, 32) => {
                let low = self.word(value, 0);
                let shifted = self.word_logic(G::LShr, bank, low, amount);
                self.extend_word(G::ZExt, dst, shifted);
            }
            _ => {
                let value = self.value(value);
                self.emit_operation(long_operation(node.opcode, Case::Plain), dst, &[value, amount]);
            }
        }
    }
}
