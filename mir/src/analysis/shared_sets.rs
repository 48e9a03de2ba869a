//! Bit sets that share what they have in common.
//!
//! A set is a tree of fixed depth with the bits in its leaves. A change copies only the path to one leaf, and an
//! operation on two sets skips the subtrees that they share. So a set for each block of a function costs about as much
//! as the differences between neighbouring blocks, however many members the sets have.

use crate::{List, Scratch};

/// How many nodes there is room for at first.
const FIRST_NODES: usize = 64;
/// The entries of a node: words of bits in a leaf, and children elsewhere.
const FANOUT: usize = 8;
const FANOUT_BITS: u32 = FANOUT.ilog2();

/// One of the sets in a [`SharedSets`]. It never changes. Equal ids are equal sets; different ids may be too.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Set(u32);

impl Set {
    /// The set without members.
    pub const EMPTY: Set = Set(0);
}

/// Some of the members from `64 * index` up to the next multiple of 64.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Members {
    /// Which word of a set they are in.
    pub index: u32,
    /// A bit for each.
    pub bits: u64,
}

impl Members {
    /// Just this one.
    #[inline]
    pub fn one(member: u32) -> Members {
        Members { index: member / u64::BITS, bits: 1 << (member % u64::BITS) }
    }

    /// Their numbers, from the lowest.
    pub fn iter(self) -> impl Iterator<Item = u32> {
        let mut bits = self.bits;
        std::iter::from_fn(move || {
            if bits == 0 {
                return None;
            }
            let lowest = bits.trailing_zeros();
            bits &= bits - 1;
            Some(self.index * u64::BITS + lowest)
        })
    }
}

/// A step from one set to another, within one word of their bits.
#[derive(Clone, Copy, Debug)]
pub struct Change {
    /// Which word it is.
    pub index: u32,
    /// These are members no longer, unless they are inserted too.
    pub removed: u64,
    /// These become members.
    pub inserted: u64,
}

impl Change {
    /// These become members.
    pub fn insert(members: Members) -> Change {
        Change { index: members.index, removed: 0, inserted: members.bits }
    }

    /// These are members no longer.
    pub fn remove(members: Members) -> Change {
        Change { index: members.index, removed: members.bits, inserted: 0 }
    }
}

#[derive(Clone, Copy, Default)]
struct Node {
    entries: [u64; FANOUT],
    weight: u32,
}

impl Node {
    #[inline]
    fn child(&self, position: usize) -> Set {
        Set(self.entries[position] as u32)
    }
}

/// The storage of any number of sets.
pub struct SharedSets<'s> {
    /// The first is empty, at every level.
    nodes: List<'s, Node>,
    /// The level of a root. Leaves are at level zero.
    height: u32,
    weigh: fn(u64) -> u32,
}

impl<'s> SharedSets<'s> {
    /// Room for members below `capacity`. A set's weight is the sum of what `weigh` gives for each word of its bits,
    /// which must be zero only for an empty word.
    pub fn new(capacity: usize, weigh: fn(u64) -> u32, scratch: &'s Scratch) -> Self {
        let mut height = 0;
        let mut covered = FANOUT * u64::BITS as usize;
        while covered < capacity {
            height += 1;
            covered *= FANOUT;
        }
        let mut nodes = scratch.list_for(FIRST_NODES);
        nodes.push(Node::default());
        SharedSets { nodes, height, weigh }
    }

    #[inline]
    fn node(&self, set: Set) -> &Node {
        &self.nodes[set.0 as usize]
    }

    fn add(&mut self, node: Node) -> Set {
        self.nodes.push(node);
        Set(self.nodes.len() as u32 - 1)
    }

    /// Makes room for about this many more sets.
    pub fn reserve(&mut self, sets: usize) {
        self.nodes.reserve(sets * (self.height as usize + 1));
    }

    /// How many words of bits a set can have.
    pub fn word_count(&self) -> usize {
        FANOUT << (self.height * FANOUT_BITS)
    }

    /// The sum of the weights of its words. It costs no walk.
    #[inline]
    pub fn weight(&self, set: Set) -> u32 {
        self.node(set).weight
    }

    /// One word of a set's bits.
    #[inline]
    pub fn bits(&self, mut set: Set, index: u32) -> u64 {
        for below in (0..self.height).rev() {
            set = self.node(set).child(position(index, below + 1));
        }
        self.node(set).entries[position(index, 0)]
    }

    /// Whether `member` is in the set.
    #[inline]
    pub fn contains(&self, set: Set, member: u32) -> bool {
        let wanted = Members::one(member);
        self.bits(set, wanted.index) & wanted.bits != 0
    }

    /// The lowest member of a set.
    pub fn first(&self, mut set: Set) -> Option<u32> {
        let mut index = 0;
        for _ in 0..self.height {
            let node = self.node(set);
            let position = (0..FANOUT).find(|&position| self.weight(node.child(position)) > 0)?;
            index = (index + position as u32) << FANOUT_BITS;
            set = node.child(position);
        }
        let mut words = (index..).zip(self.node(set).entries);
        words.find_map(|(index, bits)| Members { index, bits }.iter().next())
    }

    /// The set that these changes lead to, one after another.
    pub fn changed(&mut self, mut set: Set, changes: impl IntoIterator<Item = Change>) -> Set {
        let first_own = self.nodes.len();
        for Change { index, removed, inserted } in changes {
            let old = self.bits(set, index);
            let new = (old & !removed) | inserted;
            if new != old {
                let gain = (self.weigh)(new) as i32 - (self.weigh)(old) as i32;
                set = self.write(set, Members { index, bits: new }, gain, first_own);
            }
        }
        set
    }

    /// Replaces one word. The nodes from `first_own` on belong to this set alone, so they need no copy.
    fn write(&mut self, set: Set, word: Members, gain: i32, first_own: usize) -> Set {
        let root = self.own(set, first_own);
        let mut at = root.0 as usize;
        for below in (0..self.height).rev() {
            let position = position(word.index, below + 1);
            let child = self.own(self.nodes[at].child(position), first_own);
            let node = &mut self.nodes[at];
            node.entries[position] = child.0.into();
            node.weight = node.weight.wrapping_add_signed(gain);
            at = child.0 as usize;
        }
        let leaf = &mut self.nodes[at];
        leaf.entries[position(word.index, 0)] = word.bits;
        leaf.weight = leaf.weight.wrapping_add_signed(gain);
        root
    }

    fn own(&mut self, set: Set, first_own: usize) -> Set {
        if set.0 as usize >= first_own { set } else { self.add(*self.node(set)) }
    }

    /// The members of either set. If `right` adds none, the result is `left` itself.
    #[inline]
    pub fn union(&mut self, left: Set, right: Set) -> Set {
        if left == Set::EMPTY { right } else { self.union_at(self.height, left, right) }
    }

    fn union_at(&mut self, level: u32, left: Set, right: Set) -> Set {
        if left == right || self.weight(right) == 0 {
            return left;
        }
        if self.weight(left) == 0 {
            return right;
        }
        let mut merged = *self.node(left);
        for position in 0..FANOUT {
            let ours = merged.entries[position];
            let theirs = self.node(right).entries[position];
            if ours == theirs {
                continue;
            }
            if level == 0 {
                merged.entries[position] = ours | theirs;
                merged.weight += (self.weigh)(ours | theirs) - (self.weigh)(ours);
            } else {
                let old = merged.child(position);
                let child = self.union_at(level - 1, old, self.node(right).child(position));
                merged.entries[position] = child.0.into();
                merged.weight += self.weight(child) - self.weight(old);
            }
        }
        if merged.entries == self.node(left).entries {
            left
        } else if merged.entries == self.node(right).entries {
            right
        } else {
            self.add(merged)
        }
    }

    /// Whether two sets have the same members.
    pub fn are_equal(&self, left: Set, right: Set) -> bool {
        let mut are_equal = self.weight(left) == self.weight(right);
        if are_equal {
            self.compare(left, right, |_, _, _| are_equal = false);
        }
        are_equal
    }

    /// Visits the members of `set` that `without` lacks, from the lowest.
    pub fn difference(&self, set: Set, without: Set, mut visit: impl FnMut(Members)) {
        self.compare(set, without, |index, ours, theirs| visit(Members { index, bits: ours & !theirs }));
    }

    /// Visits the words in which two sets differ, from the lowest: the index, then the bits of each set.
    pub fn compare(&self, left: Set, right: Set, mut visit: impl FnMut(u32, u64, u64)) {
        self.compare_at(self.height, 0, left, right, &mut visit);
    }

    fn compare_at(&self, level: u32, prefix: u32, left: Set, right: Set, visit: &mut dyn FnMut(u32, u64, u64)) {
        if left == right {
            return;
        }
        let left = self.node(left);
        let right = self.node(right);
        for position in (0..FANOUT).filter(|&position| left.entries[position] != right.entries[position]) {
            let index = (prefix << FANOUT_BITS) + position as u32;
            if level == 0 {
                visit(index, left.entries[position], right.entries[position]);
            } else {
                self.compare_at(level - 1, index, left.child(position), right.child(position), visit);
            }
        }
    }
}

/// The entry of a node at this level that leads to the word with this index.
#[inline]
fn position(index: u32, level: u32) -> usize {
    (index >> (level * FANOUT_BITS)) as usize % FANOUT
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::{Change, Members, Set, SharedSets};
    use crate::Scratch;

    const CAPACITY: u32 = 40_000;

    fn listed(sets: &SharedSets, set: Set, without: Set) -> Vec<u32> {
        let mut members = Vec::new();
        sets.difference(set, without, |found| members.extend(found.iter()));
        members
    }

    #[test]
    fn old_sets_keep_their_members_as_new_ones_are_made() {
        let scratch = Scratch::new();
        let mut sets = SharedSets::new(CAPACITY as usize, u64::count_ones, &scratch);
        let mut made = vec![(Set::EMPTY, BTreeSet::new())];
        for step in 1..200_u32 {
            let (old, mut model) = made[step as usize * 7 % made.len()].clone();
            let added = [step * 199 % CAPACITY, step];
            let removed = step / 2;
            model.extend(added);
            model.remove(&removed);
            let insertions = added.map(|member| Change::insert(Members::one(member)));
            let changed = sets.changed(old, insertions.into_iter().chain([Change::remove(Members::one(removed))]));
            let (other, other_model) = &made[step as usize / 3];
            model.extend(other_model);
            made.push((sets.union(changed, *other), model));
        }
        let (middle, middle_model) = &made[100];
        for (set, model) in &made {
            assert_eq!(sets.weight(*set) as usize, model.len());
            assert_eq!(sets.first(*set), model.first().copied());
            assert!(model.iter().all(|&member| sets.contains(*set, member)));
            assert_eq!(listed(&sets, *set, *middle), model.difference(middle_model).copied().collect::<Vec<_>>());
        }
    }

    #[test]
    fn a_change_to_a_large_set_copies_one_path() {
        let scratch = Scratch::new();
        let mut sets = SharedSets::new(CAPACITY as usize, u64::count_ones, &scratch);
        let all = sets.changed(Set::EMPTY, (0..CAPACITY).map(|member| Change::insert(Members::one(member))));
        let nodes = sets.nodes.len();
        let fewer = sets.changed(all, [Change::remove(Members::one(12_345))]);
        assert_eq!(sets.union(all, fewer), all);
        assert_eq!(sets.nodes.len() - nodes, sets.height as usize + 1);
    }
}
