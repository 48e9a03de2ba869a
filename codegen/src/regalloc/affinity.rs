//! Which words would like which registers. Nothing here is binding: what cannot be had costs a move.
//!
//! A *group* is words that tuples want at fixed distances from each other. A *web* is words that phis and tied
//! operands want in one register.

use comber_mir::Table;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::program::{MAX_TUPLE, Word};

#[derive(Clone, Debug)]
pub(super) struct Group {
    /// Each word with its offset from the group's origin, which may be negative.
    pub members: SmallVec<[(Word, i32); 4]>,
    /// The origin's register number is a multiple of this.
    pub align: u32,
}

impl Group {
    /// The aligned offset at which its registers start, and how many there are.
    pub fn extent(&self) -> (i32, u32) {
        let offsets = || self.members.iter().map(|&(_, offset)| offset);
        let low = offsets().min().unwrap_or(0).div_euclid(self.align as i32) * self.align as i32;
        (low, (offsets().max().unwrap_or(0) - low + 1) as u32)
    }

    /// Where the origin is, going by the first member that `reg_of` has a register for.
    pub fn origin_by(&self, reg_of: impl Fn(Word) -> Option<u32>) -> Option<i32> {
        self.members.iter().find_map(|&(word, offset)| Some(reg_of(word)? as i32 - offset))
    }

    fn has_room(&self, offset: i32) -> bool {
        self.members.iter().all(|&(_, taken)| taken != offset && taken.abs_diff(offset) < MAX_TUPLE as u32)
    }
}

/// A tuple being added to a group, and where in that it starts.
pub(super) struct Tuple {
    group: Option<(usize, i32)>,
    align: u32,
}

pub(super) struct Affinity {
    groups: Vec<Group>,
    /// Each word's group and offset.
    membership: Table<Word, Option<(u32, i32)>>,
    /// A union-find forest; a root has no parent.
    web_parents: Table<Word, Option<Word>>,
    web_sizes: Table<Word, u32>,
    /// A phi that each word is a value of.
    phis: Table<Word, Option<Word>>,
}

impl Affinity {
    pub fn new(words: usize) -> Self {
        Affinity {
            groups: Vec::new(),
            membership: Table::with_len(None, words),
            web_parents: Table::new(None),
            web_sizes: Table::new(1),
            phis: Table::new(None),
        }
    }

    #[inline]
    pub fn group(&self, word: Word) -> Option<(&Group, i32)> {
        self.membership[word].map(|(group, offset)| (&self.groups[group as usize], offset))
    }

    #[inline]
    pub fn is_in_group(&self, word: Word) -> bool {
        self.membership[word].is_some()
    }

    #[inline]
    pub fn phi_of(&self, word: Word) -> Option<Word> {
        self.phis[word]
    }

    /// The word that stands for this one's web, if it is in one.
    #[inline]
    pub fn web(&self, word: Word) -> Option<Word> {
        let root = self.root(word);
        (self.web_sizes[root] > 1).then_some(root)
    }

    #[inline]
    fn root(&self, mut word: Word) -> Word {
        while let Some(parent) = self.web_parents[word] {
            word = parent;
        }
        word
    }

    pub fn web_size(&self, root: Word) -> u32 {
        self.web_sizes[root]
    }

    /// Asks for two words to share a register.
    pub fn link(&mut self, left: Word, right: Word) {
        let mut roots = [self.root(left), self.root(right)];
        roots.sort_by_key(|&root| self.web_sizes[root]);
        if let [small, large] = roots
            && small != large
            && !roots.contains(&Word::UNDEF)
        {
            self.web_parents[small] = Some(large);
            self.web_sizes[large] += self.web_sizes[small];
        }
    }

    fn new_group(&mut self, align: u32) -> usize {
        self.groups.push(Group { members: SmallVec::new(), align });
        self.groups.len() - 1
    }

    fn enrol(&mut self, group: usize, word: Word, offset: i32) {
        self.groups[group].members.push((word, offset));
        self.membership[word] = Some((group as u32, offset));
    }

    /// Groups new words that one instruction defines.
    pub fn add_tuple(&mut self, words: &[Word], align: u32) {
        let group = self.new_group(align);
        (0..).zip(words).for_each(|(offset, &word)| self.enrol(group, word, offset));
    }

    pub fn begin_tuple(&self, align: u32) -> Tuple {
        Tuple { group: None, align }
    }

    /// Puts the word at `offset` among a tuple's `words` in its group, unless that conflicts with its other tuples.
    pub fn join(&mut self, tuple: &mut Tuple, words: &[Word], offset: i32) -> bool {
        let word = words[offset as usize];
        let (group, origin) = match tuple.group {
            Some(known) => known,
            None => *tuple.group.insert((self.new_group(tuple.align), 0)),
        };
        let wanted = origin + offset;
        let Some((other, at)) = self.membership[word].map(|(other, at)| (other as usize, at)) else {
            let fits = self.groups[group].has_room(wanted);
            if fits {
                self.enrol(group, word, wanted);
            }
            return fits;
        };
        if other == group {
            return at == wanted;
        }
        let shift = wanted - at;
        let (ours, theirs) = (&self.groups[group], &self.groups[other]);
        let fits = shift % ours.align.min(theirs.align) as i32 == 0
            && theirs.members.iter().all(|&(_, at)| ours.has_room(at + shift))
            && is_whole_or_covers(theirs, shift - origin, words);
        if !fits {
            return false;
        }
        // The group with the stricter alignment keeps its origin.
        let (from, to, shift) = if theirs.align > ours.align { (group, other, -shift) } else { (other, group, shift) };
        for (word, at) in std::mem::take(&mut self.groups[from].members) {
            self.enrol(to, word, at + shift);
        }
        tuple.group = Some((to, if to == group { origin } else { origin + shift }));
        true
    }

    /// Relates the phis of one block to their values. Phis that no tuple uses copy the shape of their values' tuples,
    /// so that an instruction can define its result where the next iteration expects it.
    pub fn add_phis(&mut self, moves: &[(Word, Word)]) {
        let mut mirrors = FxHashMap::default();
        for &(phi, value) in moves {
            self.link(phi, value);
            self.phis[value] = Some(phi);
            if let (None, Some((model, offset))) = (self.membership[phi], self.membership[value]) {
                let align = self.groups[model as usize].align;
                let mirror = *mirrors.entry(model).or_insert_with(|| self.new_group(align));
                if self.groups[mirror].has_room(offset) {
                    self.enrol(mirror, phi, offset);
                }
            }
        }
    }
}

/// Whether a group, moved by `shift`, lies within a tuple or around it, and has enough of its words. Chains of partial
/// overlaps would ask for ever longer runs of registers, and a tuple that finds its places taken is gathered at each use.
fn is_whole_or_covers(group: &Group, shift: i32, words: &[Word]) -> bool {
    let (mut inside, mut shared) = (0, 0);
    for &(member, at) in &group.members {
        if let Some(&word) = usize::try_from(at + shift).ok().and_then(|index| words.get(index)) {
            (inside, shared) = (inside + 1, shared + usize::from(word == member || word == Word::UNDEF));
        }
    }
    inside == group.members.len() && 2 * shared >= inside || inside == words.len() && 2 * shared > inside
}
