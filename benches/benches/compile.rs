//! Whole compiles and their main passes, on front ends' kernels and on shapes that would show a quadratic pass.

use std::time::Duration;

use comber_target_amdgpu::{Compiler, Options, compile};
use criterion::{BenchmarkId, Criterion, Throughput, criterion_group, criterion_main};

struct Kernel {
    name: &'static str,
    cpu: &'static str,
    source: &'static str,
}

const KERNELS: [Kernel; 5] = [
    Kernel { name: "saxpy", cpu: "gfx1100", source: include_str!("../../target-amdgpu/examples/saxpy.ll") },
    Kernel { name: "tiles", cpu: "gfx942", source: include_str!("../../target-amdgpu/examples/tiles.ll") },
    Kernel {
        name: "triton matmul",
        cpu: "gfx942",
        source: include_str!("../kernels/triton/matmul_f16_64x64x32_w4.gfx942.ll"),
    },
    Kernel {
        name: "tinygrad convolution",
        cpu: "gfx1100",
        source: include_str!("../kernels/tinygrad/conv3x3_relu.gfx1100.ll"),
    },
    Kernel {
        name: "tinygrad raw matmul",
        cpu: "gfx942",
        source: include_str!("../data/tinygrad_raw_matmul.gfx942.ll"),
    },
];
const PASSES: [&str; 7] = ["reader", "clean-up", "legalizer", "amdgpu-isel", "machine-scheduler", "regalloc", "emit"];
const SIZES: [usize; 2] = [1_000, 10_000];

/// Writes step `i` of a kernel, which makes `%v{i}` from earlier values.
type Shape = fn(usize) -> String;

const SHAPES: [(&str, Shape); 5] = [
    ("one block", |i| step(i, FEW_VALUES)),
    ("spills", |i| step(i, MANY_VALUES)),
    ("branches", branch),
    ("group barriers", step_and_group_barrier),
    ("barriers", step_and_rare_barrier),
];

/// This many values fit in registers.
const FEW_VALUES: usize = 16;
/// This many values do not.
const MANY_VALUES: usize = 600;
const STEPS_BETWEEN_BARRIERS: usize = 16;

fn step_and_group_barrier(i: usize) -> String {
    step(i, FEW_VALUES) + "\ncall void @llvm.amdgcn.sched.group.barrier(i32 32, i32 1, i32 0)"
}

fn step_and_rare_barrier(i: usize) -> String {
    let mut text = step(i, FEW_VALUES);
    if i.is_multiple_of(STEPS_BETWEEN_BARRIERS) {
        text += "\ncall void @llvm.amdgcn.sched.barrier(i32 2)";
    }
    text
}

/// A step that keeps about `live` values live at once.
fn step(i: usize, live: usize) -> String {
    let near = i - 1;
    let far = i.saturating_sub(live);
    format!(
        "%at{i} = getelementptr float, ptr addrspace(1) %own, i32 {i}000
         %loaded{i} = load float, ptr addrspace(1) %at{i}
         %v{i} = call float @llvm.fma.f32(float %v{near}, float %loaded{i}, float %v{far})"
    )
}

fn branch(i: usize) -> String {
    let last = i - 1;
    format!(
        "%is_low{i} = fcmp olt float %v{last}, {i}.0
         br i1 %is_low{i}, label %then{i}, label %block{i}
         then{i}:
         %loaded{i} = load volatile float, ptr addrspace(1) %own
         br label %block{i}
         block{i}:
         %v{i} = phi float [ %loaded{i}, %then{i} ], [ %v{last}, %block{last} ]"
    )
}

fn kernel(shape: Shape, steps: usize) -> String {
    let body = (1..=steps).map(shape).collect::<Vec<_>>().join("\n");
    format!(
        "define amdgpu_kernel void @k(ptr addrspace(1) %buffer) {{
         block0:
         %item = call i32 @llvm.amdgcn.workitem.id.x()
         %own = getelementptr float, ptr addrspace(1) %buffer, i32 %item
         %v0 = load float, ptr addrspace(1) %own
         {body}
         store float %v{steps}, ptr addrspace(1) %own
         ret void
         }}"
    )
}

/// The time that one pass takes of this many compiles.
fn time_pass(pass: &str, source: &str, cpu: &str, compiles: u64) -> Duration {
    let mut compiler = Compiler::new();
    let mut options = Options::for_cpu(cpu);
    options.instrumentation.time_passes = true;
    let times = (0..compiles).flat_map(|_| compiler.compile(source, &options).expect("it compiles").trace.times);
    times.filter(|&(name, _)| name == pass).map(|(_, time)| time).sum()
}

fn kernels(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("whole");
    for Kernel { name, cpu, source } in KERNELS {
        let mut compiler = Compiler::new();
        let options = Options::for_cpu(cpu);
        group.throughput(Throughput::Bytes(source.len() as u64));
        group.bench_function(BenchmarkId::new("fresh", name), |bencher| {
            bencher.iter(|| compile(source, &options).expect("it compiles"))
        });
        group.bench_function(BenchmarkId::new("reused", name), |bencher| {
            bencher.iter(|| compiler.compile(source, &options).expect("it compiles"))
        });
    }
    group.finish();
}

fn passes(criterion: &mut Criterion) {
    for pass in PASSES {
        let mut group = criterion.benchmark_group(pass);
        for Kernel { name, cpu, source } in KERNELS {
            group.bench_function(name, |bencher| bencher.iter_custom(|count| time_pass(pass, source, cpu, count)));
        }
        group.finish();
    }
}

fn shapes(criterion: &mut Criterion) {
    let options = Options::for_cpu("gfx942");
    for (name, shape) in SHAPES {
        let mut group = criterion.benchmark_group(name);
        group.sample_size(10);
        for size in SIZES {
            let source = kernel(shape, size);
            group.throughput(Throughput::Elements(size as u64));
            group.bench_function(BenchmarkId::from_parameter(size), |bencher| {
                bencher.iter(|| compile(&source, &options).expect("it compiles"))
            });
        }
        group.finish();
    }
}

criterion_group!(benches, kernels, passes, shapes);
criterion_main!(benches);
