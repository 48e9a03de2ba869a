//! What graphics shaders have that kernels do not: arguments in registers, `kill`, and values that need whole quads.

use comber_amdgpu_mc::Format;
use comber_mir::IntPredicate::Eq;
use comber_mir::{
    Block, Builder, Effects, Error, Function, G, Inst, InstData, MemFlags, Operand, ParamFlags, Position, Result, Type,
};

use super::builtin;
use crate::context::Context;
use crate::info::calling_conv::Convention;
use crate::intrinsics::{Builtin, Callee};

/// The most SGPRs and VGPRs that hardware or a prologue fills.
const MAX_INPUTS: [u32; 2] = [44, 136];

/// `inreg` arguments come in SGPRs and the others in VGPRs, in order from the first of each. An element takes at least
/// a register, except that the 16-bit ones of a vector go in pairs.
pub(super) fn lower_shader_arguments(func: &mut Function, cx: &mut Context) -> Result<()> {
    let (start, loc) = (func.start(func.entry()), cx.info[func.symbol].loc);
    let (b, mut used) = (&mut Builder::new(func, start, loc), [0, 0]);
    for (value, param) in b.take_params().into_iter().zip(&cx.info.signature(b).params) {
        let (ty, bank) = (b.ty(value), usize::from(!param.flags.contains(ParamFlags::IN_REG)));
        if ty.is_composite() || ty.is_vector() && !ty.element_bits().is_multiple_of(16) || param.pointee.is_some() {
            return Err(Error::unsupported(loc, format_args!("a shader argument of type `{ty}`")));
        }
        let first = b.int(Type::I32, used[bank].into());
        let input = builtin(b, [Builtin::ScalarInput, Builtin::VectorInput][bank], ty, &[first]);
        b.define(G::Copy, value, &[input.into()]);
        used[bank] += ty.bits().div_ceil(32);
    }
    if used[0] > MAX_INPUTS[0] || used[1] > MAX_INPUTS[1] {
        let message =
            format!("the arguments take {} SGPRs and {} VGPRs, past the limits of {MAX_INPUTS:?}", used[0], used[1]);
        return Err(Error::new(loc, message));
    }
    (cx.kernel.inputs.user_sgprs, cx.kernel.usage.vgprs) = (used[0], used[1]);
    Ok(())
}

/// Whether an intrinsic works on whole quads, and so needs their helper lanes to be running too.
fn needs_quads(data: &InstData) -> bool {
    match Callee::of(data) {
        Some(Callee::Machine(opcode)) => opcode.desc().format == Format::Vinterp,
        callee => matches!(callee, Some(Callee::Builtin(Builtin::ParamLoad | Builtin::WholeQuad))),
    }
}

/// Needs generic SSA form, and keeps it and the edges up to date.
pub(crate) fn lower_shader(func: &mut Function, cx: &mut Context) -> Result<()> {
    let convention = Convention::of(cx.info.signature(func).conv);
    let calls = |func: &Function, test: &dyn Fn(&InstData) -> bool| -> Vec<Inst> {
        func.all_insts().filter(|&inst| test(&func[inst])).collect()
    };
    let is_kill = |data: &InstData| Callee::of(data) == Some(Callee::Builtin(Builtin::Kill));
    let special = calls(func, &|data| is_kill(data) || needs_quads(data));
    match special.first() {
        None => return Ok(()),
        Some(&first) if convention != Some(Convention::Pixel) => {
            return Err(Error::unsupported(func[first].loc, "this intrinsic outside an `amdgpu_ps` function"));
        }
        Some(_) => {}
    }
    hoist_quad_code(func, calls(func, &needs_quads))?;
    let kills = calls(func, &is_kill);
    if let Some(&kill) = kills.first().filter(|_| cx.info.signature(func).result != Type::VOID) {
        return Err(Error::unsupported(func[kill].loc, "`kill` in a shader that returns to an epilogue"));
    }
    lower_kills(func, &kills);
    Ok(())
}

/// Moves what needs whole quads, with what it depends on, to the start of the shader. There every lane of a quad is
/// active, no register that it writes is in use for another, and nothing has an effect that a helper lane must not.
fn hoist_quad_code(func: &mut Function, mut work: Vec<Inst>) -> Result<()> {
    let mut is_hoisted = func.inst_table(false);
    while let Some(inst) = work.pop() {
        let data = &func[inst];
        let reads_settled =
            data.mem().first().is_none_or(|mem| mem.flags.intersects(MemFlags::INVARIANT | MemFlags::NO_CLOBBER));
        let is_at_top =
            data.block() == func.entry() || !data.generic_effects().intersects(Effects::LOAD | Effects::CONVERGENT);
        if data.is_phi() || data.generic_effects().is_observable() || !(needs_quads(data) || reads_settled && is_at_top)
        {
            return Err(Error::unsupported(data.loc, "interpolation or a whole-quad value that depends on this"));
        }
        if !std::mem::replace(&mut is_hoisted[inst], true) {
            work.extend(data.uses().filter_map(|operand| func.def_inst(operand)));
        }
    }
    let order = comber_mir::analysis::reverse_postorder(func, comber_mir::Flow::Wave);
    let hoisted: Vec<Inst> =
        order.iter().flat_map(|&block| func.insts(block)).filter(|&inst| is_hoisted[inst]).collect();
    hoisted.into_iter().rev().for_each(|inst| func.move_to(inst, func.start(func.entry())));
    Ok(())
}

/// A killed lane branches to the end. If none is left to export, the wave must still tell the hardware that it is done.
fn lower_kills(func: &mut Function, kills: &[Inst]) {
    let Some(&first) = kills.first() else { return };
    let (exit, loc) = (func.new_block(), func[first].loc);
    let ends = func.layout().iter().filter_map(|&block| func.last(block));
    let returns: Vec<Inst> = ends.filter(|&end| func[end].opcode == G::Return).collect();
    for &kill in kills.iter().rev() {
        let (head, survives) = (func[kill].block(), func[kill].arg(1));
        let rest = func.split_block(kill);
        func.erase(kill);
        Builder::new(func, Position::End(head), loc).cond_br(survives, rest, exit);
    }
    let branches = func
        .layout()
        .iter()
        .filter_map(|&block| func.last(block))
        .filter(|&end| func[end].blocks().any(|to| to == exit));
    let arrivals: Vec<(Block, bool)> = branches
        .map(|end| (func[end].block(), false))
        .chain(returns.iter().map(|&end| (func[end].block(), true)))
        .collect();

    let b = &mut Builder::new(func, Position::End(exit), loc);
    let pair =
        |b: &mut Builder, &(block, survives): &(Block, bool)| [b.int(Type::I1, survives.into()).into(), block.into()];
    let pairs: Vec<Operand> = arrivals.iter().flat_map(|arrival| pair(b, arrival)).collect();
    let survived = b.value(G::Phi, Type::I1, &pairs);
    returns.iter().for_each(|&end| b.rewrite(end, G::Br, &[exit.into()]));

    let survivors = builtin(b, Builtin::Ballot, Type::I64, &[survived]);
    let (all_killed, [empty, done]) = (b.icmp_imm(Eq, survivors, 0), [(); 2].map(|()| b.new_block()));
    b.cond_br(all_killed, empty, done);
    b.at = Position::End(empty);
    b.inst(G::Intrinsic, &[Callee::Builtin(Builtin::ExportNothing).intrinsic().into()]);
    b.br(done);
    b.at = Position::End(done);
    b.inst(G::Return, &[]);
    func.recompute_edges();
}
