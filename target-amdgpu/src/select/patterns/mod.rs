//! The patterns that do several operations at once, or one more cheaply than its row of the table does.
//!
//! Each list is tried in order, and the first pattern that applies selects the instruction.

mod bitwise;
mod float;
mod long;
mod word;

use comber_amdgpu_mc::{Opcode, op};
use comber_mir::G::{self, *};

use self::Gate::{Always, Feature, Instruction};
use super::{Node, Selector};
use crate::context::Context;
use crate::info::registers::Bank;

pub(super) struct Pattern {
    /// The generic opcodes that it starts from.
    roots: Roots,
    /// The bank that the result must be in, if that matters.
    bank: Option<Bank>,
    gate: Gate,
    select: Matcher,
}

/// A set of generic opcodes.
struct Roots([bool; G::ALL.len()]);

impl Roots {
    const fn of(mut opcodes: &[G]) -> Roots {
        let mut is_member = [false; _];
        while let [first, rest @ ..] = opcodes {
            is_member[*first as usize] = true;
            opcodes = rest;
        }
        Roots(is_member)
    }

    fn contains(&self, opcode: G) -> bool {
        self.0[opcode as usize]
    }
}

/// Selects the instruction and returns `Some`, or leaves everything as it is.
type Matcher = fn(&mut Selector, &Node) -> Option<()>;

/// What a pattern needs of the processor.
enum Gate {
    Always,
    Instruction(Opcode),
    Feature(fn(&Context) -> bool),
}

const fn any_bank(roots: &[G], gate: Gate, select: Matcher) -> Pattern {
    Pattern { roots: Roots::of(roots), bank: None, gate, select }
}

const fn scalar(roots: &[G], gate: Gate, select: Matcher) -> Pattern {
    Pattern { roots: Roots::of(roots), bank: Some(Bank::Sgpr), gate, select }
}

const fn vector(roots: &[G], gate: Gate, select: Matcher) -> Pattern {
    Pattern { roots: Roots::of(roots), bank: Some(Bank::Vgpr), gate, select }
}

/// For `i32`, and for the low word of an `i64` that has nothing in its high one.
pub(super) static WORD: &[Pattern] = &[
    any_bank(&[SExtInReg], Always, word::signed_load),
    any_bank(&[SExtInReg, And], Always, word::bit_field),
    scalar(&[SMax], Always, word::absolute_value),
    scalar(&[Add], Always, word::long_count),
    vector(&[Mul], Always, word::multiply_24),
    vector(&[Add], Always, word::multiply_add_24),
    vector(&[Mul], Always, word::multiply_by_shift),
    vector(&[And, Or, Xor], Instruction(op::V_BITOP3_B32_e64), bitwise::truth_table),
    vector(&[Add, Shl, Or, Xor, UMin, UMax, SMin, SMax], Always, word::fusion),
    vector(&[Or, Xor, Add], Always, word::bit_insert),
];

pub(super) static LONG: &[Pattern] = &[
    scalar(&[Add, Sub, Mul], Instruction(op::S_ADD_U64), long::whole_scalar),
    vector(&[Add], Always, long::multiply_add),
    vector(&[Add], Instruction(op::V_LSHL_ADD_U64_e64), long::shift_add),
    vector(&[Add], Always, long::add_scaled_word),
];

pub(super) static FLOAT: &[Pattern] = &[
    any_bank(&[UiToFp, SiToFp], Always, float::convert_byte),
    any_bank(&[FpExt], Instruction(op::V_CVT_F32_F16_sdwa), float::convert_high_half),
    any_bank(&[FMinNum, FMaxNum], Always, float::min_max_of_three),
    any_bank(&[FMinimum, FMaximum], Instruction(op::V_MINIMUM3_F32_e64), float::minimum_maximum_of_three),
    any_bank(&[Fma], Feature(|cx| cx.kernel.uses_fma_mix), float::mixed_fma),
    any_bank(
        &[Fma],
        Feature(|cx| !cx.gpu.features().vop3_literal && op::V_FMAAK_F32.is_available(&cx.gpu)),
        float::fma_with_literal,
    ),
];

pub(super) static SELECT: &[Pattern] = &[vector(&[Select], Always, float::bound_by_constant)];

impl Selector<'_, '_> {
    /// Returns whether one of the patterns selected the instruction.
    pub(super) fn try_patterns(&mut self, patterns: &[Pattern], node: &Node) -> bool {
        let bank = self.shape(node.result).bank;
        for pattern in patterns {
            let fits = pattern.roots.contains(node.opcode) && pattern.bank.is_none_or(|wanted| wanted == bank);
            if fits && self.passes(&pattern.gate) && (pattern.select)(self, node).is_some() {
                return true;
            }
        }
        false
    }

    fn passes(&self, gate: &Gate) -> bool {
        match *gate {
            Always => true,
            Instruction(opcode) => opcode.is_available(&self.gpu),
            Feature(is_on) => is_on(self.cx),
        }
    }
}
