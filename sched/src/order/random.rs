//! A random legal order, for testing the graph and the passes that follow.

use petgraph::graph::NodeIndex;

use crate::Dag;

// Knuth's linear congruential generator for MMIX.
const MULTIPLIER: u64 = 6_364_136_223_846_793_005;
const INCREMENT: u64 = 1_442_695_040_888_963_407;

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

    /// A random number below `bound`. It comes from the generator's high bits, which are the good ones.
    fn below(&mut self, bound: usize) -> usize {
        self.state = self.state.wrapping_mul(MULTIPLIER).wrapping_add(INCREMENT);
        let fraction = self.state >> u32::BITS;
        ((fraction * bound as u64) >> u32::BITS) as usize
    }

    /// Each region can be shuffled once.
    pub fn shuffle(&mut self, dag: &Dag, order: &mut [NodeIndex]) {
        self.ready.extend(order.iter().filter(|&&node| dag[node].pred_count == 0));
        for slot in order {
            let chosen = self.below(self.ready.len());
            *slot = self.ready.swap_remove(chosen);
            for (succ, _) in dag.succs(*slot) {
                self.waiting_for[succ.index()] -= 1;
                if self.waiting_for[succ.index()] == 0 {
                    self.ready.push(succ);
                }
            }
        }
    }
}
