//! The stack after allocation: calls and returns become instructions, and a function gets its prologue and epilogue.
//!
//! A function saves the preserved registers that it writes: vector ones in its frame, and scalar ones in the lanes of
//! VGPRs. Those VGPRs are saved with every lane active, since the caller's inactive lanes have values in them.

use std::collections::BTreeSet;

use comber_amdgpu_mc::{Opcode, Reg, op};
use comber_mir::{Error, Function, G, Inst, Loc, Operand, RegFlags, RegOperand, Result};

use super::SpillLayout;
use super::expand::{FrameAccess, lane_move};
use crate::abi::convention::{FRAME_POINTER, RETURN_ADDRESS, STACK_ALIGN, STACK_POINTER, is_preserved, preserved_part};
use crate::abi::inline_asm;
use crate::context::Context;
use crate::info::gpu::Gpu;
use crate::info::instr::{NewInst, TargetInst};
use crate::info::kernel::Kernel;
use crate::info::registers::{Bank, FRAME_BASE, STACK_TOP, phys};

/// Carries values that cannot move directly. No call passes anything in it or expects it back, as for the next.
pub(crate) const TEMPORARY_SGPR: u32 = 40;
const SAVED_EXEC: u32 = 42;
/// The registers that the convention, and the two above, name.
pub(crate) const MIN_REGISTERS: u32 = 48;

/// The SGPRs that allocation must leave alone in code that uses the stack.
pub(crate) const RESERVED_SGPRS: [u32; 3] = [STACK_POINTER.index(), FRAME_POINTER.index(), TEMPORARY_SGPR];

/// Refuses inline assembly that takes the stack's registers, or has an operand in the temporary one.
pub(crate) fn check_assembly(func: &Function, loc: Loc) -> Result<()> {
    let mut operands = func.inline_asm.iter().flat_map(inline_asm::operand_registers);
    let takes_temporary = operands.find(|reg| reg.overlaps(Reg::sgpr(TEMPORARY_SGPR, 1)));
    let is_of_stack = |reg: &Reg| reg.overlaps(STACK_POINTER) || reg.overlaps(FRAME_POINTER);
    match inline_asm::named_registers(func).into_iter().find(is_of_stack).or(takes_temporary) {
        Some(reg) => {
            Err(Error::unsupported(loc, format_args!("inline assembly that names `{reg}`, in code with calls,")))
        }
        None => Ok(()),
    }
}

/// The register that spills and stack objects are addressed from. A kernel's frame starts at zero.
pub(crate) fn base(kernel: &Kernel) -> Option<Reg> {
    kernel.is_callee.then_some(if kernel.stack.has_pointer() { FRAME_POINTER } else { STACK_POINTER })
}

/// VGPRs that keep SGPRs in all their lanes while a callee runs.
pub(crate) fn preserved_vgprs() -> impl Iterator<Item = u32> {
    (0..).filter(|&number| is_preserved(Bank::Vgpr, number))
}

fn written(func: &Function, bank: Bank) -> BTreeSet<u32> {
    let defs = func.all_insts().flat_map(|inst| func[inst].regs()).filter(|reg| reg.is_def());
    let clobbered = func.inline_asm.iter().flat_map(inline_asm::clobbers).map(phys);
    defs.filter_map(|def| def.phys()).chain(clobbered).flat_map(|reg| preserved_part(reg, bank)).collect()
}

/// The SGPRs that a function must save, once that bank is allocated.
pub(crate) fn sgprs_to_save(func: &Function, kernel: &Kernel) -> Vec<u32> {
    if !kernel.is_callee {
        return Vec::new();
    }
    let frame_pointer = kernel.stack.has_pointer().then_some(FRAME_POINTER.index());
    frame_pointer.into_iter().chain(written(func, Bank::Sgpr)).collect()
}

/// Names the real stack registers, and makes instructions of calls and returns.
pub(crate) fn expand_transfers(func: &mut Function, cx: &Context) {
    let real = [(STACK_TOP, Some(STACK_POINTER)), (FRAME_BASE, base(&cx.kernel))];
    for inst in func.all_insts().collect::<Vec<_>>() {
        for operand in func[inst].operands_mut() {
            if let Operand::Reg(operand) = operand
                && let Some(&(_, Some(reg))) = real.iter().find(|&&(name, _)| operand.phys() == Some(name))
            {
                operand.reg = phys(reg).into();
            }
        }
        let (data, address) = (&func[inst], Operand::from(phys(RETURN_ADDRESS)));
        let mut new = match data.generic() {
            Some(G::Call) => NewInst::of(op::SI_CALL, &[address, address, data.args()[1]]),
            Some(G::Return) => NewInst::of(op::S_SETPC_B64_return, &[address]),
            _ => continue,
        };
        let others = data.regs().filter(|reg| reg.phys() != address.phys());
        let implicit: Vec<Operand> = others.map(|reg| reg.with(RegFlags::IMPLICIT).into()).collect();
        new.replace(&cx.gpu, func, inst);
        func.append_operands(inst, &implicit);
    }
}

/// What a function saves, and where.
struct Frame<'f> {
    gpu: &'f Gpu,
    layout: &'f SpillLayout,
    /// Each with its offset. The first `whole_wave` of them hold SGPRs.
    vectors: Vec<(Reg, u32)>,
    whole_wave: usize,
    /// How far the stack pointer rises, if it does.
    size: Option<u32>,
}

/// Sets up a kernel's stack pointer, or a function's frame. Needs everything else to have been expanded.
pub(crate) fn enter_and_leave(func: &mut Function, cx: &mut Context, layout: &SpillLayout) -> Result<()> {
    let lanes = || layout.lane_vgprs.iter().copied();
    let mut saved: Vec<Reg> = Vec::new();
    if cx.kernel.is_callee {
        let others = written(func, Bank::Vgpr).into_iter().filter(|number| !layout.lane_vgprs.contains(number));
        saved.extend(lanes().chain(others).map(|number| Reg::vgpr(number, 1)));
        saved.extend(written(func, Bank::Agpr).into_iter().map(|number| Reg::agpr(number, 1)));
    }
    let (start, has_pointer) = (cx.kernel.scratch_size, cx.kernel.stack.has_pointer());
    let end = u64::from(start) + 4 * saved.len() as u64;
    cx.set_scratch_size(func, if has_pointer { end.next_multiple_of(STACK_ALIGN.into()) } else { end })?;
    let frame = Frame {
        gpu: &cx.gpu,
        layout,
        vectors: saved.into_iter().zip((start..).step_by(4)).collect(),
        whole_wave: if cx.kernel.is_callee { lanes().count() } else { 0 },
        size: has_pointer.then_some(cx.kernel.scratch_size),
    };
    let first = func.first(func.entry()).expect("a block ends in an instruction");
    if !cx.kernel.is_callee {
        frame.emit(func, first, op::S_MOV_B32, &[phys(STACK_POINTER).into(), i64::from(cx.kernel.scratch_size).into()]);
        return Ok(());
    }
    frame.prologue(func, first);
    let ends = func.layout().iter().filter_map(|&block| func.last(block));
    for end in ends.filter(|&end| func[end].mc() == Some(op::S_SETPC_B64_return)).collect::<Vec<_>>() {
        frame.epilogue(func, end);
    }
    Ok(())
}

impl Frame<'_> {
    fn emit(&self, func: &mut Function, next: Inst, opcode: Opcode, operands: &[Operand]) {
        NewInst::of(opcode, operands).insert_before(self.gpu, func, next);
    }

    fn prologue(&self, func: &mut Function, next: Inst) {
        let [stack, frame] = [STACK_POINTER, FRAME_POINTER].map(|reg| Operand::from(phys(reg)));
        self.move_vectors(func, next, true);
        self.move_scalars(func, next, true);
        if let Some(size) = self.size {
            self.emit(func, next, op::S_MOV_B32, &[frame, stack]);
            self.emit(func, next, op::S_ADD_I32, &[stack, stack, i64::from(size).into()]);
        }
    }

    fn epilogue(&self, func: &mut Function, end: Inst) {
        if self.size.is_some() {
            self.emit(func, end, op::S_MOV_B32, &[STACK_POINTER, FRAME_POINTER].map(|reg| phys(reg).into()));
        }
        self.move_scalars(func, end, false);
        self.move_vectors(func, end, false);
        let scalars = self.layout.saved_sgprs.iter().map(|&number| Reg::sgpr(number, 1));
        let restored = self.vectors.iter().map(|&(reg, _)| reg).chain(scalars).chain(self.size.map(|_| STACK_POINTER));
        let uses: Vec<Operand> =
            restored.map(|reg| RegOperand::new(phys(reg)).with(RegFlags::IMPLICIT).into()).collect();
        func.append_operands(end, &uses);
    }

    fn move_scalars(&self, func: &mut Function, next: Inst, is_store: bool) {
        for (slot, &number) in (self.layout.first_saved_slot..).zip(&self.layout.saved_sgprs) {
            lane_move(self.gpu, self.layout, Reg::sgpr(number, 1), slot, is_store).insert_before(self.gpu, func, next);
        }
    }

    fn move_vectors(&self, func: &mut Function, next: Inst, is_store: bool) {
        let (gpu, (whole_wave, others)) = (self.gpu, self.vectors.split_at(self.whole_wave));
        let access = |func: &mut Function, saved: &[(Reg, u32)]| {
            let is_next = |&(left, _): &(Reg, u32), &(right, _): &(Reg, u32)| {
                right == left.dword(1) && !right.index().is_multiple_of(4)
            };
            for mut run in saved.chunk_by(is_next) {
                while let Some(&(first, offset)) = run.first() {
                    let words = if first.index().is_multiple_of(2) { run.len() } else { 1 };
                    let (reg, base) = (first.slice(0, words as u32), Some(STACK_POINTER));
                    FrameAccess { reg, base, offset, is_store }.insert(gpu, func, next, Reg::sgpr(TEMPORARY_SGPR, 1));
                    run = &run[words..];
                }
            }
        };
        if !whole_wave.is_empty() {
            let mask = Operand::from(phys(Reg::sgpr(SAVED_EXEC, gpu.mask_words())));
            self.emit(func, next, gpu.mask_op(op::S_OR_SAVEEXEC_B32, op::S_OR_SAVEEXEC_B64), &[mask, Operand::Imm(-1)]);
            access(func, whole_wave);
            self.emit(func, next, gpu.mask_op(op::S_MOV_B32, op::S_MOV_B64), &[gpu.exec_mask().into(), mask]);
        }
        access(func, others);
    }
}
