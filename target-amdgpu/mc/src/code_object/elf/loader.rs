//! The parts of a linked file that only a loader reads: its segments, and its dynamic symbols and relocations.

use object::write::elf::{ProgramHeader, Rel};
use object::{Endianness, elf};

use super::{DYNAMIC_ENTRIES, File, Plan, RELA_SIZE, StringId, dynamic_relocation_count, table_indices};
use crate::code_object::image::{Image, Kind};
use crate::code_object::link::{self, R_AMDGPU_ABS64, R_AMDGPU_RELATIVE64};

const SYMBOL_SIZE: u64 = size_of::<elf::Sym64<Endianness>>() as u64;
const HEADER_SIZE: u64 = size_of::<elf::FileHeader64<Endianness>>() as u64;
const SEGMENT_HEADER_SIZE: u64 = size_of::<elf::ProgramHeader64<Endianness>>() as u64;
const SEGMENTS: usize = 6;
const DYNAMIC_SIZE: u64 = (DYNAMIC_ENTRIES * size_of::<elf::Dyn64<Endianness>>()) as u64;
const BLOOM_SHIFT: u32 = 26;

impl File<'_> {
    pub(super) fn reserve_loader_tables(&mut self, image: &Image, plan: &mut Plan) {
        let writer = &mut self.writer;
        writer.reserve_program_headers(SEGMENTS as u32);
        writer.reserve_dynsym_section_index();
        writer.reserve_gnu_hash_section_index();
        writer.reserve_hash_section_index();
        writer.reserve_dynstr_section_index();
        writer.reserve_dynamic_section_index();
        writer.require_dynstr();
        writer.reserve_null_dynamic_symbol_index();
        for _ in plan.dynsym.iter() {
            writer.reserve_dynamic_symbol_index();
        }
        let buckets = plan.hash_buckets();
        let symbols = plan.dynsym.len() as u32;
        plan.tables.dynsym = writer.reserve_dynsym() as u64;
        plan.tables.gnu_hash = writer.reserve_gnu_hash(1, buckets, symbols) as u64;
        plan.tables.hash = writer.reserve_hash(buckets, symbols + 1) as u64;
        plan.tables.dynstr = writer.reserve_dynstr() as u64;
        plan.tables.relocations = writer.reserve_relocations(dynamic_relocation_count(image) as usize, true) as u64;
    }

    pub(super) fn write_segments(&mut self, image: &Image, plan: &Plan) {
        let start = |kind: Kind| plan.offsets[kind as usize];
        let size = |kind: Kind| image.sections[kind as usize].size;
        let step = plan.segment_step;
        let dynamic = plan.tables.dynamic;
        // A read-only segment whose address is its offset.
        let read_only = |p_type, offset, size, p_align| ProgramHeader {
            p_type,
            p_flags: elf::PF_R,
            p_offset: offset,
            p_vaddr: offset,
            p_paddr: offset,
            p_filesz: size,
            p_memsz: size,
            p_align,
        };
        // The same segment at another address, and with a further permission.
        let moved = |segment: ProgramHeader, address, permission| ProgramHeader {
            p_flags: elf::PF_R | permission,
            p_vaddr: address,
            p_paddr: address,
            ..segment
        };
        let code = read_only(elf::PT_LOAD, start(Kind::Text), size(Kind::Text), step);
        let mut data = read_only(elf::PT_LOAD, dynamic, start(Kind::Bss) - dynamic, step);
        data.p_memsz += size(Kind::Bss);
        let segments: [_; SEGMENTS] = [
            read_only(elf::PT_PHDR, HEADER_SIZE, SEGMENTS as u64 * SEGMENT_HEADER_SIZE, 8),
            read_only(elf::PT_LOAD, 0, start(Kind::Rodata) + size(Kind::Rodata), step),
            moved(code, start(Kind::Text) + step, elf::PF_X),
            moved(data, plan.dynamic_address(), elf::PF_W),
            moved(read_only(elf::PT_DYNAMIC, dynamic, DYNAMIC_SIZE, 8), plan.dynamic_address(), elf::PF_W),
            read_only(elf::PT_NOTE, start(Kind::Note), size(Kind::Note), 4),
        ];
        self.writer.write_align_program_headers();
        for segment in &segments {
            self.writer.write_program_header(segment);
        }
    }

    pub(super) fn write_loader_tables(&mut self, image: &Image, plan: &Plan, names: &[StringId]) {
        self.writer.write_null_dynamic_symbol();
        for (index, name) in plan.dynsym.iter().zip(names) {
            self.writer.write_dynamic_symbol(&self.symbol(&image.symbols[*index], *name, plan));
        }
        let name = |position: u32| image.symbols[plan.dynsym[position as usize]].name.as_bytes();
        let buckets = plan.hash_buckets();
        let symbols = plan.dynsym.len() as u32;
        self.writer.write_gnu_hash(1, BLOOM_SHIFT, 1, buckets, symbols, |position| elf::gnu_hash(name(position)));
        self.writer.write_hash(buckets, symbols + 1, |index| Some(elf::hash(name(index.checked_sub(1)?))));
        self.writer.write_dynstr();
        self.writer.write_align_relocation();
        let indices = table_indices(&plan.dynsym, image);
        for (section, start) in image.sections.iter().zip(plan.addresses) {
            for relocation in section.relocations.iter().filter(|relocation| link::is_dynamic(relocation)) {
                let symbol = relocation.reference.symbol as usize;
                let addend = i64::from(relocation.reference.addend);
                let r_offset = start + relocation.offset as u64;
                let entry = match plan.address_of(&image.symbols[symbol]) {
                    Some(address) => {
                        Rel { r_offset, r_sym: 0, r_type: R_AMDGPU_RELATIVE64, r_addend: address as i64 + addend }
                    }
                    None => Rel { r_offset, r_sym: indices[symbol], r_type: R_AMDGPU_ABS64, r_addend: addend },
                };
                self.writer.write_relocation(true, &entry);
            }
        }
    }

    pub(super) fn write_dynamic(&mut self, image: &Image, plan: &Plan) {
        const FIRST_RELOCATION_ENTRY: usize = 6;
        let tables = &plan.tables;
        let size = dynamic_relocation_count(image) * RELA_SIZE;
        let mut entries: [_; DYNAMIC_ENTRIES] = [
            (elf::DT_SYMTAB, tables.dynsym),
            (elf::DT_SYMENT, SYMBOL_SIZE),
            (elf::DT_STRTAB, tables.dynstr),
            (elf::DT_STRSZ, self.writer.dynstr_len() as u64),
            (elf::DT_GNU_HASH, tables.gnu_hash),
            (elf::DT_HASH, tables.hash),
            (elf::DT_RELA, tables.relocations),
            (elf::DT_RELASZ, size),
            (elf::DT_RELAENT, RELA_SIZE),
            (elf::DT_NULL, 0),
        ];
        if size == 0 {
            entries[FIRST_RELOCATION_ENTRY..].fill((elf::DT_NULL, 0));
        }
        self.writer.write_align_dynamic();
        for (tag, value) in entries {
            self.writer.write_dynamic(tag, value);
        }
    }
}
