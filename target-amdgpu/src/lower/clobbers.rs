//! Finds where a kernel's global memory may hold something else than it did at the launch.
//!
//! That is after one of the wave's own stores, and after it synchronises with a wave that has stored. The other wave
//! may have taken other branches, so its store need not lie on any path to the load. It counts if that wave can go on
//! to tell of it: by a barrier or a fence, or by writing a flag that some wave reads. A store at the end of the kernel
//! tells nobody, and so leaves the loads after a barrier alone.
//!
//! Needs generic SSA form. It looks only at the instructions that have effects, unless there are atomic updates.

use comber_mir::analysis::use_counts_in;
use comber_mir::{Block, Effects, Function, G, Inst, InstData, MemFlags, MemOperand, Scope, Scratch, TableIn, VReg};

use super::accesses::access;
use crate::info::gpu::space;
use crate::intrinsics::{BufferAccess, BufferKind, Builtin, Traits};

/// An instruction that accesses memory, or that bears on what other waves see of it.
pub(super) struct Event {
    pub inst: Inst,
    pub block: Block,
    /// See [`access`].
    pub access: Option<(VReg, MemOperand)>,
    /// It writes global memory, or acquires what was written outside the work-group.
    pub changes_global: bool,
    is_rendezvous: bool,
    /// A flag is an atomic or volatile access that other waves can see.
    reads_flag: bool,
    writes_flag: bool,
}

impl Event {
    /// `data` is that of `inst`.
    #[inline]
    pub fn of(func: &Function, inst: Inst, data: &InstData) -> Option<Event> {
        let access = access(data);
        let mut event = Event {
            inst,
            block: data.block(),
            access,
            changes_global: data.mem().iter().any(acquires_from_afar),
            is_rendezvous: is_rendezvous(data),
            reads_flag: false,
            writes_flag: false,
        };
        let Some((_, mem)) = access else {
            let is_opaque = Builtin::of(data).is_none() && data.opcode != G::Fence;
            event.changes_global |= is_opaque && data.generic_effects().contains(Effects::STORE);
            return if event.changes_global || event.is_rendezvous { Some(event) } else { None };
        };
        let stores = mem.flags.contains(MemFlags::STORE);
        event.changes_global |= stores && !matches!(mem.space, space::LOCAL | space::PRIVATE);
        if mem.space != space::PRIVATE && (!mem.is_simple() || is_coherent_buffer_access(func, data)) {
            event.reads_flag = mem.flags.contains(MemFlags::LOAD);
            event.writes_flag = stores;
        }
        Some(event)
    }

    /// Whether a wave may learn of another's store by it.
    fn listens(&self) -> bool {
        self.is_rendezvous || self.reads_flag
    }
}

fn acquires_from_afar(mem: &MemOperand) -> bool {
    let acquires = mem.ordering.acquires() || mem.failure_ordering.acquires();
    acquires && mem.scope > Scope::Workgroup
}

/// Whether it is a barrier or a fence, or code that may hold one.
#[inline]
fn is_rendezvous(data: &InstData) -> bool {
    match data.generic() {
        Some(G::Fence | G::Call) => true,
        Some(G::InlineAsm) => data.generic_effects().contains(Effects::SIDE_EFFECT),
        _ => Builtin::of(data).is_some_and(|builtin| builtin.has(Traits::RENDEZVOUS)),
    }
}

/// Whether it is a buffer intrinsic that is atomic, or whose cache policy may make it as good as volatile.
#[inline]
fn is_coherent_buffer_access(func: &Function, data: &InstData) -> bool {
    let Some(buffer) = BufferAccess::of(data) else { return false };
    let policy = data.uses().last().and_then(|policy| func.bits_of(policy));
    matches!(buffer.kind, BufferKind::Atomic(_) | BufferKind::CmpSwap) || policy != Some(0)
}

/// Where global memory may have changed.
pub(super) struct Clobbers<'s> {
    /// Some wave may store and then tell the others.
    has_published_store: bool,
    at_start: TableIn<'s, Block, bool>,
}

impl<'s> Clobbers<'s> {
    /// `events` has those of each block together, and in their order.
    pub fn new(func: &Function, events: &[Event], scratch: &'s Scratch) -> Self {
        let after_own_store = blocks_after(func, events, |event| event.changes_global, scratch);
        if !has_published_store(func, events, &after_own_store, scratch) {
            return Clobbers { has_published_store: false, at_start: after_own_store };
        }
        let at_start = blocks_after(func, events, |event| event.changes_global || event.listens(), scratch);
        Clobbers { has_published_store: true, at_start }
    }

    /// Whether it may have changed when a block starts.
    pub fn at_start(&self, block: Block) -> bool {
        self.at_start[block]
    }

    /// Whether a wave may see a change after this event that it could not see before.
    pub fn reveals_change(&self, event: &Event) -> bool {
        event.changes_global || (self.has_published_store && event.listens())
    }
}

/// The blocks that can start after an event that passes the test.
fn blocks_after<'s>(
    func: &Function,
    events: &[Event],
    test: impl Fn(&Event) -> bool,
    scratch: &'s Scratch,
) -> TableIn<'s, Block, bool> {
    let mut work = scratch.list_for(2 * func.layout().len());
    for event in events {
        if test(event) && work.last() != Some(&event.block) {
            work.push(event.block);
        }
    }
    let mut is_after = scratch.block_table(func, false);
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

fn has_published_store(
    func: &Function,
    events: &[Event],
    after_own_store: &TableIn<Block, bool>,
    scratch: &Scratch,
) -> bool {
    let mut stores_then_flags = false;
    for of_block in events.chunk_by(|first, second| first.block == second.block) {
        let mut has_stored = after_own_store[of_block[0].block];
        for event in of_block {
            has_stored |= event.changes_global;
            if has_stored && event.is_rendezvous {
                return true;
            }
            stores_then_flags |= has_stored && event.writes_flag;
        }
    }
    if !stores_then_flags || !events.iter().any(|event| event.reads_flag) {
        return false;
    }
    // A wave learns nothing from an update whose result it drops.
    let uses = use_counts_in(func, scratch);
    let mut flags_read = events.iter().filter(|event| event.reads_flag).flat_map(|event| func[event.inst].results());
    flags_read.any(|value| uses[value] > 0)
}
