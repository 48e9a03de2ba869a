//! Whether an operation reads its integers as signed.

use comber_mir::{G, IntPredicate};

/// How the top bit of an integer is read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Signedness {
    /// It is a sign.
    Signed,
    /// It is a digit like the others.
    Unsigned,
}

impl Signedness {
    /// An operation that does not care counts as unsigned.
    pub(super) fn of(opcode: G) -> Signedness {
        use G::*;
        match opcode {
            AShr | SDiv | SRem | SMin | SMax | Abs | SMulH | SAddSat | SSubSat | SShlSat | SAddO | SSubO | SMulO
            | SExt | SiToFp | FpToSi | FpToSiSat => Signedness::Signed,
            _ => Signedness::Unsigned,
        }
    }

    /// The extension that keeps a number as it is.
    pub(super) fn extension(self) -> G {
        match self {
            Signedness::Signed => G::SExt,
            Signedness::Unsigned => G::ZExt,
        }
    }

    /// How many of an integer's `bits` are not its sign.
    pub(super) fn value_bits(self, bits: u32) -> u32 {
        match self {
            Signedness::Signed => bits - 1,
            Signedness::Unsigned => bits,
        }
    }
}

impl From<IntPredicate> for Signedness {
    fn from(predicate: IntPredicate) -> Signedness {
        if predicate.is_signed() { Signedness::Signed } else { Signedness::Unsigned }
    }
}
