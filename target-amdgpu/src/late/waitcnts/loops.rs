//! Finds the loops for which it is better to wait once, before they start.
//!
//! A wait inside a loop for a load from before it also waits for the loop's own accesses, on every trip.

use comber_amdgpu_mc::Flags;
use comber_mir::analysis::UnitSet;
use comber_mir::{Block, Flow, Function, Table};

use crate::info::gpu::Gpu;
use crate::info::instr::TargetInst;
use crate::late::counters::CounterRules;
use crate::late::edit::{reads, writes};

/// Deeper nests are left alone, to keep this linear.
const MAX_DEPTH: u32 = 8;

/// For each block that leads only to a loop with vector memory accesses: the registers that the loop reads, unless it
/// reads its own loads and so has to wait anyway.
pub(super) fn reads_after_preheaders(func: &Function, gpu: &Gpu) -> Table<Block, Option<UnitSet>> {
    let mut table = func.block_table(None);
    if func.layout().len() == 1 {
        return table;
    }
    let loops = func.loops(Flow::Wave);
    for &block in func.layout() {
        let &[header] = func.succs(block) else { continue };
        let Some(id) = loops.headed_by(header) else { continue };
        if loops.contains(id, block) {
            continue;
        }
        let is_only_entry = func.preds(header).iter().all(|&pred| pred == block || loops.contains(id, pred));
        if is_only_entry && loops.depth(header) <= MAX_DEPTH {
            table[block] = reads_of_loop(func, gpu, loops.blocks(id));
        }
    }
    table
}

fn reads_of_loop(func: &Function, gpu: &Gpu, blocks: &[Block]) -> Option<UnitSet> {
    let stores_count_as_loads = !CounterRules::of(gpu).counts_stores_apart();
    let mut read = UnitSet::new(gpu);
    let mut loaded = UnitSet::new(gpu);
    let mut raises_load_counter = false;
    for data in blocks.iter().flat_map(|&block| func.insts(block)).map(|inst| &func[inst]) {
        for reg in reads(data) {
            if loaded.overlaps(reg) {
                return None;
            }
            read.insert(reg);
        }
        if data.is(Flags::VMEM) {
            raises_load_counter |= data.is(Flags::LOAD) || (data.is(Flags::STORE) && stores_count_as_loads);
            for reg in writes(data) {
                if read.overlaps(reg) {
                    return None;
                }
                loaded.insert(reg);
            }
        }
    }
    if raises_load_counter { Some(read) } else { None }
}
