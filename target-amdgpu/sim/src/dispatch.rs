//! Runs a launch: work-groups one after another, and the waves of each in turns.

use crate::abi::Environment;
use crate::check::races::{Races, Replay, Suspect};
use crate::error::{Error, Fault, Violation};
use crate::execute::{Barriers, Device, State, Wave};
use crate::kernel::Kernel;
use crate::launch::{Launch, Outcome, TraceEvent};
use crate::memory::Owner;
use crate::rule::{Referee, Rule};

/// A wave runs at most this many instructions at a time, so that one that polls memory lets the others on.
const TURN: u32 = 4096;

pub(crate) type Tracer<'a> = Option<&'a mut dyn FnMut(TraceEvent)>;

pub(crate) enum Purpose<'t> {
    Check(Tracer<'t>),
    /// To see what another order of some accesses gives.
    Replay {
        replay: Replay,
        step_limit: u64,
    },
}

pub(crate) struct Run {
    pub outcome: Outcome,
    pub suspects: Vec<Suspect>,
    pub waves_per_group: u32,
}

struct Dispatch<'a, 't> {
    kernel: &'a Kernel,
    device: Device,
    step_limit: u64,
    warnings: Vec<Violation>,
    trace: Tracer<'t>,
    group: [u32; 3],
}

pub(crate) fn dispatch(kernel: &Kernel, launch: &Launch, purpose: Purpose<'_>) -> Result<Run, Error> {
    let mut allowed = launch.allowed.clone();
    if launch.tolerate_errata {
        allowed.insert(Rule::Erratum);
    }
    let budget = if allowed.contains(&Rule::UndeclaredRegister) { kernel.budget.widened() } else { kernel.budget };
    let (environment, memory) = Environment::new(kernel, launch, budget)?;
    let waves_per_group = environment.waves_per_group;
    let groups: u32 = launch.grid.iter().product();
    let (races, trace, step_limit) = match purpose {
        Purpose::Check(trace) if groups == 1 && waves_per_group == 1 => (Races::Impossible, trace, launch.step_limit),
        Purpose::Check(trace) => (Races::Sought(Box::default()), trace, launch.step_limit),
        Purpose::Replay { replay, step_limit } => (Races::Replayed(replay), None, step_limit),
    };
    let device = Device::new(kernel.machine, budget, memory, Referee::new(&allowed), races);
    let mut dispatch = Dispatch { kernel, device, step_limit, warnings: Vec::new(), trace, group: [0; 3] };
    let verdict = dispatch.run_groups(launch, &environment, groups);
    let Dispatch { mut device, warnings, .. } = dispatch;
    let printed = device.host.take_printed(&mut device.global, &kernel.formats);
    if let Err(violation) = verdict {
        return Err(Error::Violation(Box::new(Violation { printed, ..*violation })));
    }
    let mut buffers = vec![None; launch.args.len()];
    let mut allocations = Vec::new();
    for region in device.global.into_regions() {
        match region.owner {
            Owner::Argument(index) => buffers[index] = Some(region.storage.bytes),
            Owner::Allocation(_) => allocations.push(region.storage.bytes),
            Owner::KernelArguments
            | Owner::DispatchPacket
            | Owner::CodeObject
            | Owner::HostCalls
            | Owner::PrintedRecords => {}
        }
    }
    let outcome = Outcome { buffers, allocations, steps: device.steps, warnings, printed };
    Ok(Run { outcome, suspects: device.races.into_suspects(), waves_per_group })
}

impl Dispatch<'_, '_> {
    fn run_groups(&mut self, launch: &Launch, environment: &Environment, groups: u32) -> Result<(), Box<Violation>> {
        let entry = self.kernel.entry;
        if let Err(fault) = self.device.referee.judge(self.kernel.check_padding()) {
            return Err(Box::new(self.locate(entry, 0, fault)));
        }
        self.collect_warnings(entry, 0);
        let count = environment.waves_per_group;
        let mut waves = Vec::new();
        for position in 0..groups {
            let first_wave = position * count;
            self.group = launch.group_at(position);
            self.device.lds.reset_to_garbage(environment.lds_size as usize);
            self.device.handovers.start_group(first_wave, count);
            self.device.races.start_group(first_wave, count);
            self.device.barriers = Barriers::new(count);
            waves.clear();
            waves.extend((0..count).map(|wave| {
                let registers = environment.registers(self.group, wave);
                Wave::new(first_wave + wave, wave, entry, registers, environment.scratch_size, &self.device)
            }));
            self.run_group(&mut waves)?;
        }
        Ok(())
    }

    fn run_group(&mut self, waves: &mut [Wave]) -> Result<(), Box<Violation>> {
        while waves.iter().any(|wave| wave.state != State::Ended) {
            for position in 0..waves.len() {
                if let Err((address, fault)) = self.take_turn(&mut waves[position], position as u32) {
                    return Err(self.violation(waves, position, address, fault));
                }
            }
            for wave in waves.iter_mut() {
                wave.try_to_pass_barrier(&mut self.device.barriers);
            }
            if waves.iter().all(|wave| matches!(wave.state, State::AtBarrier { .. } | State::Ended))
                && let Some((position, address)) = first_at_barrier(waves)
            {
                let fault = Fault::Illegal("all waves wait, at barriers that too few of them have signalled");
                return Err(self.violation(waves, position, address, fault));
            }
        }
        Ok(())
    }

    fn take_turn(&mut self, wave: &mut Wave, position: u32) -> Result<(), (u64, Fault)> {
        if wave.state == State::Sleeping {
            wave.state = State::Running;
        }
        for _ in 0..TURN {
            if wave.state != State::Running {
                break;
            }
            let address = wave.pc;
            self.step(wave, position).map_err(|fault| (address, fault))?;
        }
        Ok(())
    }

    #[inline]
    fn step(&mut self, wave: &mut Wave, position: u32) -> Result<(), Fault> {
        if self.device.steps >= self.step_limit {
            return Err(Fault::StepLimit { limit: self.step_limit });
        }
        self.device.steps += 1;
        if let Some(trace) = &mut self.trace {
            trace(TraceEvent { address: wave.pc, group: self.group, wave: position, exec: wave.registers.exec() });
        }
        let step = self.kernel.step_at(wave.pc)?;
        wave.execute(step, &mut self.device)?;
        if !self.device.referee.fresh.is_empty() {
            self.collect_warnings(step.address, position);
        }
        if wave.state != State::Ended && !self.kernel.is_code(wave.pc) {
            return Err(Fault::Illegal("execution leaves the code"));
        }
        Ok(())
    }

    fn violation(&self, waves: &[Wave], position: usize, address: u64, fault: Fault) -> Box<Violation> {
        // At the step limit, a wave that waits at a barrier says more than the one that happened to be running.
        let violation = match (fault, first_at_barrier(waves)) {
            (Fault::StepLimit { .. }, Some((waiting, barrier))) => {
                self.locate(barrier, waiting as u32, Fault::StuckBarrier { absent: position as u32 })
            }
            (fault, _) => self.locate(address, position as u32, fault),
        };
        Box::new(violation)
    }

    fn collect_warnings(&mut self, address: u64, wave: u32) {
        for fault in std::mem::take(&mut self.device.referee.fresh) {
            self.warnings.push(self.locate(address, wave, fault));
        }
    }

    fn locate(&self, address: u64, wave: u32, fault: Fault) -> Violation {
        self.kernel.locate(address, self.group, wave, fault)
    }
}

/// The position of the first wave that waits at a barrier, and that instruction's address.
fn first_at_barrier(waves: &[Wave]) -> Option<(usize, u64)> {
    waves.iter().enumerate().find_map(|(position, wave)| match wave.state {
        State::AtBarrier { address, .. } => Some((position, address)),
        _ => None,
    })
}
