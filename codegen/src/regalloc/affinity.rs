//! Which words would like which registers. Nothing here is binding: what cannot be had costs a move.
//!
//! A *group* is words that tuples want at fixed distances from each other. A *web* is words that phis and tied
//! operands want in one register.

use comber_mir::{Block, List, Scratch};

use super::program::{MAX_TUPLE, PerWord, PhiMove, Word};
use super::reg_set::Run;

/// How many members a group has room for, if its size is not known when it is made.
const USUAL_MEMBERS: usize = 4;
/// About one word in so many starts a group.
const WORDS_PER_GROUP: usize = 4;

#[derive(Debug)]
pub(super) struct Group<'s> {
    /// Each word with its offset from the group's origin, which may be negative.
    pub members: List<'s, (Word, i32)>,
    /// The origin's register number is a multiple of this.
    pub align: u32,
    /// A block whose phis copy this group's shape, and the group that they make.
    mirror: Option<(Block, u32)>,
}

impl Group<'_> {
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

/// What one word has to do with others. `UNDEF` stands for no word.
#[derive(Clone, Copy)]
struct Ties {
    seat: Option<Seat>,
    /// Its parent in a union-find forest of webs. Once those are settled, the word that stands for its web.
    web: Word,
    /// How many words its web has, if it is a root.
    web_size: u32,
    /// A phi that it is a value of.
    phi: Word,
}

pub(super) struct Affinity<'s> {
    scratch: &'s Scratch,
    groups: List<'s, Group<'s>>,
    ties: PerWord<'s, Ties>,
    /// The words that have a parent in their web.
    linked: List<'s, Word>,
}

impl<'s> Affinity<'s> {
    /// One with room for about so many words.
    pub fn new(words: usize, scratch: &'s Scratch) -> Self {
        Affinity {
            scratch,
            groups: scratch.list_for(words / WORDS_PER_GROUP),
            ties: PerWord(scratch.list_for(words)),
            linked: scratch.list_for(words),
        }
    }

    /// Makes room for the next word.
    #[inline]
    pub fn add_word(&mut self) {
        self.ties.0.push(Ties { seat: None, web: Word::UNDEF, web_size: 1, phi: Word::UNDEF });
    }

    /// A word's group, and its offset there.
    #[inline]
    pub fn group(&self, word: Word) -> Option<(&Group<'s>, i32)> {
        self.ties[word].seat.map(|seat| (self.group_of(seat), seat.offset))
    }

    #[inline]
    fn group_of(&self, seat: Seat) -> &Group<'s> {
        &self.groups[seat.group as usize]
    }

    #[inline]
    pub fn is_in_group(&self, word: Word) -> bool {
        self.ties[word].seat.is_some()
    }

    /// Whether a word is in no group and in no web.
    #[inline]
    pub fn is_alone(&self, word: Word) -> bool {
        let ties = &self.ties[word];
        ties.seat.is_none() && ties.web == Word::UNDEF && ties.phi == Word::UNDEF
    }

    #[inline]
    pub fn phi_of(&self, word: Word) -> Option<Word> {
        self.ties[word].phi.if_defined()
    }

    /// The word that stands for this one's web, if it is in one. The webs must be settled.
    #[inline]
    pub fn web(&self, word: Word) -> Option<Word> {
        self.ties[word].web.if_defined()
    }

    fn root(&self, mut word: Word) -> Word {
        while let Some(parent) = self.ties[word].web.if_defined()
            && parent != word
        {
            word = parent;
        }
        word
    }

    pub fn web_size(&self, root: Word) -> u32 {
        self.ties[root].web_size
    }

    /// Asks for two words to share a register.
    pub fn link(&mut self, left: Word, right: Word) {
        let mut child = self.root(left);
        let mut parent = self.root(right);
        if child == parent || child == Word::UNDEF || parent == Word::UNDEF {
            return;
        }
        if self.web_size(child) > self.web_size(parent) {
            std::mem::swap(&mut child, &mut parent);
        }
        self.ties[child].web = parent;
        self.ties[parent].web = parent;
        self.ties[parent].web_size += self.web_size(child);
        self.linked.push(child);
    }

    /// Points every word at the root of its web. No more are linked afterwards.
    pub fn settle_webs(&mut self) {
        while let Some(word) = self.linked.pop() {
            self.ties[word].web = self.root(word);
        }
    }

    fn new_group(&mut self, align: u32, size: usize) -> u32 {
        self.groups.push(Group { members: self.scratch.list_for(size), align, mirror: None });
        self.groups.len() as u32 - 1
    }

    #[inline]
    fn enrol(&mut self, word: Word, seat: Seat) {
        self.groups[seat.group as usize].members.push((word, seat.offset));
        self.ties[word].seat = Some(seat);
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
        let group = self.new_group(align, words.len());
        for (offset, &word) in (0..).zip(words) {
            self.enrol(word, Seat { group, offset });
        }
    }

    /// Puts one of a tuple's `words` in the tuple's group. Fails if that conflicts with the word's other tuples.
    pub fn join(&mut self, tuple: &mut Tuple, words: &[Word], index: usize) -> bool {
        let word = words[index];
        let align = tuple.align;
        let start = tuple.start.get_or_insert_with(|| Seat { group: self.new_group(align, words.len()), offset: 0 });
        let wanted = Seat { group: start.group, offset: start.offset + index as i32 };
        let Some(present) = self.ties[word].seat else { return self.try_enrol(word, wanted) };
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
        let members = std::mem::replace(&mut self.groups[from as usize].members, self.scratch.list());
        for (word, offset) in members {
            self.enrol(word, Seat { group: into, offset: offset + shift });
        }
    }

    /// Relates a phi of `block` to one of its values. Phis that no tuple uses copy the shape of their values' tuples,
    /// so that an instruction can define its result where the next iteration expects it.
    pub fn add_phi(&mut self, PhiMove { phi, value }: PhiMove, block: Block) {
        self.link(phi, value);
        self.ties[value].phi = phi;
        if !self.is_in_group(phi)
            && let Some(model) = self.ties[value].seat
        {
            let group = self.mirror_of(model.group, block);
            self.try_enrol(phi, Seat { group, offset: model.offset });
        }
    }

    fn mirror_of(&mut self, model: u32, block: Block) -> u32 {
        let Group { mirror, align, .. } = self.groups[model as usize];
        if let Some((mirrored_in, group)) = mirror
            && mirrored_in == block
        {
            return group;
        }
        let group = self.new_group(align, USUAL_MEMBERS);
        self.groups[model as usize].mirror = Some((block, group));
        group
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
