//! Prints the matrix products of [`crate::matrix`].

use super::amdgpu::no_broadcasts;
use super::expression::splat;
use super::{Printer, Value};
use crate::matrix::{MatrixUnit, Product};
use crate::types::{Scalar, Type};

impl Printer<'_> {
    pub(super) fn exact_product(&mut self, product: Product, operands: &[Value]) -> Value {
        let left = self.factor(product, &operands[0]);
        let right = self.factor(product, &operands[1]);
        let addend = operands[2].clone();
        let operands = match product.unit {
            MatrixUnit::Mfma(_) => [vec![left, right, addend], no_broadcasts()].concat(),
            _ if product.factor.is_float() => vec![left, right, addend],
            _ => {
                let is_signed = splat(Type::BOOL, 1);
                let saturates = splat(Type::BOOL, 0);
                vec![is_signed.clone(), left, is_signed, right, addend, saturates]
            }
        };
        let unit = if matches!(product.unit, MatrixUnit::Mfma(_)) { "mfma" } else { "wmma" };
        self.call(product.sum, &format!("llvm.amdgcn.{unit}.{}", product.name), &operands)
    }

    /// The intrinsics take bytes packed into words, and all but those of gfx950 take `bfloat` as `i16`.
    fn factor(&mut self, product: Product, value: &Value) -> Value {
        let takes_bfloat = matches!(product.unit, MatrixUnit::Mfma(_)) && product.name.ends_with(".bf16");
        let ty = match value.ty.element {
            Scalar::BFloat if takes_bfloat => value.ty,
            Scalar::BFloat => value.ty.of(Scalar::Int(16)),
            Scalar::Int(_) => Scalar::Int(32).times(value.ty.bytes() / Type::I32.bytes()),
            Scalar::Half | Scalar::Float | Scalar::Double => value.ty,
        };
        self.cast("bitcast", value, ty)
    }
}
