//! Orders a region for few registers, whatever the latency.
//!
//! Nothing is computed before it is needed: each *root* in turn pulls in what it depends on, deepest operand first, as
//! in Sethi and Ullman's order. Whenever a node is ready and frees as many registers as it takes, it goes at once.

use std::cmp::Reverse;

use petgraph::graph::NodeIndex;

use super::Tracker;
use crate::{Dag, Pressure, Region};

/// The nodes that keep their place, besides those without a result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Roots {
    /// Those that replace a value which is already live, such as the steps of an accumulation.
    Consumers,
    /// Those that nothing in the region depends on.
    Sinks,
    /// The first step of every wide accumulation, then the second, and so on: in a matrix product, the steps that
    /// share factors. Stores and barriers wait, since they would pull in every load before them.
    Accumulations,
}

/// The fewest registers that a step of a wide accumulation writes.
const WIDE: i32 = 4;

#[derive(Clone, Copy, Default)]
struct State {
    /// The most nodes on a path to it.
    depth: u32,
    /// The most steps of wide accumulations on a path to it.
    steps: u32,
    waiting_for: u32,
    is_placed: bool,
}

pub(crate) struct LeanScheduler {
    states: Vec<State>,
    tracker: Tracker,
    /// The nodes that are being pulled in.
    wanted: Vec<NodeIndex>,
    /// The nodes that may have become worth placing.
    candidates: Vec<NodeIndex>,
    /// The registers that the region may use of each bank. The banks that it has too few of have none here.
    ample: Pressure,
    pub order: Vec<NodeIndex>,
}

/// Whether a node is a step of a wide accumulation, such as a matrix instruction.
pub(crate) fn accumulates(dag: &Dag, node: NodeIndex) -> bool {
    let written = dag.values.footprint(node).written.total();
    written >= WIDE && dag[node].timing.slots != 0 && dag.values.uses(node).len() as i32 > written
}

impl LeanScheduler {
    pub fn new(dag: &Dag) -> Self {
        LeanScheduler {
            states: vec![State::default(); dag.len()],
            tracker: Tracker::new(&dag.values),
            wanted: Vec::new(),
            candidates: Vec::new(),
            ample: Pressure::ZERO,
            order: Vec::new(),
        }
    }

    /// Fills [`Self::order`], and returns the most registers that it needs.
    pub fn schedule(
        &mut self,
        dag: &Dag,
        region: &Region,
        source: &[NodeIndex],
        budget: Pressure,
        roots: Roots,
    ) -> Pressure {
        for bank in 0..Pressure::BANKS {
            let is_scarce = region.pressure[bank] > budget[bank];
            self.ample[bank] = if is_scarce { 0 } else { budget[bank] };
        }
        self.reset_states(dag, source);
        self.order.clear();
        self.tracker.start(&dag.values, region);
        self.candidates.extend(source.iter().rev().filter(|&&node| dag[node].pred_count == 0));
        self.place_candidates(dag);

        if roots == Roots::Accumulations {
            let mut steps: Vec<NodeIndex> = source.iter().copied().filter(|&node| accumulates(dag, node)).collect();
            steps.sort_by_key(|node| self.states[node.index()].steps);
            for node in steps {
                self.pull(dag, node);
            }
        }
        for &node in source {
            if !self.is_placed(node) && self.is_root(dag, region, node, roots) {
                self.pull(dag, node);
            }
        }
        for &node in source {
            if dag.is_sink(node) {
                self.pull(dag, node);
            }
        }
        self.tracker.peak
    }

    fn reset_states(&mut self, dag: &Dag, source: &[NodeIndex]) {
        for &node in source {
            let mut state = State { waiting_for: dag[node].pred_count, ..State::default() };
            for (pred, _) in dag.preds(node) {
                state.depth = state.depth.max(self.states[pred.index()].depth);
                state.steps = state.steps.max(self.states[pred.index()].steps);
            }
            if !dag[node].is_rename {
                state.depth += 1;
            }
            if accumulates(dag, node) {
                state.steps += 1;
            }
            self.states[node.index()] = state;
        }
    }

    #[inline]
    fn is_placed(&self, node: NodeIndex) -> bool {
        self.states[node.index()].is_placed
    }

    fn is_root(&self, dag: &Dag, region: &Region, node: NodeIndex, roots: Roots) -> bool {
        if !dag[node].has_result {
            return true;
        }
        match roots {
            Roots::Sinks => dag.is_sink(node),
            Roots::Consumers | Roots::Accumulations => self.replaces_live_values(dag, region, node),
        }
    }

    /// Whether the node is the last user of enough values that are live now to make room for its results.
    fn replaces_live_values(&self, dag: &Dag, region: &Region, node: NodeIndex) -> bool {
        let mut freed = Pressure::ZERO;
        for used in dag.values.uses(node) {
            let def = dag.values.def(used.value);
            let is_live = def.is_none_or(|def| def.index() < region.nodes.start || self.is_placed(def));
            if is_live && self.tracker.sole_user(used.value).is_some() {
                freed[used.bank.into()] += 1;
            }
        }
        freed != Pressure::ZERO && dag.values.footprint(node).born.fits(freed)
    }

    /// Places a node after all that it depends on.
    fn pull(&mut self, dag: &Dag, root: NodeIndex) {
        self.wanted.push(root);
        while let Some(&node) = self.wanted.last() {
            let state = self.states[node.index()];
            if state.is_placed {
                self.wanted.pop();
            } else if state.waiting_for == 0 {
                self.place(dag, node);
                self.place_candidates(dag);
            } else {
                self.want_preds(dag, node);
            }
        }
    }

    /// Stacks the unplaced predecessors of a node so that the deepest, and of those the earliest, comes off first.
    fn want_preds(&mut self, dag: &Dag, node: NodeIndex) {
        let first = self.wanted.len();
        let preds = dag.preds(node).map(|(pred, _)| pred);
        self.wanted.extend(preds.filter(|pred| !self.states[pred.index()].is_placed));
        self.wanted[first..].sort_unstable_by_key(|&pred| (self.states[pred.index()].depth, Reverse(pred)));
    }

    fn place_candidates(&mut self, dag: &Dag) {
        while let Some(node) = self.candidates.pop() {
            let state = self.states[node.index()];
            if !state.is_placed && state.waiting_for == 0 && self.is_worth_placing(dag, node) {
                self.place(dag, node);
            }
        }
    }

    /// Whether it takes no more registers than it frees, or trades scarce ones for ample ones.
    #[inline]
    fn is_worth_placing(&self, dag: &Dag, node: NodeIndex) -> bool {
        let growth = dag.values.footprint(node).born - self.tracker.killed(&dag.values, node);
        if growth.fits(Pressure::ZERO) {
            return true;
        }
        let frees_scarce = (0..Pressure::BANKS).any(|bank| self.ample[bank] == 0 && growth[bank] < 0);
        frees_scarce && growth.fits(self.ample.excess_over(self.tracker.current))
    }

    #[inline]
    fn place(&mut self, dag: &Dag, node: NodeIndex) {
        self.order.push(node);
        self.states[node.index()].is_placed = true;
        self.tracker.place(&dag.values, node);
        for used in dag.values.uses(node) {
            if let Some(user) = self.tracker.sole_user(used.value)
                && self.candidates.last() != Some(&user)
            {
                self.candidates.push(user);
            }
        }
        for (succ, _) in dag.succs(node) {
            let state = &mut self.states[succ.index()];
            state.waiting_for -= 1;
            if state.waiting_for == 0 {
                self.candidates.push(succ);
            }
        }
    }
}
