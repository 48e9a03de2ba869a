//! What is known of one integer, and how each operation changes that.

use comber_mir::{G, InstFlags};

/// What is known of a scalar integer of at most 64 bits. The masks have no bits beyond the width.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Bits {
    /// The bits that are known to be zero.
    pub zeros: u64,
    /// The bits that are known to be one. This is also the smallest unsigned value.
    pub ones: u64,
    /// How many of the highest bits equal the sign bit, which counts itself.
    pub sign_bits: u32,
    /// How many bits the integer has.
    pub width: u32,
}

/// A mask of the lowest `count` bits.
#[inline]
pub(in crate::opt) fn low_mask(count: u32) -> u64 {
    if count >= u64::BITS { u64::MAX } else { (1 << count) - 1 }
}

/// A mask of all the bits of an integer. It is cheaper than [`low_mask`], since no width is zero or over 64.
#[inline]
fn width_mask(width: u32) -> u64 {
    u64::MAX >> (u64::BITS - width)
}

/// The position of the highest set bit, plus one.
#[inline]
pub(in crate::opt) fn significant_bits(value: u64) -> u32 {
    u64::BITS - value.leading_zeros()
}

/// The low `width` bits as a signed number.
#[inline]
fn signed(bits: u64, width: u32) -> i64 {
    let unused = u64::BITS - width;
    ((bits << unused) as i64) >> unused
}

impl Bits {
    /// The largest unsigned value, which is also the bits that may be set.
    #[inline]
    pub fn max(self) -> u64 {
        !self.zeros & width_mask(self.width)
    }

    /// The smallest and the largest signed value.
    pub fn signed_range(self) -> (i64, i64) {
        let sign = 1 << (self.width - 1);
        // The smallest value has its sign bit set if it may, and as few other bits as possible.
        let smallest = signed(self.ones | (sign & !self.zeros), self.width);
        let largest = signed(self.max() & (!sign | self.ones), self.width);
        let limit = low_mask(self.width - self.sign_bits) as i64;
        (smallest.max(!limit), largest.min(limit))
    }

    /// The value, if every bit is known.
    #[inline]
    pub fn value(self) -> Option<u64> {
        if self.max() == self.ones { Some(self.ones) } else { None }
    }

    /// How many bits it needs as an unsigned number.
    #[inline]
    pub fn unsigned_width(self) -> u32 {
        significant_bits(self.max())
    }

    /// How many bits it needs as a signed number.
    #[inline]
    pub fn signed_width(self) -> u32 {
        self.width - self.sign_bits + 1
    }

    /// How many of the lowest bits are known to be zero.
    #[inline]
    pub fn trailing_zeros(self) -> u32 {
        self.zeros.trailing_ones()
    }

    /// Whether the sign bit is known to be zero.
    #[inline]
    pub fn is_non_negative(self) -> bool {
        self.zeros >> (self.width - 1) == 1
    }

    /// Whether no bit can be set in both.
    #[inline]
    pub fn is_disjoint(self, other: Bits) -> bool {
        self.max() & other.max() == 0
    }

    /// What holds of both.
    #[inline]
    pub(in crate::opt) fn meet(self, other: Bits) -> Bits {
        let sign_bits = self.sign_bits.min(other.sign_bits);
        Bits { zeros: self.zeros & other.zeros, ones: self.ones & other.ones, sign_bits, width: self.width }
    }
}

/// Ways to state what is known.
impl Bits {
    #[inline]
    pub(super) fn unknown(width: u32) -> Bits {
        Bits { zeros: 0, ones: 0, sign_bits: 1, width }
    }

    /// The masks may have bits beyond the width.
    #[inline]
    pub(super) fn new(width: u32, zeros: u64, ones: u64) -> Bits {
        // Only the mask that has the sign bit can have copies of it, and that one is the larger at the top.
        let unused = u64::BITS - width;
        let sign_bits = (zeros << unused).max(ones << unused).leading_ones().max(1);
        let mask = width_mask(width);
        Bits { zeros: zeros & mask, ones: ones & mask, sign_bits, width }
    }

    #[inline]
    pub(super) fn exactly(width: u32, value: u64) -> Bits {
        Bits::new(width, !value, value)
    }

    pub(super) fn at_most(width: u32, max: u64) -> Bits {
        Bits::bounded(width, max, 0)
    }

    /// A number that is at most `max`, and a multiple of 2 to the `trailing_zeros`.
    pub(super) fn bounded(width: u32, max: u64, trailing_zeros: u32) -> Bits {
        Bits::new(width, !low_mask(significant_bits(max)) | low_mask(trailing_zeros), 0)
    }

    #[inline]
    fn with_sign_bits(self, count: u32) -> Bits {
        Bits { sign_bits: self.sign_bits.max(count.min(self.width)), ..self }
    }

    /// Adds the knowledge that it fits `needed` bits as a signed number.
    #[inline]
    fn with_signed_width(self, needed: u32) -> Bits {
        self.with_sign_bits((self.width + 1).saturating_sub(needed))
    }

    #[inline]
    pub(super) fn non_negative_if(self, holds: bool) -> Bits {
        if !holds {
            return self;
        }
        let sign_copies = !low_mask(self.width - self.sign_bits);
        Bits::new(self.width, self.zeros | (sign_copies & !self.ones), self.ones)
    }
}

/// What is known of an operation's result.
impl Bits {
    pub(super) fn zero_extend(self, width: u32) -> Bits {
        Bits::new(width, !self.max(), self.ones)
    }

    /// The low `from` bits, sign-extended to `width`.
    pub(super) fn sign_extend(self, from: u32, width: u32) -> Bits {
        let zeros = signed(self.zeros, from) as u64;
        let ones = signed(self.ones, from) as u64;
        Bits::new(width, zeros, ones).with_signed_width(self.signed_width().min(from))
    }

    pub(super) fn truncate(self, width: u32) -> Bits {
        Bits::new(width, self.zeros, self.ones).with_signed_width(self.signed_width())
    }

    #[inline(always)]
    pub(super) fn binary(opcode: G, flags: InstFlags, left: Bits, right: Bits) -> Bits {
        let width = left.width;
        let is_nsw = flags.contains(InstFlags::NSW);
        let is_nuw = flags.contains(InstFlags::NUW);
        let both_non_negative = || left.is_non_negative() && right.is_non_negative();
        let bitwise = |zeros, ones| Bits::new(width, zeros, ones).with_sign_bits(left.sign_bits.min(right.sign_bits));
        match opcode {
            G::Add => left.add(right, 0).non_negative_if(is_nsw && both_non_negative()),
            G::Sub => left.add(right.not(), 1).non_negative_if(is_nuw && left.is_non_negative()),
            G::Mul => left.mul(right).non_negative_if(is_nsw && both_non_negative()),
            G::And => bitwise(left.zeros | right.zeros, left.ones & right.ones),
            G::Or => bitwise(left.zeros & right.zeros, left.ones | right.ones),
            G::Xor => {
                let equal = (left.zeros & right.zeros) | (left.ones & right.ones);
                let different = (left.zeros & right.ones) | (left.ones & right.zeros);
                bitwise(equal, different)
            }
            G::Shl => left.shift(opcode, right).non_negative_if(is_nsw && left.is_non_negative()),
            G::LShr | G::AShr => left.shift(opcode, right),
            G::UDiv => Bits::at_most(width, left.max() / right.ones.max(1)),
            G::URem => Bits::at_most(width, left.max().min(right.max().wrapping_sub(1))),
            G::SRem => Bits::unknown(width)
                .with_sign_bits(left.sign_bits.max(right.sign_bits))
                .non_negative_if(left.is_non_negative()),
            G::UMulH => {
                let product = u128::from(left.max()) * u128::from(right.max());
                Bits::at_most(width, (product >> width) as u64)
            }
            G::USubSat => Bits::at_most(width, left.max()),
            G::UMin => Bits::at_most(width, left.max().min(right.max())),
            G::SMin if both_non_negative() => Bits::at_most(width, left.max().min(right.max())),
            G::SMax => left.meet(right).non_negative_if(left.is_non_negative() || right.is_non_negative()),
            G::SMin | G::UMax => left.meet(right),
            _ => Bits::unknown(width),
        }
    }

    #[inline]
    fn not(self) -> Bits {
        Bits { zeros: self.ones, ones: self.zeros, ..self }
    }

    /// A bit of a sum is known where both inputs are, and the least and greatest sums agree on the carry into it.
    #[inline(always)]
    fn add(self, other: Bits, carry: u64) -> Bits {
        let least = self.ones.wrapping_add(other.ones).wrapping_add(carry);
        let greatest = self.max().wrapping_add(other.max()).wrapping_add(carry);
        let known = (self.zeros | self.ones) & (other.zeros | other.ones) & !(least ^ greatest);
        Bits::new(self.width, known & !least, known & least).with_sign_bits(self.sign_bits.min(other.sign_bits) - 1)
    }

    fn mul(self, other: Bits) -> Bits {
        let max = self.max().saturating_mul(other.max());
        let trailing_zeros = self.trailing_zeros() + other.trailing_zeros();
        Bits::bounded(self.width, max, trailing_zeros).with_signed_width(self.signed_width() + other.signed_width())
    }

    #[inline]
    fn shift(self, opcode: G, amount: Bits) -> Bits {
        if amount.max() >= self.width.into() {
            // The hardware ignores an amount's high bits, so its lower bound tells nothing.
            return self.shift_by_range(opcode, 0, u64::BITS);
        }
        match amount.value() {
            Some(exact) => self.shift_by(opcode, exact as u32),
            None => self.shift_by_range(opcode, amount.ones as u32, amount.max() as u32),
        }
    }

    #[inline]
    fn shift_by(self, opcode: G, amount: u32) -> Bits {
        let width = self.width;
        if opcode == G::Shl {
            let shifted = Bits::new(width, (self.zeros << amount) | low_mask(amount), self.ones << amount);
            return shifted.with_sign_bits(self.sign_bits.saturating_sub(amount));
        }
        let lowered = Bits { zeros: self.zeros >> amount, ones: self.ones >> amount, ..self };
        if opcode == G::LShr {
            Bits::new(width, lowered.zeros | !low_mask(width - amount), lowered.ones)
        } else {
            lowered.sign_extend(width - amount, width).with_sign_bits(self.sign_bits + amount)
        }
    }

    fn shift_by_range(self, opcode: G, least: u32, most: u32) -> Bits {
        match opcode {
            G::Shl => Bits::bounded(self.width, low_mask(self.unsigned_width() + most), self.trailing_zeros() + least),
            G::AShr if !self.is_non_negative() => Bits::unknown(self.width).with_sign_bits(self.sign_bits + least),
            _ => Bits::at_most(self.width, self.max() >> least),
        }
    }
}
