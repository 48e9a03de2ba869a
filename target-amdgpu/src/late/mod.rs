//! The passes that finish allocated code: they make it short, and safe to run.
//!
//! Three things are described for each family of processors, and chosen by an exhaustive match: its wait counters
//! ([`counters`]), its cache policy ([`memory_legalizer`]) and its hazards ([`hazards`]).

mod branch_folder;
mod branch_relaxation;
mod calls;
mod clauses;
mod counters;
mod dataflow;
mod delay_alu;
mod dual_issue;
mod edit;
mod expand_pseudos;
mod hazards;
mod memory_legalizer;
mod operand_errata;
mod shrink;
mod traps;
mod waitcnts;

pub(crate) use branch_folder::fold_branches;
pub(crate) use branch_relaxation::relax_branches;
pub(crate) use calls::Calls;
pub(crate) use clauses::insert_hard_clauses;
pub(crate) use delay_alu::insert_delays;
pub(crate) use dual_issue::pair_instructions;
pub(crate) use expand_pseudos::expand_pseudos;
pub(crate) use hazards::{avoid_hazards, avoid_hazards_with, wait_for_rewritten_sgprs};
pub(crate) use memory_legalizer::legalize_memory;
pub(crate) use operand_errata::{avoid_operand_errata, avoid_shifts_by_last_vgpr};
pub(crate) use shrink::shrink_instructions;
pub(crate) use traps::expand_traps;
pub(crate) use waitcnts::{WaitSettings, insert_waitcnts, insert_waitcnts_with};

#[cfg(test)]
mod tests;
