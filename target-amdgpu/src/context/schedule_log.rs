//! Collects what the schedulers did, for [`explain_schedules`](crate::explain_schedules).

use std::sync::{Mutex, PoisonError};

use comber_mir::Loc;
use comber_sched::report::Report;

/// One function's schedule from one pass.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ScheduleReport {
    /// The function's name.
    pub function: String,
    /// Whether it is from `postmisched`, which tracks no pressure, rather than from `machine-scheduler`.
    pub is_after_allocation: bool,
    /// The name of each number that a node's timing may have for its unit.
    pub units: Vec<String>,
    /// The regions, their orders and the stages' decisions.
    pub schedule: Report,
}

/// Where the passes leave their reports, from whichever thread.
#[derive(Default)]
pub(crate) struct ScheduleLog(Mutex<Vec<(Loc, ScheduleReport)>>);

impl ScheduleLog {
    /// Adds a report on the function that is defined at `loc`.
    pub fn add(&self, loc: Loc, report: ScheduleReport) {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).push((loc, report));
    }

    /// The reports, in the order of the functions.
    pub fn into_reports(self) -> Vec<ScheduleReport> {
        let mut reports = self.0.into_inner().unwrap_or_else(PoisonError::into_inner);
        reports.sort_by_key(|&(loc, _)| loc);
        reports.into_iter().map(|(_, report)| report).collect()
    }
}
