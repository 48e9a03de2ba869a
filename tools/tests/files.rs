//! Runs the file tests of every crate, with the tools that were just built.

use std::path::Path;
use std::process::ExitCode;

const FOLDERS: [&str; 5] = [
    "mir/tests/files",
    "codegen/reader/tests/files",
    "codegen/tests/files",
    "target-amdgpu/tests/files",
    "target-spirv/tests/files",
];

fn main() -> ExitCode {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap();
    let tools = Path::new(env!("CARGO_BIN_EXE_comber-llc")).parent().unwrap();
    comber_filetest::main(root, &FOLDERS, tools)
}
