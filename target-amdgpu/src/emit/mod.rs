//! Turns finished functions into a file: [`emit_function`] for each, in any order, then [`write_module`].

mod code;
mod data;
mod descriptor;
mod metadata;
mod resources;

use comber_amdgpu_mc::code_object::{self, Abi, Binding, Definition, Relocation, Symbol, WriteError};
use comber_mir::{Error, Function, Global, GlobalId, Linkage, Loc, ModuleInfo, Result, Table, Visibility};

use crate::FileType;
use crate::context::Context;
use crate::gpu::Gpu;

pub(crate) use code::size_of;
pub use resources::{KernelResources, OccupancyLimit};

/// A kernel's bytes. Its relocations number symbols as the module numbers its globals.
pub(crate) struct Emitted {
    symbol: GlobalId,
    function: code_object::Function,
    pub resources: KernelResources,
}

pub(crate) fn emit_function(func: &Function, cx: &Context) -> Result<Emitted> {
    let code = code::encode_function(func, &cx.gpu)?;
    let descriptor = descriptor::describe(&cx.gpu, &cx.kernel, &code);
    let metadata = metadata::describe(cx.info, cx.info.signature(func), &cx.kernel);
    let resources = KernelResources::new(&cx.info[func.symbol].name, cx, &descriptor, code.bytes.len());
    let kernel = Some(Box::new(code_object::Kernel { descriptor, metadata }));
    let function = code_object::Function { code: code.bytes, relocations: code.relocations, kernel };
    Ok(Emitted { symbol: func.symbol, function, resources })
}

/// The file that holds these kernels and the module's variables. `info.triple` must be the triple in force.
pub(crate) fn write_module(kernels: Vec<Emitted>, info: &ModuleInfo, gpu: &Gpu, file: FileType) -> Result<Vec<u8>> {
    let mut module = code_object::Module::new(gpu.0, abi(info)?);
    module.symbols = symbols(kernels, info)?;
    let formats = info.named_metadata("llvm.printf.fmts").unwrap_or_default();
    module.printf = formats.iter().filter_map(|format| Some(format.items().first()?.string()?.to_owned())).collect();
    match file {
        FileType::CodeObject => module.to_linked(),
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
    match info.flag("amdhsa_code_object_version").and_then(|version| version.int()) {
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
        | WriteError::Undefined(name)
        | WriteError::NotPositionIndependent(name) => info.globals.iter().find(|global| global.name == *name),
        WriteError::Elf(_) => None,
    };
    Error::new(culprit.map_or(Loc::NONE, |global| global.loc), error.to_string())
}

/// The kernels, the variables that other objects can see, and whatever those refer to.
fn symbols(kernels: Vec<Emitted>, info: &ModuleInfo) -> Result<Vec<Symbol>> {
    let mut listed = Listed { order: Vec::new(), indices: Table::new(None) };
    let mut symbols = Vec::new();
    for kernel in kernels {
        listed.index_of(kernel.symbol);
        symbols.push(symbol(info, kernel.symbol, Definition::Function(kernel.function)));
    }
    for (id, _) in (0..).zip(&info.globals).filter(|(_, global)| data::is_exported(global)) {
        listed.index_of(GlobalId(id));
    }
    let mut next = 0;
    while let Some(&id) = listed.order.get(next) {
        if next == symbols.len() {
            symbols.push(symbol(info, id, data::define(info, &info[id])?));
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
