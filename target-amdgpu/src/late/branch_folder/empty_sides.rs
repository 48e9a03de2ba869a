//! Goes straight to the second side of a divergent branch whose first side has come to no code.
//!
//! `s_and_saveexec saved, condition` and then `s_andn2 exec, saved, condition` become `s_andn1_saveexec`, and the other
//! way round. The saved mask, EXEC and SCC end as they would have.

use comber_amdgpu_mc::{Opcode, op};
use comber_mir::{Function, Inst, InstData, Operand};

use crate::info::gpu::Gpu;
use crate::info::instr::{NewInst, TargetInst};

struct Rule {
    first_side: Opcode,
    second_side: Opcode,
    fused: Opcode,
}

#[rustfmt::skip]
const RULES: [Rule; 4] = [
    Rule { first_side: op::S_AND_SAVEEXEC_B32,   second_side: op::S_ANDN2_B32, fused: op::S_ANDN1_SAVEEXEC_B32 },
    Rule { first_side: op::S_AND_SAVEEXEC_B64,   second_side: op::S_ANDN2_B64, fused: op::S_ANDN1_SAVEEXEC_B64 },
    Rule { first_side: op::S_ANDN1_SAVEEXEC_B32, second_side: op::S_AND_B32,   fused: op::S_AND_SAVEEXEC_B32 },
    Rule { first_side: op::S_ANDN1_SAVEEXEC_B64, second_side: op::S_AND_B64,   fused: op::S_AND_SAVEEXEC_B64 },
];

/// Only the end of a block is looked at, where a guard is once the blocks before it have been joined.
pub(super) fn skip_empty_sides(gpu: &Gpu, func: &mut Function) {
    for index in 0..func.layout().len() {
        if let Some(second) = func.last(func.layout()[index])
            && let Some(first) = func.prev(second)
        {
            fuse(gpu, func, first, second);
        }
    }
}

fn fuse(gpu: &Gpu, func: &mut Function, first: Inst, second: Inst) {
    let applies =
        |rule: &&Rule| func[first].mc() == Some(rule.first_side) && func[second].mc() == Some(rule.second_side);
    let Some(rule) = RULES.iter().find(applies) else { return };
    if !takes_other_lanes(gpu, &func[first], &func[second]) {
        return;
    }
    let operands: [Operand; 2] = [func[first].defs()[0], func[first].args()[0]];
    NewInst::of(rule.fused, &operands).replace(gpu, func, first);
    func.erase(second);
}

/// Whether `second` sets EXEC from the mask that `first` saved, and from the same condition.
fn takes_other_lanes(gpu: &Gpu, first: &InstData, second: &InstData) -> bool {
    let (Some(saved), Some(condition)) = (first.defs()[0].phys(), first.args()[0].phys()) else { return false };
    let condition_survives = !condition.overlaps(saved) && !condition.overlaps(gpu.exec_mask());
    condition_survives
        && second.defs()[0].phys() == Some(gpu.exec_mask())
        && second.args()[0].phys() == Some(saved)
        && second.args()[1].phys() == Some(condition)
}
