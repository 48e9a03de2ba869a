//! Prints a program as a kernel in LLVM IR, with its variables in SSA form.
//!
//! This file makes the blocks and phis. What differs between targets is in [`platform`].

mod amdgpu;
mod calls;
mod expression;
mod handover;
mod matrix;
mod memory;
mod platform;
pub(crate) mod spirv;

use std::fmt::{self, Write};
use std::rc::Rc;

use crate::evaluate::Facts;
use crate::program::{Call, Expr, Handover, Memory, Program, Region, Shape, Statement, Target, Variable};
use crate::setup::Setup;
use crate::types::Type;
use expression::{poison, splat};

pub(crate) fn kernel(name: &str, program: &Program, facts: &[Facts], setup: &Setup) -> String {
    let mut printer = Printer::new(name, program, facts, setup);
    printer.body(&program.body);
    printer.line(format_args!("ret void"));
    printer.opening() + &printer.blocks_text() + &printer.functions
}

/// The variables that a statement may change.
fn assigned_in(statement: &Statement) -> Vec<Variable> {
    let mut assigned = Vec::new();
    statement.walk(&mut |inner| match inner {
        Statement::Assign(variable, _)
        | Statement::Forget(variable)
        | Statement::Exchange(variable, _)
        | Statement::Handover(Handover { variable, .. })
        | Statement::Atomic { old: Some(variable), .. }
        | Statement::Call(Call { shape: Shape::Recursive { level: variable, .. }, .. })
        | Statement::Region(Region { counter: variable, .. }) => assigned.push(*variable),
        Statement::Jump { target: Target::Part { counter, .. }, .. } => assigned.push(*counter),
        _ => {}
    });
    assigned
}

/// An operand. It prints with its type.
#[derive(Clone, PartialEq)]
struct Value {
    ty: Type,
    name: Rc<str>,
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} {}", self.ty, self.name)
    }
}

type Label = usize;

#[derive(Default)]
struct Block {
    /// Each edge that arrives, with the variables' values on it.
    edges: Vec<(Label, Vec<Value>)>,
    phis: Vec<(Variable, Value)>,
    text: String,
}

struct OpenRegion<'p> {
    region: &'p Region,
    part: usize,
    /// Of each part, and of the end.
    labels: Vec<Label>,
}

struct Printer<'p> {
    name: &'p str,
    program: &'p Program,
    facts: &'p [Facts],
    setup: &'p Setup,
    blocks: Vec<Block>,
    order: Vec<Label>,
    current: Label,
    variables: Vec<Value>,
    regions: Vec<OpenRegion<'p>>,
    value_count: usize,
    used: Vec<Memory>,
    /// It prints a function that the kernel calls, and which finds the memories filled.
    is_callee: bool,
    /// The `alloca`s that calls need, and the functions that they call.
    objects: String,
    functions: String,
}

impl<'p> Printer<'p> {
    fn new(name: &'p str, program: &'p Program, facts: &'p [Facts], setup: &'p Setup) -> Self {
        let mut printer = Printer {
            name,
            program,
            facts,
            setup,
            blocks: vec![Block::default()],
            order: vec![0],
            current: 0,
            variables: program.variables.iter().map(|&ty| splat(ty, 0)).collect(),
            regions: Vec::new(),
            value_count: 0,
            used: Vec::new(),
            is_callee: false,
            objects: String::new(),
            functions: String::new(),
        };
        if program.style.on_stack {
            printer.allocate_variables();
        }
        printer
    }

    fn for_callee(&self) -> Self {
        Printer { is_callee: true, ..Printer::new(self.name, self.program, self.facts, self.setup) }
    }

    /// What follows the opening brace of the function.
    fn blocks_text(&self) -> String {
        let mut text = String::new();
        self.order.iter().for_each(|&block| self.write_block(block, &mut text).expect("strings grow"));
        text + "}\n"
    }

    fn line(&mut self, text: fmt::Arguments) {
        writeln!(self.blocks[self.current].text, "  {text}").expect("strings grow");
    }

    fn fresh_name(&mut self) -> Rc<str> {
        self.value_count += 1;
        format!("%v{}", self.value_count).into()
    }

    /// An instruction whose result has no [`Type`]: a pointer or a pair.
    fn define(&mut self, text: fmt::Arguments) -> Rc<str> {
        let name = self.fresh_name();
        self.line(format_args!("{name} = {text}"));
        name
    }

    fn emit(&mut self, ty: Type, text: fmt::Arguments) -> Value {
        Value { ty, name: self.define(text) }
    }

    fn allocate_variables(&mut self) {
        for (variable, &ty) in self.program.variables.iter().enumerate() {
            self.line(format_args!("%variable{variable} = alloca {ty}, {}", self.stack()));
            self.write(variable, splat(ty, 0));
        }
    }

    fn read(&mut self, variable: Variable) -> Value {
        let ty = self.program.variables[variable];
        match self.program.style.on_stack {
            true => self.emit(ty, format_args!("load {ty}, ptr {} %variable{variable}", self.stack())),
            false => self.variables[variable].clone(),
        }
    }

    fn write(&mut self, variable: Variable, value: Value) {
        match self.program.style.on_stack {
            true => self.line(format_args!("store {value}, ptr {} %variable{variable}", self.stack())),
            false => self.variables[variable] = value,
        }
    }

    fn assign(&mut self, variable: Variable, value: &Expr) {
        let value = self.expr(value);
        self.write(variable, value);
    }

    fn new_label(&mut self) -> Label {
        self.blocks.push(Block::default());
        self.blocks.len() - 1
    }

    fn add_edge(&mut self, to: Label) {
        self.blocks[to].edges.push((self.current, self.variables.clone()));
    }

    fn goto(&mut self, to: Label) {
        self.line(format_args!("br label %b{to}"));
        self.add_edge(to);
    }

    fn branch(&mut self, condition: &Value, then: Label, otherwise: Label) {
        self.line(format_args!("br {condition}, label %b{then}, label %b{otherwise}"));
        self.add_edge(then);
        self.add_edge(otherwise);
    }

    /// Starts a block. Edges that are still to come may change only the `unsettled` variables.
    fn enter(&mut self, label: Label, unsettled: &[Variable]) {
        self.current = label;
        self.order.push(label);
        for variable in 0..self.variables.len() {
            let edges = &self.blocks[label].edges;
            let mut value = edges[0].1[variable].clone();
            if unsettled.contains(&variable) || edges[1..].iter().any(|(_, values)| values[variable] != value) {
                value.name = self.fresh_name();
                self.blocks[label].phis.push((variable, value.clone()));
            }
            self.variables[variable] = value;
        }
    }

    fn write_block(&self, label: Label, out: &mut String) -> fmt::Result {
        let block = &self.blocks[label];
        writeln!(out, "b{label}:")?;
        if label == 0 {
            out.extend([self.objects.as_str(), &self.prologue()]);
        }
        for (variable, phi) in &block.phis {
            write!(out, "  {} = phi {}", phi.name, phi.ty)?;
            for (index, (from, values)) in block.edges.iter().enumerate() {
                write!(out, "{} [ {}, %b{from} ]", if index == 0 { "" } else { "," }, values[*variable].name)?;
            }
            out.push('\n');
        }
        out.write_str(&block.text)
    }

    fn body(&mut self, body: &'p [Statement]) {
        body.iter().for_each(|statement| self.statement(statement));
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
                old.iter().for_each(|&variable| self.write(variable, result.clone()));
            }
            Statement::Accumulate(total, value) => self.accumulate(*total, value),
            Statement::Exchange(variable, value) => {
                self.barrier();
                self.assign(*variable, value);
                self.barrier();
            }
            Statement::Handover(handover) => self.hand_over(handover),
            Statement::If { condition, then, otherwise } => self.conditional(condition, [then, otherwise]),
            Statement::Region(region) => self.region(region, statement),
            Statement::Call(call) => self.outline(call, statement),
            Statement::Jump { condition, before, target } => self.jump(condition, before, *target),
            Statement::Switch { value, cases } => self.switch(value, cases),
        }
    }

    fn conditional(&mut self, condition: &Expr, arms: [&'p [Statement]; 2]) {
        let (condition, join) = (self.expr(condition), self.new_label());
        let labels = [self.new_label(), if arms[1].is_empty() { join } else { self.new_label() }];
        self.branch(&condition, labels[0], labels[1]);
        for (label, arm) in labels.into_iter().zip(arms).filter(|&(label, _)| label != join) {
            self.enter(label, &[]);
            self.body(arm);
            self.goto(join);
        }
        self.enter(join, &[]);
    }

    fn region(&mut self, region: &'p Region, statement: &Statement) {
        let (assigned, end) = (assigned_in(statement), region.parts.len());
        let labels: Vec<Label> = (0..=end).map(|_| self.new_label()).collect();
        self.write(region.counter, splat(Type::I32, region.counting.after(0)));
        self.goto(labels[0]);
        let depth = self.regions.len();
        self.regions.push(OpenRegion { region, part: 0, labels: labels.clone() });
        for (part, body) in region.parts.iter().enumerate() {
            let (tests_counter, target) = (region.repeats && part == 0, Target::Part { counter: region.counter, part });
            let mut is_header = tests_counter;
            for later in region.parts[part..].iter().flatten() {
                later.walk(&mut |inner| is_header |= inner.targets().contains(&target));
            }
            self.regions[depth].part = part;
            self.enter(labels[part], if is_header && !self.program.style.on_stack { &assigned } else { &[] });
            if tests_counter {
                let (stays, inside) = (self.count(region), self.new_label());
                self.branch(&stays, inside, labels[end]);
                self.enter(inside, &[]);
            }
            self.body(body);
            self.goto(labels[if region.repeats { (part + 1) % end } else { part + 1 }]);
        }
        self.regions.pop();
        self.enter(labels[end], &[]);
    }

    /// Steps a region's counter, and tells whether it was below the limit.
    fn count(&mut self, region: &Region) -> Value {
        let (counter, counting) = (self.read(region.counter), region.counting);
        let next = self.emit(Type::I32, format_args!("add {counter}, {}", counting.step));
        self.write(region.counter, next.clone());
        let bound = splat(Type::I32, counting.after(region.limit + usize::from(counting.tests_next)));
        let tested = if counting.tests_next { next } else { counter };
        self.emit(Type::BOOL, format_args!("icmp {} {tested}, {}", counting.test.name(), bound.name))
    }

    fn open_region(&self, counter: Variable) -> &OpenRegion<'p> {
        self.regions.iter().find(|open| open.region.counter == counter).expect("a jump is inside its region")
    }

    fn label_of(&mut self, target: Target) -> Label {
        match target {
            Target::Part { counter, part } => self.open_region(counter).labels[part],
            Target::Return => self.ending(|_| "ret void".to_owned()),
        }
    }

    /// A block that is only this text, given its own label.
    fn ending(&mut self, text: impl FnOnce(Label) -> String) -> Label {
        let label = self.new_label();
        self.blocks[label].text = format!("  {}\n", text(label));
        self.order.push(label);
        label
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
        if let Target::Part { counter, part } = target
            && part <= self.open_region(counter).part
        {
            let may = self.count(self.open_region(counter).region);
            taken = if condition.is_true() { may } else { self.binary("and", &may, &taken) };
        }
        let is_dead_end = target == Target::Return && !self.facts[condition.node].has_jumped;
        let destination = if is_dead_end { self.dead_end(condition.node) } else { self.label_of(target) };
        let next = self.new_label();
        if before.is_empty() {
            self.branch(&taken, destination, next);
        } else {
            let detour = self.new_label();
            self.branch(&taken, detour, next);
            self.enter(detour, &[]);
            self.body(before);
            self.goto(destination);
        }
        self.enter(next, &[]);
    }

    fn switch(&mut self, value: &Expr, cases: &[(u128, Target)]) {
        let (value, next, mut table) = (self.expr(value), self.new_label(), String::new());
        for &(case, target) in cases {
            let label = self.label_of(target);
            self.add_edge(label);
            table += &format!(" {}, label %b{label}", splat(value.ty, case));
        }
        self.line(format_args!("switch {value}, label %b{next} [{table} ]"));
        self.add_edge(next);
        self.enter(next, &[]);
    }
}
