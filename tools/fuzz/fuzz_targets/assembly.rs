//! Assembly, to a listing and to a code object.
#![no_main]

use comber_amdgpu_mc::code_object::{Abi, Product, assemble};

libfuzzer_sys::fuzz_target!(|text: &str| {
    for product in [Product::EncodedListing, Product::Linked] {
        let assembled = assemble(text, &comber_fuzz::subtarget(text.as_bytes()), Abi::HsaV6, product);
        assert!(assembled.errors.iter().all(|error| error.line > 0 && error.column > 0));
    }
});
