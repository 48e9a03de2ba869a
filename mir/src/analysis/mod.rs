//! Facts derived from a function. None follows later changes to it.

mod dominators;
mod live_regs;
mod live_sets;
mod liveness;
mod loops;
mod shared_sets;

pub use dominators::{DomTree, reverse_postorder};
pub use live_regs::{LiveRegs, UnitSet};
pub use live_sets::{LiveEvent, LiveSets};
pub use liveness::Liveness;
pub use loops::{Loop, LoopData, Loops};
pub use shared_sets::{Change, Members, Set, SharedSets};

use smallvec::{SmallVec, smallvec};

use crate::{Block, Function, Inst, Lists, ListsIn, Scratch, Table, TableIn, VReg};

/// The analyses of a graph with up to this many blocks allocate nothing besides themselves.
const FEW_BLOCKS: usize = 64;

/// A list with about one item for each block.
pub type PerBlock<T> = SmallVec<[T; FEW_BLOCKS]>;

type BlockTable<V> = Table<Block, V, PerBlock<V>>;

fn block_table<V: Clone>(func: &Function, default: V) -> BlockTable<V> {
    Table::over(smallvec![default.clone(); func.block_slots()], default)
}

/// How many operands use each virtual register.
pub fn use_counts(func: &Function) -> Table<VReg, u32> {
    let mut counts = func.vreg_table(0);
    for data in func.unordered_insts() {
        for reg in data.uses() {
            counts[reg] += 1;
        }
    }
    counts
}

/// The instructions that use each virtual register, once for each operand, in layout order.
pub fn users(func: &Function) -> Lists<VReg, Inst> {
    let mut pairs = Vec::with_capacity(2 * func.inst_count());
    for inst in func.all_insts() {
        pairs.extend(func[inst].uses().map(|reg| (reg, inst)));
    }
    Lists::group(&pairs)
}

/// As [`use_counts`], in a scratch.
pub fn use_counts_in<'s>(func: &Function, scratch: &'s Scratch) -> TableIn<'s, VReg, u32> {
    let mut counts = scratch.vreg_table(func, 0);
    for data in func.unordered_insts() {
        for reg in data.uses() {
            counts[reg] += 1;
        }
    }
    counts
}

/// As [`users`], in a scratch.
pub fn users_in<'s>(func: &Function, scratch: &'s Scratch) -> ListsIn<'s, VReg, Inst> {
    const USES_PER_INST: usize = 3;
    let mut pairs = scratch.list_for(USES_PER_INST * func.inst_count());
    for &block in func.layout() {
        for (inst, data) in func.entries(block) {
            for reg in data.uses() {
                pairs.push((reg, inst));
            }
        }
    }
    ListsIn::group_in(&pairs, scratch)
}
