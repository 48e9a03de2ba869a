//! Runs a launch, and runs it again to find out whether a suspected race matters.

use crate::check::races::{Event, Replay, Suspect};
use crate::dispatch::{Purpose, Run, Tracer, dispatch};
use crate::error::{Error, Fault, Violation};
use crate::kernel::Kernel;
use crate::launch::{Launch, Outcome};
use crate::rule::Rule;

/// A replay may take twice the steps of the first run, and this many more. Beyond that it is taken not to end.
const SPARE_STEPS: u64 = 100_000;

pub(crate) fn run(kernel: &Kernel, launch: &Launch, trace: Tracer<'_>) -> Result<Outcome, Error> {
    let Run { mut outcome, suspects, waves_per_group } = dispatch(kernel, launch, Purpose::Check(trace))?;
    let Some(race) = confirm(kernel, launch, &outcome, &suspects) else { return Ok(outcome) };
    let position = |event: Event| (launch.group_at(event.wave / waves_per_group), event.wave % waves_per_group);
    let other = u64::from(race.earlier.address);
    let (group, wave) = position(race.earlier);
    let fault = Fault::Race { place: race.place, other, instruction: kernel.disassemble(other), group, wave };
    let (group, wave) = position(race.later);
    let violation = kernel.locate(race.later.address.into(), group, wave, fault);
    if !launch.allowed.contains(&Rule::Race) {
        return Err(Error::Violation(Box::new(Violation { printed: outcome.printed, ..violation })));
    }
    outcome.warnings.push(violation);
    Ok(outcome)
}

/// A suspect whose other order changes the outcome, if the suspects together do. It is found by halving them.
fn confirm<'s>(kernel: &Kernel, launch: &Launch, first: &Outcome, mut suspects: &'s [Suspect]) -> Option<&'s Suspect> {
    let matter = |suspects: &[Suspect]| {
        let step_limit = first.steps.saturating_mul(2).saturating_add(SPARE_STEPS);
        match dispatch(kernel, launch, Purpose::Replay { replay: Replay::new(suspects), step_limit }) {
            Ok(Run { outcome, .. }) => !outcome.has_results_of(first),
            Err(_) => true,
        }
    };
    if suspects.is_empty() || !matter(suspects) {
        return None;
    }
    while suspects.len() > 1 {
        let (front, back) = suspects.split_at(suspects.len() / 2);
        suspects = if matter(front) { front } else { back };
    }
    suspects.first()
}
