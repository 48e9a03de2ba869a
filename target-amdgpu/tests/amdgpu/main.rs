//! Compiles whole kernels through the public interface.

mod aggregates;
mod branches;
mod calls;
mod convention;
mod edited_mir;
mod errata;
mod execute;
mod families;
mod features;
mod floats;
mod intrinsics;
mod meaning;
mod memory_model;
mod mir;
mod move_to_valu;
mod objects;
mod quality;
mod reuse;
mod stack_slots;
mod support;
mod symbols;
mod targets;
mod waves;
