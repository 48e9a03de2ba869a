//! Read-modify-write operations on LDS and global memory (CDNA3 9.2, RDNA3 13).

use super::arithmetic::Arithmetic;
use super::float::{Format, Mode, Rounding, propagate_nan};
use super::{Type, low_mask, sign_extend};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum AtomicKind {
    Swap,
    CompareSwap,
    Add,
    Sub,
    ReverseSub,
    ClampedSub,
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
    pub fn apply(self, old: u64, data: u64, second: u64, mode: Mode, in_lds: bool) -> u64 {
        use AtomicKind::*;
        if let Some(format) = self.ty.format() {
            return match self.kind {
                Add => add_floats(format, old, data, mode, in_lds),
                kind => {
                    let flushes = mode.flushes_inputs(format) && (in_lds || format != Format::F64);
                    choose_float(kind, format, [old, data, second], flushes)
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

/// The minimum, the maximum or the compare-and-swap of floats.
fn choose_float(kind: AtomicKind, format: Format, [old, data, second]: [u64; 3], flushes: bool) -> u64 {
    let value = |bits| format.widen(if flushes { format.flush(bits) } else { bits });
    let arithmetic = Arithmetic::nearest(format);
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

fn add_floats(format: Format, old: u64, data: u64, mode: Mode, in_lds: bool) -> u64 {
    // LDS follows the mode, and global memory flushes single precision. Neither flushes doubles.
    let follows_mode = in_lds && format != Format::F64;
    let flushes_inputs = if follows_mode { mode.flushes_inputs(format) } else { format == Format::F32 };
    let flushes_result = if follows_mode { mode.flushes_results(format) } else { format == Format::F32 };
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
