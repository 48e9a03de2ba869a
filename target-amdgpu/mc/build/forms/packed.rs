//! The forms of VOP3P instructions: packed and mixed-precision arithmetic, and matrix products.

use super::valu::{DPP_CONTROLS, DPP8_CONTROLS};
use crate::draft::Draft;
use crate::operand::value_type;
use crate::schema::{Flags, Form, Variant};

pub fn packed<'a>(base: &Draft<'a>) -> Vec<Draft<'a>> {
    let mut drafts = vec![with_packed_operands(base.clone())];
    if base.family().vop3_dpp && (base.row.has("dpp") || base.row.rule == "mix") {
        for (form, name, controls) in [(Form::E64Dpp, "_dpp", DPP_CONTROLS), (Form::E64Dpp8, "_dpp8", DPP8_CONTROLS)] {
            let flags = base.flags | Flags::DPP | Flags::CONVERGENT;
            let draft = Draft { form, flags, suffix: "_e64_dpp", ..base.variant(name, Variant::empty()) };
            drafts.push(with_packed_operands(draft).with(controls));
        }
    }
    drafts
}

fn with_packed_operands(mut draft: Draft) -> Draft {
    let row = draft.row;
    let is_mix = row.rule == "mix";
    let is_dpp = draft.flags.contains(Flags::DPP);
    let class = |word: &str| format!("{}:{word}", value_type(word).bits().max(32));
    draft.reads("exec");
    draft.push(&format!("=vdst:v{}", class(&row.profile[0])));
    draft.push_if(is_dpp, if is_mix { "old:v32" } else { "old:v32@0" });
    for (position, source) in row.profile[1..].iter().enumerate() {
        let kind = if is_mix { "" } else { ":packed_mods" };
        draft.push(&format!("src{position}_mods{kind}"));
        let class = class(source);
        let must_be_vgpr = is_dpp && (position == 0 || (is_mix && position == 1));
        if must_be_vgpr {
            draft.push(&format!("src{position}:v{class}"));
        } else if is_dpp || is_mix {
            draft.push(&format!("src{position}:vs{class}!"));
        } else {
            draft.push(&format!("src{position}:vs{class}+"));
        }
    }
    draft.push("clamp");
    draft.push_if(row.has("keeps-half"), "dst_in:v32@0");
    draft.push_if(is_mix || row.has("op_sel"), "op_sel op_sel_hi");
    draft.push_if(!is_mix, "neg_lo neg_hi");
    draft
}

/// The profile is the accumulator's width, the factors' width and the type of an accumulator that is a constant.
pub fn mfma(mut base: Draft) -> Vec<Draft> {
    base.flags |= Flags::MFMA;
    base.form = Form::E64;
    base.reads("exec");
    // A result of more than four registers must not overlap its accumulator in part: it is tied, or lies apart.
    let is_wide = base.row.number(0) > 128;
    if is_wide {
        let tied = base.twin("_mac", Variant::TIED);
        [mfma_in_each_file(&base, "=&", ""), mfma_in_each_file(&tied, "=", "@0")].concat()
    } else {
        mfma_in_each_file(&base, "=", "").into()
    }
}

/// `role` goes before the result, and `tie` after the accumulator.
fn mfma_in_each_file<'a>(base: &Draft<'a>, role: &str, tie: &str) -> [Draft<'a>; 2] {
    let bits = base.row.number(0);
    let factor_bits = base.row.number(1);
    let element = &base.row.profile[2];
    let factors = format!("src0:av{factor_bits} src1:av{factor_bits}");
    let operands = |file| format!("{role}vdst:{file}{bits} {factors} src2:{file}{bits}:{element}!{tie} cbsz abid blgp");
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
