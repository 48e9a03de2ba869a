//! The module that comber's MIR embeds: all of the original but the functions' bodies, in the syntax of LLVM 22.

use std::fmt::{self, Write};

use super::QuotedName;
use crate::{
    CallingConv, Composite, Global, GlobalId, GlobalKind, InitPointer, Initializer, Linkage, Metadata, ModuleInfo,
    Param, ParamFlags, Signature, Table, Type, TypeKind, Variable, Visibility,
};

/// The parts of a stub that are a target's own.
pub trait StubStyle {
    /// The keyword of a calling convention.
    fn convention(&self, conv: CallingConv) -> &'static str;

    /// Writes the attributes that mean something to the target, each after a space.
    fn write_attributes(&self, signature: &Signature, out: &mut String) -> fmt::Result;

    /// Whether the target reads the metadata with this name, on the module or on a variable.
    fn keeps_metadata(&self, name: &str) -> bool;
}

/// The attributes of a parameter that need no argument.
const PARAM_FLAGS: [(ParamFlags, &str); 4] = [
    (ParamFlags::IN_REG, "inreg"),
    (ParamFlags::NO_ALIAS, "noalias"),
    (ParamFlags::ZERO_EXT, "zeroext"),
    (ParamFlags::SIGN_EXT, "signext"),
];
const BYTE_BITS: u64 = 8;

/// Writes the first document of a MIR file. Of the module's functions, these have a body.
pub fn write_stub(functions: &[GlobalId], info: &ModuleInfo, style: &dyn StubStyle, out: &mut String) -> fmt::Result {
    let stub = Stub { info, style };
    writeln!(out, "--- |\n  target triple = \"{}\"", info.triple)?;
    let mut is_defined = Table::new(false);
    for &id in functions {
        is_defined[id] = true;
    }
    for (id, global) in (0..).map(GlobalId).zip(&info.globals) {
        match &global.kind {
            GlobalKind::Variable(variable) => stub.write_variable(id, variable, out)?,
            GlobalKind::Function(signature) if is_defined[id] => stub.write_definition(id, signature, out)?,
            GlobalKind::Function(_) if global.name.starts_with("llvm.") => {}
            GlobalKind::Function(signature) => stub.write_declaration(id, signature, out)?,
        }
    }
    stub.write_named_metadata(out)?;
    writeln!(out, "...")
}

fn joined(items: impl Iterator<Item = String>) -> String {
    items.collect::<Vec<_>>().join(", ")
}

fn linkage_of(global: &Global) -> &'static str {
    match global.linkage {
        Linkage::External => "",
        Linkage::Weak if global.is_replaceable => "weak ",
        Linkage::Weak => "weak_odr ",
        Linkage::Internal => "internal ",
    }
}

fn visibility_of(global: &Global) -> &'static str {
    match global.visibility {
        Visibility::Default => "",
        Visibility::Hidden => "hidden ",
        Visibility::Protected => "protected ",
    }
}

/// The number in so many bits of an image, from the bit `start`.
fn bits_at(bytes: &[u8], start: u64, width: u32) -> u128 {
    let mut number = 0;
    for index in 0..width.min(u128::BITS) {
        let at = start + u64::from(index);
        let bit = (bytes[(at / BYTE_BITS) as usize] >> (at % BYTE_BITS)) & 1;
        number |= u128::from(bit) << index;
    }
    number
}

struct Stub<'m> {
    info: &'m ModuleInfo,
    style: &'m dyn StubStyle,
}

impl Stub<'_> {
    fn write_variable(&self, id: GlobalId, variable: &Variable, out: &mut String) -> fmt::Result {
        let global = &self.info[id];
        let linkage = if variable.initializer == Initializer::External { "external " } else { linkage_of(global) };
        writeln!(out, "  {} = {linkage}{}{}", self.name(id), visibility_of(global), self.variable(variable))
    }

    fn write_definition(&self, id: GlobalId, signature: &Signature, out: &mut String) -> fmt::Result {
        let global = &self.info[id];
        write!(out, "  define {}{}{}", linkage_of(global), visibility_of(global), self.header(id, signature))?;
        self.style.write_attributes(signature, out)?;
        for (key, items) in &signature.metadata {
            write!(out, " !{key} {}", self.list(items))?;
        }
        writeln!(out, " {{\n    unreachable\n  }}")
    }

    fn write_declaration(&self, id: GlobalId, signature: &Signature, out: &mut String) -> fmt::Result {
        let global = &self.info[id];
        let linkage = if global.linkage == Linkage::Weak { "extern_weak " } else { "" };
        write!(out, "  declare {linkage}{}{}", visibility_of(global), self.header(id, signature))?;
        self.style.write_attributes(signature, out)?;
        writeln!(out)
    }

    fn write_named_metadata(&self, out: &mut String) -> fmt::Result {
        let mut first_node = 0;
        for (key, items) in self.info.metadata.iter().filter(|(key, _)| self.style.keeps_metadata(key)) {
            // LLVM refuses a module flag that has lost its value.
            let is_broken = |item: &Metadata| key == "llvm.module.flags" && item.items().contains(&Metadata::Other);
            let nodes: Vec<&Metadata> = items.iter().filter(|item| !is_broken(item)).collect();
            let numbers = first_node..first_node + nodes.len();
            first_node = numbers.end;
            writeln!(out, "  !{key} = !{{{}}}", joined(numbers.clone().map(|number| format!("!{number}"))))?;
            for (number, node) in numbers.zip(nodes) {
                writeln!(out, "  !{number} = {}", self.list(node.items()))?;
            }
        }
        Ok(())
    }

    fn name(&self, id: GlobalId) -> String {
        format!("@{}", QuotedName(&self.info.symbol_name(id)))
    }

    fn ty(&self, ty: Type) -> String {
        match (self.info.types.composite(ty), ty.kind()) {
            (Some(Composite::Struct { fields, packed }), _) => {
                let fields = joined(fields.iter().map(|&field| self.ty(field)));
                if *packed { format!("<{{ {fields} }}>") } else { format!("{{ {fields} }}") }
            }
            (Some(Composite::Array { element, len }), _) => format!("[{len} x {}]", self.ty(*element)),
            (Some(Composite::Opaque { .. }), _) if self.info.types.size_of(ty) == 0 => "{}".to_owned(),
            (Some(Composite::Opaque { name, types, integers }), _) => {
                let parameters = types.iter().map(|&ty| self.ty(ty)).chain(integers.iter().map(u32::to_string));
                format!("target({})", joined(std::iter::once(format!("{:#}", QuotedName(name))).chain(parameters)))
            }
            _ if ty.is_vector() => format!("<{} x {}>", ty.lanes(), self.ty(ty.element())),
            (_, TypeKind::Pointer) => format!("ptr addrspace({})", ty.space()),
            (_, TypeKind::BFloat) => "bfloat".to_owned(),
            _ if ty == Type::F16 => "half".to_owned(),
            _ if ty == Type::F32 => "float".to_owned(),
            (_, TypeKind::Float) => "double".to_owned(),
            _ => ty.to_string(),
        }
    }

    fn pointer_to(&self, id: GlobalId) -> String {
        format!("ptr addrspace({}) {}", self.space_of(id), self.name(id))
    }

    fn space_of(&self, id: GlobalId) -> u8 {
        self.info[id].variable().map_or(0, |variable| variable.space)
    }

    fn variable(&self, variable: &Variable) -> String {
        let ty = self.ty(variable.ty);
        let contents = match &variable.initializer {
            Initializer::External => ty,
            Initializer::Undef => format!("{ty} poison"),
            Initializer::Zero => format!("{ty} zeroinitializer"),
            Initializer::Data { bytes, pointers } => self.constant(variable.ty, bytes, pointers, 0),
        };
        let kind = if variable.is_constant { "constant" } else { "global" };
        let mut text = format!("addrspace({}) {kind} {contents}, align {}", variable.space, variable.align.max(1));
        for (key, items) in variable.metadata.iter().filter(|(key, _)| self.style.keeps_metadata(key)) {
            text += &format!(", !{key} {}", self.list(items));
        }
        text
    }

    /// The constant, with its type, that starts at a bit of an initializer. A vector's elements are packed.
    fn constant(&self, ty: Type, bytes: &[u8], pointers: &[InitPointer], start: u64) -> String {
        let types = &self.info.types;
        let part = |index: u64| match types.member(ty, index) {
            Some((member, offset)) => self.constant(member, bytes, pointers, start + BYTE_BITS * offset),
            None => self.constant(ty.element(), bytes, pointers, start + index * u64::from(ty.element_bits())),
        };
        let parts = |count: u64| joined((0..count).map(part));
        let value = match types.composite(ty) {
            Some(Composite::Struct { packed: true, .. }) => format!("<{{ {} }}>", parts(types.member_count(ty))),
            Some(Composite::Struct { .. }) => format!("{{ {} }}", parts(types.member_count(ty))),
            Some(&Composite::Array { element: Type::I8, len }) => {
                let own_bytes = &bytes[(start / BYTE_BITS) as usize..][..len as usize];
                let escaped: String = own_bytes.iter().map(|byte| format!("\\{byte:02X}")).collect();
                format!("c\"{escaped}\"")
            }
            Some(&Composite::Array { len, .. }) if types.size_of(ty) > 0 => format!("[{}]", parts(len)),
            Some(_) => "zeroinitializer".to_owned(),
            None if ty.is_vector() => format!("<{}>", parts(ty.lanes().into())),
            None => match pointers.binary_search_by_key(&start, |pointer| BYTE_BITS * pointer.offset) {
                Ok(index) => self.address(pointers[index]),
                Err(_) => self.number(ty, bytes, start),
            },
        };
        format!("{} {value}", self.ty(ty))
    }

    fn address(&self, InitPointer { ty, target, addend, .. }: InitPointer) -> String {
        let own = self.info.layout.pointer(self.space_of(target));
        let address = format!("getelementptr (i8, {}, i64 {addend})", self.pointer_to(target));
        let cast = if ty.is_pointer() { "addrspacecast" } else { "ptrtoint" };
        if own == ty { address } else { format!("{cast} ({} {address} to {})", self.ty(own), self.ty(ty)) }
    }

    fn number(&self, ty: Type, bytes: &[u8], start: u64) -> String {
        let bits = bits_at(bytes, start, ty.bits());
        let cast = if ty.is_pointer() { "inttoptr" } else { "bitcast" };
        match bits {
            0 => "zeroinitializer".to_owned(),
            _ if ty.is_int() => bits.to_string(),
            _ => format!("{cast} (i{} {bits} to {})", ty.bits(), self.ty(ty)),
        }
    }

    fn header(&self, id: GlobalId, signature: &Signature) -> String {
        let conv = self.style.convention(signature.conv);
        let extension = match signature.result_flags {
            flags if flags.contains(ParamFlags::ZERO_EXT) => "zeroext ",
            flags if flags.contains(ParamFlags::SIGN_EXT) => "signext ",
            _ => "",
        };
        let params = joined(signature.params.iter().map(|param| self.param(param)));
        format!("{conv} {extension}{} {}({params})", self.ty(signature.result), self.name(id))
    }

    fn param(&self, param: &Param) -> String {
        let mut words = vec![self.ty(param.ty)];
        let set_flags = PARAM_FLAGS.iter().filter(|&&(flag, _)| param.flags.contains(flag));
        words.extend(set_flags.map(|&(_, word)| word.to_owned()));
        match param.flags {
            flags if flags.contains(ParamFlags::READ_ONLY | ParamFlags::WRITE_ONLY) => {
                words.push("readnone".to_owned())
            }
            flags if flags.contains(ParamFlags::READ_ONLY) => words.push("readonly".to_owned()),
            flags if flags.contains(ParamFlags::WRITE_ONLY) => words.push("writeonly".to_owned()),
            _ => {}
        }
        let passing = match param.flags {
            flags if flags.contains(ParamFlags::BY_REF) => "byref",
            flags if flags.contains(ParamFlags::STRUCT_RETURN) => "sret",
            _ => "byval",
        };
        if let Some(pointee) = param.pointee {
            words.push(format!("{passing}({})", self.ty(pointee)));
        }
        if let Some(align) = param.align {
            words.push(format!("align {align}"));
        }
        if !param.name.is_empty() {
            words.push(format!("%{}", QuotedName(&param.name)));
        }
        words.join(" ")
    }

    fn list(&self, items: &[Metadata]) -> String {
        let item = |item: &Metadata| match item {
            Metadata::Int(value) if i32::try_from(*value).is_ok() => format!("i32 {value}"),
            Metadata::Int(value) => format!("i64 {value}"),
            Metadata::String(text) => format!("!{:#}", QuotedName(text)),
            Metadata::List(items) => self.list(items),
            Metadata::Global(id) => self.pointer_to(*id),
            Metadata::Other => "null".to_owned(),
        };
        format!("!{{{}}}", joined(items.iter().map(item)))
    }
}
