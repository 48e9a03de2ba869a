//! Whole-quad mode: runs the helper lanes of each quad that has a live pixel, for the code that reads across it.
//!
//! Needs selected SSA form and keeps it. Shader lowering has moved all such code to the start of the entry block, ahead
//! of anything with an effect, so one region covers it.

use comber_amdgpu_mc::{Format, op};
use comber_mir::{Function, G, Inst, Operand, Position, Result};

use crate::context::Context;
use crate::info::instr::{NewInst, TargetInst};
use crate::info::registers::Bank;

pub(crate) fn enter_whole_quad_mode(func: &mut Function, cx: &mut Context) -> Result<()> {
    let needs_quads = |&inst: &Inst| {
        func[inst]
            .mc()
            .is_some_and(|opcode| opcode == op::WQM || matches!(opcode.desc().format, Format::Ldsdir | Format::Vinterp))
    };
    let quad_code: Vec<Inst> = func.insts(func.entry()).filter(needs_quads).collect();
    let Some(&last) = quad_code.last() else { return Ok(()) };
    let is_input = |&inst: &Inst| func[inst].opcode == G::Copy && func[inst].args()[0].phys().is_some();
    let first = func.insts(func.entry()).find(|inst| !is_input(inst)).unwrap_or(last);

    let (gpu, loc) = (&cx.gpu, func[last].loc);
    let (live, exec) = (func.new_vreg_in(gpu.class(Bank::Sgpr, gpu.mask_words())), Operand::from(gpu.exec_mask()));
    func.insert(Position::Before(first), G::Copy, &[Operand::def(live), exec], loc);
    NewInst::of(gpu.mask_op(op::S_WQM_B32, op::S_WQM_B64), &[exec, exec]).insert_before(gpu, func, first);
    NewInst::of(gpu.mask_op(op::S_MOV_B32, op::S_MOV_B64), &[exec, live.into()]).insert(
        gpu,
        func,
        func.after(last),
        loc,
    );
    for inst in quad_code.into_iter().filter(|&inst| func[inst].mc() == Some(op::WQM)).collect::<Vec<_>>() {
        func.rewrite(inst, G::Copy, &[func[inst].defs()[0], func[inst].args()[0]]);
    }
    Ok(())
}
