//! A function's regions, each with the best order found so far.

use comber_mir::{Block, Function, Inst, Scratch, Table};
use petgraph::graph::NodeIndex;

use crate::dag::{self, Built};
use crate::order::{Shuffler, Tracker};
use crate::{Dag, Pressure, Region, Target};

/// Something that a stage tried.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Attempt {
    /// The name of the stage and its strategy.
    pub stage: &'static str,
    /// An index into [`Schedule::regions`], unless it concerns the whole function.
    pub region: Option<usize>,
    /// The most registers that the result needs.
    pub pressure: Pressure,
    /// The modelled cycles, weighted by frequency if they are the whole function's. The occupancy stage counts none.
    pub cycles: Option<u64>,
    /// Whether it replaced what there was.
    pub is_kept: bool,
}

/// The graph of a function, and the best order of each region that the stages have found so far.
pub struct Schedule<'t> {
    pub(crate) target: &'t dyn Target,
    pub(crate) dag: Dag,
    pub(crate) regions: Vec<Region>,
    /// Each region's order, at the indices of its nodes.
    pub(crate) order: Vec<NodeIndex>,
    /// The whole order as it was at first; empty until the occupancy stage has work to do.
    pub(crate) source_order: Vec<NodeIndex>,
    pub(crate) occupancy: u32,
    pub(crate) attempts: Vec<Attempt>,
}

impl<'t> Schedule<'t> {
    /// Builds the graph. The order is the function's own, except where a mutation forbids that.
    pub fn new(func: &Function, target: &'t dyn Target) -> Self {
        Self::new_in(func, target, &Scratch::new())
    }

    /// As [`Self::new`], in the memory of a schedule that was handed to [`Self::recycle`], if there is one.
    pub fn new_in(func: &Function, target: &'t dyn Target, scratch: &Scratch) -> Self {
        let Built { dag, regions, order, source_order, attempts } = dag::build(func, target, scratch);
        let mut schedule = Schedule { target, dag, regions, order, source_order, occupancy: 0, attempts };
        if !schedule.order.is_sorted() {
            schedule.measure_pressure(true, scratch);
        }
        schedule.occupancy = target.occupancy(schedule.peak());
        schedule
    }

    /// Leaves its memory for the next schedule that is made in `scratch`. That of a huge graph is freed instead, since
    /// the later passes need it more.
    pub fn recycle(self, scratch: &Scratch) {
        const MOST_NODES_KEPT: usize = 1 << 16;
        if self.dag.len() > MOST_NODES_KEPT {
            return;
        }
        let Schedule { dag, regions, order, source_order, attempts, .. } = self;
        scratch.put_spare(Built { dag, regions, order, source_order, attempts });
    }

    /// Finds the pressure of each region, or only of those that are not in source order.
    fn measure_pressure(&mut self, skips_source_orders: bool, scratch: &Scratch) {
        let mut tracker = Tracker::new(&self.dag.values, scratch);
        for region in &mut self.regions {
            let order = &self.order[region.nodes.clone()];
            if !(skips_source_orders && order.is_sorted()) {
                region.pressure = tracker.measure(region, order);
            }
        }
    }

    /// The dependency graph.
    pub fn dag(&self) -> &Dag {
        &self.dag
    }

    /// The regions, in layout order.
    pub fn regions(&self) -> &[Region] {
        &self.regions
    }

    /// The current order of one of the regions.
    pub fn order(&self, region: &Region) -> &[NodeIndex] {
        &self.order[region.nodes.clone()]
    }

    /// The most registers of each bank that any region needs.
    pub fn peak(&self) -> Pressure {
        self.regions.iter().fold(Pressure::ZERO, |peak, region| peak.max(region.pressure))
    }

    /// An estimate of how often each block of the scheduled function runs.
    pub fn block_frequencies(&self, func: &Function) -> Table<Block, u64> {
        let mut frequencies = func.block_table(1);
        for region in &self.regions {
            frequencies[region.block] = region.frequency;
        }
        frequencies
    }

    /// The occupancy that the schedule aims at.
    pub fn occupancy(&self) -> u32 {
        self.occupancy
    }

    /// What the stages have tried, in order.
    pub fn attempts(&self) -> &[Attempt] {
        &self.attempts
    }

    /// For testing: gives each region a random legal order.
    pub fn shuffle(&mut self, seed: u64) {
        let mut shuffler = Shuffler::new(&self.dag, seed);
        for region in &self.regions {
            shuffler.shuffle(&self.dag, &mut self.order[region.nodes.clone()]);
        }
        self.measure_all_pressures();
    }

    /// Takes over the order that the function has now, after something else has moved instructions within regions.
    pub fn follow(&mut self, func: &Function) {
        let mut places: Table<Inst, usize> = func.inst_table(0);
        for (place, inst) in func.all_insts().enumerate() {
            places[inst] = place;
        }
        for region in &self.regions {
            self.order[region.nodes.clone()].sort_unstable_by_key(|&node| places[self.dag[node].inst]);
        }
        self.measure_all_pressures();
    }

    fn measure_all_pressures(&mut self) {
        self.measure_pressure(false, &Scratch::new());
        self.occupancy = self.target.occupancy(self.peak());
    }
}
