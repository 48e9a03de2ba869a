//! Rules for integer arithmetic. Constants move to the right and outwards, where they meet and fold.

use comber_mir::{Constant, G, InstFlags, IntPredicate, Type, VReg};

use super::fold::{self, signed};
use super::{Combiner, NO_FLAGS, NO_WRAP, Node};
use crate::opt::known_bits::low_mask;
use crate::opt::{Bits, WORD_BITS};

/// The wrap flags of an addition, which a disjoint `Or` also is.
#[inline]
pub(super) fn addition_flags(node: Node) -> Option<InstFlags> {
    match node.opcode {
        G::Add => Some(node.flags),
        G::Or if node.flags.contains(InstFlags::DISJOINT) => Some(NO_WRAP),
        _ => None,
    }
}

/// The wrap flags that an addition or a multiplication of such operands can have.
#[inline(always)]
pub(super) fn proven_flags(opcode: G, left: Bits, right: Bits) -> InstFlags {
    let (max, signed_width) = match opcode {
        G::Add if left.is_disjoint(right) => return NO_WRAP,
        G::Add => (left.max().checked_add(right.max()), left.signed_width().max(right.signed_width()) + 1),
        G::Mul => (left.max().checked_mul(right.max()), left.signed_width() + right.signed_width()),
        G::Shl if right.max() < left.width.into() => {
            (left.max().checked_mul(1 << right.max()), left.signed_width() + right.max() as u32)
        }
        _ => return NO_FLAGS,
    };
    let greatest = low_mask(left.width);
    let fits_unsigned = max.is_some_and(|max| max <= greatest);
    let fits_signed = signed_width <= left.width || max.is_some_and(|max| max <= greatest >> 1);
    let mut flags = NO_FLAGS;
    flags.set(InstFlags::NUW, fits_unsigned);
    flags.set(InstFlags::NSW, fits_signed);
    flags
}

/// The flags that an operation on such operands can have, given those that it has.
#[inline(always)]
fn strengthened_flags(node: Node, left: Bits, right: Bits) -> InstFlags {
    let stays_non_negative = node.flags.contains(InstFlags::NSW) && left.is_non_negative();
    match node.opcode {
        G::Or if left.is_disjoint(right) => InstFlags::DISJOINT,
        G::Add | G::Mul if stays_non_negative && right.is_non_negative() => NO_WRAP,
        G::Shl if stays_non_negative => NO_WRAP,
        opcode => proven_flags(opcode, left, right),
    }
}

impl Combiner<'_, '_> {
    pub(super) fn integer_binary(&mut self, mut node: Node) -> Option<VReg> {
        let right = self.func.constant_of(node.right);
        let constant = if let Some(Constant::Bits(bits)) = right { Some(bits) } else { None };
        let has_rare_operand = self.is_constant(node.left) || matches!(right, Some(Constant::Undef));
        if let Some(right) = constant
            && has_rare_operand
            && let Some(left) = self.func.bits_of(node.left)
        {
            let value = fold::integer_binary(node.opcode, node.ty.element_bits(), left, right)?;
            return Some(self.func.bits(node.ty, value));
        }
        if self.is_legal() && node.ty.is_vector() {
            return None;
        }
        if has_rare_operand && (self.func.is_undef(node.left) || self.func.is_undef(node.right)) {
            return Some(self.with_undefined_operand(node));
        }
        if let Some(value) = self.identity(node, constant) {
            return Some(value);
        }
        node.flags = self.strengthen(node);
        self.simplify_by_opcode(node, constant).or_else(|| self.narrow_to_word(node))
    }

    /// Gives an operation the flags that its operands prove, and returns all that it has.
    #[inline(always)]
    fn strengthen(&mut self, node: Node) -> InstFlags {
        let strongest = match node.opcode {
            G::Add | G::Mul | G::Shl => NO_WRAP,
            G::Or => InstFlags::DISJOINT,
            _ => NO_FLAGS,
        };
        let mut flags = node.flags;
        if !flags.contains(strongest)
            && let Some((left, right)) = self.operand_bits(node)
        {
            flags |= strengthened_flags(node, left, right);
        }
        if flags != node.flags {
            self.set_flags(node.inst, flags);
        }
        flags
    }

    /// `constant` is the right operand's value, if that is known.
    #[inline(always)]
    fn simplify_by_opcode(&mut self, node: Node, constant: Option<u128>) -> Option<VReg> {
        let is_boolean = node.ty.element() == Type::I1;
        match node.opcode {
            G::Add | G::Sub if is_boolean => Some(self.binary(G::Xor, NO_FLAGS, node.left, node.right)),
            G::Mul if is_boolean => Some(self.binary(G::And, NO_FLAGS, node.left, node.right)),
            G::Add => self.add(node, constant),
            G::Sub => self.sub(node, constant),
            G::Mul => self.mul(node, constant?),
            G::UDiv | G::URem | G::SDiv | G::SRem => self.divide(node, constant),
            G::And | G::Or | G::Xor => self.logic(node, constant),
            G::LShr => self.population_count(node).or_else(|| self.shift(node)),
            G::Shl | G::AShr => self.shift(node),
            G::UMin => self.extremum(node, IntPredicate::Ule),
            G::UMax => self.extremum(node, IntPredicate::Uge),
            G::SMin => self.extremum(node, IntPredicate::Sle),
            G::SMax => self.extremum(node, IntPredicate::Sge),
            _ => None,
        }
    }

    /// Gives an undefined operand the value that makes the result simplest.
    fn with_undefined_operand(&mut self, node: Node) -> VReg {
        match node.opcode {
            G::Add | G::Sub => self.func.undef(node.ty),
            G::Or | G::UMax => self.func.int(node.ty, -1),
            G::Xor | G::SMin | G::SMax if self.func.is_undef(node.left) => node.right,
            G::Xor | G::SMin | G::SMax => node.left,
            _ => self.func.bits(node.ty, 0),
        }
    }

    /// Replaces an operation whose result is an operand or zero.
    #[inline(always)]
    fn identity(&mut self, node: Node, constant: Option<u128>) -> Option<VReg> {
        use G::*;
        match (node.opcode, constant) {
            (Add | Sub | Or | Xor | Shl | LShr | AShr | UMax, Some(0)) | (Mul | UDiv | SDiv, Some(1)) => {
                Some(node.left)
            }
            (Mul | UMulH | SMulH | And | UMin, Some(0)) | (URem | SRem | UMulH, Some(1)) => {
                Some(self.func.bits(node.ty, 0))
            }
            (And | UMin, Some(mask)) if mask == node.ty.element_mask() => Some(node.left),
            (Or | UMax, Some(mask)) if mask == node.ty.element_mask() => Some(node.right),
            (And | Or | UMin | UMax | SMin | SMax, _) if node.left == node.right => Some(node.left),
            (Sub | Xor, _) if node.left == node.right => Some(self.func.bits(node.ty, 0)),
            _ => None,
        }
    }

    fn add(&mut self, node: Node, constant: Option<u128>) -> Option<VReg> {
        if let Some(addend) = constant {
            return self.join_addends(node, addend);
        }
        for (term, other) in node.either_order() {
            let Some(inner) = self.node(term) else { continue };
            match inner.opcode {
                G::Sub if inner.right == other => return Some(inner.left),
                G::Sub if self.func.bits_of(inner.left) == Some(0) => {
                    return Some(self.binary(G::Sub, NO_FLAGS, other, inner.right));
                }
                G::Add if self.should_add_constant_last(node, inner) => {
                    let flags = node.flags & NO_WRAP;
                    let sum = self.binary(G::Add, flags, inner.left, other);
                    return Some(self.binary(G::Add, flags, sum, inner.right));
                }
                _ => {}
            }
        }
        None
    }

    /// Whether the addition `inner`, a term of `outer`, has a constant that can move out with no flag lost.
    fn should_add_constant_last(&self, outer: Node, inner: Node) -> bool {
        let promises = outer.flags & NO_WRAP;
        // A promise of no signed wrap alone would not survive, and may yet let an extension be split.
        let keeps_promises = inner.flags.contains(promises) && promises != InstFlags::NSW;
        self.func.bits_of(inner.right).is_some()
            && self.has_one_use(inner.result)
            && !outer.flags.contains(InstFlags::INBOUNDS)
            && keeps_promises
    }

    /// Joins an addition of the constant `second` with one before it.
    fn join_addends(&mut self, node: Node, second: u128) -> Option<VReg> {
        let inner = self.node(node.left)?;
        let mut flags = node.flags & addition_flags(inner)?;
        let first = self.func.bits_of(inner.right)?;
        let sum = first.wrapping_add(second);
        let width = node.ty.element_bits();
        if signed(first, width).checked_add(signed(second, width)) != Some(signed(sum, width)) {
            flags -= InstFlags::NSW;
        }
        Some(self.binary_imm(G::Add, flags, inner.left, sum))
    }

    fn sub(&mut self, node: Node, constant: Option<u128>) -> Option<VReg> {
        if let Some(amount) = constant {
            let is_minimum = amount == 1 << (node.ty.element_bits() - 1);
            let flags = if is_minimum { NO_FLAGS } else { node.flags & InstFlags::NSW };
            return Some(self.binary_imm(G::Add, flags, node.left, amount.wrapping_neg()));
        }
        if let Some(inner) = self.node_if(node.right, G::Sub)
            && inner.left == node.left
        {
            return Some(inner.right);
        }
        let sum = self.node(node.left).filter(|&sum| addition_flags(sum).is_some())?;
        sum.operand_besides(node.right)
    }

    fn mul(&mut self, node: Node, factor: u128) -> Option<VReg> {
        if factor.is_power_of_two() {
            let is_sign = factor.ilog2() + 1 == node.ty.element_bits();
            let kept_flags = if is_sign { InstFlags::NUW } else { NO_WRAP };
            return Some(self.binary_imm(G::Shl, node.flags & kept_flags, node.left, factor.ilog2().into()));
        }
        if factor == node.ty.element_mask() {
            let zero = self.func.bits(node.ty, 0);
            return Some(self.binary(G::Sub, node.flags & InstFlags::NSW, zero, node.left));
        }
        self.scale(node, factor)
    }

    /// The constant that `node` multiplies its left operand by.
    pub(super) fn factor(&self, node: Node) -> Option<u128> {
        let constant = self.func.bits_of(node.right)?;
        match node.opcode {
            G::Mul => Some(constant),
            // A shift into the sign bit is no multiplication by a positive number.
            G::Shl if constant < (node.ty.element_bits() - 1).into() => Some(1 << constant),
            _ => None,
        }
    }

    /// Joins a multiplication by a constant with one before it, or distributes it over a constant addend.
    pub(super) fn scale(&mut self, node: Node, factor: u128) -> Option<VReg> {
        if !self.has_one_use(node.left) {
            return None;
        }
        let inner = self.node(node.left)?;
        if let Some(first) = self.factor(inner) {
            let width = node.ty.element_bits();
            let product = first.wrapping_mul(factor);
            let mut flags = node.flags & inner.flags & NO_WRAP;
            if signed(first, width).checked_mul(signed(factor, width)) != Some(signed(product, width)) {
                flags -= InstFlags::NSW;
            }
            return Some(self.binary_imm(G::Mul, flags, inner.left, product));
        }
        // With flags to lose, this is left to the rules for addresses, which know what they need.
        if inner.opcode != G::Add || node.flags.intersects(NO_WRAP) {
            return None;
        }
        let addend = self.func.bits_of(inner.right)?;
        let scaled = self.binary(node.opcode, NO_FLAGS, inner.left, node.right);
        Some(self.binary_imm(G::Add, NO_FLAGS, scaled, addend.wrapping_mul(factor)))
    }

    fn divide(&mut self, node: Node, constant: Option<u128>) -> Option<VReg> {
        let exact = node.flags & InstFlags::EXACT;
        let power = constant.filter(|divisor| divisor.is_power_of_two());
        let may_be_unsigned = !self.is_legal() && self.is_non_negative(node.left) && self.is_non_negative(node.right);
        match (node.opcode, power) {
            (G::UDiv, Some(power)) => Some(self.binary_imm(G::LShr, exact, node.left, power.ilog2().into())),
            (G::URem, Some(power)) => Some(self.binary_imm(G::And, NO_FLAGS, node.left, power - 1)),
            (G::URem, None) if self.always_holds(IntPredicate::Ult, node.left, node.right) => Some(node.left),
            (G::SDiv, _) if may_be_unsigned => Some(self.binary(G::UDiv, exact, node.left, node.right)),
            (G::SRem, _) if may_be_unsigned => Some(self.binary(G::URem, NO_FLAGS, node.left, node.right)),
            (G::SDiv, Some(power)) if !exact.is_empty() && power.ilog2() + 1 < node.ty.element_bits() => {
                Some(self.binary_imm(G::AShr, exact, node.left, power.ilog2().into()))
            }
            _ => None,
        }
    }

    fn always_holds(&self, predicate: IntPredicate, left: VReg, right: VReg) -> bool {
        self.known_comparison(predicate, left, right) == Some(true)
    }

    /// The operand that a minimum or a maximum always gives. One `wins` if it compares so with the other.
    fn extremum(&self, node: Node, wins: IntPredicate) -> Option<VReg> {
        if self.always_holds(wins, node.left, node.right) {
            Some(node.left)
        } else if self.always_holds(wins, node.right, node.left) {
            Some(node.right)
        } else {
            None
        }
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
            G::Abs if bits.is_non_negative() => Some(node.left),
            G::AssertZExt if bits.unsigned_width() <= self.imm(node, 1) => Some(node.left),
            G::SExtInReg => self.sign_extend_in_register(node, bits),
            _ => None,
        }
    }

    /// Does a 64-bit operation in 32 bits where its operands are extended from those and its result fits.
    #[inline]
    fn narrow_to_word(&mut self, node: Node) -> Option<VReg> {
        use G::*;
        if node.ty != Type::I64 || self.known.recorded(node.result)?.unsigned_width() > WORD_BITS {
            return None;
        }
        let right_fits = match node.opcode {
            Shl | LShr => self.func.bits_of(node.right).is_some_and(|amount| amount < WORD_BITS.into()),
            Add | Mul | And | Or | Xor => self.is_extended_word(node.right),
            UDiv | URem | UMin | UMax => !self.is_legal() && self.is_extended_word(node.right),
            _ => false,
        };
        if !right_fits || !self.is_extended_word(node.left) {
            return None;
        }
        let flags = if matches!(node.opcode, Add | Mul | Shl) { InstFlags::NUW } else { node.flags };
        let left = self.convert(Trunc, Type::I32, node.left);
        let right = self.convert(Trunc, Type::I32, node.right);
        let narrow = self.binary(node.opcode, flags, left, right);
        Some(self.convert(ZExt, node.ty, narrow))
    }

    /// Whether a value is a constant that fits a word, or is zero-extended from at most one.
    fn is_extended_word(&self, value: VReg) -> bool {
        match self.func.bits_of(value) {
            Some(bits) => u32::try_from(bits).is_ok(),
            None => self.node_if(value, G::ZExt).is_some_and(|extension| self.ty(extension.left).bits() <= WORD_BITS),
        }
    }
}
