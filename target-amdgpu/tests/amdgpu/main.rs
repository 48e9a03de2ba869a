//! Compiles whole kernels through the public interface.

mod calls;
mod convention;
mod errata;
mod execute;
mod features;
mod intrinsics;
mod memory_model;
mod mir;
mod move_to_valu;
mod objects;
mod quality;
mod reuse;
mod shaders;
mod support;
