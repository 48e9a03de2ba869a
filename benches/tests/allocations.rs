//! A compiler that has compiled a kernel has the memory for the next one, but does not hoard it.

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

#[test]
fn a_compiler_gives_back_the_memory_of_a_huge_module() {
    const STEPS: usize = 150_000;
    const MOST_BYTES_KEPT: i64 = 16 << 20;
    let mut source = String::from("define amdgpu_kernel void @k(ptr addrspace(1) %out, i32 %v0) {\n");
    for step in 0..STEPS {
        source += &format!("%v{} = mul i32 %v{step}, %v{step}\n", step + 1);
    }
    source += &format!("store i32 %v{STEPS}, ptr addrspace(1) %out\nret void\n}}\n");

    let mut compiler = Compiler::new();
    let counted = allocation_counter::measure(|| drop(compiler.compile(&source, &Options::for_cpu("gfx942")).unwrap()));
    assert!(counted.bytes_current < MOST_BYTES_KEPT, "it kept {} bytes", counted.bytes_current);
}
