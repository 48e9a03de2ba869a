//! What a caller can choose.

use crate::pipeline::Instrumentation;

/// The language of the input.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Language {
    /// LLVM IR.
    #[default]
    Ir,
    /// LLVM's MIR, or comber's own.
    Mir,
}

/// A place in the pipeline, by the name of a pass.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Stop {
    /// Just before that pass.
    Before(String),
    /// Just after it.
    After(String),
}

/// The kind of file to make.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum FileType {
    /// What the target's runtime loads: a linked code object, or a SPIR-V module in little-endian words.
    #[default]
    Binary,
    /// A linked code object. A module for SPIR-V is then an error.
    CodeObject,
    /// An ELF object for a linker, or a SPIR-V module.
    Relocatable,
    /// Text for the target's assembler.
    Assembly,
    /// Nothing, although every pass runs.
    Null,
}

impl FileType {
    /// Whether it is a file that a runtime loads as it is.
    pub fn is_linked(self) -> bool {
        matches!(self, FileType::Binary | FileType::CodeObject)
    }

    /// Whether no linker will see it.
    pub fn is_final(self) -> bool {
        self.is_linked() || self == FileType::Null
    }
}

/// What becomes of denormal numbers, as inputs and as results.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DenormalMode {
    /// They are numbers like any other.
    Keep,
    /// They count as zeros of their sign.
    Flush,
}

impl DenormalMode {
    /// As an attribute of LLVM IR spells it.
    pub fn keyword(self) -> &'static str {
        match self {
            DenormalMode::Keep => "ieee",
            DenormalMode::Flush => "preserve-sign",
        }
    }
}

/// When a multiplication and an addition may become one operation, which rounds once.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Contraction {
    /// Only where they have the flag `contract`.
    Flagged,
    /// Also in `llvm.fmuladd`, and in a SPIR-V kernel module that has `!opencl.enable.FP_CONTRACT`.
    #[default]
    Permitted,
    /// Wherever no decoration forbids it.
    Always,
}

/// The choices of a compile. SPIR-V reads none of those that are marked as AMDGPU's.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// Overrides the module's. With neither, it is `amdgcn-amd-amdhsa`, or `spirv64` for the SPIR-V crate.
    pub triple: Option<String>,
    /// For the `comber` crate: replaces the triple's first part, as llc's `-march` does.
    pub architecture: Option<String>,
    /// AMDGPU: a processor or a target id, such as `gfx942:xnack-`. Overrides the module's.
    pub cpu: Option<String>,
    /// AMDGPU: features such as `+cumode,-real-true16`, on top of the module's.
    pub features: String,
    /// From 0 to 3. Level 0 leaves out the passes that only make code faster; the others are alike.
    pub opt_level: u8,
    /// The mode of every float type: on AMDGPU in the functions that do not say, and on SPIR-V in all.
    pub denormals: Option<DenormalMode>,
    /// The mode of `float` alone, which overrides [`Self::denormals`].
    pub denormals_f32: Option<DenormalMode>,
    /// When multiplications and additions may be fused.
    pub contraction: Contraction,
    /// What to make.
    pub file_type: FileType,
    /// AMDGPU: 5 or 6. Overrides the module's flag `amdhsa_code_object_version`.
    pub code_object_version: Option<u8>,
    /// What the input is.
    pub language: Language,
    /// Where to take up MIR that comber wrote.
    pub start: Option<Stop>,
    /// Where to stop, and give MIR instead of a file.
    pub stop: Option<Stop>,
    /// Runs just these passes on MIR, and gives MIR.
    pub run_passes: Option<Vec<String>>,
    /// AMDGPU: passes to leave out, of those that only make code faster.
    pub skipped_passes: Vec<String>,
    /// AMDGPU: whether the scheduler may move the accumulators of matrix products to their own registers.
    pub rewrite_mfma_form: bool,
    /// AMDGPU, for testing: schedules in a random legal order, from this seed.
    pub shuffle_schedule: Option<u64>,
    /// AMDGPU: whether a large module's functions may be compiled on the threads of the current rayon pool. The bytes
    /// are the same.
    pub parallel: bool,
    /// What to do between passes.
    pub instrumentation: Instrumentation,
}

impl Default for Options {
    fn default() -> Self {
        Options {
            triple: None,
            architecture: None,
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
        }
    }
}

impl Options {
    /// The defaults, for a processor or a target id.
    pub fn for_cpu(cpu: &str) -> Self {
        Options { cpu: Some(cpu.to_owned()), ..Options::default() }
    }

    /// The defaults, for a triple such as `spirv64` or `spirv1.6-unknown-vulkan1.3-compute`.
    pub fn for_triple(triple: &str) -> Self {
        Options { triple: Some(triple.to_owned()), ..Options::default() }
    }

    /// Whether the result is MIR rather than a file.
    pub fn gives_mir(&self) -> bool {
        self.stop.is_some() || self.run_passes.is_some()
    }
}
