//! Liveness of physical registers, unit by unit, along the wave's edges.
//!
//! A write ends a unit's life whichever lanes are active. That is LLVM's view, and is exact for scalar registers.

use std::ops::Range;

use crate::target::Machine;
use crate::{Block, Function, G, InstData, PhysReg, Table};

const WORD: usize = u64::BITS as usize;

/// A set of register units.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct UnitSet(Vec<u64>);

/// The words that hold a run of units, each with the run's bits in it.
#[inline]
fn words(units: Range<usize>) -> impl Iterator<Item = (usize, u64)> {
    (units.start / WORD..units.end.div_ceil(WORD)).map(move |word| {
        let below = units.start.saturating_sub(word * WORD);
        let above = ((word + 1) * WORD).saturating_sub(units.end);
        (word, (u64::MAX << below) & (u64::MAX >> above))
    })
}

impl UnitSet {
    /// An empty set, with room for all the machine's units.
    pub fn new(machine: &dyn Machine) -> Self {
        UnitSet(vec![0; machine.unit_count().div_ceil(WORD)])
    }

    /// The units of a register that the set has room for.
    #[inline]
    fn words_of(&self, reg: PhysReg) -> impl Iterator<Item = (usize, u64)> + use<> {
        words(reg.range().start..reg.range().end.min(WORD * self.0.len()))
    }

    /// Adds the units of a register.
    #[inline]
    pub fn insert(&mut self, reg: PhysReg) {
        for (word, bits) in self.words_of(reg) {
            self.0[word] |= bits;
        }
    }

    /// Takes the units of a register out.
    #[inline]
    pub fn remove(&mut self, reg: PhysReg) {
        for (word, bits) in self.words_of(reg) {
            self.0[word] &= !bits;
        }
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
        if inst.opcode == G::Bundle {
            return;
        }
        for reg in written(inst) {
            self.remove(reg);
        }
        for reg in inst.regs().filter(|used| used.is_read()).filter_map(|used| used.phys()) {
            self.insert(reg);
        }
    }

    /// Adds the units of `other` that `except` lacks. Returns whether any was new.
    fn add_all(&mut self, other: &UnitSet, except: &UnitSet) -> bool {
        let mut has_grown = false;
        for (index, own) in self.0.iter_mut().enumerate() {
            let added = other.0[index] & !except.0[index];
            has_grown |= added & !*own != 0;
            *own |= added;
        }
        has_grown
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
    /// Follows all the machine's units.
    pub fn new(func: &Function, machine: &dyn Machine) -> Self {
        let empty = UnitSet::new(machine);
        let mut live_in = func.block_table(empty.clone());
        let mut live_out = func.block_table(empty.clone());
        let mut defined = func.block_table(empty.clone());
        for &block in func.layout() {
            for inst in func.insts_rev(block) {
                live_in[block].step_back(&func[inst]);
                for reg in written(&func[inst]) {
                    defined[block].insert(reg);
                }
            }
        }
        let mut work = func.layout().to_vec();
        let mut is_queued = func.block_table(true);
        while let Some(block) = work.pop() {
            is_queued[block] = false;
            for &succ in func.succs(block) {
                live_out[block].add_all(&live_in[succ], &empty);
            }
            if !live_in[block].add_all(&live_out[block], &defined[block]) {
                continue;
            }
            for &pred in func.preds(block) {
                if !is_queued[pred] {
                    is_queued[pred] = true;
                    work.push(pred);
                }
            }
        }
        LiveRegs { live_in, live_out }
    }

    /// What is live at the start of a block.
    pub fn live_in(&self, block: Block) -> &UnitSet {
        &self.live_in[block]
    }

    /// What is live at the end of a block.
    pub fn live_out(&self, block: Block) -> &UnitSet {
        &self.live_out[block]
    }
}
