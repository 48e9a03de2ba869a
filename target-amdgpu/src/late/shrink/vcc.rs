//! Moves lane masks that live within one block to VCC, where that is free and lets an instruction shrink.
//!
//! Each block is walked backwards, so a mask's definition is met with all its uses known. Of two masks that overlap
//! the one that starts later wins, which moves the most masks.

use std::ops::Range;

use comber_amdgpu_mc::{Flags, Form, OperandFlags, OperandName, Reg};
use comber_mir::analysis::{LiveRegs, UnitSet};
use comber_mir::{Block, Function, Inst, InstData, Operand, PhysReg, RegFlags, RegOperand};
use smallvec::SmallVec;

use super::vector::{is_lane_mask, short_form};
use crate::info::gpu::Gpu;
use crate::info::instr::TargetInst;
use crate::info::registers::{BANKS, Bank, phys};
use crate::late::edit::{issued, register, writes, writes_to};

pub(super) fn move_masks_to_vcc(func: &mut Function, gpu: &Gpu) {
    let has_candidate = |&block: &Block| func.insts(block).any(|inst| is_long_with_mask(&func[inst]));
    let blocks: Vec<Block> = func.layout().iter().copied().filter(has_candidate).collect();
    if blocks.is_empty() {
        return;
    }
    let mut walk = Walk::new(gpu);
    let has_edges = func.layout().iter().any(|&block| !func.succs(block).is_empty());
    if has_edges {
        let scalar_units = BANKS[Bank::Vgpr as usize].first_unit.into();
        let live = LiveRegs::of_first(func, scalar_units);
        for block in blocks {
            walk.block(func, block, live.live_out(block));
        }
    } else {
        let nothing_live = UnitSet::new(gpu);
        for block in blocks {
            walk.block(func, block, &nothing_live);
        }
    }
}

fn is_long_with_mask(data: &InstData) -> bool {
    let Some(desc) = issued(data) else { return false };
    desc.form == Form::E64 && desc.operands().iter().any(|info| info.flags.contains(OperandFlags::LANE_MASK))
}

/// What follows the current point for the SGPRs of one mask, up to their next definition.
#[derive(Clone, Default)]
struct Future {
    users: SmallVec<[Inst; 4]>,
    /// The step of the walk at which the last user was met.
    last_use: usize,
    /// The value must stay in these registers.
    is_pinned: bool,
}

struct Walk<'g> {
    gpu: &'g Gpu,
    vcc: PhysReg,
    /// There is one for each aligned run of SGPRs that can hold a mask.
    futures: Vec<Future>,
    /// How many instructions of the block have been met, counted from its end.
    step: usize,
    is_vcc_live: bool,
    /// The latest step that met VCC.
    last_vcc_access: usize,
}

impl<'g> Walk<'g> {
    fn new(gpu: &'g Gpu) -> Self {
        let masks = gpu.limits().addressable_sgprs / gpu.mask_words();
        let futures = vec![Future::default(); masks as usize];
        Walk { gpu, vcc: gpu.vcc_mask(), futures, step: 0, is_vcc_live: false, last_vcc_access: 0 }
    }

    /// The registers of the mask with this index.
    fn mask(&self, index: usize) -> PhysReg {
        PhysReg { first: index as u16 * self.vcc.units, units: self.vcc.units }
    }

    /// The indices of the masks that a register overlaps.
    #[inline]
    fn overlapped(&self, reg: PhysReg) -> Range<usize> {
        let units = reg.range();
        let log_mask_units = self.vcc.units.trailing_zeros();
        let first = units.start >> log_mask_units;
        let last = (units.end - 1) >> log_mask_units;
        first..(last + 1).min(self.futures.len())
    }

    fn block(&mut self, func: &mut Function, block: Block, live_out: &UnitSet) {
        for index in 0..self.futures.len() {
            self.futures[index].is_pinned = live_out.overlaps(self.mask(index));
            self.futures[index].users.clear();
        }
        self.is_vcc_live = live_out.overlaps(self.vcc);
        self.last_vcc_access = 0;
        self.step = 0;
        let mut cursor = func.last(block);
        while let Some(inst) = cursor {
            cursor = func.prev(inst);
            self.step += 1;
            if !self.is_vcc_live {
                self.try_move(func, inst);
            }
            self.note_writes(&func[inst]);
            self.note_reads(inst, &func[inst]);
        }
    }

    /// If the instruction defines a mask that can live in VCC, and something gains by that, moves it there.
    #[inline]
    fn try_move(&mut self, func: &mut Function, def: Inst) {
        let Some(mask) = register(&func[def], OperandName::Sdst) else { return };
        let Some(users) = self.users_if_movable(mask) else { return };
        if !self.can_define_vcc(&func[def], mask) {
            return;
        }
        let has_gain = self.would_shrink(func, def, OperandName::Sdst, mask)
            || users.iter().any(|&user| self.would_shrink(func, user, OperandName::Src2, mask));
        if !has_gain {
            return;
        }
        rename(&mut func[def], self.vcc, |operand| operand.is_def() && operand.phys() == Some(mask));
        for &user in users {
            rename(&mut func[user], self.vcc, |operand| !operand.is_def() && operand.phys() == Some(mask));
        }
        for index in self.overlapped(mask) {
            self.futures[index] = Future::default();
        }
    }

    /// The users of a mask that is defined at the current point, if VCC is free for it until the last of them.
    fn users_if_movable(&self, mask: PhysReg) -> Option<&[Inst]> {
        if mask == phys(Reg::NULL) {
            return Some(&[]);
        }
        let index = self.overlapped(mask).next()?;
        let future = &self.futures[index];
        let is_vcc_free = future.users.is_empty() || self.last_vcc_access <= future.last_use;
        if mask == self.mask(index) && !future.is_pinned && is_vcc_free { Some(&future.users) } else { None }
    }

    /// Whether the instruction could write VCC in place of `mask`.
    fn can_define_vcc(&self, data: &InstData, mask: PhysReg) -> bool {
        let is_unconstrained =
            |reg: RegOperand| reg.tied_to().is_none() && !reg.flags.contains(RegFlags::EARLY_CLOBBER);
        data.is(Flags::VALU | Flags::SALU)
            && data.defs().iter().any(|def| def.phys() == Some(mask))
            && data.regs().all(is_unconstrained)
            && !writes_to(data, self.vcc)
    }

    /// Whether the instruction has `mask` as this operand, and would have a short form with VCC there.
    fn would_shrink(&self, func: &Function, inst: Inst, name: OperandName, mask: PhysReg) -> bool {
        let data = &func[inst];
        let Some(desc) = issued(data) else { return false };
        desc.form == Form::E64
            && is_lane_mask(desc, name)
            && register(data, name) == Some(mask)
            && short_form(self.gpu, func, data).is_some()
    }

    #[inline]
    fn note_writes(&mut self, data: &InstData) {
        for written in writes(data) {
            for index in self.overlapped(written) {
                // After half of a mask is written, the other half may still be live.
                let is_partial = !written.covers(self.mask(index));
                let future = &mut self.futures[index];
                let is_live = future.is_pinned || !future.users.is_empty();
                *future = Future { is_pinned: is_partial && is_live, ..Future::default() };
            }
            if written.overlaps(self.vcc) {
                self.last_vcc_access = self.step;
                if written.units >= self.vcc.units {
                    self.is_vcc_live = false;
                }
            }
        }
    }

    #[inline]
    fn note_reads(&mut self, inst: Inst, data: &InstData) {
        for used in data.regs().filter(|operand| !operand.is_def()) {
            let Some(reg) = used.phys() else { continue };
            for index in self.overlapped(reg) {
                let is_movable = reg == self.mask(index)
                    && data.is(Flags::VALU | Flags::SALU)
                    && used.tied_to().is_none()
                    && !used.flags.contains(RegFlags::IMPLICIT);
                let future = &mut self.futures[index];
                future.is_pinned |= !is_movable;
                if future.users.is_empty() {
                    future.last_use = self.step;
                }
                future.users.push(inst);
            }
            if reg.overlaps(self.vcc) {
                self.is_vcc_live = true;
                self.last_vcc_access = self.step;
            }
        }
    }
}

/// Puts `new` in each register operand that is chosen.
fn rename(data: &mut InstData, new: PhysReg, is_chosen: impl Fn(RegOperand) -> bool) {
    for operand in data.operands_mut() {
        if let Operand::Reg(reg) = operand
            && is_chosen(*reg)
        {
            reg.reg = new.into();
        }
    }
}
