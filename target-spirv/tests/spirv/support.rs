//! The modules in `tests/data`, and options to compile them with.
//!
//! A module says in comments what to expect of it. Its text must hold each `CHECK:` in order, and no `CHECK-NOT:`.
//! `RUN: a b -> c d` gives a word for each work-item of `@test`, before and after.

use std::fs;
use std::path::Path;

use comber_target_spirv::{FileType, Options, compile};

pub struct Module {
    pub name: String,
    pub source: String,
}

impl Module {
    fn read(path: &Path) -> Module {
        Module { name: path.file_stem().unwrap().display().to_string(), source: fs::read_to_string(path).unwrap() }
    }

    pub fn directives<'m>(&'m self, key: &'m str) -> impl Iterator<Item = &'m str> {
        self.source.lines().filter_map(move |line| line.strip_prefix("; ")?.strip_prefix(key)?.strip_prefix(": "))
    }

    pub fn compile(&self, options: &Options) -> Vec<u8> {
        let place = |error: &comber_target_spirv::Error| error.loc.line_and_column(&self.source);
        compile(&self.source, options)
            .unwrap_or_else(|error| panic!("{}:{:?}: {error}", self.name, place(&error)))
            .bytes
    }

    pub fn text(&self, level: u8) -> String {
        let mut options = verifying(level);
        options.file_type = FileType::Assembly;
        String::from_utf8(self.compile(&options)).unwrap()
    }
}

pub fn modules() -> Vec<Module> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let mut paths = Vec::new();
    for folder in ["tests/data", "examples"] {
        for entry in fs::read_dir(root.join(folder)).unwrap() {
            let path = entry.unwrap().path();
            if path.extension().unwrap() == "ll" {
                paths.push(path);
            }
        }
    }
    paths.sort();
    paths.iter().map(|path| Module::read(path)).collect()
}

pub fn verifying(level: u8) -> Options {
    let mut options = Options::default();
    options.opt_level = level;
    options.instrumentation.verify = true;
    options
}
