//! The conventions between functions, which `docs/calls.md` describes, and those between a kernel and its runtime.
//!
//! [`graph`] looks at the whole module once, before its functions are compiled each on its own.

pub(crate) mod convention;
pub(crate) mod graph;
pub(crate) mod hidden;
pub(crate) mod inline_asm;
pub(crate) mod lds;

pub(crate) use graph::CallGraph;

/// The trap that `llvm.trap` raises.
pub(crate) const ABORT_TRAP: i64 = 2;
