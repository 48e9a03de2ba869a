//! MFMA and WMMA, whose names spell out their shapes: `MFMA_F32_32X32X8F16`, `WMMA_I32_16X16X16_IU8`.

use comber_amdgpu_mc::OperandName::*;
use comber_amdgpu_mc::imm::mods;

use super::Lowering;
use crate::semantics::Type;
use crate::semantics::lanes::MAX_LANES;
use crate::step::{MatrixKind, MatrixOp, Mfma, Wmma};

impl Lowering<'_> {
    /// Takes the name after `MFMA_`, `SMFMAC_` or `WMMA_`.
    pub(super) fn matrix(&self, name: &str) -> Option<MatrixOp> {
        let (result, shape) = name.split_once('_')?;
        let result = Type::parse(result)?;
        let mut dimensions = shape.splitn(3, 'X');
        let (size, rest): (usize, _) = (dimensions.next()?.parse().ok()?, dimensions.nth(1)?);
        let (depth, types) = rest.split_at(rest.find(|c: char| !c.is_ascii_digit())?);
        let mut types = types.split('_').filter_map(|word| Type::parse(word.trim_start_matches('X')));
        let first = types.next()?;
        let mut factor_types = [first, types.next().unwrap_or(first)];
        let (destination, is_sparse) = (self.span(Vdst), self.has(DstIn));
        let kind = if self.machine.is_cdna() {
            let results = (32 * destination.dwords() / result.bits()) as usize * MAX_LANES;
            MatrixKind::Mfma(Mfma {
                operation: self.inst.desc().operation as u32,
                size,
                depth: depth.parse().ok()?,
                blocks: results / (size * size),
                reduced_precision: name.ends_with("XF32"),
                cbsz: self.number(Cbsz) as u32,
                abid: self.number(Abid) as usize,
                blgp: self.number(Blgp) as u32,
                indices: is_sparse.then(|| self.span(Src2)),
            })
        } else {
            let modifiers = [Src0Mods, Src1Mods, Src2Mods]
                .map(|name| [mods::NEG, mods::NEG_HI].map(|bit| self.number(name) & bit != 0));
            // For integers, the bit that negates says that the factor is signed.
            for (ty, [signed, _]) in factor_types.iter_mut().zip(modifiers) {
                if signed && ty.format().is_none() {
                    *ty = Type::Signed(ty.bits());
                }
            }
            let high_half = self.number(Src2Mods) & mods::OP_SEL_0 != 0;
            MatrixKind::Wmma(Wmma { high_half, clamp: self.number(Clamp) != 0, modifiers })
        };
        let factors = [self.span(Src0), self.span(Src1)];
        let accumulator = self.operand(if is_sparse { Vdst } else { Src2 }, result);
        let is_scalar = accumulator.span().is_scalar() || factors.iter().any(|factor| !factor.is_vector());
        (!is_scalar).then_some(MatrixOp { destination, factors, accumulator, result, factor_types, kind })
    }
}
