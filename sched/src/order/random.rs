//! A random legal order, for testing the graph and the passes that follow.

use petgraph::graph::NodeIndex;

use crate::Dag;

pub(crate) struct Shuffler {
    state: u64,
    waiting_for: Vec<u32>,
    ready: Vec<NodeIndex>,
}

impl Shuffler {
    pub fn new(dag: &Dag, seed: u64) -> Self {
        Shuffler {
            state: seed,
            waiting_for: dag.graph().node_weights().map(|node| node.pred_count).collect(),
            ready: Vec::new(),
        }
    }

    /// Knuth's linear congruential generator for MMIX. Its high bits are the good ones.
    fn below(&mut self, bound: usize) -> usize {
        self.state = self.state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (((self.state >> u32::BITS) * bound as u64) >> u32::BITS) as usize
    }

    /// Each region can be shuffled once.
    pub fn shuffle(&mut self, dag: &Dag, order: &mut [NodeIndex]) {
        self.ready.extend(order.iter().filter(|&&node| dag[node].pred_count == 0));
        for slot in order {
            let chosen = self.below(self.ready.len());
            *slot = self.ready.swap_remove(chosen);
            for (succ, _) in dag.succs(*slot) {
                self.waiting_for[succ.index()] -= 1;
                self.ready.extend((self.waiting_for[succ.index()] == 0).then_some(succ));
            }
        }
    }
}
