//! Sets of the registers of one bank.

use std::array;
use std::ops::{BitAnd, BitAndAssign, BitOr, BitOrAssign, BitXor, Not};

const CHUNKS: usize = (RegSet::CAPACITY / u64::BITS) as usize;

/// A set of register numbers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct RegSet([u64; CHUNKS]);

/// The size and the alignment of a run of registers.
#[derive(Clone, Copy, Debug)]
pub(super) struct Run {
    pub len: u32,
    pub align: u32,
}

impl Run {
    pub const SINGLE: Run = Run { len: 1, align: 1 };
}

/// For each count, the registers below it.
static BELOW: [RegSet; RegSet::CAPACITY as usize + 1] = {
    let mut sets = [RegSet::EMPTY; _];
    let mut reg = 0;
    while reg < RegSet::CAPACITY {
        let mut set = sets[reg as usize];
        set.insert(reg);
        reg += 1;
        sets[reg as usize] = set;
    }
    sets
};

impl RegSet {
    /// The most registers in a bank. Nothing else in the allocator limits them.
    pub const CAPACITY: u32 = 256;
    pub const EMPTY: RegSet = RegSet([0; CHUNKS]);

    /// The registers below `count`.
    #[inline]
    pub fn below(count: u32) -> RegSet {
        BELOW[count.min(Self::CAPACITY) as usize]
    }

    #[inline]
    pub fn run(first: u32, len: u32) -> RegSet {
        RegSet::below(first + len) & !RegSet::below(first)
    }

    #[inline]
    pub fn multiples_of(align: u32) -> RegSet {
        /// For each small power of two, the bits at its multiples.
        const PATTERNS: [u64; 6] = [!0, !0 / 0x3, !0 / 0xf, !0 / 0xff, !0 / 0xffff, !0 / 0xffff_ffff];
        if align.is_power_of_two()
            && let Some(&pattern) = PATTERNS.get(align.ilog2() as usize)
        {
            return RegSet([pattern; CHUNKS]);
        }
        (0..Self::CAPACITY).step_by(align as usize).collect()
    }

    #[inline]
    pub fn contains(&self, reg: u32) -> bool {
        self.0.get(chunk_of(reg)).is_some_and(|chunk| chunk & bit_of(reg) != 0)
    }

    /// Whether such a run can start at `first`.
    #[inline]
    pub fn has_run_at(&self, first: u32, run: Run) -> bool {
        if !is_aligned(first, run.align) {
            return false;
        }
        if run.len == 1 {
            return self.contains(first);
        }
        first + run.len <= Self::CAPACITY && (RegSet::run(first, run.len) & !*self).is_empty()
    }

    #[inline]
    pub const fn insert(&mut self, reg: u32) {
        self.0[chunk_of(reg)] |= bit_of(reg);
    }

    #[inline]
    pub fn remove(&mut self, reg: u32) {
        self.0[chunk_of(reg)] &= !bit_of(reg);
    }

    /// Inserts or removes a register.
    #[inline]
    pub fn set(&mut self, reg: u32, is_member: bool) {
        if is_member {
            self.insert(reg);
        } else {
            self.remove(reg);
        }
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.0.iter().fold(0, |any, chunk| any | chunk) == 0
    }

    pub fn len(&self) -> u32 {
        self.0.iter().map(|chunk| chunk.count_ones()).sum()
    }

    #[inline]
    pub fn first(&self) -> Option<u32> {
        let chunk = self.0.iter().position(|&bits| bits != 0)?;
        Some(chunk as u32 * u64::BITS + self.0[chunk].trailing_zeros())
    }

    /// One more than its highest register.
    #[inline]
    pub fn end(&self) -> u32 {
        let Some(chunk) = self.0.iter().rposition(|&bits| bits != 0) else { return 0 };
        chunk as u32 * u64::BITS + self.0[chunk].ilog2() + 1
    }

    #[inline]
    pub fn iter(self) -> impl Iterator<Item = u32> {
        let mut chunk = 0;
        let mut bits = self.0[0];
        std::iter::from_fn(move || {
            while bits == 0 {
                chunk += 1;
                bits = *self.0.get(chunk)?;
            }
            let lowest = bits.trailing_zeros();
            bits &= bits - 1;
            Some(chunk as u32 * u64::BITS + lowest)
        })
    }

    /// The registers at which such a run can start. It is at most 64 long.
    #[inline]
    pub fn run_starts(mut self, run: Run) -> RegSet {
        let mut covered = 1;
        while covered < run.len {
            let step = covered.min(run.len - covered);
            self &= self.shifted_down(step);
            covered += step;
        }
        if run.align == 1 { self } else { self & RegSet::multiples_of(run.align) }
    }

    #[inline]
    fn shifted_down(self, distance: u32) -> RegSet {
        RegSet(array::from_fn(|chunk| {
            let carried = self.0.get(chunk + 1).map_or(0, |next| next << (u64::BITS - distance));
            (self.0[chunk] >> distance) | carried
        }))
    }
}

/// Most alignments are one, which needs no division.
#[inline]
pub(super) fn is_aligned(reg: u32, align: u32) -> bool {
    align == 1 || reg.is_multiple_of(align)
}

#[inline]
const fn chunk_of(reg: u32) -> usize {
    (reg / u64::BITS) as usize
}

#[inline]
const fn bit_of(reg: u32) -> u64 {
    1 << (reg % u64::BITS)
}

impl FromIterator<u32> for RegSet {
    fn from_iter<I: IntoIterator<Item = u32>>(regs: I) -> RegSet {
        let mut set = RegSet::EMPTY;
        for reg in regs {
            set.insert(reg);
        }
        set
    }
}

impl BitAnd for RegSet {
    type Output = RegSet;

    #[inline]
    fn bitand(self, other: RegSet) -> RegSet {
        RegSet(array::from_fn(|chunk| self.0[chunk] & other.0[chunk]))
    }
}

impl BitAndAssign for RegSet {
    #[inline]
    fn bitand_assign(&mut self, other: RegSet) {
        *self = *self & other;
    }
}

impl BitOr for RegSet {
    type Output = RegSet;

    #[inline]
    fn bitor(self, other: RegSet) -> RegSet {
        RegSet(array::from_fn(|chunk| self.0[chunk] | other.0[chunk]))
    }
}

impl BitOrAssign for RegSet {
    #[inline]
    fn bitor_assign(&mut self, other: RegSet) {
        *self = *self | other;
    }
}

impl BitXor for RegSet {
    type Output = RegSet;

    #[inline]
    fn bitxor(self, other: RegSet) -> RegSet {
        RegSet(array::from_fn(|chunk| self.0[chunk] ^ other.0[chunk]))
    }
}

impl Not for RegSet {
    type Output = RegSet;

    #[inline]
    fn not(self) -> RegSet {
        RegSet(self.0.map(|chunk| !chunk))
    }
}
