//! Compiles in process, as a JIT makes them: one compiler takes kernel after kernel, from text or from bitcode.

use std::fs;
use std::path::Path;

use comber::{Compiler, Input, Options};
use criterion::{BenchmarkId, Criterion, Throughput, criterion_group, criterion_main};

/// The targets that the files in `kernels/` are named for.
const TARGETS: [&str; 4] = ["gfx942", "gfx1100", "spirv64", "vulkan"];

/// One kernel in both forms. `llvm-as-22` made the bitcode from the text.
const TEXT: &[u8] = include_bytes!("../kernels/triton/matmul_f16_64x64x32_w4.gfx942.ll");
const BITCODE: &[u8] = include_bytes!("../data/triton_matmul.gfx942.bc");

/// A SPIR-V module names its own target.
fn options_for(target: &str) -> Options {
    if target.starts_with("gfx") { Options::for_cpu(target) } else { Options::default() }
}

/// The text of every kernel for a target, in the order of their paths.
fn kernels_for(target: &str) -> Vec<Vec<u8>> {
    let list =
        |folder: &Path| fs::read_dir(folder).expect("it is a folder").map(|entry| entry.expect("it is listed").path());
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("kernels");
    let suffix = format!(".{target}.ll");
    let mut paths = Vec::new();
    for folder in list(&root).filter(|path| path.is_dir()) {
        paths.extend(list(&folder).filter(|path| path.to_string_lossy().ends_with(&suffix)));
    }
    paths.sort();
    paths.iter().map(|path| fs::read(path).expect("it can be read")).collect()
}

fn compile(compiler: &mut Compiler, module: &[u8], options: &Options) -> Vec<u8> {
    compiler.compile_linked(&[Input::new("kernel", module)], options).expect("it compiles").bytes
}

/// Every kernel of each target in turn. The throughput is in kernels.
fn all_kernels(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("jit");
    let mut compiler = Compiler::new();
    for target in TARGETS {
        let kernels = kernels_for(target);
        let options = options_for(target);
        group.throughput(Throughput::Elements(kernels.len() as u64));
        group.bench_function(BenchmarkId::new("all kernels", target), |bencher| {
            bencher.iter(|| {
                for kernel in &kernels {
                    compile(&mut compiler, kernel, &options);
                }
            })
        });
    }
    group.finish();
}

fn both_forms(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("jit");
    let mut compiler = Compiler::new();
    let options = options_for("gfx942");
    for (form, module) in [("text", TEXT), ("bitcode", BITCODE)] {
        group.bench_function(BenchmarkId::new("triton matmul", form), |bencher| {
            bencher.iter(|| compile(&mut compiler, module, &options))
        });
    }
    group.finish();
}

criterion_group!(benches, all_kernels, both_forms);
criterion_main!(benches);
