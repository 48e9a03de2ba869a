//! Memory clustering: accesses to neighbouring addresses issue together, so that they share cache lines.

use comber_mir::Function;

use crate::{Mutation, RegionDag};

/// Clusters loads, and stores, that have the same base registers.
#[derive(Clone, Copy, Debug)]
pub struct ClusterMemory {
    /// The most bytes from a cluster's lowest address to its highest.
    pub span: u32,
    pub max_length: usize,
}

impl Mutation for ClusterMemory {
    fn apply(&self, _func: &Function, dag: &mut RegionDag) {
        let mut accesses = std::mem::take(dag.accesses);
        accesses.sort_unstable_by_key(|&(node, location)| (dag[node].has_result, location, node));
        let mut leader = 0;
        for index in 1..accesses.len() {
            let [(_, first), (previous, _), (node, location)] = [leader, index - 1, index].map(|at| accesses[at]);
            let is_alike = dag[previous].has_result == dag[node].has_result && first.shares_base(&location);
            if is_alike && location.end().abs_diff(first.offset) <= self.span.into() && index - leader < self.max_length
            {
                dag.cluster(previous, node);
            } else {
                leader = index;
            }
        }
        *dag.accesses = accesses;
    }
}
