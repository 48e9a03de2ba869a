//! The rematerialisation stage: computes cheap values again where they are used, instead of keeping them live.
//!
//! It looks at the block with the worst pressure. A value that is live into it is a candidate if one cheap instruction
//! makes it from registers that are live there anyway, or from one that other candidates share: the many addresses
//! that are hoisted out of a loop and differ by constants. It proposes the cheapest that would gain a step of
//! occupancy or save spills. Needs SSA form, and otherwise proposes nothing.

use std::cmp::Reverse;

use comber_mir::analysis::{self, DomTree, Loops};
use comber_mir::{
    Block, Effects, Flow, Function, Inst, LaneMask, Lists, Operand, Position, Properties, Reg, RegOperand, Table, VReg,
};
use smallvec::SmallVec;

use crate::{Edits, Pressure, Rewrite, Schedule, Spills, Target};

/// Fewer values than this are not worth a new graph, unless they end the spilling.
const FEWEST_WORTHWHILE: usize = 4;

/// Makes one proposal.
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
        if std::mem::replace(&mut self.has_proposed, true) || !func.properties.contains(Properties::SSA) {
            return;
        }
        let (target, peak) = (schedule.target, schedule.peak());
        let spills = target.spills(peak) != Spills::default();
        if !spills && (self.accepts_spills || schedule.occupancy >= target.occupancy(Pressure::ZERO)) {
            return;
        }
        let goal = target.budget(schedule.occupancy + u32::from(!spills), peak);
        let worst = schedule.regions.iter().max_by_key(|region| region.pressure.excess_over(goal).total());
        let Some(worst) = worst.filter(|worst| worst.block != func.entry() && !worst.pressure.fits(goal)) else {
            return;
        };
        // A value that is computed again needs a register for a moment.
        let excess = Pressure(worst.pressure.excess_over(goal).0.map(|excess| excess + excess.min(1)));
        let Some(liveness) = &schedule.dag.liveness else { return };
        let is_cheap =
            |&&(reg, _): &&(VReg, _)| func.def_inst(reg).is_some_and(|def| target.is_rematerializable(&func[def]));
        let at_most = liveness.live_in(worst.block).iter().filter(is_cheap).count();
        if 2 * at_most < if self.accepts_spills { FEWEST_WORTHWHILE } else { excess.total() as usize } {
            return;
        }
        let survey = Survey::new(func, schedule);
        let (chosen, left) = survey.choose(func, survey.candidates(func, liveness.live_in(worst.block)), excess);
        if self.accepts_spills && chosen.len() >= FEWEST_WORTHWHILE || left.fits(Pressure::ZERO) {
            chosen.iter().for_each(|candidate| survey.rematerialize(func, candidate));
        }
    }
}

struct Survey<'s> {
    target: &'s dyn Target,
    users: Lists<VReg, Inst>,
    loops: Loops,
    frequencies: Table<Block, u64>,
}

impl<'s> Survey<'s> {
    fn new(func: &Function, schedule: &Schedule<'s>) -> Self {
        let mut frequencies = func.block_table(1);
        schedule.regions.iter().for_each(|region| frequencies[region.block] = region.frequency);
        let loops = Loops::new(func, Flow::Wave, &DomTree::new(func, Flow::Wave));
        Survey { target: schedule.target, users: analysis::users(func), loops, frequencies }
    }

    fn size(&self, func: &Function, reg: VReg) -> Pressure {
        let mut size = Pressure::ZERO;
        if let Some(class) = func.class(reg).map(|class| self.target.machine().class_info(class)) {
            size[class.bank.into()] = class.units.div_ceil(2).into();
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
        // Another lane's value may not be computed there, and operands change once their loop is left.
        let is_special =
            self.target.machine().effects(&func[user]).intersects(Effects::CONVERGENT | Effects::TERMINATOR);
        !is_special
            && !func[user].is_phi()
            && self.loops.innermost(home).is_none_or(|id| self.loops.contains(id, func[user].block()))
    }

    fn candidates(&self, func: &Function, live_in: &[(VReg, LaneMask)]) -> Vec<Candidate> {
        let mut is_live = func.vreg_table(false);
        live_in.iter().for_each(|&(reg, _)| is_live[reg] = true);
        let candidate = |&(reg, _): &(VReg, _)| {
            let def = func
                .def_inst(reg)
                .filter(|&def| func[def].defs().len() == 1 && self.target.is_rematerializable(&func[def]))?;
            let (home, mut missing) = (func[def].block(), func[def].uses().filter(|&operand| !is_live[operand]));
            let (needs, runs) = (missing.next(), self.distant_users(func, reg, home));
            let is_possible =
                missing.next().is_none() && runs.iter().copied().flatten().all(|&user| self.can_feed(func, home, user));
            let cost = runs.iter().map(|run| self.frequencies[func[run[0]].block()]).sum();
            is_possible.then_some(Candidate { reg, def, needs, cost })
        };
        live_in.iter().filter_map(candidate).collect()
    }

    /// The cheapest candidates that remove `excess`, and what is left of that. None is an operand of another.
    fn choose(
        &self,
        func: &Function,
        mut candidates: Vec<Candidate>,
        mut excess: Pressure,
    ) -> (Vec<Candidate>, Pressure) {
        let mut sharers = func.vreg_table(0u32);
        candidates.iter().filter_map(|candidate| candidate.needs).for_each(|operand| sharers[operand] += 1);
        candidates.retain(|candidate| candidate.needs.is_none_or(|operand| sharers[operand] > 1));
        candidates.sort_by_key(|candidate| {
            (candidate.cost, Reverse(candidate.needs.map_or(u32::MAX, |operand| sharers[operand])))
        });
        let (mut is_chosen, mut is_operand) = (func.vreg_table(false), func.vreg_table(false));
        candidates.retain(|candidate| {
            let (size, def) = (self.size(func, candidate.reg), &func[candidate.def]);
            let helps = (0..Pressure::BANKS).any(|bank| size[bank] > 0 && excess[bank] > 0);
            if !helps || is_operand[candidate.reg] || def.uses().any(|operand| is_chosen[operand]) {
                return false;
            }
            if let Some(operand) = candidate.needs.filter(|&operand| !is_operand[operand]) {
                let grows = |bank: usize| if size[bank] > 0 { self.size(func, operand)[bank] } else { 0 };
                excess += Pressure(std::array::from_fn(grows));
            }
            excess -= size;
            is_chosen[candidate.reg] = true;
            def.uses().for_each(|operand| is_operand[operand] = true);
            true
        });
        (candidates, excess)
    }

    fn rematerialize(&self, func: &mut Edits, &Candidate { reg, def, .. }: &Candidate) {
        let (home, Some(class)) = (func[def].block(), func.class(reg)) else { return };
        let mut runs = self.distant_users(func, reg, home);
        if self.users[reg].iter().all(|&user| func[user].block() != home)
            && let Some(last) = runs.pop()
        {
            func.move_to(def, Position::Before(last[0]));
        }
        for run in runs {
            let copy = Reg::Virtual(func.new_vreg(class));
            let renamed = |operand: Operand| match operand {
                Operand::Reg(old) if old.vreg() == Some(reg) => Some(Operand::Reg(RegOperand { reg: copy, ..old })),
                _ => None,
            };
            let operands: SmallVec<[Operand; 8]> =
                func[def].operands().iter().map(|&operand| renamed(operand).unwrap_or(operand)).collect();
            func.insert(Position::Before(run[0]), func[def].opcode, &operands, def);
            for &user in run {
                for index in 0..func[user].operands().len() {
                    renamed(func[user].operands()[index]).inspect(|&operand| func.set_operand(user, index, operand));
                }
            }
        }
    }
}
