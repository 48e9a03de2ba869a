//! The names and the metadata of LLVM IR that belong to SPIR-V: builtins, intrinsics, constant buffers and decorations.
//!
//! Each declaration is recognised once for the module, so no pass looks at a name.

pub(crate) mod blocks;
pub(crate) mod constant_buffers;
pub(crate) mod decorations;
mod dialect;
pub(crate) mod intrinsics;
mod kinds;
mod mangling;
mod names;
mod packing;

use comber_mir::{Function, Global, GlobalId, GlobalKind, ModuleInfo, Table};

use self::constant_buffers::ConstantBuffers;
use self::decorations::Decorated;
pub(crate) use self::kinds::{Atomic, BitField, Builtin, Conversion, Resource, Sign};
use crate::info::globals::global_ids;
use crate::info::triple::Target;

/// What a module's declarations stand for.
pub(crate) struct Builtins {
    /// The builtin of each function, and of each variable such as `__spirv_BuiltInWorkgroupId`.
    pub globals: Table<GlobalId, Option<Builtin>>,
    /// Whether any variable stands for a built-in input.
    pub has_input_variables: bool,
    /// Whether any function is the body of a block.
    pub has_blocks: bool,
    pub constant_buffers: ConstantBuffers,
}

impl Builtins {
    pub fn new(target: Target, info: &ModuleInfo, functions: &[Function]) -> Self {
        let mut has_body = Table::new(false);
        for func in functions {
            has_body[func.symbol] = true;
        }
        let mut globals = Table::new(None);
        let mut has_input_variables = false;
        for id in global_ids(info).filter(|&id| !has_body[id]) {
            globals[id] = recognise(&info[id]);
            if globals[id].is_some() && info[id].variable().is_some() {
                has_input_variables = true;
            }
        }
        Builtins {
            globals,
            has_input_variables,
            has_blocks: info.globals.iter().any(blocks::is_body),
            constant_buffers: ConstantBuffers::new(target, info, functions),
        }
    }
}

fn recognise(global: &Global) -> Option<Builtin> {
    match &global.kind {
        GlobalKind::Function(signature) => names::recognise(&global.name, signature),
        GlobalKind::Variable(_) => {
            let named = global.name.strip_prefix("__spirv_BuiltIn").and_then(|name| name.parse().ok());
            Decorated::of(global).input.or(named).map(Builtin::Input)
        }
    }
}
