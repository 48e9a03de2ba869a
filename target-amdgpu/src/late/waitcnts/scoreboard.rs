//! What the wait counters say about the operations in flight.
//!
//! Each counter numbers its operations, and each register remembers the number of the last one that holds it. Between
//! blocks only the registers that are still held are kept, each with the count that waits for it.

use std::ops::Range;

use bitflags::bitflags;
use comber_mir::analysis::Members;
use comber_mir::{List, PhysReg, Scratch};

use crate::info::registers::UNIT_COUNT;
use crate::late::counters::{Counter, Wait};
use crate::late::dataflow::{State, assign};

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

/// A 32-bit register, or one of the slots from [`LDS`] on. A load to one half of a register may disturb the other, so
/// halves are not apart.
pub(super) type Slot = u16;

const UNITS_PER_SLOT: u16 = 2;

/// Stands for all of LDS, which loads direct to LDS write. It comes after the slots of all registers.
pub(super) const LDS: Slot = UNIT_COUNT as u16 / UNITS_PER_SLOT;
/// Every asynchronous load holds this slot.
pub(super) const ASYNC_LOADS: Slot = LDS + 1;
/// A slot for each of the last marks, from the newest. The last asynchronous load before that mark holds it.
pub(super) const ASYNC_MARKS: Range<Slot> = ASYNC_LOADS + 1..ASYNC_LOADS + 1 + TRACKED_MARKS;
const TRACKED_MARKS: Slot = 32;

#[inline]
pub(super) fn slots(reg: PhysReg) -> Range<Slot> {
    let end = reg.first + reg.units;
    reg.first / UNITS_PER_SLOT..(end + 1) / UNITS_PER_SLOT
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
struct Backlog<'s> {
    in_flight: u8,
    kinds: Kinds,
    /// Sorted by slot.
    held: List<'s, Held>,
}

impl Backlog<'_> {
    /// Adds what is in flight on another path, and returns whether that is news. A slot keeps the stricter count.
    fn join(&mut self, other: &Backlog) -> bool {
        let mut is_news = other.in_flight > self.in_flight || !self.kinds.contains(other.kinds);
        self.in_flight = self.in_flight.max(other.in_flight);
        self.kinds |= other.kinds;
        if self.held.is_empty() {
            assign(&mut self.held, &other.held);
            return is_news || !other.held.is_empty();
        }
        let known = self.held.len();
        let mut place = 0;
        for &theirs in &other.held {
            while place < known && self.held[place].slot < theirs.slot {
                place += 1;
            }
            if place == known || self.held[place].slot != theirs.slot {
                self.held.push(theirs);
            } else if theirs.later < self.held[place].later {
                self.held[place] = theirs;
                is_news = true;
            }
        }
        if self.held.len() > known {
            self.held.sort_unstable();
            is_news = true;
        }
        is_news
    }
}

/// All counters between blocks.
pub(super) struct Snapshot<'s>([Backlog<'s>; Counter::COUNT]);

impl<'s> State<'s> for Snapshot<'s> {
    #[inline]
    fn new(scratch: &'s Scratch) -> Self {
        Snapshot(Counter::ALL.map(|_| Backlog { in_flight: 0, kinds: Kinds::empty(), held: scratch.list() }))
    }

    #[inline]
    fn join(&mut self, other: &Snapshot) -> bool {
        let mut is_news = false;
        for (ours, theirs) in self.0.iter_mut().zip(&other.0) {
            if theirs.in_flight > 0 {
                is_news |= ours.join(theirs);
            }
        }
        is_news
    }
}

/// The number of an operation that finished before the function started.
const LONG_FINISHED: u32 = 1;

/// One counter within a block. The numbers never restart, so nothing is cleared between blocks.
struct Queue<'s> {
    /// The number of the last operation.
    issued: u32,
    /// The operations up to this one are known to have finished.
    finished: u32,
    kinds: Kinds,
    /// The largest count that hardware holds, which waits for nothing.
    limit: u8,
    /// Every slot that may be held.
    touched: List<'s, Slot>,
}

impl Queue<'_> {
    fn in_flight(&self) -> u32 {
        self.issued - self.finished
    }

    /// The largest count that waits for this operation, if operations finish in order.
    fn count_for(&self, operation: u32) -> u8 {
        let later = self.issued - operation;
        later.min(u32::from(self.limit) - 1) as u8
    }

    #[inline]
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

const SLOT_COUNT: usize = ASYNC_MARKS.end as usize;

/// All counters within a block.
pub(super) struct Scoreboard<'s> {
    queues: [Queue<'s>; Counter::COUNT],
    /// For each slot and counter, the last operation that held it.
    holders: &'s mut [[u32; Counter::COUNT]],
    /// For each slot, a bit for each counter that may still hold it. Most operands need no more than a look at this.
    suspects: &'s mut [u8],
    /// Whether the number of operations in flight is kept from one block to the next, rather than only that there are
    /// some. It decides only whether a soft wait for a count other than zero can go, and costs a loop many rounds.
    counts_exactly: bool,
}

impl<'s> Scoreboard<'s> {
    pub fn new(limits: Wait, counts_exactly: bool, scratch: &'s Scratch) -> Self {
        let queues = Counter::ALL.map(|counter| Queue {
            issued: LONG_FINISHED,
            finished: LONG_FINISHED,
            kinds: Kinds::empty(),
            limit: limits[counter],
            touched: scratch.list_for(SLOT_COUNT),
        });
        let holders = scratch.slice_of([LONG_FINISHED; Counter::COUNT], SLOT_COUNT);
        Scoreboard { queues, holders, suspects: scratch.slice_of(0, SLOT_COUNT), counts_exactly }
    }

    pub fn restore(&mut self, snapshot: &Snapshot) {
        for (counter, backlog) in Counter::ALL.into_iter().zip(&snapshot.0) {
            let queue = &mut self.queues[counter.index()];
            queue.finished = queue.issued;
            queue.issued += u32::from(backlog.in_flight);
            queue.kinds = backlog.kinds;
            queue.touched.clear();
            let issued = queue.issued;
            for &Held { slot, later } in &backlog.held {
                self.hold(counter, slot, issued - u32::from(later));
            }
        }
    }

    pub fn save(&mut self, snapshot: &mut Snapshot) {
        for (index, (queue, backlog)) in self.queues.iter().zip(&mut snapshot.0).enumerate() {
            backlog.in_flight = queue.in_flight().min(queue.limit.into()) as u8;
            if backlog.in_flight > 0 && !self.counts_exactly {
                backlog.in_flight = queue.limit;
            }
            backlog.kinds = queue.kinds;
            backlog.held.clear();
            for &slot in &queue.touched {
                let holder = self.holders[usize::from(slot)][index];
                if holder > queue.finished {
                    backlog.held.push(Held { slot, later: queue.count_for(holder) });
                }
            }
            if backlog.held.len() > 1 {
                backlog.held.sort_unstable();
                backlog.held.dedup();
            }
        }
    }

    #[inline]
    pub fn kinds(&self, counter: Counter) -> Kinds {
        self.queues[counter.index()].kinds
    }

    /// Whether no counter may hold any slot.
    #[inline(always)]
    pub fn holds_nothing(&self) -> bool {
        self.queues.iter().all(|queue| queue.touched.is_empty())
    }

    /// Every slot that a counter may hold, some of them more than once.
    pub fn touched(&self, counter: Counter) -> &[Slot] {
        &self.queues[counter.index()].touched
    }

    /// Adds an operation, which holds no slot yet.
    #[inline]
    pub fn issue(&mut self, counter: Counter, kinds: Kinds) {
        let queue = &mut self.queues[counter.index()];
        queue.issued += 1;
        queue.kinds |= kinds;
    }

    /// Lets a counter's last operation hold these slots until it finishes.
    #[inline]
    pub fn hold_all(&mut self, counter: Counter, slots: Range<Slot>) {
        let operation = self.queues[counter.index()].issued;
        for slot in slots {
            self.hold(counter, slot, operation);
        }
    }

    /// Lets the operation that holds the slot `from`, if any does, hold `to` in place of its present holder.
    pub fn copy_holder(&mut self, counter: Counter, from: Slot, to: Slot) {
        let operation = self.holders[usize::from(from)][counter.index()];
        if operation > self.queues[counter.index()].finished {
            self.hold(counter, to, operation);
        } else {
            self.holders[usize::from(to)][counter.index()] = LONG_FINISHED;
        }
    }

    #[inline(always)]
    fn hold(&mut self, counter: Counter, slot: Slot, operation: u32) {
        self.holders[usize::from(slot)][counter.index()] = operation;
        self.suspects[usize::from(slot)] |= 1 << counter.index();
        self.queues[counter.index()].touched.push(slot);
    }

    /// The counters that may hold one of these slots.
    #[inline(always)]
    pub fn suspects(&self, slots: Range<Slot>) -> impl Iterator<Item = Counter> + use<> {
        let mut bits = 0;
        for slot in slots {
            bits |= self.suspects[usize::from(slot)];
        }
        Members { index: 0, bits: bits.into() }.iter().map(|index| Counter::ALL[index as usize])
    }

    /// Tightens `wait` so that no operation of `counter` holds one of these slots.
    #[inline]
    pub fn require(&self, counter: Counter, slots: Range<Slot>, wait: &mut Wait) {
        let queue = &self.queues[counter.index()];
        let holders = &self.holders[slots.start.into()..slots.end.into()];
        let last_holder = holders.iter().fold(LONG_FINISHED, |last, holders| last.max(holders[counter.index()]));
        if last_holder <= queue.finished {
            return;
        }
        let has_flat = self.queues.iter().any(|queue| queue.kinds.contains(Kinds::FLAT));
        let is_ordered = !has_flat && !queue.kinds.contains(Kinds::UNORDERED);
        let count = if is_ordered { queue.count_for(last_holder) } else { 0 };
        wait.tighten(counter, count);
    }

    /// As [`Self::require`], for a wait that is sure to be applied. So the counter is no longer a suspect.
    #[inline]
    pub fn await_slots(&mut self, counter: Counter, slots: Range<Slot>, wait: &mut Wait) {
        self.require(counter, slots.clone(), wait);
        for suspects in &mut self.suspects[slots.start.into()..slots.end.into()] {
            *suspects &= !(1 << counter.index());
        }
    }

    /// Whether a wait for this count could stall.
    pub fn exceeds(&self, counter: Counter, count: u8) -> bool {
        let queue = &self.queues[counter.index()];
        count < queue.limit && queue.in_flight() > count.into()
    }

    /// Notes that this wait has passed.
    pub fn apply(&mut self, wait: Wait) {
        for counter in Counter::ALL {
            self.queues[counter.index()].wait_for(wait[counter]);
        }
    }
}
