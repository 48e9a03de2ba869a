//! What only LLVM's MIR needs: its documents, and the passes as they must run to leave what LLVM's own would.

mod argument_loads;
mod definitions;
mod document;
mod kill_flags;
mod late;
mod move_to_valu;
mod schedule;
mod ssa;
mod stack_objects;

pub(crate) use document::{adopt_function_info, check_operand_counts, mode_flags, write_document};
pub(crate) use late::{avoid_hazards, insert_waitcnts};
pub(crate) use schedule::{machine_scheduler, post_machine_scheduler};
pub(crate) use ssa::{fix_sgpr_copies, fold_operands};
