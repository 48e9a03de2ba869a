//! In wave64, a register that is written while the VALU reads it as a lane mask must not be read without a wait.

use comber_amdgpu_mc::{Desc, Flags, OperandFlags, OperandName, Reg};
use comber_mir::{InstData, List, PhysReg, Scratch};

use crate::info::gpu::Gpu;
use crate::info::registers::{VCC, phys};
use crate::late::dataflow::{add_member, assign, unite};
use crate::late::edit::{overlaps_any, register, writes};
use crate::late::hazards::cure::{Cure, depctr};

/// The scalar registers that the VALU may still be reading as lane masks.
pub(super) struct MaskReads<'s> {
    /// Those that this function's instructions read.
    own: List<'s, PhysReg>,
    /// Those that a caller or a callee from another compiler may have read.
    inherited: List<'s, PhysReg>,
}

impl<'s> MaskReads<'s> {
    pub fn new(scratch: &'s Scratch) -> Self {
        MaskReads { own: scratch.list(), inherited: scratch.list() }
    }

    pub fn assign(&mut self, other: &MaskReads) {
        assign(&mut self.own, &other.own);
        assign(&mut self.inherited, &other.inherited);
    }

    /// Adds the masks on another path, and returns whether that is news.
    pub fn join(&mut self, other: &MaskReads) -> bool {
        let mut has_grown = unite(&mut self.own, &other.own);
        has_grown |= unite(&mut self.inherited, &other.inherited);
        has_grown
    }

    fn overlaps(&self, reg: PhysReg) -> bool {
        overlaps_any(reg, &self.own) || overlaps_any(reg, &self.inherited)
    }

    /// Notes that other code has run, which may have left the VALU reading any register as a lane mask.
    pub fn assume_any(&mut self, gpu: &Gpu) {
        self.inherited.clear();
        self.inherited.extend((0..gpu.limits().addressable_sgprs).map(|number| phys(Reg::sgpr(number, 1))));
        self.inherited.push(VCC);
    }

    /// Ends this function's reads before a call or a return, since the code on the other side does not know of them.
    pub fn leave(&mut self, exit: &InstData, prescribe: &mut impl FnMut(Cure)) {
        // No wait can follow a call's write of the return address, so an earlier write takes the hazard upon itself.
        if let Some(link) = exit.defs().first().and_then(|def| def.phys())
            && overlaps_any(link, &self.inherited)
        {
            add_member(&mut self.own, link);
        }
        for mask in self.own.drain(..) {
            prescribe(Cure::ScalarMove(mask));
            prescribe(Cure::WaitBefore(depctr::SA_SDST));
        }
    }

    pub fn issue(&mut self, data: &InstData, desc: &Desc, prescribe: &mut impl FnMut(Cure)) {
        let mut fields = 0;
        for written in writes(data).filter(|&reg| self.overlaps(reg)) {
            fields |= field_for_write(written, desc);
        }
        if fields != 0 {
            prescribe(Cure::WaitAfter(fields));
        }
        // Only the wait for the SALU is known to outlast the VALU's read.
        if fields == depctr::SA_SDST {
            let is_untouched = |mask: &PhysReg| !writes(data).any(|reg| reg.covers(*mask));
            self.own.retain(is_untouched);
            self.inherited.retain(is_untouched);
        }
        if desc.is(Flags::VALU)
            && let Some(mask) = mask_read_by(data, desc)
        {
            add_member(&mut self.own, mask);
        }
    }
}

/// The field of `s_waitcnt_depctr` that counts this write, or zero if none does.
fn field_for_write(written: PhysReg, desc: &Desc) -> i64 {
    if desc.is(Flags::SALU) {
        depctr::SA_SDST
    } else if !desc.is(Flags::VALU) {
        0
    } else if written.overlaps(VCC) {
        depctr::VA_VCC
    } else {
        depctr::VA_SDST
    }
}

fn mask_read_by(data: &InstData, desc: &Desc) -> Option<PhysReg> {
    let takes_mask = desc.operand(OperandName::Src2).is_some_and(|info| info.flags.contains(OperandFlags::LANE_MASK));
    if takes_mask && let Some(mask) = register(data, OperandName::Src2) {
        return Some(mask);
    }
    if desc.implicit_uses().contains(&Reg::VCC) { Some(VCC) } else { None }
}
