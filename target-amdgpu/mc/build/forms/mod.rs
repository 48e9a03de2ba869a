//! The rules that turn a row into its opcodes, one for each kind of profile.

mod dual;
mod matrix;
mod memory;
mod packed;
mod valu;

pub use dual::dual_issue;
pub use matrix::index_key_width;

use crate::draft::Draft;
use crate::rows::Column;
use crate::schema::{Form, Variant};

pub fn expand<'a>(base: Draft<'a>, column: &Column) -> Vec<Draft<'a>> {
    match base.row.rule.as_str() {
        "plain" | "pseudo" => vec![plain(base)],
        "valu" => valu::forms(&base, column),
        "literal-add" | "literal-mul" => valu::with_literal(&base),
        "interp" => valu::interpolation(&base),
        "packed" | "mix" => packed::packed(&base),
        "lane-swap" => valu::lane_swap(base),
        "mfma" => matrix::mfma(base),
        "mixed-mfma" => matrix::mixed_mfma(base),
        "smfmac" => vec![matrix::smfmac(base)],
        "wmma" => matrix::wmma(base),
        "compact-wmma" => matrix::compact_wmma(base),
        "swmmac" => matrix::swmmac(base),
        "smem" => memory::scalar(base),
        "ds" => memory::lds(base),
        "buffer" => memory::buffer(base),
        "flat" => memory::flat(base),
        rule => panic!("{}: unknown rule `{rule}`", base.name),
    }
}

/// One opcode, whose profile lists its operands.
fn plain(mut draft: Draft) -> Draft {
    if draft.row.has("e64") {
        draft = Draft { form: Form::E64, ..draft.variant("_e64", Variant::empty()) };
    }
    let operands = draft.row.profile.join(" ");
    draft.with(&operands)
}
