//! Tidies control flow once allocation has filled some edges with moves and left the others empty.
//!
//! Drops skips over code that is shorter than the branch, threads jumps through empty blocks, joins straight lines,
//! removes writes to EXEC that nothing sees, and lets blocks fall through. Needs allocated MIR with an explicit branch
//! for every edge. Afterwards there is only the wave's graph.

use comber_amdgpu_mc::{Flags, Opcode, Operation, op};
use comber_mir::{Block, Flow, Function, InstData, Loc, Position, Properties, Result, Table};

use crate::context::Context;
use crate::info::gpu::Gpu;
use crate::info::instr::{NewInst, TargetInst, bank_of};
use crate::info::registers::{Bank, EXEC, SCC};

/// Running this many instructions with no lane active costs about what a taken branch does.
const MAX_UNSKIPPED: usize = 6;
/// How many blocks those may be spread over.
const MAX_UNSKIPPED_BLOCKS: usize = 8;

const OPPOSITES: [[Opcode; 2]; 2] =
    [[op::S_CBRANCH_SCC0, op::S_CBRANCH_SCC1], [op::S_CBRANCH_EXECZ, op::S_CBRANCH_EXECNZ]];

/// How a block ends, while its branches are out of the code.
#[derive(Clone, Copy, Default)]
struct Exit {
    conditional: Option<(Opcode, Block)>,
    otherwise: Option<Block>,
}

impl Exit {
    fn targets(self) -> impl Iterator<Item = Block> {
        self.conditional.map(|(_, target)| target).into_iter().chain(self.otherwise)
    }

    fn only_target(self) -> Option<Block> {
        self.otherwise.filter(|_| self.conditional.is_none())
    }
}

type Exits = Table<Block, Exit>;

pub(crate) fn fold_branches(func: &mut Function, cx: &mut Context) -> Result<()> {
    func.properties.remove(Properties::LANE_CFG);
    let mut exits = take_branches(func);
    drop_short_skips(func, &mut exits);
    join_blocks(func, &mut exits);
    drop_unseen_exec_writes(&cx.gpu, func, &exits);
    test_after_latches(func, &mut exits);
    join_blocks(func, &mut exits);
    // Code that runs off its end, into an epilogue, must come last.
    let mut layout = func.layout().to_vec();
    layout[1..]
        .sort_by_key(|&block| func.last(block).is_some_and(|last| func[last].mc() == Some(op::SI_RETURN_TO_EPILOG)));
    func.set_layout(layout);
    put_branches(&cx.gpu, func, &exits);
    Ok(())
}

fn take_branches(func: &mut Function) -> Exits {
    let mut exits = func.block_table(Exit::default());
    for block in func.layout().to_vec() {
        while let Some(branch) = func.last(block).filter(|&last| func[last].is(Flags::BRANCH)) {
            match (func[branch].mc(), func[branch].block_arg(0)) {
                (Some(op::S_BRANCH) | None, target) => exits[block].otherwise = Some(target),
                (Some(opcode), target) => exits[block].conditional = Some((opcode, target)),
            }
            func.erase(branch);
        }
    }
    exits
}

/// Whether an instruction does no harm, and takes no time to speak of, with no lane active.
fn is_harmless(data: &InstData) -> bool {
    let Some(desc) = data.mc().map(Opcode::desc) else { return false };
    let ignores_exec = matches!(
        desc.operation,
        Operation::V_READLANE_B32 | Operation::V_READFIRSTLANE_B32 | Operation::V_WRITELANE_B32
    );
    let has_effects =
        desc.is(Flags::SIDE_EFFECTS | Flags::MFMA | Flags::WMMA | Flags::TERMINATOR | Flags::LOAD | Flags::STORE);
    // An access by no lane touches nothing. It still takes its turn on the counters, so waits can count on it.
    let is_plain_access =
        desc.is(Flags::GLOBAL | Flags::BUFFER | Flags::DS) && matches!(data.mem(), [mem] if mem.is_simple());
    is_plain_access || desc.is(Flags::VALU | Flags::SALU) && !ignores_exec && !has_effects
}

fn drop_short_skips(func: &Function, exits: &mut Exits) {
    for &block in func.layout().iter().rev() {
        let Exit { conditional: Some((op::S_CBRANCH_EXECZ, target)), otherwise } = exits[block] else { continue };
        let path = std::iter::successors(otherwise, |&next| exits[next].only_target()).take(MAX_UNSKIPPED_BLOCKS);
        let Some(length) = path.clone().position(|next| next == target) else { continue };
        let (mut skipped, mut has_loaded) = (path.take(length).flat_map(|next| func.insts(next)).enumerate(), false);
        // Anything after a load might wait for it.
        let mut never_waits = |data: &InstData| !std::mem::replace(&mut has_loaded, data.is(Flags::LOAD)) || has_loaded;
        if skipped.all(|(count, inst)| count < MAX_UNSKIPPED && is_harmless(&func[inst]) && never_waits(&func[inst])) {
            exits[block].conditional = None;
        }
    }
}

/// A loop that leaves once no lane is active tests that after its last few moves, and so takes one branch a trip.
fn test_after_latches(func: &Function, exits: &mut Exits) {
    let (mut entries, mut is_passed) = (func.block_table(0u32), func.block_table(false));
    func.layout().iter().flat_map(|&block| exits[block].targets()).for_each(|target| entries[target] += 1);
    for pair in func.layout().windows(2) {
        let (block, latch) = (pair[0], pair[1]);
        is_passed[block] = true;
        let Exit { conditional: Some((op::S_CBRANCH_EXECZ, _)), otherwise } = exits[block] else { continue };
        let only_moves_lanes = |(count, inst): (usize, comber_mir::Inst)| {
            let mut written = func[inst].regs().filter(|reg| reg.is_def());
            count < MAX_UNSKIPPED
                && is_harmless(&func[inst])
                && written.all(|reg| bank_of(func, reg) == Some(Bank::Vgpr))
        };
        let goes_back = exits[latch].only_target().is_some_and(|header| is_passed[header]);
        let is_lone = otherwise == Some(latch) && entries[latch] == 1 && goes_back;
        if is_lone && func.insts(latch).enumerate().all(only_moves_lanes) {
            exits[latch].conditional = exits[block].conditional.take();
        }
    }
}

fn join_blocks(func: &mut Function, exits: &mut Exits) {
    // Last first, so that a run of empty blocks is threaded in one step each.
    for &block in func.layout().iter().rev() {
        let skip_empty = |target: Block| {
            let next = |&at: &Block| exits[at].only_target().filter(|_| func.first(at).is_none());
            std::iter::successors(Some(target), next).take(MAX_UNSKIPPED_BLOCKS).last().unwrap_or(target)
        };
        let otherwise = exits[block].otherwise.map(skip_empty);
        let conditional = exits[block].conditional.map(|(opcode, target)| (opcode, skip_empty(target)));
        exits[block] = Exit { conditional: conditional.filter(|&(_, target)| Some(target) != otherwise), otherwise };
    }

    let (mut entries, mut work) = (func.block_table(0u32), vec![func.entry()]);
    while let Some(block) = work.pop() {
        entries[block] += 1;
        work.extend(exits[block].targets().filter(|_| entries[block] == 1));
    }
    let mut layout = func.layout().to_vec();
    for &block in &layout {
        while let Some(next) =
            exits[block].only_target().filter(|&next| entries[block] > 0 && entries[next] == 1 && next != block)
        {
            while let Some(inst) = func.first(next) {
                func.move_to(inst, Position::End(block));
            }
            (exits[block], entries[next]) = (exits[next], 0);
        }
    }
    layout.retain(|&block| entries[block] > 0);
    func.set_layout(layout);
}

fn drop_unseen_exec_writes(gpu: &Gpu, func: &mut Function, exits: &Exits) {
    let mut dead_at_start = func.block_table(false);
    for block in func.layout().to_vec().into_iter().rev() {
        let tests = |pair: usize| exits[block].conditional.is_some_and(|(opcode, _)| OPPOSITES[pair].contains(&opcode));
        let (mut needs_scc, mut is_dead) =
            (tests(0), !tests(1) && exits[block].targets().all(|target| dead_at_start[target]));
        let mut cursor = func.last(block);
        while let Some(inst) = cursor {
            let data = &func[inst];
            cursor = func.prev(inst);
            if data.is(Flags::VMEM | Flags::DS) || data.is(Flags::VALU) && !is_dead {
                is_dead = false;
                continue;
            }
            let regs =
                |is_def: bool| data.regs().filter(move |reg| reg.is_def() == is_def).filter_map(|reg| reg.phys());
            let (writes_exec, writes_scc) =
                (regs(true).any(|reg| reg == gpu.exec_mask()), regs(true).any(|reg| reg == SCC));
            if writes_exec && is_dead && regs(true).all(|reg| reg.overlaps(EXEC) || reg == SCC && !needs_scc) {
                func.erase(inst);
                continue;
            }
            is_dead = (is_dead || writes_exec) && !regs(false).any(|reg| reg.overlaps(EXEC));
            needs_scc = needs_scc && !writes_scc || regs(false).any(|reg| reg == SCC);
        }
        dead_at_start[block] = is_dead;
    }
}

fn put_branches(gpu: &Gpu, func: &mut Function, exits: &Exits) {
    func.clear_edges();
    let (layout, mut is_passed) = (func.layout().to_vec(), func.block_table(false));
    for (index, &block) in layout.iter().enumerate() {
        is_passed[block] = true;
        // The way to the next block needs no branch, and the way back into a loop should need only one.
        let (mut exit, next) = (exits[block], layout.get(index + 1).copied());
        if let (Some((opcode, target)), Some(otherwise)) = (exit.conditional, exit.otherwise)
            && (Some(target) == next || is_passed[otherwise] && !is_passed[target])
        {
            let opposite =
                OPPOSITES.iter().find(|pair| pair.contains(&opcode)).map(|pair| pair[usize::from(pair[0] == opcode)]);
            exit = opposite
                .map_or(exit, |opposite| Exit { conditional: Some((opposite, otherwise)), otherwise: Some(target) });
        }
        let jump = exit.otherwise.filter(|&target| Some(target) != next).map(|target| (op::S_BRANCH, target));
        for (opcode, target) in exit.conditional.into_iter().chain(jump) {
            NewInst::of(opcode, &[target.into()]).insert(gpu, func, Position::End(block), Loc::NONE);
        }
        exit.targets().for_each(|target| func.add_edge(Flow::Wave, block, target));
    }
}
