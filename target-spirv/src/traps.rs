//! Makes `llvm.trap` stop its work-item. SPIR-V cannot stop a launch, and a driver takes `unreachable` at its word.
//!
//! Needs generic SSA form, with every function that traps inlined into the entry points. Keeps that form.

use comber_codegen::opt::remove_unreachable_blocks;
use comber_mir::{Error, Function, G, Inst, Position, Result};

use crate::context::Context;
use crate::functions::is_entry_point;

/// Replaces each trap, and what follows it, by a return from the entry point.
pub(crate) fn return_at_traps(func: &mut Function, cx: &Context) -> Result<()> {
    let traps: Vec<Inst> = func.all_insts().filter(|&inst| func[inst].opcode == G::Trap).collect();
    let Some(&first) = traps.first() else { return Ok(()) };
    if !is_entry_point(cx.target, cx.info.signature(func)) {
        return Err(Error::unsupported(
            func[first].loc,
            "a trap in a function that is not inlined into an entry point",
        ));
    }
    // Last first, so that splitting a block moves each instruction only once.
    for trap in traps.into_iter().rev() {
        let block = func[trap].block();
        let loc = func[trap].loc;
        func.split_block(trap);
        func.insert(Position::End(block), G::Return, &[], loc);
    }
    remove_unreachable_blocks(func);
    Ok(())
}
