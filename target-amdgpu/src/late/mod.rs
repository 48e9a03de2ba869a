//! The passes that finish allocated code: they make it short, and safe to run.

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

use comber_codegen::pipeline::Pass;

use crate::pipeline::Stage;

pub(crate) use dual_issue::pairing;
pub(crate) use shrink::shrink_instructions;
pub(crate) use traps::{ABORT_TRAP, expand_traps};

/// What follows `postmisched`.
pub(crate) fn passes<'m>() -> Vec<Stage<'m>> {
    vec![
        (0, Pass { name: "postrapseudos", run: expand_pseudos::expand_pseudos }),
        (0, Pass { name: "amdgpu-avoid-operand-errata", run: hazards::avoid_operand_errata }),
        (1, Pass { name: "gcn-create-vopd", run: dual_issue::pair_instructions }),
        (0, Pass { name: "si-memory-legalizer", run: memory_legalizer::legalize_memory }),
        (0, Pass { name: "si-insert-waitcnts", run: waitcnts::insert_waitcnts }),
        (1, Pass { name: "si-insert-hard-clauses", run: clauses::insert_hard_clauses }),
        (0, Pass { name: "post-RA-hazard-rec", run: hazards::avoid_hazards }),
        (1, Pass { name: "amdgpu-insert-delay-alu", run: delay_alu::insert_delays }),
        (0, Pass { name: "branch-relaxation", run: branch_relaxation::relax_branches }),
    ]
}

#[cfg(test)]
mod tests;
