//! The forms of matrix products.

use crate::draft::Draft;
use crate::schema::{Flags, Form, Variant};

const REGISTER_BITS: u32 = 32;

/// What the rules for an MFMA fill in of its operands, besides the accumulator's register file.
struct MfmaOperands<'t> {
    first_factor_bits: u32,
    second_factor_bits: u32,
    /// The type of an accumulator that is a constant.
    element: &'t str,
    /// The operands that follow the accumulator.
    controls: &'t str,
}

/// The profile is the accumulator's width, the factors' width and the type of an accumulator that is a constant.
pub fn mfma(base: Draft) -> Vec<Draft> {
    let row = base.row;
    let operands = MfmaOperands {
        first_factor_bits: row.number(1),
        second_factor_bits: row.number(1),
        element: &row.profile[2],
        controls: "cbsz abid blgp",
    };
    mfma_forms(base, &operands)
}

/// An MFMA whose factors each have elements of 8, 6 or 4 bits. The profile is the widths of the accumulator and of
/// the two factors.
pub fn mixed_mfma(base: Draft) -> Vec<Draft> {
    let row = base.row;
    let controls =
        if row.has("scaled") { "cbsz blgp scale0:v32 scale1:v32 scale0_sel scale1_sel" } else { "cbsz blgp" };
    let operands =
        MfmaOperands { first_factor_bits: row.number(1), second_factor_bits: row.number(2), element: "f32", controls };
    mfma_forms(base, &operands)
}

fn mfma_forms<'a>(mut base: Draft<'a>, operands: &MfmaOperands) -> Vec<Draft<'a>> {
    base.flags |= Flags::MFMA;
    base.form = Form::E64;
    base.reads("exec");
    // A result of more than four registers must not overlap its accumulator in part: it is tied, or lies apart.
    let is_wide = base.row.number(0) > 4 * REGISTER_BITS;
    if is_wide {
        let tied = base.twin("_mac", Variant::TIED);
        [mfma_in_each_file(&base, operands, "=&", ""), mfma_in_each_file(&tied, operands, "=", "@0")].concat()
    } else {
        mfma_in_each_file(&base, operands, "=", "").into()
    }
}

/// `role` goes before the result, and `tie` after the accumulator.
fn mfma_in_each_file<'a>(base: &Draft<'a>, operands: &MfmaOperands, role: &str, tie: &str) -> [Draft<'a>; 2] {
    let MfmaOperands { first_factor_bits, second_factor_bits, element, controls } = operands;
    let bits = base.row.number(0);
    let factors = format!("src0:av{first_factor_bits} src1:av{second_factor_bits}");
    let operands = |file| format!("{role}vdst:{file}{bits} {factors} src2:{file}{bits}:{element}!{tie} {controls}");
    let in_agprs = base.variant("_e64", Variant::AGPR).with(&operands("a"));
    let in_vgprs = base.variant("_vgprcd_e64", Variant::empty()).with(&operands("v"));
    [in_agprs, in_vgprs]
}

/// The profile is the widths of the accumulator, the sparse factor and the dense factor. Src2 holds the indices.
pub fn smfmac(mut base: Draft) -> Draft {
    let [bits, sparse, dense] = [0, 1, 2].map(|position| base.row.number(position));
    base.flags |= Flags::MFMA;
    base.form = Form::E64;
    base.reads("exec");
    let operands = format!("=vdst:av{bits} src0:av{sparse} src1:av{dense} src2:v32 cbsz abid dst_in:av{bits}@0");
    base.variant("_e64", Variant::empty()).with(&operands)
}

/// A WMMA whose factors are repeated in each 16 lanes.
///
/// The profile is the accumulator's width in wave32, the factors' width and the accumulator's type.
pub fn wmma(mut base: Draft) -> Vec<Draft> {
    let wave32_bits = base.row.number(0);
    let factor_bits = base.row.number(1);
    let element = &base.row.profile[2];
    base.flags |= Flags::WMMA;
    base.reads("exec");
    let controls = match element.as_str() {
        "f16" | "bf16" => "op_sel op_sel_hi neg_lo neg_hi",
        "i32" => "clamp neg_lo neg_hi",
        _ => "neg_lo neg_hi",
    };
    let mut drafts = Vec::new();
    for (wave, variant, bits) in [("_w32", Variant::WAVE32, wave32_bits), ("_w64", Variant::WAVE64, wave32_bits / 2)] {
        let factors = format!("src0_mods:packed_mods src0:v{factor_bits} src1_mods:packed_mods src1:v{factor_bits}");
        let operands = format!("=&vdst:v{bits} {factors} src2_mods:packed_mods src2:v{bits}:{element}!");
        let tied = base.twin(&format!("_twoaddr{wave}"), variant | Variant::TIED);
        drafts.push(tied.with(&format!("{operands}@0 {controls}")));
        if !base.row.has("tied-only") {
            drafts.push(base.variant(&format!("_threeaddr{wave}"), variant).with(&operands).with(controls));
        }
    }
    drafts
}

/// The elements of the factors of a compact WMMA or an SWMMAC, which decide its modifiers.
#[derive(Clone, Copy, PartialEq)]
enum Factors {
    /// Each half of a register can be negated.
    Float,
    /// The modifier `neg_lo` says that a factor is signed.
    Integer,
    /// There are no modifiers.
    Fp8,
}

impl Factors {
    fn of(draft: &Draft) -> Factors {
        match draft.row.profile[2].as_str() {
            "float" => Factors::Float,
            "integer" => Factors::Integer,
            "fp8" => Factors::Fp8,
            word => panic!("{}: unknown kind of factor `{word}`", draft.name),
        }
    }

    fn operands(self, first_bits: u32, second_bits: u32) -> String {
        if self == Factors::Fp8 {
            format!("src0:v{first_bits} src1:v{second_bits}")
        } else {
            format!("src0_mods:packed_mods src0:v{first_bits} src1_mods:packed_mods src1:v{second_bits}")
        }
    }
}

/// The row's opcode for each wave size, without operands.
fn in_each_wave_size(mut base: Draft) -> [Draft; 2] {
    base.flags |= Flags::WMMA;
    base.reads("exec");
    [base.variant("_w32", Variant::WAVE32), base.variant("_w64", Variant::WAVE64)]
}

/// The width of a matrix that has `wave32_bits` in wave32. Twice the lanes need half the registers, but at least one.
fn matrix_bits(draft: &Draft, wave32_bits: u32) -> u32 {
    if draft.variant.contains(Variant::WAVE64) { (wave32_bits / 2).max(REGISTER_BITS) } else { wave32_bits }
}

/// A WMMA that holds each element once.
///
/// The profile is the widths in wave32 of the accumulator and of the factors, their kind and the accumulator's type.
pub fn compact_wmma(base: Draft) -> Vec<Draft> {
    let row = base.row;
    let kind = Factors::of(&base);
    let element = &row.profile[3];
    let (accumulator_mods, controls) =
        if kind == Factors::Integer { ("", "clamp neg_lo") } else { ("src2_mods:packed_mods", "neg_lo neg_hi") };
    let mut drafts = Vec::new();
    for wave in in_each_wave_size(base) {
        let bits = matrix_bits(&wave, row.number(0));
        let factor_bits = matrix_bits(&wave, row.number(1));
        let factors = kind.operands(factor_bits, factor_bits);
        let operands = format!("=&vdst:v{bits} {factors} {accumulator_mods} src2:v{bits}:{element}!");
        drafts.push(wave.twin("_twoaddr", Variant::TIED).with(&format!("{operands}@0 {controls}")));

        let mut untied = wave.variant("_threeaddr", Variant::empty()).with(&operands).with(controls);
        untied.schedule.held *= 2;
        drafts.push(untied);
    }
    drafts
}

/// A WMMA whose first factor is sparse, and so half as wide as the second. Src2 holds its indices.
///
/// The profile is the widths in wave32 of the accumulator and of the sparse factor, their kind and the width of the
/// indices.
pub fn swmmac(base: Draft) -> Vec<Draft> {
    let row = base.row;
    let kind = Factors::of(&base);
    let controls = match kind {
        Factors::Float => "neg_lo neg_hi",
        Factors::Integer => "clamp neg_lo",
        Factors::Fp8 => "",
    };
    let mut drafts = Vec::new();
    for wave in in_each_wave_size(base) {
        let bits = matrix_bits(&wave, row.number(0));
        let factors = kind.operands(matrix_bits(&wave, row.number(1)), matrix_bits(&wave, 2 * row.number(1)));
        let mut draft = wave.variant("_twoaddr", Variant::empty());
        draft.push(&format!("=&vdst:v{bits} {factors} dst_in:v{bits}@0 src2:v32"));
        draft.push_if(index_key_width(&draft) > 0, "index_key");
        drafts.push(draft.with(controls));
    }
    drafts
}

/// The width of the operand that says which part of its register holds an SWMMAC's indices.
pub fn index_key_width(draft: &Draft) -> u8 {
    // The indices shrink with the sparse factor that they describe.
    let sparse_bits = draft.row.number(1);
    let index_bits = draft.row.number(3) * matrix_bits(draft, sparse_bits) / sparse_bits;
    (REGISTER_BITS / index_bits).ilog2() as u8
}
