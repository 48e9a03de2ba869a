//! Floating-point arithmetic.

use comber_amdgpu_mc::Operation::*;

use super::{Denormals, VectorFunction};
use crate::semantics::Type;
use crate::semantics::arithmetic::{Arithmetic, frexp, maximum, minimum};
use crate::semantics::float::{Format, propagate_nan};
use crate::semantics::lanes::Lanes;
use crate::semantics::signature::Signature;
use crate::semantics::special::{cube, div_fixup, div_fmas, div_scale, fract, sine, trig_preop};

pub(super) fn lookup(signature: Signature) -> Option<VectorFunction> {
    let row = |compute| VectorFunction::new(signature.result, signature.source, compute);
    Some(match signature.operation {
        S_ADD_F16 | S_ADD_F32 | V_ADD_F16 | V_ADD_F32 | V_ADD_F64 | V_PK_ADD_F16 | V_PK_ADD_F32 => {
            row(each_lane!(binary, Arithmetic::add))
        }
        S_SUB_F16 | S_SUB_F32 | V_SUB_F16 | V_SUB_F32 => row(each_lane!(binary, |math, a, b| math.add(a, -b))),
        V_SUBREV_F16 | V_SUBREV_F32 => row(each_lane!(binary, |math, a, b| math.add(b, -a))),
        S_MUL_F16 | S_MUL_F32 | V_MUL_F16 | V_MUL_F32 | V_MUL_F64 | V_PK_MUL_F16 | V_PK_MUL_F32 => {
            row(each_lane!(binary, Arithmetic::mul))
        }
        S_FMAAK_F32 | S_FMAC_F16 | S_FMAC_F32 | S_FMAMK_F32 | V_FMAAK_F16 | V_FMAAK_F32 | V_FMAC_F16 | V_FMAC_F32
        | V_FMAC_F64 | V_FMAMK_F16 | V_FMAMK_F32 | V_FMA_F16 | V_FMA_F32 | V_FMA_F64 | V_FMA_LEGACY_F16
        | V_PK_FMAC_F16 | V_PK_FMA_F16 | V_PK_FMA_F32 => row(each_lane!(ternary, Arithmetic::fma)),
        V_FMA_MIXHI_F16 | V_FMA_MIXLO_F16 | V_FMA_MIX_F32 => row(each_lane!(ternary, mixed_fma)),
        V_MAC_F16 | V_MAC_F32 | V_MADAK_F16 | V_MADAK_F32 | V_MADMK_F16 | V_MADMK_F32 | V_MAD_F16 | V_MAD_F32
        | V_MAD_LEGACY_F16 => row(each_lane!(ternary, unfused_multiply_add)).denormals(Denormals::Flushed),
        V_MAD_LEGACY_F32 => row(each_lane!(ternary, legacy_multiply_add)).denormals(Denormals::Flushed),
        V_MUL_LEGACY_F32 => row(each_lane!(binary, |_, a, b| legacy_product(a, b))),
        V_FMAC_LEGACY_F32 | V_FMA_LEGACY_F32 => row(each_lane!(ternary, legacy_fma)),
        V_MULLIT_F32 => row(each_lane!(ternary, lit_product)),
        S_MIN_F16 | S_MIN_F32 | V_MIN_F16 | V_MIN_F32 | V_MIN_F64 | V_MIN_NUM_F64 | V_PK_MIN_F16 => {
            row(each_lane!(floats, |math, a, b, _| math.min(a, b)))
        }
        S_MAX_F16 | S_MAX_F32 | V_MAX_F16 | V_MAX_F32 | V_MAX_F64 | V_MAX_NUM_F64 | V_PK_MAX_F16 => {
            row(each_lane!(floats, |math, a, b, _| math.max(a, b)))
        }
        V_MIN3_F16 | V_MIN3_F32 => row(each_lane!(floats, |math, a, b, c| math.min(math.min(a, b), c))),
        V_MAX3_F16 | V_MAX3_F32 => row(each_lane!(floats, |math, a, b, c| math.max(math.max(a, b), c))),
        V_MINMAX_F16 | V_MINMAX_F32 => row(each_lane!(floats, |math, a, b, c| math.max(math.min(a, b), c))),
        V_MAXMIN_F16 | V_MAXMIN_F32 => row(each_lane!(floats, |math, a, b, c| math.min(math.max(a, b), c))),
        S_MINIMUM_F16 | S_MINIMUM_F32 | V_MINIMUM_F16 | V_MINIMUM_F32 | V_MINIMUM_F64 | V_PK_MINIMUM_F16 => {
            row(each_lane!(floats, |_, a, b, _| minimum(a, b)))
        }
        S_MAXIMUM_F16 | S_MAXIMUM_F32 | V_MAXIMUM_F16 | V_MAXIMUM_F32 | V_MAXIMUM_F64 | V_PK_MAXIMUM_F16 => {
            row(each_lane!(floats, |_, a, b, _| maximum(a, b)))
        }
        V_MINIMUM3_F16 | V_MINIMUM3_F32 | V_PK_MINIMUM3_F16 => {
            row(each_lane!(floats, |_, a, b, c| minimum(minimum(a, b), c)))
        }
        V_MAXIMUM3_F16 | V_MAXIMUM3_F32 | V_PK_MAXIMUM3_F16 => {
            row(each_lane!(floats, |_, a, b, c| maximum(maximum(a, b), c)))
        }
        V_MINIMUMMAXIMUM_F16 | V_MINIMUMMAXIMUM_F32 => row(each_lane!(floats, |_, a, b, c| maximum(minimum(a, b), c))),
        V_MAXIMUMMINIMUM_F16 | V_MAXIMUMMINIMUM_F32 => row(each_lane!(floats, |_, a, b, c| minimum(maximum(a, b), c))),
        V_MED3_F16 | V_MED3_F32 => row(each_lane!(floats, Arithmetic::median)),
        S_CEIL_F16 | S_CEIL_F32 | V_CEIL_F16 | V_CEIL_F32 | V_CEIL_F64 => row(each_lane!(unary, f64::ceil)),
        S_FLOOR_F16 | S_FLOOR_F32 | V_FLOOR_F16 | V_FLOOR_F32 | V_FLOOR_F64 => row(each_lane!(unary, f64::floor)),
        S_TRUNC_F16 | S_TRUNC_F32 | V_TRUNC_F16 | V_TRUNC_F32 | V_TRUNC_F64 => row(each_lane!(unary, f64::trunc)),
        S_RNDNE_F16 | S_RNDNE_F32 | V_RNDNE_F16 | V_RNDNE_F32 | V_RNDNE_F64 => {
            row(each_lane!(unary, f64::round_ties_even))
        }
        V_FRACT_F16 | V_FRACT_F32 | V_FRACT_F64 => row(each_lane!(floats, fraction)),
        V_FREXP_MANT_F16 | V_FREXP_MANT_F32 | V_FREXP_MANT_F64 => row(each_lane!(unary, |a| frexp(a).fraction)),
        V_FREXP_EXP_I16_F16 | V_FREXP_EXP_I32_F32 | V_FREXP_EXP_I32_F64 => {
            row(each_lane!(bits, |a, _, _| frexp(f64::from_bits(a)).exponent as u64))
        }
        V_LDEXP_F16 | V_LDEXP_F32 | V_LDEXP_F64 => row(ldexp).source(1, Type::Signed(signature.source.bits().min(32))),
        V_TRIG_PREOP_F64 => {
            row(each_lane!(bits, |a, b, _| trig_preop(f64::from_bits(a), b).to_bits())).source(1, Type::U32)
        }
        V_DIV_SCALE_F32 | V_DIV_SCALE_F64 => row(scale_for_division),
        V_DIV_FMAS_F32 | V_DIV_FMAS_F64 => row(each_lane!(raw, fma_for_division)).denormals(Denormals::InputsKept),
        V_DIV_FIXUP_F16 | V_DIV_FIXUP_F32 | V_DIV_FIXUP_F64 | V_DIV_FIXUP_LEGACY_F16 => {
            row(each_lane!(floats, div_fixup))
        }
        V_CUBEID_F32 => row(each_lane!(floats, |_, x, y, z| cube(x, y, z).id)),
        V_CUBESC_F32 => row(each_lane!(floats, |_, x, y, z| cube(x, y, z).s)),
        V_CUBETC_F32 => row(each_lane!(floats, |_, x, y, z| cube(x, y, z).t)),
        V_CUBEMA_F32 => row(each_lane!(ternary, |_, x, y, z| cube(x, y, z).major_axis)),
        _ => return None,
    })
}

/// The hardware approximates these by tables that are not public; the simulator rounds the true value.
pub(super) fn transcendental(signature: Signature) -> Option<VectorFunction> {
    let compute: fn(&mut Lanes) = match signature.operation {
        V_RCP_F16 | V_RCP_F32 | V_RCP_F64 | V_RCP_IFLAG_F32 | V_S_RCP_F16 | V_S_RCP_F32 => {
            each_lane!(unary, f64::recip)
        }
        V_RSQ_F16 | V_RSQ_F32 | V_RSQ_F64 | V_S_RSQ_F16 | V_S_RSQ_F32 => each_lane!(unary, |a| a.sqrt().recip()),
        V_SQRT_F16 | V_SQRT_F32 | V_SQRT_F64 | V_S_SQRT_F16 | V_S_SQRT_F32 => each_lane!(unary, f64::sqrt),
        V_EXP_F16 | V_EXP_F32 | V_EXP_LEGACY_F32 | V_S_EXP_F16 | V_S_EXP_F32 => each_lane!(unary, f64::exp2),
        V_LOG_F16 | V_LOG_F32 | V_LOG_LEGACY_F32 | V_S_LOG_F16 | V_S_LOG_F32 => each_lane!(unary, f64::log2),
        V_SIN_F16 | V_SIN_F32 => each_lane!(unary, |turns| sine(turns, 0)),
        V_COS_F16 | V_COS_F32 => each_lane!(unary, |turns| sine(turns, 1)),
        _ => return None,
    };
    let flushes = signature.source == Type::F32 && !matches!(signature.operation, V_SIN_F32 | V_COS_F32);
    let denormals = if flushes { Denormals::Flushed } else { Denormals::ByMode };
    let function = VectorFunction::new(signature.result, signature.source, compute);
    Some(VectorFunction { transcendental: true, denormals, ..function })
}

/// The product by the rules of DX9, where zero times anything is zero.
fn legacy_product(a: f64, b: f64) -> f64 {
    if a == 0.0 || b == 0.0 { 0.0 } else { a * b }
}

fn legacy_multiply_add(arithmetic: Arithmetic, a: f64, b: f64, c: f64) -> f64 {
    arithmetic.add(arithmetic.round_and_flush(legacy_product(a, b)), c)
}

fn legacy_fma(arithmetic: Arithmetic, a: f64, b: f64, c: f64) -> f64 {
    if a == 0.0 || b == 0.0 { arithmetic.fma(0.0, 0.0, c) } else { arithmetic.fma(a, b, c) }
}

/// A mixed multiply-add rounds to single precision first, whatever its result is.
fn mixed_fma(arithmetic: Arithmetic, a: f64, b: f64, c: f64) -> f64 {
    Format::F32.widen(Format::F32.narrow(arithmetic.fma(a, b, c), arithmetic.rounding))
}

/// `v_mullit_f32`, the multiplication for lighting.
fn lit_product(_: Arithmetic, a: f64, b: f64, c: f64) -> f64 {
    let lowest = f32::MIN.into();
    if b > lowest && c > 0.0 { legacy_product(a, b) } else { lowest }
}

fn ldexp(lanes: &mut Lanes) {
    lanes.raw(|arithmetic, [value, exponent, ..]| {
        let value = f64::from_bits(value);
        propagate_nan(arithmetic.ldexp(value, exponent as i32), &[value]).to_bits()
    });
}

fn unfused_multiply_add(arithmetic: Arithmetic, a: f64, b: f64, c: f64) -> f64 {
    let product = arithmetic.round_and_flush(a * b);
    arithmetic.add(product, c)
}

fn fraction(arithmetic: Arithmetic, value: f64, _: f64, _: f64) -> f64 {
    propagate_nan(fract(arithmetic, value), &[value])
}

fn scale_for_division(lanes: &mut Lanes) {
    let arithmetic = lanes.arithmetic;
    lanes.flagged(|value, denominator, numerator| {
        let [value, denominator, numerator] = [value, denominator, numerator].map(f64::from_bits);
        let (scaled, scale_back) = div_scale(arithmetic, value, denominator, numerator);
        (scaled.to_bits(), scale_back)
    });
}

fn fma_for_division(arithmetic: Arithmetic, [a, b, c, scale_back]: [u64; 4]) -> u64 {
    let [a, b, c] = [a, b, c].map(f64::from_bits);
    let result = div_fmas(arithmetic, a, b, c, scale_back != 0);
    propagate_nan(result, &[a, b, c]).to_bits()
}
