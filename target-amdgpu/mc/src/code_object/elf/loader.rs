//! The parts of a linked file that only a loader reads: its segments, its hash tables and its dynamic relocations.

use object::{LittleEndian as LE, U32, U64, elf};

use super::File;
use super::parts::{HASH_WORD_SIZE, Part, RELA_SIZE, SYMBOL_SIZE, TABLE_ALIGNMENT};
use super::plan::{HEADER_SIZE, Place, SymbolTable};
use crate::code_object::image::{Image, Kind, PerSymbol};
use crate::code_object::link::{self, R_AMDGPU_ABS64, R_AMDGPU_RELATIVE64};

pub(super) const SEGMENTS: usize = 6;
pub(super) const SEGMENT_HEADER_SIZE: u64 = size_of::<elf::ProgramHeader64<LE>>() as u64;
pub(super) const SEGMENT_TABLE_SIZE: u64 = SEGMENTS as u64 * SEGMENT_HEADER_SIZE;
pub(super) const DYNAMIC_ENTRIES: usize = 10;
const NOTE_ALIGNMENT: u64 = 4;

/// The GNU hash table's Bloom filter is one 64-bit word. A name sets the bits for its hash, and for that shifted by this.
const BLOOM_SHIFT: u32 = 26;
const BLOOM_WORDS: u32 = 1;
/// The entry of `.dynsym` that follows the null one.
const FIRST_SYMBOL: u32 = 1;
/// The bit of a hash in the GNU table that marks the last symbol of a bucket.
const ENDS_BUCKET: u32 = 1;

/// Both hash tables have a bucket more than there are symbols.
fn bucket_count(symbols: &[usize]) -> u32 {
    symbols.len() as u32 + 1
}

/// The GNU hash table wants the symbols of a bucket next to each other.
pub(super) fn sort_by_bucket(symbols: &mut [usize], image: &Image) {
    let buckets = bucket_count(symbols);
    symbols.sort_by_key(|index| elf::gnu_hash(image.symbols[*index].name.as_bytes()) % buckets);
}

pub(super) fn gnu_hash_size(dynsym: &SymbolTable) -> u64 {
    let fixed = size_of::<elf::GnuHashHeader<LE>>() + size_of::<u64>();
    let words = u64::from(bucket_count(&dynsym.order)) + dynsym.order.len() as u64;
    fixed as u64 + words * HASH_WORD_SIZE
}

pub(super) fn hash_size(dynsym: &SymbolTable) -> u64 {
    let words = u64::from(bucket_count(&dynsym.order)) + u64::from(dynsym.entries());
    size_of::<elf::HashHeader<LE>>() as u64 + words * HASH_WORD_SIZE
}

#[derive(Clone, Copy)]
struct Segment {
    p_type: u32,
    permissions: u32,
    offset: u64,
    address: u64,
    size_in_file: u64,
    size_in_memory: u64,
    alignment: u64,
}

impl Segment {
    /// A read-only segment whose address is its offset.
    fn read_only(p_type: u32, offset: u64, size: u64, alignment: u64) -> Segment {
        let permissions = elf::PF_R;
        Segment { p_type, permissions, offset, address: offset, size_in_file: size, size_in_memory: size, alignment }
    }

    /// A segment that holds one part, and that has this permission besides reading.
    fn of(place: Place, p_type: u32, permission: u32, alignment: u64) -> Segment {
        let segment = Segment::read_only(p_type, place.offset, place.size, alignment);
        Segment { permissions: elf::PF_R | permission, address: place.address, ..segment }
    }
}

impl File<'_> {
    pub(super) fn write_segments(&mut self) {
        let step = self.plan.segment_step;
        let [note, rodata, text, bss] =
            [Kind::Note, Kind::Rodata, Kind::Text, Kind::Bss].map(|kind| self.plan.place(Part::Contents(kind)));
        let dynamic = self.plan.place(Part::Dynamic);
        let mut data = Segment::of(dynamic, elf::PT_LOAD, elf::PF_W, step);
        data.size_in_file = bss.offset - dynamic.offset;
        data.size_in_memory = data.size_in_file + self.image.sections[Kind::Bss as usize].size;
        let segments: [_; SEGMENTS] = [
            Segment::read_only(elf::PT_PHDR, HEADER_SIZE, SEGMENT_TABLE_SIZE, TABLE_ALIGNMENT),
            Segment::read_only(elf::PT_LOAD, 0, rodata.offset + rodata.size, step),
            Segment::of(text, elf::PT_LOAD, elf::PF_X, step),
            data,
            Segment::of(dynamic, elf::PT_DYNAMIC, elf::PF_W, TABLE_ALIGNMENT),
            Segment::read_only(elf::PT_NOTE, note.offset, note.size, NOTE_ALIGNMENT),
        ];
        for segment in segments {
            self.put(&elf::ProgramHeader64 {
                p_type: U32::new(LE, segment.p_type),
                p_flags: U32::new(LE, segment.permissions),
                p_offset: U64::new(LE, segment.offset),
                p_vaddr: U64::new(LE, segment.address),
                p_paddr: U64::new(LE, segment.address),
                p_filesz: U64::new(LE, segment.size_in_file),
                p_memsz: U64::new(LE, segment.size_in_memory),
                p_align: U64::new(LE, segment.alignment),
            });
        }
    }

    /// The hash of each name in `.dynsym`.
    fn hashes(&self, hash: fn(&[u8]) -> u32) -> PerSymbol<u32> {
        self.plan.dynsym.order.iter().map(|index| hash(self.image.symbols[*index].name.as_bytes())).collect()
    }

    fn put_words(&mut self, words: &[u32]) {
        for &word in words {
            self.put(&U32::new(LE, word));
        }
    }

    /// Writes the table in which a bucket holds the first of its symbols, which follow each other.
    pub(super) fn write_gnu_hash(&mut self) {
        let count = bucket_count(&self.plan.dynsym.order);
        let mut hashes = self.hashes(elf::gnu_hash);
        let mut bloom = 0_u64;
        let mut buckets = PerSymbol::from_elem(0, count as usize);
        for (position, hash) in hashes.iter_mut().enumerate().rev() {
            bloom |= 1 << (*hash % u64::BITS);
            bloom |= 1 << ((*hash >> BLOOM_SHIFT) % u64::BITS);
            let bucket = &mut buckets[(*hash % count) as usize];
            let is_last = *bucket == 0;
            *hash = if is_last { *hash | ENDS_BUCKET } else { *hash & !ENDS_BUCKET };
            *bucket = FIRST_SYMBOL + position as u32;
        }
        self.put_words(&[count, FIRST_SYMBOL, BLOOM_WORDS, BLOOM_SHIFT]);
        self.put(&U64::new(LE, bloom));
        self.put_words(&buckets);
        self.put_words(&hashes);
    }

    /// Writes the table in which a bucket holds the last of its symbols, and each symbol names the one before.
    pub(super) fn write_hash(&mut self) {
        let count = bucket_count(&self.plan.dynsym.order);
        let entries = self.plan.dynsym.entries();
        let mut buckets = PerSymbol::from_elem(0, count as usize);
        let mut chains = PerSymbol::from_elem(0, entries as usize);
        for (hash, symbol) in self.hashes(elf::hash).into_iter().zip(FIRST_SYMBOL..) {
            let bucket = &mut buckets[(hash % count) as usize];
            chains[symbol as usize] = *bucket;
            *bucket = symbol;
        }
        self.put_words(&[count, entries]);
        self.put_words(&buckets);
        self.put_words(&chains);
    }

    pub(super) fn write_dynamic_relocations(&mut self) {
        let File { image, plan, .. } = *self;
        let indices = plan.dynsym.indices(image);
        for (section, start) in image.sections.iter().zip(plan.addresses) {
            for relocation in section.relocations.iter().filter(|relocation| link::is_dynamic(relocation)) {
                let symbol = relocation.reference.symbol as usize;
                let addend = i64::from(relocation.reference.addend);
                let offset = start + relocation.offset as u64;
                match plan.address_of(&image.symbols[symbol]) {
                    Some(address) => self.write_relocation(offset, 0, R_AMDGPU_RELATIVE64, address as i64 + addend),
                    None => self.write_relocation(offset, indices[symbol], R_AMDGPU_ABS64, addend),
                }
            }
        }
    }

    pub(super) fn write_dynamic(&mut self) {
        const FIRST_RELOCATION_ENTRY: usize = 6;
        let place = |part| self.plan.place(part);
        let names = place(Part::Dynstr);
        let relocations = place(Part::DynamicRelocations);
        let mut entries: [_; DYNAMIC_ENTRIES] = [
            (elf::DT_SYMTAB, place(Part::Dynsym).address),
            (elf::DT_SYMENT, SYMBOL_SIZE),
            (elf::DT_STRTAB, names.address),
            (elf::DT_STRSZ, names.size),
            (elf::DT_GNU_HASH, place(Part::GnuHash).address),
            (elf::DT_HASH, place(Part::Hash).address),
            (elf::DT_RELA, relocations.address),
            (elf::DT_RELASZ, relocations.size),
            (elf::DT_RELAENT, RELA_SIZE),
            (elf::DT_NULL, 0),
        ];
        if relocations.size == 0 {
            entries[FIRST_RELOCATION_ENTRY..].fill((elf::DT_NULL, 0));
        }
        for (tag, value) in entries {
            self.put(&elf::Dyn64 { d_tag: U64::new(LE, tag.into()), d_val: U64::new(LE, value) });
        }
    }
}
