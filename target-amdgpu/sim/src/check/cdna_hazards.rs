//! The wait states that CDNA needs between two instructions (CDNA3 4.5 and 7.5). Those that differ between its
//! generations are in [`WaitStates`].
//!
//! Every instruction is one wait state, and `s_nop N` is N + 1. Where a row of the manual's tables is unreadable, the
//! figure is the one that LLVM's `GCNHazardRecognizer` uses.

use super::footprint::{Footprint, Read, Role, Unit};
use crate::error::Fault;
use crate::machine::{Consumer, Pipeline, WaitStates};
use crate::registers::Span;
use crate::step::{Action, Step, VectorClass};

/// Wait states, and the rule that demands them.
type Need = (u32, &'static str);
const NOTHING: Need = (0, "");

/// LLVM 22 looks no further back than this many wait states, so a longer need is among the errata.
const MAX_REACH: u32 = 19;

/// One register range that a recent instruction writes, or still reads.
#[derive(Clone, Copy)]
struct Recent {
    address: u64,
    unit: Unit,
    span: Span,
    /// The part of it that no MFMA has written since.
    live: Span,
    written: bool,
    /// The wait states issued since.
    age: u32,
    /// The most wait states that any rule demands after it.
    reach: u32,
}

pub(crate) struct History {
    rules: &'static WaitStates,
    recent: Vec<Recent>,
    /// The last instruction is an MFMA of doubles.
    follows_dgemm: bool,
    xnack: bool,
    clause: Clause,
}

/// The latest consecutive memory instructions of one unit, which a page fault replays together.
#[derive(Default)]
struct Clause(Vec<(u64, Footprint)>);

impl History {
    pub fn new(rules: &'static WaitStates, xnack: bool) -> Self {
        History { rules, recent: Vec::new(), follows_dgemm: false, xnack, clause: Clause::default() }
    }

    pub fn issue(&mut self, step: &Step) -> Result<(), Fault> {
        let footprint = &step.footprint;
        for first in &self.recent {
            let (needed, rule) = self.required(first, step);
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
            if footprint.unit.is_mfma() {
                first.live = first.live.without(footprint.writes[0]);
            }
            first.age < first.reach && !superseded
        });
        self.remember(step.address, footprint);
        self.follows_dgemm = matches!(footprint.unit, Unit::Mfma { pipeline: Pipeline::Dgemm, .. });
        Ok(())
    }

    fn remember(&mut self, address: u64, footprint: &Footprint) {
        let unit = footprint.unit;
        let written = |span, reach| Recent { address, unit, span, live: span, written: true, age: 0, reach };
        for &span in &footprint.writes {
            let reach = match unit {
                Unit::Mfma { pipeline, passes } => self.rules.until_done(pipeline, passes).min(MAX_REACH),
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
                (Role::LateData, _) => self.rules.wide_store,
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

impl History {
    fn required(&self, first: &Recent, second: &Step) -> Need {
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
            (Unit::SetRegister, Unit::SetRegister | Unit::GetRegister) => {
                (2, "s_setreg, then an access to that register")
            }
            (Unit::Salu, _) => NOTHING,
            _ if first.span.overlaps(Span::EXEC) => self.after_exec_write(second),
            _ if overwritten => self.overwrite(first, footprint.unit),
            _ => NOTHING,
        };
        for read in footprint.reads.iter().filter(|read| read.span.overlaps(first.span)) {
            need = need.max(match first.unit {
                Unit::Salu if read.role == Role::Index => {
                    (1, "SALU writes M0, then it is used as an index, address or message")
                }
                Unit::Salu => NOTHING,
                Unit::Mfma { .. } if is_accumulator(read, footprint.unit) && !read.span.overlaps(first.live) => NOTHING,
                Unit::Mfma { pipeline, passes } => {
                    self.read_of_mfma_result(pipeline, passes, first.span, read, footprint.unit)
                }
                _ if first.span.is_vector() => self.read_of_vgpr(first.unit, read, second),
                _ => self.read_of_sgpr(read, footprint.unit),
            });
        }
        need
    }

    fn after_exec_write(&self, second: &Step) -> Need {
        match second.footprint.unit {
            Unit::VectorMemory => (5, "VALU writes EXEC, then vector memory uses it"),
            Unit::LaneAccess => (self.rules.exec_to_lane, "VALU writes EXEC, then a lane is read or written"),
            Unit::Permlane => (4, "VALU writes EXEC, then v_permlane runs"),
            Unit::Mfma { .. } => (4, "VALU writes EXEC, then an MFMA runs"),
            _ if uses_dpp(second) => (5, "VALU writes EXEC, then DPP uses it"),
            _ => NOTHING,
        }
    }

    fn overwrite(&self, first: &Recent, second: Unit) -> Need {
        match first.unit {
            _ if second.is_mfma() => NOTHING,
            Unit::Mfma { pipeline, passes } => (
                self.rules.until_written(pipeline, passes, Consumer::Overwrite),
                "the result of an MFMA is overwritten",
            ),
            Unit::Valu(VectorClass::Dot(_)) if second.is_valu() && second != first.unit => {
                (3, "the result of a dot product is overwritten")
            }
            Unit::Valu(VectorClass::PartialWrite) if second == first.unit => {
                (self.rules.partial_write, "two writes to parts of one VGPR")
            }
            _ => NOTHING,
        }
    }

    fn read_of_sgpr(&self, read: &Read, second: Unit) -> Need {
        match read.role {
            _ if second == Unit::VectorMemory => (5, "VALU writes an SGPR, then vector memory reads it"),
            _ if !second.is_valu() => NOTHING,
            Role::ZeroFlag => (5, "VALU writes VCC or EXEC, then VALU reads VCCZ or EXECZ"),
            Role::LaneSelect => (4, "VALU writes an SGPR, then it selects a lane"),
            Role::DivisionMask => (4, "VALU writes VCC, then v_div_fmas reads it"),
            Role::CarryIn => NOTHING,
            _ => (self.rules.sgpr_to_valu, "VALU writes an SGPR, then VALU reads it"),
        }
    }

    fn read_of_vgpr(&self, first: Unit, read: &Read, second: &Step) -> Need {
        let unit = second.footprint.unit;
        match first {
            Unit::Valu(VectorClass::Dot(_)) if unit != first || read.role != Role::Accumulator => {
                (3, "the result of a dot product is read, other than as the accumulator of the same opcode")
            }
            _ if unit.is_mfma() => (2, "VALU writes a register, then an MFMA reads it"),
            _ if uses_dpp(second) => (2, "VALU writes a VGPR, then DPP reads it"),
            _ if unit == Unit::Permlane => (2, "VALU writes a VGPR, then v_permlane reads it"),
            _ if self.follows_dgemm && matches!(unit, Unit::VectorMemory | Unit::Lds) => (
                self.rules.across_dgemm,
                "VALU writes a VGPR, then an MFMA of doubles runs, then memory reads the VGPR",
            ),
            _ if unit == Unit::LaneAccess => {
                (self.rules.vgpr_to_lane, "VALU writes a VGPR, then one of its lanes is read")
            }
            Unit::Valu(VectorClass::Transcendental) if unit.is_valu() && unit != first => {
                (self.rules.transcendental, "VALU reads the result of a transcendental instruction")
            }
            Unit::Valu(VectorClass::PartialWrite) if unit.is_valu() => {
                (self.rules.partial_write, "VALU reads a VGPR of which a part was just written")
            }
            _ => NOTHING,
        }
    }

    fn read_of_mfma_result(&self, pipeline: Pipeline, passes: u32, result: Span, read: &Read, second: Unit) -> Need {
        let next = match second {
            Unit::Mfma { pipeline, .. } if read.role == Role::Accumulator => pipeline,
            _ => return (self.rules.until_written(pipeline, passes, reader(second)), "the result of an MFMA is read"),
        };
        let wait_states = if read.span == result {
            self.rules.until_forwarded(pipeline, passes, next)
        } else {
            self.rules.until_accumulated(pipeline, passes, next)
        };
        (wait_states, "the result of an MFMA is read as source C")
    }
}

fn is_accumulator(read: &Read, unit: Unit) -> bool {
    unit.is_mfma() && read.role == Role::Accumulator
}

fn uses_dpp(step: &Step) -> bool {
    matches!(&step.action, Action::Vector(op) if op.dpp.is_some())
}

/// What a unit is, when it reads the result of an MFMA.
pub(super) fn reader(unit: Unit) -> Consumer {
    if unit.is_valu() { Consumer::Valu } else { Consumer::Memory }
}
