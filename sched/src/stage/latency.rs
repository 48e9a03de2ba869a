//! The latency stage: the shortest schedule that keeps the occupancy.
//!
//! If the register budget makes the function stall, it also tries lower occupancies. More waves hide more latency, but
//! with diminishing returns, since they share the units: throughput is taken to grow as the root of their number.

use comber_mir::{List, Scratch};
use petgraph::graph::NodeIndex;

use crate::order::{Length, ListScheduler, Priority, Timeline};
use crate::{Attempt, Pressure, Schedule};

/// How many lower occupancies may be tried.
const MAX_STEPS: usize = 2;
/// A region of up to this many nodes keeps its base order unless another is shorter.
const SMALL_REGION: usize = 24;
/// A region of more nodes than this is scheduled a second way only if most of them have latency.
const LARGE_REGION: usize = 64;
/// A region is scheduled a second way only if that could save more than one cycle in this many.
const TOLERATED_STALLS: u64 = 16;

const STRATEGIES: [(Priority, &str); 2] =
    [(Priority::BaseOrder, "latency, in base order"), (Priority::CriticalPath, "latency, by critical path")];

/// An order for every region, under one budget.
struct Plan<'s> {
    occupancy: u32,
    budget: Pressure,
    order: &'s mut [NodeIndex],
    /// What came of each region.
    regions: List<'s, Shortened>,
    /// The modelled cycles, weighted by frequency.
    cycles: u64,
    /// The most of those cycles that more registers could save.
    avoidable: u64,
    attempts: List<'s, Attempt>,
}

/// What came of one region under a budget.
#[derive(Clone, Copy)]
struct Shortened {
    pressure: Pressure,
    /// Whether the budget held anything back.
    was_constrained: bool,
}

impl Plan<'_> {
    fn peak(&self) -> Pressure {
        self.regions.iter().fold(Pressure::ZERO, |peak, region| peak.max(region.pressure))
    }

    /// Whether so many cycles at that occupancy give more throughput.
    fn is_beaten_by(&self, cycles: u64, occupancy: u32) -> bool {
        let scaled = |cycles: u64, waves: u32| u128::from(cycles).pow(2).saturating_mul(waves.into());
        scaled(cycles, self.occupancy) < scaled(self.cycles, occupancy)
    }
}

struct Planner<'p, 's> {
    schedule: &'p Schedule<'p>,
    list: ListScheduler<'p>,
    timeline: Timeline<'p>,
    scratch: &'s Scratch,
}

impl Schedule<'_> {
    /// Hides latency within the registers that the occupancy leaves, or that a lower one does if that pays.
    pub fn shorten(&mut self) {
        self.shorten_in(&Scratch::new());
    }

    /// As [`Self::shorten`], with its working data in `scratch`.
    pub fn shorten_in(&mut self, scratch: &Scratch) {
        let plan = Planner::new(self, scratch).best_plan();
        for (region, shortened) in self.regions.iter_mut().zip(&plan.regions) {
            region.pressure = shortened.pressure;
        }
        self.attempts.extend_from_slice(&plan.attempts);
        self.order.copy_from_slice(plan.order);
        self.occupancy = plan.occupancy;
    }

    /// The modelled cycle in which each node issues, if the regions run once each in layout order.
    pub fn issue_cycles(&self) -> Vec<u64> {
        let scratch = Scratch::new();
        let mut timeline = Timeline::new(&self.dag, &scratch);
        for region in &self.regions {
            timeline.enter();
            timeline.measure(region, self.order(region));
        }
        timeline.times.to_vec()
    }
}

impl<'p, 's: 'p> Planner<'p, 's> {
    fn new(schedule: &'p Schedule<'p>, scratch: &'s Scratch) -> Self {
        let dag = &schedule.dag;
        Planner { schedule, list: ListScheduler::new(dag, scratch), timeline: Timeline::new(dag, scratch), scratch }
    }

    /// The plan with the most throughput. Its attempts are all that led to it.
    fn best_plan(&mut self) -> Plan<'s> {
        let target = self.schedule.target;
        let peak = self.schedule.peak();
        let highest = self.schedule.occupancy;
        let mut best = self.plan(highest, target.budget(highest, peak), None);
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
            let plan = self.plan(occupancy, budget, Some(&best));
            let is_kept = best.is_beaten_by(plan.cycles, occupancy);
            let cycles = Some(plan.cycles);
            let attempt = Attempt { stage: "lower occupancy", region: None, pressure: plan.peak(), cycles, is_kept };
            best.attempts.push(attempt);
            // If the budget held nothing back, a wider one changes nothing.
            let is_final = plan.avoidable == 0;
            if is_kept {
                best.attempts.extend_from_slice(&plan.attempts);
                best = Plan { attempts: best.attempts, ..plan };
            }
            if is_final {
                break;
            }
        }
        best
    }

    /// A region keeps the order that it has in the `tighter` plan, unless that budget held something back.
    fn plan(&mut self, occupancy: u32, budget: Pressure, tighter: Option<&Plan>) -> Plan<'s> {
        let Schedule { regions, order, .. } = self.schedule;
        let mut plan = Plan {
            occupancy,
            budget,
            order: self.scratch.copy(order),
            regions: self.scratch.list_for(regions.len()),
            cycles: 0,
            avoidable: 0,
            attempts: self.scratch.list_for(regions.len()),
        };
        for (index, region) in regions.iter().enumerate() {
            self.timeline.enter();
            let shortened = match tighter {
                Some(tighter) if !tighter.regions[index].was_constrained => {
                    let order = &tighter.order[region.nodes.clone()];
                    plan.order[region.nodes.clone()].copy_from_slice(order);
                    self.timeline.measure(region, order);
                    tighter.regions[index]
                }
                _ => self.shorten_region(index, &mut plan),
            };
            let length = self.timeline.clock.length();
            plan.cycles += region.frequency * length.cycles;
            if shortened.was_constrained {
                plan.avoidable += region.frequency * (length.stalls + length.tail);
            }
            plan.regions.push(shortened);
        }
        plan
    }

    /// Leaves the best order of a region in the plan and on the timeline.
    #[inline]
    fn shorten_region(&mut self, index: usize, plan: &mut Plan) -> Shortened {
        let region = &self.schedule.regions[index];
        let mut base = self.schedule.order(region);
        let mut shortened = Shortened { pressure: region.pressure, was_constrained: false };
        // The source order may be a hand-made pipeline, so it is the better start wherever it fits.
        if let Some(pressure) = region.source_pressure {
            if pressure.fits(plan.budget) {
                base = &self.schedule.source_order[region.nodes.clone()];
                plan.order[region.nodes.clone()].copy_from_slice(base);
                shortened.pressure = pressure;
            } else {
                shortened.was_constrained = true;
            }
        }
        // Hardly any large region runs without a stall, so it is not worth finding out how long its base order takes.
        let mut best = if base.len() > SMALL_REGION { None } else { Some(self.timeline.measure(region, base)) };
        if base.len() < 2 {
            return shortened;
        }

        let chosen = &mut plan.order[region.nodes.clone()];
        let mut timeline_has_best = true;
        for (priority, stage) in STRATEGIES {
            if priority == Priority::CriticalPath && !self.may_gain_by_critical_path(base, shortened, plan.budget) {
                break;
            }
            if !self.prepare(priority, base, best) {
                break;
            }
            let outcome = self.list.schedule(region, base, plan.budget, &mut self.timeline);
            shortened.was_constrained |= outcome.was_constrained;
            let pressure = outcome.pressure;
            let length = self.timeline.clock.length();
            let is_kept = best.is_none_or(|best| length.cost() < best.cost());
            plan.attempts.push(Attempt { stage, region: Some(index), pressure, cycles: Some(length.cycles), is_kept });
            if is_kept {
                best = Some(length);
                chosen.copy_from_slice(&self.list.order);
                shortened.pressure = pressure;
            }
            timeline_has_best = is_kept;
        }
        if !timeline_has_best {
            self.timeline.measure(region, chosen);
        }
        shortened
    }

    /// Where the budget is exceeded already, few nodes may leave the base order, whatever their deadlines. And a large
    /// region in which most results are there at once has no long chains to interleave.
    fn may_gain_by_critical_path(&self, base: &[NodeIndex], so_far: Shortened, budget: Pressure) -> bool {
        let is_slow = |node: &&NodeIndex| {
            let timing = self.schedule.dag[**node].timing;
            timing.latency > timing.slots.into()
        };
        so_far.pressure.fits(budget)
            && (base.len() <= LARGE_REGION || 2 * base.iter().filter(is_slow).count() > base.len())
    }

    /// Sets a region's deadlines by this priority, unless that could not gain enough over its `best` length so far.
    #[inline]
    fn prepare(&mut self, priority: Priority, base: &[NodeIndex], best: Option<Length>) -> bool {
        let Some(best) = best else {
            self.list.set_deadlines(base, priority);
            return true;
        };
        let is_allocated = !self.schedule.dag.values.are_tracked();
        let is_tolerable = |stalls: u64| stalls * TOLERATED_STALLS <= best.cycles;
        let may_gain = match priority {
            Priority::BaseOrder => best.stalls > 0 || (best.tail > 0 && !is_allocated),
            Priority::CriticalPath => !is_allocated && !is_tolerable(best.stalls),
        };
        if !may_gain {
            return false;
        }
        let longest = self.list.set_deadlines(base, priority);
        priority == Priority::BaseOrder || !is_tolerable((best.cycles + best.tail).saturating_sub(longest))
    }
}
