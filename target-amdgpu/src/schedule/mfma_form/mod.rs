//! The MFMA rewrite stage: moves whole accumulator chains from VGPRs to AGPRs.
//!
//! MFMAs are selected in VGPR form, which needs no copies and so is best while 256 VGPRs suffice. Past that, this stage
//! makes up to two proposals, and the scheduler undoes each one that does not pay:
//!
//! 1. every chain whose copies run less often than its MFMAs, as far as the AGPRs go;
//! 2. of the other chains, the cheapest that bring the VGPRs within their limit.

mod chains;
mod convert;

use comber_mir::{Block, Table};
use comber_sched::{Edits, Rewrite, Schedule};

use self::chains::Chains;
use super::register_files::{RegisterFiles, count};
use crate::gpu::Gpu;
use crate::registers::Bank;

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
        let mut by_cost: Vec<usize> = (0..chains.all.len()).collect();
        by_cost.sort_by_key(|&index| chains.all[index].copies / u64::from(chains.all[index].width));
        let mut is_chosen = vec![false; chains.all.len()];
        for index in by_cost {
            let chain = &chains.all[index];
            let is_wanted =
                if proposal == Proposal::CheapChains { chain.is_cheap() } else { excess > 0 && chain.crowding > 0 };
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
        let excess = |region: &&comber_sched::Region| self.files.excess_vgprs(region.pressure);
        let spilling = schedule.regions().iter().filter(|region| excess(region) > 0 && self.files.gains_from_agprs());
        let Some(worst) = spilling.max_by_key(|region| (region.frequency, excess(region))) else { return };
        if self.proposals.len() == 0 {
            return;
        }
        let mut frequencies: Table<Block, u64> = func.block_table(1);
        schedule.regions().iter().for_each(|region| frequencies[region.block] = region.frequency);
        let chains = Chains::find(func, &frequencies, worst.block);
        let room = self.files.agpr_limit.saturating_sub(count(worst.pressure, Bank::Agpr));
        let mut choices = self.proposals.by_ref().map(|proposal| Self::choose(proposal, &chains, room, excess(&worst)));
        if let Some(is_chosen) = choices.find(|is_chosen| is_chosen.contains(&true)) {
            convert::to_agprs(func, &self.gpu, &chains, &is_chosen, &frequencies);
        }
    }
}
