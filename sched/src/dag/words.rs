//! Numbers the 32-bit words of all registers, physical ones first, and keeps what is known about each.

use std::ops::{Index, IndexMut, Range};

use comber_mir::target::{ClassInfo, Machine};
use comber_mir::{Function, Reg, RegOperand, Table, VReg};

/// Marks an absent node, value or list.
pub(super) const NONE: u32 = u32::MAX;

#[derive(Clone, Copy)]
pub(super) struct Word {
    /// The word that this one is another name for, or itself.
    pub original: u32,
    /// The node that wrote it last, in layout order.
    pub def: u32,
    /// The value that it holds, if that is one of the current block's.
    pub value: u32,
    /// The nodes that a new definition must follow, as a list in the register dependences' pool.
    pub readers: u32,
    /// The definitions before `def` that nothing read, as such a list.
    pub unread_defs: u32,
    pub is_def_read: bool,
    pub is_constant: bool,
    pub bank: u8,
}

impl Word {
    fn new(index: usize, bank: u8) -> Word {
        Word {
            original: index as u32,
            def: NONE,
            value: NONE,
            readers: NONE,
            unread_defs: NONE,
            is_def_read: true,
            is_constant: false,
            bank,
        }
    }
}

pub(super) struct Words<'m> {
    classes: &'m [ClassInfo],
    words: Vec<Word>,
    /// The first word of each virtual register that has been seen, and how many it has.
    places: Table<VReg, (u32, u8)>,
}

impl<'m> Words<'m> {
    pub fn new(func: &Function, machine: &'m dyn Machine, has_vregs: bool) -> Self {
        let physical = machine.unit_count().div_ceil(2);
        let mut words = Vec::with_capacity(physical + if has_vregs { 2 * func.inst_count() } else { 0 });
        words.extend((0..physical).map(|word| Word::new(word, 0)));
        let mut banks: Vec<(u16, u8)> = machine.banks().iter().map(|bank| bank.first_unit).zip(0..).collect();
        banks.sort_unstable();
        for (index, &(first_unit, bank)) in banks.iter().enumerate() {
            let [start, end] = [Some(first_unit), banks.get(index + 1).map(|next| next.0)]
                .map(|unit| unit.map_or(physical, |unit| usize::from(unit).div_ceil(2).min(physical)));
            words[start..end].iter_mut().for_each(|word| word.bank = bank);
        }
        let places = if has_vregs { func.vreg_table((NONE, 0)) } else { Table::new((NONE, 0)) };
        Words { classes: machine.classes(), words, places }
    }

    /// All words of a virtual register; none if it has no class.
    #[inline]
    pub fn of_vreg(&mut self, func: &Function, reg: VReg) -> Range<u32> {
        let (first, count) = match self.places[reg] {
            (NONE, _) => self.add(func, reg),
            known => known,
        };
        first..first + u32::from(count)
    }

    fn add(&mut self, func: &Function, reg: VReg) -> (u32, u8) {
        let class = func.class(reg).map(|class| self.classes[usize::from(class.0)]);
        let (first, (bank, count)) =
            (self.words.len(), class.map_or((0, 0), |class| (class.bank, class.units.div_ceil(2))));
        self.words.extend((first..first + usize::from(count)).map(|word| Word::new(word, bank)));
        self.places[reg] = (first as u32, count);
        (first as u32, count)
    }

    /// The words that an operand touches.
    #[inline]
    pub fn of(&mut self, func: &Function, operand: RegOperand) -> Range<u32> {
        match operand.reg {
            Reg::Physical(reg) => u32::from(reg.first / 2)..u32::from(reg.first + reg.units).div_ceil(2),
            Reg::Virtual(reg) if operand.sub.is_whole() => self.of_vreg(func, reg),
            Reg::Virtual(reg) => {
                let (whole, offset) = (self.of_vreg(func, reg), u32::from(operand.sub.offset));
                whole.start + offset / 2
                    ..whole.end.min(whole.start + (offset + u32::from(operand.sub.units)).div_ceil(2))
            }
        }
    }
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
