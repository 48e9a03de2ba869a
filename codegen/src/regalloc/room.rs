//! Makes room in the register file: which words move aside, which are spilled, and which come back early.

use super::assign::Assigner;
use super::file::RegSet;
use super::program::{Access, MAX_TUPLE, Step, Word};

/// The most words of a tuple that one store takes.
pub(super) const SPILL_WIDTH: u32 = 4;
/// How many steps ahead a reload looks for others to issue with it, and the share of the registers that those may take.
const PREFETCH_WINDOW: u32 = 256;
const PREFETCH_SHARE: u32 = 4;

/// What it costs to take each register.
struct Costs {
    moves: [u8; RegSet::CAPACITY as usize],
    /// Lower for a word that is needed sooner.
    merits: [u32; RegSet::CAPACITY as usize],
}

impl Assigner<'_, '_> {
    /// Registers for new words: free ones, `reusable` ones, or ones that other words are moved out of.
    pub(super) fn find_room(&mut self, words: &[Word], align: u32, reusable: RegSet) -> Option<u32> {
        loop {
            let available = self.file.free | reusable;
            if let Some(first) = self.free_run(words, align, available) {
                return Some(first);
            }
            if available.len() >= words.len() as u32 || !self.grow() {
                break;
            }
        }
        let nobody = &[Word::UNDEF; MAX_TUPLE][..words.len()];
        let first = self.cheapest_run(nobody, align, reusable)?;
        self.clear_run(first, nobody, reusable);
        Some(first)
    }

    /// The run of registers that `residents` can move into at the least cost. When words must be spilled, what counts
    /// is how soon they are needed again; then, how many moves it takes.
    pub(super) fn cheapest_run(&mut self, residents: &[Word], align: u32, reusable: RegSet) -> Option<u32> {
        let len = residents.len() as u32;
        let placed = residents.iter().filter(|&&word| self.file.reg(word).is_some()).count() as u32;
        while (self.file.free | reusable).len() + placed < len && self.grow() {}
        let must_spill = (self.file.free | reusable).len() + placed < len;
        loop {
            let open = self.file.usable() & (!self.pinned | reusable);
            let costs = self.costs(open & !self.file.free & !reusable, must_spill);
            let cost = |&first: &u32| {
                let (mut soonest, mut moves) = (u32::MAX, 0);
                for (reg, &resident) in (first..).zip(residents) {
                    if placed == 0 || resident == Word::UNDEF || self.file.occupant(reg) != resident {
                        soonest = soonest.min(costs.merits[reg as usize]);
                        moves += u32::from(costs.moves[reg as usize]);
                    }
                }
                u64::from(!soonest) << u32::BITS | u64::from(moves)
            };
            let best = (open.run_starts(len) & RegSet::multiples_of(align)).iter().min_by_key(cost);
            if best.is_some() || !self.grow() {
                return best;
            }
        }
    }

    fn costs(&mut self, occupied: RegSet, must_spill: bool) -> Costs {
        let mut costs = Costs { moves: [1; _], merits: [u32::MAX; _] };
        for reg in occupied.iter() {
            let occupant = self.file.occupant(reg);
            if occupant != Word::UNDEF {
                // A word that is torn from its tuple has to come back.
                costs.moves[reg as usize] = if self.program.affinity.is_in_group(occupant) { 4 } else { 2 };
                if must_spill {
                    costs.merits[reg as usize] = self.eviction_merit(occupant);
                }
            }
        }
        costs
    }

    /// The later its next use, the better a word is to evict. One that needs no store counts as further off.
    #[inline]
    fn eviction_merit(&mut self, word: Word) -> u32 {
        let distance = self.next_use(word).saturating_sub(self.now.time);
        match self.program.words[word].constant {
            Some(_) => distance.saturating_mul(16),
            None if self.file.stored[word] => distance.saturating_add(distance / 2),
            None => distance,
        }
    }

    /// Moves every word but the `residents` out of a run of registers, or spills it.
    pub(super) fn clear_run(&mut self, first: u32, residents: &[Word], reusable: RegSet) {
        let (run, mut spilled) = (RegSet::run(first, residents.len() as u32), None);
        for (reg, &resident) in (first..).zip(residents) {
            let occupant = self.file.occupant(reg);
            if occupant == Word::UNDEF || occupant == resident || reusable.contains(reg) {
                continue;
            }
            self.lift(occupant);
            if (self.file.free & !run).is_empty() {
                self.grow();
            }
            match self.hints.lowest(self.file.free & !run, 1, 1) {
                Some(refuge) => self.file.put(occupant, refuge),
                None => spilled = Some((occupant, reg)),
            }
        }
        if let Some((word, reg)) = spilled.filter(|_| self.prefetches) {
            self.spill_neighbours(word, reg, run);
        }
    }

    /// Spills the words next to `word` that are needed no sooner, so that one wide store takes them all.
    fn spill_neighbours(&mut self, word: Word, reg: u32, run: RegSet) {
        let (first, next_use) = (reg / SPILL_WIDTH * SPILL_WIDTH, self.next_use(word));
        for reg in (RegSet::run(first, SPILL_WIDTH) & !run & !self.pinned).iter() {
            let neighbour = self.file.occupant(reg);
            if neighbour != Word::UNDEF && next_use > self.now.time && self.next_use(neighbour) >= next_use {
                self.lift(neighbour);
            }
        }
    }

    /// Reloads, along with this step's operands, those of the next steps, so that one wait serves them all.
    pub(super) fn prefetch(&mut self) {
        let (code, mut left) = (self.code, self.budget.limit / PREFETCH_SHARE);
        for time in self.now.time + 1..self.now.block_end.min(self.now.time + PREFETCH_WINDOW) {
            let accesses = match &code.steps[time as usize] {
                Step::Inst { demand: Some(_), .. } => return,
                Step::Inst { accesses, .. } => &code.operands[accesses.start as usize..accesses.end as usize],
                _ => continue,
            };
            for access in accesses.iter().filter(|access| !access.is_def) {
                if self.awaits_reload(access) {
                    match left.checked_sub(access.len.into()).filter(|_| self.reload_early(access, time)) {
                        Some(rest) => left = rest,
                        None => return,
                    }
                }
            }
        }
    }

    /// Whether some words of an operand are in their slots, and the others are free to join them.
    fn awaits_reload(&self, access: &Access) -> bool {
        let (words, info) = (self.program.words_of(access), &self.program.words);
        let can_move = |(index, &word): (usize, &Word)| {
            word != Word::UNDEF
                && info[word].defined < self.now.time
                && self.file.reg(word).is_none_or(|reg| !self.pinned.contains(reg))
                && !words[..index].contains(&word)
        };
        words.iter().any(|&word| self.file.reg(word).is_none() && info[word].constant.is_none())
            && words.iter().enumerate().all(can_move)
    }

    /// Fails if that would push out a word that is needed before `time`, or soon after.
    fn reload_early(&mut self, access: &Access, time: u32) -> bool {
        let (words, align) = (self.program.words_of(access), access.align.into());
        let is_absent = words.iter().all(|&word| self.file.reg(word).is_none());
        let free = is_absent.then(|| self.free_run(words, align, self.file.free)).flatten();
        let Some(first) = free.or_else(|| self.cheapest_run(words, align, RegSet::default())) else { return false };
        for reg in first..first + u32::from(access.len) {
            let occupant = self.file.occupant(reg);
            if occupant != Word::UNDEF
                && !words.contains(&occupant)
                && self.next_use(occupant) <= 2 * time - self.now.time
            {
                return false;
            }
        }
        for (reg, &word) in (first..).zip(words) {
            if self.file.reg(word) != Some(reg) {
                self.lift(word);
            }
        }
        self.pinned = self.pinned | RegSet::run(first, access.len.into());
        self.clear_run(first, words, RegSet::default());
        (first..).zip(words).for_each(|(reg, &word)| self.file.put(word, reg));
        true
    }
}
