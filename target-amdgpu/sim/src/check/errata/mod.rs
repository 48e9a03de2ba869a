//! The errata that neither AMD's manuals nor LLVM 22 know in full. They are apart from the other hazards so that a
//! launch of LLVM's code can tolerate them.

mod clause;
mod masks;

use comber_amdgpu_mc::Operation;

use self::clause::LongClause;
use self::masks::LaneMasks;
use super::cdna_hazards::{Consumer, result_latency};
use super::footprint::{Pipeline, Role, Unit};
use crate::error::Fault;
use crate::machine::{HazardRules, Machine};
use crate::registers::{Budget, Span};
use crate::step::{Action, Addressing, Control, MatrixKind, MatrixOp, Quirk, Step, VectorClass, VectorOp};

/// gfx942 hands out VGPRs in blocks of this many.
const VGPR_BLOCK: u32 = 8;

/// The rule that is broken, if any.
type Verdict = Result<(), &'static str>;

/// What a recent instruction of gfx942 is still doing with some registers.
#[derive(Clone, Copy)]
enum Activity {
    /// A buffer store reads more than two dwords of data.
    Storing,
    /// A mixed multiply-add writes half of a register.
    Mixing,
    Multiplying {
        operation: Operation,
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
}

/// What a wave has lately executed, as far as these errata depend on it.
pub(crate) struct Errata {
    machine: Machine,
    vgprs: u32,
    recent: Vec<Recent>,
    /// The wave has waited for all VALU results, and has started no VALU instruction since.
    is_valu_idle: bool,
    clause: LongClause,
    masks: LaneMasks,
}

impl Errata {
    pub fn new(machine: Machine, budget: Budget) -> Self {
        Errata {
            machine,
            clause: LongClause::default(),
            masks: LaneMasks::default(),
            vgprs: budget.vgprs,
            recent: Vec::new(),
            is_valu_idle: false,
        }
    }

    /// Checks the next instruction and remembers it.
    #[inline]
    pub fn issue(&mut self, step: &Step) -> Result<(), Fault> {
        let verdict = match self.machine.facts.hazards {
            HazardRules::Cdna3 => self.issue_on_cdna(step),
            HazardRules::Rdna3 => self.issue_on_rdna(step),
        };
        verdict.map_err(|rule| Fault::Erratum { rule })
    }

    /// The parity rule, and that a wait for the VALU cures it, are from LLVM pull request 220348.
    fn issue_on_rdna(&mut self, step: &Step) -> Verdict {
        if self.machine.wave_size == 64 {
            self.masks.issue(step)?;
        }
        match &step.action {
            Action::Control(Control::WaitForAlu { vector: true, .. }) => self.is_valu_idle = true,
            Action::Vector(op) if op.class == VectorClass::Dual && !self.is_valu_idle && shares_parity(op) => {
                return Err("the halves of a dual-issue pair read two even or two odd VGPRs in one source slot");
            }
            _ if step.footprint.unit.is_valu() => self.is_valu_idle = false,
            _ => {}
        }
        Ok(())
    }

    fn issue_on_cdna(&mut self, step: &Step) -> Verdict {
        if let Action::Vector(op) = &step.action {
            self.check_operands(op)?;
        }
        if self.machine.xnack {
            self.clause.issue(&step.footprint)?;
        }
        for earlier in &self.recent {
            earlier.check(step)?;
        }
        let wait_states = step.wait_states();
        self.recent.retain_mut(|earlier| {
            earlier.age += wait_states;
            earlier.age < earlier.activity.duration()
        });
        self.recent.extend(Recent::of(step));
        Ok(())
    }

    /// From LLVM pull request 183839, and LLVM's `CvtFP8VOP1Bug`.
    fn check_operands(&self, op: &VectorOp) -> Verdict {
        match op.quirk {
            Some(Quirk::WideShift) if self.is_last_vgpr(op.passes[0].sources[0].operand.span()) => {
                Err("a 64-bit shift takes its amount from the last VGPR that the wave owns")
            }
            Some(Quirk::PlainFp8Conversion) => Err("a conversion from an 8-bit float is reliable only with SDWA"),
            _ => Ok(()),
        }
    }

    fn is_last_vgpr(&self, span: Span) -> bool {
        span.is_vector() && span.number() + 1 == self.vgprs.next_multiple_of(VGPR_BLOCK)
    }
}

fn shares_parity(pair: &VectorOp) -> bool {
    let mut slots = pair.passes[0].sources.iter().zip(&pair.passes[1].sources).take(2);
    slots.any(|(x, y)| x.operand.span().shares_bank(y.operand.span(), 2))
}

impl Activity {
    /// The wait states after which it is over.
    fn duration(self) -> u32 {
        match self {
            Activity::Storing | Activity::Mixing => 1,
            Activity::Multiplying { pipeline, passes, .. } => result_latency(pipeline, passes, Consumer::Memory),
        }
    }
}

impl Recent {
    fn of(step: &Step) -> Option<Recent> {
        let (activity, span) = match (&step.action, step.footprint.unit) {
            (Action::Memory(op), _) if matches!(op.addressing, Addressing::Buffer { .. }) => {
                let data = op.parts.iter().map(|part| part.data).find(|data| data.dwords() > 2)?;
                (Activity::Storing, data)
            }
            (Action::Vector(op), _) if op.quirk == Some(Quirk::MixedHalf) => {
                (Activity::Mixing, op.passes[0].destination.span)
            }
            (Action::Matrix(op), Unit::Mfma { pipeline, passes }) => {
                (Activity::Multiplying { operation: mfma_operation(step)?, pipeline, passes }, op.destination)
            }
            _ => return None,
        };
        Some(Recent { activity, span, age: 0 })
    }

    fn check(&self, next: &Step) -> Verdict {
        let is_valu = next.footprint.unit.is_valu();
        let is_written = next.footprint.writes_to(self.span);
        match self.activity {
            // LLVM pull request 197267.
            Activity::Storing if is_valu && is_written => {
                Err("the data of a wide buffer store is overwritten at once, which an SGPR offset does not allow")
            }
            // `getDstSelForwardingOperand` in ROCm's LLVM.
            Activity::Mixing if is_valu && (is_written || next.footprint.reads_from(self.span)) => {
                Err("VALU uses a VGPR of which a mixed multiply-add has just written a half")
            }
            Activity::Multiplying { operation, pipeline, passes } => {
                self.check_after_mfma(operation, pipeline, passes, next)
            }
            Activity::Storing | Activity::Mixing => Ok(()),
        }
    }

    fn check_after_mfma(&self, operation: Operation, pipeline: Pipeline, passes: u32, next: &Step) -> Verdict {
        let unit = next.footprint.unit;
        // LLVM's `getMaxWindowDeficit`: an MFMA's result counts even after a later one has overwritten it.
        const OVERTAKEN: &str = "a register is used before an MFMA has written it, though a later MFMA has";
        if !unit.is_mfma()
            && next.footprint.writes_to(self.span)
            && self.age < result_latency(pipeline, passes, Consumer::Valu)
        {
            return Err(OVERTAKEN);
        }
        for read in next.footprint.reads.iter().filter(|read| read.span.overlaps(self.span)) {
            if read.role == Role::Accumulator
                && let Unit::Mfma { pipeline: next_pipeline, .. } = unit
            {
                // LLVM pull request 218363.
                let is_forwarded = mfma_operation(next) == Some(operation) && read.span == self.span;
                if !is_forwarded && self.age < until_accumulated(pipeline, passes, next_pipeline) {
                    return Err("an MFMA accumulates onto the result of another kind of MFMA too soon");
                }
            } else if self.age < result_latency(pipeline, passes, Consumer::of(unit)) {
                return Err(OVERTAKEN);
            }
        }
        Ok(())
    }
}

fn mfma_operation(step: &Step) -> Option<Operation> {
    match step.action {
        Action::Matrix(MatrixOp { kind: MatrixKind::Mfma(mfma), .. }) => Some(mfma.operation),
        _ => None,
    }
}

/// The wait states until an MFMA's result can be source C without being forwarded (CDNA3 7.5).
fn until_accumulated(pipeline: Pipeline, passes: u32, next: Pipeline) -> u32 {
    match (pipeline, passes) {
        (Pipeline::Dgemm, _) if next == Pipeline::Xdl => 0,
        (Pipeline::Sgemm, _) | (Pipeline::Dgemm, 4) => passes,
        (Pipeline::Xdl | Pipeline::Dgemm, _) => passes + 1,
    }
}
