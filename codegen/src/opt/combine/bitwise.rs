//! Rules for logic and shifts, from the bits that are known and the bits that are demanded.

use comber_mir::{G, InstFlags, Type, VReg};

use super::{Combiner, NO_FLAGS, NO_WRAP, Node, fold};
use crate::opt::Bits;
use crate::opt::known_bits::low_mask;

/// How far the search for bits that nothing needs goes.
const DEMAND_DEPTH: u32 = 3;

impl Combiner<'_, '_> {
    /// A value that is no more costly than `value`, and agrees with it in the `demanded` bits.
    pub(super) fn demand(&mut self, value: VReg, demanded: u64) -> VReg {
        if self.bits(value).is_some() { self.demand_within(value, demanded, DEMAND_DEPTH) } else { value }
    }

    fn demand_within(&mut self, value: VReg, demanded: u64, depth: u32) -> VReg {
        let Some(node) = self.node(value).filter(|_| depth > 0) else { return value };
        let operand_mask = match node.opcode {
            G::SExtInReg if demanded & !low_mask(self.imm(node, 1)) == 0 => {
                return self.demand_within(node.left, demanded, depth - 1);
            }
            G::And | G::Or | G::Xor => match self.deciding_operand(node, demanded) {
                Some(operand) => return self.demand_within(operand, demanded, depth - 1),
                None => demanded,
            },
            // A product keeps its masks, because they may let it be a narrow one.
            G::Add | G::Sub => low_mask(64 - demanded.leading_zeros()),
            _ => return value,
        };
        // Only legalization leaves masks inside expressions, and flags are worth more elsewhere.
        if !self.is_legal() || !self.has_one_use(value) {
            return value;
        }
        let [left, right] = [node.left, node.right].map(|operand| self.demand_within(operand, operand_mask, depth - 1));
        if (left, right) == (node.left, node.right) { value } else { self.binary(node.opcode, NO_FLAGS, left, right) }
    }

    /// The operand of a logic operation that its result equals in the `demanded` bits.
    fn deciding_operand(&self, node: Node, demanded: u64) -> Option<VReg> {
        let (left, right) = (self.bits(node.left)?, self.bits(node.right)?);
        let decides = |kept: Bits, other: Bits| {
            let unchanged = match node.opcode {
                G::And => other.ones | kept.zeros,
                G::Or => other.zeros | kept.ones,
                _ => other.zeros,
            };
            demanded & low_mask(kept.width) & !unchanged == 0
        };
        decides(left, right).then_some(node.left).or_else(|| decides(right, left).then_some(node.right))
    }

    /// `node` on a simpler left operand, of which it needs the `demanded` bits.
    fn with_demanded_left(&mut self, node: Node, demanded: u64) -> Option<VReg> {
        let left = self.demand(node.left, demanded);
        (left != node.left).then(|| self.binary(node.opcode, NO_FLAGS, left, node.right))
    }

    /// The value that `reg` is the complement of.
    pub(super) fn negated(&self, reg: VReg) -> Option<VReg> {
        let (node, mask) = self.node_with_constant(reg, G::Xor)?;
        (mask == node.ty.element_mask()).then_some(node.left)
    }

    pub(super) fn logic(&mut self, node: Node, constant: Option<u128>) -> Option<VReg> {
        if let Some(operand) = self.deciding_operand(node, u64::MAX) {
            return Some(operand);
        }
        let Some(mask) = constant else {
            return self
                .absorb(node, node.left, node.right)
                .or_else(|| self.absorb(node, node.right, node.left))
                .or_else(|| self.disjoint_xor(node));
        };
        if let Some((inner, first)) = self.node_with_constant(node.left, node.opcode) {
            let both = fold::integer_binary(node.opcode, node.ty.element_bits(), first, mask)?;
            return Some(self.binary_imm(node.opcode, node.flags & inner.flags, inner.left, both));
        }
        match node.opcode {
            G::And if node.ty == Type::I64 && mask == u32::MAX.into() => {
                let low = self.convert(G::Trunc, Type::I32, node.left);
                Some(self.convert(G::ZExt, node.ty, low))
            }
            G::And => self.with_demanded_left(node, mask as u64),
            G::Xor if node.ty.element() == Type::I1 => self.inverse_comparison(node.left),
            _ => self.disjoint_xor(node),
        }
    }

    fn disjoint_xor(&mut self, node: Node) -> Option<VReg> {
        let is_disjoint = node.opcode == G::Xor && self.bits(node.left)?.is_disjoint(self.bits(node.right)?);
        is_disjoint.then(|| self.binary(G::Or, InstFlags::DISJOINT, node.left, node.right))
    }

    /// A logic operation on `value` and on something that is made from it.
    fn absorb(&mut self, node: Node, value: VReg, other: VReg) -> Option<VReg> {
        let inner = self.node(other).filter(|inner| inner.left == value || inner.right == value)?;
        match (node.opcode, inner.opcode) {
            (G::And, G::And) | (G::Or, G::Or) => Some(other),
            (G::And, G::Or) | (G::Or, G::And) => Some(value),
            (G::Xor, G::Xor) => Some(if inner.left == value { inner.right } else { inner.left }),
            (G::And | G::Or, G::Xor) if self.negated(other) == Some(value) => {
                Some(self.func.int(node.ty, if node.opcode == G::And { 0 } else { -1 }))
            }
            _ => None,
        }
    }

    pub(super) fn shift(&mut self, node: Node, constant: Option<u128>) -> Option<VReg> {
        if node.opcode == G::AShr && self.is_non_negative(node.left) {
            return Some(self.binary(G::LShr, node.flags, node.left, node.right));
        }
        let width = node.ty.element_bits();
        let amount = constant.filter(|&amount| amount < width.into())? as u32;
        if let Some(simpler) = self.shift_of_shift(node, amount) {
            return Some(simpler);
        }
        if node.opcode != G::Shl {
            return self.with_demanded_left(node, low_mask(width) & !low_mask(amount));
        }
        self.with_demanded_left(node, low_mask(width - amount)).or_else(|| self.scale(node, self.factor(node)?))
    }

    fn shift_of_shift(&mut self, node: Node, amount: u32) -> Option<VReg> {
        let inner = self.node(node.left).filter(|inner| matches!(inner.opcode, G::Shl | G::LShr | G::AShr))?;
        let (width, value) = (node.ty.element_bits(), inner.left);
        let first = self.func.bits_of(inner.right).filter(|&first| first < width.into())? as u32;
        let is_lossless = match (inner.opcode, node.opcode) {
            (G::Shl, G::LShr) => inner.flags.contains(InstFlags::NUW),
            (G::Shl, G::AShr) => inner.flags.contains(InstFlags::NSW),
            (_, G::Shl) => inner.flags.contains(InstFlags::EXACT),
            _ => false,
        };
        Some(match (inner.opcode, node.opcode) {
            (G::AShr, G::AShr) => self.binary_imm(G::AShr, NO_FLAGS, value, (first + amount).min(width - 1).into()),
            (G::Shl, G::Shl) | (G::LShr, G::LShr) if first + amount >= width => self.func.bits(node.ty, 0),
            (G::Shl, G::Shl) | (G::LShr, G::LShr) => {
                self.binary_imm(node.opcode, node.flags & inner.flags, value, (first + amount).into())
            }
            _ if is_lossless && first >= amount => {
                self.binary_imm(inner.opcode, inner.flags, value, (first - amount).into())
            }
            _ if is_lossless => self.binary_imm(node.opcode, node.flags - NO_WRAP, value, (amount - first).into()),
            (G::Shl, G::LShr) if first == amount => {
                self.binary_imm(G::And, NO_FLAGS, value, node.ty.element_mask() >> amount)
            }
            (G::LShr | G::AShr, G::Shl) if first == amount => {
                self.binary_imm(G::And, NO_FLAGS, value, u128::MAX << amount)
            }
            (G::Shl, G::AShr) if node.ty == Type::I64 && first == 32 && amount <= 32 => {
                let low = self.convert(G::Trunc, Type::I32, value);
                let extended = self.convert(G::SExt, node.ty, low);
                self.binary_imm(G::Shl, InstFlags::NSW, extended, (first - amount).into())
            }
            (G::Shl, G::AShr) if self.is_legal() && node.ty == Type::I32 && first == amount && first != 0 => {
                self.make(G::SExtInReg, NO_FLAGS, node.ty, &[value.into(), i64::from(width - amount).into()])
            }
            _ => return None,
        })
    }

    /// `bits` is what is known of the operand.
    pub(super) fn sign_extend_in_register(&mut self, node: Node, bits: Bits) -> Option<VReg> {
        let width = self.imm(node, 1);
        if bits.signed_width() <= width {
            return Some(node.left);
        }
        if bits.zeros >> (width - 1) & 1 == 1 {
            return Some(self.binary_imm(G::And, NO_FLAGS, node.left, low_mask(width).into()));
        }
        let value = self.demand(node.left, low_mask(width));
        (value != node.left)
            .then(|| self.make(G::SExtInReg, NO_FLAGS, node.ty, &[value.into(), i64::from(width).into()]))
    }
}
