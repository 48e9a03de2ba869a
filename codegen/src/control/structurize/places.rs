//! Sets of places in the wave's order. Each path through the blocks has its own, so they share their storage.
//!
//! A set is a binary tree over the bits of a place, and is never changed. Adding or removing a place makes one new node
//! for each bit, and a union visits only the nodes in which its two sets differ.

/// A handle to one of the sets in a [`PlaceSets`]. The default is the empty set.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct PlaceSet(u32);

const EMPTY: PlaceSet = PlaceSet(0);
/// The leaf of a place that is in its set.
const MEMBER: PlaceSet = PlaceSet(1);

/// The places whose next bit is clear, and those whose next bit is set.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct Node {
    low: PlaceSet,
    high: PlaceSet,
}

pub(super) struct PlaceSets {
    nodes: Vec<Node>,
    /// The bit that the root of a tree tests. Below the lowest bit are the leaves.
    top_bit: u32,
}

impl PlaceSets {
    /// Storage for sets of places below `count`.
    pub fn new(count: u32) -> PlaceSets {
        // The first two nodes stand for `EMPTY` and `MEMBER`, and have no children.
        PlaceSets { nodes: vec![Node::default(); 2], top_bit: count.next_power_of_two() / 2 }
    }

    pub fn first(&self, mut set: PlaceSet) -> Option<u32> {
        if set == EMPTY {
            return None;
        }
        let mut place = 0;
        let mut bit = self.top_bit;
        while bit != 0 {
            let node = self.node(set);
            if node.low == EMPTY {
                place |= bit;
                set = node.high;
            } else {
                set = node.low;
            }
            bit /= 2;
        }
        Some(place)
    }

    pub fn with(&mut self, set: PlaceSet, place: u32) -> PlaceSet {
        self.with_leaf(set, self.top_bit, place, MEMBER)
    }

    pub fn without(&mut self, set: PlaceSet, place: u32) -> PlaceSet {
        self.with_leaf(set, self.top_bit, place, EMPTY)
    }

    pub fn union(&mut self, one: PlaceSet, other: PlaceSet) -> PlaceSet {
        if one == other || other == EMPTY {
            return one;
        }
        if one == EMPTY {
            return other;
        }
        let low = self.union(self.node(one).low, self.node(other).low);
        let high = self.union(self.node(one).high, self.node(other).high);
        let node = Node { low, high };
        if node == self.node(other) { other } else { self.changed(one, node) }
    }

    fn node(&self, set: PlaceSet) -> Node {
        self.nodes[set.0 as usize]
    }

    /// Replaces the leaf of a place, in a tree whose root tests `bit`.
    fn with_leaf(&mut self, set: PlaceSet, bit: u32, place: u32, leaf: PlaceSet) -> PlaceSet {
        if bit == 0 || set == leaf {
            return leaf;
        }
        let mut node = self.node(set);
        if place & bit == 0 {
            node.low = self.with_leaf(node.low, bit / 2, place, leaf);
        } else {
            node.high = self.with_leaf(node.high, bit / 2, place, leaf);
        }
        self.changed(set, node)
    }

    /// The set whose root is `node`, which is `old` if that has the same children.
    fn changed(&mut self, old: PlaceSet, node: Node) -> PlaceSet {
        if node == self.node(old) {
            return old;
        }
        if node == Node::default() {
            return EMPTY;
        }
        self.nodes.push(node);
        PlaceSet(self.nodes.len() as u32 - 1)
    }
}
