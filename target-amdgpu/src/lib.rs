//! Compiles LLVM IR to AMDGPU code objects.

mod context;
mod emit;
mod gpu;
mod instr;
mod intrinsics;
mod kernel;
mod late;
mod occupancy;
mod operands;
mod options;
mod pipeline;
mod registers;
mod text;

pub use emit::{KernelResources, OccupancyLimit};
pub use options::{FileType, Options, Stop};
