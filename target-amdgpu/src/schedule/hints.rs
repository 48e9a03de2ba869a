//! The scheduling hints of LLVM's `AMDGPUUsage`, as a mutation: `sched_barrier`, `sched_group_barrier`, `iglp_opt`.
//!
//! A hint never breaks a dependence: an instruction that cannot take its place in a group is left out of it.

use bitflags::bitflags;
use comber_amdgpu_mc::{Flags, op};
use comber_mir::{Function, G, InstData};
use comber_sched::{Mutation, NodeIndex, RegionDag};
use rustc_hash::FxHashMap;

use super::timing::Class;
use crate::info::instr::TargetInst;

/// How many instructions a group may reject before it stays incomplete.
const MAX_REJECTIONS: usize = 64;

/// The strategies of `iglp_opt` for matrix products. The others are for attention, with its exponentials.
const GEMM_STRATEGIES: [i64; 2] = [0, 1];

bitflags! {
    /// The kinds of instruction that a hint's mask can name.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
    struct Kinds: i64 {
        const ALU = 1;
        const VALU = 1 << 1;
        const SALU = 1 << 2;
        const MATRIX = 1 << 3;
        const VMEM = 1 << 4;
        const VMEM_READ = 1 << 5;
        const VMEM_WRITE = 1 << 6;
        const DS = 1 << 7;
        const DS_READ = 1 << 8;
        const DS_WRITE = 1 << 9;
        const TRANS = 1 << 10;
    }
}

impl Kinds {
    /// The bits that each name this instruction. There are none for scalar loads, fences and other side effects.
    fn of(data: &InstData) -> Kinds {
        let direction = |read, write| if data.is(Flags::STORE) { write } else { read };
        if data.is(Flags::VMEM) {
            Kinds::VMEM | direction(Kinds::VMEM_READ, Kinds::VMEM_WRITE)
        } else if data.is(Flags::DS) {
            Kinds::DS | direction(Kinds::DS_READ, Kinds::DS_WRITE)
        } else if data.is(Flags::SMEM | Flags::EXP | Flags::SIDE_EFFECTS) {
            Kinds::empty()
        } else if data.is(Flags::MFMA | Flags::WMMA) {
            Kinds::ALU | Kinds::MATRIX
        } else if data.is(Flags::TRANS) {
            Kinds::ALU | Kinds::TRANS
        } else if data.is(Flags::SALU) {
            Kinds::ALU | Kinds::SALU
        } else {
            Kinds::ALU | Kinds::VALU
        }
    }

    fn mask_of(hint: &InstData) -> Kinds {
        Kinds::from_bits_truncate(hint.imm_arg(0))
    }
}

/// An instruction that emits code.
#[derive(Clone, Copy)]
struct Issued {
    node: NodeIndex,
    kinds: Kinds,
}

/// A `sched_barrier`.
struct Barrier {
    node: NodeIndex,
    may_cross: Kinds,
}

/// A `sched_group_barrier`: `size` instructions from before it, which come after the pipeline's earlier groups.
struct Group {
    end: NodeIndex,
    kinds: Kinds,
    size: usize,
    pipeline: i64,
}

impl Group {
    fn new(end: NodeIndex, data: &InstData) -> Group {
        let size = usize::try_from(data.imm_arg(1)).unwrap_or(0);
        Group { end, kinds: Kinds::mask_of(data), size, pipeline: data.imm_arg(2) }
    }
}

pub(super) struct Hints;

impl Mutation for Hints {
    fn apply(&self, func: &Function, dag: &mut RegionDag) {
        if !Class::HINT.is_in(dag) {
            return;
        }
        let mut insts = Vec::new();
        let mut barriers = Vec::new();
        let mut groups = Vec::new();
        let mut strategy = None;
        for node in dag.nodes() {
            let data = &func[dag[node].inst];
            match data.mc() {
                Some(op::SCHED_BARRIER) => barriers.push(Barrier { node, may_cross: Kinds::mask_of(data) }),
                Some(op::SCHED_GROUP_BARRIER) => groups.push(Group::new(node, data)),
                Some(op::IGLP_OPT) if strategy.is_none() => strategy = Some(data.imm_arg(0)),
                _ => {}
            }
            if dag[node].timing.slots != 0 && data.opcode != G::RegSequence {
                insts.push(Issued { node, kinds: Kinds::of(data) });
            }
        }

        add_barriers(dag, &barriers, &insts);
        groups.sort_by_key(|group| group.pipeline);
        for pipeline in groups.chunk_by(|left, right| left.pipeline == right.pipeline) {
            add_pipeline(dag, pipeline, &insts);
        }
        if let Some(strategy) = strategy {
            let spread = if GEMM_STRATEGIES.contains(&strategy) { Kinds::DS } else { Kinds::TRANS };
            interleave(dag, spread, &insts);
        }
    }
}

/// Ties each instruction to the nearest barrier on either side that it may not cross. The barriers keep their order.
fn add_barriers(dag: &mut RegionDag, barriers: &[Barrier], insts: &[Issued]) {
    for pair in barriers.windows(2) {
        dag.order(pair[0].node, pair[1].node);
    }
    let mut blocking_by_kinds: FxHashMap<Kinds, Vec<NodeIndex>> = FxHashMap::default();
    for &Issued { node, kinds } in insts {
        let blocking = blocking_by_kinds.entry(kinds).or_insert_with(|| barriers_that_block(barriers, kinds));
        let place = blocking.partition_point(|&barrier| barrier < node);
        if let Some(&before) = blocking[..place].last() {
            dag.order(before, node);
        }
        if let Some(&after) = blocking.get(place) {
            dag.order(node, after);
        }
    }
}

fn barriers_that_block(barriers: &[Barrier], kinds: Kinds) -> Vec<NodeIndex> {
    barriers.iter().filter(|barrier| !barrier.may_cross.intersects(kinds)).map(|barrier| barrier.node).collect()
}

/// Fills each group with the first instructions that can still follow the group before it.
fn add_pipeline(dag: &mut RegionDag, groups: &[Group], insts: &[Issued]) {
    let mut is_taken = vec![false; insts.len()];
    // What one group rejects precedes it, so the later groups of its kinds go on from where it stopped.
    let mut cursors: FxHashMap<Kinds, usize> = FxHashMap::default();
    let mut start = None;
    for group in groups {
        if let Some(start) = start {
            dag.order(start, group.end);
        }
        let next = cursors.entry(group.kinds).or_insert(0);
        let mut members = 0;
        let mut rejections = 0;
        while members < group.size
            && rejections < MAX_REJECTIONS
            && let Some(&Issued { node, kinds }) = insts.get(*next)
            && node < group.end
        {
            if kinds.intersects(group.kinds) && !is_taken[*next] {
                if order_between(dag, start, node, group.end) {
                    is_taken[*next] = true;
                    members += 1;
                } else {
                    rejections += 1;
                }
            }
            *next += 1;
        }
        start = Some(group.end);
    }
}

/// Puts `node` after `start` and before `end`, and returns whether its dependences allow both.
fn order_between(dag: &mut RegionDag, start: Option<NodeIndex>, node: NodeIndex, end: NodeIndex) -> bool {
    if let Some(start) = start
        && !dag.order(start, node)
    {
        return false;
    }
    dag.order(node, end)
}

/// Spreads the instructions of some kind evenly among the matrix instructions, as far as their dependences allow.
fn interleave(dag: &mut RegionDag, spread: Kinds, insts: &[Issued]) {
    let matrix = nodes_of(insts, Kinds::MATRIX);
    let others = nodes_of(insts, spread);
    let mut gap = 0;
    for (index, &node) in others.iter().enumerate() {
        // It goes just before the matrix instruction `gap`, or before the first later one that it does not depend on.
        gap = gap.max(index * matrix.len() / others.len());
        while gap < matrix.len() && !dag.order(node, matrix[gap]) {
            gap += 1;
        }
        if gap > 0 {
            dag.order(matrix[gap - 1], node);
        }
    }
}

fn nodes_of(insts: &[Issued], kinds: Kinds) -> Vec<NodeIndex> {
    insts.iter().filter(|inst| inst.kinds.intersects(kinds)).map(|inst| inst.node).collect()
}
