//! The blocks of OpenCL C.
//!
//! A block is always called directly, but its literal also holds the address of its body. Only `enqueue_kernel` would
//! call that, and SPIR-V has no such address. So it becomes a number that is not null, and differs between bodies.

use comber_mir::{Constant, Function, G, Global, GlobalId, GlobalKind, Initializer, ModuleInfo};

pub(super) fn is_body(global: &Global) -> bool {
    global.signature().is_some() && global.name.contains("_block_invoke")
}

/// What stands for the address of a body.
fn stand_in(body: GlobalId) -> u32 {
    body.0 + 1
}

/// For the literals that are global variables.
pub(crate) fn replace_in_initializers(info: &mut ModuleInfo) {
    if !info.globals.iter().any(is_body) {
        return;
    }
    let bodies: Vec<bool> = info.globals.iter().map(is_body).collect();
    for global in &mut info.globals {
        if let GlobalKind::Variable(variable) = &mut global.kind
            && let Initializer::Data { bytes, pointers } = &mut variable.initializer
        {
            for pointer in pointers.iter().filter(|pointer| bodies[pointer.target.0 as usize]) {
                let field = bytes.iter_mut().skip(pointer.offset as usize).take(pointer.ty.bits() as usize / 8);
                field.zip(stand_in(pointer.target).to_le_bytes()).for_each(|(byte, new)| *byte = new);
            }
            pointers.retain(|pointer| !bodies[pointer.target.0 as usize]);
        }
    }
}

/// For those on the stack.
pub(super) fn replace_in_stores(func: &mut Function, info: &ModuleInfo) {
    for store in func.all_insts().filter(|&inst| func[inst].opcode == G::Store).collect::<Vec<_>>() {
        let (value, cast) = (func[store].arg(0), func.def_if(func[store].arg(0), G::AddrSpaceCast));
        if let Some(body) = func.global_of(cast.map_or(value, |cast| cast.arg(0))).filter(|&id| is_body(&info[id])) {
            func[store].args_mut()[0] = func.constant(func.ty(value), Constant::Bits(stand_in(body).into())).into();
        }
    }
    comber_codegen::opt::eliminate_dead_code(func);
}
