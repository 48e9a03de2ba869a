//! Lets stack objects that are never live at once share their memory.
//!
//! The lifetime markers are taken out before the optimiser runs, so that they hinder nothing. What they said still holds
//! afterwards, since none of its steps changes the order in which accesses happen. The objects that promotion has left
//! are then put in slots, largest first. The objects of a slot become one object, so no later pass can take them for
//! different memory.

mod lifetimes;

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ops::Range;

use comber_mir::{FrameId, Function, G, Id, Inst, Operand, Table};

pub(super) use self::lifetimes::Lifetimes;

/// How many slots an object is tried in, from the one that was last given an object.
const MAX_TRIES: usize = 64;

/// Memory that several objects use in turn.
struct Slot {
    /// The first and largest object, which stands for all.
    owner: FrameId,
    /// The end of each range of stretches in which the slot is taken, by its start.
    taken: BTreeMap<u32, u32>,
}

impl Slot {
    fn is_free(&self, range: &Range<u32>) -> bool {
        let last_before_end = self.taken.range(..range.end).next_back();
        last_before_end.is_none_or(|(_, &end)| end <= range.start)
    }
}

/// Makes the address of each object that of its slot's owner. The other objects are left unused.
pub(super) fn share_stack_slots(func: &mut Function, mut lifetimes: Lifetimes) {
    let addresses: Vec<(Inst, FrameId)> = func.all_insts().filter_map(|inst| address_taken(func, inst)).collect();
    let mut objects: Vec<FrameId> = addresses.iter().map(|&(_, object)| object).collect();
    objects.sort_unstable_by_key(|&object| (Reverse(func.frame[object.index()].size), object));
    objects.dedup();

    let mut slots = Vec::new();
    let mut owners = Table::new(None);
    for object in objects {
        let Some(ranges) = lifetimes.live_ranges(object) else { continue };
        let owner = place(&mut slots, object, ranges);
        owners[object] = Some(owner);
        let align = func.frame[object.index()].align;
        let shared = &mut func.frame[owner.index()];
        shared.align = shared.align.max(align);
    }
    for (inst, object) in addresses {
        if let Some(owner) = owners[object] {
            func[inst].args_mut()[0] = owner.into();
        }
    }
}

fn address_taken(func: &Function, inst: Inst) -> Option<(Inst, FrameId)> {
    match func[inst].args() {
        &[Operand::Frame(object)] if func[inst].opcode == G::FrameIndex => Some((inst, object)),
        _ => None,
    }
}

/// Puts an object in a slot that is free wherever the object is live, or in a new one. Returns the slot's owner.
fn place(slots: &mut Vec<Slot>, object: FrameId, ranges: Vec<Range<u32>>) -> FrameId {
    let mut candidates = (0..slots.len()).rev().take(MAX_TRIES);
    let mut slot = match candidates.find(|&index| ranges.iter().all(|range| slots[index].is_free(range))) {
        Some(index) => slots.remove(index),
        None => Slot { owner: object, taken: BTreeMap::new() },
    };
    slot.taken.extend(ranges.into_iter().map(|range| (range.start, range.end)));
    let owner = slot.owner;
    slots.push(slot);
    owner
}
