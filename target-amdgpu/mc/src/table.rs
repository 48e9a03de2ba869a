//! The instruction table, as the build script expands it from `table/*.txt`.
//!
//! The arrays refer to each other by index and hold no pointers, so they cost nothing when a program starts.

use std::ops::Range;

use crate::opcode::{Desc, Opcode};
use crate::reg::Reg;
use crate::schema::*;

include!(concat!(env!("OUT_DIR"), "/table.rs"));

/// The start and length of a run in one of the arrays.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Span(u32, u8);

impl Span {
    #[inline]
    pub(crate) fn range(self) -> Range<usize> {
        self.0 as usize..self.0 as usize + usize::from(self.1)
    }
}

/// What one generation says about an opcode.
pub(crate) struct Encoding {
    /// The bits that the opcode sets.
    pub(crate) bits: u64,
    /// The bits that identify the opcode.
    pub(crate) mask: u64,
    /// The size in bytes, without a literal. It is zero for a pseudo instruction.
    pub(crate) size: u8,
    mnemonic: Span,
    suffix_length: u8,
    syntax: Span,
    schedule: u8,
}

impl Encoding {
    const ABSENT: Encoding =
        Encoding { bits: 0, mask: 0, size: 0, mnemonic: Span(0, 0), suffix_length: 0, syntax: Span(0, 0), schedule: 0 };

    #[inline]
    pub(crate) fn exists(&self) -> bool {
        self.mnemonic.1 != 0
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
    pub(crate) encodings: &'static [Encoding],
    by_mnemonic: &'static [u16],
    key_masks: &'static [u32],
    keys: &'static [u32],
    by_key: &'static [u16],
}

impl Column {
    #[inline]
    pub(crate) fn of(generation: Generation) -> Column {
        match generation {
            Generation::Cdna3 => Column {
                encodings: &CDNA3_ENCODINGS,
                by_mnemonic: &CDNA3_BY_MNEMONIC,
                key_masks: &CDNA3_KEY_MASKS,
                keys: &CDNA3_KEYS,
                by_key: &CDNA3_BY_KEY,
            },
            Generation::Rdna3 => Column {
                encodings: &RDNA3_ENCODINGS,
                by_mnemonic: &RDNA3_BY_MNEMONIC,
                key_masks: &RDNA3_KEY_MASKS,
                keys: &RDNA3_KEYS,
                by_key: &RDNA3_BY_KEY,
            },
        }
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
        let stem_of = |index: &u16| self.encodings[usize::from(*index)].stem();
        let rest = &self.by_mnemonic[self.by_mnemonic.partition_point(|index| stem_of(index) < stem)..];
        let count = rest.iter().take_while(|index| stem_of(index) == stem).count();
        rest[..count].iter().map(|index| Opcode(*index))
    }
}
