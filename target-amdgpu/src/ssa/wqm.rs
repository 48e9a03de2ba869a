//! Whole-quad mode: runs the helper lanes of each quad that has a live pixel, for the code that reads across it.
//!
//! Needs selected SSA form and keeps it. Shader lowering has moved all such code to the start of the entry block, ahead
//! of anything with an effect, so one region covers it.

use comber_amdgpu_mc::{Format, op};
use comber_mir::{Function, G, Inst, InstData, Operand, Position, Result, Scratch};

use crate::context::Context;
use crate::info::instr::{NewInst, TargetInst};
use crate::info::registers::Bank;

fn needs_quads(data: &InstData) -> bool {
    data.mc()
        .is_some_and(|opcode| opcode == op::WQM || matches!(opcode.desc().format, Format::Ldsdir | Format::Vinterp))
}

/// Whether an instruction copies an argument out of its register.
fn is_input(data: &InstData) -> bool {
    data.opcode == G::Copy && data.args()[0].phys().is_some()
}

pub(crate) fn enter_whole_quad_mode(func: &mut Function, cx: &mut Context, _: &mut Scratch) -> Result<()> {
    let quad_code: Vec<Inst> = func.insts(func.entry()).filter(|&inst| needs_quads(&func[inst])).collect();
    let Some(&last) = quad_code.last() else { return Ok(()) };
    let first = func.insts(func.entry()).find(|&inst| !is_input(&func[inst])).unwrap_or(last);

    let gpu = &cx.gpu;
    let loc = func[last].loc;
    let exec = Operand::from(gpu.exec_mask());
    let live_lanes = func.new_vreg_in(gpu.class(Bank::Sgpr, gpu.mask_words()));
    func.insert(Position::Before(first), G::Copy, &[Operand::def(live_lanes), exec], loc);
    let mut enter = NewInst::of(gpu.mask_op(op::S_WQM_B32, op::S_WQM_B64), &[exec, exec]);
    enter.insert_before(gpu, func, first);
    let mut leave = NewInst::of(gpu.mask_op(op::S_MOV_B32, op::S_MOV_B64), &[exec, live_lanes.into()]);
    leave.insert(gpu, func, func.after(last), loc);

    for inst in quad_code {
        if func[inst].mc() == Some(op::WQM) {
            func.rewrite(inst, G::Copy, &[func[inst].defs()[0], func[inst].args()[0]]);
        }
    }
    Ok(())
}
