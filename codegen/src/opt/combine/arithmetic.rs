//! Rules for integer arithmetic. Constants move to the right and outwards, where they meet and fold.

use comber_mir::{G, InstFlags, Type, VReg};

use super::fold::{self, signed};
use super::{Combiner, NO_FLAGS, NO_WRAP, Node};
use crate::opt::Bits;

/// The wrap flags of an addition, which a disjoint `Or` also is.
pub(super) fn addition_flags(node: Node) -> Option<InstFlags> {
    match node.opcode {
        G::Add => Some(node.flags),
        G::Or if node.flags.contains(InstFlags::DISJOINT) => Some(NO_WRAP),
        _ => None,
    }
}

/// The wrap flags that an addition or a multiplication of such operands can have.
pub(super) fn proven_flags(opcode: G, left: Bits, right: Bits) -> InstFlags {
    let mut flags = NO_FLAGS;
    let (left_max, right_max) = (u128::from(left.max()), u128::from(right.max()));
    let (max, signed_width) = match opcode {
        G::Add if left.is_disjoint(right) => return NO_WRAP,
        G::Add => (left_max + right_max, left.signed_width().max(right.signed_width()) + 1),
        G::Mul => (left_max * right_max, left.signed_width() + right.signed_width()),
        G::Shl if right_max < left.width.into() => (left_max << right_max, left.signed_width() + right_max as u32),
        _ => return flags,
    };
    flags.set(InstFlags::NUW, max >> left.width == 0);
    flags.set(InstFlags::NSW, signed_width <= left.width || max >> (left.width - 1) == 0);
    flags
}

impl Combiner<'_, '_> {
    /// `bits` is what is known of the result.
    pub(super) fn integer_binary(&mut self, mut node: Node, bits: Option<Bits>) -> Option<VReg> {
        let constant = self.func.bits_of(node.right);
        if let Some((left, right)) = self.func.bits_of(node.left).zip(constant) {
            let value = fold::integer_binary(node.opcode, node.ty.element_bits(), left, right)?;
            return Some(self.func.bits(node.ty, value));
        }
        if self.is_legal() && node.ty.is_vector() {
            return None;
        }
        if let Some(value) = self.identity(node, constant) {
            return Some(value);
        }
        if let Some((left, right)) = self.bits(node.left).zip(self.bits(node.right)) {
            node.flags |= self.strengthened_flags(node, left, right);
            self.func[node.inst].flags = node.flags;
        }
        let simpler = match node.opcode {
            G::Add | G::Sub if node.ty.element() == Type::I1 => {
                Some(self.binary(G::Xor, NO_FLAGS, node.left, node.right))
            }
            G::Mul if node.ty.element() == Type::I1 => Some(self.binary(G::And, NO_FLAGS, node.left, node.right)),
            G::Add => self.add(node, constant),
            G::Sub => self.sub(node, constant),
            G::Mul => self.mul(node, constant),
            G::UDiv | G::URem | G::SDiv | G::SRem => self.divide(node, constant),
            G::And | G::Or | G::Xor => self.logic(node, constant),
            G::LShr if let Some(count) = self.population_count(node) => Some(count),
            G::Shl | G::LShr | G::AShr => self.shift(node, constant),
            G::UMin | G::UMax | G::SMin | G::SMax => self.min_max(node),
            _ => None,
        };
        simpler.or_else(|| self.narrow_to_word(node, bits?))
    }

    fn strengthened_flags(&self, node: Node, left: Bits, right: Bits) -> InstFlags {
        match node.opcode {
            G::Or if left.is_disjoint(right) => InstFlags::DISJOINT,
            G::Add | G::Mul
                if node.flags.contains(InstFlags::NSW) && left.is_non_negative() && right.is_non_negative() =>
            {
                NO_WRAP
            }
            G::Shl if node.flags.contains(InstFlags::NSW) && left.is_non_negative() => NO_WRAP,
            opcode => proven_flags(opcode, left, right),
        }
    }

    /// An operation whose result is an operand or a constant.
    fn identity(&mut self, node: Node, constant: Option<u128>) -> Option<VReg> {
        use G::*;
        let all_ones = node.ty.element_mask();
        if self.func.is_undef(node.left) || self.func.is_undef(node.right) {
            return match node.opcode {
                Add | Sub => Some(self.func.undef(node.ty)),
                Or | UMax => Some(self.func.bits(node.ty, all_ones)),
                Xor | SMin | SMax => Some(if self.func.is_undef(node.left) { node.right } else { node.left }),
                _ => Some(self.func.bits(node.ty, 0)),
            };
        }
        match (node.opcode, constant) {
            (Add | Sub | Or | Xor | Shl | LShr | AShr | UMax, Some(0)) | (Mul | UDiv | SDiv, Some(1)) => {
                Some(node.left)
            }
            (Mul | UMulH | SMulH | And | UMin, Some(0)) | (URem | SRem | UMulH, Some(1)) => {
                Some(self.func.bits(node.ty, 0))
            }
            (And | UMin, Some(mask)) if mask == all_ones => Some(node.left),
            (Or | UMax, Some(mask)) if mask == all_ones => Some(node.right),
            (And | Or | UMin | UMax | SMin | SMax, _) if node.left == node.right => Some(node.left),
            (Sub | Xor, _) if node.left == node.right => Some(self.func.bits(node.ty, 0)),
            _ => None,
        }
    }

    /// `reg` as an addition of a constant: the instruction, with its wrap flags, and the constant.
    pub(super) fn plus_constant(&self, reg: VReg) -> Option<(Node, u128)> {
        let node = self.node(reg)?;
        Some((Node { flags: addition_flags(node)?, ..node }, self.func.bits_of(node.right)?))
    }

    fn add(&mut self, node: Node, constant: Option<u128>) -> Option<VReg> {
        let width = node.ty.element_bits();
        if let Some(outer) = constant {
            let (inner, first) = self.plus_constant(node.left)?;
            let (sum, mut flags) = (first.wrapping_add(outer), node.flags & inner.flags);
            if signed(first, width).checked_add(signed(outer, width)) != Some(signed(sum, width)) {
                flags -= InstFlags::NSW;
            }
            return Some(self.binary_imm(G::Add, flags, inner.left, sum));
        }
        for (this, other) in [(node.left, node.right), (node.right, node.left)] {
            let Some(inner) = self.node(this) else { continue };
            if inner.opcode == G::Sub && inner.right == other {
                return Some(inner.left);
            }
            if inner.opcode == G::Sub && self.func.bits_of(inner.left) == Some(0) {
                return Some(self.binary(G::Sub, NO_FLAGS, other, inner.right));
            }
            // A promise of no signed wrap would not survive, and may yet let an extension be split.
            let flags = node.flags & inner.flags;
            if inner.opcode == G::Add
                && self.func.bits_of(inner.right).is_some()
                && self.has_one_use(this)
                && !node.flags.contains(InstFlags::INBOUNDS)
                && (flags & NO_WRAP == node.flags & NO_WRAP && node.flags & NO_WRAP != InstFlags::NSW)
            {
                let sum = self.binary(G::Add, flags & NO_WRAP, inner.left, other);
                return Some(self.binary(G::Add, flags & NO_WRAP, sum, inner.right));
            }
        }
        None
    }

    fn sub(&mut self, node: Node, constant: Option<u128>) -> Option<VReg> {
        if let Some(amount) = constant {
            let is_minimum = amount == 1 << (node.ty.element_bits() - 1);
            let flags = if is_minimum { NO_FLAGS } else { node.flags & InstFlags::NSW };
            return Some(self.binary_imm(G::Add, flags, node.left, amount.wrapping_neg()));
        }
        if let Some(inner) = self.node_if(node.right, G::Sub).filter(|inner| inner.left == node.left) {
            return Some(inner.right);
        }
        let sum = self.node(node.left).filter(|&sum| addition_flags(sum).is_some())?;
        [(sum.left, sum.right), (sum.right, sum.left)]
            .into_iter()
            .find_map(|(kept, gone)| (gone == node.right).then_some(kept))
    }

    fn mul(&mut self, node: Node, constant: Option<u128>) -> Option<VReg> {
        let factor = constant?;
        if factor.is_power_of_two() {
            let is_sign = factor.ilog2() + 1 == node.ty.element_bits();
            let flags = node.flags & if is_sign { InstFlags::NUW } else { NO_WRAP };
            return Some(self.binary_imm(G::Shl, flags, node.left, factor.ilog2().into()));
        }
        if factor == node.ty.element_mask() {
            let zero = self.func.bits(node.ty, 0);
            return Some(self.binary(G::Sub, node.flags & InstFlags::NSW, zero, node.left));
        }
        self.scale(node, factor)
    }

    /// The constant that `node` multiplies its left operand by.
    pub(super) fn factor(&self, node: Node) -> Option<u128> {
        let constant = self.func.bits_of(node.right);
        match node.opcode {
            G::Mul => constant,
            G::Shl => constant.filter(|&amount| amount < (node.ty.element_bits() - 1).into()).map(|amount| 1 << amount),
            _ => None,
        }
    }

    /// Joins a multiplication by a constant with one before it, or distributes it over a constant addend.
    pub(super) fn scale(&mut self, node: Node, factor: u128) -> Option<VReg> {
        let inner = self.node(node.left).filter(|_| self.has_one_use(node.left))?;
        let width = node.ty.element_bits();
        if let Some(first) = self.factor(inner) {
            let (product, mut flags) = (first.wrapping_mul(factor), node.flags & inner.flags & NO_WRAP);
            if signed(first, width).checked_mul(signed(factor, width)) != Some(signed(product, width)) {
                flags -= InstFlags::NSW;
            }
            return Some(self.binary_imm(G::Mul, flags, inner.left, product));
        }
        // With flags to lose, this is left to the rules for addresses, which know what they need.
        let addend =
            self.func.bits_of(inner.right).filter(|_| inner.opcode == G::Add && !node.flags.intersects(NO_WRAP))?;
        let scaled = self.binary(node.opcode, NO_FLAGS, inner.left, node.right);
        Some(self.binary_imm(G::Add, NO_FLAGS, scaled, addend.wrapping_mul(factor)))
    }

    fn divide(&mut self, node: Node, constant: Option<u128>) -> Option<VReg> {
        let exact = node.flags & InstFlags::EXACT;
        let power = constant.filter(|divisor| divisor.is_power_of_two());
        let is_unsigned = || !self.is_legal() && self.is_non_negative(node.left) && self.is_non_negative(node.right);
        match (node.opcode, power) {
            (G::UDiv, Some(power)) => Some(self.binary_imm(G::LShr, exact, node.left, power.ilog2().into())),
            (G::URem, Some(power)) => Some(self.binary_imm(G::And, NO_FLAGS, node.left, power - 1)),
            (G::URem, _) => (self.bits(node.left)?.max() < self.bits(node.right)?.ones).then_some(node.left),
            (G::SDiv, _) if is_unsigned() => Some(self.binary(G::UDiv, exact, node.left, node.right)),
            (G::SRem, _) if is_unsigned() => Some(self.binary(G::URem, NO_FLAGS, node.left, node.right)),
            (G::SDiv, Some(power)) if !exact.is_empty() && power.ilog2() + 1 < node.ty.element_bits() => {
                Some(self.binary_imm(G::AShr, exact, node.left, power.ilog2().into()))
            }
            _ => None,
        }
    }

    fn min_max(&mut self, node: Node) -> Option<VReg> {
        use comber_mir::IntPredicate::{Sge, Sle, Uge, Ule};
        let keeps_left = match node.opcode {
            G::UMin => Ule,
            G::UMax => Uge,
            G::SMin => Sle,
            _ => Sge,
        };
        let holds = |left, right| self.known_comparison(keeps_left, left, right) == Some(true);
        [(node.left, node.right), (node.right, node.left)]
            .into_iter()
            .find_map(|(kept, other)| holds(kept, other).then_some(kept))
    }

    pub(super) fn integer_unary(&mut self, node: Node) -> Option<VReg> {
        if let Some(value) = self.func.bits_of(node.left) {
            let value = match node.opcode {
                G::AssertZExt => value,
                G::SExtInReg => signed(value, self.imm(node, 1)) as u128,
                opcode => fold::integer_unary(opcode, node.ty.element_bits(), value)?,
            };
            return Some(self.func.bits(node.ty, value));
        }
        let bits = self.bits(node.left)?;
        match node.opcode {
            G::Abs => bits.is_non_negative().then_some(node.left),
            G::AssertZExt => (bits.unsigned_width() <= self.imm(node, 1)).then_some(node.left),
            G::SExtInReg => self.sign_extend_in_register(node, bits),
            _ => None,
        }
    }

    /// Does a 64-bit operation in 32 bits where its operands are extended from those and its result fits.
    fn narrow_to_word(&mut self, node: Node, result: Bits) -> Option<VReg> {
        use G::*;
        if node.ty != Type::I64 || result.unsigned_width() > 32 {
            return None;
        }
        let is_word = |reg: VReg| match self.func.bits_of(reg) {
            Some(value) => value >> 32 == 0,
            None => self.node_if(reg, ZExt).is_some_and(|extension| self.ty(extension.left).bits() <= 32),
        };
        let flags = if matches!(node.opcode, Add | Mul | Shl) { InstFlags::NUW } else { node.flags };
        let fits = match node.opcode {
            Shl | LShr => self.func.bits_of(node.right).is_some_and(|amount| amount < 32),
            Add | Mul | And | Or | Xor => is_word(node.right),
            UDiv | URem | UMin | UMax => !self.is_legal() && is_word(node.right),
            _ => false,
        };
        if !fits || !is_word(node.left) {
            return None;
        }
        let [left, right] = [node.left, node.right].map(|reg| self.convert(Trunc, Type::I32, reg));
        let narrow = self.binary(node.opcode, flags, left, right);
        Some(self.convert(ZExt, node.ty, narrow))
    }
}
