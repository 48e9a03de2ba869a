//! Loops around the calls whose callee, and the buffer accesses whose resource or scalar offset, may differ by lane.
//!
//! Hardware takes those once for the wave. So each iteration serves the lanes that agree with the first one left.
//! Needs legal generic SSA form and keeps it; edges are stale afterwards.

use comber_codegen::control::Uniformity;
use comber_mir::{Builder, Function, G, Inst, InstData, IntPredicate, Operand, Position, Type, VReg};
use smallvec::SmallVec;

use crate::intrinsics::{BufferKind, Builtin, Callee};

/// Says whether it made any loop.
pub(super) fn serialize_accesses(func: &mut Function, uniformity: &Uniformity) -> bool {
    let mut work = Vec::new();
    for inst in func.all_insts() {
        let is_divergent = |&operand: &VReg| uniformity.is_divergent_in(func, operand, func[inst].block());
        let operands: SmallVec<[VReg; 2]> = scalar_operands(&func[inst]).filter(is_divergent).collect();
        work.extend((!operands.is_empty()).then_some((inst, operands)));
    }
    // Last first, so that each split moves only the instructions up to the one before.
    work.iter().rev().for_each(|(inst, operands)| serialize(func, *inst, operands));
    !work.is_empty()
}

fn scalar_operands<'d>(data: &'d InstData) -> impl Iterator<Item = VReg> + 'd {
    let resource = match Callee::of(data) {
        Some(Callee::Buffer(access)) => {
            Some(usize::from(!matches!(access.kind, BufferKind::Load | BufferKind::LoadFormat)))
        }
        _ => None,
    };
    resource
        .into_iter()
        .flat_map(|resource| [resource, data.uses().count() - 2])
        .chain((data.opcode == G::Call).then_some(0))
        .filter_map(|index| data.uses().nth(index))
}

/// The access stays inside the loop, where the operands that were read from one lane are scalars.
fn serialize(func: &mut Function, access: Inst, operands: &[VReg]) {
    let (head, tail) = (func[access].block(), func.split_block(access));
    let [header, body, latch] = [(); 3].map(|()| func.new_block());
    let mut b = Builder::before(func, access);
    b.at = Position::End(head);
    b.br(header);
    b.at = Position::End(header);
    let mut matches = SmallVec::<[VReg; 5]>::new();
    for &operand in operands {
        let first = first_lane(&mut b, operand, &mut matches);
        b[access].args_mut().iter_mut().filter(|arg| arg.vreg() == Some(operand)).for_each(|arg| *arg = first.into());
    }
    let is_served = matches[1..].iter().fold(matches[0], |all, &next| b.binary(G::And, all, next));
    b.cond_br(is_served, body, latch);

    b.at = Position::End(body);
    let (mut arguments, mem) = (SmallVec::<[Operand; 10]>::from_slice(b[access].operands()), b[access].mem());
    let (opcode, results): (_, SmallVec<[VReg; 2]>) = (b[access].opcode, b[access].results().collect());
    let served: SmallVec<[VReg; 2]> = results.iter().map(|&result| b.func.new_vreg(b.func.ty(result))).collect();
    arguments.iter_mut().zip(&served).for_each(|(operand, &loaded)| *operand = Operand::def(loaded));
    b.erase(access);
    let copy = b.inst(opcode, &arguments);
    b.set_mem(copy, mem);
    b.br(latch);

    b.at = Position::End(latch);
    for (result, loaded) in results.into_iter().zip(served) {
        let nothing = b.func.undef(b.func.ty(result));
        b.define(G::Phi, result, &[loaded.into(), body.into(), nothing.into(), header.into()]);
    }
    b.cond_br(is_served, tail, header);
}

/// The first active lane's value. Adds to `matches` whether this lane has the same, word by word.
fn first_lane(b: &mut Builder, value: VReg, matches: &mut SmallVec<[VReg; 5]>) -> VReg {
    let (ty, mut words) = (b.ty(value), SmallVec::<[Operand; 4]>::new());
    for offset in (0..i64::from(ty.bits())).step_by(32) {
        let word = if ty == Type::I32 { value } else { b.value(G::Extract, Type::I32, &[value.into(), offset.into()]) };
        let read = Callee::Builtin(Builtin::ReadFirstLane).intrinsic();
        let first = b.value(G::Intrinsic, Type::I32, &[read.into(), word.into()]);
        matches.push(b.icmp(IntPredicate::Eq, word, first));
        if ty == Type::I32 {
            return first;
        }
        words.push(first.into());
    }
    b.value(G::Merge, ty, &words)
}
