//! Takes the constant addend out of an integer expression, so that an address can have it as its offset.

use comber_mir::{G, InstFlags, Type, VReg};

use super::arithmetic::{addition_flags, proven_flags};
use super::fold::signed;
use super::{Combiner, NO_FLAGS, Node};

/// How deep in an expression a constant is looked for.
const SEARCH_DEPTH: u32 = 8;

/// In what sense a value must equal the sum of its two parts.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Exactness {
    Wrapping,
    Signed,
    Unsigned,
}

impl Exactness {
    /// The flag that makes an operation exact in this sense.
    fn flag(self) -> InstFlags {
        match self {
            Exactness::Wrapping => NO_FLAGS,
            Exactness::Signed => InstFlags::NSW,
            Exactness::Unsigned => InstFlags::NUW,
        }
    }

    /// The number that some bits stand for.
    fn number(self, bits: u128, ty: Type) -> i128 {
        if self == Exactness::Unsigned { bits as i128 } else { signed(bits, ty.bits()) }
    }

    /// A computed addend, unless a value of this type cannot stand for it.
    fn fit(self, addend: i128, ty: Type) -> Option<i128> {
        let kept = self.number(addend as u128 & ty.element_mask(), ty);
        if kept == addend || self == Exactness::Wrapping { Some(kept) } else { None }
    }
}

/// The senses in which a value is known to have no constant addend.
#[derive(Clone, Copy, Default)]
pub(super) struct FailedSearches {
    wrapping: bool,
    signed: bool,
    unsigned: bool,
}

impl FailedSearches {
    fn of(&mut self, exactness: Exactness) -> &mut bool {
        match exactness {
            Exactness::Wrapping => &mut self.wrapping,
            Exactness::Signed => &mut self.signed,
            Exactness::Unsigned => &mut self.unsigned,
        }
    }
}

/// A value as a variable part plus a constant.
#[derive(Clone, Copy)]
pub(super) struct Sum {
    pub variable: VReg,
    pub addend: i128,
}

impl Sum {
    pub fn without_addend(variable: VReg) -> Sum {
        Sum { variable, addend: 0 }
    }
}

/// Whether adding `addend` to a number of `width` bits with these trailing zeros only fills those, and carries nothing.
fn only_fills_low_bits(addend: i128, trailing_zeros: u32, width: u32) -> bool {
    addend >> trailing_zeros.min(width - 1) == 0
}

impl Combiner<'_, '_> {
    /// Takes a constant out of a scalar of at most 64 bits. The sum of the parts may wrap.
    pub(super) fn split_addend(&mut self, value: VReg) -> Option<Sum> {
        self.split(value, Exactness::Wrapping, SEARCH_DEPTH)
    }

    fn split(&mut self, value: VReg, exactness: Exactness, depth: u32) -> Option<Sum> {
        if depth == 0 || *self.values[value].failed_searches.of(exactness) {
            return None;
        }
        let node = self.node(value)?;
        let sum = match (node.opcode, addition_flags(node)) {
            (_, Some(flags)) => self.split_sum(Node { flags, ..node }, exactness, depth - 1),
            (G::Sub, None) if exactness == Exactness::Wrapping => self.split_difference(node, depth - 1),
            (G::Or | G::Xor, None) => self.split_logic(node, exactness),
            (G::Mul | G::Shl, None) => self.split_product(node, exactness, depth - 1),
            (G::SExt | G::ZExt, None) => self.split_extension(node, exactness, depth - 1),
            _ => None,
        };
        if sum.is_none() {
            *self.values[value].failed_searches.of(exactness) = true;
        }
        sum
    }

    fn split_sum(&mut self, node: Node, exactness: Exactness, depth: u32) -> Option<Sum> {
        if !node.flags.contains(exactness.flag()) {
            return None;
        }
        let left = self.split(node.left, exactness, depth);
        if let Some(constant) = self.func.bits_of(node.right) {
            let outer = exactness.number(constant, node.ty);
            if let Some(inner) = left
                && let Some(addend) = exactness.fit(inner.addend + outer, node.ty)
            {
                return Some(Sum { variable: inner.variable, addend });
            }
            return Some(Sum { variable: node.left, addend: outer });
        }
        let right = self.split(node.right, exactness, depth);
        if left.is_none() && right.is_none() {
            return None;
        }
        let left = left.unwrap_or(Sum::without_addend(node.left));
        let right = right.unwrap_or(Sum::without_addend(node.right));
        let addend = exactness.fit(left.addend + right.addend, node.ty)?;
        self.exact_sum(G::Add, left.variable, right.variable, addend, exactness)
    }

    fn split_difference(&mut self, node: Node, depth: u32) -> Option<Sum> {
        let left = self.split(node.left, Exactness::Wrapping, depth)?;
        self.exact_sum(G::Sub, left.variable, node.right, left.addend, Exactness::Wrapping)
    }

    /// In an `Or` or an `Xor` with a constant, the bits that the other operand cannot have set only add.
    fn split_logic(&mut self, node: Node, exactness: Exactness) -> Option<Sum> {
        let constant = self.func.bits_of(node.right)?;
        let added = constant & u128::from(self.bits(node.left)?.zeros);
        if added == 0 {
            return None;
        }
        let variable = self.binary_imm(node.opcode, NO_FLAGS, node.left, constant & !added);
        Some(Sum { variable, addend: exactness.number(added, node.ty) })
    }

    fn split_product(&mut self, node: Node, exactness: Exactness, depth: u32) -> Option<Sum> {
        let factor = signed(self.factor(node)?, node.ty.bits());
        if !node.flags.contains(exactness.flag()) || (factor < 0 && exactness != Exactness::Wrapping) {
            return None;
        }
        let inner = self.split(node.left, exactness, depth)?;
        let addend = exactness.fit(inner.addend.checked_mul(factor)?, node.ty)?;
        self.exact_sum(node.opcode, inner.variable, node.right, addend, exactness)
    }

    /// The sum of an operation on `left` and `right`, and `addend`. The whole is known to be exact, but a signed
    /// operation alone may still overflow, and there is then no result.
    fn exact_sum(&mut self, opcode: G, left: VReg, right: VReg, addend: i128, exactness: Exactness) -> Option<Sum> {
        if exactness == Exactness::Signed && !self.stays_in_signed_range(opcode, left, right, addend) {
            return None;
        }
        Some(Sum { variable: self.binary(opcode, exactness.flag(), left, right), addend })
    }

    /// Whether an operation cannot overflow, given that its exact result plus `addend` is in range.
    fn stays_in_signed_range(&self, opcode: G, left: VReg, right: VReg, addend: i128) -> bool {
        let Some(left) = self.bits(left) else { return false };
        let Some(right) = self.bits(right) else { return false };
        if proven_flags(opcode, left, right).contains(InstFlags::NSW) {
            return true;
        }
        // With a positive addend the result cannot be too large, so it only must not be too small.
        if addend < 0 {
            return false;
        }
        if left.is_non_negative() || (opcode == G::Add && right.is_non_negative()) {
            return true;
        }
        let trailing_zeros = match opcode {
            G::Add => left.trailing_zeros().min(right.trailing_zeros()),
            G::Shl => left.trailing_zeros() + right.ones as u32,
            _ => left.trailing_zeros() + right.trailing_zeros(),
        };
        // A result that the addend only fills the low bits of is the total rounded down, and so is in range.
        only_fills_low_bits(addend, trailing_zeros, left.width)
    }

    fn split_extension(&mut self, node: Node, exactness: Exactness, depth: u32) -> Option<Sum> {
        if node.opcode == G::ZExt
            && let Some(inner) = self.split(node.left, Exactness::Unsigned, depth)
        {
            return Some(self.extended(G::ZExt, node.ty, inner));
        }
        let is_signed =
            node.opcode == G::SExt || node.flags.contains(InstFlags::NON_NEG) || self.is_non_negative(node.left);
        if is_signed
            && exactness != Exactness::Unsigned
            && let Some(inner) = self.split(node.left, Exactness::Signed, depth)
        {
            return Some(self.extended(G::SExt, node.ty, inner));
        }
        // A constant that only fills low bits carries nothing, whatever else may wrap.
        let inner = self.split(node.left, Exactness::Wrapping, depth)?;
        let bits = self.bits(inner.variable)?;
        if !only_fills_low_bits(inner.addend, bits.trailing_zeros(), bits.width) {
            return None;
        }
        Some(self.extended(node.opcode, node.ty, inner))
    }

    fn extended(&mut self, extension: G, ty: Type, sum: Sum) -> Sum {
        Sum { variable: self.convert(extension, ty, sum.variable), addend: sum.addend }
    }
}
