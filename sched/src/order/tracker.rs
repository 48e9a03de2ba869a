//! Follows register pressure as a region's nodes are placed, first to last.

use petgraph::graph::NodeIndex;

use crate::dag::Values;
use crate::{Pressure, Region};

/// The users of a value that are still to come.
#[derive(Clone, Copy, Default)]
struct Users {
    count: u32,
    /// The exclusive or of their indices, which names the last one.
    checksum: u32,
}

/// The pressure so far in one region. All its nodes must be placed before the next region starts.
pub(crate) struct Tracker {
    users: Vec<Users>,
    pub current: Pressure,
    pub peak: Pressure,
}

impl Tracker {
    pub fn new(values: &Values) -> Self {
        Tracker { users: vec![Users::default(); values.len()], current: Pressure::ZERO, peak: Pressure::ZERO }
    }

    pub fn start(&mut self, values: &Values, region: &Region) {
        self.current = region.entry;
        self.peak = region.entry;
        for node in region.nodes.clone() {
            for used in values.uses(NodeIndex::new(node)) {
                let users = &mut self.users[used.value as usize];
                users.count += 1;
                users.checksum ^= node as u32;
            }
        }
    }

    /// The one node that still reads a value.
    #[inline]
    pub fn sole_user(&self, value: u32) -> Option<NodeIndex> {
        let users = self.users[value as usize];
        if users.count == 1 { Some(users.checksum.into()) } else { None }
    }

    /// The registers that placing `node` now would free.
    #[inline]
    pub fn killed(&self, values: &Values, node: NodeIndex) -> Pressure {
        let mut killed = Pressure::ZERO;
        for used in values.uses(node) {
            killed += Pressure::one_if(self.users[used.value as usize].count == 1, used.bank);
        }
        killed
    }

    /// Places a node, and returns the registers that are in use while it runs.
    #[inline]
    pub fn place(&mut self, values: &Values, node: NodeIndex) -> Pressure {
        let footprint = values.footprint(node);
        let mut killed = Pressure::ZERO;
        for used in values.uses(node) {
            let users = &mut self.users[used.value as usize];
            users.count -= 1;
            users.checksum ^= node.index() as u32;
            killed += Pressure::one_if(users.count == 0, used.bank);
        }
        let during = self.current + (footprint.written - killed).max(footprint.early);
        self.peak = self.peak.max(during);
        self.current += footprint.born - killed;
        during
    }

    /// The most registers that an order needs.
    pub fn measure(&mut self, values: &Values, region: &Region, order: &[NodeIndex]) -> Pressure {
        if !values.are_tracked() {
            return Pressure::ZERO;
        }
        self.start(values, region);
        for &node in order {
            self.place(values, node);
        }
        self.peak
    }
}
