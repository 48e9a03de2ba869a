//! The rules that hardware leaves to the compiler. They look at what a wave really executes, and share no logic with
//! the passes that insert waits and nops.

mod cdna_hazards;
pub(crate) mod errata;
pub(crate) mod footprint;
pub(crate) mod races;
mod rdna3_hazards;
mod rdna4_hazards;
mod rdna_hazards;
pub(crate) mod visibility;
pub(crate) mod waits;

use crate::error::Fault;
use crate::machine::{HazardRules, Machine};
use crate::rule::Referee;
use crate::step::Step;

/// What a wave has lately executed, as far as it can endanger what comes next.
pub(crate) enum Hazards {
    Cdna(cdna_hazards::History),
    Rdna3(rdna_hazards::History, rdna3_hazards::Forwarding),
    Rdna4(rdna_hazards::History, Box<rdna4_hazards::SgprWrites>),
}

impl Hazards {
    pub fn new(machine: Machine) -> Self {
        match machine.facts.hazards {
            HazardRules::Cdna(wait_states) => Hazards::Cdna(cdna_hazards::History::new(wait_states, machine.xnack)),
            HazardRules::Rdna3 => {
                Hazards::Rdna3(rdna_hazards::History::default(), rdna3_hazards::Forwarding::new(machine))
            }
            HazardRules::Rdna4 => {
                Hazards::Rdna4(rdna_hazards::History::default(), Box::new(rdna4_hazards::SgprWrites::new()))
            }
        }
    }

    /// Checks the next instruction and remembers it.
    pub fn issue(&mut self, step: &Step, referee: &mut Referee) -> Result<(), Fault> {
        match self {
            Hazards::Cdna(history) => referee.judge(history.issue(step)),
            Hazards::Rdna3(history, forwarding) => {
                history.issue(step, referee)?;
                referee.judge(forwarding.issue(step))
            }
            Hazards::Rdna4(history, writes) => {
                history.issue(step, referee)?;
                referee.judge(writes.issue(step))
            }
        }
    }
}
