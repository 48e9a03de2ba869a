//! Register allocation: each bank's budget, and where its spills go.
//!
//! SGPRs spill to the lanes of VGPRs that are kept for that. VGPRs spill to the AGPRs that are left, and then, as
//! AGPRs do, to scratch. So the banks are allocated in the order SGPR, AGPR, VGPR.

mod expand;
mod frame;
mod inline_asm;
#[cfg(test)]
mod tests;

use comber_amdgpu_mc::{Reg, RegFile, op};
use comber_codegen::regalloc::{AllocTarget, Allocator, Budget, Checker, Constraints, Pairing, Usage};
use comber_mir::target::Machine;
use comber_mir::{Block, Error, Function, G, InstData, Loc, Position, Result};

use self::expand::expand_pseudos;
use crate::abi::convention;
use crate::abi::inline_asm::{demands, named_registers};
use crate::context::Context;
use crate::info::dual_issue;
use crate::info::gpu::Gpu;
use crate::info::instr::{NewInst, TargetInst};
use crate::info::kernel::{Kernel, RegisterUsage};
use crate::info::occupancy::{ACCUM_OFFSET_GRANULE, ADDRESSABLE_VGPRS};
use crate::info::registers::Bank;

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

    fn constraints(&self, func: &Function, inst: &InstData) -> Option<Constraints> {
        if inst.opcode == G::InlineAsm { demands(func, inst) } else { convention::constraints(inst) }
    }

    fn pairing(&self, func: &Function, inst: &InstData) -> Pairing {
        dual_issue::pairing(func, inst)
    }
}

pub(crate) fn allocate_registers(func: &mut Function, cx: &mut Context) -> Result<()> {
    let (gpu, kernel, loc) = (&cx.gpu, &cx.kernel, cx.info[func.symbol].loc);
    let checker = cx.options.instrumentation.verify.then(|| Checker::before(func, gpu));
    let mut banks = Banks::new(func, gpu, kernel, loc)?;
    let mut allocator = Allocator::new(func, gpu);
    banks.assign_scalars(&mut allocator)?;
    banks.assign_vectors(&mut allocator)?;
    allocator.finish();
    for (bank, Share { limit, reserved, .. }) in banks.shares.iter().enumerate() {
        checker.as_ref().map_or(Ok(()), |checker| checker.check_around(func, bank, *limit, reserved))?;
    }

    let (layout, usage) = banks.lay_out(loc)?;
    let scratch_size = u64::from(layout.agpr_offset) + 4 * u64::from(banks.usage(Bank::Agpr).spill_slots);
    cx.kernel.usage = usage;
    cx.set_scratch_size(func, scratch_size)?;
    if !cx.kernel.uses_stack() {
        return expand_pseudos(func, cx, &layout);
    }
    frame::expand_transfers(func, cx);
    expand_pseudos(func, cx, &layout)?;
    frame::enter_and_leave(func, cx, &layout)
}

/// What one bank was given, and what it came to.
#[derive(Default)]
struct Share {
    limit: u32,
    reserved: Vec<u32>,
    usage: Usage,
}

struct Banks<'b> {
    gpu: &'b Gpu,
    kernel: &'b Kernel,
    /// The occupancy to keep.
    waves: u32,
    /// The most VGPRs and AGPRs together.
    total: u32,
    /// The registers that inline assembly names, where nothing can be kept.
    named: Vec<Reg>,
    shares: [Share; 3],
    saved_sgprs: Vec<u32>,
    /// How many VGPRs hold SGPRs and come after the others. Those that must survive calls are reserved instead.
    trailing_lanes: u32,
}

impl<'b> Banks<'b> {
    fn new(func: &Function, gpu: &'b Gpu, kernel: &'b Kernel, loc: Loc) -> Result<Self> {
        let (named, mut shares) = (named_registers(func), <[Share; 3]>::default());
        if kernel.uses_stack() {
            shares[Bank::Sgpr as usize].reserved = frame::RESERVED_SGPRS.to_vec();
            frame::check_assembly(func, loc)?;
        }
        let waves = if kernel.target_occupancy == 0 { kernel.max_waves(gpu) } else { kernel.target_occupancy };
        let total = kernel.vgpr_limit(gpu).max(if kernel.uses_stack() { frame::MIN_REGISTERS } else { MIN_VGPRS });
        Ok(Banks { gpu, kernel, waves, total, named, shares, saved_sgprs: Vec::new(), trailing_lanes: 0 })
    }

    fn usage(&self, bank: Bank) -> Usage {
        self.shares[bank as usize].usage
    }

    fn assign(&mut self, allocator: &mut Allocator, bank: Bank, budget: Budget) -> Result<()> {
        let share = &mut self.shares[bank as usize];
        (share.limit, share.usage) = (budget.limit, allocator.assign_around(bank as usize, budget, &share.reserved)?);
        Ok(())
    }

    fn is_unnamed_vgpr(&self, number: u32) -> bool {
        number >= ADDRESSABLE_VGPRS || !self.named.iter().any(|reg| reg.overlaps(Reg::vgpr(number, 1)))
    }

    /// One SGPR stays free, to carry values that cannot move directly.
    fn assign_scalars(&mut self, allocator: &mut Allocator) -> Result<()> {
        let (gpu, kernel) = (self.gpu, self.kernel);
        let limit = kernel.sgpr_limit(gpu).max(if kernel.uses_stack() { frame::MIN_REGISTERS } else { MIN_SGPRS }) - 1;
        self.assign(
            allocator,
            Bank::Sgpr,
            Budget { preferred: gpu.sgprs_for_waves(self.waves) - 1, granule: 1, limit },
        )?;
        self.saved_sgprs = frame::sgprs_to_save(allocator.function(), kernel);
        let lanes = (self.usage(Bank::Sgpr).spill_slots + self.saved_sgprs.len() as u32).div_ceil(gpu.wave_size());
        if kernel.stack.makes_calls {
            let preserved = frame::preserved_vgprs().filter(|&number| self.is_unnamed_vgpr(number));
            self.shares[Bank::Vgpr as usize].reserved = preserved.take(lanes as usize).collect();
        } else {
            self.trailing_lanes = lanes;
        }
        Ok(())
    }

    /// If there are AGPRs, one VGPR stays free to carry values between them.
    fn assign_vectors(&mut self, allocator: &mut Allocator) -> Result<()> {
        let (gpu, total, pressure) = (self.gpu, self.total, allocator.pressure(Bank::Vgpr as usize));
        let kept_for_vgprs = pressure.clamp(MIN_VGPRS / 2, total / 2).next_multiple_of(ACCUM_OFFSET_GRANULE);
        let limit = (total - kept_for_vgprs).min(self.kernel.agpr_limit(self.gpu));
        self.assign(allocator, Bank::Agpr, Budget { preferred: 0, granule: ACCUM_OFFSET_GRANULE, limit })?;

        let agprs = self.usage(Bank::Agpr).registers;
        let trailing = self.trailing_lanes + u32::from(agprs > 0);
        let share = if self.kernel.halves_vector_file { (total / 2).max(frame::MIN_REGISTERS) } else { total };
        let beside_agprs = |combined: u32| {
            let rest = combined.saturating_sub(agprs);
            let rest = if agprs > 0 { rest / ACCUM_OFFSET_GRANULE * ACCUM_OFFSET_GRANULE } else { rest };
            rest.min(share).min(ADDRESSABLE_VGPRS).saturating_sub(trailing)
        };
        let needed = gpu.combined_vgprs(pressure + trailing, agprs);
        let preferred = beside_agprs(gpu.vgprs_for_waves(self.waves.min(gpu.waves_with_vgprs(needed))));
        if gpu.issues_pairs() {
            allocator.issues_in_pairs(Bank::Vgpr as usize);
        }
        if total <= ADDRESSABLE_VGPRS || self.kernel.uses_stack() {
            allocator.spills_to_memory(Bank::Vgpr as usize);
        }
        self.assign(
            allocator,
            Bank::Vgpr,
            Budget { preferred, granule: gpu.vgpr_file().1.min(4), limit: beside_agprs(total) },
        )
    }

    fn lay_out(&self, loc: Loc) -> Result<(SpillLayout, RegisterUsage)> {
        let (kernel, [sgprs, vgprs, agprs]) = (self.kernel, Bank::ALL.map(|bank| self.usage(bank)));
        let mut lane_vgprs = self.shares[Bank::Vgpr as usize].reserved.clone();
        let unused = (vgprs.registers..).filter(|&number| self.is_unnamed_vgpr(number));
        lane_vgprs.extend(unused.take(self.trailing_lanes as usize));
        let temporary_vgpr = vgprs.registers.max(lane_vgprs.last().map_or(0, |last| last + 1));
        let vgpr_count = temporary_vgpr + u32::from(agprs.registers > 0);
        if vgpr_count > ADDRESSABLE_VGPRS {
            return Err(Error::new(loc, format!("this needs {vgpr_count} VGPRs, but there are {ADDRESSABLE_VGPRS}")));
        }
        let room_for_agprs = self
            .total
            .saturating_sub(vgpr_count.next_multiple_of(ACCUM_OFFSET_GRANULE))
            .min(self.kernel.agpr_limit(self.gpu));
        // A callee or inline assembly may overwrite spare AGPRs, and a caller may have values in them.
        let has_spares = !kernel.uses_stack() && self.named.iter().all(|reg| reg.file() != RegFile::Agpr);
        let spare_agprs =
            if has_spares { room_for_agprs.saturating_sub(agprs.registers).min(vgprs.spill_slots) } else { 0 };
        let layout = SpillLayout {
            temporary_sgpr: if kernel.uses_stack() { frame::TEMPORARY_SGPR } else { sgprs.registers },
            temporary_vgpr,
            lane_vgprs,
            saved_sgprs: self.saved_sgprs.clone(),
            first_saved_slot: sgprs.spill_slots,
            spare_agprs,
            first_spare_agpr: agprs.registers,
            vgpr_offset: kernel.scratch_size,
            agpr_offset: kernel.scratch_size + 4 * (vgprs.spill_slots - spare_agprs),
        };

        let usage = RegisterUsage {
            vgprs: vgpr_count.max(kernel.usage.vgprs).max(1),

            spilled_sgprs: sgprs.spills,
            spilled_vgprs: vgprs.spills + agprs.spills,
        };
        Ok((layout, usage))
    }
}
