//! Makes places, and the statements that access them.

use super::expression::Room;
use super::{Declared, Generator, Spread, Table, VECTOR_BYTES, values};
use crate::operation::{AtomicOp, Cast};
use crate::program::{BASE_ALIGN, Expr, ExprKind, Memory, Place, Route, SLICE_BYTES, Statement};
use crate::types::{Scalar, Type};

/// An index below this finds its own row of a table.
const TABLE_ROWS: usize = 128;
/// Room after the rows, for offsets and for the elements of a vector.
const TABLE_SPARE: usize = 32;
/// An affine index is mostly in bounds where a place has more positions than this.
const ROOMY_COUNT: usize = 20;
/// These lie on either side of the limits of the instructions' offset fields.
const DETOURS: [i32; 14] =
    [-4, 4, -256, 1024, 4092, -4096, 4100, -65536, 65540, 1 << 21, -(1 << 22), 1 << 23, (1 << 23) + 8, 4 - (1 << 23)];
/// The memories in which a work-item can see another's part.
const SHARED: [Memory; 2] = [Memory::Local, Memory::Output];

fn has_atomics(ty: Type) -> bool {
    let is_scalar = ty.len == 1 && [8, 16, 32, 64].contains(&ty.bits());
    let is_float_pair = ty.len == 2 && ty.is_float() && ty.bits() == 32;
    is_scalar || is_float_pair
}

impl Generator<'_> {
    fn table(&mut self, element: Scalar) -> Table {
        if let Some(&table) = self.tables.iter().find(|table| table.element == element) {
            return table;
        }
        let table = Table { element, offset: self.program.input.len() };
        for _ in 0..TABLE_ROWS + TABLE_SPARE {
            element.append(values::value(self.random, element), &mut self.program.input);
        }
        self.tables.push(table);
        table
    }

    /// Loads interesting values from the input. Without an index they come from a fixed row.
    pub(super) fn load_from_table(&mut self, ty: Type, index: Option<Expr>) -> Expr {
        let table = self.table(ty.element);
        let size = ty.element.bytes();
        let free_rows = if index.is_some() { TABLE_SPARE } else { TABLE_SPARE + TABLE_ROWS };
        let row = self.random.below(free_rows - ty.len);
        let mut place = self.program.place(Memory::Input, table.offset + row * size);
        if let Some(index) = index {
            place = Place { index, count: TABLE_ROWS, stride: size, ..place };
        }
        if self.palette.uses_buffers && self.random.percent(30) {
            place.route = Route::Buffer { is_own: false };
        }
        self.load_from(place, ty)
    }

    pub(super) fn load_from(&mut self, place: Place, ty: Type) -> Expr {
        let loaded = self.program.expr(ty.stored(), ExprKind::Load(Box::new(place)));
        self.convert(Cast::Trunc, loaded, ty.element)
    }

    /// `size` bytes in the first [`SLICE_BYTES`] of a memory, or through a generic pointer in one of the `others`.
    pub(super) fn place(&mut self, memory: Memory, size: usize, others: &[Memory], room: Room) -> Place {
        let natural = size.next_power_of_two().min(BASE_ALIGN);
        let unit = self.random.pick(&[natural, natural, natural, 4, 2, 1]);
        self.aligned_place(memory, size, unit, others, room)
    }

    /// As [`Self::place`], at a multiple of `unit`.
    fn aligned_place(&mut self, memory: Memory, size: usize, unit: usize, others: &[Memory], room: Room) -> Place {
        // Accesses crowd at the start, so that they overlap.
        let spare = (SLICE_BYTES - size) / unit;
        let reach = self.random.pick(&[spare.min(2), spare]);
        let start = self.random.within(0..=reach);
        let mut place = self.program.place(memory, start * unit);
        if self.random.percent(50) {
            let step = self.random.pick(&[1, 1, 2, 3]);
            place.stride = step * unit;
            place.count = (spare - start) / step + 1;
            self.add_index(&mut place, room);
        }
        if self.random.percent(15) {
            let other = if others.is_empty() { memory } else { self.random.pick(others) };
            place.route = self.generic_route(other, room);
        }
        // A buffer's offsets do not wrap, so it takes no detour.
        if self.palette.uses_buffers && self.random.percent(50) {
            place.route = Route::Buffer { is_own: self.random.percent(20) };
        } else if self.random.percent(10) {
            place.detour = self.random.pick(&DETOURS);
        }
        place.align = self.random.pick(&[BASE_ALIGN, BASE_ALIGN, BASE_ALIGN, 4, 1]);
        place.volatile = self.random.percent(4);
        place
    }

    fn add_index(&mut self, place: &mut Place, room: Room) {
        let spread = if room.spread == Spread::Divergent { self.any_spread() } else { room.spread };
        if place.count > ROOMY_COUNT && self.random.percent(50) {
            place.index = self.affine_index(spread);
            return;
        }
        let ty = self.random.pick(&[Type::I32, Type::I32, Type::I64]);
        place.index = self.expr(ty, Room { spread, ..room });
        place.count = place.count.min(self.random.pick(&[2, 3, 4, 4, 8]));
    }

    fn generic_route(&mut self, other: Memory, room: Room) -> Route {
        Route::Generic { condition: self.expr(Type::BOOL, room), other, by_phi: self.random.percent(40) }
    }

    fn writable_place(&mut self, size: usize) -> Place {
        let writable = self.writable.clone();
        let memory = self.random.pick(&writable);
        self.place(memory, size, &writable, Room::leaf(Spread::Divergent))
    }

    /// A place that any work-item of the group may own.
    pub(super) fn others_place(&mut self, ty: Type) -> Place {
        let room = Room::leaf(self.random.pick(&[Spread::Uniform, Spread::Mostly, Spread::Divergent]));
        let memory = self.random.pick(&SHARED);
        let owner = self.expr(Type::I32, room);
        Place { owner: Some(owner), ..self.place(memory, ty.bytes(), &SHARED, room) }
    }

    /// Stores a value where nothing else is stored.
    pub(super) fn report(&mut self, value: Expr) -> Statement {
        let offset = self.reserve_output(value.ty.bytes());
        Statement::Store(self.program.place(Memory::Output, offset), value)
    }

    /// The offset of some new bytes in each work-item's output.
    pub(super) fn reserve_output(&mut self, size: usize) -> usize {
        let align = size.next_power_of_two().min(Type::I32.bytes());
        let offset = self.program.output_bytes.next_multiple_of(align);
        self.program.output_bytes = offset + size;
        offset
    }

    pub(super) fn store(&mut self) -> Statement {
        let ty = self.any_type();
        let spread = self.any_spread();
        Statement::Store(self.writable_place(ty.bytes()), self.any_expr(ty, spread))
    }

    pub(super) fn reload(&mut self) -> Statement {
        let Declared { variable, ty, .. } = self.random.pick(&self.assignable);
        let place = self.writable_place(ty.bytes());
        Statement::Assign(variable, self.load_from(place, ty))
    }

    pub(super) fn exchange(&mut self) -> Statement {
        let Declared { variable, ty, .. } = self.random.pick(&self.assignable);
        let place = self.others_place(ty);
        Statement::Exchange(variable, self.load_from(place, ty))
    }

    pub(super) fn block_operation(&mut self) -> Statement {
        let most = self.random.within(1..=VECTOR_BYTES / 2);
        let room = Room::leaf(self.any_spread());
        // No compiler moves a variable number of bytes through a fat pointer.
        let length = if self.palette.uses_buffers || self.random.percent(70) {
            self.program.splat(Type::I32, most as u128)
        } else {
            self.expr(Type::I32, room)
        };
        let to = self.writable_place(most);
        match self.random.below(3) {
            0 => Statement::Fill { to, byte: self.operand(Type::I8, room), length, most },
            1 => Statement::Copy { to, from: self.place(Memory::Input, most, &[], room).into(), length, most },
            _ => Statement::Copy { to, from: self.writable_place(most).into(), length, most },
        }
    }

    pub(super) fn atomic(&mut self) -> Statement {
        if let Some(declared) = self.random.pick_where(&self.assignable, |declared| has_atomics(declared.ty))
            && self.random.percent(70)
        {
            return self.own_atomic(declared);
        }
        let total = self.random.below(self.program.totals.len());
        let spread = self.any_spread();
        Statement::Accumulate(total, self.any_expr(self.program.totals[total].ty, spread))
    }

    /// An atomic operation on the work-item's own memory, whose old value may go to this variable.
    fn own_atomic(&mut self, Declared { variable, ty, .. }: Declared) -> Statement {
        let suits = |op| matches!(op, AtomicOp::FAdd | AtomicOp::FSub) == ty.is_float();
        let op = self.random.pick_where(AtomicOp::ALL, suits).expect("both kinds of type have operations");
        let memories = self.atomic_memories(ty);
        let memory = self.random.pick(&memories);
        let room = Room::leaf(Spread::Divergent);
        let mut place = self.aligned_place(memory, ty.bytes(), ty.bytes(), &memories, room);
        if self.abilities.stack_atomics && self.random.percent(40) {
            let other = self.random.pick(&memories);
            place.route = self.generic_route(other, room);
        }
        let expected = if op == AtomicOp::CmpXchg && self.random.percent(50) {
            self.load_from(place.clone(), ty)
        } else {
            self.program.splat(ty, 0)
        };
        let spread = self.any_spread();
        let value = self.any_expr(ty, spread);
        let old = if self.random.percent(70) { Some(variable) } else { None };
        Statement::Atomic { op, place, value, expected, old }
    }

    fn atomic_memories(&self, ty: Type) -> Vec<Memory> {
        let mut memories = Vec::new();
        if self.abilities.local_atomics {
            memories.push(Memory::Local);
        }
        // CDNA3 9.2.2 says that global memory's `float` addition flushes denormals, and LLVM says that it does not.
        if ty.element != Scalar::Float || memories.is_empty() {
            memories.push(Memory::Output);
        }
        if self.abilities.stack_atomics {
            memories.push(Memory::Private);
        }
        memories
    }
}
