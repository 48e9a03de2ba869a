//! Integer operations of up to 64 bits, in terms of those that `i32` and `i64` have.
//!
//! Both keep addition, subtraction, multiplication, the bitwise operations, shifts and comparisons. `i32` also keeps
//! the high product, minimum and maximum, saturating addition and subtraction, the right funnel shift and the bit
//! counts and reversals.

use comber_mir::IntPredicate::Ne;
use comber_mir::{G, InstFlags, IntPredicate, Operand, Result, Type, VReg};

use super::expand::{self, halves};
use super::values::register_type;
use super::{Legalizer, Scalar};

impl Legalizer<'_, '_, '_> {
    /// Fills the unspecified bits above the low `bits` of a register. An `i1` becomes an `i32`.
    pub fn extend(&mut self, reg: VReg, bits: u32, signed: bool) -> VReg {
        let (ty, b) = (self.b.ty(reg), &mut self.b.without_flags());
        match b.bits_of(reg) {
            _ if ty == Type::I1 => b.cast(if signed { G::SExt } else { G::ZExt }, Type::I32, reg),
            _ if ty.bits() == bits => reg,
            Some(value) if signed => b.int(ty, (value as i64) << (64 - bits) >> (64 - bits)),
            Some(value) => b.bits(ty, value & ((1 << bits) - 1)),
            None if signed => b.value(G::SExtInReg, ty, &[reg.into(), i64::from(bits).into()]),
            None => b.binary_imm(G::And, reg, ((1u64 << bits) - 1) as i64),
        }
    }

    /// Converts an integer of `bits` to the legal type `ty`.
    pub(super) fn convert(&mut self, reg: VReg, bits: u32, signed: bool, ty: Type) -> VReg {
        let reg = if bits < ty.bits() { self.extend(reg, bits, signed) } else { reg };
        self.b.without_flags().resize(if signed { G::SExt } else { G::ZExt }, ty, reg)
    }

    pub(super) fn low_bit(&mut self, reg: VReg) -> VReg {
        let b = &mut self.b.without_flags();
        let word = b.resize(G::ZExt, Type::I32, reg);
        let bit = b.binary_imm(G::And, word, 1);
        b.icmp_imm(Ne, bit, 0)
    }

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

    pub(super) fn negate_if(&mut self, value: VReg, all_ones: VReg) -> VReg {
        let flipped = self.b.binary(G::Xor, value, all_ones);
        self.b.binary(G::Sub, flipped, all_ones)
    }

    /// All ones if a register is negative, else zero.
    pub(super) fn sign(&mut self, value: VReg) -> VReg {
        expand::sign_fill(&mut self.b, value, Type::I32)
    }

    pub(super) fn integer_op(&mut self, operation: &Scalar, args: &[VReg]) -> Result<VReg> {
        let Scalar { opcode, ty, arg_types, extra, .. } = *operation;
        let bits = arg_types[0].bits();
        let keeps_flags = matches!(opcode, G::Add | G::Sub | G::Mul | G::Shl | G::Or | G::PtrAdd | G::LShr | G::AShr);
        self.b.flags &= if keeps_flags && matches!(bits, 32 | 64) { InstFlags::all() } else { InstFlags::NON_ZERO };
        Ok(match (opcode, extra) {
            (G::ICmp, Some(Operand::IntPredicate(predicate))) => self.compare(predicate, bits, args[0], args[1]),
            (G::Trunc | G::PtrToInt, _) if ty == Type::I1 => self.low_bit(args[0]),
            (G::ZExt | G::SExt | G::AnyExt | G::PtrToInt | G::IntToPtr, _) => {
                self.convert(args[0], bits, opcode == G::SExt, register_type(ty))
            }
            (G::PtrAdd, _) => self.b.binary(G::Add, args[0], args[1]),
            (G::PtrMask, _) => self.b.binary(G::And, args[0], args[1]),
            (G::AssertZExt, Some(width)) if matches!(bits, 32 | 64) => {
                self.b.value(opcode, ty, &[args[0].into(), width])
            }
            (G::AssertZExt, _) => args[0],
            (G::SExtInReg, Some(Operand::Imm(width))) => self.extend(args[0], width as u32, true),
            (G::And | G::Or | G::Xor, _) => self.b.binary(opcode, args[0], args[1]),
            _ if bits == 1 => {
                let args: smallvec::SmallVec<[VReg; 3]> = args.iter().map(|&arg| self.extend(arg, 1, false)).collect();
                let result = self.arithmetic(operation, &args)?;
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
        let [left, right] = [left, right].map(|arg| self.extend(arg, bits, predicate.is_signed()));
        self.b.icmp(predicate, left, right)
    }

    fn arithmetic(&mut self, operation: &Scalar, args: &[VReg]) -> Result<VReg> {
        let (opcode, bits, ty) = (operation.opcode, operation.ty.bits(), self.b.ty(args[0]));
        let signed = matches!(opcode, G::AShr | G::SDiv | G::SRem | G::SMin | G::SMax | G::Abs | G::SMulH)
            || matches!(opcode, G::SAddSat | G::SSubSat | G::SShlSat);
        let spare = ty.bits() - bits;
        let exact = |this: &mut Self, index: usize| this.extend(args[index], bits, signed);
        Ok(match opcode {
            G::Add | G::Sub | G::Mul => self.b.binary(opcode, args[0], args[1]),
            G::Shl | G::LShr | G::AShr => {
                let value = if opcode == G::Shl { args[0] } else { exact(self, 0) };
                let amount = self.convert(args[1], bits, false, Type::I32);
                self.b.binary(opcode, value, amount)
            }
            G::UDiv | G::SDiv | G::URem | G::SRem => {
                let (dividend, divisor) = (exact(self, 0), exact(self, 1));
                self.divide(operation, dividend, divisor)
            }
            G::UMin | G::UMax | G::SMin | G::SMax => {
                let (left, right) = (exact(self, 0), exact(self, 1));
                self.min_max(opcode, left, right)
            }
            G::Abs => {
                let (value, zero) = (exact(self, 0), self.b.int(ty, 0));
                let negated = self.b.binary(G::Sub, zero, value);
                self.min_max(G::SMax, value, negated)
            }
            G::UMulH | G::SMulH => {
                let (left, right) = (self.shift(G::Shl, args[0], spare), exact(self, 1));
                self.multiply_high(signed, left, right)
            }
            G::UAddSat | G::SAddSat | G::USubSat | G::SSubSat | G::UShlSat | G::SShlSat => {
                // At the top of the register, a narrow value saturates just when the register does.
                let left = self.shift(G::Shl, args[0], spare);
                let right = match opcode {
                    G::UShlSat | G::SShlSat => self.convert(args[1], bits, false, Type::I32),
                    _ => self.shift(G::Shl, args[1], spare),
                };
                let result = self.saturating(opcode, signed, left, right);
                self.shift(G::LShr, result, spare)
            }
            G::FShl | G::FShr => self.funnel_shift(opcode, bits, args),
            G::Ctpop => {
                let value = exact(self, 0);
                self.count_bits(opcode, value)
            }
            G::Ctlz => {
                let value = exact(self, 0);
                let count = self.count_bits(opcode, value);
                self.b.binary_imm(G::Sub, count, spare.into())
            }
            G::Cttz if spare == 0 => self.count_bits(opcode, args[0]),
            G::Cttz => {
                let stopped = self.b.binary_imm(G::Or, args[0], 1 << bits);
                self.count_bits(opcode, stopped)
            }
            G::BSwap | G::BitReverse => {
                let reversed = self.reverse(opcode, args[0]);
                self.shift(G::LShr, reversed, spare)
            }
            _ => return Err(self.unsupported_op(opcode, operation.ty)),
        })
    }

    pub(super) fn reverse(&mut self, opcode: G, value: VReg) -> VReg {
        let words: super::Regs = self.split(value).iter().rev().map(|&word| self.b.unary(opcode, word)).collect();
        self.merge(&words)
    }

    pub(super) fn min_max(&mut self, opcode: G, left: VReg, right: VReg) -> VReg {
        if self.b.ty(left) == Type::I32 {
            return self.b.binary(opcode, left, right);
        }
        expand::min_max(&mut self.b, opcode, left, right)
    }

    pub(super) fn count_bits(&mut self, opcode: G, value: VReg) -> VReg {
        if self.b.ty(value) == Type::I32 {
            return self.b.unary(opcode, value);
        }
        self.b.flags = InstFlags::empty();
        let halves = self.halves(value);
        let count = halves::count_bits(&mut self.b, opcode, halves);
        self.b.cast(G::ZExt, Type::I64, count)
    }

    pub(super) fn multiply_high(&mut self, signed: bool, left: VReg, right: VReg) -> VReg {
        if self.b.ty(left) == Type::I32 {
            return self.b.binary(if signed { G::SMulH } else { G::UMulH }, left, right);
        }
        let [[left_low, left_high], [right_low, right_high]] = [left, right].map(|value| self.halves(value));
        let widen = |this: &mut Self, word: VReg| this.b.cast(G::ZExt, Type::I64, word);
        let multiply_add = |this: &mut Self, factors: [VReg; 2], addend: VReg| {
            let [left, right, addend] = [factors[0], factors[1], addend].map(|word| widen(this, word));
            let product = this.b.binary(G::Mul, left, right);
            this.b.binary(G::Add, product, addend)
        };
        let carry = self.b.binary(G::UMulH, left_low, right_low);
        let first = multiply_add(self, [left_high, right_low], carry);
        let [first_low, first_high] = self.halves(first);
        let second = multiply_add(self, [left_low, right_high], first_low);
        let [_, second_high] = self.halves(second);
        let (top, second_high) = (multiply_add(self, [left_high, right_high], first_high), widen(self, second_high));
        let high = self.b.binary(G::Add, top, second_high);
        if signed { expand::signed_high_product(&mut self.b, high, [left, right], Type::I32) } else { high }
    }

    fn saturating(&mut self, opcode: G, signed: bool, left: VReg, right: VReg) -> VReg {
        let ty = self.b.ty(left);
        let [result, overflows] = match opcode {
            G::UShlSat | G::SShlSat => expand::shift_left_with_overflow(&mut self.b, opcode, left, right),
            _ if ty == Type::I32 => return self.b.binary(opcode, left, right),
            G::UAddSat => self.with_overflow(G::UAddO, 64, left, right),
            G::SAddSat => self.with_overflow(G::SAddO, 64, left, right),
            G::USubSat => self.with_overflow(G::USubO, 64, left, right),
            _ => self.with_overflow(G::SSubO, 64, left, right),
        };
        let limit = if signed {
            let sign = self.sign(left);
            self.b.binary_imm(G::Xor, sign, i64::MAX >> (64 - ty.bits()))
        } else {
            self.b.int(ty, if opcode == G::USubSat { 0 } else { -1 })
        };
        self.b.select(overflows, limit, result)
    }

    /// The wrapped result and the overflow flag.
    pub(super) fn with_overflow(&mut self, opcode: G, bits: u32, left: VReg, right: VReg) -> [VReg; 2] {
        self.b.flags = InstFlags::empty();
        let signed = matches!(opcode, G::SAddO | G::SSubO | G::SMulO);
        let [left, right] = [left, right].map(|arg| self.extend(arg, bits, signed));
        let ty = self.b.ty(left);
        let plain = expand::wrapping(opcode);
        if bits == ty.bits() && plain != G::Mul {
            return expand::with_overflow(&mut self.b, opcode, left, right);
        }
        let result = self.b.binary(plain, left, right);
        let mut overflows = match opcode {
            G::UMulO | G::SMulO => {
                let high = self.multiply_high(signed, left, right);
                expand::product_exceeds_low_half(&mut self.b, opcode, [result, high], Type::I32)
            }
            _ => self.b.int(Type::I1, 0),
        };
        if bits < ty.bits() {
            let wrapped = self.extend(result, bits, signed);
            let changed = self.b.icmp(Ne, wrapped, result);
            overflows = self.b.binary(G::Or, overflows, changed);
        }
        [if bits == 1 { self.low_bit(result) } else { result }, overflows]
    }

    fn funnel_shift(&mut self, opcode: G, bits: u32, args: &[VReg]) -> VReg {
        let (ty, high, low) = (self.b.ty(args[0]), args[0], args[1]);
        let amount = self.extend(args[2], bits, false);
        let constant = self.b.bits_of(amount).map(|amount| (amount % u128::from(bits)) as u32);
        match constant {
            Some(0) => return if opcode == G::FShl { high } else { low },
            Some(amount) if bits == 32 => {
                let right = self.b.int(ty, (if opcode == G::FShl { 32 - amount } else { amount }).into());
                return self.b.ternary(G::FShr, high, low, right);
            }
            None if bits == 32 && opcode == G::FShr => return self.b.ternary(G::FShr, high, low, amount),
            _ => {}
        }
        let amount = match constant {
            Some(amount) => self.b.int(ty, amount.into()),
            None => self.divide_by_constant(amount, bits.into(), true),
        };
        let (amount, last) = (self.b.resize(G::ZExt, Type::I32, amount), self.b.int(Type::I32, (bits - 1).into()));
        let rest = self.b.binary(G::Sub, last, amount);
        let low = self.extend(low, bits, false);
        expand::join_funnel(&mut self.b, opcode, [high, low], amount, rest)
    }
}
