//! Integer arithmetic, and sums of differences.

use comber_amdgpu_mc::Operation::*;

use super::{VectorFunction, elements};
use crate::semantics::signature::Signature;
use crate::semantics::{Type, carry};

pub(super) fn lookup(signature: Signature) -> Option<VectorFunction> {
    let row = |compute| VectorFunction::new(signature.result, signature.source, compute);
    let dwords = |compute| VectorFunction::new(Type::U32, Type::U32, compute);
    let quad = |compute| VectorFunction::new(Type::U64, Type::U64, compute).source(1, Type::U32);
    Some(match signature.operation {
        V_ADD_I16 | V_ADD_I32 | V_ADD_NC_U16 | V_ADD_U16 | V_ADD_U32 | V_PK_ADD_I16 | V_PK_ADD_U16 => {
            row(each_lane!(exact, |a, b, _| a + b))
        }
        V_PK_SUB_I16 | V_PK_SUB_U16 | V_SUB_I16 | V_SUB_I32 | V_SUB_NC_U16 | V_SUB_U16 | V_SUB_U32 => {
            row(each_lane!(exact, |a, b, _| a - b))
        }
        V_SUBREV_U16 | V_SUBREV_U32 => row(each_lane!(exact, |a, b, _| b - a)),
        V_ADD3_U32 => row(each_lane!(exact, |a, b, c| a + b + c)),
        V_ADD_CO_U32 => row(each_lane!(flagged, |a, b, _| carry(a + b))),
        V_SUB_CO_U32 => row(each_lane!(flagged, |a, b, _| carry(a.wrapping_sub(b)))),
        V_SUBREV_CO_U32 => row(each_lane!(flagged, |a, b, _| carry(b.wrapping_sub(a)))),
        V_ADDC_U32 => row(each_lane!(flagged, |a, b, c| carry(a + b + c))).with_carry_in(),
        V_SUBB_U32 => row(each_lane!(flagged, |a, b, c| carry(a.wrapping_sub(b + c)))).with_carry_in(),
        V_SUBBREV_U32 => row(each_lane!(flagged, |a, b, c| carry(b.wrapping_sub(a + c)))).with_carry_in(),
        V_MUL_I32_I24 | V_MUL_LO_U16 | V_MUL_LO_U32 | V_MUL_U32_U24 | V_PK_MUL_LO_U16 => {
            row(each_lane!(bits, |a, b, _| a.wrapping_mul(b)))
        }
        V_MUL_HI_I32 | V_MUL_HI_I32_I24 | V_MUL_HI_U32 | V_MUL_HI_U32_U24 => {
            row(each_lane!(bits, |a, b, _| a.wrapping_mul(b) >> 32))
        }
        V_MAD_U64_U32 => row(each_lane!(flagged, |a, b, c| (a * b).overflowing_add(c))).source(2, signature.result),
        V_MAD_I64_I32 => row(each_lane!(flagged, signed_long_multiply_add)).source(2, signature.result),
        V_MAD_I16 | V_MAD_I32_I16 | V_MAD_I32_I24 | V_MAD_LEGACY_I16 | V_MAD_LEGACY_U16 | V_MAD_U16 | V_MAD_U32_U16
        | V_MAD_U32_U24 | V_PK_MAD_I16 | V_PK_MAD_U16 => {
            row(each_lane!(exact, |a, b, c| a * b + c)).source(2, signature.result)
        }
        V_MIN_I16 | V_MIN_I32 | V_MIN_U16 | V_MIN_U32 | V_PK_MIN_I16 | V_PK_MIN_U16 => {
            row(each_lane!(exact, |a, b, _| a.min(b)))
        }
        V_MAX_I16 | V_MAX_I32 | V_MAX_U16 | V_MAX_U32 | V_PK_MAX_I16 | V_PK_MAX_U16 => {
            row(each_lane!(exact, |a, b, _| a.max(b)))
        }
        V_MIN3_I16 | V_MIN3_I32 | V_MIN3_U16 | V_MIN3_U32 => row(each_lane!(exact, |a, b, c| a.min(b).min(c))),
        V_MAX3_I16 | V_MAX3_I32 | V_MAX3_U16 | V_MAX3_U32 => row(each_lane!(exact, |a, b, c| a.max(b).max(c))),
        V_MINMAX_I32 | V_MINMAX_U32 => row(each_lane!(exact, |a, b, c| a.min(b).max(c))),
        V_MAXMIN_I32 | V_MAXMIN_U32 => row(each_lane!(exact, |a, b, c| a.max(b).min(c))),
        V_MED3_I16 | V_MED3_I32 | V_MED3_U16 | V_MED3_U32 => {
            row(each_lane!(exact, |a, b, c| c.clamp(a.min(b), a.max(b))))
        }
        V_SAD_U8 => dwords(each_lane!(bits, |a, b, c| byte_differences(a, b) + c)),
        V_SAD_U16 => dwords(each_lane!(bits, |a, b, c| differences(a, b, Type::U16) + c)),
        V_SAD_U32 => dwords(each_lane!(bits, |a, b, c| a.abs_diff(b) + c)),
        V_SAD_HI_U8 => dwords(each_lane!(bits, |a, b, c| (byte_differences(a, b) << 16) + c)),
        V_MQSAD_U32_U8 | V_MSAD_U8 => dwords(each_lane!(bits, |a, b, c| masked_differences(a, b) + c)),
        V_QSAD_PK_U16_U8 => quad(each_lane!(bits, |a, b, c| quad_differences(a, b, c, byte_differences))),
        V_MQSAD_PK_U16_U8 => quad(each_lane!(bits, |a, b, c| quad_differences(a, b, c, masked_differences))),
        V_LERP_U8 => dwords(each_lane!(bits, average_bytes)),
        V_SAT_PK_U8_I16 => VectorFunction::new(Type::U16, Type::U32, each_lane!(bits, |a, _, _| saturate_halves(a))),
        _ => return None,
    })
}

/// The flag is the sign of the exact sum, which has 65 bits.
fn signed_long_multiply_add(a: u64, b: u64, addend: u64) -> (u64, bool) {
    let product = a as i64 * b as i64;
    let sum = i128::from(product) + i128::from(addend as i64);
    (sum as u64, sum < 0)
}

/// The sum of the absolute differences between the elements of two dwords.
fn differences(a: u64, b: u64, element: Type) -> u64 {
    elements(a, element).zip(elements(b, element)).map(|(a, b)| a.abs_diff(b)).sum()
}

fn byte_differences(a: u64, b: u64) -> u64 {
    differences(a, b, Type::U8)
}

/// Like [`byte_differences`], without the bytes that are zero in the reference.
fn masked_differences(a: u64, reference: u64) -> u64 {
    let pairs = elements(a, Type::U8).zip(elements(reference, Type::U8));
    pairs.filter(|&(_, reference)| reference != 0).map(|(a, reference)| a.abs_diff(reference)).sum()
}

/// Adds to each of four 16-bit sums the differences that start one byte further into `a`.
fn quad_differences(a: u64, b: u64, sums: u64, differences: fn(u64, u64) -> u64) -> u64 {
    let mut result = 0;
    for index in 0..4 {
        let old = (sums >> (16 * index)) & 0xffff;
        let new = old + differences(a >> (8 * index), b);
        result |= (new & 0xffff) << (16 * index);
    }
    result
}

/// Averages each pair of bytes. The low bit of each byte of `rounding` says whether to round up.
fn average_bytes(a: u64, b: u64, rounding: u64) -> u64 {
    let mut result = 0;
    for shift in [0, 8, 16, 24] {
        let sum = ((a >> shift) & 0xff) + ((b >> shift) & 0xff) + ((rounding >> shift) & 1);
        result |= (sum / 2) << shift;
    }
    result
}

/// Saturates two signed halves to bytes.
fn saturate_halves(dword: u64) -> u64 {
    let byte = |half: u64| (half as i16).clamp(0, 0xff) as u64;
    byte(dword) | (byte(dword >> 16) << 8)
}
