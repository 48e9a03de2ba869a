//! Shapes that optimisers and instruction selectors look for, and near misses of them.

use super::Generator;
use super::expression::Room;
use crate::operation::{Cast, Elementwise, FloatOp, IntOp, Op};
use crate::program::Expr;
use crate::semantics::float;
use crate::types::{Scalar, Type};

/// Widths at which an instruction takes a narrow operand, and those beside them.
const NARROW_WIDTHS: [u32; 14] = [1, 5, 8, 8, 16, 16, 23, 24, 24, 25, 31, 32, 32, 33];

fn low_bits(count: u32) -> u128 {
    (1 << count) - 1
}

impl Generator<'_> {
    pub(super) fn idiom(&mut self, ty: Type, room: Room) -> Expr {
        if self.random.percent(15) {
            self.choice_by_comparison(ty, room)
        } else if ty.is_float() {
            self.float_idiom(ty, room)
        } else {
            self.int_idiom(ty, room)
        }
    }

    /// A minimum, a maximum or an absolute value, if the comparison happens to be the right one.
    fn choice_by_comparison(&mut self, ty: Type, room: Room) -> Expr {
        let mut left = self.expr(ty, Room::leaf(room.spread));
        let mut right = self.operand(ty, Room::leaf(room.spread));
        let test = self.any_test(ty);
        let condition = self.each(ty.bools(), test, vec![left.clone(), right.clone()]);
        if self.random.percent(50) {
            std::mem::swap(&mut left, &mut right);
        }
        self.program.apply(ty, Op::Select, vec![condition, left, right])
    }

    fn int_idiom(&mut self, ty: Type, room: Room) -> Expr {
        match self.random.below(11) {
            0 => self.narrow(ty, room),
            1 | 2 => self.narrow_arithmetic(ty, room),
            3 => self.int_clamp(ty, room),
            4 => self.bit_select(ty, room),
            5 => self.joined_fields(ty, room),
            6 if ty.element.bits() <= 64 && ty.len <= 2 => self.high_product(ty, room),
            7 => self.bitwise_function(ty, room),
            _ => self.short_chain(ty, room),
        }
    }

    /// A value whose high bits are known.
    fn narrow(&mut self, ty: Type, room: Room) -> Expr {
        let bits = ty.element.bits();
        let value = self.expr(ty, room);
        let Some(width) = self.random.pick_where(&NARROW_WIDTHS, |width| width < bits) else { return value };
        let shift = self.random.pick(&[IntOp::LShr, IntOp::AShr]);
        let position = self.random.bit_position(bits as usize, 50) as u128;
        match self.random.below(5) {
            0 => self.int_with(IntOp::And, value, low_bits(width)),
            1 => self.int_with(shift, value, (bits - width).into()),
            2 => {
                let shifted = self.int_with(shift, value, position);
                self.int_with(IntOp::And, shifted, low_bits(width))
            }
            3 => {
                let raised = self.int_with(IntOp::Shl, value, position);
                self.int_with(shift, raised, (bits - width).into())
            }
            _ => {
                let low = self.convert(Cast::Trunc, value, Scalar::Int(width));
                let cast = self.random.pick(&[Cast::ZExt, Cast::SExt]);
                self.convert(cast, low, ty.element)
            }
        }
    }

    /// An operation on two narrow values, perhaps with an addend.
    fn narrow_arithmetic(&mut self, ty: Type, room: Room) -> Expr {
        use IntOp::*;
        let is_affordable = |op: IntOp| !op.is_division() || ty.len == 1;
        let op = self.random.pick_where(&[Mul, Mul, Mul, Add, Sub, UDiv, SRem, SMin], is_affordable).unwrap_or(Mul);
        let left = self.narrow(ty, room);
        let right = self.narrow(ty, Room::leaf(room.spread));
        let result = self.int(op, left, right);
        if self.random.percent(50) {
            return result;
        }
        let addend = self.operand(ty, Room::leaf(room.spread));
        self.int(Add, result, addend)
    }

    fn int_clamp(&mut self, ty: Type, room: Room) -> Expr {
        let mut value = self.expr(ty, room);
        for _ in 0..2 {
            let limit =
                if self.random.percent(70) { self.constant(ty) } else { self.expr(ty, Room::leaf(room.spread)) };
            let op = self.random.pick(&[IntOp::SMin, IntOp::SMax, IntOp::UMin, IntOp::UMax]);
            value = self.int(op, value, limit);
        }
        value
    }

    /// The bits of one value where a mask has ones, and of another where it has zeros.
    fn bit_select(&mut self, ty: Type, room: Room) -> Expr {
        let mask = self.operand(ty, Room::leaf(room.spread));
        let inverse = self.int_with(IntOp::Xor, mask.clone(), u128::MAX);
        let first = self.expr(ty, room);
        let second = self.expr(ty, Room::leaf(room.spread));
        let under_ones = self.int(IntOp::And, mask, first);
        let under_zeros = self.int(IntOp::And, inverse, second);
        let op = self.random.pick(&[IntOp::Or, IntOp::Or, IntOp::Xor, IntOp::Add]);
        self.int(op, under_ones, under_zeros)
    }

    /// Some function of the bits of three values, or now and then of four, which may each be used several times.
    fn bitwise_function(&mut self, ty: Type, room: Room) -> Expr {
        let leaf = Room::leaf(room.spread);
        let count = self.random.pick(&[3, 3, 3, 4]);
        let inputs: Vec<Expr> = (0..count).map(|_| self.operand(ty, leaf)).collect();
        let depth = self.random.within(2..=3);
        self.bitwise_tree(&inputs, depth)
    }

    fn bitwise_tree(&mut self, inputs: &[Expr], depth: usize) -> Expr {
        let value = if depth == 0 {
            inputs[self.random.below(inputs.len())].clone()
        } else {
            let op = self.random.pick(&[IntOp::And, IntOp::Or, IntOp::Xor]);
            let other_depth = self.random.below(depth);
            let left = self.bitwise_tree(inputs, depth - 1);
            let right = self.bitwise_tree(inputs, other_depth);
            self.int(op, left, right)
        };
        if self.random.percent(25) { self.int_with(IntOp::Xor, value, u128::MAX) } else { value }
    }

    /// One value shifted up, with the high or the low bits of another below it.
    fn joined_fields(&mut self, ty: Type, room: Room) -> Expr {
        let bits = ty.element.bits();
        let by = if self.random.percent(50) { bits / 2 } else { self.random.below(bits as usize) as u32 };
        let first = self.expr(ty, room);
        let second = self.expr(ty, Room::leaf(room.spread));
        let high = self.int_with(IntOp::Shl, first, by.into());
        let low = if self.random.percent(50) {
            self.int_with(IntOp::LShr, second, (bits - by).into())
        } else {
            self.int_with(IntOp::And, second, low_bits(by))
        };
        self.int(IntOp::Or, high, low)
    }

    /// The high half of a product at twice the width.
    fn high_product(&mut self, ty: Type, room: Room) -> Expr {
        let bits = ty.element.bits();
        let wide = Scalar::Int(2 * bits);
        let cast = self.random.pick(&[Cast::ZExt, Cast::SExt]);
        let left = self.expr(ty, room);
        let right = self.operand(ty, Room::leaf(room.spread));
        let wide_left = self.convert(cast, left, wide);
        let wide_right = self.convert(cast, right, wide);
        let product = self.int(IntOp::Mul, wide_left, wide_right);
        let high = self.int_with(IntOp::LShr, product, bits.into());
        self.convert(Cast::Trunc, high, ty.element)
    }

    /// Two or three operations that may fuse, or cancel over a shared operand.
    fn short_chain(&mut self, ty: Type, room: Room) -> Expr {
        use IntOp::*;
        let leaf = Room::leaf(room.spread);
        let shared = self.operand(ty, leaf);
        let mut value = self.expr(ty, room);
        for _ in 0..self.random.within(2..=3) {
            let op = self.random.pick(&[Add, Add, Sub, Mul, And, Or, Xor, Shl, LShr, AShr]);
            if op.is_shift() {
                let amount = self.small(ty, ty.element.bits() as usize, leaf);
                value = self.int(op, value, amount);
                continue;
            }
            let other = match self.random.below(4) {
                0 => shared.clone(),
                1 => self.program.splat(ty, self.random.pick(&[0, 1, u128::MAX])),
                _ => self.operand(ty, leaf),
            };
            value = if self.random.percent(30) { self.int(op, other, value) } else { self.int(op, value, other) };
        }
        value
    }

    fn float(&mut self, op: FloatOp, operands: Vec<Expr>) -> Expr {
        self.each(operands[0].ty, Elementwise::Float(op), operands)
    }

    fn float_idiom(&mut self, ty: Type, room: Room) -> Expr {
        match self.random.below(6) {
            0 => self.float_clamp(ty, room),
            5 => self.extreme_of_three(ty, room),
            1 if ty.element.bits() == 16 => {
                let single = self.float_idiom(ty.of(Scalar::Float), room);
                self.convert(Cast::FpTrunc, single, ty.element)
            }
            2 if ty.len <= 4 => {
                let integer = self.narrow(ty.of(Scalar::Int(32)), room);
                let cast = self.random.pick(&[Cast::UiToFp, Cast::SiToFp]);
                self.convert(cast, integer, ty.element)
            }
            _ => {
                use FloatOp::*;
                let op = self.random.pick(&[Add, Sub, Mul, Fma, Fma, MinNum, MaxNum, CopySign]);
                let operands = (0..op.arity()).map(|_| self.modified(ty, room)).collect();
                let result = self.float(op, operands);
                if self.random.percent(25) { self.float(Neg, vec![result]) } else { result }
            }
        }
    }

    /// A minimum and a maximum in either order, often with the limits 0 and 1.
    fn float_clamp(&mut self, ty: Type, room: Room) -> Expr {
        use FloatOp::*;
        let mut steps = self.random.pick(&[[(MaxNum, 0.0), (MinNum, 1.0)], [(Maximum, 0.0), (Minimum, 1.0)]]);
        self.random.shuffle(&mut steps);
        let mut value = self.expr(ty, room);
        for (op, usual_limit) in steps {
            let limit = if self.random.percent(60) {
                self.program.splat(ty, float::encode(ty.element, usual_limit))
            } else {
                self.operand(ty, Room::leaf(room.spread))
            };
            value = self.float(op, vec![value, limit]);
        }
        value
    }

    /// Two minima or maxima in a row, which are one instruction if both treat NaNs alike.
    fn extreme_of_three(&mut self, ty: Type, room: Room) -> Expr {
        use FloatOp::*;
        const KINDS: [[FloatOp; 2]; 3] = [[MinNum, MaxNum], [Minimum, Maximum], [MinimumNum, MaximumNum]];
        let mut kind = self.random.pick(&KINDS);
        let mut value = self.modified(ty, room);
        for _ in 0..2 {
            let other = self.modified(ty, Room::leaf(room.spread));
            let op = self.random.pick(&kind);
            let operands = if self.random.percent(50) { vec![value, other] } else { vec![other, value] };
            value = self.float(op, operands);
            if self.random.percent(15) {
                kind = self.random.pick(&KINDS);
            }
        }
        value
    }

    /// An operand with what instructions can apply for free.
    fn modified(&mut self, ty: Type, room: Room) -> Expr {
        let mut value = if ty.element == Scalar::Float && self.random.percent(30) {
            let half = self.expr(ty.of(Scalar::Half), room);
            self.convert(Cast::FpExt, half, ty.element)
        } else {
            self.operand(ty, room)
        };
        for _ in 0..self.random.below(3) {
            let op = self.random.pick(&[FloatOp::Neg, FloatOp::Abs]);
            value = self.float(op, vec![value]);
        }
        value
    }
}
