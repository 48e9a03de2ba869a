//! How symbols are spelled in assembly, so that no name is taken for anything else.

use crate::asm::{Cursor, is_word_letter};
use crate::schema::Generation;

/// What llvm-mc reads as a register or a keyword, besides the registers that comber knows.
const KEYWORDS: [&str; 10] = [
    "off",
    "pc",
    "lit",
    "lit64",
    "abs",
    "neg",
    "sext",
    "src_flat_scratch_base_lo",
    "src_flat_scratch_base_hi",
    "src_pops_exiting_wave_id",
];

/// The sections, whose names are symbols in llvm-mc.
const SECTIONS: [&str; 5] = [".text", ".rodata", ".data", ".bss", ".note"];

/// The name as an operand or a label has it.
pub(super) fn quoted(name: &str) -> String {
    if is_plain(name) {
        return name.into();
    }
    let mut text = String::from('"');
    for letter in name.chars() {
        match letter {
            '"' | '\\' => text.extend(['\\', letter]),
            '\n' => text.push_str("\\n"),
            '\r' => text.push_str("\\r"),
            _ => text.push(letter),
        }
    }
    text + "\""
}

fn is_plain(name: &str) -> bool {
    // A dot and a digit would start a number.
    let stem = name.strip_prefix('.').unwrap_or(name);
    let starts_as_word = stem.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_');
    starts_as_word && name.bytes().all(is_word_letter) && !KEYWORDS.contains(&name) && !is_register(name)
}

/// Whether the name is a register's, even one that these processors lack.
fn is_register(name: &str) -> bool {
    // Registers are read alike on all generations.
    Cursor::new(name, name.len(), &mut (), Generation::ALL[0]).register() != Ok(None)
}

/// The line that gives the current place this name.
pub(super) fn definition(name: &str) -> String {
    // llvm-mc looks for a condition before it looks for a label, even in quotes.
    let starts_with = |word: &str| name.get(..word.len()).is_some_and(|start| start.eq_ignore_ascii_case(word));
    if [".if", ".else", ".endif"].into_iter().any(starts_with) {
        format!("\t.set {}, .", quoted(name))
    } else {
        format!("{}:", quoted(name))
    }
}

/// Whether every assembler has its own meaning for the name, so that no symbol can have it.
pub(super) fn is_predefined(name: &str) -> bool {
    name == "." || name.starts_with(".amdgcn.")
}

/// Whether some assembler has its own meaning for the name, so that a local symbol is better off with another name.
pub(super) fn is_taken(name: &str) -> bool {
    is_predefined(name) || SECTIONS.contains(&name)
}

/// `start`, with as many underscores after it as it takes for none of the names to begin that way.
pub(super) fn free_prefix<'n>(start: &str, names: impl Iterator<Item = &'n str>) -> String {
    let underscores = |rest: &str| rest.len() - rest.trim_start_matches('_').len();
    let longest_run = names.filter_map(|name| name.strip_prefix(start)).map(underscores).max();
    let count = longest_run.map_or(0, |run| run + 1);
    format!("{start}{}", "_".repeat(count))
}
