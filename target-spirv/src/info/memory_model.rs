//! Scopes and memory semantics: those that stand for MIR's, and the rules that SPIR-V has for them.

use comber_mir::{Ordering, Scope};
use spirv::{MemorySemantics, Op};

use super::instructions::Spv;
use super::triple::Target;

/// The memory of a shader's buffers, typed or not.
pub(crate) const BUFFER_MEMORIES: MemorySemantics =
    MemorySemantics::UNIFORM_MEMORY.union(MemorySemantics::IMAGE_MEMORY);
/// Every memory that the invocations of a shader share.
pub(crate) const SHADER_MEMORIES: MemorySemantics = BUFFER_MEMORIES.union(MemorySemantics::WORKGROUP_MEMORY);
/// The orderings that a shader may use.
pub(crate) const SHADER_ORDERINGS: MemorySemantics =
    MemorySemantics::ACQUIRE.union(MemorySemantics::RELEASE).union(MemorySemantics::ACQUIRE_RELEASE);

/// SPIR-V's scope for one of MIR's. Vulkan has none wider than the device, and needs a capability for the sub-group's.
pub(crate) fn scope_id(target: Target, scope: Scope) -> spirv::Scope {
    match scope {
        Scope::Thread => spirv::Scope::Invocation,
        Scope::Subgroup if !target.is_shader => spirv::Scope::Subgroup,
        Scope::Subgroup | Scope::Workgroup => spirv::Scope::Workgroup,
        Scope::System if !target.is_shader => spirv::Scope::CrossDevice,
        Scope::Device | Scope::System => spirv::Scope::Device,
    }
}

/// The bit for one of MIR's orderings. Vulkan has no sequential consistency.
pub(crate) fn ordering_semantics(target: Target, ordering: Ordering) -> MemorySemantics {
    match ordering {
        Ordering::NotAtomic | Ordering::Unordered | Ordering::Monotonic => MemorySemantics::empty(),
        Ordering::Acquire => MemorySemantics::ACQUIRE,
        Ordering::Release => MemorySemantics::RELEASE,
        Ordering::SeqCst if !target.is_shader => MemorySemantics::SEQUENTIALLY_CONSISTENT,
        Ordering::AcqRel | Ordering::SeqCst => MemorySemantics::ACQUIRE_RELEASE,
    }
}

/// Whether a mask of semantics has at most one ordering, and no bit of Vulkan's own memory model.
pub(crate) fn is_well_formed(bits: u32) -> bool {
    let orderings = SHADER_ORDERINGS | MemorySemantics::SEQUENTIALLY_CONSISTENT;
    (bits & orderings.bits()).count_ones() <= 1 && bits < MemorySemantics::OUTPUT_MEMORY.bits()
}

/// Whether an instruction may have these for its first and its last semantics.
///
/// Only a compare-exchange has two. The first is for its success, and must be no weaker than the one for its failure.
pub(crate) fn allows_semantics(op: Spv, first: MemorySemantics, last: MemorySemantics) -> bool {
    let acquiring = MemorySemantics::ACQUIRE | MemorySemantics::ACQUIRE_RELEASE;
    let releasing = MemorySemantics::RELEASE | MemorySemantics::ACQUIRE_RELEASE;
    let forbidden = match op.core_op() {
        Some(Op::AtomicStore) => acquiring,
        Some(Op::AtomicLoad | Op::AtomicCompareExchange) => releasing,
        _ => MemorySemantics::empty(),
    };
    let consistent = MemorySemantics::SEQUENTIALLY_CONSISTENT;
    let is_last_stronger = |level: MemorySemantics| last.intersects(level) && !first.intersects(level);
    !last.intersects(forbidden) && !is_last_stronger(acquiring | consistent) && !is_last_stronger(consistent)
}
