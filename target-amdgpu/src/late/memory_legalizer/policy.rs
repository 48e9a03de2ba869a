//! What a family has to say about its caches.

use comber_amdgpu_mc::Flags;
use comber_mir::{InstData, MemFlags, Scope};

use crate::info::instr::{NewInst, TargetInst};

/// The flags that bear on the cache policy of an access that is not atomic.
pub(super) const PLAIN_FLAGS: MemFlags = MemFlags::VOLATILE.union(MemFlags::NON_TEMPORAL).union(MemFlags::LAST_USE);

/// What an instruction does with memory.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Access {
    Load,
    Store,
    /// It both reads and writes.
    Update,
}

impl Access {
    pub fn of(data: &InstData) -> Access {
        if !data.is(Flags::STORE) {
            Access::Load
        } else if data.is(Flags::LOAD) {
            Access::Update
        } else {
            Access::Store
        }
    }

    pub fn reads(self) -> bool {
        self != Access::Store
    }

    pub fn writes(self) -> bool {
        self != Access::Load
    }
}

/// The waves that an access synchronises with.
#[derive(Clone, Copy)]
pub(super) struct Reach {
    pub scope: Scope,
    /// Whether those waves may have different first-level vector caches.
    pub spans_caches: bool,
}

/// A family's caches. No method has a default, so a new family has to state them all.
pub(super) trait CachePolicy {
    /// The policy bits that make an atomic access bypass the caches that are narrower than its reach.
    fn atomic_bits(&self, access: Access, reach: Reach) -> i64;

    /// The policy of a load or a store with any of [`PLAIN_FLAGS`], given the one that it has so far.
    fn plain_policy(&self, access: Access, flags: MemFlags, policy: i64) -> i64;

    /// Whether a release has to wait for earlier vector accesses even if all its waves share a first-level cache.
    fn release_waits_within_one_cache(&self) -> bool;

    /// Emits what makes earlier stores visible in a scope that spans first-level caches. A wait follows it.
    fn write_back(&self, scope: Scope, emit: &mut dyn FnMut(NewInst));

    /// Emits what keeps later loads from seeing stale data, in a scope that spans first-level caches.
    fn invalidate(&self, scope: Scope, emit: &mut dyn FnMut(NewInst));
}

/// The bits of an access in a family that has no policy for one that is both volatile and non-temporal.
pub(super) fn volatile_or_non_temporal(flags: MemFlags, volatile: i64, non_temporal: i64) -> i64 {
    if flags.contains(MemFlags::VOLATILE) {
        volatile
    } else if flags.contains(MemFlags::NON_TEMPORAL) {
        non_temporal
    } else {
        0
    }
}
