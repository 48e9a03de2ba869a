//! The passes, in order. Those with a counterpart in LLVM carry its name.

use comber_codegen::pipeline::Pass;

use crate::context::Context;

/// A pass, and the lowest optimisation level that runs it.
pub(crate) type Stage<'m> = (u8, Pass<Context<'m>>);

pub(crate) fn passes<'m>() -> Vec<Stage<'m>> {
    vec![]
}
