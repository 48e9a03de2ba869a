//! The function as the allocator sees it: for each bank, a flat list of steps that read and define words.

use std::ops::Range;

use comber_mir::analysis::{DomTree, Liveness, Loops};
use comber_mir::{Block, Flow, Function, G, Id, Inst, InstData, Operand, Reg, RegFlags, RegOperand, Table, VReg};
use smallvec::SmallVec;

use super::affinity::Affinity;
use super::fixed::Demand;
use super::{AllocTarget, Constraints};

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

/// Times are indices into the steps of the word's bank.
#[derive(Clone, Copy, Debug)]
pub(super) struct WordInfo {
    pub constant: Option<u32>,
    pub defined: u32,
    /// The last time at which it is live.
    pub end: u32,
    /// A word that dies where this one is defined, and whose register it would like.
    pub heir_of: Word,
    /// The register that its last call, or the like, wants it in.
    pub dictated: Option<u8>,
}

/// A register operand, as a run of [`Program::pool`].
#[derive(Clone, Copy, Debug)]
pub(super) struct Access {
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

#[derive(Clone, Debug, Default)]
pub(super) struct BlockCode {
    pub block: Block,
    /// The times of its two boundaries.
    pub start: u32,
    pub end: u32,
    pub phis: Vec<(Inst, Range<u32>)>,
    /// For a large join: the places of its predecessors, in order, each with its pair of the first phi. The other
    /// phis mostly agree.
    pairs: Vec<(u32, u32)>,
    /// The words live at its start, its phis' among them.
    pub live_in: Vec<Word>,
    pub live_out: Vec<Word>,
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
}

pub(super) struct Program {
    pub banks: Vec<BankCode>,
    /// The words of every virtual register.
    pub pool: Vec<Word>,
    pub words: Table<Word, WordInfo>,
    pub word_count: usize,
    pub affinity: Affinity,
    pub places: Table<Block, u32>,
    pub loops: Loops,
    /// Instructions that no longer do anything once every bank is allocated.
    pub dissolved: Vec<Inst>,
    starts: Table<VReg, u32>,
}

impl Program {
    pub fn new(func: &Function, target: &dyn AllocTarget) -> Self {
        let machine = target.machine();
        let mut places = func.block_table(u32::MAX);
        (0..).zip(func.layout()).for_each(|(place, &block)| places[block] = place);
        let unknown = WordInfo { constant: None, defined: 0, end: 0, heir_of: Word::UNDEF, dictated: None };
        let loops = Loops::new(func, Flow::Wave, &DomTree::new(func, Flow::Wave));
        let mut lowering = Lowering {
            func,
            target,
            liveness: (loops.iter().len() > 0).then(|| Liveness::new(func, machine)),
            program: Program {
                banks: machine.banks().iter().map(|_| BankCode::default()).collect(),
                pool: vec![Word::UNDEF; 2 * MAX_TUPLE],
                words: Table::with_len(unknown, func.inst_count()),
                word_count: 1,
                affinity: Affinity::new(func.inst_count()),
                places,
                loops,
                dissolved: Vec::new(),
                starts: func.vreg_table(0),
            },
        };
        func.layout().iter().for_each(|&block| lowering.block(block));
        for bank in 0..machine.banks().len() {
            let code = &lowering.program.banks[bank];
            let has_only_boundaries = code.steps.len() == 2 * code.blocks.len();
            if has_only_boundaries && code.inputs.is_empty() && code.blocks.iter().all(|block| block.phis.is_empty()) {
                continue;
            }
            lowering.relate_phis(bank);
            lowering.find_deaths(bank);
        }
        lowering.program
    }

    #[inline]
    pub fn words_of(&self, access: &Access) -> &[Word] {
        &self.pool[access.start as usize..][..access.len.into()]
    }

    pub fn run(&self, range: &Range<u32>) -> &[Word] {
        &self.pool[range.start as usize..range.end as usize]
    }

    /// Where an operand's words start in the pool. It opens with undefined ones.
    fn start_of(&self, operand: RegOperand) -> u32 {
        let defined = operand.vreg().filter(|_| operand.is_def() || operand.is_read());
        defined.map_or(0, |reg| self.starts[reg] + u32::from(operand.sub.offset / 2))
    }

    /// The value that one of a block's phis takes from `pred`.
    #[inline]
    fn incoming(&self, code: &BlockCode, phi: &InstData, pred: Block) -> Option<RegOperand> {
        let likely = code.pairs.binary_search_by_key(&self.places[pred], |&(place, _)| place);
        match likely.ok().and_then(|at| phi.args().get(2 * code.pairs[at].1 as usize..)) {
            Some(&[Operand::Reg(value), Operand::Block(from), ..]) if from == pred => Some(value),
            _ => phi.incoming().find(|&(_, from)| from == pred).map(|(value, _)| value),
        }
    }

    /// The word that one word of a block's phis takes from `pred`.
    pub fn phi_value(&self, func: &Function, code: &BlockCode, phi: Word, pred: Block) -> Option<Word> {
        let (inst, words) = &code.phis[code.phis.partition_point(|(_, words)| self.run(words)[0] <= phi) - 1];
        let value = self.incoming(code, &func[*inst], pred)?;
        Some(self.pool[(self.start_of(value) + phi.0 - self.run(words)[0].0) as usize])
    }

    /// Each word of the phis of a block, with the word that it takes from `pred`.
    pub fn phi_moves<'p>(
        &'p self,
        func: &'p Function,
        code: &'p BlockCode,
        pred: Block,
    ) -> impl Iterator<Item = (Word, Word)> + 'p {
        code.phis.iter().flat_map(move |(phi, words)| {
            let start = self.incoming(code, &func[*phi], pred).map_or(0, |value| self.start_of(value));
            self.run(words).iter().copied().zip(self.pool[start as usize..].iter().copied())
        })
    }
}

/// The most words in a register.
pub(super) const MAX_TUPLE: usize = 32;
/// A phi with more predecessors than this gets an index.
const MAX_SEARCHED_PAIRS: usize = 16;

struct Lowering<'l, 'a> {
    func: &'l Function<'a>,
    target: &'l dyn AllocTarget,
    /// Only back edges need it.
    liveness: Option<Liveness>,
    program: Program,
}

impl Lowering<'_, '_> {
    /// The bank of a virtual register operand, and how many words it touches.
    #[inline]
    fn shape(&self, operand: RegOperand) -> Option<(usize, u32)> {
        let class = self.target.machine().class_info(self.func.class(operand.vreg()?)?);
        let units = if operand.sub.is_whole() { class.units } else { operand.sub.units };
        Some((class.bank.into(), units.div_ceil(2).into()))
    }

    fn new_word(&mut self, bank: usize, constant: Option<u32>) -> Word {
        let program = &mut self.program;
        let (word, now) = (Word(program.word_count as u32), program.banks[bank].steps.len() as u32);
        program.word_count += 1;
        program.words[word] = WordInfo { constant, defined: now, end: now, heir_of: Word::UNDEF, dictated: None };
        word
    }

    /// Gives a register new words, which the next step defines.
    fn define(&mut self, reg: VReg, bank: usize, len: u32) -> Range<u32> {
        let start = self.program.pool.len() as u32;
        self.program.starts[reg] = start;
        for _ in 0..len {
            let word = self.new_word(bank, None);
            self.program.pool.push(word);
        }
        if len > 1 {
            self.program.affinity.add_tuple(&self.program.pool[start as usize..], self.target.tuple_align(bank, len));
        }
        start..start + len
    }

    fn block(&mut self, block: Block) {
        for code in &mut self.program.banks {
            let start = code.steps.len() as u32;
            code.blocks.push(BlockCode { block, start, ..BlockCode::default() });
        }
        let (func, place) = (self.func, self.program.places[block] as usize);
        for phi in func.phis(block) {
            let Some((bank, len)) = self.shape(RegOperand::new(func[phi].result())) else { continue };
            let words = self.define(func[phi].result(), bank, len);
            let code = &mut self.program.banks[bank].blocks[place];
            if code.phis.is_empty() && func[phi].args().len() > 2 * MAX_SEARCHED_PAIRS {
                code.pairs.extend(func[phi].blocks().map(|pred| self.program.places[pred]).zip(0..));
                code.pairs.sort_unstable();
            }
            code.phis.push((phi, words));
            self.program.dissolved.push(phi);
        }
        self.program.banks.iter_mut().for_each(|code| code.steps.push(Step::Boundary));
        for inst in func.insts(block).filter(|&inst| !func[inst].is_phi()) {
            if self.dissolve(inst, &func[inst]).is_some() {
                self.program.dissolved.push(inst);
            } else {
                self.instruction(inst, &func[inst]);
            }
        }
        for code in &mut self.program.banks {
            code.blocks[place].end = code.steps.len() as u32;
            code.steps.push(Step::Boundary);
        }
    }

    /// Handles an instruction that only names words or loads a constant.
    fn dissolve(&mut self, inst: Inst, data: &InstData) -> Option<()> {
        let reg = data.results().next()?;
        let (bank, len) = self.shape(RegOperand::new(reg))?;
        match data.generic() {
            Some(G::ImplicitDef) => self.program.starts[reg] = 0,
            Some(G::RegSequence) => self.reg_sequence(inst, data, bank, len),
            Some(G::Copy) => self.copy(reg, data.args()[0].reg()?, bank, len)?,
            _ => {
                let value = self.target.constant_of(data)?;
                for (index, at) in self.define(reg, bank, len).enumerate() {
                    let word = self.program.pool[at as usize];
                    self.program.words[word].constant = Some((value >> (32 * index)) as u32);
                    self.push_copy(inst, bank, word, Word::UNDEF);
                }
            }
        }
        Some(())
    }

    fn copy(&mut self, reg: VReg, source: RegOperand, bank: usize, len: u32) -> Option<()> {
        match source.reg {
            Reg::Virtual(_) if self.shape(source)?.0 == bank && source.sub.offset.is_multiple_of(2) => {
                self.program.starts[reg] = self.program.start_of(source);
            }
            Reg::Physical(source) if !self.target.machine().is_reserved(source) => {
                let first = source.first.checked_sub(self.target.machine().banks()[bank].first_unit)? / 2;
                for (number, at) in (u32::from(first)..).zip(self.define(reg, bank, len)) {
                    let word = self.program.pool[at as usize];
                    self.program.words[word].defined = 0;
                    self.program.banks[bank].inputs.push((word, number));
                }
            }
            _ => return None,
        }
        Some(())
    }

    fn push_copy(&mut self, inst: Inst, bank: usize, word: Word, source: Word) {
        let steps = &mut self.program.banks[bank].steps;
        self.program.words[word].defined = steps.len() as u32;
        steps.push(Step::Copy { inst, word, source, source_dies: false, is_dead: false });
    }

    /// A word that cannot be in this tuple as well as in its others is copied here, once, rather than at every use.
    fn reg_sequence(&mut self, inst: Inst, data: &InstData, bank: usize, len: u32) {
        let mut words: SmallVec<[Word; MAX_TUPLE]> = smallvec::smallvec![Word::UNDEF; len as usize];
        for pair in data.args().chunks_exact(2) {
            let (Operand::Reg(part), Operand::SubRegIndex(sub)) = (pair[0], pair[1]) else { continue };
            let (from, count) = (self.program.start_of(part) as usize, usize::from(sub.units.div_ceil(2)));
            words[usize::from(sub.offset / 2)..][..count].copy_from_slice(&self.program.pool[from..][..count]);
        }
        let mut tuple = self.program.affinity.begin_tuple(self.target.tuple_align(bank, len));
        for offset in 0..words.len() {
            let (source, constant) = (words[offset], self.program.words[words[offset]].constant);
            if source != Word::UNDEF
                && (constant.is_some() || !self.program.affinity.join(&mut tuple, &words, offset as i32))
            {
                words[offset] = self.new_word(bank, constant);
                self.push_copy(inst, bank, words[offset], if constant.is_some() { Word::UNDEF } else { source });
                self.program.affinity.join(&mut tuple, &words, offset as i32);
            }
        }
        self.program.starts[data.result()] = self.program.pool.len() as u32;
        self.program.pool.extend_from_slice(&words);
    }

    fn instruction(&mut self, inst: Inst, data: &InstData) {
        let mut accesses = SmallVec::<[(usize, Access); 8]>::new();
        for (index, operand) in data.operands().iter().enumerate() {
            let Some((operand, (bank, len))) = operand.reg().and_then(|reg| Some((reg, self.shape(reg)?))) else {
                continue;
            };
            if let Some(reg) = operand.vreg().filter(|_| operand.is_def()) {
                self.define(reg, bank, len);
            }
            let access = Access {
                operand: index as u16,
                start: self.program.start_of(operand),
                len: len as u8,
                align: if len > 1 { self.target.tuple_align(bank, len) as u8 } else { 1 },
                is_def: operand.is_def(),
                early_clobber: operand.flags.contains(RegFlags::EARLY_CLOBBER),
                is_fixed: false,
                tied_to: operand.tied_to().map(|def| def as u16),
                dying: 0,
            };
            if let Some((_, def)) = accesses.iter().find(|(_, def)| Some(def.operand) == access.tied_to) {
                let Program { pool, affinity, .. } = &mut self.program;
                (0..len).for_each(|i| affinity.link(pool[(def.start + i) as usize], pool[(access.start + i) as usize]));
            }
            accesses.push((bank, access));
        }
        accesses.sort_by_key(|(bank, access)| (*bank, access.is_def, access.tied_to.is_none(), !access.len));
        for run in accesses.chunk_by(|left, right| left.0 == right.0) {
            let code = &mut self.program.banks[run[0].0];
            let start = code.operands.len() as u32;
            code.operands.extend(run.iter().map(|&(_, access)| access));
            code.steps.push(Step::Inst { inst, accesses: start..code.operands.len() as u32, demand: None });
        }
        if let Some(constraints) = data.generic().and_then(|_| self.target.constraints(self.func, data)) {
            self.add_demands(inst, &constraints);
        }
    }

    /// A bank in which the instruction has no operand gets a step for its clobbers.
    fn add_demands(&mut self, inst: Inst, constraints: &Constraints) {
        let Program { banks, pool, words, .. } = &mut self.program;
        for (code, bank) in banks.iter_mut().zip(self.target.machine().banks()) {
            let own = code.steps.pop_if(|last| matches!(last, Step::Inst { inst: last, .. } if *last == inst));
            let Some(demand) = Demand::new(constraints, bank, code.steps.len() as u32) else {
                code.steps.extend(own);
                continue;
            };
            let accesses = if let Some(Step::Inst { accesses, .. }) = own { accesses } else { 0..0 };
            for access in &mut code.operands[accesses.start as usize..accesses.end as usize] {
                let Some(first) = demand.first_of(access).filter(|_| !access.is_def) else { continue };
                access.is_fixed = true;
                for (reg, &word) in (first..).zip(&pool[access.start as usize..][..access.len.into()]) {
                    words[word].dictated = Some(reg as u8);
                }
            }
            code.steps.push(Step::Inst { inst, accesses, demand: Some(code.demands.len() as u32) });
            code.demands.push(demand);
        }
    }

    fn relate_phis(&mut self, bank: usize) {
        let flow = self.target.machine().banks()[bank].flow;
        let mut moves = Vec::new();
        for place in (0..self.program.banks[bank].blocks.len()).rev() {
            let code = &self.program.banks[bank].blocks[place];
            for &pred in self.func.preds_in(flow, code.block).iter().rev() {
                moves.extend(self.program.phi_moves(self.func, code, pred));
            }
            moves.retain(|&(_, value)| value != Word::UNDEF && self.program.words[value].constant.is_none());
            self.program.affinity.add_phis(&moves);
            moves.clear();
        }
    }

    /// Walks each block backwards, to find where words die, what is live into it, and its pressure.
    fn find_deaths(&mut self, bank: usize) {
        let mut code = std::mem::take(&mut self.program.banks[bank]);
        let mut live =
            LiveWords { marks: Table::with_len(false, self.program.word_count), listed: Vec::new(), count: 0 };
        for place in (0..code.blocks.len()).rev() {
            let BlockCode { block, start, end, .. } = code.blocks[place];
            self.find_live_out(&code, bank, block, &mut live);
            live.listed.iter().for_each(|&word| self.program.words[word].end = self.program.words[word].end.max(end));
            code.blocks[place].live_out = live.listed.clone();
            let mut pressure = live.count;
            for now in (start + 1..end).rev() {
                pressure =
                    pressure.max(self.step_back(&mut code.steps[now as usize], &mut code.operands, now, &mut live));
            }
            code.blocks[place].pressure = pressure.max(live.count);
            code.blocks[place].live_in = live.take();
        }
        self.program.banks[bank] = code;
    }

    fn find_live_out(&self, code: &BankCode, bank: usize, block: Block, words: &mut LiveWords) {
        let program = &self.program;
        for &succ in self.func.succs_in(self.target.machine().banks()[bank].flow, block) {
            let succ_code = &code.blocks[program.places[succ] as usize];
            if program.places[succ] > program.places[block] {
                let is_phi = |word: &Word| program.words[*word].defined == succ_code.start;
                words.extend(succ_code.live_in.iter().copied().filter(|word| !is_phi(word)));
            } else {
                // The walk has not reached the header yet.
                for &(reg, lanes) in self.liveness.iter().flat_map(|liveness| liveness.live_in(succ)) {
                    let Some((_, len)) = self.shape(RegOperand::new(reg)).filter(|shape| shape.0 == bank) else {
                        continue;
                    };
                    let live = (0..len).filter(|index| lanes >> (2 * index) & 0b11 != 0);
                    words.extend(live.map(|index| program.pool[(program.starts[reg] + index) as usize]));
                }
            }
            let values = program.phi_moves(self.func, succ_code, block).map(|(_, value)| value);
            words.extend(values.filter(|&value| program.words[value].constant.is_none()));
        }
    }

    /// Returns how many registers the step needs.
    fn step_back(&mut self, step: &mut Step, operands: &mut [Access], now: u32, live: &mut LiveWords) -> u32 {
        let Program { pool, words, .. } = &mut self.program;
        let accesses = match step {
            Step::Boundary => return 0,
            Step::Copy { word, source, source_dies, is_dead, .. } => {
                *is_dead = !live.remove(*word);
                *source_dies = !*is_dead && live.insert(*source);
                if *source_dies {
                    words[*word].heir_of = *source;
                    words[*source].end = words[*source].end.max(now);
                }
                return live.count;
            }
            Step::Inst { accesses, .. } => &mut operands[accesses.start as usize..accesses.end as usize],
        };
        let run = |access: &Access| (0..).zip(&pool[access.start as usize..][..access.len.into()]);
        let (uses, defs) = accesses.split_at_mut(accesses.partition_point(|access| !access.is_def));
        for def in defs.iter_mut() {
            def.dying = run(def).map(|(index, &word)| u32::from(!live.remove(word)) << index).sum();
        }
        let after = live.count + defs.iter().map(|def| u32::from(def.len)).sum::<u32>();
        for access in uses.iter_mut() {
            access.dying = run(access).map(|(index, &word)| u32::from(!live.marks[word]) << index).sum();
        }
        for access in uses.iter() {
            for (_, &word) in run(access) {
                if !(access.is_fixed && words[word].constant.is_some()) && live.insert(word) {
                    words[word].end = words[word].end.max(now);
                }
            }
        }
        if let [def] = defs
            && let Some(source) = uses.iter().rev().find(|source| source.len == def.len && source.dying & 1 != 0)
        {
            run(def).zip(run(source)).for_each(|((_, &heir), (_, &word))| words[heir].heir_of = word);
        }
        let is_tied = |def: &Access| uses.iter().any(|access| access.tied_to == Some(def.operand));
        let early: u32 =
            defs.iter().filter(|def| def.early_clobber && !is_tied(def)).map(|def| u32::from(def.len)).sum();
        after.max(live.count + early)
    }
}

struct LiveWords {
    marks: Table<Word, bool>,
    /// Every word inserted since the last `take`.
    listed: Vec<Word>,
    count: u32,
}

impl LiveWords {
    #[inline]
    fn insert(&mut self, word: Word) -> bool {
        let is_new = word != Word::UNDEF && !std::mem::replace(&mut self.marks[word], true);
        if is_new {
            self.listed.push(word);
            self.count += 1;
        }
        is_new
    }

    #[inline]
    fn extend(&mut self, words: impl Iterator<Item = Word>) {
        words.for_each(|word| _ = self.insert(word));
    }

    #[inline]
    fn remove(&mut self, word: Word) -> bool {
        let was_live = std::mem::take(&mut self.marks[word]);
        self.count -= u32::from(was_live);
        was_live
    }

    fn take(&mut self) -> Vec<Word> {
        let mut words = Vec::with_capacity(std::mem::take(&mut self.count) as usize);
        words.extend(self.listed.drain(..).filter(|&word| std::mem::take(&mut self.marks[word])));
        words
    }
}
