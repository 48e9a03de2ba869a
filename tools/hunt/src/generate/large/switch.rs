//! Makes switches with hundreds of cases.

use std::ops::RangeInclusive;

use super::dice::Dice;
use crate::generate::Generator;
use crate::generate::scope::{Frame, Scope};
use crate::operation::{Cast, IntOp};
use crate::program::{Expr, Region, Statement, SwitchCase};
use crate::types::Scalar;

const CASES: RangeInclusive<usize> = 100..=300;
/// The random bits from which a switch's value is picked.
const INDEX_BITS: u32 = 15;
/// The part that follows the switch, and so is its default.
const DEFAULT_PART: usize = 1;

/// What a switch is on, and the keys of its cases.
struct Selector {
    value: Expr,
    keys: Vec<u128>,
}

impl Generator<'_> {
    /// A region whose first part is the switch. Each other part is where some of its cases lead.
    pub(super) fn large_switch(&mut self, dice: &Dice, scope: &Scope) -> Statement {
        let mut region = self.forward_region();
        let Selector { value, keys } =
            if self.random.percent(25) { self.whole_type(dice) } else { self.evenly_spaced_keys(dice) };

        let mut cases = self.cases(&keys, &region, scope);
        let last_part = cases.iter().filter_map(|case| region.part_of(case.target)).max().unwrap_or(DEFAULT_PART);
        let end = last_part + 1;
        if self.random.percent(30) {
            self.random.shuffle(&mut cases);
        }
        region.parts.push(vec![Statement::Switch { value, cases }]);

        let fall_through_chance = self.random.pick(&[0, 0, 15, 70]);
        for part in DEFAULT_PART..end {
            let inner = scope.inside(Frame { counter: region.counter, part, end });
            let mut body = self.optional_step(50, dice, &inner);
            if self.random.percent(80) {
                body.push(self.mark_trail(dice));
            }
            if !self.random.percent(fall_through_chance) {
                let target = if self.random.percent(6) { self.way_out(scope) } else { region.target(end) };
                body.push(self.goto(target));
            }
            region.parts.push(body);
        }
        Statement::Region(region)
    }

    /// Gives each run of neighbouring keys a target, which is mostly a new part of the region.
    fn cases(&mut self, mut keys: &[u128], region: &Region, scope: &Scope) -> Vec<SwitchCase> {
        let longest_run = self.random.pick(&[1, 1, 4, 16]);
        // The first run may share the default's part.
        let mut next_part = DEFAULT_PART + self.random.below(2);
        let mut cases = Vec::new();
        while !keys.is_empty() {
            let length = self.random.within(1..=longest_run).min(keys.len());
            let target = match self.random.below(25) {
                0 => self.way_out(scope),
                1 | 2 => region.target(self.random.within(DEFAULT_PART..=next_part)),
                _ => {
                    next_part += 1;
                    region.target(next_part - 1)
                }
            };
            cases.extend(keys[..length].iter().map(|&key| SwitchCase { key, target }));
            keys = &keys[length..];
        }
        cases
    }

    /// Every value of a narrow type has a case.
    fn whole_type(&mut self, dice: &Dice) -> Selector {
        let ty = Scalar::Int(self.random.pick(&[7, 8, 8]));
        let bits = self.random_bits(dice, ty.bits());
        Selector { value: self.convert(Cast::Trunc, bits, ty), keys: (0..=ty.mask()).collect() }
    }

    /// The keys are `first + index * stride`, which may wrap. Some indices may have no case.
    fn evenly_spaced_keys(&mut self, dice: &Dice) -> Selector {
        let ty = Scalar::Int(self.random.pick(&[16, 32, 32, 32, 64]));
        let count = self.random.within(CASES) as u128;
        let first = self.random.pick(&[0, 0, 1, 1000, ty.mask() - 50, ty.sign_bit() - 50]);
        // An odd stride never gives one key twice, however it wraps.
        let scattering = u128::from(self.random.next() | 1);
        let stride = self.random.pick(&[1, 1, 1, 3, 64, scattering]);
        let hole_chance = self.random.pick(&[0, 0, 20]);
        let mut keys = Vec::new();
        let mut indices = 0;
        while (keys.len() as u128) < count {
            if !self.random.percent(hole_chance) {
                keys.push((first + indices * stride) & ty.mask());
            }
            indices += 1;
        }

        let beyond_the_keys = self.random.pick(&[0, 30]);
        let bits = self.random_bits(dice, INDEX_BITS);
        let index = self.int_with(IntOp::URem, bits, indices + beyond_the_keys);
        let cast = if ty.bits() < index.ty.bits() { Cast::Trunc } else { Cast::ZExt };
        let mut value = self.convert(cast, index, ty);
        value = self.int_with(IntOp::Mul, value, stride);
        value = self.int_with(IntOp::Add, value, first);
        Selector { value, keys }
    }
}
