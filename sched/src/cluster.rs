//! Memory clustering: accesses to neighbouring addresses issue together, so that they share cache lines.

use comber_mir::Function;

use crate::dag::PlainAccess;
use crate::{Mutation, RegionDag};

/// Clusters loads, and stores, that have the same base registers.
#[derive(Clone, Copy, Debug)]
pub struct ClusterMemory {
    /// The most bytes from a cluster's lowest address to its highest.
    pub span: u32,
    /// The most accesses in a cluster.
    pub max_length: usize,
}

impl Mutation for ClusterMemory {
    fn apply(&self, _func: &Function, dag: &mut RegionDag) {
        let accesses = std::mem::take(&mut dag.accesses);
        accesses.sort_unstable();
        let mut start = 0;
        for index in 1..accesses.len() {
            if self.admits(&accesses[start..index], &accesses[index]) {
                dag.cluster(accesses[index - 1].node, accesses[index].node);
            } else {
                start = index;
            }
        }
        dag.accesses = accesses;
    }
}

impl ClusterMemory {
    /// Whether an access can join a cluster whose members all start at or before it.
    fn admits(&self, members: &[PlainAccess], access: &PlainAccess) -> bool {
        let first = &members[0];
        members.len() < self.max_length
            && first.has_result == access.has_result
            && first.location.base == access.location.base
            && access.location.end().abs_diff(first.location.offset) <= self.span.into()
    }
}
