//! Control flow and the scalar ALU.

use super::trap::DOORBELL_REPLY;
use super::{Device, State, Wave};
use crate::error::Fault;
use crate::memory::GlobalMemory;
use crate::registers::{Registers, Span};
use crate::semantics::float::Mode;
use crate::semantics::scalar::{Inputs, ScalarFunction};
use crate::semantics::{low_mask, sign_extend};
use crate::step::{Control, Operand, ScalarKind, ScalarOp};

/// The parts of M0 that VGPR indexing uses: the index, and a bit for each operand that it applies to.
pub(super) const INDEX_MASK: u32 = 0xff;
pub(super) const INDEXED_OPERANDS_SHIFT: u32 = 12;
const INDEXED_OPERANDS: u32 = 0xf << INDEXED_OPERANDS_SHIFT;

impl Wave {
    pub(super) fn control(&mut self, control: Control, device: &mut Device) -> Result<(), Fault> {
        let registers = &mut self.registers;
        match control {
            Control::Hint | Control::Clause { .. } | Control::Nop { .. } | Control::WaitForAlu { .. } => {}
            Control::ScalarCache { invalidates, writes_back } => {
                if invalidates {
                    device.scalar_generation = device.scalar_generation.saturating_add(1);
                    self.scalar_cache.generation = device.scalar_generation;
                }
                self.scalar_cache.is_dirty &= !writes_back;
            }
            // A wave that has called the host sleeps until it has an answer.
            Control::Sleep { .. } => {
                self.state = State::Sleeping;
                device.host.serve(&mut device.global)?;
            }
            Control::SetSkipping { bits, position } => {
                let skips = (registers.value(bits, 0) >> (registers.value(position, 0) % 32)) & 1 != 0;
                registers.mode.bits &= !Mode::SKIPS_VECTORS;
                if skips {
                    registers.mode.bits |= Mode::SKIPS_VECTORS;
                }
            }
            Control::Branch { condition, taken_if, target } => {
                let holds = registers.value(condition, 0) != 0;
                if holds == taken_if {
                    self.pc = target;
                }
            }
            Control::Call { link, target } => {
                let target = match target {
                    Some(target) => registers.value(target, 0).wrapping_sub(GlobalMemory::CODE_BASE),
                    None => self.pc,
                };
                self.call(link, target);
            }
            Control::CallRelative { link, target } => self.call(link, target),
            Control::Wait(counts) => self.counters.wait(counts),
            Control::Barrier(op) => return self.use_barrier(op, device),
            Control::VectorCache { invalidates: true, .. } => self.invalidated = self.arrivals.passed,
            Control::VectorCache { invalidates: false, .. } => {}
            Control::SetMode { mask, value, .. } => {
                let bits = (registers.value(value, 0) as u32).unbounded_shl(mask.trailing_zeros());
                registers.mode.bits = (registers.mode.bits & !mask) | (bits & mask);
            }
            Control::GetMode { mask, destination } => {
                registers.write(destination, (registers.mode.bits & mask).unbounded_shr(mask.trailing_zeros()).into());
            }
            Control::SetIndexing { enable, index, operands } => set_indexing(registers, enable, index, operands),
            Control::ReadClock { destination, shift, .. } => registers.write(destination, device.steps >> shift),
            Control::ReleaseVgprs if !self.counters.completed.covers(self.last_scratch_store) => {
                device.referee.report(Fault::Illegal(
                    "releases the wave's VGPRs and scratch while a scratch store is in flight",
                ))?;
            }
            Control::ReleaseVgprs => self.vgprs_released = true,
            Control::Trap { id } => self.abort.trap(id, device.machine)?,
            Control::ReadDoorbell { destination } => registers.write(destination, DOORBELL_REPLY.into()),
            Control::Interrupt => self.abort.interrupt(registers.m0())?,
            Control::Halt => return Err(self.abort.halt()),
            Control::End => {
                if self.scalar_cache.is_dirty {
                    device
                        .referee
                        .report(Fault::Illegal("the wave ends with scalar stores that it has not written back"))?;
                }
                self.counters.completed = self.counters.issued;
                self.state = State::Ended;
                return self.end_membership(device);
            }
        }
        Ok(())
    }

    fn call(&mut self, link: Span, target: u64) {
        self.registers.write(link, GlobalMemory::CODE_BASE + self.pc);
        self.pc = target;
    }
}

fn set_indexing(registers: &mut Registers, enable: bool, index: Option<Operand>, operands: Option<u32>) {
    let mut m0 = registers.m0();
    if let Some(index) = index {
        m0 = (m0 & !INDEX_MASK) | (registers.value(index, 0) as u32 & INDEX_MASK);
    }
    if let Some(operands) = operands {
        m0 = (m0 & !INDEXED_OPERANDS) | ((operands << INDEXED_OPERANDS_SHIFT) & INDEXED_OPERANDS);
    }
    registers.write(Span::M0, m0.into());
    if enable {
        registers.mode.bits |= Mode::GPR_INDEXING;
    }
}

pub(super) fn compute(op: &ScalarOp, registers: &mut Registers) {
    let ty = op.ty;
    let [a, b] = op.sources.map(|operand| {
        let bits = registers.value(operand, 0);
        if ty.is_signed() { sign_extend(bits, ty.bits()) as u64 } else { bits & low_mask(ty.bits()) }
    });
    let inputs = Inputs { a, b, bits: ty.bits(), scc: registers.scc };
    let (result, scc) = match op.kind {
        ScalarKind::Plain(ScalarFunction::KeepsScc(compute)) => (compute(inputs), inputs.scc),
        ScalarKind::Plain(ScalarFunction::SetsScc(compute)) => compute(inputs),
        ScalarKind::Plain(ScalarFunction::TestsResult(compute)) => {
            let result = compute(inputs) & low_mask(ty.bits());
            (result, result != 0)
        }
        ScalarKind::Plain(ScalarFunction::Compare(predicate)) if ty.is_signed() => {
            (0, predicate.holds(a as i64, b as i64))
        }
        ScalarKind::Plain(ScalarFunction::Compare(predicate)) => (0, predicate.holds(a, b)),
        ScalarKind::WriteExec { compute, saves } => {
            let exec = compute(inputs) & low_mask(ty.bits());
            registers.write(op.sources[1].span(), exec);
            let result = if saves { b } else { exec };
            (result, exec != 0)
        }
    };
    registers.write(op.destination, result);
    registers.scc = scc;
}
