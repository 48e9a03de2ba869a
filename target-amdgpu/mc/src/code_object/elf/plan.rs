//! Decides which sections a file has, and where each of them goes.

use object::{LittleEndian, elf};
use smallvec::SmallVec;

use super::loader::{self, DYNAMIC_ENTRIES, SEGMENT_TABLE_SIZE};
use super::parts::{DYNAMIC_ENTRY_SIZE, Part, RELA_SIZE, SYMBOL_SIZE, TABLE_ALIGNMENT};
use super::strings::StringTable;
use crate::code_object::image::{Image, Kind, PerSymbol, PlacedSymbol};
use crate::code_object::{Binding, Visibility, link};

pub(super) const HEADER_SIZE: u64 = size_of::<elf::FileHeader64<LittleEndian>>() as u64;
pub(super) const SECTION_HEADER_SIZE: u64 = size_of::<elf::SectionHeader64<LittleEndian>>() as u64;
const PAGE: u64 = 0x1000;

/// A list with at most an item for each part of a file.
type PerPart<T> = SmallVec<[T; 16]>;

/// The parts of a linked file, in its order, with the index of the segment that loads each.
const LOADED_PARTS: [(Part, u64); 12] = [
    (Part::Dynsym, 0),
    (Part::GnuHash, 0),
    (Part::Hash, 0),
    (Part::Dynstr, 0),
    (Part::DynamicRelocations, 0),
    (Part::Contents(Kind::Note), 0),
    (Part::Contents(Kind::Rodata), 0),
    (Part::Contents(Kind::Text), 1),
    (Part::Dynamic, 2),
    (Part::Contents(Kind::Got), 2),
    (Part::Contents(Kind::Data), 2),
    (Part::Contents(Kind::Bss), 2),
];

/// The tables that end every file.
const LAST_PARTS: [Part; 3] = [Part::Symtab, Part::Strtab, Part::Shstrtab];

/// Where a part is.
#[derive(Clone, Copy)]
pub(super) struct Place {
    pub(super) part: Part,
    pub(super) offset: u64,
    /// Zero for what is not loaded.
    pub(super) address: u64,
    /// How many bytes of the file it takes.
    pub(super) size: u64,
    pub(super) alignment: u64,
}

/// Some of the image's symbols, in the order of a symbol table.
#[derive(Default)]
pub(super) struct SymbolTable {
    /// The indices in the image of the symbols that follow the null one.
    pub(super) order: PerSymbol<usize>,
    pub(super) names: StringTable,
}

impl SymbolTable {
    fn new(order: PerSymbol<usize>, image: &Image) -> SymbolTable {
        let names = StringTable::new(order.iter().map(|index| image.symbols[*index].name.as_str()));
        SymbolTable { order, names }
    }

    /// How many entries it has, with the null one.
    pub(super) fn entries(&self) -> u32 {
        self.order.len() as u32 + 1
    }

    /// For each symbol of the image, the index of its entry.
    pub(super) fn indices(&self, image: &Image) -> PerSymbol<u32> {
        let mut indices = PerSymbol::from_elem(0, image.symbols.len());
        for (symbol, index) in self.order.iter().zip(1..) {
            indices[*symbol] = index;
        }
        indices
    }
}

#[derive(Default)]
pub(super) struct Plan {
    pub(super) is_linked: bool,
    pub(super) symtab: SymbolTable,
    pub(super) dynsym: SymbolTable,
    /// The parts that have headers, in the order of those. The null header comes before them.
    pub(super) sections: PerPart<Part>,
    pub(super) section_names: StringTable,
    /// The parts in the order of the file, with some empty ones that have no header.
    pub(super) places: PerPart<Place>,
    /// The address of each of the image's sections.
    pub(super) addresses: [u64; Kind::ALL.len()],
    /// How far each segment's addresses are from those of the one before: a page, or more for stricter alignments.
    pub(super) segment_step: u64,
    /// Where the last of the places ends.
    end: u64,
}

impl Plan {
    pub(super) fn new(image: &Image, is_linked: bool) -> Plan {
        let segment_step = image.sections.iter().map(|section| section.alignment).fold(PAGE, u64::max);
        let mut plan = Plan { is_linked, segment_step, end: HEADER_SIZE, ..Plan::default() };
        plan.order_symbols(image);
        plan.list_sections(image);
        if is_linked {
            plan.end += SEGMENT_TABLE_SIZE;
            for (part, segment) in LOADED_PARTS {
                plan.add_place(part, Some(segment), image);
            }
            plan.addresses = Kind::ALL.map(|kind| plan.place(Part::Contents(kind)).address);
        } else {
            let contents = Kind::ALL.into_iter().map(Part::Contents);
            for part in contents.chain(relocation_parts(image)) {
                plan.add_place(part, None, image);
            }
        }
        for part in LAST_PARTS {
            plan.add_place(part, None, image);
        }
        plan
    }

    fn order_symbols(&mut self, image: &Image) {
        let is_local = |index: &usize| self.is_local(&image.symbols[*index]);
        let mut symtab: PerSymbol<usize> = (0..image.symbols.len()).collect();
        symtab.sort_by_key(|index| !is_local(index));
        if self.is_linked {
            let mut dynsym: PerSymbol<usize> = symtab.iter().copied().filter(|index| !is_local(index)).collect();
            loader::sort_by_bucket(&mut dynsym, image);
            self.dynsym = SymbolTable::new(dynsym, image);
        }
        self.symtab = SymbolTable::new(symtab, image);
    }

    fn list_sections(&mut self, image: &Image) {
        let is_used = |kind: &Kind| image.sections[*kind as usize].alignment != 0;
        self.sections.extend(Kind::ALL.into_iter().filter(is_used).map(Part::Contents));
        if self.is_linked {
            self.sections.extend([Part::Dynsym, Part::GnuHash, Part::Hash, Part::Dynstr, Part::Dynamic]);
            if image.relocations().any(link::is_dynamic) {
                self.sections.push(Part::DynamicRelocations);
            }
        } else {
            self.sections.extend(relocation_parts(image));
        }
        self.sections.extend(LAST_PARTS);
        self.section_names = StringTable::new(self.sections.iter().map(|part| part.facts().name));
    }

    /// Puts a part after the others.
    fn add_place(&mut self, part: Part, segment: Option<u64>, image: &Image) {
        let alignment = match part {
            Part::Contents(kind) => image.sections[kind as usize].alignment.max(1),
            _ => part.facts().alignment,
        };
        let offset = self.end.next_multiple_of(alignment);
        let address = segment.map_or(0, |segment| offset + segment * self.segment_step);
        let size = self.size_of(part, image);
        self.places.push(Place { part, offset, address, size, alignment });
        self.end = offset + size;
    }

    fn size_of(&self, part: Part, image: &Image) -> u64 {
        match part {
            Part::Contents(kind) => image.sections[kind as usize].bytes.len() as u64,
            Part::Relocations(kind) => image.sections[kind as usize].relocations.len() as u64 * RELA_SIZE,
            Part::Dynsym => u64::from(self.dynsym.entries()) * SYMBOL_SIZE,
            Part::GnuHash => loader::gnu_hash_size(&self.dynsym),
            Part::Hash => loader::hash_size(&self.dynsym),
            Part::Dynstr => self.dynsym.names.bytes.len() as u64,
            Part::Dynamic => DYNAMIC_ENTRIES as u64 * DYNAMIC_ENTRY_SIZE,
            Part::DynamicRelocations => {
                let count = image.relocations().filter(|relocation| link::is_dynamic(relocation)).count();
                count as u64 * RELA_SIZE
            }
            Part::Symtab => u64::from(self.symtab.entries()) * SYMBOL_SIZE,
            Part::Strtab => self.symtab.names.bytes.len() as u64,
            Part::Shstrtab => self.section_names.bytes.len() as u64,
        }
    }

    pub(super) fn place(&self, part: Part) -> Place {
        *self.places.iter().find(|place| place.part == part).expect("only the file's own parts are asked for")
    }

    /// The index of a part's header, or that of the null header if it has none.
    pub(super) fn section_index(&self, part: Part) -> u16 {
        self.sections.iter().position(|other| *other == part).map_or(elf::SHN_UNDEF, |position| position as u16 + 1)
    }

    /// How many section headers there are, with the null one.
    pub(super) fn section_count(&self) -> u16 {
        self.sections.len() as u16 + 1
    }

    pub(super) fn section_table_offset(&self) -> u64 {
        self.end.next_multiple_of(TABLE_ALIGNMENT)
    }

    pub(super) fn file_size(&self) -> u64 {
        self.section_table_offset() + u64::from(self.section_count()) * SECTION_HEADER_SIZE
    }

    pub(super) fn address_of(&self, symbol: &PlacedSymbol) -> Option<u64> {
        symbol.place.map(|(kind, offset)| self.addresses[kind as usize] + offset)
    }

    /// Linking makes hidden symbols local.
    pub(super) fn is_local(&self, symbol: &PlacedSymbol) -> bool {
        let is_hidden = self.is_linked && symbol.visibility == Visibility::Hidden;
        symbol.place.is_some() && (symbol.binding == Binding::Local || is_hidden)
    }
}

/// The tables of relocations that a file needs if it is not linked.
fn relocation_parts(image: &Image) -> impl Iterator<Item = Part> {
    let has_relocations = |kind: &Kind| !image.sections[*kind as usize].relocations.is_empty();
    Kind::ALL.into_iter().filter(has_relocations).map(Part::Relocations)
}
