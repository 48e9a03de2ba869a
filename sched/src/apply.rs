//! Moves a function's instructions into the order that was chosen for them.

use comber_mir::{Function, Inst, InstData, List, Operand, RegFlags, Scratch, VReg};
use petgraph::graph::NodeIndex;
use rustc_hash::FxHashMap;

use crate::dag::bundle_at;
use crate::{Dag, Region, Schedule};

impl Schedule<'_> {
    /// Moves the instructions of the function that the graph was built from. A reordered region loses its kill flags.
    pub fn apply(&self, func: &mut Function) {
        self.apply_in(func, &Scratch::new());
    }

    /// As [`Self::apply`], with its working data in `scratch`.
    pub fn apply_in(&self, func: &mut Function, scratch: &Scratch) {
        let dag = &self.dag;
        let is_met = scratch.slice_of(false, dag.len());
        let mut lister = Lister { dag, is_met, work: scratch.list(), insts: scratch.list_for(dag.len()) };
        for region in &self.regions {
            let order = self.order(region);
            if order.is_sorted() {
                continue;
            }
            self.pass_on_undefined_flags(func, region);
            lister.list_region(order);
            if dag.has_bundles {
                lister.insts = scratch.collect(lister.insts.iter().flat_map(|&head| bundle_at(func, head)));
            }
            func.reorder(dag[NodeIndex::new(region.nodes.start)].inst, region.end, &lister.insts);
            if dag.has_kill_flags {
                for &inst in &lister.insts {
                    clear_kill_flags(&mut func[inst]);
                }
            }
        }
    }

    /// Makes the first definition of a part of a register, in the new order, the one that leaves the rest undefined.
    fn pass_on_undefined_flags(&self, func: &mut Function, region: &Region) {
        let place_of = |node: usize| self.dag.openers.partition_point(|opener| opener.node.index() < node);
        let openers = &self.dag.openers[place_of(region.nodes.start)..place_of(region.nodes.end)];
        if openers.is_empty() {
            return;
        }
        let mut unopened: FxHashMap<VReg, Inst> =
            openers.iter().map(|opener| (opener.reg, self.dag[opener.node].inst)).collect();
        for &node in self.order(region) {
            let inst = self.dag[node].inst;
            for index in 0..func[inst].operands().len() {
                if let Operand::Reg(def) = func[inst].operands()[index]
                    && def.is_def()
                    && let Some(reg) = def.vreg()
                    && let Some(opener) = unopened.remove(&reg)
                    && opener != inst
                {
                    edit_def_flags(&mut func[opener], reg, |flags| flags.remove(RegFlags::UNDEF));
                    edit_def_flags(&mut func[inst], reg, |flags| flags.insert(RegFlags::UNDEF));
                }
            }
        }
    }
}

fn edit_def_flags(data: &mut InstData, reg: VReg, edit: impl Fn(&mut RegFlags)) {
    for operand in data.operands_mut() {
        if let Operand::Reg(def) = operand
            && def.is_def()
            && def.vreg() == Some(reg)
        {
            edit(&mut def.flags);
        }
    }
}

enum Step {
    /// Sees to the node's predecessors, and then lists it.
    Meet(NodeIndex),
    List(NodeIndex),
}

/// Lists a region's instructions in their final order.
struct Lister<'s> {
    dag: &'s Dag,
    is_met: &'s mut [bool],
    work: List<'s, Step>,
    insts: List<'s, Inst>,
}

impl Lister<'_> {
    /// A rename waits for its first user, or else for the end of the region.
    fn list_region(&mut self, order: &[NodeIndex]) {
        self.insts.clear();
        for &node in order {
            if self.dag[node].is_rename {
                continue;
            }
            if self.dag.preds(node).all(|(pred, _)| self.is_met[pred.index()]) {
                self.is_met[node.index()] = true;
                self.insts.push(self.dag[node].inst);
            } else {
                self.list_with_preds(node);
            }
        }
        if self.insts.len() < order.len() {
            for &node in order {
                if !self.is_met[node.index()] {
                    self.list_with_preds(node);
                }
            }
        }
    }

    /// Lists a node, after those of its predecessors that are not listed yet.
    fn list_with_preds(&mut self, root: NodeIndex) {
        self.work.push(Step::Meet(root));
        while let Some(step) = self.work.pop() {
            match step {
                Step::List(node) => self.insts.push(self.dag[node].inst),
                Step::Meet(node) if self.is_met[node.index()] => {}
                Step::Meet(node) => {
                    self.is_met[node.index()] = true;
                    self.work.push(Step::List(node));
                    for (pred, _) in self.dag.preds(node) {
                        if !self.is_met[pred.index()] {
                            self.work.push(Step::Meet(pred));
                        }
                    }
                }
            }
        }
    }
}

/// Forgets which of an instruction's uses are the last, since it has moved.
pub(crate) fn clear_kill_flags(data: &mut InstData) {
    for operand in data.operands_mut() {
        if let Operand::Reg(reg) = operand {
            reg.flags.remove(RegFlags::KILL);
        }
    }
}
