//! The order in which the wave runs the blocks.
//!
//! It is a preorder of the dominator tree with each loop's blocks together, changed in two ways so that masks die soon:
//!
//! - Where the first side of a divergent branch is deep, the shallower side runs first. A chain of early exits or a
//!   switch then has a few sides pending at a time, rather than one for each exit or case.
//! - An empty edge to a block that has many runs right after its branch, even if it leaves loops. Its lanes then wait
//!   with the others that go to that block.

use comber_mir::analysis::Loop;
use comber_mir::{Block, Function, List, ListsIn, Scratch, TableIn};

use crate::control::Uniformity;
use crate::control::normalize::is_empty;

/// How many pending sides a branch's first side may hold before the other goes first.
const MAX_PENDING_SIDES: u32 = 4;
/// A block with more edges to it than these has many.
const FEW_EDGES: usize = 3;

pub(super) struct Order<'s> {
    pub blocks: List<'s, Block>,
    places: TableIn<'s, Block, u32>,
    /// For an empty edge that runs right after its branch: that branch's block.
    branches: TableIn<'s, Block, Option<Block>>,
}

impl<'s> Order<'s> {
    pub fn new(func: &Function, uniformity: &Uniformity, scratch: &'s Scratch) -> Self {
        let mut tree = Tree::new(func, uniformity, scratch);
        tree.choose_first_sides(scratch);
        let mut order = Order {
            blocks: scratch.list_for(func.layout().len()),
            places: scratch.block_table(func, u32::MAX),
            branches: scratch.block_table(func, None),
        };
        let mut stack = scratch.list_for(func.layout().len());
        stack.push(func.entry());
        while let Some(block) = stack.pop() {
            order.places[block] = order.blocks.len() as u32;
            order.blocks.push(block);
            let first = tree.goes_first[block];
            stack.extend(tree.children[block].iter().rev().filter(|&&child| Some(child) != first));
            stack.extend(first);
            if let Some(edge) = first
                && is_edge_to_join(func, uniformity, edge)
            {
                order.branches[edge] = Some(block);
            }
        }
        order
    }

    #[inline]
    pub fn place(&self, block: Block) -> u32 {
        self.places[block]
    }

    /// If a block is an empty edge that runs right after its branch, the block of that branch.
    pub fn branch_before(&self, block: Block) -> Option<Block> {
        self.branches[block]
    }

    /// A block that is in the loops that the wave runs this one in.
    pub fn home(&self, block: Block) -> Block {
        self.branches[block].unwrap_or(block)
    }
}

/// Whether a block does nothing but lead to a join, and not round a loop.
pub(super) fn is_edge_to_join(func: &Function, uniformity: &Uniformity, block: Block) -> bool {
    let &[target] = func.succs(block) else { return false };
    is_empty(func, block) && func.preds(target).len() > 1 && uniformity.loops.headed_by(target).is_none()
}

/// The outermost loop around `inside` that does not hold `outside`.
pub(super) fn outermost_left(uniformity: &Uniformity, inside: Block, outside: Block) -> Option<Loop> {
    uniformity.loops.left_between(inside, outside).last()
}

/// The dominator tree, in which what follows a loop hangs from the loop's header.
struct Tree<'t, 's, 'a> {
    func: &'t Function<'a>,
    uniformity: &'t Uniformity<'t>,
    children: ListsIn<'s, Block, Block>,
    /// The child that is moved before the others.
    goes_first: TableIn<'s, Block, Option<Block>>,
}

impl<'t, 's, 'a> Tree<'t, 's, 'a> {
    fn new(func: &'t Function<'a>, uniformity: &'t Uniformity, scratch: &'s Scratch) -> Self {
        let mut goes_first = scratch.block_table(func, None);
        let mut children = scratch.list_for(func.layout().len());
        for &block in uniformity.loops.order() {
            let Some(dominator) = uniformity.dom.idom(block) else { continue };
            let mut parent = dominator;
            if let Some(left) = outermost_left(uniformity, dominator, block) {
                let is_one_of_many = func.preds(block) == [dominator]
                    && is_edge_to_join(func, uniformity, block)
                    && func.preds(func.succs(block)[0]).len() > FEW_EDGES;
                if is_one_of_many && uniformity.leaves_divergent_loop(dominator, block) {
                    goes_first[dominator] = Some(block);
                } else {
                    parent = uniformity.loops[left].header;
                }
            }
            children.push((parent, block));
        }
        Tree { func, uniformity, children: ListsIn::group_in(&children, scratch), goes_first }
    }

    /// Goes up the tree, counting for each block the most sides that are pending at once below it.
    fn choose_first_sides(&mut self, scratch: &Scratch) {
        let mut pending = scratch.block_table(self.func, 0);
        for &block in self.uniformity.loops.order().iter().rev() {
            let mut most = self.children[block].iter().map(|&child| pending[child]).max().unwrap_or(0);
            if let Some([mut first, second]) = self.divergent_sides(block) {
                if pending[first] >= MAX_PENDING_SIDES && pending[second] < pending[first] {
                    first = second;
                    self.goes_first[block] = Some(first);
                }
                most = most.max(pending[first] + 1);
            }
            pending[block] = most;
        }
    }

    /// The two sides of a divergent branch that stays in its loop, in their present order.
    fn divergent_sides(&self, block: Block) -> Option<[Block; 2]> {
        let loops = &self.uniformity.loops;
        let stays = |&side: &Block| loops.innermost(block).is_none_or(|id| loops.contains(id, side));
        if !self.uniformity.divergent_branches[block] || !self.func.succs(block).iter().all(stays) {
            return None;
        }
        let mut sides: [Block; 2] = self.func.succs(block).try_into().ok()?;
        sides.sort_by_key(|&side| loops.place(side));
        Some(sides)
    }
}
