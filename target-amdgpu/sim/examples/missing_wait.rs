//! Tests a kernel as a user's own test would: it doubles 64 words. Without one of its waits, the simulator stops it.

use comber_amdgpu_sim::mc::code_object::{Abi, Product, assemble};
use comber_amdgpu_sim::{Kernel, Launch, Outcome};

const SOURCE: &str = include_str!("double.s");

fn run(source: &str) -> Result<Outcome, Box<dyn std::error::Error>> {
    let object = assemble(source, &"gfx942:xnack-".parse()?, Abi::HsaV6, Product::Linked);
    if let Some(error) = object.errors.first() {
        return Err(format!("line {}: {}", error.line, error.message).into());
    }
    let words: Vec<u8> = (0..64u32).flat_map(u32::to_le_bytes).collect();
    Ok(Kernel::load(&object.bytes, "double")?.run(&Launch::new([1, 1, 1], [64, 1, 1]).buffer(words))?)
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let outcome = run(SOURCE)?;
    let expected = (0..64u32).flat_map(|word| (2 * word).to_le_bytes());
    assert_eq!(outcome.buffer(0), Some(&expected.collect::<Vec<u8>>()[..]));
    println!("as written: right, after {} instructions", outcome.steps());

    let error = run(&SOURCE.replace("s_waitcnt vmcnt(0)", "")).expect_err("the load is not waited for");
    println!("without the wait: {error}");
    Ok(())
}
