//! What the passes share about a module.

use comber_codegen::driver::{Language, Options};
use comber_codegen::pipeline::PassContext;
use comber_mir::text::print_function;
use comber_mir::{Error, Function, GlobalId, Loc, ModuleInfo, Result, Table, Type, Variable};

use crate::builtins::{Builtins, blocks};
use crate::info::float_modes::ListedModes;
use crate::info::globals::{global_ids, has_shared_value, is_entry_point, is_private_constant};
use crate::info::machine::Spirv;
use crate::info::triple::Target;
use crate::info::types::{Action, Types, container, describe, pointee};

/// The declarations of a module, and what the passes have settled about them.
pub(crate) struct Context {
    pub target: Target,
    pub info: ModuleInfo,
    pub types: Types,
    pub builtins: Builtins,
    /// Whether selection checks even what the passes make fit: the input may be edited MIR, or the options verify.
    pub checks_everything: bool,
    /// Whether the module has no entry point.
    pub is_library: bool,
    /// The execution modes that the metadata lists.
    pub listed_modes: ListedModes,
    /// Whether any constant is in address space 0.
    pub has_private_constants: bool,
    /// The work-group memory that has a first value.
    pub filled_variables: Vec<GlobalId>,
    /// In a kernel module, the pointees of each function's parameters and result, once a pass has chosen them.
    pub signatures: Table<GlobalId, Option<TypedSignature>>,
    /// In a library of shader functions, the unit of each variable that they share.
    pub shared_units: Table<GlobalId, Option<Type>>,
}

/// The pointees of a function's parameters and result. A value that is no pointer has one of bytes, which is not used.
#[derive(Clone)]
pub(crate) struct TypedSignature {
    pub params: Vec<Type>,
    /// The first return settles this, or the first call if that comes earlier.
    pub result: Option<Type>,
}

impl Context {
    pub fn new(target: Target, mut info: ModuleInfo, functions: &[Function], options: &Options) -> Self {
        blocks::replace_in_initializers(&mut info);
        Context {
            listed_modes: ListedModes::new(&info),
            has_private_constants: info.globals.iter().any(is_private_constant),
            filled_variables: global_ids(&info).filter(|&id| has_shared_value(target, &info[id])).collect(),
            target,
            checks_everything: options.language == Language::Mir || options.instrumentation.verify,
            types: Types::new(target, &info.types),
            builtins: Builtins::new(target, &info, functions),
            is_library: !functions.iter().any(|func| is_entry_point(target, info.signature(func))),
            signatures: Table::new(None),
            shared_units: Table::new(None),
            info,
        }
    }

    /// What the verifier and the printer ask about classes and opcodes.
    pub fn machine(&self) -> Spirv<'_> {
        Spirv { target: self.target, table: &self.info.types }
    }

    /// What must happen to the values of a type.
    #[inline]
    pub fn action(&self, ty: Type) -> Action {
        self.types.action(&self.info.types, ty)
    }

    /// Whether a function can take or return the type.
    pub fn can_pass(&self, ty: Type) -> bool {
        self.types.can_pass(&self.info.types, ty)
    }

    /// The container of an integer of an odd width, and any other type itself.
    pub fn promoted(&self, ty: Type) -> Type {
        if self.action(ty) == Action::Promote { container(ty) } else { ty }
    }

    /// Whether memory can hold the type as LLVM lays it out.
    pub fn is_storable(&self, ty: Type) -> bool {
        self.types.is_storable(&self.info.types, ty)
    }

    /// The pointee and the address space of a plain or a typed pointer.
    #[inline]
    pub fn pointee(&self, ty: Type) -> Option<(Type, u8)> {
        pointee(&self.info.types, ty)
    }

    /// The type of a pointer to a `pointee`.
    pub fn pointer_to(&mut self, pointee: Type, space: u8) -> Type {
        self.types.pointer_to(&mut self.info.types, pointee, space)
    }

    /// The type to declare for memory that LLVM knows as one `ty`.
    pub fn memory_type(&mut self, ty: Type) -> Type {
        let size = self.info.types.size_of(ty);
        self.types.object_type(&mut self.info.types, ty, size)
    }

    /// The variable whose address is taken at `loc`.
    pub fn variable(&self, id: GlobalId, loc: Loc) -> Result<&Variable> {
        let global = &self.info[id];
        global
            .variable()
            .ok_or_else(|| Error::unsupported(loc, format_args!("a pointer to the function `{}`", global.name)))
    }

    /// Whether a global is a kernel, or the entry point of a shader.
    pub fn is_entry_point(&self, symbol: GlobalId) -> bool {
        self.info[symbol].signature().is_some_and(|signature| is_entry_point(self.target, signature))
    }

    /// Names a type in an error message.
    pub fn describe(&self, ty: Type) -> String {
        describe(&self.info.types, ty)
    }

    /// The error for a value whose type SPIR-V lacks.
    pub fn unsupported_type(&self, loc: Loc, ty: Type) -> Error {
        Error::unsupported(loc, format_args!("the type `{}`", self.describe(ty)))
    }
}

impl PassContext for Context {
    type Form = ();

    fn verify(&self, func: &Function) -> Result<()> {
        comber_mir::verify(func, &self.info, Some(&self.machine()))
    }

    fn print(&self, func: &Function) -> String {
        print_function(func, &self.info, Some(&self.machine()), Some(&self.target))
    }
}
