//! CDNA2's wait states: those of sections 4.5 and 7.2 of its manual, and the few more that LLVM's
//! `GCNHazardRecognizer` keeps. Its MFMAs of `f32` run on the same pipeline as those of narrower types.

use super::wait_states::{Mfma, MfmaWaitStates, Overlap, Pipeline, WaitStates};

pub(super) const WAIT_STATES: WaitStates = WaitStates {
    sgpr_to_valu: 0,
    sgpr_to_early_read: 4,
    exec_to_lane_access: 0,
    sgpr_to_memory: 5,
    vgpr_to_register_file: 2,
    late_forwarding: 0,
    dot_to_other: 3,
    wide_store_to_overwrite: 1,
    offset_store_to_overwrite: 0,
    setreg_to_access: 2,
    m0_to_index: 1,
    dgemm_to_fma: 2,
    // The manual lacks this erratum, which is in LLVM's `checkMAIVALUHazards`.
    across_dgemm_to_memory: 2,
    mfma: MfmaWaitStates { until_written, until_stored, until_accumulated, until_accumulator_read },
};

fn until_written(mfma: Mfma) -> u8 {
    match mfma.pipeline {
        Pipeline::Xdl | Pipeline::Sgemm => mfma.passes + 3,
        Pipeline::Dgemm if mfma.is_short_dgemm() => 6,
        Pipeline::Dgemm => 11,
    }
}

fn until_stored(mfma: Mfma) -> u8 {
    match mfma.pipeline {
        Pipeline::Xdl | Pipeline::Sgemm => until_written(mfma),
        Pipeline::Dgemm if mfma.is_short_dgemm() => 9,
        Pipeline::Dgemm => 18,
    }
}

fn until_accumulated(mfma: Mfma, next: Mfma, overlap: Overlap) -> u8 {
    match mfma.pipeline {
        Pipeline::Dgemm if next.pipeline != Pipeline::Dgemm => 0,
        Pipeline::Dgemm if mfma.is_short_dgemm() => 4,
        _ if mfma.forwards_to(next, overlap) => 0,
        _ if next.pipeline == Pipeline::Dgemm => mfma.passes + 1,
        _ => mfma.passes,
    }
}

fn until_accumulator_read(mfma: Mfma) -> u8 {
    match mfma.pipeline {
        Pipeline::Xdl | Pipeline::Sgemm => mfma.passes - 1,
        Pipeline::Dgemm => 0,
    }
}
