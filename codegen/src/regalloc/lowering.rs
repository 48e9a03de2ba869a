//! Makes a [`Program`] of a function, in one walk: gives each value its words, and each instruction its steps.

use std::cmp::Reverse;
use std::ops::Range;

use comber_mir::target::ClassInfo;
use comber_mir::{
    Block, Flow, Function, G, Inst, InstData, List, Operand, PhysReg, Reg, RegFlags, RegOperand, Scratch, SubReg, VReg,
};

use super::affinity::{Affinity, Tuple};
use super::fixed::Demand;
use super::lifetimes::{Reads, find_lifetimes};
use super::program::{
    Access, Accesses, BankCode, BlockCode, MAX_TUPLE, PairIndex, PerWord, Phi, Program, Step, UNITS_PER_WORD, Word,
    WordInfo,
};
use super::{AllocTarget, Constraints};

/// About the most words and accesses that a function has for each instruction. The lists grow if it has more.
const WORDS_PER_INST: usize = 3;
const ACCESSES_PER_INST: usize = 3;

/// A phi with more predecessors than this gets an index.
const MAX_SEARCHED_PAIRS: usize = 16;

pub(super) fn lower<'s>(func: &Function, target: &dyn AllocTarget, scratch: &'s Scratch) -> Program<'s> {
    let banks = target.machine().banks();
    let mut lowering = Lowering {
        func,
        target,
        scratch,
        classes: target.machine().classes(),
        program: empty_program(func, banks.len(), scratch),
        drafts: scratch.collect(banks.iter().map(|_| BankDraft::new(func, scratch))),
    };
    for &block in func.layout() {
        lowering.block(block);
    }
    for (bank, info) in banks.iter().enumerate() {
        let code = &mut lowering.program.banks[bank];
        if has_words(code) {
            lowering.relate_phis(bank, info.flow);
            find_lifetimes(func, &mut lowering.program, bank, info.flow, &mut lowering.drafts[bank].reads, scratch);
        } else {
            code.blocks.clear();
        }
    }
    lowering.program.affinity.settle_webs();
    lowering.program
}

fn empty_program<'s>(func: &Function, bank_count: usize, scratch: &'s Scratch) -> Program<'s> {
    let insts = func.inst_count();
    let blocks = func.layout().len();
    let words = WORDS_PER_INST * insts;
    let mut program = Program {
        banks: scratch.collect((0..bank_count).map(|_| BankCode::new(scratch))),
        pool: scratch.list_for(2 * MAX_TUPLE + words),
        starts: scratch.vreg_table(func, 0),
        words: PerWord(scratch.list_for(words)),
        affinity: Affinity::new(words, scratch),
        places: scratch.block_table(func, u32::MAX),
        loops: func.loops(Flow::Wave),
        dissolved: scratch.list_for(insts),
    };
    program.pool.resize(2 * MAX_TUPLE, Word::UNDEF);
    program.words.0.push(WordInfo::defined_at(0));
    program.affinity.add_word();
    for code in &mut program.banks {
        code.steps.reserve(insts + 2 * blocks);
        code.accesses.reserve(ACCESSES_PER_INST * insts);
        code.blocks.reserve(blocks);
    }
    for (place, &block) in (0..).zip(func.layout()) {
        program.places[block] = place;
    }
    program
}

fn has_words(code: &BankCode) -> bool {
    let boundaries = 2 * code.blocks.len();
    code.steps.len() > boundaries || !code.inputs.is_empty() || code.blocks.iter().any(|block| !block.phis.is_empty())
}

/// The bank of a register operand, and its width.
#[derive(Clone, Copy)]
struct Shape {
    bank: usize,
    units: u8,
    /// How many words it touches.
    len: u32,
}

struct Lowering<'l, 's, 'a> {
    func: &'l Function<'a>,
    target: &'l dyn AllocTarget,
    scratch: &'s Scratch,
    classes: &'l [ClassInfo],
    program: Program<'s>,
    drafts: List<'s, BankDraft<'s>>,
}

/// What is under way in one bank.
struct BankDraft<'s> {
    reads: Reads<'s>,
    /// The phis of the block at hand.
    phis: List<'s, Phi>,
    /// The accesses of the instruction at hand.
    pending: Accesses,
    /// They may be out of order, or tied.
    is_intricate: bool,
}

impl<'s> BankDraft<'s> {
    fn new(func: &Function, scratch: &'s Scratch) -> Self {
        let reads = Reads::new(func, scratch);
        BankDraft { reads, phis: scratch.list(), pending: Accesses::default(), is_intricate: false }
    }
}

impl Lowering<'_, '_, '_> {
    /// A register without a class has none.
    #[inline]
    fn shape(&self, reg: VReg, sub: SubReg) -> Option<Shape> {
        let class = &self.classes[usize::from(self.func.class(reg)?.0)];
        let units = if sub.is_whole() { class.units } else { sub.units };
        Some(Shape { bank: class.bank.into(), units, len: units.div_ceil(UNITS_PER_WORD).into() })
    }

    #[inline]
    fn new_word(&mut self, time: u32) -> Word {
        let word = Word(self.program.word_count() as u32);
        self.program.words.0.push(WordInfo::defined_at(time));
        self.program.affinity.add_word();
        word
    }

    /// The time of the next step of a bank.
    #[inline]
    fn next_time(&self, bank: usize) -> u32 {
        self.program.banks[bank].steps.len() as u32
    }

    /// Gives a register new words, which the next step defines. Returns their numbers.
    #[inline(always)]
    fn define(&mut self, reg: VReg, shape: Shape) -> Range<u32> {
        let first = self.program.word_count() as u32;
        let start = self.program.pool.len();
        let time = self.next_time(shape.bank);
        self.program.starts[reg] = start as u32;
        for _ in 0..shape.len {
            let word = self.new_word(time);
            self.program.pool.push(word);
        }
        if shape.len > 1 {
            let align = self.target.tuple_align(shape.bank, shape.len);
            self.program.affinity.add_tuple(&self.program.pool[start..], align);
        }
        first..first + shape.len
    }

    fn block(&mut self, block: Block) {
        let mut insts = self.func.entries(block).peekable();
        while let Some((inst, data)) = insts.next_if(|(_, data)| data.is_phi()) {
            self.phi(inst, data);
        }
        for bank in 0..self.program.banks.len() {
            self.open_block(block, bank);
        }
        for (inst, data) in insts {
            if self.dissolve(inst, data) {
                self.program.dissolved.push(inst);
            } else {
                self.instruction(inst, data);
            }
        }
        let place = self.program.place(block);
        for code in &mut self.program.banks {
            code.blocks[place].end = code.steps.len() as u32;
            code.steps.push(Step::Boundary);
        }
    }

    fn phi(&mut self, inst: Inst, data: &InstData) {
        let Some(shape) = self.shape(data.result(), SubReg::WHOLE) else { return };
        let words = self.define(data.result(), shape);
        self.drafts[shape.bank].phis.push(Phi { inst, first: Word(words.start), len: shape.len });
        self.program.dissolved.push(inst);
    }

    /// Starts a bank's code for a block, whose phis have been seen.
    fn open_block(&mut self, block: Block, bank: usize) {
        let mut code = BlockCode { block, start: self.next_time(bank), ..BlockCode::default() };
        if let Some(first) = self.drafts[bank].phis.first() {
            let data = &self.func[first.inst];
            if data.args().len() > 2 * MAX_SEARCHED_PAIRS {
                let places = data.blocks().map(|pred| self.program.places[pred]);
                let mut indices = self.scratch.collect(places.zip(0..).map(|(place, pair)| PairIndex { place, pair }));
                indices.sort_unstable();
                code.pair_indices = indices.into_bump_slice();
            }
            code.phis = self.scratch.copy(&self.drafts[bank].phis);
            self.drafts[bank].phis.clear();
        }
        self.drafts[bank].reads.enter(block, code.start);
        self.program.banks[bank].blocks.push(code);
        self.program.banks[bank].steps.push(Step::Boundary);
    }

    /// Handles an instruction that only names words or loads a constant. Returns whether it is one.
    #[inline]
    fn dissolve(&mut self, inst: Inst, data: &InstData) -> bool {
        match data.generic() {
            Some(opcode) => self.rename(inst, opcode, data),
            None => self.load_constant(inst, data),
        }
    }

    fn result_of(&self, data: &InstData) -> Option<(VReg, Shape)> {
        let reg = data.results().next()?;
        Some((reg, self.shape(reg, SubReg::WHOLE)?))
    }

    fn rename(&mut self, inst: Inst, opcode: G, data: &InstData) -> bool {
        let Some((reg, shape)) = self.result_of(data) else { return false };
        match opcode {
            G::ImplicitDef => self.program.starts[reg] = 0,
            G::RegSequence => self.reg_sequence(inst, data, shape),
            G::Copy => return data.args()[0].reg().is_some_and(|source| self.copy(reg, source, shape)),
            _ => return false,
        }
        true
    }

    #[inline]
    fn load_constant(&mut self, inst: Inst, data: &InstData) -> bool {
        let Some(value) = self.target.constant_of(data) else { return false };
        let Some((reg, shape)) = self.result_of(data) else { return false };
        for (index, word) in (0..).zip(self.define(reg, shape).map(Word)) {
            self.program.words[word].constant = Some((value >> (u32::BITS * index)) as u32);
            self.push_copy(inst, shape.bank, word, Word::UNDEF);
        }
        true
    }

    /// Returns whether the copy is only a new name.
    fn copy(&mut self, reg: VReg, source: RegOperand, shape: Shape) -> bool {
        let source_shape = match source.reg {
            Reg::Physical(input) => return self.take_input(reg, input, shape),
            Reg::Virtual(whole) => self.shape(whole, source.sub),
        };
        let is_same_bank = source_shape.is_some_and(|source| source.bank == shape.bank);
        if !is_same_bank || !source.sub.offset.is_multiple_of(UNITS_PER_WORD) {
            return false;
        }
        self.program.starts[reg] = self.program.start_of(source);
        true
    }

    /// Returns whether `input` is an allocatable register of the same bank.
    fn take_input(&mut self, reg: VReg, input: PhysReg, shape: Shape) -> bool {
        let machine = self.target.machine();
        let first_unit = machine.banks()[shape.bank].first_unit;
        if machine.is_reserved(input) || input.first < first_unit {
            return false;
        }
        let first = u32::from((input.first - first_unit) / u16::from(UNITS_PER_WORD));
        for (number, word) in (first..).zip(self.define(reg, shape).map(Word)) {
            self.program.words[word] = WordInfo::defined_at(0);
            self.program.banks[shape.bank].inputs.push((word, number));
        }
        true
    }

    fn push_copy(&mut self, inst: Inst, bank: usize, word: Word, source: Word) {
        let steps = &mut self.program.banks[bank].steps;
        self.program.words[word].defined = steps.len() as u32;
        self.drafts[bank].reads.note_copy(steps.len() as u32);
        steps.push(Step::Copy { inst, word, source, source_dies: false, is_dead: false });
    }

    /// A word that cannot be in this tuple as well as in its others is copied here, once, rather than at every use.
    fn reg_sequence(&mut self, inst: Inst, data: &InstData, shape: Shape) {
        let words = &mut [Word::UNDEF; MAX_TUPLE][..shape.len as usize];
        for pair in data.args().chunks_exact(2) {
            let &[Operand::Reg(part), Operand::SubRegIndex(sub)] = pair else { continue };
            let from = self.program.start_of(part) as usize;
            let to = usize::from(sub.offset / UNITS_PER_WORD);
            let count = usize::from(sub.units.div_ceil(UNITS_PER_WORD));
            words[to..to + count].copy_from_slice(&self.program.pool[from..from + count]);
        }
        let mut tuple = Tuple::new(self.target.tuple_align(shape.bank, shape.len));
        for offset in 0..words.len() {
            let source = words[offset];
            if source == Word::UNDEF {
                continue;
            }
            let constant = self.program.words[source].constant;
            if constant.is_none() && self.program.affinity.join(&mut tuple, words, offset) {
                continue;
            }
            let duplicate = self.new_word(self.next_time(shape.bank));
            self.program.words[duplicate].constant = constant;
            let read = if constant.is_some() { Word::UNDEF } else { source };
            self.push_copy(inst, shape.bank, duplicate, read);
            words[offset] = duplicate;
            self.program.affinity.join(&mut tuple, words, offset);
        }
        self.program.starts[data.result()] = self.program.pool.len() as u32;
        self.program.pool.extend_from_slice_copy(words);
    }

    #[inline]
    fn instruction(&mut self, inst: Inst, data: &InstData) {
        let constraints = if data.generic().is_some() { self.target.constraints(self.func, data) } else { None };
        let (defs, args) = data.operands().split_at(data.defs().len());
        // Uses are listed before definitions, which leaves most instructions nothing to sort.
        for (index, operand) in (defs.len()..).zip(args) {
            if let Operand::Reg(operand @ RegOperand { reg: Reg::Virtual(reg), .. }) = operand {
                self.add_access(index, *reg, operand, constraints.is_some());
            }
        }
        for (index, operand) in defs.iter().enumerate() {
            if let Operand::Reg(operand @ RegOperand { reg: Reg::Virtual(reg), .. }) = operand {
                self.add_access(index, *reg, operand, constraints.is_some());
            }
        }
        if let Some(constraints) = constraints {
            self.add_constrained_steps(inst, &constraints);
            return;
        }
        for bank in 0..self.drafts.len() {
            if self.drafts[bank].pending.is_empty() {
                continue;
            }
            let accesses = self.take_pending(bank);
            self.program.banks[bank].steps.push(Step::Inst { inst, accesses });
        }
    }

    /// Lists an operand. What a constrained instruction reads is noted later, once its fixed operands are known.
    #[inline(always)]
    fn add_access(&mut self, index: usize, reg: VReg, operand: &RegOperand, is_constrained: bool) {
        let Some(shape) = self.shape(reg, operand.sub) else { return };
        let is_def = operand.is_def();
        if is_def {
            self.define(reg, shape);
        }
        let align = if shape.len > 1 { self.target.tuple_align(shape.bank, shape.len) } else { 1 };
        let start = self.program.start_of(*operand);
        let access = Access {
            operand: index as u16,
            start,
            first: self.program.pool[start as usize],
            len: shape.len as u8,
            units: shape.units,
            align: align as u8,
            is_def,
            early_clobber: operand.flags.contains(RegFlags::EARLY_CLOBBER),
            is_fixed: false,
            tied_to: operand.tied_to().map(|def| def as u8),
            dying: 0,
        };
        let Program { banks, pool, words, .. } = &mut self.program;
        let code = &mut banks[shape.bank];
        let draft = &mut self.drafts[shape.bank];
        if is_def {
            draft.is_intricate |= draft.pending.defs > 0;
            draft.pending.defs += 1;
        } else {
            let may_belong_earlier = draft.pending.defs > 0 || (draft.pending.uses > 0 && shape.len > 1);
            draft.is_intricate |= may_belong_earlier || access.tied_to.is_some();
            draft.pending.uses += 1;
            if !is_constrained {
                draft.reads.note_use(&access, pool, words, code.steps.len() as u32);
            }
        }
        code.accesses.push(access);
    }

    /// Closes the run of the instruction's accesses to a bank.
    #[inline]
    fn take_pending(&mut self, bank: usize) -> Accesses {
        let draft = &mut self.drafts[bank];
        let accesses = draft.pending;
        draft.pending = Accesses { start: accesses.range().end as u32, uses: 0, defs: 0 };
        if draft.is_intricate {
            draft.is_intricate = false;
            self.sort_and_tie(bank, accesses);
        }
        accesses
    }

    fn sort_and_tie(&mut self, bank: usize, accesses: Accesses) {
        let Program { banks, pool, affinity, .. } = &mut self.program;
        let own = &mut banks[bank].accesses[accesses.range()];
        own.sort_by_key(|access| (access.is_def, access.tied_to.is_none(), Reverse(access.len)));
        let (uses, defs) = own.split_at(accesses.uses.into());
        for access in uses.iter().take_while(|access| access.tied_to.is_some()) {
            let Some(def) = defs.iter().find(|def| access.is_tied_to(def)) else { continue };
            for (&written, &read) in pool[def.start as usize..].iter().zip(access.words(pool)) {
                affinity.link(written, read);
            }
        }
    }

    /// A bank in which the instruction has no operand gets a step for its clobbers.
    fn add_constrained_steps(&mut self, inst: Inst, constraints: &Constraints) {
        for bank in 0..self.drafts.len() {
            let accesses = self.take_pending(bank);
            let time = self.next_time(bank);
            let mut demand = Demand::of(inst, accesses, time);
            let is_demanding = demand.claim_all(constraints, self.target, bank);
            self.fix_uses(bank, &demand);

            let Program { banks, pool, words, .. } = &mut self.program;
            let code = &mut banks[bank];
            let (uses, _) = code.uses_and_defs(accesses);
            for access in uses {
                self.drafts[bank].reads.note_use(access, pool, words, time);
            }
            if is_demanding {
                code.steps.push(Step::Constrained(code.demands.len() as u32));
                code.demands.push(demand);
            } else if !accesses.is_empty() {
                code.steps.push(Step::Inst { inst, accesses });
            }
        }
    }

    fn fix_uses(&mut self, bank: usize, demand: &Demand) {
        let Program { banks, pool, words, .. } = &mut self.program;
        for access in banks[bank].accesses[demand.accesses.range()].iter_mut().filter(|access| !access.is_def) {
            let Some(first) = demand.first_of(access) else { continue };
            access.is_fixed = true;
            for (reg, &word) in (first..).zip(access.words(pool)) {
                words[word].dictated = Some(reg as u16);
            }
        }
    }

    /// Relates the phis of a bank to their values, and notes those as read.
    fn relate_phis(&mut self, bank: usize, flow: Flow) {
        let program = &mut self.program;
        let mut moves = self.scratch.list();
        for place in (0..program.banks[bank].blocks.len()).rev() {
            let code = program.banks[bank].blocks[place];
            if code.phis.is_empty() {
                continue;
            }
            for &pred in self.func.preds_in(flow, code.block).iter().rev() {
                moves.clear();
                program.list_phi_moves(self.func, &code, pred, &mut moves);
                let pred = program.banks[bank].blocks[program.place(pred)];
                for &phi_move in &moves {
                    if program.needs_storage(phi_move.value) {
                        program.affinity.add_phi(phi_move, code.block);
                        self.drafts[bank].reads.note_phi_value(
                            &mut program.words[phi_move.value],
                            phi_move.value,
                            &pred,
                        );
                    }
                }
            }
        }
    }
}
