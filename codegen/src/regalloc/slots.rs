//! Spill slots: which words share one, where their stores go, and the code for all edits.

use std::cmp::Reverse;
use std::collections::{BTreeSet, BinaryHeap};

use comber_mir::{G, Loc, Operand, Position, Table};

use super::Usage;
use super::assign::Assigner;
use super::moves::{Edit, Location, Move};
use super::program::Word;
use super::room::SPILL_WIDTH;

/// Where a word could be stored right after its definition.
#[derive(Clone, Copy, Debug)]
pub(super) struct Birth {
    pub at: Position,
    pub reg: u8,
    /// How many edits come before that store.
    pub edit_index: u32,
}

/// A phi that lives in memory shares its slot with its values where it can, so that its edges move nothing.
pub(super) struct SlotOwners {
    owners: Table<Word, Option<Word>>,
    /// For an owner, the last time at which any word in its slot is live, if that is later than its own end.
    pub ends: Table<Word, u32>,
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
        (first + len <= self.count || self.free.len() < Self::WASTE).then_some(first)
    }

    fn take(&mut self, wanted: Option<u32>) -> u32 {
        let number = wanted.or(self.free.first().copied()).unwrap_or(self.count);
        self.free.remove(&number);
        self.count = self.count.max(number + 1);
        number
    }
}

impl Assigner<'_, '_> {
    /// A word that is stored inside a loop that it was defined outside of is stored once instead, where it is defined.
    fn hoist_stores(&mut self) {
        let depth = |time: u32| {
            let block = &self.code.blocks[self.code.blocks.partition_point(|block| block.end < time)];
            self.program.loops.depth(block.block)
        };
        let mut hoisted = Table::new(false);
        let mut ordered = Vec::new();
        for (word, time) in self.edits.iter().filter_map(|edit| Some((edit.action.saves?, edit.time))) {
            let defined = self.program.words[word].defined;
            if let Some(birth) = self.births[word].filter(|_| !hoisted[word] && depth(time) > depth(defined)) {
                hoisted[word] = true;
                let action = Move { to: self.slot(word), from: Location::Reg(birth.reg.into()), saves: None };
                ordered.push((birth.edit_index, Edit { at: birth.at, time: defined, action, swaps: false }));
            }
        }
        if ordered.is_empty() {
            return;
        }
        let kept =
            (0..).zip(self.edits.drain(..)).filter(|(_, edit)| !edit.action.saves.is_some_and(|word| hoisted[word]));
        ordered.extend(kept);
        ordered.sort_by_key(|&(index, _)| index);
        self.edits.extend(ordered.into_iter().map(|(_, edit)| edit));
    }

    /// Numbers the slots by a linear scan, from each one's first store to the end of its words.
    fn number_slots(&self) -> (Table<Word, u32>, u32) {
        let mut touches: Vec<(u32, Word, Location)> = Vec::new();
        for Edit { time, action: Move { to, from, .. }, .. } in &self.edits {
            for (location, other) in [(to, from), (from, to)] {
                if let Location::Slot(owner) = location {
                    touches.push((*time, *owner, *other));
                }
            }
        }
        touches.sort_by_key(|&(time, ..)| time);
        let mut is_seen = Table::new(false);
        touches.retain(|&(_, owner, _)| !std::mem::replace(&mut is_seen[owner], true));
        let (mut numbers, mut slots) = (Table::new(u32::MAX), Slots::default());
        let mut active = BinaryHeap::<Reverse<(u32, u32)>>::new();
        let are_neighbours = |left: &(u32, Word, Location), right: &(u32, Word, Location)| match (left.2, right.2) {
            (Location::Reg(low), Location::Reg(high)) => self.prefetches && left.0 == right.0 && low + 1 == high,
            _ => false,
        };
        for run in touches.chunk_by(are_neighbours).flat_map(|run| run.chunks(SPILL_WIDTH as usize)) {
            while let Some(&Reverse((_, number))) = active.peek().filter(|Reverse((end, _))| *end < run[0].0) {
                active.pop();
                slots.free.insert(number);
            }
            let first = slots.find_run(run.len() as u32);
            for (index, &(_, owner, _)) in (0..).zip(run) {
                let number = slots.take(first.map(|first| first + index));
                numbers[owner] = number;
                active.push(Reverse((self.slot_end(owner), number)));
            }
        }
        (numbers, slots.count)
    }

    pub(super) fn slot_end(&self, word: Word) -> u32 {
        let owner = self.owners.owner(word);
        self.program.words[owner].end.max(self.owners.ends[owner])
    }

    /// Inserts the instructions for every edit.
    pub(super) fn apply_edits(&mut self) -> Usage {
        self.hoist_stores();
        let (numbers, named) = self.number_slots();
        let mut usage = Usage { registers: self.high_water, spill_slots: named, spills: 0 };
        for edit in std::mem::take(&mut self.edits) {
            let mut operand = |location: Location| match location {
                Location::Reg(reg) => {
                    usage.registers = usage.registers.max(reg + 1);
                    Operand::from(self.phys(reg, 2))
                }
                Location::Slot(owner) => Operand::Imm(numbers[owner].into()),
                Location::Temporary(index) => {
                    usage.spill_slots = usage.spill_slots.max(named + u32::from(index) + 1);
                    Operand::Imm((named + u32::from(index)).into())
                }
                Location::Constant(value) => Operand::Imm((value as i32).into()),
            };
            let (to, from) = (operand(edit.action.to), operand(edit.action.from));
            let (opcode, operands): (G, &[Operand]) = match (to.phys().map(Operand::def), from.phys().map(Operand::def))
            {
                (Some(left), Some(right)) if edit.swaps => (G::Swap, &[left, right, to, from]),
                (Some(def), Some(_)) => (G::Copy, &[def, from]),
                (Some(def), None) if matches!(edit.action.from, Location::Constant(_)) => (G::LoadImm, &[def, from]),
                (Some(def), None) => (G::Reload, &[def, from]),
                (None, _) => (G::Spill, &[from, to]),
            };
            usage.spills += u32::from(opcode == G::Spill);
            self.func.insert(edit.at, opcode, operands, Loc::NONE);
        }
        usage
    }
}
