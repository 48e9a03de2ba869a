//! Intrinsics that stand for ordinary code: reductions over a wave, the float environment, and the operations that
//! hardware or LLVM has since retired.

use comber_amdgpu_mc::op;
use comber_codegen::legalize::float_constant;
use comber_mir::IntPredicate::Ne;
use comber_mir::{
    AtomicOp, Builder, Function, G, InlineAsm, Inst, InstFlags, MemFlags, MemOperand, Operand, Ordering, Position,
    Scope, Type, VReg,
};

use super::{builtin, machine, mode};
use crate::info::gpu::space;
use crate::intrinsics::Builtin;

/// Takes the calls that it expands out of `calls`. Needs generic SSA form, and keeps it and the edges up to date.
pub(super) fn expand(func: &mut Function, calls: &mut Vec<(Inst, Builtin)>) {
    let blocks = func.layout().len();
    // Last first, so that each split moves only the instructions up to the one before.
    calls.reverse();
    calls.retain(|&(inst, called)| !expand_call(func, inst, called));
    calls.reverse();
    if func.layout().len() != blocks {
        func.recompute_edges();
    }
}

fn expand_call(func: &mut Function, inst: Inst, called: Builtin) -> bool {
    use Builtin::*;
    match called {
        AtomicFAdd => atomic(func, inst, AtomicOp::FAdd),
        AtomicFMin => atomic(func, inst, AtomicOp::FMin),
        AtomicFMax => atomic(func, inst, AtomicOp::FMax),
        ReduceAdd => reduce(func, inst, G::Add),
        ReduceSub => reduce(func, inst, G::Sub),
        ReduceMin => reduce(func, inst, G::SMin),
        ReduceMax => reduce(func, inst, G::SMax),
        ReduceUMin => reduce(func, inst, G::UMin),
        ReduceUMax => reduce(func, inst, G::UMax),
        ReduceAnd => reduce(func, inst, G::And),
        ReduceOr => reduce(func, inst, G::Or),
        ReduceXor => reduce(func, inst, G::Xor),
        ReduceFAdd => reduce(func, inst, G::FAdd),
        ReduceFSub => reduce(func, inst, G::FSub),
        ReduceFMin => reduce(func, inst, G::FMinNum),
        ReduceFMax => reduce(func, inst, G::FMaxNum),
        ClampedRsq => replace(func, inst, |b| clamped_rsq(b, b[inst].arg(1))),
        Rounding => replace(func, inst, mode::rounding),
        Environment => replace(func, inst, mode::environment),
        SetRounding | SetEnvironment => {
            let (value, set) =
                (func[inst].arg(1), if called == SetRounding { mode::set_rounding } else { mode::set_environment });
            set(&mut Builder::before(func, inst), value);
            func.erase(inst);
        }
        EndProgram => end_program(func, inst),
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

fn replace(func: &mut Function, inst: Inst, compute: impl FnOnce(&mut Builder) -> VReg) {
    let value = compute(&mut Builder::before(func, inst));
    func.rewrite(inst, G::Copy, &[func[inst].defs()[0], value.into()]);
}

fn clamped_rsq(b: &mut Builder, value: VReg) -> VReg {
    let ty = b.ty(value);
    let (opcode, largest) =
        if ty == Type::F32 { (op::V_RSQ_F32_e64, f32::MAX.into()) } else { (op::V_RSQ_F64_e64, f64::MAX) };
    let (root, [high, low]) =
        (machine(b, opcode, &[value]), [largest, -largest].map(|bound| float_constant(b, ty, bound)));
    let capped = b.binary(G::FMinNum, root, high);
    b.binary(G::FMaxNum, capped, low)
}

/// These always meant the instruction, whatever the memory and the denormal mode. LLVM reads them as the strongest
/// ordering within the device.
fn atomic(func: &mut Function, inst: Inst, operation: AtomicOp) {
    let (result, address, value) = (func[inst].result(), func[inst].arg(1), func[inst].arg(2));
    let (space, size) = (func.ty(address).space(), func.ty(value).bits() / 8);
    let mut flags = MemFlags::LOAD | MemFlags::STORE | MemFlags::NO_FINE_GRAINED | MemFlags::IGNORE_DENORMAL_MODE;
    flags.set(MemFlags::NOT_STACK, space == space::FLAT);
    let mem =
        MemOperand { ordering: Ordering::SeqCst, scope: Scope::Device, ..MemOperand::new(flags, space, size, size) };
    func.rewrite(inst, G::AtomicRmw, &[Operand::def(result), address.into(), value.into(), operation.into()]);
    func.set_mem(inst, &[mem]);
}

/// A uniform loop that takes in one active lane at a time.
fn reduce(func: &mut Function, inst: Inst, opcode: G) {
    let b = &mut Builder::before(func, inst);
    let (result, value, head) = (b[inst].result(), b[inst].arg(1), b[inst].block());
    let (ty, tail, body) = (b.ty(value), b.split_block(inst), b.new_block());
    let neutral = match opcode {
        // For floats, this is a NaN.
        G::And | G::UMin | G::FMinNum | G::FMaxNum => ty.element_mask(),
        G::SMin => ty.element_mask() >> 1,
        G::SMax | G::FAdd => 1 << (ty.bits() - 1),
        _ => 0,
    };
    b.at = Position::End(head);
    let (neutral, always) = (b.bits(ty, neutral), b.int(Type::I1, 1));
    let active = builtin(b, Builtin::Ballot, Type::I64, &[always]);
    b.br(body);

    b.at = Position::End(body);
    let [lanes, total] = [active, neutral].map(|first| b.value(G::Phi, b.ty(first), &[first.into(), head.into()]));
    let lane = Builder { flags: InstFlags::NON_ZERO, ..b.without_flags() }.unary(G::Cttz, lanes);
    let lane = b.cast(G::Trunc, Type::I32, lane);
    let (term, below) = (builtin(b, Builtin::ReadLane, ty, &[value, lane]), b.binary_imm(G::Sub, lanes, 1));
    let next = [b.binary(G::And, lanes, below), b.binary(opcode, total, term)];
    let goes_on = b.icmp_imm(Ne, next[0], 0);
    b.cond_br(goes_on, body, tail);
    for (phi, value) in b.phis(body).zip(next).collect::<Vec<_>>() {
        b.append_operands(phi, &[value.into(), body.into()]);
    }
    b.rewrite(inst, G::Copy, &[Operand::def(result), next[1].into()]);
}
