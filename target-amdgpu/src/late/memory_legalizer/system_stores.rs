//! Avoids [`Erratum::SystemStoreOrder`]: a plain store at system scope first waits for the wave's earlier accesses.
//!
//! The scope may come from a volatile store, a buffer intrinsic or inline assembly, so this goes by the policy.

use comber_amdgpu_mc::imm::cpol;
use comber_amdgpu_mc::{Erratum, Flags, OperandName};
use comber_mir::{Function, InstData, MemOperand, Scratch};

use crate::info::gpu::Gpu;
use crate::info::instr::TargetInst;
use crate::late::counters::{CounterRules, Firmness, Wait};
use crate::late::edit::{find_all, insert_before};

pub(super) fn wait_before_system_stores(func: &mut Function, gpu: &Gpu, scratch: &Scratch) {
    if !gpu.has_erratum(Erratum::SystemStoreOrder) {
        return;
    }
    let counters = CounterRules::of(gpu);
    let events = &counters.events;
    let wait = Wait::NONE.with(events.vector_load, 0).with(events.scalar_memory, 0).with(events.vector_store, 0);
    for store in find_all(func, scratch, is_plain_system_store) {
        (counters.encode)(wait, Firmness::Soft, &mut |new| insert_before(func, gpu, store, new));
    }
}

#[inline]
fn is_plain_system_store(data: &InstData) -> bool {
    if !data.is(Flags::STORE) || data.is(Flags::LOAD) {
        return false;
    }
    // LLVM makes an atomic store to a buffer or to the stack a plain one.
    let is_atomic = !data.is(Flags::BUFFER | Flags::SCRATCH) && data.mem().iter().any(MemOperand::is_atomic);
    data.imm(OperandName::Cpol) & cpol::SCOPE == cpol::SCOPE_SYS && !is_atomic
}
