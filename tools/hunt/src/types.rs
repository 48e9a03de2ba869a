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
        u128::MAX >> (128 - self.bits())
    }

    pub fn sign_bit(self) -> u128 {
        1 << (self.bits() - 1)
    }

    pub fn signed(self, value: u128) -> i128 {
        let unused = 128 - self.bits();
        (value << unused) as i128 >> unused
    }

    /// What stands for this type in memory: an integer is widened to whole bytes.
    pub fn stored(self) -> Scalar {
        if self.is_float() { self } else { Scalar::Int(self.bits().next_multiple_of(8)) }
    }

    pub const fn times(self, len: usize) -> Type {
        Type { element: self, len }
    }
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
        match self.element {
            _ if self.len > 1 => write!(f, "<{} x {}>", self.len, self.scalar()),
            Scalar::Int(bits) => write!(f, "i{bits}"),
            Scalar::Half => f.write_str("half"),
            Scalar::BFloat => f.write_str("bfloat"),
            Scalar::Float => f.write_str("float"),
            Scalar::Double => f.write_str("double"),
        }
    }
}
