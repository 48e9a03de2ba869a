//! Which instructions may run where their results are not needed, and roughly what that costs.

use comber_mir::{Function, G, InstData, Type};

use super::WORD_BITS;

/// The cost of an operation that takes many instructions, or one slow one.
const SLOW: u32 = 16;

/// How many 32-bit registers a value fills.
#[inline]
pub(super) fn words(ty: Type) -> u32 {
    if !ty.is_vector() && ty.element_bits() <= WORD_BITS { 1 } else { ty.bits().div_ceil(WORD_BITS) }
}

/// The cost of an instruction in simple 32-bit operations, if it is safe to execute with any operands.
pub(super) fn speculation_cost(func: &Function, data: &InstData) -> Option<u32> {
    use G::*;
    if !data.generic_effects().is_empty() {
        return None;
    }
    let per_word = match data.generic()? {
        Phi => return None,
        // An integer division by zero is undefined.
        UDiv | SDiv | URem | SRem => return None,
        Intrinsic => SLOW,
        Copy | Freeze | AssertZExt | Bitcast | Trunc | PtrToInt | IntToPtr | FrameIndex | FNeg | FAbs | Build
        | ExtractValue | InsertValue | Extract | Merge => 0,
        ExtractElement | InsertElement if func.bits_of(data.uses().last()?).is_none() => SLOW,
        FDiv | FRem | FSqrt | FExp | FExp2 | FExp10 | FLog | FLog2 | FLog10 | FSin | FCos | FPow | FPowI => SLOW,
        _ => 1,
    };
    let result = data.results().next()?;
    Some(per_word * words(func.ty(result)))
}

/// Whether all the costs are known, and add up to no more than `budget`.
pub(super) fn fits_budget(costs: impl Iterator<Item = Option<u32>>, mut budget: u32) -> bool {
    for cost in costs {
        match cost {
            Some(cost) if cost <= budget => budget -= cost,
            _ => return false,
        }
    }
    true
}
