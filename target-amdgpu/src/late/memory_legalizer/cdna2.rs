//! CDNA2's cache policy, by the table for GFX90A under "Memory Model" in LLVM's `AMDGPUUsage`.

use comber_amdgpu_mc::imm::cpol;
use comber_amdgpu_mc::op;
use comber_mir::{MemFlags, Scope};

use super::policy::{Access, CachePolicy, Reach, volatile_or_non_temporal};
use crate::info::instr::NewInst;
use crate::late::edit::with_imm;

pub(super) struct Cdna2 {
    /// Whether the runtime marks the memory that waves can share as volatile, so that the rest may stay in L1.
    pub marks_shared_memory: bool,
}

impl CachePolicy for Cdna2 {
    fn atomic_bits(&self, access: Access, reach: Reach) -> i64 {
        // Stores and updates always go as far as L2, which the whole device shares.
        if access == Access::Load && reach.spans_caches { cpol::GLC } else { 0 }
    }

    fn plain_policy(&self, access: Access, flags: MemFlags, policy: i64) -> i64 {
        let volatile = if access.reads() { cpol::GLC } else { 0 };
        policy | volatile_or_non_temporal(flags, volatile, cpol::GLC | cpol::SLC)
    }

    fn release_waits_within_one_cache(&self) -> bool {
        false
    }

    /// L1 holds no dirty data. L2 does, of memory that other devices see.
    fn write_back(&self, scope: Scope, emit: &mut dyn FnMut(NewInst)) {
        if scope == Scope::System {
            // The operand is the one in LLVM's MIR. Assembly has none.
            emit(with_imm(op::BUFFER_WBL2, cpol::GLC | cpol::SCC));
        }
    }

    fn invalidate(&self, scope: Scope, emit: &mut dyn FnMut(NewInst)) {
        // The outer cache goes first, or L1 could be refilled with what is stale in L2.
        if scope == Scope::System {
            emit(NewInst::new(op::BUFFER_INVL2));
        }
        let opcode = if self.marks_shared_memory { op::BUFFER_WBINVL1_VOL } else { op::BUFFER_WBINVL1 };
        emit(NewInst::new(opcode));
    }
}
