//! The set of values in which value numbering looks for an equal one: an open-addressed table.

use comber_mir::{Function, Scratch, VReg};

/// No more than this many slots in four are taken.
const MOST_TAKEN_OF_FOUR: usize = 3;
const FEWEST_SLOTS: usize = 16;

#[derive(Clone, Copy, Default)]
struct Slot {
    hash: u32,
    value: VReg,
}

impl Slot {
    #[inline]
    fn is_empty(self) -> bool {
        self.value == VReg::default()
    }
}

/// Where a value is, or would be.
#[derive(Clone, Copy)]
pub(super) struct Place {
    index: usize,
    hash: u32,
    /// The value that is there.
    pub value: Option<VReg>,
}

pub(super) struct ValueTable<'s> {
    /// Its length is a power of two.
    slots: &'s mut [Slot],
    /// How many more slots may be taken before it grows.
    room: usize,
    scratch: &'s Scratch,
}

impl<'s> ValueTable<'s> {
    /// One that has room for all the instructions of a function.
    pub fn new(func: &Function, scratch: &'s Scratch) -> Self {
        let len = func.inst_count() * 4 / MOST_TAKEN_OF_FOUR + FEWEST_SLOTS;
        Self::with_len(len.next_power_of_two(), scratch)
    }

    fn with_len(len: usize, scratch: &'s Scratch) -> Self {
        ValueTable { slots: scratch.slice_of(Slot::default(), len), room: len / 4 * MOST_TAKEN_OF_FOUR, scratch }
    }

    /// The place of the first value with this hash that `matches`, or else an empty place.
    #[inline(always)]
    pub fn probe(&self, hash: u32, matches: impl Fn(VReg) -> bool) -> Place {
        let mask = self.slots.len() - 1;
        let mut index = hash as usize & mask;
        loop {
            let slot = self.slots[index];
            if slot.is_empty() {
                return Place { index, hash, value: None };
            }
            if slot.hash == hash && matches(slot.value) {
                return Place { index, hash, value: Some(slot.value) };
            }
            index = (index + 1) & mask;
        }
    }

    /// Puts a value in a place that [`Self::probe`] gave, over any that is there.
    #[inline(always)]
    pub fn set(&mut self, place: Place, value: VReg) {
        self.slots[place.index] = Slot { hash: place.hash, value };
        if place.value.is_none() {
            self.room -= 1;
            if self.room == 0 {
                self.grow();
            }
        }
    }

    #[cold]
    fn grow(&mut self) {
        let mut larger = Self::with_len(2 * self.slots.len(), self.scratch);
        for slot in self.slots.iter().filter(|slot| !slot.is_empty()) {
            let place = larger.probe(slot.hash, |_| false);
            larger.set(place, slot.value);
        }
        *self = larger;
    }
}
