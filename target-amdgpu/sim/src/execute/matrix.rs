//! MFMA (CDNA3 7.1), sparse MFMA (7.4) and WMMA (RDNA3 7.9). All ignore EXEC.
//!
//! The order in which hardware adds narrow products is not documented. Here they are summed in double precision and
//! rounded once; single and double precision factors go through one fused multiply-add each.

use crate::registers::{Registers, Row, Span};
use crate::semantics::arithmetic::Arithmetic;
use crate::semantics::float::{Format, Rounding, propagate_nan};
use crate::semantics::lanes::MAX_LANES;
use crate::semantics::{Type, has_bit, low_mask, sign_extend};
use crate::step::{MatrixKind, MatrixOp, Mfma, Operand, Wmma};

/// The most items that a lane holds of one factor.
const MAX_ITEMS: usize = 16;
const MAX_RESULT_DWORDS: usize = 32;

/// A factor's items in each lane.
type Factor = [[f64; MAX_ITEMS]; MAX_LANES];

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
        MatrixKind::Mfma(shape) => mfma(op, shape, registers, results),
        MatrixKind::Wmma(options) => wmma(op, options, registers, results),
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
    let high = if ty.bits() == 64 { rows[at / 32 + 1][lane] } else { 0 };
    (u64::from(high) << 32 | u64::from(rows[at / 32][lane] >> (at % 32))) & low_mask(ty.bits())
}

/// Unpacks a factor. `adjust` sees each item's index and bits.
fn unpack(registers: &Registers, span: Span, ty: Type, adjust: impl Fn(usize, u64) -> u64) -> Factor {
    let rows = registers.rows(span);
    let mut factor = [[0.0; MAX_ITEMS]; MAX_LANES];
    let items = (32 * span.dwords() / ty.bits()) as usize;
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

fn mfma(op: &MatrixOp, shape: Mfma, registers: &Registers, results: &mut [Row]) {
    let Mfma { size, depth, blocks, .. } = shape;
    let is_double = op.result == Type::F64;
    let fused = op.factor_types[0].format().filter(|format| format.bits() >= 32 && !shape.reduced_precision);
    // Double precision has no broadcasts, and uses the bits of BLGP to negate the three matrices.
    let negation = |matrix: usize| if is_double && has_bit(shape.blgp.into(), matrix) { Format::F64.sign() } else { 0 };
    let flushes = fused == Some(Format::F32) && registers.mode.flushes_inputs(Format::F32);
    let dropped = if shape.reduced_precision { low_mask(Format::F32.mantissa_bits() - 10) } else { 0 };
    let [mut a, b] = [0, 1].map(|matrix| {
        let adjust = |_, bits| if flushes { Format::F32.flush(bits) } else { (bits & !dropped) ^ negation(matrix) };
        unpack(registers, op.factors[matrix], op.factor_types[matrix], adjust)
    });
    let lane_groups = MAX_LANES / (size * blocks);
    let items_per_lane = depth / lane_groups;
    if let Some(indices) = shape.indices {
        // The controls of broadcasts pick a set of indices instead. A set has as many bits as a lane has items.
        let set = if shape.cbsz & 3 == 0 { shape.abid } else { 0 };
        for (items, indices) in a.iter_mut().zip(registers.rows(indices)[0]) {
            *items = spread_out(&items[..items_per_lane / 2], indices >> (set * items_per_lane % 32));
        }
    }
    let a_lanes: [usize; MAX_LANES] =
        std::array::from_fn(|lane| if is_double || shape.indices.is_some() { lane } else { broadcast_a(shape, lane) });
    let b_lanes: [usize; MAX_LANES] =
        std::array::from_fn(|lane| if is_double { lane } else { broadcast_b(shape, lane) });
    let dwords = op.result.bits() as usize / 32;
    for index in 0..results.len() / dwords {
        for lane in 0..MAX_LANES {
            let (block, row) = result_position(shape, is_double, index, lane / size);
            let mut sum = value_of(item(results, op.result, lane, index) ^ negation(2), op.result);
            for first_lane in (0..lane_groups).map(|group| size * (block + blocks * group)) {
                let left = &a[a_lanes[first_lane + row]];
                let right = &b[b_lanes[first_lane + lane % size]];
                sum = accumulate(sum, &left[..items_per_lane], right, fused);
            }
            let bits = encode(sum, op.result);
            for dword in 0..dwords {
                results[index * dwords + dword][lane] = (bits >> (32 * dword)) as u32;
            }
        }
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
fn spread_out(stored: &[f64], indices: u32) -> [f64; MAX_ITEMS] {
    let mut items = [0.0; MAX_ITEMS];
    for (at, value) in stored.iter().enumerate() {
        let place = (indices >> (2 * at)) & 3;
        items[at / 2 * 4 + place as usize] += value;
    }
    items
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

/// Each row of 16 lanes computes some rows of the result from its own copy of the factors.
fn wmma(op: &MatrixOp, options: Wmma, registers: &Registers, results: &mut [Row]) {
    const SIZE: usize = 16;
    let [a, b] = [0, 1].map(|matrix| {
        let ty = op.factor_types[matrix];
        let sign = ty.format().map_or(0, Format::sign);
        let flips = options.factor_negations[matrix].map(|is_negated| if is_negated { sign } else { 0 });
        unpack(registers, op.factors[matrix], ty, |index, bits| bits ^ flips[index % 2])
    });
    let lanes = registers.wave_size as usize;
    let shift = if options.high_half && op.result.bits() == 16 { 16 } else { 0 };
    let mask = low_mask(op.result.bits()) as u32;
    let saturates = options.clamp && op.result.format().is_none();
    let old = registers.rows(op.destination);
    for (index, row) in results.iter_mut().enumerate() {
        for lane in 0..lanes {
            let group = lane / SIZE;
            let left = &a[group * SIZE + index * (lanes / SIZE) + group];
            let mut accumulator = value_of(((row[lane] >> shift) & mask).into(), op.result);
            if options.takes_absolute_accumulator {
                accumulator = accumulator.abs();
            }
            if options.negates_accumulator {
                accumulator = -accumulator;
            }
            let sum = accumulate(accumulator, left, &b[lane], None);
            let bits = if saturates { sum as i32 as u32 } else { encode(sum, op.result) as u32 };
            row[lane] = (old[index][lane] & !(mask << shift)) | ((bits & mask) << shift);
        }
    }
}
