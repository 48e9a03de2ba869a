//! Integer operations of up to 64 bits, in terms of those that `i32` and `i64` have.
//!
//! Both keep addition, subtraction, multiplication, the bitwise operations, shifts and comparisons. `i32` also keeps
//! the high product, minimum and maximum, saturating addition and subtraction, the right funnel shift and the bit
//! counts and reversals.

use comber_mir::IntPredicate::Ne;
use comber_mir::{G, InstFlags, IntPredicate, Operand, Result, Type, VReg};

use super::Signedness::{Signed, Unsigned};
use super::elementwise::Scalar;
use super::expand::{self, halves};
use super::values::register_type;
use super::{LONG, Legalizer, Regs, Signedness, WORD};

/// Operations on registers of legal types.
impl Legalizer<'_, '_, '_> {
    /// Fills the unspecified bits above the low `bits` of a register. An `i1` becomes an `i32`.
    pub fn extend(&mut self, reg: VReg, bits: u32, signedness: Signedness) -> VReg {
        let b = &mut self.b.without_flags();
        let ty = b.ty(reg);
        if ty == Type::I1 {
            return b.cast(signedness.extension(), Type::I32, reg);
        }
        if ty.bits() == bits {
            return reg;
        }
        let narrow = Type::int(bits);
        match (b.bits_of(reg), signedness) {
            (Some(value), Signed) => b.bits(ty, narrow.sign_extend(value) as u128),
            (Some(value), Unsigned) => b.bits(ty, value & narrow.element_mask()),
            (None, Signed) => b.value(G::SExtInReg, ty, &[reg.into(), i64::from(bits).into()]),
            (None, Unsigned) => b.binary_imm(G::And, reg, narrow.element_mask() as i64),
        }
    }

    /// Converts an integer of `bits` to the legal type `ty`.
    pub(super) fn convert(&mut self, reg: VReg, bits: u32, signedness: Signedness, ty: Type) -> VReg {
        let reg = if bits < ty.bits() { self.extend(reg, bits, signedness) } else { reg };
        self.b.without_flags().resize(signedness.extension(), ty, reg)
    }

    /// The lowest bit of a register, as an `i1`.
    pub(super) fn low_bit(&mut self, reg: VReg) -> VReg {
        let b = &mut self.b.without_flags();
        let word = b.resize(G::ZExt, Type::I32, reg);
        let bit = b.binary_imm(G::And, word, 1);
        b.icmp_imm(Ne, bit, 0)
    }

    /// The low and the high word of an `i64`.
    pub(super) fn halves(&mut self, reg: VReg) -> [VReg; 2] {
        let words = self.split(reg);
        [words[0], words[1]]
    }

    pub(super) fn shift(&mut self, opcode: G, value: VReg, amount: u32) -> VReg {
        if amount == 0 {
            return value;
        }
        let amount = self.b.int(Type::I32, amount.into());
        self.b.binary(opcode, value, amount)
    }

    pub(super) fn negate(&mut self, value: VReg) -> VReg {
        let ty = self.b.ty(value);
        let zero = self.b.int(ty, 0);
        self.b.binary(G::Sub, zero, value)
    }

    /// Negates a value if `sign` is all ones, and keeps it if that is zero.
    pub(super) fn negate_if(&mut self, value: VReg, sign: VReg) -> VReg {
        let flipped = self.b.binary(G::Xor, value, sign);
        self.b.binary(G::Sub, flipped, sign)
    }

    /// All ones if a register is negative, and else zero.
    pub(super) fn sign(&mut self, value: VReg) -> VReg {
        expand::sign_fill(&mut self.b, value, Type::I32)
    }

    pub(super) fn absolute(&mut self, value: VReg) -> VReg {
        let negated = self.negate(value);
        self.min_max(G::SMax, value, negated)
    }

    /// A `BSwap` or a `BitReverse` of a whole register.
    pub(super) fn reverse(&mut self, opcode: G, value: VReg) -> VReg {
        let words = self.split(value);
        let reversed: Regs = words.iter().rev().map(|&word| self.b.unary(opcode, word)).collect();
        self.merge(&reversed)
    }

    pub(super) fn min_max(&mut self, opcode: G, left: VReg, right: VReg) -> VReg {
        if self.b.ty(left) == Type::I32 {
            return self.b.binary(opcode, left, right);
        }
        expand::min_max(&mut self.b, opcode, left, right)
    }

    /// A `Ctpop`, a `Ctlz` or a `Cttz` of a whole register.
    pub(super) fn count_bits(&mut self, opcode: G, value: VReg) -> VReg {
        if self.b.ty(value) == Type::I32 {
            return self.b.unary(opcode, value);
        }
        self.b.flags = InstFlags::empty();
        let halves = self.halves(value);
        let count = halves::count_bits(&mut self.b, opcode, halves);
        self.b.cast(G::ZExt, Type::I64, count)
    }

    /// The high half of the product of two whole registers.
    pub(super) fn multiply_high(&mut self, signedness: Signedness, left: VReg, right: VReg) -> VReg {
        if self.b.ty(left) == Type::I32 {
            let opcode = if signedness == Signed { G::SMulH } else { G::UMulH };
            return self.b.binary(opcode, left, right);
        }
        let [left_low, left_high] = self.halves(left);
        let [right_low, right_high] = self.halves(right);
        let carry = self.b.binary(G::UMulH, left_low, right_low);
        let first = self.long_multiply_add(left_high, right_low, carry);
        let [first_low, first_high] = self.halves(first);
        let second = self.long_multiply_add(left_low, right_high, first_low);
        let [_, second_high] = self.halves(second);
        let top = self.long_multiply_add(left_high, right_high, first_high);
        let second_carry = self.b.cast(G::ZExt, Type::I64, second_high);
        let high = self.b.binary(G::Add, top, second_carry);
        match signedness {
            Signed => expand::signed_high_product(&mut self.b, high, [left, right], Type::I32),
            Unsigned => high,
        }
    }

    /// `left * right + addend` of unsigned words, as an `i64`.
    fn long_multiply_add(&mut self, left: VReg, right: VReg, addend: VReg) -> VReg {
        let [left, right, addend] = [left, right, addend].map(|word| self.b.cast(G::ZExt, Type::I64, word));
        let product = self.b.binary(G::Mul, left, right);
        self.b.binary(G::Add, product, addend)
    }

    /// An addition, a subtraction or a left shift that saturates at the limits of the register.
    fn saturating(&mut self, opcode: G, left: VReg, right: VReg) -> VReg {
        let ty = self.b.ty(left);
        let [result, overflows] = match opcode {
            G::UShlSat | G::SShlSat => expand::shift_left_with_overflow(&mut self.b, opcode, left, right),
            _ if ty == Type::I32 => return self.b.binary(opcode, left, right),
            G::UAddSat => self.with_overflow(G::UAddO, LONG, left, right),
            G::SAddSat => self.with_overflow(G::SAddO, LONG, left, right),
            G::USubSat => self.with_overflow(G::USubO, LONG, left, right),
            _ => self.with_overflow(G::SSubO, LONG, left, right),
        };
        let limit = match Signedness::of(opcode) {
            Signed => {
                let sign = self.sign(left);
                let greatest = ty.element_mask() >> 1;
                self.b.binary_imm(G::Xor, sign, greatest as i64)
            }
            Unsigned if opcode == G::USubSat => self.b.int(ty, 0),
            Unsigned => self.b.int(ty, -1),
        };
        self.b.select(overflows, limit, result)
    }
}

/// Operations on integers of any width up to 64 bits, which lie in the low bits of their registers.
impl Legalizer<'_, '_, '_> {
    pub(super) fn integer_op(&mut self, operation: &Scalar, args: &[VReg]) -> Result<VReg> {
        let Scalar { opcode, ty, arg_types, extra, .. } = *operation;
        let bits = arg_types[0].bits();
        let fills_register = matches!(bits, WORD | LONG);
        // Other flags speak of the operation as it stands, and not of an expansion or of a wider register.
        let stays_as_is = matches!(opcode, G::Add | G::Sub | G::Mul | G::Shl | G::Or | G::PtrAdd | G::LShr | G::AShr);
        if !stays_as_is || !fills_register {
            self.b.flags &= InstFlags::NON_ZERO;
        }
        Ok(match (opcode, extra) {
            (G::ICmp, Some(Operand::IntPredicate(predicate))) => self.compare(predicate, bits, args[0], args[1]),
            (G::Trunc | G::PtrToInt, _) if ty == Type::I1 => self.low_bit(args[0]),
            (G::ZExt | G::SExt | G::AnyExt | G::PtrToInt | G::IntToPtr, _) => {
                self.convert(args[0], bits, Signedness::of(opcode), register_type(ty))
            }
            (G::PtrAdd, _) => self.b.binary(G::Add, args[0], args[1]),
            (G::PtrMask, _) => self.b.binary(G::And, args[0], args[1]),
            (G::AssertZExt, Some(width)) if fills_register => self.b.value(opcode, ty, &[args[0].into(), width]),
            (G::AssertZExt, _) => args[0],
            (G::SExtInReg, Some(Operand::Imm(width))) => self.extend(args[0], width as u32, Signed),
            (G::And | G::Or | G::Xor, _) => self.b.binary(opcode, args[0], args[1]),
            _ if bits == 1 => {
                let words: Regs = args.iter().map(|&arg| self.extend(arg, 1, Unsigned)).collect();
                let result = self.arithmetic(operation, &words)?;
                self.low_bit(result)
            }
            _ => self.arithmetic(operation, args)?,
        })
    }

    fn compare(&mut self, predicate: IntPredicate, bits: u32, left: VReg, right: VReg) -> VReg {
        if bits == 1 && predicate.is_equality() {
            let differ = self.b.binary(G::Xor, left, right);
            return if predicate == Ne { differ } else { self.b.binary_imm(G::Xor, differ, 1) };
        }
        let [left, right] = [left, right].map(|arg| self.extend(arg, bits, predicate.into()));
        self.b.icmp(predicate, left, right)
    }

    fn arithmetic(&mut self, operation: &Scalar, args: &[VReg]) -> Result<VReg> {
        let opcode = operation.opcode;
        let bits = operation.ty.bits();
        let signedness = Signedness::of(opcode);
        let spare = self.b.ty(args[0]).bits() - bits;
        Ok(match opcode {
            G::Add | G::Sub | G::Mul => self.b.binary(opcode, args[0], args[1]),
            G::Shl | G::LShr | G::AShr => {
                let value = if opcode == G::Shl { args[0] } else { self.extend(args[0], bits, signedness) };
                let amount = self.convert(args[1], bits, Unsigned, Type::I32);
                self.b.binary(opcode, value, amount)
            }
            G::UDiv | G::SDiv | G::URem | G::SRem => {
                let dividend = self.extend(args[0], bits, signedness);
                let divisor = self.extend(args[1], bits, signedness);
                self.divide(operation, dividend, divisor)
            }
            G::UMin | G::UMax | G::SMin | G::SMax => {
                let left = self.extend(args[0], bits, signedness);
                let right = self.extend(args[1], bits, signedness);
                self.min_max(opcode, left, right)
            }
            G::Abs => {
                let value = self.extend(args[0], bits, Signed);
                self.absolute(value)
            }
            G::UMulH | G::SMulH => {
                let left = self.shift(G::Shl, args[0], spare);
                let right = self.extend(args[1], bits, signedness);
                self.multiply_high(signedness, left, right)
            }
            G::UAddSat | G::SAddSat | G::USubSat | G::SSubSat | G::UShlSat | G::SShlSat => {
                self.narrow_saturating(opcode, bits, args[0], args[1])
            }
            G::FShl | G::FShr => self.funnel_shift(opcode, bits, [args[0], args[1]], args[2]),
            G::Ctpop | G::Ctlz | G::Cttz => self.count_low_bits(opcode, bits, args[0]),
            G::BSwap | G::BitReverse => {
                let reversed = self.reverse(opcode, args[0]);
                self.shift(G::LShr, reversed, spare)
            }
            _ => return Err(self.unsupported_op(opcode, operation.ty)),
        })
    }

    /// At the top of its register, a narrow value saturates just when the register does.
    fn narrow_saturating(&mut self, opcode: G, bits: u32, left: VReg, right: VReg) -> VReg {
        let spare = self.b.ty(left).bits() - bits;
        let left = self.shift(G::Shl, left, spare);
        let right = match opcode {
            G::UShlSat | G::SShlSat => self.convert(right, bits, Unsigned, Type::I32),
            _ => self.shift(G::Shl, right, spare),
        };
        let result = self.saturating(opcode, left, right);
        self.shift(G::LShr, result, spare)
    }

    fn count_low_bits(&mut self, opcode: G, bits: u32, value: VReg) -> VReg {
        let spare = self.b.ty(value).bits() - bits;
        // A set bit just above the value ends a count of its trailing zeros.
        let counted = if opcode == G::Cttz && spare > 0 {
            self.b.binary_imm(G::Or, value, 1 << bits)
        } else {
            self.extend(value, bits, Unsigned)
        };
        let count = self.count_bits(opcode, counted);
        if opcode == G::Ctlz { self.b.binary_imm(G::Sub, count, spare.into()) } else { count }
    }

    /// The wrapped result and the overflow flag.
    pub(super) fn with_overflow(&mut self, opcode: G, bits: u32, left: VReg, right: VReg) -> [VReg; 2] {
        self.b.flags = InstFlags::empty();
        let signedness = Signedness::of(opcode);
        let [left, right] = [left, right].map(|arg| self.extend(arg, bits, signedness));
        let fills_register = bits == self.b.ty(left).bits();
        let plain = expand::wrapping(opcode);
        if fills_register && plain != G::Mul {
            return expand::with_overflow(&mut self.b, opcode, left, right);
        }
        let result = self.b.binary(plain, left, right);
        let mut overflows = if plain == G::Mul {
            let high = self.multiply_high(signedness, left, right);
            expand::product_exceeds_low_half(&mut self.b, opcode, [result, high], Type::I32)
        } else {
            self.b.int(Type::I1, 0)
        };
        if !fills_register {
            let wrapped = self.extend(result, bits, signedness);
            let changed = self.b.icmp(Ne, wrapped, result);
            overflows = self.b.binary(G::Or, overflows, changed);
        }
        let result = if bits == 1 { self.low_bit(result) } else { result };
        [result, overflows]
    }

    fn funnel_shift(&mut self, opcode: G, bits: u32, [high, low]: [VReg; 2], amount: VReg) -> VReg {
        let ty = self.b.ty(high);
        let amount = self.extend(amount, bits, Unsigned);
        let constant = self.b.bits_of(amount).map(|amount| (amount % u128::from(bits)) as u32);
        let amount = match constant {
            Some(0) => return if opcode == G::FShl { high } else { low },
            Some(distance) if bits == WORD => {
                let rightwards = if opcode == G::FShl { WORD - distance } else { distance };
                let amount = self.b.int(ty, rightwards.into());
                return self.b.ternary(G::FShr, high, low, amount);
            }
            None if bits == WORD && opcode == G::FShr => return self.b.ternary(G::FShr, high, low, amount),
            Some(distance) => self.b.int(ty, distance.into()),
            None => self.remainder_by_constant(amount, bits.into()),
        };
        let amount = self.b.resize(G::ZExt, Type::I32, amount);
        let last = self.b.int(Type::I32, (bits - 1).into());
        let rest = self.b.binary(G::Sub, last, amount);
        let low = self.extend(low, bits, Unsigned);
        expand::join_funnel(&mut self.b, opcode, [high, low], amount, rest)
    }
}
