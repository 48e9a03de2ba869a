//! Runs one instruction of one wave: the checks first, then its effect.

mod addressing;
mod barrier;
mod cross_lane;
mod matrix;
mod memory;
mod relative;
mod scalar;
mod scaled;
mod trap;
mod vector;

use self::barrier::Arrivals;
pub(crate) use self::barrier::Barriers;
use self::trap::Abort;
use crate::check::Hazards;
use crate::check::errata::Errata;
use crate::check::visibility::Handovers;
use crate::check::waits::{Counters, Ticket};
use crate::error::Fault;
use crate::machine::Machine;
use crate::memory::{GlobalMemory, Scratch, Storage};
use crate::registers::{Budget, Registers};
use crate::semantics::lanes::Lanes;
use crate::step::{Action, Step};

/// What the waves of a launch share.
pub(crate) struct Device {
    pub machine: Machine,
    pub budget: Budget,
    pub global: GlobalMemory,
    /// The LDS of the running work-group.
    pub lds: Storage,
    pub barriers: Barriers,
    pub handovers: Handovers,
    /// The instructions executed so far, which also serves as the clock.
    pub steps: u64,
    lanes: Box<[Lanes; vector::MAX_PASSES]>,
}

impl Device {
    pub fn new(machine: Machine, budget: Budget, global: GlobalMemory) -> Self {
        let handovers = Handovers::new(machine.split_groups);
        let lanes = Box::new(std::array::from_fn(|_| Lanes::new()));
        Device {
            machine,
            budget,
            global,
            lds: Storage::default(),
            barriers: Barriers::default(),
            handovers,
            steps: 0,
            lanes,
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum State {
    Running,
    /// Has given up the rest of its turn.
    Sleeping,
    AtBarrier {
        address: u64,
        /// Zero for the work-group's barrier, or the number of a named one.
        barrier: usize,
    },
    Ended,
}

pub(crate) struct Wave {
    /// Its number in the launch.
    id: u32,
    /// Its number in the work-group.
    position: u32,
    /// The next instruction's address in the code object.
    pub pc: u64,
    pub state: State,
    pub registers: Registers,
    pub counters: Counters,
    hazards: Hazards,
    pub errata: Errata,
    abort: Abort,
    scratch: Scratch,
    last_scratch_store: Ticket,
    arrivals: Arrivals,
    /// How many barriers it had passed when it last invalidated its first-level cache.
    invalidated: u32,
    vgprs_released: bool,
}

impl Wave {
    pub fn new(id: u32, position: u32, pc: u64, registers: Registers, scratch_size: u32, device: &Device) -> Self {
        Wave {
            id,
            position,
            pc,
            state: State::Running,
            registers,
            counters: Counters::new(device.machine, device.budget),
            hazards: Hazards::new(device.machine),
            errata: Errata::new(device.machine, device.budget),
            abort: Abort::None,
            scratch: Scratch::new(scratch_size),
            last_scratch_store: Ticket::default(),
            arrivals: Arrivals::default(),
            invalidated: 0,
            vgprs_released: false,
        }
    }

    pub fn execute(&mut self, step: &Step, device: &mut Device) -> Result<(), Fault> {
        let indexed = relative::resolve(step, &self.registers, device.budget)?;
        let step = indexed.as_deref().unwrap_or(step);
        if self.vgprs_released && !matches!(step.action, Action::Control(_)) {
            return Err(Fault::Illegal("the wave goes on after releasing its VGPRs"));
        }
        self.abort.admit(&step.action)?;
        self.hazards.issue(step)?;
        let tickets = self.counters.issue(step)?;
        self.pc = step.address + step.size;
        match &step.action {
            Action::Control(control) => return self.control(*control, step.address, device),
            Action::Scalar(op) => scalar::compute(op, &mut self.registers),
            Action::ScalarLoad(load) => return scalar::load(load, &mut self.registers, &mut device.global),
            Action::Vector(op) => vector::compute(op, &mut self.registers, &mut device.lanes),
            Action::Scaled(op) => scaled::convert(op, &mut self.registers),
            Action::CrossLane(op) => cross_lane::exchange(op, &mut self.registers, device.machine),
            Action::Matrix(op) => matrix::multiply(op, &mut self.registers),
            Action::Memory(op) => return memory::access(op, tickets, self, device),
        }
        Ok(())
    }
}
