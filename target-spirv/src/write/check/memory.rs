//! The rules for pointers, variables and synchronisation.

use comber_mir::{Composite, Constant, Effects, Error, Function, InstData, Operand, Result, Type, VReg};
use spirv::{MemorySemantics, Op, Scope};

use super::instructions::is_value;
use super::{Verdict, core_opcode, require, used_values};
use crate::context::Context;
use crate::info::instructions::signature::Relation;
use crate::info::instructions::{Form, Pseudo, Spv};
use crate::info::memory_model::{SHADER_MEMORIES, SHADER_ORDERINGS, allows_semantics};
use crate::info::space::{self, is_bound, storage_class};
use crate::info::types::{Opaque, ROW, is_number, opaque, pointee};

/// Whether a type is a plain or a typed pointer.
pub(super) fn is_pointer(cx: &Context, ty: Type) -> bool {
    cx.pointee(ty).is_some()
}

pub(super) fn check(func: &Function, data: &InstData, cx: &mut Context) -> Verdict {
    for value in used_values(data) {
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
    let pointer = cx.pointee(func.ty(value));
    let holds = match (func.constant_of(value), pointer) {
        (Some(Constant::Global { id, offset: 0 }), Some((ty, space)))
            if let Some(variable) = cx.info[id].variable() =>
        {
            let declared = variable.ty;
            if cx.target.is_shader {
                space::in_shader(variable) == Some(space) && is_shader_object(cx, ty, space)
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
    let is_unit = |unit: Type| is_number(unit) && cx.is_storable(unit);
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
                space::UNIFORM => unit == ROW && len > 0,
                _ => space == space::PUSH_CONSTANT && is_unit(unit) && len > 0 && element == ty,
            }
        }
        _ => false,
    }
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
            (Some(_), _) => cx.info.types.part(ty, field? as u64)?,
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
    if group.effects.contains(Effects::CONVERGENT)
        && let Some(scope) = constants(Relation::Scope).next()
    {
        let is_allowed = match Scope::from_u32(scope) {
            Some(Scope::Subgroup) => true,
            Some(Scope::Workgroup) => !cx.target.is_shader || op == Some(Op::ControlBarrier),
            _ => false,
        };
        if !is_allowed {
            return false;
        }
    }
    let mut semantics = constants(Relation::Semantics).map(MemorySemantics::from_bits_retain);
    let Some(first) = semantics.next() else { return true };
    let last = semantics.last().unwrap_or(first);
    if !allows_semantics(opcode, first, last) {
        return false;
    }
    if !cx.target.is_shader {
        return true;
    }

    let scope = constants(Relation::Scope).last().and_then(Scope::from_u32);
    let is_barrier = matches!(op, Some(Op::MemoryBarrier | Op::ControlBarrier));
    let is_sound = |semantics: MemorySemantics| match scope {
        Some(Scope::Device | Scope::Workgroup | Scope::Invocation) if semantics.is_empty() => !is_barrier,
        Some(Scope::Device | Scope::Workgroup) => {
            (SHADER_ORDERINGS | SHADER_MEMORIES).contains(semantics)
                && semantics.intersects(SHADER_ORDERINGS)
                && semantics.intersects(SHADER_MEMORIES)
        }
        _ => false,
    };
    let space = data.uses().next().and_then(|address| cx.pointee(func.ty(address))).map(|(_, space)| space);
    let is_shared = is_barrier || matches!(space, Some(space::STORAGE | space::WORKGROUP));
    is_sound(first) && is_sound(last) && first.contains(last - SHADER_ORDERINGS) && is_shared
}

/// Each stack object is one variable, so every instruction that names it must give it the same type.
pub(super) fn check_frame(func: &Function) -> Result<()> {
    let mut types = vec![None; func.frame.len()];
    for data in func.all_insts().map(|inst| &func[inst]).filter(|data| core_opcode(data) == Some(Op::Variable)) {
        let ty = func.ty(data.result());
        let fits = match data.args() {
            &[Operand::Frame(object)] if let Some(known) = types.get_mut(object.0 as usize) => {
                let first_type = *known.get_or_insert(ty);
                first_type == ty && func.frame[object.0 as usize].align.is_power_of_two()
            }
            _ => false,
        };
        if !fits {
            return Err(Error::new(data.loc, "the variable does not fit its stack object"));
        }
    }
    Ok(())
}
