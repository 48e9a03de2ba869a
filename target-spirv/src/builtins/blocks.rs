//! The blocks of OpenCL C.
//!
//! A block is always called directly, but its literal also holds the address of its body. Only `enqueue_kernel` would
//! call that, and SPIR-V has no such address. So it becomes a number that is not null, and differs between bodies.

use comber_mir::{Global, GlobalId, GlobalKind, InitPointer, Initializer, ModuleInfo};

/// Whether a global is the function that a block runs.
pub(crate) fn is_body(global: &Global) -> bool {
    global.signature().is_some() && global.name.contains("_block_invoke")
}

/// The number that stands for the address of a body.
pub(crate) fn stand_in(body: GlobalId) -> u32 {
    body.0 + 1
}

/// Replaces the addresses of bodies in the literals that are global variables.
pub(crate) fn replace_in_initializers(info: &mut ModuleInfo) {
    if !info.globals.iter().any(is_body) {
        return;
    }
    let bodies: Vec<bool> = info.globals.iter().map(is_body).collect();
    let names_body = |pointer: &InitPointer| bodies[pointer.target.0 as usize];
    for global in &mut info.globals {
        let GlobalKind::Variable(variable) = &mut global.kind else { continue };
        let Initializer::Data { bytes, pointers } = &mut variable.initializer else { continue };
        for pointer in pointers.iter().filter(|pointer| names_body(pointer)) {
            let size = pointer.ty.bits() as usize / 8;
            let field = bytes.iter_mut().skip(pointer.offset as usize).take(size);
            for (byte, new) in field.zip(stand_in(pointer.target).to_le_bytes()) {
                *byte = new;
            }
        }
        pointers.retain(|pointer| !names_body(pointer));
    }
}
