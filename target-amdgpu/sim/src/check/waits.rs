//! The wait counters, and the rule that a register may not be used while a load is on its way to it
//! (CDNA3 4.4, RDNA3 5.6).
//!
//! Loads take effect at once; what is tracked is what the program can know. Each operation joins a queue, and a wait
//! proves some of a queue complete. An operation of an ordered queue is complete once the counter is at most the
//! number of later operations in that queue. One of an unordered queue is complete only when the counter is zero.

use super::footprint::{BOTH_HALVES, Unit};
use crate::error::Fault;
use crate::machine::Machine;
use crate::registers::{Budget, Span};
use crate::step::{Action, Addressing, Control, Step, Transfer};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub(crate) enum Queue {
    /// Ordered, on `vmcnt`. Holds gfx942's stores too.
    #[default]
    Vector,
    /// Unordered, on `vmcnt`: gfx942's flat instructions.
    Flat,
    /// Ordered, on `vscnt`.
    VectorStore,
    /// Ordered, on `lgkmcnt`.
    Lds,
    /// Unordered, on `lgkmcnt`: scalar loads, and gfx942's flat instructions.
    Scalar,
}

const QUEUES: usize = 5;

/// An operation's place in its queue, counted from 1. The default is always complete.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Ticket {
    pub queue: Queue,
    pub number: u32,
}

/// A position in each queue.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Progress([u32; QUEUES]);

impl Progress {
    pub fn covers(&self, ticket: Ticket) -> bool {
        ticket.number <= self.0[ticket.queue as usize]
    }
}

/// The most that each counter may be, where the instruction waits on it.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Counts {
    pub vm: Option<u32>,
    pub vs: Option<u32>,
    pub lgkm: Option<u32>,
}

/// An operation's tickets on the vector memory side and on the LDS and scalar side. Flat instructions have both.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Tickets {
    pub vector: Ticket,
    pub local: Ticket,
}

#[derive(Clone, Copy, Default)]
struct Load {
    tickets: Tickets,
    address: u32,
}

/// The one queue of an operation, if that keeps order: then its results land after those of earlier operations there.
fn ordered_queue(queues: [Option<Queue>; 2]) -> Option<Queue> {
    match queues {
        [Some(Queue::Vector), None] => Some(Queue::Vector),
        [None, Some(Queue::Lds)] => Some(Queue::Lds),
        _ => None,
    }
}

fn queues(step: &Step, machine: Machine) -> [Option<Queue>; 2] {
    match (&step.action, step.footprint.unit) {
        (_, Unit::Lds) => [None, Some(Queue::Lds)],
        (Action::Memory(op), _) => {
            let returns = !step.footprint.writes.is_empty()
                || matches!(op.transfer, Transfer::LoadToLds { .. } | Transfer::Load { .. });
            let queue = if returns || machine.is_cdna() { Queue::Vector } else { Queue::VectorStore };
            match op.addressing {
                Addressing::Flat { .. } if machine.is_cdna() => [Some(Queue::Flat), Some(Queue::Scalar)],
                Addressing::Flat { .. } => [Some(queue), Some(Queue::Lds)],
                _ => [Some(queue), None],
            }
        }
        (
            Action::ScalarLoad(_)
            | Action::Control(Control::ReadClock { through_memory: true, .. } | Control::ReadDoorbell { .. }),
            _,
        ) => [None, Some(Queue::Scalar)],
        _ => [None, None],
    }
}

pub(crate) struct Counters {
    pub issued: Progress,
    pub completed: Progress,
    /// The last load to each half of each register.
    loads: Vec<[Load; 2]>,
    machine: Machine,
    budget: Budget,
}

impl Counters {
    pub fn new(machine: Machine, budget: Budget) -> Self {
        let loads = vec![Default::default(); budget.all_registers()];
        Counters { issued: Progress::default(), completed: Progress::default(), loads, machine, budget }
    }

    pub fn wait(&mut self, counts: Counts) {
        let queues = [
            (Queue::Vector, counts.vm),
            (Queue::Flat, counts.vm.filter(|&count| count == 0)),
            (Queue::VectorStore, counts.vs),
            (Queue::Lds, counts.lgkm),
            (Queue::Scalar, counts.lgkm.filter(|&count| count == 0)),
        ];
        for (queue, count) in queues {
            let proven = count.map_or(0, |count| self.issued.0[queue as usize].saturating_sub(count));
            let completed = &mut self.completed.0[queue as usize];
            *completed = proven.max(*completed);
        }
    }

    /// Checks an instruction's registers, and counts it if it goes to memory.
    pub fn issue(&mut self, step: &Step) -> Result<Tickets, Fault> {
        let (footprint, queues) = (&step.footprint, queues(step, self.machine));
        // Only memory instructions keep the halves of a register apart, and with SRAM ECC loads do not either.
        let widened = if footprint.unit.is_valu() { BOTH_HALVES } else { 0 };
        let halves = if self.machine.sram_ecc { BOTH_HALVES } else { footprint.written_halves | widened };
        if self.issued != self.completed {
            for read in &footprint.reads {
                self.check(read.span, read.halves | widened, None)?;
            }
            for &span in &footprint.writes {
                self.check(span, halves, ordered_queue(queues))?;
            }
        }
        if queues == [None, None] {
            return Ok(Tickets::default());
        }
        let [vector, local] = queues.map(|queue| queue.map_or_else(Ticket::default, |queue| self.enqueue(queue)));
        let load = Load { tickets: Tickets { vector, local }, address: step.address as u32 };
        for index in footprint.writes.iter().flat_map(|span| span.indices()) {
            (0..2).filter(|half| halves >> half & 1 != 0).for_each(|half| self.loads[index][half] = load);
        }
        Ok(load.tickets)
    }

    fn enqueue(&mut self, queue: Queue) -> Ticket {
        let issued = &mut self.issued.0[queue as usize];
        *issued = issued.saturating_add(1);
        Ticket { queue, number: *issued }
    }

    #[inline]
    fn check(&self, span: Span, halves: u8, follows: Option<Queue>) -> Result<(), Fault> {
        let settled = |ticket: Ticket| self.completed.covers(ticket) || Some(ticket.queue) == follows;
        for (offset, loads) in self.loads[span.indices()].iter().enumerate() {
            for (half, load) in loads.iter().enumerate() {
                if halves >> half & 1 != 0 && !(settled(load.tickets.vector) && settled(load.tickets.local)) {
                    let register = self.budget.name(span.part(offset as u32, 1));
                    return Err(Fault::UnwaitedLoad { register, after: load.address.into() });
                }
            }
        }
        Ok(())
    }
}
