//! Gives a shader structured control flow, and marks each construct with its merge instruction.
//!
//! Needs legal generic SSA form without pointers in phis. It copies no block, and leaves copies of values.
//! The layout must not change afterwards, since those instructions name blocks by their places in it.

use comber_codegen::control::{make_reducible, nest_control_flow};
use comber_codegen::opt::eliminate_dead_code_in;
use comber_mir::{Builder, Function, Operand, Result, Scratch};
use spirv::Op;

use crate::context::Context;
use crate::info::instructions::BuildSpirv;

/// SPIR-V's limit on the nesting of control flow.
pub(crate) const MAX_NESTING: u32 = 1023;

/// Turns any graph into nested selections and loops.
pub(crate) fn structurize(func: &mut Function, _: &mut Context, scratch: &mut Scratch) -> Result<()> {
    if func.layout().len() == 1 {
        return Ok(());
    }
    make_reducible(func);
    let constructs = nest_control_flow(func, MAX_NESTING)?;
    let mut places = func.block_table(Operand::Imm(0));
    for (place, &block) in (0..).zip(func.layout()) {
        places[block] = Operand::Imm(place);
    }
    for construct in constructs {
        let mut b = Builder::before(func, func.terminator(construct.header));
        match construct.latch {
            Some(latch) => b.spirv_statement(Op::LoopMerge, &[places[construct.merge], places[latch]]),
            None => b.spirv_statement(Op::SelectionMerge, &[places[construct.merge]]),
        };
    }
    eliminate_dead_code_in(func, scratch);
    Ok(())
}
