//! Turns a symbol that has been read into a global of the linked module: its linkage, attributes and name.

use comber_mir::{Error, Global, GlobalKind, Initializer, Linkage, Result, Visibility};
use rustc_hash::FxHashSet;

use super::{Binding, Symbol, Symbols};
use crate::build::Types;

/// The global for a symbol, with the linkage that MIR has for its binding.
pub(super) fn make_global(symbol: &Symbol, mut kind: GlobalKind, types: &Types) -> Result<Global> {
    let mut linkage = match symbol.binding {
        Binding::External => Linkage::External,
        Binding::Weak | Binding::LinkOnce => Linkage::Weak,
        Binding::Internal | Binding::AvailableExternally => Linkage::Internal,
    };
    match &mut kind {
        GlobalKind::Function(signature) => {
            if symbol.binding == Binding::Weak {
                signature.attributes.push(Linkage::MUST_KEEP, "");
            }
        }
        GlobalKind::Variable(variable) => {
            let lists_functions_to_run = matches!(&*symbol.name, "llvm.global_ctors" | "llvm.global_dtors");
            if lists_functions_to_run && types.table.size_of(variable.ty) > 0 {
                return Err(Error::unsupported(symbol.loc, format_args!("`@{}`", symbol.name)));
            }
            // A copy serves for code and constants, but a store must reach the one definition.
            if symbol.binding == Binding::AvailableExternally && !variable.is_constant {
                variable.initializer = Initializer::External;
                linkage = Linkage::External;
            }
        }
    }
    let is_replaceable = linkage == Linkage::Weak && !symbol.has_one_meaning;
    let name = String::from(&*symbol.name);
    Ok(Global { name, loc: symbol.loc, linkage, visibility: symbol.visibility, kind, is_replaceable })
}

/// The bytes that a global's initializer holds. One that is all zero or undefined holds none.
pub(super) fn data_size(global: &Global) -> u64 {
    match global.variable().map(|variable| &variable.initializer) {
        Some(Initializer::Data { bytes, .. }) => bytes.len() as u64,
        _ => 0,
    }
}

/// Makes a library's definition the module's own. A function gets the processor of the program's first one.
pub(super) fn adopt(global: &mut Global, first_function: Option<&Global>) {
    match &mut global.kind {
        GlobalKind::Variable(variable) if !variable.is_constant => return,
        GlobalKind::Variable(_) => {}
        GlobalKind::Function(signature) => {
            signature.attributes.retain(|key| !describes_processor(key));
            if let Some(first) = first_function.and_then(Global::signature) {
                for (key, value) in first.attributes.iter().filter(|(key, _)| describes_processor(key)) {
                    signature.attributes.push(key, value);
                }
            }
        }
    }
    global.linkage = Linkage::Internal;
    global.visibility = Visibility::Default;
    global.is_replaceable = false;
}

fn describes_processor(attribute: &str) -> bool {
    matches!(attribute, "target-cpu" | "target-features" | "amdgpu-tg-split")
}

/// Gives a suffix to each input's own symbol whose name another input also uses.
pub(super) fn rename_locals(globals: &mut [Global], symbols: &Symbols) {
    let is_local = |index: usize| symbols.all[symbols.reached[index]].is_local();
    let mut taken = FxHashSet::default();
    for (index, global) in globals.iter().enumerate() {
        if !is_local(index) {
            taken.insert(global.name.clone());
        }
    }
    for (index, global) in globals.iter_mut().enumerate() {
        if !is_local(index) {
            continue;
        }
        while !taken.insert(global.name.clone()) {
            global.name += &format!(".{index}");
        }
    }
}
