//! Turns finished functions into a file: [`emit_function`] for each, in any order, then [`write_module`].

mod code;
mod data;
mod descriptor;
mod metadata;
mod resources;
mod totals;

use comber_amdgpu_mc::code_object::{self, Abi, Binding, Definition, Relocation, Symbol, WriteError};
use comber_mir::{Error, Function, Global, GlobalId, Linkage, Loc, ModuleInfo, Result, Signature, Table, Visibility};

use crate::context::Context;
use crate::info::gpu::Gpu;
use crate::info::kernel::Kernel;
use comber_codegen::driver::FileType;

pub(crate) use code::size_of;
pub use resources::{KernelResources, OccupancyLimit};

/// A function's bytes. Its relocations number symbols as the module numbers its globals.
pub(crate) struct Emitted {
    symbol: GlobalId,
    code: code::Code,
    kernel: Kernel,
}

pub(crate) fn emit_function(func: &Function, cx: &Context) -> Result<Emitted> {
    Ok(Emitted { symbol: func.symbol, code: code::encode_function(func, &cx.gpu)?, kernel: cx.kernel.clone() })
}

/// The file that holds these functions and the module's variables, and what each kernel takes of the processor.
/// `info.triple` must be the triple in force.
pub(crate) fn write_module(
    functions: Vec<Emitted>,
    info: &ModuleInfo,
    gpu: &Gpu,
    file: FileType,
) -> Result<(Vec<u8>, Vec<KernelResources>)> {
    let (totals, mut defined, mut resources) = (totals::sum(&functions, info, gpu)?, Vec::new(), Vec::new());
    for (function, totals) in functions.into_iter().zip(totals) {
        let Emitted { symbol, code, kernel } = &function;
        let mut entry = None;
        if let Some(signature) = info[*symbol].signature().filter(|_| !kernel.is_callee) {
            totals::check(&function, &totals, info, gpu)?;
            let mut descriptor = descriptor::describe(gpu, kernel, &totals, code.bytes.len());
            let mut metadata = metadata::describe(info, signature, kernel);
            resources.push(KernelResources::new(&info[*symbol].name, gpu, kernel, &descriptor, code.bytes.len()));
            // Hardware has no limit on waves, so the descriptor asks for registers that the code does not use.
            metadata.vgpr_count = descriptor.next_free_vgpr;
            descriptor.next_free_vgpr = descriptor.next_free_vgpr.max(kernel.least_vgprs(gpu));
            entry = Some(Box::new(code_object::Kernel { descriptor, metadata }));
        }
        let Emitted { symbol, code, .. } = function;
        let alignment = code_alignment(&info[symbol])?;
        let function =
            code_object::Function { code: code.bytes, relocations: code.relocations, kernel: entry, alignment };
        defined.push((symbol, function));
    }
    Ok((write_file(symbols(defined, info, file)?, info, gpu, file)?, resources))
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

/// A linker gathers these, and those whose names go on from them after a dot, so only their contents matter.
const STANDARD_SECTIONS: [&str; 4] = [".text", ".rodata", ".data", ".bss"];

fn check_section(global: &Global) -> Result<()> {
    let Some(section) = global.section() else { return Ok(()) };
    let is_part_of =
        |standard| section.strip_prefix(standard).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'));
    if section.is_empty() || STANDARD_SECTIONS.into_iter().any(is_part_of) {
        return Ok(());
    }
    Err(Error::unsupported(global.loc, format_args!("the section `{section}` of `{}`", global.name)))
}

fn write_file(symbols: Vec<Symbol>, info: &ModuleInfo, gpu: &Gpu, file: FileType) -> Result<Vec<u8>> {
    if file.is_linked() && ["amdpal", "mesa3d"].iter().any(|system| info.triple.contains(system)) {
        return Err(Error::unsupported(Loc::NONE, format_args!("a linked code object for `{}`", info.triple)));
    }
    let mut module = code_object::Module::new(gpu.0, abi(info)?);
    module.symbols = symbols;
    let formats = info.named_metadata("llvm.printf.fmts").unwrap_or_default();
    module.printf = formats.iter().filter_map(|format| Some(format.items().first()?.string()?.to_owned())).collect();
    match file {
        FileType::Binary | FileType::CodeObject => module.to_linked(),
        FileType::Relocatable => module.to_relocatable(),
        FileType::Assembly => module.to_assembly().map(String::into_bytes),
        FileType::Null => Ok(Vec::new()),
    }
    .map_err(|error| locate(&error, info))
}

fn abi(info: &ModuleInfo) -> Result<Abi> {
    if !info.triple.contains("amdhsa") {
        return Ok(Abi::Bare);
    }
    // LLVM 17 and 18 write the second name.
    let version = info.flag("amdhsa_code_object_version").or_else(|| info.flag("amdgpu_code_object_version"));
    match version.and_then(|version| version.int()) {
        Some(500) => Ok(Abi::HsaV5),
        Some(600) | None => Ok(Abi::HsaV6),
        Some(other) => Err(Error::unsupported(Loc::NONE, format_args!("code object version {}", other / 100))),
    }
}

fn locate(error: &WriteError, info: &ModuleInfo) -> Error {
    let culprit = match error {
        WriteError::Descriptor { kernel: name, .. }
        | WriteError::BadCode { function: name, .. }
        | WriteError::BadRelocation(name)
        | WriteError::BadSymbol(name)
        | WriteError::PredefinedName(name)
        | WriteError::Undefined(name)
        | WriteError::NotPositionIndependent(name) => info.globals.iter().find(|global| global.name == *name),
        WriteError::Elf(_) => None,
    };
    Error::new(culprit.map_or(Loc::NONE, |global| global.loc), error.to_string())
}

/// The functions, the variables that other objects can see, and whatever those refer to.
fn symbols(
    functions: Vec<(GlobalId, code_object::Function)>,
    info: &ModuleInfo,
    file: FileType,
) -> Result<Vec<Symbol>> {
    let mut listed = Listed { order: Vec::new(), indices: Table::new(None) };
    let mut symbols = Vec::new();
    for (id, function) in functions {
        listed.index_of(id);
        symbols.push(symbol(info, id, Definition::Function(function)));
    }
    for (id, _) in (0..).zip(&info.globals).filter(|(_, global)| data::is_exported(global)) {
        listed.index_of(GlobalId(id));
    }
    let mut next = 0;
    while let Some(&id) = listed.order.get(next) {
        if next == symbols.len() {
            symbols.push(symbol(info, id, data::define(info, &info[id], file)?));
        }
        if symbols[next].definition != Definition::External {
            check_section(&info[id])?;
        }
        for Relocation { reference, .. } in relocations(&mut symbols[next].definition) {
            reference.symbol = listed.index_of(GlobalId(reference.symbol));
        }
        next += 1;
    }
    Ok(symbols)
}

/// The globals that get a symbol.
struct Listed {
    order: Vec<GlobalId>,
    indices: Table<GlobalId, Option<u32>>,
}

impl Listed {
    fn index_of(&mut self, id: GlobalId) -> u32 {
        *self.indices[id].get_or_insert_with(|| {
            self.order.push(id);
            self.order.len() as u32 - 1
        })
    }
}

fn relocations(definition: &mut Definition) -> &mut [Relocation] {
    match definition {
        Definition::External => &mut [],
        Definition::Function(function) => &mut function.relocations,
        Definition::Data(data) => &mut data.relocations,
    }
}

fn symbol(info: &ModuleInfo, id: GlobalId, definition: Definition) -> Symbol {
    let Global { linkage, visibility, .. } = &info[id];
    Symbol {
        name: info.symbol_name(id).into_owned(),
        binding: match linkage {
            Linkage::Weak => Binding::Weak,
            Linkage::Internal if definition != Definition::External => Binding::Local,
            Linkage::Internal | Linkage::External => Binding::Global,
        },
        visibility: match visibility {
            Visibility::Default => code_object::Visibility::Default,
            Visibility::Hidden => code_object::Visibility::Hidden,
            Visibility::Protected => code_object::Visibility::Protected,
        },
        definition,
    }
}
