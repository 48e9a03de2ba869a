//! `machine-scheduler` and `postmisched`: the generic scheduler, with AMDGPU's machine model, hints and stages.
//!
//! The first needs selected code with virtual registers, and sets the occupancy that allocation is to keep. The second
//! needs physical registers. Both keep every instruction in its block, apart from those that are rematerialised.

mod addresses;
mod counters;
mod explain;
mod exports;
mod hints;
mod mfma_form;
mod model;
mod register_files;
#[cfg(test)]
mod tests;
mod timing;

use comber_mir::{Effects, Function, InstData, Result, Scratch};
use comber_sched::{Rematerialize, Schedule};

use self::mfma_form::RewriteMfmaForm;
use self::model::Model;
use crate::context::Context;

/// What the schedulers need to know about where a function comes from.
#[derive(Clone, Copy)]
pub(crate) struct ScheduleSettings {
    /// The effects of inline assembly that states them in its operands. It then moves like any other instruction.
    pub inline_asm_effects: fn(&InstData) -> Option<Effects>,
}

impl ScheduleSettings {
    /// For the code that comber selects.
    const OWN: ScheduleSettings = ScheduleSettings { inline_asm_effects: |_| None };
}

pub(crate) fn machine_scheduler(func: &mut Function, cx: &mut Context, _: &mut Scratch) -> Result<()> {
    schedule_before_allocation(func, cx, ScheduleSettings::OWN);
    Ok(())
}

pub(crate) fn post_machine_scheduler(func: &mut Function, cx: &mut Context, _: &mut Scratch) -> Result<()> {
    schedule_after_allocation(func, cx, ScheduleSettings::OWN);
    Ok(())
}

pub(crate) fn schedule_before_allocation(func: &mut Function, cx: &mut Context, settings: ScheduleSettings) {
    let model = Model::new(&cx.gpu, &cx.kernel, settings);
    let mut schedule = Schedule::new(func, &model);
    schedule.raise_occupancy();
    // A kernel that this brings within the VGPRs gains occupancy, which AGPRs would not give it.
    schedule.rewrite(func, &mut Rematerialize::to_fit());
    if cx.options.rewrite_mfma_form && cx.gpu.features().agprs {
        schedule.rewrite(func, &mut RewriteMfmaForm::new(&cx.gpu, model.files));
    }
    schedule.rewrite(func, &mut Rematerialize::to_spill_less());
    choose_order(&mut schedule, cx);
    explain::record(&schedule, func, cx, explain::Phase::BeforeAllocation);
    schedule.apply(func);
    cx.kernel.target_occupancy = schedule.occupancy();
}

/// Orders instructions again, now that the copies and spills are among them.
pub(crate) fn schedule_after_allocation(func: &mut Function, cx: &Context, settings: ScheduleSettings) {
    let model = Model::new(&cx.gpu, &cx.kernel, settings);
    let mut schedule = Schedule::new(func, &model);
    choose_order(&mut schedule, cx);
    explain::record(&schedule, func, cx, explain::Phase::AfterAllocation);
    schedule.apply(func);
}

fn choose_order(schedule: &mut Schedule, cx: &Context) {
    match cx.options.shuffle_schedule {
        Some(seed) => schedule.shuffle(seed),
        None => schedule.shorten(),
    }
}
