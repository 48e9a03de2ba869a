//! The command-line contract of `comber-llc`.

use std::path::Path;
use std::process::Output;

use comber_amdgpu_mc::code_object::CodeObject;

use crate::support::{KERNEL, LLC, folder, run, text};

fn llc_in(folder: &Path, flags: &str, input: &str) -> Output {
    run(LLC, folder, flags, input.as_bytes())
}

fn llc(flags: &str, input: &str) -> Output {
    llc_in(Path::new(env!("CARGO_TARGET_TMPDIR")), flags, input)
}

#[track_caller]
fn compiled(flags: &str, input: &str) -> String {
    let output = llc(flags, input);
    assert!(output.status.success(), "{flags}: {}", text(&output.stderr));
    text(&output.stdout).to_owned()
}

#[test]
fn every_spelling_of_a_flag_means_the_same() {
    let expected = compiled("-mcpu=gfx1100 -O1", KERNEL);
    assert!(expected.contains("global_store_b32"));
    for flags in [
        "--mcpu gfx1100 --O1 -",
        "-mcpu=gfx942 -O0 -mcpu gfx1100 -O=1 -o - -x ir -filetype=obj --filetype asm",
        "-march=amdgcn -mtriple amdgcn-amd-amdhsa -mcpu=gfx1100 -O1 -o=- -verify-machineinstrs -time-passes=0",
    ] {
        assert_eq!(compiled(flags, KERNEL), expected, "{flags}");
    }
    assert_eq!(compiled("-mcpu=gfx1100 -O1", &format!("\u{feff}{}", KERNEL.replace('\n', "\r\n"))), expected);
}

#[test]
fn features_add_up() {
    let assembly = compiled("-mcpu=gfx1100 -mattr=+cumode -mattr -real-true16 -mattr=+wavefrontsize64", KERNEL);
    assert!(assembly.contains("workgroup_processor_mode 0") && assembly.contains("wavefront_size32 0"));
}

#[test]
fn output_goes_beside_the_input() {
    let folder = folder("beside");
    std::fs::write(folder.join("fill.ll"), KERNEL).unwrap();
    for file_type in ["asm", "obj", "hsaco", "null"] {
        assert!(llc_in(&folder, &format!("-mcpu=gfx942 fill.ll -filetype={file_type}"), "").status.success());
    }
    let mut names: Vec<_> = folder.read_dir().unwrap().map(|entry| entry.unwrap().file_name()).collect();
    names.sort();
    assert_eq!(names, ["fill.hsaco", "fill.ll", "fill.o", "fill.s"]);
    let object = CodeObject::load(&std::fs::read(folder.join("fill.hsaco")).unwrap(), 0).unwrap();
    assert!(object.kernel("fill").is_some());
}

#[test]
fn bad_input_is_located_and_leaves_no_file() {
    let folder = folder("bad");
    std::fs::write(folder.join("bad.ll"), KERNEL.replace("store i32 42", "store i32 %missing")).unwrap();
    let output = llc_in(&folder, "-mcpu=gfx942 bad.ll", "");
    let message = text(&output.stderr);
    assert_eq!(output.status.code(), Some(1));
    assert!(message.starts_with("bad.ll:2:13: error: ") && message.contains("store i32 %missing, ptr"), "{message}");
    assert!(!folder.join("bad.s").exists());
}

#[test]
fn exit_codes_tell_bad_input_from_a_wrong_command_line() {
    for (flags, code) in [
        ("-mcpu=gfx942 missing.ll", 1),
        ("-mcpu=gfx600", 1),
        ("-mcpu=gfx942 -march=r600", 1),
        ("-mcpu=gfx942 -no-such-flag", 2),
        ("-mcpu=gfx942 -O4", 2),
        ("-mcpu=gfx942 -filetype=exe", 2),
        ("-mcpu", 2),
    ] {
        let output = llc(flags, KERNEL);
        assert_eq!((output.status.code(), text(&output.stdout)), (Some(code), ""), "{flags}");
    }
}

#[test]
fn stopping_gives_mir() {
    let before = compiled("-mcpu=gfx942 -stop-before=si-insert-waitcnts", KERNEL);
    let after = compiled("-mcpu=gfx942 -stop-after=si-insert-waitcnts", KERNEL);
    assert!(before.starts_with("--- |") && before.contains("tracksRegLiveness: true"));
    assert!(!before.contains("S_WAITCNT") && after.contains("S_WAITCNT"));
}

#[test]
fn reports_stay_out_of_the_code() {
    let json = compiled("-mcpu=gfx942 -filetype=null -resources=json", KERNEL);
    let kernel = &serde_json::from_str::<serde_json::Value>(&json).unwrap()["kernels"][0];
    assert_eq!((&kernel["name"], &kernel["occupancy"]), (&"fill".into(), &8.into()));

    let output = llc("-mcpu=gfx942 -resources=table -time-passes -print-after-all", KERNEL);
    assert_eq!(text(&output.stdout), compiled("-mcpu=gfx942", KERNEL));
    for part in ["limited by", "wave slots", "%  si-insert-waitcnts", "IR Dump After post-RA-hazard-rec"] {
        assert!(text(&output.stderr).contains(part), "{part}");
    }
}

#[test]
fn the_triple_or_the_architecture_chooses_spirv() {
    let kernel = KERNEL.replace("amdgpu_kernel", "spir_kernel");
    let named = format!("target triple = \"spirv64v1.2-unknown-unknown\"\n{kernel}");
    assert!(compiled("", &named).contains("Version: 1.2"));
    assert!(compiled("-mtriple=spirv64", &kernel).contains("OpMemoryModel Physical64"));
    assert!(compiled("-march=spirv32", &named).contains("OpMemoryModel Physical32"));
    assert_eq!(llc("-filetype=obj", &named).stdout[..4], 0x0723_0203u32.to_le_bytes());
    let refused = llc("-filetype=hsaco", &named);
    assert!(refused.status.code() == Some(1) && text(&refused.stderr).contains("-filetype=obj"));
}

#[test]
fn flags_that_only_tune_llvm_change_nothing() {
    let hints = "-relocation-model=pic -code-model small -asm-verbose=false -amdgpu-early-inline-all=true \
        -amdgpu-function-calls=0 --amdgpu-kernarg-preload-count=16 -global-isel -enable-misched=1";
    assert_eq!(compiled(&format!("-mcpu=gfx942 {hints}"), KERNEL), compiled("-mcpu=gfx942", KERNEL));
    for flag in ["-relocation-model=pick", "-asm-verbose=maybe", "-inline-threshold=x", "-amdhsa-code-object-version=4"]
    {
        assert_eq!(llc(&format!("-mcpu=gfx942 {flag}"), KERNEL).status.code(), Some(2), "{flag}");
    }
}

#[test]
fn a_switch_turns_its_pass_off() {
    for (flag, pass) in [
        ("-enable-misched=0", "machine-scheduler"),
        ("-enable-post-misched=false", "postmisched"),
        ("-disable-machine-licm", "licm"),
        ("-disable-machine-sink", "sink"),
        ("-amdgpu-load-store-vectorizer=0", "load-store-vectorizer"),
        ("-amdgpu-enable-vopd=0", "gcn-create-vopd"),
        ("-amdgpu-enable-delay-alu=0", "amdgpu-insert-delay-alu"),
    ] {
        let runs = |flag: &str| {
            let output = llc(&format!("-mcpu=gfx1100 -print-after-all -verify-machineinstrs {flag}"), KERNEL);
            assert!(output.status.success(), "{flag}");
            text(&output.stderr).contains(&format!("After {pass} "))
        };
        assert!(runs("") && !runs(flag), "{flag}");
    }
}

#[test]
fn the_flag_chooses_the_code_object_version() {
    let asking = |version: u32| {
        format!("{KERNEL}!llvm.module.flags = !{{!0}}\n!0 = !{{i32 1, !\"amdhsa_code_object_version\", i32 {version}}}")
    };
    let flags = "-mcpu=gfx942 -amdhsa-code-object-version=5";
    for source in [KERNEL, &asking(600)] {
        assert!(compiled(flags, source).contains(".amdhsa_code_object_version 5"));
    }
    assert_eq!(llc(flags, &asking(400)).status.code(), Some(1));
}

#[test]
fn passes_are_named_as_for_either_pass_manager() {
    let mir = compiled("-mcpu=gfx942 -stop-before=si-insert-waitcnts", KERNEL);
    let expected = compiled("-x mir -run-pass=si-insert-waitcnts -run-pass post-RA-hazard-rec", &mir);
    assert!(expected.contains("S_WAITCNT"));
    let nested = "-x mir -passes=function(machine-function(si-insert-waitcnts,post-RA-hazard-rec))";
    assert_eq!(compiled(nested, &mir), expected);
}

#[test]
fn a_mistyped_triple_of_spirv_gets_a_suggestion() {
    let output = llc("-mtriple=spirv-unknown-vulkna1.3-compute", "");
    assert_eq!(output.status.code(), Some(1));
    assert!(text(&output.stderr).contains("`spirv-unknown-vulkan1.3-compute`"));
}
