//! Rules for logic and shifts.

use comber_mir::{G, InstFlags, Type, VReg};

use super::{Combiner, NO_FLAGS, NO_WRAP, Node, fold};
use crate::opt::WORD_BITS;
use crate::opt::known_bits::{Bits, low_mask};

impl Combiner<'_, '_> {
    /// The value that `reg` is the complement of.
    pub(super) fn negated(&self, reg: VReg) -> Option<VReg> {
        let (node, mask) = self.node_with_constant(reg, G::Xor)?;
        if mask == node.ty.element_mask() { Some(node.left) } else { None }
    }

    /// `constant` is the right operand's value, if that is known.
    pub(super) fn logic(&mut self, node: Node, constant: Option<u128>) -> Option<VReg> {
        if let Some(operand) = self.deciding_operand(node, u64::MAX) {
            return Some(operand);
        }
        if let Some(mask) = constant {
            return self.logic_with_constant(node, mask);
        }
        for (value, other) in node.either_order() {
            if let Some(simpler) = self.absorb(node, value, other) {
                return Some(simpler);
            }
        }
        self.disjoint_xor(node)
    }

    fn logic_with_constant(&mut self, node: Node, mask: u128) -> Option<VReg> {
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

    /// An `Xor` of values with no bit in common is an `Or`, which the rules for addresses take as an addition.
    fn disjoint_xor(&mut self, node: Node) -> Option<VReg> {
        let (left, right) = self.operand_bits(node)?;
        if node.opcode != G::Xor || !left.is_disjoint(right) {
            return None;
        }
        Some(self.binary(G::Or, InstFlags::DISJOINT, node.left, node.right))
    }

    /// Simplifies a logic operation on `value` and on something that is made from it.
    fn absorb(&mut self, node: Node, value: VReg, other: VReg) -> Option<VReg> {
        let inner = self.node(other).filter(|inner| inner.left == value || inner.right == value)?;
        match (node.opcode, inner.opcode) {
            (G::And, G::And) | (G::Or, G::Or) => Some(other),
            (G::And, G::Or) | (G::Or, G::And) => Some(value),
            (G::Xor, G::Xor) => inner.operand_besides(value),
            (G::And, G::Xor) if self.negated(other) == Some(value) => Some(self.func.int(node.ty, 0)),
            (G::Or, G::Xor) if self.negated(other) == Some(value) => Some(self.func.int(node.ty, -1)),
            _ => None,
        }
    }

    /// The amount of a shift, if it is constant and less than the width.
    fn shift_amount(&self, shift: Node) -> Option<u32> {
        let amount = self.func.bits_of(shift.right)?;
        if amount < shift.ty.element_bits().into() { Some(amount as u32) } else { None }
    }

    pub(super) fn shift(&mut self, node: Node) -> Option<VReg> {
        if node.opcode == G::AShr && self.is_non_negative(node.left) {
            return Some(self.binary(G::LShr, node.flags, node.left, node.right));
        }
        let width = node.ty.element_bits();
        let amount = self.shift_amount(node)?;
        if let Some(simpler) = self.shift_of_shift(node, amount) {
            return Some(simpler);
        }
        if node.opcode != G::Shl {
            return self.with_demanded_left(node, low_mask(width) & !low_mask(amount));
        }
        if let Some(simpler) = self.with_demanded_left(node, low_mask(width - amount)) {
            return Some(simpler);
        }
        self.scale(node, self.factor(node)?)
    }

    /// Joins a shift by the constant `second` with a shift before it.
    fn shift_of_shift(&mut self, node: Node, second: u32) -> Option<VReg> {
        let inner = self.node(node.left).filter(|inner| matches!(inner.opcode, G::Shl | G::LShr | G::AShr))?;
        let first = self.shift_amount(inner)?;
        if inner.opcode == node.opcode {
            return Some(self.shifts_in_one_direction(node, inner, first + second));
        }
        let is_lossless = match (inner.opcode, node.opcode) {
            (G::Shl, G::LShr) => inner.flags.contains(InstFlags::NUW),
            (G::Shl, G::AShr) => inner.flags.contains(InstFlags::NSW),
            (_, G::Shl) => inner.flags.contains(InstFlags::EXACT),
            _ => false,
        };
        if !is_lossless {
            self.lossy_shifts(node, inner, first, second)
        } else if first >= second {
            Some(self.binary_imm(inner.opcode, inner.flags, inner.left, (first - second).into()))
        } else {
            Some(self.binary_imm(node.opcode, node.flags - NO_WRAP, inner.left, (second - first).into()))
        }
    }

    fn shifts_in_one_direction(&mut self, node: Node, inner: Node, total: u32) -> VReg {
        let width = node.ty.element_bits();
        if node.opcode == G::AShr {
            self.binary_imm(G::AShr, NO_FLAGS, inner.left, total.min(width - 1).into())
        } else if total >= width {
            self.func.bits(node.ty, 0)
        } else {
            self.binary_imm(node.opcode, node.flags & inner.flags, inner.left, total.into())
        }
    }

    /// Turns a shift by `first` that drops bits, and a shift back by `second`, into a mask or a sign extension.
    fn lossy_shifts(&mut self, node: Node, inner: Node, first: u32, second: u32) -> Option<VReg> {
        let value = inner.left;
        Some(match (inner.opcode, node.opcode) {
            (G::Shl, G::LShr) if first == second => {
                self.binary_imm(G::And, NO_FLAGS, value, node.ty.element_mask() >> second)
            }
            (G::LShr | G::AShr, G::Shl) if first == second => {
                self.binary_imm(G::And, NO_FLAGS, value, u128::MAX << second)
            }
            (G::Shl, G::AShr) if node.ty == Type::I64 && first == WORD_BITS && second <= WORD_BITS => {
                let low = self.convert(G::Trunc, Type::I32, value);
                let extended = self.convert(G::SExt, node.ty, low);
                self.binary_imm(G::Shl, InstFlags::NSW, extended, (first - second).into())
            }
            (G::Shl, G::AShr) if self.is_legal() && node.ty == Type::I32 && first == second && first != 0 => {
                self.sign_extend_low_bits(value, WORD_BITS - second)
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
        let sign = 1 << (width - 1);
        if bits.zeros & sign != 0 {
            return Some(self.binary_imm(G::And, NO_FLAGS, node.left, low_mask(width).into()));
        }
        let value = self.demand(node.left, low_mask(width));
        if value == node.left { None } else { Some(self.sign_extend_low_bits(value, width)) }
    }

    fn sign_extend_low_bits(&mut self, value: VReg, width: u32) -> VReg {
        self.make(G::SExtInReg, NO_FLAGS, self.ty(value), &[value.into(), i64::from(width).into()])
    }
}
