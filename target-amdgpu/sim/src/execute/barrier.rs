//! The barriers of a work-group (RDNA4 5.6). `s_barrier` signals the work-group's barrier and waits for it.
//!
//! The RDNA4 manual leaves out the instructions that set up a named barrier, so they follow CDNA5's.

use super::{Device, State, Wave};
use crate::check::races::Kind;
use crate::error::Fault;
use crate::step::{BarrierId, BarrierOp};

/// The number of the barrier that all waves of a work-group belong to.
const WORK_GROUP: i32 = -1;
/// Named barriers have the numbers from 1 to this.
const NAMED_BARRIERS: usize = 16;
/// M0 holds a barrier's number, and above it a count of members.
const NUMBER_MASK: u32 = 0x1f;
const MEMBERS_SHIFT: u32 = 16;
const MEMBERS_MASK: u32 = 0x7f;
/// The fields of what `s_get_barrier_state` gives.
const STATE_VALID: u32 = 1;
const STATE_MEMBERS_SHIFT: u32 = 4;
const STATE_SIGNALS_SHIFT: u32 = 16;

#[derive(Clone, Copy, Default)]
struct Barrier {
    members: u32,
    signals: u32,
    /// The waves that it tells when it completes, with a bit for each position.
    joined: u32,
    /// The waves that have been told, and have not waited since.
    told: u32,
}

impl Barrier {
    fn try_to_complete(&mut self) -> bool {
        let is_complete = self.signals > 0 && self.signals >= self.members;
        if is_complete {
            self.signals = 0;
            self.told |= self.joined;
        }
        is_complete
    }
}

#[derive(Default)]
pub(crate) struct Barriers {
    /// The work-group's own comes first, and then each named one at its number.
    all: [Barrier; 1 + NAMED_BARRIERS],
    /// A work-group of one wave has no barriers, and their instructions do nothing.
    is_alone: bool,
}

impl Barriers {
    pub fn new(waves: u32) -> Self {
        let mut barriers = Barriers { is_alone: waves == 1, ..Barriers::default() };
        barriers.all[0] = Barrier { members: waves, joined: u32::MAX, ..Barrier::default() };
        barriers
    }
}

/// What a wave has done with barriers.
#[derive(Clone, Copy, Default)]
pub(super) struct Arrivals {
    /// How often it has signalled the work-group's barrier.
    pub signalled: u32,
    /// How often it has passed it.
    pub passed: u32,
    /// The named barrier that it has joined.
    joined: Option<usize>,
}

impl Wave {
    pub(super) fn use_barrier(&mut self, op: BarrierOp, device: &mut Device) -> Result<(), Fault> {
        let address = self.address;
        if device.barriers.is_alone {
            if let BarrierOp::ReadState { destination, .. } = op {
                self.registers.write(destination, 0);
            }
            return Ok(());
        }
        match op {
            BarrierOp::SignalAndWait => {
                self.signal(0, device);
                self.state = State::AtBarrier { address, barrier: 0 };
            }
            BarrierOp::Signal { id, tells_if_first } => {
                let Some(index) = self.barrier_index(id) else { return Ok(()) };
                if tells_if_first {
                    self.registers.scc = device.barriers.all[index].signals == 0;
                }
                if index != 0 {
                    self.set_members(id, &mut device.barriers.all[index]);
                }
                self.signal(index, device);
            }
            BarrierOp::Wait { number: WORK_GROUP } => self.state = State::AtBarrier { address, barrier: 0 },
            // Any number from zero up stands for the barrier that the wave has joined.
            BarrierOp::Wait { number } => {
                if number >= 0
                    && let Some(barrier) = self.arrivals.joined
                {
                    self.state = State::AtBarrier { address, barrier };
                    self.begin_access(Kind::Synchronising, &mut device.races);
                    device.races.acquire(false);
                }
            }
            BarrierOp::Initialise { id } => {
                let barrier = &mut device.barriers.all[self.named_index(id)?];
                self.set_members(id, barrier);
                barrier.signals = 0;
            }
            BarrierOp::Join { id } => {
                let index = self.named_index(id)?;
                self.stop_listening(&mut device.barriers);
                self.arrivals.joined = Some(index);
                device.barriers.all[index].joined |= 1 << self.position;
            }
            BarrierOp::Leave => self.leave(&mut device.barriers),
            BarrierOp::ReadState { id, destination } => {
                let state = self.barrier_index(id).map_or(0, |index| {
                    let Barrier { members, signals, .. } = device.barriers.all[index];
                    signals << STATE_SIGNALS_SHIFT | members << STATE_MEMBERS_SHIFT | STATE_VALID
                });
                self.registers.write(destination, state.into());
            }
        }
        Ok(())
    }

    /// Lets the wave go on if the barrier that it waits for has completed.
    pub fn try_to_pass_barrier(&mut self, barriers: &mut Barriers) {
        let State::AtBarrier { barrier, .. } = self.state else { return };
        let told = &mut barriers.all[barrier].told;
        if *told & (1 << self.position) == 0 {
            return;
        }
        *told &= !(1 << self.position);
        self.state = State::Running;
        if barrier == 0 {
            self.arrivals.passed += 1;
        }
    }

    /// As on hardware, the work-group's barrier does not wait for a wave that has ended.
    pub(super) fn end_membership(&self, device: &mut Device) -> Result<(), Fault> {
        if self.arrivals.signalled > self.arrivals.passed {
            device
                .referee
                .report(Fault::Illegal("the wave ends after signalling a barrier that it has not waited for"))?;
        }
        device.barriers.all[0].members -= 1;
        self.arrive(device);
        Ok(())
    }

    fn signal(&mut self, index: usize, device: &mut Device) {
        device.barriers.all[index].signals += 1;
        if index == 0 {
            self.arrivals.signalled += 1;
            self.arrive(device);
        } else {
            device.barriers.all[index].try_to_complete();
            self.begin_access(Kind::Synchronising, &mut device.races);
            device.races.release(false);
        }
    }

    fn arrive(&self, device: &mut Device) {
        device.handovers.arrive(self.position, self.counters.completed);
        if device.barriers.all[0].try_to_complete() {
            device.handovers.complete_barrier();
        }
    }

    fn leave(&mut self, barriers: &mut Barriers) {
        self.registers.scc = false;
        if let Some(index) = self.stop_listening(barriers) {
            let barrier = &mut barriers.all[index];
            barrier.members = barrier.members.saturating_sub(1);
            self.registers.scc = barrier.members == 0;
            barrier.try_to_complete();
        }
    }

    /// Returns the named barrier that the wave had joined.
    fn stop_listening(&mut self, barriers: &mut Barriers) -> Option<usize> {
        let index = self.arrivals.joined.take()?;
        barriers.all[index].joined &= !(1 << self.position);
        Some(index)
    }

    /// An instruction on a barrier that does not exist, or is the trap handler's, does nothing.
    fn barrier_index(&self, id: BarrierId) -> Option<usize> {
        let number = match id {
            BarrierId::Constant(WORK_GROUP) => return Some(0),
            BarrierId::Constant(number) => usize::try_from(number).ok()?,
            BarrierId::InM0 => (self.registers.m0() & NUMBER_MASK) as usize,
        };
        if (1..=NAMED_BARRIERS).contains(&number) { Some(number) } else { None }
    }

    fn named_index(&self, id: BarrierId) -> Result<usize, Fault> {
        match self.barrier_index(id) {
            Some(index @ 1..) => Ok(index),
            _ => Err(Fault::Illegal("only a named barrier can be initialised or joined")),
        }
    }

    fn set_members(&self, id: BarrierId, barrier: &mut Barrier) {
        let members = (self.registers.m0() >> MEMBERS_SHIFT) & MEMBERS_MASK;
        if id == BarrierId::InM0 && members != 0 {
            barrier.members = members;
        }
    }
}
