//! Lets a target add constraints to a region's graph, which stays acyclic.

use std::ops::{Deref, Range};

use comber_mir::Function;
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
pub(crate) struct TopologicalOrder {
    nodes: Vec<NodeIndex>,
    places: Vec<u32>,
    is_reached: Vec<bool>,
    search_budget: usize,
}

impl TopologicalOrder {
    pub fn with_capacity(nodes: usize) -> Self {
        TopologicalOrder {
            nodes: Vec::with_capacity(nodes),
            places: Vec::with_capacity(nodes),
            is_reached: Vec::new(),
            search_budget: 0,
        }
    }

    pub fn open_region(&mut self, nodes: Range<usize>) {
        self.search_budget = SEARCH_BUDGET + SEARCH_BUDGET_PER_NODE * nodes.len();
        self.places.extend(nodes.start as u32..nodes.end as u32);
        self.nodes.extend(nodes.map(NodeIndex::new));
    }

    pub fn into_nodes(self) -> Vec<NodeIndex> {
        self.nodes
    }

    /// Puts `second` after `first`, with all that depends on it. Fails if `first` does, or if the budget is spent.
    fn require(&mut self, dag: &Dag, first: NodeIndex, second: NodeIndex) -> bool {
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
            window.sort_by_key(|node| self.is_reached[node.index()]);
        }
        for (node, place) in window.iter().zip(low as u32..) {
            self.places[node.index()] = place;
            self.is_reached[node.index()] = false;
        }
        is_acyclic
    }
}

/// One region's part of the graph, as a [`Mutation`] sees it.
pub struct RegionDag<'r> {
    dag: &'r mut Dag,
    order: &'r mut TopologicalOrder,
    nodes: Range<usize>,
    /// The plain loads and stores whose address is known, in any order.
    pub(crate) accesses: &'r mut Vec<PlainAccess>,
}

impl<'r> RegionDag<'r> {
    pub(crate) fn new(
        dag: &'r mut Dag,
        order: &'r mut TopologicalOrder,
        nodes: Range<usize>,
        accesses: &'r mut Vec<PlainAccess>,
    ) -> Self {
        RegionDag { dag, order, nodes, accesses }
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

impl Deref for RegionDag<'_> {
    type Target = Dag;

    fn deref(&self) -> &Dag {
        self.dag
    }
}
