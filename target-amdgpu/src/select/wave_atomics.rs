//! Lets one lane do for the whole wave an atomic operation whose address and operand are the same in all lanes.
//!
//! The memory system would serve the lanes one after another. Each lane gets the result that it would have got if they
//! had been served in order. Needs legal generic SSA form and keeps it; edges are stale afterwards.

use comber_amdgpu_mc::op;
use comber_codegen::control::Uniformity;
use comber_mir::analysis::use_counts;
use comber_mir::{
    AtomicOp, Block, Builder, Function, G, Inst, InstData, IntPredicate, MemFlags, Operand, Position, Type, VReg,
};
use smallvec::SmallVec;

use crate::info::gpu::{Gpu, space};
use crate::intrinsics::Builtin;
use crate::intrinsics::{builtin, machine};

/// The arithmetic of an operation that can be combined.
fn arithmetic(data: &InstData) -> Option<G> {
    let operation =
        data.args().iter().find_map(|arg| if let Operand::AtomicOp(op) = *arg { Some(op) } else { None })?;
    Some(match operation {
        AtomicOp::Add => G::Add,
        AtomicOp::Sub => G::Sub,
        AtomicOp::Xor => G::Xor,
        AtomicOp::And => G::And,
        AtomicOp::Or => G::Or,
        AtomicOp::Max => G::SMax,
        AtomicOp::Min => G::SMin,
        AtomicOp::UMax => G::UMax,
        AtomicOp::UMin => G::UMin,
        _ => return None,
    })
}

/// Says whether it combined any.
pub(super) fn combine_atomics(func: &mut Function, gpu: &Gpu, uniformity: &Uniformity) -> bool {
    let is_combinable = |data: &InstData| {
        data.opcode == G::AtomicRmw
            && func.ty(data.result()) == Type::I32
            && matches!(data.mem()[0].space, space::GLOBAL | space::LOCAL)
            && !data.mem()[0].flags.contains(MemFlags::VOLATILE)
            && data.uses().all(|operand| !uniformity.is_divergent_in(func, operand, data.block()))
    };
    let is_combinable = |data: &InstData| is_combinable(data) && !is_elected(func, data.block());
    if !func.unordered_insts().any(is_combinable) {
        return false;
    }
    let atomics = func.all_insts().filter(|&inst| is_combinable(&func[inst]));
    let work: Vec<(Inst, G)> = atomics.filter_map(|inst| Some((inst, arithmetic(&func[inst])?))).collect();
    let use_counts = use_counts(func);
    // Last first, so that each split moves only the instructions up to the one before.
    for &(atomic, arithmetic) in work.iter().rev() {
        combine(func, gpu, atomic, arithmetic, use_counts[func[atomic].result()] > 0);
    }
    !work.is_empty()
}

/// Whether only a test for equality leads to a block, which is how programs pick one lane themselves.
fn is_elected(func: &Function, block: Block) -> bool {
    let &[pred] = func.preds(block) else { return false };
    let branch = &func[func.terminator(pred)];
    let test = (branch.opcode == G::CondBr).then(|| func.def_if(branch.arg(0), G::ICmp)).flatten();
    test.and_then(|test| test.int_predicate()).is_some_and(|predicate| match predicate {
        IntPredicate::Eq => branch.block_arg(1) == block,
        IntPredicate::Ne => branch.block_arg(2) == block,
        _ => false,
    })
}

/// How many lanes are active, and how many of those come before this one.
fn count_lanes(b: &mut Builder, gpu: &Gpu) -> (VReg, VReg) {
    let (all, zero) = (b.int(Type::I1, 1), b.int(Type::I32, 0));
    let active = builtin(b, Builtin::Ballot, Type::I64, &[all]);
    let (mut count, mut rank) = (None, zero);
    for (word, opcode) in (0..gpu.mask_words()).zip([op::V_MBCNT_LO_U32_B32_e64, op::V_MBCNT_HI_U32_B32_e64]) {
        let lanes = b.value(G::Extract, Type::I32, &[active.into(), i64::from(32 * word).into()]);
        let here = b.unary(G::Ctpop, lanes);
        count = Some(count.map_or(here, |before| b.binary(G::Add, before, here)));
        rank = machine(b, opcode, &[lanes, rank]);
    }
    (count.unwrap_or(zero), rank)
}

/// The operand that does at once what `times` operations with `value` do, if that is not zero times.
fn repeated(b: &mut Builder, arithmetic: G, value: VReg, times: VReg) -> VReg {
    match arithmetic {
        G::Add | G::Sub if b.bits_of(value) == Some(1) => times,
        G::Add | G::Sub => b.binary(G::Mul, times, value),
        G::Xor => {
            let parity = b.binary_imm(G::And, times, 1);
            b.binary(G::Mul, parity, value)
        }
        _ => value,
    }
}

fn combine(func: &mut Function, gpu: &Gpu, atomic: Inst, arithmetic: G, is_result_used: bool) {
    let (head, tail, body) = (func[atomic].block(), func.split_block(atomic), func.new_block());
    let (result, value, old) = (func[atomic].result(), func[atomic].arg(1), func.new_vreg(Type::I32));
    let mut b = Builder::before(func, atomic);
    b.at = Position::End(head);
    let (count, rank) = count_lanes(&mut b, gpu);
    let is_first = b.icmp_imm(IntPredicate::Eq, rank, 0);
    b.cond_br(is_first, body, tail);

    b.at = Position::End(body);
    let mut operands = SmallVec::<[Operand; 8]>::from_slice(b[atomic].operands());
    (operands[0], operands[2]) = (Operand::def(old), repeated(&mut b, arithmetic, value, count).into());
    b.rewrite(atomic, G::AtomicRmw, &operands);
    b.move_to(atomic, Position::End(body));
    b.br(tail);
    if !is_result_used {
        return;
    }

    b.at = b.start(tail);
    let nothing = b.undef(Type::I32);
    let held = b.value(G::Phi, Type::I32, &[old.into(), body.into(), nothing.into(), head.into()]);
    let first = builtin(&mut b, Builtin::ReadFirstLane, Type::I32, &[held]);
    let earlier = repeated(&mut b, arithmetic, value, rank);
    let later = b.binary(arithmetic, first, earlier);
    match arithmetic {
        G::Add | G::Sub | G::Xor => b.define(G::Copy, result, &[later.into()]),
        _ => b.define(G::Select, result, &[is_first.into(), first.into(), later.into()]),
    };
}
