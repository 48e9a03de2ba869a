//! Reports on what the schedulers did. Unless someone asks for them, they cost one test in each pass.

use comber_amdgpu_mc::Unit;
use comber_mir::text::Printer;
use comber_mir::{Function, Inst, InstFlags};
use comber_sched::Schedule;

use crate::context::{Context, ScheduleReport};
use crate::intrinsics::Amdgcn;

/// Call it before the schedule is applied.
pub(super) fn record(schedule: &Schedule, func: &Function, cx: &Context, is_after_allocation: bool) {
    let Some(log) = cx.schedule_log else { return };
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
    log.add(symbol.loc, report);
}
