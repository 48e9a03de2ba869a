//! Reads one instruction.
//!
//! The mnemonic gives a few candidate opcodes, shortest encoding first. The first whose syntax fits the line and
//! whose operands can be encoded wins. If none does, the error is that of the candidate that got furthest.

use half::{bf16, f16};

use super::cursor::{Cursor, ParseError, Parsed, Scope};
use super::spelling::{self, OUTPUT_MODIFIERS, SDWA_SELECTORS, SDWA_UNUSED};
use super::{parse_symbolic, symbolic};
use crate::constant::{FIRST_FLOAT_CODE, fits, inline_code, inline_value, is_inline_constant};
use crate::encode::{EncodeError, check_encodable};
use crate::imm::{cpol, dpp, mods, sdwa};
use crate::inst::{Inst, Operand, RelocationKind, SymbolRef};
use crate::opcode::Opcode;
use crate::operand_code::check_register;
use crate::reg::{Half, Reg};
use crate::schema::{
    Flags, Form, Format, Generation, MAX_OPERANDS, OperandInfo, OperandKind, OperandName, Piece, ValueType,
};
use crate::subtarget::Subtarget;
use crate::table::Column;

/// The suffixes of a mnemonic, and the forms that each allows.
const SUFFIXES: [(&str, &[Form]); 6] = [
    ("_e64_dpp", &[Form::E64Dpp, Form::E64Dpp8]),
    ("_dpp", &[Form::Dpp, Form::Dpp8, Form::E64Dpp, Form::E64Dpp8]),
    ("_sdwa", &[Form::Sdwa]),
    ("_e32", &[Form::E32, Form::Plain]),
    ("_e64", &[Form::E64, Form::Plain]),
    ("", Form::ALL),
];

/// Reads a line that holds one instruction, and perhaps a comment. It can use no labels or symbols.
pub fn parse(line: &str, subtarget: &Subtarget) -> Result<Inst, ParseError> {
    parse_with(line, subtarget, &mut ())
}

/// Like [`parse`], with a scope that says what names mean.
pub fn parse_with(line: &str, subtarget: &Subtarget, scope: &mut dyn Scope) -> Result<Inst, ParseError> {
    let mut cursor = Cursor::new(line, scope);
    if cursor.rest.starts_with("v_dual_") {
        return dual(&mut cursor, subtarget);
    }
    let column = cursor.column();
    let mnemonic = cursor.word().to_ascii_lowercase();
    let start = cursor.rest;
    let mut furthest =
        ParseError { column, message: format!("{} has no instruction `{mnemonic}`", subtarget.processor()) };
    for opcode in candidates(&mnemonic, subtarget) {
        cursor.rest = start;
        let mut parser = Parser::new(&mut cursor, opcode, subtarget);
        match parser.positional(true).and_then(|()| parser.named()).and_then(|()| parser.finish()) {
            Ok(inst) => return Ok(inst),
            Err(error) if error.column > furthest.column => furthest = error,
            Err(_) => {}
        }
    }
    Err(furthest)
}

fn candidates(mnemonic: &str, subtarget: &Subtarget) -> impl Iterator<Item = Opcode> {
    let split = SUFFIXES.iter().find_map(|(suffix, forms)| Some((mnemonic.strip_suffix(suffix)?, *forms)));
    let (mut stem, forms) = split.unwrap_or((mnemonic, Form::ALL));
    let column = Column::of(subtarget.generation());
    // Later generations still accept the names that they have changed.
    if column.opcodes_for_stem(stem).next().is_none() {
        let renamed =
            Column::of(Generation::Cdna3).opcodes_for_stem(stem).find_map(|opcode| opcode.for_subtarget(subtarget));
        stem = renamed.map_or(stem, |opcode| opcode.encoding(subtarget.generation()).stem());
    }
    column
        .opcodes_for_stem(stem)
        .filter(move |opcode| forms.contains(&opcode.desc().form) && opcode.is_available(subtarget))
}

fn dual(cursor: &mut Cursor, subtarget: &Subtarget) -> Parsed<Inst> {
    let column = cursor.column();
    let x = dual_half(cursor, subtarget)?;
    cursor.expect("::")?;
    let y = dual_half(cursor, subtarget)?;
    if !cursor.rest.is_empty() {
        return cursor.error("expected the end of the instruction");
    }
    let error = |message: String| ParseError { column, message };
    let inst = Inst::dual(&x, &y).ok_or_else(|| error("this instruction can only be the second of a pair".into()))?;
    check_encodable(&inst, subtarget).map(|()| inst).map_err(|problem| error(problem.to_string()))
}

fn dual_half(cursor: &mut Cursor, subtarget: &Subtarget) -> Parsed<Inst> {
    let mut halves = Opcode::all().rev().map_while(Opcode::dual_halves).map(|[_, second]| second);
    let stem = |half: &Opcode| half.encoding(subtarget.generation()).stem().strip_prefix("v_");
    let found = cursor
        .known_word(|word| halves.find(|half| stem(half).is_some() && stem(half) == word.strip_prefix("v_dual_")));
    let Some(opcode) = found else { return cursor.error("expected a dual-issue instruction") };
    let mut parser = Parser::new(cursor, opcode, subtarget);
    parser.positional(false).map(|()| parser.inst)
}

/// Reads the operands of one candidate opcode.
struct Parser<'a, 'line> {
    cursor: &'a mut Cursor<'line>,
    subtarget: &'a Subtarget,
    inst: Inst,
    /// Where each operand is, or zero if it was left out.
    columns: [usize; MAX_OPERANDS],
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
        Parser { cursor, subtarget, inst, columns: [0; MAX_OPERANDS] }
    }

    fn syntax(&self) -> &'static [Piece] {
        self.inst.opcode.encoding(self.subtarget.generation()).syntax()
    }

    fn set_bits(&mut self, name: OperandName, bits: i64, on: bool) {
        let old = self.inst.imm(name).unwrap_or(0);
        self.inst.set(name, if on { old | bits } else { old & !bits });
    }

    fn note_column(&mut self, name: OperandName, column: usize) {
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
                    found.map_or_else(|| self.cursor.error(format!("expected `{vcc}`")), |_| Ok(()))?;
                }
                Piece::Off => self.cursor.choice(&["off"]).map(drop)?,
                Piece::Operand(name) => {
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

    fn operand(&mut self, info: &OperandInfo) -> Parsed {
        let operand = match (info.kind, info.name) {
            (OperandKind::Value, _) if self.inst.desc().format == Format::Exp => self.exported(info)?,
            (OperandKind::Value, _) => self.modified(info)?,
            (OperandKind::Literal, _) => self.constant(info.value_type, false)?,
            (OperandKind::Optional, _) if self.cursor.rest.is_empty() => Operand::Imm(0),
            (OperandKind::Label, _) => self.branch_target()?,
            (_, OperandName::ExportTarget) => {
                let target =
                    self.cursor.known_word(|word| (0..64).find(|target| spelling::export_target(*target) == word));
                target.map_or_else(|| self.cursor.error("expected an export target"), |target| Ok(target.into()))?
            }
            (_, OperandName::Attr) => self.attribute()?,
            (kind, _) => parse_symbolic::immediate(self.cursor, kind, self.subtarget.generation())?.into(),
        };
        self.inst.set(info.name, operand);
        Ok(())
    }

    fn branch_target(&mut self) -> Parsed<Operand> {
        let word = self.cursor.peek_word();
        let is_name = word.starts_with(|first: char| !first.is_ascii_digit());
        match is_name.then(|| self.cursor.scope.label(word)).flatten() {
            Some(label) => self.cursor.expect(word).map(|()| Operand::Label(label)),
            None => Ok(Operand::Imm((self.cursor.number_in(i16::MIN.into(), u16::MAX.into())? as i16).into())),
        }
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
        let after_minus = self.cursor.rest.strip_prefix('-');
        let has_minus =
            after_minus.is_some_and(|rest| rest.starts_with(|next: char| next == '|' || next.is_ascii_alphabetic()));
        let mut bits = if has_minus && self.cursor.eat("-") { mods::NEG } else { 0 };
        let wrappers =
            [("neg(", mods::NEG, ")"), ("abs(", mods::ABS, ")"), ("|", mods::ABS, "|"), ("sext(", mods::SEXT, ")")];
        let open =
            wrappers.map(|(opening, bit, closing)| self.cursor.eat(opening).then(|| bits |= bit).map(|()| closing));
        let operand = self.value(info, open.contains(&Some("|")))?;
        open.iter().rev().flatten().try_for_each(|closing| self.cursor.expect(closing))?;

        let modifiers = spelling::modifiers_of(info.name).and_then(|name| desc.operand(name));
        match modifiers.filter(|modifiers| modifiers.kind != OperandKind::PackedMods) {
            Some(modifiers) => {
                self.set_bits(modifiers.name, bits, true);
                self.note_column(modifiers.name, column);
            }
            None if bits != 0 => return Err(ParseError { column, message: "the operand takes no modifier".into() }),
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

    fn value(&mut self, info: &OperandInfo, is_between_bars: bool) -> Parsed<Operand> {
        let column = self.cursor.column();
        match self.cursor.register()? {
            Some(reg) => match check_register(reg, info, self.subtarget) {
                Ok(()) => Ok(reg.into()),
                Err(problem) => Err(ParseError { column, message: problem.to_string() }),
            },
            None if info.accepts_inline_constant() => self.constant(info.value_type, is_between_bars),
            None => self.cursor.error("expected a register"),
        }
    }

    fn constant(&mut self, value_type: ValueType, is_between_bars: bool) -> Parsed<Operand> {
        let start = self.cursor.rest;
        let sign = if self.cursor.eat("-") { -1.0 } else { 1.0 };
        if let Some(number) = self.cursor.float() {
            return Ok(float_bits(sign * number, value_type).into());
        }
        self.cursor.rest = start;
        let parsed = if is_between_bars { self.cursor.term() } else { self.cursor.expression() };
        let Ok(value) = parsed else {
            self.cursor.rest = start;
            return self.symbol().unwrap_or_else(|| parsed.map(Operand::Imm));
        };
        // An integer gives the high half of a double.
        let is_high_half = value_type == ValueType::F64 && fits(value, 32) && !is_inline_constant(value, value_type);
        Ok(Operand::Imm(if is_high_half { value << 32 } else { value }))
    }

    fn symbol(&mut self) -> Option<Parsed<Operand>> {
        use RelocationKind::*;
        let name = self.cursor.peek_word();
        let symbol =
            name.starts_with(|first: char| !first.is_ascii_digit()).then(|| self.cursor.scope.symbol(name))??;
        self.cursor.word();
        let kinds = [Abs32Lo, Abs32Hi, Rel32Lo, Rel32Hi, GotPcRel32Lo, GotPcRel32Hi];
        let kind =
            kinds.into_iter().find(|kind| self.cursor.eat(spelling::relocation_specifier(*kind))).unwrap_or(Abs32);
        let has_addend = self.cursor.rest.starts_with(['+', '-']);
        let addend = if has_addend { self.cursor.number_in(i32::MIN.into(), i32::MAX.into()) } else { Ok(0) };
        Some(addend.map(|addend| Operand::Symbol(SymbolRef { symbol, kind, addend: addend as i32 })))
    }

    /// Reads the named operands and the words, in any order, to the end of the line.
    fn named(&mut self) -> Parsed {
        let syntax = self.syntax();
        let mut seen = 0u64;
        while !self.cursor.rest.is_empty() {
            let column = self.cursor.column();
            let mut pieces = syntax.iter().enumerate();
            let Some((position, found)) =
                pieces.find_map(|(position, piece)| Some((position, self.try_piece(*piece)?)))
            else {
                return self.cursor.error("the instruction takes no such operand");
            };
            found?;
            seen |= 1 << position;
            if let Piece::Named(name) = syntax[position] {
                self.note_column(name, column);
            }
            self.cursor.eat(",");
        }
        for (_, piece) in syntax.iter().enumerate().filter(|(position, _)| seen >> position & 1 == 0) {
            match piece {
                Piece::Word(word) => return self.cursor.error(format!("expected `{}`", spelling::word(*word))),
                Piece::Named(OperandName::DppCtrl | OperandName::Dpp8) => {
                    return self.cursor.error("expected a DPP control");
                }
                // Without an offset, the opcode is the one that has only the register.
                Piece::Named(OperandName::Offset) if self.inst.desc().is(Flags::SMEM) => {
                    return self.cursor.error("expected `offset`");
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// Reads the piece if it comes next.
    fn try_piece(&mut self, piece: Piece) -> Option<Parsed> {
        use OperandName::*;
        let name = match piece {
            Piece::Word(word) => return self.cursor.eat_word(spelling::word(word)).then_some(Ok(())),
            Piece::Named(name) => name,
            Piece::Operand(_) | Piece::Vcc | Piece::Off => return None,
        };
        let value = match name {
            Cpol => {
                let policy = spelling::cache_policy(self.inst.desc(), self.subtarget.generation());
                Ok(policy.into_iter().find(|(word, _)| self.cursor.eat_word(word))?.1 | self.inst.imm(Cpol)?)
            }
            DppCtrl => self.dpp_control()?.map(|bits| bits | self.inst.imm(DppCtrl).unwrap_or(0)),
            Omod => self.output_modifier()?,
            Clamp | Gds => self.cursor.eat_word(spelling::key(name)).then_some(Ok(1))?,
            _ => {
                let negates = name == Blgp && spelling::blgp_negates(&self.inst);
                self.cursor.eat_word(if negates { "neg" } else { spelling::key(name) }).then_some(())?;
                self.cursor.expect(":").and_then(|()| self.keyed_value(name))
            }
        };
        Some(value.map(|value| self.inst.set(name, value)))
    }

    fn keyed_value(&mut self, name: OperandName) -> Parsed<i64> {
        use OperandName::*;
        let (desc, generation) = (self.inst.desc(), self.subtarget.generation());
        match name {
            OpSel | OpSelHi | NegLo | NegHi => {
                let (elements, _) = self.cursor.list(1, 4)?;
                for (position, (modifiers, bit)) in spelling::list_elements(name, desc).enumerate() {
                    let is_set = elements >> position & 1 != 0;
                    if is_set || name == OpSelHi {
                        self.set_bits(modifiers, bit, is_set);
                    }
                }
                Ok(0)
            }
            DstSel | Src0Sel | Src1Sel => self.cursor.choice(&SDWA_SELECTORS),
            DstUnused => self.cursor.choice(&SDWA_UNUSED),
            Dpp8 => self.full_list(3, 8),
            Blgp if spelling::blgp_negates(&self.inst) => self.full_list(1, 3),
            // Older assemblers wrote the set bit as `bound_ctrl:0`.
            BoundCtrl => self.cursor.number_in(0, 1).map(|_| 1),
            BufferFormat => parse_symbolic::format(self.cursor, generation),
            _ => parse_symbolic::immediate(
                self.cursor,
                desc.operand(name).map_or(OperandKind::Number, |info| info.kind),
                generation,
            ),
        }
    }

    fn full_list(&mut self, bits: u32, length: u32) -> Parsed<i64> {
        let (packed, count) = self.cursor.list(bits, length)?;
        if count == length { Ok(packed) } else { self.cursor.error(format!("the list must have {length} numbers")) }
    }

    fn output_modifier(&mut self) -> Option<Parsed<i64>> {
        let word = ["mul", "div"].into_iter().find(|word| self.cursor.eat_word(word))?;
        let factor = self.cursor.expect(":").and_then(|()| self.cursor.expression());
        Some(factor.and_then(|factor| match OUTPUT_MODIFIERS.iter().position(|known| *known == (word, factor)) {
            Some(position) => Ok(position as i64 + 1),
            None if factor == 1 => Ok(0),
            None => self.cursor.error("the output modifiers are mul:2, mul:4 and div:2"),
        }))
    }

    fn dpp_control(&mut self) -> Option<Parsed<i64>> {
        let generation = self.subtarget.generation();
        if self.cursor.eat_word("quad_perm") {
            return Some(self.cursor.expect(":").and_then(|()| self.full_list(2, 4)));
        }
        if generation == Generation::Rdna3 && self.cursor.eat_word("fi") {
            return Some(self.cursor.expect(":").and_then(|()| Ok(self.cursor.number_in(0, 1)? * dpp::FETCH_INACTIVE)));
        }
        let (word, first, numbers) =
            spelling::dpp_controls(generation).find(|(word, ..)| self.cursor.eat_word(word))?;
        if numbers.is_none() {
            return Some(Ok(first));
        }
        let number = self.cursor.expect(":").and_then(|()| self.cursor.expression());
        Some(number.and_then(|number| {
            let value = spelling::dpp_controls(generation).filter(|control| control.0 == word).find_map(
                |(_, first, numbers)| {
                    numbers.filter(|(low, high)| (*low..=*high).contains(&number)).map(|(low, _)| first + number - low)
                },
            );
            value.map_or_else(|| self.cursor.error(format!("{word} cannot be {number}")), Ok)
        }))
    }

    fn finish(&self) -> Parsed<Inst> {
        let desc = self.inst.desc();
        if desc.is(Flags::ATOMIC_RETURN)
            && self.inst.imm(OperandName::Cpol).is_some_and(|policy| policy & cpol::GLC == 0)
        {
            return self.cursor.error("an atomic that returns a value needs glc or sc0");
        }
        if self.inst.imm(OperandName::DppCtrl).is_some_and(|control| !spelling::is_dpp_control_legal(desc, control)) {
            return self.cursor.error("DPP on 64-bit values supports only row_newbcast");
        }
        match check_encodable(&self.inst, self.subtarget) {
            Ok(()) => Ok(self.inst),
            Err(EncodeError::Operand { name, problem, .. }) => {
                let column = desc.index_of(name).map(|index| self.columns[index]).filter(|column| *column != 0);
                Err(ParseError { column: column.unwrap_or(self.cursor.column()), message: problem.to_string() })
            }
            Err(other) => self.cursor.error(other.to_string()),
        }
    }
}

/// The bit pattern that a floating-point number has in an operand of this type.
fn float_bits(number: f64, value_type: ValueType) -> i64 {
    use ValueType::*;
    let single = i64::from((number as f32).to_bits());
    let inline = inline_code(single, F32)
        .filter(|code| *code >= FIRST_FLOAT_CODE)
        .and_then(|code| inline_value(code, value_type));
    match value_type {
        I64 | F64 => number.to_bits() as i64,
        I16 | F16 | V2F16 => inline.unwrap_or(f16::from_f64(number).to_bits().into()),
        Bf16 | V2Bf16 => inline.unwrap_or(bf16::from_f64(number).to_bits().into()),
        Untyped | I32 | F32 | V2I16 | V2I32 | V2F32 => single,
    }
}
