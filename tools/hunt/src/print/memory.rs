//! Prints addresses and the accesses to them.

use super::amdgpu::{BUFFER_POINTER, GLOBAL_POINTER};
use super::{Printer, Value};
use crate::evaluate::operand;
use crate::operation::{AtomicOp, Guard};
use crate::program::{Expr, ExprKind, Memory, Place, Route, SLICE_BYTES};
use crate::types::Type;

/// Every memory, and every work-item's part of one, is aligned to this.
const BASE_ALIGN: usize = 16;

fn volatile(place: &Place) -> &'static str {
    if place.volatile { " volatile" } else { "" }
}

impl Printer<'_> {
    fn below(&mut self, place: &Place, operand: usize, value: &Expr, limit: usize) -> Value {
        let value = self.expr(value);
        if self.facts[place.node].needs_guard(operand) { self.guard(Guard::Below(limit), &value, None) } else { value }
    }

    fn align(&self, place: &Place) -> usize {
        1 << (self.facts[place.node].address_bits | place.align | BASE_ALIGN).trailing_zeros()
    }

    /// The start of a work-item's part of a memory, with its type.
    fn base(&mut self, memory: Memory, owner: Option<&Value>) -> String {
        self.used.push(memory);
        let pointer = self.pointer_type(memory);
        let (name, slice) = match memory {
            Memory::Input => return format!("{pointer} %input"),
            Memory::Private => return format!("{pointer} %private"),
            Memory::Constant => return format!("{pointer} @{}.constant", self.name),
            Memory::Output => ("output", self.program.output_bytes),
            Memory::Local => ("local", SLICE_BYTES),
        };
        let Some(owner) = owner else { return format!("{pointer} %own.{name}") };
        let start =
            self.define(format_args!("getelementptr inbounds [{slice} x i8], {pointer} %group.{name}, {owner}"));
        format!("{pointer} {start}")
    }

    /// The type of the pointer to a place, and the start of the memory that it is in.
    fn start(&mut self, place: &Place, owner: Option<Value>) -> (&'static str, String) {
        match (&place.route, place.memory) {
            (Route::Generic { condition, other, by_phi }, usual) => {
                let (condition, generic) = (self.expr(condition), self.generic_pointer());
                let [other, usual] = [*other, usual].map(|memory| {
                    // SPIR-V's generic pointers do not reach constants, but the input starts with the same bytes.
                    let memory = if memory == Memory::Constant && !self.is_amdgpu() { Memory::Input } else { memory };
                    let base = self.base(memory, owner.as_ref());
                    self.define(format_args!("addrspacecast {base} to {generic}"))
                });
                let chosen = if *by_phi {
                    let (before, [detour, join]) = (self.current, [self.new_label(), self.new_label()]);
                    self.branch(&condition, detour, join);
                    self.enter(detour, &[]);
                    self.goto(join);
                    self.enter(join, &[]);
                    self.define(format_args!("phi {generic} [ {other}, %b{detour} ], [ {usual}, %b{before} ]"))
                } else {
                    self.define(format_args!("select {condition}, {generic} {other}, {generic} {usual}"))
                };
                (generic, format!("{generic} {chosen}"))
            }
            (Route::Buffer { is_own: false }, Memory::Output) => {
                let (group, slice) =
                    (self.buffer(&format!("{GLOBAL_POINTER} %group.output")), self.program.output_bytes);
                let owner = owner.as_ref().map_or("%item", |owner| &owner.name);
                let own = self.define(format_args!("getelementptr inbounds [{slice} x i8], {group}, i32 {owner}"));
                (BUFFER_POINTER, format!("{BUFFER_POINTER} {own}"))
            }
            (Route::Buffer { .. }, memory @ (Memory::Input | Memory::Output)) => {
                let base = self.base(memory, owner.as_ref());
                (BUFFER_POINTER, self.buffer(&base))
            }
            (_, memory) => (self.pointer_type(memory), self.base(memory, owner.as_ref())),
        }
    }

    /// A pointer, with its type.
    fn address(&mut self, place: &Place) -> String {
        let owner = place.owner.as_ref().map(|owner| self.below(place, operand::OWNER, owner, self.program.group_size));
        let (pointer, mut address) = self.start(place, owner);
        let is_indexed = !matches!(&place.index.kind, ExprKind::Constant(index) if index == &[0]);
        let index = is_indexed.then(|| self.below(place, operand::INDEX, &place.index, place.count));
        let flags = if place.detour == 0 { " inbounds" } else { "" };
        let bytes = |count: i64| (count != 0).then(|| (1, format!("i32 {count}")));
        let index = index.map(|index| (place.stride, index.to_string()));
        let steps = [bytes(place.detour.into()), index, bytes(place.offset as i64 - i64::from(place.detour))];
        for (stride, index) in steps.into_iter().flatten() {
            let next = self.define(format_args!("getelementptr{flags} [{stride} x i8], {address}, {index}"));
            address = format!("{pointer} {next}");
        }
        address
    }

    pub(super) fn load(&mut self, place: &Place, ty: Type) -> Value {
        let (address, align) = (self.address(place), self.align(place));
        self.emit(ty, format_args!("load{} {ty}, {address}, align {align}", volatile(place)))
    }

    pub(super) fn store(&mut self, place: &Place, value: &Expr) {
        let mut value = self.expr(value);
        if self.facts[place.node].needs_guard(operand::CONTENT) {
            value = self.guard(Guard::Number, &value, None);
        }
        let (value, address) = (self.cast("zext", &value, value.ty.stored()), self.address(place));
        self.line(format_args!("store{} {value}, {address}, align {}", volatile(place), self.align(place)));
    }

    /// A pointer as an argument that states its alignment.
    fn block_address(&mut self, place: &Place) -> String {
        let address = self.address(place);
        let (ty, name) = address.rsplit_once(' ').expect("an address has a type");
        format!("{ty} align {} {name}", self.align(place))
    }

    pub(super) fn copy(&mut self, to: &Place, from: &Place, length: &Expr, most: usize) {
        let is_disjoint =
            to.memory != from.memory && ![to, from].iter().any(|place| matches!(place.route, Route::Generic { .. }));
        let name = if is_disjoint { "memcpy" } else { "memmove" };
        let length = self.below(to, operand::CONTENT, length, most + 1);
        let (to, from) = (self.block_address(to), self.block_address(from));
        self.line(format_args!("call void @llvm.{name}({to}, {from}, {length}, i1 false)"));
    }

    pub(super) fn fill(&mut self, to: &Place, byte: &Expr, length: &Expr, most: usize) {
        let length = self.below(to, operand::CONTENT, length, most + 1);
        let (byte, to) = (self.expr(byte), self.block_address(to));
        self.line(format_args!("call void @llvm.memset({to}, {byte}, {length}, i1 false)"));
    }

    pub(super) fn atomic(&mut self, op: AtomicOp, place: &Place, value: &Expr, expected: &Expr) -> Value {
        let (ty, value, address) = (value.ty, self.expr(value), self.address(place));
        let ordering = self.ordering(place.node);
        if op == AtomicOp::CmpXchg {
            let expected = self.expr(expected);
            let pair = self.define(format_args!("cmpxchg {address}, {expected}, {value} {ordering} monotonic"));
            return self.emit(ty, format_args!("extractvalue {{ {ty}, i1 }} {pair}, 0"));
        }
        let old = self.emit(ty, format_args!("atomicrmw {} {address}, {value} {ordering}", op.name()));
        if self.facts[place.node].needs_guard(operand::CONTENT) {
            let new = self.emit(ty, format_args!("load {ty}, {address}"));
            let number = self.guard(Guard::Number, &new, None);
            self.line(format_args!("store {number}, {address}"));
        }
        old
    }

    pub(super) fn accumulate(&mut self, total: usize, value: &Expr) {
        let (op, value) = (self.program.totals[total].0.name(), self.expr(value));
        let global = self.pointer_type(Memory::Output);
        let address = self.define(format_args!("getelementptr inbounds i64, {global} %totals, i32 {total}"));
        // Without the hint llc makes a loop that starts from a scalar load, which the simulator takes for a stale one.
        let (ordering, hint) = (self.ordering(0), "!amdgpu.no.fine.grained.memory !{}");
        self.define(format_args!("atomicrmw {op} {global} {address}, {value} {ordering}, {hint}"));
    }
}
