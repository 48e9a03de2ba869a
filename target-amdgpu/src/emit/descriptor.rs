//! The kernel descriptor: what hardware sets up before a wave starts.

use comber_amdgpu_mc::code_object::KernelDescriptor;

use super::totals::Totals;
use crate::info::gpu::Gpu;
use crate::info::kernel::Kernel;

/// A processor that prefetches a kernel's first code counts it in lines of this many bytes.
const PREFETCH_LINE: usize = 128;

pub(super) fn describe(gpu: &Gpu, kernel: &Kernel, totals: &Totals, code_bytes: usize) -> KernelDescriptor {
    let Kernel { inputs, mode, .. } = kernel;
    let registers = &totals.registers;
    let initialised_sgprs = inputs.user_sgprs + inputs.workgroup_id_count();
    let prefetch_lines = code_bytes.div_ceil(PREFETCH_LINE) as u32;
    let mut descriptor = KernelDescriptor {
        next_free_sgpr: registers.sgprs.max(initialised_sgprs),
        reserve_vcc: registers.uses_vcc,
        group_segment_fixed_size: kernel.lds_size,
        private_segment_fixed_size: totals.stack as u32,
        enable_private_segment: totals.stack > 0 || totals.is_dynamic,
        uses_dynamic_stack: totals.is_dynamic,
        kernarg_size: kernel.kernarg_size,
        user_sgpr_count: inputs.user_sgprs,
        user_sgpr_private_segment_buffer: inputs.scratch_resource,
        user_sgpr_flat_scratch_init: inputs.flat_scratch_init,
        user_sgpr_dispatch_ptr: inputs.dispatch_ptr,
        user_sgpr_queue_ptr: inputs.queue_ptr,
        user_sgpr_kernarg_segment_ptr: inputs.kernarg_ptr,
        user_sgpr_dispatch_id: inputs.dispatch_id,
        system_sgpr_workgroup_id_x: inputs.workgroup_id[0],
        system_sgpr_workgroup_id_y: inputs.workgroup_id[1],
        system_sgpr_workgroup_id_z: inputs.workgroup_id[2],
        system_vgpr_workitem_id: inputs.last_workitem_dim,
        float_denorm_mode_32: mode.f32.bits().into(),
        float_denorm_mode_16_64: mode.f16_f64.bits().into(),
        dx10_clamp: mode.dx10_clamp,
        ieee_mode: mode.ieee,
        tg_split: gpu.tg_split(),
        inst_pref_size: prefetch_lines.min(KernelDescriptor::largest_inst_pref_size(gpu.generation())),
        ..KernelDescriptor::new(gpu)
    };
    // Hardware always writes the work-item ids to v0.
    descriptor.set_vector_registers(registers.vgprs.max(1), registers.agprs);
    descriptor
}
