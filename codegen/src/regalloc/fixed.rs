//! Instructions that dictate registers: calls, returns, and inline assembly that names some.
//!
//! One parallel copy empties every register that such an instruction dictates or overwrites, and fills those that it
//! reads. A word that outlives it moves to a register that it leaves alone, or else to its slot.

use std::ops::RangeInclusive;

use comber_mir::{Inst, PhysReg, Result};
use smallvec::SmallVec;

use super::assign::Assigner;
use super::moves::{Location, Move};
use super::program::{Access, Accesses, UNITS_PER_WORD, Word};
use super::reg_set::{RegSet, Run};
use super::{AllocTarget, Constraints};

/// One bank's share of an instruction's [`Constraints`].
#[derive(Clone, Debug)]
pub(super) struct Demand {
    pub inst: Inst,
    pub accesses: Accesses,
    time: u32,
    /// An operand's index, and its first register.
    fixed: Vec<(u16, u32)>,
    /// The registers of those operands, and the clobbered ones.
    claimed: RegSet,
}

impl Demand {
    /// One that claims nothing yet.
    pub fn of(inst: Inst, accesses: Accesses, time: u32) -> Demand {
        Demand { inst, accesses, time, fixed: Vec::new(), claimed: RegSet::EMPTY }
    }

    /// Returns whether the instruction asks anything of this bank.
    pub fn claim_all(&mut self, constraints: &Constraints, target: &dyn AllocTarget, bank: usize) -> bool {
        for &(index, reg) in &constraints.fixed {
            if let Some(first) = self.claim(reg, target, bank) {
                self.fixed.push((index as u16, first));
            }
        }
        for &reg in &constraints.clobbers {
            self.claim(reg, target, bank);
        }
        !self.claimed.is_empty()
    }

    /// Returns the number of the register's first word, if it is in this bank.
    fn claim(&mut self, reg: PhysReg, target: &dyn AllocTarget, bank: usize) -> Option<u32> {
        let units_per_word = u32::from(UNITS_PER_WORD);
        let unit = reg.first.checked_sub(target.machine().banks()[bank].first_unit)?;
        let first = u32::from(unit) / units_per_word;
        if first >= target.register_count(bank) {
            return None;
        }
        self.claimed |= RegSet::run(first, u32::from(reg.units).div_ceil(units_per_word));
        Some(first)
    }

    /// The first register that an operand must get, if it is fixed.
    pub fn first_of(&self, access: &Access) -> Option<u32> {
        self.fixed.iter().find(|&&(operand, _)| operand == access.operand).map(|&(_, first)| first)
    }
}

impl Assigner<'_, '_> {
    pub(super) fn constrained(&mut self, demand: &Demand) -> Result<()> {
        let inst = demand.inst;
        let mut fixed = SmallVec::<[(&Access, u32); 16]>::new();
        let mut free = SmallVec::<[Access; 8]>::new();
        for access in &self.code.accesses[demand.accesses.range()] {
            match demand.first_of(access) {
                Some(first) => {
                    self.grow_to(first + u32::from(access.len), self.func[inst].loc)?;
                    fixed.push((access, first));
                }
                None => free.push(*access),
            }
        }
        self.fill_fixed_uses(&fixed, &free);
        let reserved = self.file.barred();
        self.evacuate(demand.claimed);
        let (uses, defs) = free.split_at(free.partition_point(|access| !access.is_def));
        self.place_operands(inst, uses, defs)?;
        self.file.bar(reserved);
        for (access, first) in fixed {
            if access.is_def {
                self.define_result(inst, access, first);
            } else {
                self.rewrite(inst, access, first);
            }
        }
        Ok(())
    }

    /// Adds the moves into the dictated registers, and frees the words that nothing else needs after those.
    fn fill_fixed_uses(&mut self, fixed: &[(&Access, u32)], free: &[Access]) {
        let program = self.program;
        let mut dying = SmallVec::<[Word; 8]>::new();
        for &(access, first) in fixed.iter().filter(|(access, _)| !access.is_def) {
            for (index, word) in program.indexed_words(access).filter(|&(_, word)| word != Word::UNDEF) {
                self.moves.push(Move::new(Location::Reg(first + index), self.location(word)));
                if access.dies(index) {
                    dying.push(word);
                }
            }
        }
        for word in dying {
            let is_also_free = free.iter().any(|other| program.words_of(other).contains(&word));
            if !is_also_free && let Some(reg) = self.file.reg(word) {
                self.release(reg);
            }
        }
    }

    /// The available run that spares a word a move at the next instruction that dictates registers: where that wants
    /// it, or else out of its way if the word outlives it.
    #[inline]
    pub(super) fn run_for_demand(&self, word: Word, run: Run, available: RegSet) -> Option<u32> {
        let demands = &self.code.demands;
        let next = demands.get(demands.partition_point(|demand| demand.time <= self.now.time))?;
        let info = self.program.words[word];
        if info.end > next.time && info.constant.is_none() {
            return self.hints.lowest(available & !next.claimed, run);
        }
        if info.end != next.time {
            return None;
        }
        info.dictated.map(u32::from).filter(|&first| available.has_run_at(first, run))
    }

    /// Moves the words that live through a loop out of the way of its calls, beforehand.
    pub(super) fn make_way_in_loop(&mut self, times: RangeInclusive<u32>) {
        let first_inside = self.code.demands.partition_point(|demand| demand.time < *times.start());
        let mut claimed = RegSet::EMPTY;
        for demand in self.code.demands[first_inside..].iter().take_while(|demand| times.contains(&demand.time)) {
            claimed |= demand.claimed;
        }
        for reg in (self.file.occupied() & claimed).iter() {
            let word = self.file.occupant(reg);
            if !self.program.is_constant(word)
                && let Some(refuge) = self.refuge(claimed)
            {
                self.file.vacate(reg);
                self.file.put(word, refuge);
            }
        }
    }

    /// A free register outside `claimed`, for which the file grows if that helps.
    fn refuge(&mut self, claimed: RegSet) -> Option<u32> {
        let beyond = RegSet::below(self.budget.limit) & !RegSet::below(self.file.size);
        let growth_helps = !(beyond & !claimed).is_empty();
        loop {
            let found = (self.file.free & !claimed).first();
            if found.is_some() || !growth_helps || !self.grow() {
                return found;
            }
        }
    }

    /// Empties the `claimed` registers and bars them.
    fn evacuate(&mut self, claimed: RegSet) {
        let occupied = self.file.occupied() & claimed;
        let residents: SmallVec<[Word; 16]> = occupied.iter().map(|reg| self.file.occupant(reg)).collect();
        for &word in &residents {
            self.lift(word);
        }
        self.file.bar(self.file.barred() | claimed);
        for word in residents {
            if !self.program.is_constant(word)
                && let Some(refuge) = self.refuge(self.file.barred())
            {
                self.file.put(word, refuge);
            }
        }
    }
}
