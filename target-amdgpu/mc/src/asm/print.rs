//! Prints instructions exactly as llvm-mc does.

use std::fmt::{self, Formatter, Write};

use super::dialect::{Dialect, DppControl};
use super::spelling::{self, FLOAT_CONSTANTS, ImpliedVcc, OUTPUT_MODIFIERS, SDWA_SELECTORS, SDWA_UNUSED};
use super::{cache_policy, symbolic};
use crate::constant::{FIRST_FLOAT_CODE, inline_code, inline_value, is_inline_constant, literal_bits};
use crate::imm::{dpp, mods};
use crate::inst::{Inst, Operand, RelocationKind, SymbolRef};
use crate::schema::{Flags, Format, OperandInfo, OperandKind, OperandName, Piece, ValueType};
use crate::subtarget::Subtarget;

/// A larger truth table is printed in hexadecimal.
const LARGEST_DECIMAL_TABLE: i64 = 10;

/// Gives the names that [`Operand::Label`] and [`Operand::Symbol`] stand for.
pub trait Names {
    /// The text for a label.
    fn label(&self, label: u32) -> String;
    /// The text for a symbol, with any quotes that it needs.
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
            return self.pieces(out, ImpliedVcc::Written);
        };
        for (half, separator) in halves.iter().zip(["", " :: "]) {
            let name = half.opcode.encoding(generation).stem().trim_start_matches('v');
            out.write_str(separator)?;
            out.write_str("v_dual")?;
            out.write_str(name)?;
            Printed { inst: half, ..*self }.pieces(out, ImpliedVcc::Omitted)?;
        }
        Ok(())
    }

    /// Appends a line as llvm-mc writes it, with the instruction's bytes in a comment if they are given.
    /// A byte that waits for a label or a symbol shows as `A`.
    pub fn write_line(&self, bytes: Option<&[u8]>, out: &mut String) {
        const COMMENT_COLUMN: usize = 41;
        let start = out.len();
        out.push('\t');
        _ = self.write_to(out);
        if let Some(bytes) = bytes {
            let gap = (start + COMMENT_COLUMN).saturating_sub(out.len()).max(1);
            out.extend(std::iter::repeat_n(' ', gap));
            self.write_encoding(bytes, out);
        }
        out.push('\n');
    }

    fn write_encoding(&self, bytes: &[u8], out: &mut String) {
        const DIGITS: &[u8; 16] = b"0123456789abcdef";
        let unknown = self.inst.operands().iter().find_map(|operand| match operand {
            Operand::Label(_) => Some(0..2),
            Operand::Symbol(_) => Some(bytes.len().saturating_sub(4)..bytes.len()),
            Operand::Reg(_) | Operand::Imm(_) => None,
        });
        out.push_str("; encoding: [");
        for (position, byte) in bytes.iter().enumerate() {
            if position > 0 {
                out.push(',');
            }
            if unknown.as_ref().is_some_and(|range| range.contains(&position)) {
                out.push('A');
            } else {
                out.push_str("0x");
                out.extend([byte >> 4, byte & 0xf].map(|digit| char::from(DIGITS[usize::from(digit)])));
            }
        }
        out.push(']');
    }

    fn number(&self, name: OperandName) -> i64 {
        self.inst.imm(name).unwrap_or(0)
    }

    fn pieces(&self, out: &mut impl Write, vcc: ImpliedVcc) -> fmt::Result {
        let desc = self.inst.desc();
        let mut separator = " ";
        for piece in self.inst.opcode.encoding(self.subtarget.generation()).syntax() {
            match *piece {
                Piece::Named(name) => self.named(out, name)?,
                Piece::Word(word) => write!(out, " {}", spelling::word(word))?,
                Piece::Vcc if vcc == ImpliedVcc::Written => {
                    out.write_str(separator)?;
                    self.subtarget.vcc().write_to(out)?;
                }
                Piece::Vcc => {}
                Piece::M0 => write!(out, "{separator}m0")?,
                Piece::Off => write!(out, "{separator}off")?,
                Piece::Operand(name) => {
                    let Some(index) = desc.index_of(name) else { continue };
                    let info = &desc.operands()[index];
                    let operand = self.inst.operands()[index];
                    if info.kind != OperandKind::Optional || operand != Operand::Imm(0) {
                        out.write_str(separator)?;
                        self.modified(out, info, operand)?;
                    }
                }
            }
            separator = if *piece == Piece::Operand(OperandName::ExportTarget) { " " } else { ", " };
        }
        if self.number(OperandName::DppCtrl) & dpp::FETCH_INACTIVE != 0 {
            out.write_str(" fi:1")?;
        }
        Ok(())
    }

    fn modified(&self, out: &mut impl Write, info: &OperandInfo, operand: Operand) -> fmt::Result {
        if self.is_disabled_export(info.name) {
            return out.write_str("off");
        }
        let Some((before, after)) = self.wrapping(info, operand) else { return self.bare(out, info, operand) };
        out.write_str(before)?;
        self.bare(out, info, operand)?;
        out.write_str(after)
    }

    fn is_disabled_export(&self, name: OperandName) -> bool {
        if self.inst.desc().format != Format::Exp {
            return false;
        }
        let source = spelling::SOURCES.iter().position(|source| *source == name);
        source.is_some_and(|bit| self.number(OperandName::Enable) >> bit & 1 == 0)
    }

    /// The text that a source's modifiers put before and after it.
    fn wrapping(&self, info: &OperandInfo, operand: Operand) -> Option<(&'static str, &'static str)> {
        let modifiers = self.inst.desc().operand(spelling::modifiers_of(info.name)?)?;
        let has = |bit: i64| self.number(modifiers.name) & bit != 0;
        match modifiers.kind {
            OperandKind::NegAbs if has(mods::NEG) && has(mods::ABS) => Some(("-|", "|")),
            OperandKind::NegAbs if has(mods::ABS) => Some(("|", "|")),
            // A minus sign would become part of a constant.
            OperandKind::NegAbs if has(mods::NEG) && operand.reg().is_none() => Some(("neg(", ")")),
            OperandKind::NegAbs if has(mods::NEG) => Some(("-", "")),
            OperandKind::Sext if has(mods::SEXT) => Some(("sext(", ")")),
            _ => None,
        }
    }

    /// Writes an operand without its modifiers.
    fn bare(&self, out: &mut impl Write, info: &OperandInfo, operand: Operand) -> fmt::Result {
        match operand {
            Operand::Reg(reg) => reg.write_to(out),
            Operand::Imm(value) => self.immediate(out, info, value),
            Operand::Label(label) => out.write_str(&self.names.label(label)),
            Operand::Symbol(reference) => self.reference(out, reference),
        }
    }

    fn reference(&self, out: &mut impl Write, SymbolRef { symbol, kind, addend }: SymbolRef) -> fmt::Result {
        out.write_str(&self.names.symbol(symbol))?;
        out.write_str(spelling::relocation_specifier(kind))?;
        // Without a specifier, a subtraction is what makes a literal absolute.
        match kind {
            RelocationKind::Abs32 => write!(out, "-({})", -i64::from(addend)),
            RelocationKind::Rel32 if addend < 0 => write!(out, "+({addend})"),
            _ if addend == 0 => Ok(()),
            _ => write!(out, "{addend:+}"),
        }
    }

    fn immediate(&self, out: &mut impl Write, info: &OperandInfo, value: i64) -> fmt::Result {
        let short = i64::from(value as u16);
        if let Some(text) = symbolic::text(info.kind, short, self.subtarget.generation()) {
            return out.write_str(&text);
        }
        let desc = self.inst.desc();
        let literal = || literal_bits(value, info.value_type).unwrap_or(value as u32);
        let is_kept_literal = desc.index_of(info.name).is_some_and(|index| self.inst.keeps_literal(index));
        match (info.kind, info.name) {
            (OperandKind::Value, _) if is_kept_literal => write!(out, "lit({:#x})", literal()),
            (OperandKind::Value, _) => constant(out, value, info.value_type),
            (OperandKind::Literal, _) if desc.format == Format::Sopk => constant(out, value, ValueType::I32),
            (OperandKind::Literal, _) => write!(out, "{:#x}", literal()),
            (OperandKind::Label | OperandKind::Optional, _) => write!(out, "{short}"),
            (OperandKind::Barrier, _) if is_inline_constant(value, ValueType::I32) => write!(out, "{value}"),
            (OperandKind::Number, OperandName::Offset) => signed_hex(out, value),
            (OperandKind::Number, OperandName::ExportTarget) => match spelling::export_target(value) {
                Some(name) => out.write_str(&name),
                None => write!(out, "invalid_target_{value}"),
            },
            (OperandKind::Number, OperandName::Attr) => {
                write!(out, "attr{value}.{}", spelling::CHANNELS[self.number(OperandName::AttrChan) as usize % 4])
            }
            (OperandKind::Number | OperandKind::Delay, _) => constant(out, short, ValueType::I32),
            _ => write!(out, "{short:#x}"),
        }
    }

    fn named(&self, out: &mut impl Write, name: OperandName) -> fmt::Result {
        use OperandName::*;
        let desc = self.inst.desc();
        let generation = self.subtarget.generation();
        let key = spelling::key(name);
        let value = self.number(name);
        let choice = |names: &[&'static str]| names.get(value as usize).copied().unwrap_or("INVALID");
        match name {
            OpSel | OpSelHi | NegLo | NegHi => self.list(out, name),
            DstSel | Src0Sel | Src1Sel => write!(out, " {key}:{}", choice(&SDWA_SELECTORS)),
            DstUnused => write!(out, " {key}:{}", choice(&SDWA_UNUSED)),
            DppCtrl => self.dpp_control(out, value & !dpp::FETCH_INACTIVE),
            Dpp8 => write!(out, " {key}:[{}]", symbolic::lanes(value, 8, 3)),
            RowMask | BankMask => write!(out, " {key}:{value:#x}"),
            WaitExp | WaitVdst | WaitVaVdst | WaitVmVsrc => write!(out, " {key}:{value}"),
            Offset if desc.is(Flags::SMEM) => {
                write!(out, " {key}:")?;
                signed_hex(out, value)
            }
            Cpol => cache_policy::write(out, desc, value, generation),
            BufferFormat if value == symbolic::DEFAULT_BUFFER_FORMAT => Ok(()),
            BufferFormat => match symbolic::buffer_format(value, generation) {
                Some(names) => write!(out, " {key}:[{names}]"),
                None => write!(out, " {key}:{value}"),
            },
            _ if value == 0 => Ok(()),
            Clamp | Gds => write!(out, " {key}"),
            Bitop3 if value > LARGEST_DECIMAL_TABLE => write!(out, " {key}:{value:#x}"),
            BoundCtrl => write!(out, " {key}:1"),
            Omod => match OUTPUT_MODIFIERS.get(value as usize - 1) {
                Some((word, factor)) => write!(out, " {word}:{factor}"),
                None => Ok(()),
            },
            Blgp if spelling::blgp_negates(self.inst, generation) => {
                write!(out, " neg:[{}]", symbolic::lanes(value, 3, 1))
            }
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
            out.write_char(if position == 0 { '[' } else { ',' })?;
            out.write_char(if element { '1' } else { '0' })?;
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
        for &DppControl { word, first, numbers } in Dialect::of(self.subtarget.generation()).all_dpp_controls() {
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
    let sign = if value < 0 { "-" } else { "" };
    write!(out, "{sign}{:#x}", value.unsigned_abs())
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
