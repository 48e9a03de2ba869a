//! Where each stack object is live, by its markers.
//!
//! An object that has a start marker is live wherever a path leads from one without passing an end marker. Any other
//! object is live everywhere.
//!
//! The markers and the blocks cut the code into *stretches*, which are numbered along the layout. Two objects are live at
//! once only if they are live in the same stretch.

use std::ops::Range;

use comber_mir::{FrameId, Function, G, Lists, Operand};
use smallvec::SmallVec;

/// How many blocks and edges may be visited in any function, for all objects together.
const BASE_VISITS: usize = 1 << 14;
/// How many more may be visited for each stretch that the function has.
const VISITS_PER_STRETCH: usize = 32;

#[derive(Clone, Copy)]
struct Marker {
    /// Its place in [`Lifetimes::blocks`].
    block: usize,
    /// The stretch that follows it.
    stretch: u32,
    is_start: bool,
}

struct BlockOutline {
    stretches: Range<u32>,
    succs: SmallVec<[usize; 2]>,
    /// The last object that was found to be live at the block's start.
    entered_by: Option<FrameId>,
}

/// The markers and the graph as they were when the markers were taken out. The function may change afterwards.
pub(in crate::opt) struct Lifetimes {
    blocks: Vec<BlockOutline>,
    /// Each object's markers, in the order of their stretches.
    markers: Lists<FrameId, Marker>,
    visits_left: usize,
}

impl Lifetimes {
    /// Erases all markers. Returns `None` if they tell nothing.
    pub fn take(func: &mut Function) -> Option<Lifetimes> {
        let is_marker = |opcode| opcode == G::LifetimeStart || opcode == G::LifetimeEnd;
        if !func.may_have(G::LifetimeStart) && !func.may_have(G::LifetimeEnd) {
            return None;
        }
        let mut places = func.block_table(0);
        for (place, &block) in func.layout().iter().enumerate() {
            places[block] = place;
        }
        let mut blocks = Vec::with_capacity(func.layout().len());
        let mut markers = Vec::new();
        let mut has_unknown_object = false;
        let mut stretch = 0;
        for place in 0..func.layout().len() {
            let block = func.layout()[place];
            let first_stretch = stretch;
            let mut cursor = func.cursor(block);
            while let Some(inst) = cursor.next(func) {
                if !is_marker(func[inst].opcode) {
                    continue;
                }
                stretch += 1;
                let is_start = func[inst].opcode == G::LifetimeStart;
                match func[inst].args() {
                    &[Operand::Frame(object)] => markers.push((object, Marker { block: place, stretch, is_start })),
                    _ => has_unknown_object = true,
                }
                func.erase(inst);
            }
            stretch += 1;
            let succs = func.succs(block).iter().map(|&succ| places[succ]).collect();
            blocks.push(BlockOutline { stretches: first_stretch..stretch, succs, entered_by: None });
        }
        if has_unknown_object {
            return None;
        }
        let visits_left = BASE_VISITS + VISITS_PER_STRETCH * stretch as usize;
        Some(Lifetimes { blocks, markers: Lists::group(&markers), visits_left })
    }

    /// The stretches in which an object is live, as disjoint ranges. Each object may be asked for once.
    /// `None` stands for all of them, and is also the answer once the search has taken too long.
    pub(super) fn live_ranges(&mut self, object: FrameId) -> Option<Vec<Range<u32>>> {
        let markers = &self.markers[object];
        let starts = markers.iter().filter(|marker| marker.is_start);
        let mut work: Vec<(usize, u32)> = starts.map(|start| (start.block, start.stretch)).collect();
        if work.is_empty() {
            return None;
        }
        let mut ranges = Vec::new();
        while let Some((block, from)) = work.pop() {
            self.visits_left = self.visits_left.checked_sub(1)?;
            // The next marker ends the life, or is a start that is followed on its own.
            let next_marker = markers.get(markers.partition_point(|marker| marker.stretch <= from));
            if let Some(marker) = next_marker
                && marker.block == block
            {
                ranges.push(from..marker.stretch);
                continue;
            }
            ranges.push(from..self.blocks[block].stretches.end);
            self.visits_left = self.visits_left.checked_sub(self.blocks[block].succs.len())?;
            for succ in self.blocks[block].succs.clone() {
                let outline = &mut self.blocks[succ];
                if outline.entered_by != Some(object) {
                    outline.entered_by = Some(object);
                    work.push((succ, outline.stretches.start));
                }
            }
        }
        Some(ranges)
    }
}
