//! A module: its functions' bodies, and what they share.

use std::borrow::Cow;
use std::ops::{Index, IndexMut};

use bitflags::bitflags;
use smol_str::SmolStr;

use crate::{Attributes, DataLayout, Function, GlobalId, Loc, Type, TypeTable};

/// The globals and functions that are compiled together.
#[derive(Default)]
pub struct Module<'a> {
    /// What the functions share.
    pub info: ModuleInfo,
    /// The functions that have a body, in the order of their definitions.
    pub functions: Vec<Function<'a>>,
}

/// Everything but the bodies, so that a pass can read it while it changes one of them.
#[derive(Clone, Debug, Default)]
pub struct ModuleInfo {
    /// The target that it names. It may be empty.
    pub triple: SmolStr,
    /// The widths of its pointers.
    pub layout: DataLayout,
    /// Its structs and arrays.
    pub types: TypeTable,
    /// Its variables and functions, indexed by [`GlobalId`].
    pub globals: Vec<Global>,
    /// Named metadata, such as `llvm.module.flags`.
    pub metadata: NamedMetadata,
}

impl ModuleInfo {
    /// Adds a variable or a function.
    pub fn add_global(&mut self, global: Global) -> GlobalId {
        self.globals.push(global);
        GlobalId(self.globals.len() as u32 - 1)
    }

    /// Says that no linker will see the module, so that each of its definitions is the one that counts.
    pub fn make_definitions_final(&mut self) {
        for global in &mut self.globals {
            global.is_replaceable = false;
        }
    }

    /// Adds an external function with the ordinary convention and no attributes.
    pub fn add_function(&mut self, name: &str, params: &[Type], result: Type) -> GlobalId {
        let param =
            |&ty| Param { name: SmolStr::default(), ty, flags: ParamFlags::empty(), pointee: None, align: None };
        let signature = Signature {
            conv: CallingConv::C,
            params: params.iter().map(param).collect(),
            result,
            result_flags: ParamFlags::empty(),
            attributes: Attributes::default(),
            metadata: Vec::new(),
        };
        self.add_global(Global {
            name: name.into(),
            loc: Loc::NONE,
            linkage: Linkage::External,
            visibility: Visibility::Default,
            kind: GlobalKind::Function(signature),
            is_replaceable: false,
        })
    }

    /// The name of a global; a made-up one, if it has only a number.
    pub fn symbol_name(&self, id: GlobalId) -> Cow<'_, str> {
        if self[id].name.is_empty() { format!("__unnamed_{}", id.0).into() } else { Cow::from(&self[id].name) }
    }

    /// The signature of a function with a body.
    pub fn signature(&self, func: &Function) -> &Signature {
        self[func.symbol].signature().expect("a body belongs to a function")
    }

    /// The items of the module's metadata with this name.
    pub fn named_metadata(&self, name: &str) -> Option<&[Metadata]> {
        find_metadata(&self.metadata, name)
    }

    /// The value of an entry of `llvm.module.flags`.
    pub fn flag(&self, name: &str) -> Option<&Metadata> {
        self.named_metadata("llvm.module.flags")?.iter().find_map(|flag| match flag.items() {
            [_, key, value] if key.string() == Some(name) => Some(value),
            _ => None,
        })
    }
}

fn find_metadata<'m>(list: &'m NamedMetadata, name: &str) -> Option<&'m [Metadata]> {
    list.iter().find(|(key, _)| key == name).map(|(_, items)| items.as_slice())
}

impl Index<GlobalId> for ModuleInfo {
    type Output = Global;

    fn index(&self, id: GlobalId) -> &Global {
        &self.globals[id.0 as usize]
    }
}

impl IndexMut<GlobalId> for ModuleInfo {
    fn index_mut(&mut self, id: GlobalId) -> &mut Global {
        &mut self.globals[id.0 as usize]
    }
}

/// Lists of metadata, each with its name.
pub type NamedMetadata = Vec<(SmolStr, Vec<Metadata>)>;

/// The part of LLVM's metadata that targets read.
#[derive(Clone, Debug, PartialEq)]
pub enum Metadata {
    /// An integer constant.
    Int(i64),
    /// A string.
    String(SmolStr),
    /// The address of a global.
    Global(GlobalId),
    /// A node, with its items.
    List(Vec<Metadata>),
    /// Something that no target reads, such as debug information.
    Other,
}

impl Metadata {
    /// Its value, if it is an integer.
    pub fn int(&self) -> Option<i64> {
        if let Metadata::Int(value) = self { Some(*value) } else { None }
    }

    /// Its text, if it is a string.
    pub fn string(&self) -> Option<&str> {
        if let Metadata::String(text) = self { Some(text) } else { None }
    }

    /// The items of a list; anything else has none.
    pub fn items(&self) -> &[Metadata] {
        if let Metadata::List(items) = self { items } else { &[] }
    }
}

/// How a linker treats a global.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Linkage {
    /// Other modules can refer to it.
    #[default]
    External,
    /// `weak`, `linkonce`, `common` and their kin.
    Weak,
    /// `internal` or `private`.
    Internal,
}

impl Linkage {
    /// The attribute that the reader gives a `weak` function. Unlike a `linkonce` one, it is kept though unused.
    pub const MUST_KEEP: &str = "comber-must-keep";
}

/// Who can see an external global once it is loaded.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Visibility {
    /// Anyone, and another definition may take its place.
    #[default]
    Default,
    /// Only its own code object.
    Hidden,
    /// Anyone, but its own code object always uses this definition.
    Protected,
}

/// A variable or a function of the module.
#[derive(Clone, Debug)]
pub struct Global {
    /// It is empty if the global has only a number.
    pub name: String,
    /// Where it is declared or defined.
    pub loc: Loc,
    /// How a linker treats it.
    pub linkage: Linkage,
    /// Who can see it.
    pub visibility: Visibility,
    /// What it is.
    pub kind: GlobalKind,
    /// A linker may put a different definition in its place, so nothing may be concluded from this one.
    pub is_replaceable: bool,
}

/// What a [`Global`] is.
#[derive(Clone, Debug)]
pub enum GlobalKind {
    /// Data.
    Variable(Variable),
    /// Code. Its body, if it has one, is among [`Module::functions`].
    Function(Signature),
}

impl Global {
    /// The section that it asks for.
    pub fn section(&self) -> Option<&str> {
        match &self.kind {
            GlobalKind::Variable(variable) => variable.section.as_deref(),
            GlobalKind::Function(signature) => signature.attributes.get(Signature::SECTION),
        }
    }

    /// The variable, if it is one.
    pub fn variable(&self) -> Option<&Variable> {
        if let GlobalKind::Variable(variable) = &self.kind { Some(variable) } else { None }
    }

    /// Its signature, if it is a function.
    pub fn signature(&self) -> Option<&Signature> {
        if let GlobalKind::Function(signature) = &self.kind { Some(signature) } else { None }
    }
}

/// A global that is data.
#[derive(Clone, Debug)]
pub struct Variable {
    /// The type of its contents.
    pub ty: Type,
    /// Its address space.
    pub space: u8,
    /// In bytes.
    pub align: u32,
    /// Nothing writes it.
    pub is_constant: bool,
    /// What it holds at first.
    pub initializer: Initializer,
    /// The section that it asks for.
    pub section: Option<String>,
    /// Attached metadata, such as `absolute_symbol`.
    pub metadata: NamedMetadata,
}

impl Variable {
    /// The items of the attached metadata with this name.
    pub fn attached(&self, name: &str) -> Option<&[Metadata]> {
        find_metadata(&self.metadata, name)
    }
}

/// What a variable holds at first.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Initializer {
    /// The variable is defined elsewhere.
    External,
    /// Anything.
    Undef,
    /// Zeros.
    Zero,
    /// Its image in memory, and the addresses to write into that.
    Data {
        /// The image.
        bytes: Vec<u8>,
        /// The addresses, by rising offset.
        pointers: Vec<InitPointer>,
    },
}

/// The address of `target` plus `addend`, stored as a `ty` at byte `offset` of an initializer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct InitPointer {
    /// Where in the image it goes.
    pub offset: u64,
    /// A pointer type, or an integer type that the address is cast to.
    pub ty: Type,
    /// The global that it points into.
    pub target: GlobalId,
    /// How many bytes into that.
    pub addend: i64,
}

/// How a function is entered.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum CallingConv {
    /// An ordinary function.
    #[default]
    C,
    /// The entry point of a compute kernel.
    Kernel,
    /// Another convention, as the target numbers it.
    Target(u8),
}

bitflags! {
    /// The attributes of a parameter or a result that change its meaning.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct ParamFlags: u16 {
        /// It is uniform, and passed in a scalar register.
        const IN_REG = 1;
        /// No other pointer reaches what this one does.
        const NO_ALIAS = 1 << 1;
        /// Nothing is written through it.
        const READ_ONLY = 1 << 2;
        /// Nothing is read through it.
        const WRITE_ONLY = 1 << 3;
        /// It is passed extended with zeros.
        const ZERO_EXT = 1 << 4;
        /// It is passed extended with its sign.
        const SIGN_EXT = 1 << 5;
        /// A pointer to the callee's own copy of the pointee.
        const BY_VAL = 1 << 6;
        /// A pointer to the argument, which is the pointee.
        const BY_REF = 1 << 7;
        /// A pointer to where the result goes.
        const STRUCT_RETURN = 1 << 8;
    }
}

/// One parameter of a function.
#[derive(Clone, Debug)]
pub struct Param {
    /// Empty where the parameter has only a number.
    pub name: SmolStr,
    /// Its own type.
    pub ty: Type,
    /// Its attributes.
    pub flags: ParamFlags,
    /// The type of a `byval`, `byref` or `sret` attribute.
    pub pointee: Option<Type>,
    /// The pointee's alignment.
    pub align: Option<u32>,
}

/// How an argument is passed. A call whose callee is not known has one for each argument, as immediates after them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Passing {
    /// Those of the parameter.
    pub flags: ParamFlags,
    /// The size of the copy that a `byval` argument points to.
    pub size: u32,
    /// The alignment of that copy.
    pub align: u32,
}

impl Passing {
    /// In an immediate, the flags are the low bits. The logarithm of the alignment starts here.
    const ALIGN_SHIFT: u32 = 16;
    const ALIGN_MASK: i64 = 31;
    const SIZE_SHIFT: u32 = 24;

    /// How the arguments for a parameter are passed.
    pub fn of(param: &Param, types: &TypeTable) -> Passing {
        let Some(pointee) = param.pointee else { return Passing { flags: param.flags, size: 0, align: 1 } };
        let size = u32::try_from(types.size_of(pointee)).unwrap_or(u32::MAX);
        Passing { flags: param.flags, size, align: param.align.unwrap_or_else(|| types.align_of(pointee)) }
    }

    /// Packs the flags, the alignment and the size into one immediate.
    pub fn to_bits(self) -> i64 {
        let size = i64::from(self.size) << Self::SIZE_SHIFT;
        let align = i64::from(self.align.max(1).ilog2()) << Self::ALIGN_SHIFT;
        size | align | i64::from(self.flags.bits())
    }

    /// The inverse of [`Self::to_bits`].
    pub fn from_bits(bits: i64) -> Passing {
        let align_log2 = (bits >> Self::ALIGN_SHIFT) & Self::ALIGN_MASK;
        let size = (bits >> Self::SIZE_SHIFT) as u32;
        Passing { flags: ParamFlags::from_bits_truncate(bits as u16), size, align: 1 << align_log2 }
    }
}

/// All that is known of a function apart from its body.
#[derive(Clone, Debug)]
pub struct Signature {
    /// How it is entered.
    pub conv: CallingConv,
    /// What it takes.
    pub params: Vec<Param>,
    /// What it returns.
    pub result: Type,
    /// The attributes of that.
    pub result_flags: ParamFlags,
    /// The function's own attributes.
    pub attributes: Attributes,
    /// Attached metadata, such as `reqd_work_group_size`.
    pub metadata: NamedMetadata,
}

impl Signature {
    /// The attribute that stands for the `...` of a declaration.
    pub const VARIADIC: &str = "comber-variadic";
    /// The attribute whose value is the section that a function asks for.
    pub const SECTION: &str = "section";
    /// The attribute whose value is the alignment of a function's code, in bytes.
    pub const ALIGN: &str = "align";

    /// The items of the attached metadata with this name.
    pub fn attached(&self, name: &str) -> Option<&[Metadata]> {
        find_metadata(&self.metadata, name)
    }
}
