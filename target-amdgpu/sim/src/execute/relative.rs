//! Registers that M0 indexes: the `movrel` instructions, CDNA's VGPR indexing mode, and RDNA4's block accesses. The
//! instruction is rewritten with the registers that it really uses, so that every check sees those.

use super::scalar::{INDEX_MASK, INDEXED_OPERANDS_SHIFT};
use crate::error::Fault;
use crate::registers::{Budget, Registers, Span, lanes_of};
use crate::semantics::float::Mode;
use crate::step::{Action, MemoryOp, Operand, Part, Relative, Step};

/// `Relative::Separately` has ten bits for the source's offset, and ten in the high half for the destination's.
const SEPARATE_OFFSET: u32 = 0x3ff;

/// What to add to the numbers of an instruction's registers.
struct Offsets {
    sources: [u32; 3],
    destination: u32,
}

/// The step with the registers that it really uses, if M0 indexes any.
#[inline]
pub(super) fn resolve(step: &Step, registers: &Registers, budget: Budget) -> Result<Option<Box<Step>>, Fault> {
    let relative = match &step.action {
        Action::Scalar(op) => op.relative,
        Action::Vector(op) => op.relative,
        Action::CrossLane(_) => None,
        Action::Memory(op) if op.is_block => {
            let action = Action::Memory(unfold_block(op, registers.m0(), budget)?);
            return Ok(Some(Box::new(step.with_action(action, registers.wave_size))));
        }
        _ => return Ok(None),
    };
    let m0 = registers.m0();
    let moved = |source, destination| Offsets { sources: [source, 0, 0], destination };
    let offsets = match relative {
        Some(Relative::Source) => moved(m0, 0),
        Some(Relative::Destination) => moved(0, m0),
        Some(Relative::Both) => moved(m0, m0),
        Some(Relative::Separately) => moved(m0 & SEPARATE_OFFSET, (m0 >> 16) & SEPARATE_OFFSET),
        None if registers.mode.has(Mode::GPR_INDEXING) && step.footprint.unit.is_valu() => {
            let is_indexed = |operand: u32| (m0 >> (INDEXED_OPERANDS_SHIFT + operand)) & 1 != 0;
            let offset = |operand| if is_indexed(operand) { m0 & INDEX_MASK } else { 0 };
            Offsets { sources: [0, 1, 2].map(offset), destination: offset(3) }
        }
        None => return Ok(None),
    };
    let action = offset_registers(step.action.clone(), offsets, budget)?;
    Ok(Some(Box::new(step.with_action(action, registers.wave_size))))
}

fn unfold_block(op: &MemoryOp, mask: u32, budget: Budget) -> Result<MemoryOp, Fault> {
    let first = op.parts[0];
    let part = |index: usize| {
        Ok(Part {
            offset: first.offset + 4 * index as i64,
            destination: offset_span(first.destination, index as u32, budget)?,
            data: offset_span(first.data, index as u32, budget)?,
            second: Span::NONE,
        })
    };
    let parts = lanes_of(mask.into()).map(part).collect::<Result<_, Fault>>()?;
    Ok(MemoryOp { parts, ..*op })
}

fn offset_registers(mut action: Action, offsets: Offsets, budget: Budget) -> Result<Action, Fault> {
    match &mut action {
        Action::Scalar(op) => {
            if let Operand::Registers(span) = &mut op.sources[0] {
                *span = offset_span(*span, offsets.sources[0], budget)?;
            }
            op.destination = offset_span(op.destination, offsets.destination, budget)?;
        }
        Action::Vector(op) => {
            for pass in &mut op.passes {
                for (source, offset) in pass.sources.iter_mut().zip(offsets.sources) {
                    if let Operand::Registers(span) = &mut source.operand
                        && span.is_vector()
                    {
                        *span = offset_span(*span, offset, budget)?;
                    }
                }
                pass.destination.span = offset_span(pass.destination.span, offsets.destination, budget)?;
            }
        }
        // CDNA3 6.6.2.
        Action::CrossLane(op) => {
            if let Operand::Registers(span) = &mut op.data
                && span.is_vector()
            {
                *span = offset_span(*span, offsets.sources[0], budget)?;
            }
            if op.destination.is_vector() {
                op.destination = offset_span(op.destination, offsets.destination, budget)?;
            }
        }
        _ => {}
    }
    Ok(action)
}

fn offset_span(span: Span, offset: u32, budget: Budget) -> Result<Span, Fault> {
    if offset == 0 || span.is_none() {
        return Ok(span);
    }
    let (prefix, declared) = if span.is_vector() { ('v', budget.vgprs) } else { ('s', budget.sgprs) };
    let last = u64::from(span.number() + span.dwords() - 1) + u64::from(offset);
    if last >= declared.into() {
        return Err(Fault::UndeclaredRegister { register: format!("{prefix}{last}"), declared });
    }
    Ok(span.part(offset, span.dwords()))
}
