//! What a caller can choose.

use comber_codegen::pipeline::Instrumentation;
pub use comber_codegen::pipeline::{Language, Stop};

use crate::schedule::explain::ScheduleLog;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum FileType {
    /// A linked code object, which a runtime loads.
    #[default]
    CodeObject,
    /// An ELF object for a linker.
    Relocatable,
    Assembly,
    /// Nothing, although every pass runs.
    Null,
}

impl FileType {
    /// Whether no linker will see it.
    pub(crate) fn is_final(self) -> bool {
        matches!(self, FileType::CodeObject | FileType::Null)
    }
}

/// What becomes of denormal numbers, as inputs and as results.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum DenormalMode {
    Keep,
    /// They count as zeros of their sign.
    Flush,
}

impl DenormalMode {
    /// As an attribute of LLVM IR spells it.
    pub(crate) fn keyword(self) -> &'static str {
        match self {
            DenormalMode::Keep => "ieee",
            DenormalMode::Flush => "preserve-sign",
        }
    }
}

/// When a multiplication and an addition may become one operation, which rounds once.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Contraction {
    /// Only where they have the flag `contract`.
    Flagged,
    /// Also in `llvm.fmuladd`.
    #[default]
    Permitted,
    Always,
}

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// Overrides the module's. With neither, it is `amdgcn-amd-amdhsa`.
    pub triple: Option<String>,
    /// A processor or a target id, such as `gfx942:xnack-`. Overrides the module's.
    pub cpu: Option<String>,
    /// Such as `+cumode,-real-true16`, on top of the module's.
    pub features: String,
    /// From 0 to 3. Level 0 leaves out the passes that only make code faster; the others are alike.
    pub opt_level: u8,
    /// For the functions that do not say: of every float type, and of `float` in particular.
    pub denormals: Option<DenormalMode>,
    pub denormals_f32: Option<DenormalMode>,
    pub contraction: Contraction,
    pub file_type: FileType,
    /// 5 or 6. Overrides the module's flag `amdhsa_code_object_version`.
    pub code_object_version: Option<u8>,
    pub language: Language,
    /// Where to take up MIR that comber wrote.
    pub start: Option<Stop>,
    /// Where to stop, and give MIR instead of a file.
    pub stop: Option<Stop>,
    /// Runs just these passes on MIR, and gives MIR.
    pub run_passes: Option<Vec<String>>,
    /// Passes to leave out, of those that only make code faster.
    pub skipped_passes: Vec<String>,
    /// Whether the scheduler may move MFMA accumulators to AGPRs.
    pub rewrite_mfma_form: bool,
    /// For testing: schedules in a random legal order, from this seed.
    pub shuffle_schedule: Option<u64>,
    /// Whether a large module's functions may be compiled on the threads of the current rayon pool. The bytes are the same.
    pub parallel: bool,
    pub instrumentation: Instrumentation,
    pub(crate) schedule_log: Option<ScheduleLog>,
}

impl Default for Options {
    fn default() -> Self {
        Options {
            triple: None,
            cpu: None,
            features: String::new(),
            opt_level: 2,
            denormals: None,
            denormals_f32: None,
            contraction: Contraction::default(),
            file_type: FileType::default(),
            code_object_version: None,
            language: Language::default(),
            start: None,
            stop: None,
            run_passes: None,
            skipped_passes: Vec::new(),
            rewrite_mfma_form: true,
            shuffle_schedule: None,
            parallel: false,
            instrumentation: Instrumentation::default(),
            schedule_log: None,
        }
    }
}

impl Options {
    /// The defaults, for a processor or a target id.
    pub fn for_cpu(cpu: &str) -> Self {
        Options { cpu: Some(cpu.to_owned()), ..Options::default() }
    }
}
