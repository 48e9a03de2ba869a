//! The machine model: one instruction issues at a time, in order, once its operands and its unit are ready.
//!
//! One clock runs through the regions in layout order, so a load in one region delays its users in the next.

use petgraph::graph::NodeIndex;

use crate::{Dag, Region, Timing};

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

pub(crate) struct Timeline {
    /// For each node, the cycle in which it issues; until it has, the first in which its operands are ready.
    pub times: Vec<u64>,
    pub now: u64,
    /// For each unit, the first cycle in which no instruction holds it.
    unit_free: [u64; Timing::UNITS],
    region_start: u64,
    /// The cycles of the region in which something has issued.
    busy: u64,
    last_result: u64,
}

impl Timeline {
    pub fn new(dag: &Dag) -> Self {
        let times = vec![0; dag.len()];
        Timeline { times, now: 0, unit_free: [0; Timing::UNITS], region_start: 0, busy: 0, last_result: 0 }
    }

    /// Goes on to the next region.
    pub fn enter(&mut self) {
        self.region_start = self.now;
    }

    /// Goes back to the start of the region, to issue another order of it.
    pub fn restart(&mut self, dag: &Dag, region: &Region) {
        self.now = self.region_start;
        self.last_result = self.region_start;
        self.busy = 0;
        self.unit_free = [0; Timing::UNITS];
        self.times[region.nodes.clone()].fill(0);
        for arrival in &dag.arrivals[region.arrivals.clone()] {
            let issued = self.times[arrival.producer.index()];
            self.delay(arrival.consumer, issued + u64::from(arrival.latency));
        }
    }

    /// Keeps a node from issuing before the cycle `until`.
    #[inline]
    pub fn delay(&mut self, node: NodeIndex, until: u64) {
        let time = &mut self.times[node.index()];
        *time = until.max(*time);
    }

    #[inline]
    pub fn unit_free(&self, unit: usize) -> u64 {
        self.unit_free[unit]
    }

    /// Issues a node as soon as it can, and returns when that is. The caller delays its successors.
    #[inline]
    pub fn issue(&mut self, dag: &Dag, node: NodeIndex) -> u64 {
        let timing = dag[node].timing;
        let mut time = self.now.max(self.times[node.index()]);
        if let Some(unit) = timing.held_unit() {
            time = time.max(self.unit_free[unit]);
            self.unit_free[unit] = time + u64::from(timing.held);
        }
        if dag[node].has_result {
            self.last_result = self.last_result.max(time + u64::from(timing.latency));
        }
        self.times[node.index()] = time;
        self.now = time + u64::from(timing.slots);
        self.busy += u64::from(timing.slots);
        time
    }

    /// Issues a node as soon as it can, delays its successors, and returns when it issued.
    #[inline]
    pub fn issue_and_delay(&mut self, dag: &Dag, node: NodeIndex) -> u64 {
        let time = self.issue(dag, node);
        for (succ, latency) in dag.succs(node) {
            self.delay(succ, time + u64::from(latency));
        }
        time
    }

    /// The length of what has issued in the region.
    pub fn length(&self) -> Length {
        let cycles = self.now - self.region_start;
        Length { cycles, stalls: cycles - self.busy, tail: self.last_result.saturating_sub(self.now) }
    }

    /// Issues a whole order of the region.
    pub fn measure(&mut self, dag: &Dag, region: &Region, order: &[NodeIndex]) -> Length {
        self.restart(dag, region);
        for &node in order {
            self.issue_and_delay(dag, node);
        }
        self.length()
    }
}
