//! What the wait counters say about the operations in flight.
//!
//! Each counter numbers its operations, and each register remembers the number of the last one that holds it. Between
//! blocks only the registers that are still held are kept, each with the count that waits for it.

use std::ops::Range;

use bitflags::bitflags;
use comber_mir::PhysReg;

use crate::info::registers::UNIT_COUNT;
use crate::late::counters::{Counter, Wait};
use crate::late::dataflow::State;

bitflags! {
    /// The kinds of operation that a counter has in flight.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub(super) struct Kinds: u8 {
        /// These finish in the order of their issue.
        const ORDERED = 1;
        /// With one of these in flight, only a count of zero proves anything.
        const UNORDERED = 1 << 1;
        /// A store that may go to the stack.
        const SCRATCH = 1 << 2;
        /// A scalar load from memory that the kernel may write.
        const VARIABLE = 1 << 3;
        /// A flat access that may leave either of its counters early. As in LLVM, no count but zero is trusted until
        /// it has left both.
        const FLAT = 1 << 4;
    }
}

/// A 32-bit register, or [`LDS`]. A load to one half of a register may disturb the other, so halves are not apart.
pub(super) type Slot = u16;

const UNITS_PER_SLOT: u16 = 2;

/// Stands for all of LDS, which loads direct to LDS write. It comes after the slots of all registers.
pub(super) const LDS: Slot = UNIT_COUNT as u16 / UNITS_PER_SLOT;

#[inline]
pub(super) fn slots(reg: PhysReg) -> Range<Slot> {
    let end = reg.first + reg.units;
    reg.first / UNITS_PER_SLOT..end.div_ceil(UNITS_PER_SLOT)
}

pub(super) fn register_in(slot: Slot) -> PhysReg {
    PhysReg { first: slot * UNITS_PER_SLOT, units: UNITS_PER_SLOT }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Held {
    slot: Slot,
    /// How many operations were issued after the one that holds the slot.
    later: u8,
}

/// One counter between blocks.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
struct Backlog {
    in_flight: u8,
    kinds: Kinds,
    /// Sorted by slot.
    held: Vec<Held>,
}

impl Backlog {
    /// What may be in flight after either path. A slot that both hold keeps the stricter count.
    fn joined(&self, other: &Backlog) -> Backlog {
        let mut held = [&self.held[..], &other.held[..]].concat();
        held.sort();
        held.dedup_by_key(|held| held.slot);
        Backlog { in_flight: self.in_flight.max(other.in_flight), kinds: self.kinds | other.kinds, held }
    }
}

/// All counters between blocks.
#[derive(Clone, Debug, Default)]
pub(super) struct Snapshot([Backlog; Counter::COUNT]);

impl State for Snapshot {
    fn join(&mut self, other: &Snapshot) -> bool {
        let mut has_changed = false;
        for (ours, theirs) in self.0.iter_mut().zip(&other.0) {
            if theirs.in_flight == 0 || ours == theirs {
                continue;
            }
            let joined = ours.joined(theirs);
            has_changed |= joined != *ours;
            *ours = joined;
        }
        has_changed
    }
}

/// One counter within a block. The numbers never restart, so nothing is cleared between blocks.
struct Queue {
    /// The number of the last operation.
    issued: u32,
    /// The operations up to this one are known to have finished.
    finished: u32,
    kinds: Kinds,
    /// The largest count that hardware holds, which waits for nothing.
    limit: u8,
    /// For each slot, the last operation that held it.
    holders: Vec<u32>,
    /// Every slot that may be held.
    touched: Vec<Slot>,
}

impl Queue {
    fn new(limit: u8) -> Self {
        let holders = vec![0; usize::from(LDS) + 1];
        Queue { issued: 0, finished: 0, kinds: Kinds::empty(), limit, holders, touched: Vec::new() }
    }

    fn in_flight(&self) -> u32 {
        self.issued - self.finished
    }

    /// The largest count that waits for this operation, if operations finish in order.
    fn count_for(&self, operation: u32) -> u8 {
        let later = self.issued - operation;
        later.min(u32::from(self.limit) - 1) as u8
    }

    fn restore(&mut self, backlog: &Backlog) {
        self.finished = self.issued;
        self.issued += u32::from(backlog.in_flight);
        self.kinds = backlog.kinds;
        self.touched.clear();
        for &Held { slot, later } in &backlog.held {
            self.holders[usize::from(slot)] = self.issued - u32::from(later);
            self.touched.push(slot);
        }
    }

    fn save(&mut self, backlog: &mut Backlog) {
        self.touched.retain(|&slot| self.holders[usize::from(slot)] > self.finished);
        self.touched.sort_unstable();
        self.touched.dedup();
        backlog.in_flight = self.in_flight().min(self.limit.into()) as u8;
        backlog.kinds = self.kinds;
        backlog.held.clear();
        for &slot in &self.touched {
            let later = self.count_for(self.holders[usize::from(slot)]);
            backlog.held.push(Held { slot, later });
        }
    }

    fn wait_for(&mut self, count: u8) {
        if count == 0 {
            self.finished = self.issued;
            self.kinds = Kinds::empty();
            self.touched.clear();
        } else if count < self.limit && !self.kinds.contains(Kinds::UNORDERED) {
            self.finished = self.finished.max(self.issued.saturating_sub(count.into()));
        }
    }
}

/// All counters within a block.
pub(super) struct Scoreboard([Queue; Counter::COUNT]);

impl Scoreboard {
    pub fn new(limits: Wait) -> Self {
        Scoreboard(Counter::ALL.map(|counter| Queue::new(limits[counter])))
    }

    pub fn restore(&mut self, snapshot: &Snapshot) {
        for (queue, backlog) in self.0.iter_mut().zip(&snapshot.0) {
            queue.restore(backlog);
        }
    }

    pub fn save(&mut self, snapshot: &mut Snapshot) {
        for (queue, backlog) in self.0.iter_mut().zip(&mut snapshot.0) {
            queue.save(backlog);
        }
    }

    #[inline]
    pub fn kinds(&self, counter: Counter) -> Kinds {
        self.0[counter.index()].kinds
    }

    /// Whether the counter has nothing in flight.
    #[inline]
    pub fn is_idle(&self, counter: Counter) -> bool {
        self.kinds(counter).is_empty()
    }

    /// Adds an operation, which holds these slots until it finishes.
    pub fn issue(&mut self, counter: Counter, kinds: Kinds, held: impl Iterator<Item = Slot>) {
        let queue = &mut self.0[counter.index()];
        queue.issued += 1;
        queue.kinds |= kinds;
        for slot in held {
            queue.holders[usize::from(slot)] = queue.issued;
            queue.touched.push(slot);
        }
    }

    /// Tightens `wait` so that no operation of `counter` holds one of these slots.
    #[inline]
    pub fn require(&self, counter: Counter, slots: Range<Slot>, wait: &mut Wait) {
        let queue = &self.0[counter.index()];
        let holders = &queue.holders[slots.start.into()..slots.end.into()];
        let last_holder = holders.iter().copied().max().unwrap_or(0);
        if last_holder <= queue.finished {
            return;
        }
        let has_flat = self.0.iter().any(|queue| queue.kinds.contains(Kinds::FLAT));
        let is_ordered = !has_flat && !queue.kinds.contains(Kinds::UNORDERED);
        let count = if is_ordered { queue.count_for(last_holder) } else { 0 };
        wait.tighten(counter, count);
    }

    /// Whether a wait for this count could stall.
    pub fn exceeds(&self, counter: Counter, count: u8) -> bool {
        let queue = &self.0[counter.index()];
        count < queue.limit && queue.in_flight() > count.into()
    }

    /// Notes that this wait has passed.
    pub fn apply(&mut self, wait: Wait) {
        for counter in Counter::ALL {
            self.0[counter.index()].wait_for(wait[counter]);
        }
    }
}
