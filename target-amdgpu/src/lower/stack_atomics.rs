//! Keeps flat atomics off the stack, where hardware cannot do them.
//!
//! An atomic through a generic pointer that may point into scratch tests the address first. There it uses a private
//! pointer, which legalization turns into a plain update. Needs generic SSA form, and keeps it and the edges up to
//! date.

use comber_mir::{Builder, Function, G, Inst, InstData, MemFlags, MemOperand, Operand, Position, Type};
use smallvec::SmallVec;

use crate::context::Context;
use crate::info::gpu::space;
use crate::intrinsics::{Builtin, LAYOUT, builtin};

pub(super) fn guard_flat_atomics(func: &mut Function, cx: &Context) {
    if !func.may_have(G::AtomicRmw) && !func.may_have(G::CmpXchg) {
        return;
    }
    let atomics: Vec<Inst> = func.all_insts().filter(|&inst| may_reach_stack(&func[inst])).collect();
    if atomics.is_empty() || !has_generic_stack_pointers(func, cx) {
        return;
    }
    // Last first, so that each split moves only the instructions up to the one before.
    for &atomic in atomics.iter().rev() {
        guard(func, atomic);
    }
    func.recompute_edges();
}

fn may_reach_stack(data: &InstData) -> bool {
    let is_update = matches!(data.generic(), Some(G::AtomicRmw | G::CmpXchg));
    is_update && data.mem()[0].space == space::FLAT && !data.mem()[0].flags.contains(MemFlags::NOT_STACK)
}

/// A kernel's stack is its own, so a generic pointer into it comes from one of its casts or its callees.
fn has_generic_stack_pointers(func: &Function, cx: &Context) -> bool {
    let makes_one = |data: &InstData| match data.generic() {
        Some(G::AddrSpaceCast) => func.ty(data.arg(0)).space() == space::PRIVATE,
        Some(G::Call | G::InlineAsm) => true,
        _ => false,
    };
    cx.kernel.is_callee || func.unordered_insts().any(makes_one)
}

/// The atomic becomes the phi of a private copy and a flat one.
fn guard(func: &mut Function, atomic: Inst) {
    let data = &func[atomic];
    let opcode = data.generic().expect("an atomic is generic");
    let result = data.result();
    let address = data.arg(0);
    let mem = data.mem()[0];
    let mut args = SmallVec::<[Operand; 3]>::from_slice(data.args());
    let head = data.block();
    let ty = func.ty(result);

    let b = &mut Builder::before(func, atomic);
    let tail = b.split_block(atomic);
    let on_stack = b.new_block();
    let elsewhere = b.new_block();
    b.at = Position::End(head);
    let is_private = builtin(b, Builtin::IsPrivate, Type::I1, &[address]);
    b.cond_br(is_private, on_stack, elsewhere);

    b.at = Position::End(elsewhere);
    let flat_value = b.access(opcode, ty, &args, MemOperand { flags: mem.flags | MemFlags::NOT_STACK, ..mem });
    b.br(tail);

    b.at = Position::End(on_stack);
    args[0] = b.cast(G::AddrSpaceCast, LAYOUT.pointer(space::PRIVATE), address).into();
    let private_value = b.access(opcode, ty, &args, MemOperand { space: space::PRIVATE, ..mem });
    b.br(tail);

    let phi = [Operand::def(result), private_value.into(), on_stack.into(), flat_value.into(), elsewhere.into()];
    b.rewrite(atomic, G::Phi, &phi);
    b.set_mem(atomic, &[]);
}
