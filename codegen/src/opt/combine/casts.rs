//! Rules for casts between integers and pointers, and for bitcasts.

use comber_mir::{G, InstFlags, Type, VReg};

use super::fold::signed;
use super::{Combiner, NO_FLAGS, Node};
use crate::opt::known_bits::low_mask;

impl Combiner<'_, '_> {
    pub(super) fn cast(&mut self, node: Node) -> Option<VReg> {
        let from = self.ty(node.left);
        if self.func.is_undef(node.left) {
            let is_extension = matches!(node.opcode, G::ZExt | G::SExt);
            return Some(if is_extension { self.func.bits(node.ty, 0) } else { self.func.undef(node.ty) });
        }
        match (node.opcode, self.func.bits_of(node.left)) {
            (G::Bitcast, _) => self.bitcast(node),
            (G::AddrSpaceCast, _) => {
                // A round trip through a narrower space may lose bits.
                let inner = self.node_if(node.left, G::AddrSpaceCast)?;
                (self.ty(inner.left) == node.ty && from.bits() >= node.ty.bits()).then_some(inner.left)
            }
            (G::SExt, Some(value)) => Some(self.func.bits(node.ty, signed(value, from.element_bits()) as u128)),
            (_, Some(value)) => Some(self.func.bits(node.ty, value)),
            (G::ZExt | G::SExt, _) => self.extend(node),
            (G::Trunc, _) => self.truncate(node),
            (G::PtrToInt | G::IntToPtr, _) => {
                let inner =
                    self.node_if(node.left, if node.opcode == G::PtrToInt { G::IntToPtr } else { G::PtrToInt })?;
                (self.ty(inner.left) == node.ty && from.bits() >= node.ty.bits()).then_some(inner.left)
            }
            _ => None,
        }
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
                (needed <= inner.ty.bits()).then_some(inner.left)
            }
            _ => None,
        }
    }

    fn truncate(&mut self, node: Node) -> Option<VReg> {
        let inner = self.node(node.left)?;
        let width = node.ty.element_bits();
        match inner.opcode {
            G::ZExt | G::SExt if self.ty(inner.left).element_bits() <= width => {
                return Some(self.convert(inner.opcode, node.ty, inner.left));
            }
            G::ZExt | G::SExt | G::Trunc => return Some(self.convert(G::Trunc, node.ty, inner.left)),
            G::Merge | G::Bitcast | G::Extract if self.is_legal() && node.ty == Type::I32 => {
                return self.bits_from(node.left, 0, node.ty);
            }
            _ => {}
        }
        let value = self.demand(node.left, low_mask(width));
        if value != node.left {
            return Some(self.convert(G::Trunc, node.ty, value));
        }
        self.narrow_operands(node, inner)
    }

    /// Computes only the low word of an operation whose other bits nothing uses.
    fn narrow_operands(&mut self, node: Node, inner: Node) -> Option<VReg> {
        if node.ty != Type::I32 || !self.has_one_use(node.left) {
            return None;
        }
        match inner.opcode {
            G::Add | G::Sub | G::Mul | G::And | G::Or | G::Xor => {}
            G::Shl if self.bits(inner.right)?.max() < 32 => {}
            _ => return None,
        }
        let [left, right] = [inner.left, inner.right].map(|reg| self.convert(G::Trunc, node.ty, reg));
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
            G::Build if node.ty.bits() <= 64 => self.constant_elements(inner, node.ty),
            G::ExtractElement => self.subvector(inner, node.ty),
            _ => None,
        }
    }

    /// A vector of constants as a scalar.
    fn constant_elements(&mut self, build: Node, ty: Type) -> Option<VReg> {
        let elements = self.func[build.inst].args().iter().rev().map(|arg| self.func.bits_of(arg.vreg()?));
        let value =
            elements.into_iter().try_fold(0, |high, element| Some(high << build.ty.element_bits() | element?))?;
        (!ty.is_vector()).then(|| self.func.bits(ty, value))
    }
}
