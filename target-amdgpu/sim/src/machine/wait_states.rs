//! The wait states in which the generations of CDNA differ, from section 4.5 of each manual and the last section of
//! its chapter 7. Where a row there is unreadable, the figure is the one that LLVM's `GCNHazardRecognizer` uses.

/// The kinds of MFMA, by the names of CDNA3 7.5.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Pipeline {
    Xdl,
    Sgemm,
    Dgemm,
}

/// What an instruction does with the result of an MFMA, other than accumulate onto it.
#[derive(Clone, Copy)]
pub(crate) enum Consumer {
    Valu,
    Memory,
    Overwrite,
}

/// A figure for each of 2, 4, 8 and 16 passes.
#[derive(Debug, Clone, Copy)]
struct ByPasses([u32; 4]);

impl ByPasses {
    fn get(self, passes: u32) -> u32 {
        self.0[passes.ilog2() as usize - 1]
    }
}

#[derive(Debug)]
pub(crate) struct WaitStates {
    /// After the VALU writes an SGPR, until it reads that as a source or to select.
    pub sgpr_to_valu: u32,
    /// After the VALU writes EXEC, until a lane is read or written.
    pub exec_to_lane: u32,
    /// After the VALU writes a VGPR, until one of its lanes is read.
    pub vgpr_to_lane: u32,
    /// After a transcendental instruction, until another kind reads its result.
    pub transcendental: u32,
    /// After the VALU writes a part of a VGPR, until it uses that VGPR.
    pub partial_write: u32,
    /// After a store of more than two dwords, until the VALU overwrites them.
    pub wide_store: u32,
    /// After the VALU writes a VGPR, until memory reads it, if an MFMA of doubles lies between.
    pub across_dgemm: u32,
    /// MFMAs of single precision have a pipeline of their own.
    pub has_sgemm: bool,
    /// An XDL product of one block takes half the passes of the others of its size.
    pub fast_single_blocks: bool,
    /// After an MFMA of two passes, until another accumulates onto exactly its result.
    shortest_chain: u32,
    /// After an XDL product, until its result is in the register file.
    xdl_result: ByPasses,
    /// After an XDL product, until another accumulates onto a part of its result.
    xdl_to_xdl: ByPasses,
    /// The same, where the second MFMA is for another pipeline.
    xdl_to_other: ByPasses,
    /// After `v_mfma_f64_16x16x4`, until the VALU reads its result.
    wide_dgemm_result: u32,
    /// After `v_mfma_f64_16x16x4`, until an MFMA accumulates onto a part of its result.
    wide_dgemm_overlap: u32,
}

pub(super) const CDNA2: WaitStates = WaitStates {
    sgpr_to_valu: 0,
    exec_to_lane: 0,
    vgpr_to_lane: 0,
    transcendental: 0,
    partial_write: 0,
    wide_store: 1,
    // Only LLVM knows this one.
    across_dgemm: 2,
    has_sgemm: false,
    fast_single_blocks: false,
    shortest_chain: 0,
    xdl_result: ByPasses([5, 7, 11, 19]),
    xdl_to_xdl: ByPasses([2, 4, 8, 16]),
    xdl_to_other: ByPasses([3, 5, 9, 17]),
    wide_dgemm_result: 11,
    wide_dgemm_overlap: 9,
};

pub(super) const CDNA3: WaitStates = WaitStates {
    sgpr_to_valu: 2,
    exec_to_lane: 4,
    vgpr_to_lane: 1,
    transcendental: 1,
    partial_write: 1,
    wide_store: 2,
    across_dgemm: 0,
    has_sgemm: true,
    fast_single_blocks: true,
    shortest_chain: 2,
    xdl_to_xdl: ByPasses([3, 5, 9, 17]),
    ..CDNA2
};

pub(super) const CDNA4: WaitStates = WaitStates {
    xdl_result: ByPasses([5, 8, 12, 20]),
    xdl_to_xdl: ByPasses([4, 6, 10, 18]),
    xdl_to_other: ByPasses([3, 6, 10, 18]),
    wide_dgemm_result: 19,
    wide_dgemm_overlap: 17,
    ..CDNA3
};

impl WaitStates {
    /// The wait states until an MFMA's result is in the register file.
    pub fn until_written(&self, pipeline: Pipeline, passes: u32, consumer: Consumer) -> u32 {
        match (pipeline, passes, consumer) {
            (Pipeline::Xdl, ..) => self.xdl_result.get(passes),
            (Pipeline::Sgemm, ..) => passes + 2,
            (Pipeline::Dgemm, 4, Consumer::Valu | Consumer::Overwrite) => 6,
            (Pipeline::Dgemm, 4, Consumer::Memory) => 9,
            (Pipeline::Dgemm, _, Consumer::Valu) => self.wide_dgemm_result,
            // CDNA4 7.6 asks for as many as before a read. LLVM does not, so the rest are among the errata.
            (Pipeline::Dgemm, _, Consumer::Overwrite) => 11,
            (Pipeline::Dgemm, _, Consumer::Memory) => 18,
        }
    }

    /// The most wait states that anything needs after an MFMA.
    pub fn until_done(&self, pipeline: Pipeline, passes: u32) -> u32 {
        self.until_written(pipeline, passes, Consumer::Valu).max(self.until_written(pipeline, passes, Consumer::Memory))
    }

    /// The wait states until an MFMA's result can be source C of one for the pipeline `next`, if it is not forwarded.
    pub fn until_accumulated(&self, pipeline: Pipeline, passes: u32, next: Pipeline) -> u32 {
        match (pipeline, passes, next) {
            (Pipeline::Xdl, _, Pipeline::Xdl) => self.xdl_to_xdl.get(passes),
            (Pipeline::Xdl, ..) => self.xdl_to_other.get(passes),
            (Pipeline::Dgemm, _, Pipeline::Xdl) => 0,
            (Pipeline::Sgemm, ..) | (Pipeline::Dgemm, 4, _) => passes,
            (Pipeline::Dgemm, ..) => self.wide_dgemm_overlap,
        }
    }

    /// The same, where source C is exactly the result, which is then forwarded.
    pub fn until_forwarded(&self, pipeline: Pipeline, passes: u32, next: Pipeline) -> u32 {
        match (pipeline, passes, next) {
            (Pipeline::Dgemm, 4, Pipeline::Dgemm) => 4,
            (_, 2, _) => self.shortest_chain,
            _ => 0,
        }
    }
}
