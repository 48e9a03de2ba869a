//! Chooses among free registers, so that tuples are built in place and phis need no moves.

use comber_mir::Scratch;

use super::affinity::Group;
use super::assign::Assigner;
use super::program::{PerWord, Program, Word};
use super::reg_set::{RegSet, Run};

/// How far the walk has come with one web.
#[derive(Clone, Copy, Default)]
struct Web {
    /// The register that its words should get.
    home: Option<u8>,
    /// How many of them have been defined.
    defined: u32,
}

pub(super) struct Hints<'s> {
    /// The register that a word's group has set aside for it.
    promised: PerWord<'s, Option<u8>>,
    /// By the word that stands for the web.
    webs: PerWord<'s, Web>,
    /// Registers that words still to come are hoping for. Others take them last.
    reserved: RegSet,
}

impl<'s> Hints<'s> {
    pub fn new(words: usize, scratch: &'s Scratch) -> Self {
        let promised = PerWord::filled(None, words, scratch);
        Hints { promised, webs: PerWord::filled(Web::default(), words, scratch), reserved: RegSet::EMPTY }
    }

    #[inline]
    pub fn promised(&self, word: Word) -> Option<u32> {
        self.promised[word].map(u32::from)
    }

    fn web_reg(&self, program: &Program, word: Word) -> Option<u32> {
        self.webs[program.affinity.web(word)?].home.map(u32::from)
    }

    fn has_words_to_come(&self, program: &Program, web: Word) -> bool {
        self.webs[web].defined < program.affinity.web_size(web)
    }

    /// Makes a phi's register that of its web, whatever earlier words had.
    pub fn anchor_web(&mut self, program: &Program, phi: Word, reg: u32) {
        if let Some(web) = program.affinity.web(phi) {
            self.webs[web].home = Some(reg as u8);
        }
    }

    #[inline]
    pub fn defined(&mut self, program: &Program, word: Word, reg: u32) {
        self.reserved.remove(reg);
        if let Some(promised) = self.promised(word) {
            self.reserved.remove(promised);
        }
        if let Some(web) = program.affinity.web(word) {
            let web = &mut self.webs[web];
            web.defined += 1;
            let home = *web.home.get_or_insert(reg as u8);
            self.reserved.remove(home.into());
        }
    }

    #[inline]
    pub fn released(&mut self, program: &Program, word: Word, reg: u32) {
        let Some(web) = program.affinity.web(word) else { return };
        if self.webs[web].home == Some(reg as u8) && self.has_words_to_come(program, web) {
            self.reserved.insert(reg);
        }
    }

    /// Has others take a register last.
    pub fn avoid(&mut self, reg: u32) {
        self.reserved.insert(reg);
    }

    /// The lowest run among `available`, and if possible one that nobody is hoping for.
    #[inline]
    pub fn lowest(&self, available: RegSet, run: Run) -> Option<u32> {
        let unwanted = available & !self.reserved;
        unwanted.run_starts(run).first().or_else(|| available.run_starts(run).first())
    }

    /// The lowest run among `available` that nobody is hoping for, and that begins at one of `starts`.
    #[inline]
    fn lowest_among(&self, starts: RegSet, available: RegSet, run: Run) -> Option<u32> {
        let unwanted = available & !self.reserved;
        (starts & unwanted.run_starts(run)).first()
    }
}

impl<'s> Assigner<'s, '_> {
    /// The best run of `available` registers for `words`, which are next to each other in their group.
    #[inline(always)]
    pub(super) fn free_run(&mut self, words: &[Word], align: u32, available: RegSet) -> Option<u32> {
        match *words {
            [word] if align == 1 && self.program.affinity.is_alone(word) => {
                self.run_without_ties(word, Run::SINGLE, available)
            }
            _ => self.run_with_ties(words, Run { len: words.len() as u32, align }, available),
        }
    }

    fn run_with_ties(&mut self, words: &[Word], run: Run, available: RegSet) -> Option<u32> {
        self.run_in_group(words[0], run, available)
            .or_else(|| self.run_of_web(words, run, available))
            .or_else(|| self.run_without_ties(words[0], run, available))
    }

    /// The best run that starts with `word`, if neither a tuple nor a phi has a say.
    #[inline(always)]
    fn run_without_ties(&self, word: Word, run: Run, available: RegSet) -> Option<u32> {
        self.run_for_demand(word, run, available)
            .or_else(|| self.favoured_run(word, run, available))
            .or_else(|| self.hints.lowest(available, run))
    }

    /// The run that puts `word` where a larger tuple wants it.
    fn run_in_group(&mut self, word: Word, run: Run, available: RegSet) -> Option<u32> {
        let (group, offset) =
            self.larger_group(word, run).or_else(|| self.larger_group(self.coming_phi(word)?, run))?;
        let first_at =
            |origin: i32| u32::try_from(origin + offset).ok().filter(|&first| available.has_run_at(first, run));
        let first = self.origin_by_members(group).and_then(first_at);
        if first.is_some() || group.words().any(|member| self.file.holds(member)) {
            return first;
        }
        self.place_group(group, available).and_then(first_at)
    }

    /// A word's group and its offset there, if the group asks for more than the run does.
    fn larger_group(&self, word: Word, run: Run) -> Option<(&'s Group<'s>, i32)> {
        let is_larger = |group: &Group| group.members.len() > run.len as usize || group.align > run.align;
        self.program.affinity.group(word).filter(|(group, _)| is_larger(group))
    }

    /// The phi that a word is the first value of. The word should go where that phi's tuple will want it.
    fn coming_phi(&self, word: Word) -> Option<Word> {
        let phi = self.program.affinity.phi_of(word)?;
        let is_first =
            self.program.words[phi].defined > self.now.time && self.hints.web_reg(self.program, word).is_none();
        if is_first { Some(phi) } else { None }
    }

    fn run_of_web(&self, words: &[Word], run: Run, available: RegSet) -> Option<u32> {
        let first_by = |(index, &word): (u32, &Word)| self.hints.web_reg(self.program, word)?.checked_sub(index);
        (0..).zip(words).find_map(first_by).filter(|&first| available.has_run_at(first, run))
    }

    /// A run of the parity that `word` wants, or the one that it inherits. Best is one that is both.
    #[inline]
    fn favoured_run(&self, word: Word, run: Run, available: RegSet) -> Option<u32> {
        let inherited =
            self.inherited_reg(word).filter(|&reg| !self.is_hoped_for(reg) && available.has_run_at(reg, run));
        let Some(starts) = self.favoured_starts(word, 0, run.len) else { return inherited };
        if inherited.is_some_and(|reg| starts.contains(reg)) {
            return inherited;
        }
        self.hints.lowest_among(starts, available, run).or(inherited)
    }

    fn inherited_reg(&self, word: Word) -> Option<u32> {
        self.file.reg(self.program.words[word].heir_of)
    }

    /// Whether a later word is after this register, now or when its occupant dies.
    fn is_hoped_for(&self, reg: u32) -> bool {
        let web = self.program.affinity.web(self.file.occupant(reg));
        self.hints.reserved.contains(reg) || web.is_some_and(|web| self.hints.has_words_to_come(self.program, web))
    }

    /// Where a group's origin is, going by a member that has a register or has been promised one.
    fn origin_by_members(&self, group: &Group) -> Option<i32> {
        group.origin_by(|word| self.file.reg(word)).or_else(|| group.origin_by(|word| self.hints.promised(word)))
    }

    /// Whether each member of a group would find its register available, or held by the word that it inherits from.
    pub(super) fn group_fits(&self, group: &Group, origin: i32, available: RegSet) -> bool {
        let finds_room = |&(word, offset): &(Word, i32)| match u32::try_from(origin + offset) {
            Ok(reg) => available.contains(reg) || self.inherited_reg(word) == Some(reg),
            Err(_) => false,
        };
        origin % group.align as i32 == 0 && group.members.iter().all(finds_room)
    }

    /// Finds a place for a whole group, and sets it aside. Returns its origin.
    fn place_group(&mut self, group: &Group, available: RegSet) -> Option<i32> {
        let by_web = group.origin_by(|word| self.hints.web_reg(self.program, word));
        let inherited = group.origin_by(|word| self.inherited_reg(word));
        let mut suggested = [by_web, inherited].into_iter().flatten();
        let origin = suggested.find(|&origin| self.group_fits(group, origin, available));
        let origin = origin.or_else(|| self.lowest_origin(group, available))?;
        self.promise(group, origin);
        Some(origin)
    }

    fn lowest_origin(&self, group: &Group, available: RegSet) -> Option<i32> {
        let (low, run) = group.extent();
        let (leader, leader_offset) = group.members[0];
        let starts = self.favoured_starts(leader, leader_offset - low, run.len);
        let favoured = starts.and_then(|starts| self.hints.lowest_among(starts, available, run));
        let first = favoured.or_else(|| self.hints.lowest(available, run))?;
        Some(first as i32 - low)
    }

    /// Sets aside the registers of a group's words that are still to come.
    pub(super) fn promise(&mut self, group: &Group, origin: i32) {
        for &(word, offset) in &group.members {
            if self.program.words[word].defined < self.now.time {
                continue;
            }
            if let Some(old) = self.hints.promised(word) {
                self.hints.reserved.remove(old);
            }
            let reg = (origin + offset) as u32;
            self.hints.promised[word] = Some(reg as u8);
            self.hints.reserved.insert(reg);
        }
    }
}
