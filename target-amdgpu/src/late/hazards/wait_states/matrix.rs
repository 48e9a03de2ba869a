//! The wait states after an MFMA (CDNA3 7.5; where its table is unclear, LLVM's `checkMAIHazards90A`).

use comber_amdgpu_mc::{Generation, Opcode, OperandName, Operation, ValueType};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Pipeline {
    /// Factors of 16 bits or fewer, and XF32.
    Xdl,
    Sgemm,
    Dgemm,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Mfma {
    pub pipeline: Pipeline,
    passes: u8,
    /// The same whichever bank its accumulator is in, and whether or not its result is tied to that.
    operation: Operation,
}

impl Mfma {
    pub fn of(opcode: Opcode) -> Mfma {
        // The table gives the accumulator a float type only if the factors have that type too.
        let pipeline = match opcode.desc().operand(OperandName::Src2).map(|sum| sum.value_type) {
            Some(ValueType::F64) => Pipeline::Dgemm,
            Some(ValueType::F32) => Pipeline::Sgemm,
            _ => Pipeline::Xdl,
        };
        Mfma { pipeline, passes: opcode.schedule(Generation::Cdna3).held, operation: opcode.desc().operation }
    }

    /// Until its result may be overwritten, or read by the VALU or as a factor.
    pub fn until_written(self) -> u8 {
        match (self.pipeline, self.passes) {
            (Pipeline::Xdl, passes) => passes + 3,
            (Pipeline::Sgemm, passes) => passes + 2,
            (Pipeline::Dgemm, 4) => 6,
            (Pipeline::Dgemm, _) => 11,
        }
    }

    /// Until a memory instruction may read its result. No wait is longer.
    pub fn until_stored(self) -> u8 {
        match (self.pipeline, self.passes) {
            (Pipeline::Dgemm, 4) => 9,
            (Pipeline::Dgemm, _) => 18,
            _ => self.until_written(),
        }
    }

    /// Until `next` may accumulate onto its result: onto exactly those registers, or onto some of them.
    pub fn until_accumulated(self, next: Mfma, is_exact: bool) -> u8 {
        // A result is forwarded only along a chain of one operation (LLVM pull request 218363).
        let is_forwarded = is_exact && next.operation == self.operation;
        match (self.pipeline, self.passes, is_forwarded) {
            (Pipeline::Dgemm, ..) if next.pipeline == Pipeline::Xdl => 0,
            (Pipeline::Dgemm, 4, _) => 4,
            (_, 2, true) => 2,
            (_, _, true) => 0,
            (Pipeline::Sgemm, passes, false) => passes,
            (Pipeline::Xdl | Pipeline::Dgemm, passes, false) => passes + 1,
        }
    }

    /// Until something other than an MFMA may overwrite its accumulator.
    pub fn until_accumulator_read(self) -> u8 {
        if self.pipeline == Pipeline::Xdl { self.passes - 1 } else { 0 }
    }
}
