//! The rematerialisation stage: computes cheap values again where they are used, instead of keeping them live.
//!
//! It looks at the block with the worst pressure. A value that is live into it is a candidate if one cheap instruction
//! makes it from registers that are live there anyway, or from one that other candidates share: the many addresses
//! that are hoisted out of a loop and differ by constants. It proposes the cheapest that would gain a step of
//! occupancy or save spills. Needs SSA form, and otherwise proposes nothing.

use std::cmp::Reverse;
use std::sync::Arc;

use comber_mir::analysis::{self, Loops};
use comber_mir::{
    Block, Effects, Flow, Function, Inst, LaneMask, Lists, Operand, Position, Properties, Reg, RegOperand, Table, VReg,
};
use smallvec::SmallVec;

use crate::dag::UNITS_PER_WORD;
use crate::{Edits, Pressure, Region, Rewrite, Schedule, Spills, Target};

/// Fewer values than this are not worth a new graph, unless they end the spilling.
const FEWEST_WORTHWHILE: usize = 4;

/// The most registers that a cheap value is expected to take.
const WORDS_PER_VALUE: usize = 2;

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
        let Some(liveness) = &schedule.dag.liveness else { return };
        if worst.block == func.entry() {
            return;
        }
        let live_in = liveness.live_in(worst.block);
        let mut excess = worst.pressure.excess_over(goal);
        // A value that is computed again needs a register for a moment.
        for count in excess.0.iter_mut().filter(|count| **count > 0) {
            *count += 1;
        }

        let cheap_values = live_in.iter().filter(|&&(reg, _)| cheap_def(schedule.target, func, reg).is_some()).count();
        let words_needed = if self.accepts_spills { FEWEST_WORTHWHILE } else { excess.total() as usize };
        if WORDS_PER_VALUE * cheap_values < words_needed {
            return;
        }
        let survey = Survey::new(func, schedule);
        let chosen = survey.choose(func, survey.candidates(func, &live_in), &mut excess);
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

/// The definition of a register, if the target can compute it again.
fn cheap_def(target: &dyn Target, func: &Function, reg: VReg) -> Option<Inst> {
    func.def_inst(reg).filter(|&def| target.is_rematerializable(&func[def]))
}

/// What is known of the function before any value moves.
struct Survey<'s> {
    target: &'s dyn Target,
    users: Lists<VReg, Inst>,
    loops: Arc<Loops>,
    frequencies: Table<Block, u64>,
}

impl<'s> Survey<'s> {
    fn new(func: &Function, schedule: &Schedule<'s>) -> Self {
        let frequencies = schedule.block_frequencies(func);
        let loops = func.loops(Flow::Wave);
        Survey { target: schedule.target, users: analysis::users(func), loops, frequencies }
    }

    fn size(&self, func: &Function, reg: VReg) -> Pressure {
        let mut size = Pressure::ZERO;
        if let Some(class) = func.class(reg).map(|class| self.target.machine().class_info(class)) {
            size[class.bank.into()] = u32::from(class.units).div_ceil(UNITS_PER_WORD) as i32;
        }
        size
    }

    /// The users of a register in each block but the one that defines it.
    fn distant_users(&self, func: &Function, reg: VReg, home: Block) -> Vec<&[Inst]> {
        let runs = self.users[reg].chunk_by(|&left, &right| func[left].block() == func[right].block());
        runs.filter(|run| func[run[0]].block() != home).collect()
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

    fn candidates(&self, func: &Function, live_in: &[(VReg, LaneMask)]) -> Vec<Candidate> {
        let mut is_live = func.vreg_table(false);
        for &(reg, _) in live_in {
            is_live[reg] = true;
        }
        live_in.iter().filter_map(|&(reg, _)| self.candidate(func, reg, &is_live)).collect()
    }

    fn candidate(&self, func: &Function, reg: VReg, is_live: &Table<VReg, bool>) -> Option<Candidate> {
        let def = cheap_def(self.target, func, reg)?;
        let mut missing = func[def].uses().filter(|&operand| !is_live[operand]);
        let needs = missing.next();
        if func[def].defs().len() != 1 || missing.next().is_some() {
            return None;
        }
        let home = func[def].block();
        let mut cost = 0;
        for run in self.distant_users(func, reg, home) {
            if !run.iter().all(|&user| self.can_feed(func, home, user)) {
                return None;
            }
            cost += self.frequencies[func[run[0]].block()];
        }
        Some(Candidate { reg, def, needs, cost })
    }

    /// Takes the cheapest candidates until they have removed `excess`. None is an operand of another.
    fn choose(&self, func: &Function, candidates: Vec<Candidate>, excess: &mut Pressure) -> Vec<Candidate> {
        let mut chosen = Vec::new();
        let mut is_chosen = func.vreg_table(false);
        let mut is_operand = func.vreg_table(false);
        for candidate in best_first(func, candidates) {
            let def = &func[candidate.def];
            let size = self.size(func, candidate.reg);
            let Some(bank) = (0..Pressure::BANKS).find(|&bank| size[bank] > 0 && excess[bank] > 0) else { continue };
            if is_operand[candidate.reg] || def.uses().any(|operand| is_chosen[operand]) {
                continue;
            }
            *excess -= size;
            // The first candidate that needs an operand makes it live.
            if let Some(operand) = candidate.needs
                && !is_operand[operand]
            {
                excess[bank] += self.size(func, operand)[bank];
            }
            is_chosen[candidate.reg] = true;
            for operand in def.uses() {
                is_operand[operand] = true;
            }
            chosen.push(candidate);
        }
        chosen
    }

    /// Gives each block that uses a value its own definition. The original moves if its own block has no use for it.
    fn rematerialize(&self, func: &mut Edits, candidate: &Candidate) {
        let Candidate { reg, def, .. } = *candidate;
        let Some(class) = func.class(reg) else { return };
        let home = func[def].block();
        let mut runs = self.distant_users(func, reg, home);
        let is_used_at_home = self.users[reg].iter().any(|&user| func[user].block() == home);
        if !is_used_at_home && let Some(last) = runs.pop() {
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
fn best_first(func: &Function, mut candidates: Vec<Candidate>) -> Vec<Candidate> {
    let mut sharers = func.vreg_table(0u32);
    for operand in candidates.iter().filter_map(|candidate| candidate.needs) {
        sharers[operand] += 1;
    }
    let sharing = |candidate: &Candidate| candidate.needs.map_or(u32::MAX, |operand| sharers[operand]);
    candidates.retain(|candidate| sharing(candidate) > 1);
    candidates.sort_by_key(|candidate| (candidate.cost, Reverse(sharing(candidate))));
    candidates
}

/// The operand with `new` for its register, if that is `old`.
fn renamed(operand: Operand, old: VReg, new: VReg) -> Option<Operand> {
    let reg = operand.reg().filter(|reg| reg.vreg() == Some(old))?;
    Some(Operand::Reg(RegOperand { reg: Reg::Virtual(new), ..reg }))
}
