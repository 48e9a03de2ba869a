//! Where the lanes that part at a block are sure to meet again.

use std::ops::Range;

use comber_mir::analysis::{Loop, Loops};
use comber_mir::{Block, Function, List, ListsIn, Scratch};

/// Post-dominators in a normalized graph whose back edges lead to their loop's exits instead. That graph is acyclic,
/// so a block's post-dominators come after it in [`Loops::order`], by whose places this names blocks.
pub(super) struct PostDominators<'s> {
    /// One place past the last block stands for the end of the function.
    immediate: &'s mut [u32],
    /// The numbers, in a preorder of the tree, of the blocks that each one post-dominates. Its own is the first.
    subtrees: List<'s, Range<u32>>,
}

impl<'s> PostDominators<'s> {
    pub fn new(func: &Function, loops: &Loops, exits: &ListsIn<Loop, Block>, scratch: &'s Scratch) -> Self {
        let end = loops.order().len() as u32;
        let immediate = scratch.slice_of(end, loops.order().len() + 1);
        let mut tree = PostDominators { immediate, subtrees: scratch.list() };
        for (place, &block) in loops.order().iter().enumerate().rev() {
            let latch_of = loops.innermost(block).filter(|&id| func.succs(block) == [loops[id].header]);
            let meeting = match latch_of {
                Some(id) => tree.meeting_of(loops, &exits[id]),
                None => tree.meeting_of(loops, func.succs(block)),
            };
            tree.immediate[place] = meeting.unwrap_or(end);
        }
        tree.number(scratch);
        tree
    }

    fn number(&mut self, scratch: &'s Scratch) {
        let end = self.immediate.len() - 1;
        let sizes = scratch.slice_of(1, end + 1);
        for place in 0..end {
            sizes[self.immediate[place] as usize] += sizes[place];
        }
        self.subtrees = scratch.list_of(0..sizes[end], end + 1);
        let next_child = scratch.slice_of(1, end + 1);
        for place in (0..end).rev() {
            let parent = self.immediate[place] as usize;
            let first = next_child[parent];
            next_child[parent] += sizes[place];
            next_child[place] = first + 1;
            self.subtrees[place] = first..first + sizes[place];
        }
    }

    fn meeting_of(&self, loops: &Loops, blocks: &[Block]) -> Option<u32> {
        blocks.iter().map(|&block| loops.place(block)).reduce(|left, right| self.meet(left, right))
    }

    fn meet(&self, mut left: u32, mut right: u32) -> u32 {
        while left != right {
            if left < right {
                left = self.immediate(left);
            } else {
                right = self.immediate(right);
            }
        }
        left
    }

    pub fn immediate(&self, place: u32) -> u32 {
        self.immediate[place as usize]
    }

    pub fn post_dominates(&self, later: u32, place: u32) -> bool {
        self.subtrees[later as usize].contains(&self.subtrees[place as usize].start)
    }
}
