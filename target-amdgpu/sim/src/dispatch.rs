//! Runs a launch: work-groups one after another, and the waves of each in turns.

use crate::abi::Environment;
use crate::error::{Error, Fault, Violation};
use crate::execute::{Barriers, Device, State, Wave};
use crate::kernel::Kernel;
use crate::launch::{Launch, Outcome, TraceEvent};
use crate::memory::Owner;

/// A wave runs at most this many instructions at a time, so that one that polls memory lets the others on.
const TURN: u32 = 4096;

pub(crate) type Tracer<'a> = Option<&'a mut dyn FnMut(TraceEvent)>;

struct Dispatch<'a, 't> {
    kernel: &'a Kernel,
    device: Device,
    step_limit: u64,
    tolerates_errata: bool,
    /// The first erratum that was tolerated.
    erratum: Option<Violation>,
    trace: Tracer<'t>,
    group: [u32; 3],
}

pub(crate) fn run(kernel: &Kernel, launch: &Launch, trace: Tracer<'_>) -> Result<Outcome, Error> {
    let (environment, memory) = Environment::new(kernel, launch)?;
    let device = Device::new(kernel.machine, kernel.budget, memory);
    let mut dispatch = Dispatch {
        kernel,
        device,
        step_limit: launch.step_limit,
        tolerates_errata: launch.tolerate_errata,
        erratum: None,
        trace,
        group: [0; 3],
    };
    let [width, height, depth] = launch.grid;
    let groups = (0..depth).flat_map(|z| (0..height).flat_map(move |y| (0..width).map(move |x| [x, y, z])));
    let mut waves = Vec::new();
    for (group, first_wave) in groups.zip((0..).step_by(environment.waves_per_group as usize)) {
        dispatch.group = group;
        dispatch.device.lds.reset_to_garbage(environment.lds_size as usize);
        dispatch.device.handovers.start_group(first_wave, environment.waves_per_group);
        dispatch.device.barriers = Barriers::new(environment.waves_per_group);
        waves.clear();
        waves.extend((0..environment.waves_per_group).map(|wave| {
            let registers = environment.registers(group, wave);
            Wave::new(first_wave + wave, wave, kernel.entry, registers, environment.scratch_size, &dispatch.device)
        }));
        dispatch.run_group(&mut waves)?;
    }
    let mut buffers = vec![None; launch.args.len()];
    let mut allocations = Vec::new();
    for region in dispatch.device.global.into_regions() {
        match region.owner {
            Owner::Argument(index) => buffers[index] = Some(region.storage.bytes),
            Owner::Allocation(_) => allocations.push(region.storage.bytes),
            Owner::KernelArguments | Owner::DispatchPacket | Owner::CodeObject => {}
        }
    }
    Ok(Outcome { buffers, allocations, steps: dispatch.device.steps, erratum: dispatch.erratum })
}

impl Dispatch<'_, '_> {
    fn run_group(&mut self, waves: &mut [Wave]) -> Result<(), Error> {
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
        if self.erratum.is_none()
            && let Err(fault) = wave.errata.issue(step)
        {
            if !self.tolerates_errata {
                return Err(fault);
            }
            self.erratum = Some(self.locate(step.address, position, fault));
        }
        if wave.state != State::Ended && !self.kernel.is_code(wave.pc) {
            return Err(Fault::Illegal("execution leaves the code"));
        }
        Ok(())
    }

    fn violation(&self, waves: &[Wave], position: usize, address: u64, fault: Fault) -> Error {
        // At the step limit, a wave that waits at a barrier says more than the one that happened to be running.
        let violation = match (fault, first_at_barrier(waves)) {
            (Fault::StepLimit { .. }, Some((waiting, barrier))) => {
                self.locate(barrier, waiting as u32, Fault::StuckBarrier { absent: position as u32 })
            }
            (fault, _) => self.locate(address, position as u32, fault),
        };
        Error::Violation(Box::new(violation))
    }

    fn locate(&self, address: u64, wave: u32, fault: Fault) -> Violation {
        Violation { address, instruction: self.kernel.disassemble(address), group: self.group, wave, fault }
    }
}

/// The position of the first wave that waits at a barrier, and that instruction's address.
fn first_at_barrier(waves: &[Wave]) -> Option<(usize, u64)> {
    waves.iter().enumerate().find_map(|(position, wave)| match wave.state {
        State::AtBarrier { address, .. } => Some((position, address)),
        _ => None,
    })
}
