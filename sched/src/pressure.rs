//! Register pressure: how many registers of each bank are in use.

use std::array;
use std::ops::{Add, AddAssign, Index, IndexMut, Sub, SubAssign};

/// A number of 32-bit registers for each of the target's banks, or a change in those numbers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Pressure(pub [i32; Pressure::BANKS]);

/// One of the banks that are told apart. As an index it needs no check.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Bank {
    First,
    Second,
    Third,
    Further,
}

impl Bank {
    /// The one that a target's bank counts as.
    #[inline]
    pub fn of(index: u8) -> Bank {
        match index {
            0 => Bank::First,
            1 => Bank::Second,
            2 => Bank::Third,
            _ => Bank::Further,
        }
    }
}

impl Pressure {
    /// The most banks that are told apart. Any further ones count as the last.
    pub const BANKS: usize = 4;
    /// No registers at all.
    pub const ZERO: Pressure = Pressure([0; Self::BANKS]);

    /// One register of a bank. Adding this is faster than writing one bank and then reading all.
    #[inline(always)]
    pub(crate) fn one(bank: Bank) -> Pressure {
        static ONES: [[i32; Pressure::BANKS]; Pressure::BANKS] =
            [[1, 0, 0, 0], [0, 1, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1]];
        Pressure(ONES[bank as usize])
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
        // One test of all the signs spares a branch for each bank.
        let room = limit - self;
        room.0.iter().fold(0, |signs, room| signs | room) >= 0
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
