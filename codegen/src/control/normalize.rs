//! Brings a reducible graph without switches into the shape that uniformity, structurization and allocation rely on:
//!
//! - every block is reachable, and at most one returns;
//! - a loop's header has two predecessors, its preheader and its latch;
//! - no edge is critical, and a block with one predecessor has no phi.
//!
//! Keeps SSA form and edges up to date. Empty blocks that stay empty are removed after allocation.

use comber_mir::analysis::reverse_postorder;
use comber_mir::{Block, Builder, Flow, Function, G, Inst, Operand, Position, Table, Type};
use smallvec::SmallVec;

/// Gives the graph the shape that [`Uniformity`](super::Uniformity) needs.
pub fn normalize_cfg(func: &mut Function) {
    fold_trivial_branches(func);
    unify_exits(func);
    func.recompute_edges();
    remove_unreachable(func);
    isolate_loop_edges(func);
    split_critical_edges(func);
    replace_lone_phis(func);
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
    if exits.len() < 2 {
        return;
    }
    let model = exits.iter().copied().find(|&exit| func[exit].opcode == G::Return).unwrap_or(exits[0]);
    let unified = func.new_block();
    let mut b = Builder::new(func, Position::End(unified), func[model].loc);
    let mut results = Vec::new();
    for index in 0..b[model].args().len() {
        let ty = b.ty(b[model].arg(index));
        let undef = Operand::from(b.undef(ty));
        let mut incoming = Vec::new();
        for &exit in &exits {
            let value = b[exit].args().get(index).copied().unwrap_or(undef);
            incoming.extend([value, b[exit].block().into()]);
        }
        results.push(b.value(G::Phi, ty, &incoming).into());
    }
    b.inst(G::Return, &results);
    for exit in exits {
        func.rewrite(exit, G::Br, &[unified.into()]);
    }
}

fn remove_unreachable(func: &mut Function) {
    let order = reverse_postorder(func, Flow::Wave);
    if order.len() == func.layout().len() {
        return;
    }
    let mut is_reachable = func.block_table(false);
    for &block in &order {
        is_reachable[block] = true;
    }
    let phis: Vec<Inst> = order.iter().flat_map(|&block| func.phis(block)).collect();
    for phi in phis {
        func.retain_incoming(phi, |pred| is_reachable[pred]);
    }
    func.set_layout(order);
    func.recompute_edges();
}

fn isolate_loop_edges(func: &mut Function) {
    let dom = func.dominators(Flow::Wave);
    let block_count = func.layout().len();
    let mut is_funnelled = func.block_table(false);
    for &header in dom.rpo() {
        let goes_back = |&pred: &Block| dom.dominates(header, pred);
        if !func.preds(header).iter().any(goes_back) {
            continue;
        }
        let (latches, entries): (Vec<Block>, Vec<Block>) = func.preds(header).iter().copied().partition(goes_back);
        for preds in [entries, latches] {
            if preds.len() > 1 {
                funnel(func, &preds, header, &mut is_funnelled);
            }
        }
    }
    if func.layout().len() != block_count {
        func.recompute_edges();
    }
}

/// Leads the edges from `preds` to `target` through one new block. `is_funnelled` is all false, before and after.
fn funnel(func: &mut Function, preds: &[Block], target: Block, is_funnelled: &mut Table<Block, bool>) {
    let middle = func.new_block();
    for &pred in preds {
        is_funnelled[pred] = true;
        let end = func.terminator(pred);
        func[end].replace_block(target, middle);
    }
    let loc = func[func.terminator(preds[0])].loc;
    let mut b = Builder::new(func, Position::End(middle), loc);
    for phi in b.phis(target).collect::<Vec<_>>() {
        let moved = b[phi].incoming().filter(|&(_, pred)| is_funnelled[pred]);
        let moved: Vec<Operand> = moved.flat_map(|(value, pred)| [value.into(), pred.into()]).collect();
        let values_agree = moved.iter().step_by(2).all(|value| *value == moved[0]);
        let value = if values_agree { moved[0] } else { b.value(G::Phi, b.ty(b[phi].result()), &moved).into() };
        b.retain_incoming(phi, |pred| !is_funnelled[pred]);
        b.append_operands(phi, &[value, middle.into()]);
    }
    b.br(target);
    for &pred in preds {
        is_funnelled[pred] = false;
    }
}

fn split_critical_edges(func: &mut Function) {
    // The block through which each predecessor now reaches the target at hand.
    let mut stand_ins = func.block_table(Block::default());
    for target in func.layout().to_vec() {
        if func.preds(target).len() < 2 {
            continue;
        }
        for index in 0..func.preds(target).len() {
            let pred = func.preds(target)[index];
            stand_ins[pred] = if func.succs(pred).len() > 1 { add_edge_block(func, pred, target) } else { pred };
        }
        let mut cursor = func.cursor(target);
        while let Some(phi) = cursor.next(func)
            && func[phi].is_phi()
        {
            for operand in func[phi].args_mut() {
                if let Operand::Block(pred) = operand {
                    *pred = stand_ins[*pred];
                }
            }
        }
    }
    func.recompute_edges();
}

/// Leaves the target's phis as they are.
fn add_edge_block(func: &mut Function, pred: Block, target: Block) -> Block {
    let middle = func.new_block();
    let branch = func.terminator(pred);
    func.insert(Position::End(middle), G::Br, &[target.into()], func[branch].loc);
    func[branch].replace_block(target, middle);
    middle
}

fn replace_lone_phis(func: &mut Function) {
    let blocks = func.layout().iter().filter(|&&block| func.preds(block).len() == 1);
    let phis: Vec<Inst> = blocks.flat_map(|&block| func.phis(block)).collect();
    for phi in phis {
        func.rewrite(phi, G::Copy, &[func[phi].defs()[0], func[phi].args()[0]]);
    }
}

/// Lists a branch's empty successor last, so that the other is laid out first and one instruction activates it.
fn prefer_nonempty_successors(func: &mut Function) {
    func.clear_edges();
    for index in 0..func.layout().len() {
        let block = func.layout()[index];
        let mut succs: SmallVec<[Block; 2]> = func[func.terminator(block)].blocks().collect();
        succs.sort_by_key(|&succ| is_empty(func, succ));
        for succ in succs {
            func.add_edge(Flow::Wave, block, succ);
        }
    }
}
