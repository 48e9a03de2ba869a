//! The formats and the shape of each conversion with a scale (CDNA4 7.3 and 12.11).

use self::Shape::{Interleaved, Nearest, Stochastic};
use super::float::Format::{self, *};

/// How a conversion rounds, and where its values come from. Each holds how many values a lane converts.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Shape {
    /// The sources are the values and the scale.
    Nearest(u32),
    /// The sources are the even values, the odd values and the scale.
    Interleaved(u32),
    /// The sources are the values, a seed and the scale.
    Stochastic(u32),
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Scaled {
    pub to: Format,
    pub from: Format,
    pub shape: Shape,
}

impl Scaled {
    pub fn count(self) -> u32 {
        let (Nearest(count) | Interleaved(count) | Stochastic(count)) = self.shape;
        count
    }
}

fn scaled(to: Format, from: Format, shape: Shape) -> Scaled {
    Scaled { to, from, shape }
}

by_operation! {
    pub(crate) fn lookup -> Scaled;

    scaled(Bf6, F32, Interleaved(32)) => V_CVT_SCALEF32_2XPK16_BF6_F32;
    scaled(Fp6, F32, Interleaved(32)) => V_CVT_SCALEF32_2XPK16_FP6_F32;
    scaled(F16, Bf8, Nearest(1)) => V_CVT_SCALEF32_F16_BF8;
    scaled(F16, Fp8, Nearest(1)) => V_CVT_SCALEF32_F16_FP8;
    scaled(F32, Bf8, Nearest(1)) => V_CVT_SCALEF32_F32_BF8;
    scaled(F32, Fp8, Nearest(1)) => V_CVT_SCALEF32_F32_FP8;
    scaled(Bf16, Bf6, Nearest(32)) => V_CVT_SCALEF32_PK32_BF16_BF6;
    scaled(Bf16, Fp6, Nearest(32)) => V_CVT_SCALEF32_PK32_BF16_FP6;
    scaled(Bf6, Bf16, Nearest(32)) => V_CVT_SCALEF32_PK32_BF6_BF16;
    scaled(Bf6, F16, Nearest(32)) => V_CVT_SCALEF32_PK32_BF6_F16;
    scaled(F16, Bf6, Nearest(32)) => V_CVT_SCALEF32_PK32_F16_BF6;
    scaled(F16, Fp6, Nearest(32)) => V_CVT_SCALEF32_PK32_F16_FP6;
    scaled(F32, Bf6, Nearest(32)) => V_CVT_SCALEF32_PK32_F32_BF6;
    scaled(F32, Fp6, Nearest(32)) => V_CVT_SCALEF32_PK32_F32_FP6;
    scaled(Fp6, Bf16, Nearest(32)) => V_CVT_SCALEF32_PK32_FP6_BF16;
    scaled(Fp6, F16, Nearest(32)) => V_CVT_SCALEF32_PK32_FP6_F16;
    scaled(Bf16, Bf8, Nearest(2)) => V_CVT_SCALEF32_PK_BF16_BF8;
    scaled(Bf16, Fp4, Nearest(2)) => V_CVT_SCALEF32_PK_BF16_FP4;
    scaled(Bf16, Fp8, Nearest(2)) => V_CVT_SCALEF32_PK_BF16_FP8;
    scaled(Bf8, Bf16, Nearest(2)) => V_CVT_SCALEF32_PK_BF8_BF16;
    scaled(Bf8, F16, Nearest(2)) => V_CVT_SCALEF32_PK_BF8_F16;
    scaled(Bf8, F32, Interleaved(2)) => V_CVT_SCALEF32_PK_BF8_F32;
    scaled(F16, Bf8, Nearest(2)) => V_CVT_SCALEF32_PK_F16_BF8;
    scaled(F16, Fp4, Nearest(2)) => V_CVT_SCALEF32_PK_F16_FP4;
    scaled(F16, Fp8, Nearest(2)) => V_CVT_SCALEF32_PK_F16_FP8;
    scaled(F32, Bf8, Nearest(2)) => V_CVT_SCALEF32_PK_F32_BF8;
    scaled(F32, Fp4, Nearest(2)) => V_CVT_SCALEF32_PK_F32_FP4;
    scaled(F32, Fp8, Nearest(2)) => V_CVT_SCALEF32_PK_F32_FP8;
    scaled(Fp4, Bf16, Nearest(2)) => V_CVT_SCALEF32_PK_FP4_BF16;
    scaled(Fp4, F16, Nearest(2)) => V_CVT_SCALEF32_PK_FP4_F16;
    scaled(Fp4, F32, Interleaved(2)) => V_CVT_SCALEF32_PK_FP4_F32;
    scaled(Fp8, Bf16, Nearest(2)) => V_CVT_SCALEF32_PK_FP8_BF16;
    scaled(Fp8, F16, Nearest(2)) => V_CVT_SCALEF32_PK_FP8_F16;
    scaled(Fp8, F32, Interleaved(2)) => V_CVT_SCALEF32_PK_FP8_F32;
    scaled(Bf8, Bf16, Stochastic(1)) => V_CVT_SCALEF32_SR_BF8_BF16;
    scaled(Bf8, F16, Stochastic(1)) => V_CVT_SCALEF32_SR_BF8_F16;
    scaled(Bf8, F32, Stochastic(1)) => V_CVT_SCALEF32_SR_BF8_F32;
    scaled(Fp8, Bf16, Stochastic(1)) => V_CVT_SCALEF32_SR_FP8_BF16;
    scaled(Fp8, F16, Stochastic(1)) => V_CVT_SCALEF32_SR_FP8_F16;
    scaled(Fp8, F32, Stochastic(1)) => V_CVT_SCALEF32_SR_FP8_F32;
    scaled(Bf6, Bf16, Stochastic(32)) => V_CVT_SCALEF32_SR_PK32_BF6_BF16;
    scaled(Bf6, F16, Stochastic(32)) => V_CVT_SCALEF32_SR_PK32_BF6_F16;
    scaled(Bf6, F32, Stochastic(32)) => V_CVT_SCALEF32_SR_PK32_BF6_F32;
    scaled(Fp6, Bf16, Stochastic(32)) => V_CVT_SCALEF32_SR_PK32_FP6_BF16;
    scaled(Fp6, F16, Stochastic(32)) => V_CVT_SCALEF32_SR_PK32_FP6_F16;
    scaled(Fp6, F32, Stochastic(32)) => V_CVT_SCALEF32_SR_PK32_FP6_F32;
    scaled(Fp4, Bf16, Stochastic(2)) => V_CVT_SCALEF32_SR_PK_FP4_BF16;
    scaled(Fp4, F16, Stochastic(2)) => V_CVT_SCALEF32_SR_PK_FP4_F16;
    scaled(Fp4, F32, Stochastic(2)) => V_CVT_SCALEF32_SR_PK_FP4_F32;
}
