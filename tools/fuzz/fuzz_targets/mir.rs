//! MIR, which is read, verified and printed.
#![no_main]

use comber_target_amdgpu::{Input, Language, Options, compile_linked, describe_error};

const PROCESSORS: [&str; 5] = ["gfx90a", "gfx942", "gfx950", "gfx1100", "gfx1201"];

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    // The length chooses the options, so that seeds stay ordinary files.
    let cpu = PROCESSORS[bytes.len() % PROCESSORS.len()];
    let mut options = Options::for_cpu(cpu);
    options.language = Language::Mir;
    options.run_passes = Some(Vec::new());
    options.instrumentation.verify = bytes.len().is_multiple_of(3);
    let inputs = [Input::new("input", bytes)];
    if let Err(error) = compile_linked(&inputs, &options) {
        describe_error(&inputs, &error);
    }
});
