//! What each node does to register pressure.
//!
//! The builder's walk leaves a [`Trace`] of the words that each node reads and writes. Once liveness is known, one walk
//! backwards through each block turns that into *values*: what one word holds up to its last use, within the region of
//! that use. So a register may have many definitions, and each word of a tuple dies by itself. No order of a region
//! frees a word that is read after it, so such a word has no value there.

use std::ops::Range;

use comber_mir::{Block, List, Scratch};
use petgraph::graph::NodeIndex;

use super::crossings::LiveWords;
use super::words::Word;
use super::{Dag, Region};
use crate::pressure::Bank;
use crate::{Pressure, Timing};

/// The words that there is room for at first in a trace, for each node.
const USUAL_READS: usize = 4;

#[derive(Clone, Copy)]
pub(crate) struct Value {
    /// The node that defines it, or the end of all nodes if none of its block does.
    pub def: NodeIndex,
    /// How many nodes read it.
    pub users: u32,
    /// The exclusive or of their indices, which names the last one that is left.
    pub checksum: u32,
}

/// A read of a value.
#[derive(Clone, Copy)]
pub(crate) struct Use {
    pub value: u32,
    pub bank: Bank,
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

impl Footprint {
    /// By how much the pressure is higher while the node runs, if it is the last to read `killed`.
    #[inline(always)]
    pub fn rise(&self, killed: Pressure) -> Pressure {
        (self.written - killed).max(self.early)
    }
}

#[derive(Default)]
pub(crate) struct Values {
    /// Those of each region are together.
    pub all: Vec<Value>,
    uses: Vec<Use>,
    /// Indexed by node; empty once registers are allocated.
    footprints: Vec<Footprint>,
}

impl Values {
    pub(super) fn clear(&mut self) {
        self.all.clear();
        self.uses.clear();
        self.footprints.clear();
    }

    pub fn are_tracked(&self) -> bool {
        !self.footprints.is_empty()
    }

    #[inline(always)]
    pub fn footprint(&self, node: NodeIndex) -> &Footprint {
        &self.footprints[node.index()]
    }

    /// The values that a node reads, each once.
    #[inline(always)]
    pub fn uses(&self, footprint: &Footprint) -> &[Use] {
        &self.uses[footprint.uses.start as usize..footprint.uses.end as usize]
    }
}

/// A word that a node writes.
#[derive(Clone, Copy)]
struct Write {
    word: u32,
    is_early: bool,
}

/// Where a node's part of a [`Trace`] starts.
#[derive(Clone, Copy)]
struct Start {
    reads: u32,
    writes: u32,
}

/// The words of virtual registers that the nodes read and write, in source order.
pub(super) struct Trace<'s> {
    starts: List<'s, Start>,
    reads: List<'s, u32>,
    writes: List<'s, Write>,
}

impl<'s> Trace<'s> {
    pub fn new(nodes: usize, scratch: &'s Scratch) -> Self {
        Trace {
            starts: scratch.list_for(nodes + 1),
            reads: scratch.list_for(USUAL_READS * nodes),
            writes: scratch.list_for(USUAL_READS * nodes),
        }
    }

    #[inline]
    pub fn start_node(&mut self) {
        self.starts.push(Start { reads: self.reads.len() as u32, writes: self.writes.len() as u32 });
    }

    #[inline]
    pub fn read(&mut self, word: u32) {
        self.reads.push(word);
    }

    #[inline]
    pub fn write(&mut self, word: u32, is_early: bool) {
        self.writes.push(Write { word, is_early });
    }

    /// Gives the graph its values, and the regions their pressures in source order.
    pub fn finish(
        mut self,
        dag: &mut Dag,
        regions: &mut [Region],
        words: &[Word],
        live: &LiveWords,
        scratch: &Scratch,
    ) {
        self.start_node();
        dag.values.all.reserve(self.reads.len());
        dag.values.uses.reserve(self.reads.len());
        dag.values.footprints.resize(dag.len(), Footprint::default());
        let futures = scratch.slice_of(Future { node_end: 0, value: DEAD }, words.len());
        for regions in regions.chunk_by_mut(|left, right| left.block == right.block) {
            let block = regions[0].block;
            let block_start = regions[0].nodes.start as u32;
            let mut walk = Walk { trace: &self, words, futures, live, block, block_start };
            let mut pressure = live.pressure_out(block);
            for region in regions.iter_mut().rev() {
                walk.step_back_over(region, dag, pressure);
                pressure = region.entry;
            }
        }
    }
}

/// The `value` of a word that nothing reads before it is written again.
const DEAD: u32 = u32::MAX;
/// The `value` of a word that is read after the region at hand.
const OUTLIVES: u32 = u32::MAX - 1;

/// What follows the current point for one word.
#[derive(Clone, Copy)]
struct Future {
    /// One more than the nearest node that reads or writes it. A node of an earlier block says nothing.
    node_end: u32,
    value: u32,
}

/// The walk backwards through one block.
struct Walk<'w> {
    trace: &'w Trace<'w>,
    words: &'w [Word],
    futures: &'w mut [Future],
    live: &'w LiveWords<'w>,
    block: Block,
    /// The index of the block's first node.
    block_start: u32,
}

impl Walk<'_> {
    /// `pressure` is that at the region's end.
    fn step_back_over(&mut self, region: &mut Region, dag: &mut Dag, mut pressure: Pressure) {
        let first_value = dag.values.all.len();
        let region_end = region.nodes.end as u32;
        let mut peak = Pressure::ZERO;
        let mut written = Pressure::ZERO;
        let mut end = self.trace.starts[region.nodes.end];
        for index in region.nodes.clone().rev() {
            let node = NodeIndex::new(index);
            let start = self.trace.starts[index];
            let mut footprint = Footprint::default();
            for &write in &self.trace.writes[start.writes as usize..end.writes as usize] {
                self.write(node, write, &mut footprint, &mut dag.values);
            }
            footprint.uses.start = dag.values.uses.len() as u32;
            let mut killed = Pressure::ZERO;
            for &word in &self.trace.reads[start.reads as usize..end.reads as usize] {
                self.read(node, word, region_end, &mut killed, &mut dag.values);
            }
            footprint.uses.end = dag.values.uses.len() as u32;
            if dag[node].is_constant {
                discount_constant(dag, node, &mut footprint);
            }

            pressure += killed - footprint.born;
            peak = peak.max(pressure + footprint.rise(killed));
            written += footprint.written;
            dag.values.footprints[index] = footprint;
            end = start;
        }
        region.entry = pressure;
        region.pressure = peak;
        region.ceiling = pressure + written;
        region.values = first_value..dag.values.all.len();
    }

    /// Moves a word's future back to a node. Returns that future, what it was before, and the word's bank.
    #[inline(always)]
    fn step_to(&mut self, node: NodeIndex, index: u32) -> (&mut Future, Future, Bank) {
        let word = &self.words[index as usize];
        let future = &mut self.futures[index as usize];
        if future.node_end <= self.block_start {
            future.value = if self.live.is_live_out(word, self.block) { OUTLIVES } else { DEAD };
        }
        let old = *future;
        future.node_end = node.index() as u32 + 1;
        (future, old, word.bank)
    }

    #[inline(always)]
    fn write(&mut self, node: NodeIndex, write: Write, footprint: &mut Footprint, values: &mut Values) {
        let (future, old, bank) = self.step_to(node, write.word);
        future.value = DEAD;
        footprint.written += Pressure::one(bank);
        if write.is_early {
            footprint.early += Pressure::one(bank);
        }
        if old.value != DEAD {
            footprint.born += Pressure::one(bank);
        }
        if let Some(value) = values.all.get_mut(old.value as usize) {
            value.def = node;
        }
    }

    #[inline(always)]
    fn read(&mut self, node: NodeIndex, word: u32, region_end: u32, killed: &mut Pressure, values: &mut Values) {
        let (future, old, bank) = self.step_to(node, word);
        let checksum = node.index() as u32;
        if old.value == DEAD {
            future.value = values.all.len() as u32;
            values.all.push(Value { def: NodeIndex::end(), users: 1, checksum });
            *killed += Pressure::one(bank);
        } else if old.value == OUTLIVES || old.node_end > region_end {
            future.value = OUTLIVES;
            return;
        } else if old.node_end == future.node_end {
            return;
        } else {
            let value = &mut values.all[old.value as usize];
            value.users += 1;
            value.checksum ^= checksum;
        }
        values.uses.push(Use { value: future.value, bank });
    }
}

/// Allocation loads only those words of a constant that are read, so one with none is as free as a rename.
#[inline(always)]
fn discount_constant(dag: &mut Dag, node: NodeIndex, footprint: &mut Footprint) {
    footprint.written = footprint.born;
    if footprint.born == Pressure::ZERO {
        let node = &mut dag.graph[node];
        node.is_rename = true;
        node.timing = Timing::default();
    }
}
