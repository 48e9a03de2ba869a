//! Fills the stalls of allocated code in one walk, with no graph.
//!
//! The order before allocation was chosen with care, and what allocation adds is local: moves and reloads just before
//! their users. So each instruction in turn is issued on the machine model. It goes into the earliest stall that it may,
//! and otherwise stays where it is.
//!
//! Each register remembers when it was last written and read. An instruction is put after all that it depends on simply
//! by being given a later cycle, since the code is kept in the order of the cycles.

use comber_mir::{Effects, Function, Inst, InstData, List, MemObject, Operand, Position, Reg, RegOperand, Scratch};

use crate::apply::clear_kill_flags;
use crate::dag::memory::{
    AccessKind, MEMORIES, STORE_WINDOW, are_distinct, for_each_access, has_side_effect, is_told_by_address,
};
use crate::dag::{physical_words, words_of};
use crate::{Address, Description, Target, Timing};

/// How many of the latest stalls an instruction may go into.
const STALL_WINDOW: usize = 16;

/// Moves instructions up into stalls. Needs physical registers and no bundles, and applies none of the target's
/// mutations. An instruction that moves loses its kill flags.
pub fn fill_stalls(func: &mut Function, target: &impl Target, scratch: &Scratch) {
    let mut walk = Walk::new(func, target, scratch);
    for &block in func.layout() {
        for (inst, data) in func.entries(block) {
            walk.issue(inst, data, target.describe(func, data));
        }
        walk.stalls.clear();
    }
    for &Move { inst, before } in &walk.moves {
        func.move_to(inst, Position::Before(before));
        clear_kill_flags(&mut func[inst]);
    }
}

#[derive(Clone, Copy)]
struct Move {
    inst: Inst,
    before: Inst,
}

/// Cycles in which nothing issues.
#[derive(Clone, Copy)]
struct Stall {
    start: u64,
    end: u64,
    /// The instruction that issues at `end`.
    next: Inst,
}

/// When an instruction issues.
#[derive(Clone, Copy)]
struct Issue {
    cycle: u64,
    timing: Timing,
}

impl Issue {
    const LONG_AGO: Issue = Issue { cycle: 0, timing: Timing::pipelined(0, 0) };
}

/// 32 bits of a register.
#[derive(Clone, Copy)]
struct Word {
    /// The index in [`Walk::issues`] of its last write.
    writer: u32,
    /// The index of its last read or write in the source. That cannot be counted in `busy` until it has issued.
    toucher: u32,
    /// The latest cycle of the reads and writes before that one.
    busy: u64,
    bank: u8,
    is_ambient: bool,
}

#[derive(Clone, Copy)]
struct Store {
    /// The cycle after its own.
    after: u64,
    object: MemObject,
    address: Option<Address>,
}

/// The accesses to one memory.
struct Memory<'s> {
    /// The one that issues last.
    latest: Issue,
    /// The latest ones. They keep their order.
    stores: List<'s, Store>,
}

impl Memory<'_> {
    fn add_store(&mut self, store: Store) {
        // No load looks further back than one beyond the window.
        if self.stores.len() == 2 * STORE_WINDOW {
            self.stores.copy_within(STORE_WINDOW.., 0);
            self.stores.truncate(STORE_WINDOW);
        }
        self.stores.push(store);
    }
}

struct Walk<'s, T> {
    target: &'s T,
    words: &'s mut [Word],
    memories: [Memory<'s>; MEMORIES],
    after_side_effect: u64,
    /// For each unit, the first cycle in which no instruction holds it.
    unit_free: [u64; Timing::UNITS],
    /// The cycle after all that has issued.
    now: u64,
    /// [`Issue::LONG_AGO`], and then one for each instruction in source order.
    issues: List<'s, Issue>,
    /// The region's stalls, from the earliest.
    stalls: List<'s, Stall>,
    moves: List<'s, Move>,
}

impl<'s, T: Target> Walk<'s, T> {
    fn new(func: &Function, target: &'s T, scratch: &'s Scratch) -> Self {
        let new_word = |bank, is_ambient| Word { writer: 0, toucher: 0, busy: Issue::LONG_AGO.cycle, bank, is_ambient };
        let stores = || scratch.list_for(func.inst_count().min(2 * STORE_WINDOW));
        let mut issues = scratch.list_for(func.inst_count() + 1);
        issues.push(Issue::LONG_AGO);
        Walk {
            target,
            words: physical_words(target, 0, new_word, scratch).into_bump_slice_mut(),
            memories: std::array::from_fn(|_| Memory { latest: Issue::LONG_AGO, stores: stores() }),
            after_side_effect: 0,
            unit_free: [0; Timing::UNITS],
            now: Issue::LONG_AGO.cycle + 1,
            issues,
            stalls: scratch.list_for(func.inst_count()),
            moves: scratch.list_for(func.inst_count()),
        }
    }

    #[inline(always)]
    fn issue(&mut self, inst: Inst, data: &InstData, description: Description) {
        let Description { timing, effects, .. } = description;
        let mut is_boundary = description.is_boundary || effects.contains(Effects::TERMINATOR);
        let mut earliest = self.touch_registers(data, timing, &mut is_boundary);
        if let Some(unit) = timing.held_unit() {
            earliest = earliest.max(self.unit_free[unit]);
        }
        let is_access = effects.intersects(Effects::LOAD | Effects::STORE | Effects::SIDE_EFFECT);
        if is_access {
            earliest = self.earliest_for_memory(data, description, earliest);
        }

        let slots = u64::from(timing.slots.max(1));
        let filled = if is_boundary || earliest >= self.now { None } else { self.fill_stall(inst, earliest, slots) };
        let cycle = filled.unwrap_or(earliest.max(self.now));
        if filled.is_none() {
            // What follows a fence is better left for the stalls after it.
            if cycle > self.now && !effects.contains(Effects::SIDE_EFFECT) {
                self.stalls.push(Stall { start: self.now, end: cycle, next: inst });
            }
            self.now = cycle + slots;
        }

        let issue = Issue { cycle, timing };
        self.issues.push(issue);
        if let Some(unit) = timing.held_unit() {
            self.unit_free[unit] = cycle + u64::from(timing.held);
        }
        if is_access {
            self.record_access(data, effects, issue);
        }
        if is_boundary {
            self.stalls.clear();
        }
    }

    /// Notes the next instruction in its registers, and returns the first cycle that they allow. A write of an ambient
    /// one sets `is_boundary`.
    #[inline(always)]
    fn touch_registers(&mut self, data: &InstData, timing: Timing, is_boundary: &mut bool) -> u64 {
        let issues = &self.issues[..];
        let own = issues.len() as u32;
        let mut earliest = 0;
        // Uses mostly come last. One that is met after a definition of its register is held back by that.
        for operand in data.operands().iter().rev() {
            let Operand::Reg(operand @ RegOperand { reg: Reg::Physical(reg), .. }) = operand else { continue };
            let words = words_of(*reg);
            if self.words[words.start as usize].is_ambient {
                *is_boundary |= operand.is_def();
                continue;
            }
            let mut last_writer = own;
            for word in &mut self.words[words.start as usize..words.end as usize] {
                if let Some(toucher) = issues.get(word.toucher as usize) {
                    word.busy = word.busy.max(toucher.cycle);
                }
                word.toucher = own;
                if operand.is_def() {
                    earliest = earliest.max(word.busy + 1);
                    word.writer = own;
                } else if word.writer != last_writer
                    && let Some(writer) = issues.get(word.writer as usize)
                {
                    let latency = self.target.operand_latency(writer.timing, timing, word.bank.into());
                    earliest = earliest.max(writer.cycle + u64::from(latency.max(1)));
                    last_writer = word.writer;
                }
            }
        }
        earliest
    }

    /// Moves an instruction into the first stall that has room for it from `earliest` on, and returns its cycle.
    #[inline(always)]
    fn fill_stall(&mut self, inst: Inst, earliest: u64, slots: u64) -> Option<u64> {
        let mut chosen = None;
        for (index, stall) in self.stalls.iter().enumerate().rev().take(STALL_WINDOW) {
            if stall.end < earliest + slots {
                break;
            }
            if stall.end - stall.start >= slots {
                chosen = Some(index);
            }
        }
        let index = chosen?;
        let stall = self.stalls[index];
        let cycle = stall.start.max(earliest);
        let before = Stall { end: cycle, next: inst, ..stall };
        let after = Stall { start: cycle + slots, ..stall };
        match (before.start < before.end, after.start < after.end) {
            (false, false) => {
                self.stalls.remove(index);
            }
            (false, true) => self.stalls[index] = after,
            (true, false) => self.stalls[index] = before,
            (true, true) => {
                self.stalls[index] = before;
                self.stalls.insert(index + 1, after);
            }
        }
        self.moves.push(Move { inst, before: stall.next });
        Some(cycle)
    }

    /// The first cycle from `earliest` on that the order among accesses and side effects allows.
    fn earliest_for_memory(&self, data: &InstData, description: Description, mut earliest: u64) -> u64 {
        let Description { timing, effects, .. } = description;
        if has_side_effect(effects, data.mem()) {
            earliest = earliest.max(self.after_side_effect);
        }
        for_each_access(self.target, effects, data.mem(), |index, kind, object| {
            let memory = &self.memories[index];
            if kind == AccessKind::Store {
                let latency = self.target.order_latency(memory.latest.timing, timing);
                earliest = earliest.max(memory.latest.cycle + u64::from(latency.max(1)));
            } else if kind == AccessKind::Load {
                earliest = self.earliest_after_stores(memory, data, effects, object, earliest);
            }
        });
        earliest
    }

    /// If a register of the two addresses is written between a store and the load, the load follows that write, and so
    /// `earliest` is past the store. In the stores that are left, equal registers therefore hold equal values.
    fn earliest_after_stores(
        &self,
        memory: &Memory,
        load: &InstData,
        effects: Effects,
        object: MemObject,
        earliest: u64,
    ) -> u64 {
        let mut address = None;
        let later_stores = memory.stores.iter().rev().take_while(|store| store.after > earliest);
        for (age, store) in later_stores.enumerate() {
            if age < STORE_WINDOW && are_distinct(store.object, object) {
                continue;
            }
            let ours = address.get_or_insert_with(|| self.address(load, effects)).as_ref();
            let is_apart = ours.zip(store.address.as_ref()).is_some_and(|(ours, theirs)| ours.is_apart_from(theirs));
            if age == STORE_WINDOW || !is_apart {
                return store.after;
            }
        }
        earliest
    }

    fn address(&self, data: &InstData, effects: Effects) -> Option<Address> {
        if is_told_by_address(effects, data.mem()) { self.target.address(data) } else { None }
    }

    fn record_access(&mut self, data: &InstData, effects: Effects, issue: Issue) {
        if has_side_effect(effects, data.mem()) {
            self.after_side_effect = issue.cycle + 1;
        }
        for_each_access(self.target, effects, data.mem(), |index, kind, object| {
            if kind == AccessKind::Store {
                let address = self.address(data, effects);
                self.memories[index].add_store(Store { after: issue.cycle + 1, object, address });
            }
            let memory = &mut self.memories[index];
            if issue.cycle > memory.latest.cycle {
                memory.latest = issue;
            }
        });
    }
}
