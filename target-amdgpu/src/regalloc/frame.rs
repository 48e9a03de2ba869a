//! The stack after allocation: calls and returns become instructions, and a function gets its prologue and epilogue.
//!
//! A function saves the preserved registers that it writes: vector ones in its frame, and scalar ones in the lanes of
//! VGPRs. Whole-wave VGPRs are saved with every lane active, since the caller's inactive lanes have values in them.

use std::collections::BTreeSet;

use comber_amdgpu_mc::{Opcode, Reg, op};
use comber_mir::{Error, Function, G, Inst, InstData, Loc, Operand, RegFlags, RegOperand, Result};

use super::layout::SpillLayout;
use super::scalar_spills::ScalarSpills;
use super::scratch::{self, Direction, FrameAccess};
use crate::abi::convention::{
    FRAME_POINTER, RETURN_ADDRESS, SCRATCH_RESOURCE, STACK_ALIGN, STACK_POINTER, preserved_part,
};
use crate::abi::inline_asm;
use crate::context::Context;
use crate::info::gpu::Gpu;
use crate::info::instr::{NewInst, TargetInst};
use crate::info::kernel::Kernel;
use crate::info::registers::{Bank, FRAME_BASE, STACK_RESOURCE, STACK_TOP, WORD_BYTES, phys};

/// Carries values that cannot move directly. No call passes anything in it, or expects it back.
pub(super) const TEMPORARY_SGPR: u32 = 40;
/// Holds EXEC while a prologue or an epilogue has all lanes active. No call has a use for it either.
const SAVED_EXEC: u32 = 42;
/// Enough registers of a bank for those that the convention names, and the two above.
pub(super) const MIN_REGISTERS: u32 = 48;

/// The SGPRs that allocation must leave alone in code that uses the stack.
pub(super) const RESERVED_SGPRS: [u32; 3] = [STACK_POINTER.index(), FRAME_POINTER.index(), TEMPORARY_SGPR];

/// Refuses inline assembly that takes the stack's registers, or has an operand in the temporary one.
pub(super) fn check_assembly(func: &Function, loc: Loc) -> Result<()> {
    let mut operands = func.inline_asm.iter().flat_map(inline_asm::operand_registers);
    let temporary = operands.find(|reg| reg.overlaps(Reg::sgpr(TEMPORARY_SGPR, 1)));
    let mut named = inline_asm::named_registers(func).into_iter();
    let of_stack = named.find(|reg| reg.overlaps(STACK_POINTER) || reg.overlaps(FRAME_POINTER));
    let Some(reg) = of_stack.or(temporary) else { return Ok(()) };
    Err(Error::unsupported(loc, format_args!("inline assembly that names `{reg}`, in code with calls,")))
}

/// The register that spills and stack objects are addressed from. A kernel's frame starts at zero.
pub(super) fn base(kernel: &Kernel) -> Option<Reg> {
    if !kernel.is_callee {
        None
    } else if kernel.stack.has_pointer() {
        Some(FRAME_POINTER)
    } else {
        Some(STACK_POINTER)
    }
}

/// The numbers of the preserved registers of a bank that the function writes.
fn written(func: &Function, bank: Bank) -> BTreeSet<u32> {
    let operands = func.unordered_insts().flat_map(|data| data.regs());
    let defined = operands.filter(|reg| reg.is_def()).filter_map(|def| def.phys());
    let clobbered = func.inline_asm.iter().flat_map(inline_asm::clobbers).map(phys);
    defined.chain(clobbered).flat_map(|reg| preserved_part(reg, bank)).collect()
}

/// The SGPRs that a function must save, once that bank is allocated.
pub(super) fn sgprs_to_save(func: &Function, kernel: &Kernel) -> Vec<u32> {
    let mut saved = Vec::new();
    if kernel.is_callee {
        if kernel.stack.has_pointer() {
            saved.push(FRAME_POINTER.index());
        }
        saved.extend(written(func, Bank::Sgpr));
    }
    saved
}

/// Names the real stack registers, and makes instructions of calls and returns.
pub(super) fn expand_transfers(func: &mut Function, cx: &Context) {
    let frame_base = base(&cx.kernel);
    for place in 0..func.layout().len() {
        let mut cursor = func.cursor(func.layout()[place]);
        while let Some(inst) = cursor.next(func) {
            let data = &mut func[inst];
            name_stack_registers(data, frame_base);
            if matches!(data.generic(), Some(G::Call | G::Return)) {
                expand_transfer(&cx.gpu, func, inst);
            }
        }
    }
}

#[inline]
fn name_stack_registers(data: &mut InstData, frame_base: Option<Reg>) {
    for operand in data.operands_mut() {
        let Operand::Reg(RegOperand { reg: comber_mir::Reg::Physical(reg), .. }) = operand else { continue };
        if *reg == STACK_TOP {
            *reg = phys(STACK_POINTER);
        } else if *reg == STACK_RESOURCE {
            *reg = phys(SCRATCH_RESOURCE);
        } else if *reg == FRAME_BASE
            && let Some(frame_base) = frame_base
        {
            *reg = phys(frame_base);
        }
    }
}

/// The arguments and results become implicit operands.
fn expand_transfer(gpu: &Gpu, func: &mut Function, inst: Inst) {
    let data = &func[inst];
    let address = Operand::from(phys(RETURN_ADDRESS));
    let mut real = match data.generic() {
        Some(G::Call) => NewInst::of(op::SI_CALL, &[address, address, data.args()[1]]),
        Some(G::Return) => NewInst::of(op::S_SETPC_B64_return, &[address]),
        _ => return,
    };
    let others = data.regs().filter(|reg| reg.phys() != address.phys());
    let implicit: Vec<Operand> = others.map(|reg| reg.with(RegFlags::IMPLICIT).into()).collect();
    real.replace(gpu, func, inst);
    func.append_operands(inst, &implicit);
}

/// Sets up a kernel's stack pointer, or a function's frame. Needs everything else to have been expanded.
pub(super) fn enter_and_leave(func: &mut Function, cx: &mut Context, layout: &SpillLayout) -> Result<()> {
    let vectors = if cx.kernel.is_callee { vectors_to_save(func, layout) } else { Vec::new() };
    let start = cx.kernel.scratch_size;
    let has_pointer = cx.kernel.stack.has_pointer();
    let end = u64::from(start) + u64::from(WORD_BYTES) * vectors.len() as u64;
    cx.set_scratch_size(func, if has_pointer { end.next_multiple_of(STACK_ALIGN.into()) } else { end })?;
    let size = cx.kernel.scratch_size << cx.gpu.stack_shift();
    let first = func.first(func.entry()).expect("a block ends in an instruction");
    if !cx.kernel.is_callee {
        let operands = [phys(STACK_POINTER).into(), i64::from(size).into()];
        NewInst::of(op::S_MOV_B32, &operands).insert_before(&cx.gpu, func, first);
        return Ok(());
    }
    let offsets = (start..).step_by(WORD_BYTES as usize);
    let frame = Frame {
        gpu: &cx.gpu,
        layout,
        vectors: vectors.into_iter().zip(offsets).map(|(reg, offset)| Saved { reg, offset }).collect(),
        size: if has_pointer { Some(size) } else { None },
    };
    frame.prologue(func, first);
    let ends = func.layout().iter().filter_map(|&block| func.last(block));
    let returns: Vec<Inst> = ends.filter(|&end| func[end].mc() == Some(op::S_SETPC_B64_return)).collect();
    for end in returns {
        frame.epilogue(func, end);
    }
    Ok(())
}

/// The whole-wave registers come first.
fn vectors_to_save(func: &Function, layout: &SpillLayout) -> Vec<Reg> {
    let mut saved: Vec<Reg> = layout.whole_wave.all().collect();
    let vgprs = written(func, Bank::Vgpr).into_iter().map(|number| Reg::vgpr(number, 1));
    saved.extend(vgprs.filter(|&reg| layout.whole_wave.all().all(|whole| whole != reg)));
    saved.extend(written(func, Bank::Agpr).into_iter().map(|number| Reg::agpr(number, 1)));
    saved
}

/// A vector register, and where in the frame the caller's value is kept.
#[derive(Clone, Copy)]
struct Saved {
    reg: Reg,
    offset: u32,
}

/// What a function saves, and where.
struct Frame<'f> {
    gpu: &'f Gpu,
    layout: &'f SpillLayout,
    vectors: Vec<Saved>,
    /// How far the stack pointer rises, if it does.
    size: Option<u32>,
}

impl Frame<'_> {
    fn emit(&self, func: &mut Function, next: Inst, opcode: Opcode, operands: &[Operand]) {
        NewInst::of(opcode, operands).insert_before(self.gpu, func, next);
    }

    fn prologue(&self, func: &mut Function, next: Inst) {
        self.move_vectors(func, next, Direction::Save);
        self.move_scalars(func, next, Direction::Save);
        if let Some(size) = self.size {
            let stack = Operand::from(phys(STACK_POINTER));
            self.emit(func, next, op::S_MOV_B32, &[phys(FRAME_POINTER).into(), stack]);
            self.emit(func, next, op::S_ADD_I32, &[stack, stack, i64::from(size).into()]);
        }
    }

    fn epilogue(&self, func: &mut Function, end: Inst) {
        let mut restored: Vec<Reg> = self.vectors.iter().map(|saved| saved.reg).collect();
        restored.extend(self.layout.saved_sgprs.iter().map(|&number| Reg::sgpr(number, 1)));
        if self.size.is_some() {
            self.emit(func, end, op::S_MOV_B32, &[phys(STACK_POINTER).into(), phys(FRAME_POINTER).into()]);
            restored.push(STACK_POINTER);
        }
        self.move_scalars(func, end, Direction::Restore);
        self.move_vectors(func, end, Direction::Restore);
        let implicit_use = |reg: Reg| Operand::from(RegOperand::new(phys(reg)).with(RegFlags::IMPLICIT));
        func.append_operands(end, &restored.into_iter().map(implicit_use).collect::<Vec<_>>());
    }

    fn move_scalars(&self, func: &mut Function, next: Inst, direction: Direction) {
        let mut spills = ScalarSpills::new(self.gpu, self.layout, None);
        for (lane, &number) in (0..).zip(&self.layout.saved_sgprs) {
            spills.transfer(func, next, Reg::sgpr(number, 1), lane, direction);
        }
    }

    fn move_vectors(&self, func: &mut Function, next: Inst, direction: Direction) {
        let gpu = self.gpu;
        let (whole_wave, others) = self.vectors.split_at(self.layout.whole_wave.all().count());
        if !whole_wave.is_empty() {
            let mask = Operand::from(phys(Reg::sgpr(SAVED_EXEC, gpu.mask_words())));
            self.emit(func, next, gpu.mask_op(op::S_OR_SAVEEXEC_B32, op::S_OR_SAVEEXEC_B64), &[mask, Operand::Imm(-1)]);
            self.access_runs(func, next, whole_wave, direction);
            self.emit(func, next, gpu.mask_op(op::S_MOV_B32, op::S_MOV_B64), &[gpu.exec_mask().into(), mask]);
        }
        self.access_runs(func, next, others, direction);
    }

    /// Neighbouring registers share an access, which starts at an even one.
    fn access_runs(&self, func: &mut Function, next: Inst, vectors: &[Saved], direction: Direction) {
        let continues = |left: &Saved, right: &Saved| {
            right.reg == left.reg.dword(1) && !right.reg.index().is_multiple_of(scratch::MAX_WORDS)
        };
        for mut run in vectors.chunk_by(continues) {
            while let Some(&Saved { reg, offset }) = run.first() {
                let words = if reg.index().is_multiple_of(2) { run.len() } else { 1 };
                let access =
                    FrameAccess { reg: reg.slice(0, words as u32), base: Some(STACK_POINTER), offset, direction };
                access.insert(self.gpu, func, next, self.layout.temporary_sgpr);
                run = &run[words..];
            }
        }
    }
}
