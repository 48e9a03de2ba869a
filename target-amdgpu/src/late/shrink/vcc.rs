//! Moves lane masks that live within one block to VCC, where that is free and lets an instruction shrink.
//!
//! Each block is walked backwards, so a mask's definition is met with all its uses known. Of two masks that overlap
//! the one that starts later wins, which moves the most masks.

use comber_amdgpu_mc::{Flags, Form, OperandFlags, OperandInfo, OperandName, Reg};
use comber_mir::analysis::{LiveRegs, UnitSet};
use comber_mir::{Block, Function, Inst, InstData, Operand, PhysReg, RegFlags};
use smallvec::SmallVec;

use super::vector::short_form;
use crate::info::gpu::Gpu;
use crate::info::instr::TargetInst;
use crate::info::registers::{BANKS, Bank, phys};
use crate::late::edit::{issued, reads, register, writes};

pub(super) fn move_masks_to_vcc(func: &mut Function, gpu: &Gpu) {
    let has_long_mask = |inst: Inst| {
        let takes_mask = |info: &OperandInfo| info.flags.contains(OperandFlags::LANE_MASK);
        issued(&func[inst]).is_some_and(|desc| desc.form == Form::E64 && desc.operands().iter().any(takes_mask))
    };
    let blocks: Vec<Block> =
        func.layout().iter().copied().filter(|&block| func.insts(block).any(has_long_mask)).collect();
    if blocks.is_empty() {
        return;
    }
    // Nothing is live out of a function that is one block.
    let has_edges = func.layout().iter().any(|&block| !func.succs(block).is_empty());
    let scalar_units = BANKS[Bank::Vgpr as usize].first_unit.into();
    let (live, nothing) = (has_edges.then(|| LiveRegs::of_first(func, scalar_units)), UnitSet::new(gpu));
    let ranges = vec![Range::default(); (gpu.limits().addressable_sgprs / gpu.mask_words()) as usize];
    let mut walk = Walk { gpu, vcc: gpu.vcc_mask(), ranges, is_vcc_live: false, last_vcc_access: 0 };
    for block in blocks {
        walk.block(func, block, live.as_ref().map_or(&nothing, |live| live.live_out(block)));
    }
}

/// What follows the current point for the SGPRs of one mask, up to their next definition.
#[derive(Clone, Default)]
struct Range {
    users: SmallVec<[Inst; 4]>,
    /// The step of the walk at which the last user was met.
    end: usize,
    /// The value must stay in these registers.
    is_pinned: bool,
}

struct Walk<'g> {
    gpu: &'g Gpu,
    vcc: PhysReg,
    ranges: Vec<Range>,
    is_vcc_live: bool,
    /// The latest step that met VCC.
    last_vcc_access: usize,
}

impl Walk<'_> {
    fn mask(&self, index: usize) -> PhysReg {
        PhysReg { first: index as u16 * self.vcc.units, units: self.vcc.units }
    }

    /// The indices of the masks that a register overlaps.
    #[inline]
    fn overlapped(&self, reg: PhysReg) -> std::ops::Range<usize> {
        let (units, shift) = (reg.range(), self.vcc.units.trailing_zeros());
        units.start >> shift..(((units.end - 1) >> shift) + 1).min(self.ranges.len())
    }

    fn block(&mut self, func: &mut Function, block: Block, live_out: &UnitSet) {
        for index in 0..self.ranges.len() {
            self.ranges[index].is_pinned = live_out.overlaps(self.mask(index));
            self.ranges[index].users.clear();
        }
        (self.is_vcc_live, self.last_vcc_access) = (live_out.overlaps(self.vcc), 0);
        let (mut next, mut step) = (func.last(block), 0);
        while let Some(inst) = next {
            (next, step) = (func.prev(inst), step + 1);
            self.try_move(func, inst, step);
            self.step_back(inst, &func[inst], step);
        }
    }

    #[inline]
    fn try_move(&mut self, func: &mut Function, def: Inst, step: usize) {
        let data = &func[def];
        let Some(mask) = register(data, OperandName::Sdst).filter(|_| !self.is_vcc_live) else { return };
        let discarded = Range::default();
        let range = match self.overlapped(mask).next() {
            Some(index) if mask == self.mask(index) => &self.ranges[index],
            _ if mask == phys(Reg::NULL) => &discarded,
            _ => return,
        };
        let end = if range.users.is_empty() { step } else { range.end };
        let is_free = self.last_vcc_access <= end && !writes(data).any(|reg| reg.overlaps(self.vcc));
        let is_plain = data.is(Flags::VALU | Flags::SALU)
            && data.defs().iter().any(|def| def.phys() == Some(mask))
            && data.regs().all(|reg| reg.tied_to().is_none() && !reg.flags.contains(RegFlags::EARLY_CLOBBER));
        let gains = |inst: Inst, name| {
            let data = &func[inst];
            let takes_mask = |info: &OperandInfo| info.flags.contains(OperandFlags::LANE_MASK);
            issued(data).is_some_and(|desc| desc.form == Form::E64 && desc.operand(name).is_some_and(takes_mask))
                && register(data, name) == Some(mask)
                && short_form(self.gpu, func, data).is_some()
        };
        if range.is_pinned || !is_free || !is_plain {
            return;
        }
        if gains(def, OperandName::Sdst) || range.users.iter().any(|&user| gains(user, OperandName::Src2)) {
            rename(&mut func[def], mask, self.vcc, true);
            range.users.iter().for_each(|&user| rename(&mut func[user], mask, self.vcc, false));
            self.overlapped(mask).for_each(|index| self.ranges[index] = Range::default());
        }
    }

    #[inline]
    fn step_back(&mut self, inst: Inst, data: &InstData, step: usize) {
        for written in writes(data) {
            for index in self.overlapped(written) {
                let mask = self.mask(index);

                // After half of a mask is written, the other half may still be live.
                let is_live = self.ranges[index].is_pinned || !self.ranges[index].users.is_empty();
                self.ranges[index] = Range { is_pinned: !written.covers(mask) && is_live, ..Range::default() };
            }
            if written.overlaps(self.vcc) {
                self.is_vcc_live &= written.units < self.vcc.units;
                self.last_vcc_access = step;
            }
        }
        for used in data.regs().filter(|operand| !operand.is_def()) {
            let Some(reg) = used.phys() else { continue };
            for index in self.overlapped(reg) {
                let is_movable = reg == self.mask(index)
                    && data.is(Flags::VALU | Flags::SALU)
                    && used.tied_to().is_none()
                    && !used.flags.contains(RegFlags::IMPLICIT);
                let range = &mut self.ranges[index];
                range.is_pinned |= !is_movable;
                if range.users.is_empty() {
                    range.end = step;
                }
                range.users.push(inst);
            }
        }
        if reads(data).any(|reg| reg.overlaps(self.vcc)) {
            (self.is_vcc_live, self.last_vcc_access) = (true, step);
        }
    }
}

/// Renames an instruction's definitions, or its uses.
fn rename(data: &mut InstData, old: PhysReg, new: PhysReg, defs: bool) {
    for operand in data.operands_mut() {
        if let Operand::Reg(reg) = operand
            && reg.phys() == Some(old)
            && reg.is_def() == defs
        {
            reg.reg = new.into();
        }
    }
}
