//! Brings addresses to the form `PtrAdd(PtrAdd(base, variable), constant)`.
//!
//! Neighbouring accesses then share the variable part, and the constant can go in an instruction's offset field.

use comber_mir::{Constant, G, InstFlags, VReg};

use super::arithmetic::{addition_flags, proven_flags};
use super::fold::signed;
use super::{Combiner, NO_FLAGS, Node};

/// How deep in an offset a constant is looked for.
const SEARCH_DEPTH: u32 = 8;
/// A larger constant that was added to a 64-bit base stays there: it would hardly fit an offset field.
const SMALL_DISPLACEMENT: u64 = 4096;

/// In what sense a value must equal the sum of its two parts.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Exactness {
    Wrapping = 1,
    Signed = 2,
    Unsigned = 4,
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
    fn number(self, bits: u128, width: u32) -> i128 {
        if self == Exactness::Unsigned { bits as i128 } else { signed(bits, width) }
    }

    /// A computed addend, unless a value of this width cannot stand for it.
    fn fit(self, addend: i128, width: u32) -> Option<i128> {
        let kept = self.number(addend as u128 & ((1 << width) - 1), width);
        (kept == addend || self == Exactness::Wrapping).then_some(kept)
    }
}

/// A value as a variable part plus a constant.
#[derive(Clone, Copy)]
struct Sum {
    variable: VReg,
    addend: i128,
}

impl Combiner<'_, '_> {
    pub(super) fn pointer_add(&mut self, mut node: Node) -> Option<VReg> {
        if node.flags.contains(InstFlags::INBOUNDS) && self.is_non_negative(node.right) {
            node.flags |= InstFlags::NUW;
            self.func[node.inst].flags = node.flags;
        }
        if let Some(offset) = self.func.int_of(node.right) {
            return self.add_constant(node, offset);
        }
        self.bits(node.right)?;
        let (base, displacement, base_flags) = self.displaced_base(node).unwrap_or((node.left, 0, node.flags));
        let offset = self.split(node.right, Exactness::Wrapping, SEARCH_DEPTH);
        if offset.is_none() && base == node.left {
            return None;
        }
        let Sum { variable, addend } = offset.unwrap_or(Sum { variable: node.right, addend: 0 });
        // The address between the two steps lies between the base and the result only if no step goes backwards.
        let is_monotonic = addend >= 0 && displacement >= 0 && self.is_non_negative(variable);
        let flags = if is_monotonic { node.flags & base_flags } else { NO_FLAGS };
        let shared = self.binary(G::PtrAdd, flags, base, variable);
        let constant = self.func.bits(self.ty(node.right), (addend + i128::from(displacement)) as u128);
        Some(self.binary(G::PtrAdd, flags, shared, constant))
    }

    /// The base of `node` as another pointer plus a constant, with the flags of that addition.
    fn displaced_base(&mut self, node: Node) -> Option<(VReg, i64, InstFlags)> {
        let is_foldable =
            |offset: &i64| *offset != 0 && (node.ty.bits() <= 32 || offset.unsigned_abs() < SMALL_DISPLACEMENT);
        if let Some(Constant::Global { id, offset }) = self.func.constant_of(node.left) {
            let offset = Some(offset).filter(is_foldable)?;
            return Some((self.func.constant(node.ty, Constant::Global { id, offset: 0 }), offset, node.flags));
        }
        let inner = self.node_if(node.left, G::PtrAdd)?;
        Some((inner.left, self.func.int_of(inner.right).filter(is_foldable)?, inner.flags))
    }

    fn add_constant(&mut self, node: Node, offset: i64) -> Option<VReg> {
        if offset == 0 {
            return Some(node.left);
        }
        let offset_type = self.ty(node.right);
        let sum = |first: i64| signed(first.wrapping_add(offset) as u128, offset_type.element_bits()) as i64;
        if let Some(Constant::Global { id, offset: first }) = self.func.constant_of(node.left) {
            return Some(self.func.constant(node.ty, Constant::Global { id, offset: sum(first) }));
        }
        let inner = self.node_if(node.left, G::PtrAdd)?;
        let total = self.func.int(offset_type, sum(self.func.int_of(inner.right)?));
        Some(self.binary(G::PtrAdd, node.flags & inner.flags, inner.left, total))
    }

    /// Takes a constant out of a scalar of at most 64 bits.
    fn split(&mut self, value: VReg, exactness: Exactness, depth: u32) -> Option<Sum> {
        if depth == 0 || self.has_no_addend[value] & exactness as u8 != 0 {
            return None;
        }
        let node = self.node(value)?;
        let sum = match node.opcode {
            G::Add | G::Or | G::Xor | G::Sub => self.split_sum(node, exactness, depth - 1),
            G::Mul | G::Shl => self.split_product(node, exactness, depth - 1),
            G::SExt | G::ZExt => self.split_extension(node, exactness, depth - 1),
            _ => None,
        };
        if sum.is_none() {
            self.has_no_addend[value] |= exactness as u8;
        }
        sum
    }

    fn split_sum(&mut self, node: Node, exactness: Exactness, depth: u32) -> Option<Sum> {
        let width = node.ty.bits();
        let Some(flags) = addition_flags(node) else { return self.split_other(node, exactness, depth) };
        if !flags.contains(exactness.flag()) {
            return None;
        }
        if let Some(constant) = self.func.bits_of(node.right) {
            let outer = Sum { variable: node.left, addend: exactness.number(constant, width) };
            let inner = self.split(node.left, exactness, depth);
            let both = inner
                .and_then(|inner| Some(Sum { addend: exactness.fit(inner.addend + outer.addend, width)?, ..inner }));
            return both.or(Some(outer));
        }
        let parts = [node.left, node.right].map(|reg| self.split(reg, exactness, depth));
        parts[0].or(parts[1])?;
        let left = parts[0].unwrap_or(Sum { variable: node.left, addend: 0 });
        let right = parts[1].unwrap_or(Sum { variable: node.right, addend: 0 });
        let addend = exactness.fit(left.addend + right.addend, width)?;
        if exactness == Exactness::Signed && !self.stays_in_signed_range(G::Add, left.variable, right.variable, addend)
        {
            return None;
        }
        Some(Sum { variable: self.binary(G::Add, exactness.flag(), left.variable, right.variable), addend })
    }

    /// A difference, or logic with a constant of which some bits only add.
    fn split_other(&mut self, node: Node, exactness: Exactness, depth: u32) -> Option<Sum> {
        if node.opcode == G::Sub {
            let left = self.split(node.left, Some(exactness).filter(|&kind| kind == Exactness::Wrapping)?, depth)?;
            return Some(Sum { variable: self.binary(G::Sub, NO_FLAGS, left.variable, node.right), ..left });
        }
        let constant = self.func.bits_of(node.right)?;
        let added = constant & u128::from(self.bits(node.left)?.zeros);
        let variable = (added != 0).then(|| self.binary_imm(node.opcode, NO_FLAGS, node.left, constant & !added))?;
        Some(Sum { variable, addend: exactness.number(added, node.ty.bits()) })
    }

    fn split_product(&mut self, node: Node, exactness: Exactness, depth: u32) -> Option<Sum> {
        let width = node.ty.bits();
        let factor = signed(self.factor(node)?, width);
        if !node.flags.contains(exactness.flag()) || factor < 0 && exactness != Exactness::Wrapping {
            return None;
        }
        let inner = self.split(node.left, exactness, depth)?;
        let addend = exactness.fit(inner.addend.checked_mul(factor)?, width)?;
        if exactness == Exactness::Signed
            && !self.stays_in_signed_range(node.opcode, inner.variable, node.right, addend)
        {
            return None;
        }
        Some(Sum { variable: self.binary(node.opcode, exactness.flag(), inner.variable, node.right), addend })
    }

    /// Whether an operation cannot overflow, given that its exact result plus `addend` is in range.
    fn stays_in_signed_range(&self, opcode: G, left: VReg, right: VReg, addend: i128) -> bool {
        let Some((left, right)) = self.bits(left).zip(self.bits(right)) else { return false };
        let (cannot_go_below, trailing_zeros) = match opcode {
            G::Add => {
                (left.is_non_negative() || right.is_non_negative(), left.trailing_zeros().min(right.trailing_zeros()))
            }
            G::Shl => (left.is_non_negative(), left.trailing_zeros() + right.ones as u32),
            _ => (left.is_non_negative(), left.trailing_zeros() + right.trailing_zeros()),
        };
        // A result that the addend only fills the low bits of is the total rounded down, and so is in range.
        let only_fills = addend >> trailing_zeros.min(left.width - 1) == 0;
        addend >= 0 && (cannot_go_below || only_fills) || proven_flags(opcode, left, right).contains(InstFlags::NSW)
    }

    fn split_extension(&mut self, node: Node, exactness: Exactness, depth: u32) -> Option<Sum> {
        if node.opcode == G::ZExt
            && let Some(inner) = self.split(node.left, Exactness::Unsigned, depth)
        {
            return Some(Sum { variable: self.convert(G::ZExt, node.ty, inner.variable), ..inner });
        }
        let is_signed =
            node.opcode == G::SExt || node.flags.contains(InstFlags::NON_NEG) || self.is_non_negative(node.left);
        if is_signed
            && exactness != Exactness::Unsigned
            && let Some(inner) = self.split(node.left, Exactness::Signed, depth)
        {
            return Some(Sum { variable: self.convert(G::SExt, node.ty, inner.variable), ..inner });
        }
        // A constant that only fills low bits carries nothing, whatever else may wrap.
        let inner = self.split(node.left, Exactness::Wrapping, depth)?;
        let bits = self.bits(inner.variable)?;
        let only_fills = inner.addend >> bits.trailing_zeros().min(bits.width - 1) == 0;
        only_fills.then(|| Sum { variable: self.convert(node.opcode, node.ty, inner.variable), ..inner })
    }
}
