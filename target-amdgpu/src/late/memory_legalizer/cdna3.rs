//! The cache policy of CDNA3 and CDNA4, by the table for GFX942 under "Memory Model" in LLVM's `AMDGPUUsage`.

use comber_amdgpu_mc::imm::cpol;
use comber_amdgpu_mc::op;
use comber_mir::{MemFlags, Scope};

use super::policy::{Access, CachePolicy, Reach, volatile_or_non_temporal};
use crate::info::instr::NewInst;
use crate::late::edit::with_imm;

pub(super) struct Cdna3;

/// The two bits together name a scope.
fn scope_bits(scope: Scope) -> i64 {
    match scope {
        Scope::System => cpol::SC0 | cpol::SC1,
        Scope::Device => cpol::SC1,
        Scope::Workgroup => cpol::SC0,
        _ => 0,
    }
}

impl CachePolicy for Cdna3 {
    fn atomic_bits(&self, access: Access, reach: Reach) -> i64 {
        match access {
            Access::Load | Access::Store => scope_bits(reach.scope),
            // In an update, SC0 asks for the old value, and the scope is the device unless SC1 widens it.
            Access::Update if reach.scope == Scope::System => cpol::SC1,
            Access::Update => 0,
        }
    }

    fn plain_policy(&self, _: Access, flags: MemFlags, policy: i64) -> i64 {
        policy | volatile_or_non_temporal(flags, scope_bits(Scope::System), cpol::NT)
    }

    fn release_waits_within_one_cache(&self) -> bool {
        false
    }

    fn write_back(&self, scope: Scope, emit: &mut dyn FnMut(NewInst)) {
        emit(with_imm(op::BUFFER_WBL2, scope_bits(scope)));
    }

    fn invalidate(&self, scope: Scope, emit: &mut dyn FnMut(NewInst)) {
        emit(with_imm(op::BUFFER_INV, scope_bits(scope)));
    }
}
