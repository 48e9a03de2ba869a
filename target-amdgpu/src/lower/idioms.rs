//! Intrinsics that stand for ordinary code: reductions over a wave, the float environment, and the operations that
//! hardware or LLVM has since retired.

use comber_codegen::legalize::float_constant;
use comber_mir::IntPredicate::Ne;
use comber_mir::{
    AtomicOp, Builder, Function, G, InlineAsm, Inst, InstFlags, List, MemFlags, MemOperand, Operand, Ordering,
    Position, Scope, Type, VReg,
};

use super::{mode, replace_by_copy};
use crate::info::gpu::{Gpu, space};
use crate::intrinsics::{Builtin, Lowering, builtin, same_type};

/// Takes the calls that it expands out of `calls`. Needs generic SSA form, and keeps it and the edges up to date.
pub(super) fn expand(func: &mut Function, gpu: &Gpu, calls: &mut List<(Inst, Builtin)>) {
    let blocks = func.layout().len();
    // Last first, so that each split moves only the instructions up to the one before.
    calls.reverse();
    calls.retain(|&(inst, called)| !expand_call(func, gpu, inst, called));
    calls.reverse();
    if func.layout().len() != blocks {
        func.recompute_edges();
    }
}

/// Returns whether the intrinsic is an idiom.
fn expand_call(func: &mut Function, gpu: &Gpu, inst: Inst, called: Builtin) -> bool {
    match (called.row().lowering, called) {
        (Lowering::Atomic(operation), _) => atomic(func, inst, operation),
        (Lowering::Reduction(opcode), _) => reduce(func, inst, opcode),
        (_, Builtin::ClampedRsq) => replace_value(func, inst, |b| clamped_rsq(b, b[inst].arg(1))),
        (_, Builtin::Rounding) => replace_value(func, inst, mode::rounding),
        (_, Builtin::Environment) => replace_value(func, inst, |b| mode::environment(b, gpu)),
        (_, Builtin::SetRounding) => replace_statement(func, inst, mode::set_rounding),
        (_, Builtin::SetEnvironment) => replace_statement(func, inst, |b, bits| mode::set_environment(b, gpu, bits)),
        (_, Builtin::EndProgram) => end_program(func, inst),
        _ => return false,
    }
    true
}

/// Where nothing handles a trap, it ends the wave.
pub(super) fn end_at_traps(func: &mut Function) {
    for trap in func.all_insts().filter(|&inst| func[inst].opcode == G::Trap).collect::<Vec<_>>() {
        end_program(func, trap);
    }
}

/// Unlike a return, this ends the whole wave. Only inline assembly may do that in the middle of a block.
fn end_program(func: &mut Function, inst: Inst) {
    let index = Operand::Imm(func.inline_asm.len() as i64);
    func.inline_asm.push(InlineAsm { text: "s_endpgm".to_owned(), constraints: String::new() });
    func.rewrite(inst, G::InlineAsm, &[index]);
}

fn replace_value(func: &mut Function, inst: Inst, compute: impl FnOnce(&mut Builder) -> VReg) {
    let value = compute(&mut Builder::before(func, inst));
    replace_by_copy(func, inst, value);
}

/// Replaces a call that has one argument and no result.
fn replace_statement(func: &mut Function, inst: Inst, emit: impl FnOnce(&mut Builder, VReg)) {
    let argument = func[inst].arg(1);
    emit(&mut Builder::before(func, inst), argument);
    func.erase(inst);
}

fn clamped_rsq(b: &mut Builder, value: VReg) -> VReg {
    let ty = b.ty(value);
    let rsq = if ty == Type::F32 { Builtin::RsqF32 } else { Builtin::RsqF64 };
    let largest = if ty == Type::F32 { f32::MAX.into() } else { f64::MAX };
    let root = same_type(b, rsq, &[value]);
    let high = float_constant(b, ty, largest);
    let low = float_constant(b, ty, -largest);
    let capped = b.binary(G::FMinNum, root, high);
    b.binary(G::FMaxNum, capped, low)
}

/// The retired float atomics always meant the instruction, whatever the memory and the denormal mode. LLVM reads them
/// as the strongest ordering within the device.
fn atomic(func: &mut Function, inst: Inst, operation: AtomicOp) {
    let result = func[inst].result();
    let address = func[inst].arg(1);
    let value = func[inst].arg(2);
    let space = func.ty(address).space();
    let size = func.ty(value).bits() / u8::BITS;
    let mut flags = MemFlags::LOAD | MemFlags::STORE | MemFlags::NO_FINE_GRAINED | MemFlags::IGNORE_DENORMAL_MODE;
    flags.set(MemFlags::NOT_STACK, space == space::FLAT);
    let mem =
        MemOperand { ordering: Ordering::SeqCst, scope: Scope::Device, ..MemOperand::new(flags, space, size, size) };
    func.rewrite(inst, G::AtomicRmw, &[Operand::def(result), address.into(), value.into(), operation.into()]);
    func.set_mem(inst, &[mem]);
}

/// The bits of the value that a reduction starts from.
fn neutral_element(opcode: G, ty: Type) -> u128 {
    let all_ones = ty.element_mask();
    let sign_bit = 1 << (ty.bits() - 1);
    match opcode {
        // As a float, all ones is a NaN.
        G::And | G::UMin | G::FMinNum | G::FMaxNum => all_ones,
        G::SMin => all_ones ^ sign_bit,
        G::SMax | G::FAdd => sign_bit,
        _ => 0,
    }
}

/// Emits a uniform loop that takes in one active lane at a time.
fn reduce(func: &mut Function, inst: Inst, opcode: G) {
    let b = &mut Builder::before(func, inst);
    let value = b[inst].arg(1);
    let ty = b.ty(value);
    let head = b[inst].block();
    let tail = b.split_block(inst);
    let body = b.new_block();

    b.at = Position::End(head);
    let neutral = b.bits(ty, neutral_element(opcode, ty));
    let always = b.int(Type::I1, 1);
    let active = builtin(b, Builtin::Ballot, Type::I64, &[always]);
    b.br(body);

    b.at = Position::End(body);
    let lanes = b.value(G::Phi, Type::I64, &[active.into(), head.into()]);
    let total = b.value(G::Phi, ty, &[neutral.into(), head.into()]);
    let lane = Builder { flags: InstFlags::NON_ZERO, ..b.without_flags() }.unary(G::Cttz, lanes);
    let lane = b.cast(G::Trunc, Type::I32, lane);
    let term = same_type(b, Builtin::ReadLane, &[value, lane]);
    let below = b.binary_imm(G::Sub, lanes, 1);
    let other_lanes = b.binary(G::And, lanes, below);
    let new_total = b.binary(opcode, total, term);
    let goes_on = b.icmp_imm(Ne, other_lanes, 0);
    b.cond_br(goes_on, body, tail);
    for (current, next) in [(lanes, other_lanes), (total, new_total)] {
        let phi = b.def_inst(current).expect("a phi defines it");
        b.append_operands(phi, &[next.into(), body.into()]);
    }
    replace_by_copy(func, inst, new_total);
}
