//! The integer instructions of the scalar ALU (CDNA3 12.1-12.4, RDNA3 16.1-16.4).

use comber_amdgpu_mc::Operation::{self, *};

use super::compare::{Predicate, predicate};
use super::{carry, leading_sign_bits, leading_zeros, low_mask, sign_extend, trailing_zeros};

/// Two sources, extended to 64 bits as their type says, with the width of the first and the state of SCC.
#[derive(Clone, Copy)]
pub(crate) struct Inputs {
    pub a: u64,
    pub b: u64,
    pub bits: u32,
    pub scc: bool,
}

impl Inputs {
    fn shift(self) -> u64 {
        self.b % u64::from(self.bits)
    }

    fn signed_a(self) -> i64 {
        self.a as i64
    }

    fn signed_b(self) -> i64 {
        self.b as i64
    }
}

/// A computation, by what it does to SCC.
#[derive(Debug, Clone, Copy)]
pub(crate) enum ScalarFunction {
    KeepsScc(fn(Inputs) -> u64),
    /// SCC says whether the result is not zero.
    TestsResult(fn(Inputs) -> u64),
    SetsScc(fn(Inputs) -> (u64, bool)),
    Compare(Predicate),
}

/// A signed sum, and whether it overflows 32 bits.
fn overflow(sum: i64) -> (u64, bool) {
    (sum as u64, i32::try_from(sum).is_err())
}

/// Makes a group of `to` ones for each group of `from` bits that is not zero.
fn regroup(value: u64, from: u32, to: u32) -> u64 {
    let mut result = 0;
    for group in 0..64 / from.max(to) {
        if (value >> (group * from)) & low_mask(from) != 0 {
            result |= low_mask(to) << (group * to);
        }
    }
    result
}

/// The width of the field that `s_bfe` extracts. The low bits of the same source give its position.
fn field_width(inputs: Inputs) -> u32 {
    ((inputs.b >> 16) & 0x7f) as u32
}

fn unsigned_field(inputs: Inputs) -> u64 {
    (inputs.a >> inputs.shift()) & low_mask(field_width(inputs))
}

fn signed_field(inputs: Inputs) -> u64 {
    let shifted = inputs.signed_a() >> inputs.shift();
    sign_extend(shifted as u64, field_width(inputs)) as u64
}

/// The smaller source, and whether that is the first.
fn minimum(inputs: Inputs) -> (u64, bool) {
    if inputs.signed_a() < inputs.signed_b() { (inputs.a, true) } else { (inputs.b, false) }
}

/// The larger source, and whether that is the first.
fn maximum(inputs: Inputs) -> (u64, bool) {
    if inputs.signed_a() >= inputs.signed_b() { (inputs.a, true) } else { (inputs.b, false) }
}

fn absolute_difference(inputs: Inputs) -> u64 {
    let difference = inputs.a.wrapping_sub(inputs.b) as i32;
    difference.unsigned_abs().into()
}

/// The bitwise operations, which the instructions that save and write EXEC share.
pub(crate) fn bitwise(operation: Operation) -> Option<fn(Inputs) -> u64> {
    Some(match operation {
        S_AND_B32 | S_AND_B64 | S_AND_SAVEEXEC_B32 | S_AND_SAVEEXEC_B64 => |src| src.a & src.b,
        S_OR_B32 | S_OR_B64 | S_OR_SAVEEXEC_B32 | S_OR_SAVEEXEC_B64 => |src| src.a | src.b,
        S_XOR_B32 | S_XOR_B64 | S_XOR_SAVEEXEC_B32 | S_XOR_SAVEEXEC_B64 => |src| src.a ^ src.b,
        S_NAND_B32 | S_NAND_B64 | S_NAND_SAVEEXEC_B32 | S_NAND_SAVEEXEC_B64 => |src| !(src.a & src.b),
        S_NOR_B32 | S_NOR_B64 | S_NOR_SAVEEXEC_B32 | S_NOR_SAVEEXEC_B64 => |src| !(src.a | src.b),
        S_XNOR_B32 | S_XNOR_B64 | S_XNOR_SAVEEXEC_B32 | S_XNOR_SAVEEXEC_B64 => |src| !(src.a ^ src.b),
        S_ANDN1_SAVEEXEC_B32 | S_ANDN1_SAVEEXEC_B64 | S_ANDN1_WREXEC_B32 | S_ANDN1_WREXEC_B64 => |src| !src.a & src.b,
        S_ANDN2_B32 | S_ANDN2_B64 | S_ANDN2_SAVEEXEC_B32 | S_ANDN2_SAVEEXEC_B64 | S_ANDN2_WREXEC_B32
        | S_ANDN2_WREXEC_B64 => |src| src.a & !src.b,
        S_ORN1_SAVEEXEC_B32 | S_ORN1_SAVEEXEC_B64 => |src| !src.a | src.b,
        S_ORN2_B32 | S_ORN2_B64 | S_ORN2_SAVEEXEC_B32 | S_ORN2_SAVEEXEC_B64 => |src| src.a | !src.b,
        _ => return None,
    })
}

/// Instructions that modify their destination take its old value as `a`.
pub(crate) fn lookup(operation: Operation) -> Option<ScalarFunction> {
    use ScalarFunction::{Compare, KeepsScc, SetsScc, TestsResult};
    if let Some(predicate) = predicate(operation) {
        return Some(Compare(predicate));
    }
    Some(match operation {
        S_MOVK_I32 | S_MOVRELD_B32 | S_MOVRELD_B64 | S_MOVRELSD_2_B32 | S_MOVRELS_B32 | S_MOVRELS_B64 | S_MOV_B32
        | S_MOV_B64 | S_SEXT_I32_I16 | S_SEXT_I32_I8 => KeepsScc(|src| src.a),
        S_CMOVK_I32 | S_CMOV_B32 | S_CMOV_B64 => KeepsScc(|src| if src.scc { src.b } else { src.a }),
        S_CSELECT_B32 | S_CSELECT_B64 => KeepsScc(|src| if src.scc { src.a } else { src.b }),
        S_ADD_U32 => SetsScc(|src| carry(src.a + src.b)),
        S_ADDC_U32 => SetsScc(|src| carry(src.a + src.b + u64::from(src.scc))),
        S_SUB_U32 => SetsScc(|src| carry(src.a.wrapping_sub(src.b))),
        S_SUBB_U32 => SetsScc(|src| carry(src.a.wrapping_sub(src.b + u64::from(src.scc)))),
        S_ADDK_I32 | S_ADD_I32 => SetsScc(|src| overflow(src.signed_a() + src.signed_b())),
        S_SUB_I32 => SetsScc(|src| overflow(src.signed_a() - src.signed_b())),
        S_LSHL1_ADD_U32 => SetsScc(|src| carry((src.a << 1) + src.b)),
        S_LSHL2_ADD_U32 => SetsScc(|src| carry((src.a << 2) + src.b)),
        S_LSHL3_ADD_U32 => SetsScc(|src| carry((src.a << 3) + src.b)),
        S_LSHL4_ADD_U32 => SetsScc(|src| carry((src.a << 4) + src.b)),
        S_MIN_I32 | S_MIN_U32 => SetsScc(minimum),
        S_MAX_I32 | S_MAX_U32 => SetsScc(maximum),
        S_ADD_U64 => KeepsScc(|src| src.a.wrapping_add(src.b)),
        S_SUB_U64 => KeepsScc(|src| src.a.wrapping_sub(src.b)),
        S_MULK_I32 | S_MUL_I32 | S_MUL_U64 => KeepsScc(|src| src.a.wrapping_mul(src.b)),
        S_MUL_HI_I32 | S_MUL_HI_U32 => KeepsScc(|src| src.a.wrapping_mul(src.b) >> 32),
        S_ABS_I32 => TestsResult(|src| src.signed_a().unsigned_abs()),
        S_ABSDIFF_I32 => TestsResult(absolute_difference),
        S_NOT_B32 | S_NOT_B64 => TestsResult(|src| !src.a),
        S_LSHL_B32 | S_LSHL_B64 => TestsResult(|src| src.a << src.shift()),
        S_LSHR_B32 | S_LSHR_B64 => TestsResult(|src| src.a >> src.shift()),
        S_ASHR_I32 | S_ASHR_I64 => TestsResult(|src| (src.signed_a() >> src.shift()) as u64),
        S_BFE_U32 | S_BFE_U64 => TestsResult(unsigned_field),
        S_BFE_I32 | S_BFE_I64 => TestsResult(signed_field),
        S_BFM_B32 | S_BFM_B64 => KeepsScc(|src| low_mask(src.a as u32 % src.bits) << src.shift()),
        S_BREV_B32 | S_BREV_B64 => KeepsScc(|src| src.a.reverse_bits() >> (64 - src.bits)),
        S_BCNT0_I32_B32 | S_BCNT0_I32_B64 => TestsResult(|src| (src.bits - src.a.count_ones()).into()),
        S_BCNT1_I32_B32 | S_BCNT1_I32_B64 => TestsResult(|src| src.a.count_ones().into()),
        S_FF0_I32_B32 | S_FF0_I32_B64 => KeepsScc(|src| trailing_zeros(!src.a & low_mask(src.bits))),
        S_FF1_I32_B32 | S_FF1_I32_B64 => KeepsScc(|src| trailing_zeros(src.a)),
        S_FLBIT_I32_B32 | S_FLBIT_I32_B64 => KeepsScc(|src| leading_zeros(src.a, src.bits)),
        S_FLBIT_I32 | S_FLBIT_I32_I64 => KeepsScc(|src| leading_sign_bits(src.a, src.bits)),
        S_BITSET0_B32 | S_BITSET0_B64 => KeepsScc(|src| src.a & !(1 << src.shift())),
        S_BITSET1_B32 | S_BITSET1_B64 => KeepsScc(|src| src.a | (1 << src.shift())),
        S_BITCMP0_B32 | S_BITCMP0_B64 => SetsScc(|src| (0, (src.a >> src.shift()) & 1 == 0)),
        S_BITCMP1_B32 | S_BITCMP1_B64 => SetsScc(|src| (0, (src.a >> src.shift()) & 1 == 1)),
        S_WQM_B32 | S_WQM_B64 => TestsResult(|src| regroup(src.a, 4, 4)),
        S_QUADMASK_B32 | S_QUADMASK_B64 => TestsResult(|src| regroup(src.a, 4, 1)),
        S_BITREPLICATE_B64_B32 => KeepsScc(|src| regroup(src.a, 1, 2)),
        S_PACK_LL_B32_B16 => KeepsScc(|src| (src.a & 0xffff) | (src.b << 16)),
        S_PACK_LH_B32_B16 => KeepsScc(|src| (src.a & 0xffff) | (src.b & 0xffff_0000)),
        S_PACK_HL_B32_B16 => KeepsScc(|src| (src.a >> 16) | (src.b << 16)),
        S_PACK_HH_B32_B16 => KeepsScc(|src| (src.a >> 16) | (src.b & 0xffff_0000)),
        _ => TestsResult(bitwise(operation)?),
    })
}
