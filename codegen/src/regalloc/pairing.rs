//! Chooses between even and odd registers, so that neighbouring instructions can issue together.
//!
//! Two instructions can if their results differ in parity, and so do their sources in each slot. A source has its
//! register long before the pair is reached, so one walk plans the pairs first, and notes which words should be alike
//! or unlike. A pair that contradicts what tuples, phis and earlier pairs ask for is not planned. Nothing here is binding.

use comber_mir::{Inst, Table};
use smallvec::SmallVec;

use super::assign::Assigner;
use super::program::{Access, Program, Step, Word, uses_and_defs};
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

/// Classes of words whose parities follow from each other: a union-find forest.
pub(super) struct Parities {
    /// Each word's parent, and whether their parities differ. A root has none.
    parents: Table<Word, Option<(Word, bool)>>,
    sizes: Table<Word, u32>,
    /// Whether a root is odd, going by the word of its class that got a register last.
    is_odd: Table<Word, Option<bool>>,
    /// The results that should overwrite their accumulator, whatever its parity.
    stays: Table<Word, bool>,
    has_pairs: bool,
}

impl Parities {
    pub fn new() -> Self {
        Parities {
            parents: Table::new(None),
            sizes: Table::new(1),
            is_odd: Table::new(None),
            stays: Table::new(false),
            has_pairs: false,
        }
    }

    /// The root of a word's class, and whether their parities differ.
    fn root(&self, mut word: Word) -> (Word, bool) {
        let mut differs = false;
        while let Some((parent, differs_from_parent)) = self.parents[word] {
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
        if self.sizes[parent] < self.sizes[child] {
            std::mem::swap(&mut parent, &mut child);
        }
        self.parents[child] = Some((parent, left_differs ^ right_differs ^ differ));
        self.sizes[parent] += self.sizes[child];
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
            self.is_odd[root] = Some((reg % 2 == 1) ^ differs);
        }
    }

    /// Whether a word should be in an odd register, if that is known.
    #[inline]
    fn wants_odd(&self, word: Word) -> Option<bool> {
        if self.stays[word] {
            return None;
        }
        let (root, differs) = self.root(word);
        Some(self.is_odd[root]? ^ differs)
    }
}

impl Assigner<'_, '_> {
    /// Finds a partner for each instruction that can have one.
    pub(super) fn plan_pairs(&mut self) {
        let code = self.code;
        let mut singles = Singles::new();
        for (time, step) in (0..).zip(&code.steps) {
            match step {
                Step::Boundary => singles.clear(),
                Step::Copy { .. } => {}
                Step::Inst { inst, accesses, .. } => {
                    self.seek_partner(*inst, code.accesses(accesses), time, &mut singles)
                }
            }
        }
    }

    fn seek_partner(&mut self, inst: Inst, accesses: &[Access], time: u32, singles: &mut Singles) {
        let half = match self.target.pairing(self.func, &self.func[inst]) {
            Pairing::Half(half) => half,
            Pairing::Never => return,
            Pairing::Blocks => return singles.clear(),
        };
        let Some(single) = self.single(time, half, accesses) else { return };
        let program = self.program;
        let (uses, _) = uses_and_defs(accesses);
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
            self.parities.stays[result] = true;
        }
        Some(Single { time, result, slots: half.slots.map(source), commutes: half.commutes, can_lead: half.can_lead })
    }

    /// Where a run of `len` registers may start for `word`, which lies `distance` into it, to get its parity.
    #[inline]
    pub(super) fn favoured_starts(&self, word: Word, distance: i32, len: u32) -> RegSet {
        let Some(is_odd) = self.parities.wants_odd(word) else { return RegSet::EMPTY };
        let starts_odd = is_odd ^ (distance % 2 != 0);
        let even = RegSet::multiples_of(2);
        let starts = if starts_odd { !even } else { even };
        // A register beyond those in use could cost occupancy.
        let in_use = self.high_water.next_multiple_of(self.budget.granule);
        starts & RegSet::below((in_use + 1).saturating_sub(len))
    }
}
