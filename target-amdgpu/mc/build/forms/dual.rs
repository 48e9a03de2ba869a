//! Dual-issue instructions: every pair of the rows that have a `dual=` number.

use crate::draft::Draft;
use crate::schema::{Flags, Form, Format, Variant};

/// The field of the first half's number is one bit narrower than that of the second's.
const FIRST_HALF_BITS: u32 = 4;
const SECOND_HALF_BITS: u32 = 5;

/// An opcode that can be half of a pair, and its number there.
struct Half<'d, 'a> {
    draft: &'d Draft<'a>,
    number: u32,
}

pub fn dual_issue<'a>(drafts: &[Draft<'a>]) -> Vec<Draft<'a>> {
    let mut halves = Vec::new();
    for draft in drafts {
        if draft.family().dual_issue.is_some()
            && matches!(draft.form, Form::E32 | Form::Plain)
            && let Some(number) = draft.row.number_on(draft.generation, "dual")
        {
            halves.push(Half { draft, number });
        }
    }
    let mut pairs = Vec::new();
    for first in halves.iter().filter(|half| half.number < 1 << FIRST_HALF_BITS) {
        for second in halves.iter().filter(|half| half.draft.generation == first.draft.generation) {
            pairs.push(pair(first, second));
        }
    }
    pairs
}

fn pair<'a>(first: &Half<'_, 'a>, second: &Half<'_, 'a>) -> Draft<'a> {
    let x = first.draft;
    let y = second.draft;
    let ending = x.family().dual_issue.expect("only a generation with dual issue has halves");
    let mut draft = Draft {
        name: format!("V_DUAL_{}_X_{}{ending}", &x.name["V_".len()..], &y.name["V_".len()..]),
        operation: "V_DUAL".into(),
        format: Format::Vopd,
        number: first.number << SECOND_HALF_BITS | second.number,
        mnemonic: x.mnemonic.replacen("v_", "v_dual_", 1),
        suffix: "",
        form: Form::Plain,
        variant: Variant::WAVE32,
        flags: Flags::VALU,
        operands: paired_operands(x, y),
        halves: Some([x.name.clone(), y.name.clone()]),
        ..x.clone()
    };
    draft.schedule.held += y.schedule.held;
    for register in &y.uses {
        draft.reads(register);
    }
    draft
}

/// Both results, then the sources of each half. The second half's names end in `_y`, and its result is operand 1.
fn paired_operands(x: &Draft, y: &Draft) -> String {
    let in_second_half = |operand: &str| operand.replacen(':', "_y:", 1).replace("@0", "@1");
    let mut operands: Vec<String> = x.operands.split_whitespace().map(String::from).collect();
    let mut y_operands = y.operands.split_whitespace().map(in_second_half);
    operands.insert(1, y_operands.next().expect("a half has a result"));
    operands.extend(y_operands);
    operands.join(" ")
}
