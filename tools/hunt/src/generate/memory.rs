//! Makes places, and the statements that access them.

use super::expression::Room;
use super::{Generator, Spread, Table, VECTOR_BYTES, values};
use crate::operation::{AtomicOp, Cast};
use crate::program::{Expr, ExprKind, Memory, Place, Route, SLICE_BYTES, Statement};
use crate::types::{Scalar, Type};

/// An index below this finds its own row of a table.
const TABLE_ROWS: usize = 128;
/// Room after the rows, for offsets and for the elements of a vector.
const TABLE_SPARE: usize = 32;
/// Either side of the limits of the instructions' offset fields.
const DETOURS: [i32; 10] = [-4, 4, -256, 1024, 4092, -4096, 4100, -65536, 65540, 1 << 21];

impl Generator<'_> {
    fn table(&mut self, element: Scalar) -> Table {
        self.tables.iter().copied().find(|table| table.element == element).unwrap_or_else(|| {
            let input = &mut self.program.input;
            let table = Table { element, offset: input.len() };
            for _ in 0..TABLE_ROWS + TABLE_SPARE {
                input.extend(&values::value(self.random, element).to_le_bytes()[..element.bytes()]);
            }
            self.tables.push(table);
            table
        })
    }

    /// A place in the input that holds interesting values of a type.
    pub(super) fn table_place(&mut self, ty: Type, index: Option<Expr>) -> Place {
        let (table, size) = (self.table(ty.element), ty.element.bytes());
        let row = self.random.below(TABLE_SPARE - ty.len + if index.is_some() { 0 } else { TABLE_ROWS });
        let mut place = self.program.place(Memory::Input, table.offset + row * size);
        if self.uses_buffers && self.random.percent(30) {
            place.route = Route::Buffer { is_own: false };
        }
        match index {
            Some(index) => Place { index, count: TABLE_ROWS, stride: size, ..place },
            None => place,
        }
    }

    pub(super) fn load_from(&mut self, place: Place, ty: Type) -> Expr {
        let loaded = self.program.expr(ty.stored(), ExprKind::Load(Box::new(place)));
        self.convert(Cast::Trunc, loaded, ty.element)
    }

    /// `size` bytes in the first [`SLICE_BYTES`] of a memory, or through a generic pointer in one of the `others`.
    pub(super) fn place(&mut self, memory: Memory, size: usize, others: &[Memory], room: Room) -> Place {
        let natural = size.next_power_of_two().min(16);
        let unit = self.random.pick(&[natural, natural, natural, 4, 2, 1]);
        self.aligned_place(memory, size, unit, others, room)
    }

    fn aligned_place(&mut self, memory: Memory, size: usize, unit: usize, others: &[Memory], room: Room) -> Place {
        // Accesses crowd at the start, so that they overlap.
        let spare = (SLICE_BYTES - size) / unit;
        let reach = self.random.pick(&[spare.min(2), spare]);
        let start = self.random.within(0..=reach);
        let mut place = self.program.place(memory, start * unit);
        if self.random.percent(50) {
            let step = self.random.pick(&[1, 1, 2, 3]);
            let index_type = self.random.pick(&[Type::I32, Type::I32, Type::I64]);
            let spread = if room.spread == Spread::Divergent { self.any_spread() } else { room.spread };
            place.count = (spare - start) / step + 1;
            if place.count > 20 && self.random.percent(50) {
                place.index = self.affine_index(spread);
            } else {
                place.index = self.expr(index_type, Room { spread, ..room });
                place.count = place.count.min(self.random.pick(&[2, 3, 4, 4, 8]));
            }
            place.stride = step * unit;
        }
        if self.random.percent(15) {
            let other =
                self.random.pick_where(others, |other| other == Memory::Input || self.memories.contains(&other));
            let (condition, by_phi) = (self.expr(Type::BOOL, room), self.random.percent(40));
            place.route = Route::Generic { condition, other: other.unwrap_or(memory), by_phi };
        }
        // A buffer's offsets do not wrap, so it takes no detour.
        if self.uses_buffers && self.random.percent(50) {
            place.route = Route::Buffer { is_own: self.random.percent(20) };
        } else if self.random.percent(10) {
            place.detour = self.random.pick(&DETOURS);
        }
        place.align = self.random.pick(&[16, 16, 16, 4, 1]);
        place.volatile = self.random.percent(4);
        place
    }

    fn writable_place(&mut self, size: usize) -> Place {
        let memory = self.random.pick(&self.memories);
        self.place(
            memory,
            size,
            &[Memory::Output, Memory::Local, Memory::Private],
            Room { spread: Spread::Divergent, depth: 0 },
        )
    }

    /// Stores a value where nothing else is stored.
    pub(super) fn report(&mut self, value: Expr) -> Statement {
        let offset = self.reserve_output(value.ty.bytes());
        Statement::Store(self.program.place(Memory::Output, offset), value)
    }

    /// The offset of some new bytes in each work-item's output.
    pub(super) fn reserve_output(&mut self, size: usize) -> usize {
        let offset = self.program.output_bytes.next_multiple_of(size.next_power_of_two().min(4));
        self.program.output_bytes = offset + size;
        offset
    }

    pub(super) fn store(&mut self) -> Statement {
        let (ty, spread) = (self.any_type(), self.any_spread());
        Statement::Store(self.writable_place(ty.bytes()), self.any_expr(ty, spread))
    }

    pub(super) fn reload(&mut self) -> Statement {
        let (variable, _) = self.random.pick(&self.assignable);
        let ty = self.program.variables[variable];
        let place = self.writable_place(ty.bytes());
        Statement::Assign(variable, self.load_from(place, ty))
    }

    pub(super) fn block_operation(&mut self) -> Statement {
        let (most, room) = (self.random.within(1..=VECTOR_BYTES / 2), Room { spread: self.any_spread(), depth: 0 });
        // No compiler moves a variable number of bytes through a fat pointer.
        let length = match self.uses_buffers || self.random.percent(70) {
            true => self.program.splat(Type::I32, most as u128),
            false => self.expr(Type::I32, room),
        };
        let to = self.writable_place(most);
        match self.random.below(3) {
            0 => Statement::Fill { to, byte: self.operand(Type::I8, room), length, most },
            1 => Statement::Copy { to, from: self.place(Memory::Input, most, &[], room).into(), length, most },
            _ => Statement::Copy { to, from: self.writable_place(most).into(), length, most },
        }
    }

    pub(super) fn atomic(&mut self) -> Statement {
        let (spread, variables) = (self.any_spread(), &self.program.variables);
        let suits = |ty: Type| match ty.len {
            1 => [8, 16, 32, 64].contains(&ty.bits()),
            len => len == 2 && ty.is_float() && ty.bits() == 32,
        };
        let old = self.random.pick_where(&self.assignable, |(variable, _)| suits(variables[variable]));
        let Some((old, _)) = old.filter(|_| self.random.percent(70)) else {
            let total = self.random.below(self.program.totals.len());
            return Statement::Accumulate(total, self.any_expr(self.program.totals[total].1, spread));
        };
        // CDNA3 9.2.2 says that global memory's `float` addition flushes denormals, and LLVM says that it does not.
        let ty = variables[old];
        let mut memories = if self.abilities.local_atomics { vec![Memory::Local] } else { Vec::new() };
        if ty.element != Scalar::Float || memories.is_empty() {
            memories.push(Memory::Output);
        }
        if self.abilities.stack_atomics {
            memories.push(Memory::Private);
        }
        let op =
            self.random.pick_where(AtomicOp::ALL, |op| matches!(op, AtomicOp::FAdd | AtomicOp::FSub) == ty.is_float());
        let memory = self.random.pick(&memories);
        let room = Room { spread: Spread::Divergent, depth: 0 };
        let mut place = self.aligned_place(memory, ty.bytes(), ty.bytes(), &memories, room);
        if self.abilities.stack_atomics && self.random.percent(40) {
            let condition = self.expr(Type::BOOL, room);
            place.route =
                Route::Generic { condition, other: self.random.pick(&memories), by_phi: self.random.percent(40) };
        }
        let expected = match op {
            Some(AtomicOp::CmpXchg) if self.random.percent(50) => self.load_from(place.clone(), ty),
            _ => self.program.splat(ty, 0),
        };
        let (value, old) = (self.any_expr(ty, spread), self.random.percent(70).then_some(old));
        Statement::Atomic { op: op.unwrap_or(AtomicOp::Xchg), place, value, expected, old }
    }

    pub(super) fn exchange(&mut self) -> Statement {
        let (variable, _) = self.random.pick(&self.assignable);
        let ty = self.program.variables[variable];
        let place = self.others_place(ty);
        Statement::Exchange(variable, self.load_from(place, ty))
    }

    /// A place that any work-item of the group may own.
    pub(super) fn others_place(&mut self, ty: Type) -> Place {
        const SHARED: [Memory; 2] = [Memory::Local, Memory::Output];
        let spread = self.random.pick(&[Spread::Uniform, Spread::Mostly, Spread::Divergent]);
        let room = Room { spread, depth: 0 };
        let memory = self.random.pick(&SHARED);
        Place { owner: Some(self.expr(Type::I32, room)), ..self.place(memory, ty.bytes(), &SHARED, room) }
    }
}
