//! The dependency graph of a function.
//!
//! One graph holds every region, each as a run of nodes in source order. No edge joins two regions.

mod build;
mod crossings;
pub(crate) mod memory;
mod operands;
mod registers;
mod values;
mod words;

use std::ops::{Index, Range};

use comber_mir::{Block, Inst, Position, VReg};
use petgraph::Direction::{Incoming, Outgoing};
use petgraph::graph::{DiGraph, NodeIndex};

pub(crate) use self::build::{Built, build, bundle_at};
pub(crate) use self::memory::PlainAccess;
pub(crate) use self::values::{Use, Value, Values};
pub(crate) use self::words::{UNITS_PER_WORD, physical_words, words_of};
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
    /// In SSA form, all that it does is load constants.
    pub(crate) is_constant: bool,
    pub(crate) has_result: bool,
    pub(crate) pred_count: u32,
    /// Where its latest edge goes.
    last_succ: NodeIndex,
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
    /// The most registers that the source order needs, if the occupancy stage replaced that order.
    pub(crate) source_pressure: Option<Pressure>,
    /// The registers that it would need if no value ever died.
    pub(crate) ceiling: Pressure,
    /// The values that die in it.
    pub(crate) values: Range<usize>,
    /// The place after its last instruction.
    pub(crate) end: Position,
    /// Its part of [`Dag::arrivals`].
    pub(crate) arrivals: Range<usize>,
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
    /// The definition of each word that another block reads.
    pub(crate) crossing_defs: Vec<NodeIndex>,
    /// Whether any node is a bundle.
    pub(crate) has_bundles: bool,
    /// Whether any operand is marked as its register's last use.
    pub(crate) has_kill_flags: bool,
}

impl Dag {
    /// The graph itself.
    pub fn graph(&self) -> &DiGraph<Node, Dependence> {
        &self.graph
    }

    /// The nodes that depend on `node`, each with the latency.
    #[inline(always)]
    pub fn succs(&self, node: NodeIndex) -> impl Iterator<Item = (NodeIndex, u16)> + '_ {
        let edges = self.graph.raw_edges();
        let mut next = self.graph.raw_nodes()[node.index()].next_edge(Outgoing);
        std::iter::from_fn(move || {
            let edge = edges.get(next.index())?;
            next = edge.next_edge(Outgoing);
            Some((edge.target(), edge.weight.latency))
        })
    }

    /// The nodes that `node` depends on, each with the latency.
    #[inline(always)]
    pub fn preds(&self, node: NodeIndex) -> impl Iterator<Item = (NodeIndex, u16)> + '_ {
        let edges = self.graph.raw_edges();
        let mut next = self.graph.raw_nodes()[node.index()].next_edge(Incoming);
        std::iter::from_fn(move || {
            let edge = edges.get(next.index())?;
            next = edge.next_edge(Incoming);
            Some((edge.source(), edge.weight.latency))
        })
    }

    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.graph.node_count()
    }

    #[inline]
    pub(crate) fn is_sink(&self, node: NodeIndex) -> bool {
        self[node].last_succ == NodeIndex::end()
    }

    /// Empties it, and makes room for about so many nodes.
    fn reset(&mut self, nodes: usize) {
        /// The edges that there is room for at first, for each node.
        const USUAL_EDGES: usize = 3;
        self.graph.clear();
        self.graph.reserve_nodes(nodes);
        self.graph.reserve_edges(USUAL_EDGES * nodes);
        self.values.clear();
        self.arrivals.clear();
        self.arrivals.reserve(nodes);
        self.openers.clear();
        self.crossing_defs.clear();
        self.crossing_defs.reserve(nodes);
        self.has_bundles = false;
        self.has_kill_flags = false;
    }

    /// Adds an edge, or lengthens the last one out of `from` if that is the same.
    ///
    /// A node's edges are mostly added together, so this finds nearly every duplicate, and the rest do no harm.
    #[inline]
    pub(crate) fn add_edge(&mut self, from: NodeIndex, to: NodeIndex, kind: DependenceKind, latency: u16) {
        if from == to {
            return;
        }
        let dependence = Dependence { kind, latency };
        if std::mem::replace(&mut self.graph[from].last_succ, to) != to {
            self.graph[to].pred_count += 1;
            self.graph.add_edge(from, to, dependence);
        } else if let Some(last) = self.graph.first_edge(from, Outgoing)
            && latency > self.graph[last].latency
        {
            self.graph[last] = dependence;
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
