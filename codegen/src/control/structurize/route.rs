//! Plans the wave's way through the blocks: which are masked, how their lanes wait, and where each branch leads.
//!
//! One walk in the wave's order, with the set of blocks that lanes may be waiting for. The set follows the wave's own
//! edges, so lanes that wait on one side of a uniform branch do not count on the other. If they did, a uniform exit
//! from a loop would be put off until after the latch, where the scalars of its branch are no longer at hand.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use comber_mir::analysis::{Change, Loop, Members, Set, SharedSets};
use comber_mir::{Block, Function, G, Scratch, TableIn, VReg};

use super::order::{Order, is_edge_to_join, outermost_left};
use crate::control::Uniformity;

/// While lanes wait in so many masks, those that set out for yet another block are parked.
const MAX_WAITING_MASKS: usize = 10;
/// Lanes that wait for no more than so many blocks always get a mask.
const SHORT_WAIT: usize = 8;

/// About how many sets of awaited blocks are made for each block.
const SETS_PER_BLOCK: usize = 2;

pub(super) type Plans<'s> = TableIn<'s, Block, Plan>;

/// How the wave enters and leaves one block.
#[derive(Clone, Copy, Default)]
pub(super) struct Plan {
    /// Only a masked block has one.
    pub guard: Option<Guard>,
    pub next: Next,
    /// Its conditional branch, as the lanes take it.
    pub branch: Option<Branch>,
}

#[derive(Clone, Copy)]
pub(super) struct Guard {
    /// It is made once all plans are.
    pub block: Block,
    /// The nearest dominator at the masked block's loop level.
    pub anchor: Block,
    /// The first block at which lanes may be waiting for it. In a loop that they leave for it, that is the header.
    pub awaited_from: Block,
    pub waiting: Waiting,
    /// Where to go when no lane wants the masked block.
    pub skip: Option<Block>,
}

/// How a guard finds its lanes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Waiting {
    /// They are all the lanes that left the anchor.
    Reconverged,
    /// They are one side of the anchor's branch, and the wave comes straight from there.
    FirstSide,
    /// They are one side of the anchor's branch, and the wave has run other blocks since.
    LaterSide,
    /// Each edge adds its lanes to a mask.
    Gathered,
    /// They have noted this number.
    Parked(u32),
}

/// Where the wave goes after a block.
#[derive(Clone, Copy, Default)]
pub(super) enum Next {
    #[default]
    Nowhere,
    To(Block),
    /// It depends on the block's condition, which is uniform.
    Either {
        if_true: Block,
        if_false: Block,
    },
}

#[derive(Clone, Copy)]
pub(super) struct Branch {
    pub condition: VReg,
    pub if_true: Block,
}

pub(super) fn plan<'s>(func: &Function, uniformity: &Uniformity, order: &Order, scratch: &'s Scratch) -> Plans<'s> {
    let mut router = Router {
        func,
        uniformity,
        order,
        sets: SharedSets::new(order.blocks.len(), u64::count_ones, scratch),
        awaited: Set::EMPTY,
        awaited_on_arrival: scratch.block_table(func, Set::EMPTY),
        is_masked: scratch.block_table(func, false),
    };
    router.sets.reserve(SETS_PER_BLOCK * order.blocks.len());
    let mut plans = scratch.block_table(func, Plan::default());
    for &block in &order.blocks {
        plans[block] = router.pass(block);
    }
    park_beyond_limit(order, &mut plans, scratch);
    plans
}

struct Router<'r, 'a> {
    func: &'r Function<'a>,
    uniformity: &'r Uniformity<'r>,
    order: &'r Order<'r>,
    sets: SharedSets<'r>,
    /// The places of the blocks ahead that lanes may be waiting for.
    awaited: Set,
    /// What may be awaited on the edges to each block that are planned so far.
    awaited_on_arrival: TableIn<'r, Block, Set>,
    is_masked: TableIn<'r, Block, bool>,
}

impl Router<'_, '_> {
    fn pass(&mut self, block: Block) -> Plan {
        let own_place = Members::one(self.order.place(block));
        self.awaited = self.sets.changed(self.awaited_on_arrival[block], [Change::remove(own_place)]);
        let mut plan = Plan::default();
        if let Some(id) = self.uniformity.loops.headed_by(block)
            && self.uniformity.divergent_loops[id]
        {
            self.await_exits(id);
        }
        if self.is_masked[block] {
            plan.guard = Some(self.guard(block));
        }
        let end = &self.func[self.func.terminator(block)];
        if end.opcode == G::CondBr {
            plan.branch = Some(Branch { condition: end.arg(0), if_true: end.block_arg(1) });
        }
        plan.next = self.next(block);
        plan
    }

    fn first_awaited(&self) -> Option<Block> {
        self.sets.first(self.awaited).map(|place| self.order.blocks[place as usize])
    }

    fn wait_for(&mut self, block: Block) {
        self.is_masked[block] = true;
        let place = Members::one(self.order.place(block));
        self.awaited = self.sets.changed(self.awaited, [Change::insert(place)]);
    }

    /// Plans an edge of the wave to a block, and gives that block.
    fn go_to(&mut self, block: Block) -> Block {
        self.awaited_on_arrival[block] = self.sets.union(self.awaited_on_arrival[block], self.awaited);
        block
    }

    /// From the second iteration on, lanes may be waiting for any of a divergent loop's exits.
    fn await_exits(&mut self, id: Loop) {
        for &exit in &self.uniformity.exits[id] {
            let runs_inside = self.order.branch_before(exit).is_some();
            self.wait_for(if runs_inside { self.func.succs(exit)[0] } else { exit });
        }
    }

    fn guard(&mut self, block: Block) -> Guard {
        let anchor = self.anchor(block);
        let waiting = self.waiting(block, anchor);
        let mut skip = None;
        if waiting != Waiting::Reconverged
            && let Some(first) = self.first_awaited()
        {
            if is_edge_to_join(self.func, self.uniformity, block) {
                // It gets at most a few moves, which cost less than a branch over them. The join tests for no lanes.
                self.is_masked[self.func.succs(block)[0]] = true;
            } else {
                skip = Some(self.go_to(first));
            }
        }
        Guard { block: Block::default(), anchor, awaited_from: self.awaited_from(block), waiting, skip }
    }

    fn anchor(&self, block: Block) -> Block {
        if let Some(branch) = self.order.branch_before(block) {
            return branch;
        }
        let Uniformity { dom, loops, .. } = self.uniformity;
        let mut anchor = dom.idom(block).expect("the entry is not masked");
        while let Some(left) = outermost_left(self.uniformity, anchor, block) {
            anchor = dom.idom(loops[left].header).expect("the entry is in no loop");
        }
        anchor
    }

    fn waiting(&self, block: Block, anchor: Block) -> Waiting {
        let Uniformity { loops, post_dom, .. } = self.uniformity;
        let is_moved_edge = self.order.branch_before(block).is_some();
        if !is_moved_edge && post_dom.post_dominates(loops.place(block), loops.place(anchor)) {
            Waiting::Reconverged
        } else if self.func.preds(block) != [anchor] {
            Waiting::Gathered
        } else if self.order.place(anchor) + 1 == self.order.place(block) {
            Waiting::FirstSide
        } else {
            Waiting::LaterSide
        }
    }

    fn awaited_from(&self, block: Block) -> Block {
        let start_for = |&pred: &Block| {
            let home = self.order.home(pred);
            match outermost_left(self.uniformity, home, self.order.home(block)) {
                Some(left) => self.uniformity.loops[left].header,
                None => home,
            }
        };
        let starts = self.func.preds(block).iter().map(start_for);
        starts.min_by_key(|&start| self.order.place(start)).expect("a masked block has a predecessor")
    }

    fn next(&mut self, block: Block) -> Next {
        let end = &self.func[self.func.terminator(block)];
        if self.uniformity.divergent_branches[block] {
            for succ in end.blocks() {
                self.wait_for(succ);
            }
            let first = self.first_awaited().expect("lanes wait for the successors");
            return Next::To(self.go_to(first));
        }
        match end.generic() {
            Some(G::Br) => Next::To(self.go_towards(end.block_arg(0))),
            Some(G::CondBr) => {
                let if_true = self.go_towards(end.block_arg(1));
                let if_false = self.go_towards(end.block_arg(2));
                if if_true == if_false { Next::To(if_true) } else { Next::Either { if_true, if_false } }
            }
            _ => Next::Nowhere,
        }
    }

    /// Where the wave goes when all its active lanes want `succ`.
    fn go_towards(&mut self, succ: Block) -> Block {
        match self.first_awaited() {
            Some(first) if self.order.place(first) <= self.order.place(succ) => {
                // No lane waits for `succ` on the other side of the branch.
                let before = self.awaited;
                self.wait_for(succ);
                self.go_to(first);
                self.awaited = before;
                first
            }
            _ => self.go_to(succ),
        }
    }
}

/// Lanes that wait for long get masks in the order in which they set out, for as long as there are any.
fn park_beyond_limit(order: &Order, plans: &mut Plans, scratch: &Scratch) {
    let mut waits = scratch.list();
    for &block in &order.blocks {
        if let Some(guard) = plans[block].guard
            && matches!(guard.waiting, Waiting::LaterSide | Waiting::Gathered)
        {
            waits.push(order.place(guard.awaited_from)..order.place(block));
        }
    }
    if waits.len() <= MAX_WAITING_MASKS {
        return;
    }
    waits.sort_by_key(|wait| wait.start);
    let mut ends = BinaryHeap::new();
    let mut parked = 0;
    for wait in waits {
        while ends.peek().is_some_and(|&Reverse(end)| end <= wait.start) {
            ends.pop();
        }
        if ends.len() < MAX_WAITING_MASKS || wait.len() <= SHORT_WAIT {
            ends.push(Reverse(wait.end));
        } else if let Some(guard) = &mut plans[order.blocks[wait.end as usize]].guard {
            parked += 1;
            guard.waiting = Waiting::Parked(parked);
        }
    }
}
