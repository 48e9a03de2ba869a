//! Runs one instruction of one wave: the checks first, then its effect.

mod addressing;
mod barrier;
mod cross_lane;
mod matrix;
mod memory;
mod relative;
mod scalar;
mod scalar_memory;
mod scaled;
mod trap;
mod vector;

use self::barrier::Arrivals;
pub(crate) use self::barrier::Barriers;
use self::scalar_memory::ScalarCache;
use self::trap::Abort;
use crate::check::Hazards;
use crate::check::errata::Errata;
use crate::check::footprint::Unit;
use crate::check::races::{Event, Kind, Races};
use crate::check::visibility::{Handovers, Store};
use crate::check::waits::{Counters, Ticket};
use crate::error::Fault;
use crate::host::Host;
use crate::machine::Machine;
use crate::memory::{GlobalMemory, Scratch, Storage};
use crate::registers::{Budget, Registers};
use crate::rule::{Referee, Rule};
use crate::semantics::float::Mode;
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
    pub races: Races,
    pub referee: Referee,
    pub host: Host,
    /// How often any wave has invalidated its scalar cache.
    scalar_generation: u32,
    /// The instructions executed so far, which also serves as the clock.
    pub steps: u64,
    lanes: Box<[Lanes; vector::MAX_PASSES]>,
}

impl Device {
    pub fn new(machine: Machine, budget: Budget, global: GlobalMemory, referee: Referee, races: Races) -> Self {
        let handovers = Handovers::new(machine.split_groups);
        let lanes = Box::new(std::array::from_fn(|_| Lanes::new()));
        Device {
            machine,
            budget,
            global,
            lds: Storage::default(),
            barriers: Barriers::default(),
            handovers,
            races,
            referee,
            host: Host::default(),
            scalar_generation: 0,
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
    errata: Errata,
    abort: Abort,
    scratch: Scratch,
    last_scratch_store: Ticket,
    scalar_cache: ScalarCache,
    /// The address of the instruction that is running.
    address: u64,
    /// How many instructions that can race it has executed.
    accesses: u32,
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
            scalar_cache: ScalarCache::default(),
            address: pc,
            accesses: 0,
            arrivals: Arrivals::default(),
            invalidated: 0,
            vgprs_released: false,
        }
    }

    pub fn execute(&mut self, step: &Step, device: &mut Device) -> Result<(), Fault> {
        self.address = step.address;
        self.pc = step.address + step.size;
        if self.registers.mode.has(Mode::SKIPS_VECTORS) && is_skippable(step.footprint.unit, device.machine) {
            return Ok(());
        }
        for flaw in &step.flaws {
            device.referee.report(flaw.clone())?;
        }
        let indexed = relative::resolve(step, &self.registers, device.budget)?;
        let step = indexed.as_deref().unwrap_or(step);
        self.check(step, &mut device.referee)?;
        let tickets = self.counters.issue(step);
        match &step.action {
            Action::Control(control) => return self.control(*control, device),
            Action::Scalar(op) => scalar::compute(op, &mut self.registers),
            Action::ScalarMemory(op) => return self.access_scalar(op, tickets.local, device),
            Action::Vector(op) => vector::compute(op, &mut self.registers, &mut device.lanes),
            Action::Scaled(op) => scaled::convert(op, &mut self.registers),
            Action::CrossLane(op) => cross_lane::exchange(op, &mut self.registers, device.machine),
            Action::Matrix(op) => matrix::multiply(op, &mut self.registers),
            Action::Memory(op) => return memory::access(op, tickets, self, device),
        }
        Ok(())
    }

    #[inline]
    fn check(&mut self, step: &Step, referee: &mut Referee) -> Result<(), Fault> {
        if self.vgprs_released && !matches!(step.action, Action::Control(_)) {
            referee.report(Fault::Illegal("the wave goes on after releasing its VGPRs"))?;
        }
        self.abort.admit(&step.action)?;
        self.hazards.issue(step, referee)?;
        if referee.watches(Rule::UnwaitedLoad) {
            referee.judge(self.counters.check(step))?;
        }
        if referee.watches(Rule::Erratum) {
            referee.judge(self.errata.issue(step))?;
        }
        Ok(())
    }

    /// Tells the search for races that the running instruction accesses memory, or a barrier.
    fn begin_access(&mut self, kind: Kind, races: &mut Races) {
        self.accesses = self.accesses.saturating_add(1);
        let epoch = self.arrivals.signalled;
        let event = Event { wave: self.id, epoch, serial: self.accesses, address: self.address as u32, kind };
        races.begin(event, self.arrivals.passed);
    }

    /// The record of a store that the running instruction makes.
    fn store(&self, Ticket { queue, number }: Ticket, atomic: bool, scalar_generation: u32) -> Store {
        Store {
            wave: self.id,
            epoch: self.arrivals.signalled,
            scalar_generation,
            number,
            queue,
            atomic,
            ..Store::default()
        }
    }
}

/// Whether VSKIP keeps an instruction from being issued at all.
fn is_skippable(unit: Unit, machine: Machine) -> bool {
    machine.facts.skips_vectors && (unit.is_valu() || matches!(unit, Unit::VectorMemory | Unit::Lds))
}
