//! The whole job: from the text of a module to a file.

use comber_amdgpu_mc::Subtarget;
use comber_codegen::pipeline::Trace;
use comber_mir::{Arena, CallingConv, Error, Function, Loc, Module, ModuleInfo, Result};

use crate::context::Context;
use crate::gpu::Gpu;
use crate::intrinsics::Amdgcn;
use crate::pipeline::{Stage, passes};
use crate::{KernelResources, Options, Stop, emit, text};

const DEFAULT_TRIPLE: &str = "amdgcn-amd-amdhsa";

#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Output {
    /// The file that the options ask for; MIR text, if they stop the pipeline.
    pub bytes: Vec<u8>,
    /// In the order of the module. Empty if the pipeline was stopped.
    pub kernels: Vec<KernelResources>,
    pub trace: Trace,
}

/// Compiles the kernels of a module of LLVM IR. [`Loc::line_and_column`] places an error in `source`.
pub fn compile(source: &str, options: &Options) -> Result<Output> {
    let (arena, mut output, tools) = (Arena::new(), Output::default(), &options.instrumentation);
    let triple = choose_triple(source, options)?;
    let stages = chosen_stages(options)?;
    let mut module = tools.timed("reader", &mut output.trace, || comber_reader::read(source, &arena, &Amdgcn))?;
    let module_cpu = processor_in_triple(&triple).or_else(|| processor_in_triple(&module.info.triple));
    module.info.triple = if triple.starts_with("amdgcn") { triple } else { DEFAULT_TRIPLE.to_owned() };
    tools.timed("inline", &mut output.trace, || comber_codegen::opt::inline_calls(&mut module))?;

    let Module { info, functions } = module;
    let gpu = choose_gpu(&info, functions.first(), module_cpu.as_deref(), options)?;
    let (mut emitted, mut documents) = (Vec::new(), Vec::new());
    for mut func in functions {
        let own = choose_gpu(&info, Some(&func), module_cpu.as_deref(), options)?;
        check_kernel(&info, &func, &own, &gpu)?;
        let mut cx = Context::new(own, &info, &func, options)?;
        tools.run(stages.iter().map(|(_, pass)| pass), &mut func, &mut cx, &mut output.trace)?;
        match options.stop {
            Some(_) => documents.push(text::print_document(&mut func, &cx)),
            None => emitted.push(tools.timed("emit", &mut output.trace, || emit::emit_function(&func, &cx))?),
        }
    }
    output.kernels = emitted.iter().map(|kernel| kernel.resources.clone()).collect();
    output.bytes = match options.stop {
        Some(_) => text::print_module(&documents, &info, &gpu).into_bytes(),
        None => {
            tools.timed("emit", &mut output.trace, || emit::write_module(emitted, &info, &gpu, options.file_type))?
        }
    };
    Ok(output)
}

fn choose_triple(source: &str, options: &Options) -> Result<String> {
    let named = comber_reader::triple(source).filter(|triple| !triple.is_empty());
    let triple = options.triple.as_deref().or(named).unwrap_or(DEFAULT_TRIPLE);
    let is_other_os = triple.split('-').any(|part| matches!(part, "amdpal" | "mesa3d"));
    if is_other_os || !triple.starts_with("amdgcn") && !triple.starts_with("amdgpu") {
        let loc = named.filter(|_| options.triple.is_none()).and_then(|triple| source.find(triple));
        return Err(Error::unsupported(
            loc.map_or(Loc::NONE, |at| Loc(at as u32)),
            format_args!("the target triple `{triple}`"),
        ));
    }
    Ok(triple.to_owned())
}

/// From LLVM 24, a triple such as `amdgpu9.42-amd-amdhsa` names the processor.
fn processor_in_triple(triple: &str) -> Option<String> {
    let version = triple.strip_prefix("amdgpu")?.split('-').next().filter(|version| !version.is_empty())?;
    Some(format!("gfx{}", version.replace('.', "")))
}

/// The options win over the function's attributes, and those over the triple.
fn choose_gpu(info: &ModuleInfo, func: Option<&Function>, module_cpu: Option<&str>, options: &Options) -> Result<Gpu> {
    let attribute = |key: &str| info.signature(func?).attributes.get(key);
    let loc = func.map_or(Loc::NONE, |func| info[func.symbol].loc);
    let own_cpu = attribute("target-cpu").or(module_cpu);
    let cpu = options
        .cpu
        .as_deref()
        .or(own_cpu)
        .ok_or_else(|| Error::new(loc, "the module names no processor; choose one, such as gfx942"))?;
    let subtarget: Subtarget = cpu
        .parse()
        .map_err(|error| Error::new(if options.cpu.is_some() { Loc::NONE } else { loc }, format!("{error}")))?;
    // Features that were written for another generation mean nothing here.
    let is_akin =
        own_cpu.is_none_or(|own| own.parse::<Subtarget>().is_ok_and(|own| own.generation() == subtarget.generation()));
    let own_features = attribute("target-features").filter(|_| is_akin).unwrap_or("");
    let subtarget = subtarget.with_features(own_features).map_err(|error| Error::new(loc, error.to_string()))?;
    subtarget.with_features(&options.features).map(Gpu).map_err(|error| Error::new(Loc::NONE, error.to_string()))
}

fn check_kernel(info: &ModuleInfo, func: &Function, own: &Gpu, module: &Gpu) -> Result<()> {
    let symbol = &info[func.symbol];
    if info.signature(func).conv != CallingConv::Kernel {
        return Err(Error::unsupported(symbol.loc, format_args!("the calling convention of `{}`", symbol.name)));
    }
    if own.0 != module.0 {
        return Err(Error::unsupported(
            symbol.loc,
            format_args!("`{}`, whose processor or features differ from the first kernel's,", symbol.name),
        ));
    }
    Ok(())
}

/// The passes of the chosen level, up to where the options stop.
fn chosen_stages<'m>(options: &Options) -> Result<Vec<Stage<'m>>> {
    let mut stages = passes();
    if let Some(stop @ (Stop::Before(name) | Stop::After(name))) = &options.stop {
        let index = stages.iter().position(|(_, pass)| pass.name == name).ok_or_else(|| {
            let names: Vec<&str> = stages.iter().map(|(_, pass)| pass.name).collect();
            Error::new(Loc::NONE, format!("there is no pass `{name}`; the passes are {}", names.join(", ")))
        })?;
        stages.truncate(index + usize::from(matches!(stop, Stop::After(_))));
    }
    stages.retain(|&(level, _)| level <= options.opt_level);
    Ok(stages)
}
