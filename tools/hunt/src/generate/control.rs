//! Makes conditionals, loops and jumps, a few at a time.

use super::expression::Room;
use super::scope::{Company, Frame, Scope};
use super::{Generator, Spread, values};
use crate::operation::{Cast, IntOp, IntTest};
use crate::program::{Counting, Expr, Region, Statement, SwitchCase, Target};
use crate::types::{Scalar, Type};

/// The most times that nested loops may run a statement, roughly.
pub(super) const MOST_REPEATS: usize = 12;
/// A dense switch has its keys below this.
const DENSE_KEYS: usize = 8;

/// Where in its region a jump may land.
#[derive(Clone, Copy)]
pub(super) enum Landing {
    Later,
    Anywhere,
}

impl Generator<'_> {
    /// Decides whether a construct is plain, and has `make` make it with conditions of the given spread.
    pub(super) fn nested(&mut self, scope: &Scope, make: fn(&mut Self, &Scope, Spread) -> Statement) -> Statement {
        let mut inner = scope.deeper();
        let mut spread = self.any_spread();
        let mut company = Company::Unknown;
        let is_plain = self.company != Company::Unknown && self.palette.needs_company() && self.random.percent(70);
        if is_plain {
            inner.may_return = false;
            if spread == Spread::Mostly && self.random.percent(60) {
                spread = Spread::Uniform;
            }
            company = if spread == Spread::Uniform { self.company } else { Company::Known };
        }
        self.with_company(company, |this| make(this, &inner, spread))
    }

    /// Random comparisons mostly go one way, so half of the conditions test a bit.
    pub(super) fn condition(&mut self, spread: Spread) -> Expr {
        let room = Room { spread, depth: self.random.below(2) };
        match self.random.below(6) {
            0 => self.expr(Type::BOOL, room),
            1 | 2 => self.comparison(Type::BOOL, room),
            3 if spread == Spread::Divergent => {
                // Whole waves, and halves of them, go one way.
                let item = self.program.item_id();
                let test = self.random.pick(IntTest::ALL);
                let bound = self.random.pick(&[1, 7, 16, 32, 33, 64]);
                self.compare_with(test, item, bound)
            }
            _ => {
                let value = self.expr(Type::I32, room);
                let bit = self.random.below(4);
                let shifted = self.int_with(IntOp::LShr, value, bit as u128);
                self.convert(Cast::Trunc, shifted, Scalar::Int(1))
            }
        }
    }

    pub(super) fn conditional(&mut self, scope: &Scope, spread: Spread) -> Statement {
        let condition = self.condition(spread);
        let then = self.body(scope);
        let otherwise = self.optional_body(50, scope);
        Statement::If { condition, then, otherwise }
    }

    /// A value that is poison except under a condition, and is later used under the same.
    pub(super) fn partly_defined(&mut self, scope: &Scope, spread: Spread) -> Statement {
        let ty = self.any_type();
        let flag = self.program.new_variable(Type::BOOL);
        let partial = self.program.new_variable(ty);
        let under_flag = |this: &mut Self, statement| Statement::If {
            condition: this.program.read(flag),
            then: vec![statement],
            otherwise: Vec::new(),
        };

        let mut body = vec![Statement::Forget(partial), Statement::Assign(flag, self.condition(spread))];
        let value_spread = self.any_spread();
        let definition = Statement::Assign(partial, self.any_expr(ty, value_spread));
        body.push(under_flag(self, definition));
        body.extend(self.body(scope));
        let value = self.program.read(partial);
        let report = self.report(value);
        body.push(under_flag(self, report));
        Statement::Region(Region { parts: vec![body], ..self.forward_region() })
    }

    /// A region without parts so far, in which no backward jump succeeds.
    pub(super) fn forward_region(&mut self) -> Region {
        Region::new(self.program.new_variable(Type::I32))
    }

    /// A region without parts so far, whose counter expressions may read.
    pub(super) fn counted_region(&mut self, limit: usize) -> Region {
        let counter = self.declare(Type::I32, Spread::Mostly).variable;
        Region { limit, ..Region::new(counter) }
    }

    /// A region without parts so far, which goes back only as often as its scope can afford.
    fn small_region(&mut self, scope: &Scope) -> Region {
        let highest_limit = (MOST_REPEATS / scope.repeats).clamp(1, 4);
        let limit = self.random.within(1..=highest_limit);
        let counting = if self.random.percent(50) { self.counting() } else { Counting::UPWARD };
        Region { counting, ..self.counted_region(limit) }
    }

    fn counting(&mut self) -> Counting {
        let first = self.random.pick(&[0, 1, -1, -3, 5, 64]);
        let step = self.random.pick(&[1, 1, -1, 2, -4, 3, 256]);
        let test = if step < 0 {
            IntTest::Sgt
        } else if first >= 0 && self.random.percent(50) {
            IntTest::Ult
        } else {
            IntTest::Slt
        };
        Counting { first, step, test, tests_next: self.random.percent(60) }
    }

    /// A loop that is tested at its top or at its bottom.
    pub(super) fn simple_loop(&mut self, scope: &Scope, spread: Spread) -> Statement {
        let mut region = self.small_region(scope);
        region.repeats = self.random.percent(25);
        let mut inner = scope.repeated(region.limit + 1);
        if self.company == Company::Unknown {
            inner = inner.inside(Frame { counter: region.counter, part: 0, end: 1 });
        }
        let mut body = self.body(&inner);
        // A counter that other jumps step too could pass its limit without ever being equal to it.
        let start = region.target(0);
        let continues = body.iter().any(|statement| statement.targets().contains(&start));
        if !continues && self.random.percent(30) {
            region.counting.test = IntTest::Ne;
        }
        if !region.repeats {
            let condition = self.latch_condition(&mut region, spread);
            body.push(Statement::Jump { condition, before: Vec::new(), target: start });
        }
        region.parts.push(body);
        Statement::Region(region)
    }

    /// What decides, beside the counter's limit, whether a loop goes round again.
    fn latch_condition(&mut self, region: &mut Region, spread: Spread) -> Expr {
        match self.random.below(4) {
            0 => self.program.splat(Type::BOOL, 1),
            1 => self.condition(spread),
            _ => {
                region.counting = Counting { first: 0, step: 1, test: IntTest::Slt, ..region.counting };
                let noise = self.source(Type::I32, spread);
                let trips = self.int_with(IntOp::And, noise, 3);
                let done = self.program.read(region.counter);
                self.compare(IntTest::Ult, done, trips)
            }
        }
    }

    /// A few parts with jumps in any direction.
    pub(super) fn tangle(&mut self, scope: &Scope, _: Spread) -> Statement {
        self.company = Company::Unknown;
        let mut region = self.small_region(scope);
        let end = self.random.within(2..=5);
        for part in 0..end {
            let inner = scope.repeated(region.limit + 1).inside(Frame { counter: region.counter, part, end });
            let mut body = self.optional_body(80, &inner);
            match self.random.below(10) {
                0..=3 if part == 0 => body.push(self.switch(&inner)),
                0..=7 => body.push(self.jump(&inner)),
                _ => {}
            }
            region.parts.push(body);
        }
        Statement::Region(region)
    }

    fn target(&mut self, scope: &Scope, landing: Landing) -> Target {
        let Some(&innermost) = scope.frames.last() else { return Target::Return };
        if scope.may_return && self.random.percent(6) {
            return Target::Return;
        }
        let frame = if self.random.percent(70) { innermost } else { self.random.pick(&scope.frames) };
        self.target_in(frame, landing)
    }

    pub(super) fn target_in(&mut self, frame: Frame, landing: Landing) -> Target {
        let first = match landing {
            Landing::Later => frame.part + 1,
            Landing::Anywhere => 0,
        };
        Target::Part { counter: frame.counter, part: self.random.within(first..=frame.end) }
    }

    pub(super) fn jump(&mut self, scope: &Scope) -> Statement {
        self.company = Company::Unknown;
        if !scope.frames.is_empty() && self.random.percent(10) {
            return self.switch(scope);
        }
        let target = self.target(scope, Landing::Anywhere);
        let spread = self.any_spread();
        let condition = self.condition(spread);
        let before = if scope.may_nest() { self.optional_body(40, &scope.deeper()) } else { Vec::new() };
        Statement::Jump { condition, before, target }
    }

    fn switch(&mut self, scope: &Scope) -> Statement {
        let is_integer = |ty: Type| ty.len == 1 && !ty.is_float();
        let ty = self.random.pick_where(&self.palette.types, is_integer).unwrap_or(Type::I32);
        let spread = self.any_spread();
        let mut value = self.expr(ty, Room::leaf(spread));
        let is_dense = self.random.percent(70);
        if is_dense {
            value = self.int_with(IntOp::And, value, DENSE_KEYS as u128 - 1);
        }
        let mut cases: Vec<SwitchCase> = Vec::new();
        for _ in 0..self.random.within(1..=6) {
            let key = if is_dense {
                self.random.below(DENSE_KEYS) as u128 & ty.element.mask()
            } else {
                values::value(self.random, ty.element)
            };
            if cases.iter().all(|case| case.key != key) {
                cases.push(SwitchCase { key, target: self.target(scope, Landing::Later) });
            }
        }
        Statement::Switch { value, cases }
    }
}
