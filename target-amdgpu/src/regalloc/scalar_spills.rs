//! Moves SGPRs to and from their slots.
//!
//! A slot is a lane of a VGPR. The slots that the VGPRs have no room for are lanes of *pages*, each a word of scratch.
//! One page at a time is in a VGPR, the *window*, so a run of spills to one page costs one load and one store. Between
//! blocks every page is in scratch. Nothing here changes SCC, or depends on which lanes are active.

use comber_amdgpu_mc::{Opcode, Reg, op};
use comber_mir::{Function, Inst, Operand};

use super::layout::SpillLayout;
use super::scratch::{Direction, FrameAccess};
use crate::info::gpu::Gpu;
use crate::info::instr::NewInst;
use crate::info::registers::{WORD_BYTES, mc_reg, phys};

const ALL_LANES: Operand = Operand::Imm(-1);

pub(super) struct ScalarSpills<'s> {
    gpu: &'s Gpu,
    layout: &'s SpillLayout,
    frame: Option<Reg>,
    /// The page that is in the window.
    page: Option<u32>,
    /// The window has been written since that page was loaded.
    is_dirty: bool,
}

impl<'s> ScalarSpills<'s> {
    pub fn new(gpu: &'s Gpu, layout: &'s SpillLayout, frame: Option<Reg>) -> Self {
        ScalarSpills { gpu, layout, frame, page: None, is_dirty: false }
    }

    /// Saves or restores `reg` before `next`. The lanes of all VGPRs and pages are numbered through.
    pub fn transfer(&mut self, func: &mut Function, next: Inst, reg: Reg, lane: u32, direction: Direction) {
        let lane_vgprs = &self.layout.whole_wave.lanes;
        let row = lane / self.gpu.wave_size();
        let vgpr = match row.checked_sub(lane_vgprs.len() as u32) {
            None => lane_vgprs[row as usize],
            Some(page) => {
                if self.page != Some(page) {
                    self.turn_to(func, next, Some(page));
                }
                self.is_dirty |= direction == Direction::Save;
                self.window()
            }
        };
        let vgpr = Operand::from(phys(vgpr));
        let scalar = Operand::from(phys(reg));
        let lane = Operand::Imm((lane % self.gpu.wave_size()).into());
        match direction {
            Direction::Save => self.emit(func, next, op::V_WRITELANE_B32, &[vgpr, scalar, lane, vgpr]),
            Direction::Restore => self.emit(func, next, op::V_READLANE_B32, &[scalar, vgpr, lane]),
        }
    }

    /// Empties the window, before a block's first terminator.
    pub fn leave_block(&mut self, func: &mut Function, terminator: Inst) {
        if self.is_dirty {
            self.turn_to(func, terminator, None);
        }
        self.page = None;
    }

    fn window(&self) -> Reg {
        self.layout.whole_wave.window.expect("a function with pages has a window")
    }

    fn emit(&self, func: &mut Function, next: Inst, opcode: Opcode, operands: &[Operand]) {
        NewInst::of(opcode, operands).insert_before(self.gpu, func, next);
    }

    /// Exchanges the page in the window, with all lanes active. Meanwhile EXEC is in lanes of its own.
    fn turn_to(&mut self, func: &mut Function, next: Inst, page: Option<u32>) {
        let exec = self.gpu.exec_mask();
        let words = self.gpu.mask_words();
        let first_lane = self.layout.first_slot_lane - words;
        let temporary = self.layout.temporary_sgpr;
        for word in 0..words {
            self.transfer(func, next, mc_reg(exec).dword(word), first_lane + word, Direction::Save);
        }
        self.emit(func, next, self.gpu.mask_op(op::S_MOV_B32, op::S_MOV_B64), &[exec.into(), ALL_LANES]);
        if self.is_dirty
            && let Some(old) = self.page
        {
            self.access_page(func, next, old, Direction::Save);
        }
        if let Some(new) = page {
            self.access_page(func, next, new, Direction::Restore);
        }
        for word in 0..words {
            self.transfer(func, next, temporary, first_lane + word, Direction::Restore);
            self.emit(func, next, op::S_MOV_B32, &[phys(mc_reg(exec).dword(word)).into(), phys(temporary).into()]);
        }
        self.page = page;
        self.is_dirty = false;
    }

    fn access_page(&self, func: &mut Function, next: Inst, page: u32, direction: Direction) {
        let offset = self.layout.sgpr_offset + WORD_BYTES * page;
        let access = FrameAccess { reg: self.window(), base: self.frame, offset, direction };
        access.insert(self.gpu, func, next, self.layout.temporary_sgpr);
    }
}
