//! Computes values where they are needed, in functions that would otherwise run out of registers.
//!
//! An optimiser that knows no registers computes a value once, as early as it can. Here a value that is live through
//! a crowded block moves to the blocks that use it:
//!
//! - a cheap one is computed again in each, if its one operand serves other values too;
//! - a load that ends a block goes to the one successor that needs it.
//!
//! The other way round, narrow values are packed in the block that computes them.
//!
//! Works on generic MIR in SSA form, legalized or not, and leaves the CFG alone. One walk, from users to their operands.

use comber_mir::analysis::{DomTree, Loops, users};
use comber_mir::{Block, Effects, Flow, Function, G, Inst, Lists, Operand, Position, Table, VReg};
use smallvec::SmallVec;

use super::pressure::block_pressures;
use super::speculation::speculation_cost;

/// An operand must have this many users for its life to be lengthened.
const FEWEST_SHARERS: usize = 4;

/// `budget` is in 32-bit registers.
pub fn sink_to_users(func: &mut Function, budget: u32) {
    if func.layout().len() == 1 || func.inst_count() < 2 * budget as usize {
        return;
    }
    let loops = Loops::new(func, Flow::Wave, &DomTree::new(func, Flow::Wave));
    let pressures = block_pressures(func, &loops);
    let mut crowded = vec![0];
    for &block in loops.order() {
        crowded.push(crowded[crowded.len() - 1] + u32::from(pressures[block] > budget.into()));
    }
    if crowded.last() == Some(&0) {
        return;
    }
    let mut last_phis = func.block_table(None);
    func.layout().iter().for_each(|&block| last_phis[block] = func.phis(block).last());
    let mut sinker =
        Sinker { last_phis, users: users(func), is_pinned: func.vreg_table(false), func, loops: &loops, crowded };
    for &block in loops.order().iter().rev() {
        let (mut next, mut is_memory_final) = (sinker.func.last(block), true);
        while let Some(inst) = next {
            next = sinker.func.prev(inst);
            match sinker.func[inst].generic_effects() {
                _ if sinker.func[inst].opcode == G::Pack && sinker.pack_early(inst) => {}
                effects if effects.is_empty() => sinker.recompute(inst),
                Effects::LOAD if is_memory_final => sinker.move_to_users(inst),
                effects => is_memory_final &= !effects.intersects(Effects::STORE | Effects::SIDE_EFFECT),
            }
        }
    }
}

struct Sinker<'s, 'a> {
    func: &'s mut Function<'a>,
    loops: &'s Loops,
    /// In the order of the original code. The copies that this pass makes are not among them.
    users: Lists<VReg, Inst>,
    /// The values that those copies use.
    is_pinned: Table<VReg, bool>,
    last_phis: Table<Block, Option<Inst>>,
    /// How many crowded blocks come before each place in the loops' order.
    crowded: Vec<u32>,
}

impl Sinker<'_, '_> {
    fn top_of(&self, block: Block) -> Position {
        self.last_phis[block].map_or(self.func.start(block), |phi| self.func.after(phi))
    }

    fn is_crowded_between(&self, home: Block, user: Block) -> bool {
        let [from, to] = [home, user].map(|block| self.loops.place(block) as usize);
        self.crowded[from] < self.crowded[to + 1]
    }

    /// Gives each other block that uses a cheap value its own copy.
    fn recompute(&mut self, inst: Inst) {
        let (func, data) = (&*self.func, &self.func[inst]);
        let (home, mut variables) = (data.block(), data.uses().filter(|&reg| func.constant_of(reg).is_none()));
        let Some(operand) = variables.next().filter(|_| variables.next().is_none()) else { return };
        drop(variables);
        let is_cheap = data.defs().len() == 1 && speculation_cost(func, data) == Some(1);
        if self.users[operand].len() < FEWEST_SHARERS || !is_cheap {
            return self.follow_users(inst);
        }
        let (result, mut copies) = (data.result(), SmallVec::<[(Block, VReg); 4]>::new());
        for &user in &self.users[result] {
            // What leaves a loop would have to keep its operand from the last iteration instead.
            let is_distant = |block: Block| {
                block != home
                    && self.is_crowded_between(home, block)
                    && self.loops.innermost(home).is_none_or(|id| self.loops.contains(id, block))
            };
            let block = self.func[user].block();
            if self.func[user].is_phi() || !is_distant(block) {
                continue;
            }
            if copies.last().is_none_or(|&(last, _)| last != block) {
                let copy = self.func.new_vreg(self.func.ty(result));
                let mut operands = SmallVec::<[Operand; 4]>::from_slice(self.func[inst].operands());
                operands[0] = Operand::def(copy);
                let at = self.top_of(block);
                let made = self.func.insert(at, self.func[inst].opcode, &operands, self.func[inst].loc);
                (self.func[made].flags, self.is_pinned[operand]) = (self.func[inst].flags, true);
                copies.push((block, copy));
            }
            self.func[user].map_uses(|reg| if reg == result { copies[copies.len() - 1].1 } else { reg });
        }
    }

    /// Returns whether the instruction has moved to its operands, which nothing else uses.
    fn pack_early(&mut self, inst: Inst) -> bool {
        let (func, block) = (&*self.func, self.func[inst].block());
        let home_of = |reg: VReg| Some(func[func.def_inst(reg).filter(|_| self.users[reg].len() == 1)?].block());
        let Some(home) = func[inst].uses().next().and_then(home_of).filter(|&home| home != block) else { return false };
        let pays = func[inst].uses().count() > 1
            && func[inst].uses().all(|reg| home_of(reg) == Some(home))
            && self.loops.innermost(home) == self.loops.innermost(block)
            && self.is_crowded_between(home, block);
        if pays {
            self.func.move_to(inst, Position::Before(self.func.terminator(home)));
        }
        pays
    }

    /// The successor that only this block leads to, if all users of an instruction are there.
    fn sole_destination(&self, inst: Inst) -> Option<Block> {
        let (func, home) = (&*self.func, self.func[inst].block());
        let [result] = func[inst].defs() else { return None };
        let users = &self.users[result.vreg().filter(|&result| !self.is_pinned[result])?];
        let block = func[*users.first()?].block();
        let is_only_user = || users.iter().all(|&user| func[user].block() == block && !func[user].is_phi());
        let is_same_loop = self.loops.innermost(block) == self.loops.innermost(home);
        (func.preds(block) == [home] && is_same_loop && self.is_crowded_between(home, block) && is_only_user())
            .then_some(block)
    }

    /// A part of a value costs nothing, and moves so that the value can.
    fn follow_users(&mut self, inst: Inst) {
        if matches!(self.func[inst].generic(), Some(G::Extract | G::Bitcast)) {
            self.move_to_users(inst);
        }
    }

    fn move_to_users(&mut self, inst: Inst) {
        if let Some(block) = self.sole_destination(inst) {
            self.func.move_to(inst, self.top_of(block));
        }
    }
}
