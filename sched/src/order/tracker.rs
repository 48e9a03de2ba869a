//! Follows register pressure as a region's nodes are placed, first to last.

use comber_mir::Scratch;
use petgraph::graph::NodeIndex;

use crate::dag::{Use, Value, Values};
use crate::{Pressure, Region};

/// The pressure so far in one region.
pub(crate) struct Tracker<'s> {
    values: &'s Values,
    /// Each value with the users that are still to come.
    remaining: &'s mut [Value],
    pub current: Pressure,
    pub peak: Pressure,
}

impl<'s> Tracker<'s> {
    pub fn new(values: &'s Values, scratch: &'s Scratch) -> Self {
        let unused = Value { def: NodeIndex::end(), users: 0, checksum: 0 };
        let remaining = scratch.slice_of(unused, values.all.len());
        Tracker { values, remaining, current: Pressure::ZERO, peak: Pressure::ZERO }
    }

    pub fn start(&mut self, region: &Region) {
        self.current = region.entry;
        self.peak = region.entry;
        self.remaining[region.values.clone()].copy_from_slice(&self.values.all[region.values.clone()]);
    }

    /// A value, with the users that are still to come.
    #[inline]
    pub fn value(&self, value: u32) -> Value {
        self.remaining[value as usize]
    }

    /// The registers that placing `node` now would free.
    #[inline(always)]
    pub fn killed(&self, node: NodeIndex) -> Pressure {
        let mut killed = Pressure::ZERO;
        for used in self.values.uses(self.values.footprint(node)) {
            if self.value(used.value).users == 1 {
                killed += Pressure::one(used.bank);
            }
        }
        killed
    }

    /// Places a node, and returns the registers that are in use while it runs. It shows `survives` each of its
    /// operands that other nodes still read.
    #[inline(always)]
    pub fn place_with(&mut self, node: NodeIndex, mut survives: impl FnMut(Use, Value)) -> Pressure {
        let footprint = self.values.footprint(node);
        let mut killed = Pressure::ZERO;
        for &used in self.values.uses(footprint) {
            let value = &mut self.remaining[used.value as usize];
            if value.users == 1 {
                killed += Pressure::one(used.bank);
            } else {
                value.users -= 1;
                value.checksum ^= node.index() as u32;
                survives(used, *value);
            }
        }
        let during = self.current + footprint.rise(killed);
        self.peak = self.peak.max(during);
        self.current += footprint.born - killed;
        during
    }

    /// Places a node, and returns the registers that are in use while it runs.
    #[inline(always)]
    pub fn place(&mut self, node: NodeIndex) -> Pressure {
        self.place_with(node, |_, _| {})
    }

    /// The most registers that an order needs.
    pub fn measure(&mut self, region: &Region, order: &[NodeIndex]) -> Pressure {
        if !self.values.are_tracked() {
            return Pressure::ZERO;
        }
        self.start(region);
        for &node in order {
            self.place(node);
        }
        self.peak
    }
}
