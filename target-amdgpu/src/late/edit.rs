//! What the late passes share: an instruction's physical registers, and putting new instructions between old ones.

use comber_amdgpu_mc::{Desc, Flags, Opcode, OperandName};
use comber_mir::{Function, G, Inst, InstData, InstFlags, Operand, PhysReg, Position};

use crate::info::gpu::Gpu;
use crate::info::instr::{NewInst, TargetInst};
use crate::info::registers::{Bank, bank_of_phys};

/// The description of an instruction that hardware executes.
#[inline]
pub(super) fn issued(data: &InstData) -> Option<&'static Desc> {
    data.mc().map(Opcode::desc).filter(|desc| !desc.is(Flags::META))
}

/// The same, or of the place where one of comber's shaders runs on into its epilogue.
#[inline]
pub(super) fn issued_or_exit(func: &Function, data: &InstData) -> Option<&'static Desc> {
    data.mc().map(Opcode::desc).filter(|desc| !desc.is(Flags::META) || desc.is(Flags::RETURN) && !func.is_foreign())
}

/// The registers that it writes, implicit ones included.
#[inline]
pub(super) fn writes<'i>(data: &'i InstData) -> impl Iterator<Item = PhysReg> + 'i {
    data.regs().filter(|operand| operand.is_def()).filter_map(|operand| operand.phys())
}

/// The registers that it reads, implicit and undefined ones included.
#[inline]
pub(super) fn reads<'i>(data: &'i InstData) -> impl Iterator<Item = PhysReg> + 'i {
    data.regs().filter(|operand| !operand.is_def()).filter_map(|operand| operand.phys())
}

#[inline]
pub(super) fn register(data: &InstData, name: OperandName) -> Option<PhysReg> {
    data.get(name)?.phys()
}

#[inline]
pub(super) fn is_vector(reg: PhysReg) -> bool {
    bank_of_phys(reg) != Bank::Sgpr
}

/// An instruction whose one operand is a number.
pub(super) fn with_imm(opcode: Opcode, value: i64) -> NewInst {
    NewInst::of(opcode, &[value.into()])
}

/// Puts a four-byte instruction where it runs just before `next`, or before all terminators if that is one.
pub(super) fn insert_before(func: &mut Function, gpu: &Gpu, mut next: Inst, mut new: NewInst) {
    while let Some(prev) =
        func.prev(next).filter(|&prev| func[prev].opcode == G::Bundle || func[prev].is(Flags::TERMINATOR))
    {
        next = prev;
    }
    let inserted = new.insert(gpu, func, Position::Before(next), func[next].loc);
    if func[next].flags.contains(InstFlags::BUNDLED) {
        func[inserted].flags |= InstFlags::BUNDLED;
        lengthen_pc_offsets(func, next, gpu.base_size_of(new.opcode));
    }
}

pub(super) fn insert_after(func: &mut Function, gpu: &Gpu, prev: Inst, mut new: NewInst) {
    match func.next(prev) {
        Some(next) => insert_before(func, gpu, next, new),
        None => _ = new.insert(gpu, func, func.after(prev), func[prev].loc),
    }
}

/// The symbols in the rest of a bundle are now further from its `s_getpc_b64`.
fn lengthen_pc_offsets(func: &mut Function, first: Inst, bytes: u32) {
    let mut next = Some(first);
    while let Some(inst) = next.filter(|&inst| func[inst].flags.contains(InstFlags::BUNDLED)) {
        for operand in func[inst].operands_mut() {
            if let Operand::Global { offset, .. } = operand {
                *offset = offset.wrapping_add_unsigned(bytes);
            }
        }
        next = func.next(inst);
    }
}
