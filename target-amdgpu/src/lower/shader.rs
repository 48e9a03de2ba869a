//! What graphics shaders have that kernels do not: arguments in registers, `kill`, and values that need whole quads.

use comber_mir::IntPredicate::Eq;
use comber_mir::analysis::reverse_postorder;
use comber_mir::{
    Block, Builder, Effects, Error, Flow, Function, G, Inst, InstData, MemFlags, Operand, ParamFlags, Position, Result,
    Scratch, Type, VReg,
};

use super::{at_entry, may_call};
use crate::context::Context;
use crate::info::calling_conv::Convention;
use crate::intrinsics::{Builtin, Traits, builtin, builtin_statement};

/// The most SGPRs that hardware or a prologue fills.
const MAX_INPUT_SGPRS: u32 = 44;
/// The most VGPRs that hardware or a prologue fills.
const MAX_INPUT_VGPRS: u32 = 136;

/// `inreg` arguments come in SGPRs and the others in VGPRs, in order from the first of each. An element takes at least
/// a register, except that the 16-bit ones of a vector go in pairs.
pub(super) fn lower_shader_arguments(func: &mut Function, cx: &mut Context) -> Result<()> {
    let signature = cx.info.signature(func);
    let b = &mut at_entry(func, cx);
    let mut sgprs = 0;
    let mut vgprs = 0;
    for (value, param) in b.take_params().into_iter().zip(&signature.params) {
        let ty = b.ty(value);
        let has_odd_elements = ty.is_vector() && !ty.element_bits().is_multiple_of(16);
        if ty.is_composite() || has_odd_elements || param.pointee.is_some() {
            return Err(Error::unsupported(b.loc, format_args!("a shader argument of type `{ty}`")));
        }
        if param.flags.contains(ParamFlags::IN_REG) {
            receive(b, value, Builtin::ScalarInput, &mut sgprs);
        } else {
            receive(b, value, Builtin::VectorInput, &mut vgprs);
        }
    }
    if sgprs > MAX_INPUT_SGPRS || vgprs > MAX_INPUT_VGPRS {
        let limits = [MAX_INPUT_SGPRS, MAX_INPUT_VGPRS];
        let message = format!("the arguments take {sgprs} SGPRs and {vgprs} VGPRs, past the limits of {limits:?}");
        return Err(Error::over_limit(b.loc, message));
    }
    cx.kernel.inputs.user_sgprs = sgprs;
    cx.kernel.usage.vgprs = vgprs;
    Ok(())
}

/// Defines a parameter as the registers of a bank from `next` on, and steps past them.
fn receive(b: &mut Builder, parameter: VReg, input: Builtin, next: &mut u32) {
    let ty = b.ty(parameter);
    let first = b.int(Type::I32, (*next).into());
    let value = builtin(b, input, ty, &[first]);
    b.define(G::Copy, parameter, &[value.into()]);
    *next += ty.bits().div_ceil(32);
}

fn needs_quads(data: &InstData) -> bool {
    Builtin::of(data).is_some_and(|builtin| builtin.has(Traits::NEEDS_QUADS))
}

fn is_kill(data: &InstData) -> bool {
    Builtin::of(data) == Some(Builtin::Kill)
}

fn insts_where(func: &Function, test: impl Fn(&InstData) -> bool) -> Vec<Inst> {
    func.all_insts().filter(|&inst| test(&func[inst])).collect()
}

/// `amdgpu-lower-shader`: hoists the code that needs whole quads, and turns `kill` into branches.
///
/// Needs generic SSA form, and keeps it and the edges up to date.
pub(crate) fn lower_shader(func: &mut Function, cx: &mut Context, _: &mut Scratch) -> Result<()> {
    if !may_call(func, |called| called == Builtin::Kill || called.has(Traits::NEEDS_QUADS)) {
        return Ok(());
    }
    let signature = cx.info.signature(func);
    let Some(first) = func.all_insts().find(|&inst| is_kill(&func[inst]) || needs_quads(&func[inst])) else {
        return Ok(());
    };
    if Convention::of(signature.conv) != Some(Convention::Pixel) {
        return Err(Error::unsupported(func[first].loc, "this intrinsic outside an `amdgpu_ps` function"));
    }
    hoist_quad_code(func)?;
    let kills = insts_where(func, is_kill);
    let Some(&first_kill) = kills.first() else { return Ok(()) };
    if signature.result != Type::VOID {
        return Err(Error::unsupported(func[first_kill].loc, "`kill` in a shader that returns to an epilogue"));
    }
    lower_kills(func, &kills);
    Ok(())
}

/// Whether an instruction gives the same result at the start of the shader, and is harmless there.
fn can_hoist(func: &Function, data: &InstData) -> bool {
    let effects = data.generic_effects();
    if data.is_phi() || effects.is_observable() {
        return false;
    }
    let settled = MemFlags::INVARIANT | MemFlags::NO_CLOBBER;
    let reads_settled = data.mem().first().is_none_or(|mem| mem.flags.intersects(settled));
    let may_leave_block = data.block() == func.entry() || !effects.intersects(Effects::LOAD | Effects::CONVERGENT);
    needs_quads(data) || (reads_settled && may_leave_block)
}

/// Moves what needs whole quads, with what it depends on, to the start of the shader. There every lane of a quad is
/// active, no register that it writes is in use for another, and nothing has an effect that a helper lane must not.
fn hoist_quad_code(func: &mut Function) -> Result<()> {
    let mut work = insts_where(func, needs_quads);
    let mut is_hoisted = func.inst_table(false);
    while let Some(inst) = work.pop() {
        let data = &func[inst];
        if !can_hoist(func, data) {
            return Err(Error::unsupported(data.loc, "interpolation or a whole-quad value that depends on this"));
        }
        if !is_hoisted[inst] {
            is_hoisted[inst] = true;
            work.extend(data.uses().filter_map(|operand| func.def_inst(operand)));
        }
    }
    let order = reverse_postorder(func, Flow::Wave);
    let hoisted: Vec<Inst> =
        order.iter().flat_map(|&block| func.insts(block)).filter(|&inst| is_hoisted[inst]).collect();
    for inst in hoisted.into_iter().rev() {
        func.move_to(inst, func.start(func.entry()));
    }
    Ok(())
}

/// The blocks whose last instruction passes a test.
fn blocks_ending_in(func: &Function, test: impl Fn(&InstData) -> bool) -> Vec<Block> {
    func.layout().iter().copied().filter(|&block| func.last(block).is_some_and(|end| test(&func[end]))).collect()
}

/// A killed lane branches to the end. If none is left to export, the wave must still tell the hardware that it is done.
fn lower_kills(func: &mut Function, kills: &[Inst]) {
    let exit = func.new_block();
    let loc = func[kills[0]].loc;
    let ends = func.layout().iter().filter_map(|&block| func.last(block));
    let returns: Vec<Inst> = ends.filter(|&end| func[end].opcode == G::Return).collect();
    for &kill in kills.iter().rev() {
        let head = func[kill].block();
        let survives = func[kill].arg(1);
        let rest = func.split_block(kill);
        func.erase(kill);
        Builder::new(func, Position::End(head), loc).cond_br(survives, rest, exit);
    }

    let b = &mut Builder::new(func, Position::End(exit), loc);
    let mut incoming: Vec<Operand> = Vec::new();
    for block in blocks_ending_in(b, |end| end.blocks().any(|target| target == exit)) {
        incoming.extend([Operand::from(b.int(Type::I1, 0)), block.into()]);
    }
    for &end in &returns {
        incoming.extend([Operand::from(b.int(Type::I1, 1)), b[end].block().into()]);
        b.rewrite(end, G::Br, &[exit.into()]);
    }
    let survived = b.value(G::Phi, Type::I1, &incoming);
    let survivors = builtin(b, Builtin::Ballot, Type::I64, &[survived]);
    let all_killed = b.icmp_imm(Eq, survivors, 0);
    let empty = b.new_block();
    let done = b.new_block();
    b.cond_br(all_killed, empty, done);

    b.at = Position::End(empty);
    builtin_statement(b, Builtin::ExportNothing, &[]);
    b.br(done);
    b.at = Position::End(done);
    b.inst(G::Return, &[]);
    func.recompute_edges();
}
