//! Reads one instruction.
//!
//! The mnemonic gives a few candidate opcodes, shortest encoding first. The first whose syntax fits the line and
//! whose operands can be encoded wins. If none does, the error is that of the candidate that got furthest.

use std::borrow::Cow;

use half::{bf16, f16};

use super::cursor::{Cursor, ParseError, Parsed, Scope};
use super::expression::Expr;
use super::{mnemonic, parse_symbolic, rules, spelling, symbolic};
use crate::constant::{FIRST_FLOAT_CODE, fits, inline_code, inline_value, is_inline_constant};
use crate::encode::{EncodeError, check_encodable};
use crate::imm::{cpol, mods, sdwa};
use crate::inst::{DUAL_NAMES, Inst, Operand, RelocationKind, SymbolRef};
use crate::opcode::Opcode;
use crate::operand_code::check_register;
use crate::reg::{Half, Reg};
use crate::schema::{Flags, Format, MAX_OPERANDS, OperandInfo, OperandKind, OperandName, Piece, ValueType};
use crate::subtarget::Subtarget;
use crate::table::Operation;

/// What stands in an instruction for a literal that waits for a symbol.
const PENDING_LITERAL: Operand = Operand::Symbol(SymbolRef { symbol: 0, kind: RelocationKind::Rel32, addend: 0 });

/// The expression of a literal or a branch target that waits for a symbol. An instruction has at most one.
pub(crate) struct Pending<'line> {
    pub(crate) expr: Expr,
    pub(crate) text: &'line str,
    pub(crate) column: usize,
}

/// Reads a line that holds one instruction, and perhaps a comment. It can use no labels or symbols.
pub fn parse(line: &str, subtarget: &Subtarget) -> Result<Inst, ParseError> {
    parse_with(line, subtarget, &mut ())
}

/// Like [`parse`], with a scope that says what names mean.
pub fn parse_with(line: &str, subtarget: &Subtarget, scope: &mut dyn Scope) -> Result<Inst, ParseError> {
    let code = &line[..[line.find(';'), line.find("//")].into_iter().flatten().min().unwrap_or(line.len())];
    let (mut inst, pending) = statement(&mut Cursor::new(code, code.len(), scope, subtarget.generation()), subtarget)?;
    if let Some(Pending { expr, column, .. }) = pending {
        let reference = expr.reference().filter(|_| inst.operands().contains(&PENDING_LITERAL));
        let reference =
            reference.ok_or(ParseError { column, message: "expected a label, or a symbol plus a number".into() })?;
        let literals = inst.operands_mut().iter_mut().filter(|operand| **operand == PENDING_LITERAL);
        literals.for_each(|operand| *operand = Operand::Symbol(reference));
    }
    Ok(inst)
}

/// Reads an instruction, to the end of the line.
pub(crate) fn statement<'line>(
    cursor: &mut Cursor<'line>,
    subtarget: &Subtarget,
) -> Parsed<(Inst, Option<Pending<'line>>)> {
    if cursor.rest.starts_with("v_dual_") {
        return dual(cursor, subtarget);
    }
    let line = cursor.rest;
    let mut name = Cow::Borrowed(cursor.word());
    if name.bytes().any(|letter| letter.is_ascii_uppercase()) {
        name.to_mut().make_ascii_lowercase();
    }
    let start = cursor.rest;
    let mut furthest: Option<ParseError> = None;
    for opcode in mnemonic::candidates(&name, subtarget) {
        cursor.rest = start;
        let mut parser = Parser::new(cursor, opcode, subtarget);
        match parser.positional(true).and_then(|()| parser.named()).and_then(|()| parser.check_encoding()) {
            Ok(()) => return parser.finish(),
            Err(error) if furthest.as_ref().is_none_or(|other| error.column > other.column) => furthest = Some(error),
            Err(_) => {}
        }
    }
    match furthest {
        Some(error) => Err(error),
        None if name.is_empty() => cursor.error("expected an instruction"),
        None if name.starts_with("image_") => cursor.error_at(line, "image instructions are not supported"),
        None => cursor.error_at(line, format!("{} has no instruction `{name}`", subtarget.processor())),
    }
}

fn dual<'line>(cursor: &mut Cursor<'line>, subtarget: &Subtarget) -> Parsed<(Inst, Option<Pending<'line>>)> {
    let start = cursor.rest;
    // The pairs come last in the table.
    if Opcode::all().next_back().is_none_or(|pair| pair.base_size(subtarget.generation()) == 0) {
        return cursor.error(format!("{} has no dual-issue instructions", subtarget.processor()));
    }
    let Parser { inst: x, columns: x_columns, pending, .. } = dual_half(cursor, subtarget, None)?;
    cursor.expect("::")?;
    let mut parser = dual_half(cursor, subtarget, pending)?;
    parser.cursor.end()?;
    let (y, y_columns) = (parser.inst, parser.columns);
    let Some(inst) = Inst::dual(&x, &y) else {
        return parser.cursor.error_at(start, "this instruction can only be the second of a pair");
    };
    if !inst.opcode.is_available(subtarget) {
        return parser.cursor.error_at(start, "dual issue needs wave32");
    }
    parser.inst = inst;
    for names in DUAL_NAMES {
        for ((half, columns), name) in [(&x, x_columns), (&y, y_columns)].into_iter().zip(names) {
            parser.note_column(name, half.desc().index_of(names[0]).map_or(0, |index| columns[index]));
        }
    }
    parser.check_encoding()?;
    parser.finish()
}

fn dual_half<'a, 'line>(
    cursor: &'a mut Cursor<'line>,
    subtarget: &'a Subtarget,
    pending: Option<Pending<'line>>,
) -> Parsed<Parser<'a, 'line>> {
    let mut halves = Opcode::all().rev().map_while(Opcode::dual_halves).map(|[_, second]| second);
    let stem = |half: &Opcode| half.encoding(subtarget.generation()).stem().strip_prefix("v_");
    let found = cursor.known_word(|word| {
        let name = word.strip_prefix("v_dual_")?;
        halves.find(|half| stem(half) == Some(name))
    });
    let Some(opcode) = found else { return cursor.error("expected a dual-issue instruction") };
    let mut parser = Parser { pending, ..Parser::new(cursor, opcode, subtarget) };
    parser.positional(false).map(|()| parser)
}

/// Reads the operands of one candidate opcode.
pub(super) struct Parser<'a, 'line> {
    pub(super) cursor: &'a mut Cursor<'line>,
    pub(super) subtarget: &'a Subtarget,
    pub(super) inst: Inst,
    /// Where each operand is, or zero if it was left out.
    columns: [usize; MAX_OPERANDS],
    pending: Option<Pending<'line>>,
}

impl<'a, 'line> Parser<'a, 'line> {
    /// Starts with the values of the operands that may be left out.
    fn new(cursor: &'a mut Cursor<'line>, opcode: Opcode, subtarget: &'a Subtarget) -> Self {
        use OperandName::*;
        let default = |info: &OperandInfo| match info.name {
            RowMask | BankMask => 0xf,
            DstSel | Src0Sel | Src1Sel => sdwa::DWORD,
            DstUnused => sdwa::UNUSED_PRESERVE,
            BufferFormat => symbolic::DEFAULT_BUFFER_FORMAT,
            _ if info.kind == OperandKind::PackedMods && opcode.desc().index_of(OpSelHi).is_some() => mods::OP_SEL_1,
            _ => 0,
        };
        let inst = Inst::with_operands(opcode, opcode.desc().operands().iter().map(|info| default(info).into()));
        Parser { cursor, subtarget, inst, columns: [0; MAX_OPERANDS], pending: None }
    }

    pub(super) fn syntax(&self) -> &'static [Piece] {
        self.inst.opcode.encoding(self.subtarget.generation()).syntax()
    }

    pub(super) fn set_bits(&mut self, name: OperandName, bits: i64, on: bool) {
        let old = self.inst.imm(name).unwrap_or(0);
        self.inst.set(name, if on { old | bits } else { old & !bits });
    }

    pub(super) fn note_column(&mut self, name: OperandName, column: usize) {
        if let Some(index) = self.inst.desc().index_of(name) {
            self.columns[index] = column;
        }
    }

    fn positional(&mut self, shows_vcc: bool) -> Parsed {
        let desc = self.inst.desc();
        for piece in self.syntax() {
            match *piece {
                Piece::Vcc if shows_vcc => {
                    let vcc = self.subtarget.vcc();
                    let found = self.cursor.known_word(|word| Reg::from_special_name(word).filter(|reg| *reg == vcc));
                    if found.is_none() && !desc.is(Flags::COMPARE) && desc.operation != Operation::V_CNDMASK_B32 {
                        return self.cursor.error(format!("expected `{vcc}`"));
                    }
                }
                Piece::Off => self.cursor.choice(&["off"]).map(drop)?,
                Piece::Operand(name) => {
                    if desc.format == Format::Mtbuf && name == OperandName::Soffset {
                        self.early_format()?;
                    }
                    self.note_column(name, self.cursor.column());
                    desc.operand(name).map_or(Ok(()), |info| self.operand(info))?;
                }
                Piece::Vcc | Piece::Named(_) | Piece::Word(_) => continue,
            }
            self.cursor.eat(",");
        }
        for (index, info) in desc.operands().iter().enumerate() {
            if info.is_register() && self.columns[index] == 0 {
                self.inst.operands_mut()[index] = self.inst.operands()[usize::from(info.tied_to.unwrap_or(0))];
            }
        }
        Ok(())
    }

    /// Older assembly gives a buffer's format before the offset register.
    fn early_format(&mut self) -> Parsed {
        let format = parse_symbolic::numeric_format(self.cursor, self.subtarget.generation())?;
        self.inst.set(OperandName::BufferFormat, format);
        Ok(())
    }

    fn operand(&mut self, info: &OperandInfo) -> Parsed {
        let operand = match (info.kind, info.name) {
            (OperandKind::Value, _) if self.inst.desc().format == Format::Exp => self.exported(info)?,
            (OperandKind::Value, _) => self.modified(info)?,
            (OperandKind::Literal, _) => self.constant(info, false)?,
            (OperandKind::Optional, _) if self.cursor.rest.is_empty() => Operand::Imm(0),
            (_, OperandName::Offset) if matches!(self.cursor.rest, "" | "glc" | "dlc") => Operand::Imm(0),
            (OperandKind::Label, _) => self.branch_target()?,
            (_, OperandName::ExportTarget) => {
                let target = self.cursor.known_word(|word| {
                    (0..64).find(|target| spelling::export_target(*target) == word && !word.starts_with("invalid"))
                });
                target.map_or_else(|| self.cursor.error("expected an export target"), |target| Ok(target.into()))?
            }
            (_, OperandName::Attr) => self.attribute()?,
            (kind, _) => parse_symbolic::immediate(self.cursor, kind, self.subtarget.generation())?.into(),
        };
        self.inst.set(info.name, operand);
        Ok(())
    }

    fn branch_target(&mut self) -> Parsed<Operand> {
        let (start, word) = (self.cursor.rest, self.cursor.peek_word());
        let is_numbered = word.strip_suffix(['b', 'f']).is_some_and(|number| number.parse::<u32>().is_ok());
        let is_name = is_numbered || word.starts_with(|first: char| !first.is_ascii_digit());
        if let Some(label) = is_name.then(|| self.cursor.scope.label(word)).flatten() {
            return self.cursor.expect(word).map(|()| Operand::Label(label));
        }
        if self.cursor.register()?.is_some() {
            return self.cursor.error_at(start, "expected a label or a distance");
        }
        match self.cursor.symbolic()? {
            Expr::Constant(distance) if fits(distance, 16) => Ok(Operand::Imm((distance as i16).into())),
            Expr::Constant(_) => self.cursor.error_at(start, "the distance does not fit in 16 bits"),
            expr => self.wait_for(expr, start).map(|()| Operand::Label(0)),
        }
    }

    /// Keeps the expression that has been read since `start`.
    fn wait_for(&mut self, expr: Expr, start: &'line str) -> Parsed {
        if self.pending.as_ref().is_some_and(|other| other.expr != expr) {
            return self.cursor.error_at(start, "an instruction has room for only one literal");
        }
        let length = start.len() - self.cursor.rest.len();
        self.pending = Some(Pending { expr, text: start[..length].trim_end(), column: self.cursor.column() - length });
        Ok(())
    }

    fn attribute(&mut self) -> Parsed<Operand> {
        let parts = self.cursor.known_word(|word| {
            let (number, channel) = word.strip_prefix("attr")?.split_once('.')?;
            Some((number.parse::<i64>().ok()?, spelling::CHANNELS.iter().position(|other| *other == channel)?))
        });
        let Some((number, channel)) = parts else {
            return self.cursor.error("expected an attribute, such as `attr0.x`");
        };
        self.inst.set(OperandName::AttrChan, channel as i64);
        Ok(number.into())
    }

    fn exported(&mut self, info: &OperandInfo) -> Parsed<Operand> {
        if self.cursor.eat_word("off") {
            return Ok(Reg::vgpr(0, 1).into());
        }
        let position = spelling::SOURCES.iter().position(|name| *name == info.name).unwrap_or(0);
        self.set_bits(OperandName::Enable, 1 << position, true);
        self.value(info, false)
    }

    /// A register or constant inside its modifiers.
    fn modified(&mut self, info: &OperandInfo) -> Parsed<Operand> {
        let (desc, column) = (self.inst.desc(), self.cursor.column());
        let (operand, bits) = self.unwrap_modifiers(info)?;
        let modifiers = spelling::modifiers_of(info.name).and_then(|name| desc.operand(name));
        match modifiers.filter(|modifiers| modifiers.kind != OperandKind::PackedMods) {
            Some(modifiers) => {
                self.set_bits(modifiers.name, bits, true);
                self.note_column(modifiers.name, column);
            }
            None if bits != 0 => {
                let folded = operand
                    .imm()
                    .filter(|_| desc.format != Format::Vop3p)
                    .and_then(|value| fold_modifiers(value, bits, info.value_type));
                return folded
                    .map(Operand::Imm)
                    .ok_or(ParseError { column, message: "the operand takes no modifier".into() });
            }
            None => {}
        }
        // In the long formats, the `op_sel` bits are what selects a high half.
        if operand.reg().and_then(Reg::half) == Some(Half::High) && desc.index_of(OperandName::OpSel).is_some() {
            let (name, bit) =
                modifiers.map_or((OperandName::Src0Mods, mods::DST_OP_SEL), |source| (source.name, mods::OP_SEL_0));
            self.set_bits(name, bit, true);
        }
        Ok(operand)
    }

    /// Returns the value and the bits of the modifiers around it.
    fn unwrap_modifiers(&mut self, info: &OperandInfo) -> Parsed<(Operand, i64)> {
        let start = self.cursor.rest;
        if !start.starts_with(['-', '|', 'n', 'a']) && !start.starts_with("sext") {
            return Ok((self.value(info, false)?, 0));
        }
        // Before a number, a minus sign is part of it.
        let mut bits = 0;
        if self.cursor.eat("-") {
            let after = self.cursor.rest;
            if after.starts_with('-') {
                return self.cursor.error_at(start, "write `neg(..)` in place of a second minus sign");
            }
            let negates = after.starts_with('|') || after.starts_with("abs(") || self.cursor.register()?.is_some();
            (self.cursor.rest, bits) = if negates { (after, mods::NEG) } else { (start, 0) };
        }
        let wrappers =
            [("neg(", mods::NEG, ")"), ("abs(", mods::ABS, ")"), ("|", mods::ABS, "|"), ("sext(", mods::SEXT, ")")];
        let open = wrappers.map(|(opening, bit, closing)| {
            (bits & bit == 0 && self.cursor.eat(opening)).then(|| bits |= bit).map(|()| closing)
        });
        let operand = self.value(info, open.contains(&Some("|")))?;
        open.iter().rev().flatten().try_for_each(|closing| self.cursor.expect(closing))?;
        Ok((operand, bits))
    }

    fn value(&mut self, info: &OperandInfo, is_between_bars: bool) -> Parsed<Operand> {
        let column = self.cursor.column();
        match self.cursor.register()? {
            Some(reg) => match check_register(reg, info, self.subtarget) {
                Ok(()) => Ok(reg.into()),
                Err(problem) => Err(ParseError { column, message: problem.to_string() }),
            },
            None if info.accepts_inline_constant() => self.constant(info, is_between_bars),
            None => self.cursor.error("expected a register"),
        }
    }

    /// A constant, which `lit(..)` keeps out of the inline ones.
    fn constant(&mut self, info: &OperandInfo, is_between_bars: bool) -> Parsed<Operand> {
        if !self.cursor.eat("lit(") {
            return self.bare_constant(info.value_type, is_between_bars, false);
        }
        let operand = self.bare_constant(info.value_type, false, true)?;
        self.inst.keep_literal(info.name);
        self.cursor.expect(")").map(|()| operand)
    }

    fn bare_constant(&mut self, value_type: ValueType, is_between_bars: bool, is_literal: bool) -> Parsed<Operand> {
        let start = self.cursor.rest;
        let sign = if self.cursor.eat("-") { -1.0 } else { 1.0 };
        if let Some(number) = self.cursor.float() {
            let bits = float_bits(sign * number, value_type).filter(|_| !is_literal || value_type != ValueType::I64);
            return bits.map_or_else(
                || self.cursor.error_at(start, "the operand cannot hold this number"),
                |bits| Ok(bits.into()),
            );
        }
        self.cursor.rest = start;
        if self.cursor.register()?.is_some() {
            return self.cursor.error_at(start, "expected a number");
        }
        let value = match if is_between_bars { self.cursor.term()? } else { self.cursor.symbolic()? } {
            Expr::Constant(value) => value,
            expr => return self.wait_for(expr, start).map(|()| PENDING_LITERAL),
        };
        let is_literal = is_literal || !is_inline_constant(value, value_type);
        let bits = value_type.bits().min(32);
        if is_literal && !fits(value, bits) {
            return self.cursor.error_at(start, format!("the number does not fit in {bits} bits"));
        }
        // An integer gives the high half of a double.
        Ok(Operand::Imm(if is_literal && value_type == ValueType::F64 { value << 32 } else { value }))
    }

    fn error_in<T>(&self, name: OperandName, message: String) -> Parsed<T> {
        let column = self.inst.desc().index_of(name).map(|index| self.columns[index]).filter(|column| *column != 0);
        Err(ParseError { column: column.unwrap_or(self.cursor.column()), message })
    }

    fn check_encoding(&self) -> Parsed {
        if self.inst.desc().is(Flags::ATOMIC_RETURN)
            && self.inst.imm(OperandName::Cpol).is_some_and(|policy| policy & cpol::GLC == 0)
        {
            return self.cursor.error("an atomic that returns a value needs glc or sc0");
        }
        match check_encodable(&self.inst, self.subtarget) {
            Ok(()) => Ok(()),
            Err(EncodeError::Operand { name, problem, .. }) => self.error_in(name, problem.to_string()),
            Err(other) => self.cursor.error(other.to_string()),
        }
    }

    fn finish(mut self) -> Parsed<(Inst, Option<Pending<'line>>)> {
        // llvm-mc shows the accumulator's bit when it assembles, and not when it disassembles.
        if spelling::accumulates_high(&self.inst) {
            self.inst.set(OperandName::OpSel, mods::OP_SEL_0);
        }
        match rules::check(&self.inst, self.subtarget) {
            Ok(()) => Ok((self.inst, self.pending)),
            Err((name, rule)) => self.error_in(name, rule.into()),
        }
    }
}

/// Applies `abs` and `neg` to a floating-point constant, for an encoding that has no bits for them.
fn fold_modifiers(value: i64, bits: i64, value_type: ValueType) -> Option<i64> {
    let sign = 1i64 << (value_type.bits() - 1);
    let value = value & (sign | sign.wrapping_sub(1));
    let magnitude = if bits & mods::ABS != 0 { value & !sign } else { value };
    (value_type.is_float() && bits & mods::SEXT == 0).then_some(if bits & mods::NEG != 0 {
        magnitude ^ sign
    } else {
        magnitude
    })
}

/// The bit pattern of a floating-point number in an operand of this type, unless it is out of the type's range.
fn float_bits(number: f64, value_type: ValueType) -> Option<i64> {
    use ValueType::*;
    let double = number.to_bits() as i64;
    let single = i64::from((number as f32).to_bits());
    let inline = inline_code(single, F32)
        .filter(|code| *code >= FIRST_FLOAT_CODE)
        .and_then(|code| inline_value(code, value_type));
    let (bits, rounded, is_normal) = match value_type {
        I64 | F64 if is_inline_constant(double, value_type) => return Some(double),
        I64 => return None,
        // A literal is the high half of a double.
        F64 => return Some(double >> 32 << 32),
        _ if inline.is_some() => return inline,
        I16 | F16 | V2F16 => {
            let half = f16::from_f64(number);
            (half.to_bits().into(), half.to_f64(), half.is_normal())
        }
        Bf16 | V2Bf16 => {
            let half = bf16::from_f64(number);
            (half.to_bits().into(), half.to_f64(), half.is_normal())
        }
        Untyped | I32 | F32 | V2I16 | V2I32 | V2F32 => (single, f64::from(number as f32), (number as f32).is_normal()),
    };
    (is_normal || rounded == number).then_some(bits)
}
