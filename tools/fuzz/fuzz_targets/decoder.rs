//! Machine code. Each instruction that decodes is printed, and if it encodes, that must decode to the same opcode.
#![no_main]

use comber_amdgpu_mc::{decode, encode};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let gpu = comber_fuzz::subtarget(bytes);
    let Ok((inst, size)) = decode(bytes, &gpu) else { return };
    assert!((4..=bytes.len()).contains(&size));
    let text = inst.display(&gpu).to_string();
    let mut again = Vec::new();
    if encode(&inst, &gpu, &mut again).is_ok() {
        let (second, _) = decode(&again, &gpu).unwrap_or_else(|error| panic!("{text}: {error}"));
        assert_eq!(second.opcode, inst.opcode, "{text}");
    }
});
