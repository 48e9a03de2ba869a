//! The dependency graph of a function.
//!
//! One graph holds every region, each as a run of nodes in source order. No edge joins two regions.

mod build;
mod memory;
mod registers;
mod values;
mod words;

use std::ops::{Index, Range};

use comber_mir::analysis::Liveness;
use comber_mir::{Block, Inst, Position, VReg};
use petgraph::Direction::{Incoming, Outgoing};
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::EdgeRef;

pub(crate) use self::build::build;
pub(crate) use self::memory::Location;
pub(crate) use self::values::Values;
use crate::{Pressure, Timing};

/// An instruction, or a whole bundle.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Node {
    pub inst: Inst,
    pub timing: Timing,
    /// The node that should follow at once, if it can.
    pub cluster_next: Option<NodeIndex>,
    /// It only gives new names to values, so it costs nothing and goes next to its first user.
    pub(crate) is_rename: bool,
    pub(crate) has_result: bool,
    pub(crate) pred_count: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum DependenceKind {
    /// The successor reads a register that the predecessor writes.
    Data,
    /// The successor writes a register that the predecessor reads or writes.
    Overwrite,
    /// Memory accesses or side effects.
    Order,
    /// A mutation asked for it.
    Artificial,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Dependence {
    pub kind: DependenceKind,
    pub latency: u16,
}

/// Instructions that may change places. A boundary is a region by itself, and phis are in none.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Region {
    pub block: Block,
    /// The indices of its nodes.
    pub nodes: Range<usize>,
    /// An estimate of how often it runs.
    pub frequency: u64,
    /// The registers that are live where it starts.
    pub entry: Pressure,
    /// The most registers that its current order needs.
    pub pressure: Pressure,
    /// The source order and its pressure, if the occupancy stage replaced them.
    pub(crate) source: Option<(Vec<NodeIndex>, Pressure)>,
    pub(crate) end: Position,
    pub(crate) arrivals: Range<usize>,
}

/// A result from outside a region that may still be under way when the region starts.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Arrival {
    pub consumer: NodeIndex,
    pub producer: NodeIndex,
    pub latency: u16,
}

#[derive(Default)]
pub struct Dag {
    graph: DiGraph<Node, Dependence>,
    pub(crate) values: Values,
    pub(crate) arrivals: Vec<Arrival>,
    /// The definitions that leave the rest of a register undefined, and that those of the rest may pass.
    pub(crate) openers: Vec<(NodeIndex, VReg)>,
    /// Absent if no virtual register can be live between blocks.
    pub(crate) liveness: Option<Liveness>,
}

impl Dag {
    pub fn graph(&self) -> &DiGraph<Node, Dependence> {
        &self.graph
    }

    /// The nodes that depend on `node`, each with the latency.
    #[inline]
    pub fn succs(&self, node: NodeIndex) -> impl Iterator<Item = (NodeIndex, u16)> + '_ {
        self.graph.edges_directed(node, Outgoing).map(|edge| (edge.target(), edge.weight().latency))
    }

    #[inline]
    pub fn preds(&self, node: NodeIndex) -> impl Iterator<Item = (NodeIndex, u16)> + '_ {
        self.graph.edges_directed(node, Incoming).map(|edge| (edge.source(), edge.weight().latency))
    }

    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.graph.node_count()
    }

    #[inline]
    pub(crate) fn is_sink(&self, node: NodeIndex) -> bool {
        self.graph.first_edge(node, Outgoing).is_none()
    }

    /// Adds an edge, or lengthens the last one out of `from` if that is the same.
    ///
    /// A node's edges are mostly added together, so this finds nearly every duplicate, and the rest do no harm.
    #[inline]
    pub(crate) fn add_edge(&mut self, from: NodeIndex, to: NodeIndex, kind: DependenceKind, latency: u16) {
        match self.graph.first_edge(from, Outgoing) {
            _ if from == to => {}
            Some(last) if self.graph.raw_edges()[last.index()].target() == to => {
                if latency > self.graph[last].latency {
                    self.graph[last] = Dependence { kind, latency };
                }
            }
            _ => {
                self.graph.add_edge(from, to, Dependence { kind, latency });
                self.graph[to].pred_count += 1;
            }
        }
    }

    pub(crate) fn cluster(&mut self, first: NodeIndex, second: NodeIndex) {
        self.graph[first].cluster_next = Some(second);
    }
}

impl Index<NodeIndex> for Dag {
    type Output = Node;

    #[inline]
    fn index(&self, node: NodeIndex) -> &Node {
        &self.graph[node]
    }
}
