//! Random numbers that depend on nothing but the seed.

use std::ops::RangeInclusive;

/// Steele, Lea and Flood's SplitMix64.
pub(crate) struct Random(pub u64);

impl Random {
    pub fn next(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        mixed ^ (mixed >> 31)
    }

    pub fn wide(&mut self) -> u128 {
        (u128::from(self.next()) << u64::BITS) | u128::from(self.next())
    }

    pub fn below(&mut self, limit: usize) -> usize {
        ((u128::from(self.next()) * limit as u128) >> u64::BITS) as usize
    }

    pub fn within(&mut self, range: RangeInclusive<usize>) -> usize {
        range.start() + self.below(range.end() - range.start() + 1)
    }

    /// Gives true with this chance in a hundred.
    pub fn percent(&mut self, chance: usize) -> bool {
        self.below(100) < chance
    }

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }

    /// One of the choices that are `suitable`, if there is any.
    pub fn pick_where<T: Copy>(&mut self, choices: &[T], suitable: impl Fn(T) -> bool) -> Option<T> {
        let mut candidates = choices.iter().copied().filter(|&choice| suitable(choice));
        let index = self.below(candidates.clone().count());
        candidates.nth(index)
    }

    /// At least one of the choices, and about a third of them. A choice may come more than once.
    pub fn some<T: Copy>(&mut self, choices: &[T]) -> Vec<T> {
        let count = self.within(1..=choices.len().div_ceil(2));
        (0..count).map(|_| self.pick(choices)).collect()
    }

    pub fn shuffle<T>(&mut self, list: &mut [T]) {
        for last in 1..list.len() {
            list.swap(last, self.within(0..=last));
        }
    }

    /// A number below `limit` that is a multiple of eight with this chance in a hundred.
    pub fn bit_position(&mut self, limit: usize, whole_byte_chance: usize) -> usize {
        let position = self.below(limit);
        if self.percent(whole_byte_chance) { position - position % 8 } else { position }
    }
}
