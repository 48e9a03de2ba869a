//! In wave64, a register that is written while the VALU reads it as a lane mask must not be read without a wait.

use comber_amdgpu_mc::{Desc, Flags, OperandFlags, OperandName, Reg};
use comber_mir::{InstData, PhysReg};

use super::cure::{Cure, depctr};
use crate::info::gpu::Gpu;
use crate::info::registers::{VCC, phys};
use crate::late::dataflow::{add_member, unite};
use crate::late::edit::{overlaps_any, register, writes};

/// The scalar registers that the VALU may still be reading as lane masks.
#[derive(Clone, Default)]
pub(super) struct MaskReads(Vec<PhysReg>);

impl MaskReads {
    /// Adds the masks on another path, and returns whether that is news.
    pub fn join(&mut self, other: &MaskReads) -> bool {
        unite(&mut self.0, &other.0)
    }

    pub fn overlaps(&self, reg: PhysReg) -> bool {
        overlaps_any(reg, &self.0)
    }

    /// Notes that other code has run, which may have left the VALU reading any register as a lane mask.
    pub fn assume_any(&mut self, gpu: &Gpu) {
        if !gpu.is_wave32() {
            self.0 = (0..gpu.limits().addressable_sgprs).map(|number| phys(Reg::sgpr(number, 1))).collect();
            self.0.push(VCC);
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
            self.0.retain(|&mask| !writes(data).any(|reg| reg.covers(mask)));
        }
        if desc.is(Flags::VALU)
            && let Some(mask) = mask_read_by(data, desc)
        {
            add_member(&mut self.0, mask);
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
