//! Instructions that move data between lanes, other than by DPP.

use crate::machine::Machine;
use crate::registers::{Registers, Row, Span, lanes_of};
use crate::semantics::has_bit;
use crate::semantics::lanes::MAX_LANES;
use crate::step::{CrossLane, CrossLaneKind, InactiveSource, LaneSelects, Operand};

pub(super) fn exchange(op: &CrossLane, registers: &mut Registers, machine: Machine) {
    let exec = registers.exec();
    let before = Exchange { op, registers, machine, exec };
    let lane = match op.kind {
        CrossLaneKind::ReadFirstLane => lanes_of(exec).next().unwrap_or(0),
        CrossLaneKind::ReadLane { lane } => before.selected(lane),
        CrossLaneKind::SwapRuns { lanes, inactive } => return swap_runs(op, lanes, inactive, registers),
        _ => {
            let row = before.new_row();
            registers.rows_mut(op.destination)[0] = row;
            return;
        }
    };
    let value = before.data(lane);
    registers.write(op.destination, value.into());
}

fn swap_runs(op: &CrossLane, lanes: usize, inactive: InactiveSource, registers: &mut Registers) {
    let exec = registers.exec();
    let spans = [op.data.span(), op.destination];
    let before = spans.map(|span| registers.rows(span)[0]);
    for lane in lanes_of(exec) {
        let written = lane / lanes % 2;
        let from = lane ^ lanes;
        if let Some(value) = received(before[1 - written][from], has_bit(exec, from), inactive) {
            registers.rows_mut(spans[written])[0][lane] = value;
        }
    }
}

/// What a lane gets from another that holds `value`.
fn received(value: u32, is_active: bool, inactive: InactiveSource) -> Option<u32> {
    match inactive {
        _ if is_active => Some(value),
        InactiveSource::Fetched => Some(value),
        InactiveSource::Zero => Some(0),
        InactiveSource::Skipped => None,
    }
}

/// An instruction, with the registers as they are before it.
struct Exchange<'a> {
    op: &'a CrossLane,
    registers: &'a Registers,
    machine: Machine,
    exec: u64,
}

impl Exchange<'_> {
    fn data(&self, lane: usize) -> u32 {
        self.registers.value(self.op.data, lane) as u32
    }

    /// Gives `to` the data of the lane `from`.
    fn fetch(&self, to: &mut u32, from: usize, inactive: InactiveSource) {
        if let Some(value) = received(self.data(from), has_bit(self.exec, from), inactive) {
            *to = value;
        }
    }

    fn selected(&self, lane: Operand) -> usize {
        self.registers.value(lane, 0) as usize % self.machine.wave_size as usize
    }

    /// The lane that another lane's address stands for. The LDS unit of gfx11 permutes each half of a wave64 by itself.
    fn addressed(&self, address: Span, offset: u32, lane: usize) -> usize {
        let width = self.machine.facts.permute_width.min(self.machine.wave_size as usize);
        let bytes = self.registers.lane(address, lane) + u64::from(offset);
        lane / width * width + bytes as usize / 4 % width
    }

    fn new_row(&self) -> Row {
        let mut row = self.registers.rows(self.op.destination)[0];
        let active = lanes_of(self.exec);
        match self.op.kind {
            CrossLaneKind::ReadFirstLane | CrossLaneKind::ReadLane { .. } | CrossLaneKind::SwapRuns { .. } => {
                unreachable!("these do not write one VGPR")
            }
            CrossLaneKind::WriteLane { lane } => row[self.selected(lane)] = self.data(0),
            CrossLaneKind::Permute16 { selects, other_row, inactive } => {
                for lane in active {
                    self.fetch(&mut row[lane], self.permuted(selects, other_row, lane), inactive);
                }
            }
            CrossLaneKind::SwapHalves if self.machine.wave_size == 32 => {}
            CrossLaneKind::SwapHalves => {
                for lane in active {
                    row[lane] = self.data(lane ^ 32);
                }
            }
            CrossLaneKind::Swizzle { pattern } => {
                for lane in active {
                    let from = (lane & 32) | swizzle(pattern as usize, lane % 32);
                    self.fetch(&mut row[lane], from, InactiveSource::Zero);
                }
            }
            CrossLaneKind::Gather { address, offset, inactive } => {
                for lane in active {
                    self.fetch(&mut row[lane], self.addressed(address, offset, lane), inactive);
                }
            }
            CrossLaneKind::Scatter { address, offset } => {
                let mut received = [0; MAX_LANES];
                for lane in lanes_of(self.exec) {
                    received[self.addressed(address, offset, lane)] = self.data(lane);
                }
                for lane in active {
                    row[lane] = received[lane];
                }
            }
        }
        row
    }

    /// The lane that `v_permlane16` reads.
    fn permuted(&self, selects: LaneSelects, other_row: bool, lane: usize) -> usize {
        const ROW: usize = 16;
        let select = match selects {
            LaneSelects::Shared(scalars) => self.registers.value(scalars[lane / 8 % 2], 0) >> (lane % 8 * 4),
            LaneSelects::PerLane(vector) => self.registers.value(vector, lane),
        };
        let own_start = lane / ROW * ROW;
        let start = if other_row { own_start ^ ROW } else { own_start };
        start + select as usize % ROW
    }
}

/// The lane, of 32, that `ds_swizzle_b32` reads.
fn swizzle(pattern: usize, lane: usize) -> usize {
    const FFT: usize = 0xe000;
    const ROTATE: usize = 0xc000;
    const QUADS: usize = 0x8000;
    let [mask, middle, top] = [0, 5, 10].map(|shift| (pattern >> shift) & 0x1f);
    let from = match pattern {
        FFT.. => {
            let reversed = (lane as u8).reverse_bits() as usize >> 3;
            (reversed >> mask.count_ones()) | (lane & mask)
        }
        ROTATE.. => {
            let rotated = if top & 1 == 0 { lane + middle } else { lane + 32 - middle };
            (lane & mask) | (rotated & !mask)
        }
        QUADS.. => (lane & !3) | ((pattern >> (lane % 4 * 2)) & 3),
        _ => ((lane & mask) | middle) ^ top,
    };
    from % 32
}
