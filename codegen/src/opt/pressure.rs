//! An estimate of register pressure on generic MIR, which knows no banks.
//!
//! Each value is taken to live from its definition to its last use in the loops' order, and one that a loop uses but
//! does not define until that loop ends. One walk backwards meets each last use first.

use comber_mir::analysis::Loops;
use comber_mir::{Block, Def, Function, ListsIn, Scratch, TableIn, Type, VReg};

use super::speculation::words;

/// A condition may be a mask of 64 lanes.
const CONDITION_WEIGHT: i64 = 2;
/// Only so many of the loops around a use make its value live longer.
const MAX_LOOPS_OUTLIVED: usize = 32;

/// How many registers a value holds.
#[inline]
pub(super) fn weight(ty: Type) -> i64 {
    if ty == Type::I1 { CONDITION_WEIGHT } else { words(ty).into() }
}

/// What the walk has seen of a value.
#[derive(Clone, Copy, Default)]
struct Usage {
    count: u32,
    /// It is zero for a constant, and for a value that has no use.
    weight: u32,
}

/// What the walk finds, from the last block back to some place in the loops' order.
pub(super) struct Pressures<'s> {
    /// The most registers that are live at once in each block.
    pub peaks: TableIn<'s, Block, i64>,
    usages: TableIn<'s, VReg, Usage>,
}

impl<'s> Pressures<'s> {
    /// Leaves out the blocks before `first_place`, which bear on no pressure after it.
    pub fn new(func: &Function, loops: &Loops, first_place: u32, scratch: &'s Scratch) -> Self {
        let phi_uses = phi_uses(func, scratch);
        let mut walk = Walk {
            func,
            loops,
            usages: scratch.vreg_table(func, Usage::default()),
            outliving: scratch.slice_of(0, loops.order().len() + 1),
            live: 0,
            peak: 0,
        };
        let mut peaks = scratch.block_table(func, 0);
        for &block in loops.order()[first_place as usize..].iter().rev() {
            peaks[block] = walk.peak_of(block, &phi_uses[block]);
        }
        let mut outliving = 0;
        for (&block, &change) in loops.order().iter().zip(walk.outliving.iter()) {
            outliving += change;
            peaks[block] += outliving;
        }
        Pressures { peaks, usages: walk.usages }
    }

    /// How many operands use a value in the blocks that were walked.
    pub fn use_count(&self, value: VReg) -> u32 {
        self.usages[value].count
    }
}

/// The values that phis use at the end of each block.
fn phi_uses<'s>(func: &Function, scratch: &'s Scratch) -> ListsIn<'s, Block, VReg> {
    let mut pairs = scratch.list_for(func.inst_count());
    for &block in func.layout() {
        for (_, phi) in func.entries(block).take_while(|(_, data)| data.is_phi()) {
            for (value, pred) in phi.incoming() {
                if let Some(value) = value.vreg() {
                    pairs.push((pred, value));
                }
            }
        }
    }
    ListsIn::group_in(&pairs, scratch)
}

struct Walk<'w, 's, 'a> {
    func: &'w Function<'a>,
    loops: &'w Loops,
    usages: TableIn<'s, VReg, Usage>,
    /// By place in the loops' order: the change in the registers that are past their last use, but that a loop keeps.
    outliving: &'s mut [i64],
    /// The registers whose last use has been passed, and whose definition has not.
    live: i64,
    /// The highest pressure in the part of the block that has been passed.
    peak: i64,
}

impl Walk<'_, '_, '_> {
    fn peak_of(&mut self, block: Block, phi_uses: &[VReg]) -> i64 {
        let func = self.func;
        let is_in_loop = self.loops.innermost(block).is_some();
        self.peak = self.live;
        for &value in phi_uses {
            self.add_use(value, block, is_in_loop);
        }
        for (_, data) in func.entries_rev(block) {
            self.peak = self.peak.max(self.live);
            for result in data.results() {
                self.live -= i64::from(self.usages[result].weight);
            }
            if data.is_phi() {
                continue;
            }
            for value in data.uses() {
                self.add_use(value, block, is_in_loop);
            }
        }
        self.peak
    }

    #[inline(always)]
    fn add_use(&mut self, value: VReg, block: Block, is_in_loop: bool) {
        let usage = &mut self.usages[value];
        usage.count += 1;
        if usage.count > 1 {
            return;
        }
        let def = self.func.def(value);
        if let Def::Constant(_) = def {
            return;
        }
        let weight = weight(self.func.ty(value));
        usage.weight = weight as u32;
        self.live += weight;
        if is_in_loop {
            let home = if let Def::Inst(inst) = def { Some(self.func[inst].block()) } else { None };
            if home != Some(block) {
                self.outlive_loops(home, block, weight);
            }
        }
    }

    /// Keeps a value that is last used in `block` until the end of the loops that do not hold its `home`.
    #[inline(never)]
    fn outlive_loops(&mut self, home: Option<Block>, block: Block, weight: i64) {
        let loops = self.loops;
        let around = loops.enclosing(block).take(MAX_LOOPS_OUTLIVED);
        let outlived = around.take_while(|&id| home.is_none_or(|home| !loops.contains(id, home)));
        if let Some(outermost) = outlived.last() {
            self.peak += weight;
            self.outliving[loops.place(block) as usize + 1] += weight;
            self.outliving[loops[outermost].span.end as usize] -= weight;
        }
    }
}
