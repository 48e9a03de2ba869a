//! Decides which calls are inlined, and which functions a module keeps.
//!
//! A shader inlines every call, since logical pointers can hardly be passed, and Vulkan has no exports. A kernel module
//! inlines the functions whose signatures SPIR-V cannot express, and those that only work as part of a kernel.

use comber_codegen::opt::{Inlining, inline_and_prune_calls};
use comber_mir::{Function, G, Global, InstData, Linkage, Module, ModuleInfo, Result, Signature, Type};
use rustc_hash::FxHashSet;

use super::call_graph::with_callers;
use crate::info::code::named_globals;
use crate::info::globals::{is_entry_point, is_private_constant};
use crate::info::space::can_point_to_stack;
use crate::info::triple::Target;
use crate::info::types::Types;

/// Inlines calls, and drops the functions that are then neither called nor exported.
pub(crate) fn inline_calls(module: &mut Module, target: Target) -> Result<()> {
    let Module { info, functions } = &*module;
    let types = Types::new(target, &info.types);
    let is_passable = |signature: &Signature| {
        let mut passed = signature.params.iter().map(|param| param.ty).chain([signature.result]);
        passed.all(|ty| types.can_pass(&info.types, ty))
    };
    let is_entry = |func: &Function| is_entry_point(target, info.signature(func));
    let has_entry_point = functions.iter().any(is_entry);
    let may_trap =
        with_callers(functions, |func| !is_entry(func) && func.unordered_insts().any(|data| data.opcode == G::Trap));
    let has_private_constants = info.globals.iter().any(is_private_constant);
    let may_leak =
        with_callers(functions, |func| has_private_constants && !is_entry(func) && leaks_constant(func, info));

    let mut inlined = FxHashSet::default();
    // A function that traps could not stop a work-item for a caller in another module.
    let mut unexported = FxHashSet::default();
    for func in functions {
        let name = &info[func.symbol].name;
        if target.is_shader || !is_passable(info.signature(func)) || may_trap[func.symbol] || may_leak[func.symbol] {
            inlined.insert(name.clone());
        }
        if has_entry_point && (target.is_shader || may_trap[func.symbol]) {
            unexported.insert(name.clone());
        }
    }
    if inlined.is_empty() {
        return Ok(());
    }
    let is_kept = |global: &Global| {
        let is_entry = global.signature().is_some_and(|signature| is_entry_point(target, signature));
        let is_exported = global.linkage != Linkage::Internal && !unexported.contains(&global.name);
        is_entry || is_exported
    };
    let must_be_inlined = |global: &Global| inlined.contains(&global.name);
    let stays_apart = |global: &Global| !must_be_inlined(global);
    inline_and_prune_calls(module, &Inlining::new(&is_kept, &stays_apart).with_mandatory(&must_be_inlined))
}

/// Whether the address of a function's own copy of a private constant may outlive the function.
fn leaks_constant(func: &Function, info: &ModuleInfo) -> bool {
    let may_hold_address = |ty: Type| can_point_to_stack(ty) || ty.is_composite();
    let lets_out = |data: &InstData| match data.generic() {
        Some(G::Store | G::Return) => data.uses().next().is_some_and(|value| may_hold_address(func.ty(value))),
        Some(G::PtrToInt | G::MemCopy | G::MemMove) => true,
        _ => false,
    };
    func.unordered_insts().any(lets_out) && named_globals(func).into_iter().any(|id| is_private_constant(&info[id]))
}
