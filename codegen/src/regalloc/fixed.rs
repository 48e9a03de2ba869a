//! Instructions that dictate registers: calls, returns, and inline assembly that names some.
//!
//! One parallel copy empties every register that such an instruction dictates or overwrites, and fills those that it
//! reads. A word that outlives it moves to a register that it leaves alone, or else to its slot.

use std::ops::RangeInclusive;

use comber_mir::target::BankInfo;
use comber_mir::{Inst, PhysReg, Result};
use smallvec::SmallVec;

use super::Constraints;
use super::assign::Assigner;
use super::file::{RegSet, Residence};
use super::moves::{Location, Move};
use super::program::{Access, Word};

/// One bank's share of an instruction's [`Constraints`].
#[derive(Clone, Debug)]
pub(super) struct Demand {
    time: u32,
    /// An operand's index, and its first register.
    fixed: Vec<(u16, u32)>,
    /// The registers of those operands, and the clobbered ones.
    claimed: RegSet,
}

impl Demand {
    /// `None` if the instruction asks nothing of this bank.
    pub fn new(constraints: &Constraints, bank: &BankInfo, time: u32) -> Option<Demand> {
        let mut claimed = RegSet::default();
        let mut claim = |reg: PhysReg| {
            let first = u32::from(reg.first.checked_sub(bank.first_unit)? / 2);
            let run = (first < RegSet::CAPACITY).then(|| RegSet::run(first, reg.units.div_ceil(2).into()))?;
            claimed = claimed | run;
            Some(first)
        };
        let fixed = constraints.fixed.iter().filter_map(|&(index, reg)| Some((index as u16, claim(reg)?))).collect();
        constraints.clobbers.iter().for_each(|&reg| _ = claim(reg));
        (!claimed.is_empty()).then_some(Demand { time, fixed, claimed })
    }

    pub fn first_of(&self, access: &Access) -> Option<u32> {
        self.fixed.iter().find(|&&(operand, _)| operand == access.operand).map(|&(_, first)| first)
    }
}

impl Assigner<'_, '_> {
    pub(super) fn constrained(&mut self, inst: Inst, accesses: &[Access], demand: &Demand) -> Result<()> {
        let program = self.program;
        let fixed = || accesses.iter().filter_map(|access| Some((access, demand.first_of(access)?)));
        let free: Vec<Access> = accesses.iter().filter(|access| demand.first_of(access).is_none()).copied().collect();
        for (access, first) in fixed() {
            while first + u32::from(access.len) > self.file.size {
                self.grow().then_some(()).ok_or_else(|| self.exhausted(self.func[inst].loc))?;
            }
        }
        let mut dying = SmallVec::<[Word; 8]>::new();
        for (access, first) in fixed().filter(|(access, _)| !access.is_def) {
            for (index, &word) in (0..).zip(program.words_of(access)).filter(|&(_, &word)| word != Word::UNDEF) {
                self.moves.push(Move { to: Location::Reg(first + index), from: self.location(word), saves: None });
                dying.extend((access.dying >> index & 1 != 0).then_some(word));
            }
        }
        for word in dying.into_iter().filter(|word| !free.iter().any(|other| program.words_of(other).contains(word))) {
            self.file.reg(word).inspect(|&reg| self.release(reg));
        }
        let reserved = self.evacuate(demand.claimed);
        self.instruction(inst, &free)?;
        self.file.bar(reserved);

        let after = self.func.after(inst);
        for (access, first) in fixed() {
            for (index, &word) in (0..).zip(program.words_of(access)).filter(|_| access.is_def) {
                self.define(word, first + index, after);
                if access.dying >> index & 1 != 0 {
                    self.release(first + index);
                }
            }
            self.rewrite(inst, access, first);
        }
        Ok(())
    }

    /// The available run that spares `words` a move at the next instruction that dictates registers: where that wants
    /// them, or else out of its way if they outlive it.
    pub(super) fn run_for_demand(&self, words: &[Word], align: u32, available: RegSet) -> Option<u32> {
        let (demands, info, len) = (&self.code.demands, self.program.words[words[0]], words.len() as u32);
        let next = demands.get(demands.partition_point(|demand| demand.time <= self.now.time))?;
        if info.end > next.time && info.constant.is_none() {
            return self.hints.lowest(available & !next.claimed, len, align);
        }
        let wanted = info.dictated.map(u32::from).filter(|_| info.end == next.time);
        wanted.filter(|&first| first.is_multiple_of(align) && available.contains_run(first, len))
    }

    /// Moves the words that live through a loop out of the way of its calls, beforehand.
    pub(super) fn make_way_in_loop(&mut self, times: RangeInclusive<u32>, through: &[Residence]) {
        let demands = &self.code.demands[self.code.demands.partition_point(|demand| demand.time < *times.start())..];
        let inside = demands.iter().take_while(|demand| times.contains(&demand.time));
        let claimed = inside.fold(RegSet::default(), |all, demand| all | demand.claimed);
        for home in through.iter().filter(|_| !claimed.is_empty()) {
            let Some(reg) = self.file.reg(home.word).filter(|&reg| claimed.contains(reg)) else { continue };
            if let Some(refuge) = self.refuge(claimed).filter(|_| self.program.words[home.word].constant.is_none()) {
                self.file.vacate(reg);
                self.file.put(home.word, refuge);
            }
        }
    }

    /// A free register outside `claimed`, for which the file grows if that helps.
    fn refuge(&mut self, claimed: RegSet) -> Option<u32> {
        let beyond = RegSet::below(self.budget.limit) & !RegSet::below(self.file.size) & !claimed;
        while (self.file.free & !claimed).is_empty() && !beyond.is_empty() && self.grow() {}
        (self.file.free & !claimed).first()
    }

    /// Empties the `claimed` registers and bars them. Returns those that were barred before.
    fn evacuate(&mut self, claimed: RegSet) -> RegSet {
        let residents: Vec<Word> = (self.file.occupied() & claimed).iter().map(|reg| self.file.occupant(reg)).collect();
        residents.iter().for_each(|&word| self.lift(word));
        let reserved = self.file.bar(self.file.barred() | claimed);
        for word in residents.into_iter().filter(|&word| self.program.words[word].constant.is_none()) {
            self.refuge(self.file.barred()).inspect(|&refuge| self.file.put(word, refuge));
        }
        reserved
    }
}
