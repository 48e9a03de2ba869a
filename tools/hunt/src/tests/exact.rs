//! Every operation that has one right result, on pairs of edge values, in scalar and in vector registers.

use super::{main_setups, run};
use crate::Case;
use crate::generate::values;
use crate::operation::{Cast, Elementwise, FloatOp, FloatTest, IntOp, IntTest, Op, Sign};
use crate::program::{BASE_ALIGN, Expr, ExprKind, Memory, Place, Program, Region, Statement, Style, Variable};
use crate::random::Random;
use crate::semantics::float;
use crate::types::{Scalar, Type};

const WIDTHS: [u32; 11] = [1, 7, 8, 16, 24, 32, 33, 48, 64, 65, 128];
/// The pairs of edge values come first, and random ones fill the rest.
const ROWS: usize = 768;
const LANES: usize = 64;
const BOOL: Scalar = Scalar::Int(1);
const COLUMNS: usize = 3;
/// The column that is random throughout. Unary operations read it too, since the first repeats its edges.
const RANDOM_COLUMN: usize = 2;

fn integer_edges(ty: Scalar) -> Vec<u128> {
    let top = ty.sign_bit();
    let half = 1 << (ty.bits() / 2);
    let magnitudes: [u128; 12] = [0, 1, 2, 3, 7, half - 1, half, half + 1, top - 1, top, (1 << 24) + 1, 1 << 31];
    magnitudes.into_iter().flat_map(|value| [value & ty.mask(), value.wrapping_neg() & ty.mask()]).collect()
}

fn float_edges(ty: Scalar) -> Vec<u128> {
    let normal = float::least_normal(ty);
    let infinity = float::infinity(ty);
    let [one, tie, three, nan] = [1.0, 2.5, 3.0, f64::NAN].map(|value| float::encode(ty, value));
    let magnitudes = [0, 1, normal - 1, normal, one - 1, one, tie, three, infinity - 1, infinity, infinity + 1, nan];
    magnitudes.into_iter().flat_map(|value| [value, value | ty.sign_bit()]).collect()
}

#[derive(Clone, Copy, Debug)]
enum Operand {
    /// A column of the table of rows.
    Column(usize),
    Constant(Scalar, u128),
}

#[derive(Clone, Debug)]
struct Check {
    op: Elementwise,
    result: Scalar,
    operands: Vec<Operand>,
}

fn on_columns(op: Elementwise, result: Scalar, arity: usize) -> Check {
    Check { op, result, operands: (0..arity).map(Operand::Column).collect() }
}

/// The columns of [`ROWS`] values, one after the other.
fn table(ty: Scalar) -> Vec<u8> {
    let edges = if ty.is_float() { float_edges(ty) } else { integer_edges(ty) };
    let random = &mut Random(ty.bits().into());
    let mut bytes = Vec::new();
    for column in 0..COLUMNS {
        for row in 0..ROWS {
            let is_pair = row < edges.len() * edges.len();
            let value = match column {
                0 if is_pair => edges[row % edges.len()],
                1 if is_pair => edges[row / edges.len()],
                _ => values::value(random, ty),
            };
            ty.append(value, &mut bytes);
        }
    }
    bytes
}

/// A program that loops over every `step`-th row of a table, with a work-item for each of `lanes` rows.
struct Sweep {
    program: Program,
    ty: Scalar,
    counter: Variable,
    lanes: usize,
    step: usize,
}

impl Sweep {
    fn program(ty: Scalar, checks: &[Check], lanes: usize, step: usize) -> Program {
        let style = Style { no_alias: true, ..Style::default() };
        let mut program = Program { groups: 1, group_size: lanes, input: table(ty), style, ..Program::default() };
        let counter = program.new_variable(Type::I32);
        let mut sweep = Sweep { program, ty, counter, lanes, step };
        let body = checks.iter().map(|check| sweep.store_result(check)).collect();
        let region = Region { limit: sweep.trips(), repeats: true, parts: vec![body], ..Region::new(counter) };
        Program { body: vec![Statement::Region(region)], ..sweep.program }
    }

    fn trips(&self) -> usize {
        ROWS / self.lanes / self.step
    }

    fn row(&mut self) -> Expr {
        let program = &mut self.program;
        let factors = vec![program.read(self.counter), program.splat(Type::I32, self.lanes as u128)];
        let first = program.apply(Type::I32, Op::Each(Elementwise::Int(IntOp::Mul)), factors);
        let item = if self.lanes == 1 { program.splat(Type::I32, 0) } else { program.item_id() };
        program.apply(Type::I32, Op::Each(Elementwise::Int(IntOp::Add)), vec![first, item])
    }

    fn load(&mut self, column: usize) -> Expr {
        let ty = self.ty;
        let start = self.program.place(Memory::Input, column * ROWS * ty.bytes());
        let place = Place { index: self.row(), count: ROWS / self.step, stride: self.step * ty.bytes(), ..start };
        let loaded = self.program.expr(ty.stored().times(1), ExprKind::Load(Box::new(place)));
        if ty == ty.stored() {
            return loaded;
        }
        self.program.apply(ty.times(1), Op::Each(Elementwise::Cast(Cast::Trunc)), vec![loaded])
    }

    fn store_result(&mut self, check: &Check) -> Statement {
        let mut operands = Vec::new();
        for &operand in &check.operands {
            operands.push(match operand {
                Operand::Constant(ty, value) => self.program.splat(ty.times(1), value),
                Operand::Column(column) => self.load(column),
            });
        }
        let value = self.program.apply(check.result.times(1), Op::Each(check.op), operands);
        let start = self.program.place(Memory::Output, self.program.output_bytes);
        let index = self.program.read(self.counter);
        let place = Place { index, count: self.trips() + 1, stride: check.result.bytes(), ..start };
        self.program.output_bytes += (place.count * place.stride).next_multiple_of(BASE_ALIGN);
        Statement::Store(place, value)
    }
}

fn expands_to_loop(op: Elementwise, ty: Scalar) -> bool {
    match op {
        Elementwise::Int(op) => ty.bits() > 64 && (op.is_division() || op.arity() == 3),
        op => op == Elementwise::Float(FloatOp::Rem),
    }
}

/// A wave does one row at a time in scalar registers, so those get a sample of the rows. So do operations that loop.
fn check_all(ty: Scalar, checks: Vec<Check>) {
    let (slow, fast): (Vec<Check>, Vec<Check>) = checks.into_iter().partition(|check| expands_to_loop(check.op, ty));
    check_rows(ty, &fast, 1, 5);
    check_rows(ty, &slow, 1, 61);
    check_rows(ty, &fast, LANES, 1);
    check_rows(ty, &slow, LANES, 11);
}

fn check_rows(ty: Scalar, checks: &[Check], lanes: usize, step: usize) {
    for setup in main_setups() {
        let test = |checks: &[Check]| {
            let program = Sweep::program(ty, checks, lanes, step);
            run(&Case::new("test".into(), program, setup).unwrap())
        };
        if let Err(failure) = test(checks) {
            let alone = checks.chunks(1).find(|check| test(check).is_err());
            panic!("{ty:?} in {lanes} lanes, {setup}: {failure}; fails alone: {alone:?}");
        }
    }
}

#[test]
fn integer_operations() {
    for ty in WIDTHS.map(Scalar::Int) {
        let mut checks = Vec::new();
        for &op in IntOp::ALL.iter().filter(|op| op.exists_for(ty)) {
            checks.push(on_columns(Elementwise::Int(op), ty, op.arity()));
        }
        for &test in IntTest::ALL {
            checks.push(on_columns(Elementwise::IntTest(test), BOOL, 2));
        }
        for op in [IntOp::Add, IntOp::Sub, IntOp::Mul] {
            for sign in [Sign::Unsigned, Sign::Signed] {
                checks.push(on_columns(Elementwise::Overflows { op, sign }, BOOL, 2));
            }
        }
        check_all(ty, checks);
    }
}

#[test]
fn division_by_constants() {
    for ty in [8, 16, 24, 32, 48, 64].map(Scalar::Int) {
        let divisors = [1, 2, 3, 6, 7, 10, 14, 25, 641, 1_000_000_007, -1, -2, -7].map(i128::cast_unsigned);
        let mut checks = Vec::new();
        for divisor in divisors.into_iter().chain([ty.sign_bit() - 1, ty.sign_bit(), ty.sign_bit() + 1]) {
            for &op in IntOp::ALL.iter().filter(|op| op.is_division()) {
                for column in [0, RANDOM_COLUMN] {
                    let operands = vec![Operand::Column(column), Operand::Constant(ty, divisor)];
                    checks.push(Check { op: Elementwise::Int(op), result: ty, operands });
                }
            }
        }
        check_all(ty, checks);
    }
}

#[test]
fn float_operations() {
    for ty in Scalar::FLOATS {
        let mut checks = Vec::new();
        for &op in FloatOp::ALL {
            checks.push(on_columns(Elementwise::Float(op), ty, op.arity()));
        }
        for &test in FloatTest::ALL {
            checks.push(on_columns(Elementwise::FloatTest(test), BOOL, 2));
        }
        let single_classes = (0..u32::BITS).map(|bit| 1 << bit).filter(|class| class & float::NUMBER_CLASSES != 0);
        for mask in single_classes.chain([float::NAN_CLASSES]) {
            checks.push(on_columns(Elementwise::Class(mask), BOOL, 1));
        }
        checks.push(on_columns(Elementwise::Fraction, ty, 1));
        checks.push(on_columns(Elementwise::Exponent, Scalar::Int(32), 1));
        for exponent in [1, -1, 30, -24, -149, 277, -1074, 2097, 1 << 16, i32::MAX, i32::MIN] {
            let operands = vec![Operand::Column(RANDOM_COLUMN), Operand::Constant(Scalar::Int(32), exponent as u128)];
            checks.push(Check { op: Elementwise::Ldexp, result: ty, operands });
        }
        for check in checks.clone() {
            if check.operands.len() == 1 {
                checks.push(Check { operands: vec![Operand::Column(RANDOM_COLUMN)], ..check });
            }
        }
        check_all(ty, checks);
    }
}

#[test]
fn conversions() {
    let types = || WIDTHS.map(Scalar::Int).into_iter().chain(Scalar::FLOATS);
    for from in types() {
        let mut checks = Vec::new();
        for result in types().filter(|to| to.is_float() || from.is_float()) {
            for &cast in Cast::ALL.iter().filter(|cast| cast.converts(from, result)) {
                for column in [0, RANDOM_COLUMN] {
                    checks.push(Check { op: Elementwise::Cast(cast), result, operands: vec![Operand::Column(column)] });
                }
            }
        }
        check_all(from, checks);
    }
}
