//! Target triples, such as `amdgcn-amd-amdhsa`.

use crate::feature::nearest;
use crate::subtarget::TargetError;

const ARCHITECTURE: &str = "amdgcn";
/// From LLVM 24 the architecture has this name, and may be followed by a processor's version.
const NEW_ARCHITECTURE: &str = "amdgpu";
const HSA: &str = "amdhsa";

/// The systems, vendors and environments. As in LLVM, they may come in any order and be left out.
const WORDS: &[&str] =
    &[HSA, "amdpal", "mesa3d", "amd", "mesa", "unknown", "none", "elf", "llvm", "opencl", "hcc", "amdgiz", "amdgizcl"];

/// A triple for AMDGPU, every word of which is known.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Triple<'t> {
    /// The `9.42` of `amdgpu9.42`, or nothing.
    version: &'t str,
    /// What follows the architecture, from its dash.
    rest: &'t str,
}

impl<'t> Triple<'t> {
    /// Reads a triple. An unknown word is an error, since a system that is not recognised would change the ABI.
    pub fn parse(text: &'t str) -> Result<Self, TargetError> {
        let (architecture, rest) = text.split_at(text.find('-').unwrap_or(text.len()));
        let version = match architecture.strip_prefix(NEW_ARCHITECTURE) {
            Some(version) if version.is_empty() || version.starts_with(is_digit) => version,
            None if architecture == ARCHITECTURE => "",
            _ => return Err(TargetError::UnknownArchitecture(text.into())),
        };
        if rest.split('-').all(is_known) {
            return Ok(Triple { version, rest });
        }
        let mend = |word: &'t str| if is_known(word) { word } else { nearest(word, WORDS) };
        let mended: Vec<&str> = rest.split('-').map(mend).collect();
        Err(TargetError::UnknownTriple { triple: text.into(), nearest: format!("{architecture}{}", mended.join("-")) })
    }

    /// Whether the system is the HSA runtime.
    pub fn is_hsa(&self) -> bool {
        self.rest.split('-').any(|word| without_version(word) == HSA)
    }

    /// The processor that a triple such as `amdgpu9.42-amd-amdhsa` names. A version without a stepping, as in
    /// `amdgpu9.4` or `amdgpu12`, names a generic target.
    pub fn processor_name(&self) -> Option<String> {
        match self.version.split_once('.') {
            None if self.version.is_empty() => None,
            None => Some(format!("gfx{}-generic", self.version)),
            Some((major, minor)) if minor.len() == 1 => Some(format!("gfx{major}-{minor}-generic")),
            Some((major, rest)) => Some(format!("gfx{major}{rest}")),
        }
    }

    /// The triple as every version of LLVM reads it, which is without a processor.
    pub fn portable_name(&self) -> String {
        [ARCHITECTURE, self.rest].concat()
    }
}

/// Splits a name such as `amdgcn-amd-amdhsa--gfx942:xnack-` into its triple of four parts and its target id.
pub fn split_target(name: &str) -> (&str, &str) {
    const TRIPLE_PARTS: usize = 4;
    match name.match_indices('-').nth(TRIPLE_PARTS - 1) {
        Some((dash, _)) => (&name[..dash], &name[dash + 1..]),
        None => (name, ""),
    }
}

fn is_digit(letter: char) -> bool {
    letter.is_ascii_digit()
}

/// A system may be followed by its version, as in `amdhsa6.1.0`.
fn without_version(word: &str) -> &str {
    word.trim_end_matches(|letter| is_digit(letter) || letter == '.')
}

fn is_known(word: &str) -> bool {
    word.is_empty() || WORDS.contains(&without_version(word))
}
