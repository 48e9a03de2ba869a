//! The matrix instructions that are tried in chains, with small integers so that every sum is exact.

use crate::types::Scalar::{BFloat, Double, Float, Half, Int};
use crate::types::{Scalar, Type};

/// The hardware that multiplies matrices.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum MatrixUnit {
    /// The unit of gfx942, whose factors are spread over 64 lanes.
    Mfma,
    /// The unit of gfx11, where every 16 lanes hold the whole of both factors.
    Wmma { wave_size: usize },
}

/// An instruction that adds the product of two matrices to a square one, in each of some blocks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Product {
    pub unit: MatrixUnit,
    /// What follows `mfma.` or `wmma.` in the intrinsic's name.
    pub name: &'static str,
    /// The rows and columns of a block's sum.
    pub side: usize,
    /// What a lane holds of each factor.
    pub factor: Type,
    /// What a lane holds of the sums.
    pub sum: Type,
}

/// The side of every WMMA's matrices.
pub(crate) const WMMA_SIDE: usize = 16;
/// The lanes of a wave that runs an MFMA.
pub(crate) const MFMA_LANES: usize = 64;
/// A program with matrix products has work-groups of this size, which fills waves of either size.
pub(crate) const MATRIX_GROUP_SIZE: usize = 64;

const fn mfma(name: &'static str, side: usize, factor: Type, sum: Type) -> Product {
    Product { unit: MatrixUnit::Mfma, name, side, factor, sum }
}

const MFMAS: [Product; 15] = [
    mfma("f32.4x4x1f32", 4, Float.times(1), Float.times(4)),
    mfma("f32.4x4x4f16", 4, Half.times(4), Float.times(4)),
    mfma("f32.4x4x4bf16.1k", 4, BFloat.times(4), Float.times(4)),
    mfma("f32.16x16x4f32", 16, Float.times(1), Float.times(4)),
    mfma("f32.16x16x8.xf32", 16, Float.times(2), Float.times(4)),
    mfma("f32.16x16x16f16", 16, Half.times(4), Float.times(4)),
    mfma("f32.16x16x16bf16.1k", 16, BFloat.times(4), Float.times(4)),
    mfma("f32.16x16x1f32", 16, Float.times(1), Float.times(16)),
    mfma("f32.16x16x4f16", 16, Half.times(4), Float.times(16)),
    mfma("f32.16x16x4bf16.1k", 16, BFloat.times(4), Float.times(16)),
    mfma("f32.32x32x2f32", 32, Float.times(1), Float.times(16)),
    mfma("f32.32x32x4.xf32", 32, Float.times(2), Float.times(16)),
    mfma("f32.32x32x8f16", 32, Half.times(4), Float.times(16)),
    mfma("f32.32x32x8bf16.1k", 32, BFloat.times(4), Float.times(16)),
    mfma("f64.16x16x4f64", 16, Double.times(1), Double.times(4)),
];

impl MatrixUnit {
    pub fn wave_size(self) -> usize {
        match self {
            MatrixUnit::Mfma => MFMA_LANES,
            MatrixUnit::Wmma { wave_size } => wave_size,
        }
    }

    pub fn products(self) -> Vec<Product> {
        match self {
            MatrixUnit::Mfma => MFMAS.to_vec(),
            MatrixUnit::Wmma { .. } => vec![
                self.wmma("f32.16x16x16.f16", Half, Float),
                self.wmma("f32.16x16x16.bf16", BFloat, Float),
                self.wmma("i32.16x16x16.iu8", Int(8), Int(32)),
            ],
        }
    }

    fn wmma(self, name: &'static str, factor: Scalar, sum: Scalar) -> Product {
        let sums_per_lane = WMMA_SIDE * WMMA_SIDE / self.wave_size();
        Product { unit: self, name, side: WMMA_SIDE, factor: factor.times(WMMA_SIDE), sum: sum.times(sums_per_lane) }
    }
}

/// The side of a square matrix of which each lane of an MFMA holds `len` elements.
pub(crate) fn square_side(len: usize) -> usize {
    (MFMA_LANES * len).isqrt()
}
