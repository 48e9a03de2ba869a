//! Gives `PARK` and `PARKED_LANES` their VGPR, in which each lane keeps the number of the block that it waits for.

use comber_amdgpu_mc::OperandName::{Sdst, Src0, Src1};
use comber_amdgpu_mc::op;
use comber_mir::{Function, G, Inst, InstData, Operand};

use super::layout::SpillLayout;
use crate::info::gpu::Gpu;
use crate::info::instr::NewInst;
use crate::info::registers::phys;

pub(super) fn is_used(func: &Function) -> bool {
    let is_parking = |data: &InstData| data.opcode == G::Park || data.opcode == G::ParkedLanes;
    (func.may_have(G::Park) || func.may_have(G::ParkedLanes)) && func.unordered_insts().any(is_parking)
}

pub(super) fn expand(gpu: &Gpu, func: &mut Function, layout: &SpillLayout) {
    let Some(parking) = layout.whole_wave.parking else { return };
    let parking = Operand::from(phys(parking));
    for inst in func.all_insts().collect::<Vec<_>>() {
        let data = &func[inst];
        let mut real = match data.generic() {
            Some(G::Park) => NewInst::of(op::V_MOV_B32_e32, &[parking, data.args()[0]]),
            Some(G::ParkedLanes) => {
                let mut compare = NewInst::new(op::V_CMP_EQ_U32_e64);
                compare.set(Sdst, data.defs()[0]).set(Src0, data.args()[0]).set(Src1, parking);
                compare
            }
            _ => continue,
        };
        real.replace(gpu, func, inst);
    }
    let first = func.first(func.entry()).expect("a block ends in an instruction");
    clear_every_lane(gpu, func, parking, first);
}

/// First the active lanes and then the others, which needs no SGPR.
fn clear_every_lane(gpu: &Gpu, func: &mut Function, parking: Operand, next: Inst) {
    let exec = Operand::from(gpu.exec_mask());
    for _half in 0..2 {
        NewInst::of(op::V_MOV_B32_e32, &[parking, Operand::Imm(0)]).insert_before(gpu, func, next);
        NewInst::of(gpu.mask_op(op::S_NOT_B32, op::S_NOT_B64), &[exec, exec]).insert_before(gpu, func, next);
    }
}
