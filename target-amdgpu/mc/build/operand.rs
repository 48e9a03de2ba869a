//! Reads the notation for operands that the table and the form rules share.
//!
//! An operand is `[=][&]name[:class[:type[+|!]]][@tied]`, as docs/instruction-table.md describes.

use std::collections::HashMap;

use crate::opcodes::ABSENT_FIELD;
use crate::rows::member;
use crate::schema::{Generation, OperandFlags, OperandInfo, OperandKind, OperandName, ValueType};

/// Reads operands, remembering each: a few hundred spellings make up all the operands of the table.
#[derive(Default)]
pub struct OperandReader(HashMap<String, OperandInfo>);

impl OperandReader {
    pub fn read(&mut self, text: &str) -> OperandInfo {
        if let Some(known) = self.0.get(text) {
            return *known;
        }
        let operand = parse(text).unwrap_or_else(|| panic!("bad operand `{text}`"));
        self.0.insert(text.into(), operand);
        operand
    }
}

pub fn value_type(word: &str) -> ValueType {
    member(ValueType::ALL, word).unwrap_or_else(|| panic!("unknown type `{word}`"))
}

fn parse(text: &str) -> Option<OperandInfo> {
    let mut flags = OperandFlags::empty();
    flags.set(OperandFlags::DEF, text.starts_with('='));
    flags.set(OperandFlags::EARLY_CLOBBER, text.contains('&'));
    flags.set(OperandFlags::INLINE, text.contains(['+', '!']));
    flags.set(OperandFlags::LITERAL, text.contains('+'));
    let (text, tied_to) = match text.split_once('@') {
        Some((text, index)) => (text, Some(index.parse().ok()?)),
        None => (text, None),
    };
    let mut parts = text.trim_matches(['=', '&', '+', '!']).split(':');
    let name = parts.next()?;
    let mut operand = OperandInfo {
        name: member(OperandName::ALL, name)?,
        kind: if name.ends_with("_mods") { OperandKind::NegAbs } else { OperandKind::Number },
        flags,
        value_type: ValueType::Untyped,
        bits: 0,
        tied_to,
        fields: [ABSENT_FIELD; Generation::ALL.len()],
    };
    if let Some(class) = parts.next() {
        parse_class(class, &mut operand)?;
    }
    if let Some(word) = parts.next() {
        operand.value_type = value_type(word);
    }
    Some(operand)
}

/// Reads a literal's width, the kind of an immediate, or a register class.
fn parse_class(class: &str, operand: &mut OperandInfo) -> Option<()> {
    if let "k16" | "k32" = class {
        operand.kind = OperandKind::Literal;
        operand.value_type = if class == "k16" { ValueType::F16 } else { ValueType::F32 };
    } else if let Some(kind) = member(OperandKind::ALL, class) {
        operand.kind = kind;
    } else {
        parse_register_class(class, operand)?;
    }
    Some(())
}

/// Reads the register files (`s`, `v`, `a`), the width, and the restrictions (`l`, `u`, `m`, `e`, `h`, `x`).
fn parse_register_class(class: &str, operand: &mut OperandInfo) -> Option<()> {
    operand.flags.set(OperandFlags::LANE_MASK, class.starts_with("mask"));
    let class = class.replace("mask", "s64");
    let (files, rest) = class.split_at(class.find(|letter: char| letter.is_ascii_digit())?);
    let width = rest.trim_end_matches(char::is_alphabetic);
    let restrictions = &rest[width.len()..];
    operand.kind = OperandKind::Value;
    operand.bits = width.parse().ok()?;
    for letter in files.chars().chain(restrictions.chars()) {
        operand.flags |= match letter {
            's' => OperandFlags::SGPR,
            'v' => OperandFlags::VGPR,
            'a' => OperandFlags::AGPR,
            'l' => OperandFlags::LOW_128,
            'u' => OperandFlags::UNALIGNED,
            'm' => OperandFlags::NOT_M0,
            'e' => OperandFlags::NOT_EXEC,
            'h' => OperandFlags::NOT_EXEC_HI,
            'x' => OperandFlags::NOT_M0 | OperandFlags::NOT_EXEC,
            _ => return None,
        };
    }
    Some(())
}
