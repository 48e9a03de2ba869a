//! The directives that put numbers, strings and padding in a section.

use object::elf;

use super::{Assembler, Fixup, FixupKind, Tail};
use crate::asm::{Expr, Parsed};
use crate::code_object::image::{Kind, S_NOP};
use crate::constant::fits;

/// The largest alignment, as a power of two.
const MAX_ALIGNMENT: i64 = 24;
/// The bytes of LDS that a workgroup can have.
const LDS_SIZE: i64 = 1 << 16;

impl Assembler {
    pub(super) fn data_directive(&mut self, word: &str, start: Tail, tail: &mut Tail) -> Parsed {
        let outcome = match word {
            ".byte" => return self.items(tail, |this, tail| this.integer(1, tail)),
            ".short" | ".2byte" | ".hword" | ".value" => return self.items(tail, |this, tail| this.integer(2, tail)),
            ".long" | ".4byte" | ".int" => return self.items(tail, |this, tail| this.integer(4, tail)),
            ".quad" | ".8byte" => return self.items(tail, |this, tail| this.integer(8, tail)),
            ".float" | ".single" | ".double" => {
                return self.items(tail, |this, tail| this.float(word == ".double", tail));
            }
            ".uleb128" | ".sleb128" => return self.items(tail, |this, tail| this.leb128(word == ".sleb128", tail)),
            ".ascii" | ".asciz" | ".string" => {
                return self.items(tail, |this, tail| {
                    let mut bytes = this.read(tail, |cursor| cursor.string())?;
                    bytes.extend((word != ".ascii").then_some(0));
                    Ok(bytes)
                });
            }
            ".zero" | ".space" | ".skip" | ".org" => {
                let size = self.count(tail)?.checked_sub(if word == ".org" { self.sections.here().offset } else { 0 });
                let byte = self.optional(tail)?.unwrap_or(0) as u8;
                size.ok_or("the position cannot move back").and_then(|size| self.sections.fill(&[byte], size))
            }
            ".fill" => {
                let (count, size) = (self.count(tail)?, self.optional(tail)?.unwrap_or(1));
                // As in the GNU assembler, only the value's low four bytes count.
                let value = u64::from(self.optional(tail)?.unwrap_or(0) as u32).to_le_bytes();
                let pattern = usize::try_from(size).ok().and_then(|size| value.get(..size));
                let pattern = pattern.ok_or("the size must be from 0 to 8");
                pattern.and_then(|pattern| self.sections.fill(pattern, count.saturating_mul(size as u64)))
            }
            ".align" | ".balign" | ".p2align" => return self.align(word, 1, tail),
            ".balignw" | ".p2alignw" => return self.align(word, 2, tail),
            ".align32" | ".balignl" | ".p2alignl" => return self.align(word, 4, tail),
            ".amdgpu_lds" => return self.lds_variable(tail),
            ".comm" | ".lcomm" => return self.common(tail),
            _ => return start.error(format!("unknown or unsupported directive `{word}`")),
        };
        outcome.or_else(|message| start.error(message))
    }

    /// Appends the bytes of each item of a list.
    fn items(&mut self, tail: &mut Tail, item: impl Fn(&mut Self, &mut Tail) -> Parsed<Vec<u8>>) -> Parsed {
        let mut has_more = !tail.text.is_empty();
        while has_more {
            let (start, bytes) = (*tail, item(self, tail)?);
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
                let (here, position) = (self.sections.here(), self.position.at(start.column()));
                let (section, offset) = (here.section, here.offset as usize);
                self.fixups.push(Fixup { section, offset, kind: FixupKind::Number(size), expr, position });
                Ok(vec![0; size])
            }
        }
    }

    fn float(&mut self, is_double: bool, tail: &mut Tail) -> Parsed<Vec<u8>> {
        let text = tail.text.split(',').next().unwrap_or_default().trim_end();
        let bytes = match is_double {
            true => text.parse::<f64>().map(|number| number.to_le_bytes().into()),
            false => text.parse::<f32>().map(|number| number.to_le_bytes().into()),
        };
        bytes.or_else(|_| tail.error("expected a floating-point number")).inspect(|_| _ = tail.eat(text))
    }

    fn leb128(&mut self, is_signed: bool, tail: &mut Tail) -> Parsed<Vec<u8>> {
        // Debug information measures what follows it. Its size does not matter, since it is left out.
        if self.sections.current().kind.is_none() {
            return self.expr(tail).map(|_| vec![0]);
        }
        let number = self.number(tail)?;
        let mut rest = if is_signed { i128::from(number) } else { i128::from(number as u64) };
        let mut bytes = Vec::new();
        loop {
            let is_last = if is_signed { matches!(rest >> 6, 0 | -1) } else { rest >> 7 == 0 };
            bytes.push(rest as u8 & 0x7f | u8::from(!is_last) << 7);
            if is_last {
                return Ok(bytes);
            }
            rest >>= 7;
        }
    }

    fn count(&mut self, tail: &mut Tail) -> Parsed<u64> {
        let start = *tail;
        self.number(tail)?.try_into().or_else(|_| start.error("the number cannot be negative"))
    }

    /// The next argument, unless it is left out or empty.
    fn optional(&mut self, tail: &mut Tail) -> Parsed<Option<i64>> {
        if tail.eat(",") && !tail.text.starts_with(',') { self.number(tail).map(Some) } else { Ok(None) }
    }

    fn alignment(&mut self, is_exponent: bool, tail: &mut Tail) -> Parsed<u64> {
        let (start, number) = (*tail, self.number(tail)?);
        let exponent = if is_exponent {
            Some(number)
        } else {
            (number.count_ones() <= 1).then(|| (number as u64).max(1).ilog2().into())
        };
        match exponent {
            Some(exponent @ 0..=MAX_ALIGNMENT) => Ok(1 << exponent),
            _ => start.error(format!("the alignment must be a power of two, up to 2^{MAX_ALIGNMENT}")),
        }
    }

    fn align(&mut self, word: &str, width: usize, tail: &mut Tail) -> Parsed {
        let (start, alignment) = (*tail, self.alignment(word.starts_with(".p2"), tail)?);
        let (value, width) = match self.optional(tail)? {
            None if self.sections.current().kind == Some(Kind::Text) => (S_NOP.into(), 4),
            value => (value.unwrap_or(0), width),
        };
        let most = self.optional(tail)?.map_or(u64::MAX, |most| most as u64);
        self.sections.align(alignment, &value.to_le_bytes()[..width], most).or_else(|message| start.error(message))
    }

    /// A variable in LDS: its name, its size and perhaps its alignment.
    fn lds_variable(&mut self, tail: &mut Tail) -> Parsed {
        let (start, name) = (*tail, self.name_and_comma(tail)?);
        let size = self.read(tail, |cursor| cursor.number_in(0, LDS_SIZE))?;
        let alignment = if tail.eat(",") { self.alignment(false, tail)? } else { 4 };
        if self.symbols.is_defined(&name) {
            return start.error(format!("`{name}` is already defined"));
        }
        let symbol = self.symbols.get(&name);
        (symbol.elf_type, symbol.size) = (elf::STT_OBJECT, Some((Expr::Constant(size), self.position)));
        symbol.lds_alignment = Some(alignment);
        Ok(())
    }

    /// A variable in `.bss`: its name, its size and perhaps the exponent of its alignment.
    fn common(&mut self, tail: &mut Tail) -> Parsed {
        let (start, name, size) = (*tail, self.name_and_comma(tail)?, self.count(tail)?);
        let alignment = if tail.eat(",") { self.alignment(true, tail)? } else { 1 };
        self.sections.push();
        self.sections.choose(".bss", None, true);
        let aligned = self.sections.align(alignment, &[0], u64::MAX);
        let defined = self.symbols.define_label(&name, self.sections.here());
        let filled = aligned.and(self.sections.fill(&[0], size));
        self.sections.pop();
        let symbol = self.symbols.get(&name);
        (symbol.elf_type, symbol.size) = (elf::STT_OBJECT, Some((Expr::Constant(size as i64), self.position)));
        defined.and(filled.map_err(String::from)).or_else(|message| start.error(message))
    }
}
