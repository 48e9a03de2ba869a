//! Which events an instruction raises, and which earlier ones it has to wait for.

use comber_amdgpu_mc::{Counters, Desc, Flags, Format, OperandName, Operation};
use comber_mir::{InstData, MemFlags, MemOperand, PhysReg, RegFlags, RegOperand, Scratch};

use super::scoreboard::{ASYNC_LOADS, ASYNC_MARKS, Kinds, LDS, Scoreboard, Slot, register_in, slots};
use crate::info::gpu::{Gpu, space};
use crate::info::instr::TargetInst;
use crate::info::registers::{EXEC, SCC};
use crate::late::calls::Calls;
use crate::late::counters::{Counter, CounterRules, Wait};
use crate::late::edit::{is_vector, registers, writes_to};

/// The operations that are under way, on the counters that the family has for them.
pub(super) struct InFlight<'s> {
    pub board: Scoreboard<'s>,
    rules: &'static CounterRules,
    order: Counters,
    calls: Calls,
}

impl<'s> InFlight<'s> {
    pub fn new(gpu: &Gpu, calls: Calls, counts_exactly: bool, scratch: &'s Scratch) -> Self {
        let rules = CounterRules::of(gpu);
        let order = gpu.facts().counters;
        InFlight { board: Scoreboard::new(rules.limits, counts_exactly, scratch), rules, order, calls }
    }

    /// Tightens `wait` to what must have finished before the instruction issues, whatever its registers.
    #[inline]
    pub fn require_for(&self, data: &InstData, desc: &Desc, wait: &mut Wait) {
        if desc.is(Flags::LOAD | Flags::STORE) {
            self.require_memory(data, desc, wait);
        }
        // A load in flight could refill the cache with what is stale.
        let loads = self.rules.events.vector_load;
        if invalidates_at_once(desc.operation) && self.board.exceeds(loads, 0) {
            wait.tighten(loads, 0);
        }
    }

    /// Waits for the accesses that this one could overtake in memory.
    fn require_memory(&self, data: &InstData, desc: &Desc, wait: &mut Wait) {
        let events = &self.rules.events;
        if may_access_lds(data, desc) {
            self.require_loads_to_lds(wait);
        }
        // The scalar cache could otherwise see a store that comes after the load.
        let is_vector_store = desc.is(Flags::VMEM) && desc.is(Flags::STORE) && !desc.is(Flags::LDS_DMA);
        let has_variable_loads = self.board.kinds(events.scalar_memory).contains(Kinds::VARIABLE);
        if is_vector_store && has_variable_loads && !accesses_stack(data, desc) {
            wait.tighten(events.scalar_memory, 0);
        }
    }

    /// Waits for each operation that holds one of the instruction's registers. The wait must then be applied.
    #[inline(always)]
    pub fn require_registers(&mut self, data: &InstData, desc: &Desc, wait: &mut Wait) {
        if self.board.holds_nothing() {
            return;
        }
        for (reg, operand) in registers(data.operands()) {
            for counter in self.board.suspects(slots(reg)) {
                self.require_register(counter, reg, *operand, desc, wait);
            }
        }
    }

    #[inline(never)]
    fn require_register(&mut self, counter: Counter, reg: PhysReg, operand: RegOperand, desc: &Desc, wait: &mut Wait) {
        let events = &self.rules.events;
        let is_allowed = if operand.is_def() {
            // Loads through the texture cache may write their registers in order.
            counter == events.vector_load
                && self.order.loads_write_in_order
                && desc.is(Flags::BUFFER | Flags::GLOBAL | Flags::SCRATCH)
                && !self.board.kinds(counter).contains(Kinds::UNORDERED)
        } else {
            // An export may read what another export is still reading, and anything may read EXEC.
            counter == events.export && (desc.is(Flags::EXP) || reg.overlaps(EXEC))
        };
        let is_unread_tie = operand.flags.contains(RegFlags::UNDEF) && operand.tied_to().is_some();
        if !is_allowed && !is_unread_tie {
            self.board.await_slots(counter, slots(reg), wait);
        }
    }

    /// Tightens `wait` so that every load direct to LDS has finished, except the asynchronous ones.
    pub fn require_loads_to_lds(&self, wait: &mut Wait) {
        if let Some(counter) = self.rules.events.load_to_lds {
            self.board.require(counter, LDS..LDS + 1, wait);
        }
    }

    /// Closes a group of asynchronous loads. Each earlier mark grows older by one.
    pub fn add_async_mark(&mut self) {
        let Some(counter) = self.rules.events.load_to_lds else { return };
        for mark in ASYNC_MARKS.rev() {
            // The slot before that of the newest mark is the one of the loads themselves.
            self.board.copy_holder(counter, mark - 1, mark);
        }
    }

    /// Tightens `wait` so that only the newest `kept` groups of asynchronous loads stay in flight.
    pub fn require_async_marks(&self, kept: Slot, wait: &mut Wait) {
        let Some(counter) = self.rules.events.load_to_lds else { return };
        // A wait for the oldest mark that is tracked is also one for any before it.
        let mark = ASYNC_MARKS.start.saturating_add(kept).min(ASYNC_MARKS.end - 1);
        self.board.require(counter, mark..mark + 1, wait);
    }

    /// Whether a vector load may hold any register.
    pub fn has_vector_loads(&self) -> bool {
        !self.board.touched(self.rules.events.vector_load).is_empty()
    }

    /// Tightens `wait` so that no vector load holds a register that passes the test.
    pub fn require_vector_loads_of(&self, is_wanted: impl Fn(PhysReg) -> bool, wait: &mut Wait) {
        let counter = self.rules.events.vector_load;
        for &slot in self.board.touched(counter) {
            if slot < LDS && is_wanted(register_in(slot)) {
                self.board.require(counter, slot..slot + 1, wait);
            }
        }
    }

    pub fn has_stores_but_none_to_stack(&self) -> bool {
        let stores = self.board.kinds(self.rules.events.vector_store);
        !stores.is_empty() && !stores.contains(Kinds::SCRATCH)
    }

    /// Notes that other code has run, which may have left any number of stores in flight.
    pub fn assume_stores(&mut self) {
        if self.rules.counts_stores_apart() {
            self.board.issue(self.rules.events.vector_store, Kinds::UNORDERED | Kinds::SCRATCH);
        }
    }

    /// Puts the instruction on the counters that it raises.
    #[inline]
    pub fn issue(&mut self, data: &InstData, desc: &Desc) {
        let events = &self.rules.events;
        if matches!(desc.operation, Operation::BUFFER_WBL2 | Operation::GLOBAL_WB | Operation::GLOBAL_WBINV) {
            self.board.issue(events.write_back, Kinds::UNORDERED);
        } else if desc.operation == Operation::GLOBAL_INV
            && let Some(counter) = events.invalidate
        {
            self.board.issue(counter, Kinds::ORDERED);
        } else if desc.is(Flags::VMEM) && desc.is(Flags::LOAD | Flags::STORE) {
            self.issue_vector_access(data, desc);
        } else if desc.is(Flags::DS) {
            let is_gds = data.imm(OperandName::Gds) != 0;
            let order = if is_gds { Kinds::UNORDERED } else { Kinds::ORDERED };
            self.issue_with_results(events.lds, order, data);
        } else if is_message(desc.operation) {
            self.issue_with_results(events.message, Kinds::UNORDERED, data);
            // A barrier's answer may come in SCC.
            if writes_to(data, SCC) {
                self.board.hold_all(events.message, slots(SCC));
            }
        } else if desc.is(Flags::SMEM) {
            let mut kinds = Kinds::UNORDERED;
            kinds.set(Kinds::VARIABLE, !data.mem().iter().all(is_constant));
            self.issue_with_results(events.scalar_memory, kinds, data);
        } else if matches!(desc.format, Format::Exp | Format::Ldsdir) {
            self.board.issue(events.export, Kinds::UNORDERED);
            for (held, _) in registers(data.operands()).filter(|&(reg, _)| is_vector(reg)) {
                self.board.hold_all(events.export, slots(held));
            }
            // An export reads EXEC only once it is granted.
            if desc.format == Format::Exp {
                self.board.hold_all(events.export, slots(EXEC));
            }
        } else if desc.is(Flags::CALL) && self.calls == Calls::Guarded {
            self.board.apply(self.rules.all_but_stores());
            self.assume_stores();
        }
    }

    fn issue_vector_access(&mut self, data: &InstData, desc: &Desc) {
        let events = &self.rules.events;
        let may_overtake = is_flat(desc) && !self.order.flat_in_order;
        let order = if may_overtake { Kinds::UNORDERED | Kinds::FLAT } else { Kinds::ORDERED };
        if desc.is(Flags::LDS_DMA)
            && let Some(counter) = events.load_to_lds
        {
            let is_async = data.mem().iter().any(|mem| mem.flags.contains(MemFlags::ASYNC));
            let held = if is_async { ASYNC_LOADS } else { LDS };
            self.board.issue(counter, order);
            self.board.hold_all(counter, held..held + 1);
        } else if data.defs().is_empty() {
            let mut kinds = order;
            kinds.set(Kinds::SCRATCH, accesses_stack(data, desc) || is_flat(desc));
            self.board.issue(events.vector_store, kinds);
        } else {
            self.issue_with_results(events.vector_load, order, data);
        }
        if is_flat(desc) {
            self.issue_with_results(events.lds, order, data);
        }
    }

    fn issue_with_results(&mut self, counter: Counter, kinds: Kinds, data: &InstData) {
        self.board.issue(counter, kinds);
        for (result, _) in registers(data.defs()) {
            self.board.hold_all(counter, slots(result));
        }
    }
}

/// Whether an access takes a generic address.
fn is_flat(desc: &Desc) -> bool {
    desc.is(Flags::FLAT) && !desc.is(Flags::GLOBAL | Flags::SCRATCH)
}

/// Whether an access goes to the stack alone. On some processors a buffer instruction does that.
fn accesses_stack(data: &InstData, desc: &Desc) -> bool {
    desc.is(Flags::SCRATCH) || (desc.is(Flags::BUFFER) && data.mem().iter().any(|mem| mem.space == space::PRIVATE))
}

fn may_access_lds(data: &InstData, desc: &Desc) -> bool {
    desc.is(Flags::DS) || (is_flat(desc) && data.mem().iter().all(|mem| mem.space != space::GLOBAL))
}

fn is_constant(mem: &MemOperand) -> bool {
    mem.flags.contains(MemFlags::INVARIANT) || matches!(mem.space, space::CONSTANT | space::CONSTANT_32BIT)
}

fn is_message(operation: Operation) -> bool {
    use Operation::*;
    matches!(operation, S_SENDMSG | S_SENDMSGHALT | S_SENDMSG_RTN_B32 | S_SENDMSG_RTN_B64 | S_MEMTIME | S_MEMREALTIME)
        || matches!(operation, S_BARRIER_SIGNAL_ISFIRST_IMM | S_BARRIER_SIGNAL_ISFIRST_M0 | S_BARRIER_LEAVE)
        || matches!(operation, S_GET_BARRIER_STATE_IMM | S_GET_BARRIER_STATE_M0)
}

/// Whether it invalidates a cache without queueing behind the wave's loads.
fn invalidates_at_once(operation: Operation) -> bool {
    use Operation::*;
    matches!(operation, BUFFER_GL0_INV | BUFFER_GL1_INV | BUFFER_WBINVL1 | BUFFER_WBINVL1_VOL)
}
