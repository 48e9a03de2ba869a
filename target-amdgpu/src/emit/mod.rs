//! Turns finished functions into a file: [`emit_function`] for each, in any order, then [`write_module`].

mod code;
mod data;
mod descriptor;
mod metadata;
mod resources;
mod symbols;
mod totals;

use comber_amdgpu_mc::code_object::{self, Abi, Symbol, WriteError};
use comber_codegen::driver::FileType;
use comber_mir::{Error, Function, Global, GlobalId, Loc, ModuleInfo, Result, Scratch, Signature};

use self::totals::Totals;
use crate::context::Context;
use crate::info::gpu::Gpu;
use crate::info::kernel::Kernel;

pub(crate) use code::size_of;
pub use resources::{KernelResources, OccupancyLimit};

/// A function's bytes. Its relocations number symbols as the module numbers its globals.
pub(crate) struct Emitted {
    symbol: GlobalId,
    code: code::Code,
    kernel: Kernel,
}

pub(crate) fn emit_function(func: &Function, cx: Context, scratch: &Scratch) -> Result<Emitted> {
    Ok(Emitted { symbol: func.symbol, code: code::encode_function(func, &cx.gpu, scratch)?, kernel: cx.kernel })
}

/// The file that holds these functions and the module's variables, and what each kernel takes of the processor.
/// `info.triple` must be the triple in force.
pub(crate) fn write_module(
    functions: Vec<Emitted>,
    info: &ModuleInfo,
    gpu: &Gpu,
    file: FileType,
    scratch: &Scratch,
) -> Result<(Vec<u8>, Vec<KernelResources>)> {
    let all_totals = totals::sum(&functions, info, gpu, scratch)?;
    let mut defined = scratch.list_for(functions.len());
    let mut resources = Vec::new();
    for (function, totals) in functions.into_iter().zip(all_totals) {
        let mut kernel = None;
        if !function.kernel.is_callee {
            let (entry, own_resources) = describe_kernel(&function, &totals, info, gpu)?;
            kernel = Some(Box::new(entry));
            resources.push(own_resources);
        }
        let Emitted { symbol, code, .. } = function;
        let alignment = code_alignment(&info[symbol])?;
        let body = code_object::Function { code: code.bytes, relocations: code.relocations, kernel, alignment };
        defined.push((symbol, body));
    }
    let symbols = symbols::symbols(defined, info, file, scratch)?;
    let bytes = write_file(symbols, info, gpu, file)?;
    Ok((bytes, resources))
}

/// What the runtime is told of a kernel, and what the user is.
fn describe_kernel(
    function: &Emitted,
    totals: &Totals,
    info: &ModuleInfo,
    gpu: &Gpu,
) -> Result<(code_object::Kernel, KernelResources)> {
    totals::check(function, totals, info, gpu)?;
    let Emitted { symbol, code, kernel } = function;
    let signature = info[*symbol].signature().expect("a function has a signature");
    let mut descriptor = descriptor::describe(gpu, kernel, totals, code.bytes.len());
    let mut metadata = metadata::describe(info, signature, kernel);
    let resources = KernelResources::new(&info[*symbol].name, gpu, kernel, &descriptor, code.bytes.len());
    // Hardware has no limit on waves, so the descriptor asks for registers that the code does not use.
    metadata.vgpr_count = descriptor.next_free_vgpr;
    descriptor.next_free_vgpr = descriptor.next_free_vgpr.max(kernel.least_vgprs(gpu));
    Ok((code_object::Kernel { descriptor, metadata }, resources))
}

/// The alignment that a function asks for, or zero.
fn code_alignment(function: &Global) -> Result<u64> {
    const MOST: u64 = 1 << 16;
    let asked = function.signature().and_then(|signature| signature.attributes.get(Signature::ALIGN));
    let bytes = asked.and_then(|bytes| bytes.parse().ok()).unwrap_or(0);
    if bytes > MOST {
        return Err(Error::unsupported(function.loc, format_args!("code that is aligned to more than {MOST} bytes")));
    }
    Ok(bytes)
}

fn write_file(symbols: Vec<Symbol>, info: &ModuleInfo, gpu: &Gpu, file: FileType) -> Result<Vec<u8>> {
    if file.is_linked() && ["amdpal", "mesa3d"].iter().any(|system| info.triple.contains(system)) {
        return Err(Error::unsupported(Loc::NONE, format_args!("a linked code object for `{}`", info.triple)));
    }
    let mut module = code_object::Module::new(gpu.0, abi(info, gpu)?);
    module.symbols = symbols;
    let formats = info.named_metadata("llvm.printf.fmts").unwrap_or_default();
    module.printf = formats.iter().filter_map(|format| Some(format.items().first()?.string()?.to_owned())).collect();
    let written = match file {
        FileType::Binary | FileType::CodeObject => module.to_linked(),
        FileType::Relocatable => module.to_relocatable(),
        FileType::Assembly => module.to_assembly().map(String::into_bytes),
        FileType::Null => Ok(Vec::new()),
    };
    written.map_err(|error| locate(&error, info))
}

fn abi(info: &ModuleInfo, gpu: &Gpu) -> Result<Abi> {
    if !info.triple.contains("amdhsa") {
        return Ok(Abi::Bare);
    }
    // LLVM 17 and 18 write the second name.
    let version = info.flag("amdhsa_code_object_version").or_else(|| info.flag("amdgpu_code_object_version"));
    // The flag counts hundredths.
    match version.and_then(|version| version.int()) {
        Some(500) if gpu.facts().generic_version.is_some() => {
            Err(Error::new(Loc::NONE, format!("{} needs code object version 6, but this is 5", gpu.processor())))
        }
        Some(500) => Ok(Abi::HsaV5),
        Some(600) | None => Ok(Abi::HsaV6),
        Some(other) => Err(Error::unsupported(Loc::NONE, format_args!("code object version {}", other / 100))),
    }
}

fn locate(error: &WriteError, info: &ModuleInfo) -> Error {
    let name = match error {
        WriteError::Descriptor { kernel: name, .. }
        | WriteError::BadCode { function: name, .. }
        | WriteError::BadRelocation(name)
        | WriteError::BadSymbol(name)
        | WriteError::PredefinedName(name)
        | WriteError::Undefined(name)
        | WriteError::NotPositionIndependent(name) => name,
        WriteError::GenericTarget(_) => return Error::new(Loc::NONE, error.to_string()),
    };
    let culprit = info.globals.iter().find(|global| global.name == *name);
    Error::new(culprit.map_or(Loc::NONE, |global| global.loc), error.to_string())
}
