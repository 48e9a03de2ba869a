//! Rules for floats. As in LLVM, dropping an operation that changes no number may leave a denormal unflushed or a
//! NaN signalling. Legalized code may rely on such an operation, and keeps it.

use comber_mir::{FloatPredicate, G, InstFlags, VReg};
use smallvec::SmallVec;

use super::{Combiner, Node, fold};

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
            G::FpTrunc => {
                self.node_if(node.left, G::FpExt).map(|inner| inner.left).filter(|&reg| self.ty(reg) == node.ty)
            }
            G::FAdd | G::FSub | G::FMul | G::FDiv => self.float_identity(node),
            _ => None,
        }
    }

    fn fold_float(&self, node: Node) -> Option<u128> {
        let data = &self.func[node.inst];
        if let Some(always @ (FloatPredicate::False | FloatPredicate::True)) = data.float_predicate() {
            return Some((always == FloatPredicate::True).into());
        }
        let (first, from) = (self.func.bits_of(node.left)?, self.ty(node.left));
        let args: SmallVec<[u128; 3]> = data.uses().map(|reg| self.func.bits_of(reg)).collect::<Option<_>>()?;
        let sign = 1 << (from.element_bits() - 1);
        match node.opcode {
            G::FNeg => Some(first ^ sign),
            G::FAbs => Some(first & !sign),
            G::FCopySign => Some(first & !sign | args[1] & sign),
            G::FCmp => fold::compare_floats(data.float_predicate()?, from, first, args[1]).map(u128::from),
            G::FpTrunc | G::FpExt | G::FpToUi | G::FpToSi | G::UiToFp | G::SiToFp => {
                fold::float_cast(node.opcode, from, node.ty, first)
            }
            opcode => fold::float_arithmetic(opcode, node.ty, &args),
        }
    }

    fn float_identity(&mut self, node: Node) -> Option<VReg> {
        let sign = 1 << (node.ty.element_bits() - 1);
        let is_zero = |bits: u128, exact: u128| {
            bits == exact || bits & !sign == 0 && node.flags.contains(InstFlags::NO_SIGNED_ZEROS)
        };
        if node.opcode == G::FSub && self.func.bits_of(node.left).is_some_and(|left| is_zero(left, sign)) {
            return Some(self.make(G::FNeg, node.flags, node.ty, &[node.right.into()]));
        }
        let right = self.func.bits_of(node.right)?;
        match node.opcode {
            G::FAdd => is_zero(right, sign).then_some(node.left),
            G::FSub => is_zero(right, 0).then_some(node.left),
            G::FDiv => {
                let factor = fold::reciprocal(node.ty, right, node.flags.contains(InstFlags::ALLOW_RECIPROCAL))?;
                Some(self.binary_imm(G::FMul, node.flags, node.left, factor))
            }
            _ if Some(right & !sign) != fold::one(node.ty) => None,
            _ if right & sign == 0 => Some(node.left),
            _ => Some(self.make(G::FNeg, node.flags, node.ty, &[node.left.into()])),
        }
    }
}
