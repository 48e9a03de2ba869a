//! Completes what waited for symbols, merges the sections by kind, and writes the object.

use super::lines::Position;
use super::sections::Place;
use super::symbols::{State, Value};
use super::{Assembler, Fixup, FixupKind, Product};
use crate::asm::Expr;
use crate::code_object::image::{Image, Kind, PlacedSymbol, S_NOP, relocation_size};
use crate::code_object::{Binding, Relocation, elf};
use crate::constant::fits;
use crate::encode::patch_branch;
use crate::inst::{RelocationKind, SymbolRef};

const LITERAL_SIZE: usize = 4;

impl Assembler {
    pub(super) fn finish(&mut self) -> Option<Vec<u8>> {
        // After a bad line, labels may be missing for no fault of the lines that use them.
        self.errors.is_empty().then_some(())?;
        for fixup in std::mem::take(&mut self.fixups) {
            if self.sections.all[fixup.section].kind.is_some() {
                self.resolve(&fixup).unwrap_or_else(|message| self.report(fixup.position, message));
            }
        }
        let image = self.image();
        self.errors.is_empty().then_some(())?;
        let object = elf::write(image, &self.subtarget, self.abi, self.product == Product::Linked);
        object.map_err(|error| self.report(Position::line(1), error.to_string())).ok()
    }

    fn resolve(&mut self, fixup: &Fixup) -> Result<(), String> {
        let value = self.symbols.evaluate(&fixup.expr)?;
        let (number, size) = match (fixup.kind, value.absolute()) {
            (FixupKind::Branch, None) => return self.resolve_branch(fixup, value),
            (FixupKind::Literal, None) => return self.resolve_literal(fixup, value),
            (FixupKind::Number(size), None) => return self.relocate(fixup, value, size),
            (FixupKind::Branch, Some(number)) => (number, 2),
            (FixupKind::Literal, Some(number)) => (number, LITERAL_SIZE),
            (FixupKind::Number(size), Some(number)) => (number, size),
        };
        self.write_number(fixup, number, size)
    }

    fn write_number(&mut self, fixup: &Fixup, number: i64, size: usize) -> Result<(), String> {
        if !fits(number, 8 * size as u32) {
            return Err(format!("{number} does not fit in {} bits", 8 * size));
        }
        self.sections.all[fixup.section].contents.bytes[fixup.offset..][..size]
            .copy_from_slice(&number.to_le_bytes()[..size]);
        Ok(())
    }

    /// A bare symbol in a literal stands for the distance to it. That is known here if no linker can move the two apart.
    fn resolve_literal(&mut self, fixup: &Fixup, value: Value) -> Result<(), String> {
        let (Some((symbol, None)), None, true) = (value.plus, value.minus, fixup.expr.is_relative()) else {
            return self.relocate(fixup, value, LITERAL_SIZE);
        };
        match self.symbols.place(symbol) {
            Some(place)
                if place.section == fixup.section && self.symbols.all[symbol as usize].binding == Binding::Local =>
            {
                let distance = value.number.saturating_add(place.offset as i64 - fixup.offset as i64);
                self.write_number(fixup, distance, LITERAL_SIZE)
            }
            _ => {
                self.relocate(fixup, Value { plus: Some((symbol, Some(RelocationKind::Rel32))), ..value }, LITERAL_SIZE)
            }
        }
    }

    fn resolve_branch(&mut self, fixup: &Fixup, value: Value) -> Result<(), String> {
        let Value { number, plus: Some((symbol, None)), minus: None } = value else {
            return Err("expected a label".into());
        };
        let name = &self.symbols.all[symbol as usize].name;
        let place = self.symbols.place(symbol).ok_or_else(|| format!("`{name}` is not defined"))?;
        let target = place.offset.checked_add_signed(number).filter(|target| *target <= u32::MAX.into());
        let target = target
            .filter(|target| place.section == fixup.section && target.abs_diff(fixup.offset as u64).is_multiple_of(4));
        let target = target.ok_or("a branch must go to an instruction in its own section")?;
        patch_branch(&mut self.sections.all[fixup.section].contents.bytes, fixup.offset, target as usize)
            .map_err(|error| error.to_string())
    }

    fn relocate(&mut self, fixup: &Fixup, value: Value, size: usize) -> Result<(), String> {
        use RelocationKind::*;
        let Some((symbol, kind)) = value.plus else { return self.symbols.require_number(value).map(drop) };
        let (kind, addend) = match value.minus.map(|start| self.symbols.place(start)) {
            None => (kind.unwrap_or(if size == 8 { Abs64 } else { Abs32 }), value.number),
            // The distance from a label in this section differs by a known amount from the distance from here.
            Some(Some(start)) if start.section == fixup.section && matches!(kind, None | Some(Rel64 | Rel32Lo)) => {
                let addend = value.number.saturating_add(fixup.offset as i64 - start.offset as i64);
                (if size == 8 { Rel64 } else { kind.unwrap_or(Rel32) }, addend)
            }
            Some(_) => return self.symbols.require_number(value).map(drop),
        };
        let target = &self.symbols.all[symbol as usize];
        let (name, place) = (&target.name, self.symbols.place(symbol));
        let is_linked = self.product == Product::Linked;
        let is_temporary = self.symbols.is_temporary(symbol);
        if place.is_none() && (is_temporary || is_linked && matches!(kind, Abs32 | Rel32 | Rel32Lo | Rel32Hi | Rel64)) {
            return Err(format!("`{name}` is not defined"));
        } else if place.is_some_and(|place| self.sections.all[place.section].kind.is_none()) {
            return Err(format!("`{name}` is in a section that is not loaded"));
        } else if relocation_size(kind) != size {
            return Err(format!("this relocation needs {} bytes", relocation_size(kind)));
        }
        let section = &mut self.sections.all[fixup.section];
        if is_linked && (matches!(kind, Abs32 | Abs32Lo | Abs32Hi) || kind == Abs64 && section.kind != Some(Kind::Data))
        {
            return Err(format!(
                "the address of `{name}` is not known until loading, so only 64 bits of writable data can hold it"
            ));
        }
        let addend = addend.try_into().map_err(|_| "the addend does not fit in 32 bits")?;
        section
            .contents
            .relocations
            .push(Relocation { offset: fixup.offset, reference: SymbolRef { symbol, kind, addend } });
        Ok(())
    }

    fn image(&mut self) -> Image {
        let mut image = Image::default();
        let mut starts = Vec::new();
        for section in &self.sections.all {
            starts.push(section.kind.map(|kind| {
                let (merged, own) = (image.section(kind), &section.contents);
                let start = match kind {
                    Kind::Bss => merged.reserve(own.size, own.alignment),
                    _ => merged.append(&own.bytes, own.alignment, if kind == Kind::Text { S_NOP } else { 0 }),
                };
                let moved = |old: &Relocation| Relocation { offset: start as usize + old.offset, ..*old };
                merged.relocations.extend(own.relocations.iter().map(moved));
                (kind, start)
            }));
        }
        self.add_symbols(&mut image, &starts);
        if let Some(document) = &self.metadata {
            image.add_note(document);
        }
        image
    }

    /// Adds the symbols that name a loaded place or that relocations need, and renumbers the relocations.
    fn add_symbols(&mut self, image: &mut Image, starts: &[Option<(Kind, u64)>]) {
        let mut is_needed = vec![false; self.symbols.all.len()];
        for relocation in image.sections.iter().flat_map(|section| &section.relocations) {
            is_needed[relocation.reference.symbol as usize] = true;
        }
        let mut numbers = Vec::new();
        for (index, is_needed) in (0..).zip(is_needed) {
            numbers.push(image.symbols.len() as u32);
            let place = self
                .address(index)
                .and_then(|place| starts[place.section].map(|(kind, start)| (kind, start + place.offset)));
            let is_named = self.symbols.is_current(index) && !self.symbols.is_temporary(index);
            if is_needed || is_named && (place.is_some() || self.symbols.all[index as usize].lds_alignment.is_some()) {
                let size = self.size_of(index);
                let symbol = &self.symbols.all[index as usize];
                image.symbols.push(PlacedSymbol {
                    name: symbol.name.clone(),
                    binding: if place.is_none() && symbol.binding == Binding::Local {
                        Binding::Global
                    } else {
                        symbol.binding
                    },
                    visibility: symbol.visibility,
                    elf_type: symbol.elf_type,
                    place,
                    size,
                    lds_alignment: symbol.lds_alignment,
                });
            }
        }
        for relocation in image.sections.iter_mut().flat_map(|section| &mut section.relocations) {
            relocation.reference.symbol = numbers[relocation.reference.symbol as usize];
        }
    }

    /// The place of a label, or of a symbol that is set to a label plus a number.
    fn address(&mut self, index: u32) -> Option<Place> {
        if !matches!(self.symbols.all[index as usize].state, State::Variable(_)) {
            return self.symbols.place(index);
        }
        let value = self.symbols.evaluate(&Expr::Symbol(index, None)).ok().filter(|value| value.minus.is_none())?;
        let place = self.symbols.place(value.plus?.0)?;
        let offset = place.offset.checked_add_signed(value.number)?;
        (offset <= self.sections.all[place.section].size()).then_some(Place { offset, ..place })
    }

    fn size_of(&mut self, index: u32) -> u64 {
        let Some((expr, position)) = self.symbols.all[index as usize].size.take() else { return 0 };
        self.symbols.number(&expr).map_err(|message| self.report(position, message)).unwrap_or(0) as u64
    }
}
