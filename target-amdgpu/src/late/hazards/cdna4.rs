//! CDNA4's wait states, from sections 4.5 and 7.6 of its manual. They are CDNA3's, but for longer waits after MFMAs.
//! Where the table of 7.6 is unclear, this follows LLVM's `checkMAIHazards90A`.
//!
//! The figures for doubles do not go by passes, so they also hold for code that is timed for CDNA3.

use super::cdna3;
use super::wait_states::{Mfma, MfmaWaitStates, Overlap, Pipeline, WaitStates};

pub(super) const WAIT_STATES: WaitStates = WaitStates {
    mfma: MfmaWaitStates { until_written, until_stored, until_accumulated, ..cdna3::WAIT_STATES.mfma },
    ..cdna3::WAIT_STATES
};

fn until_written(mfma: Mfma) -> u8 {
    match mfma.pipeline {
        Pipeline::Xdl if mfma.is_shortest() => 5,
        Pipeline::Xdl => mfma.passes + 4,
        Pipeline::Sgemm => mfma.passes + 2,
        Pipeline::Dgemm if mfma.is_short_dgemm() => 6,
        Pipeline::Dgemm => 19,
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
        Pipeline::Dgemm => 17,
        Pipeline::Sgemm => mfma.passes,
        Pipeline::Xdl if mfma.is_shortest() && next.pipeline != Pipeline::Xdl => 3,
        Pipeline::Xdl => mfma.passes + 2,
    }
}
