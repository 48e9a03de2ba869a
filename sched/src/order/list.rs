//! The list scheduler: hides latency within a register budget.
//!
//! It starts from a *base* order, and gives each node a deadline: the last cycle in which it could issue if the base
//! order were to run without a stall. In each cycle it issues the ready node with the earliest deadline that the
//! [`Headroom`] allows. So a load rises by its latency above its first user and takes its address along, while the rest
//! of the order stays local. All queues are heaps, and none is scanned.

use comber_mir::analysis::Members;
use comber_mir::{List, MinHeap, Scratch};
use petgraph::graph::NodeIndex;

use super::Timeline;
use super::headroom::Headroom;
use super::timeline::Clock;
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

/// A node in a queue. It packs a key above the node's place in the base order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Entry(u64);

impl Entry {
    /// It comes after every node's.
    const LAST: Entry = Entry(u64::MAX);

    #[inline]
    fn new(key: u32, place: u32) -> Entry {
        Entry((u64::from(key) << u32::BITS) | u64::from(place))
    }

    #[inline]
    fn key(self) -> u64 {
        self.0 >> u32::BITS
    }

    #[inline]
    fn place(self) -> usize {
        self.0 as u32 as usize
    }
}

#[derive(Clone, Copy)]
struct State {
    /// Its place in the base order.
    place: u32,
    /// The cycles from its deadline to the end of the region.
    lead: u32,
    /// How many of its predecessors are not placed, or [`PLACED`].
    waiting_for: u32,
    /// The index of its queue among those of the ready nodes.
    queue: u8,
    is_rename: bool,
}

const PLACED: u32 = u32::MAX;

/// The nodes whose predecessors are all placed.
struct Queues<'s> {
    /// Those whose operands are under way, by when they arrive, counted from the region's start.
    pending: MinHeap<'s, Entry>,
    /// Those whose operands are there, by deadline: a queue for each unit that is held, and one for the rest.
    ready: [MinHeap<'s, Entry>; Timing::UNITS + 1],
    /// The places of those that lack registers: the nearer, the likelier to fit.
    blocked: MinHeap<'s, u32>,
    /// The ready ones that cost nothing.
    free: List<'s, NodeIndex>,
}

impl Queues<'_> {
    /// Queues a node whose predecessors are all placed.
    #[inline(always)]
    fn release(&mut self, node: NodeIndex, state: State, ready_at: u64, clock: &Clock) {
        if ready_at > clock.now {
            let arrival = u32::try_from(ready_at - clock.region_start).unwrap_or(u32::MAX);
            self.pending.push(Entry::new(arrival, state.place));
        } else if state.is_rename {
            self.free.push(node);
        } else {
            self.make_ready(state);
        }
    }

    #[inline(always)]
    fn make_ready(&mut self, state: State) {
        let deadline = u32::MAX - state.lead;
        self.ready[usize::from(state.queue)].push(Entry::new(deadline, state.place));
    }
}

pub(crate) struct ListScheduler<'s> {
    dag: &'s Dag,
    states: &'s mut [State],
    headroom: Headroom<'s>,
    queues: Queues<'s>,
    /// The nodes that depend on no other, last first.
    roots: List<'s, NodeIndex>,
    /// A bit for each unit that some node holds.
    held_units: u64,
    /// The budget, unless no order can exceed it.
    budget: Option<Pressure>,
    was_constrained: bool,
    pub order: List<'s, NodeIndex>,
}

/// What came of scheduling a region, besides the order.
pub(crate) struct Outcome {
    /// The most registers that it needs.
    pub pressure: Pressure,
    /// Whether the budget held any node back.
    pub was_constrained: bool,
}

impl<'s> ListScheduler<'s> {
    pub fn new(dag: &'s Dag, scratch: &'s Scratch) -> Self {
        let placed = State { place: 0, lead: 0, waiting_for: PLACED, queue: 0, is_rename: false };
        let room_in = |queue: usize| if queue == PIPELINED { dag.len() } else { 0 };
        let queues = Queues {
            pending: MinHeap::new(dag.len(), scratch),
            ready: std::array::from_fn(|queue| MinHeap::new(room_in(queue), scratch)),
            blocked: MinHeap::new(dag.len(), scratch),
            free: scratch.list_for(dag.len()),
        };
        ListScheduler {
            dag,
            states: scratch.slice_of(placed, dag.len()),
            headroom: Headroom::new(&dag.values, scratch),
            queues,
            roots: scratch.list_for(dag.len()),
            held_units: 0,
            budget: None,
            was_constrained: false,
            order: scratch.list_for(dag.len()),
        }
    }

    /// Prepares for [`Self::schedule`]. Returns the cycles from the earliest deadline to the end of the region.
    ///
    /// By critical path, that is how long the longest chain of dependences, or of turns on one unit, takes.
    pub fn set_deadlines(&mut self, base: &[NodeIndex], priority: Priority) -> u64 {
        let dag = self.dag;
        let states = &mut *self.states;
        let mut slots_from_here = 0;
        let mut unit_leads = [0u32; Timing::UNITS];
        let mut longest = 0;
        self.held_units = 0;
        self.roots.clear();
        for (place, &index) in base.iter().enumerate().rev() {
            let node = &dag[index];
            let timing = node.timing;
            // It must keep neither its successors nor the end of the region waiting.
            let mut lead = if node.has_result { timing.latency.into() } else { 0 };
            for (succ, latency) in dag.succs(index) {
                let distance = latency.max(timing.slots.into());
                lead = states[succ.index()].lead.saturating_add(distance.into()).max(lead);
            }
            slots_from_here += u32::from(timing.slots);
            if priority == Priority::BaseOrder && timing.slots != 0 {
                lead = lead.max(slots_from_here);
            }
            let mut queue = PIPELINED;
            if let Some(unit) = timing.held_unit() {
                lead = lead.max(unit_leads[unit].saturating_add(timing.held.into()));
                unit_leads[unit] = lead;
                self.held_units |= 1 << unit;
                queue = unit;
            }
            let waiting_for = node.pred_count;
            states[index.index()] =
                State { place: place as u32, lead, waiting_for, queue: queue as u8, is_rename: node.is_rename };
            if waiting_for == 0 {
                self.roots.push(index);
                longest = lead.max(longest);
            }
        }
        longest.into()
    }

    /// Fills [`Self::order`] by the deadlines that were just set, and issues it on the timeline.
    pub fn schedule(
        &mut self,
        region: &Region,
        base: &[NodeIndex],
        budget: Pressure,
        timeline: &mut Timeline,
    ) -> Outcome {
        self.budget = None;
        if self.dag.values.are_tracked() && !region.ceiling.fits(budget) {
            self.budget = Some(budget);
            self.headroom.start(region, base);
        }
        self.was_constrained = false;
        self.order.clear();
        timeline.restart(region);
        for &root in self.roots.iter().rev() {
            self.queues.release(root, self.states[root.index()], timeline.times[root.index()], &timeline.clock);
        }
        self.place_all(base, timeline.times, &mut timeline.clock);

        // A node that followed its cluster is still in its queue.
        self.queues.pending.clear();
        self.queues.blocked.clear();
        for queue in self.held_units().chain([PIPELINED]) {
            self.queues.ready[queue].clear();
        }
        let tracker = &mut self.headroom.tracker;
        let pressure = if self.budget.is_some() { tracker.peak } else { tracker.measure(region, &self.order) };
        Outcome { pressure, was_constrained: self.was_constrained }
    }

    #[inline(never)]
    fn place_all(&mut self, base: &[NodeIndex], times: &mut [u64], clock: &mut Clock) {
        let mut partner = None;
        while self.order.len() < base.len() {
            let node = if let Some(free) = self.queues.free.pop() {
                free
            } else {
                let node = match partner {
                    Some(node) if self.can_issue(node, times, clock) => node,
                    _ => self.pick(base, times, clock),
                };
                partner = self.dag[node].cluster_next;
                node
            };
            self.place(node, times, clock);
        }
    }

    #[inline(always)]
    fn held_units(&self) -> impl Iterator<Item = usize> + use<> {
        Members { index: 0, bits: self.held_units }.iter().map(|unit| unit as usize % Timing::UNITS)
    }

    #[inline(always)]
    fn fits(&mut self, node: NodeIndex, place: usize) -> bool {
        let Some(budget) = self.budget else { return true };
        self.headroom.allows(node, place, budget)
    }

    #[inline]
    fn can_issue(&mut self, node: NodeIndex, times: &[u64], clock: &Clock) -> bool {
        let state = self.states[node.index()];
        state.waiting_for == 0 && times[node.index()] <= clock.now && self.fits(node, state.place as usize)
    }

    /// The most urgent node that can issue in this cycle, or else in the first cycle in which one can.
    #[inline(always)]
    fn pick(&mut self, base: &[NodeIndex], times: &[u64], clock: &mut Clock) -> NodeIndex {
        loop {
            self.take_arrived(base, clock);
            if !self.queues.blocked.is_empty() {
                self.retry_blocked(base);
            }
            while let Some(entry) = self.queues.ready[self.most_urgent_queue(clock)].pop() {
                let node = base[entry.place()];
                if self.states[node.index()].waiting_for == PLACED {
                    continue;
                }
                if self.fits(node, entry.place()) {
                    return node;
                }
                self.queues.blocked.push(entry.place() as u32);
                self.was_constrained = true;
            }
            self.stall(base, times, clock);
        }
    }

    /// The queue with the earliest deadline, among those whose unit is free.
    #[inline(always)]
    fn most_urgent_queue(&self, clock: &Clock) -> usize {
        let first_in = |queue: usize| self.queues.ready[queue].peek().unwrap_or(Entry::LAST);
        let mut best = PIPELINED;
        for unit in self.held_units() {
            if clock.unit_free[unit] <= clock.now && first_in(unit) < first_in(best) {
                best = unit;
            }
        }
        best
    }

    /// Readies the nodes whose operands have arrived.
    #[inline(always)]
    fn take_arrived(&mut self, base: &[NodeIndex], clock: &Clock) {
        while let Some(entry) = self.queues.pending.peek()
            && entry.key() <= clock.now - clock.region_start
        {
            self.queues.pending.pop();
            self.queues.make_ready(self.states[base[entry.place()].index()]);
        }
    }

    /// Readies the first few nodes that have registers again.
    fn retry_blocked(&mut self, base: &[NodeIndex]) {
        let mut retries = RETRIES;
        while retries > 0
            && let Some(place) = self.queues.blocked.peek()
        {
            let node = base[place as usize];
            let state = self.states[node.index()];
            if state.waiting_for != PLACED {
                if !self.fits(node, place as usize) {
                    break;
                }
                self.queues.make_ready(state);
                retries -= 1;
            }
            self.queues.blocked.pop();
        }
    }

    /// Waits for the next operand or unit. The front of the base order always fits, so there is one.
    #[inline(always)]
    fn stall(&self, base: &[NodeIndex], times: &[u64], clock: &mut Clock) {
        let operand = self.queues.pending.peek().map(|entry| times[base[entry.place()].index()]);
        let mut next = operand.unwrap_or(u64::MAX);
        for unit in self.held_units() {
            if !self.queues.ready[unit].is_empty() {
                next = next.min(clock.unit_free[unit]);
            }
        }
        assert!(next != u64::MAX, "the front of the base order waits for something");
        clock.now = next;
    }

    #[inline(always)]
    fn place(&mut self, node: NodeIndex, times: &mut [u64], clock: &mut Clock) {
        let dag = self.dag;
        let time = clock.issue(&dag[node], times[node.index()]);
        times[node.index()] = time;
        self.order.push(node);
        let state = &mut self.states[node.index()];
        state.waiting_for = PLACED;
        if self.budget.is_some() {
            self.headroom.place(node, state.place as usize);
        }
        for (succ, latency) in dag.succs(node) {
            let ready_at = &mut times[succ.index()];
            *ready_at = (time + u64::from(latency)).max(*ready_at);
            let state = &mut self.states[succ.index()];
            state.waiting_for -= 1;
            if state.waiting_for == 0 {
                self.queues.release(succ, *state, *ready_at, clock);
            }
        }
    }
}
