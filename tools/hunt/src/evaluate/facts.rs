//! What the evaluator tells the printer and the shrinker about each expression and place.

use crate::operation::Promise;

/// What was seen of an expression or a place.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Facts {
    /// A bit for each operand that needs its guard.
    guarded: u8,
    /// A bit for each [`Promise`] that was broken.
    broken: u16,
    /// The bits that are set in any of a place's offsets.
    pub address_bits: usize,
    /// Whether any work-item took the jump that has this condition.
    pub has_jumped: bool,
    /// Whether any work-item matched no case of the switch on this value.
    pub has_defaulted: bool,
    /// One of an expression's values.
    pub sample: u128,
}

/// The operands of a place, for [`Facts::needs_guard`].
pub(crate) mod operand {
    pub const INDEX: usize = 0;
    pub const OWNER: usize = 1;
    /// What is stored there: a value, or the length of a block.
    pub const CONTENT: usize = 2;
}

impl Facts {
    pub fn needs_guard(&self, operand: usize) -> bool {
        self.guarded & (1 << operand) != 0
    }

    pub fn kept(&self, promise: Promise) -> bool {
        self.broken & bit(promise) == 0
    }

    pub(super) fn note_guard(&mut self, operand: usize) {
        self.guarded |= 1 << operand;
    }

    pub(super) fn note_broken(&mut self, promise: Promise) {
        self.broken |= bit(promise);
    }
}

fn bit(promise: Promise) -> u16 {
    1 << promise as u32
}
