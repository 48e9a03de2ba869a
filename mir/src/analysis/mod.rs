//! Facts derived from a function. None follows later changes to it.

mod dominators;
mod live_regs;
mod liveness;
mod loops;

pub use dominators::{DomTree, reverse_postorder};
pub use live_regs::{LiveRegs, UnitSet};
pub use liveness::Liveness;
pub use loops::{Loop, LoopData, Loops};

use crate::{Function, Inst, Lists, Table, VReg};

/// How many operands use each virtual register.
pub fn use_counts(func: &Function) -> Table<VReg, u32> {
    let mut counts = func.vreg_table(0);
    func.unordered_insts().for_each(|data| data.uses().for_each(|reg| counts[reg] += 1));
    counts
}

/// The instructions that use each virtual register, once for each operand, in layout order.
pub fn users(func: &Function) -> Lists<VReg, Inst> {
    let mut pairs = Vec::with_capacity(2 * func.inst_count());
    func.all_insts().for_each(|inst| func[inst].uses().for_each(|reg| pairs.push((reg, inst))));
    Lists::group(&pairs)
}
