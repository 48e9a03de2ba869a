//! Marks the last use of each physical register's value. LLVM's later passes rely on that; comber's do not.

use comber_mir::{Function, G, Inst, InstFlags, Operand, RegFlags};

use crate::info::registers::{SCC, UNIT_COUNT, VCC, is_special};

/// Needs the blocks' live-in lists.
pub(super) fn recompute_kill_flags(func: &mut Function) {
    for block in func.layout().to_vec() {
        let mut live = [false; UNIT_COUNT];
        func.succs(block).iter().flat_map(|&succ| func.live_ins(succ)).for_each(|reg| live[reg.range()].fill(true));
        let insts: Vec<Inst> = func.insts(block).filter(|&inst| func[inst].opcode != G::Debug).collect();
        let bundles: Vec<&[Inst]> = insts.chunk_by(|_, &next| func[next].flags.contains(InstFlags::BUNDLED)).collect();
        for bundle in bundles.into_iter().rev() {
            // A bundle's head sums up its members, so it sees what is live after them all.
            let (head, members) = bundle.split_at(usize::from(func[bundle[0]].opcode == G::Bundle));
            head.iter().for_each(|&head| step_back(func, head, &mut live.clone()));
            members.iter().rev().for_each(|&inst| step_back(func, inst, &mut live));
        }
    }
}

fn step_back(func: &mut Function, inst: Inst, live: &mut [bool; UNIT_COUNT]) {
    func[inst]
        .regs()
        .filter(|reg| reg.is_def())
        .filter_map(|reg| reg.phys())
        .for_each(|reg| live[reg.range()].fill(false));
    for operand in func[inst].operands_mut() {
        let Operand::Reg(operand) = operand else { continue };
        let Some(reg) = operand.phys().filter(|_| operand.is_read()) else { continue };
        let is_tracked = !is_special(reg) || reg == SCC || reg.overlaps(VCC);
        operand.flags.set(RegFlags::KILL, is_tracked && !live[reg.range()].contains(&true));
        live[reg.range()].fill(true);
    }
}
