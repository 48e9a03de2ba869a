//! What the wait states of an MFMA depend on.

use comber_amdgpu_mc::{Opcode, OperandName, Operation, ValueType};
use comber_mir::{InstData, PhysReg};

use crate::info::gpu::Gpu;
use crate::info::instr::TargetInst;
use crate::late::edit::register;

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
        // The table gives the accumulator a float type only if the factors have that type too.
        let pipeline = match opcode.desc().operand(OperandName::Src2).map(|sum| sum.value_type) {
            Some(ValueType::F64) => Pipeline::Dgemm,
            Some(ValueType::F32) => Pipeline::Sgemm,
            _ => Pipeline::Xdl,
        };
        Mfma { pipeline, passes: gpu.cost_of(opcode).held, operation: opcode.desc().operation }
    }
}

/// The register that a matrix or dot product adds to.
pub(super) fn accumulator(data: &InstData) -> Option<PhysReg> {
    register(data, OperandName::DstIn).or(register(data, OperandName::Src2))
}

/// Whether a matrix or dot product multiplies any part of `reg`.
pub(super) fn is_factor(reg: PhysReg, data: &InstData) -> bool {
    let is_in = |name| register(data, name).is_some_and(|source| source.overlaps(reg));
    // The third source of a sparse MFMA holds the indices of a factor.
    let is_sparse = data.get(OperandName::DstIn).is_some();
    is_in(OperandName::Src0) || is_in(OperandName::Src1) || (is_sparse && is_in(OperandName::Src2))
}
