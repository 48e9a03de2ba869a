//! The modules against Khronos's tools and real runtimes.
//!
//! `COMBER_SPIRV_TOOLS` is a folder with `spirv-val` and `spirv-as`. `COMBER_SPIRV_RUNNER` is a program
//! that runs a module as a launch file says, on OpenCL or on Vulkan, and fails unless the results are as expected.
//! It is told to build for OpenCL 2.0, without which a runtime may lack atomics on generic pointers.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use comber_target_spirv::{Input, compile_linked};

use crate::support::{modules, verifying};

fn variable(name: &str) -> PathBuf {
    env::var_os(name).unwrap_or_else(|| panic!("{name} is not set")).into()
}

fn tool(name: &str) -> Command {
    Command::new(variable("COMBER_SPIRV_TOOLS").join(name))
}

fn run(command: &mut Command) -> Vec<u8> {
    let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    let printed = [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes)).concat();
    assert!(output.status.success(), "{command:?}: {printed}");
    output.stdout
}

pub fn save(name: &str, bytes: &[u8]) -> PathBuf {
    let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
    fs::write(&path, bytes).unwrap();
    path
}

pub fn validate(path: &Path, source: &str) {
    let vulkan = ["vulkan1.1", "vulkan1.3"].into_iter().find(|version| source.contains(version));
    run(tool("spirv-val").args(["--target-env", vulkan.unwrap_or("spv1.6")]).arg(path));
}

/// Runs `@test` with a work-item for each word.
fn launch(module: &Path, before: &[u32], after: &[u32]) {
    launch_groups(module, 1, before.len(), before, after);
}

/// Runs `@test` on one buffer, in this many groups of `block` work-items.
pub fn launch_groups(module: &Path, groups: usize, block: usize, before: &[u32], after: &[u32]) {
    let [input, expected, launch] =
        ["before.npy", "after.npy", "json"].map(|extension| module.with_extension(extension));
    npyz::to_file_1d(&input, before.iter().copied()).unwrap();
    npyz::to_file_1d(&expected, after.iter().copied()).unwrap();
    let buffer = format!(r#"{{"buffer": {input:?}, "expect": {expected:?}}}"#);
    let text =
        format!(r#"{{"kernel": "test", "grid": [{groups}, 1, 1], "block": [{block}, 1, 1], "args": [{buffer}]}}"#);
    fs::write(&launch, text).unwrap();
    run(Command::new(variable("COMBER_SPIRV_RUNNER")).args([module, &launch]).arg("--build-options=-cl-std=CL2.0"));
}

#[test]
#[ignore = "needs spirv-val"]
fn every_module_is_valid() {
    for (module, level) in modules().iter().flat_map(|module| [(module, 0), (module, 2)]) {
        validate(
            &save(&format!("{}.valid{level}.spv", module.name), &module.compile(&verifying(level))),
            &module.source,
        );
    }
}

#[test]
#[ignore = "needs spirv-as"]
fn the_text_assembles_to_the_binary() {
    const HEADER_BYTES: usize = 20;
    for module in modules() {
        let text = save(&format!("{}.spvasm", module.name), module.text(2).as_bytes());
        let assembled = run(tool("spirv-as").args(["--preserve-numeric-ids", "-o", "-"]).arg(text));
        assert!(assembled[HEADER_BYTES..] == module.compile(&verifying(2))[HEADER_BYTES..], "{}", module.name);
    }
}

#[test]
#[ignore = "needs an OpenCL and a Vulkan runtime"]
fn modules_compute_what_their_comments_say() {
    let words = |text: &str| text.split_whitespace().map(|word| word.parse().unwrap()).collect::<Vec<u32>>();
    for module in modules() {
        for (before, after) in module.directives("RUN").map(|line| line.split_once("->").unwrap()) {
            launch(
                &save(&format!("{}.run.spv", module.name), &module.compile(&verifying(2))),
                &words(before),
                &words(after),
            );
        }
    }
}

#[test]
#[ignore = "needs clang-22, spirv-val and an OpenCL runtime"]
fn opencl_builtins_work_from_bitcode() {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/data/builtins.cl");
    for (triple, level) in [("spirv64", 0), ("spirv64", 2), ("spirv32", 2)] {
        let flags = format!("-cl-std=CL2.0 --target={triple} -O{level} -c -emit-llvm -o -");
        let bitcode = run(Command::new("clang-22").args(flags.split(' ')).arg(&source));
        let output = compile_linked(&[Input::new("builtins", &bitcode)], &verifying(level)).unwrap();
        let module = save(&format!("builtins-{triple}-{level}.spv"), &output.bytes);
        validate(&module, "");
        if triple == "spirv64" {
            launch(&module, &[1; 4], &[0; 4]);
        }
    }
}
