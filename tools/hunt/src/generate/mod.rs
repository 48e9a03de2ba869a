//! Makes a random program.
//!
//! Each program uses a few types, operations and kinds of statement, so that they meet often ("swarm testing"). A
//! choice among several shapes is a `match` on a random number, and the width of each arm's range is its weight.

mod abilities;
mod calls;
mod control;
mod expression;
mod hoard;
mod idioms;
mod indices;
mod lanes;
mod large;
mod matrix;
mod memory;
mod palette;
mod scope;
mod statement;
pub(crate) mod values;

pub(crate) use abilities::Abilities;

use crate::matrix::{MATRIX_GROUP_SIZE, MatrixUnit};
use crate::operation::AtomicOp;
use crate::program::{
    Argument, BASE_ALIGN, Memory, Program, SLICE_BYTES, SOURCE_STRIDE, Statement, Style, Total, Variable,
};
use crate::random::Random;
use crate::types::{Scalar, Type};
use large::Large;
use palette::Palette;
use scope::{Company, Scope};
use statement::Kind;

/// The most bytes in a vector.
const VECTOR_BYTES: usize = 64;
/// The share of programs, in percent, that are large. One costs as much as a dozen others.
const LARGE_SHARE: usize = 2;

/// Which programs the seeds give.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Size {
    /// Most programs are small, and a few are large.
    Any,
    /// Every program has a hundred or more cases, exits, gotos or live uniform values.
    Large,
}

/// What a program is built around.
#[derive(Clone, Copy)]
enum Theme {
    General,
    Matrices(MatrixUnit),
    /// The waves of a work-group have different jobs.
    Jobs,
    Large(Large),
}

/// What an expression may depend on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Spread {
    /// It depends on nothing that differs within a work-group.
    Uniform,
    /// It may also read variables that are given only uniform values, which control flow may still make divergent.
    Mostly,
    Divergent,
}

impl Spread {
    /// Whether an expression of this spread may read a variable of the other.
    fn may_read(self, variable: Spread) -> bool {
        match self {
            Spread::Uniform => variable == Spread::Uniform,
            Spread::Mostly => variable != Spread::Divergent,
            Spread::Divergent => true,
        }
    }
}

/// A variable that statements may name.
#[derive(Clone, Copy)]
struct Declared {
    variable: Variable,
    ty: Type,
    spread: Spread,
}

/// The part of the input that holds interesting values of one type.
#[derive(Clone, Copy)]
struct Table {
    element: Scalar,
    offset: usize,
}

struct Generator<'r> {
    random: &'r mut Random,
    abilities: Abilities,
    palette: Palette,
    program: Program,
    tables: Vec<Table>,
    chains: matrix::Chains,
    /// The variables that expressions may read. The kernel ends by storing them all.
    readable: Vec<Declared>,
    /// The variables that any statement may assign, which counters are not.
    assignable: Vec<Declared>,
    /// The variables that no call passes, in ascending order.
    unpassed: Vec<Variable>,
    /// The memories that the current statement may write.
    writable: Vec<Memory>,
    /// The stack arrays whose lifetimes the current statement is in, in any function.
    open_arrays: Vec<usize>,
    company: Company,
    /// How many more statements to make.
    budget: usize,
}

pub(crate) fn program(random: &mut Random, abilities: Abilities, size: Size) -> Program {
    let theme = Theme::random(random, abilities, size);
    let mut generator = Generator {
        abilities,
        palette: Palette::random(random, abilities),
        program: empty_program(random, abilities, theme),
        tables: Vec::new(),
        chains: matrix::Chains::default(),
        readable: Vec::new(),
        assignable: Vec::new(),
        unpassed: Vec::new(),
        writable: random.some(&[Memory::Output, Memory::Local, Memory::Private]),
        open_arrays: Vec::new(),
        company: Company::Everyone,
        budget: random.pick(&[2, 5, 8, 12, 20]),
        random,
    };
    generator.prepare(theme);
    generator.inputs();
    generator.kernel(theme);
    generator.program
}

impl Theme {
    fn random(random: &mut Random, abilities: Abilities, size: Size) -> Theme {
        if size == Size::Large || random.percent(LARGE_SHARE) {
            return Theme::Large(Large::random(random, abilities));
        }
        let Some(processor) = abilities.processor else { return Theme::General };
        match random.below(10) {
            0 | 1 => Theme::Matrices(processor.matrices),
            2 => Theme::Jobs,
            _ => Theme::General,
        }
    }
}

fn empty_program(random: &mut Random, abilities: Abilities, theme: Theme) -> Program {
    let group_size = match theme {
        Theme::Matrices(_) => MATRIX_GROUP_SIZE,
        Theme::Jobs => random.pick(&[80, 80, 96, 128]),
        Theme::General | Theme::Large(_) => random.pick(&[16, 16, 32, 48, 48, 64, 80]),
    };
    let style = Style {
        no_alias: random.percent(80),
        on_stack: random.percent(10),
        in_callee: random.percent(10),
        preloads: random.percent(20),
        three_dimensions: abilities.processor.is_some() && random.percent(10),
        grid_axis: if abilities.processor.is_some() { random.pick(&[0, 0, 1, 2]) } else { 0 },
        dead_ends: random.percent(60),
    };
    Program { groups: random.pick(&[1, 1, 1, 2]), group_size, output_bytes: SLICE_BYTES, style, ..Program::default() }
}

impl Generator<'_> {
    /// Adds to the palette what the theme needs, and the kinds of statement that only some programs have.
    fn prepare(&mut self, theme: Theme) {
        match theme {
            Theme::Matrices(unit) => self.prepare_matrices(unit),
            Theme::Jobs => self.palette.favour(Kind::Handover, 50),
            Theme::Large(Large::Hoard) => self.prepare_hoard(),
            Theme::General | Theme::Large(_) => {}
        }
        if self.random.percent(12) {
            self.palette.favour(Kind::Lifetime, 50);
        }
        if self.random.percent(30) {
            self.palette.favour(Kind::Call, 33);
        }
    }

    fn inputs(&mut self) {
        let noise_bytes = SLICE_BYTES + self.program.group_size * SOURCE_STRIDE;
        while self.program.input.len() < noise_bytes {
            self.program.input.extend(self.random.wide().to_le_bytes());
        }
        for ty in self.palette.types.clone() {
            if ty == ty.stored() && ty.element.bits().is_power_of_two() {
                for _ in 0..self.random.below(3) {
                    let elements = self.elements(ty);
                    self.program.arguments.push(Argument { ty, elements });
                }
            }
        }
        for _ in 0..2 {
            use AtomicOp::*;
            let op = self.random.pick(&[Add, Add, Sub, And, Or, Xor, SMin, SMax, UMin, UMax]);
            let ty = self.random.pick(&[Type::I32, Type::I64]);
            self.program.totals.push(Total { op, ty });
        }
    }

    fn kernel(&mut self, theme: Theme) {
        let mut body = self.start_variables();
        body.extend(self.start_sums());
        if let Theme::Large(large) = theme {
            self.spend_down_to(self.budget / 2, &mut body);
            body.push(self.large_statement(large));
        }
        self.spend_down_to(0, &mut body);
        for declared in self.readable.clone() {
            let value = self.program.read(declared.variable);
            body.push(self.report(value));
        }
        self.program.output_bytes = self.program.output_bytes.next_multiple_of(BASE_ALIGN);
        self.program.body = body;
    }

    /// Adds statements to the kernel's body until this much of the budget is left.
    fn spend_down_to(&mut self, rest: usize, body: &mut Vec<Statement>) {
        while self.budget > rest {
            body.push(self.statement(&Scope::kernel()));
        }
    }

    /// Declares the variables that any statement may use, and gives each its first value.
    fn start_variables(&mut self) -> Vec<Statement> {
        // A crowd of variables is live from start to end, so that registers run out.
        let is_crowded = self.random.percent(15);
        let count = self.random.within(if is_crowded { 12..=40 } else { 2..=6 });
        let mut statements = Vec::new();
        for _ in 0..count {
            let mut ty = if self.random.percent(10) { Type::BOOL } else { self.any_type() };
            if is_crowded && self.random.percent(70) {
                ty = ty.scalar();
            }
            let spread = self.any_spread();
            let value = self.source(ty, spread);
            let declared = self.declare(ty, spread);
            self.assignable.push(declared);
            statements.push(Statement::Assign(declared.variable, value));
        }
        statements
    }

    /// A new variable that expressions may read from now on.
    fn declare(&mut self, ty: Type, spread: Spread) -> Declared {
        let declared = Declared { variable: self.program.new_variable(ty), ty, spread };
        self.readable.push(declared);
        declared
    }

    fn elements(&mut self, ty: Type) -> Vec<u128> {
        (0..ty.len).map(|_| values::value(self.random, ty.element)).collect()
    }

    fn any_type(&mut self) -> Type {
        self.random.pick(&self.palette.types)
    }

    fn any_spread(&mut self) -> Spread {
        if self.random.percent(self.palette.uniformity) { Spread::Mostly } else { Spread::Divergent }
    }
}
