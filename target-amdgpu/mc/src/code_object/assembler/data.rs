//! The directives that put numbers, strings and padding in a section.

use object::elf;

use super::{Assembler, Fixup, FixupKind, Tail};
use crate::asm::{Expr, Parsed};
use crate::code_object::image::Kind;
use crate::constant::fits;
use crate::family::S_NOP;

/// The largest alignment, as a power of two.
const MAX_ALIGNMENT: i64 = 24;

/// How a directive gives an alignment.
#[derive(Clone, Copy)]
enum Alignment {
    Bytes,
    Exponent,
}

impl Assembler {
    pub(super) fn data_directive(&mut self, word: &str, start: Tail, tail: &mut Tail) -> Parsed {
        match word {
            ".byte" => self.items(tail, |this, tail| this.integer(1, tail)),
            ".short" | ".2byte" | ".hword" | ".value" => self.items(tail, |this, tail| this.integer(2, tail)),
            ".long" | ".4byte" | ".int" => self.items(tail, |this, tail| this.integer(4, tail)),
            ".quad" | ".8byte" => self.items(tail, |this, tail| this.integer(8, tail)),
            ".float" | ".single" => self.items(tail, |_, tail| Ok(float::<f32>(tail)?.to_le_bytes().into())),
            ".double" => self.items(tail, |_, tail| Ok(float::<f64>(tail)?.to_le_bytes().into())),
            ".uleb128" => self.items(tail, |this, tail| Ok(unsigned_leb128(this.leb128_operand(tail)? as u64))),
            ".sleb128" => self.items(tail, |this, tail| Ok(signed_leb128(this.leb128_operand(tail)?))),
            ".ascii" => self.items(tail, |this, tail| this.read(tail, |cursor| cursor.string())),
            ".asciz" | ".string" => self.items(tail, Self::terminated_string),
            ".zero" | ".space" | ".skip" => self.skip(0, start, tail),
            ".org" => self.skip(self.sections.here().offset, start, tail),
            ".fill" => self.fill(start, tail),
            ".align" | ".balign" => self.align(Alignment::Bytes, 1, tail),
            ".balignw" => self.align(Alignment::Bytes, 2, tail),
            ".align32" | ".balignl" => self.align(Alignment::Bytes, 4, tail),
            ".p2align" => self.align(Alignment::Exponent, 1, tail),
            ".p2alignw" => self.align(Alignment::Exponent, 2, tail),
            ".p2alignl" => self.align(Alignment::Exponent, 4, tail),
            ".amdgpu_lds" => self.lds_variable(tail),
            ".comm" | ".lcomm" => self.common(tail),
            _ => start.error(format!("unknown or unsupported directive `{word}`")),
        }
    }

    fn terminated_string(&mut self, tail: &mut Tail) -> Parsed<Vec<u8>> {
        let mut bytes = self.read(tail, |cursor| cursor.string())?;
        bytes.push(0);
        Ok(bytes)
    }

    /// Reads a size and perhaps a byte, and appends that many of the byte, less the `done` that are there already.
    fn skip(&mut self, done: u64, start: Tail, tail: &mut Tail) -> Parsed {
        let total = self.count(tail)?;
        let byte = self.optional(tail)?.unwrap_or(0) as u8;
        let Some(size) = total.checked_sub(done) else { return start.error("the position cannot move back") };
        self.sections.fill(&[byte], size).or_else(|message| start.error(message))
    }

    /// Reads a count, and perhaps a size and a value.
    fn fill(&mut self, start: Tail, tail: &mut Tail) -> Parsed {
        let count = self.count(tail)?;
        let size = self.optional(tail)?.unwrap_or(1);
        // As in the GNU assembler, only the value's low four bytes count.
        let value = u64::from(self.optional(tail)?.unwrap_or(0) as u32);
        if !(0..=8).contains(&size) {
            return start.error("the size must be from 0 to 8");
        }
        let pattern = &value.to_le_bytes()[..size as usize];
        self.sections.fill(pattern, count.saturating_mul(size as u64)).or_else(|message| start.error(message))
    }

    /// Appends the bytes of each item of a list.
    fn items(&mut self, tail: &mut Tail, item: impl Fn(&mut Self, &mut Tail) -> Parsed<Vec<u8>>) -> Parsed {
        let mut has_more = !tail.text.is_empty();
        while has_more {
            let start = *tail;
            let bytes = item(self, tail)?;
            self.sections.append(&bytes).or_else(|message| start.error(message))?;
            has_more = tail.eat(",");
        }
        Ok(())
    }

    fn integer(&mut self, size: usize, tail: &mut Tail) -> Parsed<Vec<u8>> {
        let start = *tail;
        match self.expr(tail)? {
            Expr::Constant(value) if fits(value, 8 * size as u32) => Ok(value.to_le_bytes()[..size].into()),
            Expr::Constant(_) => start.error(format!("the number does not fit in {} bits", 8 * size)),
            expr => {
                self.sections.make_room(0).or_else(|message| start.error(message))?;
                let here = self.sections.here();
                let position = self.position.at(start.column());
                let section = here.section;
                let offset = here.offset as usize;
                self.fixups.push(Fixup { section, offset, kind: FixupKind::Number(size), expr, position });
                Ok(vec![0; size])
            }
        }
    }

    fn leb128_operand(&mut self, tail: &mut Tail) -> Parsed<i64> {
        // Debug information measures what follows it. Its size does not matter, since it is left out.
        if self.sections.current().kind.is_none() {
            self.expr(tail)?;
            return Ok(0);
        }
        self.number(tail)
    }

    fn count(&mut self, tail: &mut Tail) -> Parsed<u64> {
        let start = *tail;
        self.number(tail)?.try_into().or_else(|_| start.error("the number cannot be negative"))
    }

    /// The next argument, unless it is left out or empty.
    fn optional(&mut self, tail: &mut Tail) -> Parsed<Option<i64>> {
        if tail.eat(",") && !tail.text.starts_with(',') { self.number(tail).map(Some) } else { Ok(None) }
    }

    /// Reads an alignment, and returns it in bytes.
    fn alignment(&mut self, notation: Alignment, tail: &mut Tail) -> Parsed<u64> {
        let start = *tail;
        let number = self.number(tail)?;
        let exponent = match notation {
            Alignment::Exponent => Some(number),
            Alignment::Bytes if number.count_ones() <= 1 => Some((number as u64).max(1).ilog2().into()),
            Alignment::Bytes => None,
        };
        match exponent {
            Some(exponent @ 0..=MAX_ALIGNMENT) => Ok(1 << exponent),
            _ => start.error(format!("the alignment must be a power of two, up to 2^{MAX_ALIGNMENT}")),
        }
    }

    /// Reads an alignment, and perhaps a value of `width` bytes to fill with and the most bytes to fill.
    fn align(&mut self, notation: Alignment, width: usize, tail: &mut Tail) -> Parsed {
        let start = *tail;
        let alignment = self.alignment(notation, tail)?;
        let (value, width) = match self.optional(tail)? {
            None if self.sections.current().kind == Some(Kind::Text) => (S_NOP.into(), 4),
            value => (value.unwrap_or(0), width),
        };
        let most = self.optional(tail)?.map_or(u64::MAX, |most| most as u64);
        self.sections.align(alignment, &value.to_le_bytes()[..width], most).or_else(|message| start.error(message))
    }

    /// A variable in LDS: its name, its size and perhaps its alignment.
    fn lds_variable(&mut self, tail: &mut Tail) -> Parsed {
        let start = *tail;
        let name = self.name_and_comma(tail)?;
        let largest = self.subtarget.limits().lds_bytes.into();
        let size = self.read(tail, |cursor| cursor.number_in(0, largest))?;
        let alignment = if tail.eat(",") { self.alignment(Alignment::Bytes, tail)? } else { 4 };
        if self.symbols.is_defined(&name) {
            return start.error(format!("`{name}` is already defined"));
        }
        let symbol = self.symbols.get(&name);
        symbol.elf_type = elf::STT_OBJECT;
        symbol.size = Some((Expr::Constant(size), self.position));
        symbol.lds_alignment = Some(alignment);
        Ok(())
    }

    /// A variable in `.bss`: its name, its size and perhaps the exponent of its alignment.
    fn common(&mut self, tail: &mut Tail) -> Parsed {
        let start = *tail;
        let name = self.name_and_comma(tail)?;
        let size = self.count(tail)?;
        let alignment = if tail.eat(",") { self.alignment(Alignment::Exponent, tail)? } else { 1 };
        self.sections.push();
        self.sections.choose(".bss", None);
        let aligned = self.sections.align(alignment, &[0], u64::MAX);
        let defined = self.symbols.define_label(&name, self.sections.here());
        let filled = aligned.and(self.sections.fill(&[0], size));
        self.sections.pop();
        let symbol = self.symbols.get(&name);
        symbol.elf_type = elf::STT_OBJECT;
        symbol.size = Some((Expr::Constant(size as i64), self.position));
        defined.and(filled.map_err(String::from)).or_else(|message| start.error(message))
    }
}

fn float<T: std::str::FromStr>(tail: &mut Tail) -> Parsed<T> {
    let text = tail.text.split(',').next().unwrap_or_default().trim_end();
    let Ok(number) = text.parse() else { return tail.error("expected a floating-point number") };
    tail.eat(text);
    Ok(number)
}

/// The bit of a byte of LEB128 that says that another follows. The seven below it are part of the number.
const LEB128_MORE: u8 = 0x80;

fn unsigned_leb128(mut rest: u64) -> Vec<u8> {
    let mut bytes = Vec::new();
    while rest >> 7 != 0 {
        bytes.push(rest as u8 | LEB128_MORE);
        rest >>= 7;
    }
    bytes.push(rest as u8);
    bytes
}

fn signed_leb128(mut rest: i64) -> Vec<u8> {
    let mut bytes = Vec::new();
    while !matches!(rest >> 6, 0 | -1) {
        bytes.push(rest as u8 | LEB128_MORE);
        rest >>= 7;
    }
    bytes.push(rest as u8 & !LEB128_MORE);
    bytes
}
