//! Compiles LLVM IR to AMDGPU code objects.
//!
//! Each module here may use only those listed after it.

#![warn(missing_docs)]

// From the inputs to a file, and the list of passes.
mod driver;

// What the passes do differently on LLVM's MIR.
mod llvm_mir;

// The passes after allocation.
mod late;

// Machine code, descriptors and metadata.
mod emit;

// Register allocation, spills and frames.
mod regalloc;

// The machine model and the scheduler's stages.
mod schedule;

// The passes on selected code in SSA form.
mod ssa;

// Instruction selection.
mod select;

// From the optimiser's generic MIR to legal generic MIR.
mod lower;

// What the passes share about a function.
mod context;

// Conventions between functions, and between a kernel and its runtime.
mod abi;

// The names of LLVM IR that belong to AMDGPU.
mod intrinsics;

// The processor, its registers and its operands.
mod info;

pub use comber_codegen::driver::{Contraction, DenormalMode, FileType, Language, Options, Stop};
pub use comber_mir::{Error, ErrorKind, Loc};
pub use comber_reader::{Input, describe_error, locate};
pub use context::ScheduleReport;
pub use driver::{Compiler, Output, compile, compile_linked, explain_schedules};
pub use emit::{KernelResources, OccupancyLimit};
