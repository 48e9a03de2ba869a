//! Moves a function's instructions into the order that was chosen for them.

use comber_mir::{Function, Inst, InstData, InstFlags, Operand, Position, RegFlags, VReg};
use petgraph::graph::NodeIndex;
use rustc_hash::FxHashMap;

use crate::{Dag, Region, Schedule};

impl Schedule<'_> {
    /// Moves the instructions of the function that the graph was built from. A reordered region loses its kill flags.
    pub fn apply(&self, func: &mut Function) {
        let mut mover = Mover { dag: &self.dag, is_met: vec![false; self.dag.len()], work: Vec::new() };
        for region in &self.regions {
            let order = self.order(region);
            if order.is_sorted() {
                continue;
            }
            self.pass_on_undefined_flags(func, region);
            // A rename waits for its first user, or else for the end of the region.
            let others = order.iter().filter(|&&node| !self.dag[node].is_rename);
            let renames = order.iter().filter(|&&node| self.dag[node].is_rename);
            for &node in others.chain(renames) {
                mover.move_with_preds(func, node, region.end);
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
    /// Sees to the node's predecessors, and then moves it.
    Meet(NodeIndex),
    Move(NodeIndex),
}

struct Mover<'m> {
    dag: &'m Dag,
    is_met: Vec<bool>,
    work: Vec<Step>,
}

impl Mover<'_> {
    /// Moves a node, after those of its predecessors that have not moved yet.
    fn move_with_preds(&mut self, func: &mut Function, root: NodeIndex, to: Position) {
        self.work.push(Step::Meet(root));
        while let Some(step) = self.work.pop() {
            match step {
                Step::Move(node) => move_bundle(func, self.dag[node].inst, to),
                Step::Meet(node) if self.is_met[node.index()] => {}
                Step::Meet(node) => {
                    self.is_met[node.index()] = true;
                    self.work.push(Step::Move(node));
                    let preds = self.dag.preds(node).map(|(pred, _)| pred);
                    self.work.extend(preds.filter(|pred| !self.is_met[pred.index()]).map(Step::Meet));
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
