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
//! Works on generic MIR in SSA form, legalized or not, and leaves the CFG alone. It makes one walk, from users to their
//! operands.

use comber_mir::analysis::{Loops, users_in};
use comber_mir::{
    Block, Effects, Flow, Function, G, Inst, InstData, List, ListsIn, Operand, Position, Scratch, TableIn, VReg,
};

use super::clone::Template;
use super::pressure::Pressures;
use super::speculation::speculation_cost;

/// An operand must have this many users for its life to be lengthened.
const FEWEST_SHARERS: usize = 4;
/// A function with fewer instructions than this for each register of the budget is taken to fit.
const FEWEST_INSTS_PER_REGISTER: usize = 2;

/// Shortens the lives that cross blocks where more than `budget` 32-bit registers are live.
pub fn sink_to_users(func: &mut Function, budget: u32) {
    sink_to_users_in(func, budget, &Scratch::new());
}

/// As [`sink_to_users`], in a scratch.
pub fn sink_to_users_in(func: &mut Function, budget: u32, scratch: &Scratch) {
    if func.layout().len() == 1 || func.inst_count() < FEWEST_INSTS_PER_REGISTER * budget as usize {
        return;
    }
    let loops = func.loops(Flow::Wave);
    let crowded_before = count_crowded_blocks(func, &loops, budget, scratch);
    if crowded_before.last() == Some(&0) {
        return;
    }
    let mut last_phis = scratch.block_table(func, None);
    for &block in func.layout() {
        last_phis[block] = func.phis(block).last();
    }
    let is_pinned = scratch.vreg_table(func, false);
    let mut sinker =
        Sinker { users: users_in(func, scratch), func, loops: &loops, is_pinned, last_phis, crowded_before };
    for &block in loops.order().iter().rev() {
        sinker.sink_from(block);
    }
}

/// How many blocks over the budget come before each place in the loops' order, and before its end.
fn count_crowded_blocks<'s>(func: &Function, loops: &Loops, budget: u32, scratch: &'s Scratch) -> List<'s, u32> {
    let pressures = Pressures::new(func, loops, 0, scratch).peaks;
    let mut count = 0;
    let mut counts = scratch.list_for(loops.order().len() + 1);
    counts.push(count);
    for &block in loops.order() {
        if pressures[block] > budget.into() {
            count += 1;
        }
        counts.push(count);
    }
    counts
}

struct Sinker<'s, 'a> {
    func: &'s mut Function<'a>,
    loops: &'s Loops,
    /// The users of each value, in the order of the original code. The copies that this pass makes are not among them.
    users: ListsIn<'s, VReg, Inst>,
    /// Whether a copy that this pass made uses the value, which must then stay where it is.
    is_pinned: TableIn<'s, VReg, bool>,
    last_phis: TableIn<'s, Block, Option<Inst>>,
    /// See [`count_crowded_blocks`].
    crowded_before: List<'s, u32>,
}

impl Sinker<'_, '_> {
    fn sink_from(&mut self, block: Block) {
        let mut is_write_below = false;
        let mut next = self.func.last(block);
        while let Some(inst) = next {
            next = self.func.prev(inst);
            let effects = self.func[inst].generic_effects();
            if let Some(home) = self.earlier_home_of_pack(inst) {
                self.func.move_to(inst, Position::Before(self.func.terminator(home)));
            } else if effects.is_empty() {
                self.sink_computation(inst);
            } else if effects == Effects::LOAD && !is_write_below {
                self.move_to_users(inst);
            } else if effects.intersects(Effects::STORE | Effects::SIDE_EFFECT) {
                is_write_below = true;
            }
        }
    }

    fn top_of(&self, block: Block) -> Position {
        self.last_phis[block].map_or(self.func.start(block), |phi| self.func.after(phi))
    }

    fn is_crowded_between(&self, home: Block, user: Block) -> bool {
        let from = self.loops.place(home) as usize;
        let to = self.loops.place(user) as usize;
        self.crowded_before[from] < self.crowded_before[to + 1]
    }

    fn is_same_loop(&self, block: Block, other: Block) -> bool {
        self.loops.innermost(block) == self.loops.innermost(other)
    }

    fn sink_computation(&mut self, inst: Inst) {
        let data = &self.func[inst];
        let Some(operand) = only_variable_operand(self.func, data) else { return };
        let is_cheap = data.defs().len() == 1 && speculation_cost(self.func, data) == Some(1);
        if is_cheap && self.users[operand].len() >= FEWEST_SHARERS {
            self.recompute(inst, operand);
        } else if matches!(data.generic(), Some(G::Extract | G::Bitcast)) {
            // A part of a value costs nothing, and moves so that the value can.
            self.move_to_users(inst);
        }
    }

    /// Whether a value of `home` is better computed again in `block`.
    fn is_distant(&self, home: Block, block: Block) -> bool {
        // What leaves a loop would have to keep its operand from the last iteration instead.
        let stays_in_loop = self.loops.innermost(home).is_none_or(|id| self.loops.contains(id, block));
        block != home && stays_in_loop && self.is_crowded_between(home, block)
    }

    /// Gives each distant block that uses a value its own copy. `operand` is what the value is computed from.
    fn recompute(&mut self, inst: Inst, operand: VReg) {
        let home = self.func[inst].block();
        let result = self.func[inst].result();
        let mut latest_copy: Option<Inst> = None;
        for &user in &self.users[result] {
            let block = self.func[user].block();
            if self.func[user].is_phi() || !self.is_distant(home, block) {
                continue;
            }
            let copy = match latest_copy {
                Some(copy) if self.func[copy].block() == block => copy,
                _ => {
                    let at = self.top_of(block);
                    copy_to(self.func, inst, at)
                }
            };
            latest_copy = Some(copy);
            self.is_pinned[operand] = true;
            let value = self.func[copy].result();
            self.func[user].map_uses(|reg| if reg == result { value } else { reg });
        }
    }

    /// The block that defines a value with only one use.
    fn home_if_used_once(&self, reg: VReg) -> Option<Block> {
        if self.users[reg].len() != 1 {
            return None;
        }
        Some(self.func[self.func.def_inst(reg)?].block())
    }

    /// If this is a `Pack` that should move up to its operands, which nothing else uses, the block that has them.
    fn earlier_home_of_pack(&self, inst: Inst) -> Option<Block> {
        let data = &self.func[inst];
        if data.opcode != G::Pack || data.uses().count() < 2 {
            return None;
        }
        let home = self.home_if_used_once(data.arg(0))?;
        let block = data.block();
        let pays = home != block
            && data.uses().all(|reg| self.home_if_used_once(reg) == Some(home))
            && self.is_same_loop(home, block)
            && self.is_crowded_between(home, block);
        if pays { Some(home) } else { None }
    }

    /// Moves an instruction to the successor that only its block leads to, if all its users are there.
    fn move_to_users(&mut self, inst: Inst) {
        let func = &*self.func;
        if func[inst].defs().len() != 1 || self.is_pinned[func[inst].result()] {
            return;
        }
        let users = &self.users[func[inst].result()];
        let Some(&first_user) = users.first() else { return };
        let home = func[inst].block();
        let block = func[first_user].block();
        if func.preds(block) == [home]
            && self.is_same_loop(home, block)
            && self.is_crowded_between(home, block)
            && users.iter().all(|&user| func[user].block() == block && !func[user].is_phi())
        {
            self.func.move_to(inst, self.top_of(block));
        }
    }
}

fn only_variable_operand(func: &Function, data: &InstData) -> Option<VReg> {
    let mut variables = data.uses().filter(|&reg| func.constant_of(reg).is_none());
    let first = variables.next();
    if variables.next().is_some() { None } else { first }
}

/// Copies an instruction that has one result, and gives the copy a new one.
fn copy_to(func: &mut Function, inst: Inst, at: Position) -> Inst {
    let mut template = Template::of(&func[inst]);
    let ty = func.ty(func[inst].result());
    template.operands[0] = Operand::def(func.new_vreg(ty));
    template.insert(func, at)
}
