//! Inserts nops, for the families whose hazards pass after a number of *wait states*.
//!
//! Every instruction is one wait state, and `s_nop N` is N + 1. An instruction leaves [`events`] behind, [`rules`] say
//! which later instructions depend on each, and the family's [`WaitStates`] say for how long.

mod clause;
mod events;
mod matrix;
mod rules;
mod table;

use comber_amdgpu_mc::{Desc, Flags, OperandName, Operation, op};
use comber_mir::{Block, Function, G, Inst, InstData, List, Scratch};

use self::clause::Clauses;
use self::events::{Cause, Event};
pub(super) use self::matrix::{Mfma, Overlap, Pipeline};
use self::rules::{Rules, gets_forwarded_operands};
pub(super) use self::table::{MfmaWaitStates, WaitStates};
use crate::info::gpu::Gpu;
use crate::info::instr::TargetInst;
use crate::late::calls::Calls;
use crate::late::dataflow::{State, assign, solve, unite, update_all};
use crate::late::edit::{insert_before, touches, with_imm, writes_to};

/// The wait states of the longest `s_nop`.
const LONGEST_NOP: u8 = 16;

/// Wait states that are missing before an instruction.
#[derive(Clone, Copy)]
struct Gap {
    before: Inst,
    wait_states: u8,
}

pub(super) fn insert_nops(func: &mut Function, gpu: &Gpu, table: &WaitStates, calls: Calls, scratch: &Scratch) {
    let walk = Walk { func, rules: Rules { gpu, table }, calls, replays_clauses: gpu.xnack().may_be_on() };
    let gaps = solve(func, scratch, |block, start: &History, history, gaps| {
        history.assign(start);
        walk.visit(block, history, gaps);
    });
    for Gap { before, mut wait_states } in gaps {
        while wait_states > 0 {
            let length = wait_states.min(LONGEST_NOP);
            insert_before(func, gpu, before, with_imm(op::S_NOP, i64::from(length) - 1));
            wait_states -= length;
        }
    }
}

struct Walk<'w, 'a> {
    func: &'w Function<'a>,
    rules: Rules<'w>,
    calls: Calls,
    replays_clauses: bool,
}

impl Walk<'_, '_> {
    fn visit(&self, block: Block, history: &mut History, gaps: &mut List<Gap>) {
        for (inst, data) in self.func.entries(block) {
            let Some(desc) = self.calls.issued_or_exit(data) else {
                if data.opcode == G::InlineAsm {
                    self.visit_inline_asm(inst, history, gaps);
                }
                continue;
            };
            let missing = if self.calls.leaves_function(desc) {
                history.missing_before_jump(desc)
            } else {
                history.missing_before(&self.rules, data, desc)
            };
            if missing > 0 {
                gaps.push(Gap { before: inst, wait_states: missing });
                history.pass(missing);
                history.clauses.clear();
            }
            history.pass(self.own_wait_states(inst, desc));
            events::record(&mut history.recent, &self.rules, data, desc);
            if self.replays_clauses {
                history.clauses.extend(data, desc);
            }
        }
    }

    /// Only LLVM's MIR still has inline assembly as text. As in LLVM, it counts as no wait state, and is kept apart
    /// only from partial results and from the data of wide stores.
    #[cold]
    fn visit_inline_asm(&self, asm: Inst, history: &mut History, gaps: &mut List<Gap>) {
        let data = &self.func[asm];
        let mut missing = 0;
        for event in &history.recent {
            let required = match event.cause {
                Cause::ValuWrite { is_partial: true, .. } if touches(data, event.reg) => {
                    self.rules.table.late_forwarding
                }
                Cause::WideStoreRead if writes_to(data, event.reg) => event.reach,
                _ => 0,
            };
            missing = required.saturating_sub(event.age).max(missing);
        }
        if missing > 0 {
            gaps.push(Gap { before: asm, wait_states: missing });
            history.pass(missing);
        }
        events::record_inline_asm(&mut history.recent, self.rules.table, data);
    }

    #[inline]
    fn own_wait_states(&self, inst: Inst, desc: &Desc) -> u8 {
        if desc.operation == Operation::S_NOP {
            let count = self.func[inst].imm(OperandName::Simm16) as u8;
            return count % LONGEST_NOP + 1;
        }
        // The block's successors share one state, and a wave that took the first branch never sees the second.
        let follows_branch = || self.func.prev(inst).is_some_and(|prev| self.func[prev].is(Flags::BRANCH));
        if desc.is(Flags::TERMINATOR) && follows_branch() { 0 } else { 1 }
    }
}

/// What the recent instructions have left behind.
struct History<'s> {
    recent: List<'s, Event>,
    clauses: Clauses<'s>,
}

impl<'s> State<'s> for History<'s> {
    fn new(scratch: &'s Scratch) -> Self {
        History { recent: scratch.list(), clauses: Clauses::new(scratch) }
    }

    fn join(&mut self, other: &History) -> bool {
        let has_new_events = unite(&mut self.recent, &other.recent);
        let have_clauses_grown = self.clauses.join(&other.clauses);
        has_new_events || have_clauses_grown
    }
}

impl History<'_> {
    fn assign(&mut self, other: &History) {
        assign(&mut self.recent, &other.recent);
        self.clauses.assign(&other.clauses);
    }

    /// Lets wait states pass, and forgets the events that no rule reaches any more.
    #[inline(always)]
    fn pass(&mut self, wait_states: u8) {
        update_all(&mut self.recent, |event| {
            event.age += wait_states;
            event.age < event.reach
        });
    }

    #[inline]
    fn missing_before(&self, rules: &Rules, data: &InstData, desc: &Desc) -> u8 {
        let mut missing = if self.clauses.are_spoilt_by(data, desc) { 1 } else { 0 };
        let is_forwarded_to = gets_forwarded_operands(desc);
        for event in &self.recent {
            if is_forwarded_to && event.is_forwarded {
                continue;
            }
            let required = rules.required(event, data, desc);
            missing = missing.max(required.saturating_sub(event.age));
        }
        missing
    }

    /// The wait states that are missing before a jump to code that may start with anything.
    fn missing_before_jump(&self, desc: &Desc) -> u8 {
        let mut on_the_way = 0;
        if !desc.is(Flags::META) {
            on_the_way += 1;
        }
        // A callee starts with a wait for its caller's loads.
        if desc.is(Flags::CALL) {
            on_the_way += 1;
        }
        let missing = |event: &Event| event.reach.saturating_sub(event.age + on_the_way);
        self.recent.iter().map(missing).max().unwrap_or(0)
    }
}
