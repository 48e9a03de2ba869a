//! Rules for selects.

use comber_mir::{G, IntPredicate, VReg};

use super::{Combiner, NO_FLAGS, Node};

/// The operands of a select.
#[derive(Clone, Copy, PartialEq)]
struct Select {
    condition: VReg,
    if_true: VReg,
    if_false: VReg,
}

impl Combiner<'_, '_> {
    pub(super) fn select(&mut self, node: Node) -> Option<VReg> {
        let select = self.operands_of_select(node);
        if let Some(arm) = self.only_arm(select) {
            return Some(arm);
        }
        if self.ty(select.condition) == node.ty
            && let Some(logic) = self.boolean_select(select)
        {
            return Some(logic);
        }
        let simpler = self.with_simpler_operands(select);
        if simpler != select {
            let operands = [simpler.condition.into(), simpler.if_true.into(), simpler.if_false.into()];
            return Some(self.make(G::Select, node.flags, node.ty, &operands));
        }
        self.phi_that_has_chosen(select).or_else(|| self.select_of_compared(select))
    }

    fn operands_of_select(&self, node: Node) -> Select {
        Select { condition: node.left, if_true: node.right, if_false: self.func[node.inst].arg(2) }
    }

    /// The arm that a select always gives, or may be taken to.
    fn only_arm(&self, Select { condition, if_true, if_false }: Select) -> Option<VReg> {
        if let Some(holds) = self.func.bits_of(condition) {
            Some(if holds == 1 { if_true } else { if_false })
        } else if if_true == if_false || self.func.is_undef(if_false) || self.func.is_undef(condition) {
            Some(if_true)
        } else if self.func.is_undef(if_true) {
            Some(if_false)
        } else {
            None
        }
    }

    /// Turns a choice between conditions, of which one is known, into logic.
    fn boolean_select(&mut self, Select { condition, if_true, if_false }: Select) -> Option<VReg> {
        let true_value = if if_true == condition { Some(1) } else { self.func.bits_of(if_true) };
        let false_value = if if_false == condition { Some(0) } else { self.func.bits_of(if_false) };
        match (true_value, false_value) {
            (Some(1), _) => Some(self.binary(G::Or, NO_FLAGS, condition, if_false)),
            (_, Some(0)) => Some(self.binary(G::And, NO_FLAGS, condition, if_true)),
            (Some(_), _) => {
                let opposite = self.not(condition);
                Some(self.binary(G::And, NO_FLAGS, opposite, if_false))
            }
            (_, Some(_)) => {
                let opposite = self.not(condition);
                Some(self.binary(G::Or, NO_FLAGS, opposite, if_true))
            }
            (None, None) => None,
        }
    }

    /// Looks through a complement of the condition, or else through arms that are selects on the same condition.
    fn with_simpler_operands(&self, Select { condition, if_true, if_false }: Select) -> Select {
        if let Some(opposite) = self.negated(condition) {
            return Select { condition: opposite, if_true: if_false, if_false: if_true };
        }
        let nested = |arm: VReg| {
            let inner = self.node_if(arm, G::Select).filter(|inner| inner.left == condition)?;
            Some(self.operands_of_select(inner))
        };
        Select {
            condition,
            if_true: nested(if_true).map_or(if_true, |inner| inner.if_true),
            if_false: nested(if_false).map_or(if_false, |inner| inner.if_false),
        }
    }

    /// An arm that is a phi after a branch on the same condition, and equals the other arm whenever that is chosen.
    fn phi_that_has_chosen(&self, Select { condition, if_true, if_false }: Select) -> Option<VReg> {
        if let Some([_, otherwise]) = self.choices_of_phi(if_true, condition)
            && otherwise == if_false
        {
            return Some(if_true);
        }
        if let Some([then, _]) = self.choices_of_phi(if_false, condition)
            && then == if_true
        {
            return Some(if_false);
        }
        None
    }

    /// Simplifies a choice between the two integers that the condition compares.
    fn select_of_compared(&mut self, Select { condition, if_true, if_false }: Select) -> Option<VReg> {
        use IntPredicate::*;
        if !self.ty(if_true).is_int() {
            return None;
        }
        let compare = self.node_if(condition, G::ICmp)?;
        if compare.operand_besides(if_true) != Some(if_false) {
            return None;
        }
        let written = self.func[compare.inst].int_predicate()?;
        let predicate = if compare.left == if_true { written } else { written.swapped() };
        let opcode = match predicate {
            Eq => return Some(if_false),
            Ne => return Some(if_true),
            _ if self.is_legal() => return None,
            Ugt | Uge => G::UMax,
            Ult | Ule => G::UMin,
            Sgt | Sge => G::SMax,
            Slt | Sle => G::SMin,
        };
        Some(self.binary(opcode, NO_FLAGS, if_true, if_false))
    }
}
