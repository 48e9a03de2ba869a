//! Spill slots: which words share one, where their stores go, and the code for all edits.

use std::cmp::Reverse;
use std::collections::{BTreeSet, BinaryHeap};

use comber_mir::{G, Loc, Operand, Position, Table};

use super::Usage;
use super::assign::{Assigner, physical};
use super::moves::{Edit, Location, Move};
use super::program::{BlockCode, Step, UNITS_PER_WORD, Word};
use super::room::SPILL_WIDTH;

/// The register that a word is defined in, from which it could be stored at once.
#[derive(Clone, Copy, Debug)]
pub(super) struct Birth {
    pub reg: u8,
    /// How many edits come before that store.
    pub edit_index: u32,
}

/// A phi that lives in memory shares its slot with its values where it can, so that its edges move nothing.
pub(super) struct SlotOwners {
    owners: Table<Word, Option<Word>>,
    /// For an owner, the last time at which any word in its slot is live, if that is later than its own end.
    ends: Table<Word, u32>,
}

impl SlotOwners {
    pub fn new() -> Self {
        SlotOwners { owners: Table::new(None), ends: Table::new(0) }
    }

    #[inline]
    pub fn owner(&self, word: Word) -> Word {
        self.owners[word].unwrap_or(word)
    }

    /// Whether no other word has anything to do with this one's slot.
    pub fn is_alone(&self, word: Word) -> bool {
        self.owners[word].is_none() && self.ends[word] == 0
    }

    /// Puts `word`, live until `end`, in the slot of `host`.
    pub fn share(&mut self, word: Word, host: Word, end: u32) {
        let owner = self.owner(host);
        self.owners[word] = Some(owner);
        self.extend(owner, end);
    }

    pub fn extend(&mut self, word: Word, end: u32) {
        let owner = self.owner(word);
        self.ends[owner] = self.ends[owner].max(end);
    }
}

#[derive(Default)]
struct Slots {
    free: BTreeSet<u32>,
    count: u32,
}

impl Slots {
    /// How many free slots are looked at for a run of them.
    const SEARCH: usize = 32;

    /// How many slots may stay free for the sake of a run.
    const WASTE: usize = 4;

    /// The first of `len` free slots in a row.
    fn find_run(&self, len: u32) -> Option<u32> {
        let is_free = |number: u32| number >= self.count || self.free.contains(&number);
        let mut starts = self.free.iter().copied().take(Self::SEARCH).chain([self.count]);
        let first = starts.find(|&first| (first..first + len).all(is_free))?;
        let adds_slots = first + len > self.count;
        if adds_slots && self.free.len() >= Self::WASTE { None } else { Some(first) }
    }

    fn take(&mut self, wanted: Option<u32>) -> u32 {
        let number = wanted.or(self.free.first().copied()).unwrap_or(self.count);
        self.free.remove(&number);
        self.count = self.count.max(number + 1);
        number
    }
}

/// The first edit that stores to a slot or loads from it.
#[derive(Clone, Copy)]
struct FirstTouch {
    time: u32,
    owner: Word,
    /// The other side of that edit.
    partner: Location,
}

/// The number of each owner's slot, and how many there are. The temporary slots come after those.
struct Numbering {
    numbers: Table<Word, u32>,
    count: u32,
}

impl Assigner<'_, '_> {
    /// Inserts the instructions for every edit.
    pub(super) fn apply_edits(&mut self) -> Usage {
        self.hoist_stores();
        let numbering = self.number_slots();
        let mut usage = Usage { registers: self.high_water, spill_slots: numbering.count, spills: 0 };
        for Edit { at, action, swaps, .. } in std::mem::replace(&mut self.edits, self.scratch.list()) {
            let to = self.operand(action.to, &numbering, &mut usage);
            let from = self.operand(action.from, &numbering, &mut usage);
            let Some(written) = to.phys().map(Operand::def) else {
                usage.spills += 1;
                self.func.insert(at, G::Spill, &[from, to], Loc::NONE);
                continue;
            };
            match from.phys().map(Operand::def) {
                Some(also_written) if swaps => {
                    self.func.insert(at, G::Swap, &[written, also_written, to, from], Loc::NONE)
                }
                _ => self.func.insert(at, opcode_to_read(action.from), &[written, from], Loc::NONE),
            };
        }
        usage
    }

    /// The operand that names a location, which then counts as used.
    fn operand(&self, location: Location, numbering: &Numbering, usage: &mut Usage) -> Operand {
        match location {
            Location::Reg(reg) => {
                usage.registers = usage.registers.max(reg + 1);
                physical(&self.bank, reg, UNITS_PER_WORD).into()
            }
            Location::Slot(owner) => Operand::Imm(numbering.numbers[owner].into()),
            Location::Temporary(index) => {
                let number = numbering.count + u32::from(index);
                usage.spill_slots = usage.spill_slots.max(number + 1);
                Operand::Imm(number.into())
            }
            Location::Constant(value) => Operand::Imm(value.cast_signed().into()),
        }
    }

    fn block_at(&self, time: u32) -> &BlockCode<'_> {
        &self.code.blocks[self.code.blocks.partition_point(|block| block.end < time)]
    }

    fn loop_depth_at(&self, time: u32) -> u32 {
        self.program.loops.depth(self.block_at(time).block)
    }

    /// The first place at which the words that a step defines are in their registers.
    fn after_step(&self, time: u32) -> Position {
        match self.code.steps[time as usize] {
            Step::Boundary => self.func.after_phis(self.block_at(time).block),
            Step::Inst { inst, .. } => self.func.after(inst),
            Step::Constrained(index) => self.func.after(self.code.demands[index as usize].inst),
            Step::Copy { inst, .. } => Position::Before(inst),
        }
    }

    /// A word that is stored inside a loop that it was defined outside of is stored once instead, where it is defined.
    fn hoist_stores(&mut self) {
        let mut is_hoisted = Table::new(false);
        // Each edit with the index of the old edit that it comes before, or is.
        let mut ordered = Vec::new();
        for edit in &self.edits {
            let Some(word) = edit.action.saves else { continue };
            let Some(birth) = self.births[word] else { continue };
            let defined = self.program.words[word].defined;
            if !is_hoisted[word] && self.loop_depth_at(edit.time) > self.loop_depth_at(defined) {
                is_hoisted[word] = true;
                let action = Move::new(self.slot(word), Location::Reg(birth.reg.into()));
                ordered.push((
                    birth.edit_index,
                    Edit { at: self.after_step(defined), time: defined, action, swaps: false },
                ));
            }
        }
        if ordered.is_empty() {
            return;
        }
        for (index, edit) in (0..).zip(self.edits.drain(..)) {
            if edit.action.saves.is_none_or(|word| !is_hoisted[word]) {
                ordered.push((index, edit));
            }
        }
        ordered.sort_by_key(|&(index, _)| index);
        self.edits.extend(ordered.into_iter().map(|(_, edit)| edit));
    }

    /// In order of time.
    fn first_touches(&self) -> Vec<FirstTouch> {
        let mut touches = Vec::new();
        for &Edit { time, action, .. } in &self.edits {
            if let Location::Slot(owner) = action.to {
                touches.push(FirstTouch { time, owner, partner: action.from });
            }
            if let Location::Slot(owner) = action.from {
                touches.push(FirstTouch { time, owner, partner: action.to });
            }
        }
        touches.sort_by_key(|touch| touch.time);
        let mut is_seen = Table::new(false);
        touches.retain(|touch| !std::mem::replace(&mut is_seen[touch.owner], true));
        touches
    }

    /// Whether one wide store could do both, if their slots were next to each other.
    fn are_neighbours(&self, left: &FirstTouch, right: &FirstTouch) -> bool {
        let (Location::Reg(low), Location::Reg(high)) = (left.partner, right.partner) else { return false };
        self.spills_to_memory && left.time == right.time && low + 1 == high
    }

    /// Numbers the slots by a linear scan, from each one's first store to the end of its words.
    fn number_slots(&self) -> Numbering {
        let touches = self.first_touches();
        let mut numbers = Table::new(u32::MAX);
        let mut slots = Slots::default();
        // The slots in use, each after the time at which it ends.
        let mut active = BinaryHeap::<Reverse<(u32, u32)>>::new();
        let runs = touches.chunk_by(|left, right| self.are_neighbours(left, right));
        for run in runs.flat_map(|run| run.chunks(SPILL_WIDTH as usize)) {
            while let Some(&Reverse((end, number))) = active.peek()
                && end < run[0].time
            {
                active.pop();
                slots.free.insert(number);
            }
            let first = slots.find_run(run.len() as u32);
            for (index, touch) in (0..).zip(run) {
                let number = slots.take(first.map(|first| first + index));
                numbers[touch.owner] = number;
                active.push(Reverse((self.slot_end(touch.owner), number)));
            }
        }
        Numbering { numbers, count: slots.count }
    }

    /// The last time at which any word in this one's slot is live.
    pub(super) fn slot_end(&self, word: Word) -> u32 {
        let owner = self.owners.owner(word);
        self.program.words[owner].end.max(self.owners.ends[owner])
    }
}

/// The instruction that brings a value from there into a register.
fn opcode_to_read(from: Location) -> G {
    match from {
        Location::Reg(_) => G::Copy,
        Location::Constant(_) => G::LoadImm,
        Location::Slot(_) | Location::Temporary(_) => G::Reload,
    }
}
