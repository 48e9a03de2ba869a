//! Makes a hoard: so many live uniform values that, under low register limits, spilled SGPRs must go on to scratch.
//!
//! Each value comes from the one before, and they are summed up from the last to the first. So all are live at once,
//! however the compiler moves the code.

use super::scope::Scope;
use super::{Generator, Spread};
use crate::operation::{CrossLane, IntOp, Op};
use crate::program::{Region, Statement, Variable};
use crate::types::Type;

/// How many VGPRs it would take to give each value a lane.
const VGPRS_OF_LANES: std::ops::RangeInclusive<usize> = 6..=14;
/// A wider variable would raise the register limits.
const WIDEST_BYTES: usize = 16;

impl Generator<'_> {
    pub(super) fn prepare_hoard(&mut self) {
        self.palette.types.retain(|ty| ty.bytes() <= WIDEST_BYTES);
        self.program.wants_few_registers = true;
        // Every function would have a slot for each value of the hoard.
        self.program.style.on_stack = false;
    }

    /// No jump may leave `scope`.
    pub(super) fn hoard(&mut self, scope: &Scope) -> Statement {
        let wave_size = self.abilities.processor.expect("only AMDGPU has SGPRs").wave_size;
        let count = wave_size * self.random.within(VGPRS_OF_LANES);
        let hoard: Vec<Variable> = (0..count).map(|_| self.program.new_variable(Type::I32)).collect();
        self.unpassed.extend(&hoard);

        let mut body = self.fill_hoard(&hoard);
        // Storing the last value keeps the compiler from making any of them later.
        let last = self.program.read(hoard[count - 1]);
        body.push(self.report(last));
        if self.random.percent(50) {
            body.push(self.loop_over_hoard(&hoard, scope));
        } else {
            body.extend(self.work_beside_hoard(scope));
        }
        body.extend(self.sum_hoard(&hoard));
        Statement::Region(Region { parts: vec![body], ..self.forward_region() })
    }

    fn fill_hoard(&mut self, hoard: &[Variable]) -> Vec<Statement> {
        // A callee cannot tell that what it is passed is uniform.
        let seed = self.source(Type::I32, Spread::Uniform);
        let first = self.program.apply(Type::I32, Op::CrossLane(CrossLane::First), vec![seed]);
        let mut statements = vec![Statement::Assign(hoard[0], first)];
        for index in 1..hoard.len() {
            // Additions and exclusive ors alternate, so that no two fold into one.
            let op = if index % 2 == 0 { IntOp::Add } else { IntOp::Xor };
            let previous = self.program.read(hoard[index - 1]);
            let constant = self.random.next().into();
            statements.push(Statement::Assign(hoard[index], self.int_with(op, previous, constant)));
        }
        statements
    }

    /// Ordinary statements, often with a call among them.
    fn work_beside_hoard(&mut self, scope: &Scope) -> Vec<Statement> {
        let mut body = self.body(&scope.deeper());
        if self.random.percent(70) {
            body.push(self.nested(scope, Self::call));
        }
        body
    }

    /// A uniform loop that changes some of the values, so that they have phis.
    fn loop_over_hoard(&mut self, hoard: &[Variable], scope: &Scope) -> Statement {
        let region = self.counted_region(2);
        let mut body = self.work_beside_hoard(&scope.repeated(region.limit));
        for _ in 0..self.random.within(1..=60) {
            let changed = self.random.pick(hoard);
            let old = self.program.read(changed);
            let other = self.program.read(self.random.pick(hoard));
            let new = if self.random.percent(30) { other } else { self.int(IntOp::Add, old, other) };
            body.push(Statement::Assign(changed, new));
        }
        Statement::Region(Region { repeats: true, parts: vec![body], ..region })
    }

    fn sum_hoard(&mut self, hoard: &[Variable]) -> Vec<Statement> {
        let sum = self.declare(Type::I32, Spread::Mostly).variable;
        let mut statements = Vec::new();
        for (index, &variable) in hoard.iter().enumerate().rev() {
            let op = if index % 2 == 0 { IntOp::Sub } else { IntOp::Xor };
            let so_far = self.program.read(sum);
            let value = self.program.read(variable);
            statements.push(Statement::Assign(sum, self.int(op, so_far, value)));
        }
        statements
    }
}
