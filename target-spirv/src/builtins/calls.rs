//! Chooses how each builtin is lowered, and fits a call's arguments to an instruction.

use comber_mir::IntPredicate::Ne;
use comber_mir::{Effects, G, MemFlags, Operand, Type, VReg};
use smallvec::SmallVec;
use spirv::{GroupOperation, MemorySemantics, Op, Scope};

use super::{Builtin, Lowering, Resource};
use crate::instructions::signature::{Relation, is_no_stronger};
use crate::instructions::{BuildSpirv, Pseudo, Set, Spv};
use crate::triple::Version;
use crate::types::{space, storage_class};

type Operands = SmallVec<[Operand; 8]>;

/// From this version, the lane that a value is broadcast from need not be a constant.
const DYNAMIC_BROADCAST: Version = Version(5);

fn operands(args: &[VReg]) -> Operands {
    args.iter().map(|&arg| arg.into()).collect()
}

impl Lowering<'_, '_, '_> {
    pub(super) fn call(&mut self, builtin: Builtin, args: &[VReg]) -> Option<()> {
        let ty = self.ty;
        let value = match (builtin, args) {
            (Builtin::Instruction { op, scope, operation }, _) => return self.scoped(op, scope, operation, args),
            (Builtin::RoundedStore(op, mode), &[value, offset, address]) => {
                return self.instruction(op, &[value.into(), offset.into(), address.into(), (mode as i64).into()]);
            }
            (Builtin::Reduce { int, float, operation }, _) => {
                let op = if ty.is_float() { float } else { int };
                return self.scoped(op.into(), Some(Scope::Subgroup), Some(operation), args);
            }
            (Builtin::Broadcast(scope), &[value, ref ids @ ..]) if !ids.is_empty() && ids.len() <= 3 => {
                let id = self.b.ty(ids[0]).vector(if ids.len() == 1 { 0 } else { ids.len() as u16 });
                let id = self.b.gather(id, ids);
                return self.scoped(Op::GroupBroadcast.into(), Some(scope), None, &[value, id]);
            }
            (Builtin::Atomic(atomic), _) => return self.atomic(atomic, args),
            (Builtin::Barrier(scope), _) => return self.barrier(scope, args),
            (Builtin::ShaderBarrier { scope, memories, waits }, []) => {
                self.shader_barrier(scope, memories, waits);
                return Some(());
            }
            (Builtin::Fence, _) => return self.fence(args),
            (Builtin::AsyncCopy(element), _) => return self.async_copy(element, args),
            (Builtin::Pair(opcode), _) => return self.pair(opcode, args),
            (Builtin::Mistyped, _) => return None,
            (Builtin::Hint, _) => return Some(()),
            (Builtin::Input(input), [] | [_]) => self.input(input, args.first().copied())?,
            (Builtin::Resource(Resource::Store), &[handle, index, value]) => {
                let (address, mem) = self.texel(MemFlags::STORE, handle, index, self.b.ty(value))?;
                self.b.store(value, address, mem);
                return Some(());
            }
            (Builtin::Resource(Resource::Load), &[handle, index]) => {
                let (address, mem) = self.texel(MemFlags::LOAD, handle, index, ty)?;
                self.b.load(ty, address, mem)
            }
            (Builtin::Resource(resource), _) => self.resource(resource, args)?,
            (Builtin::Cast(opcode), &[value]) if !ty.is_composite() => self.cast(opcode, value)?,
            (Builtin::Narrow, &[pointer, ..]) if ty.is_pointer() => {
                let class = storage_class(self.cx.target, ty.space())? as i64;
                self.b.spirv_value(Op::GenericCastToPtrExplicit, ty, &[pointer.into(), class.into()])
            }
            (Builtin::FenceOfPointer, &[pointer]) => self.fence_of_pointer(pointer),
            (Builtin::SpecConstant, &[id, default]) if self.b.ty(default) == ty => {
                let literals = [self.b.bits_of(id)? as u32 as i64, self.b.bits_of(default)? as i64];
                self.b.spirv_value(Pseudo::SpecConstant, ty, &literals.map(Operand::Imm))
            }
            (Builtin::Composite, _) => self.composite(args)?,
            (Builtin::CountLanes, &[condition]) => {
                let (scope, operation) = (self.b.word(Scope::Subgroup as u32).into(), GroupOperation::Reduce as i64);
                let ballot =
                    self.b.spirv_value(Op::GroupNonUniformBallot, Type::I32.vector(4), &[scope, condition.into()]);
                self.b.spirv_value(Op::GroupNonUniformBallotBitCount, ty, &[scope, operation.into(), ballot.into()])
            }
            _ => self.arithmetic(builtin, args)?,
        };
        self.gives(value)
    }

    fn cast(&mut self, opcode: G, value: VReg) -> Option<VReg> {
        let (from, to) = (self.b.ty(value), self.ty);
        let is_plain = |ty: Type| ty.is_int() || ty.is_float();
        match opcode {
            _ if from == to => Some(value),
            G::Bitcast if !is_plain(from) || !is_plain(to) => None,
            _ => Some(self.b.cast(opcode, to, value)),
        }
    }

    fn composite(&mut self, members: &[VReg]) -> Option<VReg> {
        let (ty, table) = (self.ty, &self.cx.info.types);
        let fits =
            |(index, &member): (u64, &VReg)| table.member(ty, index).map(|(ty, _)| ty) == Some(self.b.ty(member));
        let is_whole = table.member_count(ty) == members.len() as u64 && (0..).zip(members).all(fits);
        (ty.is_vector() || ty.is_composite() && is_whole).then(|| self.b.gather(ty, members))
    }

    fn scoped(
        &mut self,
        mut op: Spv,
        scope: Option<Scope>,
        operation: Option<GroupOperation>,
        args: &[VReg],
    ) -> Option<()> {
        let is_dynamic = args.last().is_some_and(|&lane| self.b.bits_of(lane).is_none());
        if op == Op::GroupNonUniformBroadcast.into() && is_dynamic && self.cx.target.version < DYNAMIC_BROADCAST {
            op = Op::GroupNonUniformShuffle.into();
        }
        let mut all: Operands = scope.map(|scope| self.b.word(scope as u32).into()).into_iter().collect();
        all.extend(operation.map(|operation| Operand::Imm(operation as i64)));
        all.extend(operands(args));
        self.instruction(op, &all)
    }

    /// Emits an instruction, with the conversions that OpenCL C leaves implicit: integers stand for booleans, and a
    /// scalar for a vector. Selection checks the outcome.
    fn instruction(&mut self, op: Spv, args: &[Operand]) -> Option<()> {
        if op.set().0 == Set::OpenCl && self.cx.target.is_shader {
            return None;
        }
        let (group, ty, mut args) = (op.group(), self.ty, args.iter().copied());
        let mut fitted = Operands::new();
        for slot in &group.signature[1..] {
            fitted.push(match (slot.relation, args.next()) {
                (Relation::Lanes, _) => i64::from(ty.lanes()).into(),
                (_, Some(literal @ Operand::Imm(_))) => literal,
                (_, arg) if slot.is_literal() => {
                    self.b.int_of(arg?.vreg()?).filter(|value| (0..4).contains(value))?.into()
                }
                (relation, arg) => self.fit(arg?.vreg()?, relation, slot.is_boolean()).into(),
            });
        }
        fitted.extend(args);
        self.has_sound_modes(op, &fitted).then_some(())?;
        match ty {
            Type::VOID => {
                self.b.spirv_statement(op, &fitted);
                Some(())
            }
            _ if group.signature[0].is_boolean() && ty.is_int() => {
                let holds = self.b.spirv_value(op, ty.with_element(Type::I1), &fitted);
                let value = self.b.resize(if ty.is_vector() { G::SExt } else { G::ZExt }, ty, holds);
                self.gives(value)
            }
            _ => {
                let value = self.b.spirv_value(op, ty, &fitted);
                self.gives(value)
            }
        }
    }

    /// The rules on scopes, orders and clusters that depend on the instruction. A shader's orders have many more, so
    /// its atomics and barriers come only from LLVM's own.
    fn has_sound_modes(&self, op: Spv, args: &[Operand]) -> bool {
        let (group, constant) = (op.group(), |arg: &Operand| self.b.bits_of(arg.vreg()?).map(|bits| bits as u32));
        let having =
            |relation| args.iter().zip(&group.signature[1..]).filter(move |(_, slot)| slot.relation == relation);
        let mut orders = having(Relation::Semantics).map(|(arg, _)| constant(arg).unwrap_or(0)).peekable();
        let forbidden = match () {
            _ if self.cx.target.is_shader && orders.peek().is_some() => return false,
            _ if op == Op::AtomicStore.into() => MemorySemantics::ACQUIRE | MemorySemantics::ACQUIRE_RELEASE,
            _ if op == Op::AtomicLoad.into() || op == Op::AtomicCompareExchange.into() => {
                MemorySemantics::RELEASE | MemorySemantics::ACQUIRE_RELEASE
            }
            _ => MemorySemantics::empty(),
        };
        let is_group = |scope: u32| {
            scope == Scope::Subgroup as u32 || scope == Scope::Workgroup as u32 && !self.cx.target.is_shader
        };
        let scope = args.first().and_then(constant).filter(|_| group.effects.contains(Effects::CONVERGENT));
        let cluster = having(Relation::GroupOperation).next().map_or(&[][..], |_| &args[group.signature.len() - 1..]);
        let orders: SmallVec<[MemorySemantics; 2]> = orders.map(MemorySemantics::from_bits_retain).collect();
        orders.last().is_none_or(|&order| !order.intersects(forbidden) && is_no_stronger(order, orders[0]))
            && scope.is_none_or(is_group)
            && cluster.len() <= 1
            && cluster.iter().all(|size| constant(size).is_some_and(u32::is_power_of_two))
    }

    fn fit(&mut self, mut arg: VReg, relation: Relation, is_boolean: bool) -> VReg {
        let ty = self.b.ty(arg);
        if is_boolean && ty.is_int() && ty.element() != Type::I1 {
            arg = self.b.icmp_imm(Ne, arg, 0);
        }
        match relation {
            Relation::Same | Relation::Shape => self.b.splat(self.ty, arg),
            Relation::Size if ty.is_int() => self.b.resize(G::ZExt, self.cx.target.size_type(), arg),
            _ => arg,
        }
    }

    /// OpenCL C leaves out the scope, and may leave out the stride.
    fn async_copy(&mut self, element: Type, args: &[VReg]) -> Option<()> {
        let (group, one) = (self.b.word(Scope::Workgroup as u32), self.b.int(self.cx.target.size_type(), 1));
        let all = match *args {
            [to, from, count, event] => [group, to, from, count, one, event],
            [to, from, count, stride, event] => [group, to, from, count, stride, event],
            _ => args.try_into().ok()?,
        };
        let spaces = [all[1], all[2]].map(|pointer| self.b.ty(pointer).space());
        matches!(spaces, [space::GLOBAL, space::WORKGROUP] | [space::WORKGROUP, space::GLOBAL]).then_some(())?;
        let mut all = operands(&all);
        // A vector of three is copied as one of four.
        all.push(self.b.undef(if element.lanes() == 3 { element.vector(4) } else { element }).into());
        self.instruction(Op::GroupAsyncCopy.into(), &all)
    }
}
