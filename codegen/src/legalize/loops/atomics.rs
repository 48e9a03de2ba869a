//! The atomics that have no instruction.

use comber_mir::IntPredicate::{Eq, Ne, Uge};
use comber_mir::{AtomicOp, G, MemFlags, MemOperand, Operand, Ordering, Type, VReg};

use super::Expander;

pub(super) fn atomic_op(args: &[Operand]) -> AtomicOp {
    if let Some(&Operand::AtomicOp(operation)) = args.last() { operation } else { AtomicOp::Xchg }
}

impl Expander<'_, '_, '_> {
    /// A compare-exchange loop on the word that holds the value; or a load and a store, if the memory is private.
    pub(super) fn atomic(&mut self, args: &[VReg], mem: MemOperand, is_private: bool) -> VReg {
        let (mut address, ty) = (args[0], self.b.ty(args[1]));
        let (operation, is_exchange) = (atomic_op(self.b[self.inst].args()), self.b[self.inst].opcode == G::CmpXchg);
        let update = |this: &mut Self, old: VReg| match is_exchange {
            true => {
                let matches = this.b.icmp(Eq, old, args[1]);
                this.b.select(matches, args[2], old)
            }
            false => this.apply(operation, old, args[1]),
        };
        let plain = |flags, size| MemOperand::new(flags | mem.flags & MemFlags::VOLATILE, mem.space, size, size);
        if is_private {
            let old = self.b.load(ty, address, plain(MemFlags::LOAD, mem.size));
            let new = update(self, old);
            self.b.store(new, address, plain(MemFlags::STORE, mem.size));
            return old;
        }

        let (size, bits) = (mem.size.max(4), Type::int(ty.bits()));
        let word = Type::int(8 * size);
        let mut shift = self.b.int(word, 0);
        if mem.size < 4 && mem.align < 4 {
            let low = self.b.cast(G::PtrToInt, Type::I32, address);
            let (byte, offset_type) = (self.b.binary_imm(G::And, low, 3), self.info.layout.offset_type(mem.space));
            let (back, zero) = (self.b.resize(G::ZExt, offset_type, byte), self.b.int(offset_type, 0));
            let back = self.b.binary(G::Sub, zero, back);
            (address, shift) = (self.b.binary(G::PtrAdd, address, back), self.b.binary_imm(G::Shl, byte, 3));
        }
        let field = |this: &mut Self, whole: VReg| {
            let shifted = this.b.binary(G::LShr, whole, shift);
            let field = this.b.resize(G::ZExt, bits, shifted);
            if ty.is_pointer() { this.b.cast(G::IntToPtr, ty, field) } else { this.b.bitcast(ty, field) }
        };
        let guess = self.b.load(word, address, plain(MemFlags::LOAD, size));
        let [seen] = self.repeat([guess], |this, [expected]| {
            let old = field(this, expected);
            let new = update(this, old);
            let new = if ty.is_pointer() { this.b.cast(G::PtrToInt, bits, new) } else { this.b.bitcast(bits, new) };
            let (mut new, b) = (this.b.resize(G::ZExt, word, new), &mut this.b);
            if bits != word {
                let mask = b.bits(word, bits.element_mask());
                let (mask, placed) = (b.binary(G::Shl, mask, shift), b.binary(G::Shl, new, shift));
                let others = b.binary_imm(G::Xor, mask, -1);
                let others = b.binary(G::And, expected, others);
                new = b.binary(G::Or, others, placed);
            }
            let failure_ordering = if is_exchange { mem.failure_ordering } else { Ordering::Monotonic };
            let mem = MemOperand { size, align: size, failure_ordering, ..mem };
            let seen = b.access(G::CmpXchg, word, &[address.into(), expected.into(), new.into()], mem);
            (b.icmp(Ne, seen, expected), [seen])
        });
        field(self, seen)
    }

    fn apply(&mut self, operation: AtomicOp, old: VReg, value: VReg) -> VReg {
        let (ty, b) = (self.b.ty(old), &mut self.b);
        let opcode = match operation {
            AtomicOp::Xchg => return value,
            AtomicOp::Nand => {
                let both = b.binary(G::And, old, value);
                return b.binary_imm(G::Xor, both, -1);
            }
            AtomicOp::UIncWrap => {
                let (wraps, next, zero) = (b.icmp(Uge, old, value), b.binary_imm(G::Add, old, 1), b.int(ty, 0));
                return b.select(wraps, zero, next);
            }
            AtomicOp::UDecWrap => {
                let next = b.binary_imm(G::Add, old, -1);
                return b.binary(G::UMin, next, value);
            }
            AtomicOp::USubCond => {
                let (fits, next) = (b.icmp(Uge, old, value), b.binary(G::Sub, old, value));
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
}
