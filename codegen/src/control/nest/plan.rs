//! Where each block goes: inside the branch that leads to it, after the construct of its dominator, or after a loop.

use comber_mir::analysis::{DomTree, Loop, Loops};
use comber_mir::{Block, Function, Lists, Table};

pub(super) struct Plan {
    /// The edges into a block that are no back edges.
    pub arrivals: Table<Block, u32>,
    /// Whether it can go inside the branch that leads to it.
    pub is_arm: Table<Block, bool>,
    /// The joins that come after a block's construct. They are in postorder, as a stack wants them.
    pub joins: Lists<Block, Block>,
    /// What comes after a loop, in postorder too.
    pub exits: Lists<Loop, Block>,
    /// How many blocks it dominates.
    pub sizes: Table<Block, u32>,
    /// For a loop's header: the new block before it.
    entrances: Table<Block, Option<Block>>,
}

impl Plan {
    pub fn new(func: &mut Function, dom: &DomTree, loops: &Loops) -> Plan {
        let mut arrivals = func.block_table(0);
        let mut is_arm = func.block_table(false);
        let mut sizes = func.block_table(1);
        let mut entrances = func.block_table(None);
        let mut joins = Vec::new();
        let mut exits = Vec::new();
        for &block in dom.rpo().iter().rev() {
            let Some(parent) = dom.idom(block) else { continue };
            sizes[parent] += sizes[block];
            arrivals[block] = func.preds(block).iter().filter(|&&pred| !dom.dominates(block, pred)).count() as u32;
            if loops.headed_by(block).is_some() {
                entrances[block] = Some(func.new_block());
            }
            match loops.enclosing(parent).take_while(|&id| !loops.contains(id, block)).last() {
                Some(left) => exits.push((left, block)),
                None if arrivals[block] > 1 => joins.push((parent, block)),
                None => is_arm[block] = true,
            }
        }
        Plan { arrivals, is_arm, joins: Lists::group(&joins), exits: Lists::group(&exits), sizes, entrances }
    }

    /// What to branch to, to reach a block.
    pub fn entrance(&self, block: Block) -> Block {
        self.entrances[block].unwrap_or(block)
    }
}
