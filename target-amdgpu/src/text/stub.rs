//! The module that comber's MIR embeds: all of the original but the functions' bodies, in the syntax of LLVM 22.

use std::fmt::{self, Write};

use comber_amdgpu_mc::Setting;
use comber_mir::text::QuotedName;
use comber_mir::{
    CallingConv, Composite, GlobalId, GlobalKind, Initializer, Linkage, Metadata, ModuleInfo, Param, ParamFlags,
    Signature, Type, TypeKind, Variable, Visibility,
};

use crate::gpu::Gpu;
use crate::intrinsics::Convention;

const PARAM_FLAGS: [(ParamFlags, &str); 6] = [
    (ParamFlags::IN_REG, "inreg"),
    (ParamFlags::NO_ALIAS, "noalias"),
    (ParamFlags::ZERO_EXT, "zeroext"),
    (ParamFlags::SIGN_EXT, "signext"),
    (ParamFlags::READ_ONLY, "readonly"),
    (ParamFlags::WRITE_ONLY, "writeonly"),
];

pub(super) fn write(
    functions: &[GlobalId],
    info: &ModuleInfo,
    gpu: &Gpu,
    features: &str,
    out: &mut String,
) -> fmt::Result {
    let stub = Stub { info };
    writeln!(out, "--- |\n  target triple = \"{}\"", info.triple)?;
    let mut is_defined = comber_mir::Table::new(false);
    functions.iter().for_each(|&id| is_defined[id] = true);
    for (id, global) in (0..).map(GlobalId).zip(&info.globals) {
        let visibility = match global.visibility {
            Visibility::Default => "",
            Visibility::Hidden => "hidden ",
            Visibility::Protected => "protected ",
        };
        let linkage = match global.linkage {
            Linkage::External => "",
            Linkage::Weak => "weak ",
            Linkage::Internal => "internal ",
        };
        match &global.kind {
            GlobalKind::Variable(variable) => {
                let linkage = if variable.initializer == Initializer::External { "external " } else { linkage };
                writeln!(out, "  {} = {linkage}{visibility}{}", stub.name(id), stub.variable(variable))?;
            }
            GlobalKind::Function(signature) if is_defined[id] => {
                write!(out, "  define {linkage}{visibility}{}", stub.header(id, signature))?;
                write_attributes(signature, gpu, features, out)?;
                signature.metadata.iter().try_for_each(|(key, items)| write!(out, " !{key} {}", stub.list(items)))?;
                writeln!(out, " {{\n    unreachable\n  }}")?;
            }
            GlobalKind::Function(_) if global.name.starts_with("llvm.") => {}
            GlobalKind::Function(signature) => {
                let linkage = if global.linkage == Linkage::Weak { "extern_weak " } else { "" };
                write!(out, "  declare {linkage}{visibility}{}", stub.header(id, signature))?;
                write_attributes(signature, gpu, features, out)?;
                writeln!(out)?;
            }
        }
    }
    let mut nodes = 0..;
    for (key, items) in info.metadata.iter().filter(|(key, _)| is_read_by_back_end(key)) {
        let items = items.iter().filter(|item| !item.items().contains(&Metadata::Other));
        let numbered: Vec<(u32, &Metadata)> = items.zip(&mut nodes).map(|(item, number)| (number, item)).collect();
        writeln!(out, "  !{key} = !{{{}}}", joined(numbered.iter().map(|(number, _)| format!("!{number}"))))?;
        numbered.iter().try_for_each(|(number, item)| writeln!(out, "  !{number} = {}", stub.list(item.items())))?;
    }
    writeln!(out, "...")
}

fn is_read_by_back_end(key: &str) -> bool {
    matches!(key, "llvm.module.flags" | "llvm.printf.fmts" | "opencl.ocl.version")
}

fn joined(items: impl Iterator<Item = String>) -> String {
    items.collect::<Vec<_>>().join(", ")
}

struct Stub<'m> {
    info: &'m ModuleInfo,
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
            (Some(Composite::Opaque { .. }), _) => "{}".to_owned(),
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

    /// Data is written as its bytes, with the addresses between them.
    fn variable(&self, variable: &Variable) -> String {
        let ty = self.ty(variable.ty);
        let contents = match &variable.initializer {
            Initializer::External => ty,
            Initializer::Undef => format!("{ty} poison"),
            Initializer::Zero => format!("{ty} zeroinitializer"),
            Initializer::Data { bytes, pointers } => {
                let text = |bytes: &[u8]| bytes.iter().map(|byte| format!("\\{byte:02X}")).collect::<String>();
                let run = |bytes: &[u8]| (format!("[{} x i8]", bytes.len()), format!("c\"{}\"", text(bytes)));
                let (mut fields, mut end) = (Vec::new(), 0);
                for pointer in pointers {
                    let own =
                        self.info.layout.pointer(self.info[pointer.target].variable().map_or(0, |target| target.space));
                    let address =
                        format!("getelementptr (i8, {}, i64 {})", self.pointer_to(pointer.target), pointer.addend);
                    let cast = if pointer.ty.is_pointer() { "addrspacecast" } else { "ptrtoint" };
                    let cast = format!("{cast} ({} {address} to {})", self.ty(own), self.ty(pointer.ty));
                    fields.extend([
                        run(&bytes[end..pointer.offset as usize]),
                        (self.ty(pointer.ty), if own == pointer.ty { address } else { cast }),
                    ]);
                    end = (pointer.offset + self.info.types.store_size(pointer.ty)) as usize;
                }
                fields.push(run(&bytes[end..]));
                let types = joined(fields.iter().map(|(ty, _)| ty.clone()));
                format!("<{{ {types} }}> <{{ {} }}>", joined(fields.iter().map(|(ty, value)| format!("{ty} {value}"))))
            }
        };
        let kind = if variable.is_constant { "constant" } else { "global" };
        format!("addrspace({}) {kind} {contents}, align {}", variable.space, variable.align.max(1))
    }

    fn header(&self, id: GlobalId, signature: &Signature) -> String {
        let conv = if signature.conv == CallingConv::Kernel {
            "amdgpu_kernel"
        } else {
            Convention::of(signature.conv).map_or("ccc", Convention::name)
        };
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
            Metadata::Global(_) | Metadata::Other => "null".to_owned(),
        };
        format!("!{{{}}}", joined(items.iter().map(item)))
    }
}

/// Writes the attributes that mean something to a back end, and the subtarget in force.
fn write_attributes(signature: &Signature, gpu: &Gpu, given_features: &str, out: &mut String) -> fmt::Result {
    let is_kept = |key: &str| ["amdgpu-", "denormal-", "uniform-"].iter().any(|prefix| key.starts_with(prefix));
    for (key, value) in signature.attributes.0.iter().filter(|(key, _)| is_kept(key)) {
        let value = if key.starts_with("uniform-") && value.is_empty() { "true" } else { value };
        write!(out, " {:#}={:#}", QuotedName(key), QuotedName(value))?;
    }
    let mut features = vec![(if gpu.is_wave32() { "wavefrontsize32" } else { "wavefrontsize64" }, true)];
    if gpu.is_rdna() {
        features.extend([("cumode", gpu.cumode()), ("real-true16", gpu.real_true16())]);
    }
    for (name, setting) in [("sramecc", gpu.sramecc()), ("xnack", gpu.xnack())] {
        features.extend(matches!(setting, Setting::On | Setting::Off).then_some((name, setting == Setting::On)));
    }
    features.extend(
        (!crate::kernel::uses_fma_mix(&signature.attributes, given_features)).then_some(("fma-mix-insts", false)),
    );
    let features: Vec<_> = features.iter().map(|&(name, on)| format!("{}{name}", if on { '+' } else { '-' })).collect();
    write!(out, " \"target-cpu\"=\"{}\" \"target-features\"=\"{}\"", gpu.processor(), features.join(","))
}
