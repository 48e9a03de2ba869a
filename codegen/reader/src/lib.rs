//! Reads LLVM IR into comber's generic MIR.
//!
//! The syntax is that of LLVM 17 to 24, and typed pointers are taken as opaque ones. What comes out has been checked:
//! operand types agree, definitions dominate their uses, phis match their predecessors, edges are computed and every
//! block is reachable. Anything else, and any construct that MIR cannot express, is an error with a location.
//!
//! `text` knows the grammar and nothing of MIR's conventions; `build` turns typed IR operations into MIR.

mod build;
pub mod limits;
mod text;

use comber_mir::target::Dialect;
use comber_mir::{Arena, Module, ModuleInfo, Result};

/// Reads a module. Its `target datalayout` is ignored in favour of the dialect's.
pub fn read<'a>(source: &str, arena: &'a Arena, dialect: &dyn Dialect) -> Result<Module<'a>> {
    text::read(source, Some(arena), dialect)
}

/// Reads all of a module but its functions' bodies.
pub fn read_declarations(source: &str, dialect: &dyn Dialect) -> Result<ModuleInfo> {
    text::read(source, None, dialect).map(|module| module.info)
}

/// The target triple that a module names, found without parsing it.
pub fn triple(source: &str) -> Option<&str> {
    text::triple(source)
}
