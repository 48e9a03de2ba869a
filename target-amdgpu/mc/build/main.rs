//! Expands the rows of `table/*.txt` into the static arrays that the library reads.
//!
//! `rows` reads the table, `forms` turns each row into its opcodes, `layout` places their operands in the
//! instruction's bits, `syntax` orders them as assembly does, and `emit` writes the result as Rust. What differs
//! between generations is in `family`. A mistake in the table stops the build with a panic that names the row.

mod draft;
mod emit;
mod family;
mod forms;
mod layout;
mod opcodes;
mod operand;
mod rows;
#[path = "../src/schema/mod.rs"]
pub mod schema;
mod syntax;

use std::path::PathBuf;
use std::{env, fs};

const TABLES: [&str; 6] = ["scalar", "vector", "compare", "matrix", "memory", "pseudo"];

fn main() {
    println!("cargo::rerun-if-changed=table");
    let mut rows = Vec::new();
    for table in TABLES {
        let path = format!("table/{table}.txt");
        let text = fs::read_to_string(&path).unwrap_or_else(|error| panic!("cannot read {path}: {error}"));
        rows.extend(rows::parse(&text));
    }
    let expansion = opcodes::expand(&rows);
    let folder = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    fs::write(folder.join("table.rs"), emit::table(&expansion)).expect("OUT_DIR is writable");
}
