//! Removes the writes to EXEC that are overwritten, or reach the end of the wave, before anything reads them.
//!
//! It is one walk backwards through the layout. EXEC counts as live along a back edge.

use comber_amdgpu_mc::Flags;
use comber_mir::{Function, InstData, Scratch};

use super::exits::Exits;
use crate::info::gpu::Gpu;
use crate::info::instr::TargetInst;
use crate::info::registers::{EXEC, SCC};
use crate::late::edit::registers;

/// Which of the two registers something reads after the current point.
struct Live {
    exec: bool,
    scc: bool,
}

/// What an instruction does with the two registers.
#[derive(Default)]
struct Effect {
    reads_exec: bool,
    replaces_exec: bool,
    reads_scc: bool,
    writes_scc: bool,
    writes_others: bool,
}

pub(super) fn drop_unseen_exec_writes(gpu: &Gpu, func: &mut Function, exits: &Exits, scratch: &Scratch) {
    let mut is_exec_live_in = scratch.block_table(func, true);
    let mut unseen = scratch.list();
    for &block in func.layout().iter().rev() {
        let exit = exits[block];
        let is_exec_live_out = exit.targets().any(|target| is_exec_live_in[target]);
        let mut live = Live { exec: exit.tests_exec() || is_exec_live_out, scc: exit.tests_scc() };
        for (inst, data) in func.entries_rev(block) {
            if data.is(Flags::VMEM | Flags::DS) || (data.is(Flags::VALU) && live.exec) {
                live.exec = true;
                continue;
            }
            let effect = Effect::of(gpu, data);
            if live.sees(&effect) {
                live.exec = effect.reads_exec || (live.exec && !effect.replaces_exec);
                live.scc = effect.reads_scc || (live.scc && !effect.writes_scc);
            } else {
                unseen.push(inst);
            }
        }
        is_exec_live_in[block] = live.exec;
    }
    for inst in unseen {
        func.erase(inst);
    }
}

impl Live {
    /// Whether an instruction has to stay.
    fn sees(&self, effect: &Effect) -> bool {
        self.exec || !effect.replaces_exec || effect.writes_others || (effect.writes_scc && self.scc)
    }
}

impl Effect {
    #[inline]
    fn of(gpu: &Gpu, data: &InstData) -> Effect {
        let mut effect = Effect::default();
        for (reg, operand) in registers(data.operands()) {
            if !operand.is_def() {
                effect.reads_scc |= reg == SCC;
                effect.reads_exec |= reg.overlaps(EXEC);
            } else if reg == SCC {
                effect.writes_scc = true;
            } else if reg.overlaps(EXEC) {
                effect.replaces_exec |= reg == gpu.exec_mask();
            } else {
                effect.writes_others = true;
            }
        }
        effect
    }
}
