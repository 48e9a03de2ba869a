//! `branch-folder`: tidies control flow once allocation has filled some edges with moves and left the others empty.
//!
//! Drops skips over code that is shorter than the branch, threads jumps through empty blocks, joins straight lines,
//! removes writes to EXEC that nothing sees, and lets blocks fall through. Needs allocated MIR with an explicit branch
//! for every edge. Afterwards there is only the wave's graph.

mod empty_sides;
mod exec_writes;
mod exits;

use std::iter::successors;

use comber_amdgpu_mc::{Flags, Opcode, Operation, op};
use comber_mir::{Block, Function, InstData, Properties, Result, Scratch, TableIn};

use self::empty_sides::skip_empty_sides;
use self::exec_writes::drop_unseen_exec_writes;
use self::exits::{Exits, put_branches, take_branches};
use crate::context::Context;
use crate::info::instr::{TargetInst, bank_of, reads_lane};
use crate::info::registers::Bank;

/// Running this many instructions with no lane active costs about what a taken branch does.
const MAX_UNSKIPPED: usize = 6;
/// How many blocks a straight path is followed through.
const MAX_PATH_BLOCKS: usize = 8;

pub(crate) fn fold_branches(func: &mut Function, cx: &mut Context, scratch: &mut Scratch) -> Result<()> {
    func.properties.remove(Properties::LANE_CFG);
    let mut exits = take_branches(func, scratch);
    drop_short_skips(func, &mut exits);
    thread_jumps(func, &mut exits);
    join_blocks(func, &mut exits, scratch);
    drop_unseen_exec_writes(&cx.gpu, func, &exits, scratch);
    skip_empty_sides(&cx.gpu, func);
    test_after_latches(func, &mut exits, scratch);
    thread_jumps(func, &mut exits);
    join_blocks(func, &mut exits, scratch);
    put_epilogue_last(func, scratch);
    put_branches(&cx.gpu, func, &exits, scratch);
    Ok(())
}

/// Whether an instruction does no harm, and takes no time to speak of, with no lane active.
fn is_harmless(data: &InstData) -> bool {
    let Some(desc) = data.mc().map(Opcode::desc) else { return false };
    // An access by no lane touches nothing. It still takes its turn on the counters, so waits can count on it.
    if desc.is(Flags::GLOBAL | Flags::BUFFER | Flags::DS) && matches!(data.mem(), [mem] if mem.is_simple()) {
        return true;
    }
    let ignores_exec = reads_lane(desc) || desc.operation == Operation::V_WRITELANE_B32;
    let has_effects = desc.is(Flags::SIDE_EFFECTS | Flags::TERMINATOR | Flags::LOAD | Flags::STORE);
    let is_slow = desc.is(Flags::MFMA | Flags::WMMA);
    desc.is(Flags::VALU | Flags::SALU) && !ignores_exec && !has_effects && !is_slow
}

fn drop_short_skips(func: &Function, exits: &mut Exits) {
    for &block in func.layout().iter().rev() {
        let Some(skip) = exits[block].skip() else { continue };
        let path = successors(exits[block].otherwise, |&next| exits[next].only_target()).take(MAX_PATH_BLOCKS);
        let Some(length) = path.clone().position(|next| next == skip) else { continue };
        if is_cheaper_than_a_branch(func, path.take(length)) {
            exits[block].conditional = None;
        }
    }
}

fn is_cheaper_than_a_branch(func: &Function, blocks: impl Iterator<Item = Block>) -> bool {
    let mut has_loaded = false;
    for (count, inst) in blocks.flat_map(|block| func.insts(block)).enumerate() {
        let data = &func[inst];
        let may_wait_for_load = has_loaded && !data.is(Flags::LOAD);
        if count >= MAX_UNSKIPPED || !is_harmless(data) || may_wait_for_load {
            return false;
        }
        has_loaded |= data.is(Flags::LOAD);
    }
    true
}

/// A loop that leaves once no lane is active tests that after its last few moves, and so takes one branch a trip.
fn test_after_latches(func: &Function, exits: &mut Exits, scratch: &Scratch) {
    let entries = count_entries(func, exits, scratch);
    let mut is_passed = scratch.block_table(func, false);
    for pair in func.layout().windows(2) {
        let block = pair[0];
        let latch = pair[1];
        is_passed[block] = true;
        if exits[block].skip().is_none() {
            continue;
        }
        let is_only_entry = exits[block].otherwise == Some(latch) && entries[latch] == 1;
        let goes_back = exits[latch].only_target().is_some_and(|header| is_passed[header]);
        if is_only_entry && goes_back && has_only_a_few_lane_moves(func, latch) {
            exits[latch].conditional = exits[block].conditional.take();
        }
    }
}

fn has_only_a_few_lane_moves(func: &Function, block: Block) -> bool {
    for (count, inst) in func.insts(block).enumerate() {
        let mut written = func[inst].regs().filter(|reg| reg.is_def());
        let writes_only_vgprs = written.all(|reg| bank_of(func, reg) == Some(Bank::Vgpr));
        if count >= MAX_UNSKIPPED || !is_harmless(&func[inst]) || !writes_only_vgprs {
            return false;
        }
    }
    true
}

/// How many ways lead into each block from reachable code. The function's start is one of them.
fn count_entries<'s>(func: &Function, exits: &Exits, scratch: &'s Scratch) -> TableIn<'s, Block, u32> {
    let mut entries = scratch.block_table(func, 0);
    let mut work = scratch.list_for(func.layout().len());
    work.push(func.entry());
    while let Some(block) = work.pop() {
        entries[block] += 1;
        if entries[block] == 1 {
            for target in exits[block].targets() {
                work.push(target);
            }
        }
    }
    entries
}

/// Sends each branch to an empty block on to where that block goes.
fn thread_jumps(func: &Function, exits: &mut Exits) {
    // The last block goes first, so that a run of empty blocks is threaded in one step each.
    for &block in func.layout().iter().rev() {
        let mut exit = exits[block];
        exit.otherwise = exit.otherwise.map(|target| past_empty_blocks(func, exits, target));
        if let Some(branch) = &mut exit.conditional {
            branch.target = past_empty_blocks(func, exits, branch.target);
            if Some(branch.target) == exit.otherwise {
                exit.conditional = None;
            }
        }
        exits[block] = exit;
    }
}

fn past_empty_blocks(func: &Function, exits: &Exits, mut block: Block) -> Block {
    for _ in 1..MAX_PATH_BLOCKS {
        match exits[block].only_target() {
            Some(next) if func.first(block).is_none() => block = next,
            _ => break,
        }
    }
    block
}

/// Merges each block into its only predecessor if that goes nowhere else, and drops the unreachable ones.
fn join_blocks(func: &mut Function, exits: &mut Exits, scratch: &Scratch) {
    let mut entries = count_entries(func, exits, scratch);
    for &block in &*scratch.copy(func.layout()) {
        if entries[block] == 0 {
            continue;
        }
        while let Some(next) = exits[block].only_target()
            && entries[next] == 1
            && next != block
        {
            func.move_all(next, block);
            exits[block] = exits[next];
            entries[next] = 0;
        }
    }
    func.set_layout(scratch.collect(func.layout().iter().copied().filter(|&block| entries[block] > 0)));
}

/// Code that runs off its end, into an epilogue, must come last.
fn put_epilogue_last(func: &mut Function, scratch: &Scratch) {
    let runs_off = |&block: &Block| func.last(block).is_some_and(|it| func[it].mc() == Some(op::SI_RETURN_TO_EPILOG));
    if func.layout().iter().any(runs_off) {
        let layout = scratch.copy(func.layout());
        layout[1..].sort_by_key(runs_off);
        func.set_layout(layout);
    }
}
