//! Makes `llvm.trap` stop its work-item. SPIR-V cannot stop a launch, and a driver takes `unreachable` at its word.
//!
//! Needs generic SSA form, with every function that traps inlined into the entry points. Keeps that form.

use comber_codegen::opt::remove_unreachable_blocks;
use comber_mir::{Error, Function, G, Position, Result};

use crate::context::Context;
use crate::info::code::find_insts;

/// Replaces each trap, and what follows it, by a return from the entry point.
pub(crate) fn return_at_traps(func: &mut Function, cx: &Context) -> Result<()> {
    if !func.may_have(G::Trap) {
        return Ok(());
    }
    let traps = find_insts(func, |data| data.opcode == G::Trap);
    let Some(&first) = traps.first() else { return Ok(()) };
    if !cx.is_entry_point(func.symbol) {
        let what = "a trap in a function that is not inlined into an entry point";
        return Err(Error::unsupported(func[first].loc, what));
    }
    // The last comes first, so that splitting a block moves each instruction only once.
    for trap in traps.into_iter().rev() {
        let block = func[trap].block();
        let loc = func[trap].loc;
        func.split_block(trap);
        func.insert(Position::End(block), G::Return, &[], loc);
    }
    remove_unreachable_blocks(func);
    Ok(())
}
