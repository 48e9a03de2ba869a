//! Register pressure: how many registers of each bank are in use.

use std::array;
use std::ops::{Add, AddAssign, Index, IndexMut, Sub, SubAssign};

/// A number of 32-bit registers for each of the target's banks, or a change in those numbers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Pressure(pub [i32; Pressure::BANKS]);

impl Pressure {
    /// The most banks that are told apart. Any further ones count as the last.
    pub const BANKS: usize = 4;
    /// No registers at all.
    pub const ZERO: Pressure = Pressure([0; Self::BANKS]);

    /// One register of a bank, or none. Adding this is faster than writing one bank and then reading all.
    #[inline(always)]
    pub(crate) fn one_if(holds: bool, bank: u8) -> Pressure {
        const ONES: [[i32; Pressure::BANKS]; Pressure::BANKS + 1] =
            [[1, 0, 0, 0], [0, 1, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1], [0; Pressure::BANKS]];
        const ROW_OF_ZEROS: usize = Pressure::BANKS;
        let row = if holds { usize::from(bank).min(Self::BANKS - 1) } else { ROW_OF_ZEROS };
        Pressure(ONES[row])
    }

    #[inline(always)]
    fn zip(self, other: Pressure, combine: impl Fn(i32, i32) -> i32) -> Pressure {
        Pressure(array::from_fn(|bank| combine(self.0[bank], other.0[bank])))
    }

    /// The higher of the two in each bank.
    #[inline(always)]
    pub fn max(self, other: Pressure) -> Pressure {
        self.zip(other, i32::max)
    }

    /// By how much each bank exceeds `limit`.
    #[inline(always)]
    pub fn excess_over(self, limit: Pressure) -> Pressure {
        (self - limit).max(Pressure::ZERO)
    }

    /// Whether no bank exceeds `limit`.
    #[inline(always)]
    pub fn fits(self, limit: Pressure) -> bool {
        self.max(limit) == limit
    }

    /// The registers of all banks together.
    pub fn total(self) -> i32 {
        self.0.iter().sum()
    }
}

impl Add for Pressure {
    type Output = Pressure;

    #[inline(always)]
    fn add(self, other: Pressure) -> Pressure {
        self.zip(other, i32::wrapping_add)
    }
}

impl Sub for Pressure {
    type Output = Pressure;

    #[inline(always)]
    fn sub(self, other: Pressure) -> Pressure {
        self.zip(other, i32::wrapping_sub)
    }
}

impl AddAssign for Pressure {
    #[inline(always)]
    fn add_assign(&mut self, other: Pressure) {
        *self = *self + other;
    }
}

impl SubAssign for Pressure {
    #[inline(always)]
    fn sub_assign(&mut self, other: Pressure) {
        *self = *self - other;
    }
}

impl Index<usize> for Pressure {
    type Output = i32;

    #[inline(always)]
    fn index(&self, bank: usize) -> &i32 {
        &self.0[bank.min(Self::BANKS - 1)]
    }
}

impl IndexMut<usize> for Pressure {
    #[inline(always)]
    fn index_mut(&mut self, bank: usize) -> &mut i32 {
        &mut self.0[bank.min(Self::BANKS - 1)]
    }
}
