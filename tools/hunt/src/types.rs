//! The types of a program's values. An element's value is its bits, in the low end of a `u128`.

use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Scalar {
    Int(u32),
    Half,
    BFloat,
    Float,
    Double,
}

impl Scalar {
    pub const FLOATS: [Scalar; 4] = [Scalar::Half, Scalar::BFloat, Scalar::Float, Scalar::Double];

    pub fn bits(self) -> u32 {
        match self {
            Scalar::Int(bits) => bits,
            Scalar::Half | Scalar::BFloat => 16,
            Scalar::Float => 32,
            Scalar::Double => 64,
        }
    }

    pub fn bytes(self) -> usize {
        self.bits().div_ceil(8) as usize
    }

    pub fn is_float(self) -> bool {
        !matches!(self, Scalar::Int(_))
    }

    pub fn mask(self) -> u128 {
        u128::MAX >> (u128::BITS - self.bits())
    }

    pub fn sign_bit(self) -> u128 {
        1 << (self.bits() - 1)
    }

    /// The value with its sign extended.
    pub fn signed(self, value: u128) -> i128 {
        let unused = u128::BITS - self.bits();
        (value << unused).cast_signed() >> unused
    }

    /// Appends a value as it is in memory.
    pub fn append(self, value: u128, bytes: &mut Vec<u8>) {
        bytes.extend(&value.to_le_bytes()[..self.bytes()]);
    }

    /// What stands for this type in memory: an integer is widened to whole bytes.
    pub fn stored(self) -> Scalar {
        if self.is_float() { self } else { Scalar::Int(self.bits().next_multiple_of(8)) }
    }

    /// The vector of `len` such elements, or the scalar if `len` is one.
    pub const fn times(self, len: usize) -> Type {
        Type { element: self, len }
    }
}

/// The element whose bytes these are.
pub(crate) fn read_element(bytes: &[u8]) -> u128 {
    bytes.iter().rev().fold(0, |value, &byte| (value << u8::BITS) | u128::from(byte))
}

/// Fills `bytes` with the low end of an element.
pub(crate) fn write_element(bytes: &mut [u8], value: u128) {
    bytes.copy_from_slice(&value.to_le_bytes()[..bytes.len()]);
}

/// A vector, or a scalar if it has one element.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Type {
    pub element: Scalar,
    pub len: usize,
}

impl Type {
    pub const BOOL: Type = Scalar::Int(1).times(1);
    pub const I8: Type = Scalar::Int(8).times(1);
    pub const I32: Type = Scalar::Int(32).times(1);
    pub const I64: Type = Scalar::Int(64).times(1);

    pub fn bits(self) -> u32 {
        self.element.bits() * self.len as u32
    }

    /// The size in memory.
    pub fn bytes(self) -> usize {
        self.element.bytes() * self.len
    }

    pub fn is_float(self) -> bool {
        self.element.is_float()
    }

    pub fn scalar(self) -> Type {
        self.element.times(1)
    }

    /// The type with as many elements of another kind.
    pub fn of(self, element: Scalar) -> Type {
        element.times(self.len)
    }

    pub fn bools(self) -> Type {
        self.of(Scalar::Int(1))
    }

    pub fn stored(self) -> Type {
        self.of(self.element.stored())
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if self.len > 1 {
            return write!(f, "<{} x {}>", self.len, self.scalar());
        }
        match self.element {
            Scalar::Int(bits) => write!(f, "i{bits}"),
            Scalar::Half => f.write_str("half"),
            Scalar::BFloat => f.write_str("bfloat"),
            Scalar::Float => f.write_str("float"),
            Scalar::Double => f.write_str("double"),
        }
    }
}
