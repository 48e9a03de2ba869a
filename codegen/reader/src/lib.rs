//! Reads LLVM IR, as text or bitcode, into comber's generic MIR, and links several inputs into one module.
//!
//! The IR is that of LLVM 17 to 24, and typed pointers are taken as opaque ones. What comes out has been checked:
//! operand types agree, definitions dominate their uses, phis match their predecessors, edges are computed and every
//! block is reachable. Anything else, and any construct that MIR cannot express, is an error with a location.
//!
//! `text` and `bitcode` know the formats and nothing of MIR's conventions; `build` turns typed IR operations into MIR;
//! `link` decides what is read.

#![warn(missing_docs)]

mod bitcode;
mod build;
mod embedded;
mod input;
pub mod limits;
mod link;
mod text;

use comber_mir::target::Dialect;
use comber_mir::{Arena, Module, ModuleInfo, Result, Scratch};

pub use comber_mir as mir;
pub use embedded::read_mir_declarations;
pub use input::{Input, describe_error, locate};
pub use link::Roots;

/// Reads all of a module's text. Its `target datalayout` is ignored in favour of the dialect's.
pub fn read<'a>(source: &str, arena: &'a Arena, dialect: &dyn Dialect) -> Result<Module<'a>> {
    link::link(&[Input::text("", source)], Roots::Everything, Some(arena), dialect, &Scratch::new())
}

/// Reads all of a module but its functions' bodies.
pub fn read_declarations(source: &str, dialect: &dyn Dialect) -> Result<ModuleInfo> {
    let module = link::link(&[Input::text("", source)], Roots::Everything, None, dialect, &Scratch::new())?;
    Ok(module.info)
}

/// Links inputs into one module, and reads only what is reached.
///
/// An input that defines a kernel is a *program*; if none does, the first one is. The module has each program's
/// variables, kernels and exported functions, and whatever those refer to. The other inputs are *libraries*: what comes
/// from them is internal, except for writable variables. [`locate`] places a location in its input.
pub fn link<'a>(inputs: &[Input], arena: &'a Arena, dialect: &dyn Dialect) -> Result<Module<'a>> {
    link_in(inputs, Roots::Exported, arena, dialect, &Scratch::new())
}

/// As [`link`], but with every function of the programs. A target needs this if an attribute, and not a calling
/// convention, marks its entry points.
pub fn link_whole<'a>(inputs: &[Input], arena: &'a Arena, dialect: &dyn Dialect) -> Result<Module<'a>> {
    link_in(inputs, Roots::Everything, arena, dialect, &Scratch::new())
}

/// Does what [`link`] or [`link_whole`] does, with its working data in `scratch`.
pub fn link_in<'a>(
    inputs: &[Input],
    roots: Roots,
    arena: &'a Arena,
    dialect: &dyn Dialect,
    scratch: &Scratch,
) -> Result<Module<'a>> {
    link::link(inputs, roots, Some(arena), dialect, scratch)
}

/// The target triple that a module's text names, found without parsing it.
pub fn triple(source: &str) -> Option<&str> {
    text::triple(source)
}
