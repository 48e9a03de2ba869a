//! Lets a target add constraints to a region's graph, which stays acyclic.

use std::ops::{Deref, Range};

use comber_mir::{Function, List, Scratch};
use petgraph::graph::NodeIndex;

use crate::dag::PlainAccess;
use crate::{Dag, DependenceKind};

/// The nodes that cycle checks may visit in a region of any size.
const SEARCH_BUDGET: usize = 1 << 16;
/// The further nodes that cycle checks may visit for each node of the region.
const SEARCH_BUDGET_PER_NODE: usize = 256;

/// Constraints that a target adds to the graph.
pub trait Mutation {
    /// Adds them to one region of `func`.
    fn apply(&self, func: &Function, dag: &mut RegionDag);
}

/// An order of the nodes in which every edge goes forwards.
pub(crate) struct TopologicalOrder<'s> {
    nodes: Vec<NodeIndex>,
    /// This and the next are filled only once a mutation needs them. A node that they lack is in its source place.
    places: List<'s, u32>,
    is_reached: List<'s, bool>,
    /// The reached nodes, while the others are moved before them.
    reached: List<'s, NodeIndex>,
    search_budget: usize,
}

impl<'s> TopologicalOrder<'s> {
    /// `nodes` is empty.
    pub fn new(nodes: Vec<NodeIndex>, scratch: &'s Scratch) -> Self {
        let places = scratch.list();
        TopologicalOrder { nodes, places, is_reached: scratch.list(), reached: scratch.list(), search_budget: 0 }
    }

    #[inline]
    pub fn open_region(&mut self, nodes: Range<usize>) {
        self.search_budget = SEARCH_BUDGET + SEARCH_BUDGET_PER_NODE * nodes.len();
        self.nodes.extend(nodes.map(NodeIndex::new));
    }

    pub fn into_nodes(self) -> Vec<NodeIndex> {
        self.nodes
    }

    /// Puts `second` after `first`, with all that depends on it. Fails if `first` does, or if the budget is spent.
    fn require(&mut self, dag: &Dag, first: NodeIndex, second: NodeIndex) -> bool {
        self.places.extend(self.places.len() as u32..self.nodes.len() as u32);
        let low = self.places[second.index()] as usize;
        let high = self.places[first.index()] as usize;
        if low > high {
            return true;
        }
        let Some(rest) = self.search_budget.checked_sub(high - low) else { return false };
        self.search_budget = rest;
        self.is_reached.resize(self.nodes.len(), false);
        let window = &mut self.nodes[low..=high];
        for &node in &*window {
            self.is_reached[node.index()] =
                node == second || dag.preds(node).any(|(pred, _)| self.is_reached[pred.index()]);
        }
        let is_acyclic = !self.is_reached[first.index()];
        if is_acyclic {
            self.reached.clear();
            let mut kept = 0;
            for index in 0..window.len() {
                let node = window[index];
                if self.is_reached[node.index()] {
                    self.reached.push(node);
                } else {
                    window[kept] = node;
                    kept += 1;
                }
            }
            window[kept..].copy_from_slice(&self.reached);
        }
        for (node, place) in window.iter().zip(low as u32..) {
            self.places[node.index()] = place;
            self.is_reached[node.index()] = false;
        }
        is_acyclic
    }
}

/// One region's part of the graph, as a [`Mutation`] sees it.
pub struct RegionDag<'r, 's> {
    pub(crate) dag: &'r mut Dag,
    pub(crate) order: &'r mut TopologicalOrder<'s>,
    pub(crate) nodes: Range<usize>,
    /// The plain loads and stores whose address is known, in any order.
    pub(crate) accesses: &'r mut [PlainAccess],
    pub(crate) classes: u32,
    pub(crate) frequency: u64,
}

impl RegionDag<'_, '_> {
    /// The bits that are set in the [`Timing::class`](crate::Timing::class) of any node. They may spare a walk.
    pub fn classes(&self) -> u32 {
        self.classes
    }

    /// Whether the region is in a loop. Once registers are allocated, none is known to be.
    pub fn is_in_loop(&self) -> bool {
        self.frequency > 1
    }

    fn has(&self, node: NodeIndex) -> bool {
        self.nodes.contains(&node.index())
    }

    /// The region's nodes, in source order.
    pub fn nodes(&self) -> impl DoubleEndedIterator<Item = NodeIndex> + use<> {
        self.nodes.clone().map(NodeIndex::new)
    }

    /// Makes `second` follow `first`, unless that would close a cycle or is too costly to find out.
    pub fn order(&mut self, first: NodeIndex, second: NodeIndex) -> bool {
        let is_legal = self.has(first) && self.has(second) && self.order.require(self.dag, first, second);
        if is_legal {
            self.dag.add_edge(first, second, DependenceKind::Artificial, 0);
        }
        is_legal
    }

    /// Asks that `second` come right after `first`. That is granted if it is ready then, and its registers fit.
    pub fn cluster(&mut self, first: NodeIndex, second: NodeIndex) {
        if self.has(first) && self.has(second) {
            self.dag.cluster(first, second);
        }
    }
}

impl Deref for RegionDag<'_, '_> {
    type Target = Dag;

    fn deref(&self) -> &Dag {
        self.dag
    }
}
