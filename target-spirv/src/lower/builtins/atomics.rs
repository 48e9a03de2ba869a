//! OpenCL's atomics, which become generic ones.
//!
//! An order or a scope that is only known at run time is taken as the strongest.

use comber_mir::IntPredicate::{Eq, Ne};
use comber_mir::{AtomicOp, G, MemFlags, MemOperand, Ordering, Scope, Type, VReg};

use super::{Lowered, Lowering};
use crate::builtins::Atomic;
use crate::info::instructions::BuildSpirv;

/// The values of OpenCL C's `memory_order`, but for the strongest.
mod memory_order {
    pub const RELAXED: u128 = 0;
    pub const CONSUME: u128 = 1;
    pub const ACQUIRE: u128 = 2;
    pub const RELEASE: u128 = 3;
    pub const ACQ_REL: u128 = 4;
}

/// The values of OpenCL C's `memory_scope`, but for the widest.
mod memory_scope {
    pub const WORK_ITEM: u128 = 0;
    pub const WORK_GROUP: u128 = 1;
    pub const DEVICE: u128 = 2;
    pub const SUB_GROUP: u128 = 4;
}

/// How an atomic is ordered.
#[derive(Clone, Copy)]
struct Order {
    ordering: Ordering,
    scope: Scope,
}

/// The order of every atomic of OpenCL 1.2.
const RELAXED: Order = Order { ordering: Ordering::Monotonic, scope: Scope::Device };

const UPDATES: MemFlags = MemFlags::LOAD.union(MemFlags::STORE);

impl Lowering<'_, '_, '_> {
    /// The ordering for a `memory_order`, which a call may leave out.
    pub(super) fn ordering(&self, order: Option<&VReg>) -> Ordering {
        match order.and_then(|&order| self.b.bits_of(order)) {
            Some(memory_order::RELAXED) => Ordering::Monotonic,
            Some(memory_order::CONSUME | memory_order::ACQUIRE) => Ordering::Acquire,
            Some(memory_order::RELEASE) => Ordering::Release,
            Some(memory_order::ACQ_REL) => Ordering::AcqRel,
            _ => Ordering::SeqCst,
        }
    }

    /// The scope for a `memory_scope`, or `otherwise` if the call leaves that out.
    pub(super) fn scope(&self, scope: Option<&VReg>, otherwise: Scope) -> Scope {
        let Some(&scope) = scope else { return otherwise };
        match self.b.bits_of(scope) {
            Some(memory_scope::WORK_ITEM) => Scope::Thread,
            Some(memory_scope::WORK_GROUP) => Scope::Workgroup,
            Some(memory_scope::DEVICE) => Scope::Device,
            Some(memory_scope::SUB_GROUP) => Scope::Subgroup,
            _ => Scope::System,
        }
    }

    /// Reads a call's last arguments, which are the order and the scope as far as it gives them.
    fn order(&self, modes: &[VReg]) -> Order {
        Order { ordering: self.ordering(modes.first()), scope: self.scope(modes.get(1), Scope::Device) }
    }

    fn plain_access(&self, flags: MemFlags, address: VReg, ty: Type) -> Option<MemOperand> {
        let pointer = self.b.ty(address);
        let size = ty.bits() / 8;
        if !pointer.is_pointer() || pointer.is_vector() || ty.is_vector() || !matches!(size, 2 | 4 | 8) {
            return None;
        }
        Some(MemOperand::new(flags, pointer.space(), size, size))
    }

    fn atomic_access(&self, flags: MemFlags, address: VReg, ty: Type, order: Order) -> Option<MemOperand> {
        let plain = self.plain_access(flags, address, ty)?;
        Some(MemOperand { ordering: order.ordering, scope: order.scope, ..plain })
    }

    pub(super) fn atomic(&mut self, atomic: Atomic, args: &[VReg]) -> Option<Lowered> {
        let (&address, rest) = args.split_first()?;
        let value = match (atomic, rest) {
            (Atomic::Initialize, &[value]) => {
                let mem = self.plain_access(MemFlags::STORE, address, self.b.ty(value))?;
                self.b.store(value, address, mem);
                return Some(Lowered::Statement);
            }
            (Atomic::Store, &[value, ref modes @ ..]) => return self.atomic_store(address, value, self.order(modes)),
            (Atomic::ClearFlag, modes) => {
                let clear = self.b.word(0);
                return self.atomic_store(address, clear, self.order(modes));
            }
            (Atomic::Load, modes) => {
                let mem = self.atomic_access(MemFlags::LOAD, address, self.ty, self.order(modes))?;
                self.b.load(self.ty, address, mem)
            }
            (Atomic::Update(op), &[value, ref modes @ ..]) => self.update(op, address, value, self.order(modes))?,
            (Atomic::RelaxedUpdate(op), &[value]) => self.update(op, address, value, RELAXED)?,
            (Atomic::RelaxedUpdate(op), []) => {
                let one = self.b.int(self.ty, 1);
                self.update(op, address, one, RELAXED)?
            }
            (Atomic::SetFlag, modes) => {
                let set = self.b.word(1);
                let old = self.update(AtomicOp::Xchg, address, set, self.order(modes))?;
                self.b.icmp_imm(Ne, old, 0)
            }
            (Atomic::RelaxedCompareExchange, &[expected, new]) => {
                self.compare_exchange([address, expected, new], RELAXED, Ordering::Monotonic)?
            }
            (Atomic::CompareExchange, &[place, new, ref modes @ ..]) => {
                self.compare_exchange_in_place([address, place, new], modes)?
            }
            _ => return None,
        };
        Some(Lowered::Value(value))
    }

    fn atomic_store(&mut self, address: VReg, value: VReg, order: Order) -> Option<Lowered> {
        let mem = self.atomic_access(MemFlags::STORE, address, self.b.ty(value), order)?;
        self.b.store(value, address, mem);
        Some(Lowered::Statement)
    }

    fn update(&mut self, op: AtomicOp, address: VReg, value: VReg, order: Order) -> Option<VReg> {
        let ty = self.b.ty(value);
        let suits_type = match op {
            AtomicOp::Xchg => true,
            AtomicOp::FAdd | AtomicOp::FSub | AtomicOp::FMin | AtomicOp::FMax => ty.is_float(),
            _ => ty.is_int(),
        };
        if !suits_type {
            return None;
        }
        let mem = self.atomic_access(UPDATES, address, ty, order)?;
        Some(self.b.access(G::AtomicRmw, ty, &[address.into(), value.into(), op.into()], mem))
    }

    fn compare_exchange(&mut self, args: [VReg; 3], on_success: Order, on_failure: Ordering) -> Option<VReg> {
        let [address, expected, new] = args;
        let ty = self.b.ty(expected);
        if !ty.is_int() || ty != self.b.ty(new) {
            return None;
        }
        let mut mem = self.atomic_access(UPDATES, address, ty, on_success)?;
        mem.failure_ordering = on_failure;
        Some(self.b.access(G::CmpXchg, ty, &[address.into(), expected.into(), new.into()], mem))
    }

    /// Lowers C11's form, whose expected value is at `place`, where what was found replaces it. Its `modes` are the
    /// orders for success and for failure, and the scope.
    fn compare_exchange_in_place(&mut self, [address, place, new]: [VReg; 3], modes: &[VReg]) -> Option<VReg> {
        let ty = Type::int(self.b.ty(new).bits());
        let load = self.plain_access(MemFlags::LOAD, place, ty)?;
        let store = self.plain_access(MemFlags::STORE, place, ty)?;
        let on_success =
            Order { ordering: self.ordering(modes.first()), scope: self.scope(modes.get(2), Scope::Device) };
        let on_failure = self.ordering(modes.get(1));

        let expected = self.b.load(ty, place, load);
        let new = self.b.bitcast(ty, new);
        let found = self.compare_exchange([address, expected, new], on_success, on_failure)?;
        self.b.store(found, place, store);
        Some(self.b.icmp(Eq, found, expected))
    }
}
