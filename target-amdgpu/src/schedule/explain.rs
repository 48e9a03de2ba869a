//! Reports on what the schedulers did. Unless [`explain_schedules`] asks for them, they cost one test in each pass.

use std::sync::{Arc, Mutex, PoisonError};

use comber_amdgpu_mc::Unit;
use comber_mir::text::Printer;
use comber_mir::{Function, Inst, InstFlags, Loc, Result};
use comber_sched::Schedule;
use comber_sched::report::Report;

use crate::context::Context;
use crate::intrinsics::Amdgcn;
use crate::{Input, Options, Output, compile_linked};

/// Where the passes leave their reports, from whichever thread.
pub(crate) type ScheduleLog = Arc<Mutex<Vec<(Loc, ScheduleReport)>>>;

/// One function's schedule from one pass.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ScheduleReport {
    pub function: String,
    /// Whether it is from `postmisched`, which tracks no pressure, rather than from `machine-scheduler`.
    pub is_after_allocation: bool,
    /// The name of each number that a node's timing may have for its unit.
    pub units: Vec<String>,
    pub schedule: Report,
}

/// Compiles as [`compile_linked`] does, and also reports each schedule, in the order of the functions.
pub fn explain_schedules(inputs: &[Input], options: &Options) -> Result<(Output, Vec<ScheduleReport>)> {
    let log = ScheduleLog::default();
    let output = compile_linked(inputs, &Options { schedule_log: Some(log.clone()), ..options.clone() })?;
    let mut reports = std::mem::take(&mut *log.lock().unwrap_or_else(PoisonError::into_inner));
    reports.sort_by_key(|&(loc, _)| loc);
    Ok((output, reports.into_iter().map(|(_, report)| report).collect()))
}

/// Call it before the schedule is applied.
pub(super) fn record(schedule: &Schedule, func: &Function, cx: &Context, is_after_allocation: bool) {
    let Some(log) = &cx.options.schedule_log else { return };
    let printer = Printer::new(func, cx.info, Some(&cx.gpu), Some(&Amdgcn));
    let text = |head: Inst| {
        let bundled = |&inst: &Inst| func.next(inst).filter(|&next| func[next].flags.contains(InstFlags::BUNDLED));
        let lines = std::iter::successors(Some(head), bundled).map(|inst| {
            let mut line = String::new();
            printer.inst(inst, &mut line).expect("a string takes any text");
            line
        });
        lines.collect::<Vec<_>>().join("; ")
    };
    let symbol = &cx.info[func.symbol];
    let report = ScheduleReport {
        function: symbol.name.clone(),
        is_after_allocation,
        units: Unit::ALL.iter().map(|unit| format!("{unit:?}").to_uppercase()).collect(),
        schedule: schedule.report(&text, &|block| format!("bb.{}", printer.block_number(block))),
    };
    log.lock().unwrap_or_else(PoisonError::into_inner).push((symbol.loc, report));
}
