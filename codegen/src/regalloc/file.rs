//! The state of one register file: which word is where.

use std::array;
use std::ops::{BitAnd, BitOr, Not};

use comber_mir::Table;

use super::program::Word;

const WORDS: usize = 4;

/// A set of register numbers below 256.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct RegSet([u64; WORDS]);

impl RegSet {
    pub const CAPACITY: u32 = 256;

    /// The registers below `count`.
    #[inline]
    pub fn below(count: u32) -> RegSet {
        RegSet(array::from_fn(|word| !u64::MAX.unbounded_shl(count.saturating_sub(word as u32 * u64::BITS))))
    }

    #[inline]
    pub fn run(first: u32, len: u32) -> RegSet {
        RegSet::below(first + len) & !RegSet::below(first)
    }

    #[inline]
    pub fn multiples_of(align: u32) -> RegSet {
        const PATTERNS: [u64; 6] = [!0, !0 / 0x3, !0 / 0xf, !0 / 0xff, !0 / 0xffff, !0 / 0xffff_ffff];
        match PATTERNS.get(align.trailing_zeros() as usize).filter(|_| align.is_power_of_two()) {
            Some(&pattern) => RegSet([pattern; WORDS]),
            None => (0..Self::CAPACITY)
                .step_by(align as usize)
                .fold(RegSet::default(), |set, reg| set | RegSet::run(reg, 1)),
        }
    }

    #[inline]
    pub fn contains(&self, reg: u32) -> bool {
        self.0.get((reg / u64::BITS) as usize).is_some_and(|word| word >> (reg % u64::BITS) & 1 != 0)
    }

    #[inline]
    pub fn contains_run(&self, first: u32, len: u32) -> bool {
        match len {
            1 => self.contains(first),
            _ => first + len <= Self::CAPACITY && (RegSet::run(first, len) & !*self).is_empty(),
        }
    }

    #[inline]
    pub fn insert(&mut self, reg: u32) {
        self.0[(reg / u64::BITS) as usize] |= 1 << (reg % u64::BITS);
    }

    #[inline]
    pub fn remove(&mut self, reg: u32) {
        self.0[(reg / u64::BITS) as usize] &= !(1 << (reg % u64::BITS));
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.0.iter().fold(0, |any, word| any | word) == 0
    }

    pub fn len(&self) -> u32 {
        self.0.iter().map(|word| word.count_ones()).sum()
    }

    #[inline]
    pub fn first(&self) -> Option<u32> {
        self.iter().next()
    }

    #[inline]
    pub fn iter(self) -> impl Iterator<Item = u32> {
        let (mut index, mut bits) = (0, self.0[0]);
        std::iter::from_fn(move || {
            while bits == 0 {
                index += 1;
                bits = *self.0.get(index)?;
            }
            let lowest = bits.trailing_zeros();
            bits &= bits - 1;
            Some(index as u32 * u64::BITS + lowest)
        })
    }

    /// The registers at which `len` members in a row start. `len` is at most 64.
    #[inline]
    pub fn run_starts(mut self, len: u32) -> RegSet {
        let mut covered = 1;
        while covered < len {
            let (step, words) = (covered.min(len - covered), self.0);
            let carried = |word: usize| words.get(word + 1).map_or(0, |next| next << (u64::BITS - step));
            self = self & RegSet(array::from_fn(|word| words[word] >> step | carried(word)));
            covered += step;
        }
        self
    }
}

impl BitAnd for RegSet {
    type Output = RegSet;

    #[inline]
    fn bitand(self, other: RegSet) -> RegSet {
        RegSet(array::from_fn(|word| self.0[word] & other.0[word]))
    }
}

impl BitOr for RegSet {
    type Output = RegSet;

    #[inline]
    fn bitor(self, other: RegSet) -> RegSet {
        RegSet(array::from_fn(|word| self.0[word] | other.0[word]))
    }
}

impl Not for RegSet {
    type Output = RegSet;

    #[inline]
    fn not(self) -> RegSet {
        RegSet(self.0.map(|word| !word))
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
        for reg in self.occupied().iter() {
            self.regs[std::mem::replace(&mut self.occupants[reg as usize], Word::UNDEF)] = None;
        }
        self.free = self.usable();
        for home in state {
            self.stored[home.word] = home.stored;
            home.reg.inspect(|&reg| self.put(home.word, reg.into()));
        }
    }
}
