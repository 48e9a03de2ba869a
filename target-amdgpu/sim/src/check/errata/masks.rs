//! In wave64 on gfx11, an SGPR that the VALU read as a lane mask, and that either ALU then wrote, may not be read
//! without a wait. Unlike older descriptions, `fixVALUMaskWriteHazard` in ROCm's LLVM lets no other instruction
//! end that.

use super::Verdict;
use crate::check::footprint::Unit;
use crate::check::rdna_hazards::sgpr_bits;
use crate::registers::Span;
use crate::step::{Action, Control, Step};

/// Sets of scalar registers, with a bit for each.
#[derive(Default)]
pub(super) struct LaneMasks {
    /// Read as a mask, and not written since.
    in_use: u128,
    /// Written while in use, and not waited for.
    rewritten_by_salu: u128,
    rewritten_by_valu: u128,
}

impl LaneMasks {
    pub fn issue(&mut self, step: &Step) -> Verdict {
        if let Action::Control(Control::WaitForAlu { scalar, vcc, sgprs, .. }) = step.action {
            if scalar {
                self.rewritten_by_salu = 0;
            }
            if vcc {
                self.rewritten_by_valu &= !sgpr_bits(Span::VCC);
            }
            if sgprs {
                self.rewritten_by_valu &= sgpr_bits(Span::VCC);
            }
        }
        let footprint = &step.footprint;
        let is_valu = footprint.unit.is_valu();
        // Calls and returns are control flow here, but the SALU runs them.
        let is_salu = matches!(footprint.unit, Unit::Salu | Unit::Control);
        let mut unreadable = 0;
        if is_valu || is_salu {
            unreadable |= self.rewritten_by_salu;
        }
        if is_valu {
            unreadable |= self.rewritten_by_valu;
        }
        for read in &footprint.reads {
            if sgpr_bits(read.span) & unreadable != 0 {
                return Err("an SGPR is read that was rewritten while VALU was using it as a lane mask");
            }
        }
        let written = footprint.writes.iter().fold(0, |bits, &span| bits | sgpr_bits(span));
        if is_valu {
            self.rewritten_by_valu |= written & self.in_use;
        } else if is_salu {
            self.rewritten_by_salu |= written & self.in_use;
        }
        self.in_use &= !written;
        for read in &footprint.reads {
            if read.role.is_lane_mask() {
                self.in_use |= sgpr_bits(read.span);
            }
        }
        Ok(())
    }
}
