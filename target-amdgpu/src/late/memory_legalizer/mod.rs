//! `si-memory-legalizer`: gives fences, and atomic, volatile, non-temporal and last-use accesses, their meaning.
//!
//! It decides where an access needs cache-policy bits, a write-back, a wait or an invalidate. The family's
//! [`CachePolicy`] and [`CounterRules`] say what each of those is. The waits are soft, so `si-insert-waitcnts` drops
//! one that has nothing to wait for. No `ATOMIC_FENCE` is left.

mod cdna2;
mod cdna3;
mod order;
mod policy;
mod rdna3;
mod rdna4;
mod system_stores;

use comber_amdgpu_mc::{Flags, Generation, OperandName, op};
use comber_mir::{Function, Inst, InstData, Loc, MemFlags, MemOperand, Ordering, Position, Result, Scope, Scratch};

use self::order::{Memories, Order};
use self::policy::{Access, CachePolicy, PLAIN_FLAGS, Reach};
use super::counters::{CounterRules, Firmness, Wait};
use super::edit::find_all;
use crate::context::Context;
use crate::info::gpu::{Gpu, space};
use crate::info::instr::{NewInst, TargetInst};

fn cache_policy(cx: &Context) -> &'static dyn CachePolicy {
    match cx.gpu.generation() {
        Generation::Cdna2 if cx.is_hsa() => &cdna2::Cdna2 { marks_shared_memory: true },
        Generation::Cdna2 => &cdna2::Cdna2 { marks_shared_memory: false },
        Generation::Cdna3 | Generation::Cdna4 => &cdna3::Cdna3,
        Generation::Rdna3 => &rdna3::Rdna3,
        Generation::Rdna4 => &rdna4::Rdna4,
    }
}

pub(crate) fn legalize_memory(func: &mut Function, cx: &mut Context, scratch: &mut Scratch) -> Result<()> {
    let accesses = find_all(func, scratch, |data| special_access(data).is_some());
    let releases = accesses.iter().filter_map(|&inst| special_access(&func[inst])).any(|mem| mem.ordering.releases());
    let has_scalar_race = releases && func.unordered_insts().any(is_scalar_load_of_mutable_memory);
    let caches = cache_policy(cx);
    for inst in accesses {
        let mem = *special_access(&func[inst]).expect("it was found for that");
        let mut site = Site {
            gpu: &cx.gpu,
            caches,
            counters: CounterRules::of(&cx.gpu),
            inst,
            at: Position::Before(inst),
            loc: func[inst].loc,
            has_scalar_race,
            func,
        };
        site.legalize(&mem);
    }
    system_stores::wait_before_system_stores(func, &cx.gpu, scratch);
    Ok(())
}

/// The memory operand that makes an instruction a fence, or an access with a policy of its own.
#[inline]
fn special_access<'a>(data: &InstData<'a>) -> Option<&'a MemOperand> {
    data.mem().iter().find(|mem| !mem.is_simple() || mem.flags.intersects(PLAIN_FLAGS))
}

fn is_scalar_load_of_mutable_memory(data: &InstData) -> bool {
    let is_mutable = |mem: &MemOperand| mem.space == space::GLOBAL && !mem.flags.contains(MemFlags::INVARIANT);
    data.is(Flags::SMEM) && data.mem().iter().any(is_mutable)
}

/// Which vector memory accesses to wait for.
#[derive(Clone, Copy, PartialEq)]
enum Awaited {
    /// Those that return data.
    Loads,
    /// Those that return nothing.
    Stores,
    All,
}

/// An instruction, and the place next to it where code goes.
struct Site<'s, 'a> {
    func: &'s mut Function<'a>,
    gpu: &'s Gpu,
    caches: &'static dyn CachePolicy,
    counters: &'static CounterRules,
    inst: Inst,
    at: Position,
    loc: Loc,
    /// A scalar load may be under way from memory that another wave overwrites once it is released.
    has_scalar_race: bool,
}

impl Site<'_, '_> {
    fn legalize(&mut self, mem: &MemOperand) {
        if self.func[self.inst].mc() == Some(op::ATOMIC_FENCE) {
            self.fence(mem);
        } else if mem.is_atomic() {
            self.atomic(mem);
        } else {
            self.at = self.func.after(self.inst);
            self.plain(mem);
        }
    }

    fn fence(&mut self, mem: &MemOperand) {
        let order = Order::of_fence(mem);
        if mem.ordering.releases() {
            self.write_back(order);
        }
        self.wait(order, Awaited::All);
        if mem.ordering.acquires() {
            self.invalidate(order);
        }
        self.func.erase(self.inst);
    }

    fn atomic(&mut self, mem: &MemOperand) {
        let data = &self.func[self.inst];
        let access = Access::of(data);
        let own_completion = if data.defs().is_empty() { Awaited::Stores } else { Awaited::Loads };
        // LLVM makes an atomic access to a buffer a plain one between fences. Code may rely on their strength.
        let is_fenced = data.is(Flags::BUFFER) && mem.space != space::PRIVATE;
        let is_seq_cst = mem.ordering == Ordering::SeqCst || mem.failure_ordering == Ordering::SeqCst;
        let touched = Memories::of(mem.space);
        let mut order = Order::of_access(mem);
        order.memories.lds |= is_fenced;
        order.releases |= is_seq_cst;

        if touched.global && mem.ordering != Ordering::Unordered {
            let bits = self.caches.atomic_bits(access, self.reach(order));
            self.change_policy(|policy| policy | bits);
        }
        if order.releases && (access.writes() || is_fenced) {
            self.write_back(order);
            self.wait(order, Awaited::All);
        } else if is_seq_cst {
            self.wait(order, Awaited::All);
        }

        self.at = self.func.after(self.inst);
        if is_fenced || mem.space == space::PRIVATE {
            self.plain(mem);
        }
        let acquires = mem.ordering.acquires() || mem.failure_ordering.acquires();
        if acquires && is_fenced {
            self.wait(order, Awaited::All);
            self.invalidate(order);
        } else if acquires && access.reads() {
            self.wait(Order { memories: touched, ..order }, own_completion);
            self.invalidate(order);
        }
    }

    /// Treats an access as one that is not atomic. The place for new code must be after it.
    fn plain(&mut self, mem: &MemOperand) {
        let data = &self.func[self.inst];
        if !data.is(Flags::VMEM) || data.is(Flags::ATOMIC_RETURN | Flags::ATOMIC_NO_RETURN) {
            return;
        }
        let access = Access::of(data);
        let caches = self.caches;
        self.change_policy(|policy| caches.plain_policy(access, mem.flags, policy));
        if mem.flags.contains(MemFlags::VOLATILE) {
            let own_completion = if access.reads() { Awaited::Loads } else { Awaited::Stores };
            self.wait(Order::VOLATILE, own_completion);
        }
    }

    fn reach(&self, order: Order) -> Reach {
        let is_split_workgroup = order.scope == Scope::Workgroup && self.gpu.splits_workgroups();
        Reach { scope: order.scope, spans_caches: order.scope > Scope::Workgroup || is_split_workgroup }
    }

    fn write_back(&mut self, order: Order) {
        let reach = self.reach(order);
        if order.memories.global && reach.spans_caches {
            let caches = self.caches;
            caches.write_back(order.scope, &mut |new| self.emit(new));
        }
    }

    fn invalidate(&mut self, order: Order) {
        let reach = self.reach(order);
        if order.memories.global && reach.spans_caches {
            let caches = self.caches;
            caches.invalidate(order.scope, &mut |new| self.emit(new));
        }
    }

    fn wait(&mut self, order: Order, awaited: Awaited) {
        if order.scope < Scope::Workgroup {
            return;
        }
        let wait = self.needed_wait(order, awaited);
        let counters = self.counters;
        (counters.encode)(wait, Firmness::Soft, &mut |new| self.emit(new));

        // Loads direct to LDS are writes to LDS that its own counter does not count.
        let misses_loads_to_lds = counters.events.load_to_lds.is_some_and(|counter| wait[counter] != 0);
        if misses_loads_to_lds && order.releases && order.memories.lds {
            self.emit(NewInst::new(op::S_WAITCNT_lds_direct));
        }
    }

    fn needed_wait(&self, order: Order, awaited: Awaited) -> Wait {
        let events = &self.counters.events;
        let mut wait = Wait::NONE;
        let release_must_wait = order.releases && self.caches.release_waits_within_one_cache();
        if order.memories.global && (self.reach(order).spans_caches || release_must_wait) {
            if awaited != Awaited::Stores {
                wait[events.vector_load] = 0;
            }
            if awaited != Awaited::Loads {
                wait[events.vector_store] = 0;
            }
        }
        if order.memories.lds && order.across_memories {
            wait[events.lds] = 0;
        }
        if order.memories.global && order.releases && self.has_scalar_race {
            wait[events.scalar_memory] = 0;
        }
        wait
    }

    /// An instruction that goes past no cache, such as an LDS access, has no policy to change.
    fn change_policy(&mut self, change: impl FnOnce(i64) -> i64) {
        let data = &mut self.func[self.inst];
        if data.get(OperandName::Cpol).is_some() {
            data.set(OperandName::Cpol, change(data.imm(OperandName::Cpol)));
        }
    }

    fn emit(&mut self, mut new: NewInst) {
        new.insert(self.gpu, self.func, self.at, self.loc);
    }
}
