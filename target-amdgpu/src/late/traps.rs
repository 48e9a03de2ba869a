//! `amdgpu-expand-traps`: stops the wave itself where `s_trap 2` may do nothing.
//!
//! After the trap, the wave does what the trap handler would: it tells the host to abort its queue, and halts (LLVM's
//! `insertSimulatedTrap`). A function's traps share that code, which may overwrite any register since it never returns.
//! Needs allocated MIR with an explicit branch for every edge, and keeps that.

use comber_amdgpu_mc::{Erratum, Reg, op};
use comber_mir::{Block, Function, Inst, InstData, Loc, Operand, Position, Properties, Result, Scratch};

use super::edit::with_imm;
use crate::abi::ABORT_TRAP;
use crate::context::Context;
use crate::info::gpu::Gpu;
use crate::info::instr::{NewInst, TargetInst};
use crate::info::registers::{M0, phys};

const MSG_INTERRUPT: i64 = 1;
const MSG_RTN_GET_DOORBELL: i64 = 128;
/// An interrupt's payload has the queue's doorbell in these bits.
const DOORBELL_MASK: i64 = 0x3ff;
/// The bit of an interrupt's payload that asks the host to abort the queue.
const QUEUE_WAVE_ABORT: i64 = 0x400;
/// The operand of `s_sethalt` that sets the fatal halt.
const FATAL_HALT: i64 = 5;

pub(crate) fn expand_traps(func: &mut Function, cx: &mut Context, _: &mut Scratch) -> Result<()> {
    let gpu = &cx.gpu;
    if !gpu.has_erratum(Erratum::PrivilegedTrapIgnored) || !func.unordered_insts().any(aborts) {
        return Ok(());
    }
    let first_trap = |&block: &Block| func.insts(block).find(|&inst| aborts(&func[inst]));
    let traps: Vec<Inst> = func.layout().iter().filter_map(first_trap).collect();
    let abort = add_abort(func, gpu);
    for trap in traps {
        while let Some(unreachable) = func.next(trap) {
            func.erase(unreachable);
        }
        jump(abort).insert(gpu, func, Position::End(func[trap].block()), func[trap].loc);
    }
    func.properties.remove(Properties::LANE_CFG);
    func.recompute_edges();
    Ok(())
}

fn aborts(data: &InstData) -> bool {
    data.mc() == Some(op::S_TRAP) && data.imm_arg(0) == ABORT_TRAP
}

fn jump(target: Block) -> NewInst {
    NewInst::of(op::S_BRANCH, &[target.into()])
}

/// Adds the code that reports the trap and halts, and returns its first block.
fn add_abort(func: &mut Function, gpu: &Gpu) -> Block {
    let report = func.new_block();
    let halt = func.new_block();
    let payload = Operand::from(phys(Reg::sgpr(0, 1)));
    let code = [
        (report, NewInst::of(op::S_SENDMSG_RTN_B32, &[payload, MSG_RTN_GET_DOORBELL.into()])),
        (report, NewInst::of(op::S_AND_B32, &[payload, payload, DOORBELL_MASK.into()])),
        (report, NewInst::of(op::S_OR_B32, &[M0.into(), payload, QUEUE_WAVE_ABORT.into()])),
        (report, with_imm(op::S_SENDMSG, MSG_INTERRUPT)),
        (report, jump(halt)),
        // A debugger may resume the wave, which must then halt again.
        (halt, with_imm(op::S_SETHALT, FATAL_HALT)),
        (halt, jump(halt)),
    ];
    for (block, mut new) in code {
        new.insert(gpu, func, Position::End(block), Loc::NONE);
    }
    report
}
