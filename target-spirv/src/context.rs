//! What the passes share about a module.

use comber_codegen::pipeline::PassContext;
use comber_mir::text::print_function;
use comber_mir::{Error, Function, GlobalId, Loc, ModuleInfo, Result, Table, Type, Variable};

use crate::builtins::{Builtins, blocks};
use crate::float_modes::ListedModes;
use crate::functions::is_entry_point;
use crate::initializers::{has_shared_value, is_private_constant};
use crate::machine::Spirv;
use crate::pointees::TypedSignature;
use crate::triple::Target;
use crate::types::{Action, Types, container, describe};

pub(crate) struct Context {
    pub target: Target,
    pub info: ModuleInfo,
    pub types: Types,
    pub builtins: Builtins,
    /// Whether the module has no entry point.
    pub is_library: bool,
    /// The execution modes that the metadata lists.
    pub listed_modes: ListedModes,
    /// Whether any constant is in address space 0.
    pub has_private_constants: bool,
    /// The work-group memory that has a first value.
    pub filled_variables: Vec<GlobalId>,
    /// In a kernel module: the pointees of each function's parameters and result, once a pass has chosen them.
    pub signatures: Table<GlobalId, Option<TypedSignature>>,
    /// In a library of shader functions: the unit of each variable that they share.
    pub shared_units: Table<GlobalId, Option<Type>>,
}

impl Context {
    pub fn new(target: Target, mut info: ModuleInfo, functions: &[Function]) -> Self {
        blocks::replace_in_initializers(&mut info);
        let ids = (0..info.globals.len() as u32).map(GlobalId);
        Context {
            listed_modes: ListedModes::new(&info),
            has_private_constants: info.globals.iter().any(is_private_constant),
            filled_variables: ids.filter(|&id| has_shared_value(target, &info[id])).collect(),
            target,
            types: Types::new(target, &info.types),
            builtins: Builtins::new(target, &info, functions),
            is_library: !functions.iter().any(|func| is_entry_point(target, info.signature(func))),
            signatures: Table::new(None),
            shared_units: Table::new(None),
            info,
        }
    }

    pub fn machine(&self) -> Spirv<'_> {
        Spirv { target: self.target, table: &self.info.types }
    }

    #[inline]
    pub fn action(&self, ty: Type) -> Action {
        self.types.action(&self.info.types, ty)
    }

    pub fn can_pass(&self, ty: Type) -> bool {
        self.types.can_pass(&self.info.types, ty)
    }

    /// The type in which a function takes or returns a `ty`.
    pub fn passed_type(&self, ty: Type) -> Type {
        if self.action(ty) == Action::Promote { container(ty) } else { ty }
    }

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

    pub fn unsupported_type(&self, loc: Loc, ty: Type) -> Error {
        Error::unsupported(loc, format_args!("the type `{}`", describe(&self.info.types, ty)))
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
