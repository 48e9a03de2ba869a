//! Which bits of each integer are known, and how many copies of its sign bit it has.
//!
//! One walk, in which a loop's phi is unknown unless it is a simple counter. Flags such as `NSW` are believed, so
//! the facts hold of every value that is not poison.

use comber_mir::analysis::reverse_postorder;
use comber_mir::{Flow, Function, G, InstData, InstFlags, Table, Type, VReg};

/// What is known of a scalar integer of at most 64 bits. The masks have no bits beyond the width.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Bits {
    pub zeros: u64,
    pub ones: u64,
    /// How many of the highest bits equal the sign bit, which counts itself.
    pub sign_bits: u32,
    pub width: u32,
}

/// The lowest `count` bits.
pub(super) fn low_mask(count: u32) -> u64 {
    if count >= 64 { u64::MAX } else { (1 << count) - 1 }
}

/// The width of a type whose bits are tracked.
#[inline]
fn tracked_width(ty: Type) -> Option<u32> {
    (ty.is_int() && !ty.is_vector() && ty.element_bits() <= 64).then(|| ty.element_bits())
}

impl Bits {
    fn unknown(width: u32) -> Bits {
        Bits { zeros: 0, ones: 0, sign_bits: 1, width }
    }

    #[inline]
    fn new(width: u32, zeros: u64, ones: u64) -> Bits {
        let mask = low_mask(width);
        let leading = |bits: u64| (bits << (64 - width)).leading_ones();
        Bits { zeros: zeros & mask, ones: ones & mask, sign_bits: leading(zeros).max(leading(ones)).max(1), width }
    }

    fn exactly(width: u32, value: u64) -> Bits {
        Bits::new(width, !value, value)
    }

    /// A number that is at most `max`, and a multiple of 2 to the `trailing_zeros`.
    fn bounded(width: u32, max: u64, trailing_zeros: u32) -> Bits {
        Bits::new(width, !low_mask(64 - max.leading_zeros()) | low_mask(trailing_zeros), 0)
    }

    fn with_sign_bits(self, count: u32) -> Bits {
        Bits { sign_bits: self.sign_bits.max(count.min(self.width)), ..self }
    }

    fn non_negative_if(self, holds: bool) -> Bits {
        if !holds {
            return self;
        }
        Bits::new(self.width, self.zeros | !low_mask(self.width - self.sign_bits) & !self.ones, self.ones)
    }

    /// What holds of both.
    pub(super) fn meet(self, other: Bits) -> Bits {
        let sign_bits = self.sign_bits.min(other.sign_bits);
        Bits { zeros: self.zeros & other.zeros, ones: self.ones & other.ones, sign_bits, width: self.width }
    }

    /// The largest unsigned value, which is also the bits that may be set.
    pub fn max(self) -> u64 {
        !self.zeros & low_mask(self.width)
    }

    /// The smallest and the largest signed value.
    pub fn signed_range(self) -> (i64, i64) {
        let sign = 1 << (self.width - 1);
        let extend = |bits: u64| ((bits << (64 - self.width)) as i64) >> (64 - self.width);
        let limit = low_mask(self.width - self.sign_bits) as i64;
        (extend(self.ones | sign & !self.zeros).max(!limit), extend(self.max() & (!sign | self.ones)).min(limit))
    }

    pub fn value(self) -> Option<u64> {
        (self.max() == self.ones).then_some(self.ones)
    }

    /// How many bits it needs as an unsigned number.
    pub fn unsigned_width(self) -> u32 {
        64 - self.max().leading_zeros()
    }

    /// How many bits it needs as a signed number.
    pub fn signed_width(self) -> u32 {
        self.width - self.sign_bits + 1
    }

    pub fn trailing_zeros(self) -> u32 {
        self.zeros.trailing_ones()
    }

    pub fn is_non_negative(self) -> bool {
        self.zeros >> (self.width - 1) == 1
    }

    /// Whether no bit can be set in both.
    pub fn is_disjoint(self, other: Bits) -> bool {
        self.max() & other.max() == 0
    }

    fn not(self) -> Bits {
        Bits { zeros: self.ones, ones: self.zeros, ..self }
    }

    /// A bit of a sum is known where both inputs are, and the least and greatest sums agree on the carry into it.
    fn add(self, other: Bits, carry: u64) -> Bits {
        let least = self.ones.wrapping_add(other.ones).wrapping_add(carry);
        let greatest = self.max().wrapping_add(other.max()).wrapping_add(carry);
        let known = (self.zeros | self.ones) & (other.zeros | other.ones) & !(least ^ greatest);
        Bits::new(self.width, known & !least, known & least).with_sign_bits(self.sign_bits.min(other.sign_bits) - 1)
    }

    fn mul(self, other: Bits) -> Bits {
        let max = self.max().saturating_mul(other.max());
        let sign_bits = (self.width + 1).saturating_sub(self.signed_width() + other.signed_width());
        Bits::bounded(self.width, max, self.trailing_zeros() + other.trailing_zeros()).with_sign_bits(sign_bits)
    }

    /// The low `from` bits, sign-extended to `width`.
    fn sign_extend(self, from: u32, width: u32) -> Bits {
        let extend = |bits: u64| (((bits << (64 - from)) as i64) >> (64 - from)) as u64;
        Bits::new(width, extend(self.zeros), extend(self.ones))
            .with_sign_bits(width + 1 - self.signed_width().min(from))
    }

    fn shift(self, opcode: G, amount: Bits) -> Bits {
        let (width, least) = (self.width, amount.ones.min(64) as u32);
        if amount.max() >= width.into() {
            // The hardware ignores an amount's high bits, so its lower bound tells nothing.
            return self.shift_by_at_least(opcode, 0, 64);
        }
        if amount.value().is_none() {
            return self.shift_by_at_least(opcode, least, amount.max() as u32);
        }
        let lowered = Bits { zeros: self.zeros >> least, ones: self.ones >> least, ..self };
        match opcode {
            G::Shl => Bits::new(width, self.zeros << least | low_mask(least), self.ones << least)
                .with_sign_bits(self.sign_bits.saturating_sub(least)),
            G::LShr => Bits::new(width, lowered.zeros | !low_mask(width - least), lowered.ones),
            _ => lowered.sign_extend(width - least, width).with_sign_bits(self.sign_bits + least),
        }
    }

    fn shift_by_at_least(self, opcode: G, least: u32, most: u32) -> Bits {
        match opcode {
            G::Shl => Bits::bounded(self.width, low_mask(self.unsigned_width() + most), self.trailing_zeros() + least),
            G::AShr if !self.is_non_negative() => Bits::unknown(self.width).with_sign_bits(self.sign_bits + least),
            _ => Bits::bounded(self.width, self.max() >> least, 0),
        }
    }
}

pub struct KnownBits {
    facts: Table<VReg, Option<Bits>>,
}

impl KnownBits {
    /// Analyses generic MIR, legalized or not.
    pub fn new(func: &Function) -> Self {
        let mut known = KnownBits::empty(func);
        for inst in reverse_postorder(func, Flow::Wave).into_iter().flat_map(|block| func.insts(block)) {
            if let Some(bits) = known.derive(func, &func[inst]) {
                known.set(func[inst].result(), bits);
            }
        }
        known
    }

    pub(super) fn empty(func: &Function) -> Self {
        KnownBits { facts: func.vreg_table(None) }
    }

    pub(super) fn set(&mut self, reg: VReg, bits: Bits) {
        self.facts[reg] = Some(bits);
    }

    /// `None` unless `reg` is a scalar integer of at most 64 bits. It may be a constant, or newer than the analysis.
    #[inline]
    pub fn of(&self, func: &Function, reg: VReg) -> Option<Bits> {
        self.facts[reg].or_else(|| {
            let width = tracked_width(func.ty(reg))?;
            Some(func.bits_of(reg).map_or(Bits::unknown(width), |value| Bits::exactly(width, value as u64)))
        })
    }

    /// What follows for an instruction's first result from what is known of its operands.
    #[inline]
    pub(super) fn derive(&self, func: &Function, data: &InstData) -> Option<Bits> {
        let width = tracked_width(func.ty(data.results().next()?))?;
        Some(self.transfer(func, data, width).unwrap_or(Bits::unknown(width)))
    }

    fn transfer(&self, func: &Function, data: &InstData, width: u32) -> Option<Bits> {
        use G::*;
        let arg = |index: usize| self.of(func, data.arg(index));
        let opcode = data.generic()?;
        Some(match opcode {
            Add | Sub | Mul | And | Or | Xor | Shl | LShr | AShr | UDiv | URem | SRem | UMulH | UMin | UMax | SMin
            | SMax | USubSat => binary(opcode, data.flags, arg(0)?, arg(1)?),
            Phi => self.phi(func, data)?,
            Copy => arg(0).filter(|bits| bits.width == width)?,
            Select => arg(1)?.meet(arg(2)?),
            ZExt => arg(0).map(|from| Bits::new(width, !from.max(), from.ones))?,
            SExt => arg(0).map(|from| from.sign_extend(from.width, width))?,
            Trunc => arg(0).map(|from| {
                Bits::new(width, from.zeros, from.ones).with_sign_bits((width + 1).saturating_sub(from.signed_width()))
            })?,
            Extract => {
                arg(0).map(|from| Bits::new(width, from.zeros >> data.imm_arg(1), from.ones >> data.imm_arg(1)))?
            }
            SExtInReg => arg(0)?.sign_extend(data.imm_arg(1) as u32, width),
            AssertZExt => {
                let (from, mask) = (arg(0)?, low_mask(data.imm_arg(1) as u32));
                Bits::new(width, from.zeros | !mask, from.ones & mask)
            }
            Ctlz | Cttz if data.flags.contains(InstFlags::NON_ZERO) => return None,
            Ctlz | Cttz | Ctpop => Bits::bounded(width, width.into(), 0),
            Load => Bits::bounded(width, low_mask(8 * data.mem().first().filter(|mem| mem.size > 0)?.size), 0),
            Merge | Pack => self.concatenation(func, data, width),
            _ => return None,
        })
    }

    fn concatenation(&self, func: &Function, data: &InstData, width: u32) -> Bits {
        let field = width / data.uses().count() as u32;
        let (mut zeros, mut ones, mut position) = (0, 0, 0);
        for (index, reg) in data.uses().enumerate() {
            let (offset, len) =
                if data.opcode == G::Pack { (data.imm_arg(2 * index + 1), field) } else { (0, func.ty(reg).bits()) };
            if let Some(part) = self.of(func, reg) {
                zeros |= (part.zeros >> offset & low_mask(len)) << position;
                ones |= (part.ones >> offset & low_mask(len)) << position;
            }
            position += len;
        }
        Bits::new(width, zeros, ones)
    }

    /// A value that has not been analysed yet is unknown, unless it is the phi itself plus a step.
    fn phi(&self, func: &Function, data: &InstData) -> Option<Bits> {
        let phi = data.result();
        let incoming = |reg: VReg| match func.def_if(reg, G::Add).filter(|add| add.arg(0) == phi) {
            Some(add) => {
                let step = self.of(func, add.arg(1))?;
                let rises = add.flags.contains(InstFlags::NSW) && step.is_non_negative();
                Some(Bits::bounded(step.width, u64::MAX, step.trailing_zeros()).non_negative_if(rises))
            }
            None => self.of(func, reg),
        };
        data.uses().map(incoming).reduce(|left, right| Some(left?.meet(right?)))?
    }
}

fn binary(opcode: G, flags: InstFlags, left: Bits, right: Bits) -> Bits {
    let (width, shared_sign_bits) = (left.width, left.sign_bits.min(right.sign_bits));
    let keeps_sign = flags.contains(InstFlags::NSW) && left.is_non_negative();
    let bitwise = |zeros, ones| Bits::new(width, zeros, ones).with_sign_bits(shared_sign_bits);
    let at_most = |max| Bits::bounded(width, max, 0);
    match opcode {
        G::Add => left.add(right, 0).non_negative_if(keeps_sign && right.is_non_negative()),
        G::Sub => left.add(right.not(), 1).non_negative_if(flags.contains(InstFlags::NUW) && left.is_non_negative()),
        G::Mul => left.mul(right).non_negative_if(keeps_sign && right.is_non_negative()),
        G::And => bitwise(left.zeros | right.zeros, left.ones & right.ones),
        G::Or => bitwise(left.zeros & right.zeros, left.ones | right.ones),
        G::Xor => bitwise(
            left.zeros & right.zeros | left.ones & right.ones,
            left.zeros & right.ones | left.ones & right.zeros,
        ),
        G::Shl => left.shift(opcode, right).non_negative_if(keeps_sign),
        G::LShr | G::AShr => left.shift(opcode, right),
        G::UDiv => at_most(left.max() / right.ones.max(1)),
        G::URem => at_most(left.max().min(right.max().wrapping_sub(1))),
        G::SRem => Bits::unknown(width)
            .with_sign_bits(left.sign_bits.max(right.sign_bits))
            .non_negative_if(left.is_non_negative()),
        G::UMulH => at_most(((u128::from(left.max()) * u128::from(right.max())) >> width) as u64),
        G::USubSat => at_most(left.max()),
        G::UMin => at_most(left.max().min(right.max())),
        G::SMin if left.is_non_negative() && right.is_non_negative() => at_most(left.max().min(right.max())),
        G::SMax => left.meet(right).non_negative_if(left.is_non_negative() || right.is_non_negative()),
        _ => left.meet(right),
    }
}
