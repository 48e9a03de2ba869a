//! The whole job: from the text of a module to a file.

use comber_codegen::pipeline::{PassContext, Trace};
use comber_mir::text::{Document, MirFile};
use comber_mir::{Arena, CallingConv, Error, Function, G, GlobalId, Loc, ModuleInfo, Result};
use rayon::prelude::*;

use crate::calls::{CallGraph, inline_and_prune};
use crate::context::Context;
use crate::emit::Emitted;
use crate::gpu::Gpu;
use crate::intrinsics::{Amdgcn, Convention};
use crate::target::{Target, set_code_object_version};
use crate::{Input, KernelResources, Language, Options, emit, stages, text};

#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Output {
    /// The file that the options ask for; MIR text, if they stop the pipeline.
    pub bytes: Vec<u8>,
    /// In the order of the module. Empty if the pipeline was stopped.
    pub kernels: Vec<KernelResources>,
    pub trace: Trace,
}

/// Compiles a module of LLVM IR, or takes up one of MIR. [`Loc::line_and_column`] places an error in `source`.
pub fn compile(source: &str, options: &Options) -> Result<Output> {
    compile_linked(&[Input::text("", source)], options)
}

/// Links inputs of LLVM IR, text or bitcode, and compiles what their kernels reach. An input without a kernel is a
/// library. [`locate`](crate::locate) and [`describe_error`](crate::describe_error) place an error in its input.
pub fn compile_linked(inputs: &[Input], options: &Options) -> Result<Output> {
    Compiler::new().compile_linked(inputs, options)
}

/// Keeps the arena that holds a module's operands from one compile to the next. It gives the same bytes as
/// [`compile`] does. Compilers share nothing, so each thread can have its own.
#[derive(Default)]
pub struct Compiler {
    arena: Arena,
}

impl Compiler {
    pub fn new() -> Self {
        Self::default()
    }

    /// As [`compile`].
    pub fn compile(&mut self, source: &str, options: &Options) -> Result<Output> {
        self.compile_linked(&[Input::text("", source)], options)
    }

    /// As [`compile_linked`].
    pub fn compile_linked(&mut self, inputs: &[Input], options: &Options) -> Result<Output> {
        let target = Target::choose(inputs, options)?;
        self.arena.reset();
        let mut job = Job { arena: &self.arena, options, target, output: Output::default() };
        match options.language {
            Language::Mir if let [input] = inputs => job.compile_mir(input.as_text()?)?,
            Language::Mir => return Err(Error::new(Loc::NONE, "MIR cannot be linked")),
            _ if options.start.is_some() || options.run_passes.is_some() => {
                return Err(Error::new(Loc::NONE, "only MIR can be taken up at a pass"));
            }
            _ => job.compile_ir(inputs)?,
        }
        Ok(job.output)
    }
}

struct Job<'j> {
    arena: &'j Arena,
    options: &'j Options,
    target: Target,
    output: Output,
}

/// What comes of one function.
enum Product {
    Code(Box<Emitted>),
    Mir(String),
}

/// Where a function comes from.
enum Origin<'s> {
    Ir,
    /// comber's MIR, with these notes.
    Own(text::Notes<'s>),
    Llvm(&'s Document<'s>),
}

impl<'s> Origin<'s> {
    /// Restores what the function's text says of it, and returns the last required pass that it has been through.
    fn resume(&self, func: &Function, cx: &mut Context) -> Result<Option<&'s str>> {
        match self {
            Origin::Ir => Ok(Some("")),
            Origin::Own(notes) => {
                let parameters = cx.info.signature(func).params.len();
                let bad_note = |note| Error::new(cx.info[func.symbol].loc, format!("bad note `{note}`"));
                notes.restore(&cx.gpu, parameters, &mut cx.kernel).map_err(bad_note)?;
                let has_call = func.all_insts().any(|inst| func[inst].opcode == G::Call);
                if has_call && notes.form >= stages::Form::CallsLowered && !cx.kernel.stack.makes_calls {
                    return Err(Error::new(cx.info[func.symbol].loc, "a lowered call needs the note `makes-calls 1`"));
                }
                Ok(Some(notes.done))
            }
            Origin::Llvm(document) => {
                text::adopt_shell(document, &mut cx.kernel);
                cx.options.instrumentation.verify.then(|| cx.verify(func)).transpose().map(|_| None)
            }
        }
    }
}

/// Whether functions of these sizes leave enough work for other threads to pay for starting them.
fn is_worth_threads(sizes: impl Iterator<Item = usize> + Clone) -> bool {
    const FEWEST_INSTRUCTIONS: usize = 2000;
    sizes.clone().sum::<usize>() >= sizes.max().unwrap_or(0) + FEWEST_INSTRUCTIONS
}

impl Job<'_> {
    fn compile_ir(&mut self, inputs: &[Input]) -> Result<()> {
        let (arena, tools, trace) = (self.arena, &self.options.instrumentation, &mut self.output.trace);
        let read = tools.timed("reader", trace, || comber_reader::link(inputs, arena, &Amdgcn));
        let mut module = read.map_err(|error| self.target.name_processor(error, self.options))?;
        tools.timed("inline", trace, || inline_and_prune(&mut module, arena, self.options.file_type))?;
        crate::lower::apply_float_options(&mut module, self.options);
        let functions = module.functions.into_iter().map(|func| (func, Origin::Ir)).collect();
        self.run(module.info, functions, None)
    }

    fn compile_mir(&mut self, source: &str) -> Result<()> {
        let (arena, file) = (self.arena, MirFile::parse(source)?);
        let (mut declarations, mut functions) = (text::read_declarations(&file, source)?, Vec::new());
        for document in &file.documents {
            let gpu = self.gpu(&declarations.0, Some(declarations.1[&document.name]))?;
            let (func, notes) = text::read_function(document, arena, &mut declarations, &gpu)?;
            functions.push((func, notes.map_or(Origin::Llvm(document), Origin::Own)));
        }
        if self.options.file_type.is_final() {
            declarations.0.make_definitions_final();
        }
        self.run(
            declarations.0,
            functions,
            Some(file.ir.map_or(String::new(), |ir| format!("--- |\n{}\n...\n", ir.trim_end()))),
        )
    }

    /// `preamble` is what goes before the functions if they end as MIR, where the input has said.
    fn run(
        &mut self,
        mut info: ModuleInfo,
        functions: Vec<(Function, Origin)>,
        preamble: Option<String>,
    ) -> Result<()> {
        info.triple = self.target.triple.clone();
        if let Some(version) = self.options.code_object_version {
            set_code_object_version(&mut info, version)?;
        }
        let (options, tools, plan) = (self.options, &self.options.instrumentation, stages::plan(self.options)?);
        let symbols: Vec<GlobalId> = functions.iter().map(|(func, _)| func.symbol).collect();
        let module_gpu = self.gpu(&info, symbols.first().copied())?;
        let mut mir = preamble
            .or_else(|| plan.gives_mir().then(|| text::print_stub(&symbols, &info, &module_gpu, &options.features)))
            .unwrap_or_default();
        let graph = CallGraph::new(&info, &functions.iter().map(|(func, _)| func).collect::<Vec<_>>());
        let is_parallel = options.parallel && is_worth_threads(functions.iter().map(|(func, _)| func.inst_count()));
        let compile = |(mut func, origin): (Function, Origin)| {
            let (loc, gpu, mut trace) = (info[func.symbol].loc, self.gpu(&info, Some(func.symbol))?, Trace::default());
            let mut cx = Context::new(gpu, &info, &func, options)?.within(&graph, &func);
            let done = origin.resume(&func, &mut cx)?;
            done.map(|_| check_kernel(&info, &func, &gpu, &module_gpu)).transpose()?;
            let done = stages::admit(&plan, &func, done, loc)?;
            match &origin {
                Origin::Own(notes) => stages::run_checked(&plan, notes.form, &mut func, &mut cx, &mut trace)?,
                _ => tools.run(plan.passes(), &mut func, &mut cx, &mut trace)?,
            }
            let product = match origin {
                _ if !plan.gives_mir() => {
                    Product::Code(Box::new(tools.timed("emit", &mut trace, || emit::emit_function(&func, &cx))?))
                }
                Origin::Llvm(document) => Product::Mir(text::print_foreign(&func, &cx, document)),
                _ => Product::Mir(text::print_document(&mut func, &cx, done.unwrap_or(""))),
            };
            Ok((product, trace))
        };
        // The first error in the module's order is the one reported, whichever thread met its own first.
        let products: Result<Vec<_>> = match is_parallel {
            true => functions.into_par_iter().map(compile).collect::<Vec<_>>().into_iter().collect(),
            false => functions.into_iter().map(compile).collect(),
        };
        let mut emitted = Vec::new();
        for (product, trace) in products? {
            self.output.trace.append(trace);
            match product {
                Product::Code(code) => emitted.push(*code),
                Product::Mir(text) => mir += &text,
            }
        }
        let write = || emit::write_module(emitted, &info, &module_gpu, options.file_type);
        (self.output.bytes, self.output.kernels) = if plan.gives_mir() {
            (mir.into_bytes(), Vec::new())
        } else {
            tools.timed("emit", &mut self.output.trace, write)?
        };
        Ok(())
    }

    fn gpu(&self, info: &ModuleInfo, function: Option<GlobalId>) -> Result<Gpu> {
        self.target.gpu(info, function, self.options)
    }
}

fn check_kernel(info: &ModuleInfo, func: &Function, own: &Gpu, module: &Gpu) -> Result<()> {
    let symbol = &info[func.symbol];
    let conv = info.signature(func).conv;
    let is_shader = Convention::of(conv).is_some_and(Convention::is_shader);
    if is_shader && info.triple.contains("amdhsa") {
        return Err(Error::unsupported(symbol.loc, format_args!("the shader `{}` under the HSA runtime", symbol.name)));
    } else if conv == CallingConv::Kernel && info.triple.contains("mesa3d") {
        return Err(Error::unsupported(symbol.loc, format_args!("the kernel `{}` under Mesa", symbol.name)));
    } else if !matches!(conv, CallingConv::Kernel | CallingConv::C) && !is_shader {
        return Err(Error::unsupported(symbol.loc, format_args!("the calling convention of `{}`", symbol.name)));
    }
    if own.0 != module.0 {
        return Err(Error::unsupported(
            symbol.loc,
            format_args!("`{}`, whose processor or features differ from the first function's,", symbol.name),
        ));
    }
    Ok(())
}
