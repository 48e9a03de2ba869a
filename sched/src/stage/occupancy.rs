//! The occupancy stage: lowers the pressure of the regions that limit occupancy or would spill.
//!
//! The worst region goes first. Whatever it cannot avoid is allowed to the others, so most are never touched.

use std::cmp::Reverse;

use crate::order::{LeanScheduler, Roots, accumulates};
use crate::{Attempt, Pressure, Schedule};

const STRATEGIES: [(Roots, &str); 3] = [
    (Roots::Consumers, "occupancy, from consumers"),
    (Roots::Accumulations, "occupancy, from accumulations"),
    (Roots::Sinks, "occupancy, from sinks"),
];

impl Schedule<'_> {
    /// Reaches the best occupancy, and the fewest spills, that reordering can.
    pub fn raise_occupancy(&mut self) {
        let target = self.target;
        let budget_beside = |settled: Pressure| target.budget(target.occupancy(settled), settled);
        let badness =
            |pressure: Pressure| (target.spills(pressure), Reverse(target.occupancy(pressure)), pressure.total());
        let (mut settled, mut budget) = (Pressure::ZERO, budget_beside(Pressure::ZERO));
        let mut worst: Vec<usize> =
            (0..self.regions.len()).filter(|&index| !self.regions[index].pressure.fits(budget)).collect();
        worst.sort_by_cached_key(|&index| Reverse(badness(self.regions[index].pressure)));
        let (mut lean, mut source) = (None, Vec::new());
        for index in worst {
            let region = &mut self.regions[index];
            let order = &mut self.order[region.nodes.clone()];
            order.clone_into(&mut source);
            for (roots, stage) in STRATEGIES {
                if region.pressure.fits(budget) || order.len() < 2 {
                    break;
                } else if roots == Roots::Accumulations && !source.iter().any(|&node| accumulates(&self.dag, node)) {
                    continue;
                }
                let lean = lean.get_or_insert_with(|| LeanScheduler::new(&self.dag));
                let pressure = lean.schedule(&self.dag, region, &source, budget, roots);
                let is_kept = badness(pressure) < badness(region.pressure);
                self.attempts.push(Attempt { stage, region: Some(index), pressure, cycles: None, is_kept });
                if is_kept {
                    region.source.get_or_insert_with(|| (source.clone(), region.pressure));
                    region.pressure = pressure;
                    order.copy_from_slice(&lean.order);
                }
            }
            settled = settled.max(region.pressure);
            budget = budget_beside(settled);
        }
        self.occupancy = target.occupancy(self.peak());
    }
}
