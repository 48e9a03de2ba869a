//! The extensions of OpenCL C for bit fields, integer dot products and rotations of a sub-group.
//!
//! SPIR-V's own instructions for them need extensions that few drivers have, so they are computed without.

use comber_mir::IntPredicate::Eq;
use comber_mir::{G, Type, VReg};
use spirv::{BuiltIn, Op, Scope};

use super::Lowering;
use crate::instructions::{BuildSpirv, Pseudo};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum BitField {
    Extract { is_signed: bool },
    Insert,
    Reverse,
}

impl Lowering<'_, '_, '_> {
    /// A field may be empty or fill its integer, and no shift may be as long as that.
    pub(super) fn bit_field(&mut self, operation: BitField, args: &[VReg]) -> Option<VReg> {
        let (ty, width) = (self.ty, i64::from(self.ty.element_bits()));
        let (values, place) = args.split_at_checked(if operation == BitField::Insert { 2 } else { 1 })?;
        let b = &mut self.b;
        (ty.is_int() && values.iter().all(|&value| b.ty(value) == ty)).then_some(())?;
        let &[offset, count] = place else {
            return (operation == BitField::Reverse && place.is_empty()).then(|| b.unary(G::BitReverse, values[0]));
        };
        (b.ty(offset) == Type::I32 && b.ty(count) == Type::I32).then_some(())?;
        let [offset, count] = [offset, count].map(|amount| {
            let element = b.resize(G::ZExt, ty.element(), amount);
            b.splat(ty, element)
        });
        let (all, is_empty) = (b.int(ty, width), b.icmp_imm(Eq, count, 0));
        let rest = b.binary(G::Sub, all, count);
        let above = b.binary(G::Sub, rest, offset);
        let raised = b.binary(G::Shl, *values.last()?, if operation == BitField::Insert { rest } else { above });
        let (if_empty, field) = match operation {
            BitField::Extract { is_signed } => {
                (b.int(ty, 0), b.binary(if is_signed { G::AShr } else { G::LShr }, raised, rest))
            }
            BitField::Insert => {
                let ones = b.int(ty, -1);
                let ones = b.binary(G::Shl, ones, rest);
                let [field, mask] = [raised, ones].map(|top| b.binary(G::LShr, top, above));
                let others = b.binary_imm(G::Xor, mask, -1);
                let kept = b.binary(G::And, values[0], others);
                (values[0], b.binary(G::Or, kept, field))
            }
            BitField::Reverse => return None,
        };
        Some(b.select(is_empty, if_empty, field))
    }

    /// Of two vectors of four bytes, which may be packed in words. A third argument is added with saturation.
    pub(super) fn byte_dot(&mut self, are_signed: [bool; 2], args: &[VReg]) -> Option<VReg> {
        let (&[left, right, ref total @ ..], bytes) = (args, Type::I8.vector(4)) else { return None };
        let fits = |&factor: &VReg| [Type::I32, bytes].contains(&self.b.ty(factor));
        (self.ty == Type::I32 && [left, right].iter().all(fits)).then_some(())?;
        let [left, right] = [left, right].map(|factor| self.b.bitcast(bytes, factor));
        let product = self.dot(are_signed, left, right)?;
        let add = if are_signed.contains(&true) { G::SAddSat } else { G::UAddSat };
        match *total {
            [] => Some(product),
            [total] => Some(self.b.binary(add, product, total)),
            _ => None,
        }
    }

    /// Within clusters of the size that a third argument gives, or within the largest sub-group.
    pub(super) fn rotate_lanes(&mut self, args: &[VReg]) -> Option<VReg> {
        let (&[value, delta, ref cluster @ ..], b) = (args, &mut self.b) else { return None };
        args[1..].iter().all(|&arg| b.ty(arg) == Type::I32).then_some(())?;
        let [lane, most] = [BuiltIn::SubgroupLocalInvocationId, BuiltIn::SubgroupMaxSize]
            .map(|input| b.spirv_value(Pseudo::LoadBuiltIn, Type::I32, &[(input as i64).into()]));
        let size = cluster.first().copied().unwrap_or(most);
        let (moved, mask) = (b.binary(G::Add, lane, delta), b.binary_imm(G::Add, size, -1));
        let changed = b.binary(G::Xor, moved, lane);
        let within = b.binary(G::And, changed, mask);
        let (source, scope) = (b.binary(G::Xor, lane, within), b.word(Scope::Subgroup as u32));
        let rotated = b.spirv_value(Op::GroupNonUniformShuffle, self.ty, &[scope.into(), value.into(), source.into()]);
        (!self.cx.target.is_shader).then_some(rotated)
    }
}
