//! Dot products of two packed dwords, plus an accumulator.

use comber_amdgpu_mc::Operation::*;

use super::{Denormals, VectorFunction, elements};
use crate::semantics::float::{Format, Rounding, propagate_nan};
use crate::semantics::lanes::Lanes;
use crate::semantics::signature::Signature;
use crate::semantics::{Type, low_mask};

/// `signed` says how to read the integers of each dword.
pub(crate) fn dot_product(signature: Signature, signed: [bool; 2]) -> Option<VectorFunction> {
    let Signature { operation, result, source } = signature;
    let second_is_bf8 = matches!(operation, V_DOT4_F32_BF8_BF8 | V_DOT4_F32_FP8_BF8);
    let compute: fn(&mut Lanes) = match source {
        Type::F16 => |lanes| floats(lanes, Format::F16, Format::F16),
        Type::BF16 => |lanes| floats(lanes, Format::Bf16, Format::Bf16),
        Type::FP8 if second_is_bf8 => |lanes| floats(lanes, Format::Fp8, Format::Bf8),
        Type::FP8 => |lanes| floats(lanes, Format::Fp8, Format::Fp8),
        Type::BF8 if second_is_bf8 => |lanes| floats(lanes, Format::Bf8, Format::Bf8),
        Type::BF8 => |lanes| floats(lanes, Format::Bf8, Format::Fp8),
        Type::U4 | Type::I4 => by_sign::<4>(signed),
        Type::U8 | Type::I8 => by_sign::<8>(signed),
        Type::U16 | Type::I16 => by_sign::<16>(signed),
        _ => return None,
    };
    let function = VectorFunction::new(result, Type::U32, compute).source(2, result);
    let denormals = if result == Type::F16 { Denormals::ByMode } else { Denormals::Flushed };
    Some(function.denormals(denormals).rounding(Rounding::Nearest))
}

fn by_sign<const BITS: u32>(signed: [bool; 2]) -> fn(&mut Lanes) {
    match signed {
        [false, false] => |lanes| integers(lanes, Type::Unsigned(BITS), Type::Unsigned(BITS)),
        [false, true] => |lanes| integers(lanes, Type::Unsigned(BITS), Type::Signed(BITS)),
        [true, false] => |lanes| integers(lanes, Type::Signed(BITS), Type::Unsigned(BITS)),
        [true, true] => |lanes| integers(lanes, Type::Signed(BITS), Type::Signed(BITS)),
    }
}

#[inline]
fn integers(lanes: &mut Lanes, left: Type, right: Type) {
    lanes.exact(|a, b, accumulator| {
        let pairs = elements(a as u64, left).zip(elements(b as u64, right));
        accumulator + pairs.map(|(a, b)| a * b).sum::<i64>()
    });
}

fn floats(lanes: &mut Lanes, left: Format, right: Format) {
    let bits = left.bits();
    lanes.bits(|a, b, accumulator| {
        let product = |shift| left.widen((a >> shift) & low_mask(bits)) * right.widen((b >> shift) & low_mask(bits));
        let products = (0..32).step_by(bits as usize).fold(-0.0, |sum, shift| sum + product(shift));
        propagate_nan(products + f64::from_bits(accumulator), &[]).to_bits()
    });
}
