//! Keeps a wave operation in the loop that the source has it in.
//!
//! In `for (;;) if (done) { sum = WaveActiveSum(x); break; }` only the lanes that leave in one iteration take part, but
//! the block of that call is no part of the natural loop. The call's convergence token names the loop. An edge back to
//! the header, which is never taken, makes the block a part of it for the optimiser and the structurizer alike.
//!
//! Needs generic SSA form after inlining, with builtins lowered. Afterwards there is no token.

use comber_mir::analysis::{DomTree, Loops};
use comber_mir::{Block, Builder, Effects, Flow, Function, G, Inst, Position, Result, Type};
use rustc_hash::FxHashSet;

use crate::context::Context;
use crate::instructions::{BuildSpirv, Pseudo, Spv};

pub(crate) fn keep_waves_in_loops(func: &mut Function, _: &mut Context) -> Result<()> {
    let (mut tokens, mut has_collectives) = (Vec::new(), false);
    for inst in func.all_insts() {
        let Some(opcode) = Spv::of(&func[inst]) else { continue };
        tokens.extend([Pseudo::LoopToken.into(), Pseudo::InLoop.into()].contains(&opcode).then_some(inst));
        has_collectives |= opcode.group().effects.contains(Effects::CONVERGENT);
    }
    if has_collectives && !tokens.is_empty() {
        strays(func, &tokens).into_iter().for_each(|(mark, header)| lead_back(func, mark, header));
        func.recompute_edges();
    }
    tokens.into_iter().for_each(|token| func.erase(token));
    Ok(())
}

/// Each block's last use of a loop's token outside that loop, with the loop's header.
fn strays(func: &Function, tokens: &[Inst]) -> Vec<(Inst, Block)> {
    let dom = DomTree::new(func, Flow::Wave);
    let (loops, mut seen) = (Loops::new(func, Flow::Wave, &dom), FxHashSet::default());
    let stray = |&mark: &Inst| {
        let (block, token) = (func[mark].block(), func.def_inst(func[mark].uses().next()?)?);
        let header = func[token].block();
        let is_outside = !loops.contains(loops.headed_by(header)?, block) && dom.dominates(header, block);
        (is_outside && seen.insert((block, header))).then_some((mark, header))
    };
    tokens.iter().rev().filter_map(stray).collect()
}

fn lead_back(func: &mut Function, mark: Inst, header: Block) {
    let (block, loc, rest) = (func[mark].block(), func[mark].loc, func.split_block(mark));
    for phi in func.phis(header).collect::<Vec<_>>() {
        let unknown = func.undef(func.ty(func[phi].result()));
        func.append_operands(phi, &[unknown.into(), block.into()]);
    }
    let mut b = Builder::new(func, Position::End(block), loc);
    let never = b.spirv_value(Pseudo::Never, Type::I1, &[]);
    b.inst(G::CondBr, &[never.into(), header.into(), rest.into()]);
}
