//! Rules for casts between integers and pointers, and for bitcasts.

use comber_mir::{G, InstFlags, Type, VReg};

use super::fold::signed;
use super::{Combiner, NO_FLAGS, Node};
use crate::opt::WORD_BITS;
use crate::opt::known_bits::low_mask;

impl Combiner<'_, '_> {
    pub(super) fn cast(&mut self, node: Node) -> Option<VReg> {
        if self.func.is_undef(node.left) {
            // The high bits of an extension are not arbitrary.
            let is_extension = matches!(node.opcode, G::ZExt | G::SExt);
            return Some(if is_extension { self.func.bits(node.ty, 0) } else { self.func.undef(node.ty) });
        }
        match (node.opcode, self.func.bits_of(node.left)) {
            (G::Bitcast, _) => self.bitcast(node),
            (G::AddrSpaceCast, _) => self.round_trip(node, G::AddrSpaceCast),
            (G::SExt, Some(value)) => {
                let extended = signed(value, self.ty(node.left).element_bits());
                Some(self.func.bits(node.ty, extended as u128))
            }
            (_, Some(value)) => Some(self.func.bits(node.ty, value)),
            (G::ZExt | G::SExt, None) => self.extend(node),
            (G::Trunc, None) => self.truncate(node),
            (G::PtrToInt, None) => self.round_trip(node, G::IntToPtr),
            (G::IntToPtr, None) => self.round_trip(node, G::PtrToInt),
            _ => None,
        }
    }

    /// Drops a cast that undoes its `inverse`, unless the type between them is narrower and may lose bits.
    fn round_trip(&self, node: Node, inverse: G) -> Option<VReg> {
        let inner = self.node_if(node.left, inverse)?;
        let is_lossless = self.ty(inner.left) == node.ty && inner.ty.bits() >= node.ty.bits();
        is_lossless.then_some(inner.left)
    }

    fn extend(&mut self, node: Node) -> Option<VReg> {
        if node.opcode == G::SExt && self.is_non_negative(node.left) {
            return Some(self.make(G::ZExt, InstFlags::NON_NEG, node.ty, &[node.left.into()]));
        }
        let inner = self.node(node.left)?;
        match (node.opcode, inner.opcode) {
            (_, G::ZExt) | (G::SExt, G::SExt) => {
                Some(self.make(inner.opcode, inner.flags, node.ty, &[inner.left.into()]))
            }
            (_, G::Trunc) if self.ty(inner.left) == node.ty => {
                let bits = self.bits(inner.left)?;
                let needed = if node.opcode == G::ZExt { bits.unsigned_width() } else { bits.signed_width() };
                let is_lossless = needed <= inner.ty.bits();
                is_lossless.then_some(inner.left)
            }
            _ => None,
        }
    }

    fn truncate(&mut self, node: Node) -> Option<VReg> {
        let inner = self.node(node.left)?;
        let width = node.ty.element_bits();
        match inner.opcode {
            G::ZExt | G::SExt if self.ty(inner.left).element_bits() <= width => {
                Some(self.convert(inner.opcode, node.ty, inner.left))
            }
            G::ZExt | G::SExt | G::Trunc => Some(self.convert(G::Trunc, node.ty, inner.left)),
            G::Merge | G::Bitcast | G::Extract if self.is_legal() && node.ty == Type::I32 => {
                self.bits_from(node.left, 0, node.ty)
            }
            _ => {
                let value = self.demand(node.left, low_mask(width));
                if value != node.left {
                    return Some(self.convert(G::Trunc, node.ty, value));
                }
                self.narrow_operands(node, inner)
            }
        }
    }

    /// Computes only the low word of the operation `inner`, if nothing uses its other bits.
    fn narrow_operands(&mut self, node: Node, inner: Node) -> Option<VReg> {
        if node.ty != Type::I32 || !self.has_one_use(node.left) {
            return None;
        }
        let needs_only_low_words = match inner.opcode {
            G::Add | G::Sub | G::Mul | G::And | G::Or | G::Xor => true,
            G::Shl => self.bits(inner.right)?.max() < WORD_BITS.into(),
            _ => false,
        };
        if !needs_only_low_words {
            return None;
        }
        let left = self.convert(G::Trunc, node.ty, inner.left);
        let right = self.convert(G::Trunc, node.ty, inner.right);
        Some(self.binary(inner.opcode, NO_FLAGS, left, right))
    }

    fn bitcast(&mut self, node: Node) -> Option<VReg> {
        if self.ty(node.left) == node.ty {
            return Some(node.left);
        }
        if let Some(constant) = self.constant_part(node.left, 0, node.ty) {
            return Some(constant);
        }
        let inner = self.node(node.left)?;
        match inner.opcode {
            G::Bitcast => Some(self.convert(G::Bitcast, node.ty, inner.left)),
            G::Build if inner.ty.lanes() == 1 => Some(self.convert(G::Bitcast, node.ty, inner.left)),
            G::Build if !node.ty.is_vector() && node.ty.bits() <= u64::BITS => self.constant_elements(inner, node.ty),
            G::ExtractElement => self.subvector(inner, node.ty),
            _ => None,
        }
    }

    /// A vector of constants as a scalar of type `ty`.
    fn constant_elements(&mut self, build: Node, ty: Type) -> Option<VReg> {
        let mut value = 0;
        for element in self.func[build.inst].args().iter().rev() {
            let bits = self.func.bits_of(element.vreg()?)?;
            value = (value << build.ty.element_bits()) | bits;
        }
        Some(self.func.bits(ty, value))
    }
}
