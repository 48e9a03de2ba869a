//! The lists of roles that several rows share. Each says where the arguments go, in their order.

use comber_amdgpu_mc::OperandName::*;
use comber_amdgpu_mc::imm::mods;

use crate::intrinsics::row::Role::{self, Operand, Scaled, TwoBits};

// The constants that say which part of a register to read or to write.
pub const SOURCE_HALF: Role = Scaled(Src0Mods, mods::OP_SEL_0);
const RESULT_HALF: Role = Scaled(Src0Mods, mods::DST_OP_SEL);
const SOURCE_BYTE: Role = TwoBits(&[(Src0Mods, mods::OP_SEL_0), (Src1Mods, mods::OP_SEL_0)]);
const RESULT_BYTE: Role = TwoBits(&[(Src2Mods, mods::OP_SEL_0), (Src0Mods, mods::DST_OP_SEL)]);

pub const SOURCES_AND_CLAMP: &[Role] = &[Operand(Src0), Operand(Src1), Operand(Src2), Scaled(Clamp, 1)];
/// Before each factor, a constant says whether it is signed.
pub const MIXED_SIGNS: &[Role] = &[
    Scaled(Src0Mods, mods::NEG),
    Operand(Src0),
    Scaled(Src1Mods, mods::NEG),
    Operand(Src1),
    Operand(Src2),
    Scaled(Clamp, 1),
];
/// A constant says which half of each word the accumulator is in.
pub const HALF_ACCUMULATOR: &[Role] = &[Operand(Src0), Operand(Src1), Operand(Src2), Scaled(Src2Mods, mods::OP_SEL_0)];
/// The old value, the source, two words of lane numbers, and whether to fetch inactive lanes and to bound the control.
pub const LANE_PERMUTE: &[Role] = &[
    Operand(DstIn),
    Operand(Src0),
    Operand(Src1),
    Operand(Src2),
    Scaled(Src0Mods, mods::OP_SEL_0),
    Scaled(Src1Mods, mods::OP_SEL_0),
];
pub const SELECTED_FIELD: &[Role] = &[Operand(Src0), Scaled(Src0Sel, 1)];
pub const INTO_HALF: &[Role] = &[Operand(Src0), Operand(Src1), Operand(DstIn), RESULT_HALF];
pub const INTO_BYTE: &[Role] = &[Operand(Src0), Operand(Src1), Operand(Src2), RESULT_BYTE];
pub const SOURCES_AND_VCC: &[Role] = &[Operand(Src0), Operand(Src1), Operand(Src2), Role::Vcc];
pub const TRUTH_TABLE: &[Role] = &[Operand(Src0), Operand(Src1), Operand(Src2), Scaled(Bitop3, 1)];

// The conversions with a scale. One that writes a part of its result takes the old value first.
pub const FROM_BYTE: &[Role] = &[Operand(Src0), Operand(Src1), SOURCE_BYTE];
pub const FROM_HALF: &[Role] = &[Operand(Src0), Operand(Src1), SOURCE_HALF];
pub const BYTE_TO_HALF: &[Role] = &[Operand(DstIn), Operand(Src0), Operand(Src1), SOURCE_BYTE, RESULT_HALF];
pub const TWO_TO_HALF: &[Role] = &[Operand(DstIn), Operand(Src0), Operand(Src1), RESULT_HALF];
pub const THREE_TO_HALF: &[Role] = &[Operand(DstIn), Operand(Src0), Operand(Src1), Operand(Src2), RESULT_HALF];
pub const TWO_TO_BYTE: &[Role] = &[Operand(Src2), Operand(Src0), Operand(Src1), RESULT_BYTE];
pub const THREE_TO_BYTE: &[Role] = &[Operand(DstIn), Operand(Src0), Operand(Src1), Operand(Src2), RESULT_BYTE];
