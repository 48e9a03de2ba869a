//! Follows which words are live out of the current block, as the walk goes from one block to the next.
//!
//! Only the current set is kept, as a count on each word. So a value that merely passes through a block adds to that
//! block's pressure, but to no table.
//!
//! A bank that follows the lanes' graph has nothing live in the blocks that only the wave runs, and those alternate
//! with the others. So a bank with nothing live is hidden rather than emptied, and goes on from where it was.

use comber_mir::analysis::Liveness;
use comber_mir::{Block, Function, LaneMask, Table, VReg};

use super::words::{NONE, UNITS_PER_WORD, Word, Words};
use crate::Pressure;

/// The lanes of a register's first word.
const WORD_LANES: LaneMask = 0b11;

#[derive(Clone, Copy, Default)]
struct Entry {
    lanes: LaneMask,
    /// The last block that the register was found live out of, counted from one.
    last_seen: u32,
    bank: u8,
}

#[derive(Default)]
struct Bank {
    /// Its registers that are in the set.
    members: Vec<VReg>,
    /// How many of its registers are live out of the current block. With none, the bank is hidden.
    live_count: usize,
}

pub(super) struct LiveOut {
    blocks_seen: u32,
    entries: Table<VReg, Entry>,
    banks: [Bank; Pressure::BANKS],
    /// The registers that the set takes, hidden banks included. A word with several live names counts once.
    pressure: Pressure,
}

impl LiveOut {
    pub fn new() -> Self {
        let entries = Table::new(Entry::default());
        LiveOut { blocks_seen: 0, entries, banks: Default::default(), pressure: Pressure::ZERO }
    }

    /// The registers that are live out of the current block.
    pub fn pressure(&self) -> Pressure {
        let mut pressure = self.pressure;
        for (index, bank) in self.banks.iter().enumerate() {
            if bank.live_count == 0 {
                pressure[index] = 0;
            }
        }
        pressure
    }

    /// Whether a word is live out of the current block, under any of its names.
    #[inline]
    pub fn contains(&self, word: &Word) -> bool {
        word.live_names > 0 && self.banks[bank_index(word.bank)].live_count > 0
    }

    /// Makes the set that of `block`. Only the registers in which it differs from the last one change any word.
    pub fn move_to(&mut self, block: Block, liveness: &Liveness, func: &Function, words: &mut Words) {
        self.blocks_seen += 1;
        for bank in &mut self.banks {
            bank.live_count = 0;
        }
        for &(reg, lanes) in liveness.live_out(block) {
            let entry = &mut self.entries[reg];
            entry.last_seen = self.blocks_seen;
            if entry.lanes == 0 {
                let first_word = words.of_vreg(func, reg).start;
                entry.bank = words[first_word].bank;
                self.banks[bank_index(entry.bank)].members.push(reg);
            }
            self.banks[bank_index(entry.bank)].live_count += 1;
            if entry.lanes != lanes {
                self.set_lanes(reg, lanes, func, words);
            }
        }
        for index in 0..self.banks.len() {
            let bank = &self.banks[index];
            if bank.live_count > 0 && bank.live_count < bank.members.len() {
                self.drop_dead_members(index, func, words);
            }
        }
    }

    fn drop_dead_members(&mut self, bank: usize, func: &Function, words: &mut Words) {
        // The newest members tend to die first.
        let mut place = self.banks[bank].members.len();
        while self.banks[bank].members.len() > self.banks[bank].live_count {
            place -= 1;
            let reg = self.banks[bank].members[place];
            if self.entries[reg].last_seen != self.blocks_seen {
                self.banks[bank].members.swap_remove(place);
                self.set_lanes(reg, 0, func, words);
            }
        }
    }

    /// Says which lanes of a register are live, and returns those that were.
    pub fn set_lanes(&mut self, reg: VReg, lanes: LaneMask, func: &Function, words: &mut Words) -> LaneMask {
        let old_lanes = self.entries[reg].lanes;
        if lanes == old_lanes {
            return old_lanes;
        }
        self.entries[reg].lanes = lanes;
        for (word, index) in words.of_vreg(func, reg).zip(0..) {
            let own_lanes = WORD_LANES << (UNITS_PER_WORD * index);
            let was_live = old_lanes & own_lanes != 0;
            let is_live = lanes & own_lanes != 0;
            let original = words[word].original;
            if was_live == is_live || original == NONE {
                continue;
            }
            let original = &mut words[original];
            if is_live {
                self.pressure += Pressure::one_if(original.live_names == 0, original.bank);
                original.live_names += 1;
            } else {
                original.live_names -= 1;
                self.pressure -= Pressure::one_if(original.live_names == 0, original.bank);
            }
        }
        old_lanes
    }
}

/// As in [`Pressure`], the banks beyond those that are told apart count as the last.
#[inline]
fn bank_index(bank: u8) -> usize {
    usize::from(bank).min(Pressure::BANKS - 1)
}
