//! The machine model: one instruction issues at a time, in order, once its operands and its unit are ready.
//!
//! One clock runs through the regions in layout order, so a load in one region delays its users in the next.

use comber_mir::Scratch;
use petgraph::graph::NodeIndex;

use crate::{Dag, Node, Region, Timing};

/// The time of a node whose region has not been reached.
const NOT_YET: u64 = u32::MAX as u64;

/// How long an order of a region takes.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Length {
    /// The cycles until its last instruction has issued.
    pub cycles: u64,
    /// The cycles in which nothing issues.
    pub stalls: u64,
    /// The cycles from its last issue until its last result is there.
    pub tail: u64,
}

impl Length {
    /// What follows may hide the tail or wait for it, so half of it counts.
    pub fn cost(self) -> u64 {
        self.cycles + self.tail / 2
    }
}

/// The machine's state within a region.
#[derive(Clone, Copy, Default)]
pub(crate) struct Clock {
    pub now: u64,
    /// For each unit, the first cycle in which no instruction holds it.
    pub unit_free: [u64; Timing::UNITS],
    pub region_start: u64,
    /// The cycles of the region in which something has issued.
    busy: u64,
    last_result: u64,
}

impl Clock {
    /// Issues a node whose operands are there from the cycle `ready_at`, as soon as it can. Returns when that is.
    #[inline(always)]
    pub fn issue(&mut self, node: &Node, ready_at: u64) -> u64 {
        let timing = node.timing;
        let mut time = self.now.max(ready_at);
        if let Some(unit) = timing.held_unit() {
            time = time.max(self.unit_free[unit]);
            self.unit_free[unit] = time + u64::from(timing.held);
        }
        if node.has_result {
            self.last_result = self.last_result.max(time + u64::from(timing.latency));
        }
        self.now = time + u64::from(timing.slots);
        self.busy += u64::from(timing.slots);
        time
    }

    /// The length of what has issued in the region.
    #[inline]
    pub fn length(&self) -> Length {
        let cycles = self.now - self.region_start;
        Length { cycles, stalls: cycles - self.busy, tail: self.last_result.saturating_sub(self.now) }
    }
}

pub(crate) struct Timeline<'s> {
    dag: &'s Dag,
    /// For each node, the cycle in which it issues; until it has, one before which it cannot.
    pub times: &'s mut [u64],
    pub clock: Clock,
}

impl<'s> Timeline<'s> {
    pub fn new(dag: &'s Dag, scratch: &'s Scratch) -> Self {
        Timeline { dag, times: scratch.slice_of(NOT_YET, dag.len()), clock: Clock::default() }
    }

    /// Goes on to the next region.
    #[inline]
    pub fn enter(&mut self) {
        self.clock.region_start = self.clock.now;
    }

    /// Goes back to the start of the region, to issue another order of it.
    #[inline]
    pub fn restart(&mut self, region: &Region) {
        let region_start = self.clock.region_start;
        self.clock = Clock { now: region_start, region_start, last_result: region_start, ..Clock::default() };
        self.times[region.nodes.clone()].fill(region_start);
        for arrival in &self.dag.arrivals[region.arrivals.clone()] {
            let arrives = self.times[arrival.producer.index()] + u64::from(arrival.latency);
            let time = &mut self.times[arrival.consumer.index()];
            *time = arrives.max(*time);
        }
    }

    /// Issues a node as soon as it can after its predecessors, which have issued. Returns when that is.
    #[inline(always)]
    pub fn issue(&mut self, node: NodeIndex) -> u64 {
        let mut ready_at = self.times[node.index()];
        for (pred, latency) in self.dag.preds(node) {
            ready_at = ready_at.max(self.times[pred.index()] + u64::from(latency));
        }
        let time = self.clock.issue(&self.dag[node], ready_at);
        self.times[node.index()] = time;
        time
    }

    /// Issues a whole order of the region.
    pub fn measure(&mut self, region: &Region, order: &[NodeIndex]) -> Length {
        self.restart(region);
        for &node in order {
            self.issue(node);
        }
        self.clock.length()
    }
}
