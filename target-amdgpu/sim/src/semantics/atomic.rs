//! Read-modify-write operations on LDS and global memory (CDNA3 9.2, RDNA3 13).

use super::arithmetic::Arithmetic;
use super::float::{Format, Mode, NanRule, Rounding, propagate_nan};
use super::{Type, low_mask, sign_extend};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum AtomicKind {
    Swap,
    CompareSwap,
    Add,
    Sub,
    ReverseSub,
    ClampedSub,
    ConditionalSub,
    Min,
    Max,
    And,
    Or,
    Xor,
    MaskedOr,
    Increment,
    Decrement,
    Wrap,
}

/// Which denormals an atomic flushes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Flushing {
    /// Those that MODE says, as LDS does.
    ByMode,
    /// Those of single precision: always in a sum, and otherwise if MODE says so.
    Singles,
    Never,
}

/// An operation and the type it works on. Sixteen-bit floats come in pairs.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Atomic {
    pub kind: AtomicKind,
    pub ty: Type,
}

impl Atomic {
    pub fn bytes(self) -> u32 {
        self.ty.bits().max(32) / 8
    }

    /// The new value. For a compare-and-swap, `second` is the value to compare with.
    pub fn apply(self, old: u64, data: u64, second: u64, mode: Mode, flushing: Flushing) -> u64 {
        use AtomicKind::*;
        if let Some(format) = self.ty.format() {
            return match self.kind {
                Add => add_floats(format, old, data, mode, flushing),
                kind => {
                    let may_flush = flushing == Flushing::ByMode || is_flushed_single(format, flushing);
                    // Where the VALU has only the rule of IEEE 754-2019, so has memory.
                    let nans = if mode.has_ieee_bits { NanRule::SignallingWins } else { NanRule::NumberWins };
                    let arithmetic = Arithmetic { nans, ..Arithmetic::nearest(format) };
                    choose_float(kind, arithmetic, [old, data, second], may_flush && mode.flushes_inputs(format))
                }
            };
        }
        let ordered =
            |value| if self.ty.is_signed() { sign_extend(value, self.ty.bits()).into() } else { value as i128 };
        match self.kind {
            Swap => data,
            CompareSwap if old == second => data,
            CompareSwap => old,
            Add => old.wrapping_add(data),
            Sub => old.wrapping_sub(data),
            ReverseSub => data.wrapping_sub(old),
            ClampedSub => old.saturating_sub(data),
            ConditionalSub => old.checked_sub(data).unwrap_or(old),
            Min => ordered(old).min(ordered(data)) as u64,
            Max => ordered(old).max(ordered(data)) as u64,
            And => old & data,
            Or => old | data,
            Xor => old ^ data,
            MaskedOr => (old & !data) | second,
            Increment if old >= data => 0,
            Increment => old + 1,
            Decrement if old == 0 || old > data => data,
            Decrement => old - 1,
            Wrap => old.checked_sub(data).unwrap_or(old + second),
        }
    }
}

fn is_flushed_single(format: Format, flushing: Flushing) -> bool {
    flushing == Flushing::Singles && format == Format::F32
}

/// The minimum, the maximum or the compare-and-swap of floats.
fn choose_float(kind: AtomicKind, arithmetic: Arithmetic, [old, data, second]: [u64; 3], flushes: bool) -> u64 {
    let format = arithmetic.format;
    let value = |bits| format.widen(if flushes { format.flush(bits) } else { bits });
    let chosen = match kind {
        AtomicKind::Min => arithmetic.min(value(old), value(data)),
        AtomicKind::Max => arithmetic.max(value(old), value(data)),
        _ => {
            let new = if value(old) == value(second) { data } else { old };
            return format.narrow(value(new), Rounding::Nearest);
        }
    };
    // Minimum and maximum flush only to compare.
    let original = [old, data].into_iter().find(|&bits| value(bits).to_bits() == chosen.to_bits());
    original.unwrap_or_else(|| format.narrow(chosen, Rounding::Nearest))
}

fn add_floats(format: Format, old: u64, data: u64, mode: Mode, flushing: Flushing) -> u64 {
    // No sum of doubles is flushed.
    let follows_mode = flushing == Flushing::ByMode && format != Format::F64;
    let flushes_inputs = if follows_mode { mode.flushes_inputs(format) } else { is_flushed_single(format, flushing) };
    let flushes_result = if follows_mode { mode.flushes_results(format) } else { is_flushed_single(format, flushing) };
    let mut result = 0;
    for shift in (0..format.bits().max(32)).step_by(format.bits() as usize) {
        let mut inputs = [old, data].map(|bits| (bits >> shift) & low_mask(format.bits()));
        if flushes_inputs {
            inputs = inputs.map(|bits| format.flush(bits));
        }
        let [a, b] = inputs.map(|bits| format.widen(bits));
        let mut sum = format.narrow(propagate_nan(a + b, &[a, b]), Rounding::Nearest);
        if flushes_result {
            sum = format.flush(sum);
        }
        result |= sum << shift;
    }
    result
}
