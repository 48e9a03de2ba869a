//! A module: its functions' bodies, and what they share.

use std::borrow::Cow;
use std::ops::{Index, IndexMut};

use bitflags::bitflags;

use crate::{DataLayout, Function, GlobalId, Loc, Type, TypeTable};

#[derive(Default)]
pub struct Module<'a> {
    pub info: ModuleInfo,
    /// The functions that have a body, in the order of their definitions.
    pub functions: Vec<Function<'a>>,
}

/// Everything but the bodies, so that a pass can read it while it changes one of them.
#[derive(Clone, Debug, Default)]
pub struct ModuleInfo {
    pub triple: String,
    pub layout: DataLayout,
    pub types: TypeTable,
    pub globals: Vec<Global>,
    /// Named metadata, such as `llvm.module.flags`.
    pub metadata: Vec<(String, Vec<Metadata>)>,
}

impl ModuleInfo {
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
        let param = |&ty| Param { name: String::new(), ty, flags: ParamFlags::empty(), pointee: None, align: None };
        let (conv, result_flags, attributes, metadata) = Default::default();
        let signature =
            Signature { conv, params: params.iter().map(param).collect(), result, result_flags, attributes, metadata };
        let (linkage, visibility, kind) = (Linkage::External, Visibility::Default, GlobalKind::Function(signature));
        self.add_global(Global { name: name.into(), loc: Loc::NONE, linkage, visibility, kind, is_replaceable: false })
    }

    /// The name of a global; a made-up one, if it has only a number.
    pub fn symbol_name(&self, id: GlobalId) -> Cow<'_, str> {
        if self[id].name.is_empty() { format!("__unnamed_{}", id.0).into() } else { Cow::from(&self[id].name) }
    }

    /// The signature of a function with a body.
    pub fn signature(&self, func: &Function) -> &Signature {
        self[func.symbol].signature().expect("a body belongs to a function")
    }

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

fn find_metadata<'m>(list: &'m [(String, Vec<Metadata>)], name: &str) -> Option<&'m [Metadata]> {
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

#[derive(Clone, Debug, PartialEq)]
pub enum Metadata {
    Int(i64),
    String(String),
    Global(GlobalId),
    List(Vec<Metadata>),
    /// Something that no target reads, such as debug information.
    Other,
}

impl Metadata {
    pub fn int(&self) -> Option<i64> {
        if let Metadata::Int(value) = self { Some(*value) } else { None }
    }

    pub fn string(&self) -> Option<&str> {
        if let Metadata::String(text) = self { Some(text) } else { None }
    }

    /// The items of a list; anything else has none.
    pub fn items(&self) -> &[Metadata] {
        if let Metadata::List(items) = self { items } else { &[] }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Linkage {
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

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Visibility {
    #[default]
    Default,
    Hidden,
    Protected,
}

#[derive(Clone, Debug)]
pub struct Global {
    pub name: String,
    pub loc: Loc,
    pub linkage: Linkage,
    pub visibility: Visibility,
    pub kind: GlobalKind,
    /// A linker may put a different definition in its place, so nothing may be concluded from this one.
    pub is_replaceable: bool,
}

#[derive(Clone, Debug)]
pub enum GlobalKind {
    Variable(Variable),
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

    pub fn variable(&self) -> Option<&Variable> {
        if let GlobalKind::Variable(variable) = &self.kind { Some(variable) } else { None }
    }

    pub fn signature(&self) -> Option<&Signature> {
        if let GlobalKind::Function(signature) = &self.kind { Some(signature) } else { None }
    }
}

#[derive(Clone, Debug)]
pub struct Variable {
    pub ty: Type,
    pub space: u8,
    pub align: u32,
    pub is_constant: bool,
    pub initializer: Initializer,
    /// The section that it asks for.
    pub section: Option<String>,
    /// Attached metadata, such as `absolute_symbol`.
    pub metadata: Vec<(String, Vec<Metadata>)>,
}

impl Variable {
    /// The items of the attached metadata with this name.
    pub fn attached(&self, name: &str) -> Option<&[Metadata]> {
        find_metadata(&self.metadata, name)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Initializer {
    /// The variable is defined elsewhere.
    External,
    Undef,
    Zero,
    /// Its image in memory, and the addresses to write into that.
    Data {
        bytes: Vec<u8>,
        pointers: Vec<InitPointer>,
    },
}

/// The address of `target` plus `addend`, stored as a `ty` at byte `offset` of an initializer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct InitPointer {
    pub offset: u64,
    pub ty: Type,
    pub target: GlobalId,
    pub addend: i64,
}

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
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct ParamFlags: u16 {
        const IN_REG = 1;
        const NO_ALIAS = 1 << 1;
        const READ_ONLY = 1 << 2;
        const WRITE_ONLY = 1 << 3;
        const ZERO_EXT = 1 << 4;
        const SIGN_EXT = 1 << 5;
        /// A pointer to the callee's own copy of the pointee.
        const BY_VAL = 1 << 6;
        /// A pointer to the argument, which is the pointee.
        const BY_REF = 1 << 7;
        const STRUCT_RETURN = 1 << 8;
    }
}

#[derive(Clone, Debug)]
pub struct Param {
    /// Empty where the parameter has only a number.
    pub name: String,
    pub ty: Type,
    pub flags: ParamFlags,
    /// The type of a `byval`, `byref` or `sret` attribute.
    pub pointee: Option<Type>,
    /// The pointee's alignment.
    pub align: Option<u32>,
}

/// How an argument is passed. A call whose callee is not known has one for each argument, as immediates after them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Passing {
    pub flags: ParamFlags,
    /// Of the copy that a `byval` argument points to, as the alignment is.
    pub size: u32,
    pub align: u32,
}

impl Passing {
    pub fn of(param: &Param, types: &TypeTable) -> Passing {
        let Some(pointee) = param.pointee else { return Passing { flags: param.flags, size: 0, align: 1 } };
        let size = u32::try_from(types.size_of(pointee)).unwrap_or(u32::MAX);
        Passing { flags: param.flags, size, align: param.align.unwrap_or_else(|| types.align_of(pointee)) }
    }

    pub fn to_bits(self) -> i64 {
        i64::from(self.size) << 24 | i64::from(self.align.max(1).ilog2()) << 16 | i64::from(self.flags.bits())
    }

    pub fn from_bits(bits: i64) -> Passing {
        let flags = ParamFlags::from_bits_truncate(bits as u16);
        Passing { flags, size: (bits >> 24) as u32, align: 1 << (bits >> 16 & 31) }
    }
}

/// A function's attributes as keys and values. One without a value, such as `noinline`, has an empty one.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Attributes(pub Vec<(String, String)>);

impl Attributes {
    pub fn get(&self, key: &str) -> Option<&str> {
        self.0.iter().rfind(|(name, _)| name == key).map(|(_, value)| value.as_str())
    }
}

#[derive(Clone, Debug)]
pub struct Signature {
    pub conv: CallingConv,
    pub params: Vec<Param>,
    pub result: Type,
    pub result_flags: ParamFlags,
    pub attributes: Attributes,
    /// Attached metadata, such as `reqd_work_group_size`.
    pub metadata: Vec<(String, Vec<Metadata>)>,
}

impl Signature {
    /// The attribute that stands for the `...` of a declaration.
    pub const VARIADIC: &str = "comber-variadic";
    /// The attribute whose value is the section that a function asks for.
    pub const SECTION: &str = "section";
    /// The attribute whose value is the alignment of a function's code, in bytes.
    pub const ALIGN: &str = "align";

    pub fn attached(&self, name: &str) -> Option<&[Metadata]> {
        find_metadata(&self.metadata, name)
    }
}
