//! The rules for blocks and branches, and for the structured control flow of a shader.
//!
//! A shader is held to the shapes that the structurizer makes, which are fewer than SPIR-V allows: a loop has one block
//! that goes back to its header, and no case of a switch falls into another.
//! It takes one walk in the order of the layout.

use comber_mir::analysis::DomTree;
use comber_mir::{Block, Error, Flow, Function, InstData, Operand, Result, Table};
use rustc_hash::FxHashSet;
use smallvec::SmallVec;
use spirv::Op;

use super::{Verdict, core_opcode, require};
use crate::context::Context;
use crate::legalize::MAX_NESTING;

pub(super) fn check(func: &Function, cx: &Context) -> Result<()> {
    let own_loc = cx.info[func.symbol].loc;
    if func.layout().is_empty() {
        return Err(Error::new(own_loc, "the function has no block"));
    }
    let dom = DomTree::new(func, Flow::Wave);
    let mut is_passed = func.block_table(false);
    let mut nesting = Nesting::new(func);
    for &block in func.layout() {
        let loc = func.last(block).map_or(own_loc, |last| func[last].loc);
        let is_in_order = if dom.is_reachable(block) {
            block == func.entry() || dom.idom(block).is_some_and(|dominator| is_passed[dominator])
        } else {
            // Only a merge block may be out of reach, and then nothing checks what it uses.
            cx.target.is_shader && func.insts(block).all(|inst| func[inst].regs().next().is_none())
        };
        is_passed[block] = true;
        let located = |rule: &str| Error::new(loc, rule);
        require(is_in_order, "a block cannot be reached, or comes before its dominator").map_err(located)?;
        check_terminator(func, block).map_err(located)?;
        if cx.target.is_shader {
            nesting.visit(block).map_err(located)?;
        }
    }
    Ok(())
}

fn check_terminator(func: &Function, block: Block) -> Verdict {
    let end = &func[func.last(block).ok_or("a block is empty")?];
    let has_its_operands = match core_opcode(end) {
        Some(Op::Return | Op::ReturnValue | Op::Unreachable) => true,
        Some(Op::Branch) => end.blocks().count() == 1,
        Some(Op::BranchConditional) => {
            matches!(end.args(), [_, Operand::Block(left), Operand::Block(right)] if left != right)
        }
        Some(Op::Switch) => has_sound_cases(func, end),
        _ => false,
    };
    require(has_its_operands, "a block does not end in a sound branch")?;
    let targets: FxHashSet<Block> = end.blocks().collect();
    require(!targets.contains(&func.entry()), "a branch goes to the entry block")?;
    let succs = func.succs(block);
    require(succs.len() == targets.len() && succs.iter().all(|succ| targets.contains(succ)), "no branch to a successor")
}

fn has_sound_cases(func: &Function, switch: &InstData) -> bool {
    let [_, Operand::Block(_), cases @ ..] = switch.args() else { return false };
    let most = func.ty(switch.arg(0)).element_mask();
    let mut seen = FxHashSet::default();
    cases.chunks(2).all(|case| match case {
        &[Operand::Imm(value), Operand::Block(_)] => u128::from(value as u64) <= most && seen.insert(value),
        _ => false,
    })
}

/// The blocks of a loop, or of one arm of a selection. Each names where a branch may leave it for.
#[derive(Clone, Copy, Default)]
struct Region {
    merge: Option<Block>,
    /// The innermost loop around it.
    cycle: Option<Cycle>,
    depth: u32,
}

/// The blocks that mark a loop.
#[derive(Clone, Copy)]
struct Cycle {
    header: Block,
    latch: Block,
    merge: Block,
}

/// The state of the walk over a shader's constructs.
struct Nesting<'f, 'a> {
    func: &'f Function<'a>,
    regions: Vec<Region>,
    /// The region of each block that a branch or a merge instruction has named.
    homes: Table<Block, Option<usize>>,
    /// Whether a block is the merge block or the latch of a construct.
    is_claimed: Table<Block, bool>,
    is_passed: Table<Block, bool>,
}

impl<'f, 'a> Nesting<'f, 'a> {
    fn new(func: &'f Function<'a>) -> Self {
        let mut homes = func.block_table(None);
        homes[func.entry()] = Some(0);
        let regions = vec![Region::default()];
        Nesting { func, regions, homes, is_claimed: func.block_table(false), is_passed: func.block_table(false) }
    }

    fn open(&mut self, region: Region) -> usize {
        self.regions.push(region);
        self.regions.len() - 1
    }

    /// The block that an operand of a merge instruction names, which nothing else may have named.
    fn claim(&mut self, place: Operand) -> Result<Block, &'static str> {
        let block = place.imm().and_then(|place| self.func.layout().get(usize::try_from(place).ok()?));
        let &block = block.ok_or("a merge instruction names no block")?;
        require(self.homes[block].is_none() && !self.is_claimed[block], "a merge block or a latch is not its own")?;
        self.is_claimed[block] = true;
        Ok(block)
    }

    /// Follows a branch that stays in a region.
    fn enter(&mut self, target: Block, region: usize) -> Verdict {
        let is_free = !self.is_passed[target] && !self.is_claimed[target];
        let home = *self.homes[target].get_or_insert(region);
        require(is_free && home == region, "a branch crosses a construct")
    }

    /// Whether a branch goes to the end of a region or of its loop.
    fn leaves(region: Region, target: Block) -> bool {
        region.merge == Some(target) || region.cycle.is_some_and(|cycle| [cycle.latch, cycle.merge].contains(&target))
    }

    fn visit(&mut self, block: Block) -> Verdict {
        let func = self.func;
        let mut home = self.homes[block].ok_or("a block is in no construct")?;
        self.is_passed[block] = true;
        let end = &func[func.terminator(block)];
        let is_merge = |data: &&InstData| matches!(core_opcode(data), Some(Op::SelectionMerge | Op::LoopMerge));
        let mut earlier = func.insts_rev(block).skip(1).map(|inst| &func[inst]);
        let mark = earlier.next().filter(is_merge);
        require(!earlier.any(|data| is_merge(&data)), "a merge instruction is not next to its branch")?;
        let mut region = self.regions[home];
        let mut targets: SmallVec<[Block; 2]> = func.succs(block).into();

        if let Some(cycle) = region.cycle.filter(|cycle| cycle.latch == block) {
            targets.retain(|&mut target| target != cycle.merge);
            let is_plain = mark.is_none() && core_opcode(end) != Some(Op::Switch);
            return require(is_plain && targets[..] == [cycle.header], "a latch does not just go back to its header");
        }
        if let Some(mark) = mark {
            let merge = self.claim(mark.args()[0])?;
            self.homes[merge] = Some(home);
            region = Region { merge: Some(merge), depth: region.depth + 1, ..region };
            require(region.depth <= MAX_NESTING, "constructs are nested too deeply")?;
            let Some(&latch) = mark.args().get(1) else { return self.select(end, region, &targets) };
            let latch = self.claim(latch)?;
            region.cycle = Some(Cycle { header: block, latch, merge });
            home = self.open(region);
            self.homes[latch] = Some(home);
            require(!targets.is_empty(), "a loop's header does not branch")?;
        }
        require(core_opcode(end) != Some(Op::Switch), "a switch has no merge block")?;
        require(targets.iter().all(|&target| !self.is_passed[target]), "a branch goes back, but not from a latch")?;
        targets.retain(|&mut target| !Self::leaves(region, target));
        require(targets.len() <= 1, "a conditional branch has no merge block")?;
        match targets.first() {
            Some(&target) => self.enter(target, home),
            None => Ok(()),
        }
    }

    /// Opens a region for each arm of a selection.
    fn select(&mut self, end: &InstData, region: Region, targets: &[Block]) -> Verdict {
        let is_switch = core_opcode(end) == Some(Op::Switch);
        require(is_switch || core_opcode(end) == Some(Op::BranchConditional), "a selection has nothing to select")?;
        for &target in targets {
            require(!self.is_passed[target], "a branch goes back, but not from a latch")?;
            let is_exit = if is_switch { region.merge == Some(target) } else { Self::leaves(region, target) };
            if !is_exit {
                let arm = self.open(region);
                self.enter(target, arm)?;
            }
        }
        Ok(())
    }
}
