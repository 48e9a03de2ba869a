//! Rules for phis. Values from blocks that the walk has not reached have no node, and may yet be replaced.

use comber_mir::{Block, G, InstData, VReg};

use super::{Combiner, Node};

/// How deep two computations are compared.
const MAX_DEPTH: u32 = 3;

/// The two values of a phi, if it has exactly two.
fn two_values(phi: &InstData) -> Option<[VReg; 2]> {
    let [first, _, second, _] = phi.args() else { return None };
    Some([first.vreg()?, second.vreg()?])
}

impl Combiner<'_, '_> {
    pub(super) fn phi(&mut self, node: Node) -> Option<VReg> {
        self.only_value(node).or_else(|| self.same_computation(node))
    }

    /// Replaces a phi that has only one value besides itself and undefined ones.
    fn only_value(&mut self, node: Node) -> Option<VReg> {
        let data = &self.func[node.inst];
        let mut only = None;
        for value in data.uses().filter(|&reg| reg != node.result && !self.func.is_undef(reg)) {
            if only.is_some_and(|first| first != value) {
                return None;
            }
            only = Some(value);
        }
        let Some(only) = only else { return Some(self.func.undef(node.ty)) };
        if let Some(def) = self.func.def_inst(only) {
            let home = self.func[def].block();
            if home == data.block() || !self.dom.dominates(home, data.block()) {
                return None;
            }
        }
        Some(only)
    }

    /// Replaces a phi of two values that are computed alike, as partial redundancy elimination leaves them. Computed
    /// after the join, the value needs no register until then, and its constant can fold into an address.
    fn same_computation(&mut self, node: Node) -> Option<VReg> {
        if self.is_legal() {
            return None;
        }
        let pair = two_values(&self.func[node.inst])?;
        if !self.are_alike(pair, MAX_DEPTH) {
            return None;
        }
        let phi = std::mem::replace(&mut self.current, self.first_after_phis);
        let value = self.compute_again(pair);
        self.current = phi;
        Some(value)
    }

    /// The left operands of two instructions, and their right operands.
    fn operand_pairs(&self, first: Node, second: Node) -> [[VReg; 2]; 2] {
        let lefts = [self.latest(first.left), self.latest(second.left)];
        let rights = [self.latest(first.right), self.latest(second.right)];
        [lefts, rights]
    }

    fn are_alike(&self, pair: [VReg; 2], depth: u32) -> bool {
        use G::*;
        let Some(first) = self.node(pair[0]) else { return false };
        let Some(second) = self.node(pair[1]) else { return false };
        let is_cheap = matches!(first.opcode, Add | Sub | And | Or | Xor | Shl | LShr | AShr | PtrAdd);
        if depth == 0 || first.opcode != second.opcode || !is_cheap {
            return false;
        }
        let pairs = self.operand_pairs(first, second);
        pairs.into_iter().all(|pair| pair[0] == pair[1] || self.are_alike(pair, depth - 1))
    }

    /// Computes, at the current place, a value that equals both of a pair that is alike.
    fn compute_again(&mut self, pair: [VReg; 2]) -> VReg {
        if pair[0] != pair[1]
            && let Some(first) = self.node(pair[0])
            && let Some(second) = self.node(pair[1])
        {
            let [left, right] = self.operand_pairs(first, second).map(|pair| self.compute_again(pair));
            return self.binary(first.opcode, first.flags & second.flags, left, right);
        }
        pair[0]
    }

    /// If `value` is a phi that joins the two sides of a branch on `condition`, its values for true and for false.
    #[inline]
    pub(super) fn choices_of_phi(&self, value: VReg, condition: VReg) -> Option<[VReg; 2]> {
        let phi = &self.func[self.node_if(value, G::Phi)?.inst];
        two_values(phi)?;
        let fork = self.dom.idom(phi.block())?;
        let branch = &self.func[self.func.terminator(fork)];
        if branch.opcode != G::CondBr || branch.arg(0) != condition || branch.block_arg(1) == branch.block_arg(2) {
            return None;
        }
        let if_true = self.value_along_edge(phi, fork, branch.block_arg(1))?;
        let if_false = self.value_along_edge(phi, fork, branch.block_arg(2))?;
        Some([if_true, if_false])
    }

    /// The value that a phi takes from the predecessor which only the edge from `fork` to `side` leads to.
    fn value_along_edge(&self, phi: &InstData, fork: Block, side: Block) -> Option<VReg> {
        let pred = if side == phi.block() {
            fork
        } else if self.func.preds(side) == [fork] {
            phi.blocks().find(|&pred| self.dom.dominates(side, pred))?
        } else {
            return None;
        };
        Some(self.latest(phi.incoming_from(pred)?))
    }
}
