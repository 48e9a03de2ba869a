//! What the wait states of an MFMA depend on.

use comber_amdgpu_mc::{Generation, Opcode, OperandName, Operation, ValueType};

use crate::info::gpu::Gpu;

/// The part of the matrix core that runs an MFMA.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::late::hazards) enum Pipeline {
    /// For factors of 16 bits or fewer, and XF32.
    Xdl,
    /// For factors of `f32`.
    Sgemm,
    /// For factors of `f64`.
    Dgemm,
}

/// How the accumulator of one MFMA lies on the result of an earlier one.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::late::hazards) enum Overlap {
    Exact,
    Partial,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::late::hazards) struct Mfma {
    pub pipeline: Pipeline,
    pub passes: u8,
    /// This is the same whichever bank the accumulator is in, and whether or not the result is tied to it.
    pub operation: Operation,
}

impl Mfma {
    pub(super) fn of(gpu: &Gpu, opcode: Opcode) -> Mfma {
        // An accumulator has the type `f32` only with factors of `f32`, or of several words.
        let desc = opcode.desc();
        let has_single_factors = desc.operand(OperandName::Src0).is_some_and(|factor| factor.bits_on(gpu) == u32::BITS);
        let pipeline = match desc.operand(OperandName::Src2).map(|sum| sum.value_type) {
            Some(ValueType::F64) => Pipeline::Dgemm,
            Some(ValueType::F32) if has_single_factors => Pipeline::Sgemm,
            _ => Pipeline::Xdl,
        };
        Mfma { pipeline, passes: passes_of(gpu, opcode), operation: desc.operation }
    }

    /// Whether it is the smallest product of doubles, which adds after its last pass and so writes late.
    pub fn is_short_dgemm(self) -> bool {
        const SHORT_DGEMM_PASSES: u8 = 4;
        self.pipeline == Pipeline::Dgemm && self.passes == SHORT_DGEMM_PASSES
    }

    /// Whether no MFMA of any type has fewer passes.
    pub fn is_shortest(self) -> bool {
        const FEWEST_PASSES: u8 = 2;
        self.passes == FEWEST_PASSES
    }

    /// Whether its result is forwarded to the accumulator of `next`, which happens only along a chain of one operation
    /// (LLVM pull request 218363).
    pub fn forwards_to(self, next: Mfma, overlap: Overlap) -> bool {
        overlap == Overlap::Exact && next.operation == self.operation
    }
}

/// LLVM's MIR may have an MFMA that the processor lacks. That takes the passes of a family which has it.
fn passes_of(gpu: &Gpu, opcode: Opcode) -> u8 {
    let has_it = |generation: &Generation| opcode.base_size(*generation) != 0;
    let mut own_first = std::iter::once(gpu.generation()).chain(Generation::ALL.iter().copied());
    let generation = own_first.find(has_it).unwrap_or(gpu.generation());
    opcode.schedule(generation).held
}
