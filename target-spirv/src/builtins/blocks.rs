//! The blocks of OpenCL C.
//!
//! A block is always called directly, but its literal also holds the address of its body. Only `enqueue_kernel` would
//! read that, and SPIR-V has no such address, so it becomes null.

use comber_mir::{Constant, Function, G, Global, GlobalKind, Initializer, ModuleInfo};

pub(super) fn is_body(global: &Global) -> bool {
    global.signature().is_some() && global.name.contains("_block_invoke")
}

/// For the literals that are global variables.
pub(crate) fn clear_initializers(info: &mut ModuleInfo) {
    if !info.globals.iter().any(is_body) {
        return;
    }
    let bodies: Vec<bool> = info.globals.iter().map(is_body).collect();
    for global in &mut info.globals {
        if let GlobalKind::Variable(variable) = &mut global.kind
            && let Initializer::Data { pointers, .. } = &mut variable.initializer
        {
            pointers.retain(|pointer| !bodies[pointer.target.0 as usize]);
        }
    }
}

/// For those on the stack.
pub(super) fn clear_stores(func: &mut Function, info: &ModuleInfo) {
    for store in func.all_insts().filter(|&inst| func[inst].opcode == G::Store).collect::<Vec<_>>() {
        let (value, cast) = (func[store].arg(0), func.def_if(func[store].arg(0), G::AddrSpaceCast));
        if func.global_of(cast.map_or(value, |cast| cast.arg(0))).is_some_and(|id| is_body(&info[id])) {
            func[store].args_mut()[0] = func.constant(func.ty(value), Constant::Bits(0)).into();
        }
    }
    comber_codegen::opt::eliminate_dead_code(func);
}
