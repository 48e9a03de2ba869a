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
mod recover;
mod unlink;

pub use assembler::{Assembled, AssemblyError, Halves, Product, assemble, assemble_with};
pub use descriptor::KernelDescriptor;
pub use disassembler::disassemble;
pub use metadata::{Access, AddressSpace, Argument, KernelMetadata, ValueKind};
pub use read::{CodeObject, LoadedKernel, LoadedSymbol, ReadError, Segment};

use std::fmt::Write;

use crate::inst::SymbolRef;
use crate::processor::Processor;
use crate::subtarget::Subtarget;

/// No triple with its target id has more bytes than this.
const LONGEST_TARGET: usize = 64;

/// Everything that goes into one object. A [`SymbolRef`] refers to a symbol by its index here.
#[derive(Clone, Debug, PartialEq)]
pub struct Module {
    /// The processor and the settings that the code is for.
    pub subtarget: Subtarget,
    /// The environment that the object is for.
    pub abi: Abi,
    /// The functions and variables that it defines or refers to.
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

/// A function or a variable.
#[derive(Clone, Debug, PartialEq)]
pub struct Symbol {
    /// Its name in the symbol table.
    pub name: String,
    /// How a linker treats it.
    pub binding: Binding,
    /// How a loader treats it.
    pub visibility: Visibility,
    /// What it stands for.
    pub definition: Definition,
}

/// How a linker treats a symbol.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Binding {
    /// Only this object can refer to it.
    Local,
    /// Other objects can refer to it.
    Global,
    /// Other objects can refer to it, and a global symbol of the same name replaces it.
    Weak,
}

/// How a loader treats a symbol that is not local.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Visibility {
    /// Other code objects can see it, and replace it.
    Default,
    /// Other code objects cannot see it.
    Hidden,
    /// Other code objects can see it, but not replace it.
    Protected,
}

/// What a symbol stands for.
#[derive(Clone, Debug, PartialEq)]
pub enum Definition {
    /// Another object defines the symbol.
    External,
    /// Code.
    Function(Function),
    /// A variable.
    Data(Data),
}

/// The code of a function or a kernel.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Function {
    /// The encoded instructions, with their branches patched. A kernel that preloads arguments has both its entries here.
    pub code: Vec<u8>,
    /// The literals that depend on symbols.
    pub relocations: Vec<Relocation>,
    /// What makes it a kernel, if it is one.
    pub kernel: Option<Box<Kernel>>,
    /// A power of two, or zero. Its code is aligned to this, and at least as hardware needs.
    pub alignment: u64,
}

/// What makes a function a kernel.
#[derive(Clone, Debug, PartialEq)]
pub struct Kernel {
    /// Its resources, inputs and modes.
    pub descriptor: KernelDescriptor,
    /// The writer fills in the names, and every size and count that the descriptor also gives.
    pub metadata: KernelMetadata,
}

/// A variable.
#[derive(Clone, Debug, PartialEq)]
pub struct Data {
    /// Its initial value.
    pub contents: Contents,
    /// A power of two.
    pub alignment: u64,
    /// The places in it that hold addresses.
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
    /// What belongs there.
    pub reference: SymbolRef,
}

/// Why a module cannot be written.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum WriteError {
    /// A field of a kernel descriptor is out of range.
    #[error("kernel `{kernel}`: {field} cannot be {value} on this processor")]
    Descriptor {
        /// The kernel's name.
        kernel: String,
        /// The field's directive, without its prefix.
        field: &'static str,
        /// The value that it was given.
        value: u32,
    },
    /// The version of the code object has no place for that of a generic target.
    #[error("{0} needs code object version 6")]
    GenericTarget(Processor),
    /// The symbol of this name has a relocation that cannot be applied.
    #[error("`{0}` has a relocation outside it, or one that refers to no symbol")]
    BadRelocation(String),
    /// The symbol of this name cannot be placed.
    #[error("`{0}` has an empty or repeated name, a NUL in its name, or an alignment that is no power of two")]
    BadSymbol(String),
    /// Assemblers have their own meaning for this name.
    #[error("assembly cannot have a symbol `{0}`, since that name means something else there")]
    PredefinedName(String),
    /// Linking needs the address of this external symbol.
    #[error("undefined symbol `{0}`")]
    Undefined(String),
    /// Code holds the absolute address of this symbol.
    #[error("the address of `{0}` is not known until the code object is loaded, so code cannot hold it")]
    NotPositionIndependent(String),
    /// A function has bytes that are no instruction, so it cannot be written as assembly.
    #[error("function `{function}` has no instruction at offset {offset}")]
    BadCode {
        /// The function's name.
        function: String,
        /// Where the bytes start in its code.
        offset: usize,
    },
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

    /// Checks that an object of this kind can say that it is for the processor.
    fn check_processor(self, processor: Processor) -> Result<(), WriteError> {
        let is_too_old = matches!(self, Abi::HsaV4 | Abi::HsaV5);
        if is_too_old && processor.facts().generic_version.is_some() {
            return Err(WriteError::GenericTarget(processor));
        }
        Ok(())
    }

    /// The triple and the target id.
    fn target(self, subtarget: &Subtarget) -> String {
        let triple = if self == Abi::Bare { "amdgcn-unknown-unknown" } else { "amdgcn-amd-amdhsa" };
        let mut target = String::with_capacity(LONGEST_TARGET);
        _ = write!(target, "{triple}--{subtarget}");
        target
    }
}

impl Module {
    /// A module without symbols.
    pub fn new(subtarget: Subtarget, abi: Abi) -> Module {
        Module { subtarget, abi, symbols: Vec::new(), printf: Vec::new() }
    }

    /// An object for a linker.
    pub fn to_relocatable(&self) -> Result<Vec<u8>, WriteError> {
        elf::write(image::Image::new(self)?, &self.subtarget, self.abi, elf::FileType::Relocatable)
    }

    /// A code object that a ROCm runtime can load.
    pub fn to_linked(&self) -> Result<Vec<u8>, WriteError> {
        elf::write(image::Image::new(self)?, &self.subtarget, self.abi, elf::FileType::Linked)
    }

    /// Assembly that gives the same object. Functions are disassembled, so the text shows what the bytes say.
    pub fn to_assembly(&self) -> Result<String, WriteError> {
        self.abi.check_processor(self.subtarget.processor())?;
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
