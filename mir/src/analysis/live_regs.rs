//! Liveness of physical registers, unit by unit, along the wave's edges.
//!
//! A write ends a unit's life whichever lanes are active. That is LLVM's view, and is exact for scalar registers.

use std::ops::Range;

use smallvec::{SmallVec, smallvec};

use crate::target::Machine;
use crate::{Block, Function, G, InstData, PhysReg, Table};

const WORD: usize = u64::BITS as usize;

/// A set of register units.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct UnitSet(SmallVec<[u64; 10]>);

/// The words that hold a run of units, each with the run's bits in it.
#[inline]
fn words(units: Range<usize>) -> impl Iterator<Item = (usize, u64)> {
    (units.start / WORD..units.end.div_ceil(WORD)).map(move |word| {
        let (below, above) = (units.start.saturating_sub(word * WORD), ((word + 1) * WORD).saturating_sub(units.end));
        (word, u64::MAX << below & u64::MAX >> above)
    })
}

impl UnitSet {
    pub fn new(machine: &dyn Machine) -> Self {
        Self::of_first(machine.unit_count())
    }

    fn of_first(units: usize) -> Self {
        UnitSet(smallvec![0; units.div_ceil(WORD)])
    }

    /// The units of a register that the set has room for.
    #[inline]
    fn words_of(&self, reg: PhysReg) -> impl Iterator<Item = (usize, u64)> + use<> {
        words(reg.range().start..reg.range().end.min(WORD * self.0.len()))
    }

    #[inline]
    pub fn insert(&mut self, reg: PhysReg) {
        self.words_of(reg).for_each(|(word, bits)| self.0[word] |= bits);
    }

    #[inline]
    pub fn remove(&mut self, reg: PhysReg) {
        self.words_of(reg).for_each(|(word, bits)| self.0[word] &= !bits);
    }

    /// Whether any unit of `reg` is in the set.
    #[inline]
    pub fn overlaps(&self, reg: PhysReg) -> bool {
        self.words_of(reg).any(|(word, bits)| self.0[word] & bits != 0)
    }

    /// Turns what is live after an instruction into what is live before it.
    #[inline]
    pub fn step_back(&mut self, inst: &InstData) {
        // A bundle's header only repeats the operands of its members.
        if inst.opcode != G::Bundle {
            written(inst).for_each(|reg| self.remove(reg));
            inst.regs().filter(|used| used.is_read()).filter_map(|used| used.phys()).for_each(|reg| self.insert(reg));
        }
    }
}

fn written<'i>(inst: &'i InstData) -> impl Iterator<Item = PhysReg> + 'i {
    inst.regs().filter(|operand| operand.is_def()).filter_map(|def| def.phys())
}

/// The units that are live at the start and at the end of each block.
pub struct LiveRegs {
    live_in: Table<Block, UnitSet>,
    live_out: Table<Block, UnitSet>,
}

impl LiveRegs {
    pub fn new(func: &Function, machine: &dyn Machine) -> Self {
        Self::of_first(func, machine.unit_count())
    }

    /// Follows only so many of the first units.
    pub fn of_first(func: &Function, units: usize) -> Self {
        let empty = || func.block_table(UnitSet::of_first(units));
        let (mut live_in, mut live_out, mut defined) = (empty(), empty(), empty());
        for &block in func.layout() {
            let (live, defined) = (&mut live_in[block], &mut defined[block]);
            for inst in func.insts_rev(block) {
                live.step_back(&func[inst]);
                written(&func[inst]).for_each(|reg| defined.insert(reg));
            }
        }
        let (mut work, mut is_queued) = (func.layout().to_vec(), func.block_table(true));
        while let Some(block) = work.pop() {
            is_queued[block] = false;
            let out = &mut live_out[block].0;
            for &succ in func.succs(block) {
                out.iter_mut().zip(&live_in[succ].0).for_each(|(out, live)| *out |= live);
            }
            let mut has_grown = false;
            for ((live, out), defined) in live_in[block].0.iter_mut().zip(&*out).zip(&defined[block].0) {
                has_grown |= out & !defined & !*live != 0;
                *live |= out & !defined;
            }
            if has_grown {
                work.extend(func.preds(block).iter().filter(|&&pred| !std::mem::replace(&mut is_queued[pred], true)));
            }
        }
        LiveRegs { live_in, live_out }
    }

    pub fn live_in(&self, block: Block) -> &UnitSet {
        &self.live_in[block]
    }

    pub fn live_out(&self, block: Block) -> &UnitSet {
        &self.live_out[block]
    }
}
