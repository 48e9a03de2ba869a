//! Which lanes of which virtual registers are live across block boundaries.
//!
//! Needs a class on every register, but not SSA form. Each bank follows its own graph. A phi uses its values at the end
//! of their predecessors, and its result is not live into its block.

use super::live_sets::{LiveEvent, LiveSets};
use super::shared_sets::{Members, Set, SharedSets};
use crate::target::Machine;
use crate::{Block, Function, InstData, LaneMask, Properties, RegFlags, RegOperand, Table, VReg};

/// The liveness of virtual registers. Only listing a set takes time that grows with its size.
pub struct Liveness {
    banks: Vec<BankLiveness>,
    homes: Table<VReg, Option<Home>>,
}

struct BankLiveness {
    live: LiveSets,
    /// The registers that cross a boundary, in the order of their bits.
    regs: Vec<VReg>,
}

/// Where a register's lanes are among the bits of its bank's sets. They start at an even bit, and lie in one word.
#[derive(Clone, Copy)]
struct Home {
    bank: u8,
    units: u8,
    first_bit: u32,
}

impl Home {
    fn word(self) -> u32 {
        self.first_bit / u64::BITS
    }

    fn all_lanes(self) -> LaneMask {
        LaneMask::MAX >> (LaneMask::BITS - u32::from(self.units))
    }

    fn members(self, lanes: LaneMask) -> Members {
        Members { index: self.word(), bits: (lanes & self.all_lanes()) << (self.first_bit % u64::BITS) }
    }

    fn lanes_in(self, bits: u64) -> LaneMask {
        (bits >> (self.first_bit % u64::BITS)) & self.all_lanes()
    }
}

/// How many registers of two units have a live one.
fn count_registers(bits: u64) -> u32 {
    const LOW_UNITS: u64 = 0x5555_5555_5555_5555;
    ((bits | (bits >> 1)) & LOW_UNITS).count_ones()
}

impl Liveness {
    /// Solves it for the whole function.
    pub fn new(func: &Function, machine: &dyn Machine) -> Self {
        let mut scan = Scan::new(func, machine);
        for &block in func.layout() {
            for inst in func.insts(block) {
                scan.instruction(block, &func[inst]);
            }
        }
        scan.add_definitions();
        let Scan { banks, homes, .. } = scan;
        let solved = banks.into_iter().zip(machine.banks()).map(|(bank, info)| {
            let sets = SharedSets::new(bank.bits as usize, count_registers);
            BankLiveness { live: LiveSets::solve(func, info.flow, sets, &bank.events), regs: bank.regs }
        });
        Liveness { banks: solved.collect(), homes }
    }

    /// How many banks the target has.
    pub fn bank_count(&self) -> usize {
        self.banks.len()
    }

    /// How many registers of a bank are live, wholly or in half, at the end of a block.
    pub fn pressure_out(&self, block: Block, bank: usize) -> u32 {
        let live = &self.banks[bank].live;
        live.sets.weight(live.live_out(block))
    }

    /// Every register with lanes that are live at the start of a block.
    pub fn live_in(&self, block: Block) -> Vec<(VReg, LaneMask)> {
        self.list(|live| live.live_in(block))
    }

    /// Every register with lanes that are live at the end of a block.
    pub fn live_out(&self, block: Block) -> Vec<(VReg, LaneMask)> {
        self.list(|live| live.live_out(block))
    }

    /// Visits the registers of a bank that have other lanes live at the end of `block` than of `previous`, with those
    /// of `block`. Without a previous block, those are all the live ones.
    pub fn changes_out(&self, bank: usize, previous: Option<Block>, block: Block, visit: impl FnMut(VReg, LaneMask)) {
        let bank = &self.banks[bank];
        let old = previous.map_or(Set::EMPTY, |previous| bank.live.live_out(previous));
        self.changes(bank, old, bank.live.live_out(block), visit);
    }

    fn list(&self, set_of: impl Fn(&LiveSets) -> Set) -> Vec<(VReg, LaneMask)> {
        let mut listed = Vec::new();
        for bank in &self.banks {
            self.changes(bank, Set::EMPTY, set_of(&bank.live), |reg, lanes| listed.push((reg, lanes)));
        }
        listed
    }

    fn changes(&self, bank: &BankLiveness, old: Set, new: Set, mut visit: impl FnMut(VReg, LaneMask)) {
        let home_of = |reg: VReg| self.homes[reg].expect("a register that crosses a boundary has a home");
        bank.live.sets.compare(old, new, |index, old_bits, new_bits| {
            let first = bank.regs.partition_point(|&reg| home_of(reg).word() < index);
            for &reg in bank.regs[first..].iter().take_while(|&&reg| home_of(reg).word() == index) {
                let home = home_of(reg);
                if home.lanes_in(old_bits ^ new_bits) != 0 {
                    visit(reg, home.lanes_in(new_bits));
                }
            }
        });
    }
}

#[derive(Clone, Default)]
struct BankEvents {
    events: Vec<(Block, LiveEvent)>,
    regs: Vec<VReg>,
    /// How many bits those registers take.
    bits: u32,
}

/// Lanes of a register that a block writes.
#[derive(Clone, Copy, Default)]
struct Written {
    block: Block,
    lanes: LaneMask,
}

/// Finds the registers that cross a boundary, and what each block does to them.
struct Scan<'s, 'a> {
    func: &'s Function<'a>,
    machine: &'s dyn Machine,
    is_ssa: bool,
    banks: Vec<BankEvents>,
    homes: Table<VReg, Option<Home>>,
    /// What the latest block to write each register has written so far.
    written: Table<VReg, Written>,
    /// Outside SSA form: every write.
    writes: Vec<(VReg, Written)>,
}

impl<'s, 'a> Scan<'s, 'a> {
    fn new(func: &'s Function<'a>, machine: &'s dyn Machine) -> Self {
        Scan {
            func,
            machine,
            is_ssa: func.properties.contains(Properties::SSA),
            banks: vec![BankEvents::default(); machine.banks().len()],
            homes: func.vreg_table(None),
            written: func.vreg_table(Written::default()),
            writes: Vec::new(),
        }
    }

    /// The lanes that an operand touches. A register without a class has none.
    fn lanes_of(&self, reg: VReg, operand: RegOperand) -> LaneMask {
        self.func.class(reg).map_or(0, |class| operand.sub.lanes(self.machine.class_info(class).units))
    }

    fn instruction(&mut self, block: Block, data: &InstData) {
        if data.is_phi() {
            for (value, pred) in data.incoming() {
                if let Some(reg) = value.vreg()
                    && value.is_read()
                {
                    self.record(pred, reg, self.lanes_of(reg, value), LiveEvent::UsedAtEnd);
                }
            }
        } else {
            for operand in data.regs().filter(|operand| operand.is_read()) {
                self.read(block, operand);
            }
        }
        for operand in data.regs().filter(|operand| operand.is_def()) {
            self.write(block, operand);
        }
    }

    fn read(&mut self, block: Block, operand: RegOperand) {
        let Some(reg) = operand.vreg() else { return };
        let unwritten = !self.written_in(block, reg);
        if unwritten != 0 {
            self.record(block, reg, self.lanes_of(reg, operand) & unwritten, LiveEvent::Exposed);
        }
    }

    fn write(&mut self, block: Block, operand: RegOperand) {
        let Some(reg) = operand.vreg() else { return };
        if self.is_ssa {
            self.written[reg] = Written { block, lanes: LaneMask::MAX };
            return;
        }
        let discards_rest = operand.flags.contains(RegFlags::UNDEF);
        let lanes = if discards_rest { LaneMask::MAX } else { self.lanes_of(reg, operand) };
        self.written[reg] = Written { block, lanes: lanes | self.written_in(block, reg) };
        self.writes.push((reg, Written { block, lanes }));
    }

    fn written_in(&self, block: Block, reg: VReg) -> LaneMask {
        let written = self.written[reg];
        if written.block == block { written.lanes } else { 0 }
    }

    fn record(&mut self, block: Block, reg: VReg, lanes: LaneMask, event: fn(Members) -> LiveEvent) {
        if lanes != 0 {
            let home = self.home(reg);
            self.banks[usize::from(home.bank)].events.push((block, event(home.members(lanes))));
        }
    }

    fn home(&mut self, reg: VReg) -> Home {
        if let Some(home) = self.homes[reg] {
            return home;
        }
        let class = self.machine.class_info(self.func.class(reg).expect("a register with lanes has a class"));
        let bank = &mut self.banks[usize::from(class.bank)];
        let width = u32::from(class.units).next_multiple_of(2);
        if bank.bits % u64::BITS + width > u64::BITS {
            bank.bits = bank.bits.next_multiple_of(u64::BITS);
        }
        let home = Home { bank: class.bank, units: class.units, first_bit: bank.bits };
        bank.bits += width;
        bank.regs.push(reg);
        self.homes[reg] = Some(home);
        home
    }

    /// Records the writes of the registers that turned out to cross a boundary.
    fn add_definitions(&mut self) {
        let mut writes = std::mem::take(&mut self.writes);
        if self.is_ssa {
            let crossing = self.banks.iter().flat_map(|bank| &bank.regs);
            writes.extend(crossing.map(|&reg| (reg, self.written[reg])));
        }
        for (reg, written) in writes {
            if self.homes[reg].is_some() {
                self.record(written.block, reg, written.lanes, LiveEvent::Defined);
            }
        }
    }
}
