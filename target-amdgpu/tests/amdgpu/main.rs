//! Compiles whole kernels through the public interface.

mod memory_model;
mod objects;
