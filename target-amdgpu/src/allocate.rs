//! Register allocation: each bank's budget, and where its spills go.
//!
//! SGPRs spill to the lanes of VGPRs that are kept for that. VGPRs spill to the AGPRs that are left, and then, as
//! AGPRs do, to scratch. So the banks are allocated in the order SGPR, AGPR, VGPR.

use comber_amdgpu_mc::op;
use comber_codegen::regalloc::{AllocTarget, Allocator, Budget, Checker, Constraints};
use comber_mir::target::Machine;
use comber_mir::{Block, Function, InstData, Loc, Position, Result};

use crate::calls::{convention, frame};
use crate::context::Context;
use crate::expand::expand_pseudos;
use crate::gpu::Gpu;
use crate::instr::{NewInst, TargetInst};
use crate::kernel::RegisterUsage;
use crate::occupancy::{ACCUM_OFFSET_GRANULE, ADDRESSABLE_VGPRS};
use crate::registers::Bank;

/// However few registers a kernel asks for, its widest instructions need about these.
const MIN_SGPRS: u32 = 20;
const MIN_VGPRS: u32 = 12;

/// Where the allocator's spill slots are, and the registers that expanding its instructions may use.
#[derive(Clone, Debug, Default)]
pub(crate) struct SpillLayout {
    pub temporary_sgpr: u32,
    pub temporary_vgpr: u32,
    /// The VGPRs whose lanes hold SGPRs.
    pub lane_vgprs: Vec<u32>,
    /// The SGPRs that a function preserves for its caller, in the slots from the one that is given next.
    pub saved_sgprs: Vec<u32>,
    pub first_saved_slot: u32,
    /// The first VGPR slots are this many AGPRs.
    pub spare_agprs: u32,
    pub first_spare_agpr: u32,
    /// Where the other VGPR slots, and the AGPR slots, start in scratch.
    pub vgpr_offset: u32,
    pub agpr_offset: u32,
}

impl AllocTarget for Gpu {
    fn machine(&self) -> &dyn Machine {
        self
    }

    fn tuple_align(&self, bank: usize, words: u32) -> u32 {
        Gpu::tuple_align(self, Bank::ALL[bank], words)
    }

    fn constant_of(&self, inst: &InstData) -> Option<u64> {
        let moves = matches!(
            inst.mc()?,
            op::S_MOV_B32
                | op::S_MOV_B64
                | op::S_MOV_B64_IMM_PSEUDO
                | op::V_MOV_B32_e32
                | op::V_MOV_B64_PSEUDO
                | op::V_ACCVGPR_WRITE_B32_e64
        );
        inst.args()
            .first()?
            .imm()
            .filter(|_| moves && !inst.flags.contains(comber_mir::InstFlags::NO_MERGE))
            .map(|value| value as u64)
    }

    fn add_jump(&self, func: &mut Function, block: Block, target: Block) {
        NewInst::of(op::S_BRANCH, &[target.into()]).insert(self, func, Position::End(block), Loc::NONE);
    }

    fn constraints(&self, _: &Function, inst: &InstData) -> Option<Constraints> {
        convention::constraints(inst)
    }
}

pub(crate) fn allocate_registers(func: &mut Function, cx: &mut Context) -> Result<()> {
    let (gpu, kernel) = (&cx.gpu, &cx.kernel);
    let checker = cx.options.instrumentation.verify.then(|| Checker::before(func, gpu));
    let waves = if kernel.target_occupancy == 0 { kernel.max_waves(gpu) } else { kernel.target_occupancy };
    let (uses_stack, makes_calls) = (kernel.uses_stack(), kernel.stack.makes_calls);
    let at_least = |count: u32| if uses_stack { frame::MIN_REGISTERS } else { count };
    let (total, granule) = (kernel.vgpr_limit(gpu).max(at_least(MIN_VGPRS)), gpu.vgpr_file().1);
    let mut allocator = Allocator::new(func, gpu);

    // One SGPR, and one VGPR if there are AGPRs, stay free to carry values that cannot move directly.
    let sgpr_limit = kernel.sgpr_limit(gpu).max(at_least(MIN_SGPRS)) - 1;
    let preferred = gpu.sgprs_for_waves(waves) - 1;
    let kept_sgprs: &[u32] = if uses_stack { &frame::RESERVED_SGPRS } else { &[] };
    let budget = Budget { preferred, granule: 1, limit: sgpr_limit };
    let sgprs = allocator.assign_around(Bank::Sgpr as usize, budget, kept_sgprs)?;
    let saved_sgprs = frame::sgprs_to_save(allocator.function(), kernel);
    let lane_count = (sgprs.spill_slots + saved_sgprs.len() as u32).div_ceil(gpu.wave_size());
    // The VGPRs for those lanes come after the others, unless they must survive calls.
    let kept_vgprs: Vec<u32> =
        frame::preserved_vgprs().take(if makes_calls { lane_count as usize } else { 0 }).collect();
    let lane_vgprs = lane_count - kept_vgprs.len() as u32;

    let kept_for_vgprs =
        allocator.pressure(Bank::Vgpr as usize).clamp(MIN_VGPRS / 2, total / 2).next_multiple_of(ACCUM_OFFSET_GRANULE);
    let most_agprs = if gpu.has_agprs() { kernel.agprs.as_ref().map_or(u32::MAX, |agprs| *agprs.end()) } else { 0 };
    let agpr_limit = (total - kept_for_vgprs).min(ADDRESSABLE_VGPRS).min(most_agprs);
    let agprs = allocator
        .assign(Bank::Agpr as usize, Budget { preferred: 0, granule: ACCUM_OFFSET_GRANULE, limit: agpr_limit })?;

    let reserved = lane_vgprs + u32::from(agprs.registers > 0);
    let share = if kernel.halves_vector_file { (total / 2).max(frame::MIN_REGISTERS) } else { total };
    let most_vgprs = share.min(ADDRESSABLE_VGPRS);
    let beside_agprs = |combined: u32| {
        let rest = combined.saturating_sub(agprs.registers);
        let rest = if agprs.registers > 0 { rest / ACCUM_OFFSET_GRANULE * ACCUM_OFFSET_GRANULE } else { rest };
        rest.min(most_vgprs).saturating_sub(reserved)
    };
    let needed = gpu.combined_vgprs(allocator.pressure(Bank::Vgpr as usize) + reserved, agprs.registers);
    let preferred = beside_agprs(gpu.vgprs_for_waves(waves.min(gpu.waves_with_vgprs(needed))));
    let vgpr_limit = beside_agprs(total);
    if total <= ADDRESSABLE_VGPRS || uses_stack {
        allocator.spills_to_memory(Bank::Vgpr as usize);
    }
    let budget = Budget { preferred, granule: granule.min(4), limit: vgpr_limit };
    let vgprs = allocator.assign_around(Bank::Vgpr as usize, budget, &kept_vgprs)?;
    allocator.finish();
    for (bank, (limit, kept)) in
        [(sgpr_limit, kept_sgprs), (vgpr_limit, &kept_vgprs), (agpr_limit, &[])].into_iter().enumerate()
    {
        checker.as_ref().map_or(Ok(()), |checker| checker.check_around(func, bank, limit, kept))?;
    }

    let first_unused = vgprs.registers.max(kept_vgprs.last().map_or(0, |last| last + 1));
    let vgpr_count = first_unused + reserved;
    let room_for_agprs =
        total.saturating_sub(vgpr_count.next_multiple_of(ACCUM_OFFSET_GRANULE)).min(ADDRESSABLE_VGPRS).min(most_agprs);
    // A callee may overwrite spare AGPRs, and a caller may have values in them.
    let spare_agprs =
        if uses_stack { 0 } else { room_for_agprs.saturating_sub(agprs.registers).min(vgprs.spill_slots) };
    let agpr_offset = kernel.scratch_size + 4 * (vgprs.spill_slots - spare_agprs);
    let layout = SpillLayout {
        temporary_sgpr: if uses_stack { frame::TEMPORARY_SGPR } else { sgprs.registers },
        temporary_vgpr: first_unused + lane_vgprs,
        lane_vgprs: kept_vgprs.into_iter().chain(first_unused..first_unused + lane_vgprs).collect(),
        saved_sgprs,
        first_saved_slot: sgprs.spill_slots,
        spare_agprs,
        first_spare_agpr: agprs.registers,
        vgpr_offset: kernel.scratch_size,
        agpr_offset,
    };
    let inputs = &kernel.inputs;
    let given_sgprs = inputs.user_sgprs + inputs.workgroup_id.iter().filter(|&&enabled| enabled).count() as u32;
    cx.kernel.usage = RegisterUsage {
        sgprs: sgprs.registers.max(given_sgprs),
        vgprs: vgpr_count.max(kernel.usage.vgprs).max(1),
        agprs: agprs.registers + spare_agprs,
        spilled_sgprs: sgprs.spills,
        spilled_vgprs: vgprs.spills + agprs.spills,
    };
    cx.set_scratch_size(func, u64::from(agpr_offset) + 4 * u64::from(agprs.spill_slots))?;
    if !uses_stack {
        return expand_pseudos(func, cx, &layout);
    }
    frame::expand_transfers(func, cx);
    expand_pseudos(func, cx, &layout)?;
    frame::enter_and_leave(func, cx, &layout)
}
