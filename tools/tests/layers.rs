//! Inside a target, each module may use only those that `lib.rs` lists after it. So no imports run in a circle.

use std::fs;
use std::path::{Path, PathBuf};

/// The source files of a module, without its tests.
fn files_of(path: &Path) -> Vec<PathBuf> {
    let is_test = path.file_stem().is_some_and(|stem| stem == "tests");
    if is_test {
        return Vec::new();
    }
    match path.read_dir() {
        Ok(entries) => entries.flat_map(|entry| files_of(&entry.unwrap().path())).collect(),
        Err(_) => vec![path.with_extension("rs")],
    }
}

/// The first name of each path that starts with `crate::`, also within braces.
fn modules_named_in(text: &str) -> Vec<&str> {
    let mut names = Vec::new();
    for path in text.split("crate::").skip(1) {
        match path.strip_prefix('{') {
            Some(list) => names.extend(list[..list.find('}').unwrap()].split(',').map(first_name)),
            None => names.push(first_name(path)),
        }
    }
    names
}

fn first_name(path: &str) -> &str {
    path.trim_start().split(|letter: char| !letter.is_alphanumeric() && letter != '_').next().unwrap()
}

fn check_layers(target: &str) {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(target).join("src");
    let root = fs::read_to_string(source.join("lib.rs")).unwrap();
    let layers: Vec<&str> = root.lines().filter_map(|line| line.strip_prefix("mod ")?.strip_suffix(';')).collect();
    assert!(layers.len() > 1);
    for (index, layer) in layers.iter().enumerate() {
        for file in files_of(&source.join(layer)) {
            let text = fs::read_to_string(&file).unwrap();
            let lines = text.lines().take_while(|&line| line != "mod tests {");
            let code: String = lines.filter(|line| !line.trim_start().starts_with("//")).collect();
            for used in modules_named_in(&code) {
                assert!(!layers[..index].contains(&used), "{} uses `{used}`, which is above it", file.display());
            }
        }
    }
}

#[test]
fn amdgpu_imports_run_one_way() {
    check_layers("target-amdgpu");
}

#[test]
fn spirv_imports_run_one_way() {
    check_layers("target-spirv");
}
