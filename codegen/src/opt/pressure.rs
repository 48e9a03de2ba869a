//! An estimate of register pressure on generic MIR, which knows no banks.
//!
//! Instructions are numbered from one in the loops' order, and each value is taken to live over one interval of those
//! places. A value that a loop uses but does not define lives until that loop ends.

use comber_mir::analysis::Loops;
use comber_mir::{Block, Def, Function, Table, Type, VReg};

use super::speculation::words;

/// A condition may be a mask of 64 lanes.
const CONDITION_WEIGHT: i64 = 2;
/// Only so many of the loops around a use make its value live longer.
const MAX_LOOPS_OUTLIVED: usize = 32;

/// How many registers a value holds.
pub(super) fn weight(ty: Type) -> i64 {
    if ty == Type::I1 { CONDITION_WEIGHT } else { words(ty).into() }
}

/// The most registers that are live at once in each block.
pub(super) fn block_pressures(func: &Function, loops: &Loops) -> Table<Block, i64> {
    let numbering = Numbering::new(func, loops);
    let mut changes = vec![0; numbering.count as usize + 1];
    for reg in func.vregs() {
        let life = numbering.lives[reg];
        if life.start < life.end && !is_constant(func, reg) {
            let weight = weight(func.ty(reg));
            changes[life.start as usize] += weight;
            changes[life.end as usize] -= weight;
        }
    }
    let mut pressures = func.block_table(0);
    // Parameters start at place zero.
    let mut live = changes[0];
    for &block in loops.order() {
        let span = numbering.spans[block];
        for change in &changes[span.start as usize..=span.end as usize] {
            live += change;
            pressures[block] = live.max(pressures[block]);
        }
    }
    pressures
}

#[inline]
fn is_constant(func: &Function, reg: VReg) -> bool {
    matches!(func.def(reg), Def::Constant(_))
}

/// The places of the first and the last of some instructions.
#[derive(Clone, Copy, Default)]
struct Interval {
    start: u32,
    end: u32,
}

/// A use that may make a value outlive a loop, or that comes before its definition.
struct DistantUse {
    reg: VReg,
    block: Block,
    /// `None` for a phi's use, which is at the end of the block.
    place: Option<u32>,
}

struct Numbering {
    lives: Table<VReg, Interval>,
    spans: Table<Block, Interval>,
    count: u32,
}

impl Numbering {
    fn new(func: &Function, loops: &Loops) -> Self {
        let mut numbering = Numbering {
            lives: func.vreg_table(Interval::default()),
            spans: func.block_table(Interval::default()),
            count: 0,
        };
        let mut distant_uses = Vec::new();
        for &block in loops.order() {
            numbering.add_block(func, block, &mut distant_uses);
        }
        for distant in distant_uses {
            numbering.extend_life(loops, distant);
        }
        numbering
    }

    fn add_block(&mut self, func: &Function, block: Block, distant_uses: &mut Vec<DistantUse>) {
        let first = self.count + 1;
        for inst in func.insts(block) {
            let data = &func[inst];
            self.count += 1;
            for result in data.results() {
                self.lives[result].start = self.count;
            }
            if data.is_phi() {
                for (reg, pred) in data.uses().zip(data.blocks()) {
                    distant_uses.push(DistantUse { reg, block: pred, place: None });
                }
                continue;
            }
            for reg in data.uses() {
                if self.lives[reg].start >= first {
                    self.lives[reg].end = self.count;
                } else if !is_constant(func, reg) {
                    distant_uses.push(DistantUse { reg, block, place: Some(self.count) });
                }
            }
        }
        self.spans[block] = Interval { start: first, end: self.count };
    }

    fn extend_life(&mut self, loops: &Loops, distant: DistantUse) {
        let life = &mut self.lives[distant.reg];
        let mut end = distant.place.unwrap_or(self.spans[distant.block].end);
        for id in loops.enclosing(distant.block).take(MAX_LOOPS_OUTLIVED) {
            let blocks = loops.blocks(id);
            if life.start >= self.spans[blocks[0]].start {
                break;
            }
            end = self.spans[blocks[blocks.len() - 1]].end;
        }
        life.end = life.end.max(end);
    }
}
