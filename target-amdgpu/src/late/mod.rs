//! The passes that finish allocated code: they make it safe to run, then short.

mod branch_relaxation;
mod dataflow;
mod edit;
mod expand_pseudos;
mod hazards;
mod memory_legalizer;
mod waitcnts;

use comber_codegen::pipeline::Pass;

use crate::pipeline::Stage;

/// What follows `postmisched`.
pub(crate) fn passes<'m>() -> Vec<Stage<'m>> {
    vec![
        (0, Pass { name: "postrapseudos", run: expand_pseudos::expand_pseudos }),
        (0, Pass { name: "si-memory-legalizer", run: memory_legalizer::legalize_memory }),
        (0, Pass { name: "si-insert-waitcnts", run: waitcnts::insert_waitcnts }),
        (0, Pass { name: "post-RA-hazard-rec", run: hazards::avoid_hazards }),
        (0, Pass { name: "branch-relaxation", run: branch_relaxation::relax_branches }),
    ]
}
