//! Orders a region for few registers, whatever the latency.
//!
//! Nothing is computed before it is needed: each *root* in turn pulls in what it depends on, deepest operand first, as
//! in Sethi and Ullman's order. Whenever a node is ready and frees as many registers as it takes, it goes at once.

use std::cmp::Reverse;

use comber_mir::{List, Scratch};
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

#[derive(Clone, Copy)]
struct State {
    /// The most nodes on a path to it.
    depth: u32,
    /// The most steps of wide accumulations on a path to it.
    steps: u32,
    /// How many of its predecessors are not placed, or [`PLACED`].
    waiting_for: u32,
}

const PLACED: u32 = u32::MAX;

pub(crate) struct LeanScheduler<'s> {
    dag: &'s Dag,
    states: &'s mut [State],
    tracker: Tracker<'s>,
    /// The steps of the region's wide accumulations, each with its number in its chain and its place in the source.
    steps: List<'s, (u32, usize)>,
    /// The nodes that are being pulled in.
    wanted: List<'s, NodeIndex>,
    /// The nodes that may have become worth placing.
    candidates: List<'s, NodeIndex>,
    /// The registers that the region may use of each bank. The banks that it has too few of have none here.
    ample: Pressure,
    pub order: List<'s, NodeIndex>,
}

/// Whether a node is a step of a wide accumulation, such as a matrix instruction.
#[inline]
fn accumulates(dag: &Dag, node: NodeIndex) -> bool {
    let footprint = dag.values.footprint(node);
    let uses = dag.values.uses(footprint).len() as i32;
    uses > WIDE && (WIDE..uses).contains(&footprint.written.total()) && dag[node].timing.slots != 0
}

impl<'s> LeanScheduler<'s> {
    pub fn new(dag: &'s Dag, scratch: &'s Scratch) -> Self {
        LeanScheduler {
            dag,
            states: scratch.slice_of(State { depth: 0, steps: 0, waiting_for: PLACED }, dag.len()),
            tracker: Tracker::new(&dag.values, scratch),
            steps: scratch.list(),
            wanted: scratch.list_for(dag.len()),
            candidates: scratch.list_for(dag.len()),
            ample: Pressure::ZERO,
            order: scratch.list_for(dag.len()),
        }
    }

    /// Learns the shape of a region, for any number of calls of [`Self::schedule`].
    pub fn survey(&mut self, source: &[NodeIndex]) {
        self.steps.clear();
        for (place, &node) in source.iter().enumerate() {
            let mut state = State { depth: 0, steps: 0, waiting_for: PLACED };
            for (pred, _) in self.dag.preds(node) {
                let earlier = self.states[pred.index()];
                state.depth = state.depth.max(earlier.depth);
                state.steps = state.steps.max(earlier.steps);
            }
            if !self.dag[node].is_rename {
                state.depth += 1;
            }
            if accumulates(self.dag, node) {
                state.steps += 1;
                self.steps.push((state.steps, place));
            }
            self.states[node.index()] = state;
        }
        self.steps.sort_unstable();
    }

    pub fn has_accumulations(&self) -> bool {
        !self.steps.is_empty()
    }

    /// Fills [`Self::order`], and returns the most registers that it needs.
    pub fn schedule(&mut self, region: &Region, source: &[NodeIndex], budget: Pressure, roots: Roots) -> Pressure {
        for bank in 0..Pressure::BANKS {
            let is_scarce = region.pressure[bank] > budget[bank];
            self.ample[bank] = if is_scarce { 0 } else { budget[bank] };
        }
        self.order.clear();
        self.tracker.start(region);
        for &node in source.iter().rev() {
            let waiting_for = self.dag[node].pred_count;
            self.states[node.index()].waiting_for = waiting_for;
            if waiting_for == 0 {
                self.candidates.push(node);
            }
        }
        self.place_candidates();

        if roots == Roots::Accumulations {
            for index in 0..self.steps.len() {
                let (_, place) = self.steps[index];
                self.pull(source[place]);
            }
        }
        for &node in source {
            if !self.is_placed(node) && self.is_root(region, node, roots) {
                self.pull(node);
            }
        }
        for &node in source {
            if !self.is_placed(node) && self.dag.is_sink(node) {
                self.pull(node);
            }
        }
        self.tracker.peak
    }

    #[inline]
    fn is_placed(&self, node: NodeIndex) -> bool {
        self.states[node.index()].waiting_for == PLACED
    }

    #[inline]
    fn is_root(&self, region: &Region, node: NodeIndex, roots: Roots) -> bool {
        if !self.dag[node].has_result {
            return true;
        }
        match roots {
            Roots::Sinks => self.dag.is_sink(node),
            Roots::Consumers | Roots::Accumulations => self.replaces_live_values(region, node),
        }
    }

    /// Whether the node is the last user of enough values that are live now to make room for its results.
    #[inline]
    fn replaces_live_values(&self, region: &Region, node: NodeIndex) -> bool {
        let footprint = self.dag.values.footprint(node);
        let mut freed = Pressure::ZERO;
        for used in self.dag.values.uses(footprint) {
            let value = self.tracker.value(used.value);
            if value.users == 1 && (!region.nodes.contains(&value.def.index()) || self.is_placed(value.def)) {
                freed += Pressure::one(used.bank);
            }
        }
        freed != Pressure::ZERO && footprint.born.fits(freed)
    }

    /// Places a node after all that it depends on.
    fn pull(&mut self, root: NodeIndex) {
        self.wanted.push(root);
        while let Some(&node) = self.wanted.last() {
            match self.states[node.index()].waiting_for {
                PLACED => {}
                0 => {
                    self.place(node);
                    self.place_candidates();
                }
                _ => {
                    self.want_preds(node);
                    continue;
                }
            }
            self.wanted.pop();
        }
    }

    /// Stacks the unplaced predecessors of a node so that the deepest, and of those the earliest, comes off first.
    #[inline]
    fn want_preds(&mut self, node: NodeIndex) {
        let first = self.wanted.len();
        for (pred, _) in self.dag.preds(node) {
            if !self.is_placed(pred) {
                self.wanted.push(pred);
            }
        }
        self.wanted[first..].sort_unstable_by_key(|&pred| (self.states[pred.index()].depth, Reverse(pred)));
    }

    #[inline(always)]
    fn place_candidates(&mut self) {
        while let Some(node) = self.candidates.pop() {
            if self.states[node.index()].waiting_for == 0 && self.is_worth_placing(node) {
                self.place(node);
            }
        }
    }

    /// Whether it takes no more registers than it frees, or trades scarce ones for ample ones.
    #[inline(always)]
    fn is_worth_placing(&self, node: NodeIndex) -> bool {
        let growth = self.dag.values.footprint(node).born - self.tracker.killed(node);
        if growth.fits(Pressure::ZERO) {
            return true;
        }
        let frees_scarce = || (0..Pressure::BANKS).any(|bank| self.ample[bank] == 0 && growth[bank] < 0);
        growth.fits(self.ample.excess_over(self.tracker.current)) && frees_scarce()
    }

    #[inline(always)]
    fn place(&mut self, node: NodeIndex) {
        self.order.push(node);
        self.states[node.index()].waiting_for = PLACED;
        self.tracker.place_with(node, |_, value| {
            let sole_user = NodeIndex::from(value.checksum);
            if value.users == 1 && self.candidates.last() != Some(&sole_user) {
                self.candidates.push(sole_user);
            }
        });
        for (succ, _) in self.dag.succs(node) {
            let state = &mut self.states[succ.index()];
            state.waiting_for -= 1;
            if state.waiting_for == 0 {
                self.candidates.push(succ);
            }
        }
    }
}
