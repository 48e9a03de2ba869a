//! The extensions of OpenCL C for bit fields, integer dot products and rotations of a sub-group.
//!
//! SPIR-V's own instructions for them need extensions that few drivers have, so they are computed without.

use comber_mir::IntPredicate::Eq;
use comber_mir::{Builder, G, Type, VReg};
use spirv::{BuiltIn, Op, Scope};

use super::Lowering;
use crate::builtins::{BitField, Sign};
use crate::info::instructions::BuildSpirv;

/// Where a bit field is in its integer.
struct Field {
    /// Whether it has no bits. Then a shift by `outside` is too long, and its result must not be used.
    is_empty: VReg,
    /// How many bits are not in the field.
    outside: VReg,
    /// How many bits are above the field.
    above: VReg,
}

impl Field {
    /// `None` unless the offset and the count are words.
    fn new(b: &mut Builder, ty: Type, offset: VReg, count: VReg) -> Option<Field> {
        if b.ty(offset) != Type::I32 || b.ty(count) != Type::I32 {
            return None;
        }
        let [offset, count] = [offset, count].map(|amount| {
            let element = b.resize(G::ZExt, ty.element(), amount);
            b.splat(ty, element)
        });
        let width = b.int(ty, ty.element_bits().into());
        let is_empty = b.icmp_imm(Eq, count, 0);
        let outside = b.binary(G::Sub, width, count);
        let above = b.binary(G::Sub, outside, offset);
        Some(Field { is_empty, outside, above })
    }

    fn extract(&self, b: &mut Builder, value: VReg, sign: Sign) -> VReg {
        let ty = b.ty(value);
        let raised = b.binary(G::Shl, value, self.above);
        let zero = b.int(ty, 0);
        let lowered = b.binary(sign.right_shift(), raised, self.outside);
        b.select(self.is_empty, zero, lowered)
    }

    fn insert(&self, b: &mut Builder, base: VReg, value: VReg) -> VReg {
        let ty = b.ty(value);
        let raised = b.binary(G::Shl, value, self.outside);
        let ones = b.int(ty, -1);
        let raised_ones = b.binary(G::Shl, ones, self.outside);
        let placed = b.binary(G::LShr, raised, self.above);
        let mask = b.binary(G::LShr, raised_ones, self.above);
        let others = b.binary_imm(G::Xor, mask, -1);
        let kept = b.binary(G::And, base, others);
        let joined = b.binary(G::Or, kept, placed);
        b.select(self.is_empty, base, joined)
    }
}

impl Lowering<'_, '_, '_> {
    pub(super) fn bit_field(&mut self, operation: BitField, args: &[VReg]) -> Option<VReg> {
        let ty = self.ty;
        let b = &mut self.b;
        if !ty.is_int() || b.ty(*args.first()?) != ty {
            return None;
        }
        match (operation, args) {
            (BitField::Reverse, &[value]) => Some(b.unary(G::BitReverse, value)),
            (BitField::Extract(sign), &[value, offset, count]) => {
                let field = Field::new(b, ty, offset, count)?;
                Some(field.extract(b, value, sign))
            }
            (BitField::Insert, &[base, value, offset, count]) if b.ty(value) == ty => {
                let field = Field::new(b, ty, offset, count)?;
                Some(field.insert(b, base, value))
            }
            _ => None,
        }
    }

    /// The dot product of two vectors of four bytes, which may be packed in words. A third argument is added with
    /// saturation.
    pub(super) fn byte_dot(&mut self, signs: [Sign; 2], args: &[VReg]) -> Option<VReg> {
        const BYTES: Type = Type::I8.vector(4);
        let &[left, right, ref accumulator @ ..] = args else { return None };
        let is_factor = |value: VReg| [Type::I32, BYTES].contains(&self.b.ty(value));
        if self.ty != Type::I32 || !is_factor(left) || !is_factor(right) {
            return None;
        }
        let left = self.b.bitcast(BYTES, left);
        let right = self.b.bitcast(BYTES, right);
        let product = self.dot(signs, left, right);
        let add = if signs.contains(&Sign::Signed) { G::SAddSat } else { G::UAddSat };
        match *accumulator {
            [] => Some(product),
            [total] => Some(self.b.binary(add, product, total)),
            _ => None,
        }
    }

    /// Rotates within clusters of the size that a third argument gives, or else within the largest sub-group.
    pub(super) fn rotate_lanes(&mut self, args: &[VReg]) -> Option<VReg> {
        let &[value, delta, ref cluster @ ..] = args else { return None };
        let b = &mut self.b;
        if self.cx.target.is_shader || args[1..].iter().any(|&arg| b.ty(arg) != Type::I32) {
            return None;
        }
        let lane = b.load_input(BuiltIn::SubgroupLocalInvocationId, Type::I32);
        let largest = b.load_input(BuiltIn::SubgroupMaxSize, Type::I32);
        let size = cluster.first().copied().unwrap_or(largest);
        let moved = b.binary(G::Add, lane, delta);
        let mask = b.binary_imm(G::Add, size, -1);
        let changed = b.binary(G::Xor, moved, lane);
        let within = b.binary(G::And, changed, mask);
        let source = b.binary(G::Xor, lane, within);
        let scope = b.word(Scope::Subgroup as u32);
        Some(b.spirv_value(Op::GroupNonUniformShuffle, self.ty, &[scope.into(), value.into(), source.into()]))
    }
}
