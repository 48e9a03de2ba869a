//! The builtins that are one instruction. Their arguments are fitted to its signature.

use comber_mir::IntPredicate::Ne;
use comber_mir::{Effects, G, Operand, Type, VReg};
use smallvec::SmallVec;
use spirv::{GroupOperation, MemorySemantics, Op, Scope};

use super::{Lowered, Lowering};
use crate::info::instructions::signature::{Relation, Slot};
use crate::info::instructions::{BuildSpirv, Group, Set, Spv};
use crate::info::memory_model::allows_semantics;
use crate::info::space;
use crate::info::triple::Version;
use crate::info::types::is_bool;

type Operands = SmallVec<[Operand; 8]>;

/// From this version, the lane that a value is broadcast from need not be a constant.
const DYNAMIC_BROADCAST: Version = Version::V1_5;

/// The literals that a call may give as constant arguments. They are the rounding modes, or the group operations.
const ENUMERANTS: std::ops::Range<i64> = 0..4;

impl Lowering<'_, '_, '_> {
    /// Emits an instruction whose operands are the scope and the operation, where it has those, and then `args`.
    pub(super) fn scoped(
        &mut self,
        mut op: Spv,
        scope: Option<Scope>,
        operation: Option<GroupOperation>,
        args: &[VReg],
    ) -> Option<Lowered> {
        let has_dynamic_lane = args.last().is_some_and(|&lane| self.b.bits_of(lane).is_none());
        if op == Op::GroupNonUniformBroadcast.into() && has_dynamic_lane && self.cx.target.version < DYNAMIC_BROADCAST {
            op = Op::GroupNonUniformShuffle.into();
        }
        let mut operands = Operands::new();
        if let Some(scope) = scope {
            operands.push(self.b.word(scope as u32).into());
        }
        if let Some(operation) = operation {
            operands.push(Operand::Imm(operation as i64));
        }
        operands.extend(args.iter().map(|&arg| Operand::from(arg)));
        self.instruction(op, &operands)
    }

    /// Emits an instruction, with the conversions that OpenCL C leaves implicit: integers stand for booleans, and a
    /// scalar for a vector. Selection checks the outcome.
    pub(super) fn instruction(&mut self, op: Spv, args: &[Operand]) -> Option<Lowered> {
        if op.set() == Set::OpenCl && self.cx.target.is_shader {
            return None;
        }
        let group = op.group();
        let mut args = args.iter().copied();
        let mut operands = Operands::new();
        for &slot in group.operands() {
            operands.push(self.fit_operand(args.next(), slot)?);
        }
        operands.extend(args);
        let is_sound = self.has_sound_semantics(op, &operands)
            && self.has_sound_group(group, &operands)
            && self.has_sound_cluster(group, &operands);
        if !is_sound {
            return None;
        }

        let ty = self.ty;
        if ty == Type::VOID {
            self.b.spirv_statement(op, &operands);
            return Some(Lowered::Statement);
        }
        if group.signature[0].is_boolean() && ty.is_int() {
            // In OpenCL C, true is one in a scalar and all ones in a vector.
            let extension = if ty.is_vector() { G::SExt } else { G::ZExt };
            let holds = self.b.spirv_value(op, ty.with_element(Type::I1), &operands);
            return Some(Lowered::Value(self.b.resize(extension, ty, holds)));
        }
        Some(Lowered::Value(self.b.spirv_value(op, ty, &operands)))
    }

    fn fit_operand(&mut self, arg: Option<Operand>, slot: Slot) -> Option<Operand> {
        if slot.relation == Relation::Lanes {
            return Some(Operand::Imm(self.ty.lanes().into()));
        }
        if let Some(Operand::Imm(_)) = arg {
            return arg;
        }
        let value = arg?.vreg()?;
        if slot.is_literal() {
            return self.b.int_of(value).filter(|literal| ENUMERANTS.contains(literal)).map(Operand::Imm);
        }
        Some(self.fit_value(value, slot).into())
    }

    fn fit_value(&mut self, mut value: VReg, slot: Slot) -> VReg {
        let ty = self.b.ty(value);
        if slot.is_boolean() && ty.is_int() && !is_bool(ty) {
            value = self.b.icmp_imm(Ne, value, 0);
        }
        match slot.relation {
            Relation::Same | Relation::Shape => self.b.splat(self.ty, value),
            Relation::Size if ty.is_int() => self.b.resize(G::ZExt, self.cx.target.size_type(), value),
            _ => value,
        }
    }

    fn constant_word(&self, operand: &Operand) -> Option<u32> {
        Some(self.b.bits_of(operand.vreg()?)? as u32)
    }

    /// Whether an instruction may have its memory semantics. Those of a shader have many more rules, so its atomics and
    /// barriers come only from LLVM's own.
    fn has_sound_semantics(&self, op: Spv, operands: &[Operand]) -> bool {
        let mut all = SmallVec::<[MemorySemantics; 2]>::new();
        for (operand, slot) in operands.iter().zip(op.group().operands()) {
            if slot.relation == Relation::Semantics {
                all.push(MemorySemantics::from_bits_retain(self.constant_word(operand).unwrap_or(0)));
            }
        }
        let Some(&last) = all.last() else { return true };
        !self.cx.target.is_shader && allows_semantics(op, all[0], last)
    }

    /// Whether a collective instruction is for a group that the module has.
    fn has_sound_group(&self, group: &Group, operands: &[Operand]) -> bool {
        if !group.effects.contains(Effects::CONVERGENT) {
            return true;
        }
        let Some(scope) = operands.first().and_then(|scope| self.constant_word(scope)) else { return true };
        match Scope::from_u32(scope) {
            Some(Scope::Subgroup) => true,
            Some(Scope::Workgroup) => !self.cx.target.is_shader,
            _ => false,
        }
    }

    /// Whether the size of a reduction's clusters, if it has any, is a constant power of two.
    fn has_sound_cluster(&self, group: &Group, operands: &[Operand]) -> bool {
        let slots = group.operands();
        if !slots.iter().any(|slot| slot.relation == Relation::GroupOperation) {
            return true;
        }
        match &operands[slots.len()..] {
            [] => true,
            [size] => self.constant_word(size).is_some_and(u32::is_power_of_two),
            _ => false,
        }
    }

    /// Lowers a copy by a work-group. OpenCL C leaves out the scope, and may leave out the stride.
    pub(super) fn async_copy(&mut self, element: Type, args: &[VReg]) -> Option<Lowered> {
        let work_group = self.b.word(Scope::Workgroup as u32);
        let one = self.b.int(self.cx.target.size_type(), 1);
        let [scope, to, from, count, stride, event] = match *args {
            [to, from, count, event] => [work_group, to, from, count, one, event],
            [to, from, count, stride, event] => [work_group, to, from, count, stride, event],
            _ => args.try_into().ok()?,
        };
        let spaces = [to, from].map(|pointer| self.b.ty(pointer).space());
        if !matches!(spaces, [space::GLOBAL, space::WORKGROUP] | [space::WORKGROUP, space::GLOBAL]) {
            return None;
        }
        // A vector of three is copied as one of four.
        let copied = if element.lanes() == 3 { element.vector(4) } else { element };
        let witness = self.b.undef(copied);
        let operands = [scope, to, from, count, stride, event, witness].map(Operand::from);
        self.instruction(Op::GroupAsyncCopy.into(), &operands)
    }
}
