//! The hazards that RDNA3 and RDNA4 share. They are cured by other VALU instructions, not by nops.

use super::footprint::{Role, Unit};
use crate::error::Fault;
use crate::registers::Span;
use crate::rule::Referee;
use crate::step::{Action, Control, Step, VectorClass};

#[derive(Default)]
pub(crate) struct History {
    /// The last VALU instruction, if it is a WMMA, and its result.
    wmma: Option<(u64, Span)>,
    /// The last VALU instruction other than `v_nop`, if it wrote EXEC.
    exec_compare: Option<u64>,
    follows_nop: bool,
    /// How many instructions of a clause are still to come.
    clause_remaining: u32,
    /// The unit of the clause's instructions so far.
    clause_unit: Option<Unit>,
}

/// A bit for each scalar register of a span, other than EXEC.
pub(super) fn sgpr_bits(span: Span) -> u128 {
    if span.is_scalar() && !span.overlaps(Span::EXEC) { ((1 << span.dwords()) - 1) << span.number() } else { 0 }
}

impl History {
    pub fn issue(&mut self, step: &Step, referee: &mut Referee) -> Result<(), Fault> {
        referee.judge(self.track_clause(step))?;
        if step.footprint.unit.is_valu() {
            referee.judge(self.check_valu(step))?;
            self.remember_valu(step);
        }
        if matches!(step.action, Action::Control(Control::ReleaseVgprs)) && !self.follows_nop {
            referee.report(Fault::Illegal("the message that releases VGPRs must follow an s_nop"))?;
        }
        self.follows_nop = matches!(step.action, Action::Control(Control::Nop { .. }));
        Ok(())
    }

    /// A clause holds instructions of one kind, and none that waits, branches or is for the SALU (RDNA3 5.2).
    fn track_clause(&mut self, step: &Step) -> Result<(), Fault> {
        if self.clause_remaining == 0 {
            if let Action::Control(Control::Clause { length }) = step.action {
                self.clause_remaining = length;
                self.clause_unit = None;
            }
            return Ok(());
        }
        self.clause_remaining -= 1;
        let fits = match (&step.action, step.footprint.unit) {
            (
                Action::Control(
                    Control::Hint | Control::ScalarCache { .. } | Control::Nop { .. } | Control::WaitForAlu { .. },
                ),
                _,
            ) => true,
            (Action::Control(_), _) | (_, Unit::Salu) => false,
            (_, unit) => {
                let unit = if unit.is_valu() { Unit::Valu(VectorClass::Plain) } else { unit };
                *self.clause_unit.get_or_insert(unit) == unit
            }
        };
        if !fits {
            return Err(Fault::Illegal("the instruction does not belong in the clause that s_clause began"));
        }
        Ok(())
    }

    fn remember_valu(&mut self, step: &Step) {
        let address = step.address;
        let unit = step.footprint.unit;
        self.wmma = if unit == Unit::Wmma { Some((address, step.footprint.writes[0])) } else { None };
        if unit != Unit::Valu(VectorClass::Nop) {
            let writes_exec = matches!(&step.action, Action::Vector(op) if op.flags.exec);
            self.exec_compare = if writes_exec { Some(address) } else { None };
        }
    }

    /// RDNA3 7.9, and RDNA4 7.2.8 and 7.12.1. That `v_nop` does not help `v_permlane` is from LLVM.
    fn check_valu(&self, step: &Step) -> Result<(), Fault> {
        let footprint = &step.footprint;
        let hazard = |after, rule| Err(Fault::Hazard { rule, after });
        if footprint.unit == Unit::Wmma
            && let Some((after, result)) = self.wmma
            && footprint.reads.iter().any(|read| read.role == Role::Source && read.span.overlaps(result))
        {
            return hazard(
                after,
                "a WMMA takes a factor or indices from the one before it, with no VALU instruction between",
            );
        }
        if footprint.unit == Unit::Permlane
            && let Some(after) = self.exec_compare
        {
            return hazard(after, "v_permlane follows v_cmpx with no VALU instruction other than v_nop between");
        }
        Ok(())
    }
}
