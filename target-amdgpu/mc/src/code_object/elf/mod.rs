//! Writes an image as ELF: a relocatable object, or a shared object laid out as lld lays it out.
//!
//! A plan places every section first, so the file is written from start to end into a buffer of its exact size.
//! The records are the `object` crate's. Its writer is not used, since it makes some thirty allocations for a file.

mod loader;
mod parts;
mod plan;
mod strings;

use object::{I64, LittleEndian as LE, Pod, U16, U32, U64, elf};

use self::loader::{SEGMENT_HEADER_SIZE, SEGMENTS};
use self::parts::{Part, SYMBOL_SIZE};
use self::plan::{HEADER_SIZE, Plan, SECTION_HEADER_SIZE, SymbolTable};
use super::image::{Image, Kind, PlacedSymbol};
use super::{Abi, Binding, Relocation, Visibility, WriteError, link};
use crate::subtarget::{Setting, Subtarget};

pub(super) const ELFOSABI_AMDGPU_HSA: u8 = 64;
pub(super) const SHN_AMDGPU_LDS: u16 = 0xff00;
pub(super) const XNACK_SHIFT: u32 = 8;
pub(super) const SRAMECC_SHIFT: u32 = 10;
const GENERIC_VERSION_SHIFT: u32 = 24;
/// An object that is not for the HSA runtime has one bit for each setting.
const BARE_XNACK: u32 = 1 << 8;
const BARE_SRAMECC: u32 = 1 << 9;
/// The settings, in the order of their values in the header's flags.
pub(super) const SETTINGS: [Setting; 4] = [Setting::Unsupported, Setting::Any, Setting::Off, Setting::On];
/// The header's ABI version is the code object version less this.
pub(super) const VERSION_BIAS: u8 = 2;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum FileType {
    Relocatable,
    Linked,
}

pub(super) fn write(
    mut image: Image,
    subtarget: &Subtarget,
    abi: Abi,
    file_type: FileType,
) -> Result<Vec<u8>, WriteError> {
    abi.check_processor(subtarget.processor())?;
    let is_linked = file_type == FileType::Linked;
    let slots = if is_linked { link::allocate_slots(&mut image) } else { link::Slots::new() };
    let plan = Plan::new(&image, is_linked);
    if is_linked {
        link::resolve(&mut image.sections, &image.symbols, &plan.addresses, &slots)?;
    }
    let mut file = File { bytes: Vec::with_capacity(plan.file_size() as usize), image: &image, plan: &plan };
    file.write_header(subtarget, abi);
    if is_linked {
        file.write_segments();
    }
    for place in &plan.places {
        file.pad_until(place.offset);
        file.write_part(place.part);
        debug_assert_eq!(file.bytes.len() as u64, place.offset + place.size);
    }
    file.write_section_headers();
    Ok(file.bytes)
}

/// The header's flags, which name the processor and its settings.
fn flags(subtarget: &Subtarget, abi: Abi) -> u32 {
    let mut flags = subtarget.processor().elf_machine();
    if abi.version().is_some() {
        if let Some(version) = subtarget.facts().generic_version {
            flags |= u32::from(version) << GENERIC_VERSION_SHIFT;
        }
        let code = |setting| SETTINGS.iter().position(|other| *other == setting).unwrap_or(0) as u32;
        return flags | code(subtarget.xnack()) << XNACK_SHIFT | code(subtarget.sramecc()) << SRAMECC_SHIFT;
    }
    if subtarget.xnack().may_be_on() {
        flags |= BARE_XNACK;
    }
    if subtarget.sramecc().may_be_on() {
        flags |= BARE_SRAMECC;
    }
    flags
}

struct File<'a> {
    bytes: Vec<u8>,
    image: &'a Image,
    plan: &'a Plan,
}

impl File<'_> {
    fn put(&mut self, record: &impl Pod) {
        self.bytes.extend_from_slice(object::bytes_of(record));
    }

    fn pad_until(&mut self, offset: u64) {
        self.bytes.resize(offset as usize, 0);
    }

    fn write_header(&mut self, subtarget: &Subtarget, abi: Abi) {
        let plan = self.plan;
        let (os_abi, abi_version) = match abi.version() {
            Some(version) => (ELFOSABI_AMDGPU_HSA, version - VERSION_BIAS),
            None => (elf::ELFOSABI_NONE, 0),
        };
        let if_linked = |value: u64| if plan.is_linked { value } else { 0 };
        self.put(&elf::FileHeader64 {
            e_ident: elf::Ident {
                magic: elf::ELFMAG,
                class: elf::ELFCLASS64,
                data: elf::ELFDATA2LSB,
                version: elf::EV_CURRENT,
                os_abi,
                abi_version,
                padding: Default::default(),
            },
            e_type: U16::new(LE, if plan.is_linked { elf::ET_DYN } else { elf::ET_REL }),
            e_machine: U16::new(LE, elf::EM_AMDGPU),
            e_version: U32::new(LE, elf::EV_CURRENT.into()),
            e_entry: U64::new(LE, 0),
            e_phoff: U64::new(LE, if_linked(HEADER_SIZE)),
            e_shoff: U64::new(LE, plan.section_table_offset()),
            e_flags: U32::new(LE, flags(subtarget, abi)),
            e_ehsize: U16::new(LE, HEADER_SIZE as u16),
            e_phentsize: U16::new(LE, if_linked(SEGMENT_HEADER_SIZE) as u16),
            e_phnum: U16::new(LE, if_linked(SEGMENTS as u64) as u16),
            e_shentsize: U16::new(LE, SECTION_HEADER_SIZE as u16),
            e_shnum: U16::new(LE, plan.section_count()),
            e_shstrndx: U16::new(LE, plan.section_index(Part::Shstrtab)),
        });
    }

    fn write_part(&mut self, part: Part) {
        let File { image, plan, .. } = *self;
        match part {
            Part::Contents(kind) => self.bytes.extend_from_slice(&image.sections[kind as usize].bytes),
            Part::Relocations(kind) => self.write_relocations(kind),
            Part::Dynsym => self.write_symbols(&plan.dynsym),
            Part::GnuHash => self.write_gnu_hash(),
            Part::Hash => self.write_hash(),
            Part::Dynstr => self.bytes.extend_from_slice(&plan.dynsym.names.bytes),
            Part::Dynamic => self.write_dynamic(),
            Part::DynamicRelocations => self.write_dynamic_relocations(),
            Part::Symtab => self.write_symbols(&plan.symtab),
            Part::Strtab => self.bytes.extend_from_slice(&plan.symtab.names.bytes),
            Part::Shstrtab => self.bytes.extend_from_slice(&plan.section_names.bytes),
        }
    }

    fn write_relocations(&mut self, kind: Kind) {
        let indices = self.plan.symtab.indices(self.image);
        for &Relocation { offset, reference } in &self.image.sections[kind as usize].relocations {
            let symbol = indices[reference.symbol as usize];
            self.write_relocation(offset as u64, symbol, link::elf_type(reference.kind), reference.addend.into());
        }
    }

    fn write_relocation(&mut self, offset: u64, symbol: u32, elf_type: u32, addend: i64) {
        self.put(&elf::Rela64 {
            r_offset: U64::new(LE, offset),
            r_info: elf::Rela64::r_info(LE, false, symbol, elf_type),
            r_addend: I64::new(LE, addend),
        });
    }

    fn write_symbols(&mut self, table: &SymbolTable) {
        self.put(&[0_u8; SYMBOL_SIZE as usize]);
        for (&index, &name) in table.order.iter().zip(&table.names.offsets) {
            self.write_symbol(&self.image.symbols[index], name);
        }
    }

    fn write_symbol(&mut self, symbol: &PlacedSymbol, name: u32) {
        let plan = self.plan;
        let binding = match symbol.binding {
            _ if plan.is_local(symbol) => elf::STB_LOCAL,
            Binding::Weak => elf::STB_WEAK,
            Binding::Local | Binding::Global => elf::STB_GLOBAL,
        };
        let section = match symbol.place {
            Some((kind, _)) => plan.section_index(Part::Contents(kind)),
            None if symbol.lds_alignment.is_some() => SHN_AMDGPU_LDS,
            None => elf::SHN_UNDEF,
        };
        let value = plan.address_of(symbol).or(symbol.lds_alignment).unwrap_or(0);
        self.put(&elf::Sym64 {
            st_name: U32::new(LE, name),
            st_info: binding << 4 | symbol.elf_type,
            st_other: match symbol.visibility {
                Visibility::Default => elf::STV_DEFAULT,
                Visibility::Hidden => elf::STV_HIDDEN,
                Visibility::Protected => elf::STV_PROTECTED,
            },
            st_shndx: U16::new(LE, section),
            st_value: U64::new(LE, value),
            st_size: U64::new(LE, symbol.size),
        });
    }

    fn write_section_headers(&mut self) {
        let plan = self.plan;
        self.pad_until(plan.section_table_offset());
        self.put(&[0_u8; SECTION_HEADER_SIZE as usize]);
        for (&part, &name) in plan.sections.iter().zip(&plan.section_names.offsets) {
            self.write_section_header(part, name);
        }
    }

    fn write_section_header(&mut self, part: Part, name: u32) {
        let File { image, plan, .. } = *self;
        let facts = part.facts();
        let place = plan.place(part);
        let size = if let Part::Contents(kind) = part { image.sections[kind as usize].size } else { place.size };
        let link = facts.link.map_or(elf::SHN_UNDEF, |table| plan.section_index(table));
        // A symbol table counts its local symbols here, with the null one. Relocations name their section.
        let info = match part {
            Part::Symtab => 1 + image.symbols.iter().filter(|symbol| plan.is_local(symbol)).count() as u32,
            Part::Dynsym => 1,
            Part::Relocations(kind) => plan.section_index(Part::Contents(kind)).into(),
            _ => 0,
        };
        self.put(&elf::SectionHeader64 {
            sh_name: U32::new(LE, name),
            sh_type: U32::new(LE, facts.sh_type),
            sh_flags: U64::new(LE, facts.flags.into()),
            sh_addr: U64::new(LE, place.address),
            sh_offset: U64::new(LE, place.offset),
            sh_size: U64::new(LE, size),
            sh_link: U32::new(LE, link.into()),
            sh_info: U32::new(LE, info),
            sh_addralign: U64::new(LE, place.alignment),
            sh_entsize: U64::new(LE, facts.entry_size),
        });
    }
}
