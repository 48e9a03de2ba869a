//! The matrix instructions that are tried in chains, with small integers so that every sum is exact.

use crate::types::Scalar::{BFloat, Double, Float, Half, Int};
use crate::types::{Scalar, Type};

/// The hardware that multiplies matrices.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum MatrixUnit {
    /// The unit of CDNA, whose factors are spread over 64 lanes.
    Mfma(MfmaSet),
    /// The unit of gfx11, where every 16 lanes hold the whole of both factors.
    Wmma { wave_size: usize },
    /// The unit of gfx12, whose factors are spread over the wave.
    CompactWmma { wave_size: usize },
}

/// The MFMAs that a processor has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum MfmaSet {
    Gfx90a,
    Gfx942,
    Gfx950,
    /// Those that gfx942 and gfx950 share.
    Generic,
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

/// The name, the side, the factor and the sum of a [`Product`].
type Mfma = (&'static str, usize, Type, Type);

const SHARED_MFMAS: &[Mfma] = &[
    ("f32.4x4x1f32", 4, Float.times(1), Float.times(4)),
    ("f32.4x4x4f16", 4, Half.times(4), Float.times(4)),
    ("f32.4x4x4bf16.1k", 4, BFloat.times(4), Float.times(4)),
    ("f32.16x16x4f32", 16, Float.times(1), Float.times(4)),
    ("f32.16x16x16f16", 16, Half.times(4), Float.times(4)),
    ("f32.16x16x16bf16.1k", 16, BFloat.times(4), Float.times(4)),
    ("f32.16x16x1f32", 16, Float.times(1), Float.times(16)),
    ("f32.16x16x4f16", 16, Half.times(4), Float.times(16)),
    ("f32.16x16x4bf16.1k", 16, BFloat.times(4), Float.times(16)),
    ("f32.32x32x2f32", 32, Float.times(1), Float.times(16)),
    ("f32.32x32x8f16", 32, Half.times(4), Float.times(16)),
    ("f32.32x32x8bf16.1k", 32, BFloat.times(4), Float.times(16)),
    ("f64.16x16x4f64", 16, Double.times(1), Double.times(4)),
];

const GFX90A_MFMAS: &[Mfma] = &[
    ("f32.4x4x2bf16", 4, BFloat.times(2), Float.times(4)),
    ("f32.16x16x8bf16", 16, BFloat.times(2), Float.times(4)),
    ("f32.16x16x2bf16", 16, BFloat.times(2), Float.times(16)),
    ("f32.32x32x4bf16", 32, BFloat.times(2), Float.times(16)),
    ("i32.16x16x16i8", 16, Int(8).times(4), Int(32).times(4)),
    ("i32.32x32x8i8", 32, Int(8).times(4), Int(32).times(16)),
];

const GFX942_MFMAS: &[Mfma] = &[
    ("f32.16x16x8.xf32", 16, Float.times(2), Float.times(4)),
    ("f32.32x32x4.xf32", 32, Float.times(2), Float.times(16)),
];

const GFX950_MFMAS: &[Mfma] = &[
    ("f32.16x16x32.f16", 16, Half.times(8), Float.times(4)),
    ("f32.16x16x32.bf16", 16, BFloat.times(8), Float.times(4)),
    ("f32.32x32x16.f16", 32, Half.times(8), Float.times(16)),
    ("f32.32x32x16.bf16", 32, BFloat.times(8), Float.times(16)),
    ("i32.16x16x64.i8", 16, Int(8).times(16), Int(32).times(4)),
    ("i32.32x32x32.i8", 32, Int(8).times(16), Int(32).times(16)),
];

impl MfmaSet {
    /// Those that not every set has.
    fn own(self) -> &'static [Mfma] {
        match self {
            MfmaSet::Gfx90a => GFX90A_MFMAS,
            MfmaSet::Gfx942 => GFX942_MFMAS,
            MfmaSet::Gfx950 => GFX950_MFMAS,
            MfmaSet::Generic => &[],
        }
    }
}

impl MatrixUnit {
    pub fn wave_size(self) -> usize {
        match self {
            MatrixUnit::Mfma(_) => MFMA_LANES,
            MatrixUnit::Wmma { wave_size } | MatrixUnit::CompactWmma { wave_size } => wave_size,
        }
    }

    /// Whether it has the product whose factors are eight bytes in each lane.
    pub fn multiplies_eight_bytes(self) -> bool {
        match self {
            MatrixUnit::Mfma(MfmaSet::Gfx942 | MfmaSet::Gfx950 | MfmaSet::Generic) => true,
            MatrixUnit::Mfma(MfmaSet::Gfx90a) | MatrixUnit::Wmma { .. } | MatrixUnit::CompactWmma { .. } => false,
        }
    }

    pub fn products(self) -> Vec<Product> {
        match self {
            MatrixUnit::Mfma(set) => {
                let product = |&(name, side, factor, sum): &Mfma| Product { unit: self, name, side, factor, sum };
                SHARED_MFMAS.iter().chain(set.own()).map(product).collect()
            }
            MatrixUnit::Wmma { .. } => self.wmmas(WMMA_SIDE),
            MatrixUnit::CompactWmma { wave_size } => self.wmmas(WMMA_SIDE * WMMA_SIDE / wave_size),
        }
    }

    fn wmmas(self, factors_per_lane: usize) -> Vec<Product> {
        let sums_per_lane = WMMA_SIDE * WMMA_SIDE / self.wave_size();
        let wmma = |name, factor: Scalar, sum: Scalar| Product {
            unit: self,
            name,
            side: WMMA_SIDE,
            factor: factor.times(factors_per_lane),
            sum: sum.times(sums_per_lane),
        };
        vec![
            wmma("f32.16x16x16.f16", Half, Float),
            wmma("f32.16x16x16.bf16", BFloat, Float),
            wmma("i32.16x16x16.iu8", Int(8), Int(32)),
        ]
    }
}

/// The side of a square matrix of which each lane of an MFMA holds `len` elements.
pub(crate) fn square_side(len: usize) -> usize {
    (MFMA_LANES * len).isqrt()
}
