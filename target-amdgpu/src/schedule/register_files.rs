//! What a kernel's register pressure means for its occupancy and its spills. It mirrors how `allocate` budgets.

use comber_sched::{Pressure, Spills};

use crate::info::gpu::Gpu;
use crate::info::kernel::Kernel;
use crate::info::occupancy::{ACCUM_OFFSET_GRANULE, ADDRESSABLE_VGPRS};
use crate::info::registers::Bank;

/// Left free when hiding latency, so that tuples find aligned gaps without moves.
const SGPR_SLACK: u32 = 8;
const VGPR_SLACK: u32 = 3;

/// Estimates of the cycles that each spilled register costs a block: in a VGPR's lane, in an AGPR, and in scratch.
const LANE_SPILL_CYCLES: u32 = 2;
const AGPR_SPILL_CYCLES: u32 = 4;
const SCRATCH_SPILL_CYCLES: u32 = 16;

#[derive(Clone, Copy)]
pub(super) struct RegisterFiles {
    gpu: Gpu,
    pub min_waves: u32,
    max_waves: u32,
    sgpr_limit: u32,
    /// For VGPRs and AGPRs together.
    vector_limit: u32,
    pub agpr_limit: u32,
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

    /// One SGPR is kept as a temporary.
    fn spilled_sgprs(&self, pressure: Pressure) -> u32 {
        (count(pressure, Bank::Sgpr) + 1).saturating_sub(self.sgpr_limit)
    }

    /// The VGPRs that hold spilled SGPRs, and the one that carries values between AGPRs.
    fn reserved_vgprs(&self, pressure: Pressure) -> u32 {
        self.spilled_sgprs(pressure).div_ceil(self.gpu.wave_size()) + u32::from(count(pressure, Bank::Agpr) > 0)
    }

    pub fn occupancy(&self, peak: Pressure) -> u32 {
        let vgprs = count(peak, Bank::Vgpr) + self.reserved_vgprs(peak);
        let combined = self.gpu.combined_vgprs(vgprs, count(peak, Bank::Agpr)).min(self.vector_limit);
        let by_sgprs = self.gpu.waves_with_sgprs((count(peak, Bank::Sgpr) + 1).min(self.sgpr_limit));
        self.gpu.waves_with_vgprs(combined).min(by_sgprs).clamp(self.min_waves, self.max_waves)
    }

    pub fn budget(&self, waves: u32, peak: Pressure) -> Pressure {
        let agprs = count(peak, Bank::Agpr).next_multiple_of(ACCUM_OFFSET_GRANULE).min(self.agpr_limit);
        let vgprs = self.gpu.vgprs_for_waves(waves).min(self.vector_limit).saturating_sub(agprs).min(ADDRESSABLE_VGPRS);
        let sgprs = self.gpu.sgprs_for_waves(waves).min(self.sgpr_limit);
        let counts =
            [sgprs.saturating_sub(SGPR_SLACK), vgprs.saturating_sub(self.reserved_vgprs(peak) + VGPR_SLACK), agprs, 0];
        Pressure(counts.map(|count| count as i32))
    }

    /// The VGPRs that are live beyond those that the kernel can have.
    pub fn excess_vgprs(&self, pressure: Pressure) -> u32 {
        let room = self.vector_limit.saturating_sub(count(pressure, Bank::Agpr).min(self.agpr_limit));
        (count(pressure, Bank::Vgpr) + self.reserved_vgprs(pressure)).saturating_sub(room.min(ADDRESSABLE_VGPRS))
    }

    pub fn spills(&self, pressure: Pressure) -> Spills {
        let (excess, agprs) = (self.excess_vgprs(pressure), count(pressure, Bank::Agpr));
        let spare_agprs =
            self.vector_limit.saturating_sub(ADDRESSABLE_VGPRS).min(self.agpr_limit).saturating_sub(agprs);
        let memory = excess.saturating_sub(spare_agprs) + agprs.saturating_sub(self.agpr_limit);
        let to_registers =
            LANE_SPILL_CYCLES * self.spilled_sgprs(pressure) + AGPR_SPILL_CYCLES * excess.min(spare_agprs);
        Spills { memory, cycles: to_registers + SCRATCH_SPILL_CYCLES * memory }
    }
}
