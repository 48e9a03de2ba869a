//! The occupancy stage: lowers the pressure of the regions that limit occupancy or would spill.
//!
//! The worst region goes first. Whatever it cannot avoid is allowed to the others, so most are never touched.

use std::cmp::Reverse;

use comber_mir::Scratch;
use petgraph::graph::NodeIndex;

use crate::order::{LeanScheduler, Roots};
use crate::{Attempt, Pressure, Region, Schedule, Spills, Target};

const STRATEGIES: [(Roots, &str); 3] = [
    (Roots::Consumers, "occupancy, from consumers"),
    (Roots::Accumulations, "occupancy, from accumulations"),
    (Roots::Sinks, "occupancy, from sinks"),
];

/// Up to this many nodes, a region gets every strategy.
const SMALL_REGION: usize = 64;

/// How bad a pressure is. The fields are compared in their order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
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
        self.raise_occupancy_in(&Scratch::new());
    }

    /// As [`Self::raise_occupancy`], with its working data in `scratch`.
    pub fn raise_occupancy_in(&mut self, scratch: &Scratch) {
        let target = self.target;
        let budget_beside = |settled: Pressure| target.budget(target.occupancy(settled), settled);
        let mut budget = budget_beside(Pressure::ZERO);
        let mut worst_first = scratch.list();
        for (index, region) in self.regions.iter().enumerate() {
            if !region.pressure.fits(budget) {
                worst_first.push((Reverse(Badness::of(target, region.pressure)), index));
            }
        }
        if !worst_first.is_empty() {
            worst_first.sort_unstable();
            if self.source_order.is_empty() {
                self.source_order.extend_from_slice(&self.order);
            }
            let lean = LeanScheduler::new(&self.dag, scratch);
            let mut stage = Stage { target, lean, attempts: &mut self.attempts, scratch };
            let mut settled = Pressure::ZERO;
            for &(_, index) in &worst_first {
                let region = &mut self.regions[index];
                if !region.pressure.fits(budget) && region.nodes.len() > 1 {
                    let order = &mut self.order[region.nodes.clone()];
                    stage.lower_pressure(index, region, order, budget);
                }
                if !region.pressure.fits(settled) {
                    settled = settled.max(region.pressure);
                    budget = budget_beside(settled);
                }
            }
        }
        self.occupancy = target.occupancy(self.peak());
    }
}

struct Stage<'s> {
    target: &'s dyn Target,
    lean: LeanScheduler<'s>,
    attempts: &'s mut Vec<Attempt>,
    scratch: &'s Scratch,
}

impl Stage<'_> {
    /// Tries one strategy after another on a region, until it fits the budget.
    fn lower_pressure(&mut self, index: usize, region: &mut Region, order: &mut [NodeIndex], budget: Pressure) {
        let source = self.scratch.copy(order);
        self.lean.survey(source);
        for (roots, stage) in STRATEGIES {
            if region.pressure.fits(budget) {
                break;
            }
            if roots == Roots::Accumulations && !self.lean.has_accumulations() {
                continue;
            }
            // In a large region, the results seldom pull values in better than an order that has helped already.
            if roots == Roots::Sinks && region.source_pressure.is_some() && source.len() > SMALL_REGION {
                continue;
            }
            let pressure = self.lean.schedule(region, source, budget, roots);
            let is_kept = Badness::of(self.target, pressure) < Badness::of(self.target, region.pressure);
            self.attempts.push(Attempt { stage, region: Some(index), pressure, cycles: None, is_kept });
            if is_kept {
                region.source_pressure.get_or_insert(region.pressure);
                region.pressure = pressure;
                order.copy_from_slice(&self.lean.order);
            }
        }
    }
}
