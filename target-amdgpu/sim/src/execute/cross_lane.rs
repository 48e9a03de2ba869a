//! Instructions that move data between lanes, other than by DPP.

use crate::machine::Machine;
use crate::registers::{Registers, Row, Span, lanes_of};
use crate::semantics::has_bit;
use crate::semantics::lanes::MAX_LANES;
use crate::step::{CrossLane, CrossLaneKind, Operand};

pub(super) fn exchange(op: &CrossLane, registers: &mut Registers, machine: Machine) {
    let exec = registers.exec();
    let before = Exchange { op, registers, machine, exec };
    let lane = match op.kind {
        CrossLaneKind::ReadFirstLane => lanes_of(exec).next().unwrap_or(0),
        CrossLaneKind::ReadLane { lane } => before.selected(lane),
        _ => {
            let row = before.new_row();
            registers.rows_mut(op.destination)[0] = row;
            return;
        }
    };
    let value = before.data(lane);
    registers.write(op.destination, value.into());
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

    /// An inactive lane reads as zero.
    fn active_data(&self, lane: usize) -> u32 {
        if has_bit(self.exec, lane) { self.data(lane) } else { 0 }
    }

    fn selected(&self, lane: Operand) -> usize {
        self.registers.value(lane, 0) as usize % self.machine.wave_size as usize
    }

    /// The lane that another lane's address stands for. The LDS unit of gfx11 permutes each half of a wave64 by itself.
    fn addressed(&self, address: Span, offset: u32, lane: usize) -> usize {
        let width = self.machine.facts.permute_width;
        let bytes = self.registers.lane(address, lane) + u64::from(offset);
        lane / width * width + bytes as usize / 4 % width
    }

    fn new_row(&self) -> Row {
        let mut row = self.registers.rows(self.op.destination)[0];
        let active = lanes_of(self.exec);
        match self.op.kind {
            CrossLaneKind::ReadFirstLane | CrossLaneKind::ReadLane { .. } => unreachable!("these write an SGPR"),
            CrossLaneKind::WriteLane { lane } => row[self.selected(lane)] = self.data(0),
            CrossLaneKind::Permute16 { selects, other_row, fetch_inactive, bound_control } => {
                for lane in active {
                    let from = self.permuted(selects, other_row, lane);
                    if fetch_inactive || has_bit(self.exec, from) {
                        row[lane] = self.data(from);
                    } else if bound_control {
                        row[lane] = 0;
                    }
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
                    row[lane] = self.active_data((lane & 32) | swizzle(pattern as usize, lane % 32));
                }
            }
            CrossLaneKind::Gather { address, offset } => {
                for lane in active {
                    row[lane] = self.active_data(self.addressed(address, offset, lane));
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

    /// The lane that `v_permlane16` reads. Each of its two selects has four bits for each of eight lanes.
    fn permuted(&self, selects: [Operand; 2], other_row: bool, lane: usize) -> usize {
        const ROW: usize = 16;
        let select = (self.registers.value(selects[lane / 8 % 2], 0) >> (lane % 8 * 4)) as usize % ROW;
        let own_start = lane / ROW * ROW;
        let start = if other_row { own_start ^ ROW } else { own_start };
        start + select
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
