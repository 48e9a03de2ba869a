//! What the wait counters say about the operations in flight (CDNA3 4.4, RDNA3 5.6).
//!
//! Each counter numbers its operations, and each register remembers the number of the last one that holds it. Between
//! blocks only the registers that are still held are kept, each with the count that waits for it.

use std::ops::{Index, IndexMut};

use bitflags::bitflags;
use comber_amdgpu_mc::Generation;
use comber_amdgpu_mc::imm::Waitcnt;
use comber_mir::PhysReg;

use crate::info::registers::UNIT_COUNT;
use crate::late::dataflow::State;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Counter {
    /// Vector memory; on gfx11, only what returns data.
    Vm,
    /// LDS, scalar memory and messages.
    Lgkm,
    /// Exports, until they have read their registers.
    Exp,
    /// gfx11's vector stores.
    Vs,
}

pub(super) const COUNTERS: [Counter; 4] = [Counter::Vm, Counter::Lgkm, Counter::Exp, Counter::Vs];

/// How many operations each counter may leave in flight.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Wait([u8; COUNTERS.len()]);

impl Wait {
    pub const ANY: u8 = u8::MAX;
    pub const NONE: Wait = Wait([Wait::ANY; COUNTERS.len()]);
    /// For everything but gfx11's stores.
    pub const LOADS: Wait = Wait([0, 0, 0, Wait::ANY]);

    pub fn tighten(&mut self, counter: Counter, count: u8) {
        self[counter] = self[counter].min(count);
    }
}

impl Index<Counter> for Wait {
    type Output = u8;

    fn index(&self, counter: Counter) -> &u8 {
        &self.0[counter as usize]
    }
}

impl IndexMut<Counter> for Wait {
    fn index_mut(&mut self, counter: Counter) -> &mut u8 {
        &mut self.0[counter as usize]
    }
}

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
        /// A flat access on gfx942. As in LLVM, neither of its counters is trusted until it has left both.
        const FLAT = 1 << 4;
    }
}

/// A 32-bit register, or [`LDS`]. gfx11's loads to one half of a register disturb the other, so halves are not apart.
pub(super) type Slot = u16;

/// Stands for all of LDS, which loads direct to LDS write.
pub(super) const LDS: Slot = (UNIT_COUNT / 2) as Slot;

#[inline]
pub(super) fn slots(reg: PhysReg) -> std::ops::Range<Slot> {
    reg.first / 2..(reg.first + reg.units).div_ceil(2)
}

/// One counter between blocks.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
struct Backlog {
    in_flight: u8,
    kinds: Kinds,
    /// The held slots in ascending order, each with the number of operations after the one that holds it.
    held: Vec<(Slot, u8)>,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Snapshot([Backlog; COUNTERS.len()]);

impl State for Snapshot {
    fn join(&mut self, other: &Snapshot) -> bool {
        let mut has_changed = false;
        for (ours, theirs) in
            self.0.iter_mut().zip(&other.0).filter(|(ours, theirs)| theirs.in_flight > 0 && ours != theirs)
        {
            let mut held = [&ours.held[..], &theirs.held[..]].concat();
            held.sort();
            held.dedup_by_key(|(slot, _)| *slot);
            let joined =
                Backlog { in_flight: ours.in_flight.max(theirs.in_flight), kinds: ours.kinds | theirs.kinds, held };
            has_changed |= joined != *ours;
            *ours = joined;
        }
        has_changed
    }
}

/// One counter within a block. The numbers never restart, so nothing is cleared between blocks.
struct Queue {
    issued: u32,
    /// The operations up to this one are known to have finished.
    finished: u32,
    kinds: Kinds,
    /// The largest count that hardware holds, which waits for nothing.
    limit: u8,
    holders: Vec<u32>,
    /// Every slot that may be held.
    touched: Vec<Slot>,
}

impl Queue {
    fn capped(&self, count: u32) -> u8 {
        count.min(u32::from(self.limit) - 1) as u8
    }
}

pub(super) struct Scoreboard([Queue; COUNTERS.len()]);

impl Scoreboard {
    pub fn new(generation: Generation) -> Self {
        let Waitcnt { vm, exp, lgkm } = Waitcnt::none(generation);
        Scoreboard([vm, lgkm, exp, vm].map(|limit| Queue {
            issued: 0,
            finished: 0,
            kinds: Kinds::empty(),
            limit,
            holders: vec![0; usize::from(LDS) + 1],
            touched: Vec::new(),
        }))
    }

    pub fn restore(&mut self, snapshot: &Snapshot) {
        for (queue, backlog) in self.0.iter_mut().zip(&snapshot.0) {
            queue.finished = queue.issued;
            queue.issued += u32::from(backlog.in_flight);
            queue.kinds = backlog.kinds;
            queue.touched.clear();
            for &(slot, later) in &backlog.held {
                queue.holders[usize::from(slot)] = queue.issued - u32::from(later);
                queue.touched.push(slot);
            }
        }
    }

    pub fn save(&mut self, snapshot: &mut Snapshot) {
        for (queue, backlog) in self.0.iter_mut().zip(&mut snapshot.0) {
            queue.touched.retain(|&slot| queue.holders[usize::from(slot)] > queue.finished);
            queue.touched.sort_unstable();
            queue.touched.dedup();
            backlog.in_flight = (queue.issued - queue.finished).min(queue.limit.into()) as u8;
            backlog.kinds = queue.kinds;
            backlog.held.clear();
            let later = |slot: Slot| queue.capped(queue.issued - queue.holders[usize::from(slot)]);
            backlog.held.extend(queue.touched.iter().map(|&slot| (slot, later(slot))));
        }
    }

    /// Empty exactly if nothing is in flight.
    #[inline]
    pub fn kinds(&self, counter: Counter) -> Kinds {
        self.0[counter as usize].kinds
    }

    pub fn issue(&mut self, counter: Counter, kinds: Kinds, held: impl Iterator<Item = Slot>) {
        let queue = &mut self.0[counter as usize];
        queue.issued += 1;
        queue.kinds |= kinds;
        for slot in held {
            queue.holders[usize::from(slot)] = queue.issued;
            queue.touched.push(slot);
        }
    }

    /// Tightens `wait` so that no operation of `counter` holds one of these slots.
    #[inline]
    pub fn require(&self, counter: Counter, slots: std::ops::Range<Slot>, wait: &mut Wait) {
        let queue = &self.0[counter as usize];
        let holder = queue.holders[slots.start.into()..slots.end.into()].iter().copied().max().unwrap_or(0);
        if holder > queue.finished {
            let has_flat = (self.kinds(Counter::Vm) | self.kinds(Counter::Lgkm)).contains(Kinds::FLAT);
            let is_ordered = !has_flat && !queue.kinds.contains(Kinds::UNORDERED);
            wait.tighten(counter, if is_ordered { queue.capped(queue.issued - holder) } else { 0 });
        }
    }

    /// Whether a wait for this count could stall.
    pub fn exceeds(&self, counter: Counter, count: u8) -> bool {
        let queue = &self.0[counter as usize];
        count < queue.limit && queue.issued - queue.finished > count.into()
    }

    pub fn apply(&mut self, wait: Wait) {
        for (queue, count) in self.0.iter_mut().zip(wait.0) {
            if count == 0 {
                (queue.finished, queue.kinds) = (queue.issued, Kinds::empty());
                queue.touched.clear();
            } else if count < queue.limit && !queue.kinds.contains(Kinds::UNORDERED) {
                queue.finished = queue.finished.max(queue.issued.saturating_sub(count.into()));
            }
        }
    }
}
