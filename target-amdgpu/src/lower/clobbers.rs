//! Finds where a kernel's global memory may hold something else than it did at the launch.
//!
//! That is after one of the wave's own stores, and after it synchronises with a wave that has stored. The other wave
//! may have taken other branches, so its store need not lie on any path to the load. It counts if that wave can go on
//! to tell of it: by a barrier or a fence, or by writing a flag that some wave reads. A store at the end of the kernel
//! tells nobody, and so leaves the loads after a barrier alone.
//!
//! Needs generic SSA form. Two walks over the instructions, and a third if there are atomic updates.

use comber_mir::analysis::use_counts;
use comber_mir::{Block, Effects, Function, G, InstData, MemFlags, MemOperand, Scope, Table};

use super::accesses::{access, may_access};
use crate::info::gpu::space;
use crate::intrinsics::{BufferAccess, BufferKind, Builtin, Traits};

/// Whether an instruction writes global memory, or acquires what was written outside the work-group.
pub(super) fn changes_global(data: &InstData) -> bool {
    if data.mem().iter().any(acquires_from_afar) {
        return true;
    }
    if let Some((_, mem)) = access(data) {
        return mem.flags.contains(MemFlags::STORE) && !matches!(mem.space, space::LOCAL | space::PRIVATE);
    }
    let is_opaque = Builtin::of(data).is_none() && data.opcode != G::Fence;
    is_opaque && data.generic_effects().contains(Effects::STORE)
}

fn acquires_from_afar(mem: &MemOperand) -> bool {
    let acquires = mem.ordering.acquires() || mem.failure_ordering.acquires();
    acquires && mem.scope > Scope::Workgroup
}

/// Whether it is a barrier or a fence, or code that may hold one.
fn is_rendezvous(data: &InstData) -> bool {
    match data.generic() {
        Some(G::Fence | G::Call) => true,
        Some(G::InlineAsm) => data.generic_effects().contains(Effects::SIDE_EFFECT),
        _ => Builtin::of(data).is_some_and(|builtin| builtin.has(Traits::RENDEZVOUS)),
    }
}

/// Whether it may read or write a flag, as `direction` says: an atomic or volatile access that other waves can see.
fn touches_flag(func: &Function, data: &InstData, direction: MemFlags) -> bool {
    let Some((_, mem)) = access(data) else { return false };
    let may_be_flag = !mem.is_simple() || is_coherent_buffer_access(func, data);
    may_be_flag && mem.space != space::PRIVATE && mem.flags.contains(direction)
}

/// Whether it is a buffer intrinsic that is atomic, or whose cache policy may make it as good as volatile.
fn is_coherent_buffer_access(func: &Function, data: &InstData) -> bool {
    let Some(buffer) = BufferAccess::of(data) else { return false };
    let policy = data.uses().last().and_then(|policy| func.bits_of(policy));
    matches!(buffer.kind, BufferKind::Atomic(_) | BufferKind::CmpSwap) || policy != Some(0)
}

/// Where global memory may have changed.
pub(super) struct Clobbers {
    /// Some wave may store and then tell the others.
    has_published_store: bool,
    at_start: Table<Block, bool>,
}

impl Clobbers {
    pub fn new(func: &Function) -> Self {
        let after_own_store = blocks_after(func, changes_global);
        if !has_published_store(func, &after_own_store) {
            return Clobbers { has_published_store: false, at_start: after_own_store };
        }
        let at_start = blocks_after(func, |data| changes_global(data) || listens(func, data));
        Clobbers { has_published_store: true, at_start }
    }

    /// Whether it may have changed when a block starts.
    pub fn at_start(&self, block: Block) -> bool {
        self.at_start[block]
    }

    /// Whether a wave may see a change after this instruction that it could not see before.
    pub fn reveals_change(&self, func: &Function, data: &InstData) -> bool {
        changes_global(data) || (self.has_published_store && listens(func, data))
    }
}

/// Whether a wave may learn of another's store by this instruction.
fn listens(func: &Function, data: &InstData) -> bool {
    is_rendezvous(data) || touches_flag(func, data, MemFlags::LOAD)
}

/// The blocks that can start after an instruction that passes the test.
fn blocks_after(func: &Function, test: impl Fn(&InstData) -> bool) -> Table<Block, bool> {
    let passes = |data: &InstData| may_access(data) && test(data);
    let mut work = Vec::new();
    for &block in func.layout() {
        if !func.succs(block).is_empty() && func.insts(block).any(|inst| passes(&func[inst])) {
            work.push(block);
        }
    }
    let mut is_after = func.block_table(false);
    while let Some(block) = work.pop() {
        for &succ in func.succs(block) {
            if !is_after[succ] {
                is_after[succ] = true;
                work.push(succ);
            }
        }
    }
    is_after
}

fn has_published_store(func: &Function, after_own_store: &Table<Block, bool>) -> bool {
    let mut stores_then_flags = false;
    let mut flag_reads = Vec::new();
    for &block in func.layout() {
        let mut has_stored = after_own_store[block];
        for data in func.insts(block).map(|inst| &func[inst]).filter(|data| may_access(data)) {
            has_stored |= changes_global(data);
            if has_stored && is_rendezvous(data) {
                return true;
            }
            stores_then_flags |= has_stored && touches_flag(func, data, MemFlags::STORE);
            if touches_flag(func, data, MemFlags::LOAD) {
                flag_reads.extend(data.results());
            }
        }
    }
    if !stores_then_flags || flag_reads.is_empty() {
        return false;
    }
    // A wave learns nothing from an update whose result it drops.
    let uses = use_counts(func);
    flag_reads.iter().any(|&value| uses[value] > 0)
}
