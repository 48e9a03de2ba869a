//! Dual-issue instructions: every pair of the rows that have a `dual=` number.

use crate::draft::Draft;
use crate::schema::{Flags, Form, Format, Generation, Variant};

/// The field of the first half is one bit narrower than that of the second.
const FIRST_HALF_NUMBERS: u32 = 16;
const SECOND_HALF_BITS: u32 = 5;

pub fn dual_issue<'a>(drafts: &[Draft<'a>]) -> Vec<Draft<'a>> {
    let is_short =
        |draft: &&Draft| draft.generation == Generation::Rdna3 && matches!(draft.form, Form::E32 | Form::Plain);
    let halves: Vec<(&Draft, u32)> = drafts
        .iter()
        .filter(is_short)
        .filter_map(|draft| Some((draft, draft.row.value("dual")?.parse().ok()?)))
        .collect();
    let first_halves = halves.iter().filter(|(_, number)| *number < FIRST_HALF_NUMBERS);
    first_halves.flat_map(|first| halves.iter().map(|second| pair(*first, *second))).collect()
}

fn pair<'a>((x, x_number): (&Draft<'a>, u32), (y, y_number): (&Draft<'a>, u32)) -> Draft<'a> {
    let y_operands = y.operands.replace("@0", "@1");
    let y_operands: Vec<String> =
        y_operands.split_whitespace().map(|operand| operand.replacen(':', "_y:", 1)).collect();
    let x_operands: Vec<&str> = x.operands.split_whitespace().collect();
    let operands = [x_operands[0], &y_operands[0], &x_operands[1..].join(" "), &y_operands[1..].join(" ")].join(" ");
    let mut draft = Draft {
        name: format!("V_DUAL_{}_X_{}_gfx11", &x.name["V_".len()..], &y.name["V_".len()..]),
        operation: "V_DUAL".into(),
        format: Format::Vopd,
        number: x_number << SECOND_HALF_BITS | y_number,
        mnemonic: x.mnemonic.replacen("v_", "v_dual_", 1),
        suffix: "",
        form: Form::Plain,
        variant: Variant::WAVE32,
        flags: Flags::VALU,
        operands,
        halves: Some([x.name.clone(), y.name.clone()]),
        ..x.clone()
    };
    draft.schedule.held += y.schedule.held;
    y.uses.iter().for_each(|register| draft.reads(register));
    draft
}
