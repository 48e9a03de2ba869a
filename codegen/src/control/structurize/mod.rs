//! Turns divergent branches into masks of active lanes, and leaves uniform ones as branches.
//!
//! This is partial linearization, after Moll and Hack (PLDI 2018). The wave runs blocks in one order. Lanes that want a
//! later block than others wait for it, and the wave always goes to the first block that any lane may want. Such a
//! block is *masked*: a new *guard* before it activates its lanes, and skips it if there are none. So code other than
//! moves never runs with no lane active, and the active lanes change only in guards.
//!
//! The masks that are live at a point grow with nesting, not with the number of targets. The order lets the lanes that
//! go to one place wait in one mask (`order`). Where many targets are pending all the same, the lanes are *parked*:
//! each notes the number of its target, and no mask is kept for it (`route`).
//!
//! Needs a normalized graph and its [`Uniformity`]. The old graph stays as the lanes' one, and so do the phis of
//! values in vector registers. The other phis, of scalars and of `i1` masks, are rebuilt on the wave's graph. A value
//! that leaves a divergent loop does so through a divergent copy, which later passes must not look through.

mod masks;
mod order;
mod route;
mod variables;

use comber_mir::{Block, Builder, Function, G, Inst, IntPredicate, Loc, Operand, Position, Scratch, Type, VReg};

use self::order::Order;
use self::route::{Next, Plans};
use super::Uniformity;

/// Afterwards the layout is a topological order of the wave's graph, in which each loop is contiguous.
pub fn structurize(func: &mut Function, uniformity: &mut Uniformity, scratch: &Scratch) {
    if !func.layout().iter().any(|&block| uniformity.divergent_branches[block]) {
        func.set_layout(uniformity.loops.order());
        func.recompute_edges();
        return;
    }
    let order = Order::new(func, uniformity, scratch);
    func.set_layout(&order.blocks);
    func.recompute_edges();
    copy_out_of_loops(func, uniformity, scratch);
    let mut plans = route::plan(func, uniformity, &order, scratch);
    func.fork_lane_cfg();
    add_guards(func, &order, &mut plans, scratch);
    masks::fill_guards(func, uniformity, &order, &plans, scratch);
}

/// A scalar or a mask is overwritten by the iterations that a lane no longer takes part in; a vector register is not.
fn copy_out_of_loops(func: &mut Function, uniformity: &Uniformity, scratch: &Scratch) {
    if !uniformity.loops.iter().any(|id| uniformity.divergent_loops[id]) {
        return;
    }
    let mut copies = scratch.vreg_table(func, None);
    for user in scratch.collect(func.all_insts().filter(|&inst| uniformity.follows_divergent_loop[inst])) {
        for index in 0..func[user].args().len() {
            let Some(value) = func[user].args()[index].vreg() else { continue };
            let Some(def) = func.def_inst(value) else { continue };
            if !uniformity.leaves_divergent_loop(func[def].block(), func[user].block()) {
                continue;
            }
            let mut copy = *copies[value].get_or_insert_with(|| copy_to_lanes(func, value, def));
            if func.ty(value) == Type::I1 {
                copy = mask_of(func, copy, user, index);
            }
            func[user].args_mut()[index] = copy.into();
        }
    }
}

/// A mask becomes a word in each lane.
fn copy_to_lanes(func: &mut Function, mut value: VReg, def: Inst) -> VReg {
    let at = if func[def].is_phi() { func.after_phis(func[def].block()) } else { func.after(def) };
    let mut b = Builder::new(func, at, func[def].loc);
    if b.ty(value) == Type::I1 {
        value = b.cast(G::ZExt, Type::I32, value);
    }
    b.unary(G::Copy, value)
}

/// Turns a word back into a mask, where an operand of `user` reads it.
fn mask_of(func: &mut Function, word: VReg, user: Inst, index: usize) -> VReg {
    let reader = if func[user].is_phi() { func.terminator(func[user].block_arg(index + 1)) } else { user };
    Builder::before(func, reader).icmp_imm(IntPredicate::Ne, word, 0)
}

/// Adds the guards, with nothing but their branches, and points every branch where the wave must go.
fn add_guards(func: &mut Function, order: &Order, plans: &mut Plans, scratch: &Scratch) {
    let mut layout = scratch.list_for(2 * order.blocks.len());
    let mut entrances = scratch.block_table(func, Block::default());
    for &block in &order.blocks {
        entrances[block] = block;
        if let Some(guard) = &mut plans[block].guard {
            guard.block = func.new_block();
            entrances[block] = guard.block;
            layout.push(guard.block);
        }
        layout.push(block);
    }
    let entrance = |block: Block| Operand::Block(entrances[block]);
    for &block in &order.blocks {
        if let Some(guard) = &plans[block].guard {
            let at = Position::End(guard.block);
            match guard.skip {
                Some(skip) => func.insert(at, G::BrAnyLane, &[block.into(), entrance(skip)], Loc::NONE),
                None => func.insert(at, G::Br, &[block.into()], Loc::NONE),
            };
        }
        let end = func.terminator(block);
        match plans[block].next {
            Next::Nowhere => {}
            Next::To(next) => func.rewrite(end, G::Br, &[entrance(next)]),
            Next::Either { if_true, if_false } => {
                let condition = func[end].args()[0];
                func.rewrite(end, G::CondBr, &[condition, entrance(if_true), entrance(if_false)]);
            }
        }
    }
    func.set_layout(layout);
    func.recompute_edges();
}
