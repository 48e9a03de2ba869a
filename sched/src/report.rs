//! A schedule as plain data, for a tool that explains it. Nothing here runs unless a report is asked for.

use comber_mir::{Block, Inst, Scratch};
use petgraph::graph::NodeIndex;
use petgraph::visit::EdgeRef;

use crate::order::{Timeline, Tracker};
use crate::{Attempt, Dependence, Pressure, Region, Schedule, Timing};

/// No register file is larger, so the search for the steps of occupancy ends here.
const MAX_REGISTERS: i32 = 1024;

/// The schedule of one function.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Report {
    /// The occupancy that the schedule aims at.
    pub occupancy: u32,
    /// The occupancy of the source order. If a rewrite was kept, the source is the rewritten code.
    pub source_occupancy: u32,
    /// What the registers of each bank cost.
    pub banks: Vec<BankReport>,
    /// What the stages tried, in order.
    pub attempts: Vec<Attempt>,
    /// The regions, in layout order.
    pub regions: Vec<RegionReport>,
}

/// What a bank's registers cost, with the other banks at the function's peak.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct BankReport {
    /// The name of the bank.
    pub name: &'static str,
    /// Each number of registers beyond which occupancy falls, and the occupancy up to there.
    pub steps: Vec<(i32, u32)>,
    /// The number of registers beyond which some spill.
    pub limit: Option<i32>,
}

/// One region. Nodes are named by their indices into `nodes`, which is in source order.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct RegionReport {
    /// The name of its block.
    pub block: String,
    /// An estimate of how often it runs.
    pub frequency: u64,
    /// Its instructions and bundles.
    pub nodes: Vec<NodeReport>,
    /// Each dependence, after the nodes that it goes from and to.
    pub edges: Vec<(usize, usize, Dependence)>,
    /// The source order.
    pub before: OrderReport,
    /// The order that was chosen.
    pub after: OrderReport,
    /// The chain of dependences with the most latency, first to last.
    pub critical_path: Vec<usize>,
    /// The latency of the critical path.
    pub critical_cycles: u64,
}

/// An instruction, or a whole bundle.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct NodeReport {
    /// The instruction as text.
    pub text: String,
    /// What it costs.
    pub timing: Timing,
    /// The node that should follow it at once.
    pub cluster_next: Option<usize>,
}

/// One order of a region.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct OrderReport {
    /// The nodes, as they issue.
    pub issues: Vec<Issue>,
    /// The modelled cycles until the last instruction has issued.
    pub cycles: u64,
    /// The cycles in which nothing issues.
    pub stalls: u64,
    /// The most registers that it needs.
    pub peak: Pressure,
    /// The function's occupancy if no other region needed more registers.
    pub occupancy: u32,
}

/// One node in an order.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Issue {
    /// Its index in the region.
    pub node: usize,
    /// The cycle in which it issues, counted from the start of the region.
    pub cycle: u64,
    /// The cycles before it in which nothing issued.
    pub stall: u64,
    /// The registers that are in use while it runs.
    pub pressure: Pressure,
}

impl Schedule<'_> {
    /// The schedule as it is now. The functions give the text of an instruction and the name of a block.
    pub fn report(&self, text: &dyn Fn(Inst) -> String, name: &dyn Fn(Block) -> String) -> Report {
        let scratch = Scratch::new();
        let before = Replay::new(self, &scratch);
        let after = Replay::new(self, &scratch);
        let mut reporter = Reporter { schedule: self, text, name, before, after };
        let regions: Vec<RegionReport> = self.regions.iter().map(|region| reporter.region(region)).collect();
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

    fn bank_report(&self, bank: usize, name: &'static str) -> BankReport {
        let peak = self.peak();
        let peak_with = |count: i32| {
            let mut pressure = peak;
            pressure[bank] = count;
            pressure
        };
        let occupancy = |count| self.target.occupancy(peak_with(count));
        let spills = |count| self.target.spills(peak_with(count));
        let last_of_steps = (1..MAX_REGISTERS).filter(|&count| occupancy(count + 1) < occupancy(count));
        let steps = last_of_steps.map(|count| (count, occupancy(count))).collect();
        let limit = (1..MAX_REGISTERS).find(|&count| spills(count + 1) > spills(1));
        BankReport { name, steps, limit }
    }
}

struct Reporter<'r> {
    schedule: &'r Schedule<'r>,
    text: &'r dyn Fn(Inst) -> String,
    name: &'r dyn Fn(Block) -> String,
    before: Replay<'r>,
    after: Replay<'r>,
}

impl Reporter<'_> {
    /// The regions must come in layout order.
    fn region(&mut self, region: &Region) -> RegionReport {
        let dag = &self.schedule.dag;
        let number = |node: NodeIndex| node.index() - region.nodes.start;
        let source: Vec<NodeIndex> = region.nodes.clone().map(NodeIndex::new).collect();
        let mut nodes = Vec::new();
        let mut edges = Vec::new();
        for &index in &source {
            let node = &dag[index];
            let cluster_next = node.cluster_next.map(number);
            nodes.push(NodeReport { text: (self.text)(node.inst), timing: node.timing, cluster_next });
            edges.extend(dag.graph().edges(index).map(|edge| (number(index), number(edge.target()), *edge.weight())));
        }
        let (critical_path, critical_cycles) = self.critical_path(region);
        RegionReport {
            block: (self.name)(region.block),
            frequency: region.frequency,
            nodes,
            edges,
            before: self.before.follow(region, &source),
            after: self.after.follow(region, self.schedule.order(region)),
            critical_path,
            critical_cycles,
        }
    }

    /// The chain of dependences with the most latency, and that latency.
    fn critical_path(&self, region: &Region) -> (Vec<usize>, u64) {
        let number = |node: NodeIndex| node.index() - region.nodes.start;
        let mut earliest = vec![Earliest::default(); region.nodes.len()];
        for &node in self.schedule.order(region) {
            for (pred, latency) in self.schedule.dag.preds(node) {
                let cycle = earliest[number(pred)].cycle + u64::from(latency);
                let through_pred = Earliest { cycle, after: Some(number(pred)) };
                earliest[number(node)] = earliest[number(node)].max(through_pred);
            }
        }
        let last = (0..earliest.len()).max_by_key(|&node| earliest[node].cycle);
        let mut path: Vec<usize> = std::iter::successors(last, |&node| earliest[node].after).collect();
        path.reverse();
        (path, last.map_or(0, |last| earliest[last].cycle))
    }
}

/// The first cycle in which a node's dependences let it issue, and the predecessor that sets it.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Earliest {
    cycle: u64,
    after: Option<usize>,
}

/// Runs one order of each region on the machine model.
struct Replay<'r> {
    schedule: &'r Schedule<'r>,
    timeline: Timeline<'r>,
    tracker: Tracker<'r>,
}

impl<'r> Replay<'r> {
    fn new(schedule: &'r Schedule<'r>, scratch: &'r Scratch) -> Self {
        let dag = &schedule.dag;
        Replay { schedule, timeline: Timeline::new(dag, scratch), tracker: Tracker::new(&dag.values, scratch) }
    }

    fn follow(&mut self, region: &Region, order: &[NodeIndex]) -> OrderReport {
        let dag = &self.schedule.dag;
        let is_tracked = dag.values.are_tracked();
        if is_tracked {
            self.tracker.start(region);
        }
        let start = self.timeline.clock.now;
        self.timeline.enter();
        self.timeline.restart(region);
        let mut issues = Vec::new();
        for &node in order {
            let ready = self.timeline.clock.now;
            let time = self.timeline.issue(node);
            let pressure = if is_tracked { self.tracker.place(node) } else { Pressure::ZERO };
            let node = node.index() - region.nodes.start;
            issues.push(Issue { node, cycle: time - start, stall: time - ready, pressure });
        }
        let length = self.timeline.clock.length();
        let peak = self.tracker.peak;
        let occupancy = self.schedule.target.occupancy(peak);
        OrderReport { issues, cycles: length.cycles, stalls: length.stalls, peak, occupancy }
    }
}
