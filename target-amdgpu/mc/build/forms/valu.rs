//! The forms of VOP1, VOP2, VOPC and VOP3 instructions.

use crate::draft::Draft;
use crate::operand::value_type;
use crate::rows::Column;
use crate::schema::{Flags, Form, Format, Generation, ValueType, Variant};

pub const DPP_CONTROLS: &str = "dpp_ctrl row_mask bank_mask bound_ctrl";
pub const DPP8_CONTROLS: &str = "dpp8 fetch_inactive";

/// A result or source of a profile: a value type, or `v32` or `v128` for what must be in VGPRs.
#[derive(Clone, Copy)]
struct Value<'a> {
    word: &'a str,
    value_type: ValueType,
    bits: u32,
}

impl<'a> Value<'a> {
    fn new(word: &'a str) -> Self {
        match word {
            "none" | "mask" | "v32" => Value { word: "untyped", value_type: ValueType::Untyped, bits: 32 },
            "v128" => Value { word: "untyped", value_type: ValueType::Untyped, bits: 128 },
            _ => Value { word, value_type: value_type(word), bits: value_type(word).bits() },
        }
    }

    /// The width, restriction and type of the register that holds the value, such as `16l:f16`.
    fn class(self, draft: &Draft) -> String {
        let is_half = self.bits == 16;
        let bits = if is_half && !draft.variant.contains(Variant::TRUE16) { 32 } else { self.bits };
        let is_short = matches!(draft.format, Format::Vop1 | Format::Vop2 | Format::Vopc);
        let selects_half = is_half && is_short && draft.variant.intersects(Variant::TRUE16 | Variant::FAKE16);
        format!("{bits}{}:{}", if selects_half { "l" } else { "" }, self.word)
    }
}

fn values<'a>(draft: &Draft<'a>) -> (Value<'a>, Vec<Value<'a>>) {
    (Value::new(&draft.row.profile[0]), draft.row.profile[1..].iter().map(|word| Value::new(word)).collect())
}

/// The row's opcode for each way of holding 16-bit values.
fn sixteen_bit_variants<'a>(base: &Draft<'a>) -> Vec<Draft<'a>> {
    let mut base = base.clone();
    base.flags |= Flags::VALU;
    base.reads("exec");
    if !base.row.has("t16") || !base.has_true16() {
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
        if variant.row.has("writes-exec") && variant.generation == Generation::Rdna3 {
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
    let (result, sources) = values(base);
    let is_short = base.format != Format::Vop3;
    let is_narrow = result.bits <= 32 && sources.iter().all(|source| source.bits <= 32);
    let (dpp, vop3_dpp, sdwa) = match base.generation {
        Generation::Cdna3 => {
            let sdwa = (is_narrow || base.row.has("sdwa-source-only")) && !base.row.has("accumulate");
            (is_short && base.format != Format::Vopc, false, is_short && sdwa)
        }
        Generation::Rdna3 => (is_short && is_narrow, is_narrow, false),
    };
    let candidates = [
        (Form::E32, "e32", is_short),
        (Form::E64, "e64", true),
        (Form::Sdwa, "sdwa", sdwa),
        (Form::Dpp, "dpp", dpp),
        (Form::Dpp8, "dpp", dpp && base.generation == Generation::Rdna3),
        (Form::E64Dpp, "e64_dpp", vop3_dpp),
        (Form::E64Dpp8, "e64_dpp", vop3_dpp),
    ];
    let is_missing = |word: &str| column.missing_forms.iter().any(|missing| missing == word);
    candidates.into_iter().filter(|(_, word, exists)| *exists && !is_missing(word)).map(|(form, ..)| form).collect()
}

/// Names the form, and gives it its format and number.
fn encoded_as<'a>(base: &Draft<'a>, form: Form, all_forms: &[Form]) -> Draft<'a> {
    let is_compare = base.flags.contains(Flags::COMPARE);
    let has_both_sizes = all_forms.contains(&Form::E32) && all_forms.contains(&Form::E64);
    let (name, suffix) = match form {
        Form::Plain => ("", ""),
        Form::E32 => ("_e32", if has_both_sizes { "_e32" } else { "" }),
        Form::E64 => ("_e64", if has_both_sizes { "_e64" } else { "" }),
        Form::Sdwa => ("_sdwa", "_sdwa"),
        Form::Dpp if is_compare => ("_e32_dpp", ""),
        Form::Dpp8 if is_compare => ("_e32_dpp8", ""),
        Form::Dpp => ("_dpp", "_dpp"),
        Form::Dpp8 => ("_dpp8", "_dpp"),
        Form::E64Dpp => ("_e64_dpp", "_e64_dpp"),
        Form::E64Dpp8 => ("_e64_dpp8", "_e64_dpp"),
    };
    let suffix = if base.row.profile[0] == "none" { "" } else { suffix };
    let mut draft = Draft { form, suffix, ..base.variant(name, Variant::empty()) };
    if matches!(form, Form::E64 | Form::E64Dpp | Form::E64Dpp8) {
        draft.format = Format::Vop3;
        draft.number += match (base.format, base.generation) {
            (Format::Vop2, _) => 0x100,
            (Format::Vop1, Generation::Cdna3) => 0x140,
            (Format::Vop1, Generation::Rdna3) => 0x180,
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
            let class = values(draft).0.class(draft);
            let role = match () {
                _ if row.has("indirect-dst") && !is_dpp => "",
                _ if row.has("early-clobber") => "=&",
                _ => "=",
            };
            draft.push(&format!("{role}vdst:v{class}"));
            draft.push_if(is_vop3 && row.has("carry-out"), "=sdst:mask");
            // An accumulator is already tied to the result, and only one operand can be.
            match (is_dpp, row.has("accumulate")) {
                (true, false) => draft.push(&format!("old:v{class}@0")),
                (true, true) if is_vop3 => draft.push(&format!("old:v{class}")),
                _ => {}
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
    let (result, sources) = values(draft);
    let is_vop3 = draft.format == Format::Vop3;
    for (position, source) in sources.iter().enumerate() {
        if has_modifiers(draft, position, &sources) {
            let is_float = source.value_type.is_float() || row.has("select");
            draft.push(&format!("src{position}_mods{}", if is_float { "" } else { ":sext" }));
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
        draft.push(&format!("src2:v{}@0", result.class(draft)));
    }
    draft.push_if(is_vop3 && (row.has("carry-in") || row.has("select")), "src2:maskx");
}

fn add_controls(draft: &mut Draft) {
    let row = draft.row;
    let (result, sources) = values(draft);
    if draft.format == Format::Vop3 {
        draft.push_if(row.has("clamp"), "clamp");
        draft.push_if(row.has("omod"), "omod");
        draft.push_if(row.has("op_sel") || draft.variant.contains(Variant::TRUE16), "op_sel");
    }
    match draft.form {
        Form::Dpp | Form::E64Dpp => draft.push(DPP_CONTROLS),
        Form::Dpp8 | Form::E64Dpp8 => draft.push(DPP8_CONTROLS),
        Form::Sdwa if !sources.is_empty() => {
            draft.push("clamp");
            draft.push_if(result.value_type.is_float(), "omod");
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
    let writes_vcc = match draft.flags.contains(Flags::COMPARE) {
        true => !draft.variant.contains(Variant::NO_SDST) && (draft.form != Form::Sdwa || row.has("class")),
        false => row.has("carry-out"),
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
    let value = values(base).0;
    let add_operands = |draft: Draft<'a>| {
        let class = value.class(&draft);
        let (register, literal) = (format!("src1:v{class}"), format!("literal:k{}", value.bits));
        let [second, third] = if base.row.family == "literal-add" { [register, literal] } else { [literal, register] };
        draft.with(&format!("=vdst:v{class} src0:vs{class}+ {second} {third}"))
    };
    sixteen_bit_variants(base).into_iter().map(add_operands).collect()
}

pub fn interpolation<'a>(base: &Draft<'a>) -> Vec<Draft<'a>> {
    let (result, sources) = values(base);
    let mut drafts = sixteen_bit_variants(base);
    for draft in &mut drafts {
        draft.push(&format!("=vdst:v{}", result.class(draft)));
        for (position, source) in sources.iter().enumerate() {
            draft.push(&format!("src{position}_mods src{position}:v{}", source.class(draft)));
        }
        draft.push(if base.row.has("t16") { "clamp op_sel wait_exp" } else { "clamp wait_exp" });
    }
    drafts
}
