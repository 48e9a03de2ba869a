//! Which passes the options ask for, and whether a function is in a form that they can take.

use comber_codegen::pipeline::Plan;
use comber_mir::{Function, Loc, Properties, Result};

use crate::Options;
use crate::context::Context;
use crate::pipeline::passes;

/// The passes that also take LLVM's MIR, and the form that they need it in.
const ON_FOREIGN_MIR: [(&str, Properties); 8] = [
    ("si-fix-sgpr-copies", Properties::SSA),
    ("si-fold-operands", Properties::SSA),
    ("machine-scheduler", Properties::SELECTED),
    ("si-shrink-instructions", Properties::SELECTED),
    ("postmisched", Properties::ALLOCATED),
    ("si-insert-waitcnts", Properties::ALLOCATED),
    ("si-insert-hard-clauses", Properties::ALLOCATED),
    ("post-RA-hazard-rec", Properties::ALLOCATED),
];

pub(crate) fn plan<'m>(options: &Options) -> Result<Plan<Context<'m>>> {
    let mut plan =
        Plan::new(passes(), options.opt_level, [&options.start, &options.stop], options.run_passes.as_deref())?;
    for name in &options.skipped_passes {
        plan.skip(name)?;
    }
    Ok(plan)
}

/// As [`Plan::admit`], with the passes that take any MIR of the right form. LLVM's MIR has no `done`.
pub(crate) fn admit<'d>(
    plan: &Plan<Context>,
    func: &Function,
    done: Option<&'d str>,
    loc: Loc,
) -> Result<Option<&'d str>> {
    let has_no_registers = func.properties.contains(Properties::ALLOCATED) && done.is_none();
    plan.admit(done, loc, |name| {
        let listed = ON_FOREIGN_MIR.iter().find(|(listed, _)| *listed == name).filter(|_| plan.gives_mir());
        match listed.map(|&(_, form)| form | Properties::SELECTED) {
            Some(form) if func.properties.contains(form) || has_no_registers => Ok(()),
            Some(form) if form.contains(Properties::SSA) => Err("MIR in SSA form"),
            Some(_) => Err("MIR without virtual registers"),
            None => Err("only MIR that comber wrote"),
        }
    })
}
