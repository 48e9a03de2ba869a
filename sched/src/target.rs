//! What a target tells the scheduler.

use comber_mir::target::Machine;
use comber_mir::{Effects, Function, InstData, PhysReg, RegOperand};

use crate::{Mutation, Pressure};

/// An instruction's cost on a machine that issues in order, one instruction a cycle.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Timing {
    /// Cycles from its issue until its results can be used.
    pub latency: u16,
    /// The issue cycles that it takes: none if it emits no code.
    pub slots: u8,
    /// The unit that runs it, below [`Timing::UNITS`].
    pub unit: u8,
    /// Cycles until the unit takes another instruction that holds it. It holds the unit only if this exceeds `slots`.
    pub held: u8,
    /// The target's own classification, for [`Target::operand_latency`].
    pub class: u32,
}

impl Timing {
    /// The most units that a target can have.
    pub const UNITS: usize = 16;

    /// A fully pipelined instruction.
    pub const fn pipelined(unit: u8, latency: u16) -> Timing {
        Timing { latency, slots: 1, unit, held: 1, class: 0 }
    }

    /// The unit that it keeps other instructions from, if any.
    #[inline]
    pub(crate) fn held_unit(self) -> Option<usize> {
        if self.held > self.slots { Some(usize::from(self.unit) % Self::UNITS) } else { None }
    }
}

/// What the scheduler needs to know of an instruction besides its operands.
#[derive(Clone, Copy, Debug, Default)]
pub struct Description {
    /// What it costs.
    pub timing: Timing,
    /// Loads, stores and side effects keep their order where it matters, and a terminator is a boundary.
    pub effects: Effects,
    /// Nothing may move across it.
    pub is_boundary: bool,
    /// It only puts a constant in its result.
    pub is_constant: bool,
}

/// The bytes that an access touches, relative to some registers.
#[derive(Clone, Copy, Debug, Default)]
pub struct Address {
    /// The registers that the address is computed from.
    pub base: [Option<RegOperand>; 3],
    /// Two addresses are compared only if they agree in this and in `base`.
    pub mode: u8,
    /// The first byte, counted from where the registers point.
    pub offset: i64,
    /// How many bytes there are. Zero stands for an unknown number.
    pub size: u32,
}

impl Address {
    /// Whether the two touch different bytes, provided that their registers hold the same values.
    pub(crate) fn is_apart_from(&self, other: &Address) -> bool {
        let registers = |address: &Address| address.base.map(|base| base.map(|base| (base.reg, base.sub)));
        let ends_before = |low: &Address, high: &Address| low.offset.saturating_add(low.size.into()) <= high.offset;
        let are_sizes_known = self.size != 0 && other.size != 0;
        are_sizes_known
            && (ends_before(self, other) || ends_before(other, self))
            && self.mode == other.mode
            && registers(self) == registers(other)
    }
}

/// What it costs that some pressure exceeds the register files.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Spills {
    /// How many registers go to memory.
    pub memory: u32,
    /// The cycles of spill code, each time that a region with this pressure runs.
    pub cycles: u32,
}

/// A machine, as far as scheduling goes.
pub trait Target {
    /// Its registers and opcodes.
    fn machine(&self) -> &dyn Machine;

    /// Describes an instruction.
    ///
    /// In SSA form it is not asked about `IMPLICIT_DEF`, or about a `COPY` or `REG_SEQUENCE` within one bank.
    fn describe(&self, func: &Function, inst: &InstData) -> Description;

    /// Cycles from the issue of `producer` until `consumer` can issue, which reads its result in `bank`.
    fn operand_latency(&self, producer: Timing, _consumer: Timing, _bank: usize) -> u16 {
        producer.latency
    }

    /// Cycles from the issue of one memory access or side effect until a later one, which has to follow it, can issue.
    fn order_latency(&self, _earlier: Timing, _later: Timing) -> u16 {
        0
    }

    /// The registers that nearly every instruction reads, so that writing one is a boundary. They share no word and
    /// no tuple with any other register.
    fn ambient_registers(&self) -> &[PhysReg] {
        &[]
    }

    /// A bit for each separate memory that an address space can reach.
    fn memories(&self, _space: u8) -> u8 {
        1
    }

    /// Where an access goes, if its operands tell.
    fn address(&self, _inst: &InstData) -> Option<Address> {
        None
    }

    /// The mutations, which are applied in this order to each region of more than one instruction.
    fn mutations(&self) -> &[&dyn Mutation] {
        &[]
    }

    /// How many waves can run at once if a function needs these registers.
    fn occupancy(&self, peak: Pressure) -> u32;

    /// The lowest occupancy that the function may have.
    fn min_occupancy(&self) -> u32 {
        1
    }

    /// The registers that a schedule may use at this occupancy. Where banks share a file, `peak` says how to split it.
    fn budget(&self, occupancy: u32, peak: Pressure) -> Pressure;

    /// What it costs to run with this pressure.
    fn spills(&self, pressure: Pressure) -> Spills;

    /// Whether a copy of this instruction gives the same result wherever its virtual registers are available.
    fn is_rematerializable(&self, _inst: &InstData) -> bool {
        false
    }
}
