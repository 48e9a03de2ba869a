//! Register allocation: what the generic allocator needs to know of AMDGPU, and the steps around it.
//!
//! Needs selected code in SSA form. Gives allocated code with real instructions only, and with its frame set up.

mod budgets;
mod expand;
mod frame;
mod inline_asm;
mod layout;
mod parking;
mod scalar_spills;
mod scratch;
mod scratch_resource;
#[cfg(test)]
mod tests;

use comber_amdgpu_mc::{Opcode, op};
use comber_codegen::regalloc::{AllocTarget, Allocator, Checker, Constraints, Pairing};
use comber_mir::target::Machine;
use comber_mir::{Block, Function, G, InstData, InstFlags, Loc, Operand, Position, Result, Scratch};

use self::budgets::Banks;
use self::expand::expand_pseudos;
use crate::abi::convention;
use crate::abi::inline_asm::demands;
use crate::context::Context;
use crate::info::dual_issue;
use crate::info::gpu::Gpu;
use crate::info::instr::{NewInst, mir_opcode};
use crate::info::occupancy::ADDRESSABLE_VGPRS;
use crate::info::registers::Bank;

/// The instructions that do nothing but put their operand in their result.
const MOVES: [Opcode; 6] = [
    op::S_MOV_B32,
    op::S_MOV_B64,
    op::S_MOV_B64_IMM_PSEUDO,
    op::V_MOV_B32_e32,
    op::V_MOV_B64_PSEUDO,
    op::V_ACCVGPR_WRITE_B32_e64,
];

pub(crate) fn allocate_registers(func: &mut Function, cx: &mut Context, scratch: &mut Scratch) -> Result<()> {
    let gpu = &cx.gpu;
    let checker = if cx.options.instrumentation.verify { Some(Checker::before(func, gpu)) } else { None };
    let mut banks = Banks::new(func, gpu, &cx.kernel, cx.info[func.symbol].loc)?;
    let mut allocator = Allocator::new(func, gpu, scratch);
    banks.assign(&mut allocator)?;
    allocator.finish();
    if let Some(checker) = checker {
        banks.check(&checker, func)?;
    }

    let (layout, usage) = banks.lay_out()?;
    cx.kernel.usage = usage;
    cx.set_scratch_size(func, layout.scratch_end)?;
    let uses_stack = cx.kernel.uses_stack();
    if uses_stack || cx.gpu.has_buffer_stack() {
        frame::expand_transfers(func, cx);
    }
    parking::expand(&cx.gpu, func, &layout);
    expand_pseudos(func, cx, &layout)?;
    if uses_stack {
        frame::enter_and_leave(func, cx, &layout)?;
    }
    if cx.gpu.has_buffer_stack() {
        scratch_resource::set_up(func, cx)?;
    }
    Ok(())
}

impl AllocTarget for Gpu {
    fn machine(&self) -> &dyn Machine {
        self
    }

    fn register_count(&self, bank: usize) -> u32 {
        match Bank::ALL[bank] {
            Bank::Sgpr => self.limits().addressable_sgprs,
            Bank::Vgpr | Bank::Agpr => ADDRESSABLE_VGPRS,
        }
    }

    fn tuple_align(&self, bank: usize, words: u32) -> u32 {
        Gpu::tuple_align(self, Bank::ALL[bank], words)
    }

    fn constant_of(&self, inst: &InstData) -> Option<u64> {
        let &[_, Operand::Imm(value), ..] = inst.operands() else { return None };
        let is_move = MOVES.iter().any(|&opcode| inst.opcode == mir_opcode(opcode));
        if is_move && !inst.flags.contains(InstFlags::NO_MERGE) { Some(value.cast_unsigned()) } else { None }
    }

    fn add_jump(&self, func: &mut Function, block: Block, target: Block) {
        NewInst::of(op::S_BRANCH, &[target.into()]).insert(self, func, Position::End(block), Loc::NONE);
    }

    fn constraints(&self, func: &Function, inst: &InstData) -> Option<Constraints> {
        if inst.opcode == G::InlineAsm { demands(func, inst) } else { convention::constraints(inst) }
    }

    fn issues_in_pairs(&self, bank: usize) -> bool {
        Bank::ALL[bank] == Bank::Vgpr && self.issues_pairs()
    }

    fn pairing(&self, func: &Function, inst: &InstData) -> Pairing {
        dual_issue::pairing(func, inst)
    }
}
