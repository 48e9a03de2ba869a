//! Makes expressions of a given type.

use super::scope::Company;
use super::{Declared, Generator, Spread, VECTOR_BYTES, values};
use crate::operation::{Cast, Elementwise, FloatTest, IntOp, IntTest, Op, Sign};
use crate::program::{Expr, ExprKind, Memory};
use crate::semantics::float::{NAN_CLASSES, NUMBER_CLASSES};
use crate::types::{Scalar, Type};

/// The most elements in a vector.
const LONGEST_VECTOR: usize = 16;
/// A division of more bits than this, over all elements, is hundreds of instructions.
const WIDEST_DIVISION: u32 = 128;

/// What is left to an expression's operands.
#[derive(Clone, Copy)]
pub(super) struct Room {
    pub spread: Spread,
    pub depth: usize,
}

impl Room {
    /// Room for a variable, a constant or a load, but for no operation.
    pub fn leaf(spread: Spread) -> Room {
        Room { spread, depth: 0 }
    }
}

/// The expressions that the rest are built with.
impl Generator<'_> {
    pub(super) fn each(&mut self, ty: Type, op: Elementwise, operands: Vec<Expr>) -> Expr {
        let promises = self.random.percent(40);
        self.program.expr(ty, ExprKind::Apply { op: Op::Each(op), operands, promises })
    }

    pub(super) fn int(&mut self, op: IntOp, left: Expr, right: Expr) -> Expr {
        self.each(left.ty, Elementwise::Int(op), vec![left, right])
    }

    pub(super) fn int_with(&mut self, op: IntOp, left: Expr, right: u128) -> Expr {
        let right = self.program.splat(left.ty, right);
        self.int(op, left, right)
    }

    pub(super) fn compare(&mut self, test: IntTest, left: Expr, right: Expr) -> Expr {
        self.each(left.ty.bools(), Elementwise::IntTest(test), vec![left, right])
    }

    pub(super) fn compare_with(&mut self, test: IntTest, left: Expr, right: u128) -> Expr {
        let right = self.program.splat(left.ty, right);
        self.compare(test, left, right)
    }

    /// The value itself, if its elements already have that type.
    pub(super) fn convert(&mut self, cast: Cast, value: Expr, to: Scalar) -> Expr {
        if value.ty.element == to {
            return value;
        }
        self.each(value.ty.of(to), Elementwise::Cast(cast), vec![value])
    }
}

impl Generator<'_> {
    pub(super) fn any_expr(&mut self, ty: Type, spread: Spread) -> Expr {
        self.expr(ty, Room { spread, depth: self.palette.depth })
    }

    pub(super) fn expr(&mut self, ty: Type, mut room: Room) -> Expr {
        if room.spread == Spread::Divergent && self.random.percent(15) {
            room.spread = Spread::Mostly;
        }
        if room.depth == 0 {
            return self.leaf(ty, room.spread);
        }
        room.depth = self.random.within(0..=room.depth).min(room.depth - 1);
        if ty.element == Scalar::Int(1) && self.random.percent(60) {
            return self.comparison(ty, room);
        }
        if let Some(special) = self.special_operation(ty, room) {
            return special;
        }
        if ty.is_float() { self.float_operation(ty, room) } else { self.int_operation(ty, room) }
    }

    /// Something other than arithmetic, if the kind that is drawn suits the type.
    fn special_operation(&mut self, ty: Type, room: Room) -> Option<Expr> {
        let may_cross_lanes =
            self.palette.uses_lanes && self.company != Company::Unknown && room.spread != Spread::Uniform;
        match self.random.below(20) {
            0..=2 => self.conversion(ty, room),
            3 => self.bitcast(ty, room),
            4 | 5 => Some(self.select(ty, room)),
            6..=8 => self.vector_operation(ty, room),
            9 => Some(self.load(ty, room)),
            10..=12 if may_cross_lanes => self.cross_lane(ty, room),
            13..=15 => Some(self.idiom(ty, room)),
            _ => None,
        }
    }

    fn leaf(&mut self, ty: Type, spread: Spread) -> Expr {
        let suits = |declared: Declared| declared.ty == ty && spread.may_read(declared.spread);
        if let Some(declared) = self.random.pick_where(&self.readable, suits)
            && self.random.percent(80)
        {
            return self.program.read(declared.variable);
        }
        if self.random.percent(15) { self.constant(ty) } else { self.source(ty, spread) }
    }

    /// A value that no compiler can know.
    pub(super) fn source(&mut self, ty: Type, spread: Spread) -> Expr {
        let is_id = ty == Type::I32 && self.random.percent(10);
        if spread == Spread::Divergent {
            let item = self.program.item_id();
            return if is_id { item } else { self.load_from_table(ty, Some(item)) };
        }
        if is_id {
            return self.program.expr(ty, ExprKind::GroupId);
        }
        let arguments = &self.program.arguments;
        let matching: Vec<usize> = (0..arguments.len()).filter(|&index| arguments[index].ty == ty).collect();
        if !matching.is_empty() && self.random.percent(40) {
            return self.program.expr(ty, ExprKind::Argument(self.random.pick(&matching)));
        }
        self.load_from_table(ty, None)
    }

    pub(super) fn constant(&mut self, ty: Type) -> Expr {
        if self.random.percent(50) {
            let value = values::value(self.random, ty.element);
            return self.program.splat(ty, value);
        }
        let elements = self.elements(ty);
        self.program.expr(ty, ExprKind::Constant(elements))
    }

    /// A second or third operand, which is often a constant.
    pub(super) fn operand(&mut self, ty: Type, room: Room) -> Expr {
        if self.random.percent(25) { self.constant(ty) } else { self.expr(ty, room) }
    }

    /// A number that is usually below `limit`.
    pub(super) fn small(&mut self, ty: Type, limit: usize, room: Room) -> Expr {
        if self.random.percent(50) {
            return self.expr(ty, room);
        }
        let value = self.random.bit_position(limit, 33);
        self.program.splat(ty, value as u128)
    }

    fn operands(&mut self, ty: Type, count: usize, room: Room) -> Vec<Expr> {
        let mut operands = vec![self.expr(ty, room)];
        for _ in 1..count {
            operands.push(self.operand(ty, room));
        }
        if self.random.percent(20) {
            operands.rotate_left(1);
        }
        operands
    }

    fn int_operation(&mut self, ty: Type, room: Room) -> Expr {
        if self.random.percent(1) {
            let operand = self.expr(ty, room);
            return self.each(ty, Elementwise::Freeze, vec![operand]);
        }
        let is_affordable = |op: IntOp| !op.is_division() || ty.bits() <= WIDEST_DIVISION;
        let suits = |op: IntOp| op.exists_for(ty.element) && is_affordable(op);
        let op = self.random.pick_where(&self.palette.int_ops, suits).unwrap_or(IntOp::Add);
        let operands = if op.is_shift() {
            vec![self.expr(ty, room), self.small(ty, ty.element.bits() as usize, room)]
        } else {
            self.operands(ty, op.arity(), room)
        };
        self.each(ty, Elementwise::Int(op), operands)
    }

    fn float_operation(&mut self, ty: Type, room: Room) -> Expr {
        match self.random.below(40) {
            0 => self.on_operands(ty, Elementwise::Fraction, ty, 1, room),
            1 => {
                let operands = vec![self.expr(ty, room), self.operand(ty.of(Scalar::Int(32)), room)];
                self.each(ty, Elementwise::Ldexp, operands)
            }
            _ => {
                let op = self.random.pick(&self.palette.float_ops);
                self.on_operands(ty, Elementwise::Float(op), ty, op.arity(), room)
            }
        }
    }

    /// An operation on `count` new operands of the type `from`.
    fn on_operands(&mut self, ty: Type, op: Elementwise, from: Type, count: usize, room: Room) -> Expr {
        let operands = self.operands(from, count, room);
        self.each(ty, op, operands)
    }

    /// One of the program's element types, as many times as `like` has elements.
    fn related_type(&mut self, like: Type) -> Type {
        let fits = |ty: Type| like.of(ty.element).bytes() <= VECTOR_BYTES;
        let chosen = self.random.pick_where(&self.palette.types, fits).unwrap_or(Type::I8);
        like.of(chosen.element)
    }

    pub(super) fn comparison(&mut self, ty: Type, room: Room) -> Expr {
        let from = self.related_type(ty);
        if self.random.percent(85) {
            let test = self.any_test(from);
            return self.on_operands(ty, test, from, 2, room);
        }
        if from.is_float() {
            let numbers = self.random.next() as u32 & NUMBER_CLASSES;
            let nans = self.random.pick(&[0, NAN_CLASSES]);
            return self.on_operands(ty, Elementwise::Class(numbers | nans), from, 1, room);
        }
        let op = self.random.pick(&[IntOp::Add, IntOp::Sub, IntOp::Mul]);
        let sign = self.random.pick(&[Sign::Signed, Sign::Unsigned]);
        self.on_operands(ty, Elementwise::Overflows { op, sign }, from, 2, room)
    }

    /// A comparison of two values of this type.
    pub(super) fn any_test(&mut self, ty: Type) -> Elementwise {
        if ty.is_float() {
            Elementwise::FloatTest(self.random.pick(FloatTest::ALL))
        } else {
            Elementwise::IntTest(self.random.pick(IntTest::ALL))
        }
    }

    fn conversion(&mut self, ty: Type, room: Room) -> Option<Expr> {
        let from = if self.random.percent(15) { ty.bools() } else { self.related_type(ty) };
        let cast = self.random.pick_where(Cast::ALL, |cast| cast.converts(from.element, ty.element))?;
        let takes_exponent = from.is_float() && ty.element == Scalar::Int(32) && self.random.percent(10);
        let op = if takes_exponent { Elementwise::Exponent } else { Elementwise::Cast(cast) };
        Some(self.on_operands(ty, op, from, 1, room))
    }

    fn bitcast(&mut self, ty: Type, room: Room) -> Option<Expr> {
        let element = if self.random.percent(33) {
            Scalar::Int(self.random.pick(&[8, 16, 32, ty.bits().min(64)]))
        } else {
            self.any_type().element
        };
        let from = element.times((ty.bits() / element.bits()) as usize);
        if from.bits() != ty.bits() || from == ty || from.len > LONGEST_VECTOR {
            return None;
        }
        let operand = self.expr(from, room);
        Some(self.program.apply(ty, Op::Bitcast, vec![operand]))
    }

    fn select(&mut self, ty: Type, room: Room) -> Expr {
        let condition = self.random.pick(&[ty.bools(), Type::BOOL]);
        let operands = vec![self.expr(condition, room), self.operand(ty, room), self.operand(ty, room)];
        self.program.apply(ty, Op::Select, operands)
    }

    fn vector_operation(&mut self, ty: Type, room: Room) -> Option<Expr> {
        let listed = self.random.pick_where(&self.palette.types, |other| other.len > 1 && other.element == ty.element);
        if ty.len == 1 {
            return Some(self.scalar_of(listed?, room));
        }
        Some(match self.random.below(4) {
            0 if ty.len <= 4 => {
                let elements = (0..ty.len).map(|_| self.operand(ty.scalar(), room)).collect();
                self.program.apply(ty, Op::Build, elements)
            }
            0 | 1 => {
                let operands = vec![self.operand(ty, room), self.operand(ty.scalar(), room), self.index_in(ty, room)];
                self.program.apply(ty, Op::Insert, operands)
            }
            _ => {
                let short = ty.element.times(self.random.within(2..=4));
                let from = if self.random.percent(30) { short } else { listed.unwrap_or(ty) };
                let mask = (0..ty.len).map(|_| self.random.below(2 * from.len)).collect();
                let operands = self.operands(from, 2, room);
                self.program.apply(ty, Op::Shuffle(mask), operands)
            }
        })
    }

    /// An element of a vector of this type, or the reduction of all.
    fn scalar_of(&mut self, ty: Type, room: Room) -> Expr {
        let vector = self.expr(ty, room);
        if !ty.is_float() && self.random.percent(25) {
            use IntOp::*;
            let op = self.random.pick(&[Add, Mul, And, Or, Xor, SMin, SMax, UMin, UMax]);
            return self.program.apply(ty.scalar(), Op::Reduce(op), vec![vector]);
        }
        let index = self.index_in(ty, room);
        self.program.apply(ty.scalar(), Op::Extract, vec![vector, index])
    }

    fn index_in(&mut self, vector: Type, room: Room) -> Expr {
        let ty = self.random.pick(&[Type::I32, Type::I32, Type::I64, Type::I8]);
        self.small(ty, vector.len, room)
    }

    fn load(&mut self, ty: Type, room: Room) -> Expr {
        // What a work-item has written itself may differ from what another has.
        if room.spread == Spread::Divergent && self.random.percent(67) {
            let memory = self.random.pick(&self.writable);
            let mut others = self.writable.clone();
            others.push(Memory::Input);
            let place = self.place(memory, ty.bytes(), &others, room);
            return self.load_from(place, ty);
        }
        if self.random.percent(50) {
            let place = self.place(Memory::Constant, ty.bytes(), &[Memory::Input], room);
            return self.load_from(place, ty);
        }
        let index = if self.random.percent(70) { self.affine_index(room.spread) } else { self.expr(Type::I32, room) };
        self.load_from_table(ty, Some(index))
    }
}
