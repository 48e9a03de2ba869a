//! Steps a loop's counters and pointers after their last uses.
//!
//! The old and the new value can then share a register, and the back edge needs no move and no branch of its own.

use comber_amdgpu_mc::Flags;
use comber_mir::{Function, G, Properties, VReg};
use comber_sched::{Mutation, NodeIndex, RegionDag};
use smallvec::SmallVec;

use super::timing::Class;
use crate::info::instr::TargetInst;

/// Each counter costs a walk of the region, so only the first few are treated.
const MAX_COUNTERS: usize = 8;

pub(super) struct StepCountersLast;

struct Step {
    node: NodeIndex,
    /// The result of the phi that the node computes the next value of.
    counter: VReg,
}

impl Mutation for StepCountersLast {
    fn apply(&self, func: &Function, dag: &mut RegionDag) {
        if !func.properties.contains(Properties::SSA) || !dag.is_in_loop() {
            return;
        }
        let steps = dag.nodes().filter_map(|node| as_step(func, dag, node));
        let steps: SmallVec<[Step; MAX_COUNTERS]> = steps.take(MAX_COUNTERS).collect();
        for step in steps {
            for user in dag.nodes().rev() {
                if user != step.node && func[dag[user].inst].uses().any(|reg| reg == step.counter) {
                    dag.order(user, step.node);
                }
            }
        }
    }
}

/// The node as a step, if it is one that only comparisons in the region have to wait for.
#[inline]
fn as_step(func: &Function, dag: &RegionDag, node: NodeIndex) -> Option<Step> {
    let compares = |user: NodeIndex| Class::of(dag[user].timing).intersects(Class::COMPARE | Class::SCALAR_COMPARE);
    if !dag.succs(node).all(|(user, _)| compares(user)) {
        return None;
    }
    let data = &func[dag[node].inst];
    if !data.is(Flags::SALU | Flags::VALU) || data.is(Flags::MFMA | Flags::WMMA) {
        return None;
    }
    let next = data.results().next()?;
    let counter = data.uses().find(|&old| is_phi_of(func, old, next))?;
    Some(Step { node, counter })
}

/// Whether `reg` is a phi of two values, one of which is `next`.
fn is_phi_of(func: &Function, reg: VReg, next: VReg) -> bool {
    /// A phi has a value and a block for each predecessor.
    const ARGS_OF_TWO_VALUES: usize = 4;
    let Some(phi) = func.def_if(reg, G::Phi) else { return false };
    phi.args().len() == ARGS_OF_TWO_VALUES && phi.uses().any(|value| value == next)
}
