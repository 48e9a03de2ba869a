//! On RDNA4, once the VALU has read any part of a pair of SGPRs, hardware no longer holds a read of that pair back
//! until an earlier write is done (RDNA4 5.7). What ends such a hazard besides `s_wait_alu` is from LLVM's
//! `AMDGPUWaitSGPRHazards`.

use super::footprint::Unit;
use super::rdna_hazards::sgpr_bits;
use crate::error::Fault;
use crate::registers::{SCALAR_REGISTERS, Span};
use crate::step::{Action, Addressing, Control, MemoryOp, Step};

/// The first register of each pair.
const EVEN_REGISTERS: u128 = u128::MAX / 3;

/// Sets of scalar registers, with a bit for each.
pub(crate) struct SgprWrites {
    /// Both registers of each pair that the VALU has read.
    exposed: u128,
    /// Those among them with a write that may not be done.
    written_by_salu: u128,
    written_by_valu: u128,
    /// The address of the last such write to each register.
    addresses: [u32; SCALAR_REGISTERS],
}

fn whole_pairs(registers: u128) -> u128 {
    let firsts = (registers | registers >> 1) & EVEN_REGISTERS;
    firsts | firsts << 1
}

/// M0 and EXEC have no such hazard.
fn affected(spans: impl Iterator<Item = Span>) -> u128 {
    spans.fold(0, |bits, span| bits | sgpr_bits(span)) & !sgpr_bits(Span::M0)
}

impl SgprWrites {
    pub fn new() -> Self {
        SgprWrites { exposed: 0, written_by_salu: 0, written_by_valu: 0, addresses: [0; SCALAR_REGISTERS] }
    }

    pub fn issue(&mut self, step: &Step) -> Result<(), Fault> {
        let footprint = &step.footprint;
        let read = affected(footprint.reads.iter().map(|read| read.span));
        match (&step.action, footprint.unit) {
            (&Action::Control(Control::WaitForAlu { scalar, vcc, sgprs, .. }), _) => {
                if scalar {
                    self.written_by_salu = 0;
                }
                self.finish_valu_writes(vcc, sgprs);
            }
            // These wait for all writes by themselves.
            (Action::ScalarMemory(_) | Action::Control(Control::ScalarCache { .. }), _)
            | (Action::Memory(MemoryOp { addressing: Addressing::Buffer { .. }, .. }), _) => {
                self.written_by_salu = 0;
                self.written_by_valu = 0;
            }
            (_, Unit::VectorMemory | Unit::Lds) => {}
            (_, unit) if unit.is_valu() => {
                self.check(read & self.written_by_salu, "VALU reads an SGPR without a wait for the SALU's write")?;
                self.check(read & self.written_by_valu, "VALU reads an SGPR without a wait for the VALU's write")?;
                self.exposed |= whole_pairs(read);
                self.written_by_valu |= self.note_writes(step);
            }
            _ => {
                self.check(read & self.written_by_salu, "SALU reads an SGPR without a wait for the SALU's write")?;
                // The SALU waits by itself for the VALU's writes, to VCC or to all other registers.
                let vcc = sgpr_bits(Span::VCC);
                self.finish_valu_writes(read & vcc != 0, read & !vcc != 0);
                // No wait can follow the write of a return address, so the jump must cover it.
                if !step.action.is_call() {
                    self.written_by_salu |= self.note_writes(step);
                }
            }
        }
        Ok(())
    }

    fn check(&self, endangered: u128, rule: &'static str) -> Result<(), Fault> {
        if endangered == 0 {
            return Ok(());
        }
        Err(Fault::Hazard { rule, after: self.addresses[endangered.trailing_zeros() as usize].into() })
    }

    fn finish_valu_writes(&mut self, to_vcc: bool, to_others: bool) {
        if to_vcc {
            self.written_by_valu &= !sgpr_bits(Span::VCC);
        }
        if to_others {
            self.written_by_valu &= sgpr_bits(Span::VCC);
        }
    }

    /// Returns the exposed registers that the step writes.
    fn note_writes(&mut self, step: &Step) -> u128 {
        let writes = &step.footprint.writes;
        for span in writes.iter().filter(|span| span.is_scalar()) {
            self.addresses[span.indices()].fill(step.address as u32);
        }
        // Only the last write to VCC counts.
        if step.footprint.writes_to(Span::VCC) {
            self.written_by_salu &= !sgpr_bits(Span::VCC);
            self.written_by_valu &= !sgpr_bits(Span::VCC);
        }
        affected(writes.iter().copied()) & self.exposed
    }
}
