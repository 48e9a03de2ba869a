//! Questions about a function's code that several passes ask.

use comber_mir::{Function, G, GlobalId, Inst, InstData, Type, VReg};
use rustc_hash::FxHashSet;

/// The instructions that pass a test, in the order of the layout. The list outlasts changes to the function.
pub(crate) fn find_insts(func: &Function, test: impl Fn(&InstData) -> bool) -> Vec<Inst> {
    let mut found = Vec::new();
    for &block in func.layout() {
        for (inst, data) in func.entries(block) {
            if test(data) {
                found.push(inst);
            }
        }
    }
    found
}

/// The type of an instruction's first result, or `void` if it has none.
#[inline]
pub(crate) fn result_type(func: &Function, data: &InstData) -> Type {
    type_or_void(func, data.results().next())
}

/// The type of a value, or `void` if there is none.
#[inline]
pub(crate) fn type_or_void(func: &Function, value: Option<VReg>) -> Type {
    value.map_or(Type::VOID, |value| func.ty(value))
}

/// The values that a generic instruction computes with. The callee of a call is not one of them.
pub(crate) fn value_operands<'d>(data: &'d InstData) -> impl Iterator<Item = VReg> + 'd {
    let callees = if data.opcode == G::Call { 1 } else { 0 };
    data.args()[callees..].iter().filter_map(|operand| operand.vreg())
}

/// The function that each direct call in generic code names.
pub(crate) fn callees<'f>(func: &'f Function) -> impl Iterator<Item = GlobalId> + 'f {
    let calls = func.all_insts().map(|inst| &func[inst]).filter(|data| data.opcode == G::Call);
    calls.filter_map(|call| func.global_of(call.arg(0)))
}

/// The globals that a function names, each once.
pub(crate) fn named_globals(func: &Function) -> Vec<GlobalId> {
    let mut seen = FxHashSet::default();
    let uses = func.all_insts().flat_map(|inst| func[inst].uses());
    uses.filter_map(|reg| func.global_of(reg)).filter(|&id| seen.insert(id)).collect()
}
