//! Where the lanes that part at a block are sure to meet again.

use comber_mir::analysis::Loops;
use comber_mir::{Block, Flow, Function};

/// Post-dominators in a normalized graph whose back edges lead to their loop's exits instead. That graph is acyclic,
/// so a block's post-dominators come after it in [`Loops::order`], by whose places this names blocks.
pub(super) struct PostDominators {
    /// One place past the last block stands for the end of the function.
    immediate: Vec<u32>,
}

impl PostDominators {
    pub fn new(func: &Function, loops: &Loops) -> Self {
        let end = loops.order().len() as u32;
        let mut tree = PostDominators { immediate: vec![end; loops.order().len() + 1] };
        for (place, &block) in loops.order().iter().enumerate().rev() {
            let latch_of = loops.innermost(block).filter(|&id| func.succs(block) == [loops[id].header]);
            let meeting = match latch_of {
                Some(id) => tree.meeting_of(loops, loops.exits(func, Flow::Wave, id)),
                None => tree.meeting_of(loops, func.succs(block).iter().copied()),
            };
            tree.immediate[place] = meeting.unwrap_or(end);
        }
        tree
    }

    fn meeting_of(&self, loops: &Loops, blocks: impl Iterator<Item = Block>) -> Option<u32> {
        blocks.map(|block| loops.place(block)).reduce(|left, right| self.meet(left, right))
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

    pub fn post_dominates(&self, later: u32, mut place: u32) -> bool {
        while place < later {
            place = self.immediate(place);
        }
        place == later
    }
}
