//! The passes as they run on LLVM's MIR, where they must leave what LLVM's own passes would, and what else differs there.

mod late;
mod schedule;
mod ssa;

pub(crate) use late::{avoid_hazards, insert_hard_clauses, insert_waitcnts, shrink_instructions};
pub(crate) use schedule::{machine_scheduler, post_machine_scheduler};
pub(crate) use ssa::{fix_sgpr_copies, fold_operands};
