//! Selects atomics and fences.

use comber_mir::{G, Inst, MemOperand, Operand, Ordering, Scope, Type};
use spirv::{MemorySemantics, Op};

use super::Selector;
use crate::info::memory_model::{SHADER_MEMORIES, ordering_semantics, scope_id};
use crate::info::operations::atomic_opcode;
use crate::info::space;
use crate::info::triple::Target;

/// Whether a load or a store must be an atomic one. No other work-item sees private memory.
#[inline]
pub(super) fn is_atomic(mem: &MemOperand) -> bool {
    mem.is_atomic() && !space::is_private(mem.space)
}

impl Selector<'_, '_> {
    /// Chooses the opcode, and gives it its operands in SPIR-V's order: the address, scope and semantics come first.
    pub(super) fn access(&mut self, inst: Inst, generic: G) -> Option<Op> {
        let data = &self.func[inst];
        let mem = data.mem()[0];
        let first_mode = if generic == G::Fence { 0 } else { data.defs().len() + 1 };
        let op = match (generic, &mut self.operands[..]) {
            (G::Load, _) => Op::AtomicLoad,
            (G::Store, [value, address]) => {
                std::mem::swap(value, address);
                Op::AtomicStore
            }
            (G::CmpXchg, [_, _, expected, new]) => {
                std::mem::swap(expected, new);
                Op::AtomicCompareExchange
            }
            (G::AtomicRmw, &mut [.., Operand::AtomicOp(update)]) => {
                self.operands.pop();
                atomic_opcode(update)?
            }
            (G::Fence, _) => Op::MemoryBarrier,
            _ => return None,
        };

        let target = self.target;
        let ordering = expressible_ordering(target, generic, &mem);
        self.insert_word(first_mode, scope_id(target, mem.scope) as u32);
        self.insert_word(first_mode + 1, semantics(target, ordering, &mem).bits());
        if generic == G::CmpXchg {
            let on_failure = failure_ordering(target, ordering, &mem);
            self.insert_word(first_mode + 2, semantics(target, on_failure, &mem).bits());
        }
        Some(op)
    }

    fn insert_word(&mut self, place: usize, word: u32) {
        let constant = self.func.bits(Type::I32, word.into());
        self.operands.insert(place, constant.into());
    }
}

/// The weakest ordering that SPIR-V allows of an access, and that is no weaker than its own.
fn expressible_ordering(target: Target, generic: G, mem: &MemOperand) -> Ordering {
    if target.is_shader && mem.scope == Scope::Thread {
        return Ordering::Monotonic;
    }
    let failure = mem.failure_ordering;
    match (generic, mem.ordering) {
        (G::Load, Ordering::SeqCst) if target.is_shader => Ordering::Acquire,
        (G::Store, Ordering::SeqCst) if target.is_shader => Ordering::Release,
        (G::Load, Ordering::Release | Ordering::AcqRel) => Ordering::Acquire,
        (G::Store, Ordering::Acquire | Ordering::AcqRel) => Ordering::Release,
        // SPIR-V wants no less of a compare-exchange that succeeds than of one that fails.
        _ if failure == Ordering::SeqCst => Ordering::SeqCst,
        (_, Ordering::Monotonic) if failure.acquires() => Ordering::Acquire,
        (_, Ordering::Release) if failure.acquires() => Ordering::AcqRel,
        (_, ordering) => ordering,
    }
}

/// The ordering of a compare-exchange that fails, given the one that was chosen for its success.
fn failure_ordering(target: Target, on_success: Ordering, mem: &MemOperand) -> Ordering {
    match mem.failure_ordering {
        Ordering::SeqCst if !target.is_shader => Ordering::SeqCst,
        failure if failure.acquires() && on_success.acquires() => Ordering::Acquire,
        _ => Ordering::Monotonic,
    }
}

/// An ordering in LLVM binds every memory. A relaxed access names its own memory in a kernel, and none in a shader.
fn semantics(target: Target, ordering: Ordering, mem: &MemOperand) -> MemorySemantics {
    let order = ordering_semantics(target, ordering);
    let is_relaxed = order.is_empty();
    if target.is_shader {
        return if is_relaxed { order } else { order | SHADER_MEMORIES };
    }
    match mem.space {
        space::WORKGROUP if is_relaxed => MemorySemantics::WORKGROUP_MEMORY,
        space::GLOBAL if is_relaxed => MemorySemantics::CROSS_WORKGROUP_MEMORY,
        _ => order | MemorySemantics::CROSS_WORKGROUP_MEMORY | MemorySemantics::WORKGROUP_MEMORY,
    }
}
