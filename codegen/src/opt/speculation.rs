//! Which instructions may run where their results are not needed, and roughly what that costs.

use comber_mir::{Function, G, InstData, Type};

/// How many 32-bit registers a value fills.
pub(super) fn words(ty: Type) -> u32 {
    ty.bits().div_ceil(32).max(1)
}

/// The cost in simple 32-bit operations of an instruction that is safe to execute with any operands.
pub(super) fn speculation_cost(func: &Function, data: &InstData) -> Option<u32> {
    use G::*;
    const SLOW: u32 = 16;
    if !data.generic_effects().is_empty() {
        return None;
    }
    let per_word = match data.generic()? {
        // An integer division by zero is undefined.
        Phi | UDiv | SDiv | URem | SRem => return None,
        Intrinsic => SLOW,
        Copy | Freeze | AssertZExt | Bitcast | Trunc | PtrToInt | IntToPtr | FrameIndex | FNeg | FAbs | Build
        | ExtractValue | InsertValue | Extract | Merge => 0,
        ExtractElement | InsertElement if func.bits_of(data.uses().last()?).is_none() => SLOW,
        FDiv | FRem | FSqrt | FExp | FExp2 | FExp10 | FLog | FLog2 | FLog10 | FSin | FCos | FPow | FPowI => SLOW,
        _ => 1,
    };
    Some(per_word * words(func.ty(data.results().next()?)))
}
