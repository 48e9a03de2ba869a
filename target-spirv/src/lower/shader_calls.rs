//! Which functions of a shader can stay calls.
//!
//! The passes find the object of each pointer, and choose the unit of each variable, within one function. So a function
//! stays apart only if it passes nothing but numbers, and shares no variable with the entry point.

use comber_mir::{Composite, Function, Global, GlobalId, Initializer, InstData, ModuleInfo, Table, Type, TypeTable};
use rustc_hash::FxHashSet;

use super::call_graph::with_callers;
use crate::builtins::{Builtin, Resource, intrinsics};
use crate::info::code::named_globals;
use crate::info::float_modes::{ListedModes, Modes};
use crate::info::globals::{MAX_PARAMETERS, is_entry_point};
use crate::info::space;
use crate::info::triple::Target;
use crate::info::types::{Opaque, holds_handle, is_number, opaque};

/// The functions that a shader may call. A library, which has no entry point, calls none of its own.
pub(super) fn callable_functions(target: Target, info: &ModuleInfo, functions: &[Function]) -> Table<GlobalId, bool> {
    let mut is_callable: Table<GlobalId, bool> = Table::new(false);
    let is_entry = |func: &Function| is_entry_point(target, info.signature(func));
    if functions.iter().all(is_entry) || has_writable_texels(&info.types) {
        return is_callable;
    }
    let listed = ListedModes::new(info);
    let mut entry_modes =
        functions.iter().filter(|func| is_entry(func)).map(|func| Modes::of(info, &listed, func.symbol));
    let Some(modes) = entry_modes.next() else { return is_callable };
    if !entry_modes.all(|other| other.computes_like(&modes)) {
        return is_callable;
    }

    let aggregates = aggregates_of_numbers(&info.types);
    let is_plain = |ty: Type| ty == Type::VOID || is_number(ty) || aggregates.contains(&ty);
    let is_tied = with_callers(functions, |func| is_tied_to_entry(target, info, func));
    for func in functions {
        let signature = info.signature(func);
        let passes_numbers = is_plain(signature.result) && signature.params.iter().all(|param| is_plain(param.ty));
        is_callable[func.symbol] = passes_numbers
            && signature.params.len() <= MAX_PARAMETERS
            && !is_entry(func)
            && !is_tied[func.symbol]
            && Modes::of(info, &listed, func.symbol).computes_like(&modes);
    }
    is_callable
}

/// Whether any typed buffer is writable. The check of stores to parts of texels must see all that an invocation does.
fn has_writable_texels(table: &TypeTable) -> bool {
    table.composites().any(|(ty, _)| matches!(opaque(table, ty), Some(Opaque::TypedBuffer { is_writable: true, .. })))
}

/// The structs and arrays that hold no pointer and no handle. The table has each type after its members.
fn aggregates_of_numbers(table: &TypeTable) -> FxHashSet<Type> {
    let mut found = FxHashSet::default();
    for (ty, shape) in table.composites() {
        let members = match shape {
            Composite::Struct { fields, .. } => &fields[..],
            Composite::Array { element, .. } => std::slice::from_ref(element),
            Composite::Opaque { .. } => continue,
        };
        if members.iter().all(|member| is_number(*member) || found.contains(member)) {
            found.insert(ty);
        }
    }
    found
}

/// Whether a function's code works only as a part of an entry point.
fn is_tied_to_entry(target: Target, info: &ModuleInfo, func: &Function) -> bool {
    named_globals(func).into_iter().any(|id| is_declared_by_entry(&info.types, &info[id]))
        || func.unordered_insts().any(|data| chooses_buffer(target, func, data))
}

/// Whether a global is a variable that all the code of an entry point must declare in one way.
fn is_declared_by_entry(table: &TypeTable, global: &Global) -> bool {
    let Some(variable) = global.variable() else { return false };
    match variable.space {
        space::UNIFORM => false,
        space::WORKGROUP | space::PUSH_CONSTANT => true,
        _ => !variable.is_constant || variable.initializer == Initializer::External || holds_handle(table, variable.ty),
    }
}

/// Whether an instruction chooses a buffer by a value, which may be a constant or a marked index only in a caller.
fn chooses_buffer(target: Target, func: &Function, data: &InstData) -> bool {
    match data.intrinsic().and_then(|intrinsic| intrinsics::builtin(intrinsic, target)) {
        Some(Builtin::Resource(Resource::Handle { .. } | Resource::Counter { .. })) => {
            data.uses().any(|arg| func.ty(arg).is_int() && func.bits_of(arg).is_none())
        }
        Some(Builtin::Resource(Resource::NonUniformIndex)) => true,
        _ => false,
    }
}
