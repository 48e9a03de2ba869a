//! Completes what waited for symbols, merges the sections by kind, and writes the object.

use super::lines::Position;
use super::sections::Place;
use super::symbols::{State, Value};
use super::{Assembler, Fixup, FixupKind, Product};
use crate::asm::Expr;
use crate::code_object::image::{Image, Kind, PlacedSymbol, relocation_size};
use crate::code_object::{Binding, Relocation, elf};
use crate::constant::fits;
use crate::encode::patch_branch;
use crate::inst::{RelocationKind, SymbolRef};

const LITERAL_SIZE: usize = 4;
/// The size of a branch's distance.
const DISTANCE_SIZE: usize = 2;

impl Assembler {
    pub(super) fn finish(&mut self) -> Option<Vec<u8>> {
        // After a bad line, labels may be missing for no fault of the lines that use them.
        if !self.errors.is_empty() {
            return None;
        }
        for fixup in std::mem::take(&mut self.fixups) {
            let is_loaded = self.sections.all[fixup.section].kind.is_some();
            if is_loaded && let Err(message) = self.resolve(&fixup) {
                self.report(fixup.position, message);
            }
        }
        let image = self.image();
        if !self.errors.is_empty() {
            return None;
        }
        let file_type =
            if self.product == Product::Linked { elf::FileType::Linked } else { elf::FileType::Relocatable };
        match elf::write(image, &self.subtarget, self.abi, file_type) {
            Ok(object) => Some(object),
            Err(error) => {
                self.report(Position::line(1), error.to_string());
                None
            }
        }
    }

    fn resolve(&mut self, fixup: &Fixup) -> Result<(), String> {
        let value = self.symbols.evaluate(&fixup.expr)?;
        match (fixup.kind, value.absolute()) {
            (FixupKind::Branch, None) => self.resolve_branch(fixup, value),
            (FixupKind::Literal, None) => self.resolve_literal(fixup, value),
            (FixupKind::Number(size), None) => self.relocate(fixup, value, size),
            (FixupKind::Branch, Some(number)) => self.write_number(fixup, number, DISTANCE_SIZE),
            (FixupKind::Literal, Some(number)) => self.write_number(fixup, number, LITERAL_SIZE),
            (FixupKind::Number(size), Some(number)) => self.write_number(fixup, number, size),
        }
    }

    fn write_number(&mut self, fixup: &Fixup, number: i64, size: usize) -> Result<(), String> {
        if !fits(number, 8 * size as u32) {
            return Err(format!("{number} does not fit in {} bits", 8 * size));
        }
        let bytes = &mut self.sections.all[fixup.section].contents.bytes;
        bytes[fixup.offset..][..size].copy_from_slice(&number.to_le_bytes()[..size]);
        Ok(())
    }

    /// A bare symbol in a literal stands for the distance to it. That is known here if no linker can move the two apart.
    fn resolve_literal(&mut self, fixup: &Fixup, value: Value) -> Result<(), String> {
        let symbol = match value {
            Value { plus: Some((symbol, None)), minus: None, .. } if fixup.expr.is_relative() => symbol,
            _ => return self.relocate(fixup, value, LITERAL_SIZE),
        };
        let is_local = self.symbols.all[symbol as usize].binding == Binding::Local;
        if is_local
            && let Some(place) = self.symbols.place(symbol)
            && place.section == fixup.section
        {
            let distance = value.number.saturating_add(place.offset as i64 - fixup.offset as i64);
            return self.write_number(fixup, distance, LITERAL_SIZE);
        }
        let relative = Value { plus: Some((symbol, Some(RelocationKind::Rel32))), ..value };
        self.relocate(fixup, relative, LITERAL_SIZE)
    }

    fn resolve_branch(&mut self, fixup: &Fixup, value: Value) -> Result<(), String> {
        let Value { number, plus: Some((symbol, None)), minus: None } = value else {
            return Err("expected a label".into());
        };
        let name = &self.symbols.all[symbol as usize].name;
        let place = self.symbols.place(symbol).ok_or_else(|| format!("`{name}` is not defined"))?;
        let target = place.offset.checked_add_signed(number).unwrap_or(u64::MAX);
        let is_instruction = target <= u32::MAX.into() && target.abs_diff(fixup.offset as u64).is_multiple_of(4);
        if place.section != fixup.section || !is_instruction {
            return Err("a branch must go to an instruction in its own section".into());
        }
        let code = &mut self.sections.all[fixup.section].contents.bytes;
        patch_branch(code, fixup.offset, target as usize).map_err(|error| error.to_string())
    }

    fn relocate(&mut self, fixup: &Fixup, value: Value, size: usize) -> Result<(), String> {
        use RelocationKind::*;
        let Some((symbol, specified)) = value.plus else { return Err(self.symbols.no_number(&[value])) };
        let is_wide = size == size_of::<u64>();
        let mut kind = specified.unwrap_or(if is_wide { Abs64 } else { Abs32 });
        let mut addend = value.number;
        if let Some(subtracted) = value.minus {
            // The distance from a label in this section differs by a known amount from the distance from here.
            let start = match self.symbols.place(subtracted) {
                Some(start) if start.section == fixup.section && matches!(specified, None | Some(Rel64 | Rel32Lo)) => {
                    start
                }
                _ => return Err(self.symbols.no_number(&[value])),
            };
            kind = if is_wide { Rel64 } else { specified.unwrap_or(Rel32) };
            addend = addend.saturating_add(fixup.offset as i64 - start.offset as i64);
        }
        self.check_relocation(fixup, symbol, kind, size)?;
        let addend = addend.try_into().map_err(|_| "the addend does not fit in 32 bits")?;
        let relocation = Relocation { offset: fixup.offset, reference: SymbolRef { symbol, kind, addend } };
        self.sections.all[fixup.section].contents.relocations.push(relocation);
        Ok(())
    }

    fn check_relocation(&self, fixup: &Fixup, symbol: u32, kind: RelocationKind, size: usize) -> Result<(), String> {
        use RelocationKind::*;
        let name = &self.symbols.all[symbol as usize].name;
        let place = self.symbols.place(symbol);
        let is_linked = self.product == Product::Linked;
        let is_resolved_here = is_linked && matches!(kind, Abs32 | Rel32 | Rel32Lo | Rel32Hi | Rel64);
        if place.is_none() && (is_resolved_here || self.symbols.is_temporary(symbol)) {
            return Err(format!("`{name}` is not defined"));
        }
        if place.is_some_and(|place| self.sections.all[place.section].kind.is_none()) {
            return Err(format!("`{name}` is in a section that is not loaded"));
        }
        if relocation_size(kind) != size {
            return Err(format!("this relocation needs {} bytes", relocation_size(kind)));
        }
        let is_absolute = matches!(kind, Abs32 | Abs32Lo | Abs32Hi | Abs64);
        let loader_can_write = kind == Abs64 && self.sections.all[fixup.section].kind == Some(Kind::Data);
        if is_linked && is_absolute && !loader_can_write {
            return Err(format!(
                "the address of `{name}` is not known until loading, so only 64 bits of writable data can hold it"
            ));
        }
        Ok(())
    }

    fn image(&mut self) -> Image {
        let mut image = Image::default();
        let mut starts = Vec::new();
        for section in &self.sections.all {
            let Some(kind) = section.kind else {
                starts.push(None);
                continue;
            };
            let merged = image.section(kind);
            let own = &section.contents;
            let start = match kind {
                Kind::Bss => merged.reserve(own.size, own.alignment),
                _ => merged.append(&own.bytes, own.alignment, kind.fill()),
            };
            let moved = |old: &Relocation| Relocation { offset: start as usize + old.offset, ..*old };
            merged.relocations.extend(own.relocations.iter().map(moved));
            starts.push(Some((kind, start)));
        }
        self.add_symbols(&mut image, &starts);
        if let Some(document) = &self.metadata {
            image.add_note(&document.to_msgpack());
        }
        image
    }

    /// Adds the symbols that name a loaded place or that relocations need, and renumbers the relocations.
    fn add_symbols(&mut self, image: &mut Image, starts: &[Option<(Kind, u64)>]) {
        let mut is_needed = vec![false; self.symbols.all.len()];
        for relocation in image.relocations() {
            is_needed[relocation.reference.symbol as usize] = true;
        }
        let mut numbers = Vec::new();
        for (index, is_needed) in (0..).zip(is_needed) {
            numbers.push(image.symbols.len() as u32);
            let place = self.address(index).and_then(|place| {
                let (kind, start) = starts[place.section]?;
                Some((kind, start + place.offset))
            });
            let is_named = self.symbols.is_current(index) && !self.symbols.is_temporary(index);
            let is_defined = place.is_some() || self.symbols.all[index as usize].lds_alignment.is_some();
            if is_needed || (is_named && is_defined) {
                image.symbols.push(self.placed_symbol(index, place));
            }
        }
        for relocation in image.sections.iter_mut().flat_map(|section| &mut section.relocations) {
            relocation.reference.symbol = numbers[relocation.reference.symbol as usize];
        }
    }

    fn placed_symbol(&mut self, index: u32, place: Option<(Kind, u64)>) -> PlacedSymbol {
        let size = self.size_of(index);
        let symbol = &self.symbols.all[index as usize];
        // Only another object can define a symbol that has no place in this one.
        let binding =
            if place.is_none() && symbol.binding == Binding::Local { Binding::Global } else { symbol.binding };
        PlacedSymbol {
            name: symbol.name.clone(),
            binding,
            visibility: symbol.visibility,
            elf_type: symbol.elf_type,
            place,
            size,
            lds_alignment: symbol.lds_alignment,
        }
    }

    /// The place of a label, or of a symbol that is set to a label plus a number.
    fn address(&mut self, index: u32) -> Option<Place> {
        if !matches!(self.symbols.all[index as usize].state, State::Variable(_)) {
            return self.symbols.place(index);
        }
        let value = self.symbols.evaluate(&Expr::Symbol(index, None)).ok()?;
        let Value { plus: Some((label, _)), minus: None, .. } = value else { return None };
        let place = self.symbols.place(label)?;
        let offset = place.offset.checked_add_signed(value.number)?;
        if offset > self.sections.all[place.section].size() {
            return None;
        }
        Some(Place { offset, ..place })
    }

    fn size_of(&mut self, index: u32) -> u64 {
        let Some((expr, position)) = self.symbols.all[index as usize].size.take() else { return 0 };
        match self.symbols.number(&expr) {
            Ok(size) => size as u64,
            Err(message) => {
                self.report(position, message);
                0
            }
        }
    }
}
