//! Where the allocator's spill slots are, and the registers that expanding its instructions may use.

use comber_amdgpu_mc::Reg;

/// The VGPRs that have a value in every lane, active or not. The allocator knows nothing of them.
#[derive(Clone, Debug, Default)]
pub(super) struct WholeWave {
    /// Each lane of these holds an SGPR: first those saved for the caller, then EXEC, and then the spill slots.
    pub lanes: Vec<Reg>,
    /// The SGPRs that those have no room for pass through this one, on their way to and from scratch.
    pub window: Option<Reg>,
    /// Holds the number of the block that each parked lane waits for.
    pub parking: Option<Reg>,
}

impl WholeWave {
    pub fn all(&self) -> impl Iterator<Item = Reg> + '_ {
        self.lanes.iter().copied().chain(self.window).chain(self.parking)
    }
}

#[derive(Clone, Debug)]
pub(super) struct SpillLayout {
    /// Carries a value within the expansion of one instruction.
    pub temporary_sgpr: Reg,
    /// Does the same between AGPRs. Only a function that has AGPRs has it.
    pub temporary_vgpr: Reg,
    pub whole_wave: WholeWave,
    /// The SGPRs that a function preserves for its caller.
    pub saved_sgprs: Vec<u32>,
    /// Which of the lanes is the first SGPR slot.
    pub first_slot_lane: u32,
    /// The first VGPR slots are this many AGPRs.
    pub spare_agprs: u32,
    pub first_spare_agpr: u32,
    /// Where the other VGPR slots start in scratch.
    pub vgpr_offset: u32,
    /// Where the AGPR slots start.
    pub agpr_offset: u32,
    /// Where the pages of SGPR slots start.
    pub sgpr_offset: u32,
    /// The end of all slots.
    pub scratch_end: u64,
}
