//! Finds operations that a front end has spelled out in several steps.

use comber_mir::{G, Type, VReg};

use super::{Combiner, NO_FLAGS, Node};

/// In each byte, the low half of every field of two, four and eight bits.
const LOW_OF_PAIRS: u8 = 0x55;
const LOW_OF_NIBBLES: u8 = 0x33;
const LOW_OF_BYTES: u8 = 0x0f;

/// The constant of this type in which every byte is `byte`.
fn repeated(byte: u8, ty: Type) -> u128 {
    u128::from_le_bytes([byte; 16]) & ty.element_mask()
}

impl Combiner<'_, '_> {
    /// Matches the parallel bit count that ends in the shift `node`. It counts the bits of each pair, each nibble and
    /// each byte, and a multiplication adds the bytes up in the top one.
    pub(super) fn population_count(&mut self, node: Node) -> Option<VReg> {
        if self.is_legal() || !matches!(node.ty, Type::I32 | Type::I64) {
            return None;
        }
        let top_byte = node.ty.bits() - 8;
        if self.func.bits_of(node.right) != Some(top_byte.into()) {
            return None;
        }
        let byte_counts = self.operand_of(node.left, G::Mul, repeated(1, node.ty))?;
        let nibble_counts = self.counts_summed_in_bytes(byte_counts)?;
        let pair_counts = self.counts_summed_in_nibbles(nibble_counts)?;
        let value = self.bits_summed_in_pairs(pair_counts)?;
        Some(self.make(G::Ctpop, NO_FLAGS, node.ty, &[value.into()]))
    }

    /// The `x` of `(x + (x >> 4)) & 0x0f0f…`.
    fn counts_summed_in_bytes(&self, value: VReg) -> Option<VReg> {
        let sum = self.node_if(self.masked(value, LOW_OF_BYTES)?, G::Add)?;
        for (low, high) in sum.either_order() {
            if self.operand_of(high, G::LShr, 4) == Some(low) {
                return Some(low);
            }
        }
        None
    }

    /// The `x` of `(x & 0x3333…) + ((x >> 2) & 0x3333…)`.
    fn counts_summed_in_nibbles(&self, value: VReg) -> Option<VReg> {
        for (low, high) in self.node_if(value, G::Add)?.either_order() {
            if let Some(counts) = self.masked(low, LOW_OF_NIBBLES)
                && let Some(shifted) = self.masked(high, LOW_OF_NIBBLES)
                && self.operand_of(shifted, G::LShr, 2) == Some(counts)
            {
                return Some(counts);
            }
        }
        None
    }

    /// The `x` of `x - ((x >> 1) & 0x5555…)`.
    fn bits_summed_in_pairs(&self, value: VReg) -> Option<VReg> {
        let difference = self.node_if(value, G::Sub)?;
        let shifted = self.masked(difference.right, LOW_OF_PAIRS)?;
        self.operand_of(shifted, G::LShr, 1).filter(|&source| source == difference.left)
    }

    /// The left operand of the operation that defines `value`, if that has this opcode and this right operand.
    fn operand_of(&self, value: VReg, opcode: G, constant: u128) -> Option<VReg> {
        let (node, right) = self.node_with_constant(value, opcode)?;
        if right == constant { Some(node.left) } else { None }
    }

    /// The `x` of `x & mask`, where every byte of the mask is `byte`.
    fn masked(&self, value: VReg, byte: u8) -> Option<VReg> {
        self.operand_of(value, G::And, repeated(byte, self.ty(value)))
    }
}
