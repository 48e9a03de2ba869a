//! Instructions that move data between lanes, other than by DPP.

use crate::machine::Machine;
use crate::registers::{Registers, Row, lanes_of};
use crate::semantics::lanes::MAX_LANES;
use crate::step::{CrossLane, CrossLaneKind};

pub(super) fn exchange(op: &CrossLane, registers: &mut Registers, machine: Machine) {
    let exec = registers.exec();
    let data = |lane: usize| registers.value(op.data, lane) as u32;
    let active_data = |lane: usize| (exec >> lane & 1 != 0).then(|| data(lane));
    let selected = |lane| registers.value(lane, 0) as usize % machine.wave_size as usize;
    // The LDS unit of gfx11 permutes each half of a wave64 by itself.
    let width = if machine.is_cdna() { 64 } else { 32 };
    let addressed = |address, offset: u32, lane: usize| {
        lane / width * width + (registers.lane(address, lane) + u64::from(offset)) as usize / 4 % width
    };
    let gather = |value: &dyn Fn(usize) -> Option<u32>| {
        let mut row: Row = registers.rows(op.destination)[0];
        lanes_of(exec).for_each(|lane| row[lane] = value(lane).unwrap_or(row[lane]));
        row
    };
    let row = match op.kind {
        CrossLaneKind::ReadFirstLane => {
            return registers.write(op.destination, data(lanes_of(exec).next().unwrap_or(0)).into());
        }
        CrossLaneKind::ReadLane { lane } => return registers.write(op.destination, data(selected(lane)).into()),
        CrossLaneKind::WriteLane { lane } => {
            let mut row = registers.rows(op.destination)[0];
            row[selected(lane)] = data(0);
            row
        }
        CrossLaneKind::Permute16 { selects, other_row, fetch_inactive, bound_control } => gather(&|lane| {
            let select = registers.value(selects[lane / 8 % 2], 0) >> (lane % 8 * 4) & 0xf;
            let from = (lane & !0xf ^ usize::from(other_row) << 4) | select as usize;
            if fetch_inactive { Some(data(from)) } else { active_data(from).or(bound_control.then_some(0)) }
        }),
        CrossLaneKind::SwapHalves => gather(&|lane| (machine.wave_size == 64).then(|| data(lane ^ 32))),
        CrossLaneKind::Swizzle { pattern } => {
            gather(&|lane| active_data(lane & 32 | swizzle(pattern as usize, lane % 32)).or(Some(0)))
        }
        CrossLaneKind::Gather { address, offset } => {
            gather(&|lane| active_data(addressed(address, offset, lane)).or(Some(0)))
        }
        CrossLaneKind::Scatter { address, offset } => {
            let mut received = [0; MAX_LANES];
            lanes_of(exec).for_each(|lane| received[addressed(address, offset, lane)] = data(lane));
            gather(&|lane| Some(received[lane]))
        }
    };
    registers.rows_mut(op.destination)[0] = row;
}

/// The lane, of 32, that `ds_swizzle_b32` reads.
fn swizzle(pattern: usize, lane: usize) -> usize {
    const FFT: usize = 0xe000;
    const ROTATE: usize = 0xc000;
    const QUADS: usize = 0x8000;
    let [first, second, third] = [0, 5, 10].map(|shift| pattern >> shift & 0x1f);
    let from = match pattern {
        FFT.. => (lane as u8).reverse_bits() as usize >> 3 >> first.count_ones() | lane & first,
        ROTATE.. => lane & first | (if third & 1 == 0 { lane + second } else { lane + 32 - second }) & !first,
        QUADS.. => lane & !3 | pattern >> (lane % 4 * 2) & 3,
        _ => (lane & first | second) ^ third,
    };
    from % 32
}
