//! What a kernel's register pressure means for its occupancy and its spills. It mirrors how `regalloc` budgets.

use comber_sched::{Pressure, Spills};

use crate::info::gpu::Gpu;
use crate::info::kernel::Kernel;
use crate::info::occupancy::{ACCUM_OFFSET_GRANULE, ADDRESSABLE_VGPRS};
use crate::info::registers::Bank;

// These many registers are left free when hiding latency, so that tuples find aligned gaps without moves.
const SGPR_SLACK: u32 = 8;
const VGPR_SLACK: u32 = 3;

// Estimates of the cycles that each spilled register costs a block: in a VGPR's lane, in an AGPR, and in scratch.
const LANE_SPILL_CYCLES: u32 = 2;
const AGPR_SPILL_CYCLES: u32 = 4;
const SCRATCH_SPILL_CYCLES: u32 = 16;

#[derive(Clone, Copy)]
pub(super) struct RegisterFiles {
    gpu: Gpu,
    pub min_waves: u32,
    max_waves: u32,
    sgpr_limit: u32,
    /// The limit on VGPRs and AGPRs together.
    vector_limit: u32,
    pub agpr_limit: u32,
}

/// The SGPRs that are needed, with the one that allocation keeps as a temporary.
fn needed_sgprs(pressure: Pressure) -> u32 {
    count(pressure, Bank::Sgpr) + 1
}

pub(super) fn count(pressure: Pressure, bank: Bank) -> u32 {
    pressure[bank as usize].max(0) as u32
}

impl RegisterFiles {
    pub fn new(gpu: &Gpu, kernel: &Kernel) -> Self {
        RegisterFiles {
            gpu: *gpu,
            min_waves: kernel.min_waves(gpu),
            max_waves: kernel.max_waves(gpu),
            sgpr_limit: kernel.sgpr_limit(gpu),
            vector_limit: kernel.vgpr_limit(gpu),
            agpr_limit: kernel.agpr_limit(gpu),
        }
    }

    /// Whether using AGPRs gives the kernel more registers than the VGPRs that it can name.
    pub fn gains_from_agprs(&self) -> bool {
        self.agpr_limit > 0 && self.vector_limit > ADDRESSABLE_VGPRS
    }

    fn spilled_sgprs(&self, pressure: Pressure) -> u32 {
        needed_sgprs(pressure).saturating_sub(self.sgpr_limit)
    }

    /// The VGPRs that hold spilled SGPRs, and the one that carries values between AGPRs.
    fn reserved_vgprs(&self, pressure: Pressure) -> u32 {
        let for_sgprs = self.spilled_sgprs(pressure).div_ceil(self.gpu.wave_size());
        let for_agprs = if count(pressure, Bank::Agpr) > 0 { 1 } else { 0 };
        for_sgprs + for_agprs
    }

    fn needed_vgprs(&self, pressure: Pressure) -> u32 {
        count(pressure, Bank::Vgpr) + self.reserved_vgprs(pressure)
    }

    pub fn occupancy(&self, peak: Pressure) -> u32 {
        let combined = self.gpu.combined_vgprs(self.needed_vgprs(peak), count(peak, Bank::Agpr));
        let by_vgprs = self.gpu.waves_with_vgprs(combined.min(self.vector_limit));
        let by_sgprs = self.gpu.waves_with_sgprs(needed_sgprs(peak).min(self.sgpr_limit));
        by_vgprs.min(by_sgprs).clamp(self.min_waves, self.max_waves)
    }

    /// The registers that a schedule may use with so many waves. The AGPRs get what `peak` has of them.
    pub fn budget(&self, waves: u32, peak: Pressure) -> Pressure {
        let sgprs = self.gpu.sgprs_for_waves(waves).min(self.sgpr_limit);
        let vectors = self.gpu.vgprs_for_waves(waves).min(self.vector_limit);
        let agprs = count(peak, Bank::Agpr).next_multiple_of(ACCUM_OFFSET_GRANULE).min(self.agpr_limit);
        let vgprs = vectors.saturating_sub(agprs).min(ADDRESSABLE_VGPRS);
        let mut budget = Pressure::ZERO;
        budget[Bank::Sgpr as usize] = sgprs.saturating_sub(SGPR_SLACK) as i32;
        budget[Bank::Vgpr as usize] = vgprs.saturating_sub(self.reserved_vgprs(peak) + VGPR_SLACK) as i32;
        budget[Bank::Agpr as usize] = agprs as i32;
        budget
    }

    /// The VGPRs that are live beyond those that the kernel can have.
    pub fn excess_vgprs(&self, pressure: Pressure) -> u32 {
        let agprs = count(pressure, Bank::Agpr).min(self.agpr_limit);
        let room = self.vector_limit.saturating_sub(agprs).min(ADDRESSABLE_VGPRS);
        self.needed_vgprs(pressure).saturating_sub(room)
    }

    pub fn spills(&self, pressure: Pressure) -> Spills {
        let agprs = count(pressure, Bank::Agpr);
        let agprs_beside_all_vgprs = self.vector_limit.saturating_sub(ADDRESSABLE_VGPRS).min(self.agpr_limit);
        let spare_agprs = agprs_beside_all_vgprs.saturating_sub(agprs);
        let excess = self.excess_vgprs(pressure);
        let to_agprs = excess.min(spare_agprs);
        let memory = (excess - to_agprs) + agprs.saturating_sub(self.agpr_limit);
        let cycles = LANE_SPILL_CYCLES * self.spilled_sgprs(pressure)
            + AGPR_SPILL_CYCLES * to_agprs
            + SCRATCH_SPILL_CYCLES * memory;
        Spills { memory, cycles }
    }
}
