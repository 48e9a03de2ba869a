//! The MFMA rewrite stage: moves whole accumulator chains from VGPRs to AGPRs.
//!
//! MFMAs are selected in VGPR form, which needs no copies and so is best while 256 VGPRs suffice. Past that, this stage
//! makes up to two proposals, and the scheduler undoes each one that does not pay:
//!
//! 1. chains whose copies run less often than their MFMAs, until the VGPRs fit with room to spare;
//! 2. of the other chains, the cheapest that bring the VGPRs within their limit.

mod chains;
mod convert;

use comber_mir::{Block, Table};
use comber_sched::{Edits, Region, Rewrite, Schedule};

use self::chains::Chains;
use super::register_files::{RegisterFiles, count};
use crate::info::gpu::Gpu;
use crate::info::registers::Bank;

/// The VGPRs that cheap chains free beyond the need, for loads to rise into. Each still costs a copy or two.
const LATENCY_ROOM: u32 = 64;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Proposal {
    CheapChains,
    NeededChains,
}

pub(super) struct RewriteMfmaForm {
    gpu: Gpu,
    files: RegisterFiles,
    proposals: std::array::IntoIter<Proposal, 2>,
}

impl RewriteMfmaForm {
    pub fn new(gpu: &Gpu, files: RegisterFiles) -> Self {
        RewriteMfmaForm { gpu: *gpu, files, proposals: [Proposal::CheapChains, Proposal::NeededChains].into_iter() }
    }

    /// Which chains to move, given the free AGPRs and the VGPRs that would spill.
    fn choose(proposal: Proposal, chains: &Chains, mut room: u32, mut excess: u32) -> Vec<bool> {
        excess += if proposal == Proposal::CheapChains { LATENCY_ROOM } else { 0 };
        let mut by_cost: Vec<usize> = (0..chains.all.len()).collect();
        by_cost.sort_by_key(|&index| chains.all[index].copies / u64::from(chains.all[index].width));
        let mut is_chosen = vec![false; chains.all.len()];
        for index in by_cost {
            let chain = &chains.all[index];
            let is_wanted =
                excess > 0 && chain.crowding > 0 && (proposal == Proposal::NeededChains || chain.is_cheap());
            if is_wanted && chain.crowding <= room {
                (is_chosen[index], room, excess) = (true, room - chain.crowding, excess.saturating_sub(chain.crowding));
            }
        }
        is_chosen
    }
}

impl Rewrite for RewriteMfmaForm {
    fn name(&self) -> &'static str {
        "rewrite MFMA form"
    }

    fn propose(&mut self, schedule: &Schedule, func: &mut Edits) {
        let excess = |region: &&Region| self.files.excess_vgprs(region.pressure);
        let spilling = schedule.regions().iter().filter(|region| excess(region) > 0 && self.files.gains_from_agprs());
        let Some(worst) = spilling.max_by_key(|region| (region.frequency, excess(region))) else { return };
        if self.proposals.len() == 0 {
            return;
        }
        let mut frequencies: Table<Block, u64> = func.block_table(1);
        schedule.regions().iter().for_each(|region| frequencies[region.block] = region.frequency);
        let chains = Chains::find(func, &frequencies, worst.block);
        let room = self.files.agpr_limit.saturating_sub(count(worst.pressure, Bank::Agpr));
        let most = self.files.excess_vgprs(schedule.peak());
        let mut choices = self.proposals.by_ref().map(|proposal| Self::choose(proposal, &chains, room, most));
        if let Some(is_chosen) = choices.find(|is_chosen| is_chosen.contains(&true)) {
            convert::to_agprs(func, &self.gpu, &chains, &is_chosen, &frequencies);
        }
    }
}
