//! The function as the allocator sees it: for each bank, a flat list of steps that read and define words.

use std::sync::Arc;

use std::ops::Range;

use comber_mir::analysis::{LiveSets, Loop, Loops, Set};
use comber_mir::{Block, Function, Id, Inst, InstData, Operand, RegOperand, Table, VReg};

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
}

impl Id for Word {
    #[inline]
    fn index(self) -> usize {
        self.0 as usize
    }
}

/// What is known of a word beforehand. Times are indices into the steps of its bank.
#[derive(Clone, Copy, Debug)]
pub(super) struct WordInfo {
    pub constant: Option<u32>,
    pub defined: u32,
    /// The last time at which it is live.
    pub end: u32,
    /// A word that dies where this one is defined, and whose register it would like.
    pub heir_of: Word,
    /// The register that its last call, or the like, wants it in.
    pub dictated: Option<u16>,
}

impl WordInfo {
    pub fn defined_at(time: u32) -> Self {
        WordInfo { constant: None, defined: time, end: time, heir_of: Word::UNDEF, dictated: None }
    }
}

/// A register operand, as a run of [`Program::pool`].
#[derive(Clone, Copy, Debug)]
pub(super) struct Access {
    /// Its index among the instruction's operands.
    pub operand: u16,
    pub start: u32,
    pub len: u8,
    pub align: u8,
    pub is_def: bool,
    pub early_clobber: bool,
    /// Its register is dictated, and a move fills it. So a constant need not be anywhere beforehand.
    pub is_fixed: bool,
    /// For a use, the operand index of the definition that overwrites it.
    pub tied_to: Option<u16>,
    /// A bit for each word that is not live after the step.
    pub dying: u32,
}

impl Access {
    /// Whether its word at this index is dead after the step.
    #[inline]
    pub fn dies(&self, index: u32) -> bool {
        self.dying & (1 << index) != 0
    }

    pub fn dies_wholly(&self) -> bool {
        self.dying.count_ones() == self.len.into()
    }
}

/// The uses among an instruction's accesses, and its definitions.
#[inline]
pub(super) fn uses_and_defs(accesses: &[Access]) -> (&[Access], &[Access]) {
    accesses.split_at(accesses.partition_point(|access| !access.is_def))
}

#[derive(Clone, Debug)]
pub(super) enum Step {
    /// The start or the end of a block: where its phis define their results, and its successors' read their values.
    Boundary,
    /// Its uses come first among the accesses, tied and wide ones before the others.
    /// `demand` is an index into [`BankCode::demands`].
    Inst { inst: Inst, accesses: Range<u32>, demand: Option<u32> },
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

#[derive(Clone, Debug, Default)]
pub(super) struct BlockCode {
    pub block: Block,
    /// The time of its first boundary.
    pub start: u32,
    /// The time of its last boundary.
    pub end: u32,
    pub phis: Vec<Phi>,
    /// For a block with many predecessors, where its first phi names each of them, sorted by place. The other phis
    /// mostly have their pairs in the same order.
    pub pair_indices: Vec<PairIndex>,
    /// The most words that are live at once.
    pub pressure: u32,
}

#[derive(Default)]
pub(super) struct BankCode {
    pub steps: Vec<Step>,
    pub operands: Vec<Access>,
    pub demands: Vec<Demand>,
    /// In layout order.
    pub blocks: Vec<BlockCode>,
    /// The words that the function is given, and their registers.
    pub inputs: Vec<(Word, u32)>,
    /// The most words that are live at once in each loop.
    pub loop_pressures: Table<Loop, u32>,
    /// The words that are live between blocks. It is absent if the bank has no words.
    pub live: Option<LiveSets>,
}

impl BankCode {
    #[inline]
    pub fn accesses(&self, range: &Range<u32>) -> &[Access] {
        &self.operands[range.start as usize..range.end as usize]
    }

    #[inline]
    pub fn live(&self) -> &LiveSets {
        self.live.as_ref().expect("a bank with words has their liveness")
    }

    #[inline]
    pub fn is_among(&self, word: Word, live: Set) -> bool {
        self.live().sets.contains(live, word.0)
    }
}

pub(super) struct Program {
    pub banks: Vec<BankCode>,
    /// The words of every virtual register. It opens with undefined ones, enough for any part of a tuple.
    pub pool: Vec<Word>,
    /// Where the words of each virtual register start in the pool.
    pub starts: Table<VReg, u32>,
    pub words: Table<Word, WordInfo>,
    pub word_count: usize,
    pub affinity: Affinity,
    /// Each block's index in the layout.
    pub places: Table<Block, u32>,
    pub loops: Arc<Loops>,
    /// Instructions that no longer do anything once every bank is allocated.
    pub dissolved: Vec<Inst>,
}

impl Program {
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
        &self.pool[access.start as usize..][..access.len.into()]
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
        if let Ok(found) = code.pair_indices.binary_search_by_key(&self.places[pred], |index| index.place) {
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

    /// Each word of the phis of a block, with the word that it takes from `pred`.
    pub fn phi_moves<'p>(
        &'p self,
        func: &'p Function,
        code: &'p BlockCode,
        pred: Block,
    ) -> impl Iterator<Item = PhiMove> + 'p {
        code.phis.iter().flat_map(move |phi| {
            let start = self.incoming(code, &func[phi.inst], pred).map_or(0, |value| self.start_of(value));
            (0..phi.len).map(move |index| PhiMove {
                phi: Word(phi.first.0 + index),
                value: self.pool[(start + index) as usize],
            })
        })
    }

    /// The moves of the phis of all successors of a block.
    pub fn moves_out_of<'p>(
        &'p self,
        func: &'p Function,
        code: &'p BankCode,
        block: Block,
        succs: &'p [Block],
    ) -> impl Iterator<Item = PhiMove> + 'p {
        succs.iter().flat_map(move |&succ| self.phi_moves(func, &code.blocks[self.place(succ)], block))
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
            match &code.steps[time as usize] {
                Step::Boundary => {}
                Step::Copy { source, .. } => visit(*source, time),
                Step::Inst { accesses, .. } => {
                    let (uses, _) = uses_and_defs(code.accesses(accesses));
                    for &word in uses.iter().flat_map(|access| self.words_of(access)) {
                        visit(word, time);
                    }
                }
            }
        }
        for phi_move in self.moves_out_of(func, code, block.block, succs) {
            visit(phi_move.value, block.end);
        }
    }
}
