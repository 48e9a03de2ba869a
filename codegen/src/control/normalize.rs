//! Brings a reducible graph without switches into the shape that uniformity, structurization and allocation rely on:
//!
//! - every block is reachable, and at most one returns;
//! - a loop's header has two predecessors, its preheader and its latch;
//! - no edge is critical, and a block with one predecessor has no phi.
//!
//! Keeps SSA form and edges up to date. Empty blocks that stay empty are removed after allocation.

use comber_mir::analysis::{DomTree, reverse_postorder};
use comber_mir::{Block, Builder, Flow, Function, G, Inst, Operand, Position, Type};

pub fn normalize_cfg(func: &mut Function) {
    fold_trivial_branches(func);
    unify_exits(func);
    func.recompute_edges();
    remove_unreachable(func);
    isolate_loop_edges(func);
    split_critical_edges(func);
    for block in func.layout().to_vec().into_iter().filter(|&block| func.preds(block).len() == 1).collect::<Vec<_>>() {
        for phi in func.phis(block).collect::<Vec<_>>() {
            func.rewrite(phi, G::Copy, &[func[phi].defs()[0], func[phi].args()[0]]);
        }
    }
    prefer_nonempty_successors(func);
}

/// Whether a block does nothing but jump.
pub(super) fn is_empty(func: &Function, block: Block) -> bool {
    func.first(block).is_some_and(|first| func[first].opcode == G::Br)
}

fn fold_trivial_branches(func: &mut Function) {
    for index in 0..func.layout().len() {
        let end = func.terminator(func.layout()[index]);
        if func[end].opcode != G::CondBr {
            continue;
        }
        if func[end].block_arg(1) == func[end].block_arg(2) {
            func.rewrite(end, G::Br, &[func[end].args()[1]]);
        } else if func.is_undef(func[end].arg(0)) {
            // The condition may be read twice, and every lane must still go one way.
            func[end].args_mut()[0] = func.int(Type::I1, 0).into();
        }
    }
}

/// Lanes that reach `unreachable` may do anything, so they return too.
fn unify_exits(func: &mut Function) {
    let ends = func.layout().iter().map(|&block| func.terminator(block));
    let exits: Vec<Inst> =
        ends.filter(|&end| matches!(func[end].generic(), Some(G::Return | G::Unreachable))).collect();
    let Some(&first) = exits.first().filter(|_| exits.len() > 1) else { return };
    let model = exits.iter().copied().find(|&exit| func[exit].opcode == G::Return).unwrap_or(first);
    let (exit, loc) = (func.new_block(), func[model].loc);
    let mut b = Builder::new(func, Position::End(exit), loc);
    let mut results = Vec::new();
    for index in 0..b[model].args().len() {
        let ty = b.ty(b[model].arg(index));
        let undef = Operand::from(b.undef(ty));
        let pair = |&exit: &Inst| [b[exit].args().get(index).copied().unwrap_or(undef), b[exit].block().into()];
        let incoming: Vec<Operand> = exits.iter().flat_map(pair).collect();
        results.push(b.value(G::Phi, ty, &incoming).into());
    }
    b.inst(G::Return, &results);
    exits.into_iter().for_each(|end| func.rewrite(end, G::Br, &[exit.into()]));
}

fn remove_unreachable(func: &mut Function) {
    let order = reverse_postorder(func, Flow::Wave);
    if order.len() == func.layout().len() {
        return;
    }
    let mut reachable = func.block_table(false);
    order.iter().for_each(|&block| reachable[block] = true);
    for phi in order.iter().flat_map(|&block| func.phis(block)).collect::<Vec<_>>() {
        func.retain_incoming(phi, |pred| reachable[pred]);
    }
    func.set_layout(order);
    func.recompute_edges();
}

fn isolate_loop_edges(func: &mut Function) {
    let dom = DomTree::new(func, Flow::Wave);
    let blocks = func.layout().len();
    for &header in dom.rpo() {
        if !func.preds(header).iter().any(|&pred| dom.dominates(header, pred)) {
            continue;
        }
        let (latches, entries): (Vec<Block>, _) =
            func.preds(header).iter().partition(|&&pred| dom.dominates(header, pred));
        for preds in [entries, latches].iter().filter(|preds| preds.len() > 1) {
            funnel(func, preds, header);
        }
    }
    if func.layout().len() != blocks {
        func.recompute_edges();
    }
}

/// Leads the edges from `preds` to `target` through one new block.
fn funnel(func: &mut Function, preds: &[Block], target: Block) {
    let middle = func.new_block();
    let mut chosen = func.block_table(false);
    for &pred in preds {
        chosen[pred] = true;
        let end = func.terminator(pred);
        func[end].replace_block(target, middle);
    }
    let loc = func[func.terminator(preds[0])].loc;
    let mut b = Builder::new(func, Position::End(middle), loc);
    for phi in b.phis(target).collect::<Vec<_>>() {
        let moved = b[phi].incoming().filter(|&(_, pred)| chosen[pred]);
        let moved: Vec<Operand> = moved.flat_map(|(value, pred)| [value.into(), pred.into()]).collect();
        let value = match moved.iter().step_by(2).all(|value| *value == moved[0]) {
            true => moved[0],
            false => b.value(G::Phi, b.ty(b[phi].result()), &moved).into(),
        };
        b.retain_incoming(phi, |pred| !chosen[pred]);
        b.append_operands(phi, &[value, middle.into()]);
    }
    b.br(target);
}

fn split_critical_edges(func: &mut Function) {
    let mut middles = func.block_table(None);
    for target in func.layout().to_vec() {
        if func.preds(target).len() < 2 {
            continue;
        }
        for index in 0..func.preds(target).len() {
            let pred = func.preds(target)[index];
            middles[pred] = (func.succs(pred).len() > 1).then(|| {
                let (middle, branch) = (func.new_block(), func.terminator(pred));
                func.insert(Position::End(middle), G::Br, &[target.into()], func[branch].loc);
                func[branch].replace_block(target, middle);
                middle
            });
        }
        let mut cursor = func.cursor(target);
        while let Some(phi) = cursor.next(func).filter(|&inst| func[inst].is_phi()) {
            for operand in func[phi].args_mut() {
                *operand = operand.block().and_then(|pred| middles[pred]).map_or(*operand, Operand::Block);
            }
        }
    }
    func.recompute_edges();
}

/// Lists a branch's empty successor last, so that the other is laid out first and one instruction activates it.
fn prefer_nonempty_successors(func: &mut Function) {
    func.clear_edges();
    for index in 0..func.layout().len() {
        let block = func.layout()[index];
        let mut succs: smallvec::SmallVec<[Block; 2]> = func[func.terminator(block)].blocks().collect();
        succs.sort_by_key(|&succ| is_empty(func, succ));
        succs.into_iter().for_each(|succ| func.add_edge(Flow::Wave, block, succ));
    }
}
