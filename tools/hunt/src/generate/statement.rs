//! Chooses each statement's kind, and makes those that are neither control flow nor a single access to memory.

use super::expression::Room;
use super::scope::{Company, Scope};
use super::{Generator, Spread};
use crate::operation::{Elementwise, FloatOp, IntOp};
use crate::program::{BASE_ALIGN, Handover, Memory, Place, SLICE_BYTES, SOURCE_STRIDE, StackArray, Statement};
use crate::types::Type;

/// The input has room for this many different contents of stack arrays.
const ARRAY_SOURCES: usize = 16;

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
    Matrix,
    Call,
    Handover,
    Lifetime,
}

impl Kind {
    /// The kinds that any program may draw from. The others are added to some programs.
    pub const COMMON: &[Kind] = {
        use Kind::*;
        &[
            Report, Report, Store, Store, Reload, Reload, Block, Atomic, Exchange, If, If, If, Loop, Loop, Tangle,
            Jump, Jump, Partial, Hint,
        ]
    };
}

impl Generator<'_> {
    pub(super) fn statement(&mut self, scope: &Scope) -> Statement {
        self.budget = self.budget.saturating_sub(1);
        let is_in_region = !scope.frames.is_empty();
        if is_in_region && self.random.percent(20) {
            return self.jump(scope);
        }
        let is_everyone = self.company == Company::Everyone;
        match self.random.pick(&self.palette.kinds) {
            Kind::Report => self.report_anything(),
            Kind::Store => self.store(),
            Kind::Reload => self.reload(),
            Kind::Block => self.block_operation(),
            Kind::Atomic => self.atomic(),
            Kind::Hint => Statement::Hint(self.random.next() as usize),
            Kind::Exchange if is_everyone => self.exchange(),
            Kind::Handover if is_everyone => self.handover(scope),
            Kind::Matrix if is_everyone => self.matrix_statement().unwrap_or_else(|| self.assignment()),
            Kind::If if scope.may_nest() => self.nested(scope, Self::conditional),
            Kind::Loop if scope.may_nest() => self.nested(scope, Self::simple_loop),
            Kind::Tangle if scope.may_nest() => self.nested(scope, Self::tangle),
            Kind::Partial if scope.may_nest() => self.nested(scope, Self::partly_defined),
            Kind::Call if scope.may_nest() => self.nested(scope, Self::call),
            Kind::Lifetime if scope.may_nest() => self.lifetime(&scope.deeper()),
            Kind::Jump if is_in_region => self.jump(scope),
            Kind::Jump if scope.may_return && self.random.percent(30) => self.jump(scope),
            _ => self.assignment(),
        }
    }

    /// One to three statements.
    pub(super) fn body(&mut self, scope: &Scope) -> Vec<Statement> {
        let count = self.random.within(1..=3).min(self.budget + 1);
        let mut body = Vec::new();
        for _ in 0..count {
            body.push(if self.budget == 0 { self.assignment() } else { self.statement(scope) });
        }
        body
    }

    /// A body with this chance in percent, and otherwise nothing.
    pub(super) fn optional_body(&mut self, chance: usize, scope: &Scope) -> Vec<Statement> {
        if self.random.percent(chance) { self.body(scope) } else { Vec::new() }
    }

    fn assignment(&mut self) -> Statement {
        let declared = self.random.pick(&self.assignable);
        let ty = declared.ty;
        if self.random.percent(15) {
            // Bare copies and constants make phis that swap.
            return Statement::Assign(declared.variable, self.operand(ty, Room::leaf(declared.spread)));
        }
        let new = self.any_expr(ty, declared.spread);
        // Mixing with the old value keeps earlier mistakes visible.
        let mix = if ty.is_float() && self.random.percent(20) {
            Elementwise::Float(FloatOp::Add)
        } else if !ty.is_float() && self.random.percent(50) {
            Elementwise::Int(self.random.pick(&[IntOp::Add, IntOp::Xor]))
        } else {
            return Statement::Assign(declared.variable, new);
        };
        let old = self.program.read(declared.variable);
        Statement::Assign(declared.variable, self.each(ty, mix, vec![old, new]))
    }

    fn report_anything(&mut self) -> Statement {
        let ty = self.any_type();
        let spread = self.any_spread();
        let value = self.any_expr(ty, spread);
        self.report(value)
    }

    fn handover(&mut self, scope: &Scope) -> Statement {
        let declared = self.random.pick(&self.assignable);
        let from = self.others_place(declared.ty);
        self.with_company(Company::Unknown, |this| {
            let mut work = this.optional_body(50, &scope.deeper().sealed());
            let own = Place { node: this.program.new_node(), owner: None, ..from.clone() };
            work.push(Statement::Store(own, this.any_expr(declared.ty, Spread::Divergent)));
            let flag = if this.random.percent(50) { Some(this.reserve_output(Type::I32.bytes())) } else { None };
            Statement::Handover(Handover {
                first_produce: this.random.percent(50),
                work,
                flag,
                variable: declared.variable,
                value: this.load_from(from, declared.ty),
                device_scope: this.random.percent(50),
                by_fences: this.random.percent(50),
                consumers_come_first: this.random.percent(50),
                looks_divergent: this.random.percent(25),
            })
        })
    }

    /// A body that has a stack array to itself. Some of the array is reported at the end, so an overlap shows.
    fn lifetime(&mut self, scope: &Scope) -> Statement {
        let array = self.closed_array();
        let outer_writable = self.writable.clone();
        self.writable.extend([Memory::Array(array); 2]);
        self.open_arrays.push(array);
        let mut body = self.body(scope);
        let ty = self.any_type();
        let mut place = self.place(Memory::Array(array), ty.bytes(), &[], Room::leaf(Spread::Divergent));
        // A volatile access keeps the array out of registers.
        place.volatile = self.random.percent(60);
        let contents = self.load_from(place, ty);
        body.push(self.report(contents));
        self.open_arrays.pop();
        self.writable = outer_writable;
        Statement::Lifetime { array, body }
    }

    /// A new stack array, or one whose earlier lifetime is over.
    fn closed_array(&mut self) -> usize {
        let count = self.program.arrays.len();
        let earlier = self.random.below(count);
        if earlier < count && !self.open_arrays.contains(&earlier) && self.random.percent(30) {
            return earlier;
        }
        self.program.arrays.push(StackArray {
            bytes: SLICE_BYTES + self.random.pick(&[0, 0, 4, 32, 160]),
            align: BASE_ALIGN * self.random.pick(&[1, 1, 2, 4]),
            source: (count + 1) % ARRAY_SOURCES * SOURCE_STRIDE,
        });
        count
    }
}
