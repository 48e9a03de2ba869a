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

use comber_amdgpu_mc::{Flags, op};
use comber_mir::{Effects, Function, InstData, InstFlags, Result, Scratch};
use comber_sched::{Rematerialize, Schedule, fill_stalls};

use self::mfma_form::RewriteMfmaForm;
use self::model::Model;
use crate::context::Context;
use crate::info::instr::TargetInst;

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

pub(crate) fn machine_scheduler(func: &mut Function, cx: &mut Context, scratch: &mut Scratch) -> Result<()> {
    schedule_before_allocation(func, cx, ScheduleSettings::OWN, scratch);
    Ok(())
}

/// comber's own code has been scheduled once, so it is enough to fill the stalls that allocation has added. Spills of
/// vector registers add too many for that.
pub(crate) fn post_machine_scheduler(func: &mut Function, cx: &mut Context, scratch: &mut Scratch) -> Result<()> {
    let has_spills = cx.kernel.usage.spilled_vgprs > 0;
    if has_spills || cx.options.shuffle_schedule.is_some() || func.unordered_insts().any(needs_graph) {
        schedule_after_allocation(func, cx, ScheduleSettings::OWN, scratch);
        return Ok(());
    }
    let model = Model::new(&cx.gpu, &cx.kernel, ScheduleSettings::OWN);
    let explained = if cx.schedule_log.is_some() { Some(Schedule::new(func, &model)) } else { None };
    fill_stalls(func, &model, scratch);
    if let Some(mut schedule) = explained {
        schedule.follow(func);
        explain::record(&schedule, func, cx, explain::Phase::AfterAllocation);
    }
    Ok(())
}

/// Whether an instruction is bundled, or has an order that only a mutation states.
#[inline]
fn needs_graph(data: &InstData) -> bool {
    match data.mc() {
        _ if data.flags.contains(InstFlags::BUNDLED) => true,
        Some(op::SCHED_BARRIER) => data.imm_arg(0) != 0,
        Some(op::SCHED_GROUP_BARRIER | op::IGLP_OPT) => true,
        _ => data.is(Flags::EXP),
    }
}

pub(crate) fn schedule_before_allocation(
    func: &mut Function,
    cx: &mut Context,
    settings: ScheduleSettings,
    scratch: &mut Scratch,
) {
    let model = Model::new(&cx.gpu, &cx.kernel, settings);
    let mut schedule = Schedule::new_in(func, &model, scratch);
    scratch.reset();
    schedule.raise_occupancy_in(scratch);
    // A kernel that this brings within the VGPRs gains occupancy, which AGPRs would not give it.
    schedule.rewrite_in(func, &mut Rematerialize::to_fit(), scratch);
    if cx.options.rewrite_mfma_form && cx.gpu.features().agprs {
        schedule.rewrite_in(func, &mut RewriteMfmaForm::new(&cx.gpu, model.files), scratch);
    }
    schedule.rewrite_in(func, &mut Rematerialize::to_spill_less(), scratch);
    choose_order(&mut schedule, cx, scratch);
    explain::record(&schedule, func, cx, explain::Phase::BeforeAllocation);
    schedule.apply_in(func, scratch);
    cx.kernel.target_occupancy = schedule.occupancy();
    schedule.recycle(scratch);
}

/// Orders allocated code on its graph.
pub(crate) fn schedule_after_allocation(
    func: &mut Function,
    cx: &Context,
    settings: ScheduleSettings,
    scratch: &mut Scratch,
) {
    let model = Model::new(&cx.gpu, &cx.kernel, settings);
    let mut schedule = Schedule::new_in(func, &model, scratch);
    choose_order(&mut schedule, cx, scratch);
    explain::record(&schedule, func, cx, explain::Phase::AfterAllocation);
    schedule.apply_in(func, scratch);
    schedule.recycle(scratch);
}

fn choose_order(schedule: &mut Schedule, cx: &Context, scratch: &mut Scratch) {
    scratch.reset();
    match cx.options.shuffle_schedule {
        Some(seed) => schedule.shuffle(seed),
        None => schedule.shorten_in(scratch),
    }
    scratch.reset();
}
