//! Turns a reducible graph into nested selections and loops, for targets whose control flow must be structured.
//!
//! Blocks are laid out along the dominator tree, and none is copied. A block with one way in goes inside the branch
//! that leads to it. A *join* comes after the construct of its dominator, and what a loop leads to comes after the
//! loop. An edge to such a block notes its number in a variable and falls out of the constructs between; where edges to
//! other blocks fall past as well, a guard tests the number. An edge may also continue or break the innermost loop at
//! once. A long row of early exits is cut into parts that follow each other, so it does not nest as deep as it is long.
//!
//! Needs generic SSA form and keeps it, with copies. Linear, apart from the new phis. A merge block that nothing
//! reaches stays in the layout.

mod plan;
mod repair;

use comber_mir::analysis::{DomTree, Loop, Loops};
use comber_mir::{Block, Error, Flow, Function, G, Inst, Loc, Operand, Position, Result, Table, Type};
use rustc_hash::FxHashMap;

use self::plan::Plan;
use self::repair::{Destinations, restore_ssa};

/// How deep constructs nest, with no join waiting between them, before the rest is put after them instead.
const MAX_ROW_DEPTH: usize = 16;
/// A block that dominates no more than these nests however deep it is.
const SMALL_SUBTREE: u32 = 4;

/// The blocks from `header` up to `merge` in the layout. Control leaves them only for `merge`, for the merge or the
/// latch of the innermost loop, or by returning.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Construct {
    /// The block whose branch opens it.
    pub header: Block,
    /// The first block after it.
    pub merge: Block,
    /// For a loop: the one block that goes back to the header.
    pub latch: Option<Block>,
}

/// Refuses a function whose constructs would nest more than `max_depth` deep.
pub fn nest_control_flow(func: &mut Function, max_depth: u32) -> Result<Vec<Construct>> {
    let dom = func.dominators(Flow::Wave);
    let loops = func.loops(Flow::Wave);
    let plan = Plan::new(func, &dom, &loops);
    let entry = func.entry();
    let mut nester = Nester {
        func,
        dom: &dom,
        loops: &loops,
        plan: &plan,
        max_depth: max_depth as usize,
        layout: Vec::new(),
        constructs: Vec::new(),
        sequences: Vec::new(),
        open: None,
        falling: 0,
        open_loops: Vec::new(),
        falling_back: Table::new(0),
        destinations: Destinations::default(),
    };
    nester.sequence(entry, 0)?;
    let Nester { layout, constructs, destinations, .. } = nester;
    func.set_layout(layout);
    func.recompute_edges();
    restore_ssa(func, &destinations);
    Ok(constructs)
}

/// Constructs that follow each other at one depth.
struct Sequence {
    /// The blocks that come after the current construct, last first.
    waiting: Vec<Block>,
    /// The depth of the sequence that can take over a block that would nest in this one, if this has none waiting.
    /// Those between have none either, and are in the same loop.
    host: usize,
}

struct OpenLoop {
    id: Loop,
    latch: Block,
    merge: Block,
    /// The edges that go straight to the merge.
    breaks: u32,
}

struct Nester<'n, 'a> {
    func: &'n mut Function<'a>,
    dom: &'n DomTree,
    loops: &'n Loops,
    plan: &'n Plan,
    max_depth: usize,
    layout: Vec<Block>,
    constructs: Vec<Construct>,
    /// The sequences under way, from the outermost.
    sequences: Vec<Sequence>,
    /// The block without a terminator in which the falling edges have arrived, if any can.
    open: Option<Block>,
    /// The edges that have set out and not yet reached their blocks.
    falling: u32,
    open_loops: Vec<OpenLoop>,
    /// Those of the falling edges that go back to each loop's header, from a loop within it.
    falling_back: Table<Loop, u32>,
    destinations: Destinations,
}

impl Nester<'_, '_> {
    fn end(&mut self, block: Block, opcode: G, operands: &[Operand]) {
        self.func.insert(Position::End(block), opcode, operands, Loc::NONE);
    }

    /// Leads the open block, if there is one, to `target`.
    fn close(&mut self, target: Block) {
        if let Some(open) = self.open.take() {
            self.end(open, G::Br, &[target.into()]);
        }
    }

    fn begin(&mut self, block: Block) {
        self.layout.push(block);
        self.open = Some(block);
    }

    /// Ends the open block by asking whether the falling edge is one to `wanted`. Returns that block.
    fn guard(&mut self, wanted: Block, if_so: Block, if_not: Block) -> Block {
        let block = self.open.take().expect("edges fall to a guard");
        let unknown = self.func.undef(Type::I1);
        self.end(block, G::CondBr, &[unknown.into(), if_so.into(), if_not.into()]);
        self.destinations.tested[block] = Some(self.dom.rpo_index(wanted));
        block
    }

    fn waiting(&mut self) -> &mut Vec<Block> {
        &mut self.sequences.last_mut().expect("a sequence is under way").waiting
    }

    /// The depth of the sequence that can take over a block that would nest in the current one.
    fn host(&self) -> usize {
        let depth = self.sequences.len() - 1;
        let current = &self.sequences[depth];
        if current.waiting.is_empty() { current.host } else { depth }
    }

    /// Makes a block wait at the host, if it would nest too deep here. Returns whether it does.
    fn put_off(&mut self, block: Block) -> bool {
        let host = self.host();
        let is_deep = self.sequences.len() - host > MAX_ROW_DEPTH && self.plan.sizes[block] > SMALL_SUBTREE;
        if is_deep {
            self.sequences[host].waiting.push(block);
        }
        is_deep
    }

    /// Places a block, which a branch already leads to, and all that it dominates within its loop.
    fn sequence(&mut self, first: Block, host: usize) -> Result<()> {
        if self.sequences.len() > self.max_depth {
            let message = format!("control flow is nested more than {} deep", self.max_depth);
            return Err(Error::over_limit(self.func[self.func.terminator(first)].loc, message));
        }
        self.sequences.push(Sequence { waiting: Vec::new(), host });
        let passing = self.falling;
        self.place_row(first)?;
        while let Some(join) = self.waiting().pop() {
            let arrivals = self.plan.arrivals[join];
            if self.falling - arrivals == passing {
                self.falling -= arrivals;
                self.close(self.plan.entrance(join));
                self.place_row(join)?;
            } else if !self.put_off(join) {
                self.falling -= arrivals;
                self.place_guarded(join)?;
            }
        }
        self.sequences.pop();
        Ok(())
    }

    /// Places a join that other edges fall past.
    fn place_guarded(&mut self, join: Block) -> Result<()> {
        let merge = self.func.new_block();
        let header = self.guard(join, self.plan.entrance(join), merge);
        self.constructs.push(Construct { header, merge, latch: None });
        self.sequence(join, self.host())?;
        self.close(merge);
        self.begin(merge);
        Ok(())
    }

    /// Places a block, and those that its branches lead straight on to at the same depth.
    fn place_row(&mut self, first: Block) -> Result<()> {
        let mut next = Some(first);
        while let Some(block) = next {
            next = self.place(block)?;
        }
        Ok(())
    }

    /// Returns the block that follows it at the same depth, if its branch leads straight there.
    fn place(&mut self, block: Block) -> Result<Option<Block>> {
        let plan = self.plan;
        if let Some(id) = self.loops.headed_by(block)
            && self.open_loops.last().is_none_or(|open| open.id != id)
        {
            self.waiting().extend_from_slice(&plan.exits[id]);
            self.place_loop(id)?;
            return Ok(None);
        }
        self.layout.push(block);
        self.waiting().extend_from_slice(&plan.joins[block]);
        match *self.func.succs(block) {
            [] => Ok(None),
            [only] => {
                self.func.erase(self.func.terminator(block));
                self.open = Some(block);
                Ok(self.follow(block, only))
            }
            _ => self.place_selection(block),
        }
    }

    fn is_arm(&self, from: Block, to: Block) -> bool {
        self.plan.is_arm[to] && !self.dom.dominates(to, from)
    }

    /// Takes an edge of the original graph from the open block. Returns its target, if that is to be placed next.
    fn follow(&mut self, from: Block, to: Block) -> Option<Block> {
        if self.is_arm(from, to) {
            self.close(self.plan.entrance(to));
            return Some(to);
        }
        self.set_out(from, to);
        None
    }

    /// Takes an edge from the open block to one that is placed elsewhere: it continues, breaks, or starts to fall.
    fn set_out(&mut self, from: Block, to: Block) {
        let Some(open) = self.open else { return };
        let back_to = if self.dom.dominates(to, from) { self.loops.headed_by(to) } else { None };
        if let Some(&OpenLoop { id, latch, .. }) = self.open_loops.last()
            && back_to == Some(id)
        {
            self.close(latch);
            return;
        }
        self.destinations.set[open] = Some(self.dom.rpo_index(to));
        match self.open_loops.last_mut() {
            Some(innermost) if !self.plan.is_inside(self.loops, innermost.id, to) => {
                innermost.breaks += 1;
                let merge = innermost.merge;
                if let Some(outer) = back_to {
                    self.falling_back[outer] += 1;
                }
                self.close(merge);
            }
            _ => self.falling += 1,
        }
    }

    /// If no other arm falls out, the largest is the merge itself, so that early exits do not nest.
    fn place_selection(&mut self, header: Block) -> Result<Option<Block>> {
        let branch = self.func.terminator(header);
        let merge = self.func.new_block();
        self.constructs.push(Construct { header, merge, latch: None });
        let mut targets = self.func.succs(header).to_vec();
        targets.sort_by_key(|&to| if self.is_arm(header, to) { self.plan.sizes[to] } else { 0 });
        let largest = targets.pop().expect("a selection has targets");
        let mut arms = FxHashMap::default();
        let mut reaches_merge = false;
        for to in targets {
            arms.insert(to, self.place_arm(header, to)?);
            reaches_merge |= self.open.is_some();
            self.close(merge);
        }
        if reaches_merge {
            arms.insert(largest, self.place_arm(header, largest)?);
            self.close(merge);
        } else {
            arms.insert(largest, merge);
        }
        self.retarget(branch, &arms);
        self.begin(merge);
        Ok(if reaches_merge { None } else { self.follow(header, largest) })
    }

    /// Returns the arm's first block.
    fn place_arm(&mut self, header: Block, to: Block) -> Result<Block> {
        if self.is_arm(header, to) && !self.put_off(to) {
            self.sequence(to, self.host())?;
            return Ok(self.plan.entrance(to));
        }
        let edge = self.func.new_block();
        self.begin(edge);
        self.set_out(header, to);
        Ok(edge)
    }

    fn retarget(&mut self, branch: Inst, arms: &FxHashMap<Block, Block>) {
        for operand in self.func[branch].args_mut() {
            if let Operand::Block(to) = operand {
                *to = arms[to];
            }
        }
    }

    fn place_loop(&mut self, id: Loop) -> Result<()> {
        let first = self.loops[id].header;
        let header = self.plan.entrance(first);
        let latch = self.func.new_block();
        let merge = self.func.new_block();
        let passing = self.falling;
        self.constructs.push(Construct { header, merge, latch: Some(latch) });
        self.begin(header);
        self.close(first);
        self.open_loops.push(OpenLoop { id, latch, merge, breaks: 0 });
        self.sequence(first, self.sequences.len())?;

        self.falling -= self.falling_back[id];
        let some_leave = self.falling > passing;
        if !some_leave {
            self.close(latch);
        } else if self.falling_back[id] > 0 && self.open.is_some() {
            self.guard(first, latch, merge);
        } else {
            self.close(merge);
        }
        self.falling += self.open_loops.pop().map_or(0, |open| open.breaks);
        self.begin(latch);
        self.close(header);
        self.begin(merge);
        if self.falling == passing {
            self.open = None;
            self.end(merge, G::Unreachable, &[]);
        }
        Ok(())
    }
}
