//! The late passes on LLVM's MIR.
//!
//! They add what the function's own instructions need, each wait at the place that needs it. What happens around calls
//! and returns is left to LLVM.

use comber_mir::{Function, Properties, Result, Scratch};

use crate::context::Context;
use crate::late::{
    Calls, WaitSettings, avoid_hazards_with, avoid_shifts_by_last_vgpr, insert_waitcnts_with, wait_for_rewritten_sgprs,
};

pub(crate) fn insert_waitcnts(func: &mut Function, cx: &mut Context, scratch: &mut Scratch) -> Result<()> {
    insert_waitcnts_with(func, cx, WaitSettings { joins_waits: false, calls: Calls::Ignored }, scratch);
    Ok(())
}

/// It leaves no hazard, so it also does the work of two earlier passes. Virtual registers have no hazards yet.
pub(crate) fn avoid_hazards(func: &mut Function, cx: &mut Context, scratch: &mut Scratch) -> Result<()> {
    if func.properties.contains(Properties::ALLOCATED) {
        avoid_shifts_by_last_vgpr(func, &cx.gpu, scratch);
    }
    wait_for_rewritten_sgprs(func, cx, scratch)?;
    avoid_hazards_with(func, cx, Calls::Ignored, scratch);
    Ok(())
}
