//! Applies the decorations of variables and parameters that MIR has its own way to say.
//!
//! Runs once on the module, before inlining. The writer repeats the other decorations.

use comber_mir::{Error, Function, G, GlobalKind, InstData, MemOperand, Module, ModuleInfo, Param, ParamFlags, Result};

use crate::builtins::decorations::{Decorated, Refusal, check_globals, decorated_parameters, make_volatile};
use crate::info::code::find_insts;
use crate::info::space;
use crate::info::types::holds_handle;

/// Checks the decorations of every global, and applies them.
///
/// Which accesses reach a volatile object is not known, so all that are in its address space become volatile.
pub(crate) fn decorate_globals(module: &mut Module) -> Result<()> {
    check_globals(&module.info)?;
    let ModuleInfo { globals, types, .. } = &mut module.info;
    let mut volatile_spaces = Vec::new();
    for global in globals {
        let loc = global.loc;
        let own = Decorated::of(global);
        if let GlobalKind::Variable(variable) = &mut global.kind {
            variable.align = variable.align.max(own.align.unwrap_or(1));
            if own.is_volatile() {
                let space = if holds_handle(types, variable.ty) { space::STORAGE } else { variable.space };
                volatile_spaces.push(space);
            }
        }
        for index in 0..decorated_parameters(global) {
            let own = Decorated::of_parameter(global, index);
            let GlobalKind::Function(signature) = &mut global.kind else { continue };
            let param = &mut signature.params[index];
            decorate_parameter(param, &own).map_err(|what| Error::unsupported(loc, what))?;
            if own.is_volatile() && param.ty.is_pointer() {
                volatile_spaces.push(param.ty.space());
            }
        }
    }
    volatile_spaces.sort_unstable();
    volatile_spaces.dedup();
    if !volatile_spaces.is_empty() {
        for func in &mut module.functions {
            make_spaces_volatile(func, &volatile_spaces);
        }
    }
    Ok(())
}

fn decorate_parameter(param: &mut Param, decorated: &Decorated) -> Result<(), Refusal> {
    if decorated.flags.contains(ParamFlags::BY_VAL) && !param.flags.contains(ParamFlags::BY_VAL) {
        return Err("the decoration `ByVal` on a parameter that is not `byval`".to_owned());
    }
    param.flags |= decorated.flags;
    if param.flags.contains(ParamFlags::ZERO_EXT | ParamFlags::SIGN_EXT) {
        return Err("a parameter that is extended both with and without its sign".to_owned());
    }
    if param.ty.is_pointer() {
        param.align = param.align.max(decorated.align);
    }
    Ok(())
}

fn make_spaces_volatile(func: &mut Function, spaces: &[u8]) {
    let has_generic = spaces.contains(&space::GENERIC);
    let may_reach = |mem: &MemOperand| has_generic || mem.space == space::GENERIC || spaces.contains(&mem.space);
    let is_affected = |data: &InstData| data.opcode != G::Fence && data.mem().iter().any(may_reach);
    for inst in find_insts(func, is_affected) {
        make_volatile(func, inst);
    }
}
