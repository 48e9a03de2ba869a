//! How each family counts the memory operations that are under way, and how code waits for them.
//!
//! The passes speak of *events*, such as a vector load or an LDS access. A family's [`CounterRules`] say which of its
//! counters each event raises, and which instructions wait for a counter.

mod separate;
mod shared;

use std::ops::{Index, IndexMut};

use comber_amdgpu_mc::{Generation, Opcode};
use comber_mir::InstData;

use crate::info::gpu::Gpu;
use crate::info::instr::NewInst;

/// A counter, named for the event that raises it in every family that has it. Other events may share it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Counter {
    Load,
    Lds,
    Export,
    Store,
    Scalar,
}

impl Counter {
    pub const COUNT: usize = 5;

    /// Every counter that a family may have. One that it lacks never has anything in flight.
    pub const ALL: [Counter; Counter::COUNT] =
        [Counter::Load, Counter::Lds, Counter::Export, Counter::Store, Counter::Scalar];

    #[inline]
    pub const fn index(self) -> usize {
        self as usize
    }
}

/// How many operations each counter may leave in flight.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Wait([u8; Counter::COUNT]);

impl Wait {
    /// The count of a counter that is not waited for.
    pub const ANY: u8 = u8::MAX;
    /// Waits for nothing.
    pub const NONE: Wait = Wait([Wait::ANY; Counter::COUNT]);

    /// The same wait, with this count for one counter.
    pub const fn with(mut self, counter: Counter, count: u8) -> Wait {
        self.0[counter.index()] = count;
        self
    }

    /// Lets at most `count` operations of `counter` stay in flight.
    pub fn tighten(&mut self, counter: Counter, count: u8) {
        self[counter] = self[counter].min(count);
    }
}

impl Index<Counter> for Wait {
    type Output = u8;

    fn index(&self, counter: Counter) -> &u8 {
        &self.0[counter.index()]
    }
}

impl IndexMut<Counter> for Wait {
    fn index_mut(&mut self, counter: Counter) -> &mut u8 {
        &mut self.0[counter.index()]
    }
}

/// Whether `si-insert-waitcnts` may drop a wait.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Firmness {
    /// It always stays.
    Hard,
    /// It stays only if it has something to wait for.
    Soft,
}

/// The counter that each event raises. Events may share one.
pub(super) struct Events {
    /// A vector memory access that returns data.
    pub vector_load: Counter,
    /// A vector memory access that returns nothing.
    pub vector_store: Counter,
    /// A vector load that goes direct to LDS, if the family has those.
    pub load_to_lds: Option<Counter>,
    /// A write-back of a cache.
    pub write_back: Counter,
    /// An invalidate of a cache, if a release has to wait for that.
    pub invalidate: Option<Counter>,
    /// An access to LDS or GDS. A flat access raises this counter besides its vector one.
    pub lds: Counter,
    pub scalar_memory: Counter,
    /// A message, or a read of the clock or of a barrier's state.
    pub message: Counter,
    /// An export or a load of parameters, which holds its VGPRs until it is done.
    pub export: Counter,
}

/// A family's counters. No field has a default, so a new family has to state them all.
pub(super) struct CounterRules {
    pub events: Events,
    /// The largest count that each counter holds. A wait for that count waits for nothing.
    pub limits: Wait,
    /// The waits for the counters that only other compilers' code raises. A function starts with them.
    pub foreign_waits: &'static [Opcode],
    /// What an instruction waits for, if it is one of the family's waits.
    pub decode: fn(&InstData) -> Option<Wait>,
    /// Hands over the instructions that make up a wait, in order.
    pub encode: fn(Wait, Firmness, &mut dyn FnMut(NewInst)),
}

impl CounterRules {
    pub fn of(gpu: &Gpu) -> &'static CounterRules {
        match gpu.generation() {
            Generation::Cdna2 | Generation::Cdna3 | Generation::Cdna4 => &shared::CDNA,
            Generation::Rdna3 => &shared::RDNA3,
            Generation::Rdna4 => &separate::RDNA4,
        }
    }

    /// Whether stores can stay in flight while a wait for loads passes.
    pub fn counts_stores_apart(&self) -> bool {
        self.events.vector_store != self.events.vector_load
    }

    /// The wait for everything except the stores that are counted apart.
    pub fn all_but_stores(&self) -> Wait {
        // Write-backs, invalidates and loads to LDS share the counters of the others.
        let Events { vector_load, lds, scalar_memory, message, export, .. } = self.events;
        let mut wait = Wait::NONE;
        for counter in [vector_load, lds, scalar_memory, message, export] {
            wait[counter] = 0;
        }
        wait
    }
}
