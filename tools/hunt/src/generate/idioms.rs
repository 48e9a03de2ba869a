//! Shapes that optimisers and instruction selectors look for, and near misses of them.

use super::expression::Room;
use super::{Generator, Spread};
use crate::operation::{Cast, Elementwise, FloatOp, FloatTest, IntOp, IntTest, Op};
use crate::program::Expr;
use crate::semantics::float;
use crate::types::{Scalar, Type};

impl Generator<'_> {
    pub(super) fn idiom(&mut self, ty: Type, room: Room) -> Expr {
        match self.random.percent(15) {
            true => self.choice_by_comparison(ty, room),
            false if ty.is_float() => self.float_idiom(ty, room),
            false => self.int_idiom(ty, room),
        }
    }

    pub(super) fn int(&mut self, op: IntOp, left: Expr, right: Expr) -> Expr {
        self.each(left.ty, Elementwise::Int(op), vec![left, right])
    }

    pub(super) fn int_with(&mut self, op: IntOp, left: Expr, right: u128) -> Expr {
        let right = self.program.splat(left.ty, right);
        self.int(op, left, right)
    }

    fn float(&mut self, op: FloatOp, operands: Vec<Expr>) -> Expr {
        self.each(operands[0].ty, Elementwise::Float(op), operands)
    }

    pub(super) fn convert(&mut self, cast: Cast, value: Expr, to: Scalar) -> Expr {
        if value.ty.element == to { value } else { self.each(value.ty.of(to), Elementwise::Cast(cast), vec![value]) }
    }

    /// A minimum, a maximum or an absolute value, if the comparison happens to be the right one.
    fn choice_by_comparison(&mut self, ty: Type, room: Room) -> Expr {
        let (left, right) = (self.expr(ty, Room { depth: 0, ..room }), self.operand(ty, Room { depth: 0, ..room }));
        let test = match ty.is_float() {
            true => Elementwise::FloatTest(self.random.pick(FloatTest::ALL)),
            false => Elementwise::IntTest(self.random.pick(IntTest::ALL)),
        };
        let condition = self.each(ty.bools(), test, vec![left.clone(), right.clone()]);
        let mut operands = vec![condition, left, right];
        operands[1..].rotate_left(self.random.below(2));
        self.program.apply(ty, Op::Select, operands)
    }

    /// A value whose high bits are known.
    fn narrow(&mut self, ty: Type, room: Room) -> Expr {
        let bits = ty.element.bits();
        let width = self.random.pick_where(&[1, 5, 8, 8, 16, 16, 23, 24, 24, 25, 31, 32, 32, 33], |width| width < bits);
        let (value, Some(width)) = (self.expr(ty, room), width) else { return self.expr(ty, room) };
        let shift = self.random.pick(&[IntOp::LShr, IntOp::AShr]);
        match self.random.below(5) {
            0 => self.int_with(IntOp::And, value, (1 << width) - 1),
            1 => self.int_with(shift, value, (bits - width).into()),
            2 => {
                let start = self.random.below(bits as usize) & self.random.pick(&[!0, !7]);
                let shifted = self.int_with(shift, value, start as u128);
                self.int_with(IntOp::And, shifted, (1 << width) - 1)
            }
            3 => {
                let gap = self.random.below(bits as usize) & self.random.pick(&[!0, !7]);
                let raised = self.int_with(IntOp::Shl, value, gap as u128);
                self.int_with(shift, raised, (bits - width).into())
            }
            _ => {
                let (low, cast) =
                    (self.convert(Cast::Trunc, value, Scalar::Int(width)), self.random.pick(&[Cast::ZExt, Cast::SExt]));
                self.convert(cast, low, ty.element)
            }
        }
    }

    fn int_idiom(&mut self, ty: Type, room: Room) -> Expr {
        use IntOp::*;
        let (bits, extremes) = (ty.element.bits(), [SMin, SMax, UMin, UMax]);
        let shallow = Room { depth: 0, ..room };
        match self.random.below(10) {
            0 => self.narrow(ty, room),
            1 | 2 => {
                let op = self
                    .random
                    .pick_where(&[Mul, Mul, Mul, Add, Sub, UDiv, SRem, SMin], |op| !op.is_division() || ty.len == 1);
                let (left, right) = (self.narrow(ty, room), self.narrow(ty, shallow));
                let (inner, addend) = (self.int(op.unwrap_or(Mul), left, right), self.operand(ty, shallow));
                if self.random.percent(50) { self.int(Add, inner, addend) } else { inner }
            }
            3 => (0..2).fold(self.expr(ty, room), |value, _| {
                let limit = if self.random.percent(70) { self.constant(ty) } else { self.expr(ty, shallow) };
                let op = self.random.pick(&extremes);
                self.int(op, value, limit)
            }),
            4 => {
                let (mask, ones, zeros) = (self.operand(ty, shallow), self.expr(ty, room), self.expr(ty, shallow));
                let inverse = self.int_with(Xor, mask.clone(), u128::MAX);
                let (ones, zeros) = (self.int(And, mask, ones), self.int(And, inverse, zeros));
                let op = self.random.pick(&[Or, Or, Xor, Add]);
                self.int(op, ones, zeros)
            }
            5 => {
                let by = if self.random.percent(50) { bits / 2 } else { self.random.below(bits as usize) as u32 };
                let (high, low) = (self.expr(ty, room), self.expr(ty, shallow));
                let low = match self.random.percent(50) {
                    true => self.int_with(LShr, low, (bits - by).into()),
                    false => self.int_with(And, low, (1 << by) - 1),
                };
                let high = self.int_with(Shl, high, by.into());
                self.int(Or, high, low)
            }
            6 if bits <= 64 && ty.len <= 2 => {
                let (cast, wide) = (self.random.pick(&[Cast::ZExt, Cast::SExt]), Scalar::Int(2 * bits));
                let [left, right] =
                    [self.expr(ty, room), self.operand(ty, shallow)].map(|factor| self.convert(cast, factor, wide));
                let product = self.int(Mul, left, right);
                let high = self.int_with(LShr, product, bits.into());
                self.convert(Cast::Trunc, high, ty.element)
            }
            // Two operations that may fuse, or cancel over a shared operand.
            _ => {
                let ops = [Add, Add, Sub, Mul, And, Or, Xor, Shl, LShr, AShr];
                let (shared, mut value) = (self.operand(ty, shallow), self.expr(ty, room));
                for _ in 0..self.random.within(2..=3) {
                    let op = self.random.pick(&ops);
                    let other = match self.random.below(4) {
                        _ if op.is_shift() => self.small(ty, bits as usize, shallow),
                        0 => shared.clone(),
                        1 => self.program.splat(ty, self.random.pick(&[0, 1, u128::MAX])),
                        _ => self.operand(ty, shallow),
                    };
                    let is_swapped = !op.is_shift() && self.random.percent(30);
                    value = if is_swapped { self.int(op, other, value) } else { self.int(op, value, other) };
                }
                value
            }
        }
    }

    /// An operand with what instructions can apply for free.
    fn modified(&mut self, ty: Type, room: Room) -> Expr {
        let mut value = match ty.element == Scalar::Float && self.random.percent(30) {
            true => {
                let half = self.expr(ty.of(Scalar::Half), room);
                self.convert(Cast::FpExt, half, ty.element)
            }
            false => self.operand(ty, room),
        };
        for _ in 0..self.random.below(3) {
            let op = self.random.pick(&[FloatOp::Neg, FloatOp::Abs]);
            value = self.float(op, vec![value]);
        }
        value
    }

    fn float_idiom(&mut self, ty: Type, room: Room) -> Expr {
        use FloatOp::*;
        match self.random.below(5) {
            0 => {
                let mut steps = self.random.pick(&[[(MaxNum, 0.0), (MinNum, 1.0)], [(Maximum, 0.0), (Minimum, 1.0)]]);
                steps.rotate_left(self.random.below(2));
                steps.into_iter().fold(self.expr(ty, room), |value, (op, limit)| {
                    let limit = match self.random.percent(60) {
                        true => self.program.splat(ty, float::encode(ty.element, limit)),
                        false => self.operand(ty, Room { depth: 0, ..room }),
                    };
                    self.float(op, vec![value, limit])
                })
            }
            1 if ty.element.bits() == 16 => {
                let single = self.float_idiom(ty.of(Scalar::Float), room);
                self.convert(Cast::FpTrunc, single, ty.element)
            }
            2 if ty.len <= 4 => {
                let (integer, cast) =
                    (self.narrow(ty.of(Scalar::Int(32)), room), self.random.pick(&[Cast::UiToFp, Cast::SiToFp]));
                self.convert(cast, integer, ty.element)
            }
            _ => {
                let op = self.random.pick(&[Add, Sub, Mul, Fma, Fma, MinNum, MaxNum, CopySign]);
                let operands = (0..op.arity()).map(|_| self.modified(ty, room)).collect();
                let result = self.float(op, operands);
                if self.random.percent(25) { self.float(Neg, vec![result]) } else { result }
            }
        }
    }
}

/// Indices as front ends compute them. Constants that cancel sit at different depths, so that parts may wrap.
impl Generator<'_> {
    /// An index that is nearly always below 128.
    pub(super) fn affine_index(&mut self, spread: Spread) -> Expr {
        let (mut index, mut addend) = self.affine(2, spread);
        if self.random.percent(50) {
            let cast = self.random.pick(&[Cast::SExt, Cast::ZExt]);
            let narrow =
                if self.random.percent(20) { self.convert(Cast::Trunc, index, Scalar::Int(16)) } else { index };
            let (bits, unused) = (narrow.ty.element, 128 - narrow.ty.bits());
            addend = if cast == Cast::SExt { bits.signed(addend) as u128 } else { addend << unused >> unused };
            index = self.convert(cast, narrow, Scalar::Int(64));
        }
        self.int_with(IntOp::Add, index, addend.wrapping_neg())
    }

    /// An `i32` and its constant part. The rest is small and not negative.
    fn affine(&mut self, depth: usize, spread: Spread) -> (Expr, u128) {
        if depth == 0 {
            let spread = if self.random.percent(40) && spread == Spread::Divergent { Spread::Mostly } else { spread };
            let value = self.expr(Type::I32, Room { spread, depth: 0 });
            return (self.int_with(IntOp::And, value, 7), 0);
        }
        let (left, addend) = self.affine(depth - 1, spread);
        let (value, addend) = match self.random.below(5) {
            0 => (self.int_with(IntOp::Shl, left, 2), addend << 2),
            1 => (self.int_with(IntOp::Mul, left, 3), addend.wrapping_mul(3)),
            2 => {
                let (right, _) = self.affine(0, spread);
                (self.int(IntOp::Sub, left, right), addend.wrapping_sub(7))
            }
            _ => {
                let (right, other) = self.affine(depth - 1, spread);
                (self.int(IntOp::Add, left, right), addend.wrapping_add(other))
            }
        };
        let step =
            self.random.pick(&[0, 1, 3, 16, -1, -5, 1000, -4096, (1 << 31) - 4, 1 << 30, -(1i128 << 31)]) as u128;
        (self.int_with(IntOp::Add, value, step), addend.wrapping_add(step))
    }
}
