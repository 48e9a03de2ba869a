//! Where an opcode's operands go, in its bits and in its text.

use super::OperandName;

/// Marks a [`Field`]'s bit position as absent.
pub(crate) const NO_BIT: u8 = u8::MAX;

/// How many bits a [`Field::Scattered`] has room for.
pub(crate) const SCATTERED_BITS: usize = 12;

/// The width of a [`Field::Ranged`].
pub(crate) const RANGED_WIDTH: u8 = 3;

/// Where and how an operand is stored in an instruction's bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Field {
    /// Not stored: a tied operand, or an immediate that the hardware has no bits for.
    Absent,
    /// Not stored, whatever its value.
    Ignored,
    /// A number of `width` bits, whose lowest is bit `at` of the instruction.
    Unsigned { at: u8, width: u8 },
    /// A number of `width` bits in two's complement, whose lowest is bit `at` of the instruction.
    Signed { at: u8, width: u8 },
    /// The value plus one, in two bits.
    Biased { at: u8 },
    /// A number of three bits that only the values from `low` to `high` suit.
    Ranged { at: u8, low: u8, high: u8 },
    /// A small integer, as the operand code of its inline constant.
    InlineInteger { at: u8 },
    /// The position of each of the value's low bits.
    Scattered([u8; SCATTERED_BITS]),
    /// The dword after the instruction.
    Literal,
    /// A vector register's number, and the bits that say that it is an AGPR or a high half.
    Vector { at: u8, width: u8, agpr: u8, high: u8 },
    /// An operand code: a scalar register, a constant or, in nine bits, a vector register.
    Source { at: u8, width: u8, agpr: u8, high: u8 },
    /// A scalar register's code without its `dropped` low bits.
    Aligned { at: u8, width: u8, dropped: u8 },
    /// A VGPR's number or, if the bit `scalar` is set, an operand code.
    SdwaSource { at: u8, scalar: u8 },
    /// Seven bits of a scalar register's code and a bit to enable them; all clear for VCC.
    SdwaMask { at: u8 },
    /// A VGPR's number without its low bit, which is the opposite of the first result's.
    DualResult { at: u8 },
}

/// One item of an instruction's assembly syntax, after the mnemonic.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Piece {
    /// An operand that is known by its position.
    Operand(OperandName),
    /// VCC, where the encoding implies it.
    Vcc,
    /// M0, where the opcode implies it.
    M0,
    /// `off`, in place of an absent address.
    Off,
    /// An operand that follows the others and is known by its name, such as `offset:16`.
    Named(OperandName),
    /// A word that the opcode implies.
    Word(Word),
}

/// A word of assembly that stands for a fixed bit of an opcode.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Word {
    Idxen,
    Offen,
    Lds,
    Tfe,
    Gds,
    Done,
    RowEn,
}
