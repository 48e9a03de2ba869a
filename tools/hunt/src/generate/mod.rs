//! Makes a random program.
//!
//! Each program uses a few types, operations and kinds of statement, so that they meet often ("swarm testing").

mod abilities;
mod expression;
mod idioms;
mod matrix;
mod memory;
mod statement;
pub(crate) mod values;

use crate::operation::{AtomicOp, FloatOp, IntOp};
use crate::program::{ExprKind, Memory, Program, SLICE_BYTES, Statement, Style, Variable};
use crate::random::Random;
use crate::types::{Scalar, Type};
pub(crate) use abilities::Abilities;
use statement::{Kind, Scope};

/// The most bytes in a vector.
const VECTOR_BYTES: usize = 64;

/// What an expression may depend on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Spread {
    /// Nothing that differs within a work-group.
    Uniform,
    /// Also variables that are given only such values, which control flow may still make divergent.
    Mostly,
    Divergent,
}

/// The part of the input that holds interesting values of one type.
#[derive(Clone, Copy)]
struct Table {
    element: Scalar,
    offset: usize,
}

struct Generator<'r> {
    random: &'r mut Random,
    program: Program,
    types: Vec<Type>,
    int_ops: Vec<IntOp>,
    float_ops: Vec<FloatOp>,
    kinds: Vec<Kind>,
    /// Those that may be written.
    memories: Vec<Memory>,
    tables: Vec<Table>,
    chains: matrix::Chains,
    readable: Vec<(Variable, Spread)>,
    /// All but the counters.
    assignable: Vec<(Variable, Spread)>,
    /// How many more statements to make.
    budget: usize,
    depth: usize,
    /// The chance in percent that a variable or a condition is not divergent.
    uniformity: usize,
    uses_lanes: bool,
    uses_buffers: bool,
    abilities: Abilities,
    /// Whether it is certain which work-items run the current statement together; and whether all do.
    is_converged: bool,
    is_everyone: bool,
}

pub(crate) fn program(random: &mut Random, abilities: Abilities) -> Program {
    // This choice takes nothing from the sequence, so a seed without calls is the same program on every target.
    let has_calls = abilities.calls.direct && Random(!random.0).percent(30);
    let has_matrices = abilities.matrices.is_some() && random.percent(20);
    let has_jobs = abilities.waves && !has_matrices && random.percent(12);
    let group_size = if has_matrices {
        64
    } else if has_jobs {
        random.pick(&[80, 80, 96, 128])
    } else {
        random.pick(&[16, 16, 32, 48, 48, 64, 80])
    };
    let program = Program {
        groups: random.pick(&[1, 1, 1, 2]),
        group_size,
        has_matrices,
        output_bytes: SLICE_BYTES,
        style: Style {
            no_alias: random.percent(80),
            on_stack: random.percent(10),
            in_callee: random.percent(10),
            preloads: random.percent(20),
            three_dimensions: random.percent(10),
        },
        ..Program::default()
    };
    let mut generator = Generator {
        types: types(random).into_iter().map(|ty| abilities.nearest_type(ty)).collect(),
        int_ops: [some(random, IntOp::ALL), some(random, &IntOp::ALL[..9]), vec![IntOp::Add, IntOp::Xor]].concat(),
        float_ops: [some(random, FloatOp::ALL), vec![FloatOp::Add, FloatOp::Mul, FloatOp::Neg]].concat(),
        kinds: [some(random, Kind::ALL), some(random, Kind::ALL), vec![Kind::Assign; 3]].concat(),
        memories: some(random, &[Memory::Output, Memory::Local, Memory::Private]),
        budget: random.pick(&[2, 5, 8, 12, 20]),
        depth: random.pick(&[1, 2, 2, 3]),
        uniformity: random.pick(&[10, 40, 40, 80]),
        uses_lanes: random.percent(30) && abilities.waves,
        uses_buffers: random.percent(15) && abilities.waves,
        abilities,
        random,
        program,
        tables: Vec::new(),
        chains: matrix::Chains::default(),
        readable: Vec::new(),
        assignable: Vec::new(),
        is_converged: true,
        is_everyone: true,
    };
    generator.float_ops.retain(|&op| abilities.has(op));
    if has_matrices && let Some(unit) = abilities.matrices {
        generator.prepare_matrices(unit);
    }
    if has_jobs {
        generator.kinds.extend(vec![Kind::Handover; generator.kinds.len().div_ceil(2)]);
    }
    if has_calls {
        generator.kinds.extend(vec![Kind::Call; generator.kinds.len().div_ceil(3)]);
    }
    generator.kernel();
    generator.program
}

/// At least one of the choices, and about a third.
fn some<T: Copy>(random: &mut Random, choices: &[T]) -> Vec<T> {
    (0..random.within(1..=choices.len().div_ceil(2))).map(|_| random.pick(choices)).collect()
}

fn types(random: &mut Random) -> Vec<Type> {
    let (mut types, len) = (vec![Type::I32], random.pick(&[2, 2, 2, 3, 4, 4, 5, 7, 8, 16]));
    let vector_chance = random.pick(&[0, 0, 50, 100]);
    for _ in 0..random.within(1..=3) {
        let element = match random.below(20) {
            0..=9 => Scalar::Int(random.pick(&[1, 8, 16, 16, 32, 64, 64])),
            10 => Scalar::Int(random.pick(&[2, 4, 24, 33, 48, 65, 96, 128, 128])),
            11 => Scalar::Int(random.within(2..=64) as u32),
            12..=15 => random.pick(&Scalar::FLOATS),
            _ => random.pick(&[Scalar::Half, Scalar::Float]),
        };
        types.push(element.times(1));
        if random.percent(vector_chance) {
            types.push(element.times(len.min(VECTOR_BYTES / element.bytes().next_power_of_two())));
        }
    }
    types
}

impl Generator<'_> {
    fn kernel(&mut self) {
        self.inputs();
        // A crowd of variables is live from start to end, so that registers run out.
        let is_crowded = self.random.percent(15);
        let count = if is_crowded { self.random.within(12..=40) } else { self.random.within(2..=6) };
        let mut body = Vec::new();
        for _ in 0..count {
            let ty = if self.random.percent(10) { Type::BOOL } else { self.any_type() };
            let ty = if is_crowded && self.random.percent(70) { ty.scalar() } else { ty };
            let (variable, spread) = (self.program.new_variable(ty), self.any_spread());
            body.push(Statement::Assign(variable, self.source(ty, spread)));
            self.readable.push((variable, spread));
            self.assignable.push((variable, spread));
        }
        body.extend(self.start_sums());
        while self.budget > 0 {
            body.push(self.statement(&mut Scope::kernel()));
        }
        for (variable, _) in self.readable.clone() {
            let value = self.program.expr(self.program.variables[variable], ExprKind::Variable(variable));
            body.push(self.report(value));
        }
        self.program.output_bytes = self.program.output_bytes.next_multiple_of(16);
        self.program.body = body;
    }

    fn inputs(&mut self) {
        let noise = SLICE_BYTES + self.program.group_size * Program::LOCAL_SOURCE_STRIDE;
        self.program.input = (0..noise / 16).flat_map(|_| self.random.wide().to_le_bytes()).collect();
        for ty in self.types.clone() {
            if ty == ty.stored() && ty.element.bits().is_power_of_two() {
                for _ in 0..self.random.below(3) {
                    let elements = self.elements(ty);
                    self.program.arguments.push((ty, elements));
                }
            }
        }
        for _ in 0..2 {
            use AtomicOp::*;
            let op = self.random.pick(&[Add, Add, Sub, And, Or, Xor, SMin, SMax, UMin, UMax]);
            self.program.totals.push((op, self.random.pick(&[Type::I32, Type::I64])));
        }
    }

    fn elements(&mut self, ty: Type) -> Vec<u128> {
        (0..ty.len).map(|_| values::value(self.random, ty.element)).collect()
    }

    fn any_type(&mut self) -> Type {
        self.random.pick(&self.types)
    }

    fn any_spread(&mut self) -> Spread {
        if self.random.percent(self.uniformity) { Spread::Mostly } else { Spread::Divergent }
    }
}
