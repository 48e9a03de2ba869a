//! LLVM IR as text. A form feed parts it into inputs that are linked.
#![no_main]

use comber_reader::Input;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let inputs: Vec<Input> = bytes.split(|&byte| byte == b'\x0c').map(|part| Input::new("input", part)).collect();
    comber_fuzz::check_ir(&inputs);
});
