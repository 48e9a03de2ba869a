//! `machine-scheduler` and `postmisched`: the generic scheduler, with AMDGPU's machine model, hints and stages.

mod argument_loads;
mod counters;
mod explain;
mod exports;
mod hints;
mod kills;
mod mfma_form;
mod model;
mod objects;
mod register_files;
#[cfg(test)]
mod tests;

use comber_mir::{Function, Result};
use comber_sched::{ClusterMemory, Mutation, Rematerialize, Schedule};

use self::counters::StepCountersLast;
use self::exports::ClusterExports;
use self::hints::Hints;
use self::mfma_form::RewriteMfmaForm;
use self::model::Model;
use crate::context::Context;

/// Accesses within one cache line.
const CLUSTERS: ClusterMemory = ClusterMemory { span: 128, max_length: 4 };
const MUTATIONS: [&dyn Mutation; 4] = [&ClusterExports, &CLUSTERS, &Hints, &StepCountersLast];

/// Orders instructions before allocation, and sets the occupancy that allocation is to keep.
pub(crate) fn machine_scheduler(func: &mut Function, cx: &mut Context) -> Result<()> {
    if func.is_foreign() {
        objects::name_stack_objects(func);
        argument_loads::hoist_argument_loads(func, &cx.gpu);
    }
    let model = Model::new(&cx.gpu, &cx.kernel, &MUTATIONS);
    let mut schedule = Schedule::new(func, &model);
    schedule.raise_occupancy();
    // A kernel that this brings within the VGPRs gains occupancy, which AGPRs would not give it.
    schedule.rewrite(func, &mut Rematerialize::to_fit());
    if cx.options.rewrite_mfma_form && cx.gpu.features().agprs {
        schedule.rewrite(func, &mut RewriteMfmaForm::new(&cx.gpu, model.files));
    }
    schedule.rewrite(func, &mut Rematerialize::to_spill_less());
    finish(&mut schedule, func, cx, false);
    cx.kernel.target_occupancy = schedule.occupancy();
    Ok(())
}

/// Orders instructions again on physical registers, now that the copies and spills are among them.
pub(crate) fn post_machine_scheduler(func: &mut Function, cx: &mut Context) -> Result<()> {
    let model = Model::new(&cx.gpu, &cx.kernel, &MUTATIONS);
    finish(&mut Schedule::new(func, &model), func, cx, true);
    if func.is_foreign() {
        kills::recompute_kill_flags(func);
    }
    Ok(())
}

fn finish(schedule: &mut Schedule, func: &mut Function, cx: &Context, is_after_allocation: bool) {
    match cx.options.shuffle_schedule {
        Some(seed) => schedule.shuffle(seed),
        None => schedule.shorten(),
    }
    explain::record(schedule, func, cx, is_after_allocation);
    schedule.apply(func);
}
