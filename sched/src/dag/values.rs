//! What each node does to register pressure.
//!
//! A *value* is what one word of a virtual register holds between one definition and its last use, within one block.
//! So a register may have many definitions, and each word of a tuple dies by itself. A word that is live
//! through a block that neither reads nor writes it has no value there, and only adds to the block's entry pressure.

use std::ops::Range;

use comber_mir::RegFlags;
use petgraph::graph::NodeIndex;

use super::Region;
use super::live_out::LiveOut;
use super::words::{NONE, Words};
use crate::Pressure;

/// The `end` of a value that nothing reads.
const UNREAD: u32 = 0;
/// The `end` of a value that is live out of its block.
const LIVE_OUT: u32 = u32::MAX;

// What there is room for at first, for each node.
const USUAL_VALUES: usize = 2;
const USUAL_USES: usize = 3;

#[derive(Clone, Copy)]
struct Value {
    word: u32,
    /// The node that defines it, or [`NONE`] if it is live into the block.
    def: u32,
    /// One more than the last node that reads it, in source order.
    end: u32,
    bank: u8,
}

/// A read of a value that dies in the reader's region.
#[derive(Clone, Copy)]
pub(crate) struct Use {
    pub value: u32,
    pub bank: u8,
}

/// What one node does to register pressure.
#[derive(Clone, Default)]
pub(crate) struct Footprint {
    uses: Range<u32>,
    /// The registers that it writes.
    pub written: Pressure,
    /// The registers that it writes and that are read later.
    pub born: Pressure,
    /// The registers that it writes and that cannot be the registers of its operands.
    pub early: Pressure,
}

#[derive(Default)]
pub(crate) struct Values {
    values: Vec<Value>,
    uses: Vec<Use>,
    /// Indexed by node; empty once registers are allocated.
    footprints: Vec<Footprint>,
    /// The index of the open block's first value.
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

    /// The values that a node reads and that die in its region, each once.
    #[inline]
    pub fn uses(&self, node: NodeIndex) -> &[Use] {
        let uses = &self.footprint(node).uses;
        &self.uses[uses.start as usize..uses.end as usize]
    }

    /// The node that defines a value, unless that comes from another block or from a phi.
    #[inline]
    pub fn def(&self, value: u32) -> Option<NodeIndex> {
        let def = self.values[value as usize].def;
        if def == NONE { None } else { Some(def.into()) }
    }
}

/// Building.
impl Values {
    pub(super) fn reserve(&mut self, nodes: usize) {
        self.values.reserve(USUAL_VALUES * nodes);
        self.uses.reserve(USUAL_USES * nodes);
        self.footprints.reserve(nodes);
    }

    #[inline]
    pub(super) fn add_node(&mut self) {
        let start = self.uses.len() as u32;
        self.footprints.push(Footprint { uses: start..start, ..Footprint::default() });
    }

    #[inline]
    fn add_value(&mut self, words: &mut Words, word: u32, def: u32) {
        words[word].value = self.values.len() as u32;
        self.values.push(Value { word, def, end: UNREAD, bank: words[word].bank });
    }

    /// Notes that the last node reads a word.
    #[inline]
    pub(super) fn read(&mut self, words: &mut Words, word: u32) {
        let is_live_in = words[word].value == NONE || words[word].value < self.first_of_block;
        if is_live_in {
            self.add_value(words, word, NONE);
        }
        let node = self.footprints.len() as u32 - 1;
        let index = words[word].value;
        let value = &mut self.values[index as usize];
        let is_known_to_node = value.def == node || value.end == node + 1;
        if !is_known_to_node {
            value.end = node + 1;
            self.uses.push(Use { value: index, bank: value.bank });
            self.footprints[node as usize].uses.end += 1;
        }
    }

    /// Notes that the last node writes a word, through an operand with these flags.
    #[inline]
    pub(super) fn write(&mut self, words: &mut Words, word: u32, flags: RegFlags) {
        let node = self.footprints.len() - 1;
        self.add_value(words, word, node as u32);
        let bank = usize::from(words[word].bank);
        self.footprints[node].written[bank] += 1;
        if flags.contains(RegFlags::EARLY_CLOBBER) {
            self.footprints[node].early[bank] += 1;
        }
    }

    /// The node takes no register for a result that nothing reads. Returns how many it still writes.
    pub(super) fn drop_dead_results(&mut self, node: NodeIndex) -> i32 {
        let footprint = &mut self.footprints[node.index()];
        footprint.written = footprint.born;
        footprint.born.total()
    }

    /// Ends a block, and sets each region's entry pressure.
    pub(super) fn finish_block(&mut self, regions: &mut [Region], words: &Words, live_out: &LiveOut) {
        let mut live = self.count_births(words, live_out);
        for region in regions {
            region.entry = live;
            for node in region.nodes.clone() {
                live -= self.killed_in_source_order(node);
                live += self.footprints[node].born;
                self.drop_uses_that_outlive(region, node);
            }
        }
        self.first_of_block = self.values.len() as u32;
    }

    /// Counts each live value of the block where it is born. Returns the registers that are live into the block.
    fn count_births(&mut self, words: &Words, live_out: &LiveOut) -> Pressure {
        let mut passing_through = live_out.pressure();
        let mut read_from_outside = Pressure::ZERO;
        for index in self.first_of_block..self.values.len() as u32 {
            let value = &mut self.values[index as usize];
            let bank = usize::from(value.bank);
            let word = &words[value.word];
            if word.value == index && live_out.contains(word) {
                value.end = LIVE_OUT;
                passing_through[bank] -= 1;
            }
            if value.end == UNREAD {
                continue;
            }
            if value.def == NONE {
                read_from_outside[bank] += 1;
            } else {
                self.footprints[value.def as usize].born[bank] += 1;
            }
        }
        passing_through + read_from_outside
    }

    fn killed_in_source_order(&self, node: usize) -> Pressure {
        let mut killed = Pressure::ZERO;
        for used in self.uses(NodeIndex::new(node)) {
            let is_last_use = self.values[used.value as usize].end as usize == node + 1;
            killed += Pressure::one_if(is_last_use, used.bank);
        }
        killed
    }

    /// No order of a region frees a value that is read after it, so its uses there do not count.
    fn drop_uses_that_outlive(&mut self, region: &Region, node: usize) {
        let uses = &mut self.footprints[node].uses;
        let mut kept = uses.start;
        for index in uses.clone() {
            let used = self.uses[index as usize];
            if self.values[used.value as usize].end as usize <= region.nodes.end {
                self.uses[kept as usize] = used;
                kept += 1;
            }
        }
        uses.end = kept;
    }
}
