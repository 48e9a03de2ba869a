//! Every operation that has one right result, on pairs of edge values, in scalar and in vector registers.

use super::{main_setups, run};
use crate::Case;
use crate::generate::values;
use crate::operation::{Cast, Elementwise, FloatOp, FloatTest, IntOp, IntTest, Op};
use crate::program::{Counting, Expr, ExprKind, Memory, Place, Program, Region, Statement, Style};
use crate::random::Random;
use crate::semantics::float;
use crate::types::{Scalar, Type};

const WIDTHS: [u32; 11] = [1, 7, 8, 16, 24, 32, 33, 48, 64, 65, 128];
/// The pairs of edge values come first, and random ones fill the rest.
const ROWS: usize = 768;
const LANES: usize = 64;

fn edges(ty: Scalar) -> Vec<u128> {
    let (top, half) = (ty.sign_bit(), 1 << (ty.bits() / 2));
    if !ty.is_float() {
        let magnitudes = [0, 1, 2, 3, 7, half - 1, half, half + 1, top - 1, top, (1 << 24) + 1, 1 << 31];
        return magnitudes
            .into_iter()
            .flat_map(|value: u128| [value, value.wrapping_neg()])
            .map(|value| value & ty.mask())
            .collect();
    }
    let (normal, infinity, [one, tie, three, nan]) = (
        1 << float::fraction_bits(ty),
        float::infinity(ty),
        [1.0, 2.5, 3.0, f64::NAN].map(|value| float::encode(ty, value)),
    );
    let magnitudes = [0, 1, normal - 1, normal, one - 1, one, tie, three, infinity - 1, infinity, infinity + 1, nan];
    magnitudes.into_iter().flat_map(|value| [value, value | top]).collect()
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

/// Three columns of [`ROWS`] values.
fn table(ty: Scalar) -> Vec<u8> {
    let (edges, random) = (edges(ty), &mut Random(ty.bits().into()));
    let mut value = |column: usize, row: usize| match (column, edges.get(row / edges.len())) {
        (0, Some(_)) => edges[row % edges.len()],
        (1, Some(&edge)) => edge,
        _ => values::value(random, ty),
    };
    // Unary operations would see the first column's edges again and again, so they read the third too.
    (0..3 * ROWS).flat_map(|at| value(at / ROWS, at % ROWS).to_le_bytes().into_iter().take(ty.bytes())).collect()
}

/// A loop over every `step`-th row, with a work-item for each of `lanes` of them.
fn program(ty: Scalar, checks: &[Check], lanes: usize, step: usize) -> Program {
    let style = Style { no_alias: true, ..Style::default() };
    let mut program = Program { groups: 1, group_size: lanes, input: table(ty), style, ..Program::default() };
    let (counter, trips) = (program.new_variable(Type::I32), ROWS / lanes / step);
    let row = |program: &mut Program| {
        let operands =
            vec![program.expr(Type::I32, ExprKind::Variable(counter)), program.splat(Type::I32, lanes as u128)];
        let first = program.apply(Type::I32, Op::Each(Elementwise::Int(IntOp::Mul)), operands);
        let item = if lanes == 1 { program.splat(Type::I32, 0) } else { program.expr(Type::I32, ExprKind::ItemId) };
        program.apply(Type::I32, Op::Each(Elementwise::Int(IntOp::Add)), vec![first, item])
    };
    let operand = |program: &mut Program, operand: Operand| match operand {
        Operand::Constant(ty, value) => program.splat(ty.times(1), value),
        Operand::Column(column) => {
            let place = program.place(Memory::Input, column * ROWS * ty.bytes());
            let place = Place { index: row(program), count: ROWS / step, stride: step * ty.bytes(), ..place };
            let loaded = program.expr(ty.stored().times(1), ExprKind::Load(Box::new(place)));
            let narrow = Op::Each(Elementwise::Cast(Cast::Trunc));
            if ty == ty.stored() { loaded } else { program.apply(ty.times(1), narrow, vec![loaded]) }
        }
    };
    let mut body = Vec::new();
    for check in checks {
        let operands: Vec<Expr> = check.operands.iter().map(|&source| operand(&mut program, source)).collect();
        let value = program.apply(check.result.times(1), Op::Each(check.op), operands);
        let (index, stride) = (program.expr(Type::I32, ExprKind::Variable(counter)), check.result.bytes());
        let place = Place { index, count: trips + 1, stride, ..program.place(Memory::Output, program.output_bytes) };
        program.output_bytes += (place.count * stride).next_multiple_of(16);
        body.push(Statement::Store(place, value));
    }
    program.body = vec![Statement::Region(Region {
        counter,
        limit: trips,
        counting: Counting::UPWARD,
        repeats: true,
        parts: vec![body],
    })];
    program
}

/// A wave does one row at a time in scalar registers, so those get a sample of the rows. So do operations that loop.
fn check_all(ty: Scalar, checks: &[Check]) {
    let loops = |check: &&Check| match check.op {
        Elementwise::Int(op) => ty.bits() > 64 && (op.is_division() || op.arity() == 3),
        op => op == Elementwise::Float(FloatOp::Rem),
    };
    let (slow, fast): (Vec<&Check>, Vec<&Check>) = checks.iter().partition(loops);
    for (checks, lanes, step) in [(&fast, 1, 5), (&slow, 1, 61), (&fast, LANES, 1), (&slow, LANES, 11)] {
        for setup in main_setups() {
            let test =
                |checks: &[Check]| run(&Case::new("test".into(), program(ty, checks, lanes, step), setup).unwrap());
            let checks: Vec<Check> = checks.iter().copied().cloned().collect();
            if let Err(failure) = test(&checks) {
                let alone = checks.chunks(1).find_map(|check| test(check).err().map(|failure| (check, failure)));
                panic!("{ty:?} in {lanes} lanes, {setup}: {failure}; alone: {alone:?}");
            }
        }
    }
}

#[test]
fn integer_operations() {
    for ty in WIDTHS.map(Scalar::Int) {
        let ops = IntOp::ALL.iter().filter(|op| op.exists_for(ty));
        let mut checks: Vec<Check> = ops.map(|&op| on_columns(Elementwise::Int(op), ty, op.arity())).collect();
        let overflows = [IntOp::Add, IntOp::Sub, IntOp::Mul]
            .map(|op| [false, true].map(|signed| Elementwise::Overflows { op, signed }));
        let tests = IntTest::ALL.iter().map(|&test| Elementwise::IntTest(test)).chain(overflows.into_iter().flatten());
        checks.extend(tests.map(|test| on_columns(test, Scalar::Int(1), 2)));
        check_all(ty, &checks);
    }
}

#[test]
fn division_by_constants() {
    for ty in [8, 16, 24, 32, 48, 64].map(Scalar::Int) {
        let divisors = [1, 2, 3, 6, 7, 10, 14, 25, 641, 1_000_000_007, -1, -2, -7].map(|divisor: i128| divisor as u128);
        let mut checks = Vec::new();
        for divisor in divisors.into_iter().chain([ty.sign_bit() - 1, ty.sign_bit(), ty.sign_bit() + 1]) {
            for &op in IntOp::ALL.iter().filter(|op| op.is_division()) {
                let operands = [0, 2].map(|column| vec![Operand::Column(column), Operand::Constant(ty, divisor)]);
                checks.extend(operands.map(|operands| Check { op: Elementwise::Int(op), result: ty, operands }));
            }
        }
        check_all(ty, &checks);
    }
}

#[test]
fn float_operations() {
    for ty in Scalar::FLOATS {
        let mut checks: Vec<Check> =
            FloatOp::ALL.iter().map(|&op| on_columns(Elementwise::Float(op), ty, op.arity())).collect();
        checks.extend(FloatTest::ALL.iter().map(|&test| on_columns(Elementwise::FloatTest(test), Scalar::Int(1), 2)));
        checks.extend(
            (2..10)
                .map(|class| 1 << class)
                .chain([3])
                .map(|mask| on_columns(Elementwise::Class(mask), Scalar::Int(1), 1)),
        );
        checks
            .extend([on_columns(Elementwise::Fraction, ty, 1), on_columns(Elementwise::Exponent, Scalar::Int(32), 1)]);
        for exponent in [1, -1, 30, -24, -149, 277, -1074, 2097, 1 << 16, i32::MAX, i32::MIN] {
            let operands = vec![Operand::Column(2), Operand::Constant(Scalar::Int(32), exponent as u128)];
            checks.push(Check { op: Elementwise::Ldexp, result: ty, operands });
        }
        let unary = checks.iter().filter(|check| check.operands.len() == 1);
        let again: Vec<Check> =
            unary.map(|check| Check { operands: vec![Operand::Column(2)], ..check.clone() }).collect();
        check_all(ty, &[checks, again].concat());
    }
}

#[test]
fn conversions() {
    let types = || WIDTHS.map(Scalar::Int).into_iter().chain(Scalar::FLOATS);
    for from in types() {
        let mut checks = Vec::new();
        for result in types().filter(|to| to.is_float() || from.is_float()) {
            for &cast in Cast::ALL.iter().filter(|cast| cast.converts(from, result)) {
                let op = Elementwise::Cast(cast);
                checks.extend([0, 2].map(|column| Check { op, result, operands: vec![Operand::Column(column)] }));
            }
        }
        check_all(from, &checks);
    }
}
