//! Export clustering: exports go out together, positions first, since the next stage of the pipeline waits for those.
//!
//! Exports touch no memory that the shader can see, so the graph has no edges for them and this states their order.
//! Positions keep theirs among themselves, as the others do, and so each kind's `done` stays last.

use comber_amdgpu_mc::{Flags, OperandName};
use comber_mir::Function;
use comber_sched::{Mutation, NodeIndex, RegionDag};

use crate::info::instr::TargetInst;

const POSITION_TARGETS: std::ops::RangeInclusive<i64> = 12..=16;

pub(super) struct ClusterExports;

impl Mutation for ClusterExports {
    fn apply(&self, func: &Function, dag: &mut RegionDag) {
        let is_export = |dag: &RegionDag, node: NodeIndex| func[dag[node].inst].is(Flags::EXP);
        if !dag.nodes().any(|node| is_export(dag, node)) {
            return;
        }
        // An export passes no fence or wait, so those divide the exports into runs.
        let ordered: Vec<NodeIndex> =
            dag.nodes().filter(|&node| func[dag[node].inst].is(Flags::EXP | Flags::SIDE_EFFECTS)).collect();
        let runs: Vec<&[NodeIndex]> =
            ordered.chunk_by(|&left, &right| is_export(dag, left) && is_export(dag, right)).collect();
        for pair in runs.windows(2) {
            pair[0].iter().for_each(|&before| pair[1].iter().for_each(|&after| _ = dag.order(before, after)));
        }
        let is_position = |dag: &RegionDag, node: NodeIndex| {
            POSITION_TARGETS.contains(&func[dag[node].inst].imm(OperandName::ExportTarget))
        };
        let kinds: Vec<(Vec<NodeIndex>, Vec<NodeIndex>)> =
            runs.iter().map(|run| run.iter().partition(|&&node| is_position(dag, node))).collect();
        // These edges all go forwards in the source, so none of them can fail.
        for pair in kinds.iter().flat_map(|(positions, others)| positions.windows(2).chain(others.windows(2))) {
            dag.order(pair[0], pair[1]);
        }
        kinds.into_iter().for_each(|(positions, others)| cluster(dag, &[positions, others].concat()));
    }
}

/// What any of the exports waits for goes before the first, so that nothing has to come between them.
fn cluster(dag: &mut RegionDag, exports: &[NodeIndex]) {
    for pair in exports.windows(2) {
        dag.order(pair[0], pair[1]);
        dag.cluster(pair[0], pair[1]);
    }
    for &export in exports.iter().skip(1) {
        let preds: Vec<NodeIndex> =
            dag.preds(export).map(|(pred, _)| pred).filter(|pred| !exports.contains(pred)).collect();
        preds.into_iter().for_each(|pred| _ = dag.order(pred, exports[0]));
    }
}
