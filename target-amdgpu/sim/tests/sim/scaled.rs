//! gfx950's conversions with a scale, with results worked out from CDNA4 7.3 and 12.11.

use crate::alu::{GFX950, single, vector};
use crate::harness::{Gpu, Program};

#[test]
fn widening_multiplies_by_the_exponent_of_the_scale() {
    let convert = |code: &str, source, expected| {
        vector(GFX950, &format!("v_cvt_scalef32_{code}"), &[source, single(-7.0)], expected);
    };
    convert("f32_fp8 v8, v2, v4 op_sel:[0,1,0]", 0x38_0000, single(4.0));
    convert("f16_bf8 v8, v2, v4 op_sel:[1,0,1]", 0x3c00, 0x4400_beef);
    convert("pk_bf16_fp8 v8, v2, v4 op_sel:[1,0,0]", 0xb838_0000, 0xc080_4080);
    convert("pk_f32_fp4 v[8:9], v2, v4 op_sel:[1,1,0]", 0xf100_0000, single(-24.0) << 32 | single(2.0));
}

#[test]
fn narrowing_divides_and_keeps_the_rest_of_the_register() {
    let convert = |code: &str, first, second, expected| {
        vector(GFX950, &format!("v_cvt_scalef32_{code}"), &[first, second, single(4.0)], expected);
    };
    convert("pk_fp8_f32 v8, v2, -v4, v6 op_sel:[0,0,0,1]", single(4.0), single(8.0), 0xc038_beef);
    convert("pk_bf8_f16 v8, v2, v6", 0x4800_4400, 0, 0xdead_403c);
    // Four bits saturate, and 2.5 is a tie.
    convert("pk_fp4_f32 v8, v2, v4, v6 op_sel:[0,0,1,0]", single(10.0), single(-1e9), 0xdead_f4ef);
    convert("pk_fp4_bf16 v8, v2, v6 op_sel:[0,0,0,1]", 0x4100_4080, 0, 0xde42_beef);
    convert("sr_fp8_f32 v8, v2, v4, v6 op_sel:[0,0,1,1]", single(4.25), 0x7fff_ffff, 0x38ad_beef);
    convert("sr_fp8_f32 v8, v2, v4, v6 op_sel:[0,0,1,1]", single(4.25), 0x8000_0000, 0x39ad_beef);
    // The second value gets the next random number, whose top bit is clear.
    convert("sr_pk_fp4_f16 v8, v2, v4, v6", 0x4500_4500, 0x8000_0000, 0xdead_be23);
}

/// The 32 items of six bits in the first lane of `v[2:7]`, after the code.
fn six_bit_items(code: &str) -> Vec<u32> {
    let dwords = Program::new(Gpu::Gfx950, code).registers::<6>(2).map(|lanes| lanes[0]);
    let bit = |at: usize| (dwords[at / 32] >> (at % 32)) & 1;
    (0..32).map(|item| (0..6).map(|place| bit(6 * item + place) << place).sum()).collect()
}

#[test]
fn six_bit_items_run_across_registers() {
    // The encodings from 0 to 15 of E2M3 are eighths.
    let quarters: String =
        (0..16).map(|item| format!("v_mov_b32 v{}, {:#x};", 8 + item, single(item as f32 / 4.0))).collect();
    let negated: String = (8..24).map(|number| format!("v_sub_f32 v{}, -1.0, 1.0;", number + 16)).collect();
    let pack = format!("{quarters} {negated} v_cvt_scalef32_2xpk16_fp6_f32 v[2:7], v[8:23], v[24:39], 2.0");
    let interleaved: Vec<u32> = (0..16).flat_map(|item| [item, 0b10_1000]).collect();
    assert_eq!(six_bit_items(&pack), interleaved);
    let through_halves =
        "v_cvt_scalef32_pk32_f16_fp6 v[8:23], v[2:7], 4.0; v_cvt_scalef32_pk32_fp6_f16 v[2:7], v[8:23], 4.0";
    assert_eq!(six_bit_items(&format!("{pack}; {through_halves}")), interleaved);
    let through_singles =
        "v_cvt_scalef32_pk32_f32_fp6 v[8:39], v[2:7], 1.0; v_cvt_scalef32_sr_pk32_bf6_f32 v[2:7], v[8:39], 0, 1.0";
    // Without noise, E3M2 truncates the eighths to two bits of mantissa.
    let truncated = [0, 2, 4, 6, 8, 9, 10, 11, 12, 12, 13, 13, 14, 14, 15, 15];
    let expected: Vec<u32> = truncated.into_iter().flat_map(|item| [item, 0b10_1100]).collect();
    assert_eq!(six_bit_items(&format!("{pack}; {through_singles}")), expected);
}
