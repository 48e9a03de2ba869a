//! Rules for phis. Values from blocks that the walk has not reached may yet be replaced.

use comber_mir::{G, VReg};

use super::{Combiner, Node};

/// How deep two computations are compared.
const MAX_DEPTH: u32 = 3;

impl Combiner<'_, '_> {
    pub(super) fn phi(&mut self, node: Node) -> Option<VReg> {
        self.only_value(node).or_else(|| self.same_computation(node))
    }

    fn latest(&self, value: VReg) -> VReg {
        self.replacements[value].unwrap_or(value)
    }

    /// A phi that has only one value besides itself and undefined ones.
    fn only_value(&mut self, node: Node) -> Option<VReg> {
        let data = &self.func[node.inst];
        let mut values = data.uses().filter(|&reg| reg != node.result && !self.func.is_undef(reg));
        let Some(only) = values.next() else {
            drop(values);
            return Some(self.func.undef(node.ty));
        };
        let home = self.func.def_inst(only).map(|def| self.func[def].block());
        let is_available = home.is_none_or(|home| home != data.block() && self.dom.dominates(home, data.block()));
        (is_available && values.all(|reg| reg == only)).then_some(only)
    }

    /// A phi of two values that are computed alike, as partial redundancy elimination leaves them. Computed after the
    /// join, the value needs no register until then, and its constant can fold into an address.
    fn same_computation(&mut self, node: Node) -> Option<VReg> {
        let data = &self.func[node.inst];
        let pair = (data.args().len() == 4 && !self.is_legal()).then(|| [data.arg(0), data.arg(2)])?;
        if !self.are_alike(pair, MAX_DEPTH) {
            return None;
        }
        let phi = std::mem::replace(&mut self.current, self.first_after_phis);
        let value = self.compute_again(pair);
        self.current = phi;
        Some(value)
    }

    fn operand_pairs(&self, [first, second]: [Node; 2]) -> [[VReg; 2]; 2] {
        [[first.left, second.left], [first.right, second.right]].map(|pair| pair.map(|value| self.latest(value)))
    }

    fn are_alike(&self, pair: [VReg; 2], depth: u32) -> bool {
        use G::*;
        let Some((first, second)) = self.node(pair[0]).zip(self.node(pair[1])).filter(|_| depth > 0) else {
            return false;
        };
        first.opcode == second.opcode
            && matches!(first.opcode, Add | Sub | And | Or | Xor | Shl | LShr | AShr | PtrAdd)
            && self
                .operand_pairs([first, second])
                .iter()
                .all(|&pair| pair[0] == pair[1] || self.are_alike(pair, depth - 1))
    }

    fn compute_again(&mut self, pair: [VReg; 2]) -> VReg {
        let Some((first, second)) = self.node(pair[0]).zip(self.node(pair[1])).filter(|_| pair[0] != pair[1]) else {
            return pair[0];
        };
        let [left, right] = self.operand_pairs([first, second]).map(|pair| self.compute_again(pair));
        self.binary(first.opcode, first.flags & second.flags, left, right)
    }

    /// What a phi that joins the two sides of a branch on `condition` is when that `holds`, or when it does not.
    pub(super) fn incoming_if(&self, phi: VReg, condition: VReg, holds: bool) -> Option<VReg> {
        let data = self.func.def_if(phi, G::Phi).filter(|data| data.args().len() == 4)?;
        let (join, fork) = (data.block(), self.dom.idom(data.block())?);
        let branch = &self.func[self.func.terminator(fork)];
        if branch.opcode != G::CondBr || branch.arg(0) != condition || branch.block_arg(1) == branch.block_arg(2) {
            return None;
        }
        let incoming = |holds: bool| {
            let side = branch.block_arg(if holds { 1 } else { 2 });
            let is_on_side = |pred| match side == join {
                true => pred == fork,
                false => self.func.preds(side) == [fork] && self.dom.dominates(side, pred),
            };
            data.incoming().find(|&(_, pred)| is_on_side(pred))?.0.vreg()
        };
        let value = incoming(!holds).and(incoming(holds))?;
        Some(self.latest(value))
    }
}
