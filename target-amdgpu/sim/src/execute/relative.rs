//! Registers that M0 indexes: the `movrel` instructions, and gfx942's VGPR indexing mode. The instruction is rewritten
//! with the registers that it really uses, so that every check sees those.

use super::scalar::{INDEX_MASK, INDEXED_OPERANDS_SHIFT};
use crate::error::Fault;
use crate::registers::{Budget, Registers, Span};
use crate::semantics::float::Mode;
use crate::step::{Action, Operand, Relative, Step};

/// What to add to the three sources and to the destination.
type Offsets = [u32; 4];

#[inline]
pub(super) fn resolve(step: &Step, registers: &Registers, budget: Budget) -> Result<Option<Box<Step>>, Fault> {
    let (relative, m0) = match &step.action {
        Action::Scalar(op) => (op.relative, registers.m0()),
        Action::Vector(op) => (op.relative, registers.m0()),
        _ => return Ok(None),
    };
    let offsets = match relative {
        Some(Relative::Source) => [m0, 0, 0, 0],
        Some(Relative::Destination) => [0, 0, 0, m0],
        Some(Relative::Both) => [m0, 0, 0, m0],
        Some(Relative::Separately) => [m0 & 0x3ff, 0, 0, m0 >> 16 & 0x3ff],
        None if registers.mode.has(Mode::GPR_INDEXING) && step.footprint.unit.is_valu() => {
            [0, 1, 2, 3].map(|operand| (m0 >> (INDEXED_OPERANDS_SHIFT + operand) & 1) * (m0 & INDEX_MASK))
        }
        None => return Ok(None),
    };
    let action = offset_registers(step.action.clone(), offsets, budget)?;
    Ok(Some(Box::new(Step::new(step.address, step.size, action, registers.wave_size))))
}

fn offset_registers(mut action: Action, offsets: Offsets, budget: Budget) -> Result<Action, Fault> {
    let [.., destination_offset] = offsets;
    match &mut action {
        Action::Scalar(op) => {
            if let Operand::Registers(span) = &mut op.sources[0].0 {
                *span = offset_span(*span, offsets[0], budget)?;
            }
            op.destination = offset_span(op.destination, destination_offset, budget)?;
        }
        Action::Vector(op) => {
            for pass in &mut op.passes {
                for (source, offset) in pass.sources.iter_mut().zip(offsets) {
                    if source.operand.span().is_vector() {
                        source.operand = Operand::Registers(offset_span(source.operand.span(), offset, budget)?);
                    }
                }
                pass.destination.span = offset_span(pass.destination.span, destination_offset, budget)?;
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
