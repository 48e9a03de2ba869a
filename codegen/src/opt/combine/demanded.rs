//! Simplifies a value of which only some bits are needed.

use comber_mir::{G, VReg};

use super::{Combiner, NO_FLAGS, Node};
use crate::opt::known_bits::{Bits, low_mask, significant_bits};

/// How far the search for bits that nothing needs goes.
const MAX_DEPTH: u32 = 3;

/// The bits in which the result of a logic operation is known to equal its operand `kept`.
fn unchanged_bits(opcode: G, kept: Bits, other: Bits) -> u64 {
    match opcode {
        G::And => other.ones | kept.zeros,
        G::Or => other.zeros | kept.ones,
        _ => other.zeros,
    }
}

impl Combiner<'_, '_> {
    /// A value that is no more costly than `value`, and agrees with it in the `demanded` bits.
    #[inline]
    pub(super) fn demand(&mut self, value: VReg, demanded: u64) -> VReg {
        let may_simplify = |node: Node| matches!(node.opcode, G::SExtInReg | G::And | G::Or | G::Xor | G::Add | G::Sub);
        if self.node(value).is_some_and(may_simplify) && self.bits(value).is_some() {
            self.demand_within(value, demanded, MAX_DEPTH)
        } else {
            value
        }
    }

    fn demand_within(&mut self, value: VReg, demanded: u64, depth: u32) -> VReg {
        if depth == 0 {
            return value;
        }
        let Some(node) = self.node(value) else { return value };
        if let Some(operand) = self.deciding_operand(node, demanded) {
            return self.demand_within(operand, demanded, depth - 1);
        }
        let demanded_of_operands = match node.opcode {
            G::And | G::Or | G::Xor => demanded,
            G::Add | G::Sub => low_mask(significant_bits(demanded)),
            // A product keeps its masks, because they may let it be a narrow one.
            _ => return value,
        };
        // Only legalization leaves masks inside expressions, and flags are worth more elsewhere.
        if !self.is_legal() || !self.has_one_use(value) {
            return value;
        }
        let left = self.demand_within(node.left, demanded_of_operands, depth - 1);
        let right = self.demand_within(node.right, demanded_of_operands, depth - 1);
        if left == node.left && right == node.right {
            return value;
        }
        self.binary(node.opcode, NO_FLAGS, left, right)
    }

    /// The operand that an instruction's result equals in the `demanded` bits.
    #[inline(always)]
    pub(super) fn deciding_operand(&self, node: Node, demanded: u64) -> Option<VReg> {
        match node.opcode {
            G::SExtInReg if demanded & !low_mask(self.imm(node, 1)) == 0 => Some(node.left),
            G::And | G::Or | G::Xor => {
                let (left, right) = self.operand_bits(node)?;
                let demanded = demanded & low_mask(left.width);
                if demanded & !unchanged_bits(node.opcode, left, right) == 0 {
                    Some(node.left)
                } else if demanded & !unchanged_bits(node.opcode, right, left) == 0 {
                    Some(node.right)
                } else {
                    None
                }
            }
            _ => None,
        }
    }

    /// Repeats `node` on a simpler left operand, of which it needs the `demanded` bits.
    pub(super) fn with_demanded_left(&mut self, node: Node, demanded: u64) -> Option<VReg> {
        let left = self.demand(node.left, demanded);
        if left == node.left {
            return None;
        }
        Some(self.binary(node.opcode, NO_FLAGS, left, node.right))
    }
}
