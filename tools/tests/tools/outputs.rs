//! Every tool writes its output whole or not at all, and never over an input.
#![cfg(unix)]

use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use crate::support::{LLC, MC, SCHED, SIM, checkout, copy_launch, fail, folder, run, succeed, text};

/// A folder with `k.ll`, its `k.s` and `k.hsaco`, and `launch.json`.
fn project(name: &str) -> PathBuf {
    let folder = folder(name);
    fs::copy(checkout("target-amdgpu/examples/saxpy.ll"), folder.join("k.ll")).unwrap();
    copy_launch(&folder);
    succeed(LLC, &folder, "-mcpu=gfx942 k.ll");
    succeed(LLC, &folder, "-mcpu=gfx942 k.ll -filetype=hsaco");
    folder
}

/// Each tool, its flags up to an output's name, and an input that they name.
const WRITERS: [(&str, &str, &str); 8] = [
    (LLC, "-mcpu=gfx942 k.ll -o", "k.ll"),
    (LLC, "-mcpu=gfx942 - -library k.ll -o", "k.ll"),
    (MC, "k.s -o", "k.s"),
    (MC, "-disassemble k.hsaco -o", "k.hsaco"),
    (SCHED, "-mcpu=gfx942 k.ll -html", "k.ll"),
    (SCHED, "-mcpu=gfx942 k.ll -dot", "k.ll"),
    (SIM, "k.hsaco launch.json --trace", "k.hsaco"),
    (SIM, "k.hsaco launch.json --trace", "launch.json"),
];

fn names(folder: &Path) -> Vec<PathBuf> {
    let mut names: Vec<PathBuf> = folder.read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    names.sort();
    names
}

#[test]
fn no_name_of_an_input_can_be_an_output() {
    let folder = project("output-is-input");
    for (index, (tool, flags, input)) in WRITERS.into_iter().enumerate() {
        let before = fs::read(folder.join(input)).unwrap();
        symlink(input, folder.join(format!("soft{index}"))).unwrap();
        fs::hard_link(folder.join(input), folder.join(format!("hard{index}"))).unwrap();
        for output in [format!("arrays/../{input}"), format!("soft{index}"), format!("hard{index}")] {
            let message = fail(tool, &folder, &format!("{flags} {output}"), 2);
            assert!(message.contains(&format!("the input `{input}`")), "{message}");
        }
        assert_eq!(fs::read(folder.join(input)).unwrap(), before);
    }
    let array = folder.join("arrays/x.npy");
    assert!(fail(SIM, &folder, &format!("k.hsaco launch.json --trace {}", array.display()), 2).contains("the input"));
    assert!(fail(LLC, &folder, "-mcpu=gfx942 k.ll -library k.s", 2).contains("the input `k.s`"));
}

#[test]
fn two_outputs_cannot_be_one_file() {
    let folder = project("one-output");
    fs::copy(folder.join("k.ll"), folder.join("arrays/k.ll")).unwrap();
    for flags in ["k.ll ./k.ll -filetype=obj", "k.ll arrays/k.ll -output-dir arrays", "k.ll arrays/k.ll -o -"] {
        assert!(fail(LLC, &folder, &format!("-mcpu=gfx942 -separately {flags}"), 2).contains("same file"), "{flags}");
    }
    assert!(fail(SCHED, &folder, "-mcpu=gfx942 k.ll -dot both -html ./both", 2).contains("same file"));
}

#[test]
fn a_failed_write_leaves_the_old_file_and_nothing_else() {
    let folder = project("failed-write");
    fs::write(folder.join("old"), "precious").unwrap();
    let before = names(&folder);
    for (tool, flags, _) in WRITERS {
        let script = format!("trap '' XFSZ; ulimit -f 0; exec '{tool}' {flags} old </dev/null");
        let output = run("sh", &folder, "", script.as_bytes());
        assert_eq!(output.status.code(), Some(1), "{flags}");
        assert!(text(&output.stderr).starts_with("old: error: "), "{flags}: {}", text(&output.stderr));
        assert_eq!(fs::read(folder.join("old")).unwrap(), b"precious");
    }
    fail(SCHED, &folder, "-mcpu=gfx942 k.ll -dot graph -html missing/page", 1);
    assert_eq!(names(&folder), before);
}

#[test]
fn links_devices_and_permissions_are_kept() {
    let folder = project("special-outputs");
    let assembly = fs::read_to_string(folder.join("k.s")).unwrap();
    let mode = |name: &str| fs::metadata(folder.join(name)).unwrap().permissions().mode();
    fs::write(folder.join("usual"), "").unwrap();
    assert_eq!(mode("k.s"), mode("usual"));

    symlink("arrays/target", folder.join("link")).unwrap();
    succeed(LLC, &folder, "-mcpu=gfx942 k.ll -o link");
    fs::set_permissions(folder.join("arrays/target"), Permissions::from_mode(0o710)).unwrap();
    succeed(LLC, &folder, "-mcpu=gfx942 k.ll -o link");
    assert!(folder.join("link").is_symlink());
    assert_eq!(fs::read_to_string(folder.join("arrays/target")).unwrap(), assembly);
    assert_eq!(mode("link") & 0o777, 0o710);

    assert_eq!(succeed(LLC, &folder, "-mcpu=gfx942 k.ll -o /dev/null"), "");
    assert_eq!(succeed(LLC, &folder, "-mcpu=gfx942 k.ll -o /dev/stdout"), assembly);
    let script = format!("{{ '{LLC}' -mcpu=gfx942 k.ll -o /dev/stdout; echo more; }} >>log");
    assert!(run("sh", &folder, "", script.as_bytes()).status.success());
    assert_eq!(fs::read_to_string(folder.join("log")).unwrap(), assembly + "more\n");
}
