//! Makes expressions of a given type.

use super::{Generator, Spread, VECTOR_BYTES, values};
use crate::operation::{Cast, CrossLane, Elementwise, FloatTest, IntOp, IntTest, Op};
use crate::program::{Expr, ExprKind, Memory};
use crate::semantics::lanes;
use crate::types::{Scalar, Type};

/// What is left to an expression's operands.
#[derive(Clone, Copy)]
pub(super) struct Room {
    pub spread: Spread,
    pub depth: usize,
}

impl Generator<'_> {
    pub(super) fn any_expr(&mut self, ty: Type, spread: Spread) -> Expr {
        self.expr(ty, Room { spread, depth: self.depth })
    }

    pub(super) fn expr(&mut self, ty: Type, room: Room) -> Expr {
        let spread =
            if room.spread == Spread::Divergent && self.random.percent(15) { Spread::Mostly } else { room.spread };
        if room.depth == 0 {
            return self.leaf(ty, spread);
        }
        let room = Room { spread, depth: self.random.below(room.depth + 1).min(room.depth - 1) };
        let special = match self.random.below(20) {
            _ if ty.element == Scalar::Int(1) && self.random.percent(60) => Some(self.comparison(ty, room)),
            0..=2 => self.conversion(ty, room),
            3 => self.bitcast(ty, room),
            4 | 5 => Some(self.select(ty, room)),
            6..=8 => self.vector_operation(ty, room),
            9 => Some(self.load(ty, room)),
            10..=12 if self.uses_lanes && self.is_converged && spread != Spread::Uniform => self.cross_lane(ty, room),
            13..=15 => Some(self.idiom(ty, room)),
            _ => None,
        };
        special.unwrap_or_else(|| {
            if ty.is_float() { self.float_operation(ty, room) } else { self.int_operation(ty, room) }
        })
    }

    fn leaf(&mut self, ty: Type, spread: Spread) -> Expr {
        let variables = &self.program.variables;
        let suits = |(variable, its): (usize, Spread)| variables[variable] == ty && its as u8 <= spread as u8;
        match self.random.pick_where(&self.readable, suits) {
            Some((variable, _)) if self.random.percent(80) => self.program.expr(ty, ExprKind::Variable(variable)),
            _ if self.random.percent(15) => self.constant(ty),
            _ => self.source(ty, spread),
        }
    }

    /// A value that no compiler can know.
    pub(super) fn source(&mut self, ty: Type, spread: Spread) -> Expr {
        let is_divergent = spread == Spread::Divergent;
        if ty == Type::I32 && self.random.percent(10) {
            return self.program.expr(ty, if is_divergent { ExprKind::ItemId } else { ExprKind::GroupId });
        }
        let arguments = &self.program.arguments;
        let matching: Vec<usize> = (0..arguments.len()).filter(|&index| arguments[index].0 == ty).collect();
        if !is_divergent && !matching.is_empty() && self.random.percent(40) {
            return self.program.expr(ty, ExprKind::Argument(self.random.pick(&matching)));
        }
        let index = is_divergent.then(|| self.program.expr(Type::I32, ExprKind::ItemId));
        let place = self.table_place(ty, index);
        self.load_from(place, ty)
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
        let value = self.random.below(limit) & self.random.pick(&[!0, !0, !7]);
        self.program.splat(ty, value as u128)
    }

    pub(super) fn each(&mut self, ty: Type, op: Elementwise, operands: Vec<Expr>) -> Expr {
        let promises = self.random.percent(40);
        self.program.expr(ty, ExprKind::Apply { op: Op::Each(op), operands, promises })
    }

    fn operands(&mut self, ty: Type, count: usize, room: Room) -> Vec<Expr> {
        let mut operands = vec![self.expr(ty, room)];
        operands.extend((1..count).map(|_| self.operand(ty, room)));
        operands.rotate_left(usize::from(self.random.percent(20)));
        operands
    }

    fn int_operation(&mut self, ty: Type, room: Room) -> Expr {
        // Wide divisions are hundreds of instructions each.
        let suits = |op: IntOp| op.exists_for(ty.element) && !(op.is_division() && ty.bits() > 128);
        let op = self.random.pick_where(&self.int_ops, suits).unwrap_or(IntOp::Add);
        if self.random.percent(1) {
            let operand = self.expr(ty, room);
            return self.each(ty, Elementwise::Freeze, vec![operand]);
        }
        let operands = match op.is_shift() {
            true => vec![self.expr(ty, room), self.small(ty, ty.element.bits() as usize, room)],
            false => self.operands(ty, op.arity(), room),
        };
        self.each(ty, Elementwise::Int(op), operands)
    }

    fn float_operation(&mut self, ty: Type, room: Room) -> Expr {
        let (op, operands) = match self.random.below(40) {
            0 => (Elementwise::Fraction, self.operands(ty, 1, room)),
            1 => (Elementwise::Ldexp, vec![self.expr(ty, room), self.operand(ty.of(Scalar::Int(32)), room)]),
            _ => {
                let op = self.random.pick(&self.float_ops);
                (Elementwise::Float(op), self.operands(ty, op.arity(), room))
            }
        };
        self.each(ty, op, operands)
    }

    /// One of the program's element types, as many times as `like` has elements.
    fn related_type(&mut self, like: Type) -> Type {
        let fits = |ty: Type| like.of(ty.element).bytes() <= VECTOR_BYTES;
        like.of(self.random.pick_where(&self.types, fits).map_or(Scalar::Int(8), |ty| ty.element))
    }

    pub(super) fn comparison(&mut self, ty: Type, room: Room) -> Expr {
        let from = self.related_type(ty);
        let (op, arity) = match (from.is_float(), self.random.percent(85)) {
            (true, true) => (Elementwise::FloatTest(self.random.pick(FloatTest::ALL)), 2),
            (true, false) => (Elementwise::Class((self.random.below(256) << 2 | self.random.pick(&[0, 3])) as u32), 1),
            (false, true) => (Elementwise::IntTest(self.random.pick(IntTest::ALL)), 2),
            (false, false) => {
                let op = self.random.pick(&[IntOp::Add, IntOp::Sub, IntOp::Mul]);
                (Elementwise::Overflows { op, signed: self.random.percent(50) }, 2)
            }
        };
        let operands = self.operands(from, arity, room);
        self.each(ty, op, operands)
    }

    fn conversion(&mut self, ty: Type, room: Room) -> Option<Expr> {
        let from = if self.random.percent(15) { ty.bools() } else { self.related_type(ty) };
        let op = match self.random.pick_where(Cast::ALL, |cast| cast.converts(from.element, ty.element))? {
            _ if from.is_float() && ty.element == Scalar::Int(32) && self.random.percent(10) => Elementwise::Exponent,
            cast => Elementwise::Cast(cast),
        };
        let operand = self.expr(from, room);
        Some(self.each(ty, op, vec![operand]))
    }

    fn bitcast(&mut self, ty: Type, room: Room) -> Option<Expr> {
        let element = match self.random.below(3) {
            0 => Scalar::Int(self.random.pick(&[8, 16, 32, ty.bits().min(64)])),
            _ => self.any_type().element,
        };
        let from = element.times((ty.bits() / element.bits()) as usize);
        (from.bits() == ty.bits() && from != ty && from.len <= 16).then(|| {
            let operand = self.expr(from, room);
            self.program.apply(ty, Op::Bitcast, vec![operand])
        })
    }

    fn select(&mut self, ty: Type, room: Room) -> Expr {
        let condition = if self.random.percent(50) { ty.bools() } else { Type::BOOL };
        let operands = vec![self.expr(condition, room), self.operand(ty, room), self.operand(ty, room)];
        self.program.apply(ty, Op::Select, operands)
    }

    fn vector_operation(&mut self, ty: Type, room: Room) -> Option<Expr> {
        let listed = self.random.pick_where(&self.types, |other| other.len > 1 && other.element == ty.element);
        let vector = listed.or((ty.len > 1).then_some(ty))?;
        let index_type = self.random.pick(&[Type::I32, Type::I32, Type::I64, Type::I8]);
        let (op, operands) = match (ty.len, self.random.below(4)) {
            (1, 0) if !ty.is_float() => {
                use IntOp::*;
                let op = self.random.pick(&[Add, Mul, And, Or, Xor, SMin, SMax, UMin, UMax]);
                (Op::Reduce(op), vec![self.expr(vector, room)])
            }
            (1, _) => (Op::Extract, vec![self.expr(vector, room), self.small(index_type, vector.len, room)]),
            (..=4, 0) => (Op::Build, (0..ty.len).map(|_| self.operand(ty.scalar(), room)).collect()),
            (_, 0 | 1) => {
                let (into, element) = (self.operand(ty, room), self.operand(ty.scalar(), room));
                (Op::Insert, vec![into, element, self.small(index_type, ty.len, room)])
            }
            _ => {
                let from = if self.random.percent(30) { ty.element.times(self.random.within(2..=4)) } else { vector };
                let mask = (0..ty.len).map(|_| self.random.below(2 * from.len)).collect();
                (Op::Shuffle(mask), self.operands(from, 2, room))
            }
        };
        Some(self.program.apply(ty, op, operands))
    }

    fn load(&mut self, ty: Type, room: Room) -> Expr {
        let place = match self.random.below(if room.spread == Spread::Divergent { 6 } else { 2 }) {
            0 => {
                let index =
                    if self.random.percent(70) { self.affine_index(room.spread) } else { self.expr(Type::I32, room) };
                self.table_place(ty, Some(index))
            }
            1 => self.place(Memory::Constant, ty.bytes(), &[Memory::Input], room),
            _ => {
                let memory = self.random.pick(&self.memories);
                self.place(memory, ty.bytes(), &[Memory::Input, Memory::Output, Memory::Local, Memory::Private], room)
            }
        };
        self.load_from(place, ty)
    }

    fn cross_lane(&mut self, ty: Type, room: Room) -> Option<Expr> {
        if ty.len > 1 || ![16, 32, 64].contains(&ty.bits()) {
            return None;
        }
        let inner = Room { spread: Spread::Divergent, ..room };
        let (op, operands) = match self.random.below(if room.spread == Spread::Divergent { 8 } else { 3 }) {
            0 if ty == Type::I64 => (CrossLane::Ballot, vec![self.expr(Type::BOOL, inner)]),
            1 if self.is_everyone => {
                let lane = self.small(Type::I32, 16, Room { spread: Spread::Uniform, ..room });
                (CrossLane::Read, vec![self.expr(ty, inner), lane])
            }
            3 if ty == Type::I32 => (CrossLane::Rank, vec![self.expr(Type::BOOL, inner)]),
            4 if ty == Type::I32 => (CrossLane::Butterfly, vec![self.expr(ty, inner), self.small(ty, 32, inner)]),
            5 if ty == Type::I32 => {
                let [and, or, xor] = [0; 3].map(|_| self.random.below(32));
                (CrossLane::Swizzle { and, or: or & !and, xor }, vec![self.expr(ty, inner)])
            }
            6 | 7 if ty.bits() > 16 => (self.dpp(), vec![self.operand(ty, inner), self.expr(ty, inner)]),
            _ => (CrossLane::First, vec![self.expr(ty, inner)]),
        };
        Some(self.program.apply(ty, Op::CrossLane(op), operands))
    }

    fn dpp(&mut self) -> CrossLane {
        let control = match self.random.below(5) {
            0 => self.random.below(lanes::DPP_SHIFT_LEFT),
            1 => self.random.pick(&[lanes::DPP_MIRROR, lanes::DPP_HALF_MIRROR]),
            _ => {
                let kind = self.random.pick(&[lanes::DPP_SHIFT_LEFT, lanes::DPP_SHIFT_RIGHT, lanes::DPP_ROTATE_RIGHT]);
                kind + self.random.within(1..=15)
            }
        };
        let [rows, banks] = [0; 2].map(|_| if self.random.percent(70) { 15 } else { self.random.below(16) });
        CrossLane::Dpp { control, rows, banks, zero_fill: self.random.percent(50) }
    }
}
