//! The shape and the types of each matrix instruction.

use self::Kind::{Dense, Mixed, Reduced, Sparse, SparseWave, Wave};
use super::Type;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    /// An MFMA.
    Dense,
    /// An MFMA of XF32, whose factors lose all but ten bits of their mantissa.
    Reduced,
    /// An MFMA whose fields CBSZ and BLGP choose the formats of its factors, and which may have scales.
    Mixed,
    /// An SMFMAC.
    Sparse,
    /// A WMMA.
    Wave,
    /// An SWMMAC.
    SparseWave,
}

/// A product of `size` x `depth` by `depth` x `size`.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Product {
    pub kind: Kind,
    pub result: Type,
    pub size: usize,
    pub depth: usize,
    pub factors: [Type; 2],
}

fn product(kind: Kind, result: Type, size: usize, depth: usize, factors: [Type; 2]) -> Product {
    Product { kind, result, size, depth, factors }
}

by_operation! {
    pub(crate) fn lookup -> Product;

    product(Dense, Type::F32, 4, 1, [Type::F32, Type::F32]) => V_MFMA_F32_4X4X1F32;
    product(Dense, Type::F32, 4, 2, [Type::BF16, Type::BF16]) => V_MFMA_F32_4X4X2BF16;
    product(Dense, Type::F32, 4, 4, [Type::BF16, Type::BF16]) => V_MFMA_F32_4X4X4BF16_1K;
    product(Dense, Type::F32, 4, 4, [Type::F16, Type::F16]) => V_MFMA_F32_4X4X4F16;
    product(Dense, Type::F32, 16, 1, [Type::F32, Type::F32]) => V_MFMA_F32_16X16X1F32;
    product(Dense, Type::F32, 16, 2, [Type::BF16, Type::BF16]) => V_MFMA_F32_16X16X2BF16;
    product(Dense, Type::F32, 16, 4, [Type::BF16, Type::BF16]) => V_MFMA_F32_16X16X4BF16_1K;
    product(Dense, Type::F32, 16, 4, [Type::F16, Type::F16]) => V_MFMA_F32_16X16X4F16;
    product(Dense, Type::F32, 16, 4, [Type::F32, Type::F32]) => V_MFMA_F32_16X16X4F32;
    product(Dense, Type::F32, 16, 8, [Type::BF16, Type::BF16]) => V_MFMA_F32_16X16X8BF16;
    product(Dense, Type::F32, 16, 16, [Type::BF16, Type::BF16]) => V_MFMA_F32_16X16X16BF16_1K;
    product(Dense, Type::F32, 16, 16, [Type::F16, Type::F16]) => V_MFMA_F32_16X16X16F16;
    product(Dense, Type::F32, 16, 32, [Type::BF8, Type::BF8]) => V_MFMA_F32_16X16X32_BF8_BF8;
    product(Dense, Type::F32, 16, 32, [Type::BF8, Type::FP8]) => V_MFMA_F32_16X16X32_BF8_FP8;
    product(Dense, Type::F32, 16, 32, [Type::BF16, Type::BF16]) => V_MFMA_F32_16X16X32_BF16;
    product(Dense, Type::F32, 16, 32, [Type::F16, Type::F16]) => V_MFMA_F32_16X16X32_F16;
    product(Dense, Type::F32, 16, 32, [Type::FP8, Type::BF8]) => V_MFMA_F32_16X16X32_FP8_BF8;
    product(Dense, Type::F32, 16, 32, [Type::FP8, Type::FP8]) => V_MFMA_F32_16X16X32_FP8_FP8;
    product(Dense, Type::F32, 32, 1, [Type::F32, Type::F32]) => V_MFMA_F32_32X32X1F32;
    product(Dense, Type::F32, 32, 2, [Type::BF16, Type::BF16]) => V_MFMA_F32_32X32X2BF16;
    product(Dense, Type::F32, 32, 2, [Type::F32, Type::F32]) => V_MFMA_F32_32X32X2F32;
    product(Dense, Type::F32, 32, 4, [Type::BF16, Type::BF16]) => V_MFMA_F32_32X32X4BF16;
    product(Dense, Type::F32, 32, 4, [Type::BF16, Type::BF16]) => V_MFMA_F32_32X32X4BF16_1K;
    product(Dense, Type::F32, 32, 4, [Type::F16, Type::F16]) => V_MFMA_F32_32X32X4F16;
    product(Dense, Type::F32, 32, 8, [Type::BF16, Type::BF16]) => V_MFMA_F32_32X32X8BF16_1K;
    product(Dense, Type::F32, 32, 8, [Type::F16, Type::F16]) => V_MFMA_F32_32X32X8F16;
    product(Dense, Type::F32, 32, 16, [Type::BF8, Type::BF8]) => V_MFMA_F32_32X32X16_BF8_BF8;
    product(Dense, Type::F32, 32, 16, [Type::BF8, Type::FP8]) => V_MFMA_F32_32X32X16_BF8_FP8;
    product(Dense, Type::F32, 32, 16, [Type::BF16, Type::BF16]) => V_MFMA_F32_32X32X16_BF16;
    product(Dense, Type::F32, 32, 16, [Type::F16, Type::F16]) => V_MFMA_F32_32X32X16_F16;
    product(Dense, Type::F32, 32, 16, [Type::FP8, Type::BF8]) => V_MFMA_F32_32X32X16_FP8_BF8;
    product(Dense, Type::F32, 32, 16, [Type::FP8, Type::FP8]) => V_MFMA_F32_32X32X16_FP8_FP8;
    product(Dense, Type::F64, 4, 4, [Type::F64, Type::F64]) => V_MFMA_F64_4X4X4F64;
    product(Dense, Type::F64, 16, 4, [Type::F64, Type::F64]) => V_MFMA_F64_16X16X4F64;
    product(Dense, Type::I32, 4, 4, [Type::I8, Type::I8]) => V_MFMA_I32_4X4X4I8;
    product(Dense, Type::I32, 16, 4, [Type::I8, Type::I8]) => V_MFMA_I32_16X16X4I8;
    product(Dense, Type::I32, 16, 16, [Type::I8, Type::I8]) => V_MFMA_I32_16X16X16I8;
    product(Dense, Type::I32, 16, 32, [Type::I8, Type::I8]) => V_MFMA_I32_16X16X32I8;
    product(Dense, Type::I32, 16, 64, [Type::I8, Type::I8]) => V_MFMA_I32_16X16X64_I8;
    product(Dense, Type::I32, 32, 4, [Type::I8, Type::I8]) => V_MFMA_I32_32X32X4I8;
    product(Dense, Type::I32, 32, 8, [Type::I8, Type::I8]) => V_MFMA_I32_32X32X8I8;
    product(Dense, Type::I32, 32, 16, [Type::I8, Type::I8]) => V_MFMA_I32_32X32X16I8;
    product(Dense, Type::I32, 32, 32, [Type::I8, Type::I8]) => V_MFMA_I32_32X32X32_I8;
    product(Mixed, Type::F32, 16, 128, [Type::FP8, Type::FP8]) => V_MFMA_F32_16X16X128_F8F6F4;
    product(Mixed, Type::F32, 16, 128, [Type::FP8, Type::FP8]) => V_MFMA_SCALE_F32_16X16X128_F8F6F4;
    product(Mixed, Type::F32, 32, 64, [Type::FP8, Type::FP8]) => V_MFMA_F32_32X32X64_F8F6F4;
    product(Mixed, Type::F32, 32, 64, [Type::FP8, Type::FP8]) => V_MFMA_SCALE_F32_32X32X64_F8F6F4;
    product(Reduced, Type::F32, 16, 8, [Type::F32, Type::F32]) => V_MFMA_F32_16X16X8XF32;
    product(Reduced, Type::F32, 32, 4, [Type::F32, Type::F32]) => V_MFMA_F32_32X32X4XF32;
    product(Sparse, Type::F32, 16, 32, [Type::BF16, Type::BF16]) => V_SMFMAC_F32_16X16X32_BF16;
    product(Sparse, Type::F32, 16, 32, [Type::F16, Type::F16]) => V_SMFMAC_F32_16X16X32_F16;
    product(Sparse, Type::F32, 16, 64, [Type::BF8, Type::BF8]) => V_SMFMAC_F32_16X16X64_BF8_BF8;
    product(Sparse, Type::F32, 16, 64, [Type::BF8, Type::FP8]) => V_SMFMAC_F32_16X16X64_BF8_FP8;
    product(Sparse, Type::F32, 16, 64, [Type::BF16, Type::BF16]) => V_SMFMAC_F32_16X16X64_BF16;
    product(Sparse, Type::F32, 16, 64, [Type::F16, Type::F16]) => V_SMFMAC_F32_16X16X64_F16;
    product(Sparse, Type::F32, 16, 64, [Type::FP8, Type::BF8]) => V_SMFMAC_F32_16X16X64_FP8_BF8;
    product(Sparse, Type::F32, 16, 64, [Type::FP8, Type::FP8]) => V_SMFMAC_F32_16X16X64_FP8_FP8;
    product(Sparse, Type::F32, 16, 128, [Type::BF8, Type::BF8]) => V_SMFMAC_F32_16X16X128_BF8_BF8;
    product(Sparse, Type::F32, 16, 128, [Type::BF8, Type::FP8]) => V_SMFMAC_F32_16X16X128_BF8_FP8;
    product(Sparse, Type::F32, 16, 128, [Type::FP8, Type::BF8]) => V_SMFMAC_F32_16X16X128_FP8_BF8;
    product(Sparse, Type::F32, 16, 128, [Type::FP8, Type::FP8]) => V_SMFMAC_F32_16X16X128_FP8_FP8;
    product(Sparse, Type::F32, 32, 16, [Type::BF16, Type::BF16]) => V_SMFMAC_F32_32X32X16_BF16;
    product(Sparse, Type::F32, 32, 16, [Type::F16, Type::F16]) => V_SMFMAC_F32_32X32X16_F16;
    product(Sparse, Type::F32, 32, 32, [Type::BF8, Type::BF8]) => V_SMFMAC_F32_32X32X32_BF8_BF8;
    product(Sparse, Type::F32, 32, 32, [Type::BF8, Type::FP8]) => V_SMFMAC_F32_32X32X32_BF8_FP8;
    product(Sparse, Type::F32, 32, 32, [Type::BF16, Type::BF16]) => V_SMFMAC_F32_32X32X32_BF16;
    product(Sparse, Type::F32, 32, 32, [Type::F16, Type::F16]) => V_SMFMAC_F32_32X32X32_F16;
    product(Sparse, Type::F32, 32, 32, [Type::FP8, Type::BF8]) => V_SMFMAC_F32_32X32X32_FP8_BF8;
    product(Sparse, Type::F32, 32, 32, [Type::FP8, Type::FP8]) => V_SMFMAC_F32_32X32X32_FP8_FP8;
    product(Sparse, Type::F32, 32, 64, [Type::BF8, Type::BF8]) => V_SMFMAC_F32_32X32X64_BF8_BF8;
    product(Sparse, Type::F32, 32, 64, [Type::BF8, Type::FP8]) => V_SMFMAC_F32_32X32X64_BF8_FP8;
    product(Sparse, Type::F32, 32, 64, [Type::FP8, Type::BF8]) => V_SMFMAC_F32_32X32X64_FP8_BF8;
    product(Sparse, Type::F32, 32, 64, [Type::FP8, Type::FP8]) => V_SMFMAC_F32_32X32X64_FP8_FP8;
    product(Sparse, Type::I32, 16, 64, [Type::I8, Type::I8]) => V_SMFMAC_I32_16X16X64_I8;
    product(Sparse, Type::I32, 16, 128, [Type::I8, Type::I8]) => V_SMFMAC_I32_16X16X128_I8;
    product(Sparse, Type::I32, 32, 32, [Type::I8, Type::I8]) => V_SMFMAC_I32_32X32X32_I8;
    product(Sparse, Type::I32, 32, 64, [Type::I8, Type::I8]) => V_SMFMAC_I32_32X32X64_I8;
    product(SparseWave, Type::BF16, 16, 32, [Type::BF16, Type::BF16]) => V_SWMMAC_BF16_16X16X32_BF16;
    product(SparseWave, Type::F16, 16, 32, [Type::F16, Type::F16]) => V_SWMMAC_F16_16X16X32_F16;
    product(SparseWave, Type::F32, 16, 32, [Type::BF8, Type::BF8]) => V_SWMMAC_F32_16X16X32_BF8_BF8;
    product(SparseWave, Type::F32, 16, 32, [Type::BF8, Type::FP8]) => V_SWMMAC_F32_16X16X32_BF8_FP8;
    product(SparseWave, Type::F32, 16, 32, [Type::BF16, Type::BF16]) => V_SWMMAC_F32_16X16X32_BF16;
    product(SparseWave, Type::F32, 16, 32, [Type::F16, Type::F16]) => V_SWMMAC_F32_16X16X32_F16;
    product(SparseWave, Type::F32, 16, 32, [Type::FP8, Type::BF8]) => V_SWMMAC_F32_16X16X32_FP8_BF8;
    product(SparseWave, Type::F32, 16, 32, [Type::FP8, Type::FP8]) => V_SWMMAC_F32_16X16X32_FP8_FP8;
    product(SparseWave, Type::I32, 16, 32, [Type::U4, Type::U4]) => V_SWMMAC_I32_16X16X32_IU4;
    product(SparseWave, Type::I32, 16, 32, [Type::U8, Type::U8]) => V_SWMMAC_I32_16X16X32_IU8;
    product(SparseWave, Type::I32, 16, 64, [Type::U4, Type::U4]) => V_SWMMAC_I32_16X16X64_IU4;
    product(Wave, Type::BF16, 16, 16, [Type::BF16, Type::BF16]) => V_WMMA_BF16_16X16X16_BF16;
    product(Wave, Type::F16, 16, 16, [Type::F16, Type::F16]) => V_WMMA_F16_16X16X16_F16;
    product(Wave, Type::F32, 16, 16, [Type::BF8, Type::BF8]) => V_WMMA_F32_16X16X16_BF8_BF8;
    product(Wave, Type::F32, 16, 16, [Type::BF8, Type::FP8]) => V_WMMA_F32_16X16X16_BF8_FP8;
    product(Wave, Type::F32, 16, 16, [Type::BF16, Type::BF16]) => V_WMMA_F32_16X16X16_BF16;
    product(Wave, Type::F32, 16, 16, [Type::F16, Type::F16]) => V_WMMA_F32_16X16X16_F16;
    product(Wave, Type::F32, 16, 16, [Type::FP8, Type::BF8]) => V_WMMA_F32_16X16X16_FP8_BF8;
    product(Wave, Type::F32, 16, 16, [Type::FP8, Type::FP8]) => V_WMMA_F32_16X16X16_FP8_FP8;
    product(Wave, Type::I32, 16, 16, [Type::U4, Type::U4]) => V_WMMA_I32_16X16X16_IU4;
    product(Wave, Type::I32, 16, 16, [Type::U8, Type::U8]) => V_WMMA_I32_16X16X16_IU8;
    product(Wave, Type::I32, 16, 32, [Type::U4, Type::U4]) => V_WMMA_I32_16X16X32_IU4;
}
