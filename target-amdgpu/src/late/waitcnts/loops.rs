//! Finds the loops for which it is better to wait once, before they start.
//!
//! A wait inside a loop for a load from before it also waits for the loop's own accesses, on every trip.

use comber_amdgpu_mc::Flags;
use comber_mir::{Block, Flow, Function, Map, PhysReg, Scratch};

use crate::info::gpu::Gpu;
use crate::info::instr::TargetInst;
use crate::info::registers::UNIT_COUNT;
use crate::late::counters::CounterRules;
use crate::late::edit::{reads, writes};

/// Deeper nests are left alone, to keep this linear.
const MAX_DEPTH: u32 = 8;

/// Whether each register unit is in a set.
type Units = [bool; UNIT_COUNT];

/// The registers that loops read. Each loop is looked at once, and only if a load is in flight before it.
pub(super) struct LoopReads<'s> {
    stores_count_as_loads: bool,
    known: Map<'s, Block, Option<&'s Units>>,
    scratch: &'s Scratch,
}

impl<'s> LoopReads<'s> {
    pub fn new(gpu: &Gpu, scratch: &'s Scratch) -> Self {
        let stores_count_as_loads = !CounterRules::of(gpu).counts_stores_apart();
        LoopReads { stores_count_as_loads, known: scratch.map(0), scratch }
    }

    /// If a block leads only to a loop with vector memory accesses: the registers that the loop reads, unless it reads
    /// its own loads and so has to wait anyway.
    pub fn after(&mut self, func: &Function, block: Block) -> Option<&'s Units> {
        let &[header] = func.succs(block) else { return None };
        if let Some(&known) = self.known.get(&block) {
            return known;
        }
        let read = self.of_loop_entered(func, block, header);
        self.known.insert(block, read);
        read
    }

    fn of_loop_entered(&self, func: &Function, from: Block, header: Block) -> Option<&'s Units> {
        let loops = func.loops(Flow::Wave);
        let id = loops.headed_by(header)?;
        let is_only_entry = || func.preds(header).iter().all(|&pred| pred == from || loops.contains(id, pred));
        if loops.contains(id, from) || loops.depth(header) > MAX_DEPTH || !is_only_entry() {
            return None;
        }
        let mut read = [false; UNIT_COUNT];
        let mut loaded = [false; UNIT_COUNT];
        let mut raises_load_counter = false;
        for (_, data) in loops.blocks(id).iter().flat_map(|&block| func.entries(block)) {
            for unit in reads(data).flat_map(PhysReg::range) {
                if loaded[unit] {
                    return None;
                }
                read[unit] = true;
            }
            if !data.is(Flags::VMEM) {
                continue;
            }
            raises_load_counter |= data.is(Flags::LOAD) || (data.is(Flags::STORE) && self.stores_count_as_loads);
            for unit in writes(data).flat_map(PhysReg::range) {
                if read[unit] {
                    return None;
                }
                loaded[unit] = true;
            }
        }
        if raises_load_counter { Some(self.scratch.keep(read)) } else { None }
    }
}
