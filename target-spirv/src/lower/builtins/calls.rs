//! Chooses how each builtin is lowered.

use comber_mir::{G, Operand, VReg};
use spirv::{GroupOperation, Op, Scope};

use super::{Lowered, Lowering};
use crate::builtins::Builtin;
use crate::info::inputs::{DIMENSIONS, LANE_MASK};
use crate::info::instructions::{BuildSpirv, Pseudo};
use crate::info::space::storage_class;
use crate::info::types::{is_number, vector_or_scalar};

impl Lowering<'_, '_, '_> {
    pub(super) fn call(&mut self, builtin: Builtin, args: &[VReg]) -> Option<Lowered> {
        match (builtin, args) {
            (Builtin::Instruction { op, scope, operation }, _) => self.scoped(op, scope, operation, args),
            (Builtin::RoundedStore(op, mode), &[value, offset, address]) => {
                self.instruction(op, &[value.into(), offset.into(), address.into(), Operand::Imm(mode as i64)])
            }
            (Builtin::Reduce { int, float, operation }, _) => {
                let op = if self.ty.is_float() { float } else { int };
                self.scoped(op.into(), Some(Scope::Subgroup), Some(operation), args)
            }
            (Builtin::Broadcast(scope), &[value, ref ids @ ..]) => self.broadcast(scope, value, ids),
            (Builtin::Atomic(atomic), _) => self.atomic(atomic, args),
            (Builtin::Barrier(scope), _) => self.barrier(scope, args),
            (Builtin::ShaderBarrier { scope, memories, waits }, []) => {
                let group = if waits { Some(Scope::Workgroup) } else { None };
                Some(self.shader_barrier(group, scope, memories))
            }
            (Builtin::Fence, _) => self.fence(args),
            (Builtin::AsyncCopy(element), _) => self.async_copy(element, args),
            (Builtin::Pair(opcode), _) => self.pair(opcode, args),
            (Builtin::Resource(resource), _) => self.resource(resource, args),
            (Builtin::Mistyped, _) => None,
            (Builtin::Hint, _) => Some(Lowered::Statement),
            _ => self.function(builtin, args).map(Lowered::Value),
        }
    }

    /// Lowers a builtin that always has a result.
    fn function(&mut self, builtin: Builtin, args: &[VReg]) -> Option<VReg> {
        let ty = self.ty;
        match (builtin, args) {
            (Builtin::Input(input), [] | [_]) => self.input(input, args.first().copied()),
            (Builtin::Cast(opcode), &[value]) if !ty.is_composite() => self.cast(opcode, value),
            (Builtin::Narrow, &[pointer, ..]) if ty.is_pointer() => {
                let class = Operand::Imm(storage_class(self.cx.target, ty.space())? as i64);
                Some(self.b.spirv_value(Op::GenericCastToPtrExplicit, ty, &[pointer.into(), class]))
            }
            (Builtin::FenceOfPointer, &[pointer]) => Some(self.fence_of_pointer(pointer)),
            (Builtin::SpecConstant, &[id, default]) if self.b.ty(default) == ty => {
                let id = Operand::Imm((self.b.bits_of(id)? as u32).into());
                let default = Operand::Imm(self.b.bits_of(default)? as i64);
                Some(self.b.spirv_value(Pseudo::SpecConstant, ty, &[id, default]))
            }
            (Builtin::Composite, _) if ty.is_vector() || self.returns_aggregate_of(args) => {
                Some(self.b.gather(ty, args))
            }
            (Builtin::CountLanes, &[condition]) => Some(self.count_lanes(condition)),
            _ => self.arithmetic(builtin, args),
        }
    }

    fn broadcast(&mut self, scope: Scope, value: VReg, ids: &[VReg]) -> Option<Lowered> {
        if ids.is_empty() || ids.len() > DIMENSIONS.into() {
            return None;
        }
        let id_type = vector_or_scalar(self.b.ty(ids[0]).element(), ids.len() as u32);
        let id = self.b.gather(id_type, ids);
        self.scoped(Op::GroupBroadcast.into(), Some(scope), None, &[value, id])
    }

    fn count_lanes(&mut self, condition: VReg) -> VReg {
        let scope = self.b.word(Scope::Subgroup as u32).into();
        let ballot = self.b.spirv_value(Op::GroupNonUniformBallot, LANE_MASK, &[scope, condition.into()]);
        let operation = Operand::Imm(GroupOperation::Reduce as i64);
        self.b.spirv_value(Op::GroupNonUniformBallotBitCount, self.ty, &[scope, operation, ballot.into()])
    }

    fn cast(&mut self, opcode: G, value: VReg) -> Option<VReg> {
        let from = self.b.ty(value);
        if from == self.ty {
            return Some(value);
        }
        let is_between_numbers = is_number(from) && is_number(self.ty);
        if opcode == G::Bitcast && !is_between_numbers {
            return None;
        }
        Some(self.b.cast(opcode, self.ty, value))
    }

    /// Whether the call returns a struct or an array whose members have the types of these values.
    pub(super) fn returns_aggregate_of(&self, values: &[VReg]) -> bool {
        let table = &self.cx.info.types;
        let member_types = (0..).map_while(|index| table.member(self.ty, index)).map(|(member, _)| member);
        self.ty.is_composite() && member_types.eq(values.iter().map(|&value| self.b.ty(value)))
    }
}
