//! The forms of VOP3P instructions: packed and mixed-precision arithmetic.

use super::valu::{DPP_CONTROLS, DPP8_CONTROLS};
use crate::draft::Draft;
use crate::operand::value_type;
use crate::schema::{Flags, Form, Variant};

/// The position of the source that a dot product adds to.
const ADDEND: usize = 2;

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
    let only_addend_has_modifiers = row.has("only-addend-mods");
    let is_dpp = draft.flags.contains(Flags::DPP);
    let class = |word: &str| format!("{}:{word}", value_type(word).bits().max(32));
    draft.reads("exec");
    draft.push(&format!("=vdst:v{}", class(&row.profile[0])));
    draft.push_if(is_dpp, if is_mix { "old:v32" } else { "old:v32@0" });
    for (position, source) in row.profile[1..].iter().enumerate() {
        let kind = if is_mix { "" } else { ":packed_mods" };
        let has_modifiers = is_dpp || position == ADDEND || !only_addend_has_modifiers;
        draft.push_if(has_modifiers, &format!("src{position}_mods{kind}"));
        let class = class(source);
        let takes_only_vgprs = only_addend_has_modifiers && draft.form == Form::E64Dpp8;
        let must_be_vgpr = takes_only_vgprs || (is_dpp && (position == 0 || (is_mix && position == 1)));
        if must_be_vgpr {
            draft.push(&format!("src{position}:v{class}"));
        } else if is_dpp || is_mix {
            draft.push(&format!("src{position}:vs{class}!"));
        } else {
            draft.push(&format!("src{position}:vs{class}+"));
        }
    }
    draft.push_if(!only_addend_has_modifiers, "clamp");
    draft.push_if(row.has("keeps-half"), "dst_in:v32@0");
    draft.push_if(is_mix || row.has("op_sel"), "op_sel op_sel_hi");
    draft.push_if(!is_mix, "neg_lo neg_hi");
    draft
}
