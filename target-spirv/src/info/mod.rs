//! Facts about SPIR-V that every pass reads: the triple, address spaces, types, instructions and the memory model.

pub(crate) mod code;
pub(crate) mod float_modes;
pub(crate) mod globals;
pub(crate) mod inputs;
pub(crate) mod instructions;
pub(crate) mod machine;
pub(crate) mod memory_model;
pub(crate) mod operations;
pub(crate) mod space;
pub(crate) mod texels;
pub(crate) mod triple;
pub(crate) mod types;
