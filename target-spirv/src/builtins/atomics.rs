//! OpenCL's atomics, fences and barriers.
//!
//! Atomics become generic ones. An order or a scope that is only known at run time is taken as the strongest.

use comber_mir::IntPredicate::{Eq, Ne};
use comber_mir::{AtomicOp, G, MemFlags, MemOperand, Operand, Ordering, Scope, Type, VReg};
use spirv::{MemorySemantics, Op};

use super::{Atomic, Lowering};
use crate::instructions::BuildSpirv;
use crate::select::{ordering_semantics, scope_id};

/// By their bits in a `cl_mem_fence_flags`.
const FENCED_MEMORIES: [MemorySemantics; 3] =
    [MemorySemantics::WORKGROUP_MEMORY, MemorySemantics::CROSS_WORKGROUP_MEMORY, MemorySemantics::IMAGE_MEMORY];

impl Lowering<'_, '_, '_> {
    /// A `memory_order`.
    fn ordering(&self, order: Option<&VReg>) -> Ordering {
        match order.and_then(|&order| self.b.bits_of(order)) {
            Some(0) => Ordering::Monotonic,
            Some(1 | 2) => Ordering::Acquire,
            Some(3) => Ordering::Release,
            Some(4) => Ordering::AcqRel,
            _ => Ordering::SeqCst,
        }
    }

    /// A `memory_scope`.
    fn scope(&self, scope: Option<&VReg>, otherwise: Scope) -> Scope {
        match scope.map(|&scope| self.b.bits_of(scope)) {
            None => otherwise,
            Some(Some(0)) => Scope::Thread,
            Some(Some(1)) => Scope::Workgroup,
            Some(Some(2)) => Scope::Device,
            Some(Some(4)) => Scope::Subgroup,
            Some(_) => Scope::System,
        }
    }

    fn plain_access(&self, flags: MemFlags, address: VReg, ty: Type) -> Option<MemOperand> {
        let (pointer, size) = (self.b.ty(address), ty.bits() / 8);
        let fits = pointer.is_pointer() && !pointer.is_vector() && !ty.is_vector() && matches!(size, 2 | 4 | 8);
        fits.then(|| MemOperand::new(flags, pointer.space(), size, size))
    }

    /// `modes` holds the order and the scope, as far as the call gives them.
    fn atomic_access(&self, flags: MemFlags, address: VReg, ty: Type, modes: &[VReg]) -> Option<MemOperand> {
        let (ordering, scope) = (self.ordering(modes.first()), self.scope(modes.get(1), Scope::Device));
        Some(MemOperand { ordering, scope, ..self.plain_access(flags, address, ty)? })
    }

    pub(super) fn atomic(&mut self, atomic: Atomic, args: &[VReg]) -> Option<()> {
        let (ty, relaxed) = (self.ty, [self.b.word(0)]);
        let value = match (atomic, args) {
            (Atomic::Initialize, &[address, value]) => {
                let mem = self.plain_access(MemFlags::STORE, address, self.b.ty(value))?;
                self.b.store(value, address, mem);
                return Some(());
            }
            (Atomic::Store, &[address, value, ref modes @ ..]) => return self.atomic_store(address, value, modes),
            (Atomic::ClearFlag, &[address, ref modes @ ..]) => {
                let clear = self.b.word(0);
                return self.atomic_store(address, clear, modes);
            }
            (Atomic::Load, &[address, ref modes @ ..]) => {
                let mem = self.atomic_access(MemFlags::LOAD, address, ty, modes)?;
                self.b.load(ty, address, mem)
            }
            (Atomic::Update(op), &[address, value, ref modes @ ..]) => self.update(op, address, value, modes)?,
            (Atomic::RelaxedUpdate(op), &[address, value]) => self.update(op, address, value, &relaxed)?,
            (Atomic::RelaxedUpdate(op), &[address]) => {
                let one = self.b.int(ty, 1);
                self.update(op, address, one, &relaxed)?
            }
            (Atomic::SetFlag, &[address, ref modes @ ..]) => {
                let set = self.b.word(1);
                let old = self.update(AtomicOp::Xchg, address, set, modes)?;
                self.b.icmp_imm(Ne, old, 0)
            }
            (Atomic::RelaxedCompareExchange, &[address, expected, new]) => {
                self.compare_exchange([address, expected, new], &relaxed, Ordering::Monotonic)?
            }
            (Atomic::CompareExchange, &[address, expected, new, ref modes @ ..]) => {
                self.compare_exchange_in_place([address, expected, new], modes)?
            }
            _ => return None,
        };
        self.gives(value)
    }

    fn atomic_store(&mut self, address: VReg, value: VReg, modes: &[VReg]) -> Option<()> {
        let mem = self.atomic_access(MemFlags::STORE, address, self.b.ty(value), modes)?;
        self.b.store(value, address, mem);
        Some(())
    }

    fn update(&mut self, op: AtomicOp, address: VReg, value: VReg, modes: &[VReg]) -> Option<VReg> {
        let (ty, takes_floats) =
            (self.b.ty(value), matches!(op, AtomicOp::FAdd | AtomicOp::FSub | AtomicOp::FMin | AtomicOp::FMax));
        (op == AtomicOp::Xchg || if takes_floats { ty.is_float() } else { ty.is_int() }).then_some(())?;
        let mem = self.atomic_access(MemFlags::LOAD | MemFlags::STORE, address, ty, modes)?;
        Some(self.b.access(G::AtomicRmw, ty, &[address.into(), value.into(), op.into()], mem))
    }

    fn compare_exchange(&mut self, args: [VReg; 3], modes: &[VReg], failure_ordering: Ordering) -> Option<VReg> {
        let ty = Some(self.b.ty(args[1])).filter(|&ty| ty.is_int() && ty == self.b.ty(args[2]))?;
        let mem = MemOperand {
            failure_ordering,
            ..self.atomic_access(MemFlags::LOAD | MemFlags::STORE, args[0], ty, modes)?
        };
        Some(self.b.access(G::CmpXchg, ty, &args.map(Operand::from), mem))
    }

    /// C11's form: the expected value is in memory, where what was found replaces it.
    fn compare_exchange_in_place(&mut self, [address, place, new]: [VReg; 3], modes: &[VReg]) -> Option<VReg> {
        let ty = Type::int(self.b.ty(new).bits());
        let [load, store] = [MemFlags::LOAD, MemFlags::STORE].map(|flags| self.plain_access(flags, place, ty));
        let (expected, new) = (self.b.load(ty, place, load?), self.b.bitcast(ty, new));
        let success: smallvec::SmallVec<[VReg; 2]> = modes.iter().copied().step_by(2).collect();
        let found = self.compare_exchange([address, expected, new], &success, self.ordering(modes.get(1)))?;
        self.b.store(found, place, store?);
        Some(self.b.icmp(Eq, found, expected))
    }

    fn fence_semantics(&mut self, flags: Option<&VReg>, ordering: Ordering) -> Operand {
        let flags = flags.map_or(1, |&flags| self.b.bits_of(flags).unwrap_or(u128::MAX));
        let memories = FENCED_MEMORIES.iter().zip(0..).filter(|(_, bit)| flags >> bit & 1 == 1);
        let semantics = memories.fold(ordering_semantics(self.cx.target, ordering), |all, (&memory, _)| all | memory);
        self.b.word(semantics.bits()).into()
    }

    /// Without flags, it orders the work-group's memory.
    pub(super) fn barrier(&mut self, group: spirv::Scope, args: &[VReg]) -> Option<()> {
        let usual = if group == spirv::Scope::Subgroup { Scope::Subgroup } else { Scope::Workgroup };
        let scopes = [group, scope_id(self.cx.target, self.scope(args.get(1), usual))];
        let [group, memory] = scopes.map(|scope| self.b.word(scope as u32).into());
        let semantics = self.fence_semantics(args.first(), Ordering::SeqCst);
        self.b.spirv_statement(Op::ControlBarrier, &[group, memory, semantics]);
        (args.is_empty() || !self.cx.target.is_shader).then_some(())
    }

    pub(super) fn shader_barrier(&mut self, scope: spirv::Scope, memories: MemorySemantics, waits: bool) {
        let scope = self.b.word(scope as u32).into();
        let semantics = self.b.word((MemorySemantics::ACQUIRE_RELEASE | memories).bits()).into();
        if waits {
            let group = self.b.word(spirv::Scope::Workgroup as u32).into();
            self.b.spirv_statement(Op::ControlBarrier, &[group, scope, semantics]);
        } else {
            self.b.spirv_statement(Op::MemoryBarrier, &[scope, semantics]);
        }
    }

    pub(super) fn fence(&mut self, args: &[VReg]) -> Option<()> {
        let scope = scope_id(self.cx.target, self.scope(args.get(2), Scope::Workgroup));
        let (scope, semantics) =
            (self.b.word(scope as u32), self.fence_semantics(args.first(), self.ordering(args.get(1))));
        self.b.spirv_statement(Op::MemoryBarrier, &[scope.into(), semantics]);
        (!self.cx.target.is_shader).then_some(())
    }

    /// The bits of the two memories are in the same order in a mask of semantics and in OpenCL's flags.
    pub(super) fn fence_of_pointer(&mut self, pointer: VReg) -> VReg {
        let semantics = self.b.spirv_value(Op::GenericPtrMemSemantics, self.ty, &[pointer.into()]);
        self.b.binary_imm(G::LShr, semantics, FENCED_MEMORIES[0].bits().trailing_zeros().into())
    }
}
