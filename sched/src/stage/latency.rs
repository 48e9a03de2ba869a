//! The latency stage: the shortest schedule that keeps the occupancy.
//!
//! If the register budget makes the function stall, it also tries lower occupancies. More waves hide more latency, but
//! with diminishing returns, since they share the units: throughput is taken to grow as the root of their number.

use petgraph::graph::NodeIndex;

use crate::order::{Length, ListScheduler, Priority, Timeline, Tracker};
use crate::{Attempt, Pressure, Schedule};

/// How many lower occupancies may be tried.
const MAX_STEPS: usize = 2;
/// A region is scheduled a second way only if that could save more than one cycle in this many.
const TOLERATED_STALLS: u64 = 16;

/// An order for every region, under one budget.
struct Plan {
    occupancy: u32,
    budget: Pressure,
    order: Vec<NodeIndex>,
    pressures: Vec<Pressure>,
    /// Weighted by frequency, as the next is.
    cycles: u64,
    /// At most these could be saved with more registers.
    avoidable: u64,
    attempts: Vec<Attempt>,
}

impl Plan {
    fn is_beaten_by(&self, cycles: u64, occupancy: u32) -> bool {
        let scaled = |cycles: u64, waves: u32| u128::from(cycles).pow(2).saturating_mul(waves.into());
        scaled(cycles, self.occupancy) < scaled(self.cycles, occupancy)
    }
}

struct Planner<'p, 't> {
    schedule: &'p Schedule<'t>,
    list: ListScheduler,
    timeline: Timeline,
    tracker: Tracker,
}

impl Schedule<'_> {
    /// Hides latency within the registers that the occupancy leaves, or that a lower one does if that pays.
    pub fn shorten(&mut self) {
        let (target, peak, dag) = (self.target, self.peak(), &self.dag);
        let mut planner = Planner {
            schedule: self,
            list: ListScheduler::new(dag),
            timeline: Timeline::new(dag),
            tracker: Tracker::new(&dag.values),
        };
        let mut best = planner.plan(self.occupancy, target.budget(self.occupancy, peak));
        let mut attempts = std::mem::take(&mut best.attempts);
        let (mut widest, mut steps) = (best.budget, 0);
        for occupancy in (target.min_occupancy()..self.occupancy).rev() {
            if steps == MAX_STEPS || !best.is_beaten_by(best.cycles.saturating_sub(best.avoidable), occupancy) {
                break;
            }
            let budget = target.budget(occupancy, peak);
            if budget.fits(widest) {
                continue;
            }
            (widest, steps) = (budget, steps + 1);
            let mut plan = planner.plan(occupancy, budget);
            let pressure = plan.pressures.iter().fold(Pressure::ZERO, |peak, &pressure| peak.max(pressure));
            let is_kept = best.is_beaten_by(plan.cycles, occupancy);
            attempts.push(Attempt {
                stage: "lower occupancy",
                region: None,
                pressure,
                cycles: Some(plan.cycles),
                is_kept,
            });
            if is_kept {
                attempts.append(&mut plan.attempts);
                best = plan;
            }
        }
        self.regions.iter_mut().zip(best.pressures).for_each(|(region, pressure)| region.pressure = pressure);
        (self.order, self.occupancy) = (best.order, best.occupancy);
        self.attempts.append(&mut attempts);
    }

    /// The modelled cycle in which each node issues, if the regions run once each in layout order.
    pub fn issue_cycles(&self) -> Vec<u64> {
        let mut timeline = Timeline::new(&self.dag);
        for region in &self.regions {
            timeline.enter();
            timeline.measure(&self.dag, region, self.order(region));
        }
        timeline.times
    }
}

impl Planner<'_, '_> {
    fn plan(&mut self, occupancy: u32, budget: Pressure) -> Plan {
        let Schedule { regions, order, .. } = self.schedule;
        let pressures = regions.iter().map(|region| region.pressure).collect();
        let mut plan =
            Plan { occupancy, budget, order: order.clone(), pressures, cycles: 0, avoidable: 0, attempts: Vec::new() };
        for (index, region) in regions.iter().enumerate() {
            self.timeline.enter();
            let (length, was_constrained) = self.shorten_region(index, &mut plan);
            plan.cycles += region.frequency * length.cycles;
            plan.avoidable += region.frequency * if was_constrained { length.stalls + length.tail } else { 0 };
        }
        plan
    }

    /// Leaves the best order in the plan and on the timeline. Also says whether the budget held anything back.
    fn shorten_region(&mut self, index: usize, plan: &mut Plan) -> (Length, bool) {
        let (dag, region, budget) = (&self.schedule.dag, &self.schedule.regions[index], plan.budget);
        let (mut base, mut was_constrained) = (self.schedule.order(region), false);
        let chosen = &mut plan.order[region.nodes.clone()];
        // The source order may be a hand-made pipeline, so it is the better start wherever it fits.
        match &region.source {
            Some((source, pressure)) if pressure.fits(budget) => {
                (base, plan.pressures[index]) = (source, *pressure);
                chosen.copy_from_slice(source);
            }
            source => was_constrained = source.is_some(),
        }
        let is_allocated = !dag.values.are_tracked();
        let (mut best, mut is_current) = (self.timeline.measure(dag, region, base), true);
        for (priority, stage) in
            [(Priority::BaseOrder, "latency, in base order"), (Priority::CriticalPath, "latency, by critical path")]
        {
            let is_good_enough = match priority {
                Priority::BaseOrder => best.stalls == 0 && (best.tail == 0 || is_allocated),
                Priority::CriticalPath => {
                    let is_tolerable = |stalls: u64| stalls * TOLERATED_STALLS <= best.cycles;
                    is_allocated
                        || is_tolerable(best.stalls)
                        || is_tolerable((best.cycles + best.tail).saturating_sub(self.list.critical_path(dag, base)))
                }
            };
            if is_good_enough || base.len() < 2 {
                break;
            }
            let outcome = self.list.schedule(dag, region, base, budget, priority, &mut self.timeline);
            let pressure =
                outcome.pressure.unwrap_or_else(|| self.tracker.measure(&dag.values, region, &self.list.order));
            let length = self.timeline.length();
            was_constrained |= outcome.was_constrained;
            is_current = length.cost() < best.cost();
            plan.attempts.push(Attempt {
                stage,
                region: Some(index),
                pressure,
                cycles: Some(length.cycles),
                is_kept: is_current,
            });
            if is_current {
                (best, plan.pressures[index]) = (length, pressure);
                chosen.copy_from_slice(&self.list.order);
            }
        }
        if !is_current {
            self.timeline.measure(dag, region, chosen);
        }
        (best, was_constrained)
    }
}
