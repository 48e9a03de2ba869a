//! `si-insert-waitcnts`: waits for each load before its register is used again, with the largest count that is safe.
//!
//! Needs physical registers. Waits that are in the code already are merged with the new ones: a hard one always stays,
//! and a soft one only if it has something to wait for. No soft wait is left.
//!
//! Nothing waits for an asynchronous load to LDS but `WAIT_ASYNCMARK`, which becomes the wait for the last load before
//! its mark. No mark is left either.
//!
//! A function waits for its caller's loads when it starts, and for its own before it returns, as does a shader
//! before its epilogue. Stores that have a counter of their own may stay in flight across all of these.

mod in_flight;
mod loops;
mod planner;
mod scoreboard;

use comber_amdgpu_mc::op;
use comber_mir::{Function, Inst, Loc, Position, Result, Scratch};

use self::planner::Planner;
use super::calls::Calls;
use super::counters::{CounterRules, Firmness, Wait};
use super::dataflow::solve;
use super::edit::{insert_before, with_imm};
use crate::context::Context;
use crate::info::gpu::Gpu;
use crate::info::instr::NewInst;
use crate::info::registers::VCC;

const MSG_DEALLOC_VGPRS: i64 = 3;

/// What the pass does beyond the waits that a function's own instructions need.
#[derive(Clone, Copy)]
pub(crate) struct WaitSettings {
    /// Whether a wait may also stand for one that closely follows it.
    pub joins_waits: bool,
    pub calls: Calls,
}

impl WaitSettings {
    /// Whether the function starts and ends with a wait for the sake of its caller.
    fn guards_caller(self, cx: &Context) -> bool {
        cx.kernel.is_callee && self.calls == Calls::Guarded
    }
}

#[derive(Clone, Copy)]
enum Edit {
    Erase(Inst),
    Wait(Position, Wait),
    /// Before this end of the program, lets another wave have the VGPRs while the last stores finish.
    ReleaseVgprs(Inst),
    /// Before this branch, writes VCC whole, since writing half of it has left VCCZ stale.
    RefreshVccz(Inst),
}

pub(crate) fn insert_waitcnts(func: &mut Function, cx: &mut Context, scratch: &mut Scratch) -> Result<()> {
    let settings = WaitSettings { joins_waits: cx.options.opt_level > 0, calls: Calls::Guarded };
    insert_waitcnts_with(func, cx, settings, scratch);
    Ok(())
}

pub(crate) fn insert_waitcnts_with(func: &mut Function, cx: &Context, settings: WaitSettings, scratch: &Scratch) {
    let mut planner = Planner::new(func, cx, settings, scratch);
    let edits = solve(func, scratch, |block, start, end, edits| planner.visit(block, start, end, edits));
    drop(planner);
    for edit in edits {
        apply(func, &cx.gpu, edit);
    }
    if settings.guards_caller(cx) {
        let start = func.start(func.entry());
        for &opcode in CounterRules::of(&cx.gpu).foreign_waits {
            with_imm(opcode, 0).insert(&cx.gpu, func, start, Loc::NONE);
        }
    }
}

fn apply(func: &mut Function, gpu: &Gpu, edit: Edit) {
    match edit {
        Edit::Erase(inst) => func.erase(inst),
        Edit::Wait(at, wait) => {
            let encode = CounterRules::of(gpu).encode;
            encode(wait, Firmness::Hard, &mut |new| insert_at(func, gpu, at, new));
        }
        Edit::ReleaseVgprs(end) => {
            // The message needs a wait state before it.
            insert_before(func, gpu, end, with_imm(op::S_NOP, 0));
            insert_before(func, gpu, end, with_imm(op::S_SENDMSG, MSG_DEALLOC_VGPRS));
        }
        Edit::RefreshVccz(branch) => {
            insert_before(func, gpu, branch, NewInst::of(op::S_MOV_B64, &[VCC.into(), VCC.into()]));
        }
    }
}

fn insert_at(func: &mut Function, gpu: &Gpu, at: Position, mut new: NewInst) {
    if let Position::Before(next) = at {
        insert_before(func, gpu, next, new);
    } else {
        new.insert(gpu, func, at, Loc::NONE);
    }
}
