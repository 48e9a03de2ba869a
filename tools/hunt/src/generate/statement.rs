//! Makes statements and control flow.
//!
//! LLVM IR does not say where lanes meet again after arbitrary jumps. So lane operations and barriers appear only
//! inside *plain* conditionals and loops, which no jump leaves, and never after a return.

use super::expression::Room;
use super::{Generator, Spread, values};
use crate::operation::{Cast, Elementwise, FloatOp, IntOp, IntTest};
use crate::program::{Call, Counting, Expr, ExprKind, Handover, Place, Region, Shape, Statement, Target, Variable};
use crate::types::{Scalar, Type};

const DEEPEST_NESTING: usize = 4;
/// The most times that nested loops may run a statement, roughly.
const MOST_REPEATS: usize = 12;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    Assign,
    Report,
    Store,
    Reload,
    Block,
    Atomic,
    Exchange,
    If,
    Loop,
    Tangle,
    Jump,
    Partial,
    Hint,
    /// Only where the processor has the instruction, so not among [`Kind::ALL`].
    Matrix,
    /// Only where the target has functions.
    Call,
    /// Only where a work-group has several waves.
    Handover,
}

impl Kind {
    pub const ALL: &[Kind] = {
        use Kind::*;
        &[
            Report, Report, Store, Store, Reload, Reload, Block, Atomic, Exchange, If, If, If, Loop, Loop, Tangle,
            Jump, Jump, Partial, Hint,
        ]
    };
}

/// A region that jumps may name.
#[derive(Clone, Copy)]
struct Frame {
    counter: Variable,
    part: usize,
    end: usize,
}

/// Where a statement is.
#[derive(Clone)]
pub(super) struct Scope {
    frames: Vec<Frame>,
    may_return: bool,
    nesting: usize,
    repeats: usize,
}

impl Scope {
    pub fn kernel() -> Scope {
        Scope { frames: Vec::new(), may_return: true, nesting: 0, repeats: 1 }
    }
}

impl Generator<'_> {
    pub(super) fn statement(&mut self, scope: &mut Scope) -> Statement {
        self.budget = self.budget.saturating_sub(1);
        let may_nest = scope.nesting < DEEPEST_NESTING;
        let kind = if !scope.frames.is_empty() && self.random.percent(20) {
            Kind::Jump
        } else {
            self.random.pick(&self.kinds)
        };
        match kind {
            Kind::Report => {
                let (ty, spread) = (self.any_type(), self.any_spread());
                let value = self.any_expr(ty, spread);
                self.report(value)
            }
            Kind::Store => self.store(),
            Kind::Reload => self.reload(),
            Kind::Block => self.block_operation(),
            Kind::Atomic => self.atomic(),
            Kind::Exchange if self.is_everyone => self.exchange(),
            Kind::Handover if self.is_everyone => self.handover(scope),
            Kind::Matrix if self.is_everyone => self.matrix_statement().unwrap_or_else(|| self.assignment()),
            Kind::Hint => Statement::Hint(self.random.below(64)),
            Kind::If if may_nest => self.nested(scope, Self::conditional),
            Kind::Loop if may_nest => self.nested(scope, Self::simple_loop),
            Kind::Tangle if may_nest => self.nested(scope, Self::tangle),
            Kind::Partial if may_nest => self.nested(scope, Self::partly_defined),
            Kind::Call if may_nest => self.nested(scope, Self::call),
            Kind::Jump if !scope.frames.is_empty() || (scope.may_return && self.random.percent(30)) => self.jump(scope),
            _ => self.assignment(),
        }
    }

    fn assignment(&mut self) -> Statement {
        let (variable, spread) = self.random.pick(&self.assignable);
        let ty = self.program.variables[variable];
        if self.random.percent(15) {
            // Bare copies and constants make phis that swap.
            return Statement::Assign(variable, self.operand(ty, Room { spread, depth: 0 }));
        }
        let (old, new) = (self.program.expr(ty, ExprKind::Variable(variable)), self.any_expr(ty, spread));
        // Mixing with the old value keeps earlier mistakes visible.
        let mix = match ty.is_float() {
            true => Elementwise::Float(FloatOp::Add),
            false => Elementwise::Int(self.random.pick(&[IntOp::Add, IntOp::Xor])),
        };
        let is_mixed = self.random.percent(if ty.is_float() { 20 } else { 50 });
        Statement::Assign(variable, if is_mixed { self.each(ty, mix, vec![old, new]) } else { new })
    }

    fn body(&mut self, scope: &mut Scope) -> Vec<Statement> {
        let count = self.random.within(1..=3).min(self.budget + 1);
        (0..count).map(|_| if self.budget == 0 { self.assignment() } else { self.statement(scope) }).collect()
    }

    /// Decides whether a construct is plain, and has `make` make it with conditions of the given spread.
    fn nested(&mut self, scope: &Scope, make: fn(&mut Self, &mut Scope, Spread) -> Statement) -> Statement {
        let (mut inner, outer) =
            (Scope { nesting: scope.nesting + 1, ..scope.clone() }, (self.is_converged, self.is_everyone));
        let wants_plain = self.uses_lanes
            || self.program.has_matrices
            || self.kinds.iter().any(|kind| matches!(kind, Kind::Exchange | Kind::Handover));
        let mut spread = self.any_spread();
        if self.is_converged && wants_plain && self.random.percent(70) {
            inner.may_return = false;
            if spread == Spread::Mostly && self.random.percent(60) {
                spread = Spread::Uniform;
            }
            self.is_everyone &= spread == Spread::Uniform;
        } else {
            (self.is_converged, self.is_everyone) = (false, false);
        }
        let statement = make(self, &mut inner, spread);
        let mut returns = false;
        statement.walk(&mut |inner| returns |= inner.targets().contains(&Target::Return));
        (self.is_converged, self.is_everyone) = if returns { (false, false) } else { outer };
        statement
    }

    /// Random comparisons mostly go one way, so half of the conditions test a bit.
    fn condition(&mut self, spread: Spread) -> Expr {
        let room = Room { spread, depth: self.random.below(2) };
        match self.random.below(6) {
            0 => self.expr(Type::BOOL, room),
            1 | 2 => self.comparison(Type::BOOL, room),
            3 if spread == Spread::Divergent => {
                // Whole waves, and halves of them, go one way.
                let bound = self.random.pick(&[1, 7, 16, 32, 33, 64]);
                let operands =
                    vec![self.program.expr(Type::I32, ExprKind::ItemId), self.program.splat(Type::I32, bound)];
                let test = self.random.pick(IntTest::ALL);
                self.each(Type::BOOL, Elementwise::IntTest(test), operands)
            }
            _ => {
                let (value, bit) = (self.expr(Type::I32, room), self.random.below(4));
                let shifted = self.int_with(IntOp::LShr, value, bit as u128);
                self.convert(Cast::Trunc, shifted, Scalar::Int(1))
            }
        }
    }

    fn conditional(&mut self, scope: &mut Scope, spread: Spread) -> Statement {
        let (condition, then) = (self.condition(spread), self.body(scope));
        let otherwise = if self.random.percent(50) { self.body(scope) } else { Vec::new() };
        Statement::If { condition, then, otherwise }
    }

    fn handover(&mut self, scope: &Scope) -> Statement {
        let (variable, _) = self.random.pick(&self.assignable);
        let ty = self.program.variables[variable];
        let from = self.others_place(ty);
        let outer = (self.is_converged, self.is_everyone);
        (self.is_converged, self.is_everyone) = (false, false);
        let mut inner = Scope { frames: Vec::new(), may_return: false, nesting: scope.nesting + 1, ..*scope };
        let mut work = if self.random.percent(50) { self.body(&mut inner) } else { Vec::new() };
        let own = Place { node: self.program.new_node(), owner: None, ..from.clone() };
        work.push(Statement::Store(own, self.any_expr(ty, Spread::Divergent)));
        (self.is_converged, self.is_everyone) = outer;
        Statement::Handover(Handover {
            first_produce: self.random.percent(50),
            work,
            flag: self.random.percent(50).then(|| self.reserve_output(Type::I32.bytes())),
            variable,
            value: self.load_from(from, ty),
            manner: self.random.next() as usize,
        })
    }

    fn call(&mut self, scope: &mut Scope, spread: Spread) -> Statement {
        (scope.frames, scope.may_return) = (Vec::new(), false);
        let shape = match self.random.below(4) {
            0 if self.abilities.calls.indirect => Shape::Indirect { condition: self.condition(spread) },
            1 if self.abilities.calls.recursive && scope.repeats <= MOST_REPEATS => {
                let (depth, level) = (self.source(Type::I32, spread), self.program.new_variable(Type::I32));
                self.readable.push((level, Spread::Mostly));
                scope.repeats *= Shape::DEEPEST as usize + 1;
                Shape::Recursive { level, depth }
            }
            _ => Shape::Plain,
        };
        let parts = [self.body(scope), if self.random.percent(70) { self.body(scope) } else { Vec::new() }];
        let (node, variables) = (self.program.new_node(), self.program.variables.len());
        Statement::Call(Call { node, shape, parts, variables, manner: self.random.next() })
    }

    fn empty_region(&mut self, scope: &mut Scope) -> Region {
        let counter = self.program.new_variable(Type::I32);
        self.readable.push((counter, Spread::Mostly));
        let limit = self.random.within(1..=(MOST_REPEATS / scope.repeats).clamp(1, 4));
        scope.repeats *= limit + 1;
        let counting = if self.random.percent(50) { self.counting() } else { Counting::UPWARD };
        Region { counter, limit, counting, repeats: false, parts: Vec::new() }
    }

    fn counting(&mut self) -> Counting {
        let (first, step) = (self.random.pick(&[0, 1, -1, -3, 5, 64]), self.random.pick(&[1, 1, -1, 2, -4, 3, 256]));
        let test = match step {
            ..0 => IntTest::Sgt,
            _ if first >= 0 && self.random.percent(50) => IntTest::Ult,
            _ => IntTest::Slt,
        };
        Counting { first, step, test, tests_next: self.random.percent(60) }
    }

    /// A value that is poison except under a condition, and is later used under the same.
    fn partly_defined(&mut self, scope: &mut Scope, spread: Spread) -> Statement {
        let ty = self.any_type();
        let [flag, partial, counter] = [Type::BOOL, ty, Type::I32].map(|ty| self.program.new_variable(ty));
        let (condition, value_spread) = (self.condition(spread), self.any_spread());
        let define = Statement::Assign(partial, self.any_expr(ty, value_spread));
        let value = self.program.expr(ty, ExprKind::Variable(partial));
        let [define, report] = [define, self.report(value)].map(|statement| {
            let condition = self.program.expr(Type::BOOL, ExprKind::Variable(flag));
            Statement::If { condition, then: vec![statement], otherwise: Vec::new() }
        });
        let opening = vec![Statement::Forget(partial), Statement::Assign(flag, condition), define];
        let parts = vec![[opening, self.body(scope), vec![report]].concat()];
        Statement::Region(Region { counter, limit: 0, counting: Counting::UPWARD, repeats: false, parts })
    }

    fn simple_loop(&mut self, scope: &mut Scope, spread: Spread) -> Statement {
        let mut region = Region { repeats: self.random.percent(25), ..self.empty_region(scope) };
        let counter = region.counter;
        if !self.is_converged {
            scope.frames.push(Frame { counter, part: 0, end: 1 });
        }
        let mut body = self.body(scope);
        // A counter that other jumps step too could pass its limit.
        let mut continues = false;
        let start = Target::Part { counter, part: 0 };
        body.iter().for_each(|statement| statement.walk(&mut |inner| continues |= inner.targets().contains(&start)));
        if !continues && self.random.percent(30) {
            region.counting.test = IntTest::Ne;
        }
        if !region.repeats {
            let condition = match self.random.below(4) {
                0 => self.program.splat(Type::BOOL, 1),
                1 => self.condition(spread),
                _ => {
                    (region.counting.first, region.counting.step, region.counting.test) = (0, 1, IntTest::Slt);
                    let (trips, done) =
                        (self.source(Type::I32, spread), self.program.expr(Type::I32, ExprKind::Variable(counter)));
                    let trips = self.int_with(IntOp::And, trips, 3);
                    self.each(Type::BOOL, Elementwise::IntTest(IntTest::Ult), vec![done, trips])
                }
            };
            body.push(Statement::Jump { condition, before: Vec::new(), target: start });
        }
        region.parts.push(body);
        Statement::Region(region)
    }

    /// A few parts with jumps in any direction.
    fn tangle(&mut self, scope: &mut Scope, _: Spread) -> Statement {
        (self.is_converged, self.is_everyone) = (false, false);
        let (mut region, end) = (self.empty_region(scope), self.random.within(2..=5));
        for part in 0..end {
            scope.frames.push(Frame { counter: region.counter, part, end });
            let mut body = if self.random.percent(80) { self.body(scope) } else { Vec::new() };
            match self.random.below(10) {
                0..=3 if part == 0 => body.push(self.switch(scope)),
                0..=7 => body.push(self.jump(scope)),
                _ => {}
            }
            region.parts.push(body);
            scope.frames.pop();
        }
        Statement::Region(region)
    }

    fn target(&mut self, scope: &Scope, may_go_back: bool) -> Target {
        let frame = match scope.frames.last() {
            Some(_) if scope.may_return && self.random.percent(6) => return Target::Return,
            Some(&innermost) if self.random.percent(70) => innermost,
            Some(_) => self.random.pick(&scope.frames),
            None => return Target::Return,
        };
        let first = if may_go_back { 0 } else { frame.part + 1 };
        Target::Part { counter: frame.counter, part: self.random.within(first..=frame.end) }
    }

    fn jump(&mut self, scope: &mut Scope) -> Statement {
        if !scope.frames.is_empty() && self.random.percent(10) {
            return self.switch(scope);
        }
        (self.is_converged, self.is_everyone) = (false, false);
        let (target, spread) = (self.target(scope, true), self.any_spread());
        let condition = self.condition(spread);
        let has_body = scope.nesting < DEEPEST_NESTING && self.random.percent(40);
        let before =
            if has_body { self.body(&mut Scope { nesting: scope.nesting + 1, ..scope.clone() }) } else { Vec::new() };
        Statement::Jump { condition, before, target }
    }

    fn switch(&mut self, scope: &Scope) -> Statement {
        let ty = self.random.pick_where(&self.types, |ty| ty.len == 1 && !ty.is_float()).unwrap_or(Type::I32);
        let (spread, is_dense) = (self.any_spread(), self.random.percent(70));
        let mut value = self.expr(ty, Room { spread, depth: 0 });
        if is_dense {
            value = self.int_with(IntOp::And, value, 7);
        }
        let mut cases: Vec<(u128, Target)> = Vec::new();
        for _ in 0..self.random.within(1..=6) {
            let case = if is_dense {
                self.random.below(8) as u128 & ty.element.mask()
            } else {
                values::value(self.random, ty.element)
            };
            if cases.iter().all(|&(other, _)| other != case) {
                cases.push((case, self.target(scope, false)));
            }
        }
        Statement::Switch { value, cases }
    }
}
