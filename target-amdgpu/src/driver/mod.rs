//! From the inputs of a module to a file: the public entry points, and AMDGPU's part in each step.

mod backend;
mod form;
mod inline;
pub(crate) mod mir_file;
pub(crate) mod passes;
mod target;

use comber_codegen::driver::{self, Options, Workspace};
use comber_mir::Result;
use comber_reader::Input;

use self::backend::Job;
use self::target::Target;
use crate::context::{ScheduleLog, ScheduleReport};
use crate::emit::KernelResources;

/// What a compile gives: the file, and the resources of each kernel.
pub type Output = driver::Output<KernelResources>;

/// Compiles a module of LLVM IR, or takes up one of MIR. [`Loc::line_and_column`](crate::Loc::line_and_column) places
/// an error in `source`.
pub fn compile(source: &str, options: &Options) -> Result<Output> {
    Compiler::new().compile(source, options)
}

/// Links inputs of LLVM IR, text or bitcode, and compiles what their kernels reach. An input without a kernel is a
/// library. [`locate`](comber_reader::locate) and [`describe_error`](comber_reader::describe_error) place an error in
/// its input.
pub fn compile_linked(inputs: &[Input], options: &Options) -> Result<Output> {
    Compiler::new().compile_linked(inputs, options)
}

/// Compiles as [`compile_linked`] does, and also reports each schedule, in the order of the functions.
pub fn explain_schedules(inputs: &[Input], options: &Options) -> Result<(Output, Vec<ScheduleReport>)> {
    let log = ScheduleLog::default();
    let output = Compiler::new().run(inputs, options, Some(&log))?;
    Ok((output, log.into_reports()))
}

/// Keeps the memory that it works in from one compile to the next. It gives the same bytes as
/// [`compile`] does. Compilers share nothing, so each thread can have its own.
#[derive(Default)]
pub struct Compiler {
    workspace: Workspace,
}

impl Compiler {
    /// Makes a compiler that holds no memory yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Compiles one module, as [`compile`] does.
    pub fn compile(&mut self, source: &str, options: &Options) -> Result<Output> {
        self.compile_linked(&[Input::text("", source)], options)
    }

    /// Links inputs and compiles them, as [`compile_linked`] does.
    pub fn compile_linked(&mut self, inputs: &[Input], options: &Options) -> Result<Output> {
        self.run(inputs, options, None)
    }

    /// The memory that it works in, which a compile for another target can use too.
    pub fn workspace(&mut self) -> &mut Workspace {
        &mut self.workspace
    }

    fn run(&mut self, inputs: &[Input], options: &Options, schedule_log: Option<&ScheduleLog>) -> Result<Output> {
        let job = Job { target: Target::choose(inputs, options)?, options, schedule_log };
        driver::compile(&job, inputs, options, &mut self.workspace)
    }
}
