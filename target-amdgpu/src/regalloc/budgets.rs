//! Each bank's budget, and where its spills go.
//!
//! SGPRs spill to the lanes of VGPRs that are kept for that, and to scratch once more VGPRs would be missed. VGPRs spill
//! to the AGPRs that are left, and then, as AGPRs do, to scratch. So the banks go in the order SGPR, AGPR, VGPR.

use comber_amdgpu_mc::{Reg, RegFile};
use comber_codegen::regalloc::{Allocator, Budget, Checker, Usage};
use comber_mir::{Error, Function, Loc, Result};

use super::layout::{SpillLayout, WholeWave};
use super::{frame, parking, scratch_resource};
use crate::abi::convention::{SCRATCH_RESOURCE, is_preserved};
use crate::abi::inline_asm::named_registers;
use crate::info::gpu::Gpu;
use crate::info::kernel::{Kernel, RegisterUsage};
use crate::info::occupancy::{ACCUM_OFFSET_GRANULE, ADDRESSABLE_VGPRS};
use crate::info::registers::{Bank, WORD_BYTES};

/// However few SGPRs a kernel asks for, its widest instructions need about these.
const MIN_SGPRS: u32 = 20;
/// However few VGPRs a kernel asks for, its widest instructions need about these.
const MIN_VGPRS: u32 = 12;
/// The VGPR file grows in steps of at most this size.
const MAX_VGPR_STEP: u32 = 4;
/// Whole-wave registers may always take one in this many VGPRs.
const WHOLE_WAVE_SHARE: u32 = 8;
/// Whole-wave registers may always take this many: one for lanes, the window, and the one for parking.
const MIN_WHOLE_WAVE: u32 = 3;
/// Whole-wave registers may take the idle VGPRs, except for these, which the others need to line up their tuples.
const VGPR_SLACK: u32 = 8;

/// What one bank was given, and what it came to.
#[derive(Default)]
struct Share {
    limit: u32,
    reserved: Vec<u32>,
    usage: Usage,
}

/// How many whole-wave registers of each kind a function needs.
#[derive(Clone, Copy, Default)]
struct WholeWaveNeeds {
    lane_vgprs: u32,
    /// Each page is a word of scratch, whose lanes hold SGPRs. With any, the function needs a window.
    pages: u32,
    parks: bool,
}

impl WholeWaveNeeds {
    fn vgprs(self) -> u32 {
        self.lane_vgprs + u32::from(self.pages > 0) + u32::from(self.parks)
    }
}

pub(super) struct Banks<'b> {
    gpu: &'b Gpu,
    kernel: &'b Kernel,
    loc: Loc,
    /// The occupancy to keep.
    waves: u32,
    /// The most VGPRs and AGPRs together.
    total: u32,
    /// The registers that inline assembly names, where nothing can be kept.
    named: Vec<Reg>,
    shares: [Share; Bank::ALL.len()],
    saved_sgprs: Vec<u32>,
    first_slot_lane: u32,
    whole_wave: WholeWaveNeeds,
}

impl<'b> Banks<'b> {
    pub fn new(func: &Function, gpu: &'b Gpu, kernel: &'b Kernel, loc: Loc) -> Result<Self> {
        let least = if kernel.uses_stack() { frame::MIN_REGISTERS } else { MIN_VGPRS };
        let mut banks = Banks {
            gpu,
            kernel,
            loc,
            waves: if kernel.target_occupancy == 0 { kernel.max_waves(gpu) } else { kernel.target_occupancy },
            total: kernel.vgpr_limit(gpu).max(least),
            named: named_registers(func),
            shares: Default::default(),
            saved_sgprs: Vec::new(),
            first_slot_lane: 0,
            whole_wave: WholeWaveNeeds { parks: parking::is_used(func), ..WholeWaveNeeds::default() },
        };
        let reserved = &mut banks.shares[Bank::Sgpr as usize].reserved;
        if scratch_resource::is_kept(gpu, kernel, &banks.named) {
            reserved.extend(0..SCRATCH_RESOURCE.dwords());
        }
        if kernel.uses_stack() {
            reserved.extend(frame::RESERVED_SGPRS);
            frame::check_assembly(func, loc)?;
        }
        Ok(banks)
    }

    pub fn assign(&mut self, allocator: &mut Allocator) -> Result<()> {
        let pressure = allocator.pressure(Bank::Vgpr as usize);
        self.assign_bank(allocator, Bank::Sgpr, self.sgpr_budget())?;
        self.saved_sgprs = frame::sgprs_to_save(allocator.function(), self.kernel);
        self.plan_whole_wave(pressure);
        self.assign_bank(allocator, Bank::Agpr, self.agpr_budget(pressure))?;
        if self.total <= ADDRESSABLE_VGPRS || self.kernel.uses_stack() {
            allocator.spills_to_memory(Bank::Vgpr as usize);
        }
        self.assign_bank(allocator, Bank::Vgpr, self.vgpr_budget(pressure))
    }

    pub fn check(&self, checker: &Checker, func: &Function) -> Result<()> {
        for (bank, share) in self.shares.iter().enumerate() {
            checker.check_around(func, bank, share.limit, &share.reserved)?;
        }
        Ok(())
    }

    fn usage(&self, bank: Bank) -> Usage {
        self.shares[bank as usize].usage
    }

    fn assign_bank(&mut self, allocator: &mut Allocator, bank: Bank, budget: Budget) -> Result<()> {
        let share = &mut self.shares[bank as usize];
        share.limit = budget.limit;
        share.usage = allocator.assign_around(bank as usize, budget, &share.reserved)?;
        Ok(())
    }

    /// One SGPR stays free, to carry values that cannot move directly.
    fn sgpr_budget(&self) -> Budget {
        let reserved = self.shares[Bank::Sgpr as usize].reserved.len() as u32;
        let least = if self.kernel.uses_stack() { frame::MIN_REGISTERS } else { MIN_SGPRS + reserved };
        let limit = self.kernel.sgpr_limit(self.gpu).max(least);
        Budget { preferred: self.gpu.sgprs_for_waves(self.waves) - 1, granule: 1, limit: limit - 1 }
    }

    /// The most VGPRs that the function may have, were it to have no AGPRs.
    fn vgpr_share(&self) -> u32 {
        let share =
            if self.kernel.halves_vector_file { (self.total / 2).max(frame::MIN_REGISTERS) } else { self.total };
        share.min(ADDRESSABLE_VGPRS)
    }

    fn is_unnamed_vgpr(&self, number: u32) -> bool {
        number >= ADDRESSABLE_VGPRS || !self.named.iter().any(|reg| reg.overlaps(Reg::vgpr(number, 1)))
    }

    /// The VGPRs of the share that keep all their lanes while a callee runs. The last is left to be the temporary one.
    fn preserved_vgprs(&self) -> impl Iterator<Item = u32> + '_ {
        (0..self.vgpr_share() - 1).filter(|&number| is_preserved(Bank::Vgpr, number) && self.is_unnamed_vgpr(number))
    }

    /// Decides how many VGPRs hold SGPRs. Those that must survive calls are reserved; others come after the rest.
    fn plan_whole_wave(&mut self, pressure: u32) {
        let share = self.vgpr_share();
        let idle = share.saturating_sub(pressure + VGPR_SLACK);
        let mut room = idle.max(share / WHOLE_WAVE_SHARE).max(MIN_WHOLE_WAVE);
        if self.kernel.stack.makes_calls {
            room = room.min(self.preserved_vgprs().count() as u32);
        }
        let wave_size = self.gpu.wave_size();
        let slots = self.usage(Bank::Sgpr).spill_slots;
        self.first_slot_lane = self.saved_sgprs.len() as u32;
        self.whole_wave.lane_vgprs = (self.first_slot_lane + slots).div_ceil(wave_size);
        if self.whole_wave.vgprs() > room {
            self.first_slot_lane += self.gpu.mask_words();
            let others = 1 + u32::from(self.whole_wave.parks);
            let lane_vgprs = room.saturating_sub(others).max(self.first_slot_lane.div_ceil(wave_size));
            self.whole_wave.lane_vgprs = lane_vgprs;
            self.whole_wave.pages = (self.first_slot_lane + slots).div_ceil(wave_size) - lane_vgprs;
        }
        if self.kernel.stack.makes_calls {
            let reserved = self.preserved_vgprs().take(self.whole_wave.vgprs() as usize).collect();
            self.shares[Bank::Vgpr as usize].reserved = reserved;
        }
    }

    /// How many whole-wave registers come after the allocator's.
    fn trailing_vgprs(&self) -> u32 {
        if self.kernel.stack.makes_calls { 0 } else { self.whole_wave.vgprs() }
    }

    fn agpr_budget(&self, vgpr_pressure: u32) -> Budget {
        let for_values = vgpr_pressure.clamp(MIN_VGPRS / 2, self.total / 2);
        // The temporary VGPR comes after the last reserved one.
        let for_reserved = self.shares[Bank::Vgpr as usize].reserved.last().map_or(0, |last| last + 2);
        let for_vgprs = (for_values + self.trailing_vgprs()).max(for_reserved).next_multiple_of(ACCUM_OFFSET_GRANULE);
        let limit = self.total.saturating_sub(for_vgprs).min(self.kernel.agpr_limit(self.gpu));
        Budget { preferred: 0, granule: ACCUM_OFFSET_GRANULE, limit }
    }

    /// If there are AGPRs, one VGPR stays free to carry values between them.
    fn vgpr_budget(&self, pressure: u32) -> Budget {
        let gpu = self.gpu;
        let agprs = self.usage(Bank::Agpr).registers;
        let trailing = self.trailing_vgprs() + u32::from(agprs > 0);
        let granule = if agprs > 0 { ACCUM_OFFSET_GRANULE } else { 1 };
        let beside_agprs = |combined: u32| {
            let rest = combined.saturating_sub(agprs);
            let vgprs = rest - rest % granule;
            vgprs.min(self.vgpr_share()).saturating_sub(trailing)
        };
        let needed = gpu.combined_vgprs(pressure + trailing, agprs);
        let waves = self.waves.min(gpu.waves_with_vgprs(needed));
        let (_, allocation_granule) = gpu.vgpr_file();
        Budget {
            preferred: beside_agprs(gpu.vgprs_for_waves(waves)),
            granule: allocation_granule.min(MAX_VGPR_STEP),
            limit: beside_agprs(self.total),
        }
    }

    fn place_whole_wave(&self) -> Result<WholeWave> {
        let mut numbers = self.shares[Bank::Vgpr as usize].reserved.clone();
        let unused =
            (self.usage(Bank::Vgpr).registers..ADDRESSABLE_VGPRS).filter(|&number| self.is_unnamed_vgpr(number));
        numbers.extend(unused.take(self.trailing_vgprs() as usize));
        if numbers.len() < self.whole_wave.vgprs() as usize {
            return Err(Error::over_limit(self.loc, "inline assembly leaves no VGPR for the SGPRs that are spilled"));
        }
        let mut lanes: Vec<Reg> = numbers.into_iter().map(|number| Reg::vgpr(number, 1)).collect();
        let parking = if self.whole_wave.parks { lanes.pop() } else { None };
        let window = if self.whole_wave.pages > 0 { lanes.pop() } else { None };
        Ok(WholeWave { lanes, window, parking })
    }

    /// How many of the VGPR slots can be AGPRs.
    fn spare_agprs(&self, vgpr_count: u32) -> u32 {
        // A callee or inline assembly may overwrite spare AGPRs, and a caller may have values in them.
        if self.kernel.uses_stack() || self.named.iter().any(|reg| reg.file() == RegFile::Agpr) {
            return 0;
        }
        let beside_vgprs = self.total.saturating_sub(vgpr_count.next_multiple_of(ACCUM_OFFSET_GRANULE));
        let room = beside_vgprs.min(self.kernel.agpr_limit(self.gpu));
        room.saturating_sub(self.usage(Bank::Agpr).registers).min(self.usage(Bank::Vgpr).spill_slots)
    }

    pub fn lay_out(&self) -> Result<(SpillLayout, RegisterUsage)> {
        let kernel = self.kernel;
        let [sgprs, vgprs, agprs] = Bank::ALL.map(|bank| self.usage(bank));
        let whole_wave = self.place_whole_wave()?;
        let first_unused = whole_wave.all().map(|reg| reg.index() + 1).fold(vgprs.registers, u32::max);
        let vgpr_count = first_unused + u32::from(agprs.registers > 0);
        if vgpr_count > ADDRESSABLE_VGPRS {
            let message = format!("this needs {vgpr_count} VGPRs, but there are {ADDRESSABLE_VGPRS}");
            return Err(Error::over_limit(self.loc, message));
        }
        let spare_agprs = self.spare_agprs(vgpr_count);
        let agpr_offset = kernel.scratch_size + WORD_BYTES * (vgprs.spill_slots - spare_agprs);
        let sgpr_offset = agpr_offset + WORD_BYTES * agprs.spill_slots;
        let after_reserved = self.shares[Bank::Sgpr as usize].reserved.last().map_or(0, |last| last + 1);
        let first_unused_sgpr = sgprs.registers.max(after_reserved);
        let temporary_sgpr = if kernel.uses_stack() { frame::TEMPORARY_SGPR } else { first_unused_sgpr };
        let layout = SpillLayout {
            temporary_sgpr: Reg::sgpr(temporary_sgpr, 1),
            temporary_vgpr: Reg::vgpr(vgpr_count.saturating_sub(1), 1),
            whole_wave,
            saved_sgprs: self.saved_sgprs.clone(),
            first_slot_lane: self.first_slot_lane,
            spare_agprs,
            first_spare_agpr: agprs.registers,
            vgpr_offset: kernel.scratch_size,
            agpr_offset,
            sgpr_offset,
            scratch_end: u64::from(sgpr_offset) + u64::from(WORD_BYTES * self.whole_wave.pages),
        };
        let usage = RegisterUsage {
            vgprs: vgpr_count.max(kernel.usage.vgprs).max(1),
            spilled_sgprs: sgprs.spills,
            spilled_vgprs: vgprs.spills + agprs.spills,
        };
        Ok((layout, usage))
    }
}
