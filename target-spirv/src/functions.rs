//! Which functions a module keeps, and the order in which they are compiled.

use comber_codegen::opt::{Inlining, inline_and_prune_calls};
use comber_mir::{CallingConv, Function, G, Global, GlobalId, Linkage, Module, Result, Signature, Table};

use crate::triple::Target;
use crate::types::Types;

/// The attribute that makes a function the entry point of a shader.
pub(crate) const STAGE: &str = "hlsl.shader";

pub(crate) fn is_entry_point(target: Target, signature: &Signature) -> bool {
    signature.conv == CallingConv::Kernel || target.is_shader && signature.attributes.get(STAGE).is_some()
}

/// A shader inlines every call, since logical pointers can hardly be passed, and Vulkan has no exports. A kernel module
/// inlines only the functions whose signatures SPIR-V cannot express.
pub(crate) fn inline_calls(module: &mut Module, target: Target) -> Result<()> {
    let types = Types::new(target, &module.info.types);
    let is_passable = |signature: &Signature| {
        let mut passed = signature.params.iter().map(|param| param.ty).chain([signature.result]);
        passed.all(|ty| types.can_pass(&module.info.types, ty))
    };
    let signatures = || module.functions.iter().map(|func| (func, module.info.signature(func)));
    let is_inlined = |(_, signature): &(_, &Signature)| target.is_shader || !is_passable(signature);
    let inlined: rustc_hash::FxHashSet<String> =
        signatures().filter(is_inlined).map(|(func, _)| module.info[func.symbol].name.clone()).collect();
    if inlined.is_empty() {
        return Ok(());
    }
    let has_exports = !target.is_shader || !signatures().any(|(_, signature)| is_entry_point(target, signature));
    let is_kept = |global: &Global| {
        global.signature().is_some_and(|signature| is_entry_point(target, signature))
            || has_exports && global.linkage != Linkage::Internal
    };
    inline_and_prune_calls(module, &Inlining::new(&is_kept, &|global| !inlined.contains(&global.name)))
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
