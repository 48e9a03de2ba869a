//! Where each block goes: inside the branch that leads to it, after the construct of its dominator, or after a loop.
//!
//! Each exit that comes after its loop needs phis at the loop's merge, for all the loop's breaks. So in a loop with
//! many, the small exits go inside their branches instead, unless it matters to them which lanes are together.

use comber_mir::analysis::{DomTree, Loop, Loops};
use comber_mir::{Block, Effects, Function, Lists, Table};

/// A loop that leads to more blocks than these has many exits.
const FEW_EXITS: u32 = 8;
/// A small exit dominates at most so many blocks.
const SMALL_EXIT: u32 = 64;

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
    /// For a block of an exit that goes inside its loop: the block of the loop that branches to that exit.
    exited_from: Table<Block, Option<Block>>,
}

/// What is known of each block's subtree, and of each loop.
struct Survey {
    sizes: Table<Block, u32>,
    is_convergent: Table<Block, bool>,
    /// The outermost loop that holds a block's dominator but not the block.
    left: Table<Block, Option<Loop>>,
    exit_counts: Table<Loop, u32>,
}

impl Survey {
    fn new(func: &Function, dom: &DomTree, loops: &Loops) -> Survey {
        let mut survey = Survey {
            sizes: func.block_table(1),
            is_convergent: func.block_table(false),
            left: func.block_table(None),
            exit_counts: Table::new(0),
        };
        for &block in dom.rpo().iter().rev() {
            let Some(parent) = dom.idom(block) else { continue };
            let mut effects = func.insts(block).map(|inst| func[inst].generic_effects());
            survey.is_convergent[block] |= effects.any(|effects| effects.contains(Effects::CONVERGENT));
            survey.is_convergent[parent] |= survey.is_convergent[block];
            survey.sizes[parent] += survey.sizes[block];
            survey.left[block] = loops.left_between(parent, block).last();
            if let Some(left) = survey.left[block] {
                survey.exit_counts[left] += 1;
            }
        }
        survey
    }

    fn suits_inside(&self, exit: Block, left: Loop) -> bool {
        self.exit_counts[left] > FEW_EXITS && self.sizes[exit] <= SMALL_EXIT && !self.is_convergent[exit]
    }
}

impl Plan {
    pub fn new(func: &mut Function, dom: &DomTree, loops: &Loops) -> Plan {
        let survey = Survey::new(func, dom, loops);
        let mut arrivals = func.block_table(0);
        let mut is_arm = func.block_table(false);
        let mut exited_from = func.block_table(None);
        let mut joins = Vec::new();
        let mut exits = Vec::new();
        for &block in dom.rpo() {
            let Some(parent) = dom.idom(block) else { continue };
            arrivals[block] = func.preds(block).iter().filter(|&&pred| !dom.dominates(block, pred)).count() as u32;
            exited_from[block] = exited_from[parent];
            match survey.left[block] {
                Some(left) if arrivals[block] == 1 && survey.suits_inside(block, left) => {
                    is_arm[block] = true;
                    exited_from[block] = Some(parent);
                }
                Some(left) => {
                    exits.push((left, block));
                    exited_from[block] = exited_from[loops[left].header];
                }
                None if arrivals[block] > 1 => joins.push((parent, block)),
                None => is_arm[block] = true,
            }
        }
        joins.reverse();
        exits.reverse();

        let mut entrances = func.block_table(None);
        for id in loops.iter() {
            entrances[loops[id].header] = Some(func.new_block());
        }
        let joins = Lists::group(&joins);
        let exits = Lists::group(&exits);
        Plan { arrivals, is_arm, joins, exits, sizes: survey.sizes, entrances, exited_from }
    }

    /// What to branch to, to reach a block.
    pub fn entrance(&self, block: Block) -> Block {
        self.entrances[block].unwrap_or(block)
    }

    /// Whether a block is placed in a loop's construct.
    pub fn is_inside(&self, loops: &Loops, id: Loop, block: Block) -> bool {
        loops.contains(id, block) || self.exited_from[block].is_some_and(|from| loops.contains(id, from))
    }
}
