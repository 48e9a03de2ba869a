//! A run of instructions, as words.

use spirv::{Op, StorageClass};

use super::Id;
use crate::info::types::little_endian;

/// The first word of an instruction has its opcode below this bit, and the count of its words from this bit on.
pub(super) const COUNT_SHIFT: u32 = 16;
/// The most words that an instruction can have.
pub(super) const MAX_WORDS: usize = u16::MAX as usize;

/// One of the parts that a module has in a fixed order.
#[derive(Default)]
pub(super) struct Section {
    pub words: Vec<u32>,
    /// Whether an instruction had too many words.
    pub overflows: bool,
}

impl Section {
    /// Starts an instruction, whose operands are pushed until [`Self::close`].
    #[inline]
    pub fn open(&mut self, op: u32) -> usize {
        self.words.push(op);
        self.words.len() - 1
    }

    #[inline]
    pub fn close(&mut self, start: usize) {
        let count = self.words.len() - start;
        self.overflows |= count > MAX_WORDS;
        self.words[start] |= (count as u32) << COUNT_SHIFT;
    }

    #[inline]
    pub fn emit(&mut self, op: Op, operands: &[u32]) {
        let start = self.open(op as u32);
        self.words.extend_from_slice(operands);
        self.close(start);
    }

    pub fn emit_variable(&mut self, pointer: Id, id: Id, class: StorageClass, initializer: Option<Id>) {
        let start = self.open(Op::Variable as u32);
        self.words.extend([pointer, id, class as u32]);
        self.words.extend(initializer);
        self.close(start);
    }

    /// Emits an instruction with a string among its operands. The string ends at its first zero.
    pub fn emit_with_string(&mut self, op: Op, before: &[u32], string: &str, after: &[u32]) {
        let start = self.open(op as u32);
        self.words.extend_from_slice(before);
        let text = string.split('\0').next().unwrap_or("");
        let (whole, rest) = text.as_bytes().as_chunks::<4>();
        self.words.extend(whole.iter().map(|&bytes| u32::from_le_bytes(bytes)));
        self.words.push(little_endian(rest) as u32);
        self.words.extend_from_slice(after);
        self.close(start);
    }
}
