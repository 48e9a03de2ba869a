//! Evaluates operations on constants, given as the zero-extended bits of an element.
//!
//! A float operation is left alone if an operand or the result is a denormal or a NaN, since those depend on the
//! function's modes and on the hardware.

use std::cmp::Ordering;

use comber_mir::{FloatPredicate, G, IntPredicate, Type};
use rustc_apfloat::ieee::{BFloat, Double, Half, Quad, Single};
use rustc_apfloat::{Float, FloatConvert, Round, Status};

/// The low `width` bits as a signed number.
pub(super) fn signed(bits: u128, width: u32) -> i128 {
    let unused = u128::BITS - width;
    ((bits << unused) as i128) >> unused
}

/// The result may have bits beyond the width. It is `None` where the operation is undefined.
pub(in crate::opt) fn integer_binary(opcode: G, width: u32, left: u128, right: u128) -> Option<u128> {
    let signed_left = signed(left, width);
    let signed_right = signed(right, width);
    Some(match opcode {
        G::Add => left.wrapping_add(right),
        G::Sub => left.wrapping_sub(right),
        G::Mul => left.wrapping_mul(right),
        G::UMulH if width <= u64::BITS => (left * right) >> width,
        G::SMulH if width <= u64::BITS => ((signed_left * signed_right) >> width) as u128,
        G::UDiv => left.checked_div(right)?,
        G::URem => left.checked_rem(right)?,
        G::SDiv => signed_left.checked_div(signed_right)? as u128,
        G::SRem => signed_left.checked_rem(signed_right)? as u128,
        G::And => left & right,
        G::Or => left | right,
        G::Xor => left ^ right,
        G::Shl if right < width.into() => left << right,
        G::LShr if right < width.into() => left >> right,
        G::AShr if right < width.into() => (signed_left >> right) as u128,
        G::UMin => left.min(right),
        G::UMax => left.max(right),
        G::SMin => signed_left.min(signed_right) as u128,
        G::SMax => signed_left.max(signed_right) as u128,
        _ => return None,
    })
}

pub(super) fn integer_unary(opcode: G, width: u32, value: u128) -> Option<u128> {
    let unused = u128::BITS - width;
    Some(match opcode {
        G::Abs => signed(value, width).unsigned_abs(),
        G::Ctlz => (value.leading_zeros() - unused).into(),
        G::Cttz => value.trailing_zeros().min(width).into(),
        G::Ctpop => value.count_ones().into(),
        G::BSwap => value.swap_bytes() >> unused,
        G::BitReverse => value.reverse_bits() >> unused,
        _ => return None,
    })
}

pub(in crate::opt) fn compare_ints(predicate: IntPredicate, width: u32, left: u128, right: u128) -> bool {
    use IntPredicate::*;
    let order = if predicate.is_signed() { signed(left, width).cmp(&signed(right, width)) } else { left.cmp(&right) };
    match predicate {
        Eq => order.is_eq(),
        Ne => order.is_ne(),
        Ugt | Sgt => order.is_gt(),
        Uge | Sge => order.is_ge(),
        Ult | Slt => order.is_lt(),
        Ule | Sle => order.is_le(),
    }
}

/// Calls a function that is generic over the float format of a type's elements.
macro_rules! in_format {
    ($ty:expr, $function:ident($($arg:expr),*)) => {
        match $ty.element() {
            Type::F16 => $function::<Half>($($arg),*),
            Type::BF16 => $function::<BFloat>($($arg),*),
            Type::F32 => $function::<Single>($($arg),*),
            Type::F64 => $function::<Double>($($arg),*),
            _ => None,
        }
    };
}

/// The value, unless it is a NaN or a denormal.
fn ordinary<F: Float>(value: F) -> Option<F> {
    if value.is_nan() || value.is_denormal() { None } else { Some(value) }
}

/// An operation whose operands and result all have the type `ty`.
pub(super) fn float_arithmetic(opcode: G, ty: Type, args: &[u128]) -> Option<u128> {
    fn evaluate<F: Float>(opcode: G, args: &[u128]) -> Option<u128> {
        let arg = |index: usize| ordinary(F::from_bits(args[index]));
        let first = arg(0)?;
        let result = match opcode {
            G::FAdd => (first + arg(1)?).value,
            G::FSub => (first - arg(1)?).value,
            G::FMul => (first * arg(1)?).value,
            G::FDiv => (first / arg(1)?).value,
            G::Fma | G::FMulAdd => first.mul_add(arg(1)?, arg(2)?).value,
            G::FMinNum | G::FMinimum => first.minimum(arg(1)?),
            G::FMaxNum | G::FMaximum => first.maximum(arg(1)?),
            G::FCanonicalize => first,
            G::FFloor => first.round_to_integral(Round::TowardNegative).value,
            G::FCeil => first.round_to_integral(Round::TowardPositive).value,
            G::FTrunc => first.round_to_integral(Round::TowardZero).value,
            G::FRint => first.round_to_integral(Round::NearestTiesToEven).value,
            G::FRound => first.round_to_integral(Round::NearestTiesToAway).value,
            _ => return None,
        };
        ordinary(result).map(F::to_bits)
    }
    in_format!(ty, evaluate(opcode, args))
}

/// The exact value in a format that holds all the others.
fn widen<F: Float + FloatConvert<Quad>>(bits: u128) -> Option<Quad> {
    let value = ordinary(F::from_bits(bits))?;
    let mut is_rounded = false;
    Some(value.convert(&mut is_rounded).value)
}

/// The bits of the nearest value in the format `F`.
fn narrow<F: Float>(value: Quad) -> Option<u128>
where
    Quad: FloatConvert<F>,
{
    let mut is_rounded = false;
    let narrowed: F = value.convert(&mut is_rounded).value;
    ordinary(narrowed).map(F::to_bits)
}

pub(super) fn float_cast(opcode: G, from: Type, to: Type, bits: u128) -> Option<u128> {
    let exact = match opcode {
        G::UiToFp | G::SiToFp if from.element_bits() > u64::BITS => return None,
        G::UiToFp => Quad::from_u128(bits).value,
        G::SiToFp => Quad::from_i128(signed(bits, from.element_bits())).value,
        _ => in_format!(from, widen(bits))?,
    };
    match opcode {
        G::FpToUi => to_unsigned(exact, to.element_bits()),
        G::FpToSi => to_signed(exact, to.element_bits()),
        _ => in_format!(to, narrow(exact)),
    }
}

fn to_unsigned(value: Quad, width: u32) -> Option<u128> {
    let integer = value.to_u128(width as usize);
    if integer.status.contains(Status::INVALID_OP) { None } else { Some(integer.value) }
}

fn to_signed(value: Quad, width: u32) -> Option<u128> {
    // `to_i128` cannot take a width of one, so the range is checked here.
    let integer = value.to_i128(u128::BITS as usize);
    let bits = integer.value as u128;
    let fits = signed(bits, width) == integer.value && !integer.status.contains(Status::INVALID_OP);
    fits.then_some(bits)
}

pub(super) fn compare_floats(predicate: FloatPredicate, ty: Type, left: u128, right: u128) -> Option<bool> {
    let left = in_format!(ty, widen(left))?;
    let right = in_format!(ty, widen(right))?;
    let outcome = match left.partial_cmp(&right)? {
        Ordering::Equal => FloatPredicate::Oeq,
        Ordering::Greater => FloatPredicate::Ogt,
        Ordering::Less => FloatPredicate::Olt,
    };
    // A predicate has a bit for each outcome that it holds for.
    Some(predicate as u8 & outcome as u8 != 0)
}

/// The bits of 1.0.
pub(super) fn one(ty: Type) -> Option<u128> {
    fn bits<F: Float>() -> Option<u128> {
        Some(F::from_u128(1).value.to_bits())
    }
    in_format!(ty, bits())
}

/// One over a number.
pub(super) struct Reciprocal {
    pub bits: u128,
    pub is_exact: bool,
}

/// One over a number, if that is a normal number.
pub(super) fn reciprocal(ty: Type, bits: u128) -> Option<Reciprocal> {
    fn evaluate<F: Float>(bits: u128) -> Option<Reciprocal> {
        let quotient = F::from_u128(1).value / ordinary(F::from_bits(bits))?;
        if !quotient.value.is_normal() {
            return None;
        }
        Some(Reciprocal { bits: quotient.value.to_bits(), is_exact: quotient.status == Status::OK })
    }
    in_format!(ty, evaluate(bits))
}
