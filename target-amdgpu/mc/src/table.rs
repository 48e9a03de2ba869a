//! The instruction table, as the build script expands it from `table/*.txt`.
//!
//! The arrays refer to each other by index and hold no pointers, so they cost nothing when a program starts.

use std::ops::Range;

use crate::opcode::{Desc, Opcode};
use crate::processor::Features;
use crate::reg::Reg;
use crate::schema::*;

include!(concat!(env!("OUT_DIR"), "/table.rs"));

/// The start and length of a run in one of the arrays.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Span(u32, u8);

impl Span {
    #[inline]
    pub(crate) fn range(self) -> Range<usize> {
        let Span(start, length) = self;
        start as usize..start as usize + usize::from(length)
    }
}

/// What one generation says about an opcode.
///
/// There are thousands of these, and aligning their bits to 16 bytes would make each a fifth larger.
#[repr(Rust, packed(4))]
pub(crate) struct Encoding {
    /// The bits that the opcode sets.
    pub(crate) bits: u128,
    mask: u16,
    /// The size in bytes, without a literal. It is zero for a pseudo instruction.
    pub(crate) size: u8,
    mnemonic: Span,
    suffix_length: u8,
    syntax: Span,
    schedule: u8,
    /// The number of the condition that a processor's features must meet.
    requirement: u8,
}

impl Encoding {
    #[inline]
    pub(crate) fn of(opcode: Opcode, generation: Generation) -> &'static Encoding {
        &ENCODINGS[usize::from(ENCODING_INDICES[generation as usize][usize::from(opcode.0)])]
    }

    const ABSENT: Encoding = Encoding {
        bits: 0,
        mask: 0,
        size: 0,
        mnemonic: Span(0, 0),
        suffix_length: 0,
        syntax: Span(0, 0),
        schedule: 0,
        requirement: 0,
    };

    /// Whether a processor of the generation has the opcode, given its features.
    #[inline]
    pub(crate) fn exists_with(&self, features: &Features) -> bool {
        !self.mnemonic.range().is_empty() && is_met(self.requirement, features)
    }

    /// The bits that identify the opcode.
    #[inline]
    pub(crate) fn mask(&self) -> u128 {
        MASKS[usize::from(self.mask)]
    }

    /// The mnemonic as it is printed.
    pub(crate) fn mnemonic(&self) -> &'static str {
        &TEXT[self.mnemonic.range()]
    }

    /// The mnemonic without the suffix that names its form.
    pub(crate) fn stem(&self) -> &'static str {
        let mnemonic = self.mnemonic();
        &mnemonic[..mnemonic.len() - usize::from(self.suffix_length)]
    }

    pub(crate) fn syntax(&self) -> &'static [Piece] {
        &PIECES[self.syntax.range()]
    }

    #[inline]
    pub(crate) fn schedule(&self) -> Schedule {
        SCHEDULES[usize::from(self.schedule)]
    }
}

/// One generation's arrays.
pub(crate) struct Column {
    generation: Generation,
    by_mnemonic: &'static [u16],
    key_masks: &'static [u32],
    keys: &'static [u32],
    by_key: &'static [u16],
}

impl Column {
    #[inline]
    pub(crate) fn of(generation: Generation) -> Column {
        column_of(generation)
    }

    /// The opcodes that an instruction with this first dword may have, the most specific first.
    pub(crate) fn opcodes_for_dword(&self, dword: u32) -> impl Iterator<Item = Opcode> {
        let format = dword >> (u32::BITS - self.key_masks.len().ilog2());
        let key = dword & self.key_masks[format as usize];
        let first = self.keys.partition_point(|other| *other < key);
        let entries = self.keys[first..].iter().zip(&self.by_key[first..]);
        entries.take_while(move |(other, _)| **other == key).map(|(_, index)| Opcode(*index))
    }

    /// The opcodes whose mnemonic has this stem, the shortest encodings first.
    pub(crate) fn opcodes_for_stem(&self, stem: &str) -> impl ExactSizeIterator<Item = Opcode> + Clone + use<> {
        let stem_of = |index: &u16| Encoding::of(Opcode(*index), self.generation).stem();
        let first = self.by_mnemonic.partition_point(|index| stem_of(index) < stem);
        let rest = &self.by_mnemonic[first..];
        let count = rest.iter().take_while(|index| stem_of(index) == stem).count();
        rest[..count].iter().map(|index| Opcode(*index))
    }
}
