//! The local names of a function: what each value and block that has been defined or used stands for.

use comber_mir::{Block, List, Loc, Map, Result, Scratch, VReg};

use super::lexer::Name;
use super::undefined;

/// A function with more names than this is taken to name all its values, and gets room for them at once.
const FEW_NAMES: usize = 56;
const MOST_RESERVED_NAMES: usize = 1 << 20;
/// The table of numbered locals grows by at least this much.
const LEAST_GROWTH: usize = 64;

#[derive(Clone, Copy, Default)]
pub(super) enum Local {
    #[default]
    Unknown,
    Value(VReg),
    Block(Block),
    /// A value that is used but not yet defined, with its placeholder.
    LaterValue(VReg),
    /// A block that is used but not yet defined.
    LaterBlock(Block),
}

pub(super) struct Locals<'s> {
    numbered: List<'s, Local>,
    named: Map<'s, Name<'s>, Local>,
    /// Numbers from here on, which only sparse numbering reaches, are kept with the names.
    dense_limit: u32,
    next_number: u32,
    forward_uses: List<'s, (Name<'s>, Loc)>,
}

impl<'s> Locals<'s> {
    /// For a body of `text_len` bytes and about `insts` instructions.
    pub fn new(text_len: u32, insts: usize, scratch: &'s Scratch) -> Self {
        Locals {
            numbered: scratch.list_of(Local::Unknown, insts),
            named: scratch.map(insts.min(FEW_NAMES)),
            dense_limit: text_len,
            next_number: 0,
            forward_uses: scratch.list_for(insts.min(FEW_NAMES)),
        }
    }

    /// The value that has been defined with this number, if the dense table has one.
    #[inline(always)]
    pub fn numbered_value(&self, number: u32) -> Option<VReg> {
        if let Some(&Local::Value(value)) = self.numbered.get(number as usize) { Some(value) } else { None }
    }

    /// Gives a value this number if the dense table has it and nothing has named it yet. Returns whether it did.
    #[inline(always)]
    pub fn define_unused_number(&mut self, number: u32, value: VReg) -> bool {
        let Some(slot @ Local::Unknown) = self.numbered.get_mut(number as usize) else { return false };
        *slot = Local::Value(value);
        self.next_number = number + 1;
        true
    }

    #[inline(always)]
    pub fn slot(&mut self, name: Name<'s>) -> &mut Local {
        match name {
            Name::Number(number) if (number as usize) < self.numbered.len() => &mut self.numbered[number as usize],
            _ => self.further_slot(name),
        }
    }

    /// The slot of a name that the dense table does not cover yet.
    #[inline(never)]
    fn further_slot(&mut self, name: Name<'s>) -> &mut Local {
        if let Name::Number(number) = name
            && number < self.dense_limit
        {
            let index = number as usize;
            let len = (2 * index + LEAST_GROWTH).min(self.dense_limit as usize);
            self.numbered.resize(len, Local::Unknown);
            return &mut self.numbered[index];
        }
        if self.named.len() == FEW_NAMES {
            self.named.reserve(self.numbered.len().min(MOST_RESERVED_NAMES));
        }
        self.named.entry(name).or_default()
    }

    /// The name of a definition: the one that it has, or the next number.
    #[inline]
    pub fn name_definition(&mut self, name: Option<Name<'s>>) -> Name<'s> {
        let name = name.unwrap_or(Name::Number(self.next_number));
        if let Name::Number(number) = name {
            self.next_number = number + 1;
        }
        name
    }

    /// Notes the first use of a name that is not defined yet.
    #[inline]
    pub fn note_forward_use(&mut self, name: Name<'s>, loc: Loc) {
        self.forward_uses.push((name, loc));
    }

    /// Checks, at the end of the function, that every name that it uses is defined.
    pub fn check_all_defined(&mut self) -> Result<()> {
        for index in 0..self.forward_uses.len() {
            let (name, loc) = self.forward_uses[index];
            if matches!(self.slot(name), Local::LaterValue(_) | Local::LaterBlock(_)) {
                return Err(undefined(loc, '%', name));
            }
        }
        Ok(())
    }
}
