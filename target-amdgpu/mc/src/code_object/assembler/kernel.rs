//! The blocks that make a function a kernel: `.amdhsa_kernel` and `.amdgpu_metadata`.

use object::elf;

use super::lines::{Lines, Position, first_name, yaml_line};
use super::sections::Place;
use super::{Assembler, Fixup, FixupKind, Tail};
use crate::asm::{Expr, Operator, Parsed};
use crate::code_object::document::Node;
use crate::code_object::metadata::{Entry, KERNELS_KEY};
use crate::code_object::{Abi, KernelDescriptor, KernelMetadata, Visibility};
use crate::family::Family;

const PREFIX: &str = ".amdhsa_";
/// The target id decides whether these registers are set aside, whatever the descriptor says.
const RESERVE_XNACK_MASK: &str = "reserve_xnack_mask";
/// What the runtime needs of each kernel and of each argument.
const KERNEL_KEYS: [&str; 10] = [
    ".name",
    ".symbol",
    ".kernarg_segment_size",
    ".kernarg_segment_align",
    ".group_segment_fixed_size",
    ".private_segment_fixed_size",
    ".wavefront_size",
    ".sgpr_count",
    ".vgpr_count",
    ".max_flat_workgroup_size",
];
const ARGUMENT_KEYS: [&str; 3] = [".size", ".offset", ".value_kind"];

/// A descriptor whose fields may wait for symbols.
pub(super) struct Descriptor {
    code: u32,
    symbol: u32,
    place: Place,
    position: Position,
    fields: Vec<Field>,
}

struct Field {
    name: &'static str,
    expr: Expr,
    position: Position,
}

impl Assembler {
    pub(super) fn descriptor(&mut self, start: Tail, mut tail: Tail, lines: &mut Lines) -> Parsed {
        let Some(body) = lines.block(&[], &[".end_amdhsa_kernel"]) else {
            return start.error("this block has no `.end_amdhsa_kernel`");
        };
        if self.abi == Abi::Bare {
            return start.error("a kernel descriptor needs the triple amdgcn-amd-amdhsa");
        }
        let name = self.name(&mut tail)?;
        self.read(&mut tail, |cursor| cursor.end())?;
        let place = self.sections.here();
        let position = self.position.at(start.column());
        let errors = self.errors.len();
        if !place.offset.is_multiple_of(KernelDescriptor::SIZE as u64) {
            return start.error("a kernel descriptor must be aligned to 64 bytes: put `.p2align 6` before it");
        }
        self.list(&["\t", start.text, "\n", &body.rest.replace("\r\n", "\n"), "\t.end_amdhsa_kernel"]);
        let fields = self.fields(body);
        self.position = position;
        if self.errors.len() > errors {
            return Ok(());
        }
        let mut required = vec!["next_free_vgpr", "next_free_sgpr"];
        if Family::of(self.subtarget.generation()).descriptor.accum_offset {
            required.push("accum_offset");
        }
        let is_missing = |name: &&str| !fields.iter().any(|field| field.name == *name);
        if let Some(missing) = required.into_iter().find(is_missing) {
            return start.error(format!("the descriptor needs `{PREFIX}{missing}`"));
        }

        let size = KernelDescriptor::SIZE as u64;
        let own_name = format!("{name}.kd");
        self.symbols.define_label(&own_name, place).or_else(|message| start.error(message))?;
        self.sections.make_room(0).and(self.sections.align(size, &[0], 0)).or_else(|message| start.error(message))?;
        self.sections.fill(&[0], size).or_else(|message| start.error(message))?;
        let code = self.symbols.index(&name);
        let symbol = self.symbols.index(&own_name);
        let expr = Expr::Binary(Operator::Subtract, Box::new([Expr::Symbol(code, None), Expr::Symbol(symbol, None)]));
        let offset = place.offset as usize + KernelDescriptor::ENTRY_OFFSET;
        self.fixups.push(Fixup { section: place.section, offset, kind: FixupKind::Number(8), expr, position });
        self.kernels.push(Descriptor { code, symbol, place, position, fields });
        Ok(())
    }

    fn fields(&mut self, mut body: Lines) -> Vec<Field> {
        let mut fields = Vec::new();
        while let Some((position, line)) = body.next_statement() {
            self.position = position;
            let tail = Tail { text: line.trim_ascii_start(), length: line.len() };
            if tail.text.is_empty() {
                continue;
            }
            match self.field(tail, &fields) {
                Ok(field) => fields.push(field),
                Err(error) => self.report_in(error, tail.text),
            }
        }
        fields
    }

    fn field(&mut self, start: Tail, earlier: &[Field]) -> Parsed<Field> {
        let word = first_name(start.text);
        let mut tail = start;
        let directives = KernelDescriptor::default().directives(&self.subtarget);
        let mut names: Vec<&str> = directives.into_iter().map(|(name, _)| name).collect();
        if Family::of(self.subtarget.generation()).descriptor.reserve_xnack_mask {
            names.push(RESERVE_XNACK_MASK);
        }
        let Some(name) = names.into_iter().find(|name| word.strip_prefix(PREFIX) == Some(name)) else {
            return start.error(format!("a descriptor for {} has no field `{word}`", self.subtarget.processor()));
        };
        if earlier.iter().any(|field| field.name == name) {
            return start.error(format!("`{word}` is repeated"));
        }
        tail.eat(word);
        let position = self.position.at(tail.column());
        let expr = self.expr(&mut tail)?;
        self.read(&mut tail, |cursor| cursor.end())?;
        Ok(Field { name, expr, position })
    }

    pub(super) fn complete_descriptors(&mut self) {
        for kernel in std::mem::take(&mut self.kernels) {
            if let Err((position, message)) = self.complete_descriptor(&kernel) {
                self.report(position, message);
            }
        }
    }

    /// Writes the descriptor's bytes, and gives its symbol the linkage of the code.
    fn complete_descriptor(&mut self, kernel: &Descriptor) -> Result<(), (Position, String)> {
        let subtarget = self.subtarget;
        let mut descriptor = KernelDescriptor {
            float_denorm_mode_32: 0,
            system_sgpr_workgroup_id_x: true,
            reserve_vcc: true,
            ..KernelDescriptor::new(&subtarget)
        };
        let field = |name: &str| kernel.fields.iter().find(|field| field.name == name);
        let out_of_range = |name: &str, value: i64| {
            let message = format!("`{PREFIX}{name}` cannot be {value} on {}", subtarget.processor());
            (field(name).map_or(kernel.position, |field| field.position), message)
        };
        for Field { name, expr, position } in &kernel.fields {
            let value = self.symbols.number(expr).map_err(|message| (*position, message))?;
            if *name == RESERVE_XNACK_MASK {
                continue;
            }
            let fits = u32::try_from(value).is_ok_and(|value| descriptor.set(name, value, &subtarget));
            if !fits {
                return Err(out_of_range(name, value));
            }
        }
        if field("user_sgpr_count").is_none() {
            descriptor.user_sgpr_count = descriptor.enabled_user_sgprs();
        }
        let bytes = descriptor.to_bytes(&subtarget).map_err(|(name, value)| out_of_range(name, value.into()))?;
        let section = &mut self.sections.all[kernel.place.section].contents;
        section.bytes[kernel.place.offset as usize..][..bytes.len()].copy_from_slice(&bytes);

        let code = &mut self.symbols.all[kernel.code as usize];
        let binding = code.binding;
        let visibility = code.visibility;
        // The descriptor holds a fixed distance to the code, so no other object may replace the code.
        if visibility == Visibility::Default {
            code.visibility = Visibility::Protected;
        }
        let own = &mut self.symbols.all[kernel.symbol as usize];
        own.binding = binding;
        own.elf_type = elf::STT_OBJECT;
        if own.visibility == Visibility::Default {
            own.visibility = visibility;
        }
        own.size = Some((Expr::Constant(bytes.len() as i64), kernel.position));
        Ok(())
    }

    pub(super) fn read_metadata(&mut self, start: Tail, lines: &mut Lines) -> Parsed {
        let first = lines.position;
        let mut yaml = String::new();
        loop {
            match lines.next_line() {
                Some((_, line)) if first_name(line.trim_ascii_start()) == ".end_amdgpu_metadata" => break,
                Some((_, line)) => yaml.extend([yaml_line(line), "\n"]),
                None => return start.error("this block has no `.end_amdgpu_metadata`"),
            }
        }
        if self.metadata.is_some() || self.abi == Abi::Bare {
            return start.error("a file for amdgcn-amd-amdhsa has one block of metadata, and others have none");
        }
        match Node::read_yaml(&yaml) {
            Ok(document) => {
                check_metadata(&document).or_else(|message| start.error(message))?;
                self.metadata = Some(document);
                self.list(&["\t.amdgpu_metadata\n", &yaml, "\t.end_amdgpu_metadata"]);
            }
            Err((line, message)) => self.report(first.below(line.saturating_sub(1)), message),
        }
        Ok(())
    }
}

fn check_metadata(document: &Node) -> Result<(), String> {
    require_keys(document, &["amdhsa.version", KERNELS_KEY], "the metadata")?;
    for kernel in items(document, KERNELS_KEY)? {
        require_keys(kernel, &KERNEL_KEYS, "a kernel's metadata")?;
        for argument in items(kernel, ".args")? {
            require_keys(argument, &ARGUMENT_KEYS, "an argument's metadata")?;
        }
        KernelMetadata::from_node(kernel).ok_or("a kernel's metadata has a value of the wrong kind")?;
    }
    Ok(())
}

fn require_keys(map: &Node, keys: &[&str], owner: &str) -> Result<(), String> {
    match keys.iter().find(|key| map.get(key).is_none()) {
        Some(key) => Err(format!("{owner} needs `{key}`")),
        None => Ok(()),
    }
}

/// The items of a list in a map. One that is absent has none.
fn items<'a>(map: &'a Node, key: &str) -> Result<&'a [Node], String> {
    match map.get(key) {
        Some(Node::List(items)) => Ok(items),
        Some(_) => Err(format!("`{key}` must be a list")),
        None => Ok(&[]),
    }
}
