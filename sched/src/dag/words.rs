//! Numbers the 32-bit words of all registers, physical ones first, and keeps what is known about each.

use std::ops::{Index, IndexMut, Range};

use comber_mir::target::{ClassInfo, Machine};
use comber_mir::{Function, Reg, RegOperand, Table, VReg};

use super::live_out::VIEWS;

/// Marks an absent word, node, value or list.
pub(super) const NONE: u32 = u32::MAX;

/// MIR measures registers in units of 16 bits.
pub(crate) const UNITS_PER_WORD: u32 = 2;

/// The words of virtual registers that there is room for at first, for each instruction.
const USUAL_WORDS: usize = 2;

#[derive(Clone, Copy)]
pub(super) struct Word {
    /// The word that this one is another name for, or itself. It is [`NONE`] if the word is undefined.
    pub original: u32,
    /// The node that wrote it last, in layout order.
    pub def: u32,
    /// The value that it holds, if that is one of the current block's.
    pub value: u32,
    /// The nodes that a new definition must follow, as a list in the pool of [`super::registers`].
    pub readers: u32,
    /// The definitions before `def` that nothing read, as a list in the same pool.
    pub unread_defs: u32,
    /// In each view of [`super::live_out`], how many live words have this one as their original.
    pub live_names: [u32; VIEWS],
    pub is_def_read: bool,
    pub is_constant: bool,
    pub bank: u8,
}

impl Word {
    fn new(index: u32, bank: u8) -> Word {
        Word {
            original: index,
            def: NONE,
            value: NONE,
            readers: NONE,
            unread_defs: NONE,
            live_names: [0; VIEWS],
            is_def_read: true,
            is_constant: false,
            bank,
        }
    }
}

/// The words of a virtual register.
#[derive(Clone, Copy)]
struct Place {
    first: u32,
    count: u32,
}

impl Place {
    const UNSEEN: Place = Place { first: NONE, count: 0 };
}

pub(super) struct Words<'m> {
    classes: &'m [ClassInfo],
    words: Vec<Word>,
    places: Table<VReg, Place>,
}

impl<'m> Words<'m> {
    pub fn new(func: &Function, machine: &'m dyn Machine, has_vregs: bool) -> Self {
        let mut words = physical_words(machine);
        let mut places = Table::new(Place::UNSEEN);
        if has_vregs {
            words.reserve(USUAL_WORDS * func.inst_count());
            places = func.vreg_table(Place::UNSEEN);
        }
        Words { classes: machine.classes(), words, places }
    }

    /// All words of a virtual register. One without a class has none.
    #[inline]
    pub fn of_vreg(&mut self, func: &Function, reg: VReg) -> Range<u32> {
        if self.places[reg].first == NONE {
            self.add(func, reg);
        }
        let Place { first, count } = self.places[reg];
        first..first + count
    }

    fn add(&mut self, func: &Function, reg: VReg) {
        let first = self.words.len() as u32;
        let mut count = 0;
        if let Some(class) = func.class(reg) {
            let class = &self.classes[usize::from(class.0)];
            count = u32::from(class.units).div_ceil(UNITS_PER_WORD);
            self.words.extend((first..first + count).map(|word| Word::new(word, class.bank)));
        }
        self.places[reg] = Place { first, count };
    }

    /// The words that an operand touches.
    #[inline]
    pub fn of(&mut self, func: &Function, operand: RegOperand) -> Range<u32> {
        match operand.reg {
            Reg::Physical(reg) => words_of_units(reg.first.into(), reg.units.into()),
            Reg::Virtual(reg) if operand.sub.is_whole() => self.of_vreg(func, reg),
            Reg::Virtual(reg) => {
                let whole = self.of_vreg(func, reg);
                let part = words_of_units(operand.sub.offset.into(), operand.sub.units.into());
                let end = whole.end.min(whole.start + part.end);
                whole.start + part.start..end
            }
        }
    }
}

#[inline]
fn words_of_units(first: u32, count: u32) -> Range<u32> {
    first / UNITS_PER_WORD..(first + count).div_ceil(UNITS_PER_WORD)
}

/// The words of the machine's registers. Each bank reaches up to where the next starts.
fn physical_words(machine: &dyn Machine) -> Vec<Word> {
    let count = (machine.unit_count() as u32).div_ceil(UNITS_PER_WORD);
    let mut words: Vec<Word> = (0..count).map(|word| Word::new(word, 0)).collect();
    let mut banks: Vec<(u16, u8)> = machine.banks().iter().map(|bank| bank.first_unit).zip(0..).collect();
    banks.sort_unstable();
    let mut end = words.len();
    for &(first_unit, bank) in banks.iter().rev() {
        let start = u32::from(first_unit).div_ceil(UNITS_PER_WORD).min(count) as usize;
        for word in &mut words[start..end] {
            word.bank = bank;
        }
        end = start;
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
