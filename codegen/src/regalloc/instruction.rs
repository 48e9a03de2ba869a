//! Gives one ordinary instruction, or one copy, its registers: first its uses, then its definitions.

use comber_mir::{Inst, Position, Result};
use smallvec::SmallVec;

use super::assign::{Assigner, make_physical, physical};
use super::moves::{Location, Move};
use super::program::{Access, MAX_TUPLE, Word};
use super::reg_set::{RegSet, Run, is_aligned};

/// What placing an instruction's operands has settled so far.
#[derive(Default)]
struct Placement<'p> {
    /// Registers that hold nothing once the instruction has read them.
    expiring: RegSet,
    /// Registers that it overwrites too early for another use to share them.
    exclusive: RegSet,
    /// The definitions that have a place, each with its first register.
    results: SmallVec<[(&'p Access, u32); 2]>,
    /// The registers of those.
    taken: RegSet,
}

impl<'p> Placement<'p> {
    fn add_result(&mut self, def: &'p Access, first: u32) -> RegSet {
        let regs = RegSet::run(first, def.len.into());
        self.results.push((def, first));
        self.taken |= regs;
        regs
    }

    fn has_placed(&self, def: &Access) -> bool {
        self.results.iter().any(|(placed, _)| placed.operand == def.operand)
    }
}

impl Assigner<'_, '_> {
    #[inline]
    pub(super) fn instruction(&mut self, inst: Inst, uses: &[Access], defs: &[Access]) -> Result<()> {
        let Some(reusable) = self.reusable_if_in_place(uses, defs) else {
            return self.place_operands(inst, uses, defs);
        };
        let mut result = None;
        if let [def] = defs {
            let words = if def.len == 1 { std::slice::from_ref(&def.first) } else { self.program.words_of(def) };
            let Some(first) = self.free_run(words, def.align.into(), self.file.free | reusable) else {
                return self.place_operands(inst, uses, defs);
            };
            result = Some((def, first));
        }
        self.read_in_place(inst, uses);
        if let Some((def, first)) = result {
            self.define_result(inst, def, first);
            self.avoid_dead_words(def, first);
        }
        Ok(())
    }

    /// Most instructions have at most one result, tie nothing, and find their uses in place. For those, this gives the
    /// registers of the uses that the result may take.
    #[inline]
    fn reusable_if_in_place(&self, uses: &[Access], defs: &[Access]) -> Option<RegSet> {
        if defs.len() > 1 {
            return None;
        }
        let mut reusable = RegSet::EMPTY;
        for access in uses {
            let first = self.file.reg(access.first)?;
            if access.tied_to.is_some() || !is_aligned(first, access.align.into()) {
                return None;
            }
            if access.dies(0) {
                reusable.insert(first);
            }
            for index in 1..u32::from(access.len) {
                let word = access.word(index as u8, &self.program.pool);
                if self.file.reg(word)? != first + index {
                    return None;
                }
                if access.dies(index) {
                    reusable.insert(first + index);
                }
            }
        }
        if defs.iter().any(|def| def.early_clobber) { Some(RegSet::EMPTY) } else { Some(reusable) }
    }

    /// Gives the uses the registers that their words are in, and frees those of the words that die.
    #[inline(always)]
    fn read_in_place(&mut self, inst: Inst, uses: &[Access]) {
        let operands = self.func[inst].operands_mut();
        for access in uses {
            let first = self.file.reg(access.first).expect("the use is in place");
            self.high_water = self.high_water.max(first + u32::from(access.len));
            make_physical(&mut operands[usize::from(access.operand)], physical(&self.bank, first, access.units));
        }
        self.release_dying(uses);
    }

    #[inline]
    fn release_dying(&mut self, uses: &[Access]) {
        for access in uses.iter().filter(|access| access.dying != 0) {
            for index in (0..access.len).filter(|&index| access.dies(index.into())) {
                if let Some(reg) = self.file.reg(access.word(index, &self.program.pool)) {
                    self.release(reg);
                }
            }
        }
    }

    /// Places any instruction's operands, with whatever moves and spills that takes.
    pub(super) fn place_operands(&mut self, inst: Inst, uses: &[Access], defs: &[Access]) -> Result<()> {
        let mut placement = Placement::default();
        if let [def] = defs
            && self.is_crowded_out(def, uses)
        {
            self.place_result(inst, def, &mut placement)?;
        }
        for access in uses {
            let tied = defs.iter().find(|def| access.is_tied_to(def));
            self.place_use(inst, access, tied, &mut placement)?;
        }
        for def in defs {
            if !placement.has_placed(def) {
                self.place_result(inst, def, &mut placement)?;
            }
        }
        if self.spills_to_memory && self.lifted.iter().any(|lifted| matches!(lifted.from, Location::Slot(_))) {
            self.prefetch();
        }
        self.flush(Position::Before(inst));

        for reg in placement.expiring.iter() {
            self.release(reg);
        }
        for (def, first) in placement.results {
            self.define_result(inst, def, first);
            self.avoid_dead_words(def, first);
        }
        // A dying word may have been duplicated for the instruction, and still be where it was.
        self.release_dying(uses);
        Ok(())
    }

    /// Whether placing the uses first may leave a result no run of registers.
    fn is_crowded_out(&self, def: &Access, uses: &[Access]) -> bool {
        if def.len == 1 || uses.iter().any(|access| access.tied_to.is_some()) {
            return false;
        }
        // A use that has yet to be gathered may land anywhere.
        if def.early_clobber
            && uses.iter().all(|access| access.len < def.len)
            && uses.iter().any(|access| self.in_place(access, RegSet::EMPTY).is_none())
        {
            return true;
        }
        let mut open = RegSet::below(self.budget.limit) & !self.file.barred();
        for access in uses {
            for (index, word) in self.program.indexed_words(access) {
                let is_reusable = access.dies(index) && !def.early_clobber;
                if !is_reusable && let Some(reg) = self.file.reg(word) {
                    open.remove(reg);
                }
            }
        }
        open.run_starts(Run { len: def.len.into(), align: def.align.into() }).is_empty()
    }

    /// `tied` is the definition that will overwrite the use.
    #[inline]
    fn place_use<'p>(
        &mut self,
        inst: Inst,
        access: &Access,
        tied: Option<&'p Access>,
        placement: &mut Placement<'p>,
    ) -> Result<()> {
        let blocked = if tied.is_some() { self.pinned } else { placement.exclusive };
        let first = self.in_place(access, blocked).or_else(|| self.gather(access, tied, blocked));
        let first = first.ok_or_else(|| self.exhausted(self.func[inst].loc))?;
        for (index, word) in self.program.indexed_words(access) {
            if word == Word::UNDEF && tied.is_none() {
                continue;
            }
            let reg = first + index;
            self.pinned.insert(reg);
            let is_duplicate = self.file.occupant(reg) != word;
            if access.dies(index) || is_duplicate {
                placement.expiring.insert(reg);
            }
        }
        if let Some(def) = tied {
            let regs = placement.add_result(def, first);
            if def.early_clobber {
                placement.exclusive |= regs;
            }
        }
        self.rewrite(inst, access, first);
        Ok(())
    }

    #[inline]
    fn place_result<'p>(&mut self, inst: Inst, def: &'p Access, placement: &mut Placement<'p>) -> Result<()> {
        let reusable = if def.early_clobber { RegSet::EMPTY } else { placement.expiring & !placement.taken };
        let first = self.find_room(self.program.words_of(def), def.align.into(), reusable);
        let first = first.ok_or_else(|| self.exhausted(self.func[inst].loc))?;
        let regs = placement.add_result(def, first);
        self.pinned |= regs;
        self.file.free &= !regs;
        Ok(())
    }

    #[inline(always)]
    pub(super) fn define_result(&mut self, inst: Inst, def: &Access, first: u32) {
        // The words of a result have consecutive numbers.
        for index in 0..def.len.into() {
            self.define(Word(def.first.0 + index), first + index);
            if def.dies(index) {
                self.release(first + index);
            }
        }
        self.rewrite(inst, def, first);
    }

    /// The unread words of a partly used result may still be on their way to their registers.
    #[inline]
    fn avoid_dead_words(&mut self, def: &Access, first: u32) {
        if def.dying == 0 || def.dies_wholly() {
            return;
        }
        for index in (0..def.len.into()).filter(|&index| def.dies(index)) {
            self.hints.avoid(first + index);
        }
    }

    pub(super) fn copy(&mut self, inst: Inst, word: Word, source: Word, source_dies: bool) -> Result<()> {
        let source_reg = self.file.reg(source);
        if let Some(reg) = source_reg {
            self.pinned.insert(reg);
        }
        let reusable = if source_dies { self.pinned } else { RegSet::EMPTY };
        let reg = self.find_room(&[word], 1, reusable).ok_or_else(|| self.exhausted(self.func[inst].loc))?;
        let from = match self.program.words[word].constant {
            Some(value) => Location::Constant(value),
            None => self.location(source),
        };
        self.moves.push(Move::new(Location::Reg(reg), from));
        self.flush(Position::Before(inst));
        if source_dies && let Some(reg) = source_reg {
            self.release(reg);
        }
        self.define(word, reg);
        Ok(())
    }

    /// The first register of a use whose words are all where it can read them.
    #[inline]
    fn in_place(&self, access: &Access, blocked: RegSet) -> Option<u32> {
        let mut defined = self.program.indexed_words(access).filter(|&(_, word)| word != Word::UNDEF);
        let first = match defined.next() {
            Some((index, word)) => self.file.reg(word)?.checked_sub(index)?,
            None => 0,
        };
        let len = u32::from(access.len);
        let may_overwrite = || access.dies_wholly() && !self.program.words_of(access).contains(&Word::UNDEF);
        let fits = is_aligned(first, access.align.into())
            && first + len <= self.file.size
            && defined.all(|(index, word)| self.file.reg(word) == Some(first + index))
            && (access.tied_to.is_none() || may_overwrite())
            && (blocked.is_empty() || (blocked & RegSet::run(first, len)).is_empty());
        if fits { Some(first) } else { None }
    }

    /// Brings a use's words into line. Returns the first register.
    fn gather(&mut self, access: &Access, tied: Option<&Access>, blocked: RegSet) -> Option<u32> {
        let words = self.program.words_of(access);
        let run = Run { len: access.len.into(), align: access.align.into() };
        let residents = self.choose_residents(access, tied.is_some(), blocked);
        let mut found = None;
        if residents.iter().all(|&word| !self.file.holds(word)) {
            let hinted = self.program.words_of(tied.unwrap_or(access));
            found = self.free_run(hinted, run.align, self.file.free);
        }
        let first = found.or_else(|| self.cheapest_run(&residents, run, RegSet::EMPTY))?;

        for (reg, (&word, &resident)) in (first..).zip(words.iter().zip(&residents)) {
            if resident != Word::UNDEF && self.file.reg(word) != Some(reg) {
                self.lift(word);
            } else if resident == Word::UNDEF && word != Word::UNDEF {
                self.moves.push(Move::new(Location::Reg(reg), self.origin(word)));
            }
        }
        self.clear_run(first, &residents, RegSet::EMPTY);
        for (reg, (&word, &resident)) in (first..).zip(words.iter().zip(&residents)) {
            if word != Word::UNDEF || tied.is_some() {
                self.file.put(resident, reg);
            }
        }
        Some(first)
    }

    /// The words of a use that may come to its registers for good. `UNDEF` stands for one that is only duplicated.
    fn choose_residents(&self, access: &Access, is_overwritten: bool, blocked: RegSet) -> SmallVec<[Word; MAX_TUPLE]> {
        let mut residents = SmallVec::new();
        for (index, word) in self.program.indexed_words(access) {
            let would_be_lost = is_overwritten && !access.dies(index);
            let is_stuck = self.file.reg(word).is_some_and(|reg| (self.pinned | blocked).contains(reg));
            let is_duplicated = would_be_lost || is_stuck || residents.contains(&word);
            residents.push(if is_duplicated { Word::UNDEF } else { word });
        }
        residents
    }
}
