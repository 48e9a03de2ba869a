//! Vectors of a length or an element that SPIR-V lacks, and the composites that hold such types, become their parts.

use comber_mir::IntPredicate::Eq;
use comber_mir::{G, Result, Type, VReg};
use smallvec::SmallVec;

use super::{Legalizer, Operation, Outcome, Regs};
use crate::info::instructions::{BuildSpirv, Form, form_of};

impl Legalizer<'_, '_, '_> {
    pub(super) fn part_count(&self, ty: Type) -> u32 {
        if ty.is_composite() { self.cx.info.types.member_count(ty) as u32 } else { ty.lanes() }
    }

    /// An element or a member of a value that the walk has passed.
    fn part(&mut self, value: VReg, index: u32) -> VReg {
        let Some((member, _)) = self.cx.info.types.member(self.b.ty(value), index.into()) else {
            return self.b.lane(value, index);
        };
        if let Some(constant) = self.b.constant_of(value) {
            return self.b.constant(member, constant);
        }
        if let Some(build) = self.b.def_if(value, G::Build) {
            return build.arg(index as usize);
        }
        self.b.value(G::ExtractValue, member, &[value.into(), i64::from(index).into()])
    }

    pub(super) fn parts(&mut self, value: VReg) -> Vec<VReg> {
        (0..self.part_count(self.b.ty(value))).map(|index| self.part(value, index)).collect()
    }

    /// The lanes of a vector that a variable index can name.
    fn reachable_lanes(&self, vector: VReg, index: VReg) -> std::ops::Range<u32> {
        let nameable = self.b.ty(index).element_mask().saturating_add(1);
        0..nameable.min(self.b.ty(vector).lanes().into()) as u32
    }

    pub(super) fn split(&mut self, op: &Operation) -> Result<Outcome> {
        self.pass_reader(op);
        let parts = match (op.opcode, &op.args[..]) {
            (G::Build, _) => return Ok(Outcome::Kept),
            (G::Intrinsic, _) if self.is_elementwise(op) => return Ok(self.elementwise(op)),
            (G::Call | G::Return | G::Intrinsic, _) => return Err(self.refusal(op)),
            (G::ExtractValue, &[whole]) => {
                let index = self.b[op.inst].imm_arg(1) as u32;
                return Ok(self.part(whole, index).into());
            }
            (G::ExtractElement, &[vector, index]) => return Ok(self.extract(op.ty, vector, index).into()),
            (G::InsertValue, _) => {
                let index = self.b[op.inst].imm_arg(2) as usize;
                return Ok(self.insert_at(op, index).into());
            }
            (G::InsertElement, &[_, _, index]) if let Some(lane) = self.b.bits_of(index) => {
                return Ok(self.insert_at(op, usize::try_from(lane).unwrap_or(usize::MAX)).into());
            }
            (G::InsertElement, &[vector, element, index]) => self.insert(vector, element, index),
            (G::Shuffle, &[left, right]) => self.shuffle(op, [left, right]),
            _ => return Ok(self.elementwise(op)),
        };
        Ok(self.b.gather(op.ty, &parts).into())
    }

    /// Whether an intrinsic is arithmetic or a conversion, which is what a decorated instruction becomes.
    fn is_elementwise(&self, op: &Operation) -> bool {
        matches!(form_of(&self.b[op.inst]), Some(Form::Arithmetic | Form::Conversion))
            && op.ty.is_vector()
            && op.args.iter().all(|&arg| self.b.ty(arg).lanes() == op.ty.lanes())
    }

    fn extract(&mut self, ty: Type, vector: VReg, index: VReg) -> VReg {
        match self.b.bits_of(index) {
            Some(lane) if lane < self.b.ty(vector).lanes().into() => self.part(vector, lane as u32),
            Some(_) => self.b.undef(ty),
            None => {
                let mut chosen = self.part(vector, 0);
                for lane in self.reachable_lanes(vector, index).skip(1) {
                    let is_named = self.b.icmp_imm(Eq, index, lane.into());
                    let element = self.part(vector, lane);
                    chosen = self.b.select(is_named, element, chosen);
                }
                chosen
            }
        }
    }

    /// The parts after an insertion at an index that is no constant.
    fn insert(&mut self, vector: VReg, element: VReg, index: VReg) -> Vec<VReg> {
        let mut parts = self.parts(vector);
        for (lane, part) in self.reachable_lanes(vector, index).zip(&mut parts) {
            let is_named = self.b.icmp_imm(Eq, index, lane.into());
            *part = self.b.select(is_named, element, *part);
        }
        parts
    }

    fn shuffle(&mut self, op: &Operation, sources: [VReg; 2]) -> Vec<VReg> {
        let len = self.b.ty(sources[0]).lanes();
        let mut parts = Vec::new();
        for lane in 0..op.ty.lanes() as usize {
            // The mask follows the two sources. An index outside both leaves its lane undefined.
            let index = self.b[op.inst].imm_arg(sources.len() + lane);
            let part = match u32::try_from(index) {
                Ok(index) if index < 2 * len => self.part(sources[(index / len) as usize], index % len),
                _ => self.b.undef(op.ty.element()),
            };
            parts.push(part);
        }
        parts
    }

    fn elementwise(&mut self, op: &Operation) -> Outcome {
        let types: SmallVec<[Type; 2]> = self.b[op.inst].results().map(|result| self.b.ty(result)).collect();
        let elements: SmallVec<[Type; 2]> = types.iter().map(|ty| ty.element()).collect();
        let mut outputs = [Regs::new(), Regs::new()];
        for lane in 0..op.ty.lanes() {
            let args: Regs = op.args.iter().map(|&arg| self.b.lane(arg, lane)).collect();
            let values = self.reissue(op, &elements, &args);
            for (output, value) in outputs.iter_mut().zip(values) {
                output.push(value);
            }
        }
        Outcome::Replaced(types.iter().zip(&outputs).map(|(&ty, elements)| self.b.gather(ty, elements)).collect())
    }
}
