//! Prints the matrix products of [`crate::matrix`].

use super::expression::splat;
use super::{Printer, Value};
use crate::matrix::{MatrixUnit, Product};
use crate::types::{Scalar, Type};

impl Printer<'_> {
    pub(super) fn exact_product(&mut self, product: Product, operands: &[Value]) -> Value {
        let [left, right] = [0, 1].map(|side| self.factor(&operands[side]));
        let addend = operands[2].clone();
        let no_broadcast = splat(Type::I32, 0);
        let is_signed = splat(Type::BOOL, 1);
        let saturates = splat(Type::BOOL, 0);
        let (unit, operands) = match product.unit {
            MatrixUnit::Mfma => ("mfma", [vec![left, right, addend], vec![no_broadcast; 3]].concat()),
            MatrixUnit::Wmma { .. } if product.factor.is_float() => ("wmma", vec![left, right, addend]),
            MatrixUnit::Wmma { .. } => ("wmma", vec![is_signed.clone(), left, is_signed, right, addend, saturates]),
        };
        self.call(product.sum, &format!("llvm.amdgcn.{unit}.{}", product.name), &operands)
    }

    /// The intrinsics take `bfloat` as `i16`, and bytes packed into words.
    fn factor(&mut self, value: &Value) -> Value {
        let ty = match value.ty.element {
            Scalar::BFloat => value.ty.of(Scalar::Int(16)),
            Scalar::Int(_) => Scalar::Int(32).times(value.ty.bytes() / 4),
            Scalar::Half | Scalar::Float | Scalar::Double => value.ty,
        };
        self.cast("bitcast", value, ty)
    }
}
