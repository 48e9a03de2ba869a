//! What a compiled kernel takes of the processor.

use std::fmt;

use comber_amdgpu_mc::code_object::KernelDescriptor;

use crate::info::gpu::Gpu;
use crate::info::kernel::Kernel;

/// A kernel's registers and memory, with those of what it calls, and the occupancy that they allow.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct KernelResources {
    /// The name of the kernel.
    pub name: String,
    /// The SGPRs, with VCC and the other special registers that are allocated as SGPRs.
    pub sgprs: u32,
    /// The VGPRs, without the AGPRs. In a kernel that has AGPRs, this is rounded up to where they start.
    pub vgprs: u32,
    /// The accumulation registers.
    pub agprs: u32,
    /// How many SGPRs are spilled.
    pub spilled_sgprs: u32,
    /// How many VGPRs are spilled.
    pub spilled_vgprs: u32,
    /// The LDS of each work-group, without what a launch adds.
    pub lds_bytes: u32,
    /// The scratch of each work-item.
    pub scratch_bytes: u32,
    /// Recursion, an indirect call or an `alloca` of variable size needs more scratch than that, which a launch adds.
    pub uses_dynamic_stack: bool,
    /// The size of its own code.
    pub code_bytes: usize,
    /// How many of its waves a SIMD holds.
    pub occupancy: u32,
    /// What keeps the occupancy from being higher.
    pub limited_by: OccupancyLimit,
}

/// What keeps a SIMD from holding more waves.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum OccupancyLimit {
    /// Every wave slot is filled.
    WaveSlots,
    /// VGPRs and AGPRs together.
    Vgprs,
    /// The SGPRs.
    Sgprs,
    /// The LDS of its work-groups.
    Lds,
    /// The maximum in the attribute `amdgpu-waves-per-eu`.
    Request,
}

impl fmt::Display for OccupancyLimit {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.pad(match self {
            OccupancyLimit::WaveSlots => "wave slots",
            OccupancyLimit::Vgprs => "VGPRs",
            OccupancyLimit::Sgprs => "SGPRs",
            OccupancyLimit::Lds => "LDS",
            OccupancyLimit::Request => "request",
        })
    }
}

impl KernelResources {
    pub(super) fn new(
        name: &str,
        gpu: &Gpu,
        kernel: &Kernel,
        descriptor: &KernelDescriptor,
        code_bytes: usize,
    ) -> Self {
        let limits = [
            (gpu.waves_with_lds(kernel.lds_size, kernel.max_workgroup_size()), OccupancyLimit::Lds),
            (gpu.waves_with_vgprs(descriptor.next_free_vgpr), OccupancyLimit::Vgprs),
            (gpu.waves_with_sgprs(descriptor.next_free_sgpr), OccupancyLimit::Sgprs),
            (gpu.waves_with_vgprs(kernel.least_vgprs(gpu)), OccupancyLimit::Request),
        ];
        let mut occupancy = gpu.max_waves();
        let mut limited_by = OccupancyLimit::WaveSlots;
        for (waves, limit) in limits {
            if waves < occupancy {
                occupancy = waves;
                limited_by = limit;
            }
        }
        let agprs = descriptor.next_free_vgpr.saturating_sub(descriptor.accum_offset);
        KernelResources {
            name: name.to_owned(),
            sgprs: descriptor.total_sgprs(gpu.generation()),
            vgprs: descriptor.next_free_vgpr - agprs,
            agprs,
            spilled_sgprs: kernel.usage.spilled_sgprs,
            spilled_vgprs: kernel.usage.spilled_vgprs,
            lds_bytes: kernel.lds_size,
            scratch_bytes: descriptor.private_segment_fixed_size,
            uses_dynamic_stack: descriptor.uses_dynamic_stack,
            code_bytes,
            occupancy,
            limited_by,
        }
    }
}
