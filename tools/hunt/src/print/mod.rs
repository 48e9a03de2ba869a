//! Prints a program as a kernel in LLVM IR, with its variables in SSA form.
//!
//! A [`Printer`] writes one function. [`blocks`] makes the phis, and what differs between targets is in [`platform`].

mod amdgpu;
mod blocks;
mod calls;
mod control;
mod expression;
mod handover;
mod matrix;
mod memory;
mod platform;
pub(crate) mod spirv;

use std::collections::BTreeSet;
use std::fmt::{self, Write};
use std::rc::Rc;

use crate::evaluate::Facts;
use crate::program::{Expr, Memory, Program, Variable};
use crate::setup::Setup;
use crate::types::Type;
use blocks::{Block, ENTRY, Label};
use control::OpenRegion;
use expression::splat;

/// The names of the kernel's first parameters.
const BUFFERS: [&str; 3] = ["input", "output", "totals"];

pub(crate) fn kernel(name: &str, program: &Program, facts: &[Facts], setup: &Setup) -> String {
    let mut printer = Printer::new(name, program, facts, setup);
    printer.body(&program.body);
    printer.line(format_args!("ret void"));
    printer.opening() + &printer.blocks_text() + &printer.functions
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

/// An operand that is a pointer. It prints with its type.
struct Pointer {
    ty: &'static str,
    name: Rc<str>,
}

impl fmt::Display for Pointer {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} {}", self.ty, self.name)
    }
}

struct Printer<'p> {
    /// The kernel's name, which starts the name of everything else in its module.
    name: &'p str,
    program: &'p Program,
    facts: &'p [Facts],
    setup: &'p Setup,
    blocks: Vec<Block>,
    /// The blocks in the order in which they are printed.
    order: Vec<Label>,
    current: Label,
    /// Each variable's value at the end of the current block.
    variables: Vec<Value>,
    regions: Vec<OpenRegion<'p>>,
    value_count: usize,
    /// The memories that this function and its callees access, other than the callees' own arrays.
    used: BTreeSet<Memory>,
    /// Whether the function is one that the kernel calls, and so finds the memories filled.
    is_callee: bool,
    /// The `alloca`s that the function's calls need.
    objects: String,
    /// The definitions of the function's callees.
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
            order: vec![ENTRY],
            current: ENTRY,
            variables: program.variables.iter().map(|&ty| splat(ty, 0)).collect(),
            regions: Vec::new(),
            value_count: 0,
            used: BTreeSet::new(),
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

    fn line(&mut self, text: fmt::Arguments) {
        writeln!(self.blocks[self.current].text, "  {text}").expect("strings grow");
    }

    fn fresh_name(&mut self) -> Rc<str> {
        self.value_count += 1;
        format!("%v{}", self.value_count).into()
    }

    /// Prints an instruction, and gives the name of its result.
    fn define(&mut self, text: fmt::Arguments) -> Rc<str> {
        let name = self.fresh_name();
        self.line(format_args!("{name} = {text}"));
        name
    }

    fn emit(&mut self, ty: Type, text: fmt::Arguments) -> Value {
        Value { ty, name: self.define(text) }
    }

    fn emit_pointer(&mut self, ty: &'static str, text: fmt::Arguments) -> Pointer {
        Pointer { ty, name: self.define(text) }
    }

    fn allocate_variables(&mut self) {
        for (variable, &ty) in self.program.variables.iter().enumerate() {
            self.line(format_args!("%variable{variable} = alloca {ty}, {}", self.stack()));
            self.write(variable, splat(ty, 0));
        }
    }

    fn read(&mut self, variable: Variable) -> Value {
        if !self.program.style.on_stack {
            return self.variables[variable].clone();
        }
        let ty = self.program.variables[variable];
        self.emit(ty, format_args!("load {ty}, ptr {} %variable{variable}", self.stack()))
    }

    fn write(&mut self, variable: Variable, value: Value) {
        if self.program.style.on_stack {
            self.line(format_args!("store {value}, ptr {} %variable{variable}", self.stack()));
        } else {
            self.variables[variable] = value;
        }
    }

    fn assign(&mut self, variable: Variable, value: &Expr) {
        let value = self.expr(value);
        self.write(variable, value);
    }
}
