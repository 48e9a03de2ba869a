//! What instructions compute, apart from where their operands are.
//!
//! The tables here go by [`Operation`](comber_amdgpu_mc::Operation), which is the same for all forms of an instruction.
//! They state each operation's types themselves, and owe nothing to those of the table that the compiler uses. An
//! operation that they do not list is an unknown instruction. Each is looked up once, when it first runs.

/// Declares a function that looks an operation up in a table. Each row is a value, then the operations that have it.
macro_rules! by_operation {
    ($(#[$meta:meta])* $visibility:vis fn $name:ident -> $type:ty; $($value:expr => $($operation:ident)+;)*) => {
        $(#[$meta])*
        $visibility fn $name(operation: comber_amdgpu_mc::Operation) -> Option<$type> {
            match operation {
                $($(comber_amdgpu_mc::Operation::$operation)|+ => Some($value),)*
                _ => None,
            }
        }
    };
}

pub(crate) mod access;
pub(crate) mod arithmetic;
pub(crate) mod atomic;
pub(crate) mod compare;
pub(crate) mod float;
pub(crate) mod lanes;
pub(crate) mod product;
pub(crate) mod scalar;
pub(crate) mod scaled;
pub(crate) mod signature;
mod special;
pub(crate) mod vector;

use float::Format;

/// The type of an operand. Untyped bits count as unsigned.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Type {
    Unsigned(u32),
    Signed(u32),
    Float(Format),
}

impl Type {
    pub const U4: Type = Type::Unsigned(4);
    pub const U8: Type = Type::Unsigned(8);
    pub const U16: Type = Type::Unsigned(16);
    pub const U24: Type = Type::Unsigned(24);
    pub const U32: Type = Type::Unsigned(32);
    pub const U64: Type = Type::Unsigned(64);
    pub const U96: Type = Type::Unsigned(96);
    pub const U128: Type = Type::Unsigned(128);
    pub const I4: Type = Type::Signed(4);
    pub const I8: Type = Type::Signed(8);
    pub const I16: Type = Type::Signed(16);
    pub const I24: Type = Type::Signed(24);
    pub const I32: Type = Type::Signed(32);
    pub const I64: Type = Type::Signed(64);
    pub const FP4: Type = Type::Float(Format::Fp4);
    pub const FP6: Type = Type::Float(Format::Fp6);
    pub const BF6: Type = Type::Float(Format::Bf6);
    /// The tables name OCP's 8-bit formats. Lowering puts others in their place where a processor has those.
    pub const FP8: Type = Type::Float(Format::Fp8);
    pub const BF8: Type = Type::Float(Format::Bf8);
    pub const F16: Type = Type::Float(Format::F16);
    pub const BF16: Type = Type::Float(Format::Bf16);
    pub const F32: Type = Type::Float(Format::F32);
    pub const F64: Type = Type::Float(Format::F64);
    /// One bit per lane, in scalar registers.
    pub const MASK: Type = Type::Unsigned(1);

    pub fn bits(self) -> u32 {
        match self {
            Type::Unsigned(bits) | Type::Signed(bits) => bits,
            Type::Float(format) => format.bits(),
        }
    }

    pub fn bytes(self) -> u32 {
        self.bits() / 8
    }

    pub fn format(self) -> Option<Format> {
        if let Type::Float(format) = self { Some(format) } else { None }
    }

    pub fn is_signed(self) -> bool {
        matches!(self, Type::Signed(_))
    }
}

/// The low `bits` bits.
pub(crate) fn low_mask(bits: u32) -> u64 {
    u64::MAX.unbounded_shr(64 - bits.min(64))
}

/// Reads the low `bits` bits as a signed number; no bits make zero.
pub(crate) fn sign_extend(value: u64, bits: u32) -> i64 {
    if bits == 0 {
        return 0;
    }
    let unused = 64 - bits.min(64);
    ((value << unused) as i64) >> unused
}

/// Whether a mask has the bit of a lane.
#[inline]
pub(crate) fn has_bit(mask: u64, lane: usize) -> bool {
    (mask >> lane) & 1 != 0
}

/// Reads up to 32 bits from bit `at` of consecutive dwords.
pub(crate) fn get_bits(dwords: &[u32], at: u32, bits: u32) -> u64 {
    let first = at as usize / 32;
    let next = dwords.get(first + 1).copied().unwrap_or(0);
    ((u64::from(next) << 32 | u64::from(dwords[first])) >> (at % 32)) & low_mask(bits)
}

/// Replaces up to 32 bits from bit `at` of consecutive dwords.
pub(crate) fn set_bits(dwords: &mut [u32], at: u32, bits: u32, value: u64) {
    let mask = low_mask(bits) << (at % 32);
    let shifted = (value << (at % 32)) & mask;
    for (dword, shift) in dwords[at as usize / 32..].iter_mut().zip([0, 32]) {
        *dword = (*dword & !((mask >> shift) as u32)) | (shifted >> shift) as u32;
    }
}

/// One step of the shift register of `v_prng_b32`.
pub(crate) fn next_random(seed: u32) -> u32 {
    const FEEDBACK: u32 = 197;
    if (seed as i32) < 0 { (seed << 1) ^ FEEDBACK } else { seed << 1 }
}

/// A sum of 32-bit values, and whether it carries or borrows.
fn carry(sum: u64) -> (u64, bool) {
    (sum, sum >> 32 != 0)
}

/// The position of the first one from the top of a `bits`-wide value, or -1.
fn leading_zeros(value: u64, bits: u32) -> u64 {
    if value == 0 { u64::MAX } else { (value.leading_zeros() + bits - 64).into() }
}

/// The position of the first one from the bottom, or -1.
fn trailing_zeros(value: u64) -> u64 {
    if value == 0 { u64::MAX } else { value.trailing_zeros().into() }
}

/// The position of the first bit from the top that differs from the sign of a sign-extended value, or -1.
fn leading_sign_bits(value: u64, bits: u32) -> u64 {
    let is_negative = (value as i64) < 0;
    leading_zeros(if is_negative { !value } else { value }, bits)
}
