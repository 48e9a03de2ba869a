//! Turns a reducible graph into nested selections and loops, for targets whose control flow must be structured.
//!
//! Blocks are laid out along the dominator tree, and none is copied. A block with one way in goes inside the branch
//! that leads to it. A *join* comes after the construct of its dominator, and what a loop leads to comes after the
//! loop. An edge to such a block notes its number in a variable and falls out of the constructs between; where edges to
//! other blocks fall past as well, a guard tests the number. An edge may also continue or break the innermost loop at
//! once.
//!
//! Needs generic SSA form and keeps it, with copies. Linear, apart from the new phis. A merge block that nothing
//! reaches stays in the layout.

use comber_mir::analysis::{DomTree, Loop, Loops};
use comber_mir::{
    Block, Builder, Error, Flow, Function, G, Inst, IntPredicate, Lists, Loc, Operand, Position, Result, Table, Type,
    VReg,
};

use crate::opt::variables::{Variable, Variables};

/// The blocks from `header` up to `merge` in the layout. Control leaves them only for `merge`, for the merge or the
/// latch of the innermost loop, or by returning.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Construct {
    pub header: Block,
    pub merge: Block,
    /// For a loop: the one block that goes back to the header.
    pub latch: Option<Block>,
}

/// Refuses a function whose constructs would nest more than `max_depth` deep.
pub fn nest_control_flow(func: &mut Function, max_depth: u32) -> Result<Vec<Construct>> {
    let dom = DomTree::new(func, Flow::Wave);
    let loops = Loops::new(func, Flow::Wave, &dom);
    let plan = Plan::new(func, &dom, &loops);
    let (entry, destinations, guards) = (func.entry(), func.block_table(None), func.block_table(None));
    let mut nester = Nester {
        func,
        dom: &dom,
        loops: &loops,
        plan: &plan,
        layout: Vec::new(),
        constructs: Vec::new(),
        open: None,
        falling: 0,
        open_loops: Vec::new(),
        falling_back: Table::new(0),
        destinations,
        guards,
        depth_left: max_depth + 1,
    };
    nester.sequence(entry)?;
    let Nester { layout, constructs, destinations, guards, .. } = nester;
    func.set_layout(layout);
    func.recompute_edges();
    restore_ssa(func, &destinations, &guards);
    Ok(constructs)
}

/// Where each block goes.
struct Plan {
    /// The edges into a block that are no back edges.
    arrivals: Table<Block, u32>,
    /// Whether it goes inside the branch that leads to it.
    is_arm: Table<Block, bool>,
    joins: Lists<Block, Block>,
    exits: Lists<Loop, Block>,
    /// What to branch to instead of a block: for a loop's header, the new one before it.
    entrances: Table<Block, Option<Block>>,
    /// How many blocks it dominates.
    sizes: Table<Block, u32>,
}

impl Plan {
    fn new(func: &mut Function, dom: &DomTree, loops: &Loops) -> Plan {
        let (mut arrivals, mut is_arm, mut sizes) = (func.block_table(0), func.block_table(false), func.block_table(1));
        let (mut joins, mut exits, mut entrances) = (Vec::new(), Vec::new(), func.block_table(None));
        for &block in dom.rpo().iter().rev() {
            let Some(parent) = dom.idom(block) else { continue };
            sizes[parent] += sizes[block];
            arrivals[block] = func.preds(block).iter().filter(|&&pred| !dom.dominates(block, pred)).count() as u32;
            entrances[block] = loops.headed_by(block).map(|_| func.new_block());
            match loops.enclosing(parent).take_while(|&id| !loops.contains(id, block)).last() {
                Some(left) => exits.push((left, block)),
                None if arrivals[block] > 1 => joins.push((parent, block)),
                None => is_arm[block] = true,
            }
        }
        // The lists are in postorder, as a stack wants them.
        Plan { arrivals, is_arm, joins: Lists::group(&joins), exits: Lists::group(&exits), entrances, sizes }
    }

    fn entrance(&self, block: Block) -> Block {
        self.entrances[block].unwrap_or(block)
    }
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
    layout: Vec<Block>,
    constructs: Vec<Construct>,
    /// The block without a terminator in which the falling edges have arrived, if any can.
    open: Option<Block>,
    /// The edges that have set out and not yet reached their blocks.
    falling: u32,
    open_loops: Vec<OpenLoop>,
    /// Those of them that go back to each loop's header, from a loop within it.
    falling_back: Table<Loop, u32>,
    /// The number that a block leaves in the variable, and the number that its branch tests for.
    destinations: Table<Block, Option<u32>>,
    guards: Table<Block, Option<u32>>,
    depth_left: u32,
}

impl Nester<'_, '_> {
    fn end(&mut self, block: Block, opcode: G, operands: &[Operand]) {
        self.func.insert(Position::End(block), opcode, operands, Loc::NONE);
    }

    /// Leads the open block, if there is one, to `target`. Returns whether there was.
    fn close(&mut self, target: Block) -> bool {
        self.open.take().inspect(|&open| self.end(open, G::Br, &[target.into()])).is_some()
    }

    fn begin(&mut self, block: Block, is_reachable: bool) {
        self.layout.push(block);
        match is_reachable {
            true => self.open = Some(block),
            false => self.end(block, G::Unreachable, &[]),
        }
    }

    /// Ends a block by asking whether the falling edge is one to `wanted`.
    fn guard(&mut self, block: Block, wanted: Block, targets: [Block; 2]) {
        let unknown = self.func.undef(Type::I1);
        self.end(block, G::CondBr, &[unknown.into(), targets[0].into(), targets[1].into()]);
        self.guards[block] = Some(self.dom.rpo_index(wanted));
    }

    /// Places a block, which a branch already leads to, and all that it dominates within its loop.
    fn sequence(&mut self, first: Block) -> Result<()> {
        let too_deep = || {
            Error::unsupported(self.func[self.func.terminator(first)].loc, "control flow that is nested this deeply")
        };
        self.depth_left = self.depth_left.checked_sub(1).ok_or_else(too_deep)?;
        let (outer, mut waiting, mut next) = (self.falling, Vec::new(), Some(first));
        loop {
            while let Some(block) = next {
                next = self.place(block, &mut waiting)?;
            }
            let Some(join) = waiting.pop() else { break };
            self.falling -= self.plan.arrivals[join];
            if self.falling == outer {
                self.close(self.plan.entrance(join));
                next = Some(join);
                continue;
            }
            let (header, merge) = (self.open.take().expect("edges fall to the join"), self.func.new_block());
            self.guard(header, join, [self.plan.entrance(join), merge]);
            self.constructs.push(Construct { header, merge, latch: None });
            self.sequence(join)?;
            self.close(merge);
            self.begin(merge, true);
        }
        self.depth_left += 1;
        Ok(())
    }

    /// Returns the block that follows it at the same depth, if its branch leads straight there.
    fn place(&mut self, block: Block, waiting: &mut Vec<Block>) -> Result<Option<Block>> {
        if let Some(id) =
            self.loops.headed_by(block).filter(|&id| self.open_loops.last().is_none_or(|open| open.id != id))
        {
            waiting.extend_from_slice(&self.plan.exits[id]);
            return self.place_loop(id).map(|()| None);
        }
        self.layout.push(block);
        waiting.extend_from_slice(&self.plan.joins[block]);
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
        let back_to = self.loops.headed_by(to).filter(|_| self.dom.dominates(to, from));
        let (open, number) = (self.open?, Some(self.dom.rpo_index(to)));
        match self.open_loops.last_mut() {
            Some(&mut OpenLoop { id, latch, .. }) if back_to == Some(id) => _ = self.close(latch),
            Some(OpenLoop { id, merge, breaks, .. }) if !self.loops.contains(*id, to) => {
                *breaks += 1;
                back_to.inspect(|&outer| self.falling_back[outer] += 1);
                let merge = *merge;
                self.destinations[open] = number;
                self.close(merge);
            }
            _ => (self.destinations[open], self.falling) = (number, self.falling + 1),
        }
        None
    }

    /// If no other arm falls out, the largest is the merge itself, so that early exits do not nest.
    fn place_selection(&mut self, header: Block) -> Result<Option<Block>> {
        let (branch, merge) = (self.func.terminator(header), self.func.new_block());
        self.constructs.push(Construct { header, merge, latch: None });
        let mut targets = self.func.succs(header).to_vec();
        targets.sort_by_key(|&to| if self.is_arm(header, to) { self.plan.sizes[to] } else { 0 });
        let (mut arms, mut is_reached) = (rustc_hash::FxHashMap::default(), false);
        for (index, &to) in targets.iter().enumerate() {
            if index + 1 == targets.len() && !is_reached {
                arms.insert(to, merge);
                self.retarget(branch, &arms);
                self.begin(merge, true);
                return Ok(self.follow(header, to));
            }
            if self.is_arm(header, to) {
                arms.insert(to, self.plan.entrance(to));
                self.sequence(to)?;
            } else {
                let edge = self.func.new_block();
                arms.insert(to, edge);
                self.begin(edge, true);
                self.follow(header, to);
            }
            is_reached |= self.close(merge);
        }
        self.retarget(branch, &arms);
        self.begin(merge, true);
        Ok(None)
    }

    fn retarget(&mut self, branch: Inst, arms: &rustc_hash::FxHashMap<Block, Block>) {
        for operand in self.func[branch].args_mut() {
            *operand = operand.block().map_or(*operand, |to| arms[&to].into());
        }
    }

    fn place_loop(&mut self, id: Loop) -> Result<()> {
        let (first, outer) = (self.loops[id].header, self.falling);
        let (header, latch, merge) = (self.plan.entrance(first), self.func.new_block(), self.func.new_block());
        self.constructs.push(Construct { header, merge, latch: Some(latch) });
        self.begin(header, true);
        self.close(first);
        self.open_loops.push(OpenLoop { id, latch, merge, breaks: 0 });
        self.sequence(first)?;
        self.falling -= self.falling_back[id];
        match self.open {
            Some(end) if self.falling > outer && self.falling_back[id] > 0 => {
                self.open = None;
                self.guard(end, first, [latch, merge]);
            }
            _ => _ = self.close(if self.falling > outer { merge } else { latch }),
        }
        self.falling += self.open_loops.pop().map_or(0, |open| open.breaks);
        self.begin(latch, true);
        self.close(header);
        self.begin(merge, self.falling > outer);
        Ok(())
    }
}

/// The old phis, the values that no longer dominate their uses, and the number of the falling edge become variables.
fn restore_ssa(func: &mut Function, destinations: &Table<Block, Option<u32>>, guards: &Table<Block, Option<u32>>) {
    let (dom, mut variables) = (DomTree::new(func, Flow::Wave), Variables::default());
    let destination = variables.add(Type::I32);
    let (mut of_phi, mut of_value) = (func.inst_table(None), func.vreg_table(None::<Variable>));
    let is_hidden = |func: &Function, reg: VReg, block| {
        func.def_inst(reg).is_some_and(|def| !dom.dominates(func[def].block(), block))
    };
    let mut handed_over = Vec::new();
    for inst in func.all_insts() {
        let data = &func[inst];
        of_phi[inst] = data.is_phi().then(|| variables.add(func.ty(data.result())));
        let mut preds = data.blocks().filter(|_| data.is_phi());
        for reg in data.uses() {
            let block = preds.next().unwrap_or(data.block());
            handed_over.extend(of_phi[inst].map(|variable| (block, (variable, reg))));
            if is_hidden(func, reg, block) {
                of_value[reg].get_or_insert_with(|| variables.add(func.ty(reg)));
            }
        }
    }

    let handed_over = Lists::group(&handed_over);
    for block in func.layout().to_vec() {
        let visible = |b: &mut Builder, variables: &mut Variables, reg: VReg| match of_value[reg] {
            Some(variable) if is_hidden(b, reg, block) => variables.read(b, variable),
            _ => reg,
        };
        let mut cursor = func.cursor(block);
        while let Some(inst) = cursor.next(func) {
            let mut b = Builder::before(func, inst);
            if let Some(variable) = of_phi[inst] {
                let (result, value) = (b[inst].defs()[0], variables.read(&mut b, variable));
                b.rewrite(inst, G::Copy, &[result, value.into()]);
            }
            for index in 0..b[inst].args().len() {
                let Some(reg) = b[inst].args()[index].vreg() else { continue };
                b[inst].args_mut()[index] = visible(&mut b, &mut variables, reg).into();
            }
            for result in b[inst].results() {
                of_value[result].inspect(|&variable| variables.write(block, variable, result));
            }
        }
        let end = func.terminator(block);
        let mut b = Builder::before(func, end);
        for &(variable, reg) in &handed_over[block] {
            let value = visible(&mut b, &mut variables, reg);
            variables.write(block, variable, value);
        }
        destinations[block].inspect(|&number| variables.write(block, destination, b.int(Type::I32, number.into())));
        if let Some(number) = guards[block] {
            let found = variables.read(&mut b, destination);
            b[end].args_mut()[0] = b.icmp_imm(IntPredicate::Eq, found, number.into()).into();
        }
    }
    variables.resolve(func, &dom);
}
