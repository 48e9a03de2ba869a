//! Which words would like which registers. Nothing here is binding: what cannot be had costs a move.
//!
//! A *group* is words that tuples want at fixed distances from each other. A *web* is words that phis and tied
//! operands want in one register.

use comber_mir::Table;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::program::{MAX_TUPLE, PhiMove, Word};
use super::reg_set::Run;

#[derive(Clone, Debug)]
pub(super) struct Group {
    /// Each word with its offset from the group's origin, which may be negative.
    pub members: SmallVec<[(Word, i32); 4]>,
    /// The origin's register number is a multiple of this.
    pub align: u32,
}

impl Group {
    pub fn words(&self) -> impl Iterator<Item = Word> + '_ {
        self.members.iter().map(|&(word, _)| word)
    }

    /// The aligned offset at which its registers start, and the run that they make.
    pub fn extent(&self) -> (i32, Run) {
        let offsets = self.members.iter().map(|&(_, offset)| offset);
        let lowest = offsets.clone().min().unwrap_or(0);
        let highest = offsets.max().unwrap_or(0);
        let start = lowest - lowest.rem_euclid(self.align as i32);
        (start, Run { len: (highest - start + 1) as u32, align: self.align })
    }

    /// Where the origin is, going by the first member that `reg_of` has a register for.
    pub fn origin_by(&self, reg_of: impl Fn(Word) -> Option<u32>) -> Option<i32> {
        self.members.iter().find_map(|&(word, offset)| Some(reg_of(word)? as i32 - offset))
    }

    fn has_room(&self, offset: i32) -> bool {
        self.members.iter().all(|&(_, taken)| taken != offset && taken.abs_diff(offset) < MAX_TUPLE as u32)
    }
}

/// An offset in a group.
#[derive(Clone, Copy)]
struct Seat {
    group: u32,
    offset: i32,
}

/// A tuple whose words are being added to a group.
pub(super) struct Tuple {
    /// Where its first word belongs, once it has a group.
    start: Option<Seat>,
    align: u32,
}

impl Tuple {
    pub fn new(align: u32) -> Tuple {
        Tuple { start: None, align }
    }
}

pub(super) struct Affinity {
    groups: Vec<Group>,
    seats: Table<Word, Option<Seat>>,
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
            seats: Table::with_len(None, words),
            web_parents: Table::new(None),
            web_sizes: Table::new(1),
            phis: Table::new(None),
        }
    }

    /// A word's group, and its offset there.
    #[inline]
    pub fn group(&self, word: Word) -> Option<(&Group, i32)> {
        self.seats[word].map(|seat| (self.group_of(seat), seat.offset))
    }

    #[inline]
    fn group_of(&self, seat: Seat) -> &Group {
        &self.groups[seat.group as usize]
    }

    #[inline]
    pub fn is_in_group(&self, word: Word) -> bool {
        self.seats[word].is_some()
    }

    #[inline]
    pub fn phi_of(&self, word: Word) -> Option<Word> {
        self.phis[word]
    }

    /// The word that stands for this one's web, if it is in one.
    #[inline]
    pub fn web(&self, word: Word) -> Option<Word> {
        let root = self.root(word);
        if self.web_sizes[root] > 1 { Some(root) } else { None }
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
        let mut child = self.root(left);
        let mut parent = self.root(right);
        if child == parent || child == Word::UNDEF || parent == Word::UNDEF {
            return;
        }
        if self.web_sizes[child] > self.web_sizes[parent] {
            std::mem::swap(&mut child, &mut parent);
        }
        self.web_parents[child] = Some(parent);
        self.web_sizes[parent] += self.web_sizes[child];
    }

    fn new_group(&mut self, align: u32) -> u32 {
        self.groups.push(Group { members: SmallVec::new(), align });
        self.groups.len() as u32 - 1
    }

    fn enrol(&mut self, word: Word, seat: Seat) {
        self.groups[seat.group as usize].members.push((word, seat.offset));
        self.seats[word] = Some(seat);
    }

    /// Returns whether the seat was free.
    fn try_enrol(&mut self, word: Word, seat: Seat) -> bool {
        let is_free = self.group_of(seat).has_room(seat.offset);
        if is_free {
            self.enrol(word, seat);
        }
        is_free
    }

    /// Groups new words that one instruction defines.
    pub fn add_tuple(&mut self, words: &[Word], align: u32) {
        let group = self.new_group(align);
        for (offset, &word) in (0..).zip(words) {
            self.enrol(word, Seat { group, offset });
        }
    }

    /// Puts one of a tuple's `words` in the tuple's group. Fails if that conflicts with the word's other tuples.
    pub fn join(&mut self, tuple: &mut Tuple, words: &[Word], index: usize) -> bool {
        let word = words[index];
        let align = tuple.align;
        let start = tuple.start.get_or_insert_with(|| Seat { group: self.new_group(align), offset: 0 });
        let wanted = Seat { group: start.group, offset: start.offset + index as i32 };
        let Some(present) = self.seats[word] else { return self.try_enrol(word, wanted) };
        if present.group == wanted.group {
            return present.offset == wanted.offset;
        }
        let ours = self.group_of(wanted);
        let theirs = self.group_of(present);
        let shift = wanted.offset - present.offset;
        let fits = shift % ours.align.min(theirs.align) as i32 == 0
            && theirs.members.iter().all(|&(_, offset)| ours.has_room(offset + shift))
            && is_within_or_around(theirs, shift - start.offset, words);
        if !fits {
            return false;
        }
        // The group with the stricter alignment keeps its origin.
        if theirs.align > ours.align {
            self.merge(wanted.group, present.group, -shift);
            *start = Seat { group: present.group, offset: start.offset - shift };
        } else {
            self.merge(present.group, wanted.group, shift);
        }
        true
    }

    fn merge(&mut self, from: u32, into: u32, shift: i32) {
        for (word, offset) in std::mem::take(&mut self.groups[from as usize].members) {
            self.enrol(word, Seat { group: into, offset: offset + shift });
        }
    }

    /// Relates the phis of one block to their values. Phis that no tuple uses copy the shape of their values' tuples,
    /// so that an instruction can define its result where the next iteration expects it.
    pub fn add_phis(&mut self, moves: &[PhiMove]) {
        let mut mirrors = FxHashMap::default();
        for &PhiMove { phi, value } in moves {
            self.link(phi, value);
            self.phis[value] = Some(phi);
            if !self.is_in_group(phi)
                && let Some(model) = self.seats[value]
            {
                let align = self.group_of(model).align;
                let mirror = *mirrors.entry(model.group).or_insert_with(|| self.new_group(align));
                self.try_enrol(phi, Seat { group: mirror, offset: model.offset });
            }
        }
    }
}

/// Whether a group, moved by `shift`, lies within a tuple or around it, and has enough of its words. Chains of partial
/// overlaps would ask for ever longer runs of registers, and a tuple that finds its places taken is gathered at each use.
fn is_within_or_around(group: &Group, shift: i32, words: &[Word]) -> bool {
    let mut overlapping = 0;
    let mut agreeing = 0;
    for &(member, offset) in &group.members {
        let Some(&word) = usize::try_from(offset + shift).ok().and_then(|index| words.get(index)) else { continue };
        overlapping += 1;
        if word == member || word == Word::UNDEF {
            agreeing += 1;
        }
    }
    let is_within = overlapping == group.members.len() && 2 * agreeing >= overlapping;
    let is_around = overlapping == words.len() && 2 * agreeing > overlapping;
    is_within || is_around
}
