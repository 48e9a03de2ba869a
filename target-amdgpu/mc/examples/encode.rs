//! Encodes the same instructions for two generations, and decodes the bytes again.

use comber_amdgpu_mc::{Subtarget, decode, encode, parse};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    for cpu in ["gfx942", "gfx1100"] {
        let gpu: Subtarget = cpu.parse()?;
        let mut code = Vec::new();
        for line in ["v_add_f32 v0, 1.0, v1", "v_fma_f32 v0, -v1, |v2|, s3", "s_endpgm"] {
            encode(&parse(line, &gpu)?, &gpu, &mut code)?;
        }
        let mut rest = &code[..];
        while !rest.is_empty() {
            let (inst, size) = decode(rest, &gpu)?;
            println!("{cpu}: {} ; {:02x?}", inst.display(&gpu), &rest[..size]);
            rest = &rest[size..];
        }
    }
    Ok(())
}
