//! Runs every `sh` block of the READMEs and the manual, each page in a folder of its own that links to the checkout.
//!
//! A block marked `sh ignore` is left out: it needs a GPU, a download or many minutes. The folder starts with
//! `kernel.ll`, `kernel.hsaco` and `launch.json`, which stand for the reader's own files.
#![cfg(unix)]

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::support::{LLC, checkout, copy_launch, folder, succeed, text};

/// Makes Cargo reuse the development build, install an unoptimised one into the page's folder, and only build the
/// tests, which are running already.
const PRELUDE: &str = r#"set -euo pipefail
cargo() {
    local arguments=() argument
    for argument in "${@:2}"; do [[ $argument == --release ]] || arguments+=("$argument"); done
    case $1 in
    install) "$CARGO" install "${arguments[@]}" --root installed --target-dir "$CHECKOUT/target/install" --debug \
        --config profile.dev.opt-level=0 --config profile.dev.package.comber-amdgpu-sim.opt-level=0 ;;
    test | bench) "$CARGO" "$1" --manifest-path "$CHECKOUT/Cargo.toml" --no-run --profile test "${arguments[@]}" ;;
    *) "$CARGO" "$1" --manifest-path "$CHECKOUT/Cargo.toml" "${arguments[@]}" ;;
    esac
}
"#;

fn pages(folder: &Path) -> Vec<PathBuf> {
    let mut found = Vec::new();
    for entry in folder.read_dir().unwrap() {
        let path = entry.unwrap().path();
        let name = path.file_name().unwrap().to_string_lossy();
        if name.starts_with('.') || name == "target" {
            continue;
        }
        if name.ends_with(".md") {
            found.push(path);
        } else if path.is_dir() {
            found.extend(pages(&path));
        }
    }
    found
}

/// The `sh` blocks of a page, one after the other.
fn commands(page: &str) -> String {
    let mut script = String::new();
    for rest in page.split("\n```sh\n").skip(1) {
        let (block, _) = rest.split_once("\n```").unwrap();
        script += &format!("{block}\n");
    }
    script
}

fn folder_for_page() -> PathBuf {
    let folder = folder("docs");
    for entry in checkout("").read_dir().unwrap().map(Result::unwrap).filter(|entry| entry.file_name() != "target") {
        std::os::unix::fs::symlink(entry.path(), folder.join(entry.file_name())).unwrap();
    }
    fs::copy(checkout("target-amdgpu/examples/saxpy.ll"), folder.join("kernel.ll")).unwrap();
    copy_launch(&folder);
    succeed(LLC, &folder, "-mcpu=gfx942 -filetype=hsaco kernel.ll");
    folder
}

#[test]
#[ignore = "needs LLVM 22 and Graphviz, and runs Cargo"]
fn the_commands_in_the_docs_succeed() {
    let path = format!("{}:{}", Path::new(LLC).parent().unwrap().display(), std::env::var("PATH").unwrap());
    let mut count = 0;
    for page in pages(&checkout("")) {
        let script = commands(&fs::read_to_string(&page).unwrap());
        if script.is_empty() {
            continue;
        }
        let mut bash = Command::new("bash");
        bash.args(["-c", &format!("{PRELUDE}{script}")]).current_dir(folder_for_page());
        bash.env("PATH", &path).env("CARGO", env!("CARGO")).env("CHECKOUT", checkout(""));
        let output = bash.output().unwrap();
        assert!(output.status.success(), "{}:\n{script}\n{}", page.display(), text(&output.stderr));
        count += 1;
    }
    assert!(count > 0);
}

#[test]
fn links_lead_to_files() {
    for page in pages(&checkout("")) {
        let text = fs::read_to_string(&page).unwrap();
        let prose: String = text.split("```").step_by(2).collect();
        let targets = prose.split("](").skip(1).filter_map(|rest| rest.split([')', '#']).next());
        for target in targets.filter(|target| !target.contains("://")) {
            assert!(page.parent().unwrap().join(target).exists(), "{}: {target}", page.display());
        }
    }
}
