//! A function's regions, each with the best order found so far.

use comber_mir::{Function, Inst, InstFlags, Operand, Position, RegFlags, VReg};
use petgraph::graph::NodeIndex;
use rustc_hash::FxHashMap;

use crate::order::{Shuffler, Tracker};
use crate::{Dag, Pressure, Region, Target, dag};

/// Something that a stage tried.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Attempt {
    pub stage: &'static str,
    /// An index into [`Schedule::regions`], unless it concerns the whole function.
    pub region: Option<usize>,
    pub pressure: Pressure,
    /// Modelled; for the whole function, weighted by frequency. The occupancy stage does not count them.
    pub cycles: Option<u64>,
    pub is_kept: bool,
}

pub struct Schedule<'t> {
    pub(crate) target: &'t dyn Target,
    pub(crate) dag: Dag,
    pub(crate) regions: Vec<Region>,
    /// Each region's order, at the indices of its nodes.
    pub(crate) order: Vec<NodeIndex>,
    pub(crate) occupancy: u32,
    pub(crate) attempts: Vec<Attempt>,
}

impl<'t> Schedule<'t> {
    /// Builds the graph. The order is the function's own, except where a mutation forbids that.
    pub fn new(func: &Function, target: &'t dyn Target) -> Self {
        let (dag, regions, order) = dag::build(func, target);
        let mut schedule = Schedule { target, dag, regions, order, occupancy: 0, attempts: Vec::new() };
        schedule.measure_pressure();
        schedule
    }

    fn measure_pressure(&mut self) {
        let mut tracker = Tracker::new(&self.dag.values);
        for region in &mut self.regions {
            region.pressure = tracker.measure(&self.dag.values, region, &self.order[region.nodes.clone()]);
        }
        self.occupancy = self.target.occupancy(self.peak());
    }

    pub fn dag(&self) -> &Dag {
        &self.dag
    }

    /// In layout order.
    pub fn regions(&self) -> &[Region] {
        &self.regions
    }

    pub fn order(&self, region: &Region) -> &[NodeIndex] {
        &self.order[region.nodes.clone()]
    }

    /// The most registers of each bank that any region needs.
    pub fn peak(&self) -> Pressure {
        self.regions.iter().fold(Pressure::ZERO, |peak, region| peak.max(region.pressure))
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
        self.regions.iter().for_each(|region| shuffler.shuffle(&self.dag, &mut self.order[region.nodes.clone()]));
        self.measure_pressure();
    }

    /// Makes the first definition of a part of a register, in the new order, the one that leaves the rest undefined.
    fn pass_on_undefined_flags(&self, func: &mut Function, region: &Region) {
        let place = |node: usize| self.dag.openers.partition_point(|(opener, _)| opener.index() < node);
        let openers = &self.dag.openers[place(region.nodes.start)..place(region.nodes.end)];
        let mut unopened: FxHashMap<VReg, NodeIndex> = openers.iter().map(|&(node, reg)| (reg, node)).collect();
        for &node in self.order(region).iter().take_while(|_| !openers.is_empty()) {
            let inst = self.dag[node].inst;
            for index in 0..func[inst].operands().len() {
                let defined = func[inst].operands()[index].reg().filter(|reg| reg.is_def()).and_then(|def| def.vreg());
                let opened = defined.and_then(|reg| unopened.remove_entry(&reg));
                let Some((reg, opener)) = opened.filter(|&(_, opener)| opener != node) else { continue };
                for (node, is_first) in [(opener, false), (node, true)] {
                    for operand in func[self.dag[node].inst].operands_mut() {
                        if let Operand::Reg(def) = operand
                            && def.is_def()
                            && def.vreg() == Some(reg)
                        {
                            def.flags.set(RegFlags::UNDEF, is_first);
                        }
                    }
                }
            }
        }
    }

    /// Moves the instructions of the function that the graph was built from. A reordered region loses its kill flags.
    pub fn apply(&self, func: &mut Function) {
        let (mut is_emitted, mut wanted) = (vec![false; self.dag.len()], Vec::new());
        for region in &self.regions {
            let order = self.order(region);
            if order.is_sorted() {
                continue;
            }
            self.pass_on_undefined_flags(func, region);
            // A rename waits for its first user, or else for the end of the region.
            let is_rename = |node: &&NodeIndex| self.dag[**node].is_rename;
            for &root in order.iter().filter(|node| !is_rename(node)).chain(order.iter().filter(is_rename)) {
                wanted.push((root, false));
                while let Some((node, has_operands)) = wanted.pop() {
                    if has_operands {
                        move_bundle(func, self.dag[node].inst, region.end);
                    } else if !std::mem::replace(&mut is_emitted[node.index()], true) {
                        wanted.push((node, true));
                        wanted.extend(
                            self.dag
                                .preds(node)
                                .filter(|(pred, _)| !is_emitted[pred.index()])
                                .map(|(pred, _)| (pred, false)),
                        );
                    }
                }
            }
        }
    }
}

#[inline]
fn move_bundle(func: &mut Function, head: Inst, to: Position) {
    let mut next = Some(head);
    while let Some(inst) = next {
        next = func.next(inst).filter(|&next| func[next].flags.contains(InstFlags::BUNDLED));
        func.move_to(inst, to);
        for operand in func[inst].operands_mut() {
            if let Operand::Reg(reg) = operand {
                reg.flags.remove(RegFlags::KILL);
            }
        }
    }
}
