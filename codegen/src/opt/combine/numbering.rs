//! Value numbering: finds an equal instruction that dominates the current one.
//!
//! The table has no scopes. In a preorder of the dominator tree, an entry that does not dominate the current block
//! dominates no later one either, so it is simply overwritten.

use std::hash::{Hash, Hasher};
use std::num::NonZero;

use comber_mir::{Block, Effects, Function, G, Id, Inst, InstData, Operand, Position, Table, VReg};
use rustc_hash::FxHasher;

use super::Combiner;
use crate::opt::Bits;
use crate::opt::speculation::speculation_cost;

/// What an instruction may cost, and how many blocks away its twin may be, for it to leave a conditional.
const MAX_HOIST_COST: u32 = 2;
const MAX_HOIST_DISTANCE: u32 = 32;
/// And how many may leave one side, which some waves skip.
const MAX_HOISTED: u8 = 4;

#[derive(Clone, Copy)]
struct Entry {
    inst: Inst,
    /// The state of memory that it depends on, or zero.
    version: u32,
}

/// An entry's hash, and its index plus one. Probes touch only these, so they are small.
type Slot = Option<(u32, NonZero<u32>)>;

#[derive(Clone, Copy)]
enum Place {
    Near(VReg, usize),
    Far(usize),
}

/// A set of instructions. The first few that have the same newest operand lie beside that operand, so that a walk over
/// a large function touches memory in order. The rest are in an open-addressed table that is at most half full.
pub(super) struct ValueTable {
    near: Table<VReg, [Slot; 2]>,
    far: Vec<Slot>,
    far_count: usize,
    entries: Vec<Entry>,
}

impl ValueTable {
    pub fn new(func: &Function) -> Self {
        let (near, expected) = (func.vreg_table([None; 2]), func.inst_count());
        let far = vec![None; (expected / 4 + 16).next_power_of_two()];
        ValueTable { near, far, far_count: 0, entries: Vec::with_capacity(expected) }
    }

    #[inline]
    fn entry(&self, place: Place) -> Option<Entry> {
        let slot = match place {
            Place::Near(reg, index) => self.near[reg][index],
            Place::Far(index) => self.far[index],
        };
        slot.map(|(_, number)| self.entries[number.get() as usize - 1])
    }

    /// The place of the first entry with this hash that passes the test, or else an empty one.
    #[inline]
    fn probe(&self, newest: Option<VReg>, hash: u32, matches: impl Fn(Entry) -> bool) -> Place {
        let ends_search = |slot: &Slot| {
            slot.is_none_or(|(theirs, number)| theirs == hash && matches(self.entries[number.get() as usize - 1]))
        };
        if let Some(near) = newest.and_then(|reg| Some(Place::Near(reg, self.near[reg].iter().position(ends_search)?)))
        {
            return near;
        }
        let mask = self.far.len() - 1;
        let mut index = hash as usize & mask;
        while !ends_search(&self.far[index]) {
            index = (index + 1) & mask;
        }
        Place::Far(index)
    }

    #[inline]
    fn fill(&mut self, place: Place, slot: Slot) {
        match place {
            Place::Near(reg, index) => self.near[reg][index] = slot,
            Place::Far(index) => self.far_count += usize::from(std::mem::replace(&mut self.far[index], slot).is_none()),
        }
    }

    fn set(&mut self, place: Place, hash: u32, entry: Entry) {
        self.entries.push(entry);
        self.fill(place, NonZero::new(self.entries.len() as u32).map(|number| (hash, number)));
        if 2 * self.far_count > self.far.len() {
            let larger = vec![None; 4 * self.far.len()];
            self.far_count = 0;
            for moved in std::mem::replace(&mut self.far, larger).into_iter().flatten() {
                self.fill(self.probe(None, moved.0, |_| false), Some(moved));
            }
        }
    }
}

fn commutes(data: &InstData) -> bool {
    data.generic().is_some_and(G::commutes)
}

fn hash(func: &Function, data: &InstData, version: u32) -> u32 {
    let mut hasher = FxHasher::default();
    (data.opcode, version, data.results().next().map(|result| func.ty(result))).hash(&mut hasher);
    let mut args = data.args();
    if commutes(data) {
        let (left, right) = (data.arg(0).index(), data.arg(1).index());
        hasher.write_usize(left.min(right));
        hasher.write_usize(left.max(right));
        args = &args[2..];
    }
    for arg in args {
        match arg.vreg() {
            Some(reg) => hasher.write_usize(reg.index()),
            None => arg.hash(&mut hasher),
        }
    }
    hasher.finish() as u32
}

fn computes_the_same(func: &Function, left: &InstData, right: &InstData) -> bool {
    let is_swapped =
        |left: &[Operand], right: &[Operand]| left[0] == right[1] && left[1] == right[0] && left[2..] == right[2..];
    left.opcode == right.opcode
        && (left.args() == right.args() || commutes(left) && is_swapped(left.args(), right.args()))
        && left.results().map(|reg| func.ty(reg)).eq(right.results().map(|reg| func.ty(reg)))
        && left.mem() == right.mem()
}

impl Combiner<'_, '_> {
    /// The branch above a side of a conditional, if a cheap instruction from that side would serve `data` there too.
    fn shared_place(&self, earlier: Inst, data: &InstData) -> Option<Block> {
        let (func, side) = (&*self.func, self.func[earlier].block());
        let (&[branch], &[join]) = (func.preds(side), func.succs(side)) else { return None };
        let is_near = self.dom.rpo_index(data.block()).abs_diff(self.dom.rpo_index(side)) <= MAX_HOIST_DISTANCE;
        let is_cheap = speculation_cost(func, data).is_some_and(|cost| cost <= MAX_HOIST_COST);
        (is_near
            && is_cheap
            && self.hoisted[side] < MAX_HOISTED
            && self.dom.idom(join) == Some(branch)
            && self.dom.dominates(branch, data.block()))
        .then_some(branch)
    }

    /// Replaces `inst` by an equal instruction, or records it. `bits` is what is known of its first result.
    pub(super) fn number(&mut self, inst: Inst, effects: Effects, bits: Option<Bits>) {
        let (func, data) = (&*self.func, &self.func[inst]);
        let version = self.memory.version_for(data, effects);
        let hash = hash(func, data, version);
        let is_equal = |entry: Entry| entry.version == version && computes_the_same(func, &func[entry.inst], data);
        let slot = self.values.probe(data.uses().max_by_key(|reg| reg.index()), hash, is_equal);
        let stays_in_block = data.is_phi() || effects.contains(Effects::CONVERGENT);
        let is_available = |&earlier: &Inst| {
            let home = func[earlier].block();
            home == data.block() || !stays_in_block && self.dom.dominates(home, data.block())
        };
        let found = self.values.entry(slot).map(|entry| entry.inst);
        let hoisted_to =
            found.filter(|earlier| !is_available(earlier)).and_then(|earlier| self.shared_place(earlier, data));
        let Some(earlier) = found.filter(|earlier| hoisted_to.is_some() || is_available(earlier)) else {
            bits.inspect(|&bits| self.known.set(data.result(), bits));
            return self.values.set(slot, hash, Entry { inst, version });
        };
        // The earlier one now stands for both, so it may only promise what both did.
        if let Some((bits, kept)) = bits.and_then(|bits| Some((bits, self.bits(func[earlier].result())?))) {
            self.known.set(func[earlier].result(), kept.meet(bits));
        }
        let flags = data.flags;
        self.func[earlier].flags &= flags;
        if let Some(block) = hoisted_to {
            self.hoisted[self.func[earlier].block()] += 1;
            self.func.move_to(earlier, Position::Before(self.func.terminator(block)));
        }
        for index in 0..self.func[inst].defs().len() {
            if let Some((old, new)) = self.func[inst].defs()[index].vreg().zip(self.func[earlier].defs()[index].vreg())
            {
                self.replace(old, new);
            }
        }
        self.erase(inst);
    }
}
