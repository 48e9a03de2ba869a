//! The schedulers on LLVM's MIR.

use comber_mir::{Effects, Function, InstData, Result, Scratch};

use super::argument_loads::hoist_argument_loads;
use super::kill_flags::recompute_kill_flags;
use super::stack_objects::name_stack_objects;
use crate::context::Context;
use crate::schedule::{ScheduleSettings, schedule_after_allocation, schedule_before_allocation};

// The bits in the second operand of LLVM's `INLINEASM`.
const HAS_SIDE_EFFECTS: i64 = 1;
const MAY_LOAD: i64 = 1 << 3;
const MAY_STORE: i64 = 1 << 4;

const SETTINGS: ScheduleSettings = ScheduleSettings { inline_asm_effects };

pub(crate) fn machine_scheduler(func: &mut Function, cx: &mut Context, scratch: &mut Scratch) -> Result<()> {
    name_stack_objects(func);
    hoist_argument_loads(func, &cx.gpu);
    schedule_before_allocation(func, cx, SETTINGS, scratch);
    Ok(())
}

pub(crate) fn post_machine_scheduler(func: &mut Function, cx: &mut Context, scratch: &mut Scratch) -> Result<()> {
    schedule_after_allocation(func, cx, SETTINGS, scratch);
    recompute_kill_flags(func);
    Ok(())
}

fn inline_asm_effects(asm: &InstData) -> Option<Effects> {
    let flags = asm.args().get(1)?.imm()?;
    let is_pure = flags & (HAS_SIDE_EFFECTS | MAY_LOAD | MAY_STORE) == 0;
    Some(if is_pure { Effects::empty() } else { asm.generic_effects() })
}
