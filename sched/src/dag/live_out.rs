//! Follows which words are live out of the current block, as the walk goes from one block to the next.
//!
//! Only the current set is kept, as a count on each word. So a value that merely passes through a block adds to that
//! block's pressure, but to no table.

use comber_mir::analysis::Liveness;
use comber_mir::{Block, Function, LaneMask, Table, VReg};

use super::words::{NONE, UNITS_PER_WORD, Words};
use crate::Pressure;

/// The lanes of a register's first word.
const WORD_LANES: LaneMask = 0b11;

pub(super) struct LiveOut {
    /// The block that the set is of, once there is one.
    block: Option<Block>,
    lanes: Table<VReg, LaneMask>,
    /// The last block that each register was found live out of.
    last_seen: Table<VReg, Option<Block>>,
    pressure: Pressure,
}

impl LiveOut {
    pub fn new() -> Self {
        LiveOut { block: None, lanes: Table::new(0), last_seen: Table::new(None), pressure: Pressure::ZERO }
    }

    /// The registers that the set takes. A word with several live names counts once.
    pub fn pressure(&self) -> Pressure {
        self.pressure
    }

    /// Makes the set that of `block`. Only the registers in which it differs from the last one change anything.
    pub fn move_to(&mut self, block: Block, liveness: &Liveness, func: &Function, words: &mut Words) {
        for &(reg, lanes) in liveness.live_out(block) {
            self.last_seen[reg] = Some(block);
            self.set_lanes(reg, lanes, func, words);
        }
        let Some(previous) = self.block.replace(block) else { return };
        for &(reg, _) in liveness.live_out(previous) {
            if self.last_seen[reg] != Some(block) {
                self.set_lanes(reg, 0, func, words);
            }
        }
    }

    /// Says which lanes of a register are live, and returns those that were.
    #[inline]
    pub fn set_lanes(&mut self, reg: VReg, lanes: LaneMask, func: &Function, words: &mut Words) -> LaneMask {
        let old_lanes = self.lanes[reg];
        if lanes == old_lanes {
            return old_lanes;
        }
        self.lanes[reg] = lanes;
        for (word, index) in words.of_vreg(func, reg).zip(0..) {
            let own_lanes = WORD_LANES << (UNITS_PER_WORD * index);
            let was_live = old_lanes & own_lanes != 0;
            let is_live = lanes & own_lanes != 0;
            let original = words[word].original;
            if was_live == is_live || original == NONE {
                continue;
            }
            let original = &mut words[original];
            if is_live {
                self.pressure += Pressure::one_if(original.live_names == 0, original.bank);
                original.live_names += 1;
            } else {
                original.live_names -= 1;
                self.pressure -= Pressure::one_if(original.live_names == 0, original.bank);
            }
        }
        old_lanes
    }
}
