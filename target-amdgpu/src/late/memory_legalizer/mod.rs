//! `si-memory-legalizer`: gives atomic, volatile and non-temporal accesses and fences their meaning.
//!
//! It sets cache-policy bits, and adds write-backs, invalidates and soft waits, by the tables for GFX942 and for
//! GFX10-GFX11 under "Memory Model" in LLVM's `AMDGPUUsage`. `si-insert-waitcnts` drops a soft wait that has nothing
//! to wait for. No `ATOMIC_FENCE` is left.

use comber_amdgpu_mc::imm::{Waitcnt, cpol};
use comber_amdgpu_mc::{Flags, OperandName, Reg, op};
use comber_mir::{Function, Inst, InstData, Loc, MemFlags, MemOperand, Ordering, Position, Result, Scope};

use super::edit::with_imm;
use crate::context::Context;
use crate::info::gpu::{Gpu, space};
use crate::info::instr::{NewInst, TargetInst};
use crate::info::registers::phys;

pub(crate) fn legalize_memory(func: &mut Function, cx: &mut Context) -> Result<()> {
    let is_special = |mem: &MemOperand| !mem.is_simple() || mem.flags.contains(MemFlags::NON_TEMPORAL);
    let accesses: Vec<(Inst, MemOperand)> =
        func.all_insts().filter_map(|inst| Some((inst, func[inst].mem().iter().copied().find(is_special)?))).collect();
    let releases = accesses.iter().any(|(_, mem)| mem.ordering.releases());
    let has_scalar_race = releases && func.unordered_insts().any(is_scalar_load_of_mutable_memory);
    for (inst, mem) in accesses {
        let loc = func[inst].loc;
        let mut site = Site { func, gpu: &cx.gpu, inst, at: Position::Before(inst), loc, has_scalar_race };
        if site.func[inst].mc() == Some(op::ATOMIC_FENCE) {
            site.fence(&mem);
        } else if mem.is_atomic() {
            site.atomic(&mem);
        } else {
            site.at = site.func.after(inst);
            site.volatile_or_non_temporal(&mem);
        }
    }
    Ok(())
}

fn is_scalar_load_of_mutable_memory(data: &InstData) -> bool {
    let is_mutable = |mem: &MemOperand| mem.space == space::GLOBAL && !mem.flags.contains(MemFlags::INVARIANT);
    data.is(Flags::SMEM) && data.mem().iter().any(is_mutable)
}

/// The memories that other work-items can see.
#[derive(Clone, Copy)]
struct Memories {
    global: bool,
    lds: bool,
}

impl Memories {
    fn of(address_space: u8) -> Self {
        Memories {
            global: !matches!(address_space, space::LOCAL | space::PRIVATE),
            lds: matches!(address_space, space::LOCAL | space::FLAT),
        }
    }
}

/// Which vector memory accesses to wait for. gfx11 counts those that return nothing apart.
#[derive(Clone, Copy, PartialEq)]
enum Accesses {
    Loads,
    Stores,
    All,
}

/// What an access or a fence must order.
#[derive(Clone, Copy)]
struct Order {
    scope: Scope,
    memories: Memories,
    /// LDS accesses take effect in one order for all waves, so they need a wait only against other memories.
    across_memories: bool,
    /// gfx11's compute-unit mode keeps a work-group's accesses in order, but a release must still wait.
    releases: bool,
}

impl Order {
    fn of(mem: &MemOperand, is_fence: bool) -> Self {
        let (touched, across_memories) = (Memories::of(mem.space), !mem.flags.contains(MemFlags::ONE_ADDRESS_SPACE));
        let widest = match touched {
            Memories { global: true, .. } => Scope::System,
            _ if is_fence => Scope::System,
            Memories { lds: true, .. } => Scope::Workgroup,
            _ => Scope::Thread,
        };
        Order {
            scope: mem.scope.min(widest),
            memories: if across_memories && !is_fence { Memories::of(space::FLAT) } else { touched },
            across_memories,
            releases: mem.ordering.releases(),
        }
    }
}

/// An instruction, and the place next to it where code goes.
struct Site<'s, 'a> {
    func: &'s mut Function<'a>,
    gpu: &'s Gpu,
    inst: Inst,
    at: Position,
    loc: Loc,
    /// A scalar load may be under way from memory that another wave overwrites once it is released.
    has_scalar_race: bool,
}

impl Site<'_, '_> {
    fn fence(&mut self, mem: &MemOperand) {
        let order = Order::of(mem, true);
        if mem.ordering.releases() {
            self.release(order);
        } else {
            self.wait(order, Accesses::All);
        }
        if mem.ordering.acquires() {
            self.invalidate(order);
        }
        self.func.erase(self.inst);
    }

    fn atomic(&mut self, mem: &MemOperand) {
        let data = &self.func[self.inst];
        let (loads, stores, returns) = (data.is(Flags::LOAD), data.is(Flags::STORE), !data.defs().is_empty());
        // LLVM makes an atomic access to a buffer a plain one between fences. Code may rely on their strength.
        let is_fenced = data.is(Flags::BUFFER);
        let is_seq_cst = [mem.ordering, mem.failure_ordering].contains(&Ordering::SeqCst);
        let (mut order, touched) = (Order::of(mem, false), Memories::of(mem.space));
        order.memories.lds |= is_fenced;
        order.releases |= is_seq_cst;
        if touched.global && mem.ordering != Ordering::Unordered {
            self.set_policy(self.scope_bits(order.scope, loads, stores));
        }
        if order.releases && (stores || is_fenced) {
            self.release(order);
        } else if is_seq_cst {
            self.wait(order, Accesses::All);
        }
        self.at = self.func.after(self.inst);
        if is_fenced || mem.space == space::PRIVATE {
            self.volatile_or_non_temporal(mem);
        }
        if !mem.ordering.acquires() && !mem.failure_ordering.acquires() {
            return;
        }
        if is_fenced {
            self.wait(order, Accesses::All);
            self.invalidate(order);
        } else if loads {
            self.wait(Order { memories: touched, ..order }, if returns { Accesses::Loads } else { Accesses::Stores });
            self.invalidate(order);
        }
    }

    /// The bits that make an atomic access bypass the caches that are narrower than its scope.
    fn scope_bits(&self, scope: Scope, loads: bool, stores: bool) -> i64 {
        if self.gpu.generation() == comber_amdgpu_mc::Generation::Rdna3 {
            return if !stores && self.spans_caches(scope) { cpol::GLC } else { 0 };
        }
        match (scope, loads && stores) {
            (Scope::System, true) | (Scope::Device, false) => cpol::SC1,
            (Scope::System, false) => cpol::SC0 | cpol::SC1,
            (Scope::Workgroup, false) => cpol::SC0,
            _ => 0,
        }
    }

    /// Emits what follows the access.
    fn volatile_or_non_temporal(&mut self, mem: &MemOperand) {
        let data = &self.func[self.inst];
        let is_marked = mem.flags.intersects(MemFlags::VOLATILE | MemFlags::NON_TEMPORAL);
        if !is_marked || !data.is(Flags::VMEM) || data.is(Flags::ATOMIC_RETURN | Flags::ATOMIC_NO_RETURN) {
            return;
        }
        let (is_volatile, loads) = (mem.flags.contains(MemFlags::VOLATILE), data.is(Flags::LOAD));
        self.set_policy(match (self.gpu.generation() == comber_amdgpu_mc::Generation::Rdna3, is_volatile, loads) {
            (false, true, _) => cpol::SC0 | cpol::SC1,
            (false, false, _) => cpol::NT,
            (true, true, true) => cpol::GLC | cpol::DLC,
            (true, true, false) => cpol::DLC,
            (true, false, true) => cpol::SLC | cpol::DLC,
            (true, false, false) => cpol::GLC | cpol::SLC | cpol::DLC,
        });
        if is_volatile {
            let memories = Memories::of(space::GLOBAL);
            let order = Order { scope: Scope::System, memories, across_memories: false, releases: false };
            self.wait(order, if loads { Accesses::Loads } else { Accesses::Stores });
        }
    }

    /// Whether the waves of a scope may have different first-level vector caches.
    fn spans_caches(&self, scope: Scope) -> bool {
        scope > Scope::Workgroup || scope == Scope::Workgroup && self.gpu.splits_workgroups()
    }

    fn release(&mut self, order: Order) {
        if self.gpu.generation() != comber_amdgpu_mc::Generation::Rdna3
            && order.memories.global
            && self.spans_caches(order.scope)
        {
            self.emit(with_imm(op::BUFFER_WBL2, self.scope_bits(order.scope, false, true)));
        }
        self.wait(order, Accesses::All);
    }

    fn invalidate(&mut self, order: Order) {
        if !order.memories.global || !self.spans_caches(order.scope) {
            return;
        }
        if self.gpu.generation() != comber_amdgpu_mc::Generation::Rdna3 {
            return self.emit(with_imm(op::BUFFER_INV, self.scope_bits(order.scope, true, false)));
        }
        // From the outside in, or GL0 could be refilled with what is stale in GL1.
        if order.scope > Scope::Workgroup {
            self.emit(NewInst::new(op::BUFFER_GL1_INV));
        }
        self.emit(NewInst::new(op::BUFFER_GL0_INV));
    }

    fn wait(&mut self, order: Order, accesses: Accesses) {
        if order.scope < Scope::Workgroup {
            return;
        }
        let is_rdna = self.gpu.generation() == comber_amdgpu_mc::Generation::Rdna3;
        let global = order.memories.global && (self.spans_caches(order.scope) || is_rdna && order.releases);
        let vm = global && (!is_rdna || accesses != Accesses::Stores);
        let awaits_scalar_loads = self.has_scalar_race && order.releases && order.memories.global;
        let lgkm = order.memories.lds && order.across_memories || awaits_scalar_loads;
        if vm || lgkm {
            let count = |waits: bool| if waits { 0 } else { u8::MAX };
            let counts = Waitcnt { vm: count(vm), exp: u8::MAX, lgkm: count(lgkm) };
            self.emit(with_imm(op::S_WAITCNT_soft, counts.pack(self.gpu.generation())));
        }
        if global && is_rdna && accesses != Accesses::Loads {
            self.emit(NewInst::of(op::S_WAITCNT_VSCNT_soft, &[phys(Reg::NULL).into()]));
        }
        // Loads direct to LDS are writes to LDS that `vmcnt` counts.
        if !is_rdna && !vm && order.releases && order.memories.lds {
            self.emit(NewInst::new(op::S_WAITCNT_lds_direct));
        }
    }

    fn set_policy(&mut self, bits: i64) {
        let data = &mut self.func[self.inst];
        data.set(OperandName::Cpol, data.imm(OperandName::Cpol) | bits);
    }

    fn emit(&mut self, mut new: NewInst) {
        new.insert(self.gpu, self.func, self.at, self.loc);
    }
}
