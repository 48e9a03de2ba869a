//! Writes an image as ELF: a relocatable object, or a shared object laid out as lld lays it out.
//!
//! The `object` crate's writer makes two passes over the same sequence: one reserves space, the other fills it.

mod loader;

use object::write::elf::{FileHeader, Rel, SectionHeader, SectionIndex, Sym, Writer};
use object::{Endianness, elf};
use smallvec::SmallVec;

use super::image::{Image, Kind, PerSymbol, PlacedSymbol};
use super::{Abi, Binding, Relocation, Visibility, WriteError, link};
use crate::subtarget::{Setting, Subtarget};

pub(super) const ELFOSABI_AMDGPU_HSA: u8 = 64;
pub(super) const SHN_AMDGPU_LDS: u16 = 0xff00;
pub(super) const XNACK_SHIFT: u32 = 8;
pub(super) const SRAMECC_SHIFT: u32 = 10;
/// An object that is not for the HSA runtime has one bit for each setting.
const BARE_XNACK: u32 = 1 << 8;
const BARE_SRAMECC: u32 = 1 << 9;
/// The settings, in the order of their values in the header's flags.
pub(super) const SETTINGS: [Setting; 4] = [Setting::Unsupported, Setting::Any, Setting::Off, Setting::On];
/// The header's ABI version is the code object version less this.
pub(super) const VERSION_BIAS: u8 = 2;

const PAGE: u64 = 0x1000;
const RELA_SIZE: u64 = size_of::<elf::Rela64<Endianness>>() as u64;
const DYNAMIC_ENTRIES: usize = 10;
const RELA_NAMES: [&str; 6] = [".rela.note", ".rela.rodata", ".rela.text", ".rela.got", ".rela.data", ".rela.bss"];

#[derive(Clone, Copy, PartialEq)]
pub(super) enum FileType {
    Relocatable,
    Linked,
}

/// A list with at most an item for each section that has contents.
type PerSection<T> = SmallVec<[T; Kind::ALL.len()]>;

/// The file offsets of the tables that a loader reads. All but `dynamic` are also their addresses.
#[derive(Default)]
struct LoaderTables {
    dynsym: u64,
    gnu_hash: u64,
    hash: u64,
    dynstr: u64,
    relocations: u64,
    dynamic: u64,
}

/// Where everything goes.
#[derive(Default)]
struct Plan {
    /// The sections that the file has.
    kinds: PerSection<Kind>,
    offsets: [u64; Kind::ALL.len()],
    addresses: [u64; Kind::ALL.len()],
    /// The indices of the image's symbols, in the order of `.symtab` and of `.dynsym`.
    symtab: PerSymbol<usize>,
    dynsym: PerSymbol<usize>,
    /// How far each segment's addresses are from those of the one before: a page, or more for stricter alignments.
    segment_step: u64,
    tables: LoaderTables,
}

impl Plan {
    fn hash_buckets(&self) -> u32 {
        self.dynsym.len() as u32 + 1
    }

    fn dynamic_address(&self) -> u64 {
        self.tables.dynamic + 2 * self.segment_step
    }

    fn address_of(&self, symbol: &PlacedSymbol) -> Option<u64> {
        symbol.place.map(|(kind, offset)| self.addresses[kind as usize] + offset)
    }

    /// The content sections come first in the section table, after the null one.
    fn section_index(&self, kind: Kind) -> Option<SectionIndex> {
        self.kinds.iter().position(|other| *other == kind).map(|position| SectionIndex(position as u32 + 1))
    }
}

pub(super) fn write(
    mut image: Image,
    subtarget: &Subtarget,
    abi: Abi,
    file_type: FileType,
) -> Result<Vec<u8>, WriteError> {
    let is_linked = file_type == FileType::Linked;
    let slots = if is_linked { link::allocate_slots(&mut image) } else { link::Slots::new() };
    let mut plan = new_plan(&image, is_linked);
    let mut buffer = Vec::new();
    let mut writer = Writer::new(Endianness::Little, true, &mut buffer);

    writer.reserve_null_section_index();
    let section_names: PerSection<_> =
        plan.kinds.iter().map(|kind| writer.add_section_name(kind.name().as_bytes())).collect();
    for _ in plan.kinds.iter() {
        writer.reserve_section_index();
    }
    let symbols = &image.symbols;
    let name_of = |index: usize| symbols[index].name.as_bytes();
    let symbol_names: PerSymbol<_> = plan.symtab.iter().map(|index| writer.add_string(name_of(*index))).collect();
    let dynamic_names: PerSymbol<_> =
        plan.dynsym.iter().map(|index| writer.add_dynamic_string(name_of(*index))).collect();
    writer.reserve_file_header();
    let mut file = File { writer, is_linked };
    file.reserve_contents(&image, &mut plan);
    let relocation_headers = file.reserve_relocations(&image, &plan);
    file.reserve_symbols(&plan);
    if is_linked {
        link::resolve(&mut image.sections, symbols, &plan.addresses, &slots)?;
    }

    file.writer
        .write_file_header(&header(subtarget, abi, is_linked))
        .map_err(|error| WriteError::Elf(error.to_string()))?;
    if is_linked {
        file.write_segments(&image, &plan);
        file.write_loader_tables(&image, &plan, &dynamic_names);
    }
    file.write_contents(&image, &plan);
    file.write_symbols(&image, &plan, &symbol_names);
    file.write_section_headers(&image, &plan, &section_names, relocation_headers);
    Ok(buffer)
}

fn new_plan(image: &Image, is_linked: bool) -> Plan {
    let mut symtab: PerSymbol<usize> = (0..image.symbols.len()).collect();
    symtab.sort_by_key(|index| !is_local(&image.symbols[*index], is_linked));
    let mut dynsym: PerSymbol<usize> =
        symtab.iter().copied().filter(|index| is_linked && !is_local(&image.symbols[*index], true)).collect();
    // The GNU hash table wants the symbols of a bucket next to each other.
    let buckets = dynsym.len() as u32 + 1;
    dynsym.sort_by_key(|index| elf::gnu_hash(image.symbols[*index].name.as_bytes()) % buckets);
    let kinds = Kind::ALL.into_iter().filter(|kind| image.sections[*kind as usize].alignment != 0).collect();
    let segment_step = image.sections.iter().map(|section| section.alignment).fold(PAGE, u64::max);
    Plan { kinds, symtab, dynsym, segment_step, ..Plan::default() }
}

/// Linking makes hidden symbols local.
fn is_local(symbol: &PlacedSymbol, is_linked: bool) -> bool {
    symbol.place.is_some()
        && (symbol.binding == Binding::Local || (is_linked && symbol.visibility == Visibility::Hidden))
}

fn header(subtarget: &Subtarget, abi: Abi, is_linked: bool) -> FileHeader {
    let mut header = FileHeader {
        os_abi: elf::ELFOSABI_NONE,
        abi_version: 0,
        e_type: if is_linked { elf::ET_DYN } else { elf::ET_REL },
        e_machine: elf::EM_AMDGPU,
        e_entry: 0,
        e_flags: subtarget.processor().elf_machine(),
    };
    if let Some(version) = abi.version() {
        let code = |setting| SETTINGS.iter().position(|other| *other == setting).unwrap_or(0) as u32;
        header.os_abi = ELFOSABI_AMDGPU_HSA;
        header.abi_version = version - VERSION_BIAS;
        header.e_flags |= code(subtarget.xnack()) << XNACK_SHIFT | code(subtarget.sramecc()) << SRAMECC_SHIFT;
    } else {
        if subtarget.xnack().may_be_on() {
            header.e_flags |= BARE_XNACK;
        }
        if subtarget.sramecc().may_be_on() {
            header.e_flags |= BARE_SRAMECC;
        }
    }
    header
}

/// For each symbol of the image, its index in a table that lists the symbols in this order after the null one.
fn table_indices(order: &[usize], image: &Image) -> PerSymbol<u32> {
    let mut indices = PerSymbol::from_elem(0, image.symbols.len());
    for (symbol, index) in order.iter().zip(1..) {
        indices[*symbol] = index;
    }
    indices
}

fn dynamic_relocation_count(image: &Image) -> u64 {
    image.relocations().filter(|relocation| link::is_dynamic(relocation)).count() as u64
}

type StringId = object::write::StringId;

struct File<'a> {
    writer: Writer<'a>,
    is_linked: bool,
}

impl File<'_> {
    fn reserve_contents(&mut self, image: &Image, plan: &mut Plan) {
        if self.is_linked {
            self.reserve_loader_tables(image, plan);
        }
        for kind in Kind::ALL {
            let section = &image.sections[kind as usize];
            if kind == Kind::Got && self.is_linked {
                plan.tables.dynamic = self.writer.reserve_dynamic(DYNAMIC_ENTRIES) as u64;
            }
            let offset = self.writer.reserve(section.bytes.len(), section.alignment.max(1) as usize) as u64;
            let segment = match kind {
                Kind::Note | Kind::Rodata => 0,
                Kind::Text => 1,
                Kind::Got | Kind::Data | Kind::Bss => 2,
            };
            plan.offsets[kind as usize] = offset;
            plan.addresses[kind as usize] = if self.is_linked { offset + segment * plan.segment_step } else { 0 };
        }
    }

    /// Returns the headers of the relocation sections, which still lack their symbol table's index.
    fn reserve_relocations(&mut self, image: &Image, plan: &Plan) -> PerSection<SectionHeader> {
        let mut headers = PerSection::new();
        let mut add = |writer: &mut Writer, name: &'static str, sh_offset, count: u64, target: Option<SectionIndex>| {
            writer.reserve_section_index();
            headers.push(SectionHeader {
                name: Some(writer.add_section_name(name.as_bytes())),
                sh_type: elf::SHT_RELA,
                sh_flags: u64::from(if target.is_some() { elf::SHF_INFO_LINK } else { elf::SHF_ALLOC }),
                sh_addr: if target.is_some() { 0 } else { sh_offset },
                sh_offset,
                sh_size: count * RELA_SIZE,
                sh_link: 0,
                sh_info: target.map_or(0, |index| index.0),
                sh_addralign: 8,
                sh_entsize: RELA_SIZE,
            });
        };
        if self.is_linked && dynamic_relocation_count(image) > 0 {
            add(&mut self.writer, ".rela.dyn", plan.tables.relocations, dynamic_relocation_count(image), None);
        }
        for (kind, section) in Kind::ALL.into_iter().zip(&image.sections) {
            if !self.is_linked && !section.relocations.is_empty() {
                let count = section.relocations.len();
                let offset = self.writer.reserve_relocations(count, true) as u64;
                add(&mut self.writer, RELA_NAMES[kind as usize], offset, count as u64, plan.section_index(kind));
            }
        }
        headers
    }

    fn reserve_symbols(&mut self, plan: &Plan) {
        let writer = &mut self.writer;
        writer.reserve_null_symbol_index();
        for _ in plan.symtab.iter() {
            writer.reserve_symbol_index(None);
        }
        writer.reserve_symtab_section_index();
        writer.reserve_strtab_section_index();
        writer.reserve_shstrtab_section_index();
        writer.reserve_symtab();
        writer.reserve_strtab();
        writer.reserve_shstrtab();
        writer.reserve_section_headers();
    }

    fn write_contents(&mut self, image: &Image, plan: &Plan) {
        for (kind, section) in Kind::ALL.into_iter().zip(&image.sections) {
            if kind == Kind::Got && self.is_linked {
                self.write_dynamic(image, plan);
            }
            self.writer.pad_until(plan.offsets[kind as usize] as usize);
            self.writer.write(&section.bytes);
        }
        if self.is_linked {
            return;
        }
        let indices = table_indices(&plan.symtab, image);
        for &Relocation { offset, reference } in image.relocations() {
            let entry = Rel {
                r_offset: offset as u64,
                r_sym: indices[reference.symbol as usize],
                r_type: link::elf_type(reference.kind),
                r_addend: reference.addend.into(),
            };
            self.writer.write_align_relocation();
            self.writer.write_relocation(true, &entry);
        }
    }

    fn symbol(&self, symbol: &PlacedSymbol, name: StringId, plan: &Plan) -> Sym {
        let binding = match symbol.binding {
            _ if is_local(symbol, self.is_linked) => elf::STB_LOCAL,
            Binding::Weak => elf::STB_WEAK,
            Binding::Local | Binding::Global => elf::STB_GLOBAL,
        };
        Sym {
            name: Some(name),
            section: symbol.place.and_then(|(kind, _)| plan.section_index(kind)),
            st_info: binding << 4 | symbol.elf_type,
            st_other: match symbol.visibility {
                Visibility::Default => elf::STV_DEFAULT,
                Visibility::Hidden => elf::STV_HIDDEN,
                Visibility::Protected => elf::STV_PROTECTED,
            },
            st_shndx: if symbol.lds_alignment.is_some() { SHN_AMDGPU_LDS } else { elf::SHN_UNDEF },
            st_value: plan.address_of(symbol).or(symbol.lds_alignment).unwrap_or(0),
            st_size: symbol.size,
        }
    }

    fn write_symbols(&mut self, image: &Image, plan: &Plan, names: &[StringId]) {
        self.writer.write_null_symbol();
        for (index, name) in plan.symtab.iter().zip(names) {
            self.writer.write_symbol(&self.symbol(&image.symbols[*index], *name, plan));
        }
        self.writer.write_strtab();
        self.writer.write_shstrtab();
    }

    fn write_section_headers(
        &mut self,
        image: &Image,
        plan: &Plan,
        names: &[StringId],
        relocations: PerSection<SectionHeader>,
    ) {
        let writer = &mut self.writer;
        writer.write_null_section_header();
        for (kind, name) in plan.kinds.iter().zip(names) {
            let (sh_type, flags) = match kind {
                Kind::Note => (elf::SHT_NOTE, 0),
                Kind::Rodata => (elf::SHT_PROGBITS, 0),
                Kind::Text => (elf::SHT_PROGBITS, elf::SHF_EXECINSTR),
                Kind::Got | Kind::Data => (elf::SHT_PROGBITS, elf::SHF_WRITE),
                Kind::Bss => (elf::SHT_NOBITS, elf::SHF_WRITE),
            };
            let index = *kind as usize;
            writer.write_section_header(&SectionHeader {
                name: Some(*name),
                sh_type,
                sh_flags: u64::from(flags | elf::SHF_ALLOC),
                sh_addr: plan.addresses[index],
                sh_offset: plan.offsets[index],
                sh_size: image.sections[index].size,
                sh_link: 0,
                sh_info: 0,
                sh_addralign: image.sections[index].alignment,
                sh_entsize: 0,
            });
        }
        if self.is_linked {
            writer.write_dynsym_section_header(plan.tables.dynsym, 1);
            writer.write_gnu_hash_section_header(plan.tables.gnu_hash);
            writer.write_hash_section_header(plan.tables.hash);
            writer.write_dynstr_section_header(plan.tables.dynstr);
            writer.write_dynamic_section_header(plan.dynamic_address());
        }
        // `.dynsym` follows the content sections, and `.symtab` follows the relocation sections.
        let mut sh_link = 1 + plan.kinds.len() as u32;
        if !self.is_linked {
            sh_link += relocations.len() as u32;
        }
        for header in relocations {
            writer.write_section_header(&SectionHeader { sh_link, ..header });
        }
        let locals = image.symbols.iter().filter(|symbol| is_local(symbol, self.is_linked)).count();
        writer.write_symtab_section_header(1 + locals as u32);
        writer.write_strtab_section_header();
        writer.write_shstrtab_section_header();
    }
}
