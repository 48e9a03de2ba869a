//! Orders a region for few registers, whatever the latency.
//!
//! Nothing is computed before it is needed: each *root* in turn pulls in what it depends on, deepest operand first, as
//! in Sethi and Ullman's order. Whenever a node is ready and frees as many registers as it takes, it goes at once.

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
    /// The nodes that are being pulled in, and those that may have become worth placing.
    wanted: Vec<NodeIndex>,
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
        self.ample =
            Pressure(std::array::from_fn(|bank| if region.pressure[bank] > budget[bank] { 0 } else { budget[bank] }));
        for &node in source {
            let preds = dag.preds(node).map(|(pred, _)| self.states[pred.index()]);
            let (deepest, steps) =
                preds.fold((0, 0), |(depth, steps), pred| (pred.depth.max(depth), pred.steps.max(steps)));
            let steps = steps + u32::from(accumulates(dag, node));
            let depth = deepest + u32::from(!dag[node].is_rename);
            self.states[node.index()] = State { depth, steps, waiting_for: dag[node].pred_count, is_placed: false };
        }
        self.order.clear();
        self.tracker.start(&dag.values, region);
        self.candidates.extend(source.iter().rev().filter(|&&node| dag[node].pred_count == 0));
        self.place_candidates(dag);
        if roots == Roots::Accumulations {
            let mut steps: Vec<NodeIndex> = source.iter().copied().filter(|&node| accumulates(dag, node)).collect();
            steps.sort_by_key(|node| self.states[node.index()].steps);
            steps.into_iter().for_each(|node| self.pull(dag, node));
        }
        for &node in source {
            if !self.states[node.index()].is_placed && self.is_root(dag, region, node, roots) {
                self.pull(dag, node);
            }
        }
        source.iter().filter(|&&node| dag.is_sink(node)).for_each(|&node| self.pull(dag, node));
        self.tracker.peak
    }

    fn is_root(&self, dag: &Dag, region: &Region, node: NodeIndex, roots: Roots) -> bool {
        if roots == Roots::Sinks || !dag[node].has_result {
            return !dag[node].has_result || dag.is_sink(node);
        }
        let is_live = |value| {
            dag.values
                .def(value)
                .is_none_or(|def| def.index() < region.nodes.start || self.states[def.index()].is_placed)
        };
        let mut freed = Pressure::ZERO;
        for used in dag
            .values
            .uses(node)
            .iter()
            .filter(|used| self.tracker.sole_user(used.value).is_some() && is_live(used.value))
        {
            freed[used.bank.into()] += 1;
        }
        freed != Pressure::ZERO && dag.values.footprint(node).born.fits(freed)
    }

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
                let first = self.wanted.len();
                self.wanted
                    .extend(dag.preds(node).map(|(pred, _)| pred).filter(|pred| !self.states[pred.index()].is_placed));
                self.wanted[first..].sort_unstable_by_key(|pred| (self.states[pred.index()].depth, !pred.index()));
            }
        }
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
        let frees_scarce = || (0..Pressure::BANKS).any(|bank| self.ample[bank] == 0 && growth[bank] < 0);
        growth.fits(Pressure::ZERO) || growth.fits(self.ample.excess_over(self.tracker.current)) && frees_scarce()
    }

    #[inline]
    fn place(&mut self, dag: &Dag, node: NodeIndex) {
        self.order.push(node);
        self.states[node.index()].is_placed = true;
        self.tracker.place(&dag.values, node);
        for used in dag.values.uses(node) {
            let user = self.tracker.sole_user(used.value).filter(|user| self.candidates.last() != Some(user));
            self.candidates.extend(user);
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
