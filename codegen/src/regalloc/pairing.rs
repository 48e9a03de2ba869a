//! Chooses between even and odd registers, so that neighbouring instructions can issue together.
//!
//! Two instructions can if their results differ in parity, and so do their sources in each slot. A source has its
//! register long before the pair is reached, so one walk plans the pairs first, and notes which words should be alike
//! or unlike. A pair that contradicts what tuples, phis and earlier pairs ask for is not planned. Nothing here is binding.

use comber_mir::{Inst, Scratch};
use smallvec::SmallVec;

use super::assign::Assigner;
use super::program::{Access, Accesses, PerWord, Program, Step, Word};
use super::reg_set::RegSet;

/// Whether an instruction can issue together with another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Pairing {
    /// No, and no pair forms across it.
    Blocks,
    /// No, but others may pair across it.
    Never,
    /// Yes, if the parities allow.
    Half(PairHalf),
}

/// What an instruction would read as half of a pair. Its operands are given by their indices.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PairHalf {
    /// The source in each of the two slots.
    pub slots: [Option<usize>; 2],
    /// The two sources may change places.
    pub commutes: bool,
    /// A source that the result has to overwrite.
    pub accumulator: Option<usize>,
    /// It can be the first half. A pair needs one that can.
    pub can_lead: bool,
}

/// The most steps between two instructions that are worth steering.
const REACH: u32 = 3;

/// An instruction that has no partner yet.
#[derive(Clone, Copy)]
struct Single {
    time: u32,
    result: Word,
    slots: [Option<Word>; 2],
    commutes: bool,
    can_lead: bool,
}

type Singles = SmallVec<[Single; REACH as usize + 1]>;

/// What is known of one word's parity.
#[derive(Clone, Copy)]
struct Parity {
    /// Its parent, and whether their parities differ. A root has none.
    parent: Option<(Word, bool)>,
    /// How many words its class has, if it is a root.
    size: u32,
    /// Whether a root is odd, going by the word of its class that got a register last.
    is_odd: Option<bool>,
    /// It is a result that should overwrite its accumulator, whatever the parity of that.
    stays: bool,
}

/// Classes of words whose parities follow from each other: a union-find forest.
pub(super) struct Parities<'s> {
    words: PerWord<'s, Parity>,
    has_pairs: bool,
}

impl<'s> Parities<'s> {
    /// One for so many words. If no pair is to be planned, it needs none.
    pub fn new(words: usize, scratch: &'s Scratch) -> Self {
        let unknown = Parity { parent: None, size: 1, is_odd: None, stays: false };
        Parities { words: PerWord::filled(unknown, words, scratch), has_pairs: false }
    }

    /// The root of a word's class, and whether their parities differ.
    #[inline]
    fn root(&self, mut word: Word) -> (Word, bool) {
        let mut differs = false;
        while let Some((parent, differs_from_parent)) = self.words[word].parent {
            word = parent;
            differs ^= differs_from_parent;
        }
        (word, differs)
    }

    fn can_differ(&self, left: Word, right: Word) -> bool {
        self.root(left) != self.root(right)
    }

    /// Does nothing if their parities already follow from each other.
    fn relate(&mut self, left: Word, right: Word, differ: bool) {
        let (mut parent, left_differs) = self.root(left);
        let (mut child, right_differs) = self.root(right);
        if parent == child {
            return;
        }
        if self.words[parent].size < self.words[child].size {
            std::mem::swap(&mut parent, &mut child);
        }
        self.words[child].parent = Some((parent, left_differs ^ right_differs ^ differ));
        self.words[parent].size += self.words[child].size;
    }

    /// Relates a word to those that its tuples and phis put it with.
    fn follow_affinities(&mut self, program: &Program, word: Word) {
        if let Some((group, offset)) = program.affinity.group(word) {
            let (first, first_offset) = group.members[0];
            self.relate(word, first, (offset - first_offset) % 2 != 0);
        }
        if let Some(web) = program.affinity.web(word) {
            self.relate(word, web, false);
        }
    }

    /// Plans a pair, if the parities allow it.
    fn pair(&mut self, first: &Single, second: &Single) -> bool {
        if !(first.can_lead || second.can_lead) || !self.can_differ(first.result, second.result) {
            return false;
        }
        let rivals = |slots: [Option<Word>; 2]| [0, 1].map(|slot| first.slots[slot].zip(slots[slot]));
        let is_possible = |rivals: &[Option<(Word, Word)>; 2]| {
            rivals.iter().flatten().all(|&(left, right)| self.can_differ(left, right))
        };
        let straight = rivals(second.slots);
        let crossed = rivals([second.slots[1], second.slots[0]]);
        let chosen = if is_possible(&straight) {
            straight
        } else if (first.commutes || second.commutes) && is_possible(&crossed) {
            crossed
        } else {
            return false;
        };
        self.relate(first.result, second.result, true);
        for (left, right) in chosen.into_iter().flatten() {
            self.relate(left, right, true);
        }
        self.has_pairs = true;
        true
    }

    /// Notes the register that a word got.
    #[inline]
    pub fn settle(&mut self, word: Word, reg: u32) {
        if self.has_pairs {
            let (root, differs) = self.root(word);
            self.words[root].is_odd = Some((reg % 2 == 1) ^ differs);
        }
    }

    /// Whether a word should be in an odd register, if that is known.
    #[inline]
    fn wants_odd(&self, word: Word) -> Option<bool> {
        if !self.has_pairs || self.words[word].stays {
            return None;
        }
        let (root, differs) = self.root(word);
        Some(self.words[root].is_odd? ^ differs)
    }
}

impl Assigner<'_, '_> {
    /// Finds a partner for each instruction that can have one.
    pub(super) fn plan_pairs(&mut self) {
        self.parities = Parities::new(self.program.word_count(), self.scratch);
        let mut singles = Singles::new();
        for (time, step) in (0..).zip(&self.code.steps) {
            match *step {
                Step::Boundary | Step::Constrained(_) => singles.clear(),
                Step::Copy { .. } => {}
                Step::Inst { inst, accesses } => self.seek_partner(inst, accesses, time, &mut singles),
            }
        }
    }

    fn seek_partner(&mut self, inst: Inst, accesses: Accesses, time: u32, singles: &mut Singles) {
        let half = match self.target.pairing(self.func, &self.func[inst]) {
            Pairing::Half(half) => half,
            Pairing::Never => return,
            Pairing::Blocks => return singles.clear(),
        };
        let program = self.program;
        let code = self.code;
        let Some(single) = self.single(time, half, &code.accesses[accesses.range()]) else { return };
        let (uses, _) = code.uses_and_defs(accesses);
        let reads = |word: Word| uses.iter().any(|access| program.words_of(access).contains(&word));
        singles.retain(|earlier| time - earlier.time <= REACH);
        for index in 0..singles.len() {
            if !reads(singles[index].result) && self.parities.pair(&singles[index], &single) {
                singles.remove(index);
                return;
            }
        }
        singles.push(single);
    }

    /// The words of an instruction that can be half of a pair, if its result is in this bank.
    fn single(&mut self, time: u32, half: PairHalf, accesses: &[Access]) -> Option<Single> {
        let program = self.program;
        let word_of = |access: &Access| match *program.words_of(access) {
            [word] if word != Word::UNDEF => Some(word),
            _ => None,
        };
        let source = |operand: Option<usize>| {
            let access = accesses.iter().find(|access| Some(access.operand.into()) == operand)?;
            word_of(access)
        };
        let result = word_of(accesses.iter().find(|access| access.is_def)?)?;
        for word in accesses.iter().filter_map(word_of) {
            self.parities.follow_affinities(program, word);
        }
        if let Some(accumulator) = source(half.accumulator) {
            if program.words[result].heir_of != accumulator {
                return None;
            }
            self.parities.relate(result, accumulator, false);
            self.parities.words[result].stays = true;
        }
        Some(Single { time, result, slots: half.slots.map(source), commutes: half.commutes, can_lead: half.can_lead })
    }

    /// Where a run of `len` registers may start for `word`, which lies `distance` into it, to get its parity.
    #[inline]
    pub(super) fn favoured_starts(&self, word: Word, distance: i32, len: u32) -> Option<RegSet> {
        let is_odd = self.parities.wants_odd(word)?;
        let starts_odd = is_odd ^ (distance % 2 != 0);
        let even = RegSet::multiples_of(2);
        let starts = if starts_odd { !even } else { even };
        // A register beyond those in use could cost occupancy.
        let in_use = self.high_water.next_multiple_of(self.budget.granule);
        Some(starts & RegSet::below((in_use + 1).saturating_sub(len)))
    }
}
