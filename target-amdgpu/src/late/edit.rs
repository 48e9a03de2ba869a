//! What the late passes share: an instruction's physical registers, and putting new instructions between old ones.

use comber_amdgpu_mc::{Desc, Flags, Opcode, OperandName};
use comber_mir::{Function, G, Inst, InstData, InstFlags, List, Operand, PhysReg, Reg, RegOperand, Scratch};

use crate::info::gpu::Gpu;
use crate::info::instr::{NewInst, TargetInst};
use crate::info::registers::{Bank, bank_of_phys};

/// The description of an instruction, if hardware executes it.
#[inline]
pub(super) fn issued(data: &InstData) -> Option<&'static Desc> {
    data.mc().map(Opcode::desc).filter(|desc| !desc.is(Flags::META))
}

/// The instructions that pass a test, in layout order.
#[inline]
pub(super) fn find_all<'s>(
    func: &Function,
    scratch: &'s Scratch,
    mut is_wanted: impl FnMut(&InstData) -> bool,
) -> List<'s, Inst> {
    let mut found = scratch.list();
    for &block in func.layout() {
        for (inst, data) in func.entries(block) {
            if is_wanted(data) {
                found.push(inst);
            }
        }
    }
    found
}

/// The physical registers among some operands, each with its operand.
#[inline(always)]
pub(super) fn registers(operands: &[Operand]) -> impl Iterator<Item = (PhysReg, &RegOperand)> {
    let mut rest = operands.iter();
    std::iter::from_fn(move || {
        loop {
            if let Operand::Reg(operand @ RegOperand { reg: Reg::Physical(reg), .. }) = rest.next()? {
                return Some((*reg, operand));
            }
        }
    })
}

/// The registers that an instruction writes, implicit ones included.
#[inline(always)]
pub(super) fn writes<'i>(data: &'i InstData) -> impl Iterator<Item = PhysReg> + 'i {
    registers(data.operands()).filter(|(_, operand)| operand.is_def()).map(|(reg, _)| reg)
}

/// The registers that an instruction reads, implicit and undefined ones included.
#[inline(always)]
pub(super) fn reads<'i>(data: &'i InstData) -> impl Iterator<Item = PhysReg> + 'i {
    registers(data.args()).filter(|(_, operand)| !operand.is_def()).map(|(reg, _)| reg)
}

/// Whether an instruction reads or writes any part of `reg`.
#[inline]
pub(super) fn touches(data: &InstData, reg: PhysReg) -> bool {
    registers(data.operands()).any(|(own, _)| own.overlaps(reg))
}

/// Whether an instruction writes any part of `reg`.
#[inline]
pub(super) fn writes_to(data: &InstData, reg: PhysReg) -> bool {
    writes(data).any(|written| written.overlaps(reg))
}

/// Whether an instruction reads any part of `reg`.
#[inline]
pub(super) fn reads_from(data: &InstData, reg: PhysReg) -> bool {
    reads(data).any(|read| read.overlaps(reg))
}

#[inline]
pub(super) fn overlaps_any(reg: PhysReg, others: &[PhysReg]) -> bool {
    others.iter().any(|other| other.overlaps(reg))
}

/// The operand of this name, if the instruction has one and it is a physical register.
#[inline]
pub(super) fn register(data: &InstData, name: OperandName) -> Option<PhysReg> {
    data.get(name)?.phys()
}

#[inline]
pub(super) fn is_vector(reg: PhysReg) -> bool {
    bank_of_phys(reg) != Bank::Sgpr
}

/// An instruction whose one operand is a number.
#[inline(always)]
pub(super) fn with_imm(opcode: Opcode, value: i64) -> NewInst {
    NewInst::of(opcode, &[value.into()])
}

/// Puts an instruction without a literal where it runs just before `next`, or before all terminators if that is one.
pub(super) fn insert_before(func: &mut Function, gpu: &Gpu, mut next: Inst, mut new: NewInst) {
    while let Some(prev) = func.prev(next)
        && (func[prev].opcode == G::Bundle || func[prev].is(Flags::TERMINATOR))
    {
        next = prev;
    }
    let inserted = new.insert_before(gpu, func, next);
    if func[next].flags.contains(InstFlags::BUNDLED) {
        func[inserted].flags |= InstFlags::BUNDLED;
        lengthen_pc_offsets(func, next, gpu.base_size_of(new.opcode));
    }
}

/// Puts an instruction without a literal where it runs just after `prev`.
pub(super) fn insert_after(func: &mut Function, gpu: &Gpu, prev: Inst, mut new: NewInst) {
    if let Some(next) = func.next(prev) {
        insert_before(func, gpu, next, new);
    } else {
        new.insert(gpu, func, func.after(prev), func[prev].loc);
    }
}

/// Tells the symbols in the rest of a bundle that they lie `bytes` further from its `s_getpc_b64`.
fn lengthen_pc_offsets(func: &mut Function, first: Inst, bytes: u32) {
    let mut next = Some(first);
    while let Some(inst) = next
        && func[inst].flags.contains(InstFlags::BUNDLED)
    {
        for operand in func[inst].operands_mut() {
            if let Operand::Global { offset, .. } = operand {
                *offset = offset.wrapping_add_unsigned(bytes);
            }
        }
        next = func.next(inst);
    }
}
