//! The MFMA rewrite stage: moves whole accumulator chains from VGPRs to AGPRs.
//!
//! MFMAs are selected in VGPR form, which needs no copies and so is best while 256 VGPRs suffice. Past that, this stage
//! makes up to two proposals, and the scheduler undoes each one that does not pay:
//!
//! 1. chains whose copies run less often than their MFMAs, until the VGPRs fit with room to spare;
//! 2. of the other chains, the cheapest that bring the VGPRs within their limit.

mod chains;
mod convert;
mod costs;
mod operands;

use comber_sched::{Edits, Region, Rewrite, Schedule};

use self::chains::Chains;
use self::costs::Cost;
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
    /// Those that have not been made yet.
    proposals: std::array::IntoIter<Proposal, 2>,
}

impl RewriteMfmaForm {
    pub fn new(gpu: &Gpu, files: RegisterFiles) -> Self {
        RewriteMfmaForm { gpu: *gpu, files, proposals: [Proposal::CheapChains, Proposal::NeededChains].into_iter() }
    }
}

impl Proposal {
    /// Whether each chain should move, given the free AGPRs and the VGPRs that would spill.
    fn choose(self, costs: &[Cost], mut room: u32, mut excess: u32) -> Vec<bool> {
        if self == Proposal::CheapChains {
            excess += LATENCY_ROOM;
        }
        let mut cheapest_first: Vec<usize> = (0..costs.len()).collect();
        cheapest_first.sort_by_key(|&chain| costs[chain].copies_per_register());
        let mut is_chosen = vec![false; costs.len()];
        for chain in cheapest_first {
            let crowding = costs[chain].crowding();
            let is_allowed = self == Proposal::NeededChains || costs[chain].is_cheap();
            if is_allowed && excess > 0 && crowding > 0 && crowding <= room {
                is_chosen[chain] = true;
                room -= crowding;
                excess = excess.saturating_sub(crowding);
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
        if self.proposals.len() == 0 || !self.files.gains_from_agprs() {
            return;
        }
        let excess = |region: &Region| self.files.excess_vgprs(region.pressure);
        let spilling = schedule.regions().iter().filter(|region| excess(region) > 0);
        let Some(worst) = spilling.max_by_key(|region| (region.frequency, excess(region))) else { return };

        let frequencies = schedule.block_frequencies(func);
        let chains = Chains::find(func);
        let costs = costs::weigh(func, &chains, &frequencies, worst.block);
        let room = self.files.agpr_limit.saturating_sub(count(worst.pressure, Bank::Agpr));
        let peak_excess = self.files.excess_vgprs(schedule.peak());
        for proposal in &mut self.proposals {
            let is_chosen = proposal.choose(&costs, room, peak_excess);
            if is_chosen.contains(&true) {
                convert::to_agprs(func, &self.gpu, &chains, &is_chosen, &frequencies);
                return;
            }
        }
    }
}
