//! Real functions: the C calling convention of LLVM's AMDGPU back end, and the stack. `docs/calls.md` describes both.
//!
//! [`graph`] looks at the whole module once, before its functions are compiled each on its own. [`lower`] and [`stack`]
//! work on generic MIR, and [`frame`] on allocated code. `emit` then sums the resources that a kernel's callees use.

pub(crate) mod convention;
pub(crate) mod frame;
mod graph;
mod lower;
mod stack;
#[cfg(test)]
mod tests;
mod words;

pub(crate) use graph::{CallGraph, inline_and_prune};
pub(crate) use lower::{lower_calls, lower_parameters};
