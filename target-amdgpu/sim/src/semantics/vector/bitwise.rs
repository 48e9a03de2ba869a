//! Moves, logic, shifts and bit fields.

use comber_amdgpu_mc::Operation::*;

use super::VectorFunction;
use crate::semantics::lanes::Lanes;
use crate::semantics::signature::Signature;
use crate::semantics::{
    Type, has_bit, leading_sign_bits, leading_zeros, low_mask, next_random, sign_extend, trailing_zeros,
};

pub(super) fn lookup(signature: Signature) -> Option<VectorFunction> {
    let row = |compute| VectorFunction::new(signature.result, signature.source, compute);
    let amount_type = Type::Unsigned(signature.source.bits().min(32));
    let shift = |compute| row(compute).source(0, amount_type);
    Some(match signature.operation {
        V_ACCVGPR_MOV_B32 | V_ACCVGPR_READ_B32 | V_ACCVGPR_WRITE_B32 | V_MOVRELD_B32 | V_MOVRELSD_2_B32
        | V_MOVRELSD_B32 | V_MOVRELS_B32 | V_MOV_B16 | V_MOV_B32 | V_MOV_B64 | V_PK_MOV_B32 => {
            VectorFunction::copy(signature.source)
        }
        V_CNDMASK_B16 | V_CNDMASK_B32 => {
            row(each_lane!(bits, |a, b, mask| if mask != 0 { b } else { a })).source(2, Type::MASK)
        }
        V_NOT_B16 | V_NOT_B32 => row(each_lane!(bits, |a, _, _| !a)),
        V_AND_B16 | V_AND_B32 => row(each_lane!(bits, |a, b, _| a & b)),
        V_OR_B16 | V_OR_B32 => row(each_lane!(bits, |a, b, _| a | b)),
        V_XOR_B16 | V_XOR_B32 => row(each_lane!(bits, |a, b, _| a ^ b)),
        V_XNOR_B32 => row(each_lane!(bits, |a, b, _| !(a ^ b))),
        V_OR3_B32 => row(each_lane!(bits, |a, b, c| a | b | c)),
        V_XOR3_B32 => row(each_lane!(bits, |a, b, c| a ^ b ^ c)),
        V_AND_OR_B32 => row(each_lane!(bits, |a, b, c| (a & b) | c)),
        V_BITOP3_B16 | V_BITOP3_B32 => row(each_lane!(raw, |_, sources| by_truth_table(sources))),
        V_PRNG_B32 => row(each_lane!(bits, |a, _, _| next_random(a as u32).into())),
        V_ASHR_PK_I8_I32 => row(shift_and_pack::<-128, 127>),
        V_ASHR_PK_U8_I32 => row(shift_and_pack::<0, 255>),
        V_XAD_U32 => row(each_lane!(bits, |a, b, c| (a ^ b) + c)),
        V_LSHLREV_B16 | V_PK_LSHLREV_B16 => shift(shift_left::<16>),
        V_LSHLREV_B32 => shift(shift_left::<32>),
        V_LSHLREV_B64 => shift(shift_left::<64>),
        V_LSHRREV_B16 | V_PK_LSHRREV_B16 => shift(shift_right::<16>),
        V_LSHRREV_B32 => shift(shift_right::<32>),
        V_LSHRREV_B64 => shift(shift_right::<64>),
        V_ASHRREV_I16 | V_PK_ASHRREV_I16 => shift(shift_right_signed::<16>),
        V_ASHRREV_I32 => shift(shift_right_signed::<32>),
        V_ASHRREV_I64 => shift(shift_right_signed::<64>),
        V_LSHL_ADD_U64 => row(each_lane!(bits, wide_shift_and_add)).source(1, Type::U32),
        V_LSHL_ADD_U32 => row(each_lane!(bits, |a, b, c| (a << (b % 32)) + c)),
        V_ADD_LSHL_U32 => row(each_lane!(bits, |a, b, c| (a + b) << (c % 32))),
        V_LSHL_OR_B32 => row(each_lane!(bits, |a, b, c| (a << (b % 32)) | c)),
        V_BFE_I32 => row(each_lane!(bits, signed_field)),
        V_BFE_U32 => row(each_lane!(bits, unsigned_field)),
        V_BFI_B32 => row(each_lane!(bits, |mask, a, b| (mask & a) | (!mask & b))),
        V_BFM_B32 => row(each_lane!(bits, field_mask)),
        V_BFREV_B32 => row(each_lane!(bits, |a, _, _| a.reverse_bits() >> 32)),
        V_ALIGNBIT_B32 => row(each_lane!(bits, funnel_shift)).source(2, Type::U16),
        V_ALIGNBYTE_B32 => row(each_lane!(bits, |a, b, bytes| funnel_shift(a, b, 8 * bytes))).source(2, Type::U16),
        V_PERM_B32 => row(each_lane!(bits, permute)),
        V_BCNT_U32_B32 => row(each_lane!(bits, |a, b, _| u64::from(a.count_ones()) + b)),
        // The third source is the lane's number.
        V_MBCNT_LO_U32_B32 => row(each_lane!(bits, |a, b, lane| count_below(a, lane) + b)),
        V_MBCNT_HI_U32_B32 => row(each_lane!(bits, |a, b, lane| count_below(a << 32, lane) + b)),
        V_FFBH_I32 => row(each_lane!(bits, |a, _, _| leading_sign_bits(a, 32))),
        V_FFBH_U32 => row(each_lane!(bits, |a, _, _| leading_zeros(a, 32))),
        V_FFBL_B32 => row(each_lane!(bits, |a, _, _| trailing_zeros(a))),
        _ => return None,
    })
}

/// Each three bits of the sources, with `a`'s the highest, make the position of a bit of the table.
fn by_truth_table([a, b, c, table]: [u64; 4]) -> u64 {
    let mut result = 0;
    for entry in (0..8).filter(|&entry| has_bit(table, entry)) {
        let matches = |source: u64, bit| if has_bit(entry as u64, bit) { source } else { !source };
        result |= matches(a, 2) & matches(b, 1) & matches(c, 0);
    }
    result
}

/// Shifts two signed sources to the right, and saturates each to a byte.
fn shift_and_pack<const LOWEST: i64, const HIGHEST: i64>(lanes: &mut Lanes) {
    lanes.bits(|low, high, amount| {
        let byte = |value: u64| (value as i64 >> (amount % 32)).clamp(LOWEST, HIGHEST) as u64 & 0xff;
        byte(low) | (byte(high) << 8)
    });
}

fn permute(high: u64, low: u64, selectors: u64) -> u64 {
    let bytes = (high << 32) | low;
    let mut result = 0;
    for shift in [0, 8, 16, 24] {
        result |= permuted_byte(bytes, (selectors >> shift) & 0xff) << shift;
    }
    result
}

/// One byte of `v_perm_b32`: a byte of `bytes`, the sign of one of its words, or a constant.
fn permuted_byte(bytes: u64, selector: u64) -> u64 {
    match selector {
        0..8 => (bytes >> (8 * selector)) & 0xff,
        8..12 => {
            let word = (bytes >> (16 * (selector - 8))) as i16;
            if word < 0 { 0xff } else { 0 }
        }
        12 => 0,
        _ => 0xff,
    }
}

fn shift_left<const BITS: u64>(lanes: &mut Lanes) {
    lanes.bits(|amount, value, _| value << (amount % BITS));
}

fn shift_right<const BITS: u64>(lanes: &mut Lanes) {
    lanes.bits(|amount, value, _| value >> (amount % BITS));
}

fn shift_right_signed<const BITS: u64>(lanes: &mut Lanes) {
    lanes.bits(|amount, value, _| (value as i64 >> (amount % BITS)) as u64);
}

fn signed_field(value: u64, offset: u64, width: u64) -> u64 {
    let shifted = value as i64 >> (offset % 32);
    sign_extend(shifted as u64, width as u32 % 32) as u64
}

fn unsigned_field(value: u64, offset: u64, width: u64) -> u64 {
    (value >> (offset % 32)) & low_mask(width as u32 % 32)
}

fn field_mask(width: u64, offset: u64, _: u64) -> u64 {
    low_mask(width as u32 % 32) << (offset % 32)
}

/// Shifts two dwords, side by side, to the right.
fn funnel_shift(high: u64, low: u64, amount: u64) -> u64 {
    ((high << 32) | low) >> (amount % 32)
}

/// `v_lshl_add_u64` treats a shift of more than four as none.
fn wide_shift_and_add(value: u64, amount: u64, addend: u64) -> u64 {
    let amount = amount % 8;
    let shifted = if amount > 4 { value } else { value << amount };
    shifted.wrapping_add(addend)
}

/// How many of a mask's bits are below a lane's own.
fn count_below(mask: u64, lane: u64) -> u64 {
    (mask & low_mask(lane as u32)).count_ones().into()
}
