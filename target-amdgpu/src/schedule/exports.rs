//! Export clustering: exports go out together, positions first, since the next stage of the pipeline waits for those.
//!
//! Exports touch no memory that the shader can see, so the graph has no edges for them and this states their order.
//! Positions keep theirs among themselves, as the others do, and so each kind's `done` stays last.

use std::ops::RangeInclusive;

use comber_amdgpu_mc::{Flags, OperandName};
use comber_mir::Function;
use comber_sched::{Mutation, NodeIndex, RegionDag};

use super::timing::Class;
use crate::info::instr::TargetInst;

const POSITION_TARGETS: RangeInclusive<i64> = 12..=16;

pub(super) struct ClusterExports;

impl Mutation for ClusterExports {
    fn apply(&self, func: &Function, dag: &mut RegionDag) {
        if !Class::EXPORT.is_in(dag) {
            return;
        }
        let is_export = |node: NodeIndex| func[dag[node].inst].is(Flags::EXP);
        // An export passes no fence or wait, so those divide the exports into runs. Each is a run by itself.
        let keeps_order = |&node: &NodeIndex| func[dag[node].inst].is(Flags::EXP | Flags::SIDE_EFFECTS);
        let ordered: Vec<NodeIndex> = dag.nodes().filter(keeps_order).collect();
        let runs: Vec<&[NodeIndex]> = ordered.chunk_by(|&left, &right| is_export(left) && is_export(right)).collect();
        for pair in runs.windows(2) {
            order_runs(dag, pair[0], pair[1]);
        }

        // The edges within each kind all go forwards in the source, so none can fail if they are added first.
        let mut clusters = Vec::new();
        for run in runs {
            let is_position = |node: &NodeIndex| {
                let target = func[dag[*node].inst].imm(OperandName::ExportTarget);
                POSITION_TARGETS.contains(&target)
            };
            let (positions, others): (Vec<_>, Vec<_>) = run.iter().copied().partition(is_position);
            for pair in positions.windows(2).chain(others.windows(2)) {
                dag.order(pair[0], pair[1]);
            }
            clusters.push([positions, others].concat());
        }
        for exports in clusters {
            cluster(dag, &exports);
        }
    }
}

fn order_runs(dag: &mut RegionDag, earlier: &[NodeIndex], later: &[NodeIndex]) {
    for &before in earlier {
        for &after in later {
            dag.order(before, after);
        }
    }
}

/// What any of the exports waits for goes before the first, so that nothing has to come between them.
fn cluster(dag: &mut RegionDag, exports: &[NodeIndex]) {
    for pair in exports.windows(2) {
        dag.order(pair[0], pair[1]);
        dag.cluster(pair[0], pair[1]);
    }
    for &export in &exports[1..] {
        let preds = dag.preds(export).map(|(pred, _)| pred);
        let awaited: Vec<NodeIndex> = preds.filter(|pred| !exports.contains(pred)).collect();
        order_runs(dag, &awaited, &exports[..1]);
    }
}
