//! Compiles a kernel to assembly, and prints that and what the kernel takes of the processor.

use comber_target_amdgpu::{FileType, Input, Options, compile_linked, describe_error};

fn main() -> Result<(), String> {
    let inputs = [Input::text("saxpy.ll", include_str!("saxpy.ll"))];
    let mut options = Options::for_cpu("gfx1100");
    options.file_type = FileType::Assembly;
    let output = compile_linked(&inputs, &options).map_err(|error| describe_error(&inputs, &error))?;
    println!("{}{:#?}", String::from_utf8_lossy(&output.bytes), output.kernels[0]);
    Ok(())
}
