//! Matrix instructions, and what they share. All ignore EXEC.
//!
//! The order in which hardware adds narrow products is not documented. Here they are summed in double precision and
//! rounded once; single and double precision factors go through one fused multiply-add each.

mod mfma;
mod wmma;

use crate::registers::{Registers, Row, Span};
use crate::semantics::arithmetic::Arithmetic;
use crate::semantics::float::{Format, Rounding, propagate_nan};
use crate::semantics::lanes::MAX_LANES;
use crate::semantics::{Type, low_mask, sign_extend};
use crate::step::{MatrixKind, MatrixOp, Operand};

/// The most items that a lane holds of one factor.
const MAX_ITEMS: usize = 32;
const MAX_RESULT_DWORDS: usize = 32;

type Items = [f64; MAX_ITEMS];

/// A factor's items in each lane.
type Factor = [Items; MAX_LANES];

pub(super) fn multiply(op: &MatrixOp, registers: &mut Registers) {
    let mut results = [[0; MAX_LANES]; MAX_RESULT_DWORDS];
    let results = &mut results[..op.destination.dwords() as usize];
    match op.accumulator {
        Operand::Registers(span) => results.copy_from_slice(registers.rows(span)),
        constant => {
            let value = registers.value(constant, 0);
            let dwords = op.result.bits().div_ceil(32) as usize;
            let value = if op.result.bits() == 16 { (value & 0xffff) * 0x1_0001 } else { value };
            for (index, row) in results.iter_mut().enumerate() {
                row.fill((value >> (index % dwords * 32)) as u32);
            }
        }
    }
    match op.kind {
        MatrixKind::Mfma(shape) => mfma::multiply(op, shape, registers, results),
        MatrixKind::Wmma(options) if options.repeats_factors => {
            wmma::multiply_repeated(op, options, registers, results)
        }
        MatrixKind::Wmma(options) => wmma::multiply_shared(op, options, registers, results),
    }
    registers.rows_mut(op.destination).copy_from_slice(results);
}

fn value_of(bits: u64, ty: Type) -> f64 {
    match ty {
        Type::Float(format) => format.widen(bits),
        Type::Signed(width) => sign_extend(bits, width) as f64,
        Type::Unsigned(_) => bits as f64,
    }
}

fn item(rows: &[Row], ty: Type, lane: usize, index: usize) -> u64 {
    let at = index * ty.bits() as usize;
    let spills_over = at % 32 + ty.bits() as usize > 32;
    let high = if spills_over { rows[at / 32 + 1][lane] } else { 0 };
    ((u64::from(high) << 32 | u64::from(rows[at / 32][lane])) >> (at % 32)) & low_mask(ty.bits())
}

/// How many items of a type each lane of these registers has room for.
fn capacity(span: Span, ty: Type) -> usize {
    (32 * span.dwords() / ty.bits()) as usize
}

/// Unpacks a factor. `adjust` sees each item's index and bits.
fn unpack(registers: &Registers, span: Span, ty: Type, adjust: impl Fn(usize, u64) -> u64) -> Factor {
    let rows = registers.rows(span);
    let mut factor = [[0.0; MAX_ITEMS]; MAX_LANES];
    let items = capacity(span, ty);
    for (lane, values) in factor.iter_mut().enumerate().take(registers.wave_size as usize) {
        for (index, value) in values.iter_mut().enumerate().take(items) {
            *value = value_of(adjust(index, item(rows, ty, lane, index)), ty);
        }
    }
    factor
}

/// An integer wraps.
fn encode(sum: f64, ty: Type) -> u64 {
    match ty {
        Type::Float(format) => format.narrow(propagate_nan(sum, &[]), Rounding::Nearest),
        _ => sum as i64 as u64,
    }
}

/// Adds the products of the items to `sum`. In a `fused` format, each step is rounded.
#[inline]
fn accumulate(mut sum: f64, left: &[f64], right: &[f64], fused: Option<Format>) -> f64 {
    let pairs = left.iter().zip(right);
    let Some(format) = fused else { return sum + pairs.fold(-0.0, |products, (x, y)| products + x * y) };
    for (&x, &y) in pairs {
        let exact = Arithmetic::nearest(format).fma(x, y, sum);
        sum = format.widen(format.narrow(exact, Rounding::Nearest));
    }
    sum
}

/// Each pair of stored items belongs to a group of four, in which two bits for each give its place.
fn spread_out(stored: &[f64], indices: u32) -> Items {
    let mut items = [0.0; MAX_ITEMS];
    for (at, value) in stored.iter().enumerate() {
        let place = (indices >> (2 * at)) & 3;
        items[at / 2 * 4 + place as usize] += value;
    }
    items
}
