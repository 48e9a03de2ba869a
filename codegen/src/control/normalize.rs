//! Brings a reducible graph without switches into the shape that uniformity, structurization and allocation rely on:
//!
//! - every block is reachable, and at most one returns;
//! - a loop's header has two predecessors, its preheader and its latch;
//! - no edge is critical, and a block with one predecessor has no phi.
//!
//! Keeps SSA form and edges up to date. Empty blocks that stay empty are removed after allocation.

use comber_mir::{Block, Builder, Flow, Function, G, Operand, Position, Scratch, TableIn, Type};

/// Gives the graph the shape that [`Uniformity`](super::Uniformity) needs.
pub fn normalize_cfg(func: &mut Function, scratch: &Scratch) {
    fold_trivial_branches(func);
    unify_exits(func, scratch);
    func.recompute_edges();
    remove_unreachable(func, scratch);
    isolate_loop_edges(func, scratch);
    split_critical_edges(func, scratch);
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
fn unify_exits(func: &mut Function, scratch: &Scratch) {
    let ends = func.layout().iter().map(|&block| func.terminator(block));
    let exits = scratch.collect(ends.filter(|&end| matches!(func[end].generic(), Some(G::Return | G::Unreachable))));
    if exits.len() < 2 {
        return;
    }
    let model = exits.iter().copied().find(|&exit| func[exit].opcode == G::Return).unwrap_or(exits[0]);
    let unified = func.new_block();
    let mut b = Builder::new(func, Position::End(unified), func[model].loc);
    let mut results = scratch.list();
    for index in 0..b[model].args().len() {
        let ty = b.ty(b[model].arg(index));
        let undef = Operand::from(b.undef(ty));
        let mut incoming = scratch.list();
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

fn remove_unreachable(func: &mut Function, scratch: &Scratch) {
    let dom = func.dominators(Flow::Wave);
    if dom.rpo().len() == func.layout().len() {
        return;
    }
    for phi in scratch.collect(dom.rpo().iter().flat_map(|&block| func.phis(block))) {
        func.retain_incoming(phi, |pred| dom.is_reachable(pred));
    }
    func.set_layout(dom.rpo());
    func.recompute_edges();
}

fn isolate_loop_edges(func: &mut Function, scratch: &Scratch) {
    let dom = func.dominators(Flow::Wave);
    let block_count = func.layout().len();
    let mut is_funnelled = scratch.block_table(func, false);
    for &header in dom.rpo() {
        let goes_back = |&pred: &Block| dom.dominates(header, pred);
        if !func.preds(header).iter().any(goes_back) {
            continue;
        }
        let entries = scratch.collect(func.preds(header).iter().copied().filter(|pred| !goes_back(pred)));
        let latches = scratch.collect(func.preds(header).iter().copied().filter(goes_back));
        for preds in [entries, latches] {
            if preds.len() > 1 {
                funnel(func, &preds, header, &mut is_funnelled, scratch);
            }
        }
    }
    if func.layout().len() != block_count {
        func.recompute_edges();
    }
}

/// Leads the edges from `preds` to `target` through one new block. `is_funnelled` is all false, before and after.
fn funnel(
    func: &mut Function,
    preds: &[Block],
    target: Block,
    is_funnelled: &mut TableIn<Block, bool>,
    scratch: &Scratch,
) {
    let middle = func.new_block();
    for &pred in preds {
        is_funnelled[pred] = true;
        let end = func.terminator(pred);
        func[end].replace_block(target, middle);
    }
    let loc = func[func.terminator(preds[0])].loc;
    let mut b = Builder::new(func, Position::End(middle), loc);
    for phi in scratch.collect(b.phis(target)) {
        let moved = b[phi].incoming().filter(|&(_, pred)| is_funnelled[pred]);
        let moved = scratch.collect(moved.flat_map(|(value, pred)| [value.into(), Operand::Block(pred)]));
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

fn split_critical_edges(func: &mut Function, scratch: &Scratch) {
    // The block through which each predecessor now reaches the target at hand.
    let mut stand_ins = scratch.block_table(func, Block::default());
    let block_count = func.layout().len();
    for place in 0..block_count {
        let target = func.layout()[place];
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
    if func.layout().len() != block_count {
        func.recompute_edges();
    }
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
    for index in 0..func.layout().len() {
        let block = func.layout()[index];
        if func.preds(block).len() != 1 {
            continue;
        }
        let mut cursor = func.cursor(block);
        while let Some(phi) = cursor.next(func)
            && func[phi].is_phi()
        {
            func.rewrite(phi, G::Copy, &[func[phi].defs()[0], func[phi].args()[0]]);
        }
    }
}

/// Lists a branch's empty successor last, so that the other is laid out first and one instruction activates it.
fn prefer_nonempty_successors(func: &mut Function) {
    for index in 0..func.layout().len() {
        let block = func.layout()[index];
        if let &[first, second] = func.succs(block)
            && is_empty(func, first)
            && !is_empty(func, second)
        {
            func.reverse_succs(block);
        }
    }
}
