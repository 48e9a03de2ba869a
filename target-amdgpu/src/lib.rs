//! Compiles LLVM IR to AMDGPU code objects.

mod allocate;
mod branches;
mod calls;
mod compile;
mod context;
mod emit;
mod expand;
mod fix_sgpr_copies;
mod fold;
mod gpu;
mod hidden;
mod inline_asm;
mod instr;
mod intrinsics;
mod kernel;
mod late;
mod lower;
mod occupancy;
mod operands;
mod options;
mod pipeline;
mod registers;
mod schedule;
mod select;
mod stages;
mod target;
mod text;
mod wqm;

pub use comber_mir::{Error, Loc};
pub use comber_reader::{Input, describe_error, locate};
pub use compile::{Compiler, Output, compile, compile_linked};
pub use emit::{KernelResources, OccupancyLimit};
pub use options::{Contraction, DenormalMode, FileType, Language, Options, Stop};
pub use schedule::explain::{ScheduleReport, explain_schedules};
