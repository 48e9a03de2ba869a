//! Numbers the 32-bit words of all registers, physical ones first, and keeps what is known about each.

use std::ops::{Index, IndexMut, Range};

use comber_mir::target::ClassInfo;
use comber_mir::{Block, Function, Id, List, PhysReg, Reg, RegOperand, Scratch, SubReg, VReg};

use crate::Target;
use crate::pressure::Bank;

/// Marks an absent word, node, bit or list.
pub(super) const NONE: u32 = u32::MAX;
/// The `original` of a word that is no other name for anything.
pub(super) const ITSELF: u32 = u32::MAX - 1;

/// MIR measures registers in units of 16 bits.
pub(crate) const UNITS_PER_WORD: u32 = 2;

/// The words of virtual registers that there is room for at first, for each instruction.
const USUAL_WORDS: usize = 4;

#[derive(Clone, Copy)]
pub(super) struct Word {
    /// The word that this one is another name for, or [`ITSELF`]. It is [`NONE`] if the word is undefined.
    pub original: u32,
    /// The node that wrote it last, in layout order.
    pub def: u32,
    /// The block that wrote or read it last.
    pub block: Block,
    /// Its number among the words of its bank that cross a block's boundary, or [`NONE`].
    pub bit: u32,
    /// The nodes that a new definition must follow, as a list in the pool of [`super::registers`].
    pub readers: u32,
    /// The definitions before `def` that nothing read, as a list in the same pool.
    pub unread_defs: u32,
    /// An index into the machine's banks.
    pub machine_bank: u8,
    pub bank: Bank,
    pub is_def_read: bool,
    pub is_constant: bool,
    pub is_ambient: bool,
}

impl Word {
    #[inline]
    fn new(machine_bank: u8) -> Word {
        Word {
            original: ITSELF,
            def: NONE,
            block: Block::default(),
            bit: NONE,
            readers: NONE,
            unread_defs: NONE,
            machine_bank,
            bank: Bank::of(machine_bank),
            is_def_read: true,
            is_constant: false,
            is_ambient: false,
        }
    }
}

/// The words of a virtual register.
#[derive(Clone, Copy)]
struct Place {
    first: u32,
    end: u32,
}

impl Place {
    const UNSEEN: Place = Place { first: NONE, end: 0 };
}

pub(super) struct Words<'s> {
    func: &'s Function<'s>,
    classes: &'s [ClassInfo],
    words: List<'s, Word>,
    /// Indexed by virtual register.
    places: &'s mut [Place],
}

impl<'s> Words<'s> {
    pub fn new(func: &'s Function<'s>, target: &'s dyn Target, scratch: &'s Scratch) -> Self {
        let new_word = |bank, is_ambient| Word { is_ambient, ..Word::new(bank) };
        let words = physical_words(target, USUAL_WORDS * func.inst_count(), new_word, scratch);
        let places = scratch.slice_of(Place::UNSEEN, func.vreg_slots());
        Words { func, classes: target.machine().classes(), words, places }
    }

    pub fn all(&self) -> &[Word] {
        &self.words
    }

    #[inline]
    pub fn is_ambient(&self, reg: PhysReg) -> bool {
        self[words_of(reg).start].is_ambient
    }

    /// The row of a virtual register's class, if it has one.
    #[inline]
    pub fn class_of(&self, reg: VReg) -> Option<&'s ClassInfo> {
        self.func.class(reg).map(|class| &self.classes[usize::from(class.0)])
    }

    /// Whether another block has read a part of the register already.
    #[inline]
    pub fn has_crossed(&self, reg: VReg) -> bool {
        let Place { first, end } = self.places[reg.index()];
        (first..end).any(|word| self[word].bit != NONE)
    }

    /// All words of a virtual register. One without a class has none.
    #[inline(always)]
    pub fn of_vreg(&mut self, reg: VReg) -> Range<u32> {
        let Place { first, end } = self.places[reg.index()];
        if first == NONE { self.add_undefined(reg) } else { first..end }
    }

    #[inline(never)]
    fn add_undefined(&mut self, reg: VReg) -> Range<u32> {
        self.add(reg, |word| word)
    }

    /// Whether nothing has asked for the register's words yet.
    #[inline]
    pub fn is_unseen(&self, reg: VReg) -> bool {
        self.places[reg.index()].first == NONE
    }

    /// Numbers the words of an unseen register. `edit` turns an undefined word into what each of them is.
    #[inline(always)]
    pub fn add(&mut self, reg: VReg, edit: impl FnOnce(Word) -> Word) -> Range<u32> {
        let first = self.words.len() as u32;
        if let Some(class) = self.class_of(reg) {
            let word = edit(Word::new(class.bank));
            self.words.push(word);
            for _ in 1..u32::from(class.units).div_ceil(UNITS_PER_WORD) {
                self.words.push(word);
            }
        }
        let end = self.words.len() as u32;
        self.places[reg.index()] = Place { first, end };
        first..end
    }

    /// The words that a part of a virtual register touches.
    #[inline(always)]
    pub fn of_part(&mut self, reg: VReg, sub: SubReg) -> Range<u32> {
        let whole = self.of_vreg(reg);
        if sub.is_whole() {
            return whole;
        }
        let part = words_of_units(sub.offset.into(), sub.units.into());
        whole.start + part.start..whole.end.min(whole.start + part.end)
    }

    /// The words that an operand touches.
    #[inline]
    pub fn of(&mut self, operand: RegOperand) -> Range<u32> {
        match operand.reg {
            Reg::Physical(reg) => words_of(reg),
            Reg::Virtual(reg) => self.of_part(reg, operand.sub),
        }
    }

    /// The word that `name` stands for, unless that is undefined.
    #[inline]
    pub fn original(&self, name: u32) -> Option<u32> {
        match self[name].original {
            ITSELF => Some(name),
            NONE => None,
            original => Some(original),
        }
    }
}

/// The words that a physical register touches.
#[inline]
pub(crate) fn words_of(reg: PhysReg) -> Range<u32> {
    words_of_units(reg.first.into(), reg.units.into())
}

#[inline]
fn words_of_units(first: u32, count: u32) -> Range<u32> {
    first / UNITS_PER_WORD..(first + count + 1) / UNITS_PER_WORD
}

/// A list with an entry for each word of the machine's registers, and room for `more`. `new` makes an entry from the
/// index of its bank, and from whether it is ambient. Each bank reaches up to where the next starts.
pub(crate) fn physical_words<'s, W: Copy>(
    target: &dyn Target,
    more: usize,
    new: impl Fn(u8, bool) -> W,
    scratch: &'s Scratch,
) -> List<'s, W> {
    let machine = target.machine();
    let word_at = |unit: usize| unit.min(machine.unit_count()).div_ceil(UNITS_PER_WORD as usize);
    let mut starts = scratch.collect(machine.banks().iter().map(|bank| word_at(bank.first_unit.into())).zip(0..));
    starts.sort_unstable();
    let count = word_at(machine.unit_count());
    starts.push((count, 0));
    let mut words = scratch.list_for(count + more);
    let mut bank = 0;
    for &(start, next_bank) in &starts {
        words.resize(start, new(bank, false));
        bank = next_bank;
    }
    for word in target.ambient_registers().iter().flat_map(|&reg| words_of(reg)) {
        words[word as usize] = new(0, true);
    }
    words
}

impl Index<u32> for Words<'_> {
    type Output = Word;

    #[inline]
    fn index(&self, word: u32) -> &Word {
        &self.words[word as usize]
    }
}

impl IndexMut<u32> for Words<'_> {
    #[inline]
    fn index_mut(&mut self, word: u32) -> &mut Word {
        &mut self.words[word as usize]
    }
}
