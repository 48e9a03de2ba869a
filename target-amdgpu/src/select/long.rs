//! Operations on `i64`: mostly pairs of 32-bit instructions, and a single one where known bits allow.

use comber_amdgpu_mc::op;
use comber_mir::{G, Type, VReg};

use super::{Node, Selector, Value};
use crate::info::registers::Bank;

/// `v_lshl_add_u64` shifts by at most this.
const MAX_FUSED_SHIFT: u128 = 4;
const MAX_SHIFT_USERS: u32 = 2;

impl Selector<'_, '_> {
    fn halves(&mut self, reg: VReg) -> [Value; 2] {
        [0, 1].map(|word| self.word(reg, word))
    }

    fn pair(&mut self, dst: VReg, [low, high]: [Value; 2]) {
        self.reg_sequence(dst, &[(low, 1), (high, 1)]);
    }

    pub(super) fn long(&mut self, node: &Node) {
        let (dst, args, bank) = (node.result, &node.args[..], self.shape(node.result).0);
        let is_wordwise = matches!(node.opcode, G::Add | G::Sub | G::Mul | G::And | G::Or | G::Xor)
            || node.opcode == G::Shl && self.fits_unsigned(args[1], 5);
        let is_from_mask = self.func.ty(args[0]) == Type::I1;
        if is_from_mask || is_wordwise && (self.fits_unsigned(dst, 32) || self.fits_signed(dst, 32)) {
            let low = self.temp(bank, 1);
            self.integer(&Node { result: low, args: node.args.clone(), ..*node });
            return self.extend_word(dst, low.into(), !self.fits_unsigned(dst, 32));
        }
        match node.opcode {
            G::ZExt | G::SExt => {
                let low = self.word(args[0], 0);
                self.extend_word(dst, low, node.opcode == G::SExt);
            }
            G::SExtInReg => {
                let spare = Value::from(64 - self.func[node.inst].imm_arg(1) as u32);
                let (value, raised) = (self.value(args[0]), self.temp(bank, 2));
                self.shift_whole(G::Shl, raised, value, spare);
                self.shift_whole(G::AShr, dst, raised.into(), spare);
            }
            G::And | G::Or | G::Xor => self.long_logic(node, bank),
            G::Add if bank == Bank::Vgpr && self.fused_long_add(node) => {}
            G::Add | G::Sub => {
                let halves = [args[0], args[1]].map(|arg| self.halves(arg));
                self.add_long(dst, node.opcode, halves);
            }
            G::Mul => self.multiply_long(dst, [args[0], args[1]], Value::Bits(0)),
            G::Shl | G::LShr | G::AShr => self.long_shift(node, bank),
            _ => self.cannot_select(node),
        }
    }

    fn extend_word(&mut self, dst: VReg, low: Value, signed: bool) {
        let high = if signed { self.word_logic(G::AShr, self.shape(dst).0, low, 31.into()) } else { 0.into() };
        self.pair(dst, [low, high]);
    }

    fn long_logic(&mut self, node: &Node, bank: Bank) {
        let has_constant_word = |&arg: &VReg| (0..2).any(|word| self.constant_words(arg, word, 1).is_some());
        if bank == Bank::Sgpr && !node.args.iter().any(has_constant_word) {
            let opcode = match node.opcode {
                G::And => op::S_AND_B64,
                G::Or => op::S_OR_B64,
                _ => op::S_XOR_B64,
            };
            let values = [0, 1].map(|side| self.value(node.args[side]));
            self.emit(opcode, node.result, &values);
            return;
        }
        let [left, right] = [0, 1].map(|side| self.halves(node.args[side]));
        let words = [0, 1].map(|word| self.word_logic(node.opcode, bank, left[word], right[word]));
        self.pair(node.result, words);
    }

    pub(super) fn add_long(&mut self, dst: VReg, opcode: G, [left, right]: [[Value; 2]; 2]) {
        let bank = self.shape(dst).0;
        if right[0] == Value::Bits(0) {
            let high = self.word_logic(opcode, bank, left[1], right[1]);
            return self.pair(dst, [left[0], high]);
        }
        let [first, second] = match (opcode, bank) {
            (G::Add, Bank::Sgpr) => [op::S_ADD_U32, op::S_ADDC_U32],
            (_, Bank::Sgpr) => [op::S_SUB_U32, op::S_SUBB_U32],
            (G::Add, _) => [op::V_ADD_CO_U32_e64, op::V_ADDC_U32_e64],
            _ => [op::V_SUB_CO_U32_e64, op::V_SUBB_U32_e64],
        };
        let low = self.temp(bank, 1);
        let inst = self.emit(first, low, &[left[0], right[0]]);
        let carry = self.func[inst].results().nth(1).map_or(Value::Undef, Value::from);
        let high = self.compute(second, &[left[1], right[1], carry]);
        self.pair(dst, [low.into(), high]);
    }

    /// An addition that absorbs a product, or that gfx942 does in one instruction along with a small shift.
    fn fused_long_add(&mut self, node: &Node) -> bool {
        let sides = [(node.args[0], node.args[1]), (node.args[1], node.args[0])];
        let absorb = |this: &Self, opcode: G| {
            sides.into_iter().find_map(|(inner, other)| {
                let def = this.absorbable(inner, opcode).filter(|_| !this.is_scalar(inner))?;
                let fits =
                    opcode == G::Mul || this.func.bits_of(def.arg(1)).is_some_and(|amount| amount <= MAX_FUSED_SHIFT);
                fits.then(|| ([def.arg(0), def.arg(1)], other))
            })
        };
        if let Some((factors, addend)) = absorb(self, G::Mul) {
            let addend = self.value(addend);
            self.multiply_long(node.result, factors, addend);
            return true;
        }
        if !op::V_LSHL_ADD_U64_e64.is_available(&self.gpu) {
            return sides.into_iter().any(|(scaled, addend)| self.add_scaled_word(node.result, scaled, addend));
        }
        let (shifted, amount, addend) = match absorb(self, G::Shl) {
            Some(([shifted, amount], addend)) => (shifted, self.word(amount, 0), addend),
            None => (node.args[0], 0.into(), node.args[1]),
        };
        let [shifted, addend] = [shifted, addend].map(|arg| self.value(arg));
        self.emit(op::V_LSHL_ADD_U64_e64, node.result, &[shifted, amount, addend]);
        true
    }

    /// An index of 32 bits, shifted and added to an address. One multiply-add is done sooner than the chain of an
    /// extension, a long shift and two additions, unless many additions share the shift.
    fn add_scaled_word(&mut self, dst: VReg, scaled: VReg, addend: VReg) -> bool {
        let is_worth_it = !self.is_scalar(scaled) && self.use_counts[scaled] <= MAX_SHIFT_USERS;
        let shift = self.func.def_if(scaled, G::Shl).filter(|shift| is_worth_it && shift.block() == self.block());
        let Some((index, amount @ ..31)) =
            shift.and_then(|shift| Some((shift.arg(0), self.func.bits_of(shift.arg(1))?)))
        else {
            return false;
        };
        let signed = self.fits_signed(index, 32);
        if !signed && !self.fits_unsigned(index, 32) || self.fits_unsigned(scaled, 32) {
            return false;
        }
        let sources = [self.word(index, 0), Value::Bits(1 << amount), self.value(addend)];
        self.emit(self.gpu.long_multiply_add(signed), dst, &sources);
        true
    }

    /// The full product of the low words, and the low words of the cross products. A scalar product has no addend.
    fn multiply_long(&mut self, dst: VReg, factors: [VReg; 2], addend: Value) {
        let bank = self.shape(dst).0;
        let signed = factors.iter().all(|&factor| self.fits_signed(factor, 32));
        let lows = factors.map(|factor| self.word(factor, 0));
        let [low, mut high] = if bank == Bank::Sgpr {
            [G::Mul, if signed { G::SMulH } else { G::UMulH }]
                .map(|opcode| self.word_logic(opcode, bank, lows[0], lows[1]))
        } else {
            let product = self.temp(bank, 2);
            self.emit(self.gpu.long_multiply_add(signed), product, &[lows[0], lows[1], addend]);
            [0, 1].map(|word| Value::from(product).words(word, 1))
        };
        let cross = [0, 1].map(|side| {
            let upper = if signed { 0.into() } else { self.word(factors[side], 1) };
            self.word_logic(G::Mul, bank, upper, lows[1 - side])
        });
        if bank == Bank::Vgpr && !cross.contains(&0.into()) {
            high = self.compute(op::V_ADD3_U32_e64, &[high, cross[0], cross[1]]);
        } else {
            high = cross.into_iter().fold(high, |high, product| self.word_logic(G::Add, bank, high, product));
        }
        self.pair(dst, [low, high]);
    }

    /// The high word of a value. Of a product of words that nothing else uses, only that word is computed.
    fn high_word(&mut self, value: VReg, bank: Bank) -> Value {
        let factors = self.absorbable(value, G::Mul).map(|product| [product.arg(0), product.arg(1)]);
        let opcode = match factors {
            Some(factors) if factors.iter().all(|&factor| self.fits_unsigned(factor, 32)) => G::UMulH,
            Some(factors) if factors.iter().all(|&factor| self.fits_signed(factor, 32)) => G::SMulH,
            _ => return self.word(value, 1),
        };
        let [left, right] = factors.unwrap_or_default().map(|factor| self.word(factor, 0));
        self.word_logic(opcode, bank, left, right)
    }

    fn long_shift(&mut self, node: &Node, bank: Bank) {
        let (dst, opcode, value, amount) = (node.result, node.opcode, node.args[0], self.word(node.args[1], 0));
        match amount {
            Value::Bits(amount @ 32..64) => {
                let source = if opcode == G::Shl { self.word(value, 0) } else { self.high_word(value, bank) };
                let shifted = self.word_logic(opcode, bank, source, Value::Bits(amount - 32));
                match opcode {
                    G::Shl => self.pair(dst, [0.into(), shifted]),
                    _ => self.extend_word(dst, shifted, opcode == G::AShr),
                }
            }
            Value::Bits(..32) if opcode != G::Shl && self.fits_unsigned(value, 32) => {
                let low = self.word(value, 0);
                let shifted = self.word_logic(G::LShr, bank, low, amount);
                self.extend_word(dst, shifted, false);
            }
            _ => {
                let value = self.value(value);
                self.shift_whole(opcode, dst, value, amount);
            }
        }
    }

    fn shift_whole(&mut self, opcode: G, dst: VReg, value: Value, amount: Value) {
        let [scalar, vector] = match opcode {
            G::Shl => [op::S_LSHL_B64, op::V_LSHLREV_B64_e64],
            G::LShr => [op::S_LSHR_B64, op::V_LSHRREV_B64_e64],
            _ => [op::S_ASHR_I64, op::V_ASHRREV_I64_e64],
        };
        match self.shape(dst).0 {
            Bank::Sgpr => self.emit(scalar, dst, &[value, amount]),
            _ => self.emit(vector, dst, &[amount, value]),
        };
    }
}
