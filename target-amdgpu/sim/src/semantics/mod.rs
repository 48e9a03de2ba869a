//! What instructions compute, apart from where their operands are.
//!
//! AMD names an instruction by a stem and its types, result first: `V_CVT_F32_I32`, `V_PK_ADD_F16`, `DS_MAX_U64`. The
//! tables here have a row per stem, which serves every type, and owe nothing to the types of the instruction table
//! that the compiler uses. A name is looked up once, when its instruction first runs.

pub(crate) mod atomic;
pub(crate) mod float;
pub(crate) mod lanes;
pub(crate) mod scalar;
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
    pub const U16: Type = Type::Unsigned(16);
    pub const U32: Type = Type::Unsigned(32);
    pub const U64: Type = Type::Unsigned(64);
    pub const I32: Type = Type::Signed(32);
    pub const F16: Type = Type::Float(Format::F16);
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

    pub fn format(self) -> Option<Format> {
        if let Type::Float(format) = self { Some(format) } else { None }
    }

    pub fn is_signed(self) -> bool {
        matches!(self, Type::Signed(_))
    }

    pub fn parse(suffix: &str) -> Option<Type> {
        let format = match suffix {
            "FP8" => Format::Fp8,
            "BF8" => Format::Bf8,
            "F16" => Format::F16,
            "BF16" => Format::Bf16,
            "F32" => Format::F32,
            "F64" => Format::F64,
            _ => {
                let bits = |prefix| suffix.strip_prefix(prefix)?.parse().ok();
                let unsigned = bits("U").or_else(|| bits("B")).or_else(|| bits("IU"));
                return unsigned.map(Type::Unsigned).or_else(|| bits("I").map(Type::Signed));
            }
        };
        Some(Type::Float(format))
    }
}

/// An instruction's name without its unit's prefix, taken apart.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Name<'a> {
    pub stem: &'a str,
    pub result: Type,
    pub source: Type,
}

impl<'a> Name<'a> {
    /// A name with one type has it for result and sources alike; one with none has 32 bits.
    pub fn parse(name: &'a str) -> Self {
        let split = |name: &'a str| name.rsplit_once('_').and_then(|(stem, last)| Some((stem, Type::parse(last)?)));
        let (stem, source) = split(name).unwrap_or((name, Type::U32));
        let (stem, result) = split(stem).unwrap_or((stem, source));
        Name { stem, result, source }
    }
}

/// The low `bits` bits.
pub(crate) fn low_mask(bits: u32) -> u64 {
    u64::MAX.unbounded_shr(64 - bits.min(64))
}

/// Reads the low `bits` bits as a signed number; no bits make zero.
pub(crate) fn sign_extend(value: u64, bits: u32) -> i64 {
    if bits == 0 { 0 } else { (value << (64 - bits.min(64))) as i64 >> (64 - bits.min(64)) }
}

/// The relations under which a comparison holds.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Predicate(u8);

impl Predicate {
    const LESS: u8 = 1;
    const EQUAL: u8 = 2;
    const GREATER: u8 = 4;
    const UNORDERED: u8 = 8;

    pub fn parse(name: &str) -> Option<Self> {
        // In the order of their opcodes, which spell out the four relations.
        const NAMES: [&str; 16] =
            ["F", "LT", "EQ", "LE", "GT", "LG", "GE", "O", "U", "NGE", "NLG", "NGT", "NLE", "NEQ", "NLT", "TRU"];
        let name = match name {
            "NE" => "LG",
            "T" => "TRU",
            name => name,
        };
        NAMES.iter().position(|known| *known == name).map(|relations| Predicate(relations as u8))
    }

    #[inline]
    pub fn holds<T: PartialOrd>(self, a: T, b: T) -> bool {
        let ordered =
            (u8::from(a < b) * Self::LESS) | (u8::from(a == b) * Self::EQUAL) | (u8::from(a > b) * Self::GREATER);
        self.0 & if ordered == 0 { Self::UNORDERED } else { ordered } != 0
    }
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
    leading_zeros(if (value as i64) < 0 { !value } else { value }, bits)
}
