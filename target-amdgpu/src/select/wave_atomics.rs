//! Lets one lane do for the whole wave an atomic operation whose address and operand are the same in all lanes.
//!
//! The memory system would serve the lanes one after another. Each lane gets the result that it would have got if they
//! had been served in order. Needs legal generic SSA form and keeps it; edges are stale afterwards.

use comber_codegen::control::Uniformity;
use comber_mir::analysis::use_counts;
use comber_mir::{
    AtomicOp, Block, Builder, Function, G, Inst, InstData, IntPredicate, MemFlags, Operand, Position, Type, VReg,
};
use smallvec::SmallVec;

use crate::info::gpu::{Gpu, space};
use crate::intrinsics::{Builtin, builtin, same_type};

/// The arithmetic of an operation that can be combined.
fn arithmetic(data: &InstData) -> Option<G> {
    let Operand::AtomicOp(operation) = data.args()[2] else { return None };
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
            && !is_elected(func, data.block())
    };
    if !func.may_have(G::AtomicRmw) || !func.unordered_insts().any(is_combinable) {
        return false;
    }
    let atomics = func.all_insts().filter(|&inst| is_combinable(&func[inst]));
    let work: Vec<(Inst, G)> = atomics.filter_map(|inst| Some((inst, arithmetic(&func[inst])?))).collect();
    let use_counts = use_counts(func);
    // Last first, so that each split moves only the instructions up to the one before.
    for &(atomic, arithmetic) in work.iter().rev() {
        let is_result_used = use_counts[func[atomic].result()] > 0;
        let combined = combine(func, gpu, atomic, arithmetic);
        if is_result_used {
            combined.define_result(func);
        }
    }
    !work.is_empty()
}

/// Whether only a test for equality leads to a block, which is how programs pick one lane themselves.
fn is_elected(func: &Function, block: Block) -> bool {
    let &[pred] = func.preds(block) else { return false };
    let branch = &func[func.terminator(pred)];
    if branch.opcode != G::CondBr {
        return false;
    }
    match func.def_if(branch.arg(0), G::ICmp).and_then(InstData::int_predicate) {
        Some(IntPredicate::Eq) => branch.block_arg(1) == block,
        Some(IntPredicate::Ne) => branch.block_arg(2) == block,
        _ => false,
    }
}

struct LaneCounts {
    active: VReg,
    /// How many of the active lanes come before this one.
    rank: VReg,
}

fn count_lanes(b: &mut Builder, gpu: &Gpu) -> LaneCounts {
    let always = b.int(Type::I1, 1);
    let zero = b.int(Type::I32, 0);
    let mask = builtin(b, Builtin::Ballot, Type::I64, &[always]);
    let low = b.value(G::Extract, Type::I32, &[mask.into(), Operand::Imm(0)]);
    let mut active = b.unary(G::Ctpop, low);
    let mut rank = same_type(b, Builtin::MbcntLo, &[low, zero]);
    if !gpu.is_wave32() {
        let high = b.value(G::Extract, Type::I32, &[mask.into(), Operand::Imm(32)]);
        let active_high = b.unary(G::Ctpop, high);
        active = b.binary(G::Add, active, active_high);
        rank = same_type(b, Builtin::MbcntHi, &[high, rank]);
    }
    LaneCounts { active, rank }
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

/// An atomic that the first lane does for all.
struct Combined {
    atomic: Inst,
    arithmetic: G,
    /// The operand of each lane's own operation.
    value: VReg,
    /// The register that each lane's own operation defined.
    result: VReg,
    rank: VReg,
    is_first: VReg,
    /// The block that branches around the atomic.
    head: Block,
    /// The block in which the lanes meet again.
    tail: Block,
}

fn combine(func: &mut Function, gpu: &Gpu, atomic: Inst, arithmetic: G) -> Combined {
    let head = func[atomic].block();
    let tail = func.split_block(atomic);
    let body = func.new_block();
    let result = func[atomic].result();
    let value = func[atomic].arg(1);
    let old = func.new_vreg(Type::I32);
    let b = &mut Builder::before(func, atomic);
    b.at = Position::End(head);
    let LaneCounts { active, rank } = count_lanes(b, gpu);
    let is_first = b.icmp_imm(IntPredicate::Eq, rank, 0);
    b.cond_br(is_first, body, tail);

    b.at = Position::End(body);
    let mut operands = SmallVec::<[Operand; 8]>::from_slice(b[atomic].operands());
    operands[0] = Operand::def(old);
    operands[2] = repeated(b, arithmetic, value, active).into();
    b.rewrite(atomic, G::AtomicRmw, &operands);
    b.move_to(atomic, Position::End(body));
    b.br(tail);
    Combined { atomic, arithmetic, value, result, rank, is_first, head, tail }
}

impl Combined {
    /// Gives each lane what memory held once the lanes before it had been served.
    fn define_result(&self, func: &mut Function) {
        let old = func[self.atomic].result();
        let body = func[self.atomic].block();
        let b = &mut Builder::before(func, self.atomic);
        b.at = b.start(self.tail);
        let nothing = b.undef(Type::I32);
        let held = b.value(G::Phi, Type::I32, &[old.into(), body.into(), nothing.into(), self.head.into()]);
        let first = same_type(b, Builtin::ReadFirstLane, &[held]);
        let earlier = repeated(b, self.arithmetic, self.value, self.rank);
        let later = b.binary(self.arithmetic, first, earlier);
        match self.arithmetic {
            G::Add | G::Sub | G::Xor => b.define(G::Copy, self.result, &[later.into()]),
            _ => b.define(G::Select, self.result, &[self.is_first.into(), first.into(), later.into()]),
        };
    }
}
