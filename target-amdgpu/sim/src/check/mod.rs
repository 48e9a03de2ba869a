//! The rules that hardware leaves to the compiler. They look at what a wave really executes, and share no logic with
//! the passes that insert waits and nops.

mod cdna_hazards;
pub(crate) mod errata;
pub(crate) mod footprint;
mod rdna_hazards;
pub(crate) mod visibility;
pub(crate) mod waits;

use crate::error::Fault;
use crate::machine::{HazardRules, Machine};
use crate::step::Step;

/// What a wave has lately executed, as far as it can endanger what comes next.
pub(crate) enum Hazards {
    Cdna(cdna_hazards::History),
    Rdna(rdna_hazards::History),
}

impl Hazards {
    pub fn new(machine: Machine) -> Self {
        match machine.facts.hazards {
            HazardRules::Cdna3 => Hazards::Cdna(cdna_hazards::History::new(machine)),
            HazardRules::Rdna3 => Hazards::Rdna(rdna_hazards::History::new(machine)),
        }
    }

    /// Checks the next instruction and remembers it.
    pub fn issue(&mut self, step: &Step) -> Result<(), Fault> {
        match self {
            Hazards::Cdna(history) => history.issue(step),
            Hazards::Rdna(history) => history.issue(step),
        }
    }
}
