//! On gfx115x, a wave must drop its priority after a run of exports until they are under way, or they may never be
//! granted. So a shader runs two levels above what it asks for, to have a level to drop to. (LLVM's
//! `fixRequiredExportPriority`.)

use comber_amdgpu_mc::{Erratum, Flags, Reg, op};
use comber_mir::{CallingConv, Function, Inst, Loc, Operand};

use crate::context::Context;
use crate::info::calling_conv::Convention;
use crate::info::instr::{NewInst, TargetInst};
use crate::info::registers::phys;

const AFTER_EXPORTS: i64 = 0;
const NORMAL: i64 = 2;
const HIGHEST: i64 = 3;

pub(super) fn lower_priority_after_exports(func: &mut Function, cx: &Context) {
    let (gpu, conv) = (&cx.gpu, cx.info.signature(func).conv);
    let never_exports =
        matches!(Convention::of(conv), Some(Convention::Compute | Convention::Chain | Convention::ChainPreserve));
    if !gpu.has_erratum(Erratum::ExportPriority) || conv == CallingConv::Kernel || never_exports {
        return;
    }
    let is_export = |func: &Function, inst: Option<Inst>| inst.is_some_and(|inst| func[inst].is(Flags::EXP));
    let priority = |func: &Function, inst: Option<Inst>| {
        inst.filter(|&inst| func[inst].mc() == Some(op::S_SETPRIO)).map(|inst| func[inst].imm_arg(0))
    };
    let set = |level: i64| NewInst::of(op::S_SETPRIO, &[level.into()]);
    let mut needs_raising = false;
    for inst in func.all_insts().collect::<Vec<_>>() {
        let next = func.next(inst);
        if let Some(level) = priority(func, Some(inst))
            .filter(|&level| level < NORMAL && !(level == AFTER_EXPORTS && is_export(func, func.prev(inst))))
        {
            func[inst].args_mut()[0] = Operand::Imm((level + NORMAL).min(HIGHEST));
        }
        // A shader's callee may export. A function that kernels call has no reason to.
        needs_raising |= func[inst].is(Flags::EXP) || func[inst].is(Flags::CALL) && conv != CallingConv::C;
        if !is_export(func, Some(inst)) || is_export(func, next) || priority(func, next) == Some(AFTER_EXPORTS) {
            continue;
        }
        let (at, goes_on) = (func.after(inst), next.is_none_or(|next| func[next].mc() != Some(op::S_ENDPGM)));
        let wait = goes_on.then(|| NewInst::of(op::S_WAITCNT_EXPCNT, &[phys(Reg::NULL).into(), 0.into()]));
        let nop = || Some(NewInst::new(op::S_NOP));
        for mut new in
            [Some(set(AFTER_EXPORTS)), wait, nop(), nop(), goes_on.then(|| set(NORMAL))].into_iter().flatten()
        {
            new.insert(gpu, func, at, func[inst].loc);
        }
    }
    let is_called = matches!(Convention::of(conv), Some(Convention::Graphics | Convention::WholeWave));
    if needs_raising && !is_called && priority(func, func.first(func.entry())).is_none_or(|level| level < NORMAL) {
        set(NORMAL).insert(gpu, func, func.start(func.entry()), Loc::NONE);
    }
}
