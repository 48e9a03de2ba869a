//! Compiles one kernel for OpenCL and one shader for Vulkan, and prints the kernel's module as text.

use comber_target_spirv::{Error, FileType, Options, compile};

const KERNEL: &str = include_str!("vector_add.ll");
const SHADER: &str = include_str!("vector_add_vulkan.ll");

fn main() -> Result<(), Error> {
    let mut options = Options::default();
    for (name, source) in [("OpenCL", KERNEL), ("Vulkan", SHADER)] {
        println!("; {name}: a module of {} bytes", compile(source, &options)?.bytes.len());
    }
    options.file_type = FileType::Assembly;
    print!("{}", String::from_utf8_lossy(&compile(KERNEL, &options)?.bytes));
    Ok(())
}
