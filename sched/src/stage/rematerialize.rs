//! The rematerialisation stage: computes cheap values again where they are used, instead of keeping them live.
//!
//! It looks at the block with the worst pressure. A value that is live into it is a candidate if one cheap instruction
//! makes it from registers that are live there anyway, or from one that other candidates share: the many addresses
//! that are hoisted out of a loop and differ by constants. It proposes the cheapest that would gain a step of
//! occupancy or save spills. Needs SSA form, and otherwise proposes nothing.

use std::cmp::Reverse;
use std::sync::Arc;

use comber_mir::analysis::Loops;
use comber_mir::{
    Block, Effects, Flow, Function, Inst, List, ListsIn, Operand, Position, Properties, Reg, RegOperand, Scratch,
    Table, TableIn, VReg,
};
use petgraph::graph::NodeIndex;
use smallvec::SmallVec;

use crate::dag::UNITS_PER_WORD;
use crate::{Edits, Pressure, Region, Rewrite, Schedule, Spills, Target};

/// Fewer values than this are not worth a new graph, unless they end the spilling.
const FEWEST_WORTHWHILE: usize = 4;

/// A [`Rewrite`] that computes cheap values again where they are used. It makes one proposal.
pub struct Rematerialize {
    /// Whether removing only some of the spills will do.
    accepts_spills: bool,
    has_proposed: bool,
}

impl Rematerialize {
    /// Proposes only what would gain a step of occupancy, or end all spilling.
    pub fn to_fit() -> Self {
        Rematerialize { accepts_spills: false, has_proposed: false }
    }

    /// Proposes only for a function that spills, whatever lessens that.
    pub fn to_spill_less() -> Self {
        Rematerialize { accepts_spills: true, has_proposed: false }
    }
}

#[derive(Clone, Copy)]
struct Candidate {
    reg: VReg,
    def: Inst,
    /// Its one operand that is not live into the block.
    needs: Option<VReg>,
    /// How often its copies would run.
    cost: u64,
}

impl Rewrite for Rematerialize {
    fn name(&self) -> &'static str {
        "rematerialise"
    }

    fn propose(&mut self, schedule: &Schedule, func: &mut Edits) {
        if self.has_proposed || !func.properties.contains(Properties::SSA) {
            return;
        }
        self.has_proposed = true;
        let Some(goal) = self.goal(schedule) else { return };
        let Some(worst) = worst_region(schedule, goal) else { return };
        if worst.block == func.entry() {
            return;
        }
        let mut excess = worst.pressure.excess_over(goal);
        // A value that is computed again needs a register for a moment.
        for count in excess.0.iter_mut().filter(|count| **count > 0) {
            *count += 1;
        }

        let is_cheap = |def: &&NodeIndex| schedule.target.is_rematerializable(&func[schedule.dag[**def].inst]);
        let words_needed = if self.accepts_spills { FEWEST_WORTHWHILE } else { excess.total() as usize };
        if schedule.dag.crossing_defs.iter().filter(is_cheap).take(words_needed).count() < words_needed {
            return;
        }
        let survey = Survey::new(func, schedule, func.scratch());
        let chosen = survey.choose(func, survey.candidates(func, worst.block), &mut excess);
        let helps_enough = self.accepts_spills && chosen.len() >= FEWEST_WORTHWHILE;
        if helps_enough || excess.fits(Pressure::ZERO) {
            for candidate in &chosen {
                survey.rematerialize(func, candidate);
            }
        }
    }
}

impl Rematerialize {
    /// The pressure to get down to, if there is anything to gain.
    fn goal(&self, schedule: &Schedule) -> Option<Pressure> {
        let target = schedule.target;
        let peak = schedule.peak();
        if target.spills(peak) != Spills::default() {
            return Some(target.budget(schedule.occupancy, peak));
        }
        let could_have_more_waves = schedule.occupancy < target.occupancy(Pressure::ZERO);
        if could_have_more_waves && !self.accepts_spills {
            Some(target.budget(schedule.occupancy + 1, peak))
        } else {
            None
        }
    }
}

/// The region that exceeds `goal` by the most, if any does.
fn worst_region<'s>(schedule: &'s Schedule, goal: Pressure) -> Option<&'s Region> {
    let exceeding = schedule.regions.iter().filter(|region| !region.pressure.fits(goal));
    exceeding.max_by_key(|region| region.pressure.excess_over(goal).total())
}

/// Where a register is defined and used.
#[derive(Clone, Copy, Default)]
struct Reach {
    home: Option<Block>,
    /// The last block in [`Loops::order`] that uses it, apart from its home.
    last_use: Option<u32>,
    is_used_at_home: bool,
}

/// What is known of the function before any value moves.
struct Survey<'s> {
    target: &'s dyn Target,
    scratch: &'s Scratch,
    reaches: TableIn<'s, VReg, Reach>,
    /// The registers that are used outside their home.
    crossing: List<'s, VReg>,
    /// The users of each register outside its home, in layout order.
    distant_users: ListsIn<'s, VReg, Inst>,
    loops: Arc<Loops>,
    frequencies: Table<Block, u64>,
}

impl<'s> Survey<'s> {
    fn new(func: &Function, schedule: &Schedule<'s>, scratch: &'s Scratch) -> Self {
        let mut survey = Survey {
            target: schedule.target,
            scratch,
            reaches: scratch.vreg_table(func, Reach::default()),
            crossing: scratch.list(),
            distant_users: ListsIn::group_in(&[], scratch),
            loops: func.loops(Flow::Wave),
            frequencies: schedule.block_frequencies(func),
        };
        let mut distant_users = scratch.list_for(func.inst_count());
        for (inst, data) in func.layout().iter().flat_map(|&block| func.entries(block)) {
            let mut note = |reg: VReg, used_in: Block| {
                if survey.note_use(func, reg, data.block(), used_in) {
                    distant_users.push((reg, inst));
                }
            };
            if data.is_phi() {
                for (value, pred) in data.incoming() {
                    if let Some(reg) = value.vreg() {
                        note(reg, pred);
                    }
                }
            } else {
                for reg in data.uses() {
                    note(reg, data.block());
                }
            }
        }
        Survey { distant_users: ListsIn::group_in(&distant_users, scratch), ..survey }
    }

    /// Returns whether the user's `block` is not the register's home. A phi needs its value in another, `used_in`.
    #[inline(always)]
    fn note_use(&mut self, func: &Function, reg: VReg, block: Block, used_in: Block) -> bool {
        let reach = &mut self.reaches[reg];
        if reach.home.is_none() {
            reach.home = func.def_inst(reg).map(|def| func[def].block());
        }
        if reach.home != Some(used_in) {
            if reach.last_use.is_none() {
                self.crossing.push(reg);
            }
            reach.last_use = reach.last_use.max(Some(self.loops.place(used_in)));
        }
        reach.is_used_at_home |= reach.home == Some(block);
        reach.home != Some(block)
    }

    /// Whether a register is defined before a block, and used in it, after it or in a loop around it.
    ///
    /// That is more than is live only where the use is on another branch. Then the trial shows that nothing is gained.
    fn is_live_into(&self, block: Block, reg: VReg) -> bool {
        let Reach { home: Some(home), last_use: Some(last_use), .. } = self.reaches[reg] else { return false };
        let outermost = self.loops.left_between(block, home).last();
        let start = outermost.map_or(block, |id| self.loops[id].header);
        self.loops.place(home) < self.loops.place(block) && self.loops.place(start) <= last_use
    }

    fn size(&self, func: &Function, reg: VReg) -> Pressure {
        let mut size = Pressure::ZERO;
        if let Some(class) = func.class(reg).map(|class| self.target.machine().class_info(class)) {
            size[class.bank.into()] = u32::from(class.units).div_ceil(UNITS_PER_WORD) as i32;
        }
        size
    }

    /// The users of a register in each block but the one that defines it.
    fn runs_of_users(&self, func: &Function, reg: VReg) -> impl Iterator<Item = &[Inst]> {
        self.distant_users[reg].chunk_by(|&left, &right| func[left].block() == func[right].block())
    }

    /// Whether a value from `home` can be computed just before `user` instead.
    fn can_feed(&self, func: &Function, home: Block, user: Inst) -> bool {
        // Another lane's value may not be computed there.
        let effects = self.target.machine().effects(&func[user]);
        if effects.intersects(Effects::CONVERGENT | Effects::TERMINATOR) || func[user].is_phi() {
            return false;
        }
        // The operands change once their loop is left.
        self.loops.innermost(home).is_none_or(|id| self.loops.contains(id, func[user].block()))
    }

    fn candidates(&self, func: &Function, block: Block) -> List<'s, Candidate> {
        self.scratch.collect(self.crossing.iter().filter_map(|&reg| self.candidate(func, reg, block)))
    }

    fn candidate(&self, func: &Function, reg: VReg, block: Block) -> Option<Candidate> {
        let def = func.def_inst(reg)?;
        if !self.is_live_into(block, reg) || !self.target.is_rematerializable(&func[def]) {
            return None;
        }
        let mut missing = func[def].uses().filter(|&operand| !self.is_live_into(block, operand));
        let needs = missing.next();
        if func[def].defs().len() != 1 || missing.next().is_some() {
            return None;
        }
        let home = func[def].block();
        let mut cost = 0;
        for run in self.runs_of_users(func, reg) {
            if !run.iter().all(|&user| self.can_feed(func, home, user)) {
                return None;
            }
            cost += self.frequencies[func[run[0]].block()];
        }
        Some(Candidate { reg, def, needs, cost })
    }

    /// Takes the cheapest candidates until they have removed `excess`. None is an operand of another.
    fn choose(&self, func: &Function, candidates: List<Candidate>, excess: &mut Pressure) -> List<'s, Candidate> {
        let mut chosen = self.scratch.list_for(candidates.len());
        let mut results = self.scratch.set(candidates.len());
        let mut operands = self.scratch.set(candidates.len());
        for candidate in best_first(&candidates, self.scratch) {
            let def = &func[candidate.def];
            let size = self.size(func, candidate.reg);
            let Some(bank) = (0..Pressure::BANKS).find(|&bank| size[bank] > 0 && excess[bank] > 0) else { continue };
            if operands.contains(&candidate.reg) || def.uses().any(|operand| results.contains(&operand)) {
                continue;
            }
            *excess -= size;
            // The first candidate that needs an operand makes it live.
            if let Some(operand) = candidate.needs
                && !operands.contains(&operand)
            {
                excess[bank] += self.size(func, operand)[bank];
            }
            results.insert(candidate.reg);
            operands.extend(def.uses());
            chosen.push(candidate);
        }
        chosen
    }

    /// Gives each block that uses a value its own definition. The original moves if its own block has no use for it.
    fn rematerialize(&self, func: &mut Edits, candidate: &Candidate) {
        let Candidate { reg, def, .. } = *candidate;
        let Some(class) = func.class(reg) else { return };
        let mut runs = self.scratch.collect(self.runs_of_users(func, reg));
        if !self.reaches[reg].is_used_at_home
            && let Some(last) = runs.pop()
        {
            func.move_to(def, Position::Before(last[0]));
        }
        for run in runs {
            let copy = func.new_vreg(class);
            let operands = func[def].operands().iter().map(|&operand| renamed(operand, reg, copy).unwrap_or(operand));
            let operands: SmallVec<[Operand; 8]> = operands.collect();
            func.insert(Position::Before(run[0]), func[def].opcode, &operands, def);
            for &user in run {
                for index in 0..func[user].operands().len() {
                    if let Some(operand) = renamed(func[user].operands()[index], reg, copy) {
                        func.set_operand(user, index, operand);
                    }
                }
            }
        }
    }
}

/// The candidates that free a register, by cost and then by how many share the operand that they need.
fn best_first(candidates: &[Candidate], scratch: &Scratch) -> impl Iterator<Item = Candidate> {
    let mut sharers = scratch.map(candidates.len());
    for operand in candidates.iter().filter_map(|candidate| candidate.needs) {
        *sharers.entry(operand).or_insert(0) += 1;
    }
    let mut ranked = scratch.list_for(candidates.len());
    for (index, candidate) in candidates.iter().enumerate() {
        let sharing = candidate.needs.map_or(u32::MAX, |operand| sharers[&operand]);
        if sharing > 1 {
            ranked.push((candidate.cost, Reverse(sharing), index));
        }
    }
    ranked.sort_unstable();
    ranked.into_iter().map(|(_, _, index)| candidates[index])
}

/// The operand with `new` for its register, if that is `old`.
fn renamed(operand: Operand, old: VReg, new: VReg) -> Option<Operand> {
    let reg = operand.reg().filter(|reg| reg.vreg() == Some(old))?;
    Some(Operand::Reg(RegOperand { reg: Reg::Virtual(new), ..reg }))
}
