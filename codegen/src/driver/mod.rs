//! The steps from the inputs of a module to a file, which are the same for every target.

mod options;

use comber_mir::text::MirFile;
use comber_mir::{Arena, Error, Loc, Module, Result, Scratch};
use comber_reader::Input;
pub use options::{Contraction, DenormalMode, FileType, Language, Options, Stop};

use crate::pipeline::Trace;

/// What a compile gives. `R` is what a target reports of each kernel.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Output<R> {
    /// The file that the options ask for; MIR text, if they stop the pipeline.
    pub bytes: Vec<u8>,
    /// In the order of the module. Empty if the pipeline was stopped, and for SPIR-V.
    pub kernels: Vec<R>,
    /// What [`Options::instrumentation`] asks for.
    pub trace: Trace,
}

impl<R> Default for Output<R> {
    fn default() -> Self {
        Output { bytes: Vec::new(), kernels: Vec::new(), trace: Trace::default() }
    }
}

/// A target's part in each step. One is made for each compile, with the triple and the options in force.
pub trait Backend {
    /// A module that is ready for the passes.
    type Program<'a>;
    /// A module that has been through them.
    type Compiled<'a>;
    /// What it reports of each kernel.
    type Resources;

    /// Reads and links LLVM IR.
    fn link<'a>(&self, inputs: &[Input], arena: &'a Arena, scratch: &mut Scratch) -> Result<Module<'a>>;

    /// Does what needs the whole module, such as inlining.
    fn prepare<'a>(&self, module: Module<'a>, arena: &'a Arena) -> Result<Self::Program<'a>>;

    /// Reads the functions of a MIR file, which was parsed from `source`.
    fn read_mir<'a>(&self, file: &'a MirFile, source: &str, arena: &'a Arena) -> Result<Self::Program<'a>>;

    /// Runs a [`Plan`](crate::pipeline::Plan) on each function.
    fn run_passes<'a>(
        &self,
        program: Self::Program<'a>,
        scratch: &mut Scratch,
        trace: &mut Trace,
    ) -> Result<Self::Compiled<'a>>;

    /// The module as a MIR file.
    fn print_mir(&self, compiled: Self::Compiled<'_>) -> String;

    /// The module as the file that the options ask for.
    fn write_file(&self, compiled: Self::Compiled<'_>, scratch: &Scratch) -> Result<(Vec<u8>, Vec<Self::Resources>)>;
}

/// The memory that a compile works in, and that the next one uses again.
#[derive(Default)]
pub struct Workspace {
    /// What lasts for a compile: the functions.
    arena: Arena,
    /// What lasts for a step.
    scratch: Scratch,
}

/// A workspace whose scratch has grown beyond this many bytes is not kept, so one huge module does not tie up memory.
const MOST_SCRATCH_KEPT: usize = 64 << 20;

/// Compiles inputs of LLVM IR, or takes up one of MIR.
pub fn compile<B: Backend>(
    backend: &B,
    inputs: &[Input],
    options: &Options,
    workspace: &mut Workspace,
) -> Result<Output<B::Resources>> {
    let outcome = run_steps(backend, inputs, options, workspace);
    if workspace.scratch.size() > MOST_SCRATCH_KEPT {
        *workspace = Workspace::default();
    }
    outcome
}

fn run_steps<B: Backend>(
    backend: &B,
    inputs: &[Input],
    options: &Options,
    workspace: &mut Workspace,
) -> Result<Output<B::Resources>> {
    let Workspace { arena, scratch } = workspace;
    arena.reset();
    scratch.reset();
    let instrumentation = &options.instrumentation;
    let mut trace = Trace::default();
    let mir_file;
    let program = match options.language {
        Language::Ir => {
            if options.start.is_some() || options.run_passes.is_some() {
                return Err(Error::new(Loc::NONE, "only MIR can be taken up at a pass"));
            }
            let module = instrumentation.timed("reader", &mut trace, || backend.link(inputs, arena, scratch))?;
            scratch.reset();
            instrumentation.timed("inline", &mut trace, || backend.prepare(module, arena))?
        }
        Language::Mir => {
            let [input] = inputs else { return Err(Error::new(Loc::NONE, "MIR cannot be linked")) };
            let source = input.as_text()?;
            mir_file = MirFile::parse(source)?;
            backend.read_mir(&mir_file, source, arena)?
        }
    };
    let compiled = backend.run_passes(program, scratch, &mut trace)?;
    if options.gives_mir() {
        return Ok(Output { bytes: backend.print_mir(compiled).into_bytes(), kernels: Vec::new(), trace });
    }
    scratch.reset();
    let (bytes, kernels) = instrumentation.timed("emit", &mut trace, || backend.write_file(compiled, scratch))?;
    Ok(Output { bytes, kernels, trace })
}
