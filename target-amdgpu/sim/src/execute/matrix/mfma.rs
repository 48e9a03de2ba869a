//! MFMA (CDNA3 7.1), sparse MFMA (7.4), and MFMA with scales (CDNA4 7.2).

use super::{Factor, accumulate, encode, item, spread_out, unpack, value_of};
use crate::registers::{Registers, Row};
use crate::semantics::float::{Format, block_scale};
use crate::semantics::lanes::MAX_LANES;
use crate::semantics::{Type, has_bit, low_mask};
use crate::step::{BlockScale, MatrixOp, Mfma};

/// A factor of this many registers holds two runs of items, half the depth apart (CDNA4 7.5.1.3).
const TWO_RUNS: u32 = 8;
/// The bits of a mantissa that XF32 keeps.
const REDUCED_MANTISSA_BITS: u32 = 10;

pub(super) fn multiply(op: &MatrixOp, shape: Mfma, registers: &Registers, results: &mut [Row]) {
    let Mfma { size, blocks, .. } = shape;
    let is_double = op.result == Type::F64;
    let fused = op.factor_types[0].format().filter(|format| format.bits() >= 32 && !shape.reduced_precision);
    let [a, b] = [0, 1].map(|matrix| factor(op, shape, matrix, registers));
    let a_lanes: [usize; MAX_LANES] = std::array::from_fn(|lane| broadcast_a(shape, lane));
    let b_lanes: [usize; MAX_LANES] = std::array::from_fn(|lane| broadcast_b(shape, lane));
    let flush = |bits| if shape.flushes { Format::F32.flush(bits) } else { bits };
    let dwords = op.result.bits() as usize / 32;
    let lane_groups = lane_groups(shape);
    let items_per_lane = items_per_lane(shape);
    for index in 0..results.len() / dwords {
        for lane in 0..MAX_LANES {
            let (block, row) = result_position(shape, is_double, index, lane / size);
            let mut sum = value_of(flush(item(results, op.result, lane, index)) ^ negation(shape, 2), op.result);
            for first_lane in (0..lane_groups).map(|group| size * (block + blocks * group)) {
                let left = &a[a_lanes[first_lane + row]];
                let right = &b[b_lanes[first_lane + lane % size]];
                sum = accumulate(sum, &left[..items_per_lane], right, fused);
            }
            let bits = flush(encode(sum, op.result));
            for dword in 0..dwords {
                results[index * dwords + dword][lane] = (bits >> (32 * dword)) as u32;
            }
        }
    }
}

/// How many groups of lanes share the depth of one block.
fn lane_groups(shape: Mfma) -> usize {
    MAX_LANES / (shape.size * shape.blocks)
}

fn items_per_lane(shape: Mfma) -> usize {
    shape.depth / lane_groups(shape)
}

/// The bit that is inverted in each item of matrix A, B or C.
fn negation(shape: Mfma, matrix: usize) -> u64 {
    if has_bit(shape.negations.into(), matrix) { Format::F64.sign() } else { 0 }
}

/// Matrix A or B, with consecutive items of the whole depth in each lane.
fn factor(op: &MatrixOp, shape: Mfma, matrix: usize, registers: &Registers) -> Factor {
    let ty = op.factor_types[matrix];
    let follows_mode = ty == Type::F32 && !shape.reduced_precision;
    let flushes = shape.flushes || (follows_mode && registers.mode.flushes_inputs(Format::F32));
    let dropped_bits = if shape.reduced_precision { Format::F32.mantissa_bits() - REDUCED_MANTISSA_BITS } else { 0 };
    let mut factor = unpack(registers, op.factors[matrix], ty, |_, bits| match ty {
        Type::Float(format) if flushes => format.flush(bits),
        _ => (bits & !low_mask(dropped_bits)) ^ negation(shape, matrix),
    });
    if op.factors[matrix].dwords() == TWO_RUNS {
        factor = join_runs(&factor, shape);
    }
    if matrix == 0
        && let Some(sparsity) = op.sparsity
    {
        // A set of indices has as many bits as a lane has items.
        let items = items_per_lane(shape);
        for (stored, indices) in factor.iter_mut().zip(registers.rows(sparsity.indices)[0]) {
            *stored = spread_out(&stored[..items / 2], indices >> (sparsity.set * items % 32));
        }
    }
    if let Some(scales) = shape.scales {
        apply_scale(&mut factor, scales[matrix], registers);
    }
    factor
}

fn join_runs(split: &Factor, shape: Mfma) -> Factor {
    let run = items_per_lane(shape) / 2;
    let groups = lane_groups(shape);
    let mut joined = *split;
    for (lane, items) in joined.iter_mut().enumerate() {
        for half in 0..2 {
            let position = lane / shape.size * 2 + half;
            let from = &split[position % groups * shape.size + lane % shape.size];
            items[half * run..][..run].copy_from_slice(&from[position / groups * run..][..run]);
        }
    }
    joined
}

/// A lane's items are one block, and the same lane holds its scale.
fn apply_scale(factor: &mut Factor, scale: BlockScale, registers: &Registers) {
    for (lane, items) in factor.iter_mut().enumerate() {
        let scale = block_scale((registers.value(scale.operand, lane) >> scale.shift) as u8);
        for item in items {
            *item *= scale;
        }
    }
}

/// The block and row of a result, from its item and its group of `size` lanes: the inverse of CDNA3 7.1.4.2.
#[inline]
fn result_position(shape: Mfma, is_double: bool, item: usize, lane_group: usize) -> (usize, usize) {
    if is_double && shape.size == 4 {
        // Like its factors, and unlike the manual's formula, this one has the block in the low bits.
        return (lane_group % shape.blocks, lane_group / shape.blocks);
    }
    let height = if is_double { 1 } else { 4 };
    let row = item % height + height * (lane_group + MAX_LANES / shape.size * (item / height));
    (row / shape.size, row % shape.size)
}

fn broadcast_a(shape: Mfma, lane: usize) -> usize {
    let block_size = (MAX_LANES >> shape.cbsz).max(1);
    (lane % block_size + block_size * shape.abid) % MAX_LANES
}

fn broadcast_b(shape: Mfma, lane: usize) -> usize {
    match shape.blgp as usize {
        0 => lane,
        half @ (1 | 2) => lane % 32 + 32 * (half - 1),
        3 => (lane + 16) % MAX_LANES,
        quarter => lane % 16 + 16 * (quarter % 4),
    }
}
