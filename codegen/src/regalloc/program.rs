//! The function as the allocator sees it: for each bank, a flat list of steps that read and define words.

use std::ops::{Index, IndexMut, Range};
use std::sync::Arc;

use comber_mir::analysis::{LiveSets, Loop, Loops, Set};
use comber_mir::{Block, Function, Id, Inst, InstData, List, Operand, RegOperand, Scratch, TableIn, VReg};

use super::affinity::Affinity;
use super::fixed::Demand;

/// The most words in a register.
pub(super) const MAX_TUPLE: usize = 32;
/// Physical registers and sub-registers are measured in halves of a word.
pub(super) const UNITS_PER_WORD: u8 = 2;

/// One register's worth of one SSA value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Word(pub u32);

impl Word {
    /// A value that does not matter, and so needs no register.
    pub const UNDEF: Word = Word(0);

    /// Itself, unless it is `UNDEF`.
    #[inline]
    pub fn if_defined(self) -> Option<Word> {
        if self == Word::UNDEF { None } else { Some(self) }
    }
}

impl Id for Word {
    #[inline]
    fn index(self) -> usize {
        self.0 as usize
    }
}

/// A value for each word so far.
pub(super) struct PerWord<'s, T>(pub List<'s, T>);

impl<'s, T: Clone> PerWord<'s, T> {
    pub fn filled(value: T, count: usize, scratch: &'s Scratch) -> Self {
        PerWord(scratch.list_of(value, count))
    }
}

impl<T> Index<Word> for PerWord<'_, T> {
    type Output = T;

    #[inline]
    fn index(&self, word: Word) -> &T {
        &self.0[word.index()]
    }
}

impl<T> IndexMut<Word> for PerWord<'_, T> {
    #[inline]
    fn index_mut(&mut self, word: Word) -> &mut T {
        &mut self.0[word.index()]
    }
}

/// The number in the live sets of a word that crosses no boundary.
pub(super) const LOCAL: u32 = u32::MAX;
/// A time that is later than every step.
pub(super) const NEVER: u32 = u32::MAX;

/// What is known of a word beforehand. Times are indices into the steps of its bank.
#[derive(Clone, Copy, Debug)]
pub(super) struct WordInfo {
    pub constant: Option<u32>,
    pub defined: u32,
    /// The last time at which it is live.
    pub end: u32,
    /// A word that dies where this one is defined, and whose register it would like.
    pub heir_of: Word,
    /// Its number in its bank's live sets, or [`LOCAL`].
    pub member: u32,
    /// The time of a read of it, or [`NEVER`]. For a word that stays in its block, that is the last one.
    pub read_at: u32,
    /// The register that its last call, or the like, wants it in.
    pub dictated: Option<u16>,
}

impl WordInfo {
    #[inline]
    pub fn defined_at(time: u32) -> Self {
        WordInfo {
            constant: None,
            defined: time,
            end: time,
            heir_of: Word::UNDEF,
            member: LOCAL,
            read_at: NEVER,
            dictated: None,
        }
    }
}

/// A register operand, as a run of [`Program::pool`].
#[derive(Clone, Copy, Debug)]
pub(super) struct Access {
    /// Its index among the instruction's operands.
    pub operand: u16,
    pub start: u32,
    /// The word at that place. Most operands have no other.
    pub first: Word,
    pub len: u8,
    /// Its width in halves of a word.
    pub units: u8,
    pub align: u8,
    pub is_def: bool,
    pub early_clobber: bool,
    /// Its register is dictated, and a move fills it. So a constant need not be anywhere beforehand.
    pub is_fixed: bool,
    /// For a use, the operand index of the definition that overwrites it.
    pub tied_to: Option<u8>,
    /// A bit for each word that is not live after the step.
    pub dying: u32,
}

impl Access {
    /// Whether it is a use that this definition overwrites.
    #[inline]
    pub fn is_tied_to(&self, def: &Access) -> bool {
        self.tied_to.is_some_and(|operand| u16::from(operand) == def.operand)
    }

    /// Whether its word at this index is dead after the step.
    #[inline]
    pub fn dies(&self, index: u32) -> bool {
        self.dying & (1 << index) != 0
    }

    #[inline]
    pub fn words<'p>(&self, pool: &'p [Word]) -> &'p [Word] {
        let start = self.start as usize;
        &pool[start..start + usize::from(self.len)]
    }

    #[inline]
    pub fn word(&self, index: u8, pool: &[Word]) -> Word {
        pool[self.start as usize + usize::from(index)]
    }

    pub fn dies_wholly(&self) -> bool {
        self.dying.count_ones() == self.len.into()
    }
}

/// The accesses of one instruction in one bank, as a run of [`BankCode::accesses`]. The uses come first, and among them
/// the tied and the wide ones.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Accesses {
    pub start: u32,
    pub uses: u16,
    pub defs: u16,
}

impl Accesses {
    #[inline]
    pub fn is_empty(self) -> bool {
        self.uses == 0 && self.defs == 0
    }

    #[inline]
    pub fn range(self) -> Range<usize> {
        let start = self.start as usize;
        start..start + usize::from(self.uses) + usize::from(self.defs)
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Step {
    /// The start or the end of a block: where its phis define their results, and its successors' read their values.
    Boundary,
    /// An instruction that leaves its registers to the allocator.
    Inst { inst: Inst, accesses: Accesses },
    /// An instruction that dictates registers. This is an index into [`BankCode::demands`].
    Constrained(u32),
    /// A move, made before `inst`. Without a source, it loads the word's constant.
    Copy { inst: Inst, word: Word, source: Word, source_dies: bool, is_dead: bool },
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Phi {
    pub inst: Inst,
    /// Its words have consecutive numbers.
    pub first: Word,
    pub len: u32,
}

/// A word of a phi, and the word that it takes on some edge.
#[derive(Clone, Copy, Debug)]
pub(super) struct PhiMove {
    pub phi: Word,
    pub value: Word,
}

/// Where a phi has the value for one predecessor.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct PairIndex {
    /// The predecessor's index in the layout.
    pub place: u32,
    /// The index among the phi's pairs of a value and a block.
    pub pair: u32,
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct BlockCode<'s> {
    pub block: Block,
    /// The time of its first boundary.
    pub start: u32,
    /// The time of its last boundary.
    pub end: u32,
    pub phis: &'s [Phi],
    /// For a block with many predecessors, where its first phi names each of them, sorted by place. The other phis
    /// mostly have their pairs in the same order.
    pub pair_indices: &'s [PairIndex],
    /// The most words that are live at once.
    pub pressure: u32,
}

pub(super) struct BankCode<'s> {
    pub steps: List<'s, Step>,
    /// The register operands of every instruction.
    pub accesses: List<'s, Access>,
    pub demands: List<'s, Demand>,
    /// In layout order. A bank without words or demands has none.
    pub blocks: List<'s, BlockCode<'s>>,
    /// The words that the function is given, and their registers.
    pub inputs: List<'s, (Word, u32)>,
    /// The most words that are live at once in each loop.
    pub loop_pressures: TableIn<'s, Loop, u32>,
    /// The words that are live between blocks. It is absent if the bank has no words.
    pub live: Option<LiveSets<'s>>,
}

impl<'s> BankCode<'s> {
    pub fn new(scratch: &'s Scratch) -> Self {
        BankCode {
            steps: scratch.list(),
            accesses: scratch.list(),
            demands: scratch.list(),
            blocks: scratch.list(),
            inputs: scratch.list(),
            loop_pressures: scratch.table(0, 0),
            live: None,
        }
    }

    /// An instruction's uses, and its definitions.
    #[inline]
    pub fn uses_and_defs(&self, accesses: Accesses) -> (&[Access], &[Access]) {
        self.accesses[accesses.range()].split_at(accesses.uses.into())
    }

    /// The accesses of a step, if it is an instruction.
    #[inline]
    pub fn accesses_of(&self, step: &Step) -> Option<Accesses> {
        match *step {
            Step::Inst { accesses, .. } => Some(accesses),
            Step::Constrained(index) => Some(self.demands[index as usize].accesses),
            Step::Boundary | Step::Copy { .. } => None,
        }
    }

    #[inline]
    pub fn live(&self) -> &LiveSets<'s> {
        self.live.as_ref().expect("a bank with words has their liveness")
    }
}

pub(super) struct Program<'s> {
    pub banks: List<'s, BankCode<'s>>,
    /// The words of every virtual register. It opens with undefined ones, enough for any part of a tuple.
    pub pool: List<'s, Word>,
    /// Where the words of each virtual register start in the pool.
    pub starts: TableIn<'s, VReg, u32>,
    pub words: PerWord<'s, WordInfo>,
    pub affinity: Affinity<'s>,
    /// Each block's index in the layout.
    pub places: TableIn<'s, Block, u32>,
    pub loops: Arc<Loops>,
    /// Instructions that no longer do anything once every bank is allocated.
    pub dissolved: List<'s, Inst>,
}

impl Program<'_> {
    pub fn word_count(&self) -> usize {
        self.words.0.len()
    }

    /// Whether a word is in one of its bank's live sets.
    #[inline]
    pub fn is_among(&self, word: Word, code: &BankCode, live: Set) -> bool {
        let member = self.words[word].member;
        member != LOCAL && code.live().sets.contains(live, member)
    }

    #[inline]
    pub fn place(&self, block: Block) -> usize {
        self.places[block] as usize
    }

    #[inline]
    pub fn is_constant(&self, word: Word) -> bool {
        self.words[word].constant.is_some()
    }

    /// Whether a word has a value that only a register or a slot can hold.
    #[inline]
    pub fn needs_storage(&self, word: Word) -> bool {
        word != Word::UNDEF && !self.is_constant(word)
    }

    #[inline]
    pub fn words_of(&self, access: &Access) -> &[Word] {
        access.words(&self.pool)
    }

    /// An operand's words, each with its index.
    #[inline]
    pub fn indexed_words(&self, access: &Access) -> impl Iterator<Item = (u32, Word)> + '_ {
        (0..).zip(self.words_of(access).iter().copied())
    }

    /// Where an operand's words start in the pool.
    #[inline]
    pub fn start_of(&self, operand: RegOperand) -> u32 {
        match operand.vreg() {
            Some(reg) if operand.is_def() || operand.is_read() => {
                self.starts[reg] + u32::from(operand.sub.offset / UNITS_PER_WORD)
            }
            _ => 0,
        }
    }

    /// The value that one of a block's phis takes from `pred`.
    #[inline]
    fn incoming(&self, code: &BlockCode, phi: &InstData, pred: Block) -> Option<RegOperand> {
        if !code.pair_indices.is_empty()
            && let Ok(found) = code.pair_indices.binary_search_by_key(&self.places[pred], |index| index.place)
        {
            let pair = code.pair_indices[found].pair;
            if let Some(&[Operand::Reg(value), Operand::Block(from), ..]) = phi.args().get(2 * pair as usize..)
                && from == pred
            {
                return Some(value);
            }
        }
        phi.incoming().find(|&(_, from)| from == pred).map(|(value, _)| value)
    }

    /// The word that one word of a block's phis takes from `pred`.
    pub fn phi_value(&self, func: &Function, code: &BlockCode, word: Word, pred: Block) -> Option<Word> {
        let next_phi = code.phis.partition_point(|phi| phi.first <= word);
        let phi = code.phis[next_phi - 1];
        let value = self.incoming(code, &func[phi.inst], pred)?;
        let index = word.0 - phi.first.0;
        Some(self.pool[(self.start_of(value) + index) as usize])
    }

    /// Lists each word of the phis of a block, with the word that it takes from `pred`, after the `moves` so far.
    pub fn list_phi_moves(&self, func: &Function, code: &BlockCode, pred: Block, moves: &mut List<PhiMove>) {
        for phi in code.phis {
            for (word, &value) in (phi.first.0..).zip(self.phi_values(func, code, phi, pred)) {
                moves.push(PhiMove { phi: Word(word), value });
            }
        }
    }

    /// The words that one of a block's phis takes from `pred`.
    #[inline]
    pub fn phi_values(&self, func: &Function, code: &BlockCode, phi: &Phi, pred: Block) -> &[Word] {
        let start = self.incoming(code, &func[phi.inst], pred).map_or(0, |value| self.start_of(value));
        &self.pool[start as usize..][..phi.len as usize]
    }

    /// Visits each word that a block reads, with the time. Its successors' phis read at its end.
    pub fn visit_uses(
        &self,
        func: &Function,
        code: &BankCode,
        block: &BlockCode,
        succs: &[Block],
        mut visit: impl FnMut(Word, u32),
    ) {
        for time in block.start..block.end {
            let step = &code.steps[time as usize];
            if let Step::Copy { source, .. } = step {
                visit(*source, time);
            } else if let Some(accesses) = code.accesses_of(step) {
                let (uses, _) = code.uses_and_defs(accesses);
                for &word in uses.iter().flat_map(|access| self.words_of(access)) {
                    visit(word, time);
                }
            }
        }
        for &succ in succs {
            let succ = &code.blocks[self.place(succ)];
            for &word in succ.phis.iter().flat_map(|phi| self.phi_values(func, succ, phi, block.block)) {
                visit(word, block.end);
            }
        }
    }
}
