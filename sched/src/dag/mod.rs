//! The dependency graph of a function.
//!
//! One graph holds every region, each as a run of nodes in source order. No edge joins two regions.

mod build;
mod live_out;
mod memory;
mod operands;
mod registers;
mod values;
mod words;

use std::ops::{Index, Range};

use comber_mir::analysis::Liveness;
use comber_mir::{Block, Inst, Position, VReg};
use petgraph::Direction::{Incoming, Outgoing};
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::EdgeRef;

pub(crate) use self::build::{Built, build};
pub(crate) use self::memory::PlainAccess;
pub(crate) use self::values::Values;
pub(crate) use self::words::UNITS_PER_WORD;
use crate::{Pressure, Timing};

/// An instruction, or a whole bundle.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Node {
    /// The instruction, or the first of the bundle.
    pub inst: Inst,
    /// What it costs.
    pub timing: Timing,
    /// The node that should follow at once, if it can.
    pub cluster_next: Option<NodeIndex>,
    /// It only gives new names to values, so it costs nothing and goes next to its first user.
    pub(crate) is_rename: bool,
    pub(crate) has_result: bool,
    pub(crate) pred_count: u32,
}

/// Why one node has to follow another.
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

/// An edge of the graph.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Dependence {
    /// Why it is there.
    pub kind: DependenceKind,
    /// The cycles from the issue of the predecessor until the successor can issue.
    pub latency: u16,
}

/// Instructions that may change places. A boundary is a region by itself, and phis are in none.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Region {
    /// The block that it is in.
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
    pub(crate) source: Option<SourceOrder>,
    /// The place after its last instruction.
    pub(crate) end: Position,
    /// Its part of [`Dag::arrivals`].
    pub(crate) arrivals: Range<usize>,
}

/// The order that a region had at first, and the most registers that this needs.
#[derive(Clone, Debug)]
pub(crate) struct SourceOrder {
    pub order: Vec<NodeIndex>,
    pub pressure: Pressure,
}

/// A definition that leaves the rest of a register undefined, and that those of the rest may pass.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Opener {
    pub node: NodeIndex,
    pub reg: VReg,
}

/// A result from outside a region that may still be under way when the region starts.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Arrival {
    pub consumer: NodeIndex,
    pub producer: NodeIndex,
    pub latency: u16,
}

/// The nodes of a function, and the dependences between them.
#[derive(Default)]
pub struct Dag {
    graph: DiGraph<Node, Dependence>,
    pub(crate) values: Values,
    pub(crate) arrivals: Vec<Arrival>,
    /// Sorted by node.
    pub(crate) openers: Vec<Opener>,
    /// Absent if no virtual register can be live between blocks.
    pub(crate) liveness: Option<Liveness>,
}

impl Dag {
    /// The graph itself.
    pub fn graph(&self) -> &DiGraph<Node, Dependence> {
        &self.graph
    }

    /// The nodes that depend on `node`, each with the latency.
    #[inline]
    pub fn succs(&self, node: NodeIndex) -> impl Iterator<Item = (NodeIndex, u16)> + '_ {
        self.graph.edges_directed(node, Outgoing).map(|edge| (edge.target(), edge.weight().latency))
    }

    /// The nodes that `node` depends on, each with the latency.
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
        if from == to {
            return;
        }
        if let Some(last) = self.graph.first_edge(from, Outgoing)
            && self.graph.raw_edges()[last.index()].target() == to
        {
            if latency > self.graph[last].latency {
                self.graph[last] = Dependence { kind, latency };
            }
            return;
        }
        self.graph.add_edge(from, to, Dependence { kind, latency });
        self.graph[to].pred_count += 1;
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
