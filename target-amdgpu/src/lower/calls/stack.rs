//! Addresses on the stack: a function's objects, and those whose size is known only when it runs.
//!
//! A frame starts at the stack pointer that the function is entered with. It holds the arguments on the stack, then
//! the objects, the spills and the saved registers. Dynamic objects follow it.

use comber_mir::IntPredicate::{Eq, Ugt};
use comber_mir::{
    Builder, Constant, FrameObject, Function, G, Inst, InstData, MemFlags, MemOperand, Operand, Position, Result, Type,
    VReg,
};

use crate::abi::convention::STACK_ALIGN;
use crate::abi::lds::in_lds;
use crate::context::Context;
use crate::info::gpu::{Gpu, space};
use crate::info::registers::WORD_BYTES;
use crate::intrinsics::{Builtin, Traits, builtin, builtin_statement};
use crate::lower::{may_call, pointer_into_object, replace_by_copy};

pub(super) const POINTER: Type = Type::pointer(space::PRIVATE, 32);

pub(super) fn stack_address(b: &mut Builder, base: VReg, offset: u32) -> VReg {
    let offset = b.int(Type::I32, offset.into());
    pointer_into_object(b, base, offset)
}

/// The address of a new stack object.
pub(super) fn object_address(b: &mut Builder, object: FrameObject) -> VReg {
    let object = b.add_frame_object(object);
    b.value(G::FrameIndex, POINTER, &[object.into()])
}

pub(super) fn frame_base(b: &mut Builder, gpu: &Gpu) -> VReg {
    let address_bits = i64::from(gpu.max_scratch().ilog2() + 1);
    let base = builtin(b, Builtin::FrameBase, Type::I32, &[]);
    let base = b.value(G::AssertZExt, Type::I32, &[base.into(), address_bits.into()]);
    b.cast(G::IntToPtr, POINTER, base)
}

fn round_up(b: &mut Builder, value: VReg, align: u32) -> VReg {
    let sum = b.binary_imm(G::Add, value, i64::from(align) - 1);
    b.binary_imm(G::And, sum, -i64::from(align))
}

/// Gives a function's objects their places from `start`. One that asks for more than the stack's alignment gets room
/// to be aligned in, so the frame itself never is.
pub(super) fn lower_frame_objects(func: &mut Function, cx: &mut Context, base: VReg, start: u32) -> Result<()> {
    let mut end = u64::from(start);
    let mut offsets = Vec::new();
    for object in &func.frame {
        let offset = end.next_multiple_of(object.align.clamp(WORD_BYTES, STACK_ALIGN).into());
        let room_to_align = object.align.saturating_sub(STACK_ALIGN);
        end = offset + u64::from(object.size) + u64::from(room_to_align);
        offsets.push(offset as u32);
    }
    cx.set_scratch_size(func, end.next_multiple_of(WORD_BYTES.into()))?;

    let frame_indices: Vec<Inst> = func.all_insts().filter(|&inst| func[inst].opcode == G::FrameIndex).collect();
    for inst in frame_indices {
        let &[Operand::Frame(object)] = func[inst].args() else { continue };
        let align = func.frame[object.0 as usize].align;
        let b = &mut Builder::before(func, inst);
        let mut address = stack_address(b, base, offsets[object.0 as usize]);
        if align > STACK_ALIGN {
            let bits = b.cast(G::PtrToInt, Type::I32, address);
            let aligned = round_up(b, bits, align);
            address = b.cast(G::IntToPtr, POINTER, aligned);
        }
        replace_by_copy(func, inst, address);
    }
    locate_dynamic_lds(func, cx);
    Ok(())
}

/// Where dynamic LDS starts depends on the kernel, which says so.
fn locate_dynamic_lds(func: &mut Function, cx: &Context) {
    if cx.graph.node(func.symbol).needs.dynamic_lds_align == 0 {
        return;
    }
    let is_dynamic = |id| in_lds(cx.info, id).is_some() && cx.graph.node(id).lds_address.is_none();
    for inst in func.all_insts().collect::<Vec<_>>() {
        for index in 0..func[inst].args().len() {
            let Some(reg) = func[inst].args()[index].vreg() else { continue };
            let Some(Constant::Global { id, offset }) = func.constant_of(reg) else { continue };
            if is_dynamic(id) {
                let b = &mut Builder::before(func, inst);
                b.at = b.start(b.entry());
                let start = builtin(b, Builtin::GroupStaticSize, Type::I32, &[]);
                let address = b.binary_imm(G::Add, start, offset);
                b[inst].args_mut()[index] = b.bitcast(b.ty(reg), address).into();
            }
        }
    }
}

/// Lanes allocate and release at different times, so each has its own top, in a stack object. The stack pointer, above
/// which callees may write in every lane, rises to the highest of them and falls only when the function returns.
pub(super) fn lower_dynamic_objects(func: &mut Function, cx: &mut Context) {
    if !func.may_have(G::DynAlloca) && !may_call(func, |called| called.has(Traits::USES_STACK)) {
        return;
    }
    let uses_top = |data: &InstData| {
        data.opcode == G::DynAlloca || Builtin::of(data).is_some_and(|builtin| builtin.has(Traits::USES_STACK))
    };
    let insts: Vec<Inst> = func.all_insts().filter(|&inst| uses_top(&func[inst])).collect();
    let Some(&first) = insts.first() else { return };
    let load = MemOperand::new(MemFlags::LOAD, space::PRIVATE, WORD_BYTES, WORD_BYTES);
    let store = MemOperand::new(MemFlags::STORE, space::PRIVATE, WORD_BYTES, WORD_BYTES);
    let b = &mut Builder::before(func, first);
    b.at = b.start(b.entry());
    let top = object_address(b, FrameObject { ty: POINTER, size: WORD_BYTES, align: WORD_BYTES });
    let bottom = builtin(b, Builtin::StackPointer, POINTER, &[]);
    b.store(bottom, top, store);

    // Last first, so that each split moves only the instructions up to the one before.
    for inst in insts.into_iter().rev() {
        let b = &mut Builder::before(func, inst);
        if Builtin::of(&b[inst]) == Some(Builtin::StackRestore) {
            b.store(b[inst].arg(1), top, store);
            b.erase(inst);
            continue;
        }
        let result = b[inst].result();
        let mut address = b.load(Type::I32, top, load);
        if b[inst].opcode == G::DynAlloca {
            let align = b[inst].imm_arg(1) as u32;
            address = round_up(b, address, align.max(STACK_ALIGN));
            let size = round_up(b, b[inst].arg(0), STACK_ALIGN);
            let end = b.binary(G::Add, address, size);
            b.store(end, top, store);
            raise_stack_pointer(b, inst, end);
            cx.kernel.stack.is_dynamic = true;
        }
        b.rewrite(inst, G::IntToPtr, &[Operand::def(result), address.into()]);
    }
    func.recompute_edges();
}

/// Puts a loop before `next` that raises the stack pointer to one lane's `end` at a time, until none is above it.
fn raise_stack_pointer(b: &mut Builder, next: Inst, end: VReg) {
    let head = b[next].block();
    let tail = b.split_block(next);
    let test = b.new_block();
    let raise = b.new_block();
    b.at = Position::End(head);
    b.br(test);
    b.at = Position::End(test);
    let pointer = builtin(b, Builtin::StackPointer, Type::I32, &[]);
    let is_above = b.icmp(Ugt, end, pointer);
    let lanes = builtin(b, Builtin::Ballot, Type::I64, &[is_above]);
    let is_done = b.icmp_imm(Eq, lanes, 0);
    b.cond_br(is_done, tail, raise);
    b.at = Position::End(raise);
    let lane = b.unary(G::Cttz, lanes);
    let lane = b.cast(G::Trunc, Type::I32, lane);
    let higher = builtin(b, Builtin::ReadLane, Type::I32, &[end, lane]);
    builtin_statement(b, Builtin::SetStackPointer, &[higher]);
    b.br(test);
}
