//! Which functions a module keeps, and the order in which they are compiled.

use comber_codegen::opt::{Inlining, inline_and_prune_calls};
use comber_mir::{
    CallingConv, Function, G, Global, GlobalId, InstData, Linkage, Module, ModuleInfo, Result, Signature, Table, Type,
};
use rustc_hash::FxHashSet;

use crate::initializers::{can_point_to_stack, is_private_constant, named_globals};
use crate::triple::Target;
use crate::types::Types;

/// The attribute that makes a function the entry point of a shader.
pub(crate) const STAGE: &str = "hlsl.shader";
/// The attribute that asks for a number of lanes in a wave.
pub(crate) const WAVE_SIZE: &str = "hlsl.wavesize";
/// The attribute that asks for lanes to meet again as early as they can.
pub(crate) const MAXIMAL_RECONVERGENCE: &str = "enable-maximal-reconvergence";

pub(crate) fn is_entry_point(target: Target, signature: &Signature) -> bool {
    signature.conv == CallingConv::Kernel || target.is_shader && signature.attributes.get(STAGE).is_some()
}

/// A shader inlines every call, since logical pointers can hardly be passed, and Vulkan has no exports. A kernel module
/// inlines the functions whose signatures SPIR-V cannot express, and those that only work as part of a kernel.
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
    let has_exports = !target.is_shader || !has_entry_point;
    let is_kept = |global: &Global| {
        global.signature().is_some_and(|signature| is_entry_point(target, signature))
            || has_exports && global.linkage != Linkage::Internal && !unexported.contains(&global.name)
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

/// The functions that pass a test, and those that call them, directly or not.
fn with_callers(functions: &[Function], test: impl Fn(&Function) -> bool) -> Table<GlobalId, bool> {
    let mut work: Vec<GlobalId> = functions.iter().filter(|func| test(func)).map(|func| func.symbol).collect();
    let mut is_reached = Table::new(false);
    if work.is_empty() {
        return is_reached;
    }
    let mut callers: Table<GlobalId, Vec<GlobalId>> = Table::new(Vec::new());
    for func in functions {
        let calls = func.unordered_insts().filter(|data| data.opcode == G::Call);
        for callee in calls.filter_map(|call| func.global_of(call.arg(0))) {
            callers[callee].push(func.symbol);
        }
    }
    while let Some(id) = work.pop() {
        if !std::mem::replace(&mut is_reached[id], true) {
            work.extend(&callers[id]);
        }
    }
    is_reached
}

/// The indices of the functions, each after those that it names, as far as recursion allows.
pub(crate) fn callees_first(functions: &[Function]) -> Vec<usize> {
    let mut unvisited: Table<GlobalId, Option<usize>> = Table::new(None);
    functions.iter().enumerate().for_each(|(index, func)| unvisited[func.symbol] = Some(index));
    let mut work: Vec<(usize, bool)> = (0..functions.len()).rev().map(|index| (index, false)).collect();
    let mut order = Vec::with_capacity(functions.len());
    while let Some((index, is_ready)) = work.pop() {
        let func = &functions[index];
        if is_ready {
            order.push(index);
        } else if unvisited[func.symbol].take().is_some() {
            work.push((index, true));
            let calls = func.all_insts().map(|inst| &func[inst]).filter(|data| data.opcode == G::Call);
            let callees = calls.filter_map(|call| unvisited[func.global_of(call.arg(0))?]);
            work.extend(callees.map(|callee| (callee, false)));
        }
    }
    order
}
