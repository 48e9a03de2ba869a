//! Simplifies the control-flow graph: folds constant branches, merges blocks, bypasses empty ones, turns short
//! conditional code into selects, and fuses neighbouring conditionals that test the same value.
//!
//! Each round is one pass in reverse postorder, in which a block absorbs all that it can of what follows it.

use comber_mir::analysis::reverse_postorder;
use comber_mir::{Block, Builder, Flow, Function, G, Inst, Operand, Position, Table, VReg};
use smallvec::SmallVec;

use super::speculation::{speculation_cost, words};

/// Each round takes one level of nested conditionals.
const MAX_ROUNDS: usize = 4;
/// What both sides of a conditional and its selects may cost, in simple operations. A divergent branch takes about
/// as long to switch lanes off and on.
const SPECULATION_BUDGET: u32 = 8;
/// Changing one edge into a block takes a search of its phis, so the edges into a larger join stay as they are.
const MAX_JOIN_EDGES: u32 = 64;

/// Returns whether values changed, so that combining again may pay.
pub fn simplify_cfg(func: &mut Function) -> bool {
    if func.layout().len() == 1 {
        return false;
    }
    let mut values_changed = fold_branches(func);
    for _ in 0..MAX_ROUNDS {
        let order = reverse_postorder(func, Flow::Wave);
        let mut round = Round::new(func, &order);
        order.iter().for_each(|&block| round.absorb_successors(block));
        values_changed |= round.values_changed;
        if !round.finish() {
            break;
        }
    }
    values_changed
}

/// Brings the edges up to date, and erases the blocks and the operands of phis that they no longer lead to.
pub fn remove_unreachable_blocks(func: &mut Function) {
    func.recompute_edges();
    let order = reverse_postorder(func, Flow::Wave);
    if order.len() < func.layout().len() {
        let mut is_reachable = func.block_table(false);
        order.iter().for_each(|&block| is_reachable[block] = true);
        func.set_layout(func.layout().iter().copied().filter(|&block| is_reachable[block]).collect());
        func.recompute_edges();
    }
    let mut successor = func.block_table(None);
    for block in order {
        func.preds(block).iter().for_each(|&pred| successor[pred] = Some(block));
        let mut cursor = func.cursor(block);
        while let Some(phi) = cursor.next(func).filter(|&inst| func[inst].is_phi()) {
            func.retain_incoming(phi, |pred| successor[pred] == Some(block));
        }
    }
}

/// The one block that a conditional branch can go to.
fn only_target(func: &Function, branch: Inst) -> Option<Block> {
    let data = &func[branch];
    if data.opcode != G::CondBr && data.opcode != G::Switch {
        return None;
    }
    let first = data.block_arg(1);
    if func.is_undef(data.arg(0)) || data.blocks().all(|target| target == first) {
        return Some(first);
    }
    let value = func.bits_of(data.arg(0))?;
    if data.opcode == G::CondBr {
        return Some(if value == 1 { first } else { data.block_arg(2) });
    }
    let case = data.uses().zip(data.blocks()).skip(1).find(|&(case, _)| func.bits_of(case) == Some(value));
    Some(case.map_or(first, |(_, target)| target))
}

fn fold_branches(func: &mut Function) -> bool {
    let mut changed = false;
    for index in 0..func.layout().len() {
        let block = func.layout()[index];
        let branch = func.terminator(block);
        let Some(target) = only_target(func, branch) else { continue };
        func.rewrite(branch, G::Br, &[target.into()]);
        changed = true;
    }
    if changed {
        remove_unreachable_blocks(func);
    }
    changed
}

/// Makes every phi that names the first block of a pair name the second.
fn rename_predecessors(func: &mut Function, renames: &[(Block, Block)]) {
    let mut names = func.block_table(None);
    renames.iter().for_each(|&(old, new)| names[old] = Some(new));
    for phi in func.layout().iter().flat_map(|&block| func.phis(block)).collect::<Vec<_>>() {
        for operand in func[phi].args_mut() {
            *operand = operand.block().and_then(|pred| names[pred]).map_or(*operand, Operand::Block);
        }
    }
}

/// The function's edges are stale during a round, which reads successors from terminators and counts predecessors.
struct Round<'f, 'a> {
    func: &'f mut Function<'a>,
    /// Zero for a block that is gone.
    pred_counts: Table<Block, u32>,
    is_loop_header: Table<Block, bool>,
    replacements: Table<VReg, Option<VReg>>,
    /// Each block that the phis of a large join still name, and the one that has absorbed it.
    heirs: Vec<(Block, Block)>,
    blocks_changed: bool,
    values_changed: bool,
}

impl<'f, 'a> Round<'f, 'a> {
    fn new(func: &'f mut Function<'a>, order: &[Block]) -> Self {
        let (mut pred_counts, mut is_loop_header) = (func.block_table(0), func.block_table(false));
        for &block in order {
            pred_counts[block] = func.preds(block).len().max(1) as u32;
            func.succs(block).iter().for_each(|&succ| is_loop_header[succ] |= pred_counts[succ] > 0);
        }
        Round {
            func,
            pred_counts,
            is_loop_header,
            replacements: Table::new(None),
            heirs: Vec::new(),
            blocks_changed: false,
            values_changed: false,
        }
    }

    /// Returns whether anything changed.
    fn finish(self) -> bool {
        let Round { func, pred_counts, replacements, heirs, .. } = self;
        if !self.blocks_changed {
            return false;
        }
        if !heirs.is_empty() {
            rename_predecessors(func, &heirs);
        }
        func.set_layout(func.layout().iter().copied().filter(|&block| pred_counts[block] > 0).collect());
        func.recompute_edges();
        if self.values_changed {
            for index in 0..func.layout().len() {
                let mut cursor = func.cursor(func.layout()[index]);
                while let Some(inst) = cursor.next(func) {
                    func[inst].map_uses(|reg| replacements[reg].unwrap_or(reg));
                }
            }
        }
        true
    }

    fn absorb_successors(&mut self, block: Block) {
        while self.pred_counts[block] > 0
            && (self.merge(block) || self.simplify_conditional(block) || self.bypass_empty(block))
        {
            self.blocks_changed = true;
        }
    }

    /// Where a block goes, if it ends in an unconditional branch.
    fn jump_target(&self, block: Block) -> Option<Block> {
        let branch = &self.func[self.func.terminator(block)];
        (branch.opcode == G::Br).then(|| branch.block_arg(0))
    }

    /// The two different targets of a conditional branch.
    fn targets(&self, block: Block) -> Option<[Block; 2]> {
        let branch = &self.func[self.func.terminator(block)];
        (branch.opcode == G::CondBr)
            .then(|| [branch.block_arg(1), branch.block_arg(2)])
            .filter(|[left, right]| left != right)
    }

    /// Moves the instructions of a block with one predecessor, and resolves its phis.
    fn move_contents(&mut self, block: Block, to: Position) {
        let mut cursor = self.func.cursor(block);
        while let Some(inst) = cursor.next(self.func) {
            if self.func[inst].is_phi() {
                // The value's definition dominates, so it was reached first and any replacement for it is final.
                let (phi, value) = (self.func[inst].result(), self.func[inst].arg(0));
                self.replacements[phi] = Some(self.replacements[value].unwrap_or(value));
                self.values_changed = true;
            } else {
                self.func.move_to(inst, to);
            }
        }
        self.pred_counts[block] = 0;
    }

    fn merge(&mut self, block: Block) -> bool {
        let Some(next) = self.jump_target(block).filter(|&next| self.pred_counts[next] == 1) else { return false };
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

    /// Where a block goes that has one predecessor and one successor.
    fn passes_to(&self, side: Block) -> Option<Block> {
        self.jump_target(side).filter(|&next| self.pred_counts[side] == 1 && self.pred_counts[next] <= MAX_JOIN_EDGES)
    }

    fn bypass_empty(&mut self, block: Block) -> bool {
        let Some(targets) = self.targets(block) else { return false };
        for side in targets {
            // A block before a loop's header stays, as its preheader or its latch.
            let next = self.passes_to(side).filter(|&next| !self.is_loop_header[next] && !targets.contains(&next));
            if let Some(next) = next.filter(|_| self.func.first(side) == self.func.last(side)) {
                let branch = self.func.terminator(block);
                self.func[branch].replace_block(side, next);
                self.func.rename_incoming(next, side, block);
                self.pred_counts[side] = 0;
                return true;
            }
        }
        false
    }

    /// The join of the triangle or diamond that a block starts, and what enters it on the true path and on the false one.
    fn conditional(&self, block: Block) -> Option<(Block, [Block; 2])> {
        let [left, right] = self.targets(block)?;
        match (self.passes_to(left), self.passes_to(right)) {
            (Some(join), Some(other)) if join == other => Some((join, [left, right])),
            (Some(join), _) if join == right => Some((join, [left, block])),
            (_, Some(join)) if join == left => Some((join, [block, right])),
            _ => None,
        }
    }

    fn simplify_conditional(&mut self, block: Block) -> bool {
        self.conditional(block)
            .is_some_and(|(join, sources)| self.if_convert(block, join, sources) || self.fuse(block, join, sources))
    }

    /// Takes in the conditional that `join` starts, if it tests the same value and needs nothing from this one.
    /// Front ends give each masked load a conditional of its own, and only loads in one block can be merged.
    fn fuse(&mut self, block: Block, join: Block, sources: [Block; 2]) -> bool {
        let func = &*self.func;
        let (branch, repeated) = (func.terminator(block), func.terminator(join));
        if func[repeated].opcode != G::CondBr || func[repeated].arg(0) != func[branch].arg(0) {
            return false;
        }
        let Some((end, later)) = self.conditional(join) else { return false };
        let sides = || later.into_iter().zip(sources).filter(|&(side, _)| side != join);
        if self.pred_counts[join] != 2 || self.pred_counts[end] != 2 || sides().any(|(_, source)| source == block) {
            return false;
        }
        let between = || func.insts_rev(join).skip(1).take_while(|&inst| !func[inst].is_phi());
        let is_joined = |reg: VReg| {
            let def = func.def_inst(self.replacements[reg].unwrap_or(reg));
            def.is_some_and(|def| func[def].is_phi() && func[def].block() == join)
        };
        let moved = || between().chain(sides().flat_map(|(side, _)| func.insts(side))).chain(func.phis(end));
        if between().any(|inst| speculation_cost(func, &func[inst]).is_none())
            || moved().any(|inst| func[inst].uses().any(is_joined))
        {
            return false;
        }
        for inst in between().collect::<SmallVec<[Inst; 8]>>().into_iter().rev() {
            self.func.move_to(inst, Position::Before(branch));
        }
        for (side, source) in sides() {
            self.func.erase(self.func.terminator(side));
            self.move_contents(side, Position::Before(self.func.terminator(source)));
        }
        later.into_iter().zip(sources).for_each(|(old, new)| self.func.rename_incoming(end, old, new));
        while let Some(phi) = self.func.first(end).filter(|&inst| self.func[inst].is_phi()) {
            self.func.move_to(phi, Position::Before(repeated));
        }
        self.func.rewrite(repeated, G::Br, &[end.into()]);
        self.pred_counts[end] = 1;
        self.merge(join)
    }

    /// Turns a triangle or a diamond into straight code.
    fn if_convert(&mut self, block: Block, join: Block, sources: [Block; 2]) -> bool {
        let sides = || sources.into_iter().filter(move |&source| source != block);
        if self.is_loop_header[join] || !self.is_cheap(sides(), join, sources) {
            return false;
        }
        let branch = self.func.terminator(block);
        for side in sides() {
            self.func.erase(self.func.terminator(side));
            self.move_contents(side, Position::Before(branch));
        }
        let condition = self.func[branch].arg(0);
        let mut cursor = self.func.cursor(join);
        while let Some(phi) = cursor.next(self.func).filter(|&inst| self.func[inst].is_phi()) {
            let [if_true, if_false] =
                sources.map(|source| self.func[phi].incoming_from(source).expect("a phi covers its predecessors"));
            let value = if if_true == if_false {
                if_true
            } else {
                Builder::before(self.func, branch).select(condition, if_true, if_false)
            };
            self.func.retain_incoming(phi, |pred| !sources.contains(&pred));
            self.func.append_operands(phi, &[value.into(), block.into()]);
        }
        self.func.rewrite(branch, G::Br, &[join.into()]);
        self.pred_counts[join] -= 1;
        self.values_changed = true;
        true
    }

    fn is_cheap(&self, sides: impl Iterator<Item = Block>, join: Block, sources: [Block; 2]) -> bool {
        let func = &*self.func;
        let moved = sides.flat_map(|side| func.insts_rev(side).skip(1)).map(|inst| speculation_cost(func, &func[inst]));
        let selects = func.phis(join).map(|phi| &func[phi]).map(|phi| {
            let differs = phi.incoming_from(sources[0]) != phi.incoming_from(sources[1]);
            let ty = func.ty(phi.result());
            (!ty.is_composite()).then(|| u32::from(differs) * words(ty))
        });
        moved.chain(selects).try_fold(SPECULATION_BUDGET, |left, cost| left.checked_sub(cost?)).is_some()
    }
}
