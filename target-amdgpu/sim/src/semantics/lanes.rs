//! The arrays that a vector instruction computes on, and the loops over them.

use super::arithmetic::Arithmetic;
use super::compare::Predicate;
use super::float::{Format, propagate_nan};

pub(crate) const MAX_LANES: usize = 64;

/// One operand in every lane: integers extended to 64 bits as their type says, floats as the bits of an `f64`.
pub(crate) type Values = [u64; MAX_LANES];

pub(crate) struct Lanes {
    pub sources: [Values; 4],
    pub results: Values,
    /// A bit per lane: the outcome of a comparison, or a carry.
    pub flags: u64,
    /// Lanes from here on are inactive, and left alone.
    pub count: usize,
    pub arithmetic: Arithmetic,
    pub predicate: Option<Predicate>,
}

impl Lanes {
    pub fn new() -> Self {
        Lanes {
            sources: [[0; MAX_LANES]; 4],
            results: [0; MAX_LANES],
            flags: 0,
            count: 0,
            arithmetic: Arithmetic::nearest(Format::F32),
            predicate: None,
        }
    }

    /// Computes each lane from the bits of its four sources.
    #[inline]
    pub fn raw(&mut self, compute: impl Fn(Arithmetic, [u64; 4]) -> u64) {
        let [a, b, c, d] = &self.sources;
        let arithmetic = self.arithmetic;
        for lane in 0..self.count.min(MAX_LANES) {
            self.results[lane] = compute(arithmetic, [a[lane], b[lane], c[lane], d[lane]]);
        }
    }

    /// Computes a result and a flag in each lane.
    #[inline]
    pub fn flagged(&mut self, compute: impl Fn(u64, u64, u64) -> (u64, bool)) {
        let [a, b, c, _] = &self.sources;
        let mut flags = 0;
        for lane in 0..self.count.min(MAX_LANES) {
            let (result, flag) = compute(a[lane], b[lane], c[lane]);
            self.results[lane] = result;
            flags |= u64::from(flag) << lane;
        }
        self.flags = flags;
    }

    /// Computes each lane from the bits of its first three sources.
    #[inline]
    pub fn bits(&mut self, compute: impl Fn(u64, u64, u64) -> u64) {
        self.raw(|_, [a, b, c, _]| compute(a, b, c));
    }

    /// For integers of up to 32 bits, signed or not, whose exact result can then be saturated.
    #[inline]
    pub fn exact(&mut self, compute: impl Fn(i64, i64, i64) -> i64) {
        self.bits(|a, b, c| compute(a as i64, b as i64, c as i64) as u64);
    }

    /// For float operations that decide about NaNs themselves.
    #[inline]
    pub fn floats(&mut self, compute: impl Fn(Arithmetic, f64, f64, f64) -> f64) {
        self.raw(|arithmetic, [a, b, c, _]| {
            compute(arithmetic, f64::from_bits(a), f64::from_bits(b), f64::from_bits(c)).to_bits()
        });
    }

    /// A float operation with one source, whose NaN is that of its source.
    #[inline]
    pub fn unary(&mut self, compute: impl Fn(f64) -> f64) {
        self.floats(|_, a, _, _| propagate_nan(compute(a), &[a]));
    }

    /// A float operation with two sources, whose NaN is the first among them.
    #[inline]
    pub fn binary(&mut self, compute: impl Fn(Arithmetic, f64, f64) -> f64) {
        self.floats(|arithmetic, a, b, _| propagate_nan(compute(arithmetic, a, b), &[a, b]));
    }

    /// A float operation with three sources, whose NaN is the first among them.
    #[inline]
    pub fn ternary(&mut self, compute: impl Fn(Arithmetic, f64, f64, f64) -> f64) {
        self.floats(|arithmetic, a, b, c| propagate_nan(compute(arithmetic, a, b, c), &[a, b, c]));
    }

    /// Truncates toward zero; a NaN becomes zero.
    #[inline]
    pub fn float_to_integer(&mut self, compute: impl Fn(f64) -> f64) {
        self.bits(|a, _, _| compute(f64::from_bits(a)) as i64 as u64);
    }

    /// Sets each lane's flag by the predicate. `value` says how to read a source's bits.
    #[inline]
    pub fn compare<T: PartialOrd>(&mut self, value: impl Fn(u64) -> T) {
        if let Some(predicate) = self.predicate {
            self.flagged(|a, b, _| (0, predicate.holds(value(a), value(b))));
        }
    }
}
