//! Constant sources: the inline constants that an operand code stands for, and 32-bit literals.

use crate::schema::ValueType;

const ZERO_CODE: u32 = 128;
const LARGEST_INTEGER: i64 = 64;
const SMALLEST_INTEGER: i64 = -16;
/// The code of -1 is one more than this, that of -2 two more, and so on.
const LARGEST_INTEGER_CODE: u32 = ZERO_CODE + LARGEST_INTEGER as u32;
pub(crate) const FIRST_FLOAT_CODE: u32 = 240;

/// 0.5, -0.5, 1.0, -1.0, 2.0, -2.0, 4.0, -4.0 and 1/(2π), in the order of their codes.
const F16_CONSTANTS: [u64; 9] = [0x3800, 0xb800, 0x3c00, 0xbc00, 0x4000, 0xc000, 0x4400, 0xc400, 0x3118];
const BF16_CONSTANTS: [u64; 9] = [0x3f00, 0xbf00, 0x3f80, 0xbf80, 0x4000, 0xc000, 0x4080, 0xc080, 0x3e22];
const F32_CONSTANTS: [u64; 9] =
    [0x3f000000, 0xbf000000, 0x3f800000, 0xbf800000, 0x40000000, 0xc0000000, 0x40800000, 0xc0800000, 0x3e22f983];
const F64_CONSTANTS: [u64; 9] = [
    0x3fe0 << 48,
    0xbfe0 << 48,
    0x3ff0 << 48,
    0xbff0 << 48,
    0x4000 << 48,
    0xc000 << 48,
    0x4010 << 48,
    0xc010 << 48,
    0x3fc45f306dc9c882,
];

/// A 16-bit integer operand reads the 32-bit patterns, and a packed one gets nothing in its high element.
fn float_constants(value_type: ValueType) -> &'static [u64; 9] {
    use ValueType::*;
    match value_type {
        F16 | V2F16 => &F16_CONSTANTS,
        Bf16 | V2Bf16 => &BF16_CONSTANTS,
        I64 | F64 => &F64_CONSTANTS,
        Untyped | I16 | I32 | F32 | V2I16 | V2I32 | V2F32 => &F32_CONSTANTS,
    }
}

/// Whether `value` is a number of this many bits, signed or unsigned.
pub(crate) fn fits(value: i64, bits: u32) -> bool {
    bits >= i64::BITS || (-(1 << (bits - 1))..1 << bits).contains(&value)
}

/// The operand code that stands for `value`, if there is one. The value may be sign-extended or zero-extended.
#[inline]
pub(crate) fn inline_code(value: i64, value_type: ValueType) -> Option<u32> {
    let (integer, pattern) = match value_type {
        ValueType::I64 | ValueType::F64 => (value, value as u64),
        ValueType::I16 | ValueType::F16 | ValueType::Bf16 if fits(value, 16) => {
            (i64::from(value as i16), u64::from(value as u16))
        }
        _ if fits(value, 32) => (i64::from(value as i32), u64::from(value as u32)),
        _ => return None,
    };
    match integer {
        0..=LARGEST_INTEGER => Some(ZERO_CODE + integer as u32),
        SMALLEST_INTEGER..0 => Some(LARGEST_INTEGER_CODE + integer.unsigned_abs() as u32),
        _ => {
            let position = float_constants(value_type).iter().position(|known| *known == pattern)?;
            Some(FIRST_FLOAT_CODE + position as u32)
        }
    }
}

/// Whether an operand of this type can hold `value` without a literal.
#[inline]
pub fn is_inline_constant(value: i64, value_type: ValueType) -> bool {
    inline_code(value, value_type).is_some()
}

/// The value that an operand code stands for, if it is an inline constant.
pub(crate) fn inline_value(code: u32, value_type: ValueType) -> Option<i64> {
    let above_largest = i64::from(code) - i64::from(LARGEST_INTEGER_CODE);
    match code {
        ZERO_CODE..=LARGEST_INTEGER_CODE => Some(i64::from(code - ZERO_CODE)),
        _ if (1..=-SMALLEST_INTEGER).contains(&above_largest) => Some(-above_largest),
        _ => {
            let position = code.checked_sub(FIRST_FLOAT_CODE)?;
            float_constants(value_type).get(position as usize).map(|bits| *bits as i64)
        }
    }
}

/// The literal that gives an operand of this type the value, if one does.
///
/// A literal is the high half of an `f64`. For a 64-bit integer it is the low half, and the instruction decides
/// whether it is sign-extended, so only a value below 2³¹ means the same to all of them.
#[inline]
pub fn literal_bits(value: i64, value_type: ValueType) -> Option<u32> {
    match value_type {
        ValueType::F64 if value as u32 == 0 => Some((value >> 32) as u32),
        ValueType::F64 => None,
        ValueType::I16 | ValueType::F16 | ValueType::Bf16 if fits(value, 16) => Some(u32::from(value as u16)),
        _ if fits(value, 32) => Some(value as u32),
        _ => None,
    }
}

/// The value that the decoder gives for a literal. That of a 64-bit integer is zero-extended.
pub(crate) fn literal_value(literal: u32, value_type: ValueType) -> i64 {
    match value_type {
        ValueType::F64 => i64::from(literal) << 32,
        // llc sign-extends a 16-bit literal, and llvm-mc does not.
        _ if value_type.bits() == 16 && i16::try_from(literal as i32).is_ok() => i64::from(literal as u16),
        _ => i64::from(literal),
    }
}
