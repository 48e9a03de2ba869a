//! Lays a module out in sections, with one flat list of symbols and one of relocations.

use object::elf;
use smallvec::SmallVec;

use super::{
    Abi, Binding, Contents, Data, Definition, Function, KernelDescriptor, Module, Relocation, Symbol, Visibility,
    WriteError, metadata,
};
use crate::family::{Family, Padding, S_NOP};
use crate::inst::{RelocationKind, SymbolRef};

pub(super) const NOTE_OWNER: &[u8] = b"AMDGPU";
pub(super) const NT_AMDGPU_METADATA: u32 = 32;

/// The alignment of a kernel's first instruction.
pub(super) const KERNEL_ALIGNMENT: u64 = 256;
pub(super) const INSTRUCTION_ALIGNMENT: u64 = 4;

/// A list with about an item for each symbol. Most objects have two symbols: a kernel and its descriptor.
pub(super) type PerSymbol<T> = SmallVec<[T; 8]>;

/// The sections, in the order of the file.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Note,
    Rodata,
    Text,
    Got,
    Data,
    Bss,
}

impl Kind {
    pub(super) const ALL: [Kind; 6] = [Kind::Note, Kind::Rodata, Kind::Text, Kind::Got, Kind::Data, Kind::Bss];

    pub(super) fn name(self) -> &'static str {
        match self {
            Kind::Note => ".note",
            Kind::Rodata => ".rodata",
            Kind::Text => ".text",
            Kind::Got => ".got",
            Kind::Data => ".data",
            Kind::Bss => ".bss",
        }
    }

    /// The dword that fills gaps in the section.
    pub(super) fn fill(self) -> u32 {
        if self == Kind::Text { S_NOP } else { 0 }
    }

    pub(super) fn of(data: &Data) -> Kind {
        match data.contents {
            Contents::Constant(_) if data.relocations.is_empty() => Kind::Rodata,
            Contents::Constant(_) | Contents::Writable(_) => Kind::Data,
            Contents::Zeroed(_) => Kind::Bss,
        }
    }
}

#[derive(Default)]
pub(super) struct Section {
    pub(super) bytes: Vec<u8>,
    /// More than the number of bytes only in `.bss`.
    pub(super) size: u64,
    /// Zero while nothing has been put in the section.
    pub(super) alignment: u64,
    pub(super) relocations: Vec<Relocation>,
}

impl Section {
    /// Appends zeros that the file does not hold, and returns their offset.
    pub(super) fn reserve(&mut self, size: u64, alignment: u64) -> u64 {
        let offset = self.size.next_multiple_of(alignment);
        self.size = offset + size;
        self.alignment = self.alignment.max(alignment);
        offset
    }

    /// Appends a function or a variable, and returns its offset. Gaps repeat the dword `fill`.
    pub(super) fn append(&mut self, bytes: &[u8], alignment: u64, fill: u32) -> u64 {
        let offset = self.size.next_multiple_of(alignment);
        self.fill((offset - self.size) as usize, fill);
        self.bytes.extend_from_slice(bytes);
        self.size = self.bytes.len() as u64;
        self.alignment = self.alignment.max(alignment);
        offset
    }

    /// Appends `len` bytes that repeat a dword.
    fn fill(&mut self, len: usize, dword: u32) {
        let start = self.bytes.len();
        self.bytes.resize(start + len, 0);
        let (dwords, rest) = self.bytes[start..].as_chunks_mut();
        dwords.fill(dword.to_le_bytes());
        rest.copy_from_slice(&dword.to_le_bytes()[..rest.len()]);
        self.size = self.bytes.len() as u64;
    }
}

pub(super) struct PlacedSymbol {
    pub(super) name: String,
    pub(super) binding: Binding,
    pub(super) visibility: Visibility,
    pub(super) elf_type: u8,
    /// The section and the offset in it, unless the symbol is external.
    pub(super) place: Option<(Kind, u64)>,
    pub(super) size: u64,
    /// Set for a variable in LDS, which the driver's linker places.
    pub(super) lds_alignment: Option<u64>,
}

impl PlacedSymbol {
    /// A local symbol without a name.
    pub(super) fn label(place: Option<(Kind, u64)>) -> PlacedSymbol {
        PlacedSymbol {
            name: String::new(),
            binding: Binding::Local,
            visibility: Visibility::Default,
            elf_type: elf::STT_NOTYPE,
            place,
            size: 0,
            lds_alignment: None,
        }
    }
}

#[derive(Default)]
pub(super) struct Image {
    pub(super) sections: [Section; Kind::ALL.len()],
    /// The module's symbols, then those of the descriptors.
    pub(super) symbols: Vec<PlacedSymbol>,
}

/// What follows the module's last function, if it is for a runtime.
pub(super) fn padding(module: &Module) -> Option<Padding> {
    if module.abi == Abi::Bare {
        return None;
    }
    Some(Family::of(module.subtarget.generation()).padding)
}

pub(super) fn function_alignment(function: &Function) -> u64 {
    let least = if function.kernel.is_some() { KERNEL_ALIGNMENT } else { INSTRUCTION_ALIGNMENT };
    function.alignment.max(least).next_power_of_two()
}

pub(super) fn relocation_size(kind: RelocationKind) -> usize {
    if matches!(kind, RelocationKind::Abs64 | RelocationKind::Rel64) { 8 } else { 4 }
}

/// The bytes of a module's code with the gaps in it, unless a function asks for a stricter alignment.
fn usual_text_size(module: &Module) -> usize {
    let size_of_symbol = |symbol: &Symbol| match &symbol.definition {
        Definition::Function(function) => function.code.len() + KERNEL_ALIGNMENT as usize,
        Definition::External | Definition::Data(_) => 0,
    };
    let padding = padding(module).map_or(0, |padding| padding.dwords * size_of::<u32>());
    module.symbols.iter().map(size_of_symbol).sum::<usize>() + padding
}

impl Image {
    pub(super) fn new(module: &Module) -> Result<Image, WriteError> {
        let mut image = Image::default();
        let text = image.section(Kind::Text);
        text.alignment = INSTRUCTION_ALIGNMENT;
        text.bytes.reserve(usual_text_size(module));
        for symbol in &module.symbols {
            image.add_symbol(symbol, module.symbols.len())?;
        }
        if let Some(Padding { alignment, dwords, fill }) = padding(module) {
            let text = image.section(Kind::Text);
            text.append(&[], alignment, fill);
            text.fill(dwords * size_of::<u32>(), fill);
            image.add_descriptors(module)?;
            image.add_note(&metadata::document(module));
        }
        image.check_names()?;
        Ok(image)
    }

    fn check_names(&self) -> Result<(), WriteError> {
        let mut names: PerSymbol<&str> = self.symbols.iter().map(|symbol| symbol.name.as_str()).collect();
        names.sort_unstable();
        for (index, &name) in names.iter().enumerate() {
            let is_repeated = names.get(index + 1) == Some(&name);
            if is_repeated || name.is_empty() || name.contains('\0') {
                return Err(WriteError::BadSymbol(name.to_owned()));
            }
        }
        Ok(())
    }

    pub(super) fn section(&mut self, kind: Kind) -> &mut Section {
        &mut self.sections[kind as usize]
    }

    fn add_symbol(&mut self, symbol: &Symbol, symbol_count: usize) -> Result<(), WriteError> {
        let name = &symbol.name;
        let mut placed = PlacedSymbol {
            name: name.clone(),
            binding: symbol.binding,
            visibility: symbol.visibility,
            ..PlacedSymbol::label(None)
        };
        let mut relocations: &[Relocation] = &[];
        match &symbol.definition {
            Definition::External => {}
            Definition::Function(function) => {
                let offset = self.section(Kind::Text).append(&function.code, function_alignment(function), S_NOP);
                placed.elf_type = elf::STT_FUNC;
                placed.place = Some((Kind::Text, offset));
                placed.size = function.code.len() as u64;
                relocations = &function.relocations;
            }
            Definition::Data(data) => {
                let (offset, size) = self.add_data(data).ok_or_else(|| WriteError::BadSymbol(name.clone()))?;
                placed.elf_type = elf::STT_OBJECT;
                placed.place = Some((Kind::of(data), offset));
                placed.size = size;
                relocations = &data.relocations;
            }
        }
        for &Relocation { offset, reference } in relocations {
            let (kind, start) = placed.place.expect("an external symbol has no relocations");
            let end = offset.saturating_add(relocation_size(reference.kind)) as u64;
            if kind == Kind::Bss || end > placed.size || reference.symbol as usize >= symbol_count {
                return Err(WriteError::BadRelocation(name.clone()));
            }
            self.section(kind).relocations.push(Relocation { offset: start as usize + offset, reference });
        }
        self.symbols.push(placed);
        Ok(())
    }

    /// Returns the variable's offset and size.
    fn add_data(&mut self, data: &Data) -> Option<(u64, u64)> {
        let alignment = data.alignment;
        if !alignment.is_power_of_two() {
            return None;
        }
        let section = self.section(Kind::of(data));
        Some(match &data.contents {
            Contents::Constant(bytes) | Contents::Writable(bytes) => {
                (section.append(bytes, alignment, 0), bytes.len() as u64)
            }
            Contents::Zeroed(size) => {
                let offset = section.size.checked_next_multiple_of(alignment)?;
                section.size = offset.checked_add(*size)?;
                section.alignment = section.alignment.max(alignment);
                (offset, *size)
            }
        })
    }

    fn add_descriptors(&mut self, module: &Module) -> Result<(), WriteError> {
        for (index, symbol, kernel) in module.kernels() {
            let out_of_range = |(field, value)| WriteError::Descriptor { kernel: symbol.name.clone(), field, value };
            let bytes = kernel.descriptor.to_bytes(&module.subtarget).map_err(out_of_range)?;
            let rodata = self.section(Kind::Rodata);
            let offset = rodata.append(&bytes, bytes.len() as u64, 0);
            let entry = KernelDescriptor::ENTRY_OFFSET;
            let reference = SymbolRef { symbol: index as u32, kind: RelocationKind::Rel64, addend: entry as i32 };
            rodata.relocations.push(Relocation { offset: offset as usize + entry, reference });
            self.symbols.push(PlacedSymbol {
                name: metadata::descriptor_name(&symbol.name),
                binding: symbol.binding,
                visibility: symbol.visibility,
                elf_type: elf::STT_OBJECT,
                place: Some((Kind::Rodata, offset)),
                size: bytes.len() as u64,
                lds_alignment: None,
            });
            // The descriptor holds a fixed distance to the code, so no other object may replace the code.
            if symbol.visibility == Visibility::Default {
                self.symbols[index].visibility = Visibility::Protected;
            }
        }
        Ok(())
    }

    /// Adds the note that holds this MessagePack.
    pub(super) fn add_note(&mut self, contents: &[u8]) {
        const MOST_OTHER_BYTES: usize = 32;
        let header = [NOTE_OWNER.len() as u32 + 1, contents.len() as u32, NT_AMDGPU_METADATA].map(u32::to_le_bytes);
        self.section(Kind::Note).bytes.reserve(contents.len() + MOST_OTHER_BYTES);
        // Each part starts at a multiple of four, which also gives the owner its NUL.
        for part in [header.as_flattened(), NOTE_OWNER, contents, &[]] {
            self.section(Kind::Note).append(part, 4, 0);
        }
    }

    /// The relocations of all sections.
    pub(super) fn relocations(&self) -> impl Iterator<Item = &Relocation> {
        self.sections.iter().flat_map(|section| &section.relocations)
    }
}
