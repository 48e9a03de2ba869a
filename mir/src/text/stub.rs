//! The module that comber's MIR embeds: all of the original but the functions' bodies, in the syntax of LLVM 22.

use std::fmt::{self, Write};

use super::QuotedName;
use crate::{
    CallingConv, Composite, GlobalId, GlobalKind, InitPointer, Initializer, Linkage, Metadata, ModuleInfo, Param,
    ParamFlags, Signature, Table, Type, TypeKind, Variable, Visibility,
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

const PARAM_FLAGS: [(ParamFlags, &str); 6] = [
    (ParamFlags::IN_REG, "inreg"),
    (ParamFlags::NO_ALIAS, "noalias"),
    (ParamFlags::ZERO_EXT, "zeroext"),
    (ParamFlags::SIGN_EXT, "signext"),
    (ParamFlags::READ_ONLY, "readonly"),
    (ParamFlags::WRITE_ONLY, "writeonly"),
];

/// Writes the first document of a MIR file. Of the module's functions, these have a body.
pub fn write_stub(functions: &[GlobalId], info: &ModuleInfo, style: &dyn StubStyle, out: &mut String) -> fmt::Result {
    let stub = Stub { info, style };
    writeln!(out, "--- |\n  target triple = \"{}\"", info.triple)?;
    let mut is_defined = Table::new(false);
    functions.iter().for_each(|&id| is_defined[id] = true);
    for (id, global) in (0..).map(GlobalId).zip(&info.globals) {
        let visibility = match global.visibility {
            Visibility::Default => "",
            Visibility::Hidden => "hidden ",
            Visibility::Protected => "protected ",
        };
        let linkage = match global.linkage {
            Linkage::External => "",
            Linkage::Weak if global.is_replaceable => "weak ",
            Linkage::Weak => "weak_odr ",
            Linkage::Internal => "internal ",
        };
        match &global.kind {
            GlobalKind::Variable(variable) => {
                let linkage = if variable.initializer == Initializer::External { "external " } else { linkage };
                writeln!(out, "  {} = {linkage}{visibility}{}", stub.name(id), stub.variable(variable))?;
            }
            GlobalKind::Function(signature) if is_defined[id] => {
                write!(out, "  define {linkage}{visibility}{}", stub.header(id, signature))?;
                style.write_attributes(signature, out)?;
                signature.metadata.iter().try_for_each(|(key, items)| write!(out, " !{key} {}", stub.list(items)))?;
                writeln!(out, " {{\n    unreachable\n  }}")?;
            }
            GlobalKind::Function(_) if global.name.starts_with("llvm.") => {}
            GlobalKind::Function(signature) => {
                let linkage = if global.linkage == Linkage::Weak { "extern_weak " } else { "" };
                write!(out, "  declare {linkage}{visibility}{}", stub.header(id, signature))?;
                style.write_attributes(signature, out)?;
                writeln!(out)?;
            }
        }
    }
    let mut nodes = 0..;
    for (key, items) in info.metadata.iter().filter(|(key, _)| style.keeps_metadata(key)) {
        // LLVM refuses a module flag that has lost its value.
        let items = items.iter().filter(|item| key != "llvm.module.flags" || !item.items().contains(&Metadata::Other));
        let numbered: Vec<(u32, &Metadata)> = items.zip(&mut nodes).map(|(item, number)| (number, item)).collect();
        writeln!(out, "  !{key} = !{{{}}}", joined(numbered.iter().map(|(number, _)| format!("!{number}"))))?;
        numbered.iter().try_for_each(|(number, item)| writeln!(out, "  !{number} = {}", stub.list(item.items())))?;
    }
    writeln!(out, "...")
}

fn joined(items: impl Iterator<Item = String>) -> String {
    items.collect::<Vec<_>>().join(", ")
}

struct Stub<'m> {
    info: &'m ModuleInfo,
    style: &'m dyn StubStyle,
}

impl Stub<'_> {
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
            (_, TypeKind::Float) => ["half", "float", "double"][ty.bits().ilog2().min(6) as usize - 4].to_owned(),
            _ => ty.to_string(),
        }
    }

    fn pointer_to(&self, id: GlobalId) -> String {
        format!("ptr addrspace({}) {}", self.info[id].variable().map_or(0, |variable| variable.space), self.name(id))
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
        let parts = |count: u64| {
            joined((0..count).map(|index| {
                let member = types.member(ty, index).map(|(member, offset)| (member, 8 * offset));
                let (part, offset) = member.unwrap_or((ty.element(), index * u64::from(ty.element_bits())));
                self.constant(part, bytes, pointers, start + offset)
            }))
        };
        let value = match types.composite(ty) {
            Some(Composite::Struct { packed: true, .. }) => format!("<{{ {} }}>", parts(types.member_count(ty))),
            Some(Composite::Struct { .. }) => format!("{{ {} }}", parts(types.member_count(ty))),
            Some(&Composite::Array { element: Type::I8, len }) => {
                let text = bytes[start as usize / 8..][..len as usize].iter().map(|byte| format!("\\{byte:02X}"));
                format!("c\"{}\"", text.collect::<String>())
            }
            Some(&Composite::Array { len, .. }) if types.size_of(ty) > 0 => format!("[{}]", parts(len)),
            Some(_) => "zeroinitializer".to_owned(),
            None if ty.is_vector() => format!("<{}>", parts(ty.lanes().into())),
            None => match pointers.binary_search_by_key(&start, |pointer| 8 * pointer.offset) {
                Ok(index) => self.address(pointers[index]),
                Err(_) => self.number(ty, bytes, start),
            },
        };
        format!("{} {value}", self.ty(ty))
    }

    fn address(&self, InitPointer { ty, target, addend, .. }: InitPointer) -> String {
        let own = self.info.layout.pointer(self.info[target].variable().map_or(0, |target| target.space));
        let address = format!("getelementptr (i8, {}, i64 {addend})", self.pointer_to(target));
        let cast = if ty.is_pointer() { "addrspacecast" } else { "ptrtoint" };
        if own == ty { address } else { format!("{cast} ({} {address} to {})", self.ty(own), self.ty(ty)) }
    }

    fn number(&self, ty: Type, bytes: &[u8], start: u64) -> String {
        let bit = |at: u64| u128::from(bytes[at as usize / 8] >> (at % 8) & 1);
        let bits = (start..start + u64::from(ty.bits().min(128))).rev().fold(0, |bits, at| bits << 1 | bit(at));
        let cast = if ty.is_pointer() { "inttoptr" } else { "bitcast" };
        match bits {
            0 => "zeroinitializer".to_owned(),
            _ if ty.is_int() => bits.to_string(),
            _ => format!("{cast} (i{} {bits} to {})", ty.bits(), self.ty(ty)),
        }
    }

    fn header(&self, id: GlobalId, signature: &Signature) -> String {
        let conv = self.style.convention(signature.conv);
        let extension = PARAM_FLAGS[2..4].iter().find(|(flag, _)| signature.result_flags.contains(*flag));
        format!(
            "{conv} {}{} {}({})",
            extension.map_or(String::new(), |(_, word)| format!("{word} ")),
            self.ty(signature.result),
            self.name(id),
            joined(signature.params.iter().map(|param| self.param(param)))
        )
    }

    fn param(&self, param: &Param) -> String {
        let mut words = vec![self.ty(param.ty)];
        words.extend(
            PARAM_FLAGS.iter().filter(|(flag, _)| param.flags.contains(*flag)).map(|(_, word)| word.to_string()),
        );
        if param.flags.contains(ParamFlags::READ_ONLY | ParamFlags::WRITE_ONLY) {
            words.splice(words.len() - 2.., ["readnone".to_owned()]);
        }
        let passing = match param.flags {
            flags if flags.contains(ParamFlags::BY_REF) => "byref",
            flags if flags.contains(ParamFlags::STRUCT_RETURN) => "sret",
            _ => "byval",
        };
        words.extend(param.pointee.map(|pointee| format!("{passing}({})", self.ty(pointee))));
        words.extend(param.align.map(|align| format!("align {align}")));
        words.extend((!param.name.is_empty()).then(|| format!("%{}", QuotedName(&param.name))));
        words.join(" ")
    }

    fn list(&self, items: &[Metadata]) -> String {
        let item = |item: &Metadata| match item {
            Metadata::Int(value) => format!("i{} {value}", if i32::try_from(*value).is_ok() { 32 } else { 64 }),
            Metadata::String(text) => format!("!{:#}", QuotedName(text)),
            Metadata::List(items) => self.list(items),
            Metadata::Global(id) => self.pointer_to(*id),
            Metadata::Other => "null".to_owned(),
        };
        format!("!{{{}}}", joined(items.iter().map(item)))
    }
}
