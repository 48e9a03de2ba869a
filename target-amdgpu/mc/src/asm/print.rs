//! Prints instructions exactly as llvm-mc does.

use std::fmt::{self, Formatter, Write};

use super::spelling::{self, FLOAT_CONSTANTS, OUTPUT_MODIFIERS, SDWA_SELECTORS, SDWA_UNUSED};
use super::symbolic;
use crate::constant::{FIRST_FLOAT_CODE, inline_code, inline_value, literal_bits};
use crate::imm::{cpol, dpp, mods};
use crate::inst::{Inst, Operand, RelocationKind};
use crate::schema::{Flags, Format, OperandInfo, OperandKind, OperandName, Piece, ValueType};
use crate::subtarget::Subtarget;

/// Gives the names that [`Operand::Label`] and [`Operand::Symbol`] stand for.
pub trait Names {
    fn label(&self, label: u32) -> String;
    fn symbol(&self, symbol: u32) -> String;
}

struct Numbered;

impl Names for Numbered {
    fn label(&self, label: u32) -> String {
        format!(".L{label}")
    }

    fn symbol(&self, symbol: u32) -> String {
        format!("symbol{symbol}")
    }
}

/// An instruction that displays as assembly.
#[derive(Clone, Copy)]
pub struct Printed<'a> {
    inst: &'a Inst,
    subtarget: &'a Subtarget,
    names: &'a dyn Names,
}

impl Inst {
    /// The instruction as assembly. One without an encoding on the subtarget shows its MIR name and operands.
    pub fn display<'a>(&'a self, subtarget: &'a Subtarget) -> Printed<'a> {
        self.display_with(subtarget, &Numbered)
    }

    /// Like [`Inst::display`], with the caller's names for labels and symbols.
    pub fn display_with<'a>(&'a self, subtarget: &'a Subtarget, names: &'a dyn Names) -> Printed<'a> {
        Printed { inst: self, subtarget, names }
    }
}

impl fmt::Display for Printed<'_> {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        self.write_to(out)
    }
}

// These are generic so that a listing appends straight to its string.
impl Printed<'_> {
    fn write_to(&self, out: &mut impl Write) -> fmt::Result {
        let generation = self.subtarget.generation();
        let Some(mnemonic) = self.inst.opcode.mnemonic(generation) else { return write!(out, "{:?}", self.inst) };
        let Some(halves) = self.inst.dual_halves() else {
            out.write_str(mnemonic)?;
            return self.pieces(out, true);
        };
        for (half, separator) in halves.iter().zip(["", " :: "]) {
            let name = half.opcode.encoding(generation).stem().trim_start_matches('v');
            [separator, "v_dual", name].into_iter().try_for_each(|part| out.write_str(part))?;
            Printed { inst: half, ..*self }.pieces(out, false)?;
        }
        Ok(())
    }

    /// Appends a line as llvm-mc writes it, with the instruction's bytes in a comment if they are given.
    /// A byte that waits for a label or a symbol shows as `A`.
    pub fn write_line(&self, bytes: Option<&[u8]>, out: &mut String) {
        const COMMENT_COLUMN: usize = 41;
        const DIGITS: &[u8; 16] = b"0123456789abcdef";
        let start = out.len();
        out.push('\t');
        _ = self.write_to(out);
        if let Some(bytes) = bytes {
            out.extend(std::iter::repeat_n(' ', (start + COMMENT_COLUMN).saturating_sub(out.len()).max(1)));
            out.push_str("; encoding: ");
            let unknown = self.inst.operands().iter().find_map(|operand| match operand {
                Operand::Label(_) => Some(0..2),
                Operand::Symbol(_) => Some(bytes.len().saturating_sub(4)..bytes.len()),
                Operand::Reg(_) | Operand::Imm(_) => None,
            });
            for (position, byte) in bytes.iter().enumerate() {
                out.push(if position == 0 { '[' } else { ',' });
                if unknown.as_ref().is_some_and(|range| range.contains(&position)) {
                    out.push('A');
                } else {
                    out.push_str("0x");
                    out.extend([byte >> 4, byte & 0xf].map(|digit| char::from(DIGITS[usize::from(digit)])));
                }
            }
            out.push(']');
        }
        out.push('\n');
    }

    fn number(&self, name: OperandName) -> i64 {
        self.inst.imm(name).unwrap_or(0)
    }

    fn pieces(&self, out: &mut impl Write, shows_vcc: bool) -> fmt::Result {
        let desc = self.inst.desc();
        let mut follows_operand = false;
        for piece in self.inst.opcode.encoding(self.subtarget.generation()).syntax() {
            let separate =
                |out: &mut _| if follows_operand { Write::write_str(out, ", ") } else { Write::write_char(out, ' ') };
            match *piece {
                Piece::Named(name) => self.named(out, name)?,
                Piece::Word(word) => write!(out, " {}", spelling::word(word))?,
                Piece::Vcc if shows_vcc => separate(out).and_then(|()| self.subtarget.vcc().write_to(out))?,
                Piece::Vcc => {}
                Piece::Off => separate(out).and_then(|()| out.write_str("off"))?,
                Piece::Operand(name) => {
                    let Some(index) = desc.index_of(name) else { continue };
                    let (info, operand) = (&desc.operands()[index], self.inst.operands()[index]);
                    if info.kind != OperandKind::Optional || operand != Operand::Imm(0) {
                        separate(out)?;
                        self.modified(out, info, operand)?;
                    }
                }
            }
            follows_operand = *piece != Piece::Operand(OperandName::ExportTarget);
        }
        if self.number(OperandName::DppCtrl) & dpp::FETCH_INACTIVE != 0 { out.write_str(" fi:1") } else { Ok(()) }
    }

    fn modified(&self, out: &mut impl Write, info: &OperandInfo, operand: Operand) -> fmt::Result {
        let desc = self.inst.desc();
        let source = || spelling::SOURCES.iter().position(|name| *name == info.name);
        if desc.format == Format::Exp && source().is_some_and(|bit| self.number(OperandName::Enable) >> bit & 1 == 0) {
            return out.write_str("off");
        }
        let modifiers = spelling::modifiers_of(info.name).and_then(|name| desc.operand(name));
        let (kind, bits) =
            modifiers.map_or((OperandKind::Number, 0), |modifiers| (modifiers.kind, self.number(modifiers.name)));
        let (before, after) = match (kind, bits & mods::NEG != 0, bits & mods::ABS != 0) {
            (OperandKind::NegAbs, true, true) => ("-|", "|"),
            (OperandKind::NegAbs, false, true) => ("|", "|"),
            // A minus sign would become part of a constant.
            (OperandKind::NegAbs, true, false) if operand.reg().is_none() => ("neg(", ")"),
            (OperandKind::NegAbs, true, false) => ("-", ""),
            (OperandKind::Sext, ..) if bits & mods::SEXT != 0 => ("sext(", ")"),
            _ => ("", ""),
        };
        if !before.is_empty() {
            out.write_str(before)?;
        }
        match operand {
            Operand::Reg(reg) => reg.write_to(out)?,
            Operand::Imm(value) => self.immediate(out, info, value)?,
            Operand::Label(label) => out.write_str(&self.names.label(label))?,
            Operand::Symbol(reference) => {
                write!(
                    out,
                    "{}{}",
                    self.names.symbol(reference.symbol),
                    spelling::relocation_specifier(reference.kind)
                )?;
                // Without a specifier, a subtraction is what makes a literal absolute.
                if reference.kind == RelocationKind::Abs32 {
                    write!(out, "-({})", -i64::from(reference.addend))?;
                } else if reference.kind == RelocationKind::Rel32 && reference.addend < 0 {
                    write!(out, "+({})", reference.addend)?;
                } else if reference.addend != 0 {
                    write!(out, "{:+}", reference.addend)?;
                }
            }
        }
        if after.is_empty() { Ok(()) } else { out.write_str(after) }
    }

    fn immediate(&self, out: &mut impl Write, info: &OperandInfo, value: i64) -> fmt::Result {
        let short = i64::from(value as u16);
        if let Some(text) = symbolic::text(info.kind, short, self.subtarget.generation()) {
            return out.write_str(&text);
        }
        match (info.kind, info.name) {
            (OperandKind::Value, _)
                if self.inst.desc().index_of(info.name).is_some_and(|index| self.inst.keeps_literal(index)) =>
            {
                write!(out, "lit({:#x})", literal_bits(value, info.value_type).unwrap_or(value as u32))
            }
            (OperandKind::Value, _) => constant(out, value, info.value_type),
            (OperandKind::Literal, _) if self.inst.desc().format == Format::Sopk => {
                constant(out, value, ValueType::I32)
            }
            (OperandKind::Literal, _) => {
                write!(out, "{:#x}", literal_bits(value, info.value_type).unwrap_or(value as u32))
            }
            (OperandKind::Label | OperandKind::Optional, _) => write!(out, "{short}"),
            (OperandKind::Number, OperandName::Offset) => signed_hex(out, value),
            (OperandKind::Number, OperandName::ExportTarget) => out.write_str(&spelling::export_target(value)),
            (OperandKind::Number, OperandName::Attr) => {
                write!(out, "attr{value}.{}", spelling::CHANNELS[self.number(OperandName::AttrChan) as usize % 4])
            }
            (OperandKind::Number | OperandKind::Delay, _) => constant(out, short, ValueType::I32),
            _ => write!(out, "{short:#x}"),
        }
    }

    fn named(&self, out: &mut impl Write, name: OperandName) -> fmt::Result {
        use OperandName::*;
        let (desc, generation) = (self.inst.desc(), self.subtarget.generation());
        let (key, value) = (spelling::key(name), self.number(name));
        let choice = |names: &[&'static str]| names.get(value as usize).copied().unwrap_or("INVALID");
        match name {
            OpSel | OpSelHi | NegLo | NegHi => self.list(out, name),
            DstSel | Src0Sel | Src1Sel => write!(out, " {key}:{}", choice(&SDWA_SELECTORS)),
            DstUnused => write!(out, " {key}:{}", choice(&SDWA_UNUSED)),
            DppCtrl => self.dpp_control(out, value & !dpp::FETCH_INACTIVE),
            Dpp8 => write!(out, " {key}:[{}]", symbolic::lanes(value, 8, 3)),
            RowMask | BankMask => write!(out, " {key}:{value:#x}"),
            WaitExp | WaitVdst => write!(out, " {key}:{value}"),
            Offset if desc.is(Flags::SMEM) => write!(out, " {key}:").and_then(|()| signed_hex(out, value)),
            Cpol => {
                let value = if desc.is(Flags::ATOMIC_RETURN) { value | cpol::GLC } else { value };
                let mut set = spelling::cache_policy(desc, generation).into_iter().filter(|(_, bit)| value & bit != 0);
                set.try_for_each(|(word, _)| write!(out, " {word}"))
            }
            BufferFormat => match symbolic::buffer_format(value, generation) {
                _ if value == symbolic::DEFAULT_BUFFER_FORMAT => Ok(()),
                Some(names) => write!(out, " {key}:[{names}]"),
                None => write!(out, " {key}:{value}"),
            },
            _ if value == 0 => Ok(()),
            Clamp | Gds => write!(out, " {key}"),
            BoundCtrl => write!(out, " {key}:1"),
            Omod => OUTPUT_MODIFIERS
                .get(value as usize - 1)
                .map_or(Ok(()), |(word, factor)| write!(out, " {word}:{factor}")),
            Blgp if spelling::blgp_negates(self.inst) => write!(out, " neg:[{}]", symbolic::lanes(value, 3, 1)),
            _ => match desc.operand(name).and_then(|info| symbolic::text(info.kind, value, generation)) {
                Some(text) => write!(out, " {key}:{text}"),
                None => write!(out, " {key}:{value}"),
            },
        }
    }

    fn list(&self, out: &mut impl Write, name: OperandName) -> fmt::Result {
        let desc = self.inst.desc();
        let is_implied = |modifiers| {
            modifiers == OperandName::Src2Mods && self.number(name) != 0 && spelling::accumulates_high(self.inst)
        };
        let elements = spelling::list_elements(name, desc)
            .map(|(modifiers, bit)| self.number(modifiers) & bit != 0 || is_implied(modifiers));
        if elements.clone().all(|element| element == spelling::list_default(name, desc)) {
            return Ok(());
        }
        write!(out, " {}:", spelling::key(name))?;
        for (position, element) in elements.enumerate() {
            write!(out, "{}{}", if position == 0 { '[' } else { ',' }, u8::from(element))?;
        }
        out.write_str("]")
    }

    fn dpp_control(&self, out: &mut impl Write, value: i64) -> fmt::Result {
        if !spelling::is_dpp_control_legal(self.inst.desc(), value) {
            return out.write_str("  /* DP ALU dpp only supports row_newbcast */");
        }
        if value < dpp::ROW_SHL {
            return write!(out, " quad_perm:[{}]", symbolic::lanes(value, 4, 2));
        }
        for (word, first, numbers) in spelling::dpp_controls(self.subtarget.generation()) {
            match numbers {
                None if value == first => return write!(out, " {word}"),
                Some((low, high)) if (0..=high - low).contains(&(value - first)) => {
                    return write!(out, " {word}:{}", value - first + low);
                }
                _ => {}
            }
        }
        out.write_str(" /* Invalid dpp_ctrl value */")
    }
}

fn signed_hex(out: &mut impl Write, value: i64) -> fmt::Result {
    write!(out, "{}{:#x}", if value < 0 { "-" } else { "" }, value.unsigned_abs())
}

fn constant(out: &mut impl Write, value: i64, value_type: ValueType) -> fmt::Result {
    let Some(code) = inline_code(value, value_type) else {
        return write!(out, "{:#x}", literal_bits(value, value_type).map_or(value, i64::from));
    };
    match code.checked_sub(FIRST_FLOAT_CODE).map(|index| FLOAT_CONSTANTS[index as usize]) {
        Some("0.15915494") if matches!(value_type, ValueType::I64 | ValueType::F64) => {
            out.write_str("0.15915494309189532")
        }
        Some(text) => out.write_str(text),
        None => write!(out, "{}", inline_value(code, value_type).unwrap_or(value)),
    }
}
