//! Makes indices as front ends compute them. Constants that cancel sit at different depths, so that parts may wrap.

use super::expression::Room;
use super::{Generator, Spread};
use crate::operation::{Cast, IntOp};
use crate::program::Expr;
use crate::types::{Scalar, Type};

/// The mask that keeps the unknown values in an index small.
const LARGEST_TERM: u128 = 7;
const ADDENDS: [i128; 11] = [0, 1, 3, 16, -1, -5, 1000, -4096, (1 << 31) - 4, 1 << 30, -(1 << 31)];

/// A value that is a known constant plus something small and not negative.
struct Affine {
    value: Expr,
    constant: u128,
}

impl Generator<'_> {
    /// An index that is nearly always below 128.
    pub(super) fn affine_index(&mut self, spread: Spread) -> Expr {
        let mut index = self.affine(2, spread);
        if self.random.percent(50) {
            index = self.widened(index);
        }
        self.int_with(IntOp::Add, index.value, index.constant.wrapping_neg())
    }

    /// An index as an `i64`, perhaps by way of an `i16`.
    fn widened(&mut self, index: Affine) -> Affine {
        let via = Scalar::Int(if self.random.percent(20) { 16 } else { 32 });
        let narrow = self.convert(Cast::Trunc, index.value, via);
        if self.random.percent(50) {
            let value = self.convert(Cast::SExt, narrow, Scalar::Int(64));
            Affine { value, constant: via.signed(index.constant).cast_unsigned() }
        } else {
            let value = self.convert(Cast::ZExt, narrow, Scalar::Int(64));
            Affine { value, constant: index.constant & via.mask() }
        }
    }

    /// An `i32` up to [`LARGEST_TERM`].
    fn term(&mut self, mut spread: Spread) -> Expr {
        if spread == Spread::Divergent && self.random.percent(40) {
            spread = Spread::Mostly;
        }
        let value = self.expr(Type::I32, Room::leaf(spread));
        self.int_with(IntOp::And, value, LARGEST_TERM)
    }

    fn affine(&mut self, depth: usize, spread: Spread) -> Affine {
        if depth == 0 {
            return Affine { value: self.term(spread), constant: 0 };
        }
        let Affine { value, constant } = self.affine(depth - 1, spread);
        let combined = match self.random.below(5) {
            0 => Affine { value: self.int_with(IntOp::Shl, value, 2), constant: constant << 2 },
            1 => Affine { value: self.int_with(IntOp::Mul, value, 3), constant: constant.wrapping_mul(3) },
            2 => {
                let term = self.term(spread);
                Affine { value: self.int(IntOp::Sub, value, term), constant: constant.wrapping_sub(LARGEST_TERM) }
            }
            _ => {
                let other = self.affine(depth - 1, spread);
                let constant = constant.wrapping_add(other.constant);
                Affine { value: self.int(IntOp::Add, value, other.value), constant }
            }
        };
        let addend = self.random.pick(&ADDENDS).cast_unsigned();
        let value = self.int_with(IntOp::Add, combined.value, addend);
        Affine { value, constant: combined.constant.wrapping_add(addend) }
    }
}
