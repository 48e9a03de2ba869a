//! The forms of VOP3P instructions: packed and mixed-precision arithmetic, and matrix products.

use super::valu::{DPP_CONTROLS, DPP8_CONTROLS};
use crate::draft::Draft;
use crate::operand::value_type;
use crate::schema::{Flags, Form, Generation, Variant};

pub fn packed<'a>(base: &Draft<'a>) -> Vec<Draft<'a>> {
    let mut drafts = vec![with_packed_operands(base.clone())];
    if base.generation == Generation::Rdna3 && (base.row.has("dpp") || base.row.family == "mix") {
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
    let is_mix = row.family == "mix";
    let is_dpp = draft.flags.contains(Flags::DPP);
    let class = |word: &str| format!("{}:{word}", value_type(word).bits().max(32));
    draft.reads("exec");
    draft.push(&format!("=vdst:v{}", class(&row.profile[0])));
    draft.push_if(is_dpp, if is_mix { "old:v32" } else { "old:v32@0" });
    for (position, source) in row.profile[1..].iter().enumerate() {
        let (files, constants) = match () {
            _ if is_dpp && (position == 0 || is_mix && position == 1) => ("v", ""),
            _ if is_dpp || is_mix => ("vs", "!"),
            _ => ("vs", "+"),
        };
        draft.push(&format!("src{position}_mods{}", if is_mix { "" } else { ":packed_mods" }));
        draft.push(&format!("src{position}:{files}{}{constants}", class(source)));
    }
    draft.push("clamp");
    draft.push_if(row.has("keeps-half"), "dst_in:v32@0");
    draft.push_if(is_mix || row.has("op_sel"), "op_sel op_sel_hi");
    draft.push_if(!is_mix, "neg_lo neg_hi");
    draft
}

/// The profile is the accumulator's width, the factors' width and the type of an accumulator that is a constant.
pub fn mfma(mut base: Draft) -> Vec<Draft> {
    let (bits, factor_bits, element) = (base.row.number(0), base.row.number(1), &base.row.profile[2]);
    base.flags |= Flags::MFMA;
    base.form = Form::E64;
    base.reads("exec");
    // A result of more than four registers must not overlap its accumulator in part.
    let is_wide = bits > 128;
    let mut drafts = Vec::new();
    for is_tied in [false, true].into_iter().filter(|is_tied| is_wide || !is_tied) {
        let tying = if is_tied { base.twin("_mac", Variant::TIED) } else { base.clone() };
        let (role, tie) = if is_tied { ("=", "@0") } else { (if is_wide { "=&" } else { "=" }, "") };
        for (name, file, variant) in [("_e64", "a", Variant::AGPR), ("_vgprcd_e64", "v", Variant::empty())] {
            let factors = format!("src0:av{factor_bits} src1:av{factor_bits}");
            let operands = format!("{role}vdst:{file}{bits} {factors} src2:{file}{bits}:{element}!{tie}");
            drafts.push(tying.variant(name, variant).with(&operands).with("cbsz abid blgp"));
        }
    }
    drafts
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
    let (wave32_bits, factor_bits, element) = (base.row.number(0), base.row.number(1), &base.row.profile[2]);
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
