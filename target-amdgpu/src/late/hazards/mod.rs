//! `post-RA-hazard-rec`: separates the instructions whose dependencies hardware does not check.
//!
//! Each processor's state is the handful of recent accesses that a rule can still reach, so the pass is linear.
//! A call or a return first lets every hazard pass, since the code on the other side does not know of them.
//! Afterwards instructions may be added, but not removed or moved.

mod cdna;
mod clause;
mod export_priority;
mod matrix;
mod operands;
mod rdna;

use comber_amdgpu_mc::{Desc, Flags, Generation};
use comber_mir::{Function, Result};

pub(crate) use self::operands::avoid_operand_errata;
use crate::context::Context;

pub(crate) fn avoid_hazards(func: &mut Function, cx: &mut Context) -> Result<()> {
    export_priority::lower_priority_after_exports(func, cx);
    match cx.gpu.generation() {
        Generation::Cdna3 => cdna::avoid_hazards(func, &cx.gpu),
        Generation::Rdna3 => rdna::avoid_hazards(func, &cx.gpu, cx.kernel.is_callee),
    }
    Ok(())
}

/// Whether an instruction of comber's own code goes on in another function, or in an epilogue.
#[inline]
fn leaves_function(func: &Function, desc: &Desc) -> bool {
    let has_address = || desc.operands().iter().any(|info| info.is_register());
    desc.is(Flags::CALL | Flags::RETURN) && (desc.is(Flags::META) || has_address()) && !func.is_foreign()
}
