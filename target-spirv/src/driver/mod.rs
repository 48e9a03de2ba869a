//! The whole job: from the inputs of a module to a file.

mod mir_file;
mod pipeline;

use std::convert::Infallible;

use comber_codegen::driver::{self, Backend, FileType, Options, Workspace};
use comber_codegen::pipeline::{History, Plan, Trace};
use comber_mir::text::MirFile;
use comber_mir::{Arena, Error, Function, Loc, Module, Result, Scratch};
use comber_reader::{Input, Roots};

use crate::context::Context;
use crate::info::triple::{Target, nearest_known};
use crate::{lower, write};

const DEFAULT_TRIPLE: &str = "spirv64";

/// What a compile gives. SPIR-V has nothing to report of kernels.
pub type Output = driver::Output<Infallible>;

/// Compiles a module of LLVM IR, or takes up one of MIR. [`Loc::line_and_column`] places an error in `source`.
pub fn compile(source: &str, options: &Options) -> Result<Output> {
    compile_linked(&[Input::text("", source)], options)
}

/// Links inputs of LLVM IR, text or bitcode, and compiles what their kernels and exported functions reach.
/// [`locate`](crate::locate) and [`describe_error`](crate::describe_error) place an error in its input.
pub fn compile_linked(inputs: &[Input], options: &Options) -> Result<Output> {
    compile_linked_in(inputs, options, &mut Workspace::default())
}

/// Compiles as [`compile_linked`] does, in memory that the next compile can use again.
pub fn compile_linked_in(inputs: &[Input], options: &Options, workspace: &mut Workspace) -> Result<Output> {
    if options.file_type == FileType::CodeObject {
        return Err(Error::new(Loc::NONE, "a code object is for AMDGPU; SPIR-V's binary is `-filetype=obj`"));
    }
    let job = Job::new(inputs, options)?;
    driver::compile(&job, inputs, options, workspace)
}

/// One compile.
struct Job<'o> {
    triple: String,
    target: Target,
    options: &'o Options,
}

/// A module that is ready for the passes.
struct Program<'a> {
    module: Module<'a>,
    /// If it comes from MIR, the last required pass that its functions have been through.
    done: Option<String>,
}

/// A module that has been through the passes.
struct Compiled<'a> {
    functions: Vec<Function<'a>>,
    context: Context,
    /// The last required pass that the functions have been through.
    done: String,
}

impl Backend for Job<'_> {
    type Program<'a> = Program<'a>;
    type Compiled<'a> = Compiled<'a>;
    type Resources = Infallible;

    fn link<'a>(&self, inputs: &[Input], arena: &'a Arena, scratch: &mut Scratch) -> Result<Module<'a>> {
        let roots = if self.target.is_shader { Roots::Everything } else { Roots::Exported };
        comber_reader::link_in(inputs, roots, arena, &self.target, scratch)
    }

    fn prepare<'a>(&self, mut module: Module<'a>, _: &'a Arena) -> Result<Program<'a>> {
        lower::decorate_globals(&mut module)?;
        lower::inline_calls(&mut module, self.target)?;
        lower::choose_float_modes(&mut module, self.target, self.options)?;
        Ok(Program { module, done: None })
    }

    fn read_mir<'a>(&self, file: &'a MirFile, source: &str, arena: &'a Arena) -> Result<Program<'a>> {
        mir_file::read(file, source, arena, self.target)
    }

    fn run_passes<'a>(
        &self,
        program: Self::Program<'a>,
        scratch: &mut Scratch,
        trace: &mut Trace,
    ) -> Result<Self::Compiled<'a>> {
        let plan = Plan::new(pipeline::passes(self.target), self.options)?;
        let history = program.done.as_deref().map_or(History::FromIr, |done| History::Resumed { done });
        let Module { mut info, mut functions } = program.module;
        info.triple = self.triple.as_str().into();
        let mut context = Context::new(self.target, info, &functions, self.options);
        let mut done = "";
        for index in lower::callees_first(&functions) {
            let func = &mut functions[index];
            let loc = context.info[func.symbol].loc;
            done = plan.run(func, &mut context, history, loc, scratch, trace)?;
        }
        Ok(Compiled { functions, context, done: done.to_owned() })
    }

    fn print_mir(&self, compiled: Compiled) -> String {
        mir_file::print(&compiled.functions, &compiled.context, &compiled.done)
    }

    fn write_file(&self, compiled: Compiled, _: &Scratch) -> Result<(Vec<u8>, Vec<Infallible>)> {
        let Compiled { functions, mut context, .. } = compiled;
        if context.checks_everything {
            write::check_module(&functions, &mut context)?;
        }
        let words = write::write_module(&functions, &mut context)?;
        let bytes = match self.options.file_type {
            FileType::Assembly => write::disassemble(&words, self.target).into_bytes(),
            FileType::Null => Vec::new(),
            _ => {
                let groups: Vec<[u8; 4]> = words.into_iter().map(u32::to_le_bytes).collect();
                groups.into_flattened()
            }
        };
        Ok((bytes, Vec::new()))
    }
}

impl<'o> Job<'o> {
    /// Chooses the target. Inputs that are linked must all be for the same kind of module.
    fn new(inputs: &[Input], options: &'o Options) -> Result<Self> {
        let mut triples: Vec<(String, Loc)> = match &options.triple {
            Some(forced) => vec![(forced.clone(), Loc::NONE)],
            None => Input::triples(inputs).map(|(triple, loc)| (triple.into_owned(), loc)).collect(),
        };
        if triples.is_empty() {
            triples.push((DEFAULT_TRIPLE.to_owned(), Loc::NONE));
        }

        let (triple, loc) = triples.remove(0);
        let target = parse_triple(&triple, loc)?;
        for (other_triple, loc) in triples {
            let other = parse_triple(&other_triple, loc)?;
            if other.is_shader != target.is_shader || other.pointer_bits != target.pointer_bits {
                return Err(unsupported_triple(&other_triple, loc));
            }
        }
        Ok(Job { triple, target, options })
    }
}

fn parse_triple(triple: &str, loc: Loc) -> Result<Target> {
    let target = Target::parse(triple).ok_or_else(|| unsupported_triple(triple, loc))?;
    let nearest = nearest_known(triple);
    if nearest != triple {
        let message = format!("the target triple `{triple}` is not supported; the nearest is `{nearest}`");
        return Err(Error::new(loc, message));
    }
    Ok(target)
}

fn unsupported_triple(triple: &str, loc: Loc) -> Error {
    Error::unsupported(loc, format_args!("the target triple `{triple}`"))
}
