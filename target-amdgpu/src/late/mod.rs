//! The passes that finish allocated code: they make it short, and safe to run.

mod branch_folder;
mod branch_relaxation;
mod clauses;
mod dataflow;
mod delay_alu;
mod dual_issue;
mod edit;
mod expand_pseudos;
mod hazards;
mod memory_legalizer;
mod shrink;
mod traps;
mod waitcnts;

pub(crate) use branch_folder::fold_branches;
pub(crate) use branch_relaxation::relax_branches;
pub(crate) use clauses::insert_hard_clauses;
pub(crate) use delay_alu::insert_delays;
pub(crate) use dual_issue::pair_instructions;
pub(crate) use expand_pseudos::expand_pseudos;
pub(crate) use hazards::{avoid_hazards, avoid_operand_errata};
pub(crate) use memory_legalizer::legalize_memory;
pub(crate) use shrink::shrink_instructions;
pub(crate) use traps::expand_traps;
pub(crate) use waitcnts::insert_waitcnts;

#[cfg(test)]
mod tests;
