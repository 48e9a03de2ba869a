//! AMDGPU's part in each of the driver's steps.

use std::sync::Mutex;

use comber_codegen::driver::{Backend, Options};
use comber_codegen::pipeline::{History, PassContext, Plan, Trace};
use comber_mir::text::{Document, MirFile};
use comber_mir::{Arena, CallingConv, Error, Function, G, GlobalId, Module, ModuleInfo, Result, Scratch};
use comber_reader::{Input, Roots};
use rayon::prelude::*;

use super::form::Form;
use super::inline::inline_and_prune;
use super::mir_file::{self, Notes};
use super::passes::passes;
use super::target::{Target, set_code_object_version, state_same_subtarget};
use crate::abi::CallGraph;
use crate::context::{Context, ScheduleLog};
use crate::emit::{self, Emitted, KernelResources};
use crate::info::calling_conv::Convention;
use crate::info::gpu::Gpu;
use crate::intrinsics::Amdgcn;
use crate::llvm_mir;
use crate::lower::apply_float_options;

/// The instructions that other threads must get. Each thread starts with cold memory, which costs about as much as
/// compiling a few hundred, so this keeps what they add to the total time small.
const WORK_FOR_THREADS: usize = 10_000;

/// One compile.
pub(super) struct Job<'j> {
    pub target: Target,
    pub options: &'j Options,
    pub schedule_log: Option<&'j ScheduleLog>,
}

/// Where a function comes from.
enum Origin<'a> {
    Ir,
    /// comber's MIR, with these notes.
    Own(Notes<'a>),
    /// This document of LLVM's MIR.
    Llvm(&'a Document<'a>),
}

/// A module before the passes.
pub(super) struct Program<'a> {
    info: ModuleInfo,
    functions: Vec<(Function<'a>, Origin<'a>)>,
    /// What goes before the functions in a MIR file, if the input was one.
    preamble: Option<String>,
}

/// A module after the passes.
pub(super) struct Compiled {
    info: ModuleInfo,
    gpu: Gpu,
    /// The functions' code, unless the options ask for MIR.
    code: Vec<Emitted>,
    /// The whole MIR file, if the options ask for that.
    mir: String,
}

/// What comes of one function.
#[expect(clippy::large_enum_variant, reason = "the large one is the usual one")]
enum Product {
    Code(Emitted),
    Mir(String),
}

/// What the functions of a module share while they are compiled.
struct Shared<'m> {
    info: &'m ModuleInfo,
    /// The first function, whose subtarget is the module's.
    first: Option<GlobalId>,
    gpu: Gpu,
    graph: &'m CallGraph,
    plan: Plan<'m, Context<'m>>,
}

impl Backend for Job<'_> {
    type Program<'a> = Program<'a>;
    type Compiled<'a> = Compiled;
    type Resources = KernelResources;

    fn link<'a>(&self, inputs: &[Input], arena: &'a Arena, scratch: &mut Scratch) -> Result<Module<'a>> {
        let module = comber_reader::link_in(inputs, Roots::Exported, arena, &Amdgcn, scratch);
        module.map_err(|error| self.target.name_processor(error, self.options))
    }

    fn prepare<'a>(&self, mut module: Module<'a>, arena: &'a Arena) -> Result<Program<'a>> {
        inline_and_prune(&mut module, arena, self.options.file_type)?;
        apply_float_options(&mut module, self.options);
        let functions = module.functions.into_iter().map(|func| (func, Origin::Ir)).collect();
        Ok(Program { info: module.info, functions, preamble: None })
    }

    fn read_mir<'a>(&self, file: &'a MirFile, source: &str, arena: &'a Arena) -> Result<Program<'a>> {
        let (mut info, symbols) = comber_reader::read_mir_declarations(file, source, &Amdgcn)?;
        let mut functions = Vec::new();
        for document in &file.documents {
            let gpu = self.target.gpu(&info, Some(symbols[&document.name]), self.options)?;
            let (func, notes) = mir_file::read_function(document, arena, &mut info, &symbols, &gpu)?;
            let origin = match notes {
                Some(notes) => Origin::Own(notes),
                None => Origin::Llvm(document),
            };
            functions.push((func, origin));
        }
        if self.options.file_type.is_final() {
            info.make_definitions_final();
        }
        let preamble = file.ir.map_or(String::new(), |ir| format!("--- |\n{}\n...\n", ir.trim_end()));
        Ok(Program { info, functions, preamble: Some(preamble) })
    }

    fn run_passes<'a>(
        &self,
        program: Self::Program<'a>,
        scratch: &mut Scratch,
        trace: &mut Trace,
    ) -> Result<Self::Compiled<'a>> {
        let Program { mut info, functions, preamble } = program;
        info.triple = self.target.triple.clone();
        if let Some(version) = self.options.code_object_version {
            set_code_object_version(&mut info, version)?;
        }
        let own = functions.iter().filter(|(_, origin)| !matches!(origin, Origin::Llvm(_)));
        let graph = CallGraph::new(&info, &scratch.collect(own.map(|(func, _)| func)));
        let plan = self.plan()?;
        let first = functions.first().map(|(func, _)| func.symbol);
        let gpu = self.target.gpu(&info, first, self.options)?;
        let shared = Shared { info: &info, first, gpu, graph: &graph, plan };

        let symbols: Vec<GlobalId> =
            if self.options.gives_mir() { functions.iter().map(|(func, _)| func.symbol).collect() } else { Vec::new() };
        let mut code = Vec::with_capacity(functions.len());
        let mut documents = String::new();
        let mut keep = |(product, own_trace)| {
            trace.append(own_trace);
            match product {
                Product::Code(emitted) => code.push(emitted),
                Product::Mir(text) => documents += &text,
            }
        };
        if self.options.parallel && is_worth_threads(&functions) {
            // The first error in the module's order is the one reported, whichever thread met its own first.
            for outcome in self.compile_in_parallel(&shared, functions) {
                keep(outcome?);
            }
        } else {
            for (func, origin) in functions {
                keep(self.compile_function(&shared, func, origin, scratch)?);
            }
        }

        let head = match preamble {
            Some(preamble) => preamble,
            None if self.options.gives_mir() => mir_file::print_stub(&symbols, &info, &gpu, &self.options.features),
            None => String::new(),
        };
        Ok(Compiled { info, gpu, code, mir: head + &documents })
    }

    fn print_mir(&self, compiled: Compiled) -> String {
        compiled.mir
    }

    fn write_file(&self, compiled: Compiled, scratch: &Scratch) -> Result<(Vec<u8>, Vec<KernelResources>)> {
        emit::write_module(compiled.code, &compiled.info, &compiled.gpu, self.options.file_type, scratch)
    }
}

impl Job<'_> {
    fn plan<'m>(&'m self) -> Result<Plan<'m, Context<'m>>> {
        let mut plan = Plan::new(passes(), self.options)?;
        for name in &self.options.skipped_passes {
            plan.skip(name)?;
        }
        Ok(plan)
    }

    fn compile_in_parallel<'m>(
        &'m self,
        shared: &Shared<'m>,
        functions: Vec<(Function, Origin)>,
    ) -> Vec<Result<(Product, Trace)>> {
        // A function takes the scratch that another has left, so there are no more of them than threads.
        let idle: Mutex<Vec<Scratch>> = Mutex::default();
        let lock = || idle.lock().expect("nothing panics while it holds the lock");
        let compile = |(func, origin)| {
            let mut scratch = lock().pop().unwrap_or_default();
            let outcome = self.compile_function(shared, func, origin, &mut scratch);
            lock().push(scratch);
            outcome
        };
        functions.into_par_iter().map(compile).collect()
    }

    /// Each function's new operands go in the same memory, so a module needs no more than its largest function does.
    fn compile_function<'m>(
        &'m self,
        shared: &Shared<'m>,
        func: Function,
        origin: Origin,
        scratch: &mut Scratch,
    ) -> Result<(Product, Trace)> {
        let mut arena: Arena = scratch.take_spare();
        let outcome = self.run_plan(shared, func.continued_in(&arena), origin, scratch);
        arena.reset();
        scratch.put_spare(arena);
        outcome
    }

    fn run_plan<'m>(
        &'m self,
        shared: &Shared<'m>,
        mut func: Function,
        origin: Origin,
        scratch: &mut Scratch,
    ) -> Result<(Product, Trace)> {
        let info = shared.info;
        let is_like_first = shared.first.is_some_and(|first| state_same_subtarget(info, first, func.symbol));
        let gpu = if is_like_first { shared.gpu } else { self.target.gpu(info, Some(func.symbol), self.options)? };
        let mut cx = Context::new(gpu, info, &func, self.options)?.within(shared.graph, &func);
        cx.schedule_log = self.schedule_log;
        let history = origin.restore(&func, &mut cx)?;
        if history != History::FromLlvm {
            check_function(info, &func, &gpu, &shared.gpu)?;
        }
        let mut trace = Trace::default();
        let loc = info[func.symbol].loc;
        let done = shared.plan.run(&mut func, &mut cx, history, loc, scratch, &mut trace)?;
        let product = if !self.options.gives_mir() {
            scratch.reset();
            let emit = || emit::emit_function(&func, cx, scratch);
            Product::Code(self.options.instrumentation.timed("emit", &mut trace, emit)?)
        } else if let Origin::Llvm(document) = origin {
            Product::Mir(mir_file::to_text(|out| llvm_mir::write_document(&func, &cx, document, out)))
        } else {
            Product::Mir(mir_file::print_document(&mut func, &cx, done))
        };
        Ok((product, trace))
    }
}

impl<'a> Origin<'a> {
    /// Gives the context what the function's text says of it.
    fn restore(&self, func: &Function, cx: &mut Context) -> Result<History<'a>> {
        match self {
            Origin::Ir => Ok(History::FromIr),
            Origin::Own(notes) => {
                let loc = cx.info[func.symbol].loc;
                let parameters = cx.info.signature(func).params.len();
                let bad_note = |note| Error::new(loc, format!("bad note `{note}`"));
                notes.restore(&cx.gpu, parameters, &mut cx.kernel).map_err(bad_note)?;
                let has_call = func.all_insts().any(|inst| func[inst].opcode == G::Call);
                if has_call && notes.form >= Form::CallsLowered && !cx.kernel.stack.makes_calls {
                    return Err(Error::new(loc, "a lowered call needs the note `makes-calls 1`"));
                }
                Ok(History::Resumed { done: notes.done })
            }
            Origin::Llvm(document) => {
                llvm_mir::adopt_function_info(document, &mut cx.kernel);
                if cx.options.instrumentation.verify {
                    cx.verify(func)?;
                }
                Ok(History::FromLlvm)
            }
        }
    }
}

/// Whether the functions besides the largest are enough work.
fn is_worth_threads(functions: &[(Function, Origin)]) -> bool {
    let total: usize = functions.iter().map(|(func, _)| func.inst_count()).sum();
    let largest = functions.iter().map(|(func, _)| func.inst_count()).max().unwrap_or(0);
    total - largest >= WORK_FOR_THREADS
}

/// Checks that a function's convention suits the triple, and that its subtarget is the module's.
fn check_function(info: &ModuleInfo, func: &Function, own: &Gpu, module: &Gpu) -> Result<()> {
    let symbol = &info[func.symbol];
    let name = &symbol.name;
    let conv = info.signature(func).conv;
    let is_shader = Convention::of(conv).is_some_and(Convention::is_shader);
    let unsupported = if is_shader && info.triple.contains("amdhsa") {
        format!("the shader `{name}` under the HSA runtime")
    } else if conv == CallingConv::Kernel && info.triple.contains("mesa3d") {
        format!("the kernel `{name}` under Mesa")
    } else if !is_shader && !matches!(conv, CallingConv::Kernel | CallingConv::C) {
        format!("the calling convention of `{name}`")
    } else if own.0 != module.0 {
        format!("`{name}`, whose processor or features differ from the first function's,")
    } else {
        return Ok(());
    };
    Err(Error::unsupported(symbol.loc, unsupported))
}
