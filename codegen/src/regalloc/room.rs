//! Makes room in the register file: which words move aside, which are spilled, and which come back early.

use std::cmp::Reverse;

use super::assign::Assigner;
use super::program::{Access, MAX_TUPLE, Step, Word};
use super::reg_set::{RegSet, Run};

/// The most words of a tuple that one store takes.
pub(super) const SPILL_WIDTH: u32 = 4;
/// How many steps ahead a reload looks for others to issue with it.
const PREFETCH_WINDOW: u32 = 256;
/// Those may take one in this many of the registers.
const PREFETCH_SHARE: u32 = 4;

/// The moves that it costs to fill a free register.
const MOVES_IF_FREE: u8 = 1;
/// The moves if its occupant has to go first.
const MOVES_IF_OCCUPIED: u8 = 2;
/// The moves if that is also torn from its tuple, and has to come back.
const MOVES_IF_IN_TUPLE: u8 = 4;
/// A constant needs neither a store nor a load, so its next use counts as this many times further off.
const CONSTANT_DISTANCE_FACTOR: u32 = 16;

/// What it costs to take each register.
struct Costs {
    moves: [u8; RegSet::CAPACITY as usize],
    /// Lower for a word that is needed sooner.
    merits: [u32; RegSet::CAPACITY as usize],
}

/// What it costs to take a run of registers. The lower is the better.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct RunCost {
    /// The lowest merit among the words that have to go.
    soonest: Reverse<u32>,
    moves: u32,
}

impl RunCost {
    const NONE: RunCost = RunCost { soonest: Reverse(u32::MAX), moves: 0 };
    const HIGHEST: RunCost = RunCost { soonest: Reverse(0), moves: u32::MAX };
}

impl Assigner<'_, '_> {
    /// Registers for new words: free ones, `reusable` ones, or ones that other words are moved out of.
    pub(super) fn find_room(&mut self, words: &[Word], align: u32, reusable: RegSet) -> Option<u32> {
        let run = Run { len: words.len() as u32, align };
        loop {
            let available = self.file.free | reusable;
            if let Some(first) = self.free_run(words, align, available) {
                return Some(first);
            }
            if available.len() >= run.len || !self.grow() {
                break;
            }
        }
        let nobody = &[Word::UNDEF; MAX_TUPLE][..words.len()];
        let first = self.cheapest_run(nobody, run, reusable)?;
        self.clear_run(first, nobody, reusable);
        Some(first)
    }

    /// The run of registers that `residents` can move into at the least cost. When words must be spilled, what counts
    /// is how soon they are needed again; then, how many moves it takes.
    pub(super) fn cheapest_run(&mut self, residents: &[Word], run: Run, reusable: RegSet) -> Option<u32> {
        let placed = residents.iter().filter(|&&word| self.file.holds(word)).count() as u32;
        let mut must_spill = false;
        while !must_spill && (self.file.free | reusable).len() + placed < run.len {
            must_spill = !self.grow();
        }
        loop {
            let open = self.file.usable() & (!self.pinned | reusable);
            let costs = self.costs(open & !self.file.free & !reusable, must_spill);
            let best = self.cheapest_among(open.run_starts(run), residents, &costs);
            if best.is_some() || !self.grow() {
                return best;
            }
        }
    }

    /// The lowest of the cheapest runs that begin at one of `starts`.
    fn cheapest_among(&self, starts: RegSet, residents: &[Word], costs: &Costs) -> Option<u32> {
        // In most runs no resident is in place. Their moves then follow from running totals.
        let mut with_residents = RegSet::EMPTY;
        for (index, &resident) in (0..).zip(residents) {
            if let Some(first) = self.file.reg(resident).and_then(|reg| reg.checked_sub(index)) {
                with_residents.insert(first);
            }
        }
        let mut moves_below = [0; RegSet::CAPACITY as usize + 1];
        for (reg, &moves) in costs.moves[..self.file.size as usize].iter().enumerate() {
            moves_below[reg + 1] = moves_below[reg] + u16::from(moves);
        }

        let mut best = None;
        let mut least = RunCost::HIGHEST;
        for first in starts.iter() {
            let regs = first as usize..first as usize + residents.len();
            let cost = if with_residents.contains(first) {
                self.cost_with_residents(first, residents, costs)
            } else {
                let moves = (moves_below[regs.end] - moves_below[regs.start]).into();
                let merits = &costs.merits[regs];
                // One register is enough to show that a run is no better.
                if merits.iter().any(|&merit| RunCost { soonest: Reverse(merit), moves } >= least) {
                    continue;
                }
                RunCost { soonest: Reverse(merits.iter().copied().fold(u32::MAX, u32::min)), moves }
            };
            if cost < least {
                best = Some(first);
                least = cost;
            }
        }
        best
    }

    fn cost_with_residents(&self, first: u32, residents: &[Word], costs: &Costs) -> RunCost {
        let mut cost = RunCost::NONE;
        for (reg, &resident) in (first..).zip(residents) {
            if self.file.reg(resident) != Some(reg) {
                cost.soonest = cost.soonest.max(Reverse(costs.merits[reg as usize]));
                cost.moves += u32::from(costs.moves[reg as usize]);
            }
        }
        cost
    }

    fn costs(&mut self, occupied: RegSet, must_spill: bool) -> Costs {
        let mut costs = Costs { moves: [MOVES_IF_FREE; _], merits: [u32::MAX; _] };
        for reg in occupied.iter() {
            let occupant = self.file.occupant(reg);
            if occupant == Word::UNDEF {
                continue;
            }
            let is_in_tuple = self.program.affinity.is_in_group(occupant);
            costs.moves[reg as usize] = if is_in_tuple { MOVES_IF_IN_TUPLE } else { MOVES_IF_OCCUPIED };
            if must_spill {
                costs.merits[reg as usize] = self.eviction_merit(occupant);
            }
        }
        costs
    }

    /// The later its next use, the better a word is to evict. One that needs no store counts as further off.
    #[inline]
    fn eviction_merit(&mut self, word: Word) -> u32 {
        let distance = self.next_use(word).saturating_sub(self.now.time);
        if self.program.is_constant(word) {
            distance.saturating_mul(CONSTANT_DISTANCE_FACTOR)
        } else if self.file.is_stored(word) {
            distance.saturating_add(distance / 2)
        } else {
            distance
        }
    }

    /// Moves every word but the `residents` out of a run of registers, or spills it.
    pub(super) fn clear_run(&mut self, first: u32, residents: &[Word], reusable: RegSet) {
        let cleared = RegSet::run(first, residents.len() as u32);
        let mut spilled = None;
        for (reg, &resident) in (first..).zip(residents) {
            let occupant = self.file.occupant(reg);
            if occupant == Word::UNDEF || occupant == resident || reusable.contains(reg) {
                continue;
            }
            self.lift(occupant);
            if (self.file.free & !cleared).is_empty() {
                self.grow();
            }
            match self.hints.lowest(self.file.free & !cleared, Run::SINGLE) {
                Some(refuge) => self.file.put(occupant, refuge),
                None => spilled = Some((occupant, reg)),
            }
        }
        if self.spills_to_memory
            && let Some((word, reg)) = spilled
        {
            self.spill_neighbours(word, reg, cleared);
        }
    }

    /// Spills the words next to `word` that are needed no sooner, so that one wide store takes them all.
    fn spill_neighbours(&mut self, word: Word, reg: u32, cleared: RegSet) {
        let next_use = self.next_use(word);
        if next_use <= self.now.time {
            return;
        }
        let one_store = RegSet::run(reg - reg % SPILL_WIDTH, SPILL_WIDTH);
        for reg in (one_store & !cleared & !self.pinned).iter() {
            let neighbour = self.file.occupant(reg);
            if neighbour != Word::UNDEF && self.next_use(neighbour) >= next_use {
                self.lift(neighbour);
            }
        }
    }

    /// Reloads, along with this step's operands, those of the next steps, so that one wait serves them all.
    pub(super) fn prefetch(&mut self) {
        let code = self.code;
        let mut registers_left = self.budget.limit / PREFETCH_SHARE;
        let end = self.now.block_end.min(self.now.time + PREFETCH_WINDOW);
        for time in self.now.time + 1..end {
            let (uses, _) = match code.steps[time as usize] {
                Step::Constrained(_) => return,
                Step::Inst { accesses, .. } => code.uses_and_defs(accesses),
                Step::Boundary | Step::Copy { .. } => continue,
            };
            for access in uses {
                if !self.awaits_reload(access) {
                    continue;
                }
                let len = u32::from(access.len);
                if len > registers_left || !self.reload_early(access, time) {
                    return;
                }
                registers_left -= len;
            }
        }
    }

    /// Whether some words of an operand are in their slots, and the others are free to join them.
    fn awaits_reload(&self, access: &Access) -> bool {
        let words = self.program.words_of(access);
        let is_in_slot = |&word: &Word| !self.file.holds(word) && !self.program.is_constant(word);
        let can_move = |(index, &word): (usize, &Word)| {
            word != Word::UNDEF
                && self.program.words[word].defined < self.now.time
                && self.file.reg(word).is_none_or(|reg| !self.pinned.contains(reg))
                && !words[..index].contains(&word)
        };
        words.iter().any(is_in_slot) && words.iter().enumerate().all(can_move)
    }

    /// Fails if that would push out a word that is needed before `time`, or as long again after it.
    fn reload_early(&mut self, access: &Access, time: u32) -> bool {
        let words = self.program.words_of(access);
        let run = Run { len: access.len.into(), align: access.align.into() };
        let mut found = None;
        if words.iter().all(|&word| !self.file.holds(word)) {
            found = self.free_run(words, run.align, self.file.free);
        }
        let Some(first) = found.or_else(|| self.cheapest_run(words, run, RegSet::EMPTY)) else { return false };
        let horizon = time + (time - self.now.time);
        for reg in first..first + run.len {
            let occupant = self.file.occupant(reg);
            let is_pushed_out = occupant != Word::UNDEF && !words.contains(&occupant);
            if is_pushed_out && self.next_use(occupant) <= horizon {
                return false;
            }
        }
        for (reg, &word) in (first..).zip(words) {
            if self.file.reg(word) != Some(reg) {
                self.lift(word);
            }
        }
        self.pinned |= RegSet::run(first, run.len);
        self.clear_run(first, words, RegSet::EMPTY);
        for (reg, &word) in (first..).zip(words) {
            self.file.put(word, reg);
        }
        true
    }
}
