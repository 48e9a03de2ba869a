//! Compiles a kernel for two processors, runs it on the simulator, and checks what it computes.

use std::error::Error;
use std::time::Instant;

use comber_amdgpu_sim::{Kernel, Launch};
use comber_target_amdgpu::{Options, compile};

const SOURCE: &str = include_str!("saxpy.ll");
const COUNT: u32 = 1000;
const GROUP_SIZE: u32 = 256;
const A: f32 = 1.5;

fn bytes(values: impl Iterator<Item = f32>) -> Vec<u8> {
    values.flat_map(f32::to_le_bytes).collect()
}

fn main() -> Result<(), Box<dyn Error>> {
    let x = |i: u32| i as f32 / 8.0;
    let y = |i: u32| 100.0 - i as f32;
    let launch = Launch::new([COUNT.div_ceil(GROUP_SIZE), 1, 1], [GROUP_SIZE, 1, 1])
        .buffer(bytes((0..COUNT).map(y)))
        .buffer(bytes((0..COUNT).map(x)))
        .value(A.to_le_bytes())
        .value(COUNT.to_le_bytes());
    let expected = bytes((0..COUNT).map(|i| A.mul_add(x(i), y(i))));

    for cpu in ["gfx942", "gfx1100"] {
        let start = Instant::now();
        let output = compile(SOURCE, &Options::for_cpu(cpu))?;
        let elapsed = start.elapsed();

        let outcome = Kernel::load(&output.bytes, "saxpy")?.run(&launch)?;
        if outcome.buffer(0) != Some(&expected) {
            return Err(format!("saxpy computed wrong values on {cpu}").into());
        }
        let kernel = &output.kernels[0];
        println!(
            "{cpu}: all {COUNT} results right; {} VGPRs, {} SGPRs, {} waves per SIMD; compiled in {elapsed:.0?}",
            kernel.vgprs, kernel.sgprs, kernel.occupancy
        );
    }
    Ok(())
}
