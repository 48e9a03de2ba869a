//! Reports on what the schedulers did. Unless someone asks for them, they cost one test in each pass.

use comber_amdgpu_mc::Unit;
use comber_mir::text::Printer;
use comber_mir::{Block, Function, Inst, InstFlags};
use comber_sched::Schedule;

use crate::context::{Context, ScheduleReport};
use crate::intrinsics::Amdgcn;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Phase {
    BeforeAllocation,
    AfterAllocation,
}

/// Adds a schedule that has not been applied yet to the log, if there is one.
pub(super) fn record(schedule: &Schedule, func: &Function, cx: &Context, phase: Phase) {
    let Some(log) = cx.schedule_log else { return };
    let printer = Printer::new(func, cx.info, Some(&cx.gpu), Some(&Amdgcn));
    let node_text = |head: Inst| bundle_text(&printer, func, head);
    let block_name = |block: Block| format!("bb.{}", printer.block_number(block));
    let symbol = &cx.info[func.symbol];
    let report = ScheduleReport {
        function: symbol.name.clone(),
        is_after_allocation: phase == Phase::AfterAllocation,
        units: Unit::ALL.iter().map(|unit| format!("{unit:?}").to_uppercase()).collect(),
        schedule: schedule.report(&node_text, &block_name),
    };
    log.add(symbol.loc, report);
}

/// An instruction and those that are bundled with it, on one line.
fn bundle_text(printer: &Printer, func: &Function, mut inst: Inst) -> String {
    let mut text = String::new();
    loop {
        printer.inst(inst, &mut text).expect("a string takes any text");
        match func.next(inst) {
            Some(next) if func[next].flags.contains(InstFlags::BUNDLED) => inst = next,
            _ => return text,
        }
        text += "; ";
    }
}
