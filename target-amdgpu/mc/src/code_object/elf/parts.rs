//! The sections that a file may have, and what their headers say about them.

use object::{LittleEndian, elf};

use crate::code_object::image::Kind;

pub(super) const SYMBOL_SIZE: u64 = size_of::<elf::Sym64<LittleEndian>>() as u64;
pub(super) const RELA_SIZE: u64 = size_of::<elf::Rela64<LittleEndian>>() as u64;
pub(super) const DYNAMIC_ENTRY_SIZE: u64 = size_of::<elf::Dyn64<LittleEndian>>() as u64;
pub(super) const HASH_WORD_SIZE: u64 = size_of::<u32>() as u64;
/// The alignment of a table whose entries have 64-bit fields.
pub(super) const TABLE_ALIGNMENT: u64 = 8;

const RELA_NAMES: [&str; Kind::ALL.len()] =
    [".rela.note", ".rela.rodata", ".rela.text", ".rela.got", ".rela.data", ".rela.bss"];

/// A section of the file: one of the image's, or a table that describes them.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Part {
    Contents(Kind),
    Relocations(Kind),
    Dynsym,
    GnuHash,
    Hash,
    Dynstr,
    Dynamic,
    DynamicRelocations,
    Symtab,
    Strtab,
    Shstrtab,
}

/// What a section's header says, whatever the section holds.
pub(super) struct Facts {
    pub(super) name: &'static str,
    pub(super) sh_type: u32,
    pub(super) flags: u32,
    /// The image has the alignments of its own sections.
    pub(super) alignment: u64,
    pub(super) entry_size: u64,
    /// The table that its entries refer to.
    pub(super) link: Option<Part>,
}

impl Part {
    pub(super) fn facts(self) -> Facts {
        use elf::{SHF_ALLOC as ALLOC, SHF_WRITE as WRITE};
        let bytes = |name, sh_type, flags| Facts { name, sh_type, flags, alignment: 1, entry_size: 0, link: None };
        let table = |name, sh_type, flags, entry_size, link| Facts {
            name,
            sh_type,
            flags,
            alignment: TABLE_ALIGNMENT,
            entry_size,
            link: Some(link),
        };
        match self {
            Part::Contents(kind) => match kind {
                Kind::Note => bytes(kind.name(), elf::SHT_NOTE, ALLOC),
                Kind::Rodata => bytes(kind.name(), elf::SHT_PROGBITS, ALLOC),
                Kind::Text => bytes(kind.name(), elf::SHT_PROGBITS, ALLOC | elf::SHF_EXECINSTR),
                Kind::Got | Kind::Data => bytes(kind.name(), elf::SHT_PROGBITS, ALLOC | WRITE),
                Kind::Bss => bytes(kind.name(), elf::SHT_NOBITS, ALLOC | WRITE),
            },
            Part::Relocations(kind) => {
                table(RELA_NAMES[kind as usize], elf::SHT_RELA, elf::SHF_INFO_LINK, RELA_SIZE, Part::Symtab)
            }
            Part::Dynsym => table(".dynsym", elf::SHT_DYNSYM, ALLOC, SYMBOL_SIZE, Part::Dynstr),
            Part::GnuHash => table(".gnu.hash", elf::SHT_GNU_HASH, ALLOC, 0, Part::Dynsym),
            Part::Hash => Facts {
                alignment: HASH_WORD_SIZE,
                ..table(".hash", elf::SHT_HASH, ALLOC, HASH_WORD_SIZE, Part::Dynsym)
            },
            Part::Dynstr => bytes(".dynstr", elf::SHT_STRTAB, ALLOC),
            Part::Dynamic => table(".dynamic", elf::SHT_DYNAMIC, ALLOC | WRITE, DYNAMIC_ENTRY_SIZE, Part::Dynstr),
            Part::DynamicRelocations => table(".rela.dyn", elf::SHT_RELA, ALLOC, RELA_SIZE, Part::Dynsym),
            Part::Symtab => table(".symtab", elf::SHT_SYMTAB, 0, SYMBOL_SIZE, Part::Strtab),
            Part::Strtab => bytes(".strtab", elf::SHT_STRTAB, 0),
            Part::Shstrtab => bytes(".shstrtab", elf::SHT_STRTAB, 0),
        }
    }
}
