//! Chooses among free registers, so that tuples are built in place and phis need no moves.

use comber_mir::Table;

use super::affinity::Group;
use super::assign::Assigner;
use super::file::RegSet;
use super::program::{Program, Word};

pub(super) struct Hints {
    /// The register that a word's group has set aside for it.
    promised: Table<Word, Option<u8>>,
    /// For each web, its register, and how many of its words have been defined.
    webs: Table<Word, (Option<u8>, u32)>,
    /// Registers that words still to come are hoping for. Others take them last.
    reserved: RegSet,
}

impl Hints {
    pub fn new(words: usize) -> Self {
        Hints { promised: Table::with_len(None, words), webs: Table::new((None, 0)), reserved: RegSet::default() }
    }

    pub fn promised(&self, word: Word) -> Option<u32> {
        self.promised[word].map(u32::from)
    }

    fn web_reg(&self, program: &Program, word: Word) -> Option<u32> {
        self.webs[program.affinity.web(word)?].0.map(u32::from)
    }

    /// Makes a phi's register that of its web, whatever earlier words had.
    pub fn anchor_web(&mut self, program: &Program, phi: Word, reg: u32) {
        program.affinity.web(phi).inspect(|&web| self.webs[web].0 = Some(reg as u8));
    }

    #[inline]
    pub fn defined(&mut self, program: &Program, word: Word, reg: u32) {
        self.reserved.remove(reg);
        self.promised(word).inspect(|&promised| self.reserved.remove(promised));
        if let Some(web) = program.affinity.web(word) {
            let (home, defined) = &mut self.webs[web];
            *defined += 1;
            self.reserved.remove((*home.get_or_insert(reg as u8)).into());
        }
    }

    #[inline]
    pub fn released(&mut self, program: &Program, word: Word, reg: u32) {
        let Some(web) = program.affinity.web(word) else { return };
        let (home, defined) = self.webs[web];
        if home == Some(reg as u8) && defined < program.affinity.web_size(web) {
            self.reserved.insert(reg);
        }
    }

    /// Has others take a register last, because a result that nothing reads may still be on its way to it.
    pub fn avoid(&mut self, reg: u32) {
        self.reserved.insert(reg);
    }

    /// The lowest aligned run among `available`, and if possible one that nobody is hoping for.
    #[inline]
    pub fn lowest(&self, available: RegSet, len: u32, align: u32) -> Option<u32> {
        let search = |set: RegSet| (set.run_starts(len) & RegSet::multiples_of(align)).first();
        search(available & !self.reserved).or_else(|| search(available))
    }

    /// The lowest aligned run among `available` that nobody is hoping for, and that begins at one of `starts`.
    #[inline]
    fn lowest_among(&self, starts: RegSet, available: RegSet, len: u32, align: u32) -> Option<u32> {
        if starts.is_empty() {
            return None;
        }
        (starts & (available & !self.reserved).run_starts(len) & RegSet::multiples_of(align)).first()
    }
}

impl Assigner<'_, '_> {
    /// The best run of `available` registers for `words`, which are next to each other in their group.
    pub(super) fn free_run(&mut self, words: &[Word], align: u32, available: RegSet) -> Option<u32> {
        let (program, word, len) = (self.program, words[0], words.len() as u32);
        let fits = |first: &u32| first.is_multiple_of(align) && available.contains_run(*first, len);
        let larger_group = |word: Word| {
            program.affinity.group(word).filter(|(group, _)| group.members.len() > words.len() || group.align > align)
        };
        // The first value of a phi goes where that phi's tuple will want it.
        let coming_phi = || {
            let phi = program.affinity.phi_of(word).filter(|&phi| program.words[phi].defined > self.now.time);
            phi.filter(|_| self.hints.web_reg(program, word).is_none())
        };
        let group = larger_group(word).or_else(|| larger_group(coming_phi()?));
        if let Some((group, offset)) = group {
            let mut first = self.origin_by_members(group).and_then(|origin| u32::try_from(origin + offset).ok());
            if !first.is_some_and(|first| fits(&first)) && !self.has_members_in_registers(group) {
                first = self.place_group(group, available).map(|origin| (origin + offset) as u32);
            }
            if let Some(first) = first.filter(fits) {
                return Some(first);
            }
        }
        let by_web = (0..).zip(words).find_map(|(index, &word)| self.hints.web_reg(program, word)?.checked_sub(index));
        let inherited = || self.file.reg(program.words[word].heir_of).filter(|&reg| !self.is_hoped_for(reg));
        let wanted = by_web.filter(fits).or_else(|| self.run_for_demand(words, align, available));
        let favoured = || {
            let inherited = inherited().filter(fits);
            let starts = self.favoured_starts(word, 0, len);
            if inherited.is_some_and(|reg| starts.contains(reg)) {
                return inherited;
            }
            self.hints.lowest_among(starts, available, len, align).or(inherited)
        };
        wanted.or_else(favoured).or_else(|| self.hints.lowest(available, len, align))
    }

    /// Whether a later word is after this register, now or when its occupant dies.
    fn is_hoped_for(&self, reg: u32) -> bool {
        let web = self.program.affinity.web(self.file.occupant(reg));
        self.hints.reserved.contains(reg)
            || web.is_some_and(|web| self.hints.webs[web].1 < self.program.affinity.web_size(web))
    }

    fn has_members_in_registers(&self, group: &Group) -> bool {
        group.members.iter().any(|&(word, _)| self.file.reg(word).is_some())
    }

    /// Where a group's origin is, going by a member that has a register or has been promised one.
    fn origin_by_members(&self, group: &Group) -> Option<i32> {
        group.origin_by(|word| self.file.reg(word)).or_else(|| group.origin_by(|word| self.hints.promised(word)))
    }

    /// Whether each member of a group would find its register available, or held by the word that it inherits from.
    pub(super) fn group_fits(&self, group: &Group, origin: i32, available: RegSet) -> bool {
        origin % group.align as i32 == 0
            && group.members.iter().all(|&(word, offset)| {
                u32::try_from(origin + offset).is_ok_and(|reg| {
                    available.contains(reg) || self.file.reg(self.program.words[word].heir_of) == Some(reg)
                })
            })
    }

    /// Finds a place for a whole group, and sets it aside.
    fn place_group(&mut self, group: &Group, available: RegSet) -> Option<i32> {
        let program = self.program;
        let by_web = group.origin_by(|word| self.hints.web_reg(program, word));
        let inherited = group.origin_by(|word| self.file.reg(program.words[word].heir_of));
        let origin =
            [by_web, inherited].into_iter().flatten().find(|&origin| self.group_fits(group, origin, available));
        let origin = origin.or_else(|| {
            let (low, len) = group.extent();
            let (first, first_offset) = group.members[0];
            let starts = self.favoured_starts(first, first_offset - low, len);
            let favoured = self.hints.lowest_among(starts, available, len, group.align);
            Some(favoured.or_else(|| self.hints.lowest(available, len, group.align))? as i32 - low)
        })?;
        self.promise(group, origin);
        Some(origin)
    }

    pub(super) fn promise(&mut self, group: &Group, origin: i32) {
        for &(word, offset) in
            group.members.iter().filter(|&&(word, _)| self.program.words[word].defined >= self.now.time)
        {
            let reg = (origin + offset) as u32;
            self.hints.promised[word].replace(reg as u8).inspect(|&old| self.hints.reserved.remove(old.into()));
            self.hints.reserved.insert(reg);
        }
    }
}
