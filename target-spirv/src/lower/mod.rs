//! The passes that replace builtins, and what else needs code of its own, by plain generic MIR.
//!
//! Decorations, inlining and float modes are settled once for the module. The rest runs on each function.

mod builtins;
mod call_graph;
mod control;
mod convergence;
mod decorations;
mod exact;
mod float_modes;
mod initializers;
mod inlining;
mod loops;
mod shader_calls;
mod traps;

pub(crate) use builtins::lower_builtins;
pub(crate) use call_graph::callees_first;
pub(crate) use convergence::keep_waves_in_loops;
pub(crate) use decorations::decorate_globals;
pub(crate) use exact::expand_inexact_floats;
pub(crate) use float_modes::choose_float_modes;
pub(crate) use initializers::{fill_work_group_memory, link_private_constants};
pub(crate) use inlining::inline_calls;
pub(crate) use loops::expand_loops;
pub(crate) use traps::return_at_traps;
