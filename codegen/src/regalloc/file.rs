//! The state of one register file: which word is where.
//!
//! A live word that is in no register is in its slot, or is a constant.

use comber_mir::Scratch;

use super::program::{PerWord, Word};
use super::reg_set::RegSet;

/// Recorded states are compared this many registers at a time.
const STRIDE: usize = 8;

/// The state of the file at a block boundary.
#[derive(Clone, Copy, Default)]
pub(super) struct Snapshot<'s> {
    /// The word in each register, up to the stride that has the last occupied one.
    occupants: &'s [[Word; STRIDE]],
    pub occupied: RegSet,
    /// The registers whose words are in their slots too.
    pub stored: RegSet,
}

impl Snapshot<'_> {
    /// One that says only which registers are occupied.
    pub fn of_registers(occupied: RegSet) -> Self {
        Snapshot { occupied, ..Snapshot::default() }
    }

    /// The word in one of its occupied registers.
    #[inline]
    pub fn occupant(&self, reg: u32) -> Word {
        self.occupants.as_flattened()[reg as usize]
    }
}

/// Where one word is.
#[derive(Clone, Copy)]
struct Whereabouts {
    reg: Option<u8>,
    /// Whether its slot holds it. Between steps, that is true of every word that is in no register.
    stored: bool,
}

const _: () = assert!(RegSet::CAPACITY - 1 <= u8::MAX as u32, "a register's number fits a byte");

pub(super) struct RegFile<'s> {
    scratch: &'s Scratch,
    /// How many registers are in use for now.
    pub size: u32,
    pub free: RegSet,
    /// Registers that no word may take.
    barred: RegSet,
    /// The registers whose words are in their slots too. It says nothing of a free register.
    stored: RegSet,
    /// `UNDEF` where a register is free, or holds a duplicate for the current instruction.
    occupants: [Word; RegSet::CAPACITY as usize],
    words: PerWord<'s, Whereabouts>,
    last_saved: &'s [[Word; STRIDE]],
}

impl<'s> RegFile<'s> {
    pub fn new(size: u32, words: usize, scratch: &'s Scratch) -> Self {
        RegFile {
            scratch,
            size,
            free: RegSet::below(size),
            barred: RegSet::EMPTY,
            stored: RegSet::EMPTY,
            occupants: [Word::UNDEF; _],
            words: PerWord::filled(Whereabouts { reg: None, stored: true }, words, scratch),
            last_saved: &[],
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
        self.words[word].reg.map(u32::from)
    }

    #[inline]
    pub fn holds(&self, word: Word) -> bool {
        self.words[word].reg.is_some()
    }

    #[inline]
    pub fn occupant(&self, reg: u32) -> Word {
        self.occupants[reg as usize]
    }

    /// Whether a word's slot holds it.
    #[inline]
    pub fn is_stored(&self, word: Word) -> bool {
        self.words[word].stored
    }

    /// Notes that a word which is in no register is in its slot.
    pub fn mark_stored(&mut self, word: Word) {
        self.words[word].stored = true;
    }

    /// Moves a word to a register, or with `UNDEF` only takes the register.
    pub fn put(&mut self, word: Word, reg: u32) {
        if word == Word::UNDEF {
            self.occupants[reg as usize] = word;
            self.free.remove(reg);
        } else {
            self.fill(word, reg, self.is_stored(word));
        }
    }

    /// Gives a register a word, and says whether the word's slot holds it too.
    #[inline]
    pub fn fill(&mut self, word: Word, reg: u32, stored: bool) {
        self.occupants[reg as usize] = word;
        self.free.remove(reg);
        self.stored.set(reg, stored);
        self.words[word] = Whereabouts { reg: Some(reg as u8), stored };
    }

    /// Empties a register whose word is on its way elsewhere.
    #[inline]
    pub fn vacate(&mut self, reg: u32) {
        let word = std::mem::replace(&mut self.occupants[reg as usize], Word::UNDEF);
        self.words[word].reg = None;
        self.free.insert(reg);
    }

    /// Empties a register whose word is dead here. Wherever that is live without a register, it is in its slot.
    #[inline]
    pub fn forget(&mut self, reg: u32) {
        let word = std::mem::replace(&mut self.occupants[reg as usize], Word::UNDEF);
        self.words[word] = Whereabouts { reg: None, stored: true };
        self.free.insert(reg);
    }

    /// Records the state. If no word has moved since the last time, the two share their memory.
    pub fn save(&mut self) -> Snapshot<'s> {
        let occupied = self.occupied();
        let (strides, _) = self.occupants.as_chunks();
        let used = &strides[..(occupied.end() as usize).div_ceil(STRIDE)];
        if used != self.last_saved {
            self.last_saved = self.scratch.copy(used);
        }
        Snapshot { occupants: self.last_saved, occupied, stored: self.stored & occupied }
    }

    /// The registers that hold another word than in a recorded state, or whose word's slot differs.
    pub fn differences(&self, snapshot: &Snapshot) -> RegSet {
        let occupied = self.occupied();
        let mut differences = (occupied ^ snapshot.occupied) | ((self.stored & occupied) ^ snapshot.stored);
        let (strides, _) = self.occupants.as_chunks::<STRIDE>();
        for (index, (ours, theirs)) in strides.iter().zip(snapshot.occupants).enumerate() {
            if ours == theirs {
                continue;
            }
            for offset in (0..STRIDE).filter(|&offset| ours[offset] != theirs[offset]) {
                differences.insert((index * STRIDE + offset) as u32);
            }
        }
        differences
    }

    /// Takes up a recorded state.
    pub fn restore(&mut self, snapshot: &Snapshot) {
        let differences = self.differences(snapshot);
        for reg in (differences & self.occupied()).iter() {
            self.forget(reg);
        }
        for reg in (differences & snapshot.occupied).iter() {
            self.fill(snapshot.occupant(reg), reg, snapshot.stored.contains(reg));
        }
    }
}
