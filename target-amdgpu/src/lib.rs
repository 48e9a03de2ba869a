//! Compiles LLVM IR to AMDGPU code objects.

mod context;
mod gpu;
mod instr;
mod intrinsics;
mod kernel;
mod occupancy;
mod operands;
mod options;
mod pipeline;
mod registers;

pub use options::{FileType, Options, Stop};
