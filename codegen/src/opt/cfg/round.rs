//! One round of simplification, and its steps that merge and bypass blocks.

use comber_mir::{Block, Function, G, Inst, Position, Scratch, TableIn, VReg};
use smallvec::SmallVec;

use super::retain_blocks;

/// Changing one edge into a block takes a search of its phis, so the edges into a larger join stay as they are.
const MAX_JOIN_EDGES: u32 = 64;

/// The function's edges are stale during a round, which reads successors from terminators and counts predecessors.
pub(super) struct Round<'f, 'a> {
    pub func: &'f mut Function<'a>,
    /// The count is zero for a block that is gone, and one for the entry.
    pub pred_counts: TableIn<'f, Block, u32>,
    pub is_loop_header: TableIn<'f, Block, bool>,
    /// The value of each phi that is gone.
    replacements: TableIn<'f, VReg, Option<VReg>>,
    /// Each block that the phis of a large join still name, and the one that has absorbed it.
    heirs: Vec<(Block, Block)>,
    pub blocks_changed: bool,
    pub values_changed: bool,
}

impl<'f, 'a> Round<'f, 'a> {
    /// `order` is the reverse postorder.
    pub fn new(func: &'f mut Function<'a>, order: &[Block], scratch: &'f Scratch) -> Self {
        let mut pred_counts = scratch.block_table(func, 0);
        let mut is_loop_header = scratch.block_table(func, false);
        for &block in order {
            pred_counts[block] = func.preds(block).len().max(1) as u32;
            for &succ in func.succs(block) {
                let is_back_edge = pred_counts[succ] > 0;
                is_loop_header[succ] |= is_back_edge;
            }
        }
        Round {
            func,
            pred_counts,
            is_loop_header,
            replacements: scratch.table(None, 0),
            heirs: Vec::new(),
            blocks_changed: false,
            values_changed: false,
        }
    }

    pub fn absorb_successors(&mut self, block: Block) {
        while self.pred_counts[block] > 0 {
            let changed = self.merge(block) || self.simplify_conditional(block) || self.bypass_empty(block);
            if !changed {
                break;
            }
            self.blocks_changed = true;
        }
    }

    /// Erases the blocks that are gone, and brings edges and operands up to date.
    pub fn finish(self) {
        let Round { func, pred_counts, replacements, heirs, .. } = self;
        if !heirs.is_empty() {
            rename_predecessors(func, &heirs);
        }
        retain_blocks(func, |block| pred_counts[block] > 0);
        if !self.values_changed {
            return;
        }
        for index in 0..func.layout().len() {
            let mut cursor = func.cursor(func.layout()[index]);
            while let Some(inst) = cursor.next(func) {
                func[inst].map_uses(|reg| replacements[reg].unwrap_or(reg));
            }
        }
    }

    /// The value that stands for `reg` now.
    pub fn latest(&self, reg: VReg) -> VReg {
        self.replacements[reg].unwrap_or(reg)
    }

    /// Where a block goes, if it ends in an unconditional branch.
    fn jump_target(&self, block: Block) -> Option<Block> {
        let branch = &self.func[self.func.terminator(block)];
        if branch.opcode == G::Br { Some(branch.block_arg(0)) } else { None }
    }

    /// The targets for true and for false, if the block ends in a conditional branch and they differ.
    pub fn targets(&self, block: Block) -> Option<[Block; 2]> {
        let branch = &self.func[self.func.terminator(block)];
        if branch.opcode != G::CondBr || branch.block_arg(1) == branch.block_arg(2) {
            return None;
        }
        Some([branch.block_arg(1), branch.block_arg(2)])
    }

    /// Where a block goes, if it has one predecessor and one successor.
    pub fn passes_to(&self, side: Block) -> Option<Block> {
        if self.pred_counts[side] != 1 {
            return None;
        }
        self.jump_target(side).filter(|&next| self.pred_counts[next] <= MAX_JOIN_EDGES)
    }

    /// Moves the instructions of a block with one predecessor, and resolves its phis.
    pub fn move_contents(&mut self, block: Block, to: Position) {
        let mut cursor = self.func.cursor(block);
        while let Some(inst) = cursor.next(self.func) {
            if self.func[inst].is_phi() {
                // The value's definition dominates, so it was reached first and any replacement for it is final.
                let value = self.latest(self.func[inst].arg(0));
                self.replacements[self.func[inst].result()] = Some(value);
                self.values_changed = true;
            } else {
                self.func.move_to(inst, to);
            }
        }
        self.pred_counts[block] = 0;
    }

    /// Appends the block that only this one jumps to. Returns whether there was one.
    pub fn merge(&mut self, block: Block) -> bool {
        let Some(next) = self.jump_target(block) else { return false };
        if self.pred_counts[next] != 1 {
            return false;
        }
        self.func.erase(self.func.terminator(block));
        self.move_contents(next, Position::End(block));
        let succs: SmallVec<[Block; 2]> = self.func[self.func.terminator(block)].blocks().collect();
        for succ in succs {
            if self.pred_counts[succ] > MAX_JOIN_EDGES {
                self.heirs.push((next, block));
            } else {
                self.func.rename_incoming(succ, next, block);
            }
        }
        true
    }

    /// Makes a conditional branch skip a target that only jumps on. Returns whether there was one.
    fn bypass_empty(&mut self, block: Block) -> bool {
        let Some(targets) = self.targets(block) else { return false };
        for side in targets {
            let Some(next) = self.passes_to(side) else { continue };
            let is_empty = self.func.first(side) == self.func.last(side);
            // A block before a loop's header stays, as its preheader or its latch.
            if is_empty && !self.is_loop_header[next] && !targets.contains(&next) {
                let branch = self.func.terminator(block);
                self.func[branch].replace_block(side, next);
                self.func.rename_incoming(next, side, block);
                self.pred_counts[side] = 0;
                return true;
            }
        }
        false
    }
}

/// Makes every phi that names the first block of a pair name the second.
fn rename_predecessors(func: &mut Function, renames: &[(Block, Block)]) {
    let mut names = func.block_table(None);
    for &(old, new) in renames {
        names[old] = Some(new);
    }
    let phis: Vec<Inst> = func.layout().iter().flat_map(|&block| func.phis(block)).collect();
    for phi in phis {
        for operand in func[phi].args_mut() {
            if let Some(old) = operand.block()
                && let Some(new) = names[old]
            {
                *operand = new.into();
            }
        }
    }
}
