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

/// A node in a queue. It packs a key above the node's place in the base order, and the least comes out first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Entry(Reverse<u64>);

impl Entry {
    #[inline]
    fn new(key: u64, place: usize) -> Entry {
        let key = key.min(u32::MAX.into());
        Entry(Reverse((key << u32::BITS) | place as u64))
    }

    #[inline]
    fn place(self) -> usize {
        let Entry(Reverse(packed)) = self;
        packed as u32 as usize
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
        let can_exceed = dag.values.are_tracked() && !with_nothing_freed(dag, region).fits(budget);
        if can_exceed {
            self.headroom.start(&dag.values, region, base);
        }
        let held_units = self.set_deadlines(dag, base, priority);
        timeline.restart(dag, region);
        self.order.clear();
        let mut run = Run {
            list: self,
            dag,
            base,
            budget: if can_exceed { Some(budget) } else { None },
            start: timeline.now,
            timeline,
            held_units,
            front: 0,
            was_constrained: false,
        };
        run.run();
        let was_constrained = run.was_constrained;
        let pressure = if can_exceed { Some(self.headroom.peak()) } else { None };
        Outcome { pressure, was_constrained }
    }

    /// The cycles that the longest chain of dependences, or of turns on one unit, takes until its last result.
    pub fn critical_path(&mut self, dag: &Dag, base: &[NodeIndex]) -> u64 {
        self.set_deadlines(dag, base, Priority::CriticalPath);
        base.iter().map(|node| self.states[node.index()].lead).max().unwrap_or(0).into()
    }

    /// Resets the nodes' states, with their leads. Returns the units that some node holds.
    fn set_deadlines(&mut self, dag: &Dag, base: &[NodeIndex], priority: Priority) -> UnitSet {
        let mut slots_from_here = 0;
        let mut unit_leads = [0u32; Timing::UNITS];
        let mut held_units = UnitSet(0);
        for (place, &node) in base.iter().enumerate().rev() {
            let timing = dag[node].timing;
            slots_from_here += u32::from(timing.slots);
            let mut lead = self.lead_for_results(dag, node);
            if priority == Priority::BaseOrder && timing.slots != 0 {
                lead = lead.max(slots_from_here);
            }
            if let Some(unit) = timing.held_unit() {
                lead = lead.max(unit_leads[unit].saturating_add(timing.held.into()));
                unit_leads[unit] = lead;
                held_units.insert(unit);
            }
            let waiting_for = dag[node].pred_count;
            self.states[node.index()] = State { place: place as u32, lead, waiting_for, is_placed: false };
        }
        held_units
    }

    /// The lead that a node needs to keep neither its successors nor the end of the region waiting.
    #[inline]
    fn lead_for_results(&self, dag: &Dag, node: NodeIndex) -> u32 {
        let timing = dag[node].timing;
        let mut lead = if dag[node].has_result { timing.latency.into() } else { 0 };
        for (succ, latency) in dag.succs(node) {
            let distance = latency.max(timing.slots.into());
            lead = self.states[succ.index()].lead.saturating_add(distance.into()).max(lead);
        }
        lead
    }
}

/// The registers that a region would need if no value ever died.
fn with_nothing_freed(dag: &Dag, region: &Region) -> Pressure {
    let mut pressure = region.entry;
    for node in region.nodes.clone() {
        pressure += dag.values.footprint(NodeIndex::new(node)).written;
    }
    pressure
}

/// A bit for each of some units. Iterating takes them out, the lowest first.
#[derive(Clone)]
struct UnitSet(u32);

impl UnitSet {
    fn insert(&mut self, unit: usize) {
        self.0 |= 1 << unit;
    }
}

impl Iterator for UnitSet {
    type Item = usize;

    #[inline]
    fn next(&mut self) -> Option<usize> {
        if self.0 == 0 {
            return None;
        }
        let unit = self.0.trailing_zeros();
        self.0 &= !(1 << unit);
        Some(unit as usize)
    }
}

/// The scheduling of one region.
struct Run<'r> {
    list: &'r mut ListScheduler,
    dag: &'r Dag,
    base: &'r [NodeIndex],
    timeline: &'r mut Timeline,
    /// The budget, unless no order can exceed it.
    budget: Option<Pressure>,
    /// The cycle in which the region starts.
    start: u64,
    held_units: UnitSet,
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
                continue;
            }
            let next = match partner.take() {
                Some(node) if self.can_issue(node) => Some(node),
                _ => self.pick(),
            };
            if let Some(node) = next {
                self.place(node);
                partner = self.dag[node].cluster_next;
            } else {
                self.stall();
            }
        }
        // A node that followed its cluster is still in its queue.
        self.list.pending.clear();
        self.list.blocked.clear();
        for queue in &mut self.list.ready {
            queue.clear();
        }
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
        let state = self.state(node);
        let deadline = u32::MAX - state.lead;
        let queue = self.dag[node].timing.held_unit().unwrap_or(PIPELINED);
        self.list.ready[queue].push(Entry::new(deadline.into(), state.place as usize));
    }

    #[inline]
    fn fits(&self, node: NodeIndex) -> bool {
        let Some(budget) = self.budget else { return true };
        let place = self.state(node).place as usize;
        place == self.front || self.list.headroom.allows(&self.dag.values, node, place, budget)
    }

    #[inline]
    fn has_operands(&self, node: NodeIndex) -> bool {
        self.timeline.times[node.index()] <= self.timeline.now
    }

    fn can_issue(&self, node: NodeIndex) -> bool {
        let state = self.state(node);
        !state.is_placed && state.waiting_for == 0 && self.has_operands(node) && self.fits(node)
    }

    /// The most urgent node that can issue in this cycle.
    #[inline]
    fn pick(&mut self) -> Option<NodeIndex> {
        self.refill();
        loop {
            let queue = self.most_urgent_queue();
            let place = self.list.ready[queue].pop()?.place();
            let node = self.base[place];
            if self.state(node).is_placed {
                continue;
            }
            if self.fits(node) {
                return Some(node);
            }
            self.list.blocked.push(Entry::new(0, place));
            self.was_constrained = true;
        }
    }

    /// The queue with the earliest deadline, among those whose unit is free.
    #[inline]
    fn most_urgent_queue(&self) -> usize {
        let mut best = PIPELINED;
        for unit in self.held_units.clone() {
            let is_free = self.timeline.unit_free(unit) <= self.timeline.now;
            if is_free && self.list.ready[unit].peek() > self.list.ready[best].peek() {
                best = unit;
            }
        }
        best
    }

    /// Readies the nodes whose operands have arrived, and the first few that have registers again.
    #[inline]
    fn refill(&mut self) {
        while let Some(node) = self.next_pending()
            && self.has_operands(node)
        {
            self.list.pending.pop();
            self.make_ready(node);
        }
        let mut retries = RETRIES;
        while retries > 0
            && let Some(entry) = self.list.blocked.peek()
        {
            let node = self.base[entry.place()];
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
        let units = self.held_units.clone().filter(|&unit| !self.list.ready[unit].is_empty());
        let next = units.map(|unit| self.timeline.unit_free(unit)).chain(operand).min();
        self.timeline.now = next.expect("the front of the base order waits for something");
    }

    #[inline]
    fn place(&mut self, node: NodeIndex) {
        let dag = self.dag;
        let time = self.timeline.issue(dag, node);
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
