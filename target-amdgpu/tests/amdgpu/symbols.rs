//! Assembly assembles, whatever its symbols are called.

use std::io::Write;
use std::process::{Command, Stdio};

use comber_amdgpu_mc::code_object::{Abi, CodeObject, Product, assemble, disassemble};
use comber_target_amdgpu::{FileType, Options, compile};

use crate::support::{COLLATZ, assembly, kernel, run};

/// Registers, keywords, numbers, punctuation, directives, and what YAML takes for something else.
#[rustfmt::skip]
const NAMES: [&str; 32] = [
    "a0", "v1", "v0.l", "vcc", "m0", "null", "tba", "off", "max", "s_nop", "1", "1f", "0x10", ".1", "$", "a b", "a\"b",
    "a\\b", "a\nb", "a\rb", "é\u{2028}\u{85}😀", "a;b", "a/*b", "#a", "a@b", ".if", ".else", ".end_amdgpu_metadata",
    "true", "y", "~", "---",
];
/// llvm-mc can have these only as local symbols.
const LOCAL_NAMES: [&str; 5] = [".LBB0_0", ".LBB1_0", ".LBB_1_0", ".Ltext_40", ".text"];

fn spelled(name: &str) -> String {
    format!("@\"{}\"", name.bytes().map(|byte| format!("\\{byte:02X}")).collect::<String>())
}

fn with_variable(name: &str, linkage: &str) -> String {
    let name = spelled(name);
    let body =
        format!("%result = load volatile i32, ptr addrspace(1) {name}\n{}", COLLATZ.replace("%result", "%steps"));
    format!("{}\n{name} = {linkage} addrspace(1) global i32 5", kernel("", &body))
}

fn with_kernel(name: &str) -> String {
    kernel("", COLLATZ).replace("@k(", &format!("{}(", spelled(name)))
}

#[track_caller]
fn linked(text: &str) -> Vec<u8> {
    let assembled = assemble(text, &"gfx942".parse().unwrap(), Abi::HsaV6, Product::Linked);
    assert_eq!(assembled.errors, [], "{text}");
    assembled.bytes
}

/// The code object from the assembly, and the one from that object's disassembly.
fn objects(source: &str) -> [Vec<u8>; 2] {
    let first = linked(&assembly(source, "gfx942"));
    let second = linked(&disassemble(&first, "").unwrap());
    [first, second]
}

#[test]
fn variables_and_kernels_keep_their_names() {
    for name in NAMES.into_iter().chain(LOCAL_NAMES) {
        for object in objects(&with_variable(name, "protected")) {
            assert!(CodeObject::load(&object, 0).unwrap().symbol(name).is_some(), "{name:?}");
            assert_eq!(run(&object, &[3]), [5], "{name:?}");
        }
        for object in objects(&with_kernel(name)) {
            assert!(CodeObject::load(&object, 0).unwrap().kernel(name).is_some(), "{name:?}");
        }
    }
}

#[test]
fn only_a_local_symbol_can_have_a_predefined_name() {
    let mut options = Options::for_cpu("gfx942");
    options.file_type = FileType::Assembly;
    for name in [".", ".amdgcn.next_free_vgpr"] {
        assert_eq!(run(&linked(&assembly(&with_variable(name, "internal"), "gfx942")), &[3]), [5]);
        let error = compile(&with_variable(name, "protected"), &options).unwrap_err();
        assert!(error.message.contains("means something else"), "{error}");
    }
}

#[test]
#[ignore = "needs llvm-mc-22"]
fn llvm_mc_takes_the_names() {
    let exported = NAMES.into_iter().flat_map(|name| [with_variable(name, "protected"), with_kernel(name)]);
    for source in exported.chain(LOCAL_NAMES.map(|name| with_variable(name, "internal"))) {
        let mut command = Command::new("llvm-mc-22");
        command.args(["-triple=amdgcn-amd-amdhsa", "-mcpu=gfx942", "-filetype=obj"]);
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::null()).spawn().unwrap();
        child.stdin.take().unwrap().write_all(assembly(&source, "gfx942").as_bytes()).unwrap();
        assert!(child.wait().unwrap().success(), "{source}");
    }
}
