//! Lists what each instruction does with the SGPRs and VCC, and finds which of those are live out of each block.
//!
//! They all fit in one number, so a set of them needs no table.

use std::ops::Range;

use comber_amdgpu_mc::{Flags, Form};
use comber_mir::{Block, Function, Inst, InstData, List, PhysReg, RegFlags, Scratch, TableIn};

use crate::info::occupancy::MOST_SGPRS;
use crate::info::registers::{UNITS_PER_WORD, VCC};
use crate::late::edit::{issued, registers};

/// A bit for each SGPR, and then two for VCC.
pub(super) type Scalars = u128;

const UNITS: u32 = UNITS_PER_WORD as u32;

/// The bits of a register. One that is neither SGPRs nor VCC has none.
#[inline(always)]
pub(super) fn bits_of(reg: PhysReg) -> Scalars {
    bit_of(reg).map_or(0, |first| bits_from(first, reg))
}

/// The bit of a register's first word.
#[inline(always)]
fn bit_of(reg: PhysReg) -> Option<u32> {
    let word = u32::from(reg.first) / UNITS;
    if word < MOST_SGPRS {
        return Some(word);
    }
    let within_vcc = reg.first.wrapping_sub(VCC.first);
    if within_vcc < VCC.units { Some(MOST_SGPRS + u32::from(within_vcc) / UNITS) } else { None }
}

#[inline(always)]
fn bits_from(first: u32, reg: PhysReg) -> Scalars {
    let words = u32::from(reg.units).div_ceil(UNITS);
    Scalars::from((1u64 << words) - 1) << first
}

/// An instruction that touches scalar registers, or that has a lane mask.
pub(super) struct ScalarUse {
    pub inst: Inst,
    /// It is a long form with a lane mask.
    pub may_shrink: bool,
    pub written: Scalars,
    /// The whole lane masks that it could read from VCC instead.
    pub movable: Scalars,
    /// The other registers that it reads.
    pub pinned: Scalars,
}

#[derive(Clone, Default)]
pub(super) struct BlockUses {
    /// Its part of [`ScalarUses::uses`].
    pub uses: Range<usize>,
    pub may_shrink: bool,
    pub live_out: Scalars,
    live_in: Scalars,
    written: Scalars,
    is_queued: bool,
}

pub(super) struct ScalarUses<'s> {
    /// Those of each block are together, from its last.
    pub uses: List<'s, ScalarUse>,
    pub blocks: TableIn<'s, Block, BlockUses>,
}

impl<'s> ScalarUses<'s> {
    /// A lane mask has `mask_units` register units.
    pub fn new(func: &Function, mask_units: u16, scratch: &'s Scratch) -> Self {
        let mut uses = scratch.list_for(func.inst_count());
        let mut blocks = scratch.block_table(func, BlockUses::default());
        for &block in func.layout() {
            let mut summary = BlockUses { is_queued: true, ..BlockUses::default() };
            summary.uses.start = uses.len();
            for (inst, data) in func.entries_rev(block) {
                if let Some(used) = summary.step_back(inst, data, mask_units) {
                    uses.push(used);
                }
            }
            summary.uses.end = uses.len();
            blocks[block] = summary;
        }
        let mut found = ScalarUses { uses, blocks };
        found.solve_liveness(func, scratch);
        found
    }

    fn solve_liveness(&mut self, func: &Function, scratch: &Scratch) {
        let mut work = scratch.collect(func.layout().iter().copied());
        while let Some(block) = work.pop() {
            let live_out = func.succs(block).iter().fold(0, |live, &succ| live | self.blocks[succ].live_in);
            let summary = &mut self.blocks[block];
            summary.is_queued = false;
            summary.live_out = live_out;
            let news = live_out & !summary.written & !summary.live_in;
            if news == 0 {
                continue;
            }
            summary.live_in |= news;
            for &pred in func.preds(block) {
                if !std::mem::replace(&mut self.blocks[pred].is_queued, true) {
                    work.push(pred);
                }
            }
        }
    }
}

impl BlockUses {
    /// Takes in the instruction before those that it has seen.
    #[inline(always)]
    fn step_back(&mut self, inst: Inst, data: &InstData, mask_units: u16) -> Option<ScalarUse> {
        let desc = issued(data);
        let may_shrink = desc.is_some_and(|desc| desc.form == Form::E64 && desc.is(Flags::LANE_MASK));
        let mut used = ScalarUse { inst, may_shrink, written: 0, movable: 0, pinned: 0 };
        let mut read = 0;
        let mut is_listed = may_shrink;
        for (reg, operand) in registers(data.operands()) {
            let Some(first) = bit_of(reg) else { continue };
            let bits = bits_from(first, reg);
            is_listed = true;
            // A write of half a word keeps the other half.
            if operand.is_def() && u32::from(reg.units) >= UNITS {
                used.written |= bits;
                continue;
            }
            if operand.is_read() {
                read |= bits;
            }
            let is_mask = first < MOST_SGPRS && reg.units == mask_units && reg.first & (mask_units - 1) == 0;
            let is_free = !operand.flags.intersects(RegFlags::IMPLICIT | RegFlags::DEF) && operand.tied_to().is_none();
            if is_mask && is_free && desc.is_some_and(|desc| desc.is(Flags::VALU | Flags::SALU)) {
                used.movable |= bits;
            } else {
                used.pinned |= bits;
            }
        }
        if !is_listed {
            return None;
        }
        self.may_shrink |= may_shrink;
        self.written |= used.written;
        self.live_in = (self.live_in & !used.written) | read;
        Some(used)
    }
}
