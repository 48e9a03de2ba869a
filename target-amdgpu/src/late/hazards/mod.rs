//! `post-RA-hazard-rec`: separates the instructions whose dependencies hardware does not check.
//!
//! Each processor's state is the handful of recent accesses that a rule can still reach, so the pass is linear.
//! Afterwards instructions may be added, but not removed or moved.

mod cdna;
mod clause;
mod export_priority;
mod matrix;
mod rdna;

use comber_mir::{Function, Result};

use crate::context::Context;

pub(crate) fn avoid_hazards(func: &mut Function, cx: &mut Context) -> Result<()> {
    export_priority::lower_priority_after_exports(func, cx);
    if cx.gpu.is_rdna() {
        rdna::avoid_hazards(func, &cx.gpu);
    } else {
        cdna::avoid_hazards(func, &cx.gpu);
    }
    Ok(())
}
