//! The passes that leave only the pointers, types, operations and control flow that SPIR-V has.

mod bytes;
mod logical;
mod operations;
mod pointees;
mod structurize;

pub(crate) use logical::lower_logical_pointers;
pub(crate) use operations::legalize;
pub(crate) use pointees::infer_pointee_types;
pub(crate) use structurize::{MAX_NESTING, structurize};
