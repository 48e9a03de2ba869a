//! Rules for floats.
//!
//! As in LLVM, dropping an operation that changes no number may leave a denormal unflushed or a NaN signalling.
//! Legalized code may rely on such an operation, and keeps it.

use comber_mir::{FloatPredicate, G, InstFlags, Type, VReg};
use smallvec::SmallVec;

use super::{Combiner, Node, fold};

/// The sign bit of an element, which alone is the number -0.0.
fn sign_bit(ty: Type) -> u128 {
    1 << (ty.element_bits() - 1)
}

impl Combiner<'_, '_> {
    pub(super) fn float(&mut self, node: Node) -> Option<VReg> {
        if let Some(bits) = self.fold_float(node) {
            return Some(self.func.bits(node.ty, bits));
        }
        match node.opcode {
            G::FNeg => self.node_if(node.left, G::FNeg).map(|inner| inner.left),
            G::FAbs | G::FCanonicalize if self.node_if(node.left, node.opcode).is_some() => Some(node.left),
            _ if self.is_legal() => None,
            G::FAbs => {
                let inner = self.node(node.left).filter(|inner| matches!(inner.opcode, G::FNeg | G::FCopySign))?;
                Some(self.make(G::FAbs, node.flags, node.ty, &[inner.left.into()]))
            }
            G::FpTrunc => self.operand_with_type(node.left, G::FpExt, node.ty),
            G::FAdd | G::FSub => self.add_zero(node),
            G::FMul => self.multiply_by_one(node),
            G::FDiv => self.divide_by_constant(node),
            _ => None,
        }
    }

    fn fold_float(&self, node: Node) -> Option<u128> {
        if node.opcode != G::FCmp && !self.is_constant(node.left) {
            return None;
        }
        let data = &self.func[node.inst];
        match data.float_predicate() {
            Some(FloatPredicate::False) => return Some(0),
            Some(FloatPredicate::True) => return Some(1),
            _ => {}
        }
        let first = self.func.bits_of(node.left)?;
        let from = self.ty(node.left);
        let args: SmallVec<[u128; 3]> = data.uses().map(|reg| self.func.bits_of(reg)).collect::<Option<_>>()?;
        match node.opcode {
            G::FNeg => Some(first ^ sign_bit(from)),
            G::FAbs => Some(first & !sign_bit(from)),
            G::FCopySign => Some((first & !sign_bit(from)) | (args[1] & sign_bit(from))),
            G::FCmp => fold::compare_floats(data.float_predicate()?, from, first, args[1]).map(u128::from),
            G::FpTrunc | G::FpExt | G::FpToUi | G::FpToSi | G::UiToFp | G::SiToFp => {
                fold::float_cast(node.opcode, from, node.ty, first)
            }
            opcode => fold::float_arithmetic(opcode, node.ty, &args),
        }
    }

    /// Whether an operand of `node` is this zero, or the other one where their signs do not matter.
    fn acts_as_zero(&self, node: Node, operand: VReg, zero: u128) -> bool {
        let Some(bits) = self.func.bits_of(operand) else { return false };
        let is_any_zero = bits & !sign_bit(node.ty) == 0;
        bits == zero || (is_any_zero && node.flags.contains(InstFlags::NO_SIGNED_ZEROS))
    }

    /// `x + -0.0` and `x - 0.0` are `x`, and `-0.0 - x` is its negation.
    fn add_zero(&mut self, node: Node) -> Option<VReg> {
        let negative_zero = sign_bit(node.ty);
        if node.opcode == G::FSub && self.acts_as_zero(node, node.left, negative_zero) {
            return Some(self.make(G::FNeg, node.flags, node.ty, &[node.right.into()]));
        }
        let identity = if node.opcode == G::FAdd { negative_zero } else { 0 };
        if self.acts_as_zero(node, node.right, identity) { Some(node.left) } else { None }
    }

    fn multiply_by_one(&mut self, node: Node) -> Option<VReg> {
        let factor = self.func.bits_of(node.right)?;
        let one = fold::one(node.ty)?;
        if factor == one {
            Some(node.left)
        } else if factor == one | sign_bit(node.ty) {
            Some(self.make(G::FNeg, node.flags, node.ty, &[node.left.into()]))
        } else {
            None
        }
    }

    fn divide_by_constant(&mut self, node: Node) -> Option<VReg> {
        let reciprocal = fold::reciprocal(node.ty, self.func.bits_of(node.right)?)?;
        if !reciprocal.is_exact && !node.flags.contains(InstFlags::ALLOW_RECIPROCAL) {
            return None;
        }
        Some(self.binary_imm(G::FMul, node.flags, node.left, reciprocal.bits))
    }
}
