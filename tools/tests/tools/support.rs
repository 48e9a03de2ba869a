//! What the tests of all tools share.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

pub const LLC: &str = env!("CARGO_BIN_EXE_comber-llc");
pub const MC: &str = env!("CARGO_BIN_EXE_comber-mc");
pub const SCHED: &str = env!("CARGO_BIN_EXE_comber-sched");
pub const SIM: &str = env!("CARGO_BIN_EXE_comber-sim");

pub const KERNEL: &str = "define amdgpu_kernel void @fill(ptr addrspace(1) %out) {
  store i32 42, ptr addrspace(1) %out
  ret void
}
";

/// A path in the repository.
pub fn checkout(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap().join(path)
}

/// An empty folder for one test.
pub fn folder(name: &str) -> PathBuf {
    let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join("tools").join(name);
    _ = std::fs::remove_dir_all(&path);
    std::fs::create_dir_all(&path).unwrap();
    path
}

/// Copies the example's launch file to `launch.json`, and its arrays.
pub fn copy_launch(folder: &Path) {
    std::fs::create_dir(folder.join("arrays")).unwrap();
    for array in checkout("target-amdgpu/examples/arrays").read_dir().unwrap().map(Result::unwrap) {
        std::fs::copy(array.path(), folder.join("arrays").join(array.file_name())).unwrap();
    }
    std::fs::copy(checkout("target-amdgpu/examples/saxpy.json"), folder.join("launch.json")).unwrap();
}

pub fn run(tool: &str, folder: &Path, flags: &str, input: &[u8]) -> Output {
    let mut command = Command::new(tool);
    command.args(flags.split_whitespace()).current_dir(folder);
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().unwrap_or_else(|error| panic!("{tool}: {error}"));
    // The tool may end without reading its input.
    _ = child.stdin.take().unwrap().write_all(input);
    child.wait_with_output().unwrap()
}

/// The standard output of a run that must succeed.
#[track_caller]
pub fn succeed(tool: &str, folder: &Path, flags: &str) -> String {
    let output = run(tool, folder, flags, b"");
    assert!(output.status.success(), "{tool} {flags}: {}", text(&output.stderr));
    text(&output.stdout).to_owned()
}

/// The message of a run that must end with this exit code.
#[track_caller]
pub fn fail(tool: &str, folder: &Path, flags: &str, code: i32) -> String {
    let output = run(tool, folder, flags, b"");
    assert_eq!(output.status.code(), Some(code), "{tool} {flags}: {}", text(&output.stderr));
    text(&output.stderr).to_owned()
}

pub fn text(bytes: &[u8]) -> &str {
    std::str::from_utf8(bytes).unwrap()
}
