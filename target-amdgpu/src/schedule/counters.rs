//! Steps a loop's counters and pointers after their last uses.
//!
//! The old and the new value can then share a register, and the back edge needs no move and no branch of its own.

use comber_amdgpu_mc::{Flags, Format, Opcode};
use comber_mir::{Function, G, Properties, VReg};
use comber_sched::{Mutation, NodeIndex, RegionDag};
use smallvec::SmallVec;

use crate::info::instr::TargetInst;

const MAX_COUNTERS: usize = 8;

pub(super) struct StepCountersLast;

impl Mutation for StepCountersLast {
    fn apply(&self, func: &Function, dag: &mut RegionDag) {
        if !func.properties.contains(Properties::SSA) || func.layout().len() == 1 {
            return;
        }
        let steps = dag.nodes().filter_map(|node| Some((node, stepped_counter(func, dag, node)?)));
        let steps: SmallVec<[_; MAX_COUNTERS]> = steps.take(MAX_COUNTERS).collect();
        for (step, counter) in steps {
            for user in dag.nodes().rev() {
                if user != step && func[dag[user].inst].uses().any(|reg| reg == counter) {
                    dag.order(user, step);
                }
            }
        }
    }
}

/// The phi that a node computes the next value of, if little in the region has to wait for that.
fn stepped_counter(func: &Function, dag: &RegionDag, node: NodeIndex) -> Option<VReg> {
    let data = &func[dag[node].inst];
    let is_comparison = |(user, _)| {
        let desc = func[dag[user].inst].mc().map(Opcode::desc);
        desc.is_some_and(|desc| desc.is(Flags::COMPARE) || desc.format == Format::Sopc)
    };
    if !data.is(Flags::SALU | Flags::VALU) || data.is(Flags::MFMA | Flags::WMMA) || !dag.succs(node).all(is_comparison)
    {
        return None;
    }
    let next = data.results().next()?;
    data.uses().find(|&old| {
        func.def_if(old, G::Phi).is_some_and(|phi| phi.args().len() == 4 && phi.uses().any(|reg| reg == next))
    })
}
