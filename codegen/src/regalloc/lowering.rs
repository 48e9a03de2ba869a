//! Makes a [`Program`] of a function, in one walk: gives each value its words, and each instruction its steps.

use std::cmp::Reverse;
use std::ops::Range;

use comber_mir::{Block, Flow, Function, G, Inst, InstData, Operand, PhysReg, Reg, RegFlags, RegOperand, Table, VReg};
use smallvec::{SmallVec, smallvec};

use super::affinity::{Affinity, Tuple};
use super::fixed::Demand;
use super::lifetimes::find_lifetimes;
use super::program::{
    Access, BankCode, BlockCode, MAX_TUPLE, PairIndex, Phi, Program, Step, UNITS_PER_WORD, Word, WordInfo,
};
use super::{AllocTarget, Constraints};

/// A phi with more predecessors than this gets an index.
const MAX_SEARCHED_PAIRS: usize = 16;

pub(super) fn lower(func: &Function, target: &dyn AllocTarget) -> Program {
    let banks = target.machine().banks();
    let mut places = func.block_table(u32::MAX);
    for (place, &block) in (0..).zip(func.layout()) {
        places[block] = place;
    }
    let program = Program {
        banks: banks.iter().map(|_| BankCode::default()).collect(),
        pool: vec![Word::UNDEF; 2 * MAX_TUPLE],
        starts: func.vreg_table(0),
        words: Table::with_len(WordInfo::defined_at(0), func.inst_count()),
        word_count: 1,
        affinity: Affinity::new(func.inst_count()),
        places,
        loops: func.loops(Flow::Wave),
        dissolved: Vec::new(),
    };
    let mut lowering = Lowering { func, target, program };
    for &block in func.layout() {
        lowering.block(block);
    }
    for (bank, info) in banks.iter().enumerate() {
        if has_words(&lowering.program.banks[bank]) {
            lowering.relate_phis(bank, info.flow);
            find_lifetimes(func, &mut lowering.program, bank, info.flow);
        }
    }
    lowering.program
}

fn has_words(code: &BankCode) -> bool {
    let boundaries = 2 * code.blocks.len();
    code.steps.len() > boundaries || !code.inputs.is_empty() || code.blocks.iter().any(|block| !block.phis.is_empty())
}

/// The bank of a register operand, and how many words it touches.
#[derive(Clone, Copy)]
struct Shape {
    bank: usize,
    len: u32,
}

struct Lowering<'l, 'a> {
    func: &'l Function<'a>,
    target: &'l dyn AllocTarget,
    program: Program,
}

impl Lowering<'_, '_> {
    /// A physical register has none.
    #[inline]
    fn shape(&self, operand: RegOperand) -> Option<Shape> {
        let class = self.target.machine().class_info(self.func.class(operand.vreg()?)?);
        let units = if operand.sub.is_whole() { class.units } else { operand.sub.units };
        Some(Shape { bank: class.bank.into(), len: units.div_ceil(UNITS_PER_WORD).into() })
    }

    fn new_word(&mut self, bank: usize) -> Word {
        let program = &mut self.program;
        let word = Word(program.word_count as u32);
        program.word_count += 1;
        program.words[word] = WordInfo::defined_at(program.banks[bank].steps.len() as u32);
        word
    }

    /// Gives a register new words, which the next step defines. Returns their numbers.
    fn define(&mut self, reg: VReg, shape: Shape) -> Range<u32> {
        let first = self.program.word_count as u32;
        let start = self.program.pool.len();
        self.program.starts[reg] = start as u32;
        for _ in 0..shape.len {
            let word = self.new_word(shape.bank);
            self.program.pool.push(word);
        }
        if shape.len > 1 {
            let align = self.target.tuple_align(shape.bank, shape.len);
            self.program.affinity.add_tuple(&self.program.pool[start..], align);
        }
        first..first + shape.len
    }

    fn block(&mut self, block: Block) {
        let func = self.func;
        let place = self.program.place(block);
        for code in &mut self.program.banks {
            let start = code.steps.len() as u32;
            code.blocks.push(BlockCode { block, start, ..BlockCode::default() });
        }
        for phi in func.phis(block) {
            self.phi(phi, place);
        }
        for code in &mut self.program.banks {
            code.steps.push(Step::Boundary);
        }
        for inst in func.insts(block).filter(|&inst| !func[inst].is_phi()) {
            if self.dissolve(inst, &func[inst]) {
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

    fn phi(&mut self, inst: Inst, place: usize) {
        let data = &self.func[inst];
        let Some(shape) = self.shape(RegOperand::new(data.result())) else { return };
        let words = self.define(data.result(), shape);
        let code = &mut self.program.banks[shape.bank].blocks[place];
        if code.phis.is_empty() && data.args().len() > 2 * MAX_SEARCHED_PAIRS {
            let places = data.blocks().map(|pred| self.program.places[pred]);
            code.pair_indices.extend(places.zip(0..).map(|(place, pair)| PairIndex { place, pair }));
            code.pair_indices.sort_unstable();
        }
        code.phis.push(Phi { inst, first: Word(words.start), len: shape.len });
        self.program.dissolved.push(inst);
    }

    /// Handles an instruction that only names words or loads a constant. Returns whether it is one.
    fn dissolve(&mut self, inst: Inst, data: &InstData) -> bool {
        let Some(reg) = data.results().next() else { return false };
        let Some(shape) = self.shape(RegOperand::new(reg)) else { return false };
        match data.generic() {
            Some(G::ImplicitDef) => self.program.starts[reg] = 0,
            Some(G::RegSequence) => self.reg_sequence(inst, data, shape),
            Some(G::Copy) => return data.args()[0].reg().is_some_and(|source| self.copy(reg, source, shape)),
            _ => {
                let Some(value) = self.target.constant_of(data) else { return false };
                for (index, word) in (0..).zip(self.define(reg, shape).map(Word)) {
                    self.program.words[word].constant = Some((value >> (u32::BITS * index)) as u32);
                    self.push_copy(inst, shape.bank, word, Word::UNDEF);
                }
            }
        }
        true
    }

    /// Returns whether the copy is only a new name.
    fn copy(&mut self, reg: VReg, source: RegOperand, shape: Shape) -> bool {
        if let Reg::Physical(input) = source.reg {
            return self.take_input(reg, input, shape);
        }
        let is_same_bank = self.shape(source).is_some_and(|source| source.bank == shape.bank);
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
        steps.push(Step::Copy { inst, word, source, source_dies: false, is_dead: false });
    }

    /// A word that cannot be in this tuple as well as in its others is copied here, once, rather than at every use.
    fn reg_sequence(&mut self, inst: Inst, data: &InstData, shape: Shape) {
        let mut words: SmallVec<[Word; MAX_TUPLE]> = smallvec![Word::UNDEF; shape.len as usize];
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
            if constant.is_none() && self.program.affinity.join(&mut tuple, &words, offset) {
                continue;
            }
            let duplicate = self.new_word(shape.bank);
            self.program.words[duplicate].constant = constant;
            let read = if constant.is_some() { Word::UNDEF } else { source };
            self.push_copy(inst, shape.bank, duplicate, read);
            words[offset] = duplicate;
            self.program.affinity.join(&mut tuple, &words, offset);
        }
        self.program.starts[data.result()] = self.program.pool.len() as u32;
        self.program.pool.extend_from_slice(&words);
    }

    fn instruction(&mut self, inst: Inst, data: &InstData) {
        let mut accesses = SmallVec::<[(usize, Access); 8]>::new();
        for (index, operand) in data.operands().iter().enumerate() {
            let Some(operand) = operand.reg() else { continue };
            let Some(shape) = self.shape(operand) else { continue };
            let access = self.access(index, operand, shape);
            if let Some((_, def)) = accesses.iter().find(|(_, def)| Some(def.operand) == access.tied_to) {
                self.link_tied(def, &access);
            }
            accesses.push((shape.bank, access));
        }
        accesses.sort_by_key(|(bank, access)| (*bank, access.is_def, access.tied_to.is_none(), Reverse(access.len)));
        for run in accesses.chunk_by(|(left, _), (right, _)| left == right) {
            let (bank, _) = run[0];
            let code = &mut self.program.banks[bank];
            let start = code.operands.len() as u32;
            code.operands.extend(run.iter().map(|&(_, access)| access));
            code.steps.push(Step::Inst { inst, accesses: start..code.operands.len() as u32, demand: None });
        }
        if data.generic().is_some()
            && let Some(constraints) = self.target.constraints(self.func, data)
        {
            for bank in 0..self.program.banks.len() {
                self.add_demand(inst, bank, &constraints);
            }
        }
    }

    fn access(&mut self, index: usize, operand: RegOperand, shape: Shape) -> Access {
        if operand.is_def()
            && let Some(reg) = operand.vreg()
        {
            self.define(reg, shape);
        }
        let align = if shape.len > 1 { self.target.tuple_align(shape.bank, shape.len) } else { 1 };
        Access {
            operand: index as u16,
            start: self.program.start_of(operand),
            len: shape.len as u8,
            align: align as u8,
            is_def: operand.is_def(),
            early_clobber: operand.flags.contains(RegFlags::EARLY_CLOBBER),
            is_fixed: false,
            tied_to: operand.tied_to().map(|def| def as u16),
            dying: 0,
        }
    }

    fn link_tied(&mut self, def: &Access, used: &Access) {
        let Program { pool, affinity, .. } = &mut self.program;
        for index in 0..usize::from(used.len) {
            affinity.link(pool[def.start as usize + index], pool[used.start as usize + index]);
        }
    }

    /// A bank in which the instruction has no operand gets a step for its clobbers.
    fn add_demand(&mut self, inst: Inst, bank: usize, constraints: &Constraints) {
        let Program { banks, pool, words, .. } = &mut self.program;
        let code = &mut banks[bank];
        let (time, accesses) = match code.steps.last() {
            Some(Step::Inst { inst: last, accesses, .. }) if *last == inst => (code.steps.len() - 1, accesses.clone()),
            _ => (code.steps.len(), 0..0),
        };
        let Some(demand) = Demand::new(constraints, self.target, bank, time as u32) else { return };
        let own = &mut code.operands[accesses.start as usize..accesses.end as usize];
        for access in own.iter_mut().filter(|access| !access.is_def) {
            let Some(first) = demand.first_of(access) else { continue };
            access.is_fixed = true;
            for (reg, &word) in (first..).zip(&pool[access.start as usize..][..access.len.into()]) {
                words[word].dictated = Some(reg as u16);
            }
        }
        code.steps.truncate(time);
        code.steps.push(Step::Inst { inst, accesses, demand: Some(code.demands.len() as u32) });
        code.demands.push(demand);
    }

    fn relate_phis(&mut self, bank: usize, flow: Flow) {
        let mut moves = Vec::new();
        for place in (0..self.program.banks[bank].blocks.len()).rev() {
            let code = &self.program.banks[bank].blocks[place];
            moves.clear();
            for &pred in self.func.preds_in(flow, code.block).iter().rev() {
                moves.extend(self.program.phi_moves(self.func, code, pred));
            }
            moves.retain(|phi_move| self.program.needs_storage(phi_move.value));
            self.program.affinity.add_phis(&moves);
        }
    }
}
