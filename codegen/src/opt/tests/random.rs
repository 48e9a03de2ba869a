//! A xorshift generator, and the choices that random programs are made of.

pub struct Random(u64);

impl Random {
    pub fn new(seed: u64) -> Self {
        Random((seed + 1).wrapping_mul(0x9E37_79B9_7F4A_7C15))
    }

    fn next(&mut self) -> u64 {
        self.0 ^= self.0 << 13;
        self.0 ^= self.0 >> 7;
        self.0 ^= self.0 << 17;
        self.0
    }

    pub fn below(&mut self, limit: usize) -> usize {
        (self.next() >> 16) as usize % limit
    }

    pub fn one_in(&mut self, chances: usize) -> bool {
        self.below(chances) == 0
    }

    pub fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())].clone()
    }

    /// Prefers the end of the list, which makes long chains.
    pub fn recent<T: Clone>(&mut self, choices: &[T]) -> T {
        let window = self.pick(&[1, 1, 2, 4, 100]);
        self.pick(&choices[choices.len().saturating_sub(window)..])
    }

    /// A number that is small, near a power of two, or anything.
    pub fn number(&mut self) -> u64 {
        let power = 1u64 << self.pick(&[1, 2, 3, 4, 7, 8, 15, 16, 30, 31, 32, 63]);
        let small = self.next() % 9;
        let any = self.next();
        self.pick(&[
            small,
            small,
            small,
            small.wrapping_neg(),
            power,
            power - 1,
            power.wrapping_neg(),
            power.wrapping_sub(small),
            any,
        ])
    }
}
