//! RDNA3's cache policy, by the table for GFX10-GFX11 under "Memory Model" in LLVM's `AMDGPUUsage`.

use comber_amdgpu_mc::imm::cpol;
use comber_amdgpu_mc::op;
use comber_mir::{MemFlags, Scope};

use super::policy::{Access, CachePolicy, Reach, volatile_or_non_temporal};
use crate::info::instr::NewInst;

pub(super) struct Rdna3;

impl CachePolicy for Rdna3 {
    fn atomic_bits(&self, access: Access, reach: Reach) -> i64 {
        // Stores and updates always go as far as L2, which the whole device shares.
        if access == Access::Load && reach.spans_caches { cpol::GLC } else { 0 }
    }

    fn plain_policy(&self, access: Access, flags: MemFlags, policy: i64) -> i64 {
        let volatile = if access.reads() { cpol::GLC | cpol::DLC } else { cpol::DLC };
        let non_temporal = if access.reads() { cpol::SLC | cpol::DLC } else { cpol::GLC | cpol::SLC | cpol::DLC };
        policy | volatile_or_non_temporal(flags, volatile, non_temporal)
    }

    fn release_waits_within_one_cache(&self) -> bool {
        true
    }

    /// GL0 and GL1 hold no dirty data, so there is nothing to write back.
    fn write_back(&self, _: Scope, _: &mut dyn FnMut(NewInst)) {}

    fn invalidate(&self, scope: Scope, emit: &mut dyn FnMut(NewInst)) {
        // The outer cache goes first, or GL0 could be refilled with what is stale in GL1.
        if scope > Scope::Workgroup {
            emit(NewInst::new(op::BUFFER_GL1_INV));
        }
        emit(NewInst::new(op::BUFFER_GL0_INV));
    }
}
