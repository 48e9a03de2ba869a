//! LLVM bitcode.
#![no_main]

use comber_reader::Input;
use libfuzzer_sys::{Corpus, fuzz_target};

fuzz_target!(|bytes: &[u8]| -> Corpus {
    let input = Input::new("input", bytes);
    if !input.is_bitcode() {
        return Corpus::Reject;
    }
    comber_fuzz::check_ir(&[input]);
    Corpus::Keep
});
