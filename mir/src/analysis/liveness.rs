//! Which lanes of which virtual registers are live across block boundaries, as a list for each block.
//!
//! Needs a class on every register, but not SSA form. Each bank follows its own graph. A phi uses its values at the end
//! of their predecessors, and its result is not live into its block.
//!
//! The lists take memory for each block and each live register. A pass that must stay linear uses [`LiveSets`] itself.

use super::live_sets::{LiveEvent, LiveSets};
use super::shared_sets::{Members, Set, SharedSets};
use crate::target::Machine;
use crate::{Block, Function, Id, InstData, LaneMask, Lists, RegFlags, RegOperand, Scratch, Table, VReg};

/// The liveness of virtual registers.
pub struct Liveness {
    live_in: Lists<Block, (VReg, LaneMask)>,
    live_out: Lists<Block, (VReg, LaneMask)>,
}

impl Liveness {
    /// Solves it for the whole function.
    pub fn new(func: &Function, machine: &dyn Machine) -> Self {
        let scratch = Scratch::new();
        let regs: Vec<VReg> = func.vregs().collect();
        let mut live_in = Vec::new();
        let mut live_out = Vec::new();
        for (bank, info) in machine.banks().iter().enumerate() {
            // Each register has a word of the sets to itself, in which its lanes are the bits.
            let sets = SharedSets::new(func.vreg_slots() * LaneMask::BITS as usize, u64::count_ones, &scratch);
            let live = LiveSets::solve(func, info.flow, sets, &Scan::events(func, machine, bank), &scratch);
            let list = |block: Block, set: Set, listed: &mut Vec<_>| {
                live.sets.compare(set, Set::EMPTY, |index, lanes, _| {
                    let place = regs.partition_point(|reg| reg.index() < index as usize);
                    listed.push((block, (regs[place], lanes)));
                });
            };
            for &block in func.layout() {
                list(block, live.live_in(block), &mut live_in);
                list(block, live.live_out(block), &mut live_out);
            }
        }
        Liveness { live_in: Lists::group(&live_in), live_out: Lists::group(&live_out) }
    }

    /// Every register with lanes that are live at the start of a block.
    pub fn live_in(&self, block: Block) -> &[(VReg, LaneMask)] {
        &self.live_in[block]
    }

    /// Every register with lanes that are live at the end of a block.
    pub fn live_out(&self, block: Block) -> &[(VReg, LaneMask)] {
        &self.live_out[block]
    }
}

/// Finds what each block does to the registers of one bank.
struct Scan<'s, 'a> {
    func: &'s Function<'a>,
    machine: &'s dyn Machine,
    bank: usize,
    /// The latest block to write each register, and the lanes that it has written so far.
    written: Table<VReg, (Block, LaneMask)>,
    events: Vec<(Block, LiveEvent)>,
}

impl Scan<'_, '_> {
    fn events(func: &Function, machine: &dyn Machine, bank: usize) -> Vec<(Block, LiveEvent)> {
        let mut scan = Scan { func, machine, bank, written: Table::default(), events: Vec::new() };
        for inst in func.all_insts() {
            scan.instruction(&func[inst]);
        }
        scan.events
    }

    fn instruction(&mut self, data: &InstData) {
        let block = data.block();
        if data.is_phi() {
            for (value, pred) in data.incoming().filter(|(value, _)| value.is_read()) {
                if let Some((reg, lanes)) = self.lanes_of(value) {
                    self.record(pred, reg, lanes, LiveEvent::UsedAtEnd);
                }
            }
        } else {
            for operand in data.regs().filter(|operand| operand.is_read()) {
                if let Some((reg, lanes)) = self.lanes_of(operand) {
                    self.record(block, reg, lanes & !self.written_in(block, reg), LiveEvent::Exposed);
                }
            }
        }
        for operand in data.regs().filter(|operand| operand.is_def()) {
            let Some((reg, own)) = self.lanes_of(operand) else { continue };
            let discards_rest = operand.flags.contains(RegFlags::UNDEF);
            let lanes = if discards_rest { LaneMask::MAX } else { own };
            self.written[reg] = (block, lanes | self.written_in(block, reg));
            self.record(block, reg, lanes, LiveEvent::Defined);
        }
    }

    /// The register of an operand and the lanes that it touches, if that is a virtual register of this bank.
    fn lanes_of(&self, operand: RegOperand) -> Option<(VReg, LaneMask)> {
        let reg = operand.vreg()?;
        let class = self.machine.class_info(self.func.class(reg)?);
        if usize::from(class.bank) == self.bank { Some((reg, operand.sub.lanes(class.units))) } else { None }
    }

    fn written_in(&self, block: Block, reg: VReg) -> LaneMask {
        let (writer, lanes) = self.written[reg];
        if writer == block { lanes } else { 0 }
    }

    fn record(&mut self, block: Block, reg: VReg, lanes: LaneMask, event: fn(Members) -> LiveEvent) {
        self.events.push((block, event(Members { index: reg.index() as u32, bits: lanes })));
    }
}
