//! Prints addresses and the accesses to them.

use super::amdgpu::GLOBAL_POINTER;
use super::platform::Ordering;
use super::{Pointer, Printer, Value};
use crate::evaluate::operand;
use crate::operation::{AtomicOp, Guard};
use crate::program::{BASE_ALIGN, Expr, Memory, Place, Route, SLICE_BYTES, SOURCE_STRIDE, TOTAL_BYTES};
use crate::types::Type;

/// What an atomic may say of its memory. Each lets some processors use an instruction in place of a loop.
const ATOMIC_HINTS: [&str; 3] = ["", ", !amdgpu.no.fine.grained.memory !{}", ", !amdgpu.no.remote.memory !{}"];

fn volatile(place: &Place) -> &'static str {
    if place.volatile { " volatile" } else { "" }
}

fn is_generic(place: &Place) -> bool {
    matches!(place.route, Route::Generic { .. })
}

/// The instruction that fills a work-item's part of a memory from the input.
pub(super) fn fill_slice(to: &Pointer, from: &Pointer) -> String {
    let to = format!("{} align {BASE_ALIGN} {}", to.ty, to.name);
    let from = format!("{} align {SOURCE_STRIDE} {}", from.ty, from.name);
    format!("call void @llvm.memcpy({to}, {from}, i32 {SLICE_BYTES}, i1 false)")
}

impl Printer<'_> {
    /// One of a place's operands, brought below a limit if it ever reaches that.
    fn below(&mut self, place: &Place, operand: usize, value: &Expr, limit: usize) -> Value {
        let value = self.expr(value);
        if self.facts[place.node].needs_guard(operand) { self.guard(Guard::Below(limit), &value, None) } else { value }
    }

    fn align(&self, place: &Place) -> usize {
        let bits = self.facts[place.node].address_bits | place.align | BASE_ALIGN;
        1 << bits.trailing_zeros()
    }

    /// A pointer into a memory that the prologue defines, or that is a parameter or a global variable.
    pub(super) fn named(&self, memory: Memory, name: &str) -> Pointer {
        Pointer { ty: self.pointer_type(memory), name: name.into() }
    }

    /// The address `base + index * stride`. The index comes with its type.
    fn offset(&mut self, flags: &str, base: &Pointer, stride: usize, index: &str) -> Pointer {
        self.emit_pointer(base.ty, format_args!("getelementptr{flags} [{stride} x i8], {base}, {index}"))
    }

    /// The start of a work-item's part of a memory. Without an `owner`, it is the work-item's own.
    fn base(&mut self, memory: Memory, owner: Option<&Value>) -> Pointer {
        self.used.insert(memory);
        match memory {
            Memory::Input => self.named(memory, "%input"),
            Memory::Private => self.named(memory, "%private"),
            Memory::Array(array) => self.named(memory, &format!("%array{array}")),
            Memory::Constant => self.named(memory, &format!("@{}.constant", self.name)),
            Memory::Output => self.shared_base(memory, "output", self.program.output_bytes, owner),
            Memory::Local => self.shared_base(memory, "local", SLICE_BYTES, owner),
        }
    }

    /// As [`Self::base`], in a memory where the work-items' parts of `slice` bytes lie side by side.
    fn shared_base(&mut self, memory: Memory, name: &str, slice: usize, owner: Option<&Value>) -> Pointer {
        let Some(owner) = owner else { return self.named(memory, &format!("%own.{name}")) };
        let group = self.named(memory, &format!("%group.{name}"));
        self.offset(" inbounds", &group, slice, &owner.to_string())
    }

    fn generic_base(&mut self, mut memory: Memory, owner: Option<&Value>) -> Pointer {
        // SPIR-V's generic pointers do not reach constants, but the input starts with the same bytes.
        if memory == Memory::Constant && self.processor().is_none() {
            memory = Memory::Input;
        }
        let base = self.base(memory, owner);
        let generic = self.generic_pointer();
        self.emit_pointer(generic, format_args!("addrspacecast {base} to {generic}"))
    }

    /// Chooses between two pointers as `select` does, but with a branch and a phi.
    fn choose_by_phi(&mut self, condition: &Value, then: &Pointer, otherwise: &Pointer) -> Pointer {
        let before = self.current;
        let detour = self.new_label();
        let join = self.new_label();
        self.branch(condition, detour, join);
        self.enter(detour);
        self.goto(join);
        self.enter(join);
        let incomings = format!("[ {}, %b{detour} ], [ {}, %b{before} ]", then.name, otherwise.name);
        self.emit_pointer(then.ty, format_args!("phi {} {incomings}", then.ty))
    }

    /// The start of the part that a place is in, as the kind of pointer that its route asks for.
    fn start(&mut self, place: &Place, owner: Option<&Value>) -> Pointer {
        match (&place.route, place.memory) {
            (Route::Generic { condition, other, by_phi }, usual) => {
                let condition = self.expr(condition);
                let other = self.generic_base(*other, owner);
                let usual = self.generic_base(usual, owner);
                if *by_phi {
                    self.choose_by_phi(&condition, &other, &usual)
                } else {
                    self.emit_pointer(usual.ty, format_args!("select {condition}, {other}, {usual}"))
                }
            }
            (Route::Buffer { is_own: false }, Memory::Output) => {
                let group = self.buffer(&Pointer { ty: GLOBAL_POINTER, name: "%group.output".into() });
                let owner = owner.map_or("i32 %item".to_owned(), Value::to_string);
                self.offset(" inbounds", &group, self.program.output_bytes, &owner)
            }
            (Route::Buffer { .. }, memory @ (Memory::Input | Memory::Output)) => {
                let base = self.base(memory, owner);
                self.buffer(&base)
            }
            (_, memory) => self.base(memory, owner),
        }
    }

    fn address(&mut self, place: &Place) -> Pointer {
        let owner = place.owner.as_ref().map(|owner| self.below(place, operand::OWNER, owner, self.program.group_size));
        let mut address = self.start(place, owner.as_ref());
        let flags = if place.detour == 0 { " inbounds" } else { "" };
        if place.detour != 0 {
            address = self.offset(flags, &address, 1, &format!("i32 {}", place.detour));
        }
        if !place.index.is_constant(0) {
            let index = self.below(place, operand::INDEX, &place.index, place.count);
            address = self.offset(flags, &address, place.stride, &index.to_string());
        }
        let rest = place.offset as i64 - i64::from(place.detour);
        if rest != 0 {
            address = self.offset(flags, &address, 1, &format!("i32 {rest}"));
        }
        address
    }

    pub(super) fn load(&mut self, place: &Place, ty: Type) -> Value {
        let address = self.address(place);
        self.emit(ty, format_args!("load{} {ty}, {address}, align {}", volatile(place), self.align(place)))
    }

    pub(super) fn store(&mut self, place: &Place, value: &Expr) {
        let mut value = self.expr(value);
        if self.facts[place.node].needs_guard(operand::CONTENT) {
            value = self.guard(Guard::Number, &value, None);
        }
        let stored = self.cast("zext", &value, value.ty.stored());
        let address = self.address(place);
        self.line(format_args!("store{} {stored}, {address}, align {}", volatile(place), self.align(place)));
    }

    /// A pointer as an argument that states its alignment.
    fn block_address(&mut self, place: &Place) -> String {
        let address = self.address(place);
        format!("{} align {} {}", address.ty, self.align(place), address.name)
    }

    pub(super) fn copy(&mut self, to: &Place, from: &Place, length: &Expr, most: usize) {
        let may_overlap = to.memory == from.memory || is_generic(to) || is_generic(from);
        let name = if may_overlap { "memmove" } else { "memcpy" };
        let length = self.below(to, operand::CONTENT, length, most + 1);
        let to = self.block_address(to);
        let from = self.block_address(from);
        self.line(format_args!("call void @llvm.{name}({to}, {from}, {length}, i1 false)"));
    }

    pub(super) fn fill(&mut self, to: &Place, byte: &Expr, length: &Expr, most: usize) {
        let length = self.below(to, operand::CONTENT, length, most + 1);
        let byte = self.expr(byte);
        let to = self.block_address(to);
        self.line(format_args!("call void @llvm.memset({to}, {byte}, {length}, i1 false)"));
    }

    pub(super) fn start_lifetime(&mut self, array: usize) {
        let object = self.base(Memory::Array(array), None);
        self.line(format_args!("call void @llvm.lifetime.start({object})"));
        let input = self.base(Memory::Input, None);
        let source = self.offset(" inbounds", &input, 1, &format!("i32 {}", self.program.arrays[array].source));
        self.line(format_args!("{}", fill_slice(&object, &source)));
    }

    pub(super) fn end_lifetime(&mut self, array: usize) {
        let object = self.base(Memory::Array(array), None);
        self.line(format_args!("call void @llvm.lifetime.end({object})"));
    }

    /// Gives the value that was in memory before.
    pub(super) fn atomic(&mut self, op: AtomicOp, place: &Place, value: &Expr, expected: &Expr) -> Value {
        let ty = value.ty;
        let value = self.expr(value);
        let address = self.address(place);
        let ordering = self.ordering(Ordering::ALL[place.node % Ordering::ALL.len()]);
        if op == AtomicOp::CmpXchg {
            let expected = self.expr(expected);
            let pair = self.define(format_args!("cmpxchg {address}, {expected}, {value} {ordering} monotonic"));
            return self.emit(ty, format_args!("extractvalue {{ {ty}, i1 }} {pair}, 0"));
        }
        let hint = ATOMIC_HINTS[place.node / Ordering::ALL.len() % ATOMIC_HINTS.len()];
        let old = self.emit(ty, format_args!("atomicrmw {} {address}, {value} {ordering}{hint}", op.name()));
        if self.facts[place.node].needs_guard(operand::CONTENT) {
            let new = self.emit(ty, format_args!("load {ty}, {address}"));
            let number = self.guard(Guard::Number, &new, None);
            self.line(format_args!("store {number}, {address}"));
        }
        old
    }

    pub(super) fn accumulate(&mut self, total: usize, value: &Expr) {
        let op = self.program.totals[total].op.name();
        let value = self.expr(value);
        let totals = self.named(Memory::Output, "%totals");
        let address = self.offset(" inbounds", &totals, TOTAL_BYTES, &format!("i32 {total}"));
        let ordering = self.ordering(Ordering::RelaxedInDevice);
        // Without the hint llc makes a loop that starts from a scalar load, which the simulator takes for a stale one.
        let hint = "!amdgpu.no.fine.grained.memory !{}";
        self.define(format_args!("atomicrmw {op} {address}, {value} {ordering}, {hint}"));
    }
}
