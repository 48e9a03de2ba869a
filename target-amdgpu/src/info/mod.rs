//! The processor, its registers and its operands, and what is known of a kernel besides its code.

pub(crate) mod accesses;
pub(crate) mod calling_conv;
pub(crate) mod dual_issue;
mod forms;
pub(crate) mod gpu;
pub(crate) mod instr;
pub(crate) mod kernel;
pub(crate) mod occupancy;
pub(crate) mod operands;
pub(crate) mod operations;
mod register_names;
pub(crate) mod registers;
