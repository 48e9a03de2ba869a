//! `post-RA-hazard-rec`: separates the instructions whose dependencies hardware does not check.
//!
//! Each family's state is the handful of recent accesses that a rule can still reach, so the pass is linear.
//! A call or a return first lets every hazard pass, since the code on the other side does not know of them.
//! Needs physical registers. Afterwards instructions may be added, but not removed or moved.

mod cdna2;
mod cdna3;
mod cdna4;
mod cure;
mod export_priority;
mod products;
mod rdna;
mod rewritten_sgprs;
mod wait_states;

use comber_amdgpu_mc::Generation;
use comber_mir::{Function, Result, Scratch};

pub(crate) use self::rewritten_sgprs::wait_for_rewritten_sgprs;
use super::calls::Calls;
use crate::context::Context;

pub(crate) fn avoid_hazards(func: &mut Function, cx: &mut Context, scratch: &mut Scratch) -> Result<()> {
    avoid_hazards_with(func, cx, Calls::Guarded, scratch);
    Ok(())
}

pub(crate) fn avoid_hazards_with(func: &mut Function, cx: &Context, calls: Calls, scratch: &Scratch) {
    export_priority::lower_priority_after_exports(func, cx);
    let gpu = &cx.gpu;
    match gpu.facts().latencies.hazards {
        Generation::Cdna2 => wait_states::insert_nops(func, gpu, &cdna2::WAIT_STATES, calls, scratch),
        Generation::Cdna3 => wait_states::insert_nops(func, gpu, &cdna3::WAIT_STATES, calls, scratch),
        Generation::Cdna4 => wait_states::insert_nops(func, gpu, &cdna4::WAIT_STATES, calls, scratch),
        Generation::Rdna3 => rdna::avoid_hazards(func, cx, rdna::RDNA3, calls, scratch),
        Generation::Rdna4 => rdna::avoid_hazards(func, cx, rdna::RDNA4, calls, scratch),
    }
}
