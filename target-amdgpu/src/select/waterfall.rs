//! Loops around the calls whose callee, and the buffer accesses whose resource or scalar offset, may differ by lane.
//!
//! Hardware takes those once for the wave. So each iteration serves the lanes that agree with the first one left.
//! Needs legal generic SSA form and keeps it; edges are stale afterwards.

use comber_codegen::control::Uniformity;
use comber_mir::{Builder, Function, G, Inst, InstData, IntPredicate, Operand, Position, Type, VReg};
use smallvec::{SmallVec, smallvec};

use super::buffers::BufferOperands;
use crate::intrinsics::{BufferAccess, Builtin, same_type};

/// Says whether it made any loop.
pub(super) fn serialize_accesses(func: &mut Function, uniformity: &Uniformity) -> bool {
    let has_divergent_operand = |data: &InstData| {
        matches!(data.generic(), Some(G::Call | G::Intrinsic))
            && scalar_operands(data).iter().any(|&operand| uniformity.is_divergent_in(func, operand, data.block()))
    };
    if !func.unordered_insts().any(has_divergent_operand) {
        return false;
    }
    let mut work = Vec::new();
    for inst in func.all_insts() {
        let mut operands = scalar_operands(&func[inst]);
        operands.retain(|&mut operand| uniformity.is_divergent_in(func, operand, func[inst].block()));
        if !operands.is_empty() {
            work.push((inst, operands));
        }
    }
    // Last first, so that each split moves only the instructions up to the one before.
    for (inst, operands) in work.iter().rev() {
        serialize(func, *inst, operands);
    }
    true
}

/// The operands that hardware takes once for the wave.
fn scalar_operands(data: &InstData) -> SmallVec<[VReg; 2]> {
    if data.opcode == G::Call {
        return smallvec![data.arg(0)];
    }
    let Some(access) = BufferAccess::of(data) else { return SmallVec::new() };
    let operands = BufferOperands::new(access, data.uses());
    smallvec![operands.resource, operands.scalar_offset]
}

/// The access stays inside the loop, where the operands that were read from one lane are scalars.
fn serialize(func: &mut Function, access: Inst, operands: &[VReg]) {
    let head = func[access].block();
    let tail = func.split_block(access);
    let header = func.new_block();
    let body = func.new_block();
    let latch = func.new_block();
    let b = &mut Builder::before(func, access);
    b.at = Position::End(head);
    b.br(header);

    b.at = Position::End(header);
    let is_served = use_first_lane(b, access, operands);
    b.cond_br(is_served, body, latch);

    b.at = Position::End(body);
    let results: SmallVec<[VReg; 2]> = b[access].results().collect();
    let copy = move_with_new_results(b, access);
    b.br(latch);

    b.at = Position::End(latch);
    let served: SmallVec<[VReg; 2]> = b[copy].results().collect();
    for (result, served) in results.into_iter().zip(served) {
        let nothing = b.func.undef(b.func.ty(result));
        b.define(G::Phi, result, &[served.into(), body.into(), nothing.into(), header.into()]);
    }
    b.cond_br(is_served, tail, header);
}

/// Has an access use the first active lane's values of these operands. Gives whether a lane's own are the same.
fn use_first_lane(b: &mut Builder, access: Inst, operands: &[VReg]) -> VReg {
    let mut matches = Vec::new();
    for &operand in operands {
        let first = first_lane(b, operand, &mut matches);
        b[access].map_uses(|used| if used == operand { first } else { used });
    }
    matches.into_iter().reduce(|all, next| b.binary(G::And, all, next)).expect("an operand has a word")
}

/// Replaces an instruction by a copy at the builder's place, which defines new registers.
fn move_with_new_results(b: &mut Builder, inst: Inst) -> Inst {
    let opcode = b[inst].opcode;
    let mem = b[inst].mem();
    let mut operands = SmallVec::<[Operand; 10]>::from_slice(b[inst].operands());
    for def in &mut operands[..b[inst].defs().len()] {
        let ty = b.ty(def.vreg().expect("a generic result is virtual"));
        *def = Operand::def(b.new_vreg(ty));
    }
    b.erase(inst);
    let copy = b.inst(opcode, &operands);
    b.set_mem(copy, mem);
    copy
}

/// The first active lane's value. Adds to `matches` whether this lane has the same, word by word.
fn first_lane(b: &mut Builder, value: VReg, matches: &mut Vec<VReg>) -> VReg {
    let ty = b.ty(value);
    if ty == Type::I32 {
        let first = same_type(b, Builtin::ReadFirstLane, &[value]);
        matches.push(b.icmp(IntPredicate::Eq, value, first));
        return first;
    }
    let mut words = SmallVec::<[Operand; 4]>::new();
    for offset in (0..i64::from(ty.bits())).step_by(32) {
        let word = b.value(G::Extract, Type::I32, &[value.into(), offset.into()]);
        words.push(first_lane(b, word, matches).into());
    }
    b.value(G::Merge, ty, &words)
}
