//! The forms of VOP1, VOP2, VOPC and VOP3 instructions.

use crate::draft::Draft;
use crate::operand::value_type;
use crate::rows::{Column, Row};
use crate::schema::{Flags, Form, Format, ValueType, Variant};

pub const DPP_CONTROLS: &str = "dpp_ctrl row_mask bank_mask bound_ctrl";
pub const DPP8_CONTROLS: &str = "dpp8 fetch_inactive";

/// A result or source of a profile: a value type, or `v` and a width for what must be in VGPRs.
#[derive(Clone, Copy)]
struct Value<'a> {
    word: &'a str,
    value_type: ValueType,
    bits: u32,
}

impl<'a> Value<'a> {
    fn new(word: &'a str) -> Self {
        let untyped = |bits| Value { word: "untyped", value_type: ValueType::Untyped, bits };
        if let Some(Ok(bits)) = word.strip_prefix('v').map(str::parse) {
            return untyped(bits);
        }
        match word {
            "none" | "mask" => untyped(32),
            _ => Value { word, value_type: value_type(word), bits: value_type(word).bits() },
        }
    }

    /// The width, restriction and type of the register that holds the value, such as `16l:f16`.
    fn class(self, draft: &Draft) -> String {
        let is_half = self.bits == 16;
        let bits = if is_half && !draft.variant.contains(Variant::TRUE16) { 32 } else { self.bits };
        let selects_half =
            is_half && draft.is_short_valu() && draft.variant.intersects(Variant::TRUE16 | Variant::FAKE16);
        let restriction = if selects_half { "l" } else { "" };
        format!("{bits}{restriction}:{}", self.word)
    }
}

fn result(row: &Row) -> Value<'_> {
    Value::new(&row.profile[0])
}

fn sources(row: &Row) -> Vec<Value<'_>> {
    row.profile[1..].iter().map(|word| Value::new(word)).collect()
}

/// The row's opcode for each way of holding 16-bit values.
fn sixteen_bit_variants<'a>(base: &Draft<'a>) -> Vec<Draft<'a>> {
    let mut base = base.clone();
    base.flags |= Flags::VALU;
    base.reads("exec");
    if !base.row.has("t16") || !base.family().true16 {
        vec![base]
    } else if base.row.has("no-fake16") {
        vec![base.variant("_t16", Variant::TRUE16)]
    } else {
        vec![base.variant("_t16", Variant::TRUE16), base.variant("_fake16", Variant::FAKE16)]
    }
}

pub fn forms<'a>(base: &Draft<'a>, column: &Column) -> Vec<Draft<'a>> {
    let forms = available_forms(base, column);
    let mut drafts = Vec::new();
    for mut variant in sixteen_bit_variants(base) {
        if variant.row.has("writes-exec") && variant.family().cmpx_writes_only_exec {
            variant = variant.variant("_nosdst", Variant::NO_SDST);
        }
        for &form in &forms {
            let mut draft = encoded_as(&variant, form, &forms);
            add_results(&mut draft);
            add_sources(&mut draft);
            add_controls(&mut draft);
            add_implicit_operands(&mut draft);
            drafts.push(draft);
        }
    }
    drafts
}

fn available_forms(base: &Draft, column: &Column) -> Vec<Form> {
    if base.format == Format::Pseudo {
        return vec![Form::E32];
    }
    let row = base.row;
    let family = base.family();
    let is_short = base.is_short_valu();
    let is_narrow = result(row).bits <= 32 && sources(row).iter().all(|source| source.bits <= 32);
    let sdwa = family.sdwa && is_short && (is_narrow || row.has("sdwa-source-only")) && !row.has("accumulate");
    let dpp = is_short && (is_narrow || family.wide_dpp) && (base.format != Format::Vopc || family.compare_dpp);
    let vop3_dpp = family.vop3_dpp && is_narrow;

    let mut forms = Vec::new();
    // `word` is what a column takes the form away with.
    let mut add_if = |exists: bool, form: Form, word: &str| {
        if exists && !column.missing_forms.iter().any(|missing| missing == word) {
            forms.push(form);
        }
    };
    add_if(is_short, Form::E32, "e32");
    add_if(true, Form::E64, "e64");
    add_if(sdwa, Form::Sdwa, "sdwa");
    add_if(dpp, Form::Dpp, "dpp");
    add_if(dpp && family.dpp8, Form::Dpp8, "dpp");
    add_if(vop3_dpp, Form::E64Dpp, "e64_dpp");
    add_if(vop3_dpp && family.dpp8, Form::E64Dpp8, "e64_dpp");
    forms
}

/// Names the form, and gives it its format and number.
fn encoded_as<'a>(base: &Draft<'a>, form: Form, all_forms: &[Form]) -> Draft<'a> {
    let is_compare = base.flags.contains(Flags::COMPARE);
    let has_both_sizes = all_forms.contains(&Form::E32) && all_forms.contains(&Form::E64);
    // These are the endings of the name in MIR and of the mnemonic.
    let (name, suffix) = match form {
        Form::Plain => ("", ""),
        Form::E32 if has_both_sizes => ("_e32", "_e32"),
        Form::E32 => ("_e32", ""),
        Form::E64 if has_both_sizes => ("_e64", "_e64"),
        Form::E64 => ("_e64", ""),
        Form::Sdwa => ("_sdwa", "_sdwa"),
        Form::Dpp if is_compare => ("_e32_dpp", ""),
        Form::Dpp8 if is_compare => ("_e32_dpp8", ""),
        Form::Dpp => ("_dpp", "_dpp"),
        Form::Dpp8 => ("_dpp8", "_dpp"),
        Form::E64Dpp => ("_e64_dpp", "_e64_dpp"),
        Form::E64Dpp8 => ("_e64_dpp8", "_e64_dpp"),
    };
    let suffix = if base.row.profile.first().is_some_and(|result| result == "none") { "" } else { suffix };
    let mut draft = Draft { form, suffix, ..base.variant(name, Variant::empty()) };
    if matches!(form, Form::E64 | Form::E64Dpp | Form::E64Dpp8) {
        draft.format = Format::Vop3;
        draft.number += match base.format {
            Format::Vop1 => base.family().layout.vop1_in_vop3,
            Format::Vop2 => base.family().layout.vop2_in_vop3,
            _ => 0,
        };
    }
    match form {
        Form::Plain | Form::E32 | Form::E64 => {}
        Form::Sdwa => draft.flags |= Flags::SDWA,
        Form::Dpp | Form::Dpp8 | Form::E64Dpp | Form::E64Dpp8 => draft.flags |= Flags::DPP | Flags::CONVERGENT,
    }
    if is_compare && draft.flags.intersects(Flags::SDWA | Flags::DPP) {
        draft.flags -= Flags::COMMUTABLE;
    }
    draft
}

fn add_results(draft: &mut Draft) {
    let row = draft.row;
    let is_dpp = draft.flags.contains(Flags::DPP);
    let is_vop3 = draft.format == Format::Vop3;
    match row.profile[0].as_str() {
        "none" => {}
        "mask" => {
            let is_explicit = is_vop3 || draft.form == Form::Sdwa;
            draft.push_if(is_explicit && !draft.variant.contains(Variant::NO_SDST), "=sdst:mask");
        }
        _ => {
            let class = result(row).class(draft);
            let role = if row.has("indirect-dst") && !is_dpp {
                ""
            } else if row.has("early-clobber") {
                "=&"
            } else {
                "="
            };
            draft.push(&format!("{role}vdst:v{class}"));
            draft.push_if(is_vop3 && row.has("carry-out"), "=sdst:mask");
            if is_dpp && !row.has("accumulate") && !row.has("keeps-half") {
                draft.push(&format!("old:v{class}@0"));
            } else if is_dpp && is_vop3 {
                // A source is already tied to the result, and only one operand can be.
                draft.push(&format!("old:v{class}"));
            }
        }
    }
}

fn has_modifiers(draft: &Draft, position: usize, sources: &[Value]) -> bool {
    let row = draft.row;
    let is_true16 = draft.variant.contains(Variant::TRUE16);
    match draft.form {
        Form::Plain | Form::E32 => false,
        Form::Sdwa => true,
        _ if row.has("class") => {
            position == 0 || draft.variant.intersects(Variant::TRUE16 | Variant::FAKE16 | Variant::NO_SDST)
        }
        Form::Dpp | Form::Dpp8 => is_true16 || row.has("accumulate") || sources[0].value_type.is_float(),
        Form::E64 | Form::E64Dpp | Form::E64Dpp8 => is_true16 || row.has("mods"),
    }
}

fn add_sources(draft: &mut Draft) {
    let row = draft.row;
    let sources = sources(row);
    let is_vop3 = draft.format == Format::Vop3;
    for (position, source) in sources.iter().enumerate() {
        if has_modifiers(draft, position, &sources) {
            // The only wide source that has modifiers but no type is a pair of floats.
            let is_float_pair = source.value_type == ValueType::Untyped && source.bits == 64;
            let is_float = source.value_type.is_float() || is_float_pair || row.has("select");
            let kind = if is_float { "" } else { ":sext" };
            draft.push(&format!("src{position}_mods{kind}"));
        }
        let (files, constants) = match draft.form {
            _ if source.value_type == ValueType::Untyped => ("v", ""),
            Form::Plain | Form::E64 => ("vs", "+"),
            Form::E32 if position == 0 => ("vs", "+"),
            Form::Sdwa => ("vs", "!"),
            Form::E64Dpp | Form::E64Dpp8 if position > 0 => ("vs", "!"),
            _ => ("v", ""),
        };
        draft.push(&format!("src{position}:{files}{}{constants}", source.class(draft)));
    }
    if row.has("accumulate") {
        draft.push_if(is_vop3, "src2_mods");
        draft.push(&format!("src2:v{}@0", result(row).class(draft)));
    }
    draft.push_if(row.has("keeps-half"), &format!("dst_in:v{}@0", result(row).class(draft)));
    draft.push_if(is_vop3 && (row.has("carry-in") || row.has("select")), "src2:maskx");
}

fn add_controls(draft: &mut Draft) {
    let row = draft.row;
    let sources = sources(row);
    if draft.format == Format::Vop3 {
        draft.push_if(row.has("clamp"), "clamp");
        draft.push_if(row.has("omod"), "omod");
        draft.push_if(row.has("truth-table"), "bitop3");
        draft.push_if(row.has("byte_sel"), "byte_sel");
        draft.push_if(row.has("op_sel") || draft.variant.contains(Variant::TRUE16), "op_sel");
    }
    match draft.form {
        Form::Dpp | Form::E64Dpp => draft.push(DPP_CONTROLS),
        Form::Dpp8 | Form::E64Dpp8 => draft.push(DPP8_CONTROLS),
        Form::Sdwa if !sources.is_empty() => {
            draft.push("clamp");
            draft.push_if(result(row).value_type.is_float(), "omod");
            let selects_result = !draft.flags.contains(Flags::COMPARE) && !row.has("sdwa-source-only");
            draft.push_if(selects_result, "dst_sel dst_unused");
            draft.push("src0_sel");
            draft.push_if(sources.len() > 1, "src1_sel");
        }
        _ => {}
    }
}

fn add_implicit_operands(draft: &mut Draft) {
    let row = draft.row;
    let is_short = draft.format != Format::Vop3;
    let writes_vcc = if draft.flags.contains(Flags::COMPARE) {
        !draft.variant.contains(Variant::NO_SDST) && (draft.form != Form::Sdwa || row.has("class"))
    } else {
        row.has("carry-out")
    };
    if is_short && writes_vcc {
        draft.defs.push("vcc".into());
    }
    if row.has("writes-exec") {
        draft.defs.push("exec".into());
        draft.flags.set(Flags::CONVERGENT, draft.form != Form::E64);
    }
    if is_short && (row.has("carry-in") || row.has("select")) {
        draft.uses.insert(0, "vcc".into());
    }
}

/// `fmaak` and `fmamk`, whose literal is the addend or a factor.
pub fn with_literal<'a>(base: &Draft<'a>) -> Vec<Draft<'a>> {
    let value = result(base.row);
    let literal = format!("literal:k{}", value.bits);
    let mut drafts = sixteen_bit_variants(base);
    for draft in &mut drafts {
        let class = value.class(draft);
        draft.push(&format!("=vdst:v{class} src0:vs{class}+"));
        if base.row.rule == "literal-add" {
            draft.push(&format!("src1:v{class} {literal}"));
        } else {
            draft.push(&format!("{literal} src1:v{class}"));
        }
    }
    drafts
}

/// An exchange of lanes between two registers, each of which is read and written.
pub fn lane_swap(mut base: Draft) -> Vec<Draft> {
    const FORMS: [Form; 2] = [Form::E32, Form::E64];
    base.reads("exec");
    base.push("=vdst:v32 =vdst1:v32 dst_in:v32@0 src0:v32@1");
    let [short, long] = FORMS.map(|form| encoded_as(&base, form, &FORMS));
    vec![short, long.with("fetch_inactive bound_ctrl")]
}

pub fn interpolation<'a>(base: &Draft<'a>) -> Vec<Draft<'a>> {
    let mut drafts = sixteen_bit_variants(base);
    for draft in &mut drafts {
        draft.push(&format!("=vdst:v{}", result(base.row).class(draft)));
        for (position, source) in sources(base.row).iter().enumerate() {
            draft.push(&format!("src{position}_mods src{position}:v{}", source.class(draft)));
        }
        draft.push("clamp");
        draft.push_if(base.row.has("t16"), "op_sel");
        draft.push("wait_exp");
    }
    drafts
}
