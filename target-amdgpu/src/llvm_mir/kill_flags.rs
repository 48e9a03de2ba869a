//! Marks the last use of each physical register's value. LLVM's later passes rely on that; comber's do not.

use comber_mir::{Function, G, Inst, InstData, InstFlags, Operand, RegFlags};

use crate::info::registers::{SCC, UNIT_COUNT, VCC, is_special};

/// Whether each register unit is live.
type Live = [bool; UNIT_COUNT];

/// Needs the blocks' live-in lists.
pub(super) fn recompute_kill_flags(func: &mut Function) {
    for block in func.layout().to_vec() {
        let mut live = [false; UNIT_COUNT];
        for reg in func.succs(block).iter().flat_map(|&succ| func.live_ins(succ)) {
            live[reg.range()].fill(true);
        }
        let insts: Vec<Inst> = func.insts(block).filter(|&inst| func[inst].opcode != G::Debug).collect();
        let bundles: Vec<&[Inst]> = insts.chunk_by(|_, &next| func[next].flags.contains(InstFlags::BUNDLED)).collect();
        for bundle in bundles.into_iter().rev() {
            step_back_over_bundle(func, bundle, &mut live);
        }
    }
}

fn step_back_over_bundle(func: &mut Function, bundle: &[Inst], live: &mut Live) {
    let mut members = bundle;
    if func[bundle[0]].opcode == G::Bundle {
        // A bundle's head sums up its members, so it sees what is live after them all.
        step_back(&mut func[bundle[0]], &mut live.clone());
        members = &bundle[1..];
    }
    for &member in members.iter().rev() {
        step_back(&mut func[member], live);
    }
}

fn step_back(data: &mut InstData, live: &mut Live) {
    for written in data.regs().filter(|reg| reg.is_def()).filter_map(|reg| reg.phys()) {
        live[written.range()].fill(false);
    }
    for operand in data.operands_mut() {
        if let Operand::Reg(operand) = operand
            && operand.is_read()
            && let Some(reg) = operand.phys()
        {
            let is_tracked = !is_special(reg) || reg == SCC || reg.overlaps(VCC);
            let is_read_later = live[reg.range()].contains(&true);
            operand.flags.set(RegFlags::KILL, is_tracked && !is_read_later);
            live[reg.range()].fill(true);
        }
    }
}
