//! Expands what needs control flow of its own, before logical pointers or types are looked at.
//!
//! Afterwards no struct or array is loaded, stored, selected or merged by a phi.

use comber_codegen::control::lower_switches;
use comber_codegen::legalize::expand_instructions;
use comber_codegen::opt::split_composites;
use comber_mir::{AtomicOp, Function, G, Inst, InstData, InstFlags, Operand, Position, Type};

use crate::context::Context;
use crate::select::atomic_opcode;
use crate::types::{Opaque, opaque, space};

/// The most cases in one of SPIR-V's switches.
const MAX_CASES: usize = 16383;

/// Returns whether it made work for the optimiser.
pub(crate) fn expand_loops(func: &mut Function, cx: &Context) -> bool {
    split_composites(func, &cx.info);
    let (mut work, mut event_selects, mut has_unfit_switch) = (Vec::<Inst>::new(), Vec::new(), false);
    for inst in func.all_insts() {
        let data = &func[inst];
        if data.opcode == G::Switch {
            has_unfit_switch |= func.ty(data.arg(0)).bits() > 64 || data.args().len() / 2 > MAX_CASES;
        } else if needs_expansion(func, data, cx) {
            work.push(inst);
        } else if data.opcode == G::Select && is_event(cx, func.ty(data.result())) {
            event_selects.push(inst);
        }
    }
    if !event_selects.is_empty() {
        event_selects.into_iter().rev().for_each(|select| branch_instead(func, select));
        func.recompute_edges();
    }
    for &inst in &work {
        // Constant memory overlaps nothing that is written, and no generic pointer could be compared with it.
        if func[inst].opcode == G::MemMove && func[inst].mem()[1].space == space::CONSTANT {
            func[inst].opcode = G::MemCopy.into();
        }
    }
    expand_instructions(func, &cx.info, &work, space::GENERIC, &is_private);
    if has_unfit_switch {
        lower_switches(func);
    }
    !work.is_empty()
}

fn is_event(cx: &Context, ty: Type) -> bool {
    opaque(&cx.info.types, ty) == Some(Opaque::Event)
}

/// SPIR-V has a phi of events, but no `select`.
fn branch_instead(func: &mut Function, select: Inst) {
    let ([condition, if_true, if_false], data) = ([0, 1, 2].map(|index| func[select].arg(index)), &func[select]);
    let (head, result, loc) = (data.block(), data.defs()[0], data.loc);
    let (tail, arm) = (func.split_block(select), func.new_block());
    func.insert(Position::End(head), G::CondBr, &[condition.into(), arm.into(), tail.into()], loc);
    func.insert(Position::End(arm), G::Br, &[tail.into()], loc);
    func.rewrite(select, G::Phi, &[result, if_true.into(), arm.into(), if_false.into(), head.into()]);
}

pub(crate) fn is_private(space: u8) -> bool {
    matches!(space, space::FUNCTION | space::PRIVATE)
}

fn needs_expansion(func: &Function, data: &InstData, cx: &Context) -> bool {
    use G::*;
    let is_wide = |reg| (65..=128).contains(&func.ty(reg).element_bits());
    match data.generic() {
        Some(MemCopy) => {
            let size = data.arg(2);
            let has_odd_type = !matches!(func.ty(size).bits(), 8 | 16 | 32 | 64);
            cx.target.is_shader || has_odd_type || func.bits_of(size) == Some(0) || func.is_undef(size)
        }
        // GLSL's `Pow` is not defined for a zero or an infinity.
        Some(FPowI) => cx.target.is_shader && !data.flags.contains(InstFlags::APPROX_FUNC),
        Some(MemMove | MemSet | MaskedLoad | MaskedStore) => true,
        Some(UiToFp | SiToFp) => is_wide(data.arg(0)),
        Some(UDiv | SDiv | URem | SRem | FShl | FShr | FpToUi | FpToSi | FpToUiSat | FpToSiSat)
        | Some(UMulO | SMulO) => is_wide(data.result()),
        Some(CmpXchg) => data.mem()[0].size < 4 || is_private(data.mem()[0].space),
        Some(AtomicRmw) => {
            let Some(&Operand::AtomicOp(op)) = data.args().last() else { return false };
            let (mem, ty) = (data.mem()[0], func.ty(data.result()));
            let has_instruction = atomic_opcode(op).is_some() && (!ty.is_float() || op == AtomicOp::Xchg);
            !has_instruction || mem.size < 4 || is_private(mem.space)
        }
        _ => false,
    }
}
