//! The scheduling hints of LLVM's `AMDGPUUsage`, as a mutation: `sched_barrier`, `sched_group_barrier`, `iglp_opt`.
//!
//! A hint never breaks a dependence: an instruction that cannot take its place in a group is left out of it.

use bitflags::bitflags;
use comber_amdgpu_mc::{Flags, op};
use comber_mir::{Function, G, InstData};
use comber_sched::{Mutation, NodeIndex, RegionDag};

use super::model::class;
use crate::info::instr::TargetInst;

/// How many instructions a group may reject before it stays incomplete.
const MAX_REJECTIONS: usize = 64;

bitflags! {
    /// The kinds of instruction that a hint's mask can name.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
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
        match () {
            _ if data.is(Flags::VMEM) => Kinds::VMEM | direction(Kinds::VMEM_READ, Kinds::VMEM_WRITE),
            _ if data.is(Flags::DS) => Kinds::DS | direction(Kinds::DS_READ, Kinds::DS_WRITE),
            _ if data.is(Flags::SMEM | Flags::EXP | Flags::SIDE_EFFECTS) => Kinds::empty(),
            _ if data.is(Flags::MFMA | Flags::WMMA) => Kinds::ALU | Kinds::MATRIX,
            _ if data.is(Flags::TRANS) => Kinds::ALU | Kinds::TRANS,
            _ if data.is(Flags::SALU) => Kinds::ALU | Kinds::SALU,
            _ => Kinds::ALU | Kinds::VALU,
        }
    }

    fn mask_of(hint: &InstData) -> Kinds {
        Kinds::from_bits_truncate(hint.imm_arg(0))
    }
}

pub(super) struct Hints;

impl Mutation for Hints {
    fn apply(&self, func: &Function, dag: &mut RegionDag) {
        let hints: Vec<NodeIndex> = dag.nodes().filter(|&node| dag[node].timing.class & class::HINT != 0).collect();
        if hints.is_empty() {
            return;
        }
        let data = |node: NodeIndex| &func[dag[node].inst];
        let is_issued = |&node: &NodeIndex| dag[node].timing.slots != 0 && data(node).opcode != G::RegSequence;
        let insts: Vec<_> = dag.nodes().filter(is_issued).map(|node| (node, Kinds::of(data(node)))).collect();
        let all =
            |opcode| hints.iter().map(|&node| (node, data(node))).filter(move |(_, data)| data.mc() == Some(opcode));
        let barriers: Vec<_> = all(op::SCHED_BARRIER).map(|(node, data)| (node, Kinds::mask_of(data))).collect();
        let mut groups: Vec<_> = all(op::SCHED_GROUP_BARRIER).map(|(node, data)| Group::new(node, data)).collect();
        let strategy = all(op::IGLP_OPT).next().map(|(_, data)| data.imm_arg(0));

        add_barriers(dag, &barriers, &insts);
        groups.sort_by_key(|group| group.pipeline);
        groups
            .chunk_by(|left, right| left.pipeline == right.pipeline)
            .for_each(|pipeline| add_pipeline(dag, pipeline, &insts));
        match strategy {
            Some(0 | 1) => interleave(dag, Kinds::DS, &insts),
            Some(_) => interleave(dag, Kinds::TRANS, &insts),
            None => {}
        }
    }
}

/// Ties each instruction to the nearest barrier on either side that it may not cross. The barriers keep their order.
fn add_barriers(dag: &mut RegionDag, barriers: &[(NodeIndex, Kinds)], insts: &[(NodeIndex, Kinds)]) {
    barriers.windows(2).for_each(|pair| _ = dag.order(pair[0].0, pair[1].0));
    let mut blocking: Vec<(Kinds, Vec<NodeIndex>)> = Vec::new();
    for &(node, kinds) in insts {
        let known = blocking.iter().position(|(known, _)| *known == kinds).unwrap_or_else(|| {
            blocking.push((
                kinds,
                barriers.iter().filter(|(_, may_cross)| !may_cross.intersects(kinds)).map(|&(node, _)| node).collect(),
            ));
            blocking.len() - 1
        });
        let (before, after) = blocking[known].1.split_at(blocking[known].1.partition_point(|&barrier| barrier < node));
        before.last().map(|&barrier| dag.order(barrier, node));
        after.first().map(|&barrier| dag.order(node, barrier));
    }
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
        Group {
            end,
            kinds: Kinds::mask_of(data),
            size: usize::try_from(data.imm_arg(1)).unwrap_or(0),
            pipeline: data.imm_arg(2),
        }
    }
}

/// Fills each group with the first instructions that can still follow the group before it.
fn add_pipeline(dag: &mut RegionDag, groups: &[Group], insts: &[(NodeIndex, Kinds)]) {
    let (mut is_taken, mut cursors) = (vec![false; insts.len()], Vec::<(Kinds, usize)>::new());
    let mut start = None;
    for group in groups {
        start.map(|start| dag.order(start, group.end));
        let known = cursors.iter().position(|&(kinds, _)| kinds == group.kinds).unwrap_or_else(|| {
            cursors.push((group.kinds, 0));
            cursors.len() - 1
        });
        // What one group rejects precedes it, so the later ones would reject it too.
        let (next, mut members, mut rejections) = (&mut cursors[known].1, 0, 0);
        while let Some(&(node, kinds)) = insts
            .get(*next)
            .filter(|(node, _)| *node < group.end && members < group.size && rejections < MAX_REJECTIONS)
        {
            if kinds.intersects(group.kinds) && !is_taken[*next] {
                is_taken[*next] = start.is_none_or(|start| dag.order(start, node)) && dag.order(node, group.end);
                *(if is_taken[*next] { &mut members } else { &mut rejections }) += 1;
            }
            *next += 1;
        }
        start = Some(group.end);
    }
}

/// Spreads the instructions of some kind evenly among the matrix instructions, as far as their dependences allow.
fn interleave(dag: &mut RegionDag, spread: Kinds, insts: &[(NodeIndex, Kinds)]) {
    let all = |wanted: Kinds| {
        insts.iter().filter(|(_, kinds)| kinds.intersects(wanted)).map(|&(node, _)| node).collect::<Vec<_>>()
    };
    let (matrix, others) = (all(Kinds::MATRIX), all(spread));
    let mut gap = 0;
    for (index, &node) in others.iter().enumerate() {
        // It goes just before the matrix instruction `gap`, or before the first later one that it does not depend on.
        gap = gap.max(index * matrix.len() / others.len());
        while matrix.get(gap).is_some_and(|&next| !dag.order(node, next)) {
            gap += 1;
        }
        gap.checked_sub(1).map(|previous| dag.order(matrix[previous], node));
    }
}
