//! When one wave may read what another stored, by the memory model of LLVM's `AMDGPUUsage`.
//!
//! A wave hands data over at a barrier or by an atomic. The stores that it issued earlier must be complete by then,
//! unless writer and reader share a cache that keeps their order. A read that nothing orders after the store passes
//! here, and is left to the search for races.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::waits::{Progress, Queue, Ticket};
use crate::error::{Fault, Place};

/// Who wrote some bytes, and when.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Store {
    /// The wave's number in the launch.
    pub wave: u32,
    /// How often it had signalled its work-group's barrier.
    pub epoch: u32,
    /// How often any wave had invalidated its scalar cache.
    pub scalar_generation: u32,
    pub number: u32,
    pub queue: Queue,
    pub atomic: bool,
    /// It is a compare-and-swap, whose loop may start from a stale value.
    pub compares: bool,
    /// A bit for each byte of the dword.
    pub bytes: u8,
}

impl Store {
    pub fn ticket(&self) -> Ticket {
        Ticket { queue: self.queue, number: self.number }
    }
}

/// The last store to each dword. It takes no space until something is stored.
#[derive(Default)]
pub(crate) struct Shadow(Vec<Store>);

/// The dwords that a range of bytes touches, each with a bit for the bytes touched.
#[inline]
fn dwords(range: Range<usize>) -> impl Iterator<Item = (usize, u8)> {
    let bytes = ((1u128 << range.len()) - 1) << (range.start % 4);
    (range.start / 4..range.end.div_ceil(4))
        .zip(0..)
        .map(move |(dword, index)| (dword, (bytes >> (4 * index)) as u8 & 0xf))
}

impl Shadow {
    pub fn clear(&mut self) {
        self.0.clear();
    }

    #[inline]
    pub fn record(&mut self, range: Range<usize>, length: usize, store: Store) {
        if self.0.is_empty() {
            self.0.resize(length.div_ceil(4), Store::default());
        }
        for (dword, bytes) in dwords(range) {
            self.0[dword] = Store { bytes, ..store };
        }
    }

    #[inline]
    pub fn stores(&self, range: Range<usize>) -> impl Iterator<Item = &Store> {
        let range = if self.0.is_empty() { 0..0 } else { range };
        dwords(range).filter_map(|(dword, bytes)| self.0.get(dword).filter(|store| store.bytes & bytes != 0))
    }
}

/// A wave at the moment that it reads.
#[derive(Clone, Copy)]
pub(crate) struct Reader {
    pub wave: u32,
    pub completed: Progress,
    /// How often it has passed its work-group's barrier.
    pub epoch: u32,
    /// The epoch in which it last invalidated its first-level cache.
    pub invalidated: u32,
    /// The read bypasses that cache.
    pub coherent: bool,
    pub atomic: bool,
    pub in_lds: bool,
}

/// What the waves of a launch have handed over.
#[derive(Default)]
pub(crate) struct Handovers {
    /// See [`Machine::split_groups`](crate::machine::Machine::split_groups).
    split_groups: bool,
    /// The number of the running work-group's first wave.
    first_wave: u32,
    /// What each wave of the work-group had completed when it last signalled the barrier, or ended.
    arrived: Vec<Progress>,
    /// The same, as it was when the barrier last completed.
    at_barrier: Vec<Progress>,
    /// What a wave had issued and completed at its last global atomic.
    at_atomic: FxHashMap<u32, (Progress, Progress)>,
}

impl Handovers {
    pub fn new(split_groups: bool) -> Self {
        Handovers { split_groups, ..Handovers::default() }
    }

    pub fn start_group(&mut self, first_wave: u32, waves: u32) {
        self.first_wave = first_wave;
        self.arrived.clear();
        self.arrived.resize(waves as usize, Progress::default());
        self.at_barrier.clear();
    }

    pub fn arrive(&mut self, position: u32, completed: Progress) {
        self.arrived[position as usize] = completed;
    }

    pub fn complete_barrier(&mut self) {
        self.at_barrier.clone_from(&self.arrived);
    }

    pub fn issue_atomic(&mut self, wave: u32, issued: Progress, completed: Progress) {
        self.at_atomic.insert(wave, (issued, completed));
    }

    #[inline]
    pub fn check(&self, store: &Store, reader: &Reader, place: impl Fn() -> Place) -> Result<(), Fault> {
        let ticket = store.ticket();
        if store.wave == reader.wave {
            // A wave's accesses keep their order, except that a load direct to LDS lands whenever memory answers.
            let is_direct_load = reader.in_lds && store.queue == Queue::Vector;
            if is_direct_load && !reader.completed.covers(ticket) {
                return Err(Fault::UnwaitedStore { place: place() });
            }
            return Ok(());
        }
        let in_group = store.wave >= self.first_wave;
        let shares_cache = in_group && !reader.in_lds && !self.split_groups;
        if shares_cache || (store.atomic && reader.atomic) {
            return Ok(());
        }
        if in_group && store.epoch < reader.epoch {
            let completed = self.at_barrier.get((store.wave - self.first_wave) as usize);
            if completed.is_some_and(|completed| !completed.covers(ticket)) {
                return Err(Fault::UnwaitedStore { place: place() });
            }
            if !reader.in_lds && !reader.coherent && reader.invalidated <= store.epoch {
                return Err(Fault::StaleCache { place: place() });
            }
            return Ok(());
        }
        if reader.in_lds || reader.coherent || store.atomic {
            return Ok(());
        }
        if let Some((issued, completed)) = self.at_atomic.get(&store.wave)
            && issued.covers(ticket)
            && !completed.covers(ticket)
        {
            return Err(Fault::UnwaitedStore { place: place() });
        }
        Ok(())
    }
}
