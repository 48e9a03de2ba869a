//! The limits on operands that encodings do not enforce.

use comber_amdgpu_mc::OperandName::*;
use comber_amdgpu_mc::Operation::*;
use comber_amdgpu_mc::imm::cpol;
use smallvec::SmallVec;

use super::Lowering;
use crate::error::Fault;
use crate::machine::CachePolicy;
use crate::registers::Span;
use crate::step::{Action, Operand, Quirk, VectorClass, VectorOp};

/// The banks of VGPRs for each of the three sources of a dual-issue instruction (RDNA3 7.6).
const DUAL_BANKS: [u32; 3] = [4, 4, 2];

impl Lowering<'_> {
    pub(super) fn check_operands(&self, action: &Action) -> Result<(), Fault> {
        let facts = self.machine.facts;
        let has_reserved_policy = match facts.cache_policy {
            CachePolicy::Bits => false,
            CachePolicy::Scope => self.number(Cpol) & !(cpol::TH | cpol::SCOPE) != 0,
        };
        if has_reserved_policy {
            return Err(Fault::Illegal("sets a reserved bit of the cache policy"));
        }
        match action {
            Action::Vector(op) if op.class != VectorClass::ScalarFloat => {
                self.check_banks(op)?;
                self.check_vector(op)
            }
            Action::Scaled(op) => {
                let operands = [op.sources[0].operand, op.sources[1].operand, op.scale];
                self.check_constant_bus(operands.map(Operand::span), facts.constant_bus)
            }
            _ => Ok(()),
        }
    }

    fn check_banks(&self, op: &VectorOp) -> Result<(), Fault> {
        let Some(halves) = self.inst.dual_halves() else { return Ok(()) };
        let are_moves = halves.iter().all(|half| half.desc().operation == V_MOV_B32);
        if are_moves && self.machine.facts.dual_moves_share_banks {
            return Ok(());
        }
        let slots = op.passes[0].sources.iter().zip(&op.passes[1].sources);
        for (slot, ((x, y), banks)) in slots.zip(DUAL_BANKS).enumerate() {
            let [x, y] = [x.operand.span(), y.operand.span()];
            let is_one_read = x == y && slot < self.machine.facts.dual_shared_slots;
            if x.shares_bank(y, banks) && !is_one_read {
                return Err(Fault::Illegal("the halves of a dual-issue instruction read the same VGPR bank"));
            }
        }
        Ok(())
    }

    fn check_vector(&self, op: &VectorOp) -> Result<(), Fault> {
        let facts = self.machine.facts;
        let spans = || op.passes.iter().flat_map(|pass| &pass.sources).map(|source| source.operand.span());
        let limit = if op.quirk == Some(Quirk::WideShift) { 1 } else { facts.constant_bus };
        self.check_constant_bus(spans(), limit)?;
        if op.class == VectorClass::PseudoScalar && op.passes[0].destination.span.overlaps(Span::VCC) {
            return Err(Fault::Illegal("a transcendental function of an SGPR cannot write VCC"));
        }
        let is_wide_mad = matches!(self.operation(), V_MAD_U64_U32 | V_MAD_I64_I32);
        // The addend's high half is exempt, since it is undefined where only the low half of the result is used.
        let overlaps = |span: Span| span.part(0, 1).overlaps(self.span(Vdst));
        if is_wide_mad && facts.errata.wide_mad_overlap && spans().any(overlaps) {
            return Err(Fault::Illegal(
                "on gfx1100 to gfx1103 the result of a 64-bit multiply-add may overlap no source",
            ));
        }
        Ok(())
    }

    fn check_constant_bus(&self, sources: impl IntoIterator<Item = Span>, limit: usize) -> Result<(), Fault> {
        let scalars = sources.into_iter().filter(|span| span.is_scalar());
        let mut numbers: SmallVec<[u32; 8]> = scalars.map(Span::number).collect();
        numbers.sort_unstable();
        numbers.dedup();
        if numbers.len() + usize::from(self.has_literal()) > limit {
            return Err(Fault::Illegal("reads more scalar values than the constant bus carries"));
        }
        Ok(())
    }
}
