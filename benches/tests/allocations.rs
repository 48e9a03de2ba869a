//! A compiler that has compiled a kernel has the memory for the next one.

use comber::{Compiler, Options};

/// A kernel of the size that front ends usually emit.
const KERNEL: &str = include_str!("../kernels/triton/matmul_f16_64x64x32_w4.gfx942.ll");

/// What remains is what outlasts a pass: the module's declarations, the function's tables, and the output.
const MOST_ALLOCATIONS: u64 = 80;

#[test]
fn a_second_compile_makes_few_allocations() {
    let options = Options::for_cpu("gfx942");
    let mut compiler = Compiler::new();
    let first = compiler.compile(KERNEL, &options).unwrap();
    let mut second = None;
    let counted = allocation_counter::measure(|| second = Some(compiler.compile(KERNEL, &options).unwrap()));
    assert_eq!(second.unwrap().bytes, first.bytes);
    assert!(counted.count_total <= MOST_ALLOCATIONS, "it made {} allocations", counted.count_total);
}
