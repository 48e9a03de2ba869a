//! Matrix products whose sums are exact, so that the order of their additions does not matter.

use super::float;
use crate::matrix::{MFMA_LANES, MatrixUnit, Product, WMMA_SIDE, square_side};
use crate::types::Scalar;

/// Every type of factor holds the integers up to this one.
const LARGEST_FACTOR: f64 = 16.0;
/// A `float` holds any addend up to this, plus all the products.
const LARGEST_ADDEND: f64 = (1 << 23) as f64;
/// A lane has the sums of this many rows in a run, unless they are `double` (CDNA3 7.1.4).
const ROWS_IN_A_RUN: usize = 4;

/// One wave's `left * right + addend`, where each lane has eight signed bytes of each factor (CDNA3 7.1.4).
pub(crate) fn of_bytes(left: &[u128], right: &[u128], addend: &[u128]) -> Vec<u128> {
    let len = addend.len() / MFMA_LANES;
    let side = square_side(len);
    let groups = MFMA_LANES / side;
    let mut sums = Vec::with_capacity(addend.len());
    for (lane, addends) in addend.chunks(len).enumerate() {
        for (index, &addend) in addends.iter().enumerate() {
            let row = mfma_row(lane, index, side, ROWS_IN_A_RUN);
            let mut sum = addend as i32;
            for group in 0..groups {
                sum = sum.wrapping_add(dot_of_bytes(left[group * side + row], right[group * side + lane % side]));
            }
            sums.push(sum.cast_unsigned().into());
        }
    }
    sums
}

fn dot_of_bytes(left: u128, right: u128) -> i32 {
    let bytes = |bits: u128| (bits as u64).to_le_bytes().map(|byte| i32::from(byte.cast_signed()));
    bytes(left).into_iter().zip(bytes(right)).map(|(x, y)| x * y).sum()
}

/// The row of the sum that a lane has at this index. The rows of all blocks are counted through.
fn mfma_row(lane: usize, index: usize, side: usize, run: usize) -> usize {
    let groups = MFMA_LANES / side;
    let earlier_runs = index / run * groups + lane / side;
    earlier_runs * run + index % run
}

/// `left * right + addend` in some full waves. `None` if hardware could give more than one result.
pub(crate) fn exact(product: Product, left: &[u128], right: &[u128], addend: &[u128]) -> Option<Vec<u128>> {
    let left = integers(product.factor.element, left, LARGEST_FACTOR)?;
    let right = integers(product.factor.element, right, LARGEST_FACTOR)?;
    let mut sums = integers(product.sum.element, addend, LARGEST_ADDEND)?;
    let lanes = product.unit.wave_size();
    let factors = left.chunks(lanes * product.factor.len).zip(right.chunks(lanes * product.factor.len));
    for ((left, right), sums) in factors.zip(sums.chunks_mut(lanes * product.sum.len)) {
        match product.unit {
            MatrixUnit::Mfma(_) => mfma(product, left, right, sums),
            MatrixUnit::Wmma { .. } => wmma(product, left, right, sums)?,
            MatrixUnit::CompactWmma { .. } => compact_wmma(product, left, right, sums),
        }
    }
    let ty = product.sum.element;
    let encode =
        |sum: f64| if ty.is_float() { float::encode(ty, sum) } else { (sum as i128).cast_unsigned() & ty.mask() };
    Some(sums.into_iter().map(encode).collect())
}

/// The values, if all are integers up to `largest` and none is a negative zero.
fn integers(ty: Scalar, elements: &[u128], largest: f64) -> Option<Vec<f64>> {
    let mut values = Vec::with_capacity(elements.len());
    for &bits in elements {
        let value = if ty.is_float() { float::decode(ty, bits) } else { ty.signed(bits) as f64 };
        if value.fract() != 0.0 || value.abs() > largest || bits == ty.sign_bit() {
            return None;
        }
        values.push(value);
    }
    Some(values)
}

/// The sum of the products of what one lane has of `left` and another of `right`.
fn dot(product: Product, left: &[f64], left_lane: usize, right: &[f64], right_lane: usize) -> f64 {
    let len = product.factor.len;
    left[left_lane * len..][..len].iter().zip(&right[right_lane * len..]).map(|(x, y)| x * y).sum()
}

/// Each `side` lanes hold a slice of one block's factors, a row or a column each (CDNA3 7.1.4).
fn mfma(product: Product, left: &[f64], right: &[f64], sums: &mut [f64]) {
    let side = product.side;
    let groups = MFMA_LANES / side;
    let blocks = sums.len() / (side * side);
    let run = if product.sum.element == Scalar::Double { 1 } else { ROWS_IN_A_RUN };
    for (lane, sums) in sums.chunks_mut(product.sum.len).enumerate() {
        for (index, sum) in sums.iter_mut().enumerate() {
            let row = mfma_row(lane, index, side, run);
            for group in (row / side..groups).step_by(blocks) {
                *sum += dot(product, left, group * side + row % side, right, group * side + lane % side);
            }
        }
    }
}

/// A lane holds a row or a column, and the same as the lane 16 below it (RDNA3 7.9).
fn wmma(product: Product, left: &[f64], right: &[f64], sums: &mut [f64]) -> Option<()> {
    let is_repeated = |factor: &[f64]| factor.chunks(WMMA_SIDE * WMMA_SIDE).all(|copy| factor.starts_with(copy));
    if !is_repeated(left) || !is_repeated(right) {
        return None;
    }
    let groups = product.unit.wave_size() / WMMA_SIDE;
    for (lane, sums) in sums.chunks_mut(product.sum.len).enumerate() {
        for (index, sum) in sums.iter_mut().enumerate() {
            *sum += dot(product, left, index * groups + lane / WMMA_SIDE, right, lane);
        }
    }
    Some(())
}

/// Each 16 lanes hold a slice of both factors, a row or a column each, and some rows of the sum (RDNA4 7.12.2).
fn compact_wmma(product: Product, left: &[f64], right: &[f64], sums: &mut [f64]) {
    /// The first row of the sum that each 16 lanes hold. A wave of 32 lanes has only the first two.
    const FIRST_ROWS: [usize; 4] = [0, 8, 4, 12];
    let groups = product.unit.wave_size() / WMMA_SIDE;
    for (lane, sums) in sums.chunks_mut(product.sum.len).enumerate() {
        for (index, sum) in sums.iter_mut().enumerate() {
            let row = FIRST_ROWS[lane / WMMA_SIDE] + index;
            for group in 0..groups {
                *sum += dot(product, left, group * WMMA_SIDE + row, right, group * WMMA_SIDE + lane % WMMA_SIDE);
            }
        }
    }
}
