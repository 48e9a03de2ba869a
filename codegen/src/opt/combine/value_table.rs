//! The set of instructions in which value numbering looks for an equal one.
//!
//! The first few instructions that have the same newest operand lie beside that operand, so that a walk over a large
//! function touches memory in order. The rest are in an open-addressed table that is at most half full.

use std::num::NonZero;

use comber_mir::{Function, Inst, Table, VReg};

/// How many instructions lie beside each operand.
const NEAR_SLOTS: usize = 2;
/// The open-addressed table starts with one slot for this many instructions, and grows by this factor.
const GROWTH_FACTOR: usize = 4;
const FEWEST_FAR_SLOTS: usize = 16;

#[derive(Clone, Copy)]
pub(super) struct Entry {
    pub inst: Inst,
    /// The version of memory that the instruction depends on.
    pub version: u32,
}

/// Stands for an entry. Probes touch only these, so they are small.
#[derive(Clone, Copy)]
struct Slot {
    hash: u32,
    /// The entry's index plus one.
    number: NonZero<u32>,
}

/// Where a slot is, or would be.
#[derive(Clone, Copy)]
pub(super) enum Place {
    Near(VReg, usize),
    Far(usize),
}

pub(super) struct ValueTable {
    near: Table<VReg, [Option<Slot>; NEAR_SLOTS]>,
    /// Its length is a power of two.
    far: Vec<Option<Slot>>,
    far_count: usize,
    entries: Vec<Entry>,
}

impl ValueTable {
    pub fn new(func: &Function) -> Self {
        let far_len = (func.inst_count() / GROWTH_FACTOR + FEWEST_FAR_SLOTS).next_power_of_two();
        ValueTable {
            near: func.vreg_table([None; NEAR_SLOTS]),
            far: vec![None; far_len],
            far_count: 0,
            entries: Vec::with_capacity(func.inst_count()),
        }
    }

    #[inline]
    fn entry_of(&self, slot: Slot) -> Entry {
        self.entries[slot.number.get() as usize - 1]
    }

    #[inline]
    pub fn get(&self, place: Place) -> Option<Entry> {
        let slot = match place {
            Place::Near(reg, index) => self.near[reg][index],
            Place::Far(index) => self.far[index],
        };
        Some(self.entry_of(slot?))
    }

    /// The place of the first entry with this hash that `matches`, or else an empty place.
    #[inline]
    pub fn probe(&self, newest_operand: Option<VReg>, hash: u32, matches: impl Fn(Entry) -> bool) -> Place {
        let ends_search =
            |slot: &Option<Slot>| slot.is_none_or(|slot| slot.hash == hash && matches(self.entry_of(slot)));
        if let Some(reg) = newest_operand
            && let Some(index) = self.near[reg].iter().position(ends_search)
        {
            return Place::Near(reg, index);
        }
        Place::Far(self.probe_far(hash, ends_search))
    }

    #[inline]
    fn probe_far(&self, hash: u32, ends_search: impl Fn(&Option<Slot>) -> bool) -> usize {
        let mask = self.far.len() - 1;
        let mut index = hash as usize & mask;
        while !ends_search(&self.far[index]) {
            index = (index + 1) & mask;
        }
        index
    }

    /// Puts an entry in a place that [`Self::probe`] gave, over any that is there.
    pub fn set(&mut self, place: Place, hash: u32, entry: Entry) {
        self.entries.push(entry);
        let number = NonZero::new(self.entries.len() as u32).expect("an entry was just added");
        let slot = Some(Slot { hash, number });
        match place {
            Place::Near(reg, index) => self.near[reg][index] = slot,
            Place::Far(index) => {
                if self.far[index].is_none() {
                    self.far_count += 1;
                }
                self.far[index] = slot;
                if 2 * self.far_count > self.far.len() {
                    self.grow();
                }
            }
        }
    }

    fn grow(&mut self) {
        let larger = vec![None; GROWTH_FACTOR * self.far.len()];
        let old = std::mem::replace(&mut self.far, larger);
        for slot in old.into_iter().flatten() {
            let index = self.probe_far(slot.hash, Option::is_none);
            self.far[index] = Some(slot);
        }
    }
}
