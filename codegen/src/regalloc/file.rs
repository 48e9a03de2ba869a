//! The state of one register file: which word is where.
//!
//! A live word that is in no register is in its slot, or is a constant.

use std::ops::Range;

use comber_mir::Table;

use super::program::Word;
use super::reg_set::RegSet;

/// A word that is in a register at a block boundary.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Resident {
    pub word: Word,
    pub reg: u16,
    /// Its slot holds it too.
    pub stored: bool,
}

/// A state that [`RegFile::save`] recorded, as a run of [`RegFile::saved`].
pub(super) type Snapshot = Range<usize>;

pub(super) struct RegFile {
    /// How many registers are in use for now.
    pub size: u32,
    pub free: RegSet,
    /// Registers that no word may take.
    barred: RegSet,
    /// `UNDEF` where a register is free, or holds a duplicate for the current instruction.
    occupants: [Word; RegSet::CAPACITY as usize],
    regs: Table<Word, Option<u16>>,
    /// Whether a word's slot holds it. Between steps, that is true of every word that is in no register.
    pub stored: Table<Word, bool>,
    pub saved: Vec<Resident>,
    last_saved: Snapshot,
}

impl RegFile {
    pub fn new(size: u32, words: usize) -> Self {
        RegFile {
            size,
            free: RegSet::below(size),
            barred: RegSet::EMPTY,
            occupants: [Word::UNDEF; _],
            regs: Table::with_len(None, words),
            stored: Table::with_len(true, words),
            saved: Vec::new(),
            last_saved: 0..0,
        }
    }

    pub fn grow(&mut self, size: u32) {
        self.free |= RegSet::run(self.size, size - self.size) & !self.barred;
        self.size = size;
    }

    pub fn barred(&self) -> RegSet {
        self.barred
    }

    /// Bars exactly these registers, which are empty.
    pub fn bar(&mut self, barred: RegSet) {
        self.free |= self.barred & RegSet::below(self.size);
        self.free &= !barred;
        self.barred = barred;
    }

    /// The registers that words may take.
    pub fn usable(&self) -> RegSet {
        RegSet::below(self.size) & !self.barred
    }

    pub fn occupied(&self) -> RegSet {
        self.usable() & !self.free
    }

    #[inline]
    pub fn reg(&self, word: Word) -> Option<u32> {
        self.regs[word].map(u32::from)
    }

    #[inline]
    pub fn holds(&self, word: Word) -> bool {
        self.regs[word].is_some()
    }

    #[inline]
    pub fn occupant(&self, reg: u32) -> Word {
        self.occupants[reg as usize]
    }

    #[inline]
    pub fn put(&mut self, word: Word, reg: u32) {
        self.occupants[reg as usize] = word;
        self.free.remove(reg);
        if word != Word::UNDEF {
            self.regs[word] = Some(reg as u16);
        }
    }

    /// Empties a register whose word is on its way elsewhere.
    #[inline]
    pub fn vacate(&mut self, reg: u32) {
        let word = std::mem::replace(&mut self.occupants[reg as usize], Word::UNDEF);
        self.regs[word] = None;
        self.free.insert(reg);
    }

    /// Empties a register whose word is dead here. Wherever that is live without a register, it is in its slot.
    #[inline]
    pub fn forget(&mut self, reg: u32) {
        let word = self.occupant(reg);
        self.stored[word] = true;
        self.vacate(reg);
    }

    /// Records the state. If nothing has changed since the last time, the two share their memory.
    pub fn save(&mut self) -> Snapshot {
        let start = self.saved.len();
        for reg in self.occupied().iter() {
            let word = self.occupant(reg);
            self.saved.push(Resident { word, reg: reg as u16, stored: self.stored[word] });
        }
        if self.saved[start..] == self.saved[self.last_saved.clone()] {
            self.saved.truncate(start);
        } else {
            self.last_saved = start..self.saved.len();
        }
        self.last_saved.clone()
    }

    /// Forgets everything, and takes up a recorded state.
    pub fn restore(&mut self, snapshot: Snapshot) {
        for reg in self.occupied().iter() {
            self.forget(reg);
        }
        for index in snapshot {
            let resident = self.saved[index];
            self.stored[resident.word] = resident.stored;
            self.put(resident.word, resident.reg.into());
        }
    }
}
