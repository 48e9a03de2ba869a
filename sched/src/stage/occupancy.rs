//! The occupancy stage: lowers the pressure of the regions that limit occupancy or would spill.
//!
//! The worst region goes first. Whatever it cannot avoid is allowed to the others, so most are never touched.

use std::cmp::Reverse;

use crate::dag::SourceOrder;
use crate::order::{LeanScheduler, Roots, accumulates};
use crate::{Attempt, Pressure, Schedule, Spills, Target};

const STRATEGIES: [(Roots, &str); 3] = [
    (Roots::Consumers, "occupancy, from consumers"),
    (Roots::Accumulations, "occupancy, from accumulations"),
    (Roots::Sinks, "occupancy, from sinks"),
];

/// How bad a pressure is. The fields are compared in their order.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Badness {
    spills: Spills,
    occupancy: Reverse<u32>,
    registers: i32,
}

impl Badness {
    fn of(target: &dyn Target, pressure: Pressure) -> Badness {
        let occupancy = Reverse(target.occupancy(pressure));
        Badness { spills: target.spills(pressure), occupancy, registers: pressure.total() }
    }
}

impl Schedule<'_> {
    /// Reaches the best occupancy, and the fewest spills, that reordering can.
    pub fn raise_occupancy(&mut self) {
        let target = self.target;
        let budget_beside = |settled: Pressure| target.budget(target.occupancy(settled), settled);
        let best_budget = budget_beside(Pressure::ZERO);
        let mut worst_first: Vec<usize> = (0..self.regions.len()).collect();
        worst_first.retain(|&index| !self.regions[index].pressure.fits(best_budget));
        worst_first.sort_by_cached_key(|&index| Reverse(Badness::of(target, self.regions[index].pressure)));

        let mut lean = None;
        let mut settled = Pressure::ZERO;
        for index in worst_first {
            let budget = budget_beside(settled);
            let region = &self.regions[index];
            if !region.pressure.fits(budget) && region.nodes.len() > 1 {
                let lean = lean.get_or_insert_with(|| LeanScheduler::new(&self.dag));
                self.lower_pressure(index, budget, lean);
            }
            settled = settled.max(self.regions[index].pressure);
        }
        self.occupancy = target.occupancy(self.peak());
    }

    /// Tries one strategy after another on a region, until it fits the budget.
    fn lower_pressure(&mut self, index: usize, budget: Pressure, lean: &mut LeanScheduler) {
        let region = &mut self.regions[index];
        let order = &mut self.order[region.nodes.clone()];
        let source = SourceOrder { order: order.to_vec(), pressure: region.pressure };
        let mut is_reordered = false;
        for (roots, stage) in STRATEGIES {
            if region.pressure.fits(budget) {
                break;
            }
            if roots == Roots::Accumulations && !source.order.iter().any(|&node| accumulates(&self.dag, node)) {
                continue;
            }
            let pressure = lean.schedule(&self.dag, region, &source.order, budget, roots);
            let is_kept = Badness::of(self.target, pressure) < Badness::of(self.target, region.pressure);
            self.attempts.push(Attempt { stage, region: Some(index), pressure, cycles: None, is_kept });
            if is_kept {
                region.pressure = pressure;
                order.copy_from_slice(&lean.order);
                is_reordered = true;
            }
        }
        if is_reordered && region.source.is_none() {
            region.source = Some(source);
        }
    }
}
