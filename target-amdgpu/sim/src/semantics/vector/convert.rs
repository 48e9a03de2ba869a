//! Conversions between types.

use comber_amdgpu_mc::Operation::*;

use super::{Denormals, VectorFunction};
use crate::semantics::Type;
use crate::semantics::arithmetic::Arithmetic;
use crate::semantics::float::{Rounding, round_stochastically};
use crate::semantics::signature::Signature;

pub(super) fn lookup(signature: Signature) -> Option<VectorFunction> {
    let row = |compute| VectorFunction::new(signature.result, signature.source, compute);
    Some(match signature.operation {
        S_CVT_F16_F32 | S_CVT_F32_F16 | S_CVT_HI_F32_F16 | S_CVT_PK_RTZ_F16_F32 | V_CVT_F16_F32 | V_CVT_F32_F16
        | V_CVT_F32_F64 | V_CVT_F64_F32 | V_CVT_PKRTZ_F16_F32 | V_CVT_PK_BF8_F32 | V_CVT_PK_FP8_F32 => {
            row(each_lane!(unary, |a| a))
        }
        V_CVT_PK_BF16_F32 | V_CVT_PK_F16_F32 => row(each_lane!(unary, |a| a)).rounding(Rounding::Nearest),
        V_CVT_F32_BF16 => row(each_lane!(bits, |a, _, _| a)).denormals(Denormals::Kept),
        V_CVT_F32_BF8 | V_CVT_F32_BF8_OP_SEL | V_CVT_F32_FP8 | V_CVT_F32_FP8_OP_SEL | V_CVT_PK_F32_BF8
        | V_CVT_PK_F32_FP8 => row(each_lane!(unary, |a| a)).denormals(Denormals::InputsKept),
        S_CVT_F32_I32 | S_CVT_F32_U32 | V_CVT_F16_I16 | V_CVT_F16_U16 | V_CVT_F32_I32 | V_CVT_F32_U32
        | V_CVT_F32_UBYTE0 | V_CVT_F32_UBYTE1 | V_CVT_F32_UBYTE2 | V_CVT_F32_UBYTE3 | V_CVT_F64_I32 | V_CVT_F64_U32 => {
            row(each_lane!(bits, |a, _, _| integer_to_float(a).to_bits()))
        }
        S_CVT_I32_F32 | S_CVT_U32_F32 | V_CVT_I16_F16 | V_CVT_I32_F32 | V_CVT_I32_F64 | V_CVT_PK_I16_F32
        | V_CVT_PK_U16_F32 | V_CVT_U16_F16 | V_CVT_U32_F32 | V_CVT_U32_F64 => {
            row(each_lane!(float_to_integer, |a| a)).saturating()
        }
        V_CVT_I32_I16 | V_CVT_PK_I16_I32 | V_CVT_PK_U16_U32 | V_CVT_U32_U16 => {
            row(each_lane!(bits, |a, _, _| a)).saturating()
        }
        V_CVT_FLR_I32_F32 => row(each_lane!(float_to_integer, f64::floor)).saturating(),
        V_CVT_RPI_I32_F32 => row(each_lane!(float_to_integer, |a| (a + 0.5).floor())).saturating(),
        V_CVT_OFF_F32_I4 => row(each_lane!(bits, |a, _, _| (integer_to_float(a) / 16.0).to_bits())),
        V_CVT_NORM_I16_F16 | V_CVT_PKNORM_I16_F16 | V_CVT_PKNORM_I16_F32 => {
            row(each_lane!(float_to_integer, signed_normalized))
        }
        V_CVT_NORM_U16_F16 | V_CVT_PKNORM_U16_F16 | V_CVT_PKNORM_U16_F32 => {
            row(each_lane!(float_to_integer, unsigned_normalized))
        }
        V_CVT_PKACCUM_U8_F32 | V_CVT_PK_U8_F32 => {
            VectorFunction::new(Type::U32, Type::U32, each_lane!(bits, insert_byte)).source(0, Type::F32)
        }
        V_CVT_SR_BF16_F32 | V_CVT_SR_BF8_F32 | V_CVT_SR_F16_F32 | V_CVT_SR_FP8_F32 => {
            row(each_lane!(raw, stochastic)).rounding(Rounding::Nearest).source(1, Type::U32)
        }
        _ => return None,
    })
}

/// Converts an integer that has been extended to 64 bits as its type says.
fn integer_to_float(extended: u64) -> f64 {
    extended as i64 as f64
}

fn signed_normalized(value: f64) -> f64 {
    (value.clamp(-1.0, 1.0) * f64::from(i16::MAX)).round_ties_even()
}

fn unsigned_normalized(value: f64) -> f64 {
    (value.clamp(0.0, 1.0) * f64::from(u16::MAX)).round_ties_even()
}

/// Rounds a float to a byte, and puts that in the place of one of `old`'s.
fn insert_byte(float: u64, position: u64, old: u64) -> u64 {
    let byte = f64::from_bits(float).round_ties_even() as u8;
    let shift = position % 4 * 8;
    (old & !(0xff << shift)) | (u64::from(byte) << shift)
}

fn stochastic(arithmetic: Arithmetic, [float, random, ..]: [u64; 4]) -> u64 {
    round_stochastically(arithmetic.format, f64::from_bits(float), random as u32).to_bits()
}
