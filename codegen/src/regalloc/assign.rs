//! The walk that gives one bank's words their registers, step by step, and the state that all its parts share.

use comber_mir::target::BankInfo;
use comber_mir::{Block, Error, Function, Inst, Loc, Operand, PhysReg, Position, RegFlags, Result, SubReg, Table};

use super::file::{RegFile, Snapshot};
use super::hints::Hints;
use super::moves::{Edit, Location, Move, Sequencer};
use super::next_use::{Moment, NextUses};
use super::pairing::Parities;
use super::program::{Access, BankCode, BlockCode, Program, Step, UNITS_PER_WORD, Word};
use super::reg_set::RegSet;
use super::slots::{Birth, SlotOwners};
use super::{AllocTarget, Budget, Usage};

/// The state of the file at the boundaries of one block.
#[derive(Clone, Default)]
pub(super) struct Boundaries {
    /// Recorded only for a block with several predecessors.
    pub entry: Snapshot,
    pub occupied_at_entry: RegSet,
    pub exit: Snapshot,
}

/// A word that has left its place during this step.
#[derive(Clone, Copy)]
pub(super) struct Lifted {
    pub word: Word,
    pub from: Location,
}

pub(super) struct Assigner<'s, 'a> {
    pub func: &'s mut Function<'a>,
    pub target: &'s dyn AllocTarget,
    pub program: &'s Program,
    pub code: &'s BankCode,
    pub bank: BankInfo,
    pub budget: Budget,
    /// Whether reloads are slow enough to be issued together.
    pub spills_to_memory: bool,
    pub file: RegFile,
    pub hints: Hints,
    pub parities: Parities,
    pub now: Moment,
    next_uses: Option<NextUses>,
    /// For each block so far, in layout order.
    pub boundaries: Vec<Boundaries>,
    /// The block whose exit the file is in the state of.
    pub last_block: Option<Block>,
    pub edits: Vec<Edit>,
    pub births: Table<Word, Option<Birth>>,
    pub owners: SlotOwners,
    /// One more than the highest register so far.
    pub high_water: u32,
    pub lifted: Vec<Lifted>,
    /// The moves of this step's parallel copy, besides those of the lifted words.
    pub moves: Vec<Move>,
    /// The registers that this step's operands have settled on.
    pub pinned: RegSet,
}

impl<'s, 'a> Assigner<'s, 'a> {
    pub fn new(
        func: &'s mut Function<'a>,
        target: &'s dyn AllocTarget,
        program: &'s Program,
        bank: usize,
        budget: Budget,
    ) -> Self {
        Assigner {
            func,
            target,
            program,
            code: &program.banks[bank],
            bank: target.machine().banks()[bank],
            budget,
            spills_to_memory: false,
            file: RegFile::new(budget.preferred, program.word_count),
            hints: Hints::new(program.word_count),
            parities: Parities::new(),
            now: Moment { time: 0, block_end: 0, innermost_loop: None },
            next_uses: None,
            boundaries: Vec::new(),
            last_block: None,
            edits: Vec::new(),
            births: Table::with_len(None, program.word_count),
            owners: SlotOwners::new(),
            high_water: 0,
            lifted: Vec::new(),
            moves: Vec::new(),
            pinned: RegSet::EMPTY,
        }
    }

    pub fn run(mut self) -> Result<Usage> {
        for block in &self.code.blocks {
            let is_in_graph = block.start == 0 || !self.preds(block.block).is_empty();
            let boundaries = if is_in_graph { self.block(block)? } else { Boundaries::default() };
            self.boundaries.push(boundaries);
        }
        self.resolve_edges();
        Ok(self.apply_edits())
    }

    fn block(&mut self, block: &BlockCode) -> Result<Boundaries> {
        self.enter_block(block)?;
        let occupied_at_entry = self.file.occupied();
        let entry = if self.preds(block.block).len() > 1 { self.file.save() } else { Snapshot::default() };
        for time in block.start + 1..block.end {
            self.now.time = time;
            self.step(&self.code.steps[time as usize])?;
        }
        self.last_block = Some(block.block);
        Ok(Boundaries { entry, occupied_at_entry, exit: self.file.save() })
    }

    fn step(&mut self, step: &Step) -> Result<()> {
        let code = self.code;
        match *step {
            Step::Boundary | Step::Copy { is_dead: true, .. } => Ok(()),
            Step::Copy { inst, word, source, source_dies, .. } => self.copy(inst, word, source, source_dies),
            Step::Inst { inst, ref accesses, demand: None } => self.instruction(inst, code.accesses(accesses)),
            Step::Inst { inst, ref accesses, demand: Some(index) } => {
                self.constrained(inst, code.accesses(accesses), &code.demands[index as usize])
            }
        }
    }

    /// A block's predecessors in the graph of this bank.
    pub fn preds(&self, block: Block) -> &[Block] {
        self.func.preds_in(self.bank.flow, block)
    }

    /// A block's successors in the graph of this bank.
    pub fn succs(&self, block: Block) -> &[Block] {
        self.func.succs_in(self.bank.flow, block)
    }

    pub fn code_of(&self, block: Block) -> &'s BlockCode {
        &self.code.blocks[self.program.place(block)]
    }

    pub fn phys(&self, reg: u32, units: u8) -> PhysReg {
        PhysReg { first: self.bank.first_unit + reg as u16 * u16::from(UNITS_PER_WORD), units: units.into() }
    }

    pub fn slot(&self, word: Word) -> Location {
        Location::Slot(self.owners.owner(word))
    }

    /// Where a word's value is to be found now.
    pub fn location(&self, word: Word) -> Location {
        match (self.file.reg(word), self.program.words[word].constant) {
            (Some(reg), _) => Location::Reg(reg),
            (None, Some(value)) => Location::Constant(value),
            (None, None) => self.slot(word),
        }
    }

    /// Where a word's value was before this step's parallel copy.
    pub fn origin(&self, word: Word) -> Location {
        match self.lifted.iter().find(|lifted| lifted.word == word) {
            Some(lifted) => lifted.from,
            None => self.location(word),
        }
    }

    pub fn is_lifted(&self, word: Word) -> bool {
        self.lifted.iter().any(|lifted| lifted.word == word)
    }

    /// Takes a word out of its register. Unless it is put in another, this step spills it.
    pub fn lift(&mut self, word: Word) {
        if !self.is_lifted(word) {
            self.lifted.push(Lifted { word, from: self.location(word) });
        }
        if let Some(reg) = self.file.reg(word) {
            self.file.vacate(reg);
        }
    }

    pub fn next_use(&mut self, word: Word) -> u32 {
        let build = || NextUses::new(self.func, self.program, self.code, self.bank.flow);
        let next_uses = self.next_uses.get_or_insert_with(build);
        next_uses.of(self.program, word, &self.now)
    }

    /// Takes more registers into use. Returns whether the budget had any.
    pub fn grow(&mut self) -> bool {
        let size = (self.file.size + 1).next_multiple_of(self.budget.granule).min(self.budget.limit);
        let grows = size > self.file.size;
        if grows {
            self.file.grow(size);
        }
        grows
    }

    /// Takes the registers below `end` into use.
    pub fn grow_to(&mut self, end: u32, loc: Loc) -> Result<()> {
        while self.file.size < end {
            if !self.grow() {
                return Err(self.exhausted(loc));
            }
        }
        Ok(())
    }

    pub fn exhausted(&self, loc: Loc) -> Error {
        let name = self.bank.name;
        let limit = self.budget.limit;
        Error::over_limit(loc, format!("this needs more {name}s at once than the {limit} that the function may use"))
    }

    /// Emits this step's parallel copy.
    pub fn flush(&mut self, at: Position) {
        self.pinned = RegSet::EMPTY;
        for index in 0..self.lifted.len() {
            let Lifted { word, from } = self.lifted[index];
            let to = self.location(word);
            if to.is_reg() {
                self.moves.push(Move::new(to, from));
            } else if !self.program.is_constant(word) && !self.file.stored[word] {
                self.file.stored[word] = true;
                self.moves.push(Move { to, from, saves: Some(word) });
            }
        }
        self.lifted.clear();
        if !self.moves.is_empty() {
            let mut sequencer = Sequencer { edits: &mut self.edits, at, time: self.now.time, spare: RegSet::EMPTY };
            sequencer.run(&mut self.moves);
        }
    }

    /// Notes that a word has its value in `reg` from the position `after` on.
    #[inline]
    pub fn define(&mut self, word: Word, reg: u32, after: Position) {
        self.file.put(word, reg);
        self.file.stored[word] = false;
        self.births[word] = Some(Birth { at: after, reg: reg as u16, edit_index: self.edits.len() as u32 });
        self.hints.defined(self.program, word, reg);
        self.parities.settle(word, reg);
        self.high_water = self.high_water.max(reg + 1);
    }

    /// Frees the register of a word that has died.
    #[inline]
    pub fn release(&mut self, reg: u32) {
        self.hints.released(self.program, self.file.occupant(reg), reg);
        self.file.forget(reg);
    }

    /// Gives an operand the registers from `first`.
    #[inline]
    pub fn rewrite(&mut self, inst: Inst, access: &Access, first: u32) {
        self.high_water = self.high_water.max(first + u32::from(access.len));
        let index = usize::from(access.operand);
        let units = self.target.machine().operand_units(self.func, self.func[inst].operands()[index]);
        let mut reg = self.phys(first, units);
        let Operand::Reg(operand) = &mut self.func[inst].operands_mut()[index] else { return };
        reg.first += u16::from(operand.sub.offset % UNITS_PER_WORD);
        operand.reg = reg.into();
        operand.sub = SubReg::WHOLE;
        if operand.is_def() {
            operand.flags -= RegFlags::UNDEF;
            return;
        }
        if operand.flags.contains(RegFlags::IMPLICIT) {
            // The tie has done its work, and the instruction's description does not have it.
            *operand = operand.untied();
        }
        if self.program.words_of(access).iter().all(|&word| word == Word::UNDEF) {
            operand.flags |= RegFlags::UNDEF;
        }
    }
}
