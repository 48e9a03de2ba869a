//! The rules for pointers, variables and synchronisation.

use comber_mir::{Composite, Constant, Error, Function, InstData, Operand, Result, Type, VReg};
use spirv::{MemorySemantics, Op, Scope};

use super::instructions::{is_value, part_type};
use super::{Verdict, core_opcode, require};
use crate::context::Context;
use crate::instructions::signature::{Relation, is_no_stronger};
use crate::instructions::{Form, Pseudo, Spv};
use crate::select::SHADER_MEMORIES;
use crate::types::{Opaque, opaque, pointee, shader_space, space, storage_class};

pub(super) fn is_pointer(cx: &Context, ty: Type) -> bool {
    pointee(&cx.info.types, ty).is_some()
}

pub(super) fn check(func: &Function, data: &InstData, cx: &mut Context) -> Verdict {
    let is_call = core_opcode(data) == Some(Op::FunctionCall);
    for value in data.uses().skip(is_call.into()) {
        check_constant(func, value, cx)?;
    }
    let Some(opcode) = Spv::of(data) else {
        let is_logical_pointer = cx.target.is_shader && is_pointer(cx, func.ty(data.result()));
        return require(!is_logical_pointer, "a shader has a phi of pointers");
    };
    require(has_fitting_pointers(func, data, opcode, cx), "the pointers do not fit the opcode")?;
    let is_aligned = opcode.group().form != Form::Access || data.mem().iter().all(|mem| mem.align.is_power_of_two());
    require(is_aligned, "an alignment is no power of two")?;
    require(has_sound_order(func, data, opcode, cx), "the scope or the memory semantics do not fit the opcode")
}

/// A constant pointer is a variable as it is declared, or in a kernel also null or undefined.
fn check_constant(func: &Function, value: VReg, cx: &mut Context) -> Verdict {
    let pointer = pointee(&cx.info.types, func.ty(value));
    let holds = match (func.constant_of(value), pointer) {
        (Some(Constant::Global { id, offset: 0 }), Some((ty, space)))
            if let Some(variable) = cx.info[id].variable() =>
        {
            let declared = variable.ty;
            if cx.target.is_shader {
                shader_space(variable) == Some(space) && is_shader_object(cx, ty, space)
            } else {
                space == variable.space && ty == cx.memory_type(declared)
            }
        }
        (Some(Constant::Global { .. }), _) => false,
        (Some(Constant::Bits(0) | Constant::Undef), Some(_)) => !cx.target.is_shader,
        (Some(Constant::Bits(_)), Some(_)) => false,
        _ => true,
    };
    require(holds, "a constant address does not have the type of its variable")
}

/// Whether a shader's variable in this address space can hold the type.
fn is_shader_object(cx: &Context, ty: Type, space: u8) -> bool {
    let table = &cx.info.types;
    let is_unit = |unit: Type| (unit.is_int() || unit.is_float()) && cx.types.is_storable(table, unit);
    let element = match table.composite(ty) {
        Some(&Composite::Array { element, len }) if len > 0 || is_bound(space) => element,
        _ => ty,
    };
    match (opaque(table, element), space) {
        (None, space::FUNCTION | space::PRIVATE | space::WORKGROUP) => is_unit(element),
        (Some(Opaque::Image { .. }), space::IMAGE) => true,
        (Some(Opaque::Block { array, space: own }), _) if own == space => {
            let Some(&Composite::Array { element: unit, len }) = table.composite(array) else { return false };
            match space {
                space::STORAGE => is_unit(unit),
                space::UNIFORM => unit == Type::I32.vector(4) && len > 0,
                _ => space == space::PUSH_CONSTANT && is_unit(unit) && len > 0 && element == ty,
            }
        }
        _ => false,
    }
}

/// Whether the variables of an address space are bound to descriptors.
fn is_bound(space: u8) -> bool {
    matches!(space, space::STORAGE | space::UNIFORM | space::IMAGE)
}

fn has_fitting_pointers(func: &Function, data: &InstData, opcode: Spv, cx: &Context) -> bool {
    let table = &cx.info.types;
    let result = data.results().next().and_then(|reg| pointee(table, func.ty(reg)));
    let first = data.uses().next().and_then(|reg| pointee(table, func.ty(reg)));
    let is_chain = matches!(core_opcode(data), Some(Op::AccessChain | Op::InBoundsAccessChain))
        || opcode == Pseudo::NonUniformAccessChain.into();
    if is_chain {
        let reached = first.and_then(|(ty, space)| Some((follow(func, data, ty, cx)?, space)));
        return reached == result;
    }
    if opcode.group().form == Form::Variable || opcode == Pseudo::Binding.into() {
        let Some((ty, space)) = result else { return false };
        let is_declarable = if cx.target.is_shader { is_shader_object(cx, ty, space) } else { is_value(cx, ty) };
        return is_declarable && is_bound(space) == (opcode == Pseudo::Binding.into());
    }
    let stores_pointer = core_opcode(data) == Some(Op::Store) && is_pointer(cx, func.ty(data.arg(1)));
    if cx.target.is_shader && (result.is_some() || stores_pointer) {
        return false;
    }
    match core_opcode(data) {
        Some(Op::Bitcast) => result.map(|(_, space)| space) == first.map(|(_, space)| space),
        Some(Op::PtrAccessChain | Op::InBoundsPtrAccessChain) => result == first,
        Some(Op::PtrCastToGeneric | Op::GenericCastToPtr) => result.map(|(ty, _)| ty) == first.map(|(ty, _)| ty),
        Some(Op::GenericCastToPtrExplicit) => {
            let class = result.and_then(|(_, space)| storage_class(cx.target, space));
            result.map(|(ty, _)| ty) == first.map(|(ty, _)| ty) && data.args()[1].imm() == class.map(|it| it as i64)
        }
        Some(Op::CopyMemorySized) => func.bits_of(data.arg(2)) != Some(0),
        Some(Op::ArrayLength) => {
            let Some(Opaque::Block { array, .. }) = first.and_then(|(ty, _)| opaque(table, ty)) else { return false };
            table.member_count(array) == 0 && data.args()[1] == Operand::Imm(0)
        }
        _ if opcode == Pseudo::ReadTexel.into() || opcode == Pseudo::WriteTexel.into() => {
            let Some(Opaque::Image { texels, .. }) = first.and_then(|(ty, _)| opaque(table, ty)) else { return false };
            let texel = data.results().next().unwrap_or_else(|| data.arg(2));
            func.ty(texel) == texels.wide()
        }
        _ => true,
    }
}

/// The type that the indices of an access chain lead to.
fn follow(func: &Function, chain: &InstData, mut ty: Type, cx: &Context) -> Option<Type> {
    let table = &cx.info.types;
    for index in chain.uses().skip(1) {
        let field = if func.ty(index) == Type::I32 { func.bits_of(index) } else { None };
        ty = match (table.composite(ty), opaque(table, ty)) {
            (_, Some(Opaque::Block { array, .. })) if field == Some(0) => array,
            (_, Some(_)) => return None,
            (Some(&Composite::Array { element, .. }), _) => element,
            (Some(_), _) => part_type(cx, ty, field? as u64)?,
            (None, _) if ty.is_vector() => ty.element(),
            (None, _) => return None,
        };
    }
    // A block's array has a layout, so it is another type than the same array outside the block.
    let is_laid_out = table.composite(ty).is_some() && opaque(table, ty).is_none() && cx.target.is_shader;
    if is_laid_out { None } else { Some(ty) }
}

/// Vulkan allows few scopes and semantics, and both kinds of module tie an order to its instruction.
fn has_sound_order(func: &Function, data: &InstData, opcode: Spv, cx: &Context) -> bool {
    let group = opcode.group();
    let constants = |relation: Relation| {
        let slots = group.slots(data).filter(move |(_, slot)| slot.relation == relation);
        slots.filter_map(|(operand, _)| Some(func.bits_of(operand.vreg()?)? as u32))
    };
    let op = core_opcode(data);
    let is_collective = group.effects.contains(comber_mir::Effects::CONVERGENT);
    if is_collective && let Some(scope) = constants(Relation::Scope).next() {
        let allows_work_group = !cx.target.is_shader || op == Some(Op::ControlBarrier);
        if scope != Scope::Subgroup as u32 && (scope != Scope::Workgroup as u32 || !allows_work_group) {
            return false;
        }
    }
    let Some(last) = constants(Relation::Semantics).last().map(MemorySemantics::from_bits_retain) else { return true };
    let forbidden = match op {
        Some(Op::AtomicStore) => MemorySemantics::ACQUIRE | MemorySemantics::ACQUIRE_RELEASE,
        Some(Op::AtomicLoad | Op::AtomicCompareExchange) => MemorySemantics::RELEASE | MemorySemantics::ACQUIRE_RELEASE,
        _ => MemorySemantics::empty(),
    };
    let first = constants(Relation::Semantics).next().map_or(last, MemorySemantics::from_bits_retain);
    if last.intersects(forbidden) || !is_no_stronger(last, first) {
        return false;
    }
    if !cx.target.is_shader {
        return true;
    }

    let scope = constants(Relation::Scope).last().and_then(Scope::from_u32);
    let orders = MemorySemantics::ACQUIRE | MemorySemantics::RELEASE | MemorySemantics::ACQUIRE_RELEASE;
    let is_barrier = matches!(op, Some(Op::MemoryBarrier | Op::ControlBarrier));
    let is_sound = |semantics: MemorySemantics| match scope {
        Some(Scope::Device | Scope::Workgroup | Scope::Invocation) if semantics.is_empty() => !is_barrier,
        Some(Scope::Device | Scope::Workgroup) => {
            (orders | SHADER_MEMORIES).contains(semantics)
                && semantics.intersects(orders)
                && semantics.intersects(SHADER_MEMORIES)
        }
        _ => false,
    };
    let space =
        data.uses().next().and_then(|address| pointee(&cx.info.types, func.ty(address))).map(|(_, space)| space);
    let is_shared = is_barrier || matches!(space, Some(space::STORAGE | space::WORKGROUP));
    is_sound(first) && is_sound(last) && first.contains(last - orders) && is_shared
}

/// Each stack object is one variable, so every instruction that names it must give it the same type.
pub(super) fn check_frame(func: &Function) -> Result<()> {
    let mut types = vec![None; func.frame.len()];
    for data in func.all_insts().map(|inst| &func[inst]).filter(|data| core_opcode(data) == Some(Op::Variable)) {
        let ty = func.ty(data.result());
        let fits = match data.args() {
            &[Operand::Frame(object)] if let Some(known) = types.get_mut(object.0 as usize) => {
                *known.get_or_insert(ty) == ty && func.frame[object.0 as usize].align.is_power_of_two()
            }
            _ => false,
        };
        if !fits {
            return Err(Error::new(data.loc, "the variable does not fit its stack object"));
        }
    }
    Ok(())
}
