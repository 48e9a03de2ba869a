#![doc = include_str!("../README.md")]
#![warn(missing_docs)]

use std::borrow::Cow;

pub use comber_target_amdgpu::{
    Contraction, DenormalMode, Error, ErrorKind, FileType, Input, KernelResources, Language, Loc, OccupancyLimit,
    Options, Output, Stop, describe_error, locate,
};

const AMDGPU: &str = "amdgcn";
/// How the names of SPIR-V's architectures start.
const SPIRV: &str = "spirv";

/// Compiles a module of LLVM IR, or takes up one of MIR. [`Loc::line_and_column`] places an error in `source`.
pub fn compile(source: &str, options: &Options) -> Result<Output, Error> {
    Compiler::new().compile(source, options)
}

/// Links inputs of LLVM IR, text or bitcode, and compiles what their kernels reach. An input without a kernel is a
/// library. [`locate`] and [`describe_error`] place an error in its input.
pub fn compile_linked(inputs: &[Input], options: &Options) -> Result<Output, Error> {
    Compiler::new().compile_linked(inputs, options)
}

/// Keeps memory from one compile to the next. It gives the same bytes as [`compile`] does. Compilers share nothing,
/// so each thread can have its own.
#[derive(Default)]
pub struct Compiler {
    amdgpu: comber_target_amdgpu::Compiler,
}

impl Compiler {
    /// A compiler that has no memory yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Does what [`compile`] does, in this compiler's memory.
    pub fn compile(&mut self, source: &str, options: &Options) -> Result<Output, Error> {
        self.compile_linked(&[Input::text("", source)], options)
    }

    /// Does what [`compile_linked`] does, in this compiler's memory.
    pub fn compile_linked(&mut self, inputs: &[Input], options: &Options) -> Result<Output, Error> {
        let triple = chosen_triple(inputs, options);
        match options.architecture.as_deref() {
            None if triple.starts_with(SPIRV) => self.compile_spirv(inputs, options),
            None | Some(AMDGPU) => self.amdgpu.compile_linked(inputs, options),
            Some(architecture) if architecture.starts_with(SPIRV) => {
                let mut options = options.clone();
                let changed = with_architecture(&triple, architecture);
                if changed != triple {
                    options.triple = Some(changed);
                }
                self.compile_spirv(inputs, &options)
            }
            Some(other) => {
                let choices = "amdgcn, spirv32, spirv64 or spirv";
                let message = format!("architecture `{other}` is not supported; choose {choices}");
                Err(Error::of_kind(ErrorKind::Unsupported, Loc::NONE, message))
            }
        }
    }

    fn compile_spirv(&mut self, inputs: &[Input], options: &Options) -> Result<Output, Error> {
        let compiled = comber_target_spirv::compile_linked_in(inputs, options, self.amdgpu.workspace())?;
        let mut output = Output::default();
        output.bytes = compiled.bytes;
        output.trace = compiled.trace;
        Ok(output)
    }
}

/// The triple of the options, or else the first that an input names. It is empty if there is none.
fn chosen_triple<'a>(inputs: &'a [Input], options: &'a Options) -> Cow<'a, str> {
    match &options.triple {
        Some(triple) => Cow::from(triple),
        None => Input::triples(inputs).next().map(|(triple, _)| triple).unwrap_or_default(),
    }
}

/// A triple with one of SPIR-V's architectures as its first part. The other parts stay only if they were SPIR-V's.
fn with_architecture(triple: &str, architecture: &str) -> String {
    match triple.split_once('-') {
        Some((old, rest)) if old.starts_with(SPIRV) => format!("{architecture}-{rest}"),
        _ => architecture.to_owned(),
    }
}
