//! Keeps a wave operation in the loop that the source has it in.
//!
//! In `for (;;) if (done) { sum = WaveActiveSum(x); break; }` only the lanes that leave in one iteration take part, but
//! the block of that call is no part of the natural loop. The call's convergence token names the loop. An edge back to
//! the header, which is never taken, makes the block a part of it for the optimiser and the structurizer alike.
//!
//! Needs generic SSA form after inlining, with builtins lowered. Afterwards there is no token.

use comber_mir::{Block, Builder, Effects, Flow, Function, G, Inst, InstData, Position, Result, Scratch, Type};
use rustc_hash::FxHashSet;

use crate::context::Context;
use crate::info::code::find_insts;
use crate::info::instructions::{BuildSpirv, Pseudo, Spv, is_op};

/// The use of a loop's token in a block that is outside that loop.
struct Stray {
    mark: Inst,
    /// The header of the loop.
    header: Block,
}

/// Leads each block that belongs in a loop back to that loop's header, and erases the tokens.
pub(crate) fn keep_waves_in_loops(func: &mut Function, _: &mut Context, _: &mut Scratch) -> Result<()> {
    let tokens = find_insts(func, |data| is_op(data, Pseudo::LoopToken) || is_op(data, Pseudo::InLoop));
    if !tokens.is_empty() && func.unordered_insts().any(is_collective) {
        for stray in find_strays(func, &tokens) {
            lead_back(func, stray);
        }
        func.recompute_edges();
    }
    for token in tokens {
        func.erase(token);
    }
    Ok(())
}

/// Whether an instruction is a wave operation, or a call of what may have one.
fn is_collective(data: &InstData) -> bool {
    data.opcode == G::Call || Spv::of(data).is_some_and(|opcode| opcode.group().effects.contains(Effects::CONVERGENT))
}

/// Finds each block's last stray for each loop.
fn find_strays(func: &Function, tokens: &[Inst]) -> Vec<Stray> {
    let dom = func.dominators(Flow::Wave);
    let loops = func.loops(Flow::Wave);
    let mut seen = FxHashSet::default();
    let mut strays = Vec::new();
    for &mark in tokens.iter().rev() {
        let Some(token) = func[mark].uses().next().and_then(|token| func.def_inst(token)) else { continue };
        let block = func[mark].block();
        let header = func[token].block();
        let Some(named_loop) = loops.headed_by(header) else { continue };
        let is_outside = !loops.contains(named_loop, block) && dom.dominates(header, block);
        if is_outside && seen.insert((block, header)) {
            strays.push(Stray { mark, header });
        }
    }
    strays
}

fn lead_back(func: &mut Function, Stray { mark, header }: Stray) {
    let block = func[mark].block();
    let loc = func[mark].loc;
    let rest = func.split_block(mark);
    let phis: Vec<Inst> = func.phis(header).collect();
    for phi in phis {
        let unknown = func.undef(func.ty(func[phi].result()));
        func.append_operands(phi, &[unknown.into(), block.into()]);
    }
    let mut b = Builder::new(func, Position::End(block), loc);
    let never = b.spirv_value(Pseudo::Never, Type::I1, &[]);
    b.cond_br(never, header, rest);
}
