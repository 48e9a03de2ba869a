//! The list scheduler: hides latency within a register budget.
//!
//! It starts from a *base* order, and gives each node a deadline: the last cycle in which it could issue if the base
//! order were to run without a stall. In each cycle it issues the ready node with the earliest deadline that the
//! [`Headroom`] allows. So a load rises by its latency above its first user and takes its address along, while the rest
//! of the order stays local. All queues are heaps, and none is scanned.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use petgraph::graph::NodeIndex;

use super::Timeline;
use super::headroom::Headroom;
use crate::{Dag, Pressure, Region, Timing};

/// The queue of the nodes that hold no unit.
const PIPELINED: usize = Timing::UNITS;
/// How many nodes that lack registers may return to their queues in one cycle.
const RETRIES: usize = 2;

/// What the deadlines of a region's nodes are taken from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Priority {
    /// No node is due later than its place in the base order.
    BaseOrder,
    /// Every node is due as late as its successors allow.
    CriticalPath,
}

/// A time or a deadline, above a place in the base order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Entry(Reverse<u64>);

impl Entry {
    #[inline]
    fn new(key: u64, place: usize) -> Entry {
        Entry(Reverse(key.min(u32::MAX.into()) << u32::BITS | place as u64))
    }

    #[inline]
    fn place(self) -> usize {
        self.0.0 as u32 as usize
    }
}

#[derive(Clone, Copy, Default)]
struct State {
    /// Its place in the base order.
    place: u32,
    /// The cycles from its deadline to the end of the region.
    lead: u32,
    waiting_for: u32,
    is_placed: bool,
}

pub(crate) struct ListScheduler {
    states: Vec<State>,
    headroom: Headroom,
    /// The nodes whose operands are under way, by when they arrive.
    pending: BinaryHeap<Entry>,
    /// The nodes whose operands are there, by deadline: a queue for each unit that is held, and one for the rest.
    ready: [BinaryHeap<Entry>; Timing::UNITS + 1],
    /// The nodes that lack registers, by place: the nearer, the likelier to fit.
    blocked: BinaryHeap<Entry>,
    /// The ready nodes that cost nothing.
    free: Vec<NodeIndex>,
    pub order: Vec<NodeIndex>,
}

/// What came of scheduling a region, besides the order.
pub(crate) struct Outcome {
    /// The most registers that it needs, if the budget made it necessary to count them.
    pub pressure: Option<Pressure>,
    /// Whether the budget held any node back.
    pub was_constrained: bool,
}

impl ListScheduler {
    pub fn new(dag: &Dag) -> Self {
        ListScheduler {
            states: vec![State::default(); dag.len()],
            headroom: Headroom::new(&dag.values),
            pending: BinaryHeap::new(),
            ready: Default::default(),
            blocked: BinaryHeap::new(),
            free: Vec::new(),
            order: Vec::new(),
        }
    }

    /// Fills [`Self::order`], and issues it on the timeline.
    pub fn schedule(
        &mut self,
        dag: &Dag,
        region: &Region,
        base: &[NodeIndex],
        budget: Pressure,
        priority: Priority,
        timeline: &mut Timeline,
    ) -> Outcome {
        let written = |&node: &NodeIndex| dag.values.footprint(node).written;
        let can_exceed = dag.values.are_tracked()
            && !base.iter().map(written).fold(region.entry, |sum, more| sum + more).fits(budget);
        if can_exceed {
            self.headroom.start(&dag.values, region, base);
        }
        let held_units = self.set_deadlines(dag, base, priority);
        timeline.restart(dag, region);
        self.order.clear();
        let (start, budget) = (timeline.now, can_exceed.then_some(budget));
        let mut run =
            Run { list: self, dag, base, timeline, budget, start, held_units, front: 0, was_constrained: false };
        run.run();
        Outcome { was_constrained: run.was_constrained, pressure: can_exceed.then(|| self.headroom.peak()) }
    }

    /// The cycles that the longest chain of dependences, or of turns on one unit, takes until its last result.
    pub fn critical_path(&mut self, dag: &Dag, base: &[NodeIndex]) -> u64 {
        self.set_deadlines(dag, base, Priority::CriticalPath);
        base.iter().map(|node| self.states[node.index()].lead).max().unwrap_or(0).into()
    }

    /// Returns a bit for each unit that some node holds.
    fn set_deadlines(&mut self, dag: &Dag, base: &[NodeIndex], priority: Priority) -> u32 {
        let (mut slots, mut unit_leads, mut held_units) = (0u32, [0u32; Timing::UNITS], 0);
        for (place, &node) in base.iter().enumerate().rev() {
            let timing = dag[node].timing;
            slots += u32::from(timing.slots);
            let by_place = if priority == Priority::BaseOrder && timing.slots != 0 { slots } else { 0 };
            let mut lead = by_place.max(if dag[node].has_result { timing.latency.into() } else { 0 });
            for (succ, latency) in dag.succs(node) {
                lead = lead.max(self.states[succ.index()].lead.saturating_add(latency.max(timing.slots.into()).into()));
            }
            if let Some(unit) = timing.held_unit() {
                lead = lead.max(unit_leads[unit].saturating_add(timing.held.into()));
                unit_leads[unit] = lead;
                held_units |= 1 << unit;
            }
            self.states[node.index()] =
                State { place: place as u32, lead, waiting_for: dag[node].pred_count, is_placed: false };
        }
        held_units
    }
}

/// The scheduling of one region.
struct Run<'r> {
    list: &'r mut ListScheduler,
    dag: &'r Dag,
    base: &'r [NodeIndex],
    timeline: &'r mut Timeline,
    /// None if no order can exceed it.
    budget: Option<Pressure>,
    start: u64,
    held_units: u32,
    /// The first place in the base order whose node is not placed.
    front: usize,
    was_constrained: bool,
}

impl Run<'_> {
    fn run(&mut self) {
        for &node in self.base.iter().filter(|&&node| self.dag[node].pred_count == 0) {
            self.release(node);
        }
        let mut partner = None;
        while self.list.order.len() < self.base.len() {
            if let Some(node) = self.list.free.pop() {
                self.place(node);
            } else if let Some(node) = partner.take().filter(|&node| self.can_issue(node)).or_else(|| self.pick()) {
                self.place(node);
                partner = self.dag[node].cluster_next;
            } else {
                self.stall();
            }
        }
        // A node that followed its cluster is still in its queue.
        self.list.ready.iter_mut().chain([&mut self.list.pending, &mut self.list.blocked]).for_each(BinaryHeap::clear);
    }

    #[inline]
    fn state(&self, node: NodeIndex) -> State {
        self.list.states[node.index()]
    }

    /// Queues a node whose predecessors are all placed.
    #[inline]
    fn release(&mut self, node: NodeIndex) {
        let ready_at = self.timeline.times[node.index()];
        if ready_at > self.timeline.now {
            self.list.pending.push(Entry::new(ready_at - self.start, self.state(node).place as usize));
        } else if self.dag[node].is_rename {
            self.list.free.push(node);
        } else {
            self.make_ready(node);
        }
    }

    #[inline]
    fn make_ready(&mut self, node: NodeIndex) {
        let (state, queue) = (self.state(node), self.dag[node].timing.held_unit().unwrap_or(PIPELINED));
        self.list.ready[queue].push(Entry::new((u32::MAX - state.lead).into(), state.place as usize));
    }

    #[inline]
    fn fits(&self, node: NodeIndex) -> bool {
        let place = self.state(node).place as usize;
        self.budget.is_none_or(|budget| {
            place == self.front || self.list.headroom.allows(&self.dag.values, node, place, budget)
        })
    }

    fn can_issue(&self, node: NodeIndex) -> bool {
        let state = self.state(node);
        !state.is_placed
            && state.waiting_for == 0
            && self.timeline.times[node.index()] <= self.timeline.now
            && self.fits(node)
    }

    fn held_units(&self) -> impl Iterator<Item = usize> + use<> {
        let rest = |&units: &u32| Some(units & units.wrapping_sub(1));
        std::iter::successors(Some(self.held_units), rest)
            .take_while(|&units| units != 0)
            .map(|units| units.trailing_zeros() as usize)
    }

    /// The most urgent node that can issue in this cycle.
    #[inline]
    fn pick(&mut self) -> Option<NodeIndex> {
        self.refill();
        loop {
            let mut best = PIPELINED;
            for unit in self.held_units().filter(|&unit| self.timeline.unit_free(unit) <= self.timeline.now) {
                best = if self.list.ready[unit].peek() > self.list.ready[best].peek() { unit } else { best };
            }
            let place = self.list.ready[best].pop()?.place();
            match self.base[place] {
                node if self.state(node).is_placed => {}
                node if self.fits(node) => return Some(node),
                _ => {
                    self.list.blocked.push(Entry::new(0, place));
                    self.was_constrained = true;
                }
            }
        }
    }

    /// Readies the nodes whose operands have arrived, and the first few that have registers again.
    #[inline]
    fn refill(&mut self) {
        while let Some(node) = self.next_pending().filter(|node| self.timeline.times[node.index()] <= self.timeline.now)
        {
            self.list.pending.pop();
            self.make_ready(node);
        }
        let mut retries = RETRIES;
        while let Some(node) = self.list.blocked.peek().map(|entry| self.base[entry.place()]).filter(|_| retries > 0) {
            if !self.state(node).is_placed {
                if !self.fits(node) {
                    break;
                }
                self.make_ready(node);
                retries -= 1;
            }
            self.list.blocked.pop();
        }
    }

    #[inline]
    fn next_pending(&self) -> Option<NodeIndex> {
        self.list.pending.peek().map(|entry| self.base[entry.place()])
    }

    /// Waits for the next operand or unit. The front of the base order always fits, so there is one.
    fn stall(&mut self) {
        let operand = self.next_pending().map(|node| self.timeline.times[node.index()]);
        let units = self.held_units().filter(|&unit| !self.list.ready[unit].is_empty());
        let next = units.map(|unit| self.timeline.unit_free(unit)).chain(operand).min();
        self.timeline.now = next.expect("the front of the base order waits for something");
    }

    #[inline]
    fn place(&mut self, node: NodeIndex) {
        let (dag, time) = (self.dag, self.timeline.issue(self.dag, node));
        self.list.order.push(node);
        self.list.states[node.index()].is_placed = true;
        if self.budget.is_some() {
            if !dag[node].is_rename {
                self.list.headroom.place(&dag.values, node, self.state(node).place as usize);
            }
            while self.base.get(self.front).is_some_and(|&node| self.state(node).is_placed) {
                self.front += 1;
            }
        }
        for (succ, latency) in dag.succs(node) {
            self.timeline.delay(succ, time + u64::from(latency));
            self.list.states[succ.index()].waiting_for -= 1;
            if self.state(succ).waiting_for == 0 {
                self.release(succ);
            }
        }
    }
}
