//! The atomics that have no instruction.

use comber_mir::IntPredicate::{Eq, Ne, Uge};
use comber_mir::{AtomicOp, Builder, G, MemFlags, MemOperand, Operand, Ordering, Type, VReg};

use super::{Expander, Iteration};
use crate::legalize::WORD_BYTES;

pub(super) fn atomic_op(args: &[Operand]) -> AtomicOp {
    if let Some(&Operand::AtomicOp(operation)) = args.last() { operation } else { AtomicOp::Xchg }
}

/// A naturally aligned access that is not atomic, to the memory of `atomic`.
fn plain_access(atomic: MemOperand, direction: MemFlags, size: u32) -> MemOperand {
    MemOperand::new(direction | (atomic.flags & MemFlags::VOLATILE), atomic.space, size, size)
}

/// Where a value lies in the integer that a compare-exchange works on, which has at least 32 bits.
#[derive(Clone, Copy)]
struct Field {
    ty: Type,
    /// The address of the whole integer.
    address: VReg,
    /// How many bits up the value starts. This has the type of the whole.
    shift: VReg,
}

impl Field {
    fn extract(self, b: &mut Builder, whole: VReg) -> VReg {
        let shifted = b.binary(G::LShr, whole, self.shift);
        let bits = b.resize(G::ZExt, Type::int(self.ty.bits()), shifted);
        if self.ty.is_pointer() { b.cast(G::IntToPtr, self.ty, bits) } else { b.bitcast(self.ty, bits) }
    }

    fn replace(self, b: &mut Builder, whole: VReg, value: VReg) -> VReg {
        let whole_type = b.ty(whole);
        let integer = Type::int(self.ty.bits());
        let bits = if self.ty.is_pointer() { b.cast(G::PtrToInt, integer, value) } else { b.bitcast(integer, value) };
        if integer == whole_type {
            return bits;
        }
        let bits = b.resize(G::ZExt, whole_type, bits);
        let mask = b.bits(whole_type, integer.element_mask());
        let mask = b.binary(G::Shl, mask, self.shift);
        let placed = b.binary(G::Shl, bits, self.shift);
        let others = b.binary_imm(G::Xor, mask, -1);
        let others = b.binary(G::And, whole, others);
        b.binary(G::Or, others, placed)
    }
}

impl Expander<'_, '_, '_> {
    /// An atomic on memory that no other thread can reach is a load and a store.
    pub(super) fn private_atomic(&mut self, args: &[VReg], mem: MemOperand) -> VReg {
        let address = args[0];
        let ty = self.b.ty(args[1]);
        let old = self.b.load(ty, address, plain_access(mem, MemFlags::LOAD, mem.size));
        let new = self.updated(old, args);
        self.b.store(new, address, plain_access(mem, MemFlags::STORE, mem.size));
        old
    }

    /// A compare-exchange loop on the word that holds the value.
    pub(super) fn atomic_loop(&mut self, args: &[VReg], mem: MemOperand) -> VReg {
        let size = mem.size.max(WORD_BYTES);
        let whole_type = Type::int(8 * size);
        let field = self.locate(args[0], self.b.ty(args[1]), whole_type, mem);
        let is_exchange = self.b[self.inst].opcode == G::CmpXchg;
        let failure_ordering = if is_exchange { mem.failure_ordering } else { Ordering::Monotonic };
        let exchange = MemOperand { size, align: size, failure_ordering, ..mem };

        let guess = self.b.load(whole_type, field.address, plain_access(mem, MemFlags::LOAD, size));
        let [seen] = self.repeat([guess], |this, [expected]| {
            let old = field.extract(&mut this.b, expected);
            let new = this.updated(old, args);
            let replacement = field.replace(&mut this.b, expected, new);
            let operands = [field.address.into(), expected.into(), replacement.into()];
            let seen = this.b.access(G::CmpXchg, whole_type, &operands, exchange);
            Iteration { goes_on: this.b.icmp(Ne, seen, expected), state: [seen] }
        });
        field.extract(&mut self.b, seen)
    }

    /// Finds the aligned `whole_type` that holds the `ty` at `address`.
    fn locate(&mut self, address: VReg, ty: Type, whole_type: Type, mem: MemOperand) -> Field {
        let b = &mut self.b;
        let no_shift = b.int(whole_type, 0);
        if mem.size >= WORD_BYTES || mem.align >= WORD_BYTES {
            return Field { ty, address, shift: no_shift };
        }
        let offset_type = self.info.layout.offset_type(mem.space);
        let low = b.cast(G::PtrToInt, Type::I32, address);
        let byte = b.binary_imm(G::And, low, (WORD_BYTES - 1).into());
        let distance = b.resize(G::ZExt, offset_type, byte);
        let zero = b.int(offset_type, 0);
        let back = b.binary(G::Sub, zero, distance);
        let address = b.binary(G::PtrAdd, address, back);
        let shift = b.binary_imm(G::Shl, byte, u8::BITS.ilog2().into());
        Field { ty, address, shift }
    }

    /// What the atomic that is being expanded leaves in memory that held `old`.
    fn updated(&mut self, old: VReg, args: &[VReg]) -> VReg {
        let b = &mut self.b;
        if b[self.inst].opcode == G::CmpXchg {
            let matches = b.icmp(Eq, old, args[1]);
            return b.select(matches, args[2], old);
        }
        let operation = atomic_op(b[self.inst].args());
        apply(b, operation, old, args[1])
    }
}

fn apply(b: &mut Builder, operation: AtomicOp, old: VReg, value: VReg) -> VReg {
    let ty = b.ty(old);
    let opcode = match operation {
        AtomicOp::Xchg => return value,
        AtomicOp::Nand => {
            let both = b.binary(G::And, old, value);
            return b.binary_imm(G::Xor, both, -1);
        }
        AtomicOp::UIncWrap => {
            let wraps = b.icmp(Uge, old, value);
            let next = b.binary_imm(G::Add, old, 1);
            let zero = b.int(ty, 0);
            return b.select(wraps, zero, next);
        }
        AtomicOp::UDecWrap => {
            let next = b.binary_imm(G::Add, old, -1);
            return b.binary(G::UMin, next, value);
        }
        AtomicOp::USubCond => {
            let fits = b.icmp(Uge, old, value);
            let next = b.binary(G::Sub, old, value);
            return b.select(fits, next, old);
        }
        AtomicOp::Add => G::Add,
        AtomicOp::Sub => G::Sub,
        AtomicOp::And => G::And,
        AtomicOp::Or => G::Or,
        AtomicOp::Xor => G::Xor,
        AtomicOp::Max => G::SMax,
        AtomicOp::Min => G::SMin,
        AtomicOp::UMax => G::UMax,
        AtomicOp::UMin => G::UMin,
        AtomicOp::FAdd => G::FAdd,
        AtomicOp::FSub => G::FSub,
        AtomicOp::FMax => G::FMaxNum,
        AtomicOp::FMin => G::FMinNum,
        AtomicOp::FMaximum => G::FMaximum,
        AtomicOp::FMinimum => G::FMinimum,
        AtomicOp::USubSat => G::USubSat,
    };
    b.binary(opcode, old, value)
}
