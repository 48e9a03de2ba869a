//! The state of one register file: which word is where.

use std::ops::{BitAnd, BitOr, Not};

use comber_mir::Table;

use super::program::Word;

/// A set of register numbers below 256.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct RegSet([u128; 2]);

impl RegSet {
    pub const CAPACITY: u32 = 256;

    /// The registers below `count`.
    #[inline]
    pub fn below(count: u32) -> RegSet {
        let half = |count: u32| if count >= 128 { u128::MAX } else { (1 << count) - 1 };
        RegSet([half(count), half(count.saturating_sub(128))])
    }

    #[inline]
    pub fn run(first: u32, len: u32) -> RegSet {
        RegSet::below(first + len) & !RegSet::below(first)
    }

    /// The multiples of a power of two.
    #[inline]
    pub fn multiples_of(align: u32) -> RegSet {
        let (mut bits, mut period) = (1u128, align);
        while period < 128 {
            (bits, period) = (bits | bits << period, 2 * period);
        }
        RegSet([bits, bits])
    }

    #[inline]
    pub fn contains(&self, reg: u32) -> bool {
        self.0.get(reg as usize / 128).is_some_and(|half| half >> (reg % 128) & 1 != 0)
    }

    #[inline]
    pub fn contains_run(&self, first: u32, len: u32) -> bool {
        first + len <= Self::CAPACITY && (RegSet::run(first, len) & !*self).is_empty()
    }

    #[inline]
    pub fn insert(&mut self, reg: u32) {
        self.0[reg as usize / 128] |= 1 << (reg % 128);
    }

    #[inline]
    pub fn remove(&mut self, reg: u32) {
        self.0[reg as usize / 128] &= !(1 << (reg % 128));
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.0 == [0, 0]
    }

    pub fn len(&self) -> u32 {
        self.0[0].count_ones() + self.0[1].count_ones()
    }

    #[inline]
    pub fn first(&self) -> Option<u32> {
        match self.0 {
            [0, 0] => None,
            [0, high] => Some(128 + high.trailing_zeros()),
            [low, _] => Some(low.trailing_zeros()),
        }
    }

    #[inline]
    pub fn iter(mut self) -> impl Iterator<Item = u32> {
        std::iter::from_fn(move || self.first().inspect(|&reg| self.remove(reg)))
    }

    /// The registers at which `len` members in a row start.
    #[inline]
    pub fn run_starts(mut self, len: u32) -> RegSet {
        let mut covered = 1;
        while covered < len {
            let (step, [low, high]) = (covered.min(len - covered), self.0);
            self = self & RegSet([low >> step | high << (128 - step), high >> step]);
            covered += step;
        }
        self
    }
}

impl BitAnd for RegSet {
    type Output = RegSet;

    #[inline]
    fn bitand(self, other: RegSet) -> RegSet {
        RegSet([self.0[0] & other.0[0], self.0[1] & other.0[1]])
    }
}

impl BitOr for RegSet {
    type Output = RegSet;

    #[inline]
    fn bitor(self, other: RegSet) -> RegSet {
        RegSet([self.0[0] | other.0[0], self.0[1] | other.0[1]])
    }
}

impl Not for RegSet {
    type Output = RegSet;

    #[inline]
    fn not(self) -> RegSet {
        RegSet([!self.0[0], !self.0[1]])
    }
}

/// Where a live word is at a block boundary. One that is in no register is in its slot, or is a constant.
#[derive(Clone, Copy, Debug)]
pub(super) struct Residence {
    pub word: Word,
    pub reg: Option<u8>,
    /// Its slot holds it.
    pub stored: bool,
}

pub(super) struct RegFile {
    /// How many registers are in use for now.
    pub size: u32,
    pub free: RegSet,
    /// Registers that no word may take.
    barred: RegSet,
    /// `UNDEF` where a register is free, or holds a duplicate for the current instruction.
    occupants: [Word; RegSet::CAPACITY as usize],
    regs: Table<Word, Option<u8>>,
    pub stored: Table<Word, bool>,
}

impl RegFile {
    pub fn new(size: u32, words: usize) -> Self {
        RegFile {
            size,
            free: RegSet::below(size),
            barred: RegSet::default(),
            occupants: [Word::UNDEF; _],
            regs: Table::with_len(None, words),
            stored: Table::with_len(false, words),
        }
    }

    pub fn grow(&mut self, size: u32) {
        self.free = self.free | RegSet::run(self.size, size - self.size) & !self.barred;
        self.size = size;
    }

    pub fn barred(&self) -> RegSet {
        self.barred
    }

    /// Bars exactly these registers, which are empty, and returns those that were barred before.
    pub fn bar(&mut self, barred: RegSet) -> RegSet {
        self.free = (self.free | self.barred & RegSet::below(self.size)) & !barred;
        std::mem::replace(&mut self.barred, barred)
    }

    /// The registers that words may take.
    pub fn usable(&self) -> RegSet {
        RegSet::below(self.size) & !self.barred
    }

    pub fn occupied(&self) -> RegSet {
        self.usable() & !self.free
    }

    #[inline]
    pub fn reg(&self, word: Word) -> Option<u32> {
        self.regs[word].map(u32::from)
    }

    #[inline]
    pub fn occupant(&self, reg: u32) -> Word {
        self.occupants[reg as usize]
    }

    #[inline]
    pub fn put(&mut self, word: Word, reg: u32) {
        self.occupants[reg as usize] = word;
        self.free.remove(reg);
        if word != Word::UNDEF {
            self.regs[word] = Some(reg as u8);
        }
    }

    #[inline]
    pub fn vacate(&mut self, reg: u32) {
        let word = std::mem::replace(&mut self.occupants[reg as usize], Word::UNDEF);
        self.regs[word] = None;
        self.free.insert(reg);
    }

    pub fn residence(&self, word: Word) -> Residence {
        Residence { word, reg: self.regs[word], stored: self.stored[word] }
    }

    /// Forgets everything, and takes up a recorded state.
    pub fn restore(&mut self, state: &[Residence]) {
        self.occupied().iter().for_each(|reg| self.vacate(reg));
        for home in state {
            self.stored[home.word] = home.stored;
            home.reg.inspect(|&reg| self.put(home.word, reg.into()));
        }
    }
}
