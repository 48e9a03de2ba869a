//! Finds operations that a front end has spelled out in several steps.

use comber_mir::{G, Type, VReg};

use super::{Combiner, NO_FLAGS, Node};

impl Combiner<'_, '_> {
    /// The parallel bit count: sums of pairs, of nibbles and of bytes, which a multiplication adds up in the top byte.
    pub(super) fn population_count(&mut self, node: Node) -> Option<VReg> {
        let is_top_byte = self.func.bits_of(node.right) == node.ty.bits().checked_sub(8).map(u128::from);
        if self.is_legal() || !matches!(node.ty, Type::I32 | Type::I64) || !is_top_byte {
            return None;
        }
        let operand = |value: VReg, opcode: G, constant: u128| {
            self.node_with_constant(value, opcode).filter(|found| found.1 == constant).map(|(node, _)| node.left)
        };
        let bytes = |byte: u128| node.ty.element_mask() / 0xff * byte;
        let masked = |value: VReg, byte: u128| operand(value, G::And, bytes(byte));
        let terms = |value: VReg| {
            self.node_if(value, G::Add).into_iter().flat_map(|sum| [(sum.left, sum.right), (sum.right, sum.left)])
        };
        let byte_sums = masked(operand(node.left, G::Mul, bytes(1))?, 0x0f)?;
        let (nibbles, _) = terms(byte_sums).find(|&(low, high)| operand(high, G::LShr, 4) == Some(low))?;
        let pairs = terms(nibbles).find_map(|(low, high)| {
            masked(low, 0x33)
                .filter(|&pairs| masked(high, 0x33).and_then(|high| operand(high, G::LShr, 2)) == Some(pairs))
        })?;
        let difference = self.node_if(pairs, G::Sub)?;
        let value = operand(masked(difference.right, 0x55)?, G::LShr, 1).filter(|&value| value == difference.left)?;
        Some(self.make(G::Ctpop, NO_FLAGS, node.ty, &[value.into()]))
    }
}
