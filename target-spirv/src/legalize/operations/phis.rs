//! Replaces a phi of a type that SPIR-V lacks by one for each part of that type.

use comber_mir::{Block, G, Inst, Operand, Position, Result, Type, VReg};

use super::Legalizer;
use super::halve::HALF_BITS;
use crate::info::instructions::BuildSpirv;
use crate::info::types::{Action, container};

impl Legalizer<'_, '_, '_> {
    /// Dissolves the phis of these blocks until all are legal, and returns those.
    pub(super) fn dissolve_phis(&mut self, blocks: &[Block]) -> Result<Vec<Inst>> {
        let mut work: Vec<Inst> = blocks.iter().flat_map(|&block| self.b.phis(block)).collect();
        let mut legal = Vec::with_capacity(work.len());
        while let Some(phi) = work.pop() {
            let ty = self.b.ty(self.b[phi].result());
            let action = self.cx.action(ty);
            let (count, artifact) = match action {
                Action::Keep => {
                    legal.push(phi);
                    continue;
                }
                Action::Promote => (1, G::Trunc),
                Action::Halve => (2, G::Merge),
                Action::Split => (self.part_count(ty), G::Build),
                Action::Refuse => return Err(self.cx.unsupported_type(self.b[phi].loc, ty)),
            };
            self.b.loc = self.b[phi].loc;
            let parts: Vec<Inst> = (0..count).map(|index| self.phi_of_part(phi, action, index)).collect();
            self.join_parts(phi, artifact, &parts);
            work.extend(parts);
        }
        Ok(legal)
    }

    /// Emits the phi for one part. The walk later legalizes what takes the incoming values apart.
    fn phi_of_part(&mut self, phi: Inst, action: Action, index: u32) -> Inst {
        let mut incoming = self.b[phi].args().to_vec();
        let mut part_type = Type::VOID;
        for pair in incoming.chunks_exact_mut(2) {
            let Some(value) = pair[0].vreg() else { continue };
            let Some(pred) = pair[1].block() else { continue };
            self.b.at = Position::Before(self.b.terminator(pred));
            let part = self.take_part(value, action, index);
            part_type = self.b.ty(part);
            pair[0] = part.into();
        }
        self.b.at = Position::Before(phi);
        let result = self.b.new_vreg(part_type);
        self.b.define(G::Phi, result, &incoming)
    }

    /// Erases a phi, and defines its result as an artifact of the phis of its parts.
    fn join_parts(&mut self, phi: Inst, artifact: G, parts: &[Inst]) {
        let result = self.b[phi].result();
        let values: Vec<Operand> = parts.iter().map(|&part| self.b[part].result().into()).collect();
        self.b.at = self.b.after_phis(self.b[phi].block());
        self.b.erase(phi);
        self.b.define(artifact, result, &values);
        self.may_have_artifacts = true;
    }

    fn take_part(&mut self, value: VReg, action: Action, index: u32) -> VReg {
        let b = &mut self.b;
        let ty = b.ty(value);
        match (action, self.cx.info.types.member(ty, index.into())) {
            (Action::Promote, _) => b.cast(G::AnyExt, container(ty), value),
            (Action::Halve, _) => {
                let shifted = b.binary_imm(G::LShr, value, HALF_BITS * i64::from(index));
                b.cast(G::Trunc, Type::I64, shifted)
            }
            (_, Some((member, _))) => b.value(G::ExtractValue, member, &[value.into(), Operand::Imm(index.into())]),
            (_, None) => b.lane(value, index),
        }
    }
}
