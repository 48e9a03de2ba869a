//! `post-RA-hazard-rec`: separates the instructions whose dependencies hardware does not check.
//!
//! Each family's state is the handful of recent accesses that a rule can still reach, so the pass is linear.
//! A call or a return first lets every hazard pass, since the code on the other side does not know of them.
//! Needs physical registers. Afterwards instructions may be added, but not removed or moved.

mod cdna3;
mod export_priority;
mod rdna3;
mod wait_states;

use comber_amdgpu_mc::Generation;
use comber_mir::{Function, Result, Scratch};

use super::calls::Calls;
use crate::context::Context;

pub(crate) fn avoid_hazards(func: &mut Function, cx: &mut Context, scratch: &mut Scratch) -> Result<()> {
    avoid_hazards_with(func, cx, Calls::Guarded, scratch);
    Ok(())
}

pub(crate) fn avoid_hazards_with(func: &mut Function, cx: &Context, calls: Calls, scratch: &Scratch) {
    export_priority::lower_priority_after_exports(func, cx);
    match cx.gpu.generation() {
        Generation::Cdna2 | Generation::Cdna3 | Generation::Cdna4 => {
            wait_states::insert_nops(func, &cx.gpu, &cdna3::WAIT_STATES, calls, scratch)
        }
        Generation::Rdna3 | Generation::Rdna4 => rdna3::avoid_hazards(func, cx, calls, scratch),
    }
}
