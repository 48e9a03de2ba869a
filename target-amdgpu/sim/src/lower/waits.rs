//! The instructions that wait for counters, and those on barriers.

use comber_amdgpu_mc::OperandName::*;
use comber_amdgpu_mc::Operation::*;
use comber_amdgpu_mc::imm::Waitcnt;

use super::Lowering;
use crate::check::waits::Counts;
use crate::step::{BarrierId, BarrierOp, Control};

/// The fields of `s_waitcnt_depctr` that count VALU and SALU results.
const VA_VDST: i64 = 0xf000;
const VA_SDST: i64 = 0x0e00;
const VA_VCC: i64 = 2;
const SA_SDST: i64 = 1;
/// The largest count of an instruction that waits for one counter, or for two with a byte each.
const LARGEST_COUNT: u8 = 63;

/// A counter can always be at its largest, so waiting for that proves nothing.
fn below(count: u8, largest: u8) -> Option<u32> {
    if count < largest { Some(count.into()) } else { None }
}

impl Lowering<'_> {
    pub(super) fn wait(&self) -> Option<Control> {
        let immediate = self.number(Simm16);
        let low = below(immediate as u8 & LARGEST_COUNT, LARGEST_COUNT);
        let high = below((immediate >> 8) as u8 & LARGEST_COUNT, LARGEST_COUNT);
        // A count that is partly in a register is not modelled.
        if !self.span(Src0).is_none() {
            return None;
        }
        let none = Counts::default();
        Some(Control::Wait(match self.operation() {
            S_WAITCNT if self.machine.facts.counting.combined_wait => self.combined_counts(immediate),
            S_WAITCNT | S_WAIT_IDLE => Counts::IDLE,
            S_WAITCNT_VMCNT | S_WAIT_LOADCNT => Counts { vector: low, ..none },
            S_WAITCNT_VSCNT | S_WAIT_STORECNT => Counts { store: low, ..none },
            S_WAITCNT_LGKMCNT => Counts { lds: low, scalar: low, ..none },
            S_WAIT_DSCNT => Counts { lds: low, ..none },
            S_WAIT_KMCNT => Counts { scalar: low, ..none },
            S_WAIT_LOADCNT_DSCNT => Counts { vector: high, lds: low, ..none },
            S_WAIT_STORECNT_DSCNT => Counts { store: high, lds: low, ..none },
            // Nothing that is modelled counts on these.
            S_WAITCNT_EXPCNT | S_WAIT_BVHCNT | S_WAIT_EXPCNT | S_WAIT_SAMPLECNT => none,
            S_WAITCNT_DEPCTR => {
                return Some(Control::WaitForAlu {
                    vector: immediate & VA_VDST == 0,
                    vcc: immediate & VA_VCC == 0,
                    sgprs: immediate & VA_SDST == 0,
                    scalar: immediate & SA_SDST == 0,
                });
            }
            _ => return None,
        }))
    }

    fn combined_counts(&self, immediate: i64) -> Counts {
        let generation = self.machine.facts.generation;
        let largest = Waitcnt::none(generation);
        let counts = Waitcnt::unpack(immediate, generation);
        let lgkm = below(counts.lgkm, largest.lgkm);
        Counts { vector: below(counts.vm, largest.vm), store: None, lds: lgkm, scalar: lgkm }
    }

    pub(super) fn barrier(&self) -> Option<BarrierOp> {
        let id = self.inst.imm(Src0).map_or(BarrierId::InM0, |number| BarrierId::Constant(number as i32));
        Some(match self.operation() {
            S_BARRIER => BarrierOp::SignalAndWait,
            S_BARRIER_SIGNAL_IMM | S_BARRIER_SIGNAL_M0 => BarrierOp::Signal { id, tells_if_first: false },
            S_BARRIER_SIGNAL_ISFIRST_IMM | S_BARRIER_SIGNAL_ISFIRST_M0 => {
                BarrierOp::Signal { id, tells_if_first: true }
            }
            S_BARRIER_WAIT => BarrierOp::Wait { number: (self.number(Simm16) as i16).into() },
            S_BARRIER_INIT_IMM | S_BARRIER_INIT_M0 => BarrierOp::Initialise { id },
            S_BARRIER_JOIN_IMM | S_BARRIER_JOIN_M0 => BarrierOp::Join { id },
            S_BARRIER_LEAVE => BarrierOp::Leave,
            S_GET_BARRIER_STATE_IMM | S_GET_BARRIER_STATE_M0 => {
                BarrierOp::ReadState { id, destination: self.span(Sdst) }
            }
            _ => return None,
        })
    }
}
