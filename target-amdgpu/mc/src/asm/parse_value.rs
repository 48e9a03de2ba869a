//! Reads a register or a constant, and the modifiers around it.

use half::{bf16, f16};

use super::cursor::{ParseError, Parsed};
use super::expression::Expr;
use super::parse::{PENDING_LITERAL, Parser};
use super::spelling;
use crate::constant::{FIRST_FLOAT_CODE, fits, inline_code, inline_value, is_inline_constant};
use crate::imm::mods;
use crate::inst::Operand;
use crate::operand_code::check_register;
use crate::reg::{Half, Reg};
use crate::schema::{Format, OperandInfo, OperandKind, OperandName, ValueType};

/// What surrounds a value.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Context {
    Free,
    /// The bars of an absolute value, so that `|` is no operator.
    BetweenBars,
    /// `lit(..)`, which keeps a constant out of the inline ones.
    InLiteral,
}

/// The modifiers that wrap a value, from the outermost: the text before it, their bit, and the text after it.
const WRAPPERS: [(&str, i64, &str); 4] =
    [("neg(", mods::NEG, ")"), ("abs(", mods::ABS, ")"), ("|", mods::ABS, "|"), ("sext(", mods::SEXT, ")")];

impl Parser<'_, '_> {
    /// A register or constant inside its modifiers.
    pub(super) fn modified(&mut self, info: &OperandInfo) -> Parsed<Operand> {
        let desc = self.inst.desc();
        let column = self.cursor.column();
        let (operand, bits) = self.unwrap_modifiers(info)?;
        let modifiers = spelling::modifiers_of(info.name).and_then(|name| desc.operand(name));
        if let Some(modifiers) = modifiers
            && modifiers.kind != OperandKind::PackedMods
        {
            self.set_bits(modifiers.name, bits, true);
            self.note_column(modifiers.name, column);
        } else if bits != 0 {
            if desc.format != Format::Vop3p
                && let Some(value) = operand.imm()
                && let Some(folded) = fold_modifiers(value, bits, info.value_type)
            {
                return Ok(Operand::Imm(folded));
            }
            return Err(ParseError { column, message: "the operand takes no modifier".into() });
        }
        // In the long formats, the `op_sel` bits are what selects a high half.
        let is_high_half = operand.reg().and_then(Reg::half) == Some(Half::High);
        if is_high_half && desc.index_of(OperandName::OpSel).is_some() {
            match modifiers {
                Some(modifiers) => self.set_bits(modifiers.name, mods::OP_SEL_0, true),
                None => self.set_bits(OperandName::Src0Mods, mods::DST_OP_SEL, true),
            }
        }
        Ok(operand)
    }

    /// Returns the value and the bits of the modifiers around it.
    fn unwrap_modifiers(&mut self, info: &OperandInfo) -> Parsed<(Operand, i64)> {
        let start = self.cursor.rest;
        let may_be_modifier = start.starts_with(['-', '|', 'n', 'a']) || start.starts_with("sext");
        if !may_be_modifier {
            return Ok((self.value(info, Context::Free)?, 0));
        }
        let mut bits = if self.eat_negation()? { mods::NEG } else { 0 };
        let mut closings = [None; WRAPPERS.len()];
        for (slot, (opening, bit, closing)) in closings.iter_mut().zip(WRAPPERS) {
            if bits & bit == 0 && self.cursor.eat(opening) {
                bits |= bit;
                *slot = Some(closing);
            }
        }
        let context = if closings.contains(&Some("|")) { Context::BetweenBars } else { Context::Free };
        let operand = self.value(info, context)?;
        for closing in closings.iter().rev().flatten() {
            self.cursor.expect(closing)?;
        }
        Ok((operand, bits))
    }

    /// Takes a minus sign if it is a modifier. Before a number, it is part of that.
    fn eat_negation(&mut self) -> Parsed<bool> {
        let start = self.cursor.rest;
        if !self.cursor.eat("-") {
            return Ok(false);
        }
        let after = self.cursor.rest;
        if after.starts_with('-') {
            return self.cursor.error_at(start, "write `neg(..)` in place of a second minus sign");
        }
        let negates = after.starts_with('|') || after.starts_with("abs(") || self.cursor.register()?.is_some();
        self.cursor.rest = if negates { after } else { start };
        Ok(negates)
    }

    pub(super) fn value(&mut self, info: &OperandInfo, context: Context) -> Parsed<Operand> {
        let column = self.cursor.column();
        match self.cursor.register()? {
            Some(reg) => match check_register(reg, info, self.subtarget) {
                Ok(()) => Ok(reg.into()),
                Err(problem) => Err(ParseError { column, message: problem.to_string() }),
            },
            None if info.accepts_inline_constant() => self.constant(info, context),
            None => self.cursor.error("expected a register"),
        }
    }

    /// A constant, perhaps in `lit(..)`.
    pub(super) fn constant(&mut self, info: &OperandInfo, context: Context) -> Parsed<Operand> {
        if !self.cursor.eat("lit(") {
            return self.bare_constant(info.value_type, context);
        }
        let operand = self.bare_constant(info.value_type, Context::InLiteral)?;
        self.inst.keep_literal(info.name);
        self.cursor.expect(")")?;
        Ok(operand)
    }

    fn bare_constant(&mut self, value_type: ValueType, context: Context) -> Parsed<Operand> {
        let start = self.cursor.rest;
        let sign = if self.cursor.eat("-") { -1.0 } else { 1.0 };
        if let Some(number) = self.cursor.float() {
            // A 64-bit integer operand can have a float's bits only as an inline constant.
            let is_refused = context == Context::InLiteral && value_type == ValueType::I64;
            return match float_bits(sign * number, value_type) {
                Some(bits) if !is_refused => Ok(bits.into()),
                _ => self.cursor.error_at(start, "the operand cannot hold this number"),
            };
        }
        self.cursor.rest = start;
        if self.cursor.register()?.is_some() {
            return self.cursor.error_at(start, "expected a number");
        }
        let expr = if context == Context::BetweenBars { self.cursor.term()? } else { self.cursor.symbolic()? };
        let Expr::Constant(value) = expr else {
            self.wait_for(expr, start)?;
            return Ok(PENDING_LITERAL);
        };
        if context != Context::InLiteral && is_inline_constant(value, value_type) {
            return Ok(Operand::Imm(value));
        }
        let bits = value_type.bits().min(32);
        if !fits(value, bits) {
            return self.cursor.error_at(start, format!("the number does not fit in {bits} bits"));
        }
        // An integer gives the high half of a double.
        Ok(Operand::Imm(if value_type == ValueType::F64 { value << 32 } else { value }))
    }
}

/// Applies `abs` and `neg` to a floating-point constant, for an encoding that has no bits for them.
fn fold_modifiers(value: i64, bits: i64, value_type: ValueType) -> Option<i64> {
    if !value_type.is_float() || bits & mods::SEXT != 0 {
        return None;
    }
    let sign = 1i64 << (value_type.bits() - 1);
    let magnitude = sign.wrapping_sub(1);
    let mut value = value & (sign | magnitude);
    if bits & mods::ABS != 0 {
        value &= magnitude;
    }
    if bits & mods::NEG != 0 {
        value ^= sign;
    }
    Some(value)
}

/// The bit pattern of a floating-point number in an operand of this type, unless it is out of the type's range.
fn float_bits(number: f64, value_type: ValueType) -> Option<i64> {
    use ValueType::*;
    let double = number.to_bits() as i64;
    let single = number as f32;
    let inline_float = inline_code(single.to_bits().into(), F32).filter(|code| *code >= FIRST_FLOAT_CODE);
    let inline = inline_float.and_then(|code| inline_value(code, value_type));
    // A number may be rounded, but only to a normal one.
    let checked =
        |bits: i64, rounded: f64, is_normal: bool| if is_normal || rounded == number { Some(bits) } else { None };
    match value_type {
        I64 | F64 if is_inline_constant(double, value_type) => Some(double),
        I64 => None,
        // A literal is the high half of a double.
        F64 => Some((double >> 32) << 32),
        _ if inline.is_some() => inline,
        I16 | F16 | V2F16 => {
            let half = f16::from_f64(number);
            checked(half.to_bits().into(), half.to_f64(), half.is_normal())
        }
        Bf16 | V2Bf16 => {
            let half = bf16::from_f64(number);
            checked(half.to_bits().into(), half.to_f64(), half.is_normal())
        }
        Untyped | I32 | F32 | V2I16 | V2I32 | V2F32 => {
            checked(single.to_bits().into(), single.into(), single.is_normal())
        }
    }
}
