//! Removes the writes to EXEC that are overwritten, or reach the end of the wave, before anything reads them.
//!
//! It is one walk backwards through the layout. EXEC counts as live along a back edge.

use comber_amdgpu_mc::Flags;
use comber_mir::{Function, InstData, PhysReg};

use super::exits::Exits;
use crate::info::gpu::Gpu;
use crate::info::instr::TargetInst;
use crate::info::registers::{EXEC, SCC};
use crate::late::edit::{reads_from, writes, writes_to};

/// Which of the two registers something reads after the current point.
struct Live {
    exec: bool,
    scc: bool,
}

pub(super) fn drop_unseen_exec_writes(gpu: &Gpu, func: &mut Function, exits: &Exits) {
    let mut is_exec_live_in = func.block_table(true);
    for block in func.layout().to_vec().into_iter().rev() {
        let exit = exits[block];
        let is_exec_live_out = exit.targets().any(|target| is_exec_live_in[target]);
        let mut live = Live { exec: exit.tests_exec() || is_exec_live_out, scc: exit.tests_scc() };
        let mut cursor = func.last(block);
        while let Some(inst) = cursor {
            cursor = func.prev(inst);
            let data = &func[inst];
            if data.is(Flags::VMEM | Flags::DS) || (data.is(Flags::VALU) && live.exec) {
                live.exec = true;
            } else if live.is_unseen_write(gpu, data) {
                func.erase(inst);
            } else {
                live.step_back(gpu, data);
            }
        }
        is_exec_live_in[block] = live.exec;
    }
}

impl Live {
    fn is_unseen_write(&self, gpu: &Gpu, data: &InstData) -> bool {
        let is_unseen = |reg: PhysReg| reg.overlaps(EXEC) || (reg == SCC && !self.scc);
        !self.exec && replaces_exec(gpu, data) && writes(data).all(is_unseen)
    }

    fn step_back(&mut self, gpu: &Gpu, data: &InstData) {
        self.exec &= !replaces_exec(gpu, data);
        self.exec |= reads_from(data, EXEC);
        self.scc &= !writes_to(data, SCC);
        self.scc |= reads_from(data, SCC);
    }
}

fn replaces_exec(gpu: &Gpu, data: &InstData) -> bool {
    writes(data).any(|reg| reg == gpu.exec_mask())
}
