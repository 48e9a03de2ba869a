//! The scheduler's stages, on kernels that also run on the simulator.

mod matrix_loop;
mod mfma_form;

use crate::{FileType, Options, Output, compile};

fn options(cpu: &str) -> Options {
    let mut options = Options::for_cpu(cpu);
    options.instrumentation.verify = true;
    options
}

fn build(source: &str, options: &Options) -> Output {
    compile(source, options).unwrap_or_else(|error| panic!("{error}"))
}

/// The lines of the assembly, trimmed.
fn listing(source: &str, options: &Options) -> Vec<String> {
    let mut options = options.clone();
    options.file_type = FileType::Assembly;
    let bytes = build(source, &options).bytes;
    String::from_utf8(bytes).unwrap().lines().map(|line| line.trim().to_owned()).collect()
}
