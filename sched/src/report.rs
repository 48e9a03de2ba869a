//! A schedule as plain data, for a tool that explains it. Nothing here runs unless a report is asked for.

use comber_mir::{Block, Inst};
use petgraph::graph::NodeIndex;
use petgraph::visit::EdgeRef;

use crate::order::{Timeline, Tracker};
use crate::{Attempt, Dependence, Pressure, Region, Schedule, Timing};

/// No register file is larger, so the search for the steps of occupancy ends here.
const MAX_REGISTERS: i32 = 1024;

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Report {
    pub occupancy: u32,
    /// That of the source order. If a rewrite was kept, the source is the rewritten code.
    pub source_occupancy: u32,
    pub banks: Vec<BankReport>,
    pub attempts: Vec<Attempt>,
    pub regions: Vec<RegionReport>,
}

/// What a bank's registers cost, with the other banks at the function's peak.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct BankReport {
    pub name: &'static str,
    /// Each number of registers beyond which occupancy falls, and the occupancy up to there.
    pub steps: Vec<(i32, u32)>,
    /// The number of registers beyond which some spill.
    pub limit: Option<i32>,
}

/// Nodes are named by their indices into `nodes`, which is in source order.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct RegionReport {
    pub block: String,
    pub frequency: u64,
    pub nodes: Vec<NodeReport>,
    pub edges: Vec<(usize, usize, Dependence)>,
    pub before: OrderReport,
    pub after: OrderReport,
    /// The chain of dependences with the most latency, first to last.
    pub critical_path: Vec<usize>,
    pub critical_cycles: u64,
}

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct NodeReport {
    pub text: String,
    pub timing: Timing,
    pub cluster_next: Option<usize>,
}

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct OrderReport {
    pub issues: Vec<Issue>,
    /// Modelled, until the last instruction has issued.
    pub cycles: u64,
    pub stalls: u64,
    pub peak: Pressure,
    /// What the function's would be if no other region needed more registers.
    pub occupancy: u32,
}

#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Issue {
    pub node: usize,
    /// Counted from the start of the region.
    pub cycle: u64,
    /// The cycles before it in which nothing issued.
    pub stall: u64,
    /// The registers that are in use while it runs.
    pub pressure: Pressure,
}

impl Schedule<'_> {
    /// The schedule as it is now. The functions give the text of an instruction and the name of a block.
    pub fn report(&self, text: &dyn Fn(Inst) -> String, name: &dyn Fn(Block) -> String) -> Report {
        let mut tracker = Tracker::new(&self.dag.values);
        let mut timelines = [(); 2].map(|()| Timeline::new(&self.dag));
        let describe = |region: &Region| {
            let (first, source) = (region.nodes.start, region.nodes.clone().map(NodeIndex::new).collect::<Vec<_>>());
            let describe_node = |&node: &NodeIndex| {
                let cluster_next = self.dag[node].cluster_next.map(|next| next.index() - first);
                NodeReport { text: text(self.dag[node].inst), timing: self.dag[node].timing, cluster_next }
            };
            let edges = source.iter().flat_map(|&node| self.dag.graph().edges(node));
            let (critical_path, critical_cycles) = self.critical_path(region);
            RegionReport {
                block: name(region.block),
                frequency: region.frequency,
                nodes: source.iter().map(describe_node).collect(),
                edges: edges
                    .map(|edge| (edge.source().index() - first, edge.target().index() - first, *edge.weight()))
                    .collect(),
                before: self.follow(region, &source, &mut timelines[0], &mut tracker),
                after: self.follow(region, self.order(region), &mut timelines[1], &mut tracker),
                critical_path,
                critical_cycles,
            }
        };
        let regions: Vec<RegionReport> = self.regions.iter().map(describe).collect();
        let source_peak = regions.iter().fold(Pressure::ZERO, |peak, region| peak.max(region.before.peak));
        let banks = self.target.machine().banks().iter().take(Pressure::BANKS).enumerate();
        Report {
            occupancy: self.occupancy,
            source_occupancy: self.target.occupancy(source_peak),
            banks: banks.map(|(index, bank)| self.bank_report(index, bank.name)).collect(),
            attempts: self.attempts.clone(),
            regions,
        }
    }

    fn follow(
        &self,
        region: &Region,
        order: &[NodeIndex],
        timeline: &mut Timeline,
        tracker: &mut Tracker,
    ) -> OrderReport {
        let (dag, start, is_tracked) = (&self.dag, timeline.now, self.dag.values.are_tracked());
        let peak = tracker.measure(&dag.values, region, order);
        if is_tracked {
            tracker.start(&dag.values, region);
        }
        timeline.enter();
        timeline.restart(dag, region);
        let issue = |&node: &NodeIndex| {
            let (ready, time) = (timeline.now, timeline.issue(dag, node));
            dag.succs(node).for_each(|(succ, latency)| timeline.delay(succ, time + u64::from(latency)));
            let pressure = if is_tracked { tracker.place(&dag.values, node) } else { Pressure::ZERO };
            Issue { node: node.index() - region.nodes.start, cycle: time - start, stall: time - ready, pressure }
        };
        let (issues, length) = (order.iter().map(issue).collect(), timeline.length());
        OrderReport {
            issues,
            cycles: length.cycles,
            stalls: length.stalls,
            peak,
            occupancy: self.target.occupancy(peak),
        }
    }

    fn critical_path(&self, region: &Region) -> (Vec<usize>, u64) {
        let first = region.nodes.start;
        // For each node, its earliest cycle and the predecessor that sets it.
        let mut earliest = vec![(0, None); region.nodes.len()];
        for &node in self.order(region) {
            let through = |(pred, latency): (NodeIndex, u16)| {
                (earliest[pred.index() - first].0 + u64::from(latency), Some(pred.index() - first))
            };
            earliest[node.index() - first] = self.dag.preds(node).map(through).max().unwrap_or_default();
        }
        let last = (0..earliest.len()).max_by_key(|&node| earliest[node].0);
        let mut path: Vec<usize> = std::iter::successors(last, |&node| earliest[node].1).collect();
        path.reverse();
        (path, last.map_or(0, |last| earliest[last].0))
    }

    fn bank_report(&self, bank: usize, name: &'static str) -> BankReport {
        let with = |mut pressure: Pressure, count: i32| {
            pressure[bank] = count;
            pressure
        };
        let peak = self.peak();
        let occupancy = |count| self.target.occupancy(with(peak, count));
        let spills = |count| self.target.spills(with(peak, count)) > self.target.spills(with(peak, 1));
        let steps = (1..MAX_REGISTERS).filter(|&count| occupancy(count + 1) < occupancy(count));
        let steps = steps.map(|count| (count, occupancy(count))).collect();
        BankReport { name, steps, limit: (1..MAX_REGISTERS).find(|&count| spills(count + 1)) }
    }
}
