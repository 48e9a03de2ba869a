//! Matrix products whose sums are exact, so that the order of their additions does not matter.

use super::float;
use crate::matrix::{MatrixUnit, Product, WMMA_SIDE};
use crate::types::Scalar;

/// Every type of factor holds the integers up to this one.
const LARGEST_FACTOR: f64 = 16.0;
/// A `float` holds any addend up to this, plus all the products.
const LARGEST_ADDEND: f64 = (1 << 23) as f64;
/// A lane has the sums of this many rows in a run, unless they are `double` (CDNA3 7.1.4).
const ROWS_IN_A_RUN: usize = 4;

/// `left * right + addend` in some full waves. `None` if hardware could give more than one result.
pub(crate) fn apply(product: Product, [left, right, addend]: [&[u128]; 3]) -> Option<Vec<u128>> {
    let left = integers(product.factor.element, left, LARGEST_FACTOR)?;
    let right = integers(product.factor.element, right, LARGEST_FACTOR)?;
    let mut sums = integers(product.sum.element, addend, LARGEST_ADDEND)?;
    let lanes = product.unit.wave_size();
    let factors = left.chunks(lanes * product.factor.len).zip(right.chunks(lanes * product.factor.len));
    for ((left, right), sums) in factors.zip(sums.chunks_mut(lanes * product.sum.len)) {
        match product.unit {
            MatrixUnit::Mfma => mfma(product, left, right, sums),
            MatrixUnit::Wmma { .. } => wmma(product, left, right, sums)?,
        }
    }
    let ty = product.sum.element;
    let encode = |sum: f64| if ty.is_float() { float::encode(ty, sum) } else { sum as i128 as u128 & ty.mask() };
    Some(sums.into_iter().map(encode).collect())
}

/// The values, if all are integers up to `largest` and none is a negative zero.
fn integers(ty: Scalar, elements: &[u128], largest: f64) -> Option<Vec<f64>> {
    let integer = |&bits: &u128| {
        let value = if ty.is_float() { float::decode(ty, bits) } else { ty.signed(bits) as f64 };
        (value.fract() == 0.0 && value.abs() <= largest && bits != ty.sign_bit()).then_some(value)
    };
    elements.iter().map(integer).collect()
}

/// The sum of the products of what one lane has of `left` and another of `right`.
fn dot(product: Product, left: &[f64], left_lane: usize, right: &[f64], right_lane: usize) -> f64 {
    let len = product.factor.len;
    left[left_lane * len..][..len].iter().zip(&right[right_lane * len..]).map(|(x, y)| x * y).sum()
}

/// Each `side` lanes hold a slice of one block's factors, a row or a column each (CDNA3 7.1.4).
fn mfma(product: Product, left: &[f64], right: &[f64], sums: &mut [f64]) {
    let side = product.side;
    let groups = product.unit.wave_size() / side;
    let blocks = sums.len() / (side * side);
    let run = if product.sum.element == Scalar::Double { 1 } else { ROWS_IN_A_RUN };
    for (lane, sums) in sums.chunks_mut(product.sum.len).enumerate() {
        for (index, sum) in sums.iter_mut().enumerate() {
            // The rows of all blocks are counted through.
            let row = (index / run * groups + lane / side) * run + index % run;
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
