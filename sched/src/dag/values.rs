//! What each node does to register pressure.
//!
//! A *value* is what one word of a virtual register holds between one definition and its last use, within one block.
//! So a register may have many definitions, and each word of a tuple dies by itself.

use std::ops::Range;

use petgraph::graph::NodeIndex;

use super::Region;
use super::words::{NONE, Word};
use crate::Pressure;

#[derive(Clone, Copy)]
struct Value {
    def: u32,
    /// One more than the last node that reads it, in source order: zero if none does, and `NONE` if it is live out.
    end: u32,
    bank: u8,
}

/// A read of a value that dies in the reader's region.
#[derive(Clone, Copy)]
pub(crate) struct Use {
    pub value: u32,
    pub bank: u8,
}

#[derive(Clone, Default)]
pub(crate) struct Footprint {
    uses: Range<u32>,
    /// The registers that it writes.
    pub written: Pressure,
    /// Those of them that are read later.
    pub born: Pressure,
    /// Those of them that cannot be the registers of its operands.
    pub early: Pressure,
}

#[derive(Default)]
pub(crate) struct Values {
    values: Vec<Value>,
    uses: Vec<Use>,
    /// Indexed by node; empty once registers are allocated.
    footprints: Vec<Footprint>,
    first_of_block: u32,
}

impl Values {
    pub fn len(&self) -> usize {
        self.values.len()
    }

    pub fn are_tracked(&self) -> bool {
        !self.footprints.is_empty()
    }

    #[inline]
    pub fn footprint(&self, node: NodeIndex) -> &Footprint {
        &self.footprints[node.index()]
    }

    /// Each value comes once.
    #[inline]
    pub fn uses(&self, node: NodeIndex) -> &[Use] {
        let uses = &self.footprint(node).uses;
        &self.uses[uses.start as usize..uses.end as usize]
    }

    /// The node that defines a value, unless that comes from another block or from a phi.
    #[inline]
    pub fn def(&self, value: u32) -> Option<NodeIndex> {
        Some(self.values[value as usize].def).filter(|&def| def != NONE).map(NodeIndex::from)
    }
}

/// Building.
impl Values {
    pub(super) fn reserve(&mut self, nodes: usize) {
        self.values.reserve(2 * nodes);
        self.uses.reserve(3 * nodes);
        self.footprints.reserve(nodes);
    }

    #[inline]
    pub(super) fn add_node(&mut self) {
        let start = self.uses.len() as u32;
        self.footprints.push(Footprint { uses: start..start, ..Footprint::default() });
    }

    #[inline]
    fn add_value(&mut self, word: &mut Word, def: u32) {
        word.value = self.values.len() as u32;
        self.values.push(Value { def, end: 0, bank: word.bank });
    }

    /// The value in a word. If the block has not defined one, it is live into the block.
    #[inline]
    fn held_by(&mut self, word: &mut Word) -> &mut Value {
        if word.value == NONE || word.value < self.first_of_block {
            self.add_value(word, NONE);
        }
        &mut self.values[word.value as usize]
    }

    /// The last node reads the word.
    #[inline]
    pub(super) fn read(&mut self, word: &mut Word) {
        let end = self.footprints.len() as u32;
        let value = self.held_by(word);
        if value.def != end - 1 && std::mem::replace(&mut value.end, end) != end {
            self.uses.push(Use { value: word.value, bank: word.bank });
            self.footprints[end as usize - 1].uses.end += 1;
        }
    }

    /// The last node writes the word.
    #[inline]
    pub(super) fn write(&mut self, word: &mut Word, is_early: bool) {
        let node = self.footprints.len() - 1;
        self.add_value(word, node as u32);
        self.footprints[node].written[word.bank.into()] += 1;
        self.footprints[node].early[word.bank.into()] += i32::from(is_early);
    }

    #[inline]
    pub(super) fn mark_live_out(&mut self, word: &mut Word) {
        self.held_by(word).end = NONE;
    }

    /// The node takes no register for a result that nothing reads. Returns how many it still writes.
    pub(super) fn drop_dead_results(&mut self, node: NodeIndex) -> i32 {
        let footprint = &mut self.footprints[node.index()];
        footprint.written = footprint.born;
        footprint.born.total()
    }

    /// Ends a block: sets each region's entry pressure, and drops the uses of values that outlive their region.
    pub(super) fn finish_block(&mut self, regions: &mut [Region]) {
        let mut live = Pressure::ZERO;
        for value in self.values[self.first_of_block as usize..].iter().filter(|value| value.end != 0) {
            self.footprints.get_mut(value.def as usize).map_or(&mut live, |def| &mut def.born)[value.bank.into()] += 1;
        }
        for region in regions {
            region.entry = live;
            for (footprint, end) in
                self.footprints[region.nodes.clone()].iter_mut().zip(region.nodes.start as u32 + 1..)
            {
                let mut kept = footprint.uses.start;
                for index in footprint.uses.clone() {
                    let used = self.uses[index as usize];
                    let value = self.values[used.value as usize];
                    self.uses[kept as usize] = used;
                    kept += u32::from(value.end as usize <= region.nodes.end);
                    live[used.bank.into()] -= i32::from(value.end == end);
                }
                footprint.uses.end = kept;
                live += footprint.born;
            }
        }
        self.first_of_block = self.values.len() as u32;
    }
}
