//! An ELF file, for the disassembler, the loader and the simulator's check of each kernel.
#![no_main]

use comber_amdgpu_mc::code_object::{CodeObject, disassemble};
use comber_amdgpu_sim::Kernel;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    _ = disassemble(bytes, "");
    for kernel in CodeObject::load(bytes, 1 << 32).iter().flat_map(|object| &object.kernels).take(2) {
        _ = Kernel::load(bytes, &kernel.metadata.name);
    }
});
