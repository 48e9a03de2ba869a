//! Code objects: writing them from a [`Module`], and reading linked ones as a [`CodeObject`].
//! [`assemble`] makes them from text, and [`disassemble`] turns them back into it.
//!
//! The formats are those of LLVM's `AMDGPUUsage` document, code object versions 4 to 6.

mod assembler;
mod assembly;
mod descriptor;
mod disassembler;
mod document;
mod elf;
mod image;
mod link;
mod metadata;
mod names;
mod read;
mod unlink;

pub use assembler::{Assembled, AssemblyError, Halves, Product, assemble, assemble_with};
pub use descriptor::KernelDescriptor;
pub use disassembler::disassemble;
pub use metadata::{Access, AddressSpace, Argument, KernelMetadata, ValueKind};
pub use read::{CodeObject, LoadedKernel, LoadedSymbol, ReadError, Segment};

use crate::inst::SymbolRef;
use crate::subtarget::Subtarget;

/// Everything that goes into one object. A [`SymbolRef`] refers to a symbol by its index here.
#[derive(Clone, Debug, PartialEq)]
pub struct Module {
    pub subtarget: Subtarget,
    pub abi: Abi,
    pub symbols: Vec<Symbol>,
    /// The entries of `amdhsa.printf`.
    pub printf: Vec<String>,
}

/// The environment that an object is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Abi {
    /// `amdgcn-amd-amdhsa`, code object version 4.
    HsaV4,
    /// `amdgcn-amd-amdhsa`, code object version 5.
    HsaV5,
    /// `amdgcn-amd-amdhsa`, code object version 6.
    HsaV6,
    /// `amdgcn--`: no descriptors, metadata or padding.
    Bare,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Symbol {
    pub name: String,
    pub binding: Binding,
    pub visibility: Visibility,
    pub definition: Definition,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Binding {
    Local,
    Global,
    Weak,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Visibility {
    Default,
    Hidden,
    Protected,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Definition {
    /// Another object defines the symbol.
    External,
    Function(Function),
    Data(Data),
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Function {
    /// The encoded instructions, with their branches patched. A kernel that preloads arguments has both its entries here.
    pub code: Vec<u8>,
    pub relocations: Vec<Relocation>,
    pub kernel: Option<Box<Kernel>>,
    /// A power of two, or zero. Its code is aligned to this, and at least as hardware needs.
    pub alignment: u64,
}

/// What makes a function a kernel.
#[derive(Clone, Debug, PartialEq)]
pub struct Kernel {
    pub descriptor: KernelDescriptor,
    /// The writer fills in the names, and every size and count that the descriptor also gives.
    pub metadata: KernelMetadata,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Data {
    pub contents: Contents,
    /// A power of two.
    pub alignment: u64,
    pub relocations: Vec<Relocation>,
}

/// A variable's initial value, which also decides its section.
#[derive(Clone, Debug, PartialEq)]
pub enum Contents {
    /// In `.rodata`; in `.data` if it holds addresses, which the loader must write.
    Constant(Vec<u8>),
    /// In `.data`.
    Writable(Vec<u8>),
    /// This many zero bytes, in `.bss`.
    Zeroed(u64),
}

/// A place in a function or variable that depends on a symbol's address.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Relocation {
    /// From the start of the function or variable.
    pub offset: usize,
    pub reference: SymbolRef,
}

/// Why a module cannot be written.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum WriteError {
    #[error("kernel `{kernel}`: {field} cannot be {value} on this processor")]
    Descriptor { kernel: String, field: &'static str, value: u32 },
    #[error("`{0}` has a relocation outside it, or one that refers to no symbol")]
    BadRelocation(String),
    #[error("`{0}` has an empty or repeated name, a NUL in its name, or an alignment that is no power of two")]
    BadSymbol(String),
    #[error("assembly cannot have a symbol `{0}`, since that name means something else there")]
    PredefinedName(String),
    #[error("undefined symbol `{0}`")]
    Undefined(String),
    #[error("the address of `{0}` is not known until the code object is loaded, so code cannot hold it")]
    NotPositionIndependent(String),
    #[error("function `{function}` has no instruction at offset {offset}")]
    BadCode { function: String, offset: usize },
    #[error("cannot write ELF: {0}")]
    Elf(String),
}

impl Abi {
    /// The HSA runtime's, for this version of the code object.
    pub fn hsa(version: u8) -> Option<Abi> {
        [Abi::HsaV4, Abi::HsaV5, Abi::HsaV6].into_iter().find(|abi| abi.version() == Some(version))
    }

    /// The version of the code object, if it is one.
    fn version(self) -> Option<u8> {
        match self {
            Abi::HsaV4 => Some(4),
            Abi::HsaV5 => Some(5),
            Abi::HsaV6 => Some(6),
            Abi::Bare => None,
        }
    }

    /// The triple and the target id.
    fn target(self, subtarget: &Subtarget) -> String {
        let triple = if self == Abi::Bare { "amdgcn-unknown-unknown" } else { "amdgcn-amd-amdhsa" };
        format!("{triple}--{subtarget}")
    }
}

impl Module {
    pub fn new(subtarget: Subtarget, abi: Abi) -> Module {
        Module { subtarget, abi, symbols: Vec::new(), printf: Vec::new() }
    }

    /// An object for a linker.
    pub fn to_relocatable(&self) -> Result<Vec<u8>, WriteError> {
        elf::write(image::Image::new(self)?, &self.subtarget, self.abi, false)
    }

    /// A code object that a ROCm runtime can load.
    pub fn to_linked(&self) -> Result<Vec<u8>, WriteError> {
        elf::write(image::Image::new(self)?, &self.subtarget, self.abi, true)
    }

    /// Assembly that gives the same object. Functions are disassembled, so the text shows what the bytes say.
    pub fn to_assembly(&self) -> Result<String, WriteError> {
        assembly::write(self)
    }

    /// The triple and the target id.
    fn target(&self) -> String {
        self.abi.target(&self.subtarget)
    }

    /// The kernels that get a descriptor and metadata, with their symbols' indices.
    fn kernels(&self) -> impl Iterator<Item = (usize, &Symbol, &Kernel)> {
        self.symbols.iter().enumerate().filter_map(|(index, symbol)| match &symbol.definition {
            Definition::Function(Function { kernel: Some(kernel), .. }) if self.abi != Abi::Bare => {
                Some((index, symbol, &**kernel))
            }
            _ => None,
        })
    }
}
