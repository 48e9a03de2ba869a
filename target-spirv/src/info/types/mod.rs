//! SPIR-V's types among MIR's, and the register class of each.
//!
//! A pointer with a pointee, and the block of a buffer, are opaque types of the module's table, so they print and read
//! back like any other. A plain pointer stands for a pointer to bytes.

mod class;
mod legality;
mod opaque;

use comber_mir::{Composite, Type, TypeTable};

pub(crate) use self::class::Class;
pub(crate) use self::legality::{Action, Types};
pub(crate) use self::opaque::{Opaque, PADDING, block_of, event, holds_handle, image_of, is_handle, opaque, pointee};

/// The bits of the integer that every module has, and that needs no capability.
pub(crate) const WORD_BITS: u32 = 32;
/// The bytes of a word.
pub(crate) const WORD_BYTES: u32 = WORD_BITS / 8;
/// The bytes of SPIR-V's widest integer.
pub(crate) const WIDEST_INT_BYTES: u32 = 8;
/// A row of a constant buffer.
pub(crate) const ROW: Type = Type::I32.vector(4);

/// Whether a type is a boolean or a vector of those.
#[inline]
pub(crate) fn is_bool(ty: Type) -> bool {
    ty.element() == Type::I1
}

/// Whether a type is an integer, a float or a vector of those.
pub(crate) fn is_number(ty: Type) -> bool {
    ty.is_int() || ty.is_float()
}

/// Whether SPIR-V has an integer type of this width.
#[inline]
pub(crate) fn is_int_width(bits: u32) -> bool {
    matches!(bits, 8 | 16 | 32 | 64)
}

/// The integer type of this many bytes.
pub(crate) fn int_of_size(bytes: u32) -> Type {
    Type::int(8 * bytes)
}

/// The integer type, or the vector of those, that has the shape and the widths of `ty`.
pub(crate) fn as_int(ty: Type) -> Type {
    ty.with_element(Type::int(ty.element_bits()))
}

/// A vector of `count` elements, or the element itself if `count` is one.
pub(crate) fn vector_or_scalar(element: Type, count: u32) -> Type {
    if count == 1 { element } else { element.vector(count as u16) }
}

/// The integer that holds one of an odd width, or a boolean that is computed with.
pub(crate) fn container(ty: Type) -> Type {
    let bits = ty.element_bits().next_power_of_two().max(WORD_BITS);
    ty.with_element(Type::int(bits))
}

/// The type for a constant index or length. SPIR-V takes such a number as signed.
pub(crate) fn index_type(number: u64) -> Type {
    if number <= i32::MAX as u64 { Type::I32 } else { Type::I64 }
}

/// The stored bits of the significand of a float that has this width.
pub(crate) fn fraction_bits(width: u32) -> u32 {
    let precision = match width {
        16 => half::f16::MANTISSA_DIGITS,
        32 => f32::MANTISSA_DIGITS,
        _ => f64::MANTISSA_DIGITS,
    };
    precision - 1
}

/// The number that these bytes spell, lowest first.
pub(crate) fn little_endian(bytes: &[u8]) -> u128 {
    bytes.iter().rev().fold(0, |bits, &byte| (bits << 8) | u128::from(byte))
}

/// An array of enough `element`s for `size` bytes, or the element itself if one will do.
pub(crate) fn array_of(table: &mut TypeTable, element: Type, size: u64) -> Type {
    match size.div_ceil(table.size_of(element)) {
        0 | 1 => element,
        len => table.intern(Composite::Array { element, len }),
    }
}

/// Names a type in an error message.
pub(crate) fn describe(table: &TypeTable, ty: Type) -> String {
    if !ty.is_vector()
        && let Some((_, space)) = pointee(table, ty)
    {
        return format!("ptr addrspace({space})");
    }
    match table.composite(ty) {
        Some(Composite::Opaque { name, .. }) => name.to_string(),
        Some(Composite::Struct { .. }) => "struct".to_owned(),
        Some(Composite::Array { .. }) => "array".to_owned(),
        None => ty.to_string(),
    }
}
