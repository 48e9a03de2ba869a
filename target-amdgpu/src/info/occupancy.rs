//! How many waves a SIMD holds, and how many registers that leaves to each.

use crate::info::gpu::Gpu;
use crate::info::kernel::{Kernel, MAX_WORKGROUP_SIZE};

/// How many VGPRs, or AGPRs, an instruction can name.
pub(crate) const ADDRESSABLE_VGPRS: u32 = 256;
/// The most SGPRs that any processor lets an instruction name.
pub(crate) const MOST_SGPRS: u32 = 106;
/// AGPRs follow the VGPRs in one file, at a multiple of this.
pub(crate) const ACCUM_OFFSET_GRANULE: u32 = 4;

impl Gpu {
    pub fn max_waves(&self) -> u32 {
        self.limits().waves_per_simd
    }

    /// The vector registers of a SIMD, and the step in which a wave gets them.
    pub fn vgpr_file(&self) -> (u32, u32) {
        let limits = self.limits();
        (limits.vgpr_file / self.mask_words(), limits.vgpr_granule / self.mask_words())
    }

    /// What VGPRs and AGPRs take of the vector file together.
    pub fn combined_vgprs(&self, vgprs: u32, agprs: u32) -> u32 {
        if agprs == 0 { vgprs } else { vgprs.next_multiple_of(ACCUM_OFFSET_GRANULE) + agprs }
    }

    /// How many banks of [`ADDRESSABLE_VGPRS`] share the vector file.
    fn vector_banks(&self) -> u32 {
        if self.features().agprs { 2 } else { 1 }
    }

    /// The waves that a SIMD holds if each has this many VGPRs and AGPRs together. Zero if they do not fit at all.
    pub fn waves_with_vgprs(&self, combined: u32) -> u32 {
        let (total, granule) = self.vgpr_file();
        let allocated = combined.max(1).next_multiple_of(granule);
        (total / allocated).min(self.max_waves())
    }

    /// The most VGPRs and AGPRs together that allow this many waves.
    pub fn vgprs_for_waves(&self, waves: u32) -> u32 {
        let (total, granule) = self.vgpr_file();
        let granules = total / waves.max(1) / granule;
        (granules * granule).min(ADDRESSABLE_VGPRS * self.vector_banks())
    }

    /// The fewest VGPRs and AGPRs together that keep a SIMD as near to this many waves as the granule allows.
    pub fn vgprs_to_cap_waves(&self, waves: u32) -> u32 {
        let (_, granule) = self.vgpr_file();
        let least_possible = self.waves_with_vgprs(self.vgprs_for_waves(1));
        let waves = waves.clamp(least_possible, self.max_waves());
        let most = self.vgprs_for_waves(waves);
        if most == self.vgprs_for_waves(self.max_waves()) {
            return 0;
        }
        self.vgprs_for_waves(waves + 1).min(most - granule) + 1
    }

    /// The waves that a SIMD holds if each has this many SGPRs.
    pub fn waves_with_sgprs(&self, sgprs: u32) -> u32 {
        let Some(file) = self.limits().sgpr_file else { return self.max_waves() };
        (file.size / (sgprs + file.extra_per_wave)).min(self.max_waves())
    }

    /// The most SGPRs that allow this many waves.
    pub fn sgprs_for_waves(&self, waves: u32) -> u32 {
        let limits = self.limits();
        let Some(file) = limits.sgpr_file else { return limits.addressable_sgprs };
        (file.size / waves.max(1) - file.extra_per_wave).min(limits.addressable_sgprs)
    }

    /// The most bytes of scratch for each lane: what the size field of a wave's scratch can say.
    pub fn max_scratch(&self) -> u32 {
        let limits = self.limits();
        let most_granules = (1 << limits.scratch_size_bits) - 1;
        most_granules * limits.scratch_granule / self.wave_size()
    }

    /// How many compute units a work-group may spread over.
    fn units_per_workgroup(&self) -> u32 {
        if self.cumode() { 1 } else { 2 }
    }

    fn simds_per_workgroup(&self) -> u32 {
        self.units_per_workgroup() * self.limits().simds_per_unit
    }

    /// The waves that each SIMD holds of one work-group.
    pub fn waves_per_workgroup(&self, workitems: u32) -> u32 {
        workitems.div_ceil(self.wave_size()).div_ceil(self.simds_per_workgroup())
    }

    /// The most VGPRs and AGPRs together with which a work-group of this size can be launched.
    pub fn vgprs_for_workgroup(&self, workitems: u32) -> u32 {
        self.vgprs_for_waves(self.waves_per_workgroup(workitems))
    }

    pub fn vgprs_for_any_workgroup(&self) -> u32 {
        self.vgprs_for_workgroup(MAX_WORKGROUP_SIZE)
    }

    /// The waves that a SIMD holds if each work-group of this size takes this much LDS.
    pub fn waves_with_lds(&self, bytes: u32, workitems: u32) -> u32 {
        let limits = self.limits();
        let allocated = bytes.next_multiple_of(limits.lds_granule);
        let workgroups = self.units_per_workgroup() * limits.lds_bytes / allocated.max(1);
        let waves = workgroups * workitems.div_ceil(self.wave_size());
        waves.div_ceil(self.simds_per_workgroup()).min(self.max_waves())
    }
}

impl Kernel {
    /// The occupancy that it must have: what it asks for, and enough for its largest work-group.
    pub fn min_waves(&self, gpu: &Gpu) -> u32 {
        gpu.waves_per_workgroup(self.max_workgroup_size()).max(*self.waves_per_simd.start())
    }

    /// The occupancy past which fewer registers gain nothing.
    pub fn max_waves(&self, gpu: &Gpu) -> u32 {
        let by_lds = gpu.waves_with_lds(self.lds_size, self.max_workgroup_size());
        by_lds.min(*self.waves_per_simd.end()).max(self.min_waves(gpu))
    }

    /// The most VGPRs and AGPRs that it may use together.
    pub fn vgpr_limit(&self, gpu: &Gpu) -> u32 {
        let asked = self.max_vgprs.map_or(u32::MAX, |vgprs| vgprs.saturating_mul(gpu.vector_banks()));
        gpu.vgprs_for_waves(self.min_waves(gpu)).min(asked)
    }

    /// The vector registers that it must be given so that it gets no more waves than it asks for.
    pub fn least_vgprs(&self, gpu: &Gpu) -> u32 {
        self.occupancy_cap(gpu).map_or(0, |waves| gpu.vgprs_to_cap_waves(waves))
    }

    /// The most AGPRs that it may use.
    pub fn agpr_limit(&self, gpu: &Gpu) -> u32 {
        let asked = self.agprs.as_ref().map_or(u32::MAX, |agprs| *agprs.end());
        if gpu.features().agprs { asked.min(ADDRESSABLE_VGPRS) } else { 0 }
    }

    /// The most SGPRs that it may use.
    pub fn sgpr_limit(&self, gpu: &Gpu) -> u32 {
        gpu.sgprs_for_waves(self.min_waves(gpu)).min(self.max_sgprs.unwrap_or(u32::MAX))
    }
}
