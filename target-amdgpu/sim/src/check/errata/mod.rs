//! The errata that LLVM 22 does not avoid. They are apart from the other hazards so that a launch of LLVM's code can
//! tolerate them.

mod cdna;
mod clause;
mod masks;
mod rdna3;

use crate::error::Fault;
use crate::machine::{HazardRules, Machine};
use crate::registers::Budget;
use crate::step::Step;

/// The rule that is broken, if any.
type Verdict = Result<(), &'static str>;

/// What a wave has lately executed, as far as these errata depend on it.
pub(crate) enum Errata {
    Cdna(Box<cdna::History>),
    Rdna3(rdna3::History),
    None,
}

impl Errata {
    pub fn new(machine: Machine, budget: Budget) -> Self {
        match machine.facts.hazards {
            HazardRules::Cdna(wait_states) => Errata::Cdna(Box::new(cdna::History::new(machine, wait_states, budget))),
            HazardRules::Rdna3 => Errata::Rdna3(rdna3::History::new(machine)),
            HazardRules::Rdna4 => Errata::None,
        }
    }

    /// Checks the next instruction and remembers it.
    #[inline]
    pub fn issue(&mut self, step: &Step) -> Result<(), Fault> {
        let verdict = match self {
            Errata::Cdna(history) => history.issue(step),
            Errata::Rdna3(history) => history.issue(step),
            Errata::None => Ok(()),
        };
        verdict.map_err(|rule| Fault::Erratum { rule })
    }
}
