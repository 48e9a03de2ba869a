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

const STRATEGIES: [(Priority, &str); 2] =
    [(Priority::BaseOrder, "latency, in base order"), (Priority::CriticalPath, "latency, by critical path")];

/// An order for every region, under one budget.
struct Plan {
    occupancy: u32,
    budget: Pressure,
    order: Vec<NodeIndex>,
    pressures: Vec<Pressure>,
    /// The modelled cycles, weighted by frequency.
    cycles: u64,
    /// The most of those cycles that more registers could save.
    avoidable: u64,
    attempts: Vec<Attempt>,
}

/// What came of one region under a budget.
struct Shortened {
    length: Length,
    /// Whether the budget held anything back.
    was_constrained: bool,
}

impl Plan {
    fn peak(&self) -> Pressure {
        self.pressures.iter().copied().fold(Pressure::ZERO, Pressure::max)
    }

    /// Whether so many cycles at that occupancy give more throughput.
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
        let mut plan = Planner::new(self).best_plan();
        for (region, &pressure) in self.regions.iter_mut().zip(&plan.pressures) {
            region.pressure = pressure;
        }
        self.attempts.append(&mut plan.attempts);
        self.order = plan.order;
        self.occupancy = plan.occupancy;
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

impl<'p, 't> Planner<'p, 't> {
    fn new(schedule: &'p Schedule<'t>) -> Self {
        let dag = &schedule.dag;
        Planner {
            schedule,
            list: ListScheduler::new(dag),
            timeline: Timeline::new(dag),
            tracker: Tracker::new(&dag.values),
        }
    }

    /// The plan with the most throughput. Its attempts are all that led to it.
    fn best_plan(&mut self) -> Plan {
        let target = self.schedule.target;
        let peak = self.schedule.peak();
        let highest = self.schedule.occupancy;
        let mut best = self.plan(highest, target.budget(highest, peak));
        let mut attempts = std::mem::take(&mut best.attempts);
        let mut widest = best.budget;
        let mut steps = 0;
        for occupancy in (target.min_occupancy()..highest).rev() {
            let fewest_cycles = best.cycles.saturating_sub(best.avoidable);
            if steps == MAX_STEPS || !best.is_beaten_by(fewest_cycles, occupancy) {
                break;
            }
            let budget = target.budget(occupancy, peak);
            if budget.fits(widest) {
                continue;
            }
            widest = budget;
            steps += 1;
            let mut plan = self.plan(occupancy, budget);
            let is_kept = best.is_beaten_by(plan.cycles, occupancy);
            let cycles = Some(plan.cycles);
            attempts.push(Attempt { stage: "lower occupancy", region: None, pressure: plan.peak(), cycles, is_kept });
            if is_kept {
                attempts.append(&mut plan.attempts);
                best = plan;
            }
        }
        Plan { attempts, ..best }
    }

    fn plan(&mut self, occupancy: u32, budget: Pressure) -> Plan {
        let Schedule { regions, order, .. } = self.schedule;
        let pressures = regions.iter().map(|region| region.pressure).collect();
        let mut plan =
            Plan { occupancy, budget, order: order.clone(), pressures, cycles: 0, avoidable: 0, attempts: Vec::new() };
        for (index, region) in regions.iter().enumerate() {
            self.timeline.enter();
            let Shortened { length, was_constrained } = self.shorten_region(index, &mut plan);
            plan.cycles += region.frequency * length.cycles;
            if was_constrained {
                plan.avoidable += region.frequency * (length.stalls + length.tail);
            }
        }
        plan
    }

    /// Leaves the best order of a region in the plan and on the timeline.
    fn shorten_region(&mut self, index: usize, plan: &mut Plan) -> Shortened {
        let dag = &self.schedule.dag;
        let region = &self.schedule.regions[index];
        let chosen = &mut plan.order[region.nodes.clone()];
        let mut base = self.schedule.order(region);
        let mut was_constrained = false;
        // The source order may be a hand-made pipeline, so it is the better start wherever it fits.
        if let Some(source) = &region.source {
            if source.pressure.fits(plan.budget) {
                base = &source.order;
                chosen.copy_from_slice(base);
                plan.pressures[index] = source.pressure;
            } else {
                was_constrained = true;
            }
        }

        let mut best = self.timeline.measure(dag, region, base);
        let mut timeline_has_best = true;
        for (priority, stage) in STRATEGIES {
            if base.len() < 2 || !self.is_worth_trying(priority, base, best) {
                break;
            }
            let outcome = self.list.schedule(dag, region, base, plan.budget, priority, &mut self.timeline);
            was_constrained |= outcome.was_constrained;
            let pressure = match outcome.pressure {
                Some(counted) => counted,
                None => self.tracker.measure(&dag.values, region, &self.list.order),
            };
            let length = self.timeline.length();
            let is_kept = length.cost() < best.cost();
            plan.attempts.push(Attempt { stage, region: Some(index), pressure, cycles: Some(length.cycles), is_kept });
            if is_kept {
                best = length;
                chosen.copy_from_slice(&self.list.order);
                plan.pressures[index] = pressure;
            }
            timeline_has_best = is_kept;
        }
        if !timeline_has_best {
            self.timeline.measure(dag, region, chosen);
        }
        Shortened { length: best, was_constrained }
    }

    /// Whether scheduling a region by this priority could gain enough over its `best` length so far.
    fn is_worth_trying(&mut self, priority: Priority, base: &[NodeIndex], best: Length) -> bool {
        let dag = &self.schedule.dag;
        let is_allocated = !dag.values.are_tracked();
        match priority {
            Priority::BaseOrder => best.stalls > 0 || (best.tail > 0 && !is_allocated),
            Priority::CriticalPath => {
                let is_tolerable = |stalls: u64| stalls * TOLERATED_STALLS <= best.cycles;
                if is_allocated || is_tolerable(best.stalls) {
                    return false;
                }
                let avoidable = (best.cycles + best.tail).saturating_sub(self.list.critical_path(dag, base));
                !is_tolerable(avoidable)
            }
        }
    }
}
