//! Turns divergent branches into masks of active lanes, and leaves uniform ones as branches.
//!
//! This is partial linearization, after Moll and Hack (PLDI 2018). The wave runs blocks in [`Loops::order`]. Lanes
//! that want a later block than others wait for it, and the wave always goes to the first block that any lane may
//! want. Such a block is *masked*: a new *guard* before it activates its lanes, and skips it if there are none. So
//! code other than moves never runs with no lane active, and the active lanes change only in guards.
//!
//! Needs a normalized graph and its [`Uniformity`]. The old graph stays as the lanes' one, and so do the phis of
//! values in vector registers. The other phis, of scalars and of `i1` masks, are rebuilt on the wave's graph. A value
//! that leaves a divergent loop does so through a divergent copy, which later passes must not look through.

use comber_mir::analysis::Loops;
use comber_mir::{Block, Builder, Flow, Function, G, Inst, IntPredicate, Loc, Operand, Position, Table, Type, VReg};
use smallvec::SmallVec;

use super::normalize::is_empty;
use super::variables::Variables;
use super::{Spread, Uniformity};

pub fn structurize(func: &mut Function, uniformity: &mut Uniformity) {
    func.set_layout(uniformity.loops.order().to_vec());
    func.recompute_edges();
    if !func.layout().iter().any(|&block| uniformity.divergent_branches[block]) {
        return;
    }
    copy_out_of_loops(func, uniformity);
    let mut plans = Router::new(func, uniformity).run();
    func.fork_lane_cfg();
    reroute(func, uniformity, &mut plans);
    let mut masks = Masks { variables: Variables::new(func), active_at_end: func.block_table(None), plans: &plans };
    for block in uniformity.loops.order().to_vec() {
        if let Some(guard) = plans[block].guard {
            masks.fill_guard(func, &uniformity.loops, block, guard);
            masks.rebuild_phis(func, uniformity, block, guard);
        }
    }
}

/// A scalar or a mask is overwritten by the iterations that a lane no longer takes part in; a vector register is not.
fn copy_out_of_loops(func: &mut Function, uniformity: &Uniformity) {
    if !uniformity.loops.iter().any(|id| uniformity.divergent_loops[id]) {
        return;
    }
    let mut copies = func.vreg_table(None);
    for user in func.all_insts().collect::<Vec<_>>() {
        for index in 0..func[user].args().len() {
            let Some(value) = func[user].args()[index].vreg() else { continue };
            let Some(def) = func.def_inst(value) else { continue };
            let home = func[def].block();
            if !uniformity.leaves_divergent_loop(home, func[user].block()) {
                continue;
            }
            let at = if func[def].is_phi() { func.after_phis(home) } else { func.after(def) };
            let is_mask = func.ty(value) == Type::I1;
            let mut b = Builder::new(func, at, func[def].loc);
            let mut copy = *copies[value].get_or_insert_with(|| {
                let value = if is_mask { b.cast(G::ZExt, Type::I32, value) } else { value };
                b.unary(G::Copy, value)
            });
            if is_mask {
                let reader = if b[user].is_phi() { b.terminator(b[user].block_arg(index + 1)) } else { user };
                b.at = Position::Before(reader);
                copy = b.icmp_imm(IntPredicate::Ne, copy, 0);
            }
            func[user].args_mut()[index] = copy.into();
        }
    }
}

/// How the wave enters and leaves one block.
#[derive(Clone, Default)]
struct Plan {
    masked: bool,
    /// The nearest dominator at this block's loop level. Set for masked blocks, as the next three are.
    anchor: Block,
    /// Every lane that leaves the anchor arrives here.
    reconverges: bool,
    /// Where to go when no lane wants this block.
    skip: Option<Block>,
    guard: Option<Block>,
    /// Where the wave goes for each target of the terminator; one block, if the branch is divergent.
    next: SmallVec<[Block; 2]>,
    /// The condition of its branch, and the successor that is taken when that holds.
    branch: Option<(VReg, Block)>,
}

/// The places of the blocks that lanes may be waiting for, latest first.
type Waiting = SmallVec<[u32; 4]>;

struct Router<'r, 'a> {
    func: &'r Function<'a>,
    uniformity: &'r Uniformity,
    waiting: Table<Block, Waiting>,
    plans: Table<Block, Plan>,
}

impl<'r, 'a> Router<'r, 'a> {
    fn new(func: &'r Function<'a>, uniformity: &'r Uniformity) -> Self {
        Router { func, uniformity, waiting: func.block_table(Waiting::new()), plans: func.block_table(Plan::default()) }
    }

    fn run(mut self) -> Table<Block, Plan> {
        let (func, loops) = (self.func, &self.uniformity.loops);
        for &block in loops.order() {
            let mut waiting = std::mem::take(&mut self.waiting[block]);
            if let Some(id) = loops.headed_by(block).filter(|&id| self.uniformity.divergent_loops[id]) {
                self.wait_for(&mut waiting, loops.exits(func, Flow::Wave, id));
            }
            if self.plans[block].masked {
                self.plan_guard(block, &waiting);
            }
            let end = &func[func.terminator(block)];
            self.plans[block].branch = (end.opcode == G::CondBr).then(|| (end.arg(0), end.block_arg(1)));
            self.plans[block].next = if self.uniformity.divergent_branches[block] {
                self.wait_for(&mut waiting, end.blocks());
                std::iter::once(self.go_to_first(&waiting)).collect()
            } else {
                end.blocks().map(|succ| self.go_towards(block, succ, &waiting)).collect()
            };
        }
        self.plans
    }

    fn plan_guard(&mut self, block: Block, waiting: &Waiting) {
        let Uniformity { dom, loops, post_dom, .. } = self.uniformity;
        let mut dominators = std::iter::successors(dom.idom(block), |&above| dom.idom(above));
        let anchor = dominators.find(|&above| loops.innermost(above).is_none_or(|id| loops.contains(id, block)));
        let anchor = anchor.expect("the entry is in no loop");
        let reconverges = post_dom.post_dominates(loops.place(block), loops.place(anchor));
        // A block that is only an edge to a join gets at most a few moves, which cost less than a branch over them.
        let join = self.func.succs(block).first().copied().filter(|&succ| {
            is_empty(self.func, block) && self.func.preds(succ).len() > 1 && loops.headed_by(succ).is_none()
        });
        let may_be_empty = !reconverges && !waiting.is_empty();
        let skip = match join {
            Some(join) if may_be_empty => {
                self.plans[join].masked = true;
                None
            }
            _ => may_be_empty.then(|| self.go_to_first(waiting)),
        };
        self.plans[block] = Plan { masked: true, anchor, reconverges, skip, ..Plan::default() };
    }

    fn wait_for(&mut self, waiting: &mut Waiting, blocks: impl Iterator<Item = Block>) {
        for block in blocks {
            self.plans[block].masked = true;
            insert(waiting, self.uniformity.loops.place(block));
        }
    }

    /// Sends the wave to the first block that lanes wait for, where the others go on waiting.
    fn go_to_first(&mut self, waiting: &[u32]) -> Block {
        let (&first, rest) = waiting.split_last().expect("some lane waits");
        self.go_to(self.uniformity.loops.order()[first as usize], rest)
    }

    fn go_to(&mut self, block: Block, waiting: &[u32]) -> Block {
        waiting.iter().for_each(|&place| insert(&mut self.waiting[block], place));
        block
    }

    /// Where the wave goes when all its active lanes want `succ`.
    fn go_towards(&mut self, from: Block, succ: Block, waiting: &Waiting) -> Block {
        let loops = &self.uniformity.loops;
        if loops.place(succ) <= loops.place(from) {
            succ
        } else if waiting.last().is_none_or(|&first| loops.place(succ) < first) {
            self.go_to(succ, waiting)
        } else {
            let mut waiting = waiting.clone();
            self.wait_for(&mut waiting, std::iter::once(succ));
            self.go_to_first(&waiting)
        }
    }
}

fn insert(waiting: &mut Waiting, place: u32) {
    if let Err(index) = waiting.binary_search_by(|other| place.cmp(other)) {
        waiting.insert(index, place);
    }
}

/// Adds the guards, with nothing but their branches, and points every branch where the wave must go.
fn reroute(func: &mut Function, uniformity: &Uniformity, plans: &mut Table<Block, Plan>) {
    let mut layout = Vec::with_capacity(2 * func.layout().len());
    for &block in uniformity.loops.order() {
        plans[block].guard = plans[block].masked.then(|| func.new_block());
        layout.extend(plans[block].guard.into_iter().chain([block]));
    }
    let entrance = |block: Block| Operand::Block(plans[block].guard.unwrap_or(block));
    for &block in uniformity.loops.order() {
        let (plan, end) = (&plans[block], func.terminator(block));
        if let Some(guard) = plan.guard {
            match plan.skip {
                Some(skip) => {
                    func.insert(Position::End(guard), G::BrAnyLane, &[block.into(), entrance(skip)], Loc::NONE)
                }
                None => func.insert(Position::End(guard), G::Br, &[block.into()], Loc::NONE),
            };
        }
        match plan.next[..] {
            [if_true, if_false] if if_true != if_false => {
                func.rewrite(end, G::CondBr, &[func[end].args()[0], entrance(if_true), entrance(if_false)]);
            }
            [next, ..] => func.rewrite(end, G::Br, &[entrance(next)]),
            [] => {}
        }
    }
    func.set_layout(layout);
    func.recompute_edges();
}

struct Masks<'m> {
    plans: &'m Table<Block, Plan>,
    variables: Variables,
    /// The lanes that were active at the end of a block, where some guard has them.
    active_at_end: Table<Block, Option<VReg>>,
}

impl Masks<'_> {
    fn active_at_end(&mut self, func: &mut Function, block: Block) -> VReg {
        let read = || Builder::before(func, func.terminator(block)).value(G::ActiveLanes, Type::I1, &[]);
        *self.active_at_end[block].get_or_insert_with(read)
    }

    fn fill_guard(&mut self, func: &mut Function, loops: &Loops, block: Block, guard: Block) {
        let (plans, plan) = (self.plans, &self.plans[block]);
        let (none, all) = (func.int(Type::I1, 0), func.int(Type::I1, 1));
        let edge_condition = |pred: Block| plans[pred].branch.map_or((all, true), |(holds, to)| (holds, to == block));
        let preds: SmallVec<[Block; 4]> = func.preds_in(Flow::Lane, block).into();
        let (mask, (condition, wanted)) = match preds[..] {
            _ if plan.reconverges => (self.active_at_end(func, plan.anchor), (all, true)),
            [pred] if pred == plan.anchor && loops.place(pred) + 1 == loops.place(block) => {
                let (condition, wanted) = edge_condition(pred);
                let mut b = Builder::before(func, func.terminator(guard));
                let before = b.value(G::NarrowLanes, Type::I1, &[condition.into(), i64::from(wanted).into()]);
                self.active_at_end[pred] = Some(before);
                return;
            }
            [pred] if pred == plan.anchor => (self.active_at_end(func, pred), edge_condition(pred)),
            _ => {
                let arrive = |b: &mut Builder, pred, arrived| add_lanes(b, arrived, edge_condition(pred));
                (self.variables.read(func, (plan.anchor, none), &preds, guard, arrive), (all, true))
            }
        };
        let operands = [mask.into(), condition.into(), i64::from(wanted).into()];
        Builder::before(func, func.terminator(guard)).inst(G::SetLanes, &operands);
    }

    fn rebuild_phis(&mut self, func: &mut Function, uniformity: &mut Uniformity, block: Block, guard: Block) {
        let preds: SmallVec<[Block; 4]> = func.preds_in(Flow::Lane, block).into();
        for phi in func.phis(block).collect::<SmallVec<[Inst; 8]>>() {
            let (result, anchor) = (func[phi].result(), self.plans[block].anchor);
            let (ty, spread) = (func.ty(result), uniformity.spread(func, result));
            if ty != Type::I1 && spread != Spread::Scalar {
                continue;
            }
            let initial = if spread == Spread::Divergent { func.int(ty, 0) } else { func.undef(ty) };
            let assign = |b: &mut Builder, pred, old| {
                let value = b[phi].incoming_from(pred).expect("a phi has a value for each predecessor");
                if spread == Spread::Divergent { add_lanes(b, old, (value, true)) } else { value }
            };
            self.variables.phis.clear();
            let value = self.variables.read(func, (anchor, initial), &preds, guard, assign);
            self.variables.phis.iter().for_each(|&made| uniformity.set_spread(made, spread));
            func.move_to(phi, func.after_phis(block));
            func.rewrite(phi, G::Copy, &[Operand::def(result), value.into()]);
        }
    }
}

/// `mask`, and the active lanes in which `condition` is `wanted`.
fn add_lanes(b: &mut Builder, mask: VReg, (condition, wanted): (VReg, bool)) -> VReg {
    let known = b.bits_of(condition).map(|bits| (bits != 0) == wanted);
    if known == Some(false) {
        return mask;
    }
    let mut lanes = b.value(G::ActiveLanes, Type::I1, &[]);
    if known.is_none() {
        let condition = if wanted { condition } else { b.binary_imm(G::Xor, condition, 1) };
        lanes = b.binary(G::And, lanes, condition);
    }
    if b.bits_of(mask) == Some(0) { lanes } else { b.binary(G::Or, mask, lanes) }
}
