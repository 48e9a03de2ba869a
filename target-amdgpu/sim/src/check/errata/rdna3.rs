//! The errata of RDNA3.

use super::Verdict;
use super::masks::LaneMasks;
use crate::machine::Machine;
use crate::step::{Action, Control, Step, VectorClass, VectorOp};

pub(crate) struct History {
    /// The wave has waited for all VALU results, and has started no VALU instruction since.
    is_valu_idle: bool,
    /// Only a wave64 has that erratum.
    masks: Option<LaneMasks>,
}

impl History {
    pub fn new(machine: Machine) -> Self {
        let masks = if machine.wave_size == 64 { Some(LaneMasks::default()) } else { None };
        History { is_valu_idle: false, masks }
    }

    /// The parity rule, and that a wait for the VALU cures it, are from LLVM pull request 220348.
    pub fn issue(&mut self, step: &Step) -> Verdict {
        if let Some(masks) = &mut self.masks {
            masks.issue(step)?;
        }
        match &step.action {
            Action::Control(Control::WaitForAlu { vector: true, .. }) => self.is_valu_idle = true,
            Action::Vector(op) if op.class == VectorClass::Dual && !self.is_valu_idle && shares_parity(op) => {
                return Err("the halves of a dual-issue pair read two even or two odd VGPRs in one source slot");
            }
            _ if step.footprint.unit.is_valu() => self.is_valu_idle = false,
            _ => {}
        }
        Ok(())
    }
}

fn shares_parity(pair: &VectorOp) -> bool {
    let mut slots = pair.passes[0].sources.iter().zip(&pair.passes[1].sources).take(2);
    slots.any(|(x, y)| x.operand.span().shares_bank(y.operand.span(), 2))
}
