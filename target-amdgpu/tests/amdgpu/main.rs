//! Compiles whole kernels through the public interface.

mod execute;
mod memory_model;
mod mir;
mod move_to_valu;
mod objects;
mod support;
