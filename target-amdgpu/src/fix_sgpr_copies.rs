//! Makes copies from vector to scalar registers legal, by reading the first active lane.
//!
//! Needs selected SSA form and keeps it. Selection emits such a copy only of a value on which the active lanes agree,
//! and only for an operand that has to be scalar.

use comber_amdgpu_mc::op;
use comber_mir::{Function, G, Inst, Operand, RegOperand, Result, SubReg};
use smallvec::SmallVec;

use crate::context::Context;
use crate::gpu::Gpu;
use crate::instr::{NewInst, bank_of};
use crate::registers::Bank;

pub(crate) fn fix_sgpr_copies(func: &mut Function, cx: &mut Context) -> Result<()> {
    let bank = |operand: Operand| bank_of(func, operand.reg()?);
    let crosses = |&inst: &Inst| {
        let data = &func[inst];
        data.opcode == G::Copy && bank(data.defs()[0]) == Some(Bank::Sgpr) && bank(data.args()[0]) != Some(Bank::Sgpr)
    };
    for copy in func.all_insts().filter(crosses).collect::<Vec<_>>() {
        read_first_lane(&cx.gpu, func, copy);
    }
    Ok(())
}

fn read_first_lane(gpu: &Gpu, func: &mut Function, copy: Inst) {
    let (dst, source) = (func[copy].defs()[0], func[copy].args()[0].reg().expect("a copy has a source register"));
    let words = u32::from(gpu.machine().operand_units(func, dst)) / 2;
    let mut operands: SmallVec<[Operand; 9]> = [dst].into_iter().collect();
    for word in 0..words {
        let whole = words == 1 && gpu.machine().operand_units(func, source.into()) == 2;
        let mut vector = if whole { source } else { source.part(SubReg::words(word, 1)) };
        if bank_of(func, source) == Some(Bank::Agpr) || gpu.machine().operand_units(func, source.into()) == 1 {
            let moved = func.new_vreg_in(gpu.class(Bank::Vgpr, 1));
            let part = if words == 1 { source } else { vector };
            func.insert(
                comber_mir::Position::Before(copy),
                G::Copy,
                &[Operand::def(moved), part.into()],
                func[copy].loc,
            );
            vector = RegOperand::new(moved);
        }
        let scalar = func.new_vreg_in(gpu.class(Bank::Sgpr, 1));
        NewInst::of(op::V_READFIRSTLANE_B32, &[scalar.into(), vector.into()]).insert_before(gpu, func, copy);
        operands.extend([scalar.into(), SubReg::words(word, 1).into()]);
    }
    match words {
        1 => func.rewrite(copy, G::Copy, &operands[..2]),
        _ => func.rewrite(copy, G::RegSequence, &operands),
    }
}
