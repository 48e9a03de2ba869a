//! Operations across the lanes of a wave.

use crate::operation::CrossLane;

/// The lanes that data-parallel primitives move values among.
const ROW: usize = 16;

/// The result in `lane`. `wave` holds the operands of each active lane. `None` if it is undefined.
pub(crate) fn apply(op: CrossLane, wave: &[Option<[u128; 2]>], lane: usize) -> Option<u128> {
    let [first, second] = wave[lane]?;
    let read = |source: usize| wave[source].map(|[value, _]| value);
    let ballot = || (0..wave.len()).map(|source| read(source).unwrap_or(0) << source).sum::<u128>();
    match op {
        CrossLane::Ballot => Some(ballot()),
        CrossLane::Rank => Some((ballot() & ((1 << lane) - 1)).count_ones().into()),
        CrossLane::First => (0..wave.len()).find_map(read),
        CrossLane::Read => read(second as usize),
        CrossLane::Butterfly => read(lane ^ second as usize).or(Some(0)),
        CrossLane::Swizzle { and, or, xor } => read(lane & 32 | ((lane & and | or) ^ xor)).or(Some(0)),
        CrossLane::Dpp { rows, banks, .. } if (rows >> (lane / ROW)) & (banks >> (lane / 4 % 4)) & 1 == 0 => {
            Some(first)
        }
        CrossLane::Dpp { control, zero_fill, .. } => {
            let source = dpp_source(control, lane % ROW).and_then(|column| wave[lane - lane % ROW + column]);
            Some(source.map_or(if zero_fill { 0 } else { first }, |[_, value]| value))
        }
    }
}

pub(crate) const DPP_SHIFT_LEFT: usize = 0x100;
pub(crate) const DPP_SHIFT_RIGHT: usize = 0x110;
pub(crate) const DPP_ROTATE_RIGHT: usize = 0x120;
pub(crate) const DPP_MIRROR: usize = 0x140;
pub(crate) const DPP_HALF_MIRROR: usize = 0x141;

fn dpp_source(control: usize, column: usize) -> Option<usize> {
    let distance = control % ROW;
    match control {
        ..DPP_SHIFT_LEFT => Some(column & !3 | control >> (column % 4 * 2) & 3),
        DPP_SHIFT_LEFT..DPP_SHIFT_RIGHT => Some(column + distance).filter(|&source| source < ROW),
        DPP_SHIFT_RIGHT..DPP_ROTATE_RIGHT => column.checked_sub(distance),
        DPP_MIRROR => Some(column ^ 15),
        DPP_HALF_MIRROR => Some(column ^ 7),
        _ => Some((column + ROW - distance) % ROW),
    }
}

/// The side of a square matrix of which each of 64 lanes holds `len` elements.
pub(crate) fn matrix_side(len: usize) -> usize {
    (64 * len).isqrt()
}

/// One wave's `left * right + addend`, in the layout of CDNA3 7.1.4.
pub(crate) fn matrix_product(left: &[u128], right: &[u128], addend: &[u128]) -> Vec<u128> {
    let len = addend.len() / left.len();
    let side = matrix_side(len);
    let (blocks, byte) = (left.len() / side, |value: u128, index: usize| i32::from((value >> (8 * index)) as i8));
    let element = |(index, &addend): (usize, &u128)| {
        let (lane, register) = (index / len, index % len);
        let (row, column) = (4 * (register / 4 * blocks + lane / side) + register % 4, lane % side);
        let products =
            (0..8 * blocks).map(|k| byte(left[row + k / 8 * side], k % 8) * byte(right[column + k / 8 * side], k % 8));
        u128::from(products.fold(addend as i32, i32::wrapping_add) as u32)
    };
    addend.iter().enumerate().map(element).collect()
}
