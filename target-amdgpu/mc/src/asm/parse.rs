//! Reads one instruction.
//!
//! The mnemonic gives a few candidate opcodes, shortest encoding first. The first whose syntax fits the line and
//! whose operands can be encoded wins. If none does, the error is that of the candidate that got furthest.

use std::borrow::Cow;

use super::cache_policy::check_reserved_bits;
use super::cursor::{Cursor, ParseError, Parsed, Scope};
use super::expression::Expr;
use super::parse_value::Context;
use super::spelling::ImpliedVcc;
use super::{mnemonic, parse_symbolic, rules, spelling, symbolic};
use crate::constant::fits;
use crate::encode::{EncodeError, check_encodable};
use crate::imm::{cpol, mods, sdwa};
use crate::inst::{DUAL_NAMES, Inst, Operand, RelocationKind, SymbolRef};
use crate::opcode::Opcode;
use crate::reg::Reg;
use crate::schema::{Flags, Format, MAX_OPERANDS, OperandInfo, OperandKind, OperandName, Piece};
use crate::subtarget::Subtarget;
use crate::table::Operation;

/// What stands in an instruction for a literal that waits for a symbol.
pub(super) const PENDING_LITERAL: Operand =
    Operand::Symbol(SymbolRef { symbol: 0, kind: RelocationKind::Rel32, addend: 0 });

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
    let comment = [line.find(';'), line.find("//")].into_iter().flatten().min();
    let code = &line[..comment.unwrap_or(line.len())];
    let mut cursor = Cursor::new(code, code.len(), scope, subtarget.generation());
    let start = cursor.rest;
    let (mut inst, pending) = statement(&mut cursor, subtarget)?;
    check_reserved_bits(&inst, subtarget).or_else(|message| cursor.error_at(start, message))?;
    let Some(Pending { expr, column, .. }) = pending else { return Ok(inst) };
    let reference = match expr.reference() {
        Some(reference) if inst.operands().contains(&PENDING_LITERAL) => reference,
        _ => return Err(ParseError { column, message: "expected a label, or a symbol plus a number".into() }),
    };
    for operand in inst.operands_mut() {
        if *operand == PENDING_LITERAL {
            *operand = Operand::Symbol(reference);
        }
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
        match parser.operands() {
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
    if !subtarget.features().dual_issue {
        return cursor.error(format!("{} has no dual-issue instructions", subtarget.processor()));
    }
    let Parser { inst: x, columns: x_columns, pending, .. } = dual_half(cursor, subtarget, None)?;
    cursor.expect("::")?;
    let mut parser = dual_half(cursor, subtarget, pending)?;
    parser.cursor.end()?;
    let y = parser.inst;
    let y_columns = parser.columns;
    let Some(inst) = Inst::dual(&x, &y, subtarget.generation()) else {
        return parser.cursor.error_at(start, "this instruction can only be the second of a pair");
    };
    if !inst.opcode.is_available(subtarget) {
        return parser.cursor.error_at(start, "dual issue needs wave32");
    }
    parser.inst = inst;
    for [name, second_name] in DUAL_NAMES {
        if let Some(index) = x.desc().index_of(name) {
            parser.note_column(name, x_columns[index]);
        }
        if let Some(index) = y.desc().index_of(name) {
            parser.note_column(second_name, y_columns[index]);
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
    // The pairs come last in the table, and whatever can be a first half can also be a second.
    let mut halves = Opcode::all().rev().map_while(Opcode::dual_halves).map(|[_, second]| second);
    let stem = |half: &Opcode| half.encoding(subtarget.generation()).stem().strip_prefix("v_");
    let found = cursor.known_word(|word| {
        let name = word.strip_prefix("v_dual_")?;
        halves.find(|half| stem(half) == Some(name))
    });
    let Some(opcode) = found else { return cursor.error("expected a dual-issue instruction") };
    let mut parser = Parser { pending, ..Parser::new(cursor, opcode, subtarget) };
    parser.positional(ImpliedVcc::Omitted)?;
    Ok(parser)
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
        let defaults = opcode.desc().operands().iter().map(|info| Operand::Imm(default_value(opcode, info)));
        let inst = Inst::with_operands(opcode, defaults);
        Parser { cursor, subtarget, inst, columns: [0; MAX_OPERANDS], pending: None }
    }

    pub(super) fn syntax(&self) -> &'static [Piece] {
        self.inst.opcode.encoding(self.subtarget.generation()).syntax()
    }

    pub(super) fn set_bits(&mut self, name: OperandName, bits: i64, on: bool) {
        let old = self.inst.imm(name).unwrap_or(0);
        let new = if on { old | bits } else { old & !bits };
        self.inst.set(name, new);
    }

    pub(super) fn note_column(&mut self, name: OperandName, column: usize) {
        if let Some(index) = self.inst.desc().index_of(name) {
            self.columns[index] = column;
        }
    }

    /// Reads all operands, and checks that they can be encoded.
    fn operands(&mut self) -> Parsed {
        self.positional(ImpliedVcc::Written)?;
        self.named()?;
        self.check_encoding()
    }

    fn positional(&mut self, vcc: ImpliedVcc) -> Parsed {
        let desc = self.inst.desc();
        for piece in self.syntax() {
            match *piece {
                Piece::Vcc if vcc == ImpliedVcc::Written => self.implied_vcc()?,
                Piece::M0 => {
                    self.cursor.choice(&["m0"])?;
                }
                Piece::Off => {
                    self.cursor.choice(&["off"])?;
                }
                Piece::Operand(name) => {
                    if desc.format == Format::Mtbuf && name == OperandName::Soffset {
                        self.early_format()?;
                    }
                    self.note_column(name, self.cursor.column());
                    self.operand(desc.operand(name).expect("the syntax names only the opcode's operands"))?;
                }
                Piece::Vcc | Piece::Named(_) | Piece::Word(_) => continue,
            }
            self.cursor.eat(",");
        }
        // A register that the text leaves out is the result.
        for (index, info) in desc.operands().iter().enumerate() {
            if info.is_register() && self.columns[index] == 0 {
                let result = self.inst.operands()[usize::from(info.tied_to.unwrap_or(0))];
                self.inst.operands_mut()[index] = result;
            }
        }
        Ok(())
    }

    fn implied_vcc(&mut self) -> Parsed {
        let desc = self.inst.desc();
        let vcc = self.subtarget.vcc();
        let found = self.cursor.known_word(|word| Reg::from_special_name(word).filter(|reg| *reg == vcc));
        let is_optional = desc.is(Flags::COMPARE) || desc.operation == Operation::V_CNDMASK_B32;
        if found.is_none() && !is_optional {
            return self.cursor.error(format!("expected `{vcc}`"));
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
            (OperandKind::Literal, _) => self.constant(info, Context::Free)?,
            (OperandKind::Optional, _) if self.cursor.rest.is_empty() => Operand::Imm(0),
            (_, OperandName::Offset) if matches!(self.cursor.rest, "" | "glc" | "dlc") => Operand::Imm(0),
            (OperandKind::Label, _) => self.branch_target()?,
            (_, OperandName::ExportTarget) => self.export_target()?,
            (_, OperandName::Attr) => self.attribute()?,
            (kind, _) => parse_symbolic::immediate(self.cursor, kind, self.subtarget.generation())?.into(),
        };
        self.inst.set(info.name, operand);
        Ok(())
    }

    fn export_target(&mut self) -> Parsed<Operand> {
        const TARGETS: i64 = 64;
        let find = |word: &str| (0..TARGETS).find(|target| spelling::export_target(*target).as_deref() == Some(word));
        match self.cursor.known_word(find) {
            Some(target) => Ok(target.into()),
            None => self.cursor.error("expected an export target"),
        }
    }

    fn branch_target(&mut self) -> Parsed<Operand> {
        let start = self.cursor.rest;
        let word = self.cursor.peek_word();
        let is_numbered = word.strip_suffix(['b', 'f']).is_some_and(|number| number.parse::<u32>().is_ok());
        let is_name = is_numbered || word.starts_with(|first: char| !first.is_ascii_digit());
        if is_name && let Some(label) = self.cursor.scope.label(word) {
            self.cursor.expect(word)?;
            return Ok(Operand::Label(label));
        }
        if self.cursor.register()?.is_some() {
            return self.cursor.error_at(start, "expected a label or a distance");
        }
        match self.cursor.symbolic()? {
            Expr::Constant(distance) if fits(distance, 16) => Ok(Operand::Imm((distance as i16).into())),
            Expr::Constant(_) => self.cursor.error_at(start, "the distance does not fit in 16 bits"),
            expr => {
                self.wait_for(expr, start)?;
                Ok(Operand::Label(0))
            }
        }
    }

    /// Keeps the expression that has been read since `start`.
    pub(super) fn wait_for(&mut self, expr: Expr, start: &'line str) -> Parsed {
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
            let number = number.parse::<i64>().ok()?;
            let channel = spelling::CHANNELS.iter().position(|other| *other == channel)?;
            Some((number, channel))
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
        self.value(info, Context::Free)
    }

    fn error_in<T>(&self, name: OperandName, message: String) -> Parsed<T> {
        let column = self.inst.desc().index_of(name).map(|index| self.columns[index]).filter(|column| *column != 0);
        Err(ParseError { column: column.unwrap_or(self.cursor.column()), message })
    }

    fn check_encoding(&self) -> Parsed {
        let lacks_glc = self.inst.imm(OperandName::Cpol).is_some_and(|policy| policy & cpol::GLC == 0);
        if lacks_glc && self.inst.desc().is(Flags::ATOMIC_RETURN) {
            return self.cursor.error("an atomic that returns a value needs glc, sc0 or TH_ATOMIC_RETURN");
        }
        match check_encodable(&self.inst, self.subtarget) {
            Ok(()) => Ok(()),
            Err(EncodeError::Operand { name, problem, .. }) => self.error_in(name, problem.to_string()),
            Err(other) => self.cursor.error(other.to_string()),
        }
    }

    fn finish(mut self) -> Parsed<(Inst, Option<Pending<'line>>)> {
        // llvm-mc shows the accumulator's bit when it assembles, and not when it disassembles.
        if spelling::accumulates_high(&self.inst) && self.inst.desc().index_of(OperandName::OpSel).is_some() {
            self.inst.set(OperandName::OpSel, mods::OP_SEL_0);
        }
        match rules::check(&self.inst, self.subtarget) {
            Ok(()) => Ok((self.inst, self.pending)),
            Err((name, rule)) => self.error_in(name, rule.into()),
        }
    }
}

/// The value of an operand that the text leaves out.
fn default_value(opcode: Opcode, info: &OperandInfo) -> i64 {
    use OperandName::*;
    const ALL_FOUR: i64 = 0xf;
    match info.name {
        RowMask | BankMask => ALL_FOUR,
        DstSel | Src0Sel | Src1Sel => sdwa::DWORD,
        DstUnused => sdwa::UNUSED_PRESERVE,
        BufferFormat => symbolic::DEFAULT_BUFFER_FORMAT,
        _ if info.kind == OperandKind::PackedMods && opcode.desc().index_of(OpSelHi).is_some() => mods::OP_SEL_1,
        _ => 0,
    }
}
