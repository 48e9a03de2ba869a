//! Read-modify-write operations on LDS and global memory (CDNA3 9.2, RDNA3 13).

use super::float::{Arithmetic, Format, Mode, Rounding, propagate_nan};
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
    /// Takes the stems of both the LDS and the global instructions.
    pub fn lookup(stem: &str, ty: Type) -> Option<Atomic> {
        use AtomicKind::*;
        let (signed, float) = (Type::Signed(ty.bits()), if ty.bits() == 64 { Type::F64 } else { Type::F32 });
        let (kind, ty) = match stem {
            "SWAP" | "WRXCHG" => (Swap, ty),
            "CMPSWAP" | "CMPST" | "CMPSTORE" => (CompareSwap, ty),
            "FCMPSWAP" => (CompareSwap, float),
            "ADD" | "PK_ADD" => (Add, ty),
            "SUB" => (Sub, ty),
            "RSUB" => (ReverseSub, ty),
            "CSUB" => (ClampedSub, ty),
            "MIN" | "UMIN" => (Min, ty),
            "MAX" | "UMAX" => (Max, ty),
            "SMIN" => (Min, signed),
            "SMAX" => (Max, signed),
            "FMIN" => (Min, float),
            "FMAX" => (Max, float),
            "AND" => (And, ty),
            "OR" => (Or, ty),
            "XOR" => (Xor, ty),
            "MSKOR" => (MaskedOr, ty),
            "INC" => (Increment, ty),
            "DEC" => (Decrement, ty),
            "WRAP" => (Wrap, ty),
            _ => return None,
        };
        Some(Atomic { kind, ty })
    }

    pub fn bytes(self) -> u32 {
        self.ty.bits().max(32) / 8
    }

    /// The new value. For a compare-and-swap, `second` is the value to compare with.
    pub fn apply(self, old: u64, data: u64, second: u64, mode: Mode, in_lds: bool) -> u64 {
        use AtomicKind::*;
        let ordered =
            |value| if self.ty.is_signed() { sign_extend(value, self.ty.bits()).into() } else { value as i128 };
        match (self.kind, self.ty.format()) {
            (Add, Some(format)) => add_floats(format, old, data, mode, in_lds),
            (kind, Some(format)) => {
                let flushes = mode.flushes_inputs(format) && (in_lds || format != Format::F64);
                let value = |bits| format.widen(if flushes { format.flush(bits) } else { bits });
                let (a, b, arithmetic) = (value(old), value(data), Arithmetic::nearest(format));
                let chosen = match kind {
                    Min => arithmetic.min(a, b),
                    Max => arithmetic.max(a, b),
                    _ => return format.narrow(if a == value(second) { b } else { a }, Rounding::Nearest),
                };
                // Minimum and maximum flush only to compare.
                let original = [old, data].into_iter().find(|&bits| value(bits).to_bits() == chosen.to_bits());
                original.unwrap_or_else(|| format.narrow(chosen, Rounding::Nearest))
            }
            (Swap, _) => data,
            (CompareSwap, _) if old == second => data,
            (CompareSwap, _) => old,
            (Add, _) => old.wrapping_add(data),
            (Sub, _) => old.wrapping_sub(data),
            (ReverseSub, _) => data.wrapping_sub(old),
            (ClampedSub, _) => old.saturating_sub(data),
            (Min, _) => ordered(old).min(ordered(data)) as u64,
            (Max, _) => ordered(old).max(ordered(data)) as u64,
            (And, _) => old & data,
            (Or, _) => old | data,
            (Xor, _) => old ^ data,
            (MaskedOr, _) => old & !data | second,
            (Increment, _) if old >= data => 0,
            (Increment, _) => old + 1,
            (Decrement, _) if old == 0 || old > data => data,
            (Decrement, _) => old - 1,
            (Wrap, _) => old.checked_sub(data).unwrap_or(old + second),
        }
    }
}

fn add_floats(format: Format, old: u64, data: u64, mode: Mode, in_lds: bool) -> u64 {
    let (flush_inputs, flush_result) = match format {
        Format::F64 => (false, false),
        _ if in_lds => (mode.flushes_inputs(format), mode.flushes_results(format)),
        _ => (format == Format::F32, format == Format::F32),
    };
    let flush = |bits, flush| if flush { format.flush(bits) } else { bits };
    (0..format.bits().max(32)).step_by(format.bits() as usize).fold(0, |result, shift| {
        let [a, b] = [old, data].map(|bits| format.widen(flush(bits >> shift & low_mask(format.bits()), flush_inputs)));
        result | flush(format.narrow(propagate_nan(a + b, &[a, b]), Rounding::Nearest), flush_result) << shift
    })
}
