//! Operations across the lanes of a wave.

use crate::operation::CrossLane;

/// The lanes that data-parallel primitives (DPP) move values among.
pub(crate) const ROW: usize = 16;
/// A row has four banks of this many lanes.
const BANK: usize = 4;

/// The controls of DPP. Those below the first permute each bank, and a shift or a rotation adds its distance.
pub(crate) mod dpp {
    pub const SHIFT_LEFT: usize = 0x100;
    pub const SHIFT_RIGHT: usize = 0x110;
    pub const ROTATE_RIGHT: usize = 0x120;
    pub const MIRROR: usize = 0x140;
    pub const HALF_MIRROR: usize = 0x141;
    /// The mask that enables all four rows, or all four banks.
    pub const ALL_ENABLED: usize = 0b1111;
}

/// The result in `lane`. `wave` holds the operands of each active lane. `None` if it is undefined.
pub(crate) fn apply(op: CrossLane, wave: &[Option<[u128; 2]>], lane: usize) -> Option<u128> {
    let [first, second] = wave[lane]?;
    let read = |source: usize| wave[source].map(|[value, _]| value);
    let is_true = |source: &usize| read(*source) == Some(1);
    match op {
        CrossLane::Ballot => Some((0..wave.len()).filter(is_true).map(|source| 1 << source).sum()),
        CrossLane::Rank => Some((0..lane).filter(is_true).count() as u128),
        CrossLane::First => (0..wave.len()).find_map(read),
        CrossLane::Read => read(second as usize),
        CrossLane::Butterfly => Some(read(lane ^ second as usize).unwrap_or(0)),
        CrossLane::Swizzle { and, or, xor } => {
            let group_start = lane - lane % CrossLane::REACH;
            let source = group_start + (((lane & and) | or) ^ xor);
            Some(read(source).unwrap_or(0))
        }
        CrossLane::Dpp { control, rows, banks, zero_fill } => {
            let column = lane % ROW;
            let is_enabled = has_bit(rows, lane / ROW) && has_bit(banks, column / BANK);
            if !is_enabled {
                return Some(first);
            }
            match dpp_source(control, column).and_then(|source| wave[lane - column + source]) {
                Some([_, value]) => Some(value),
                None if zero_fill => Some(0),
                None => Some(first),
            }
        }
    }
}

fn has_bit(mask: usize, bit: usize) -> bool {
    mask & (1 << bit) != 0
}

/// The column of its row that a lane reads, if there is one.
fn dpp_source(control: usize, column: usize) -> Option<usize> {
    let distance = control % ROW;
    match control {
        ..dpp::SHIFT_LEFT => {
            // The control has two bits for each lane of a bank.
            let position = column % BANK;
            let chosen = (control >> (2 * position)) % BANK;
            Some(column - position + chosen)
        }
        dpp::SHIFT_LEFT..dpp::SHIFT_RIGHT if column + distance >= ROW => None,
        dpp::SHIFT_LEFT..dpp::SHIFT_RIGHT => Some(column + distance),
        dpp::SHIFT_RIGHT..dpp::ROTATE_RIGHT => column.checked_sub(distance),
        dpp::MIRROR => Some(column ^ (ROW - 1)),
        dpp::HALF_MIRROR => Some(column ^ (ROW / 2 - 1)),
        _ => Some((column + ROW - distance) % ROW),
    }
}
