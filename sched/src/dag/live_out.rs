//! Follows which words are live out of the current block, as the walk goes from one block to the next.
//!
//! A set is kept as a count on each word, and a step costs as much as the two blocks' sets differ. So a value that
//! merely passes through a block adds to that block's pressure, but to no table.
//!
//! Blocks with many live values may alternate with blocks that have few, such as early exits, or those that only the
//! wave runs. So there are two *views*, and each bank moves the one that is nearer in size to where it goes.

use comber_mir::analysis::Liveness;
use comber_mir::{Block, Function, LaneMask, Table, VReg};

use super::words::{NONE, UNITS_PER_WORD, Word, Words};
use crate::Pressure;

pub(super) const VIEWS: usize = 2;

/// The lanes of a register's first word.
const WORD_LANES: LaneMask = 0b11;

#[derive(Default)]
struct View {
    /// For each bank, the block whose set it has.
    blocks: [Option<Block>; Pressure::BANKS],
    lanes: Table<VReg, LaneMask>,
    /// A word with several live names counts once.
    pressure: Pressure,
}

#[derive(Default)]
pub(super) struct LiveOut {
    views: [View; VIEWS],
    /// For each bank, the view that has the current block's set.
    current: [usize; Pressure::BANKS],
}

impl LiveOut {
    /// The registers that are live out of the current block.
    pub fn pressure(&self) -> Pressure {
        let mut pressure = Pressure::ZERO;
        for (bank, &view) in self.current.iter().enumerate() {
            pressure[bank] = self.views[view].pressure[bank];
        }
        pressure
    }

    /// Whether a word is live out of the current block, under any of its names.
    #[inline]
    pub fn contains(&self, word: &Word) -> bool {
        let bank = usize::from(word.bank).min(Pressure::BANKS - 1);
        word.live_names[self.current[bank]] > 0
    }

    /// Makes the set that of `block`.
    pub fn move_to(&mut self, block: Block, liveness: &Liveness, func: &Function, words: &mut Words) {
        for bank in 0..liveness.bank_count().min(Pressure::BANKS) {
            let size = liveness.pressure_out(block, bank);
            let size_of = |view: usize| self.views[view].blocks[bank].map_or(0, |at| liveness.pressure_out(at, bank));
            let nearest = (0..VIEWS).min_by_key(|&view| size_of(view).abs_diff(size)).expect("there are views");
            self.current[bank] = nearest;

            // As in `Pressure`, the banks beyond those that are told apart count as the last.
            let end = if bank == Pressure::BANKS - 1 { liveness.bank_count() } else { bank + 1 };
            let previous = self.views[nearest].blocks[bank].replace(block);
            for machine_bank in bank..end {
                liveness.changes_out(machine_bank, previous, block, |reg, lanes| {
                    self.set_lanes(nearest, reg, lanes, func, words);
                });
            }
        }
    }

    /// Makes a register dead, so that its words can get other originals. Returns its lanes in each view.
    pub fn withdraw(&mut self, reg: VReg, func: &Function, words: &mut Words) -> [LaneMask; VIEWS] {
        let lanes = self.views.each_ref().map(|view| view.lanes[reg]);
        self.reinstate(reg, [0; VIEWS], func, words);
        lanes
    }

    /// Gives a register the lanes that [`Self::withdraw`] returned.
    pub fn reinstate(&mut self, reg: VReg, lanes: [LaneMask; VIEWS], func: &Function, words: &mut Words) {
        for (view, lanes) in lanes.into_iter().enumerate() {
            if lanes != self.views[view].lanes[reg] {
                self.set_lanes(view, reg, lanes, func, words);
            }
        }
    }

    fn set_lanes(&mut self, index: usize, reg: VReg, lanes: LaneMask, func: &Function, words: &mut Words) {
        let view = &mut self.views[index];
        let old_lanes = std::mem::replace(&mut view.lanes[reg], lanes);
        for (word, position) in words.of_vreg(func, reg).zip(0..) {
            let own_lanes = WORD_LANES << (UNITS_PER_WORD * position);
            let was_live = old_lanes & own_lanes != 0;
            let is_live = lanes & own_lanes != 0;
            let original = words[word].original;
            if was_live == is_live || original == NONE {
                continue;
            }
            let bank = words[original].bank;
            let names = &mut words[original].live_names[index];
            if is_live {
                view.pressure += Pressure::one_if(*names == 0, bank);
                *names += 1;
            } else {
                *names -= 1;
                view.pressure -= Pressure::one_if(*names == 0, bank);
            }
        }
    }
}
