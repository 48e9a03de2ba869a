//! The errata of CDNA.

use comber_amdgpu_mc::Operation;

use super::Verdict;
use super::clause::LongClause;
use crate::check::cdna_hazards::{self, reader};
use crate::check::footprint::{Role, Unit};
use crate::machine::{Consumer, Machine, Pipeline, WaitStates};
use crate::registers::{Budget, Span};
use crate::step::{Action, Addressing, MatrixKind, MatrixOp, Quirk, Step, VectorOp};

/// A wave gets VGPRs in blocks of this many.
const VGPR_BLOCK: u32 = 8;

/// What tells one MFMA from another: the operation, and the registers of each factor.
type MfmaOpcode = (Operation, [u32; 2]);

/// What a recent instruction is still doing with some registers.
#[derive(Clone, Copy)]
enum Activity {
    /// A buffer store reads more than two dwords of data.
    Storing,
    /// A mixed multiply-add writes half of a register.
    Mixing,
    Multiplying {
        opcode: MfmaOpcode,
        pipeline: Pipeline,
        passes: u32,
    },
}

#[derive(Clone, Copy)]
struct Recent {
    activity: Activity,
    span: Span,
    /// The wait states issued since.
    age: u32,
    /// The wait states after which it is over.
    duration: u32,
}

pub(crate) struct History {
    machine: Machine,
    rules: &'static WaitStates,
    vgprs: u32,
    recent: Vec<Recent>,
    clause: LongClause,
    /// For a generic target, the hazards as its slowest processor has them.
    slowest_member: Option<cdna_hazards::History>,
}

impl History {
    pub fn new(machine: Machine, rules: &'static WaitStates, budget: Budget) -> Self {
        let slowest = machine.facts.errata.slowest_member;
        History {
            machine,
            rules: slowest.unwrap_or(rules),
            vgprs: budget.vgprs,
            recent: Vec::new(),
            clause: LongClause::default(),
            slowest_member: slowest.map(|rules| cdna_hazards::History::new(rules, false)),
        }
    }

    pub fn issue(&mut self, step: &Step) -> Verdict {
        if let Some(history) = &mut self.slowest_member
            && history.issue(step).is_err()
        {
            return Err("another processor that runs this generic target needs more wait states");
        }
        if let Action::Vector(op) = &step.action {
            self.check_operands(op)?;
        }
        if self.machine.xnack {
            self.clause.issue(&step.footprint)?;
        }
        for earlier in &self.recent {
            self.check_after(earlier, step)?;
        }
        let wait_states = step.wait_states();
        self.recent.retain_mut(|earlier| {
            earlier.age += wait_states;
            earlier.age < earlier.duration
        });
        self.recent.extend(self.activity_of(step));
        Ok(())
    }

    fn check_operands(&self, op: &VectorOp) -> Verdict {
        let errata = &self.machine.facts.errata;
        match op.quirk {
            // LLVM pull request 183839.
            Some(Quirk::WideShift)
                if errata.shift_by_last_vgpr && self.is_last_vgpr(op.passes[0].sources[0].operand.span()) =>
            {
                Err("a 64-bit shift takes its amount from the last VGPR that the wave owns")
            }
            // LLVM's `CvtFP8VOP1Bug`.
            Some(Quirk::PlainFp8Conversion) if errata.plain_fp8_conversion => {
                Err("a conversion from an 8-bit float is reliable only with SDWA")
            }
            // Pull request 2459 of rocMLIR, and `fixPkF32InvalidOpSel` in a branch of LLVM.
            Some(Quirk::CrossedSingles) if errata.crossed_packed_singles => {
                Err("packed single precision may lose a low result that takes this source from a high half")
            }
            _ => Ok(()),
        }
    }

    fn is_last_vgpr(&self, span: Span) -> bool {
        span.is_vector() && span.number() + 1 == self.vgprs.next_multiple_of(VGPR_BLOCK)
    }

    fn activity_of(&self, step: &Step) -> Option<Recent> {
        let errata = &self.machine.facts.errata;
        let recent = |activity, span, duration| Some(Recent { activity, span, age: 0, duration });
        match (&step.action, step.footprint.unit) {
            (Action::Memory(op), _)
                if errata.late_buffer_data && matches!(op.addressing, Addressing::Buffer { .. }) =>
            {
                let data = op.parts.iter().map(|part| part.data).find(|data| data.dwords() > 2)?;
                recent(Activity::Storing, data, 1)
            }
            (Action::Vector(op), _) if errata.late_mixed_result && op.quirk == Some(Quirk::MixedHalf) => {
                recent(Activity::Mixing, op.passes[0].destination.span, 1)
            }
            (Action::Matrix(op), Unit::Mfma { pipeline, passes }) => {
                let activity = Activity::Multiplying { opcode: mfma_opcode(step)?, pipeline, passes };
                recent(activity, op.destination, self.rules.until_done(pipeline, passes))
            }
            _ => None,
        }
    }

    fn check_after(&self, earlier: &Recent, next: &Step) -> Verdict {
        let is_valu = next.footprint.unit.is_valu();
        let is_written = next.footprint.writes_to(earlier.span);
        match earlier.activity {
            // LLVM pull request 197267.
            Activity::Storing if is_valu && is_written => {
                Err("the data of a wide buffer store is overwritten at once, which an SGPR offset does not allow")
            }
            // `getDstSelForwardingOperand` in ROCm's LLVM.
            Activity::Mixing if is_valu && (is_written || next.footprint.reads_from(earlier.span)) => {
                Err("VALU uses a VGPR of which a mixed multiply-add has just written a half")
            }
            Activity::Multiplying { opcode, pipeline, passes } => {
                self.check_after_mfma(earlier, opcode, pipeline, passes, next)
            }
            Activity::Storing | Activity::Mixing => Ok(()),
        }
    }

    fn check_after_mfma(
        &self,
        earlier: &Recent,
        opcode: MfmaOpcode,
        pipeline: Pipeline,
        passes: u32,
        next: &Step,
    ) -> Verdict {
        let unit = next.footprint.unit;
        // LLVM's `getMaxWindowDeficit`: an MFMA's result counts even after a later one has overwritten it. These
        // checks also cover the longest waits of gfx950, of which LLVM 22 misses a part.
        if !unit.is_mfma()
            && next.footprint.writes_to(earlier.span)
            && earlier.age < self.rules.until_written(pipeline, passes, Consumer::Valu)
        {
            return Err("a register is overwritten before an MFMA has written it");
        }
        for read in next.footprint.reads.iter().filter(|read| read.span.overlaps(earlier.span)) {
            if read.role == Role::Accumulator
                && let Unit::Mfma { pipeline: next_pipeline, .. } = unit
            {
                // LLVM pull request 218363.
                let is_alike = !self.machine.facts.errata.unlike_mfma_chain || mfma_opcode(next) == Some(opcode);
                let is_forwarded = is_alike && read.span == earlier.span;
                if !is_forwarded && earlier.age < self.rules.until_accumulated(pipeline, passes, next_pipeline) {
                    return Err("an MFMA accumulates onto the result of another kind of MFMA too soon");
                }
            } else if earlier.age < self.rules.until_written(pipeline, passes, reader(unit)) {
                return Err("a register is read before an MFMA has written it");
            }
        }
        Ok(())
    }
}

fn mfma_opcode(step: &Step) -> Option<MfmaOpcode> {
    match step.action {
        Action::Matrix(MatrixOp { kind: MatrixKind::Mfma(mfma), factors, .. }) => {
            Some((mfma.operation, factors.map(Span::dwords)))
        }
        _ => None,
    }
}
