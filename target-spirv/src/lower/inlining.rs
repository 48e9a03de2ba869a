//! Decides which calls are inlined, and which functions a module keeps.
//!
//! A function must be inlined if SPIR-V cannot express its signature, or if it only works as part of an entry point.
//! A kernel module keeps every other call. A shader keeps one if its callee is `noinline`, or costs too much to copy.

use comber_codegen::opt::{Inlining, inline_and_prune_calls};
use comber_mir::{Error, Function, G, Global, InstData, Linkage, Module, ModuleInfo, Result, Type};
use rustc_hash::FxHashSet;

use super::call_graph::with_callers;
use super::shader_calls::callable_functions;
use crate::info::code::named_globals;
use crate::info::globals::{has_attribute, is_entry_point, is_private_constant};
use crate::info::space::can_point_to_stack;
use crate::info::triple::Target;
use crate::info::types::Types;

/// What a module's functions cannot be, by their names.
#[derive(Default)]
struct Limits {
    uncallable: FxHashSet<String>,
    unexported: FxHashSet<String>,
}

/// Inlines calls, and drops the functions that are then neither called nor exported.
pub(crate) fn inline_calls(module: &mut Module, target: Target) -> Result<()> {
    let has_entry_point = module.functions.iter().any(|func| is_entry_point(target, module.info.signature(func)));
    let limits = find_limits(module, target, has_entry_point);
    if limits.uncallable.is_empty() {
        return Ok(());
    }
    let is_kept = |global: &Global| {
        let is_entry = global.signature().is_some_and(|signature| is_entry_point(target, signature));
        let is_exported = global.linkage != Linkage::Internal && !limits.unexported.contains(&global.name);
        is_entry || is_exported
    };
    let must_be_inlined = |global: &Global| limits.uncallable.contains(&global.name);
    let stays_apart = |global: &Global| {
        let prefers_call = !target.is_shader || has_attribute(global, "noinline");
        prefers_call && !must_be_inlined(global)
    };
    inline_and_prune_calls(module, &Inlining::new(&is_kept, &stays_apart).with_mandatory(&must_be_inlined))?;
    if target.is_shader && has_entry_point {
        check_remaining_calls(module, &limits)?;
    }
    Ok(())
}

fn find_limits(module: &Module, target: Target, has_entry_point: bool) -> Limits {
    let Module { info, functions } = module;
    let types = Types::new(target, &info.types);
    let is_entry = |func: &Function| is_entry_point(target, info.signature(func));
    let has_private_constants = !target.is_shader && info.globals.iter().any(is_private_constant);
    let may_trap = with_callers(functions, |func| !is_entry(func) && has_trap(func));
    let may_leak =
        with_callers(functions, |func| has_private_constants && !is_entry(func) && leaks_constant(func, info));
    let in_shader = if target.is_shader { Some(callable_functions(target, info, functions)) } else { None };

    let mut limits = Limits::default();
    for func in functions {
        let symbol = func.symbol;
        let signature = info.signature(func);
        let mut passed = signature.params.iter().map(|param| param.ty).chain([signature.result]);
        let is_passable = passed.all(|ty| types.can_pass(&info.types, ty));
        let suits_module = in_shader.as_ref().is_none_or(|is_callable| is_callable[symbol]);
        if !is_passable || !suits_module || may_trap[symbol] || may_leak[symbol] {
            limits.uncallable.insert(info[symbol].name.clone());
        }
        // Vulkan has no exports, and a function that traps could not stop a work-item for a caller in another module.
        if has_entry_point && (target.is_shader || may_trap[symbol]) {
            limits.unexported.insert(info[symbol].name.clone());
        }
    }
    limits
}

/// Refuses a shader's call that had to be inlined, and could not be.
fn check_remaining_calls(module: &Module, limits: &Limits) -> Result<()> {
    for func in &module.functions {
        for call in func.all_insts().map(|inst| &func[inst]).filter(|data| data.opcode == G::Call) {
            let Some(callee) = func.global_of(call.arg(0)) else { continue };
            let name = &module.info[callee].name;
            if limits.uncallable.contains(name) {
                let what = format!("in a shader, a call of `{name}`, which is recursive or cannot be inlined,");
                return Err(Error::unsupported(call.loc, what));
            }
        }
    }
    Ok(())
}

fn has_trap(func: &Function) -> bool {
    func.unordered_insts().any(|data| data.opcode == G::Trap)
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
