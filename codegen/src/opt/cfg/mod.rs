//! Simplifies the control-flow graph: folds constant branches, merges blocks, bypasses empty ones, turns short
//! conditional code into selects, and fuses neighbouring conditionals that test the same value.
//!
//! Each round is one pass in reverse postorder, in which a block absorbs all that it can of what follows it. Needs SSA
//! form and keeps it.

mod conditionals;
mod round;

use comber_mir::analysis::{PerBlock, reverse_postorder};
use comber_mir::{Block, Flow, Function, G, InstData, Scratch};

use self::round::Round;

/// Each round takes one level of nested conditionals.
const MAX_ROUNDS: usize = 4;

/// Simplifies the graph. Returns whether values changed, so that combining again may pay.
pub fn simplify_cfg(func: &mut Function) -> bool {
    simplify_cfg_in(func, &Scratch::new())
}

/// As [`simplify_cfg`], in a scratch.
pub fn simplify_cfg_in(func: &mut Function, scratch: &Scratch) -> bool {
    if func.layout().len() == 1 {
        return false;
    }
    let mut values_changed = fold_branches(func);
    for _ in 0..MAX_ROUNDS {
        let dom = func.dominators(Flow::Wave);
        let mut round = Round::new(func, dom.rpo(), scratch);
        for &block in dom.rpo() {
            round.absorb_successors(block);
        }
        if !round.blocks_changed {
            break;
        }
        values_changed |= round.values_changed;
        round.finish();
    }
    values_changed
}

/// Brings the edges up to date, and erases the blocks and the operands of phis that they no longer lead to.
pub fn remove_unreachable_blocks(func: &mut Function) {
    func.recompute_edges();
    let order = reverse_postorder(func, Flow::Wave);
    if order.len() < func.layout().len() {
        let mut is_reachable = func.block_table(false);
        for &block in &order {
            is_reachable[block] = true;
        }
        retain_blocks(func, |block| is_reachable[block]);
    }
    let mut successor = func.block_table(None);
    for block in order {
        for &pred in func.preds(block) {
            successor[pred] = Some(block);
        }
        let mut cursor = func.cursor(block);
        while let Some(phi) = cursor.next(func)
            && func[phi].is_phi()
        {
            func.retain_incoming(phi, |pred| successor[pred] == Some(block));
        }
    }
}

/// Tidies up after blocks were copied: drops the unreachable ones, and lays the rest out in reverse postorder.
pub(super) fn restore_layout(func: &mut Function) {
    remove_unreachable_blocks(func);
    func.set_layout(reverse_postorder(func, Flow::Wave));
    func.recompute_edges();
}

/// Erases the blocks that fail the test, and brings the edges up to date.
fn retain_blocks(func: &mut Function, keep: impl Fn(Block) -> bool) {
    let kept: PerBlock<Block> = func.layout().iter().copied().filter(|&block| keep(block)).collect();
    func.set_layout(kept);
    func.recompute_edges();
}

/// Turns each conditional branch that can go only one way into a jump. Returns whether there was one.
fn fold_branches(func: &mut Function) -> bool {
    let mut changed = false;
    for index in 0..func.layout().len() {
        let branch = func.terminator(func.layout()[index]);
        if let Some(target) = only_target(func, &func[branch]) {
            func.rewrite(branch, G::Br, &[target.into()]);
            changed = true;
        }
    }
    if changed {
        remove_unreachable_blocks(func);
    }
    changed
}

fn only_target(func: &Function, branch: &InstData) -> Option<Block> {
    if branch.opcode != G::CondBr && branch.opcode != G::Switch {
        return None;
    }
    // This is the target for true, or a switch's default.
    let first = branch.block_arg(1);
    if func.is_undef(branch.arg(0)) || branch.blocks().all(|target| target == first) {
        return Some(first);
    }
    let value = func.bits_of(branch.arg(0))?;
    if branch.opcode == G::CondBr {
        return Some(if value == 1 { first } else { branch.block_arg(2) });
    }
    for (case, target) in branch.uses().zip(branch.blocks()).skip(1) {
        if func.bits_of(case) == Some(value) {
            return Some(target);
        }
    }
    Some(first)
}
