//! Expands what needs control flow of its own, before logical pointers or types are looked at.
//!
//! Needs generic SSA form and keeps it. Afterwards no struct or array is loaded, stored, selected or merged by a phi.

use comber_codegen::control::lower_switches;
use comber_codegen::legalize::expand_instructions;
use comber_codegen::opt::split_composites;
use comber_mir::{AtomicOp, Function, G, Inst, InstData, InstFlags, MemOperand, Operand, Position, Type, VReg};

use crate::context::Context;
use crate::info::operations::atomic_opcode;
use crate::info::space;
use crate::info::types::{Opaque, WORD_BYTES, is_int_width, opaque};

/// The most cases in one of SPIR-V's switches.
const MAX_CASES: usize = 16383;

/// Returns whether it made work for the optimiser.
pub(crate) fn expand_loops(func: &mut Function, cx: &Context) -> bool {
    split_composites(func, &cx.info);
    let mut work = Vec::new();
    let mut event_selects = Vec::new();
    let mut has_unfit_switch = false;
    for &block in func.layout() {
        for (inst, data) in func.entries(block) {
            match data.generic() {
                Some(G::Switch) => has_unfit_switch |= !is_fit_switch(func, data),
                Some(G::Select) if is_event(cx, func.ty(data.result())) => event_selects.push(inst),
                _ if needs_expansion(func, data, cx) => work.push(inst),
                _ => {}
            }
        }
    }
    if !event_selects.is_empty() {
        // The last comes first, so that splitting a block moves each instruction only once.
        for select in event_selects.into_iter().rev() {
            branch_instead(func, select);
        }
        func.recompute_edges();
    }
    for &inst in &work {
        // Constant memory overlaps nothing that is written, and no generic pointer could be compared with it.
        if func[inst].opcode == G::MemMove
            && let [_, source] = func[inst].mem()
            && source.space == space::CONSTANT
        {
            func.set_opcode(inst, G::MemCopy);
        }
    }
    expand_instructions(func, &cx.info, &work, space::GENERIC, &space::is_private);
    if has_unfit_switch {
        lower_switches(func);
    }
    !work.is_empty()
}

fn is_fit_switch(func: &Function, switch: &InstData) -> bool {
    // The operands are pairs: the value with the default, and each case with its block.
    let targets = switch.args().len() / 2;
    func.ty(switch.arg(0)).bits() <= Type::I64.bits() && targets <= MAX_CASES
}

fn is_event(cx: &Context, ty: Type) -> bool {
    opaque(&cx.info.types, ty) == Some(Opaque::Event)
}

/// Replaces a `select` of events, which SPIR-V lacks, by a branch and a phi.
fn branch_instead(func: &mut Function, select: Inst) {
    let data = &func[select];
    let [condition, if_true, if_false] = [0, 1, 2].map(|index| data.arg(index));
    let head = data.block();
    let result = data.defs()[0];
    let loc = data.loc;
    let tail = func.split_block(select);
    let arm = func.new_block();
    func.insert(Position::End(head), G::CondBr, &[condition.into(), arm.into(), tail.into()], loc);
    func.insert(Position::End(arm), G::Br, &[tail.into()], loc);
    func.rewrite(select, G::Phi, &[result, if_true.into(), arm.into(), if_false.into(), head.into()]);
}

#[inline]
fn needs_expansion(func: &Function, data: &InstData, cx: &Context) -> bool {
    use G::*;
    let is_wide = |reg| (65..=128).contains(&func.ty(reg).element_bits());
    match data.generic() {
        Some(MemCopy) => cx.target.is_shader || !is_fit_size(func, data.arg(2)),
        // GLSL's `Pow` is not defined for a zero or an infinity.
        Some(FPowI) => cx.target.is_shader && !data.flags.contains(InstFlags::APPROX_FUNC),
        Some(MemMove | MemSet | MaskedLoad | MaskedStore) => true,
        Some(UiToFp | SiToFp) => is_wide(data.arg(0)),
        Some(UDiv | SDiv | URem | SRem | FShl | FShr | FpToUi | FpToSi | FpToUiSat | FpToSiSat)
        | Some(UMulO | SMulO) => is_wide(data.result()),
        Some(CmpXchg) => !has_atomics(&data.mem()[0]),
        Some(AtomicRmw) => {
            let Some(&Operand::AtomicOp(op)) = data.args().last() else { return false };
            let suits_type = op == AtomicOp::Xchg || !func.ty(data.result()).is_float();
            let has_instruction = atomic_opcode(op).is_some() && suits_type;
            !has_instruction || !has_atomics(&data.mem()[0])
        }
        _ => false,
    }
}

/// Whether `OpCopyMemorySized` takes this value for its size.
fn is_fit_size(func: &Function, size: VReg) -> bool {
    is_int_width(func.ty(size).bits()) && func.bits_of(size) != Some(0) && !func.is_undef(size)
}

/// Whether SPIR-V has atomics of this size in this address space.
fn has_atomics(mem: &MemOperand) -> bool {
    mem.size >= WORD_BYTES && !space::is_private(mem.space)
}
