//! The buffer resource of the stack, on a processor that does not point a wave at its scratch by itself.
//!
//! A kernel is given a resource and an address for the scratch of all waves, and its own offset in that. It adds the
//! offset to both before anything else. Functions find the resource where the kernel left it.

use comber_amdgpu_mc::{Reg, op};
use comber_mir::{Error, Function, Operand, Result};

use crate::abi::convention::SCRATCH_RESOURCE;
use crate::abi::inline_asm::named_registers;
use crate::context::Context;
use crate::info::gpu::Gpu;
use crate::info::instr::NewInst;
use crate::info::kernel::{Kernel, UserInput};
use crate::info::registers::phys;

/// Whether allocation is to leave the resource in its registers. `named` are those that inline assembly takes.
pub(super) fn is_kept(gpu: &Gpu, kernel: &Kernel, named: &[Reg]) -> bool {
    let is_given = kernel.inputs.scratch_resource || (kernel.is_callee && gpu.has_buffer_stack());
    is_given && !named.iter().any(|reg| reg.overlaps(SCRATCH_RESOURCE))
}

/// Makes the resource the wave's own, if the function uses scratch. Needs the frame to be complete.
pub(super) fn set_up(func: &mut Function, cx: &Context) -> Result<()> {
    let kernel = &cx.kernel;
    if kernel.scratch_size == 0 && !kernel.uses_stack() {
        return Ok(());
    }
    let loc = cx.info[func.symbol].loc;
    let processor = cx.gpu.processor();
    if !kernel.is_callee && !kernel.inputs.scratch_resource {
        return Err(Error::unsupported(
            loc,
            format_args!("scratch on {processor} outside a kernel of the HSA runtime"),
        ));
    }
    if !is_kept(&cx.gpu, kernel, &named_registers(func)) {
        let what = format_args!("inline assembly that names any of `{SCRATCH_RESOURCE}`, in code with a stack,");
        return Err(Error::unsupported(loc, what));
    }
    if kernel.is_callee {
        return Ok(());
    }
    let offset = kernel.inputs.scratch_offset_register();
    let resource = kernel.inputs.user_register(UserInput::ScratchResource);
    add_at_start(&cx.gpu, func, SCRATCH_RESOURCE, resource, offset);
    if kernel.inputs.flat_scratch_init {
        let start = kernel.inputs.user_register(UserInput::FlatScratchInit);
        add_at_start(&cx.gpu, func, Reg::FLAT_SCR, start, offset);
    }
    Ok(())
}

/// Puts the sum of an address and an offset in the first two words of `sum`.
fn add_at_start(gpu: &Gpu, func: &mut Function, sum: Reg, address: Reg, offset: Reg) {
    let first = func.first(func.entry()).expect("a block ends in an instruction");
    let word = |reg: Reg, index: u32| Operand::from(phys(reg.dword(index)));
    NewInst::of(op::S_ADD_U32, &[word(sum, 0), word(address, 0), word(offset, 0)]).insert_before(gpu, func, first);
    NewInst::of(op::S_ADDC_U32, &[word(sum, 1), word(address, 1), Operand::Imm(0)]).insert_before(gpu, func, first);
}
