//! Rules for integer comparisons.

use std::ops::RangeInclusive;

use comber_mir::{G, IntPredicate, Operand, Type, VReg};

use super::fold::{compare_ints, signed};
use super::{Combiner, NO_FLAGS, Node};
use crate::opt::Bits;

/// A value that is one of two constants.
struct Choice {
    condition: VReg,
    if_true: u128,
    if_false: u128,
}

/// The numbers that a value may be, as the predicate reads it.
fn range(predicate: IntPredicate, bits: Bits) -> RangeInclusive<i128> {
    if predicate.is_signed() {
        let (smallest, largest) = bits.signed_range();
        smallest.into()..=largest.into()
    } else {
        bits.ones.into()..=bits.max().into()
    }
}

/// Whether `left` is less than `right`, if that is the same for all values that they may be.
fn is_less(predicate: IntPredicate, left: Bits, right: Bits) -> Option<bool> {
    let left = range(predicate, left);
    let right = range(predicate, right);
    if left.end() < right.start() {
        Some(true)
    } else if left.start() >= right.end() {
        Some(false)
    } else {
        None
    }
}

impl Combiner<'_, '_> {
    fn compare(&mut self, predicate: IntPredicate, left: VReg, right: VReg) -> VReg {
        let ty = self.ty(left).with_element(Type::I1);
        self.make(G::ICmp, NO_FLAGS, ty, &[left.into(), right.into(), predicate.into()])
    }

    /// The outcome of a comparison, if the operands' known bits decide it.
    pub(super) fn known_comparison(&self, predicate: IntPredicate, left: VReg, right: VReg) -> Option<bool> {
        use IntPredicate::*;
        let left = self.bits(left)?;
        let right = self.bits(right)?;
        match predicate {
            Eq | Ne => {
                let differing_bits = (left.ones & right.zeros) | (left.zeros & right.ones);
                if differing_bits != 0 { Some(predicate == Ne) } else { None }
            }
            Ult | Slt => is_less(predicate, left, right),
            Ugt | Sgt => is_less(predicate, right, left),
            Uge | Sge => is_less(predicate, left, right).map(|less| !less),
            Ule | Sle => is_less(predicate, right, left).map(|greater| !greater),
        }
    }

    /// The width in which constant operands of a comparison are compared. No constant has more than 128 bits.
    fn compared_width(&self, node: Node) -> u32 {
        self.ty(node.left).element_bits().min(u128::BITS)
    }

    pub(super) fn icmp(&mut self, node: Node) -> Option<VReg> {
        let predicate = self.func[node.inst].int_predicate()?;
        let width = self.compared_width(node);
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
        if let Some(constant) = constant
            && let Some(simpler) = self.compare_with_constant(node, predicate, constant)
        {
            return Some(simpler);
        }
        self.compare_words(node, predicate)
    }

    fn compare_with_constant(&mut self, node: Node, predicate: IntPredicate, constant: u128) -> Option<VReg> {
        if let Some(choice) = self.choice_of_constants(node.left, node.ty) {
            let width = self.compared_width(node);
            let holds_if_true = compare_ints(predicate, width, choice.if_true, constant);
            let holds_if_false = compare_ints(predicate, width, choice.if_false, constant);
            return Some(if holds_if_true == holds_if_false {
                self.func.bits(node.ty, holds_if_true.into())
            } else if holds_if_true {
                choice.condition
            } else {
                self.not(choice.condition)
            });
        }
        let difference = self.node(node.left).filter(|inner| matches!(inner.opcode, G::Xor | G::Sub))?;
        if predicate.is_equality() && constant == 0 && self.has_one_use(node.left) {
            return Some(self.compare(predicate, difference.left, difference.right));
        }
        None
    }

    /// `value` as one of two constants, which a condition of type `condition_type` chooses between.
    fn choice_of_constants(&self, value: VReg, condition_type: Type) -> Option<Choice> {
        if self.ty(value) == condition_type {
            return Some(Choice { condition: value, if_true: 1, if_false: 0 });
        }
        let node = self.node(value).filter(|node| self.ty(node.left) == condition_type)?;
        let condition = node.left;
        match node.opcode {
            G::ZExt => Some(Choice { condition, if_true: 1, if_false: 0 }),
            G::SExt => Some(Choice { condition, if_true: node.ty.element_mask(), if_false: 0 }),
            G::Select => {
                let if_true = self.func.bits_of(node.right)?;
                let if_false = self.func.bits_of(self.func[node.inst].arg(2))?;
                Some(Choice { condition, if_true, if_false })
            }
            _ => None,
        }
    }

    /// Compares the 32-bit values that two 64-bit ones are extended from.
    fn compare_words(&mut self, node: Node, predicate: IntPredicate) -> Option<VReg> {
        let extension = self.node(node.left).filter(|left| left.ty == Type::I64 && self.ty(left.left) == Type::I32)?;
        let predicate = match extension.opcode {
            G::SExt => predicate,
            G::ZExt => predicate.unsigned(),
            _ => return None,
        };
        let right = self.word_extended_to(node.right, extension.opcode)?;
        Some(self.compare(predicate, extension.left, right))
    }

    /// The 32-bit value that gives the 64-bit `value` when it is extended with this opcode.
    fn word_extended_to(&mut self, value: VReg, extension: G) -> Option<VReg> {
        let Some(bits) = self.func.bits_of(value) else { return self.operand_with_type(value, extension, Type::I32) };
        let fits = if extension == G::SExt {
            i32::try_from(signed(bits, u64::BITS)).is_ok()
        } else {
            u32::try_from(bits).is_ok()
        };
        if fits { Some(self.func.bits(Type::I32, bits)) } else { None }
    }

    /// The complement of a comparison that has no other use.
    pub(super) fn inverse_comparison(&mut self, condition: VReg) -> Option<VReg> {
        if !self.has_one_use(condition) {
            return None;
        }
        let node = self.node(condition)?;
        let inverse: Operand = match *self.func[node.inst].args().last()? {
            Operand::IntPredicate(predicate) => predicate.inverse().into(),
            Operand::FloatPredicate(predicate) if !self.is_legal() => predicate.inverse().into(),
            _ => return None,
        };
        Some(self.make(node.opcode, node.flags, node.ty, &[node.left.into(), node.right.into(), inverse]))
    }
}
