//! WMMA (RDNA3 7.9 and RDNA4 7.12) and sparse WMMA.

use super::{Factor, accumulate, capacity, encode, item, spread_out, unpack, value_of};
use crate::registers::{Registers, Row};
use crate::semantics::float::Format;
use crate::semantics::{Type, low_mask};
use crate::step::{MatrixOp, Sparsity, Wmma};

/// The rows and the columns of a result.
const SIZE: usize = 16;
/// The lanes of a wave32, which is half a wave64.
const HALF: usize = 32;

/// On RDNA3, each row of 16 lanes computes some rows of the result from its own copy of the factors.
pub(super) fn multiply_repeated(op: &MatrixOp, options: Wmma, registers: &Registers, results: &mut [Row]) {
    let [a, b] = factors(op, options, registers);
    let lanes = registers.wave_size as usize;
    let shift = if options.high_half && op.result.bits() == 16 { 16 } else { 0 };
    let mask = low_mask(op.result.bits()) as u32;
    let old = registers.rows(op.destination);
    for (index, row) in results.iter_mut().enumerate() {
        for lane in 0..lanes {
            let group = lane / SIZE;
            let left = &a[group * SIZE + index * (lanes / SIZE) + group];
            let start = accumulator(((row[lane] >> shift) & mask).into(), op.result, options);
            let sum = accumulate(start, &left[..options.depth], &b[lane], None);
            row[lane] = (old[index][lane] & !(mask << shift)) | (finish(sum, op.result, options) << shift);
        }
    }
}

/// On RDNA4, each row of a wave32 holds half the depth of the factors, and eight rows of the result. In a wave64, what
/// no longer fits in a lane's registers is in the lane 32 further on.
pub(super) fn multiply_shared(op: &MatrixOp, options: Wmma, registers: &Registers, results: &mut [Row]) {
    let [mut a, mut b] = factors(op, options, registers);
    let [a_capacity, b_capacity] = [0, 1].map(|matrix| capacity(op.factors[matrix], op.factor_types[matrix]));
    let items = options.depth / 2;
    if let Some(sparsity) = op.sparsity {
        spread_lanes(&mut a, a_capacity, sparsity, registers);
        join_halves(&mut a, 2 * a_capacity, items);
    } else {
        join_halves(&mut a, a_capacity, items);
    }
    join_halves(&mut b, b_capacity, items);
    let bits = op.result.bits() as usize;
    let per_lane = capacity(op.destination, op.result);
    for lane in 0..registers.wave_size as usize {
        for index in 0..per_lane {
            let row = lane / SIZE % 2 * (SIZE / 2) + lane / HALF * per_lane + index;
            let mut sum = accumulator(item(results, op.result, lane, index), op.result, options);
            for first_lane in [0, SIZE] {
                sum = accumulate(sum, &a[first_lane + row][..items], &b[first_lane + lane % SIZE], None);
            }
            let shift = index * bits % 32;
            let dword = &mut results[index * bits / 32][lane];
            *dword &= !((low_mask(bits as u32) as u32) << shift);
            *dword |= finish(sum, op.result, options) << shift;
        }
    }
}

fn factors(op: &MatrixOp, options: Wmma, registers: &Registers) -> [Factor; 2] {
    [0, 1].map(|matrix| {
        let ty = op.factor_types[matrix];
        let sign = ty.format().map_or(0, Format::sign);
        let flips = options.factor_negations[matrix].map(|is_negated| if is_negated { sign } else { 0 });
        unpack(registers, op.factors[matrix], ty, |index, bits| bits ^ flips[index % 2])
    })
}

/// Expands the `stored` items of each lane. A set of indices has two bits for each.
fn spread_lanes(factor: &mut Factor, stored: usize, sparsity: Sparsity, registers: &Registers) {
    for (items, indices) in factor.iter_mut().zip(registers.rows(sparsity.indices)[0]) {
        *items = spread_out(&items[..stored], indices >> (sparsity.set * 2 * stored % 32));
    }
}

/// Gives each of the first 32 lanes all its `items`, of which it `holds` the first.
fn join_halves(factor: &mut Factor, holds: usize, items: usize) {
    let (low, high) = factor.split_at_mut(HALF);
    for (first, rest) in low.iter_mut().zip(high) {
        first[holds..items].copy_from_slice(&rest[..items - holds]);
    }
}

fn accumulator(bits: u64, ty: Type, options: Wmma) -> f64 {
    let mut value = value_of(bits, ty);
    if options.takes_absolute_accumulator {
        value = value.abs();
    }
    if options.negates_accumulator { -value } else { value }
}

fn finish(sum: f64, ty: Type, options: Wmma) -> u32 {
    if options.clamp && ty.format().is_none() { sum as i32 as u32 } else { encode(sum, ty) as u32 }
}
