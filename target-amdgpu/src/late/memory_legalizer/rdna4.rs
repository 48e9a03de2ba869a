//! RDNA4's cache policy, by the tables for GFX12 under "Memory Model" in LLVM's `AMDGPUUsage`.
//!
//! A policy has two fields: the scope in which the access is coherent, and a hint of how long to keep its data.

use comber_amdgpu_mc::imm::cpol;
use comber_amdgpu_mc::op;
use comber_mir::{MemFlags, Scope};

use super::policy::{Access, CachePolicy, Reach};
use crate::info::instr::NewInst;
use crate::late::edit::with_imm;

pub(super) struct Rdna4;

/// The field for a scope that spans first-level caches.
fn scope_field(scope: Scope) -> i64 {
    match scope {
        Scope::System => cpol::SCOPE_SYS,
        Scope::Device => cpol::SCOPE_DEV,
        _ => cpol::SCOPE_SE,
    }
}

impl CachePolicy for Rdna4 {
    fn atomic_bits(&self, _: Access, reach: Reach) -> i64 {
        if reach.spans_caches { scope_field(reach.scope) } else { cpol::SCOPE_CU }
    }

    fn plain_policy(&self, access: Access, flags: MemFlags, mut policy: i64) -> i64 {
        if flags.contains(MemFlags::LAST_USE) && access == Access::Load {
            policy = (policy & !cpol::TH) | cpol::TH_LU;
        } else if flags.contains(MemFlags::NON_TEMPORAL) {
            policy = (policy & !cpol::TH) | cpol::TH_NT;
        }
        if flags.contains(MemFlags::VOLATILE) {
            policy |= cpol::SCOPE_SYS;
        }
        policy
    }

    fn release_waits_within_one_cache(&self) -> bool {
        true
    }

    /// Within the device, a store has gone far enough once it is counted as done.
    fn write_back(&self, scope: Scope, emit: &mut dyn FnMut(NewInst)) {
        if scope == Scope::System {
            emit(with_imm(op::GLOBAL_WB, cpol::SCOPE_SYS));
        }
    }

    fn invalidate(&self, scope: Scope, emit: &mut dyn FnMut(NewInst)) {
        emit(with_imm(op::GLOBAL_INV, scope_field(scope)));
    }
}
