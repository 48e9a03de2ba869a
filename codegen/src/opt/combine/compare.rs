//! Rules for integer comparisons and selects.

use comber_mir::{G, InstFlags, IntPredicate, Operand, Type, VReg};

use super::fold::{compare_ints, signed};
use super::{Combiner, NO_FLAGS, Node};
use crate::opt::Bits;

impl Combiner<'_, '_> {
    fn compare(&mut self, predicate: IntPredicate, left: VReg, right: VReg) -> VReg {
        let ty = self.ty(left).with_element(Type::I1);
        self.make(G::ICmp, NO_FLAGS, ty, &[left.into(), right.into(), predicate.into()])
    }

    /// The outcome of a comparison, if the operands' known bits decide it.
    pub(super) fn known_comparison(&self, predicate: IntPredicate, left: VReg, right: VReg) -> Option<bool> {
        use IntPredicate::*;
        let (left, right) = (self.bits(left)?, self.bits(right)?);
        let range = |bits: Bits| -> (i128, i128) {
            let (low, high) = bits.signed_range();
            if predicate.is_signed() { (low.into(), high.into()) } else { (bits.ones.into(), bits.max().into()) }
        };
        let is_less = |(low, high): (i128, i128), (other_low, other_high): (i128, i128)| {
            (high < other_low || low >= other_high).then_some(high < other_low)
        };
        match predicate {
            Eq | Ne => (left.ones & right.zeros | left.zeros & right.ones != 0).then_some(predicate == Ne),
            Ult | Slt => is_less(range(left), range(right)),
            Ugt | Sgt => is_less(range(right), range(left)),
            Uge | Sge => is_less(range(left), range(right)).map(|less| !less),
            Ule | Sle => is_less(range(right), range(left)).map(|greater| !greater),
        }
    }

    pub(super) fn icmp(&mut self, node: Node) -> Option<VReg> {
        let predicate = self.func[node.inst].int_predicate()?;
        let width = self.ty(node.left).element_bits().min(128);
        let constant = self.func.bits_of(node.right);
        let outcome = match (self.func.bits_of(node.left), constant) {
            (Some(left), Some(right)) => Some(compare_ints(predicate, width, left, right)),
            (Some(_), None) => return Some(self.compare(predicate.swapped(), node.right, node.left)),
            _ if node.left == node.right => Some(compare_ints(predicate, width, 0, 0)),
            _ => self.known_comparison(predicate, node.left, node.right),
        };
        if let Some(holds) = outcome {
            return Some(self.func.bits(node.ty, holds.into()));
        }
        constant
            .and_then(|constant| self.compare_with_constant(node, predicate, constant))
            .or_else(|| self.compare_words(node, predicate))
    }

    fn compare_with_constant(&mut self, node: Node, predicate: IntPredicate, constant: u128) -> Option<VReg> {
        let (condition, if_true, if_false) = match self.node(node.left) {
            _ if self.ty(node.left) == node.ty => (node.left, 1, 0),
            Some(inner) if inner.opcode == G::ZExt && self.ty(inner.left) == node.ty => (inner.left, 1, 0),
            Some(inner) if inner.opcode == G::SExt && self.ty(inner.left) == node.ty => {
                (inner.left, inner.ty.element_mask(), 0)
            }
            Some(inner) if inner.opcode == G::Select && self.ty(inner.left) == node.ty => {
                (inner.left, self.func.bits_of(inner.right)?, self.func.bits_of(self.func[inner.inst].arg(2))?)
            }
            Some(inner) if matches!(inner.opcode, G::Xor | G::Sub) && predicate.is_equality() && constant == 0 => {
                return self.has_one_use(node.left).then(|| self.compare(predicate, inner.left, inner.right));
            }
            _ => return None,
        };
        let width = self.ty(node.left).element_bits().min(128);
        Some(match [if_true, if_false].map(|value| compare_ints(predicate, width, value, constant)) {
            [true, false] => condition,
            [false, true] => self.not(condition),
            [always, _] => self.func.bits(node.ty, always.into()),
        })
    }

    /// Compares the 32-bit values that two 64-bit ones are extended from.
    fn compare_words(&mut self, node: Node, predicate: IntPredicate) -> Option<VReg> {
        let extension = self.node(node.left).filter(|left| left.ty == Type::I64 && self.ty(left.left) == Type::I32)?;
        let (predicate, constant_fits): (_, fn(u128) -> bool) = match extension.opcode {
            G::SExt => (predicate, |value| signed(value, 64) == signed(value, 32)),
            G::ZExt => (predicate.unsigned(), |value| value >> 32 == 0),
            _ => return None,
        };
        let right = match self.func.bits_of(node.right) {
            Some(value) => constant_fits(value).then(|| self.func.bits(Type::I32, value))?,
            None => self
                .node_if(node.right, extension.opcode)
                .map(|right| right.left)
                .filter(|&reg| self.ty(reg) == Type::I32)?,
        };
        Some(self.compare(predicate, extension.left, right))
    }

    /// The complement of a comparison that has no other use.
    pub(super) fn inverse_comparison(&mut self, condition: VReg) -> Option<VReg> {
        let node = self.node(condition).filter(|_| self.has_one_use(condition))?;
        let inverse: Operand = match *self.func[node.inst].args().last()? {
            Operand::IntPredicate(predicate) => predicate.inverse().into(),
            Operand::FloatPredicate(predicate) if !self.is_legal() => predicate.inverse().into(),
            _ => return None,
        };
        Some(self.make(node.opcode, node.flags, node.ty, &[node.left.into(), node.right.into(), inverse]))
    }

    pub(super) fn select(&mut self, node: Node) -> Option<VReg> {
        let (condition, if_true, if_false) = (node.left, node.right, self.func[node.inst].arg(2));
        if let Some(holds) = self.func.bits_of(condition) {
            return Some(if holds == 1 { if_true } else { if_false });
        }
        if if_true == if_false || self.func.is_undef(if_false) || self.func.is_undef(condition) {
            return Some(if_true);
        }
        if self.func.is_undef(if_true) {
            return Some(if_false);
        }
        if self.ty(condition) == node.ty
            && let Some(logic) = self.boolean_select(condition, if_true, if_false)
        {
            return Some(logic);
        }
        let same_choice = |arm: VReg, index: usize| {
            let inner = self.func.def_if(arm, G::Select).filter(|inner| inner.arg(0) == condition);
            inner.map_or(arm, |inner| inner.arg(index))
        };
        let operands = match self.negated(condition) {
            Some(opposite) => [opposite, if_false, if_true],
            None => [condition, same_choice(if_true, 1), same_choice(if_false, 2)],
        };
        if operands != [condition, if_true, if_false] {
            return Some(self.make(G::Select, node.flags, node.ty, &operands.map(Operand::from)));
        }
        let is_choice = |arm: VReg, other: VReg, holds: bool| self.incoming_if(arm, condition, holds) == Some(other);
        if is_choice(if_true, if_false, false) {
            return Some(if_true);
        } else if is_choice(if_false, if_true, true) {
            return Some(if_false);
        }
        self.select_of_compared(condition, if_true, if_false)
    }

    fn boolean_select(&mut self, condition: VReg, if_true: VReg, if_false: VReg) -> Option<VReg> {
        let true_value = if if_true == condition { Some(1) } else { self.func.bits_of(if_true) };
        let false_value = if if_false == condition { Some(0) } else { self.func.bits_of(if_false) };
        let (opcode, negate, other) = match (true_value, false_value) {
            (Some(1), _) => (G::Or, false, if_false),
            (_, Some(0)) => (G::And, false, if_true),
            (Some(_), _) => (G::And, true, if_false),
            (_, Some(_)) => (G::Or, true, if_true),
            (None, None) => return None,
        };
        let condition = if negate { self.not(condition) } else { condition };
        Some(self.binary(opcode, InstFlags::empty(), condition, other))
    }

    /// A choice between the two integers that the condition compares.
    fn select_of_compared(&mut self, condition: VReg, if_true: VReg, if_false: VReg) -> Option<VReg> {
        use IntPredicate::*;
        let compare = self.node_if(condition, G::ICmp).filter(|_| self.ty(if_true).is_int())?;
        let predicate = match self.func[compare.inst].int_predicate()? {
            predicate if (compare.left, compare.right) == (if_true, if_false) => predicate,
            predicate if (compare.right, compare.left) == (if_true, if_false) => predicate.swapped(),
            _ => return None,
        };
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
