//! MFMA, SMFMAC and WMMA.

use comber_amdgpu_mc::OperandName::*;
use comber_amdgpu_mc::imm::mods;

use super::Lowering;
use crate::semantics::Type;
use crate::semantics::lanes::MAX_LANES;
use crate::semantics::product::{Kind, Product};
use crate::step::{MatrixKind, MatrixOp, Mfma, Wmma};

impl Lowering<'_> {
    pub(super) fn matrix(&self, product: Product) -> Option<MatrixOp> {
        let factors = [self.span(Src0), self.span(Src1)];
        let accumulator = if product.kind == Kind::Sparse { Vdst } else { Src2 };
        let accumulator = self.operand(accumulator, product.result);
        if accumulator.span().is_scalar() || factors.iter().any(|factor| !factor.is_vector()) {
            return None;
        }
        let mut factor_types = product.factors;
        let kind = if product.kind == Kind::Wave {
            // For integers, the bit that negates says that the factor is signed.
            for (ty, modifiers) in factor_types.iter_mut().zip([Src0Mods, Src1Mods]) {
                if ty.format().is_none() && self.number(modifiers) & mods::NEG != 0 {
                    *ty = Type::Signed(ty.bits());
                }
            }
            MatrixKind::Wmma(self.wmma())
        } else {
            MatrixKind::Mfma(self.mfma(product))
        };
        Some(MatrixOp {
            destination: self.span(Vdst),
            factors,
            accumulator,
            result: product.result,
            factor_types,
            kind,
        })
    }

    fn mfma(&self, Product { kind, result, size, depth, .. }: Product) -> Mfma {
        let results_per_lane = 32 * self.span(Vdst).dwords() / result.bits();
        Mfma {
            operation: self.operation(),
            size,
            depth,
            blocks: results_per_lane as usize * MAX_LANES / (size * size),
            reduced_precision: kind == Kind::Reduced,
            cbsz: self.number(Cbsz) as u32,
            abid: self.number(Abid) as usize,
            blgp: self.number(Blgp) as u32,
            indices: if kind == Kind::Sparse { Some(self.span(Src2)) } else { None },
        }
    }

    fn wmma(&self) -> Wmma {
        let has = |modifiers, bit| self.number(modifiers) & bit != 0;
        let negations = |modifiers| [has(modifiers, mods::NEG), has(modifiers, mods::NEG_HI)];
        Wmma {
            high_half: has(Src2Mods, mods::OP_SEL_0),
            clamp: self.number(Clamp) != 0,
            factor_negations: [negations(Src0Mods), negations(Src1Mods)],
            negates_accumulator: has(Src2Mods, mods::NEG),
            takes_absolute_accumulator: has(Src2Mods, mods::NEG_HI),
        }
    }
}
