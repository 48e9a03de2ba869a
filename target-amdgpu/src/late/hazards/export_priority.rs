//! Avoids [`Erratum::ExportPriority`].
//!
//! A wave must drop its priority after a run of exports until they are under way, or they may never be granted. So a
//! shader runs two levels above what it asks for, to have a level to drop to (LLVM's `fixRequiredExportPriority`).

use comber_amdgpu_mc::{Erratum, Flags, Reg, op};
use comber_mir::{CallingConv, Function, Inst, Loc, Operand};

use crate::context::Context;
use crate::info::calling_conv::Convention;
use crate::info::gpu::Gpu;
use crate::info::instr::{NewInst, TargetInst};
use crate::info::registers::phys;
use crate::late::edit::with_imm;

// The levels of `s_setprio`.
const AFTER_EXPORTS: i64 = 0;
const NORMAL: i64 = 2;
const HIGHEST: i64 = 3;

pub(super) fn lower_priority_after_exports(func: &mut Function, cx: &Context) {
    let gpu = &cx.gpu;
    let conv = cx.info.signature(func).conv;
    if !gpu.has_erratum(Erratum::ExportPriority) || !may_export(conv) {
        return;
    }
    // A shader's callee may export. A function that kernels call has no reason to.
    let callees_may_export = conv != CallingConv::C;
    let mut needs_raising = false;
    let insts: Vec<Inst> = func.all_insts().collect();
    for inst in insts {
        raise_requested_priority(func, inst);
        needs_raising |= func[inst].is(Flags::EXP);
        needs_raising |= func[inst].is(Flags::CALL) && callees_may_export;
        if ends_unguarded_exports(func, inst) {
            drop_priority_after(func, gpu, inst);
        }
    }

    let is_called = matches!(Convention::of(conv), Some(Convention::Graphics | Convention::WholeWave));
    let first_level = func.first(func.entry()).and_then(|first| priority_set_by(func, first));
    if needs_raising && !is_called && first_level.is_none_or(|level| level < NORMAL) {
        with_imm(op::S_SETPRIO, NORMAL).insert(gpu, func, func.start(func.entry()), Loc::NONE);
    }
}

fn may_export(conv: CallingConv) -> bool {
    let is_compute_shader =
        matches!(Convention::of(conv), Some(Convention::Compute | Convention::Chain | Convention::ChainPreserve));
    conv != CallingConv::Kernel && !is_compute_shader
}

fn priority_set_by(func: &Function, inst: Inst) -> Option<i64> {
    if func[inst].mc() == Some(op::S_SETPRIO) { Some(func[inst].imm_arg(0)) } else { None }
}

/// If the instruction sets a low priority, and is not the drop after an export, moves that up by two levels.
fn raise_requested_priority(func: &mut Function, inst: Inst) {
    let Some(level) = priority_set_by(func, inst) else { return };
    let follows_export = func.prev(inst).is_some_and(|prev| func[prev].is(Flags::EXP));
    let is_drop = level == AFTER_EXPORTS && follows_export;
    if level < NORMAL && !is_drop {
        func[inst].args_mut()[0] = Operand::Imm((level + NORMAL).min(HIGHEST));
    }
}

/// Whether the instruction is the last of a run of exports, after which the priority does not drop yet.
fn ends_unguarded_exports(func: &Function, inst: Inst) -> bool {
    if !func[inst].is(Flags::EXP) {
        return false;
    }
    let Some(next) = func.next(inst) else { return true };
    !func[next].is(Flags::EXP) && priority_set_by(func, next) != Some(AFTER_EXPORTS)
}

fn drop_priority_after(func: &mut Function, gpu: &Gpu, export: Inst) {
    let goes_on = func.next(export).is_none_or(|next| func[next].mc() != Some(op::S_ENDPGM));
    let at = func.after(export);
    let loc = func[export].loc;
    let mut emit = |mut new: NewInst| new.insert(gpu, func, at, loc);
    emit(with_imm(op::S_SETPRIO, AFTER_EXPORTS));
    if goes_on {
        emit(NewInst::of(op::S_WAITCNT_EXPCNT, &[phys(Reg::NULL).into(), 0.into()]));
    }
    emit(NewInst::new(op::S_NOP));
    emit(NewInst::new(op::S_NOP));
    if goes_on {
        emit(with_imm(op::S_SETPRIO, NORMAL));
    }
}
