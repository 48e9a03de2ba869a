//! An ELF file, for the disassembler, the loader and the simulator's check of each kernel.
#![no_main]

use comber_amdgpu_mc::code_object::{CodeObject, disassemble};
use comber_amdgpu_sim::Kernel;

const LOAD_ADDRESS: u64 = 1 << 32;
/// Each kernel's check loads the whole object again, so only this many are tried.
const KERNELS: usize = 2;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    _ = disassemble(bytes, "");
    let Ok(object) = CodeObject::load(bytes, LOAD_ADDRESS) else { return };
    for kernel in object.kernels.iter().take(KERNELS) {
        _ = Kernel::load(bytes, &kernel.metadata.name);
    }
});
