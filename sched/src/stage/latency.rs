//! The latency stage: the shortest schedule that keeps the occupancy.
//!
//! If the register budget makes the function stall, it also tries the next lower occupancy. While waves wait for
//! latency, throughput is their number over the cycles of each, and that decides between the two.

use petgraph::graph::NodeIndex;

use crate::order::{Length, ListScheduler, Priority, Timeline, Tracker};
use crate::{Attempt, Pressure, Region, Schedule};

/// How many steps of occupancy may be given up.
const MAX_STEPS: usize = 2;
/// A region is scheduled a second way only if it stalls for more than one cycle in this many.
const TOLERATED_STALLS: u64 = 16;

/// An order for every region, under one budget.
struct Plan {
    order: Vec<NodeIndex>,
    pressures: Vec<Pressure>,
    /// Weighted by frequency, as the next is.
    cycles: u64,
    /// The stalls of the regions where the budget held something back.
    avoidable: u64,
}

impl Plan {
    fn peak(&self) -> Pressure {
        self.pressures.iter().fold(Pressure::ZERO, |peak, &pressure| peak.max(pressure))
    }
}

struct Planner {
    list: ListScheduler,
    timeline: Timeline,
    tracker: Tracker,
}

impl Schedule<'_> {
    /// Hides latency within the registers that the occupancy leaves.
    pub fn shorten(&mut self) {
        let (target, peak) = (self.target, self.peak());
        let mut planner = Planner {
            list: ListScheduler::new(&self.dag),
            timeline: Timeline::new(&self.dag),
            tracker: Tracker::new(&self.dag.values),
        };
        let mut budget = target.budget(self.occupancy, peak);
        let mut best = planner.plan(self, budget);
        for _ in 0..MAX_STEPS {
            let mut lower =
                (target.min_occupancy()..self.occupancy).rev().map(|waves| (waves, target.budget(waves, peak)));
            let Some((waves, wider)) = lower.find(|&(_, wider)| !wider.fits(budget)) else { break };
            let wins = |cycles: u64| {
                u128::from(cycles) * u128::from(self.occupancy) < u128::from(best.cycles) * u128::from(waves)
            };
            if !wins(best.cycles - best.avoidable) {
                break;
            }
            let (first_attempt, to_beat) =
                (self.attempts.len(), best.cycles / u64::from(self.occupancy) * u64::from(waves));
            let plan = planner.plan(self, wider);
            let is_kept = plan.cycles < to_beat;
            self.attempts[first_attempt..].iter_mut().for_each(|attempt| attempt.is_kept &= is_kept);
            self.attempts.push(Attempt {
                stage: "lower occupancy",
                region: None,
                pressure: plan.peak(),
                cycles: Some(plan.cycles),
                is_kept,
            });
            if !is_kept {
                break;
            }
            (best, budget, self.occupancy) = (plan, wider, waves);
        }
        self.regions.iter_mut().zip(best.pressures).for_each(|(region, pressure)| region.pressure = pressure);
        self.order = best.order;
    }

    /// The modelled cycle in which each node issues, if the regions run once each in layout order.
    pub fn issue_cycles(&self) -> Vec<u64> {
        let mut timeline = Timeline::new(&self.dag);
        for (index, region) in self.regions.iter().enumerate() {
            timeline.enter(starts_block(&self.regions, index));
            timeline.measure(&self.dag, region, self.order(region));
        }
        timeline.times
    }
}

fn starts_block(regions: &[Region], index: usize) -> bool {
    index == 0 || regions[index - 1].block != regions[index].block
}

impl Planner {
    fn plan(&mut self, schedule: &mut Schedule, budget: Pressure) -> Plan {
        let pressures = schedule.regions.iter().map(|region| region.pressure).collect();
        let mut plan = Plan { order: schedule.order.clone(), pressures, cycles: 0, avoidable: 0 };
        for index in 0..schedule.regions.len() {
            self.timeline.enter(starts_block(&schedule.regions, index));
            let (length, was_constrained) = self.shorten_region(schedule, index, budget, &mut plan);
            let frequency = schedule.regions[index].frequency;
            plan.cycles += frequency * length.cycles;
            plan.avoidable += frequency * if was_constrained { length.stalls } else { 0 };
        }
        plan
    }

    /// Leaves the best order in the plan and on the timeline. Also says whether the budget held anything back.
    fn shorten_region(
        &mut self,
        schedule: &mut Schedule,
        index: usize,
        budget: Pressure,
        plan: &mut Plan,
    ) -> (Length, bool) {
        let (dag, region) = (&schedule.dag, &schedule.regions[index]);
        let (base, chosen) = (&schedule.order[region.nodes.clone()], &mut plan.order[region.nodes.clone()]);
        let mut best = self.timeline.measure(dag, region, base);
        let (mut is_current, mut was_constrained) = (true, false);
        for (priority, stage) in
            [(Priority::BaseOrder, "latency, in base order"), (Priority::CriticalPath, "latency, by critical path")]
        {
            let is_good_enough = match priority {
                Priority::BaseOrder => best.stalls + best.tail == 0,
                Priority::CriticalPath => best.stalls * TOLERATED_STALLS <= best.cycles || !dag.values.are_tracked(),
            };
            if is_good_enough || base.len() < 2 {
                break;
            }
            let outcome = self.list.schedule(dag, region, base, budget, priority, &mut self.timeline);
            let pressure =
                outcome.pressure.unwrap_or_else(|| self.tracker.measure(&dag.values, region, &self.list.order));
            let length = self.timeline.length();
            was_constrained |= outcome.was_constrained;
            is_current = length.cost() < best.cost() && pressure.fits(budget.max(region.pressure));
            schedule.attempts.push(Attempt {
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
