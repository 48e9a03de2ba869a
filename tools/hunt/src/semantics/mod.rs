//! What the operations mean, from LLVM's language reference, in the host's arithmetic.

pub(crate) mod float;
pub(crate) mod integer;
pub(crate) mod lanes;
pub(crate) mod matrix;

use crate::operation::{AtomicOp, Cast, Elementwise, FloatOp, Guard, IntOp, Promise, Sign};
use crate::types::Scalar;

/// One element of a result. `from` is the type of the first operand, and the operands have passed their guards.
pub(crate) fn apply(op: Elementwise, from: Scalar, to: Scalar, operands: [u128; 3]) -> u128 {
    let [a, b, _] = operands;
    let result = match op {
        Elementwise::Int(op) => integer::apply(op, from, operands),
        Elementwise::Float(op) => float::apply(op, from, operands),
        Elementwise::Cast(Cast::Trunc | Cast::ZExt) | Elementwise::Freeze => a,
        Elementwise::Cast(Cast::SExt) => from.signed(a) as u128,
        Elementwise::Cast(cast) => float::convert(cast, from, to, a),
        Elementwise::IntTest(test) => integer::test(test, from, a, b).into(),
        Elementwise::FloatTest(test) => float::test(test, from, a, b).into(),
        Elementwise::Overflows { op, sign } => integer::overflows(op, sign, from, a, b).into(),
        Elementwise::Class(mask) => (mask & float::class(from, a) != 0).into(),
        Elementwise::Ldexp => float::ldexp(from, a, b as i32),
        Elementwise::Fraction => float::frexp(from, a).0,
        Elementwise::Exponent => float::frexp(from, a).1 as u128,
    };
    result & to.mask()
}

/// Whether an operation that gave `result` kept a promise.
pub(crate) fn keeps(
    promise: Promise,
    op: Elementwise,
    from: Scalar,
    to: Scalar,
    operands: [u128; 3],
    result: u128,
) -> bool {
    let [a, b, c] = operands;
    let any_float = |has: fn(f64) -> bool| {
        let in_operands = operands.iter().any(|&bits| has(float::decode(from, bits)));
        in_operands || (to.is_float() && has(float::decode(to, result)))
    };
    match (promise, op) {
        (Promise::NoUnsignedWrap, Elementwise::Int(op)) => !integer::overflows(op, Sign::Unsigned, from, a, b),
        (Promise::NoSignedWrap, Elementwise::Int(op)) => !integer::overflows(op, Sign::Signed, from, a, b),
        (Promise::NoUnsignedWrap, _) => result == a,
        (Promise::NoSignedWrap, _) => to.signed(result) == from.signed(a),
        (Promise::Exact, Elementwise::Int(op)) if op.is_shift() => u128::from(a.trailing_zeros()) >= b,
        (Promise::Exact, _) => result.wrapping_mul(b) & from.mask() == a,
        (Promise::Disjoint, _) => a & b == 0,
        (Promise::NonNegative, _) => from.signed(a) >= 0,
        (Promise::SameSign, _) => (a ^ b) & from.sign_bit() == 0,
        (Promise::NoNans, _) => !any_float(f64::is_nan),
        (Promise::NoInfinities, _) => !any_float(f64::is_infinite),
        (Promise::NoCornerCase, Elementwise::Int(IntOp::Abs)) => a != from.sign_bit(),
        (Promise::NoCornerCase, _) => a != 0,
        (Promise::Contracts, _) => {
            let product = float::apply(FloatOp::Mul, from, [a, b, 0]);
            float::apply(FloatOp::Add, from, [product, c, 0]) == result
        }
    }
}

/// What a guard makes of `value`. `first` is the operation's first operand.
pub(crate) fn guard(guard: Guard, ty: Scalar, value: u128, first: u128) -> u128 {
    let rounded = |limit| float::decode(ty, float::encode(ty, limit));
    let is_between = |low, high| {
        let number = float::decode(ty, value);
        rounded(low) < number && number < rounded(high)
    };
    match guard {
        Guard::Below(limit) if value >= limit as u128 => value % limit as u128,
        Guard::NonZero | Guard::SignedDivisor if value == 0 => 1,
        Guard::SignedDivisor if value == ty.mask() && first == ty.sign_bit() => 1,
        Guard::Number if float::is_nan(ty, value) => float::encode(ty, 1.0),
        Guard::Quiet if float::is_signalling(ty, value) => float::encode(ty, f64::NAN),
        Guard::Between(low, high) if !is_between(low, high) => 0,
        Guard::Finite if !float::decode(ty, value).is_finite() => 0,
        _ => value,
    }
}

/// What an atomic operation leaves in memory.
pub(crate) fn atomic(op: AtomicOp, ty: Scalar, old: u128, value: u128, expected: u128) -> u128 {
    let int = |op| integer::apply(op, ty, [old, value, 0]);
    let new = match op {
        AtomicOp::Xchg => value,
        AtomicOp::Add => int(IntOp::Add),
        AtomicOp::Sub => int(IntOp::Sub),
        AtomicOp::And => old & value,
        AtomicOp::Or => old | value,
        AtomicOp::Xor => old ^ value,
        AtomicOp::Nand => !(old & value),
        AtomicOp::SMin => int(IntOp::SMin),
        AtomicOp::SMax => int(IntOp::SMax),
        AtomicOp::UMin => old.min(value),
        AtomicOp::UMax => old.max(value),
        AtomicOp::IncWrap if old >= value => 0,
        AtomicOp::IncWrap => old + 1,
        AtomicOp::DecWrap if old == 0 || old > value => value,
        AtomicOp::DecWrap => old - 1,
        AtomicOp::SubCond => old.checked_sub(value).unwrap_or(old),
        AtomicOp::SubSat => old.saturating_sub(value),
        AtomicOp::FAdd => float::apply(FloatOp::Add, ty, [old, value, 0]),
        AtomicOp::FSub => float::apply(FloatOp::Sub, ty, [old, value, 0]),
        AtomicOp::CmpXchg if old == expected => value,
        AtomicOp::CmpXchg => old,
    };
    new & ty.mask()
}
