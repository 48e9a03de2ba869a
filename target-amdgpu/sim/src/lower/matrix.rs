//! MFMA, SMFMAC, WMMA and SWMMAC.

use comber_amdgpu_mc::OperandName::*;
use comber_amdgpu_mc::imm::mods;

use super::Lowering;
use crate::machine::{HazardRules, Pipeline, WaitStates};
use crate::semantics::Type;
use crate::semantics::float::Format;
use crate::semantics::lanes::MAX_LANES;
use crate::semantics::product::{Kind, Product};
use crate::step::{BlockScale, MatrixKind, MatrixOp, Mfma, Operand, Sparsity, Wmma};

/// The formats that CBSZ and BLGP choose among (CDNA4 7.1.5).
const MIXED_FORMATS: [Type; 5] = [Type::FP8, Type::BF8, Type::FP6, Type::BF6, Type::FP4];
/// The items that a lane holds of a factor in one of those formats.
const MIXED_ITEMS: u32 = 32;

impl Lowering<'_> {
    pub(super) fn matrix(&self, product: Product) -> Option<MatrixOp> {
        let factors = [self.span(Src0), self.span(Src1)];
        let sparsity = self.sparsity(product.kind);
        let accumulator = if sparsity.is_some() { Vdst } else { Src2 };
        let accumulator = self.operand(accumulator, product.result);
        if accumulator.span().is_scalar() || factors.iter().any(|factor| !factor.is_vector()) {
            return None;
        }
        let factor_types = [self.factor_type(product, 0)?, self.factor_type(product, 1)?];
        let kind = match self.machine.facts.hazards {
            HazardRules::Cdna(rules) => MatrixKind::Mfma(self.mfma(product, factor_types, rules)),
            HazardRules::Rdna3 | HazardRules::Rdna4 => MatrixKind::Wmma(self.wmma(product)),
        };
        let destination = self.span(Vdst);
        Some(MatrixOp { destination, factors, accumulator, result: product.result, factor_types, sparsity, kind })
    }

    /// The type of the items of matrix A (0) or B (1).
    fn factor_type(&self, product: Product, matrix: usize) -> Option<Type> {
        let source = [Src0, Src1][matrix];
        let ty = self.native(product.factors[matrix]);
        match product.kind {
            Kind::Mixed => {
                let chosen = *MIXED_FORMATS.get(self.number([Cbsz, Blgp][matrix]) as usize)?;
                let fits = 32 * self.span(source).dwords() == MIXED_ITEMS * chosen.bits();
                if fits { Some(chosen) } else { None }
            }
            // For integers, the bit that negates says that the factor is signed.
            Kind::Wave | Kind::SparseWave if ty.format().is_none() && self.modifiers(source) & mods::NEG != 0 => {
                Some(Type::Signed(ty.bits()))
            }
            _ => Some(ty),
        }
    }

    fn sparsity(&self, kind: Kind) -> Option<Sparsity> {
        let set = match kind {
            // The controls of broadcasts pick a set of indices instead.
            Kind::Sparse if self.number(Cbsz) & 3 == 0 => self.number(Abid),
            Kind::Sparse => 0,
            Kind::SparseWave => self.number(IndexKey),
            Kind::Dense | Kind::Reduced | Kind::Mixed | Kind::Wave => return None,
        };
        Some(Sparsity { indices: self.span(Src2), set: set as usize })
    }

    fn mfma(&self, product: Product, factor_types: [Type; 2], rules: &WaitStates) -> Mfma {
        let Product { kind, result, size, depth, .. } = product;
        let matrices = &self.machine.facts.matrices;
        let results_per_lane = 32 * self.span(Vdst).dwords() / result.bits();
        let blocks = results_per_lane as usize * MAX_LANES / (size * size);
        let pipeline = match factor_types[0] {
            Type::F64 => Pipeline::Dgemm,
            Type::F32 if kind == Kind::Dense && rules.has_sgemm => Pipeline::Sgemm,
            _ => Pipeline::Xdl,
        };
        // Section 7.1.2 of each manual lists the cycles, and a pass is four.
        let has_wide_mix = kind == Kind::Mixed && factor_types.iter().any(|ty| ty.bits() == 8);
        let is_fast = pipeline == Pipeline::Xdl && blocks == 1 && rules.fast_single_blocks && !has_wide_mix;
        let passes = match size {
            4 if pipeline == Pipeline::Dgemm => 4,
            4 => 2,
            _ if is_fast => size as u32 / 4,
            _ => size as u32 / 2,
        };
        // The other kinds have other uses for these fields.
        let broadcasts = matches!(kind, Kind::Dense | Kind::Reduced) && pipeline != Pipeline::Dgemm;
        let broadcast = |field| if broadcasts { self.number(field) as u32 } else { 0 };
        let negates = pipeline == Pipeline::Dgemm && matrices.negate_doubles;
        Mfma {
            operation: self.operation(),
            pipeline,
            passes,
            size,
            depth,
            blocks,
            reduced_precision: kind == Kind::Reduced,
            flushes: matrices.flush_halves && matches!(factor_types[0], Type::F16 | Type::BF16),
            cbsz: broadcast(Cbsz),
            abid: broadcast(Abid) as usize,
            blgp: broadcast(Blgp),
            negations: if negates { self.number(Blgp) as u32 } else { 0 },
            scales: self.block_scales(),
        }
    }

    fn block_scales(&self) -> Option<[BlockScale; 2]> {
        if !self.has(Scale0) {
            return None;
        }
        Some([(Scale0, Scale0Sel), (Scale1, Scale1Sel)].map(|(name, select)| {
            let operand = self.operand(name, Type::F32);
            let has = |bit| self.number(select) & bit != 0;
            let byte = u32::from(has(mods::OP_SEL_0)) + 2 * u32::from(has(mods::OP_SEL_1));
            // Of a constant, the exponent counts.
            let shift = if matches!(operand, Operand::Constant(_)) { Format::F32.mantissa_bits() } else { 8 * byte };
            BlockScale { operand, shift }
        }))
    }

    fn wmma(&self, product: Product) -> Wmma {
        let has = |modifiers, bit| self.number(modifiers) & bit != 0;
        let negations = |modifiers| [has(modifiers, mods::NEG), has(modifiers, mods::NEG_HI)];
        Wmma {
            depth: product.depth,
            repeats_factors: self.machine.facts.matrices.repeat_factors,
            high_half: has(Src2Mods, mods::OP_SEL_0),
            clamp: self.number(Clamp) != 0,
            factor_negations: [negations(Src0Mods), negations(Src1Mods)],
            negates_accumulator: has(Src2Mods, mods::NEG),
            takes_absolute_accumulator: has(Src2Mods, mods::NEG_HI),
        }
    }
}
