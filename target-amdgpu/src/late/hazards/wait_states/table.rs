//! What a family has to say about its wait states. No field has a default, and zero means that hardware checks.

use super::matrix::{Mfma, Overlap};

/// The wait states that must lie between an event and each thing that depends on it.
pub(in crate::late::hazards) struct WaitStates {
    /// After the VALU writes a scalar register, until the VALU reads it as an operand.
    pub sgpr_to_valu: u8,
    /// After the VALU writes a scalar register, until that selects a lane or `v_div_fmas` reads it. After the VALU
    /// writes EXEC, until an MFMA or a swap of lanes.
    pub sgpr_to_early_read: u8,
    /// After the VALU writes EXEC, until a single lane is read or written.
    pub exec_to_lane_access: u8,
    /// After the VALU writes a scalar register, until vector memory reads it or the VALU reads its zero flag. After
    /// the VALU writes EXEC, until DPP.
    pub sgpr_to_memory: u8,
    /// After a VGPR is written, until DPP, a swap of lanes or an MFMA reads it. Those get no forwarded operands.
    pub vgpr_to_register_file: u8,
    /// After the VALU writes a transcendental or a partial result, until the VALU uses it. After it writes any, until
    /// one of its lanes is read.
    pub late_forwarding: u8,
    /// After a dot product, until its result is used as anything but the accumulator of the same opcode.
    pub dot_to_other: u8,
    /// After a store of more than two words, until the VALU overwrites its data.
    pub wide_store_to_overwrite: u8,
    /// After a buffer store of more than two words with an offset in an SGPR, until the VALU overwrites its data.
    pub offset_store_to_overwrite: u8,
    /// After `s_setreg`, until the same hardware register is read or written.
    pub setreg_to_access: u8,
    /// After the SALU writes M0, until that serves as an index, an address or a message.
    pub m0_to_index: u8,
    /// After an MFMA of doubles, until any fused multiply-add of doubles.
    pub dgemm_to_fma: u8,
    /// After the VALU writes a vector register, until a memory instruction reads it, if an MFMA of doubles lies between.
    pub across_dgemm_to_memory: u8,
    pub mfma: MfmaWaitStates,
}

/// The wait states after an MFMA.
pub(in crate::late::hazards) struct MfmaWaitStates {
    /// Until its result may be overwritten, or read by the VALU or as a factor.
    pub until_written: fn(Mfma) -> u8,
    /// Until a memory instruction may read its result.
    pub until_stored: fn(Mfma) -> u8,
    /// Until the second MFMA may accumulate onto the result of the first. One of the two above is at least as long.
    pub until_accumulated: fn(Mfma, Mfma, Overlap) -> u8,
    /// Until something other than an MFMA may overwrite its accumulator.
    pub until_accumulator_read: fn(Mfma) -> u8,
}

impl WaitStates {
    /// The longest wait after the VALU writes a scalar register.
    pub(super) fn longest_after_sgpr(&self) -> u8 {
        self.sgpr_to_valu.max(self.sgpr_to_early_read).max(self.exec_to_lane_access).max(self.sgpr_to_memory)
    }

    /// The longest wait after the VALU writes a vector register.
    pub(super) fn longest_after_vgpr(&self) -> u8 {
        self.vgpr_to_register_file.max(self.late_forwarding)
    }
}
