//! The hazards that only RDNA3 has. They are errata, which Mesa's `README-ISA.md` and LLVM's `GCNHazardRecognizer`
//! describe. They are cured by other VALU instructions or by `s_waitcnt_depctr`, not by nops.

use std::collections::VecDeque;

use super::footprint::{Read, Unit};
use super::rdna_hazards::sgpr_bits;
use crate::error::Fault;
use crate::machine::Machine;
use crate::registers::Span;
use crate::step::{Action, Control, Step, VectorClass};

/// No rule looks further back than this many VALU instructions.
const WINDOW: usize = 9;

#[derive(Clone, Copy)]
struct Valu {
    address: u64,
    unit: Unit,
    writes: [Span; 2],
    halves: u8,
    /// SALU wrote EXEC between this and the next VALU instruction.
    exec_written_after: bool,
}

impl Valu {
    fn feeds(&self, read: &Read) -> bool {
        read.span.is_vector()
            && read.halves & self.halves != 0
            && self.writes.iter().any(|written| written.overlaps(read.span))
    }
}

pub(crate) struct Forwarding {
    machine: Machine,
    /// The VALU instructions that may be in flight, newest first.
    in_flight: VecDeque<Valu>,
    /// SGPRs that the VALU may still be reading as a lane mask, a bit each.
    masks: u128,
    /// Those among them that SALU has since written.
    rewritten_masks: u128,
    /// The address of the last such write.
    last_rewrite: u64,
}

impl Forwarding {
    pub fn new(machine: Machine) -> Self {
        let in_flight = VecDeque::with_capacity(WINDOW);
        Forwarding { machine, in_flight, masks: 0, rewritten_masks: 0, last_rewrite: 0 }
    }

    pub fn issue(&mut self, step: &Step) -> Result<(), Fault> {
        if self.machine.wave_size == 64 {
            self.track_masks(step)?;
        }
        match (&step.action, step.footprint.unit) {
            (_, unit) if unit.is_valu() => {
                self.check_valu(step)?;
                self.remember_valu(step);
            }
            (_, Unit::VectorMemory | Unit::Lds)
            | (
                Action::Control(
                    Control::WaitForAlu { vector: true, .. } | Control::VectorCache { invalidates: true, .. },
                ),
                _,
            ) => {
                self.in_flight.clear();
            }
            _ => {
                if let Some(last) = self.in_flight.front_mut() {
                    last.exec_written_after |= step.footprint.writes_to(Span::EXEC);
                }
            }
        }
        Ok(())
    }

    fn remember_valu(&mut self, step: &Step) {
        let address = step.address;
        let unit = step.footprint.unit;
        let writes = [0, 1].map(|index| step.footprint.writes.get(index).copied().unwrap_or_default());
        self.in_flight.truncate(WINDOW - 1);
        self.in_flight.push_front(Valu {
            address,
            unit,
            writes,
            halves: step.footprint.written_halves,
            exec_written_after: false,
        });
    }

    fn check_valu(&self, step: &Step) -> Result<(), Fault> {
        let hazard = |after, rule| Err(Fault::Hazard { rule, after });
        if let Some(after) = self.transcendental_use(step) {
            return hazard(after, "VALU reads the result of a transcendental instruction too soon");
        }
        if let Some(after) = self.partial_forwarding(step) {
            return hazard(
                after,
                "VALU reads one VGPR written just before SALU changed EXEC, and one written just after",
            );
        }
        Ok(())
    }

    /// The result is safe after six VALU instructions, or two transcendental ones.
    fn transcendental_use(&self, step: &Step) -> Option<u64> {
        if !self.machine.facts.errata.transcendental_use {
            return None;
        }
        let recent = self.in_flight.iter().take(6).filter(|valu| valu.unit == Unit::Valu(VectorClass::Transcendental));
        let mut used = recent.take(2).filter(|valu| step.footprint.reads.iter().any(|read| valu.feeds(read)));
        used.next().map(|valu| valu.address)
    }

    /// In wave64, at most two VALU instructions lie between the two writes, and at most four follow the second.
    fn partial_forwarding(&self, step: &Step) -> Option<u64> {
        if self.machine.wave_size != 64 || !self.in_flight.iter().any(|valu| valu.exec_written_after) {
            return None;
        }
        let last_write = |read| self.in_flight.iter().position(|valu| valu.feeds(read));
        let writes = || step.footprint.reads.iter().filter_map(last_write);
        let second = writes().min().filter(|&position| position <= 4)?;
        let exec = (second + 1..self.in_flight.len()).find(|&position| self.in_flight[position].exec_written_after)?;
        let first = writes().filter(|&position| position >= exec).min()?;
        let between = first - second - 1;
        if between <= 2 { Some(self.in_flight[first].address) } else { None }
    }

    /// In wave64, an SGPR that VALU read as a lane mask and SALU then wrote may not be read without a wait.
    fn track_masks(&mut self, step: &Step) -> Result<(), Fault> {
        let footprint = &step.footprint;
        let read = footprint.reads.iter().fold(0, |bits, read| bits | sgpr_bits(read.span));
        let written = footprint.writes.iter().fold(0, |bits, &span| bits | sgpr_bits(span));
        if footprint.unit == Unit::Salu && read & self.rewritten_masks != 0 {
            let rule = "SALU reads an SGPR that it wrote while VALU was using it as a lane mask";
            return Err(Fault::Hazard { rule, after: self.last_rewrite });
        }
        let has_literal = matches!(&step.action, Action::Vector(op) if op.has_literal);
        if let Action::Control(Control::WaitForAlu { scalar: true, .. }) = step.action {
            self.masks = 0;
            self.rewritten_masks = 0;
        } else if footprint.unit == Unit::ScalarMemory {
            self.masks &= !written;
        } else if footprint.unit == Unit::Salu {
            let rewritten = written & self.masks;
            if rewritten != 0 {
                self.rewritten_masks |= rewritten;
                self.last_rewrite = step.address;
            }
        } else if footprint.unit.is_valu() && (read != 0 || has_literal) {
            let masks = footprint.reads.iter().filter(|read| read.role.is_lane_mask());
            self.masks = masks.fold(0, |bits, read| bits | sgpr_bits(read.span));
            self.rewritten_masks = 0;
        }
        Ok(())
    }
}
