//! What a caller can choose.

use comber_codegen::pipeline::{Instrumentation, Language, Stop};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum FileType {
    /// A module that a runtime loads, in little-endian words.
    #[default]
    Binary,
    /// The same module in the syntax of `spirv-as`.
    Assembly,
    /// Nothing, although every pass runs.
    Null,
}

/// What becomes of denormal numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum DenormalMode {
    /// They are numbers like any other.
    Keep,
    /// They count as zeros of their sign.
    Flush,
}

/// When a multiplication and an addition may become one operation, which rounds once.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Contraction {
    /// Only where they have the flag `contract`.
    Flagged,
    /// Also in `llvm.fmuladd`, and in a kernel module that has `!opencl.enable.FP_CONTRACT`.
    #[default]
    Permitted,
    /// Wherever no decoration forbids it.
    Always,
}

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// Overrides the module's. With neither, it is `spirv64`.
    pub triple: Option<String>,
    /// From 0 to 3. Level 0 leaves a kernel module unoptimised; the others are alike.
    pub opt_level: u8,
    /// Overrides the attribute `denormal-fp-math` of every function.
    pub denormals: Option<DenormalMode>,
    /// The same, for `float` alone.
    pub denormals_f32: Option<DenormalMode>,
    /// When multiplications and additions may be fused.
    pub contraction: Contraction,
    pub file_type: FileType,
    pub language: Language,
    /// Where to take up MIR that comber wrote.
    pub start: Option<Stop>,
    /// Where to stop, and give MIR instead of a module.
    pub stop: Option<Stop>,
    /// Runs just these passes on MIR, and gives MIR.
    pub run_passes: Option<Vec<String>>,
    pub instrumentation: Instrumentation,
}

impl Default for Options {
    fn default() -> Self {
        Options {
            triple: None,
            opt_level: 2,
            denormals: None,
            denormals_f32: None,
            contraction: Contraction::default(),
            file_type: FileType::default(),
            language: Language::default(),
            start: None,
            stop: None,
            run_passes: None,
            instrumentation: Instrumentation::default(),
        }
    }
}

impl Options {
    /// The defaults, for a triple such as `spirv64` or `spirv1.6-unknown-vulkan1.3-compute`.
    pub fn for_triple(triple: &str) -> Self {
        Options { triple: Some(triple.to_owned()), ..Options::default() }
    }
}
