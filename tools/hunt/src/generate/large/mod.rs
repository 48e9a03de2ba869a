//! Makes control flow by the hundred: cases, exits, returns and gotos.
//!
//! Ordinary conditions hold about half of the time, so no work-item would get far among so many branches. These
//! branches throw [`Dice`] instead, with odds that suit their number.

mod dice;
mod switch;

use std::ops::RangeInclusive;

use super::control::Landing;
use super::scope::{Company, Frame, Scope};
use super::{Abilities, Generator};
use crate::program::{Region, Shape, Statement, Target};
use crate::random::Random;
use dice::Dice;

/// How many branches a large statement has, unless it is a switch.
const BRANCHES: RangeInclusive<usize> = 100..=180;
/// How often a large loop goes round, unless a work-item leaves it.
const TRIPS: RangeInclusive<usize> = 2..=6;

#[derive(Clone, Copy)]
pub(super) enum Large {
    Flow(Flow),
    /// More uniform values are live than the lanes of the VGPRs can take.
    Hoard,
}

#[derive(Clone, Copy)]
pub(super) enum Flow {
    Switch,
    Exits,
    Returns,
    Gotos,
}

impl Large {
    pub fn random(random: &mut Random, abilities: Abilities) -> Large {
        if abilities.processor.is_some() && random.percent(12) {
            return Large::Hoard;
        }
        use Flow::*;
        Large::Flow(random.pick(&[Switch, Switch, Switch, Exits, Exits, Returns, Gotos, Gotos]))
    }
}

impl Generator<'_> {
    /// A large statement for the top level of the kernel. It may be in a callee.
    pub(super) fn large_statement(&mut self, large: Large) -> Statement {
        let is_in_callee = self.random.percent(35);
        let scope = if is_in_callee { Scope::kernel().sealed() } else { Scope::kernel() };
        let statement = match large {
            Large::Flow(flow) => self.with_company(Company::Unknown, |this| this.large_flow(flow, &scope)),
            Large::Hoard => self.hoard(&scope.sealed()),
        };
        if is_in_callee { self.call_of(Shape::Plain, [vec![statement], Vec::new()]) } else { statement }
    }

    /// A region of one part, so that there is always an end to jump to.
    fn large_flow(&mut self, flow: Flow, scope: &Scope) -> Statement {
        let region = self.forward_region();
        let scope = &scope.inside(Frame { counter: region.counter, part: 0, end: 1 });
        let mut body = Vec::new();
        let dice = &self.start_dice(&mut body);
        match flow {
            Flow::Switch => body.push(self.perhaps_in_loop(60, dice, scope, Self::large_switch)),
            Flow::Exits => body.push(self.perhaps_in_loop(40, dice, scope, Self::loop_with_exit_blocks)),
            Flow::Gotos => body.push(self.perhaps_in_loop(20, dice, scope, Self::gotos)),
            Flow::Returns => body.extend(self.returns(dice, scope, region.target(1))),
        }
        Statement::Region(Region { parts: vec![body], ..region })
    }

    /// What `make` makes, which is inside a loop with this chance in percent.
    fn perhaps_in_loop(
        &mut self,
        chance: usize,
        dice: &Dice,
        scope: &Scope,
        make: fn(&mut Self, &Dice, &Scope) -> Statement,
    ) -> Statement {
        if self.random.percent(chance) {
            Statement::Region(self.large_loop(dice, scope, |this, inner| vec![make(this, dice, inner)]))
        } else {
            make(self, dice, scope)
        }
    }

    /// A loop of two parts: a body that starts by rolling the dice, and a latch. A forward jump in it is therefore
    /// a `continue` or a `break`.
    fn large_loop(
        &mut self,
        dice: &Dice,
        scope: &Scope,
        make_body: impl FnOnce(&mut Self, &Scope) -> Vec<Statement>,
    ) -> Region {
        let trips = self.random.within(TRIPS);
        let region = self.counted_region(trips);
        let inner = scope.repeated(trips).inside(Frame { counter: region.counter, part: 0, end: 2 });
        let mut body = self.roll(dice);
        body.extend(make_body(self, &inner));
        let latch = self.optional_step(50, dice, &scope.repeated(trips));
        Region { repeats: true, parts: vec![body, latch], ..region }
    }

    /// A return, or a later part of any region around.
    fn way_out(&mut self, scope: &Scope) -> Target {
        if scope.may_return && self.random.percent(8) {
            return Target::Return;
        }
        let frame = self.random.pick(&scope.frames);
        self.target_in(frame, Landing::Later)
    }

    fn goto(&mut self, target: Target) -> Statement {
        Statement::Jump { condition: self.always(), before: Vec::new(), target }
    }

    /// A loop with many exits, followed by the blocks that some of them lead to.
    fn loop_with_exit_blocks(&mut self, dice: &Dice, scope: &Scope) -> Statement {
        let mut region = self.forward_region();
        let end = 1 + self.random.pick(&[0, 3, 12, 60]);
        let inner = scope.inside(Frame { counter: region.counter, part: 0, end });
        let mut exiting = self.large_loop(dice, &inner, |this, body_scope| this.exits(dice, body_scope));
        // Each backward jump steps the counter whenever a work-item passes it.
        let jumps = exiting.parts[0].iter().flat_map(Statement::targets);
        exiting.limit *= 1 + jumps.filter(|&target| target == exiting.target(0)).count();
        region.parts.push(vec![Statement::Region(exiting)]);
        while region.parts.len() < end {
            if self.random.percent(85) {
                let skip_the_rest = self.goto(region.target(end));
                region.parts.last_mut().expect("the loop is a part").push(skip_the_rest);
            }
            region.parts.push(vec![self.step(dice, scope)]);
        }
        Statement::Region(region)
    }

    /// The body of a loop that is full of breaks, continues and exits of several levels.
    fn exits(&mut self, dice: &Dice, scope: &Scope) -> Vec<Statement> {
        let own_loop = *scope.frames.last().expect("the body is in its loop");
        let count = self.random.within(BRANCHES);
        let own_latch_chance = self.random.pick(&[0, 0, 10]);
        let way_out_chance = self.random.pick(&[0, 30, 30, 80]);
        let own_code_chance = self.random.pick(&[0, 30, 100]);
        let mut body = Vec::new();
        for _ in 0..count {
            body.extend(self.optional_step(60, dice, scope));
            let target = if self.random.percent(own_latch_chance) {
                Target::Part { counter: own_loop.counter, part: 0 }
            } else if self.random.percent(way_out_chance) {
                self.way_out(scope)
            } else {
                self.target_in(own_loop, Landing::Later)
            };
            let condition = self.throw(dice, count);
            let before = self.optional_step(own_code_chance, dice, scope);
            body.push(Statement::Jump { condition, before, target });
        }
        body
    }

    /// A row of early returns. In a callee they lead to its `end`, where it gives its results.
    fn returns(&mut self, dice: &Dice, scope: &Scope, end: Target) -> Vec<Statement> {
        let target = if scope.may_return { Target::Return } else { end };
        let count = self.random.within(BRANCHES);
        let report_chance = self.random.pick(&[0, 50, 100]);
        let mut body = Vec::new();
        for _ in 0..count {
            body.push(self.step(dice, scope));
            let condition = self.throw(dice, count);
            let mut before = Vec::new();
            if self.random.percent(report_chance) {
                before.push(self.report_trail(dice));
            }
            body.push(Statement::Jump { condition, before, target });
        }
        body
    }

    /// Many parts that each end in a jump, so that many targets are pending at once.
    fn gotos(&mut self, dice: &Dice, scope: &Scope) -> Statement {
        let end = self.random.within(BRANCHES);
        let backward_chance = self.random.pick(&[0, 5, 30]);
        let reach = self.random.pick(&[4, 20, 60, end]);
        // The further jumps reach, the more rarely they are taken, so that a work-item visits many parts.
        let odds = 2 + reach / 8;
        // Each backward jump steps the counter whenever a work-item passes it. This allows about three passes.
        let mut region = self.counted_region(3 * end * backward_chance / 100);
        for part in 0..end {
            let inner = scope.repeated(3).inside(Frame { counter: region.counter, part, end });
            let mut body = self.optional_step(80, dice, &inner);
            let distance = self.random.within(1..=reach);
            if self.random.percent(backward_chance) {
                body.extend(self.roll(dice));
                let target = region.target((part + 1).saturating_sub(distance));
                body.push(Statement::Jump { condition: self.throw(dice, odds), before: Vec::new(), target });
            } else {
                let target = region.target(end.min(part + 1 + distance));
                let condition = if self.random.percent(3) { self.always() } else { self.throw(dice, odds) };
                let before = self.optional_step(15, dice, &inner);
                body.push(Statement::Jump { condition, before, target });
            }
            region.parts.push(body);
        }
        Statement::Region(region)
    }
}
