//! Bitcode gives what its text gives.

use std::path::Path;
use std::process::Command;

use comber_reader::Input;

use crate::linked;

const TEXT: &str = include_str!("../data/sample.ll");
/// Made by `llvm-as-22 < sample.ll > sample.bc`.
const BITCODE: &[u8] = include_bytes!("../data/sample.bc");

#[test]
fn bitcode_and_text_agree() {
    let text = Input::text("text", TEXT);
    let bitcode = Input::new("bitcode", BITCODE);
    assert_eq!(linked(&[bitcode]).unwrap(), linked(&[text]).unwrap());
    assert_eq!(Input::triples(&[bitcode]).next().unwrap().0, "amdgcn-amd-amdhsa");
}

#[test]
fn a_wrapper_is_taken_off() {
    let header = [0x0B17_C0DE, 0, 20, BITCODE.len() as u32, 0].map(u32::to_le_bytes);
    let wrapped = [header.as_flattened(), BITCODE].concat();
    assert_eq!(linked(&[Input::new("wrapped", &wrapped)]).unwrap(), linked(&[Input::new("plain", BITCODE)]).unwrap());
}

#[test]
fn a_function_is_refused_only_if_it_is_reached_and_is_then_named() {
    let user =
        "declare void @refused(ptr)\ndefine amdgpu_kernel void @user() { call void @refused(ptr null)  ret void }";
    let message = linked(&[Input::text("user.ll", user), Input::new("sample.bc", BITCODE)]).unwrap_err();
    assert!(message.starts_with("sample.bc: byte "), "{message}");
    assert!(message.ends_with(", in `@refused`: error: the type `fp128` here is not supported"), "{message}");
}

#[test]
fn damage_gives_a_valid_module_or_a_located_error() {
    let intact = linked(&[Input::new("file", BITCODE)]);
    for at in 4..BITCODE.len() {
        let cut = linked(&[Input::new("file", &BITCODE[..at])]);
        assert!(cut == intact || cut.is_err_and(|message| message.contains("cut short")), "{at}");
        let mut flipped = BITCODE.to_vec();
        flipped[at] ^= 1 << (at % 8);
        if let Err(message) = linked(&[Input::new("file", &flipped)]) {
            assert!(message.starts_with("file: byte "), "{message}");
        }
    }
}

#[test]
#[ignore = "needs llvm-as-22 and llvm-dis-22, and COMBER_CORPUS to name a folder of producers' folders of cases"]
fn the_corpus_agrees_with_its_bitcode() {
    let entries = |folder: &Path| folder.read_dir().into_iter().flatten().map(|entry| entry.unwrap().path());
    let corpus = std::env::var("COMBER_CORPUS").unwrap();
    let scratch = Path::new(env!("CARGO_TARGET_TMPDIR"));
    let cases = entries(corpus.as_ref()).flat_map(|producer| entries(&producer)).map(|case| case.join("gfx942.ll"));
    let bitcode = scratch.join("case.bc");
    let mut count = 0;
    for path in cases.filter(|path| path.exists()) {
        assert!(Command::new("llvm-as-22").arg(&path).arg("-o").arg(&bitcode).status().unwrap().success());
        // LLVM upgrades what it reads, so the text to compare with is its own.
        let text = Command::new("llvm-dis-22").arg(&bitcode).args(["-o", "-"]).output().unwrap().stdout;
        let from_text = linked(&[Input::new("", &text)]);
        let from_bitcode = linked(&[Input::new("", &std::fs::read(&bitcode).unwrap())]);
        assert!(from_text.is_ok() && from_text == from_bitcode, "{}: {from_bitcode:.200?}", path.display());
        count += 1;
    }
    assert!(count > 0);
}
