//! The wait states that gfx942 needs between two instructions (CDNA3 4.5 and 7.5).
//!
//! Every instruction is one wait state, and `s_nop N` is N + 1. Where a row of the manual's tables is unreadable, the
//! figure is the one that LLVM's `GCNHazardRecognizer` uses.

use super::footprint::{Footprint, Pipeline, Read, Role, Unit};
use crate::error::Fault;
use crate::machine::Machine;
use crate::registers::Span;
use crate::step::{Action, Step, VectorClass};

/// Wait states, and the rule that demands them.
type Need = (u32, &'static str);
const NOTHING: Need = (0, "");

/// One register range that a recent instruction writes, or still reads.
#[derive(Clone, Copy)]
struct Recent {
    address: u64,
    unit: Unit,
    span: Span,
    written: bool,
    /// The wait states issued since.
    age: u32,
    /// The most wait states that any rule demands after it.
    reach: u32,
}

pub(crate) struct History {
    recent: Vec<Recent>,
    xnack: bool,
    clause: Clause,
}

/// The latest consecutive memory instructions of one unit, which a page fault replays together.
#[derive(Default)]
struct Clause(Vec<(u64, Footprint)>);

impl History {
    pub fn new(machine: Machine) -> Self {
        History { recent: Vec::new(), xnack: machine.xnack, clause: Clause::default() }
    }

    pub fn issue(&mut self, step: &Step) -> Result<(), Fault> {
        let footprint = &step.footprint;
        for first in &self.recent {
            let (needed, rule) = required(first, step);
            if needed > first.age {
                return Err(Fault::MissingWaitStates { rule, after: first.address, needed, found: first.age });
            }
        }
        if self.xnack {
            self.clause.extend(step)?;
        }
        let wait_states = step.wait_states();
        self.recent.retain_mut(|first| {
            first.age += wait_states;
            // What an overwritten MFMA still demands is among the errata.
            let superseded = footprint.unit.is_mfma() && first.written && footprint.writes[0].contains(first.span);
            first.age < first.reach && !superseded
        });
        self.remember(step.address, footprint);
        Ok(())
    }

    fn remember(&mut self, address: u64, footprint: &Footprint) {
        let unit = footprint.unit;
        let written = |span, reach| Recent { address, unit, span, written: true, age: 0, reach };
        for &span in &footprint.writes {
            let reach = match unit {
                Unit::Mfma { pipeline, passes } => result_latency(pipeline, passes, Consumer::Memory),
                Unit::Valu(VectorClass::Dot(_)) => 3,
                _ if unit.is_valu() && span.is_vector() => 2,
                _ if unit.is_valu() => 5,
                Unit::Salu if span.overlaps(Span::M0) => 1,
                _ => continue,
            };
            self.recent.push(written(span, reach));
        }
        for read in &footprint.reads {
            let reach = match (read.role, unit) {
                (Role::LateData, _) => 2,
                (Role::Accumulator, Unit::Mfma { pipeline: Pipeline::Xdl, passes }) => passes - 1,
                _ => continue,
            };
            self.recent.push(Recent { written: false, ..written(read.span, reach) });
        }
        if unit == Unit::SetRegister {
            self.recent.push(written(Span::NONE, 2));
        }
    }
}

impl Clause {
    /// LLVM 22 looks no further back, so longer clauses are among the errata.
    const LOOK_BACK: usize = 5;

    fn extend(&mut self, step: &Step) -> Result<(), Fault> {
        let members = &mut self.0;
        let unit = step.footprint.unit;
        members.retain(|(_, member)| member.unit == unit);
        if !matches!(unit, Unit::ScalarMemory | Unit::VectorMemory) {
            return Ok(());
        }
        members.drain(..members.len().saturating_sub(Self::LOOK_BACK));
        let last_load = members.iter().rfind(|(_, member)| !member.writes.is_empty()).map(|(address, _)| *address);
        members.push((step.address, step.footprint.clone()));
        let is_read = |span| members.iter().any(|(_, member)| member.reads_from(span));
        let mut results = members.iter().flat_map(|(_, member)| &member.writes);
        if let Some(after) = last_load
            && results.any(|&span| is_read(span))
        {
            let rule = "a memory clause that XNACK may replay overwrites one of its own sources";
            return Err(Fault::MissingWaitStates { rule, after, needed: 1, found: 0 });
        }
        Ok(())
    }
}

fn required(first: &Recent, second: &Step) -> Need {
    let footprint = &second.footprint;
    let overwritten = footprint.writes_to(first.span);
    if !first.written {
        let rule = match first.unit {
            Unit::VectorMemory => "a VALU instruction overwrites the data of a wide store",
            _ => "a VALU instruction overwrites source C of an MFMA",
        };
        let applies = footprint.unit.is_valu() && (first.unit == Unit::VectorMemory || !footprint.unit.is_mfma());
        return if overwritten && applies { (first.reach, rule) } else { NOTHING };
    }
    let mut need = match (first.unit, footprint.unit) {
        (Unit::Mfma { pipeline: Pipeline::Dgemm, .. }, Unit::Valu(VectorClass::DoubleFma)) if !overwritten => {
            (2, "an MFMA of doubles, then a multiply-add of doubles")
        }
        (Unit::SetRegister, Unit::SetRegister | Unit::GetRegister) => (2, "s_setreg, then an access to that register"),
        (Unit::Salu, _) => NOTHING,
        _ if first.span.overlaps(Span::EXEC) => after_exec_write(second),
        _ if overwritten => overwrite(first, footprint.unit),
        _ => NOTHING,
    };
    for read in footprint.reads.iter().filter(|read| read.span.overlaps(first.span)) {
        need = need.max(match first.unit {
            Unit::Salu if read.role == Role::Index => {
                (1, "SALU writes M0, then it is used as an index, address or message")
            }
            Unit::Salu => NOTHING,
            Unit::Mfma { pipeline, passes } => read_of_mfma_result(pipeline, passes, first.span, read, footprint.unit),
            _ if first.span.is_vector() => read_of_vgpr(first.unit, read, second),
            _ => read_of_sgpr(read, footprint.unit),
        });
    }
    need
}

fn uses_dpp(step: &Step) -> bool {
    matches!(&step.action, Action::Vector(op) if op.dpp.is_some())
}

fn after_exec_write(second: &Step) -> Need {
    match second.footprint.unit {
        Unit::VectorMemory => (5, "VALU writes EXEC, then vector memory uses it"),
        Unit::LaneAccess => (4, "VALU writes EXEC, then a lane is read or written"),
        Unit::Mfma { .. } => (4, "VALU writes EXEC, then an MFMA runs"),
        _ if uses_dpp(second) => (5, "VALU writes EXEC, then DPP uses it"),
        _ => NOTHING,
    }
}

fn overwrite(first: &Recent, second: Unit) -> Need {
    match first.unit {
        _ if second.is_mfma() => NOTHING,
        Unit::Mfma { pipeline, passes } => {
            (result_latency(pipeline, passes, Consumer::Valu), "the result of an MFMA is overwritten")
        }
        Unit::Valu(VectorClass::Dot(_)) if second.is_valu() && second != first.unit => {
            (3, "the result of a dot product is overwritten")
        }
        Unit::Valu(VectorClass::PartialWrite) if second == first.unit => (1, "two writes to parts of one VGPR"),
        _ => NOTHING,
    }
}

fn read_of_sgpr(read: &Read, second: Unit) -> Need {
    match read.role {
        _ if second == Unit::VectorMemory => (5, "VALU writes an SGPR, then vector memory reads it"),
        _ if !second.is_valu() => NOTHING,
        Role::ZeroFlag => (5, "VALU writes VCC or EXEC, then VALU reads VCCZ or EXECZ"),
        Role::LaneSelect => (4, "VALU writes an SGPR, then it selects a lane"),
        Role::DivisionMask => (4, "VALU writes VCC, then v_div_fmas reads it"),
        Role::CarryIn => NOTHING,
        _ => (2, "VALU writes an SGPR, then VALU reads it"),
    }
}

fn read_of_vgpr(first: Unit, read: &Read, second: &Step) -> Need {
    let unit = second.footprint.unit;
    match first {
        Unit::Valu(VectorClass::Dot(_)) if unit != first || read.role != Role::Accumulator => {
            (3, "the result of a dot product is read, other than as the accumulator of the same opcode")
        }
        _ if unit.is_mfma() => (2, "VALU writes a register, then an MFMA reads it"),
        _ if uses_dpp(second) => (2, "VALU writes a VGPR, then DPP reads it"),
        _ if unit == Unit::LaneAccess => (1, "VALU writes a VGPR, then one of its lanes is read"),
        Unit::Valu(VectorClass::Transcendental) if unit.is_valu() && unit != first => {
            (1, "VALU reads the result of a transcendental instruction")
        }
        Unit::Valu(VectorClass::PartialWrite) if unit.is_valu() => {
            (1, "VALU reads a VGPR of which a part was just written")
        }
        _ => NOTHING,
    }
}

/// What kind of instruction uses the result of an MFMA.
#[derive(Clone, Copy)]
pub(super) enum Consumer {
    Valu,
    Memory,
}

impl Consumer {
    pub fn of(unit: Unit) -> Consumer {
        if unit.is_valu() { Consumer::Valu } else { Consumer::Memory }
    }
}

/// The wait states until an MFMA's result is in the register file.
pub(super) fn result_latency(pipeline: Pipeline, passes: u32, consumer: Consumer) -> u32 {
    match (pipeline, passes, consumer) {
        (Pipeline::Xdl, ..) => passes + 3,
        (Pipeline::Sgemm, ..) => passes + 2,
        (Pipeline::Dgemm, 4, Consumer::Valu) => 6,
        (Pipeline::Dgemm, 4, Consumer::Memory) => 9,
        (Pipeline::Dgemm, _, Consumer::Valu) => 11,
        (Pipeline::Dgemm, _, Consumer::Memory) => 18,
    }
}

fn read_of_mfma_result(pipeline: Pipeline, passes: u32, result: Span, read: &Read, second: Unit) -> Need {
    let next = match second {
        Unit::Mfma { pipeline, .. } if read.role == Role::Accumulator => pipeline,
        _ => return (result_latency(pipeline, passes, Consumer::of(second)), "the result of an MFMA is read"),
    };
    let is_same_registers = read.span == result;
    let wait_states = match (pipeline, passes) {
        (Pipeline::Dgemm, _) if next == Pipeline::Xdl => 0,
        (Pipeline::Dgemm, 4) if is_same_registers && next != Pipeline::Dgemm => 0,
        (Pipeline::Dgemm, 4) => 4,
        (_, 2) if is_same_registers => 2,
        _ if is_same_registers => 0,
        (Pipeline::Sgemm, ..) => passes,
        (Pipeline::Xdl | Pipeline::Dgemm, ..) => passes + 1,
    };
    (wait_states, "the result of an MFMA is read as source C")
}
