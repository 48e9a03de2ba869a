//! CDNA3's wait states: those of sections 4.5 and 7.5 of its manual, and the few more that LLVM's
//! `GCNHazardRecognizer` keeps. Where the table of 7.5 is unclear, this follows LLVM's `checkMAIHazards90A`.

use super::wait_states::{Mfma, MfmaWaitStates, Overlap, Pipeline, WaitStates};

pub(super) const WAIT_STATES: WaitStates = WaitStates {
    sgpr_to_valu: 2,
    sgpr_to_early_read: 4,
    exec_to_lane_access: 4,
    sgpr_to_memory: 5,
    vgpr_to_register_file: 2,
    late_forwarding: 1,
    dot_to_other: 3,
    wide_store_to_overwrite: 2,
    // The manual exempts these stores, but LLVM pull request 197267 does not.
    offset_store_to_overwrite: 1,
    setreg_to_access: 2,
    m0_to_index: 1,
    dgemm_to_fma: 2,
    across_dgemm_to_memory: 0,
    mfma: MfmaWaitStates { until_written, until_stored, until_accumulated, until_accumulator_read },
};

fn until_written(mfma: Mfma) -> u8 {
    match mfma.pipeline {
        Pipeline::Xdl => mfma.passes + 3,
        Pipeline::Sgemm => mfma.passes + 2,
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
    let is_forwarded = mfma.forwards_to(next, overlap);
    match mfma.pipeline {
        Pipeline::Dgemm if next.pipeline == Pipeline::Xdl => 0,
        Pipeline::Dgemm if mfma.is_short_dgemm() => 4,
        _ if is_forwarded && mfma.is_shortest() => 2,
        _ if is_forwarded => 0,
        Pipeline::Sgemm => mfma.passes,
        Pipeline::Xdl | Pipeline::Dgemm => mfma.passes + 1,
    }
}

fn until_accumulator_read(mfma: Mfma) -> u8 {
    match mfma.pipeline {
        Pipeline::Xdl => mfma.passes - 1,
        Pipeline::Sgemm | Pipeline::Dgemm => 0,
    }
}
