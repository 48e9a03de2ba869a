//! The wait counters, and the rule that a register may not be used while a load is on its way to it
//! (CDNA3 4.4, RDNA3 5.6, RDNA4 5.7).
//!
//! Loads take effect at once; what is tracked is what the program can know. Each operation joins a queue, and a wait
//! proves some of a queue complete. An operation of an ordered queue is complete once the counter is at most the
//! number of later operations in that queue. One of an unordered queue is complete only when the counter is zero.

use super::footprint::{BOTH_HALVES, Footprint, Unit};
use crate::error::Fault;
use crate::machine::{Counting, Machine};
use crate::registers::{Budget, Span};
use crate::semantics::has_bit;
use crate::step::{Action, Addressing, BarrierOp, Control, Step, Transfer};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
pub(crate) enum Queue {
    /// Ordered, on `vmcnt` or `loadcnt`. Holds CDNA's stores too.
    #[default]
    Vector,
    /// Unordered, on `vmcnt`: CDNA's flat instructions.
    Flat,
    /// Ordered, on `vscnt` or `storecnt`.
    VectorStore,
    /// Ordered, on `lgkmcnt` or `dscnt`.
    Lds,
    /// Unordered, on `lgkmcnt` or `kmcnt`: scalar loads, messages, and CDNA's flat instructions.
    Scalar,
}

const QUEUES: usize = 5;

/// The most vector memory instructions that can be under way on one counter.
const VECTOR_CAPACITY: u32 = 63;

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
    pub vector: Option<u32>,
    pub store: Option<u32>,
    pub lds: Option<u32>,
    pub scalar: Option<u32>,
}

impl Counts {
    pub const IDLE: Counts = Counts { vector: Some(0), store: Some(0), lds: Some(0), scalar: Some(0) };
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

/// The queues that an operation joins, on the vector memory side and on the LDS and scalar side.
#[derive(Clone, Copy, Default, PartialEq)]
struct Queues {
    vector: Option<Queue>,
    local: Option<Queue>,
}

impl Queues {
    fn of(step: &Step, counting: &Counting) -> Queues {
        let local = |queue| Queues { vector: None, local: Some(queue) };
        if step.footprint.unit == Unit::Lds {
            return local(Queue::Lds);
        }
        match &step.action {
            Action::Memory(op) => {
                let returns = !step.footprint.writes.is_empty()
                    || matches!(op.transfer, Transfer::LoadToLds { .. } | Transfer::Load { .. });
                let queue = if !returns && counting.stores_apart { Queue::VectorStore } else { Queue::Vector };
                match op.addressing {
                    Addressing::Flat { .. } if counting.flat_in_order => {
                        Queues { vector: Some(queue), local: Some(Queue::Lds) }
                    }
                    Addressing::Flat { .. } => Queues { vector: Some(Queue::Flat), local: Some(Queue::Scalar) },
                    _ => Queues { vector: Some(queue), local: None },
                }
            }
            Action::Control(Control::VectorCache { queue, .. }) => Queues { vector: *queue, local: None },
            Action::Control(Control::Barrier(BarrierOp::ReadState { .. })) => local(Queue::Scalar),
            action if returns_scc(action) => local(Queue::Scalar),
            Action::ScalarMemory(_)
            | Action::Control(Control::ReadClock { through_memory: true, .. } | Control::ReadDoorbell { .. }) => {
                local(Queue::Scalar)
            }
            _ => Queues::default(),
        }
    }

    /// The only queue, if that keeps order: then the results land after those of earlier operations there.
    fn ordered(self, counting: &Counting) -> Option<Queue> {
        match (self.vector, self.local) {
            (Some(Queue::Vector), None) if counting.loads_land_in_order => Some(Queue::Vector),
            (None, Some(Queue::Lds)) => Some(Queue::Lds),
            _ => None,
        }
    }
}

/// Whether the action's answer arrives in SCC, some time later.
fn returns_scc(action: &Action) -> bool {
    matches!(
        action,
        Action::Control(Control::Barrier(BarrierOp::Signal { tells_if_first: true, .. } | BarrierOp::Leave))
    )
}

/// Only memory instructions keep the halves of a register apart.
fn widened_halves(footprint: &Footprint) -> u8 {
    if footprint.unit.is_valu() { BOTH_HALVES } else { 0 }
}

pub(crate) struct Counters {
    pub issued: Progress,
    pub completed: Progress,
    /// The last load to each half of each register.
    loads: Vec<[Load; 2]>,
    /// The last instruction whose answer goes to SCC.
    scc: Load,
    machine: Machine,
    budget: Budget,
}

impl Counters {
    pub fn new(machine: Machine, budget: Budget) -> Self {
        let loads = vec![Default::default(); budget.all_registers()];
        Counters {
            issued: Progress::default(),
            completed: Progress::default(),
            loads,
            scc: Load::default(),
            machine,
            budget,
        }
    }

    pub fn wait(&mut self, counts: Counts) {
        let queues = [
            (Queue::Vector, counts.vector),
            (Queue::Flat, counts.vector.filter(|&count| count == 0)),
            (Queue::VectorStore, counts.store),
            (Queue::Lds, counts.lds),
            (Queue::Scalar, counts.scalar.filter(|&count| count == 0)),
        ];
        for (queue, count) in queues {
            let proven = count.map_or(0, |count| self.issued.0[queue as usize].saturating_sub(count));
            let completed = &mut self.completed.0[queue as usize];
            *completed = proven.max(*completed);
        }
    }

    /// Checks that no load is on its way to an instruction's registers.
    pub fn check(&mut self, step: &Step) -> Result<(), Fault> {
        if self.issued == self.completed {
            return Ok(());
        }
        let footprint = &step.footprint;
        let counting = &self.machine.facts.counting;
        for read in &footprint.reads {
            self.check_span(read.span, read.halves | widened_halves(footprint), None)?;
        }
        let follows = Queues::of(step, counting).ordered(counting);
        for &span in &footprint.writes {
            self.check_span(span, self.written_halves(footprint), follows)?;
        }
        self.check_scc(step)
    }

    /// With SRAM ECC, loads do not keep the halves of a register apart.
    fn written_halves(&self, footprint: &Footprint) -> u8 {
        if self.machine.sram_ecc { BOTH_HALVES } else { footprint.written_halves | widened_halves(footprint) }
    }

    /// Counts an instruction if it goes to memory.
    pub fn issue(&mut self, step: &Step) -> Tickets {
        let footprint = &step.footprint;
        let queues = Queues::of(step, &self.machine.facts.counting);
        if queues == Queues::default() {
            return Tickets::default();
        }
        let halves = self.written_halves(footprint);
        let tickets = Tickets { vector: self.enqueue(queues.vector), local: self.enqueue(queues.local) };
        let load = Load { tickets, address: step.address as u32 };
        if returns_scc(&step.action) {
            self.scc = load;
        }
        for index in footprint.writes.iter().flat_map(|span| span.indices()) {
            for (half, last) in self.loads[index].iter_mut().enumerate() {
                if has_bit(halves.into(), half) {
                    *last = load;
                }
            }
        }
        tickets
    }

    fn check_scc(&mut self, step: &Step) -> Result<(), Fault> {
        // A barrier cannot complete before it has answered the signal.
        if let Action::Control(Control::Barrier(BarrierOp::Wait { .. })) = step.action {
            self.scc = Load::default();
        }
        if step.uses_scc && !self.completed.covers(self.scc.tickets.local) {
            return Err(Fault::UnwaitedLoad { register: "scc".into(), after: self.scc.address.into() });
        }
        Ok(())
    }

    fn enqueue(&mut self, queue: Option<Queue>) -> Ticket {
        let Some(queue) = queue else { return Ticket::default() };
        let issued = &mut self.issued.0[queue as usize];
        *issued = issued.saturating_add(1);
        // Nothing issues while its counter is full, which proves the oldest of an ordered queue complete.
        let capacity = match queue {
            Queue::Vector | Queue::VectorStore => VECTOR_CAPACITY,
            Queue::Lds => self.machine.facts.counting.lds_capacity,
            Queue::Flat | Queue::Scalar => u32::MAX,
        };
        let completed = &mut self.completed.0[queue as usize];
        *completed = issued.saturating_sub(capacity).max(*completed);
        Ticket { queue, number: *issued }
    }

    #[inline]
    fn check_span(&self, span: Span, halves: u8, follows: Option<Queue>) -> Result<(), Fault> {
        let settled = |ticket: Ticket| self.completed.covers(ticket) || Some(ticket.queue) == follows;
        for (offset, loads) in self.loads[span.indices()].iter().enumerate() {
            for (half, load) in loads.iter().enumerate() {
                if has_bit(halves.into(), half) && !(settled(load.tickets.vector) && settled(load.tickets.local)) {
                    let register = self.budget.name(span.part(offset as u32, 1));
                    return Err(Fault::UnwaitedLoad { register, after: load.address.into() });
                }
            }
        }
        Ok(())
    }
}
