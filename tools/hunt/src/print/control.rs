//! Prints statements, and the control flow among them.

use super::blocks::Label;
use super::expression::{poison, splat};
use super::{Printer, Value};
use crate::program::{Expr, Region, Statement, SwitchCase, Target, Variable};
use crate::types::Type;

/// A region that is being printed.
pub(super) struct OpenRegion<'p> {
    region: &'p Region,
    /// The part that is being printed.
    part: usize,
    /// The label of each part, and then that of the end.
    labels: Vec<Label>,
}

/// For each part of a region, whether a backward edge leads to it.
fn headers(region: &Region) -> Vec<bool> {
    let mut is_header = vec![false; region.parts.len()];
    is_header[0] = region.repeats;
    for (from, body) in region.parts.iter().enumerate() {
        for target in body.iter().flat_map(Statement::targets) {
            if let Some(to) = region.part_of(target)
                && to <= from
            {
                is_header[to] = true;
            }
        }
    }
    is_header
}

impl<'p> Printer<'p> {
    pub(super) fn body(&mut self, body: &'p [Statement]) {
        for statement in body {
            self.statement(statement);
        }
    }

    fn statement(&mut self, statement: &'p Statement) {
        match statement {
            Statement::Assign(variable, value) => self.assign(*variable, value),
            Statement::Forget(variable) => self.write(*variable, poison(self.program.variables[*variable])),
            Statement::Hint(choice) => self.hint(*choice),
            Statement::Store(place, value) => self.store(place, value),
            Statement::Copy { to, from, length, most } => self.copy(to, from, length, *most),
            Statement::Fill { to, byte, length, most } => self.fill(to, byte, length, *most),
            Statement::Atomic { op, place, value, expected, old } => {
                let result = self.atomic(*op, place, value, expected);
                if let Some(variable) = old {
                    self.write(*variable, result);
                }
            }
            Statement::Accumulate(total, value) => self.accumulate(*total, value),
            Statement::Exchange(variable, value) => {
                self.barrier();
                self.assign(*variable, value);
                self.barrier();
            }
            Statement::Handover(handover) => self.hand_over(handover),
            Statement::Lifetime { array, body } => {
                self.start_lifetime(*array);
                self.body(body);
                self.end_lifetime(*array);
            }
            Statement::If { condition, then, otherwise } => self.conditional(condition, then, otherwise),
            Statement::Region(region) => self.region(region, &statement.assigned()),
            Statement::Call(call) => self.outline(call, &statement.assigned()),
            Statement::Jump { condition, before, target } => self.jump(condition, before, *target),
            Statement::Switch { value, cases } => {
                let default = self.new_label();
                self.switch(value, cases, default);
                self.enter(default);
            }
        }
    }

    fn conditional(&mut self, condition: &Expr, then: &'p [Statement], otherwise: &'p [Statement]) {
        let condition = self.expr(condition);
        let join = self.new_label();
        let then_label = self.new_label();
        let otherwise_label = if otherwise.is_empty() { join } else { self.new_label() };
        self.branch(&condition, then_label, otherwise_label);
        self.arm(then_label, then, join);
        if !otherwise.is_empty() {
            self.arm(otherwise_label, otherwise, join);
        }
        self.enter(join);
    }

    /// Prints a body that starts at one label and then goes to another.
    fn arm(&mut self, start: Label, body: &'p [Statement], next: Label) {
        self.enter(start);
        self.body(body);
        self.goto(next);
    }

    fn region(&mut self, region: &'p Region, assigned: &[Variable]) {
        let end = region.parts.len();
        let labels: Vec<Label> = (0..=end).map(|_| self.new_label()).collect();
        let is_header = headers(region);
        self.write(region.counter, splat(Type::I32, region.counting.after(0)));
        self.goto(labels[0]);
        let depth = self.regions.len();
        self.regions.push(OpenRegion { region, part: 0, labels: labels.clone() });
        for (part, body) in region.parts.iter().enumerate() {
            self.regions[depth].part = part;
            if is_header[part] && !self.program.style.on_stack {
                self.enter_header(labels[part], assigned);
            } else {
                self.enter(labels[part]);
            }
            if region.repeats && part == 0 {
                let stays = self.count(region);
                let inside = self.new_label();
                self.branch(&stays, inside, labels[end]);
                self.enter(inside);
            }
            self.part(body, region.target(region.after(part)));
        }
        self.regions.pop();
        self.enter(labels[end]);
    }

    /// Prints a part of a region. If nothing runs to its end and another edge leads to the `next`, it has none.
    fn part(&mut self, body: &'p [Statement], next: Target) {
        let next_label = self.label_of(next);
        match body.split_last() {
            Some((Statement::Jump { condition, before, target }, earlier))
                if condition.is_true() && !self.goes_back(*target) && self.is_reached(next_label) =>
            {
                self.body(earlier);
                self.body(before);
                let destination = self.label_of(*target);
                self.goto(destination);
            }
            Some((Statement::Switch { value, cases }, earlier))
                if self.has_dead_default(value) && cases.iter().any(|case| case.target == next) =>
            {
                self.body(earlier);
                let default = self.ending(|_| "unreachable".to_owned());
                self.switch(value, cases, default);
            }
            _ => {
                self.body(body);
                self.goto(next_label);
            }
        }
    }

    fn has_dead_default(&self, value: &Expr) -> bool {
        self.program.style.dead_ends && !self.facts[value.node].has_defaulted
    }

    /// Steps a region's counter, and tells whether it was below the limit.
    fn count(&mut self, region: &Region) -> Value {
        let counting = region.counting;
        let counter = self.read(region.counter);
        let next = self.emit(Type::I32, format_args!("add {counter}, {}", counting.step));
        self.write(region.counter, next.clone());
        let test = format!("icmp {}", counting.test.name());
        if counting.tests_next {
            self.test(&test, &next, &splat(Type::I32, counting.after(region.limit + 1)))
        } else {
            self.test(&test, &counter, &splat(Type::I32, counting.after(region.limit)))
        }
    }

    fn open_region(&self, counter: Variable) -> &OpenRegion<'p> {
        self.regions.iter().find(|open| open.region.counter == counter).expect("a jump is inside its region")
    }

    fn goes_back(&self, target: Target) -> bool {
        match target {
            Target::Part { counter, part } => part <= self.open_region(counter).part,
            Target::Return => false,
        }
    }

    fn label_of(&mut self, target: Target) -> Label {
        match target {
            Target::Part { counter, part } => self.open_region(counter).labels[part],
            Target::Return => self.ending(|_| "ret void".to_owned()),
        }
    }

    /// What may stand for a return that nobody reaches.
    fn dead_end(&mut self, choice: usize) -> Label {
        self.ending(|label| match choice % 3 {
            0 => "unreachable".to_owned(),
            1 => "call void @llvm.trap()\n  unreachable".to_owned(),
            _ => format!("br label %b{label}"),
        })
    }

    fn jump(&mut self, condition: &Expr, before: &'p [Statement], target: Target) {
        let mut taken = self.expr(condition);
        if let Target::Part { counter, .. } = target
            && self.goes_back(target)
        {
            let is_allowed = self.count(self.open_region(counter).region);
            taken = if condition.is_true() { is_allowed } else { self.binary("and", &is_allowed, &taken) };
        }
        let is_unused_return = target == Target::Return && !self.facts[condition.node].has_jumped;
        let destination = if is_unused_return && self.program.style.dead_ends {
            self.dead_end(condition.node)
        } else {
            self.label_of(target)
        };
        let next = self.new_label();
        if before.is_empty() {
            self.branch(&taken, destination, next);
        } else {
            let detour = self.new_label();
            self.branch(&taken, detour, next);
            self.arm(detour, before, destination);
        }
        self.enter(next);
    }

    fn switch(&mut self, value: &Expr, cases: &[SwitchCase], default: Label) {
        let value = self.expr(value);
        let mut table = String::new();
        for case in cases {
            let label = self.label_of(case.target);
            self.add_edge(label);
            table += &format!("\n    {}, label %b{label}", splat(value.ty, case.key));
        }
        self.line(format_args!("switch {value}, label %b{default} [{table} ]"));
        self.add_edge(default);
    }
}
