//! Turns an object into assembly that assembles to the same kernels.
//!
//! Branches and distances between sections get labels, so the text can be edited. Bytes that no instruction or
//! descriptor would give back are written as numbers.

use std::collections::BTreeMap;
use std::fmt::Write;

use object::elf;
use rustc_hash::{FxHashMap, FxHashSet};

use super::assembly::{BYTES_PER_LINE, PLACEHOLDER, address_directive, branch_target};
use super::image::{KERNEL_ALIGNMENT, Kind, PlacedSymbol, relocation_size};
use super::names::{definition, free_prefix, is_taken, quoted};
use super::unlink::Unlinked;
use super::{Binding, KernelDescriptor, ReadError, Visibility, recover};
use crate::asm::{Names, parse};
use crate::decode::decode;
use crate::encode::encode;
use crate::family::{S_CODE_END, S_NOP};
use crate::inst::{Inst, Operand, RelocationKind, SymbolRef};
use crate::schema::OperandName::Target;
use crate::subtarget::Subtarget;

/// A run of this many equal dwords is padding.
const SHORTEST_FILL: usize = 8;

/// Disassembles a relocatable or a linked object. `features` is a list such as `-real-true16`.
///
/// The processor comes from the header, and the wave size from the first kernel's descriptor. The first line is a
/// comment with the features that the assembler needs.
pub fn disassemble(file: &[u8], features: &str) -> Result<String, ReadError> {
    let mut object = Unlinked::read(file)?;
    if let Some(bytes) = object.image.symbols.iter().find_map(|symbol| object.descriptor_bytes(symbol)) {
        let is_wave32 = KernelDescriptor::from_bytes(bytes, &object.subtarget).wavefront_size32;
        object.subtarget = object.subtarget.with_wave32(is_wave32);
    }
    object.subtarget = object.subtarget.with_features(features)?;
    if object.is_linked {
        recover::entries(&mut object);
        recover::addresses(&mut object);
    }
    recover::branch_labels(&mut object);
    let mut writer = Writer::new(&object);
    writer.file();
    Ok(writer.out)
}

/// What is known of one place.
struct Mark<'a> {
    /// The name by which the text refers to it.
    name: String,
    symbols: Vec<&'a PlacedSymbol>,
}

struct Writer<'a> {
    object: &'a Unlinked,
    marks: [BTreeMap<usize, Mark<'a>>; Kind::ALL.len()],
    /// The place of each name in the text.
    places: FxHashMap<&'a str, (Kind, u64)>,
    out: String,
}

impl Names for Writer<'_> {
    fn label(&self, offset: u32) -> String {
        self.marks[Kind::Text as usize][&(offset as usize)].name.clone()
    }

    fn symbol(&self, symbol: u32) -> String {
        let symbol = &self.object.image.symbols[symbol as usize];
        match symbol.place {
            Some((kind, offset)) if self.places.get(symbol.name.as_str()) != Some(&(kind, offset)) => {
                self.marks[kind as usize][&(offset as usize)].name.clone()
            }
            _ => quoted(&symbol.name),
        }
    }
}

impl<'a> Writer<'a> {
    fn new(object: &'a Unlinked) -> Writer<'a> {
        let mut writer = Writer { object, marks: Default::default(), places: FxHashMap::default(), out: String::new() };
        // Of local symbols that share a name, only one can keep it, and none if a global one has it.
        let mut symbols: Vec<&PlacedSymbol> = object.image.symbols.iter().collect();
        symbols.sort_by_key(|symbol| symbol.binding == Binding::Local);
        let is_kept = |symbol: &PlacedSymbol| {
            let is_private = symbol.name.starts_with(".L") || is_taken(&symbol.name);
            !symbol.name.is_empty() && (symbol.binding != Binding::Local || !is_private)
        };
        let kept_names = symbols.iter().filter(|symbol| is_kept(symbol)).map(|symbol| symbol.name.as_str());
        let prefix = free_prefix(".L", kept_names);
        for symbol in symbols {
            let Some((kind, offset)) = symbol.place else { continue };
            let unnamed = || Mark { name: format!("{prefix}{}_{offset:x}", &kind.name()[1..]), symbols: Vec::new() };
            let mark = writer.marks[kind as usize].entry(offset as usize).or_insert_with(unnamed);
            let name = symbol.name.as_str();
            if is_kept(symbol) && !writer.places.contains_key(name) {
                writer.places.insert(name, (kind, offset));
                if mark.symbols.is_empty() {
                    mark.name = quoted(name);
                }
                mark.symbols.push(symbol);
            }
        }
        writer
    }

    fn line(&mut self, text: impl std::fmt::Display) {
        _ = writeln!(self.out, "\t{text}");
    }

    fn file(&mut self) {
        let Unlinked { subtarget, abi, metadata, image, .. } = self.object;
        let true16 = if subtarget.real_true16() { '+' } else { '-' };
        _ = writeln!(self.out, "; -mattr=+wavefrontsize{},{true16}real-true16", subtarget.wave_size());
        self.line(format_args!(".amdgcn_target \"{}\"", abi.target(subtarget)));
        if let Some(version) = abi.version() {
            self.line(format_args!(".amdhsa_code_object_version {version}"));
        }
        let mut declared = FxHashSet::default();
        for symbol in image.symbols.iter().filter(|symbol| symbol.place.is_none() && !symbol.name.is_empty()) {
            if declared.insert(&symbol.name) {
                self.linkage(symbol);
                if let Some(alignment) = symbol.lds_alignment {
                    self.line(format_args!(".amdgpu_lds {}, {}, {alignment}", quoted(&symbol.name), symbol.size));
                }
            }
        }
        for kind in [Kind::Text, Kind::Rodata, Kind::Data, Kind::Bss] {
            self.section(kind);
        }
        if let Some(document) = metadata {
            self.out.push_str("\n\t.amdgpu_metadata\n---\n");
            document.write_yaml(0, &mut self.out);
            self.out.push_str("...\n\t.end_amdgpu_metadata\n");
        }
    }

    fn descriptor_symbol(&self, code: &PlacedSymbol) -> Option<&'a PlacedSymbol> {
        let name = format!("{}.kd", code.name);
        let (kind, offset) = *self.places.get(name.as_str())?;
        self.marks[kind as usize][&(offset as usize)].symbols.iter().copied().find(|symbol| symbol.name == name)
    }

    fn linkage(&mut self, symbol: &PlacedSymbol) {
        let name = quoted(&symbol.name);
        match symbol.binding {
            Binding::Local => {}
            Binding::Global => self.line(format_args!(".globl {name}")),
            Binding::Weak => self.line(format_args!(".weak {name}")),
        }
        match symbol.visibility {
            Visibility::Default => {}
            Visibility::Hidden => self.line(format_args!(".hidden {name}")),
            // `.amdhsa_kernel` protects the code, and saying so first would protect the descriptor too.
            Visibility::Protected
                if self.descriptor_symbol(symbol).is_some_and(|own| own.visibility == Visibility::Default) => {}
            Visibility::Protected => self.line(format_args!(".protected {name}")),
        }
    }

    /// Writes the section piece by piece, from each mark to the next.
    fn section(&mut self, kind: Kind) {
        let section = &self.object.image.sections[kind as usize];
        if section.alignment == 0 {
            return;
        }
        _ = writeln!(self.out, "\n\t.section {}\n\t.p2align {}", kind.name(), section.alignment.ilog2());
        let relocations: Relocations = section.relocations.iter().map(|each| (each.offset, each.reference)).collect();
        let starts: Vec<usize> = self.marks[kind as usize].keys().copied().collect();
        let mut done = 0;
        for (position, start) in starts.iter().copied().enumerate() {
            self.contents(kind, done, start, &relocations);
            let end = starts.get(position + 1).copied().unwrap_or(section.size as usize);
            done = start + self.mark(kind, start, end, &relocations);
        }
        self.contents(kind, done, section.size as usize, &relocations);
    }

    /// Writes the labels of a place. Returns the size of the descriptor, if it wrote one too.
    fn mark(&mut self, kind: Kind, offset: usize, end: usize, relocations: &Relocations) -> usize {
        let mark = &self.marks[kind as usize][&offset];
        let name = mark.name.clone();
        let symbols = mark.symbols.clone();
        if symbols.is_empty() {
            _ = writeln!(self.out, "{name}:");
        }
        let descriptor = symbols.iter().find_map(|symbol| Some((*symbol, self.descriptor(symbol, end, relocations)?)));
        for symbol in symbols.iter().filter(|symbol| descriptor.is_none_or(|(own, _)| own.name != symbol.name)) {
            self.define(symbol, offset);
        }
        let Some((symbol, descriptor)) = descriptor else { return 0 };
        self.linkage(symbol);
        self.line(format_args!(".amdhsa_kernel {}", quoted(symbol.name.strip_suffix(".kd").unwrap_or_default())));
        for (directive, value) in descriptor.directives(&self.object.subtarget) {
            self.line(format_args!("\t.amdhsa_{directive} {value}"));
        }
        self.line(".end_amdhsa_kernel");
        KernelDescriptor::SIZE
    }

    fn define(&mut self, symbol: &PlacedSymbol, offset: usize) {
        let name = quoted(&symbol.name);
        self.out.push('\n');
        // This keeps a kernel's entry aligned when the code before it is edited.
        if self.descriptor_symbol(symbol).is_some() && (offset as u64).is_multiple_of(KERNEL_ALIGNMENT) {
            self.line(format_args!(".p2align {}", KERNEL_ALIGNMENT.ilog2()));
        }
        self.linkage(symbol);
        match symbol.elf_type {
            elf::STT_FUNC => self.line(format_args!(".type {name},@function")),
            elf::STT_OBJECT => self.line(format_args!(".type {name},@object")),
            _ => {}
        }
        self.line(format_args!(".size {name}, {}", symbol.size));
        _ = writeln!(self.out, "{}", definition(&symbol.name));
    }

    /// The descriptor that the symbol names, if directives give the same bytes and the same entry.
    fn descriptor(&self, symbol: &PlacedSymbol, end: usize, relocations: &Relocations) -> Option<KernelDescriptor> {
        const AT: usize = KernelDescriptor::ENTRY_OFFSET;
        let mut bytes = *self.object.descriptor_bytes(symbol)?;
        let (_, offset) = symbol.place?;
        let offset = offset as usize;
        bytes[AT..AT + 8].fill(0);
        let entry = relocations.get(&(offset + AT)).filter(|entry| entry.kind == RelocationKind::Rel64)?;
        let (kind, start) = self.object.image.symbols[entry.symbol as usize].place?;
        let entry = (kind, start.checked_add_signed(i64::from(entry.addend) - AT as i64)?);
        let descriptor = KernelDescriptor::from_bytes(&bytes, &self.object.subtarget);
        let is_faithful = self.places.get(symbol.name.strip_suffix(".kd")?) == Some(&entry)
            && descriptor.to_bytes(&self.object.subtarget) == Ok(bytes);
        let fits = offset.is_multiple_of(bytes.len()) && offset + bytes.len() <= end;
        if is_faithful && fits { Some(descriptor) } else { None }
    }

    fn contents(&mut self, kind: Kind, mut offset: usize, end: usize, relocations: &Relocations) {
        if kind == Kind::Bss {
            if end > offset {
                self.line(format_args!(".zero {}", end - offset));
            }
            return;
        }
        let bytes = &self.object.image.sections[kind as usize].bytes;
        while offset < end {
            let relocation = relocations.range(offset..end).next().map(|(at, reference)| (at - offset, *reference));
            let plain = &bytes[offset..relocation.map_or(end, |(distance, _)| offset + distance)];
            if let Some((0, reference)) = relocation {
                offset += self.address(reference);
            } else if let Some(size) = self.padding(plain, kind) {
                offset += size;
            } else if kind == Kind::Text
                && let Some(size) = self.instruction(&bytes[offset..end], offset, relocation)
            {
                offset += size;
            } else {
                offset += self.numbers(plain, kind);
            }
        }
    }

    /// Writes a relocated number, and returns its size.
    fn address(&mut self, reference: SymbolRef) -> usize {
        self.line(address_directive(&self.symbol(reference.symbol), reference));
        relocation_size(reference.kind)
    }

    /// Writes a run of equal dwords if the bytes start with one, and returns its size.
    fn padding(&mut self, bytes: &[u8], kind: Kind) -> Option<usize> {
        let dwords = bytes.as_chunks::<4>().0;
        let value = u32::from_le_bytes(*dwords.first()?);
        if kind == Kind::Text && ![0, S_NOP, S_CODE_END].contains(&value) {
            return None;
        }
        let count = dwords.iter().take_while(|dword| **dword == dwords[0]).count();
        if count < SHORTEST_FILL {
            return None;
        }
        self.line(format_args!(".fill {count}, 4, {value:#x}"));
        Some(4 * count)
    }

    /// Writes a line of plain numbers, and returns how many bytes it stands for.
    fn numbers(&mut self, bytes: &[u8], kind: Kind) -> usize {
        if kind == Kind::Text
            && let Some(dword) = bytes.first_chunk()
        {
            self.line(format_args!(".long {:#010x}", u32::from_le_bytes(*dword)));
            return dword.len();
        }
        let line: Vec<String> = bytes.iter().take(BYTES_PER_LINE).map(|byte| format!("{byte:#04x}")).collect();
        self.line(format_args!(".byte {}", line.join(", ")));
        line.len()
    }

    /// Writes an instruction if the code starts with one, and returns its size. `relocation` is the next one, with its
    /// distance from here.
    fn instruction(&mut self, code: &[u8], offset: usize, relocation: Option<(usize, SymbolRef)>) -> Option<usize> {
        let subtarget = &self.object.subtarget;
        let (_, size) = decode(code, subtarget).ok()?;
        let mut bytes = code[..size].to_vec();
        let relocation = relocation.filter(|(distance, _)| *distance < size);
        if let Some((distance, _)) = relocation {
            bytes.get_mut(distance..distance + 4)?.copy_from_slice(&PLACEHOLDER.to_le_bytes());
        }
        let (mut inst, _) = decode(&bytes, subtarget).ok()?;
        if !survives_assembly(&inst, size, subtarget) {
            return None;
        }
        if let Some((_, reference)) = relocation {
            let literals: Vec<usize> = (0..inst.operands().len()).filter(|index| inst.is_literal(*index)).collect();
            if literals.is_empty() {
                return None;
            }
            for index in literals {
                inst.operands_mut()[index] = Operand::Symbol(reference);
            }
        }
        if let Some(target) = branch_target(offset, &inst)
            && self.marks[Kind::Text as usize].contains_key(&target)
        {
            inst.set(Target, Operand::Label(target as u32));
        }
        self.line(inst.display_with(subtarget, self).to_string());
        Some(size)
    }
}

/// Whether the instruction's text assembles to the same instruction, of the same size.
fn survives_assembly(inst: &Inst, size: usize, subtarget: &Subtarget) -> bool {
    let Ok(parsed) = parse(&inst.display(subtarget).to_string(), subtarget) else { return false };
    let mut code = Vec::new();
    encode(&parsed, subtarget, &mut code).is_ok() && decode(&code, subtarget) == Ok((*inst, size))
}

/// The relocations of a section, by their offsets.
type Relocations = BTreeMap<usize, SymbolRef>;
