//! Writes a module as assembly that llvm-mc assembles to the same sections.

use super::document::Node;
use super::image::{Image, Kind, function_alignment, padding, relocation_size};
use super::names::{definition, free_prefix, is_predefined, is_taken, quoted};
use super::{
    Binding, Contents, Data, Definition, Function, Module, Relocation, Symbol, Visibility, WriteError, metadata,
};
use crate::asm::{Names, relocation_specifier};
use crate::decode::decode;
use crate::family::Padding;
use crate::inst::{Inst, Operand, RelocationKind, SymbolRef};
use crate::schema::OperandName;
use crate::subtarget::Subtarget;

/// Stands in for a relocated literal while its instruction is decoded. No inline constant has this value.
pub(super) const PLACEHOLDER: u32 = 0x1234;
pub(super) const BYTES_PER_LINE: usize = 16;

pub(super) fn write(module: &Module) -> Result<String, WriteError> {
    // Laying the module out finds every fault that would stop an object from being written.
    Image::new(module)?;
    let label_prefix = free_prefix(".LBB", module.symbols.iter().map(|symbol| symbol.name.as_str()));
    let mut names = Vec::new();
    for (index, symbol) in module.symbols.iter().enumerate() {
        let is_kernel = matches!(&symbol.definition, Definition::Function(function) if function.kernel.is_some());
        if is_taken(&symbol.name) && symbol.binding == Binding::Local && !is_kernel {
            names.push(format!("{label_prefix}{index}"));
        } else if is_predefined(&symbol.name) {
            return Err(WriteError::PredefinedName(symbol.name.clone()));
        } else {
            names.push(symbol.name.clone());
        }
    }
    let mut listing = Listing { module, names, label_prefix, function: 0, out: String::new() };
    if let Some(version) = module.abi.version() {
        listing.line(format!(".amdgcn_target \"{}\"", module.target()));
        listing.line(format!(".amdhsa_code_object_version {version}"));
    }
    for (index, symbol) in module.symbols.iter().enumerate() {
        listing.definition(index, symbol)?;
    }
    if let Some(Padding { alignment, dwords, fill }) = padding(module) {
        listing.line(".text".into());
        listing.line(format!(".p2alignl {}, {fill:#x}", alignment.ilog2()));
        listing.line(format!(".fill {dwords}, 4, {fill:#x}"));
        listing.descriptors();
        listing.line(".amdgpu_metadata\n---".into());
        let document = Node::read_msgpack(&metadata::document(module)).expect("it has just been written");
        document.write_yaml(0, &mut listing.out);
        listing.out.push_str("...\n\t.end_amdgpu_metadata\n");
    }
    Ok(listing.out)
}

struct Listing<'a> {
    module: &'a Module,
    names: Vec<String>,
    /// How labels start, and no symbol does.
    label_prefix: String,
    /// The index of the symbol being written, which keeps its labels apart from other functions'.
    function: usize,
    out: String,
}

impl Names for Listing<'_> {
    fn label(&self, label: u32) -> String {
        format!("{}{}_{label}", self.label_prefix, self.function)
    }

    fn symbol(&self, symbol: u32) -> String {
        quoted(&self.names[symbol as usize])
    }
}

impl Listing<'_> {
    fn line(&mut self, text: String) {
        self.out.extend(["\t", &text, "\n"]);
    }

    fn definition(&mut self, index: usize, symbol: &Symbol) -> Result<(), WriteError> {
        self.function = index;
        let name = quoted(&self.names[index]);
        match symbol.binding {
            Binding::Local => {}
            Binding::Global => self.line(format!(".globl {name}")),
            Binding::Weak => self.line(format!(".weak {name}")),
        }
        match symbol.visibility {
            Visibility::Default => {}
            Visibility::Hidden => self.line(format!(".hidden {name}")),
            Visibility::Protected => self.line(format!(".protected {name}")),
        }
        match &symbol.definition {
            Definition::External => return Ok(()),
            Definition::Function(function) => {
                self.line(".text".into());
                self.start_symbol(index, function_alignment(function), "function");
                self.code(function).map_err(|offset| WriteError::BadCode { function: symbol.name.clone(), offset })?;
            }
            Definition::Data(data) => {
                self.line(format!(".section {}", Kind::of(data).name()));
                self.start_symbol(index, data.alignment, "object");
                self.data(data);
            }
        }
        self.line(format!(".size {name}, .-{name}\n"));
        Ok(())
    }

    fn start_symbol(&mut self, index: usize, alignment: u64, kind: &str) {
        self.line(format!(".p2align {}", alignment.ilog2()));
        self.line(format!(".type {},@{kind}", quoted(&self.names[index])));
        self.out.extend([&definition(&self.names[index]), "\n"]);
    }

    /// Fails with the offset of bytes that are no instruction.
    fn code(&mut self, function: &Function) -> Result<(), usize> {
        let mut subtarget = self.module.subtarget;
        if let Some(kernel) = &function.kernel {
            subtarget = subtarget.with_wave32(kernel.descriptor.wavefront_size32);
        }
        let mut insts = disassemble(function, &subtarget)?;
        let labels = label_branches(&mut insts, function.code.len());
        for (offset, inst) in &insts {
            self.label_at(*offset, &labels);
            self.line(inst.display_with(&subtarget, self).to_string());
        }
        self.label_at(function.code.len(), &labels);
        Ok(())
    }

    fn label_at(&mut self, offset: usize, labels: &[usize]) {
        if let Ok(label) = labels.binary_search(&offset) {
            self.out.push_str(&format!("{}:\n", self.label(label as u32)));
        }
    }

    fn data(&mut self, data: &Data) {
        let bytes = match &data.contents {
            Contents::Constant(bytes) | Contents::Writable(bytes) => bytes,
            Contents::Zeroed(size) => return self.line(format!(".zero {size}")),
        };
        let mut done = 0;
        for Relocation { offset, reference } in sorted(&data.relocations) {
            self.bytes(&bytes[done.min(offset)..offset]);
            self.line(address_directive(&self.symbol(reference.symbol), reference));
            done = offset + relocation_size(reference.kind);
        }
        self.bytes(&bytes[done..]);
    }

    fn bytes(&mut self, bytes: &[u8]) {
        for chunk in bytes.chunks(BYTES_PER_LINE) {
            let numbers: Vec<String> = chunk.iter().map(u8::to_string).collect();
            self.line(format!(".byte {}", numbers.join(", ")));
        }
    }

    fn descriptors(&mut self) {
        let module = self.module;
        for (index, _, kernel) in module.kernels() {
            self.line(format!(".section .rodata\n\t.p2align 6\n\t.amdhsa_kernel {}", quoted(&self.names[index])));
            for (directive, value) in kernel.descriptor.directives(&module.subtarget) {
                self.line(format!("\t.amdhsa_{directive} {value}"));
            }
            self.line(".end_amdhsa_kernel".into());
        }
    }
}

/// The directive that puts an address, or a distance to one, into data.
pub(super) fn address_directive(name: &str, SymbolRef { kind, addend, .. }: SymbolRef) -> String {
    let directive = if relocation_size(kind) == size_of::<u64>() { ".quad" } else { ".long" };
    let suffix = match kind {
        RelocationKind::Abs64 => "",
        RelocationKind::Rel32 => "-.",
        _ => relocation_specifier(kind),
    };
    format!("{directive} {name}{suffix}{addend:+}")
}

fn sorted(relocations: &[Relocation]) -> Vec<Relocation> {
    let mut relocations = relocations.to_vec();
    relocations.sort_by_key(|relocation| relocation.offset);
    relocations
}

/// The function's instructions with their offsets, and with symbols in place of relocated literals.
fn disassemble(function: &Function, subtarget: &Subtarget) -> Result<Vec<(usize, Inst)>, usize> {
    let mut code = function.code.clone();
    for relocation in &function.relocations {
        code[relocation.offset..][..4].copy_from_slice(&PLACEHOLDER.to_le_bytes());
    }
    let mut relocations = sorted(&function.relocations).into_iter().peekable();
    let mut insts = Vec::new();
    let mut offset = 0;
    while offset < code.len() {
        let (mut inst, size) = decode(&code[offset..], subtarget).map_err(|_| offset)?;
        if let Some(relocation) = relocations.next_if(|relocation| relocation.offset < offset + size) {
            for (info, operand) in inst.desc().operands().iter().zip(inst.operands_mut()) {
                if info.bits != 0 && *operand == Operand::Imm(PLACEHOLDER.into()) {
                    *operand = Operand::Symbol(relocation.reference);
                }
            }
        }
        insts.push((offset, inst));
        offset += size;
    }
    Ok(insts)
}

/// Where the instruction at `offset` goes, if it is a branch.
pub(super) fn branch_target(offset: usize, inst: &Inst) -> Option<usize> {
    let dwords_from_next = inst.imm(OperandName::Target)? as isize;
    offset.checked_add_signed(4 * (dwords_from_next + 1))
}

/// Makes the branches within the function refer to labels, and returns the labels' offsets in order.
fn label_branches(insts: &mut [(usize, Inst)], end: usize) -> Vec<usize> {
    let target = |(offset, inst): &(usize, Inst)| branch_target(*offset, inst);
    let is_boundary =
        |offset: &usize| *offset == end || insts.binary_search_by_key(offset, |(start, _)| *start).is_ok();
    let mut labels: Vec<usize> = insts.iter().filter_map(target).filter(is_boundary).collect();
    labels.sort_unstable();
    labels.dedup();
    for (offset, inst) in insts {
        if let Some(target) = branch_target(*offset, inst)
            && let Ok(label) = labels.binary_search(&target)
        {
            inst.set(OperandName::Target, Operand::Label(label as u32));
        }
    }
    labels
}
