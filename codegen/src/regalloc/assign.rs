//! The walk that gives one bank's words their registers, step by step.

use comber_mir::target::BankInfo;
use comber_mir::{Error, Function, Inst, Loc, Operand, PhysReg, Position, Result, SubReg, Table};

use super::file::{RegFile, RegSet, Residence};
use super::hints::Hints;
use super::moves::{Edit, Location, Move, sequence};
use super::next_use::{Moment, NextUses};
use super::pairing::Parities;
use super::program::{Access, BankCode, Program, Step, Word};
use super::slots::{Birth, SlotOwners};
use super::{AllocTarget, Budget, Usage};

pub(super) struct Assigner<'s, 'a> {
    pub func: &'s mut Function<'a>,
    pub target: &'s dyn AllocTarget,
    pub program: &'s Program,
    pub code: &'s BankCode,
    pub bank: BankInfo,
    pub budget: Budget,
    pub file: RegFile,
    pub hints: Hints,
    pub now: Moment,
    pub next_uses: Option<NextUses>,
    /// The state at the start and at the end of each block so far.
    pub entries: Vec<Vec<Residence>>,
    pub exits: Vec<Vec<Residence>>,
    pub edits: Vec<Edit>,
    pub births: Table<Word, Option<Birth>>,
    pub owners: SlotOwners,
    pub high_water: u32,
    /// The words that have left their place during this step, and where they were.
    pub lifted: Vec<(Word, Location)>,
    /// The other moves of this step's parallel copy.
    pub moves: Vec<Move>,
    /// The registers that this step's operands have settled on.
    pub pinned: RegSet,
    /// Whether reloads are slow enough to be issued together.
    pub prefetches: bool,
    pub parities: Parities,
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
            file: RegFile::new(budget.preferred, program.word_count),
            hints: Hints::new(program.word_count),
            now: Moment { time: 0, block_end: 0, innermost_loop: None },
            next_uses: None,
            entries: Vec::new(),
            exits: Vec::new(),
            edits: Vec::new(),
            births: Table::with_len(None, program.word_count),
            owners: SlotOwners::new(),
            high_water: 0,
            lifted: Vec::new(),
            moves: Vec::new(),
            pinned: RegSet::default(),
            prefetches: false,
            parities: Parities::new(),
        }
    }

    pub fn run(mut self) -> Result<Usage> {
        for code in &self.code.blocks {
            self.enter_block(code)?;
            for time in code.start + 1..code.end {
                self.now.time = time;
                match self.code.steps[time as usize] {
                    Step::Boundary => {}
                    Step::Copy { is_dead: true, .. } => {}
                    Step::Copy { inst, word, source, source_dies, .. } => self.copy(inst, word, source, source_dies)?,
                    Step::Inst { inst, ref accesses, demand } => {
                        let accesses = &self.code.operands[accesses.start as usize..accesses.end as usize];
                        match demand {
                            Some(index) => self.constrained(inst, accesses, &self.code.demands[index as usize])?,
                            None => self.instruction(inst, accesses)?,
                        }
                    }
                }
            }
            self.exits.push(code.live_out.iter().map(|&word| self.file.residence(word)).collect());
        }
        self.resolve_edges();
        Ok(self.apply_edits())
    }

    pub fn phys(&self, reg: u32, units: u16) -> PhysReg {
        PhysReg { first: self.bank.first_unit + 2 * reg as u16, units }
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
    fn origin(&self, word: Word) -> Location {
        self.lifted.iter().find(|&&(lifted, _)| lifted == word).map_or_else(|| self.location(word), |&(_, from)| from)
    }

    /// Takes a word out of its register. Unless it is put in another, this step spills it.
    pub fn lift(&mut self, word: Word) {
        if self.lifted.iter().all(|&(lifted, _)| lifted != word) {
            self.lifted.push((word, self.location(word)));
        }
        self.file.reg(word).inspect(|&reg| self.file.vacate(reg));
    }

    pub fn next_use(&mut self, word: Word) -> u32 {
        let build = || NextUses::new(self.func, self.program, self.code, self.bank.flow);
        self.next_uses.get_or_insert_with(build).of(self.program, word, &self.now)
    }

    /// Takes more registers into use, if the budget has any.
    pub fn grow(&mut self) -> bool {
        let size = (self.file.size + 1).next_multiple_of(self.budget.granule).min(self.budget.limit);
        let grows = size > self.file.size;
        if grows {
            self.file.grow(size);
        }
        grows
    }

    pub fn exhausted(&self, loc: Loc) -> Error {
        let (name, limit) = (self.bank.name, self.budget.limit);
        Error::new(loc, format!("this needs more {name}s at once than the {limit} that the function may use"))
    }

    pub fn instruction(&mut self, inst: Inst, accesses: &[Access]) -> Result<()> {
        let (uses, defs) = accesses.split_at(accesses.partition_point(|access| !access.is_def));
        let (program, loc) = (self.program, self.func[inst].loc);
        // Registers that hold nothing once the instruction has read them; and those that it overwrites too early for
        // another operand to share them.
        let (mut expiring, mut exclusive) = (RegSet::default(), RegSet::default());
        let mut tied = smallvec::SmallVec::<[(&Access, u32); 2]>::new();
        for access in uses {
            let def = access.tied_to.and_then(|index| defs.iter().find(|def| def.operand == index));
            let blocked = if def.is_some() { self.pinned } else { exclusive };
            let first = match self.in_place(access, blocked) {
                Some(first) => first,
                None => self.gather(access, def, blocked).ok_or_else(|| self.exhausted(loc))?,
            };
            for (index, &word) in (0..).zip(program.words_of(access)) {
                let reg = first + index;
                if word != Word::UNDEF || def.is_some() {
                    self.pinned.insert(reg);
                    if access.dying >> index & 1 != 0 || self.file.occupant(reg) != word {
                        expiring.insert(reg);
                    }
                }
            }
            if let Some(def) = def {
                tied.push((def, first));
                if def.early_clobber {
                    exclusive = exclusive | RegSet::run(first, def.len.into());
                }
            }
            self.rewrite(inst, access, first);
        }

        let mut chosen = tied.clone();
        let mut taken =
            tied.iter().fold(RegSet::default(), |set, &(def, first)| set | RegSet::run(first, def.len.into()));
        for def in defs.iter().filter(|def| tied.iter().all(|(other, _)| other.operand != def.operand)) {
            let reusable = if def.early_clobber { RegSet::default() } else { expiring & !taken };
            let first = self.find_room(program.words_of(def), def.align.into(), reusable);
            let first = first.ok_or_else(|| self.exhausted(loc))?;
            let run = RegSet::run(first, def.len.into());
            (taken, self.pinned, self.file.free) = (taken | run, self.pinned | run, self.file.free & !run);
            chosen.push((def, first));
        }
        if self.prefetches && self.lifted.iter().any(|(_, from)| matches!(from, Location::Slot(_))) {
            self.prefetch();
        }
        self.flush(Position::Before(inst));

        expiring.iter().for_each(|reg| self.release(reg));
        let after = self.func.after(inst);
        for (def, first) in chosen {
            for (index, &word) in (0..).zip(program.words_of(def)) {
                self.define(word, first + index, after);
                if def.dying >> index & 1 != 0 {
                    self.release(first + index);
                    if def.dying.count_ones() < def.len.into() {
                        self.hints.avoid(first + index);
                    }
                }
            }
            self.rewrite(inst, def, first);
        }
        // A dying word may have been duplicated for the instruction, and still be where it was.
        for access in uses.iter().filter(|access| access.dying != 0) {
            for (index, &word) in (0..).zip(program.words_of(access)) {
                self.file.reg(word).filter(|_| access.dying >> index & 1 != 0).inspect(|&reg| self.release(reg));
            }
        }
        Ok(())
    }

    fn copy(&mut self, inst: Inst, word: Word, source: Word, source_dies: bool) -> Result<()> {
        let held = self.file.reg(source);
        held.inspect(|&reg| self.pinned.insert(reg));
        let reusable = if source_dies { self.pinned } else { RegSet::default() };
        let reg = self.find_room(&[word], 1, reusable).ok_or_else(|| self.exhausted(self.func[inst].loc))?;
        let from = self.program.words[word].constant.map_or_else(|| self.location(source), Location::Constant);
        self.moves.push(Move { to: Location::Reg(reg), from, saves: None });
        self.flush(Position::Before(inst));
        held.filter(|_| source_dies).inspect(|&reg| self.release(reg));
        self.define(word, reg, Position::Before(inst));
        Ok(())
    }

    /// The first register of a use whose words are all where it can read them.
    #[inline]
    fn in_place(&self, access: &Access, blocked: RegSet) -> Option<u32> {
        let words = self.program.words_of(access);
        let mut defined = (0..).zip(words).filter(|&(_, &word)| word != Word::UNDEF);
        let first = match defined.next() {
            Some((index, &word)) => self.file.reg(word)?.checked_sub(index)?,
            None => 0,
        };
        let len = u32::from(access.len);
        let may_overwrite = || access.dying.count_ones() == len && !words.contains(&Word::UNDEF);
        let fits = first.is_multiple_of(access.align.into())
            && first + len <= self.file.size
            && defined.all(|(index, &word)| self.file.reg(word) == Some(first + index))
            && (access.tied_to.is_none() || may_overwrite())
            && (blocked.is_empty() || (blocked & RegSet::run(first, len)).is_empty());
        fits.then_some(first)
    }

    /// Brings a use's words into line. `def` is the definition that will overwrite them.
    fn gather(&mut self, access: &Access, def: Option<&Access>, blocked: RegSet) -> Option<u32> {
        let (words, align) = (self.program.words_of(access), access.align.into());
        // The words that may stay where they are, or come here for good; the others are duplicated.
        let mut residents = smallvec::SmallVec::<[Word; 8]>::new();
        for (index, &word) in words.iter().enumerate() {
            let survives = def.is_some() && access.dying >> index & 1 == 0;
            let stuck = self.file.reg(word).is_some_and(|reg| self.pinned.contains(reg) || blocked.contains(reg));
            residents.push(if survives || stuck || residents.contains(&word) { Word::UNDEF } else { word });
        }
        let is_scattered = residents.iter().all(|&word| self.file.reg(word).is_none());
        let hinted = def.map_or(words, |def| self.program.words_of(def));
        let first = match is_scattered.then(|| self.free_run(hinted, align, self.file.free)).flatten() {
            Some(first) => first,
            None => self.cheapest_run(&residents, align, RegSet::default())?,
        };

        let arrivals = (first..).zip(words.iter().zip(&residents));
        for (reg, (&word, &resident)) in arrivals.clone() {
            if resident != Word::UNDEF && self.file.reg(word) != Some(reg) {
                self.lift(word);
            } else if resident == Word::UNDEF && word != Word::UNDEF {
                self.moves.push(Move { to: Location::Reg(reg), from: self.origin(word), saves: None });
            }
        }
        self.clear_run(first, &residents, RegSet::default());
        for (reg, (&word, &resident)) in arrivals {
            if word != Word::UNDEF || def.is_some() {
                self.file.put(resident, reg);
            }
        }
        Some(first)
    }

    /// Emits this step's parallel copy.
    fn flush(&mut self, at: Position) {
        self.pinned = RegSet::default();
        for index in 0..self.lifted.len() {
            let (word, from) = self.lifted[index];
            match self.location(word) {
                Location::Constant(_) => {}
                to @ Location::Reg(_) => self.moves.push(Move { to, from, saves: None }),
                _ if std::mem::replace(&mut self.file.stored[word], true) => {}
                to => self.moves.push(Move { to, from, saves: Some(word) }),
            }
        }
        self.lifted.clear();
        if !self.moves.is_empty() {
            sequence(&mut self.moves, RegSet::default(), at, self.now.time, &mut self.edits);
        }
    }

    #[inline]
    pub fn define(&mut self, word: Word, reg: u32, after: Position) {
        self.file.put(word, reg);
        self.file.stored[word] = false;
        self.births[word] = Some(Birth { at: after, reg: reg as u8, edit_index: self.edits.len() as u32 });
        self.hints.defined(self.program, word, reg);
        self.parities.settle(word, reg);
        self.high_water = self.high_water.max(reg + 1);
    }

    #[inline]
    pub fn release(&mut self, reg: u32) {
        self.hints.released(self.program, self.file.occupant(reg), reg);
        self.file.vacate(reg);
    }

    #[inline]
    pub fn rewrite(&mut self, inst: Inst, access: &Access, first: u32) {
        let index = usize::from(access.operand);
        let units = self.target.machine().operand_units(self.func, self.func[inst].operands()[index]);
        let mut reg = self.phys(first, units.into());
        if let Operand::Reg(operand) = &mut self.func[inst].operands_mut()[index] {
            reg.first += u16::from(operand.sub.offset % 2);
            (operand.reg, operand.sub) = (reg.into(), SubReg::WHOLE);
            if operand.is_def() {
                operand.flags -= comber_mir::RegFlags::UNDEF;
            } else if operand.flags.contains(comber_mir::RegFlags::IMPLICIT) {
                // The tie has done its work, and the instruction's description does not have it.
                *operand = operand.untied();
            }
            if !operand.is_def() && self.program.words_of(access).iter().all(|&word| word == Word::UNDEF) {
                operand.flags |= comber_mir::RegFlags::UNDEF;
            }
        }
        self.high_water = self.high_water.max(first + u32::from(access.len));
    }
}
