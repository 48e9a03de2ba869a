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
