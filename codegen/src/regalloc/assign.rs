//! The walk that gives one bank's words their registers, step by step, and the state that all its parts share.

use comber_mir::target::BankInfo;
use comber_mir::{
    Block, Error, Function, Inst, List, Loc, Operand, PhysReg, Position, RegFlags, Result, Scratch, SubReg,
};

use super::entry::Phis;
use super::file::{RegFile, Snapshot};
use super::hints::Hints;
use super::moves::{Edit, Location, Move, Sequencer};
use super::next_use::{Moment, NextUses};
use super::pairing::Parities;
use super::program::{Access, BankCode, BlockCode, PerWord, Program, Step, UNITS_PER_WORD, Word};
use super::reg_set::RegSet;
use super::slots::{Birth, SlotOwners};
use super::{AllocTarget, Budget, Usage};

/// The state of the file at the boundaries of one block.
#[derive(Clone, Copy, Default)]
pub(super) struct Boundaries<'s> {
    pub entry: Snapshot<'s>,
    pub exit: Snapshot<'s>,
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
    pub scratch: &'s Scratch,
    pub program: &'s Program<'s>,
    pub code: &'s BankCode<'s>,
    pub bank: BankInfo,
    pub budget: Budget,
    /// Whether reloads are slow enough to be issued together.
    pub spills_to_memory: bool,
    /// The register that a move between slots borrows. It is not a reserved one.
    pub lender: u32,
    pub file: RegFile<'s>,
    pub hints: Hints<'s>,
    pub parities: Parities<'s>,
    pub now: Moment,
    next_uses: Option<NextUses<'s>>,
    /// For each block so far, in layout order.
    pub boundaries: List<'s, Boundaries<'s>>,
    /// The block whose exit the file is in the state of.
    pub last_block: Option<Block>,
    pub edits: List<'s, Edit>,
    pub births: PerWord<'s, Option<Birth>>,
    pub owners: SlotOwners,
    /// One more than the highest register so far.
    pub high_water: u32,
    /// The phis of the block that is being entered.
    pub phis: Phis<'s>,
    pub lifted: List<'s, Lifted>,
    /// The moves of this step's parallel copy, besides those of the lifted words.
    pub moves: List<'s, Move>,
    /// The registers that this step's operands have settled on.
    pub pinned: RegSet,
}

impl<'s, 'a> Assigner<'s, 'a> {
    pub fn new(
        func: &'s mut Function<'a>,
        target: &'s dyn AllocTarget,
        program: &'s Program<'s>,
        bank: usize,
        budget: Budget,
        scratch: &'s Scratch,
    ) -> Self {
        let code = &program.banks[bank];
        let words = program.word_count();
        Assigner {
            func,
            target,
            scratch,
            program,
            code,
            bank: target.machine().banks()[bank],
            budget,
            spills_to_memory: false,
            lender: 0,
            file: RegFile::new(budget.preferred, words, scratch),
            hints: Hints::new(words, scratch),
            parities: Parities::new(0, scratch),
            now: Moment { time: 0, block_end: 0, innermost_loop: None },
            next_uses: None,
            boundaries: scratch.list_for(code.blocks.len()),
            last_block: None,
            edits: scratch.list_for(code.steps.len()),
            births: PerWord::filled(None, words, scratch),
            owners: SlotOwners::new(),
            high_water: 0,
            phis: Phis::new(scratch),
            lifted: scratch.list(),
            moves: scratch.list(),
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

    fn block(&mut self, block: &BlockCode) -> Result<Boundaries<'s>> {
        self.enter_block(block)?;
        // Only a join has moves on its edges, and needs to know which word is where.
        let is_join = self.preds(block.block).len() > 1;
        let entry = if is_join { self.file.save() } else { Snapshot::of_registers(self.file.occupied()) };
        let code = self.code;
        let first = block.start + 1;
        for (time, step) in (first..).zip(&code.steps[first as usize..block.end as usize]) {
            self.now.time = time;
            match *step {
                Step::Boundary | Step::Copy { is_dead: true, .. } => {}
                Step::Copy { inst, word, source, source_dies, .. } => self.copy(inst, word, source, source_dies)?,
                Step::Inst { inst, accesses } => {
                    let (uses, defs) = code.uses_and_defs(accesses);
                    self.instruction(inst, uses, defs)?;
                }
                Step::Constrained(index) => self.constrained(&code.demands[index as usize])?,
            }
        }
        self.last_block = Some(block.block);
        Ok(Boundaries { entry, exit: self.file.save() })
    }

    /// A block's predecessors in the graph of this bank.
    pub fn preds(&self, block: Block) -> &[Block] {
        self.func.preds_in(self.bank.flow, block)
    }

    /// A block's successors in the graph of this bank.
    pub fn succs(&self, block: Block) -> &[Block] {
        self.func.succs_in(self.bank.flow, block)
    }

    pub fn code_of(&self, block: Block) -> &'s BlockCode<'s> {
        &self.code.blocks[self.program.place(block)]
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
        let build = || NextUses::new(self.func, self.program, self.code, self.bank.flow, self.scratch);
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
    #[inline]
    pub fn flush(&mut self, at: Position) {
        self.pinned = RegSet::EMPTY;
        if !self.lifted.is_empty() || !self.moves.is_empty() {
            self.emit_moves(at);
        }
    }

    fn emit_moves(&mut self, at: Position) {
        for index in 0..self.lifted.len() {
            let Lifted { word, from } = self.lifted[index];
            let to = self.location(word);
            if to.is_reg() {
                self.moves.push(Move::new(to, from));
            } else if !self.program.is_constant(word) && !self.file.is_stored(word) {
                self.file.mark_stored(word);
                self.moves.push(Move { to, from, saves: Some(word) });
            }
        }
        self.lifted.clear();
        if !self.moves.is_empty() {
            let mut sequencer = Sequencer {
                edits: &mut self.edits,
                at,
                time: self.now.time,
                spare: RegSet::EMPTY,
                lender: self.lender,
            };
            sequencer.run(&mut self.moves);
        }
    }

    /// Notes that a word has its value in `reg` from its definition on.
    #[inline(always)]
    pub fn define(&mut self, word: Word, reg: u32) {
        self.file.fill(word, reg, false);
        self.births[word] = Some(Birth { reg: reg as u8, edit_index: self.edits.len() as u32 });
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
    #[inline(always)]
    pub fn rewrite(&mut self, inst: Inst, access: &Access, first: u32) {
        self.high_water = self.high_water.max(first + u32::from(access.len));
        let operand = &mut self.func[inst].operands_mut()[usize::from(access.operand)];
        make_physical(operand, physical(&self.bank, first, access.units));
        // An undefined word is never live.
        let may_be_undefined = !access.is_def && access.dying != 0;
        if may_be_undefined
            && self.program.words_of(access).iter().all(|&word| word == Word::UNDEF)
            && let Operand::Reg(operand) = operand
        {
            operand.flags |= RegFlags::UNDEF;
        }
    }
}

/// So many units of a bank, from the register with this number.
#[inline]
pub(super) fn physical(bank: &BankInfo, number: u32, units: u8) -> PhysReg {
    PhysReg { first: bank.first_unit + number as u16 * u16::from(UNITS_PER_WORD), units: units.into() }
}

/// Makes an operand name `reg`, which is the register of its first word.
#[inline]
pub(super) fn make_physical(operand: &mut Operand, mut reg: PhysReg) {
    let Operand::Reg(operand) = operand else { return };
    reg.first += u16::from(operand.sub.offset % UNITS_PER_WORD);
    operand.reg = reg.into();
    operand.sub = SubReg::WHOLE;
    if operand.is_def() {
        operand.flags -= RegFlags::UNDEF;
    } else if operand.flags.contains(RegFlags::IMPLICIT) {
        // The tie has done its work, and the instruction's description does not have it.
        *operand = operand.untied();
    }
}
