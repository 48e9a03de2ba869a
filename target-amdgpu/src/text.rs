//! Writes MIR files that LLVM 22 reads: [`print_document`] for each function, then [`print_module`].
//!
//! The embedded IR is a stub. It declares what the functions name, and gives each an empty body with its attributes.

use std::fmt::{self, Write};

use comber_amdgpu_mc::{Reg, Setting};
use comber_codegen::pipeline::PassContext;
use comber_mir::analysis::LiveRegs;
use comber_mir::text::QuotedName;
use comber_mir::{CallingConv, Function, GlobalId, GlobalKind, ModuleInfo, Operand, Properties, Signature, Table};

use crate::context::Context;
use crate::gpu::Gpu;
use crate::occupancy::ADDRESSABLE_VGPRS;
use crate::registers::phys;

/// One function of a MIR file.
pub(crate) struct Document {
    symbol: GlobalId,
    /// The globals that it names.
    globals: Vec<GlobalId>,
    text: String,
}

/// An allocated function gets its blocks' live-in lists here.
pub(crate) fn print_document(func: &mut Function, cx: &Context) -> Document {
    if func.properties.contains(Properties::ALLOCATED) {
        list_live_ins(func, &cx.gpu);
    }
    let operands = func.all_insts().flat_map(|inst| func[inst].operands());
    let globals =
        operands.filter_map(|operand| if let Operand::Global { id, .. } = operand { Some(*id) } else { None });
    Document { symbol: func.symbol, globals: globals.collect(), text: to_text(|out| write_document(func, cx, out)) }
}

/// `info.triple` must be the triple in force.
pub(crate) fn print_module(documents: &[Document], info: &ModuleInfo, gpu: &Gpu) -> String {
    let mut text = to_text(|out| write_stub(documents, info, gpu, out));
    text.extend(documents.iter().map(|document| document.text.as_str()));
    text
}

fn to_text(write: impl FnOnce(&mut String) -> fmt::Result) -> String {
    let mut text = String::new();
    write(&mut text).expect("a string takes any text");
    text
}

fn list_live_ins(func: &mut Function, gpu: &Gpu) {
    let live = LiveRegs::new(func, gpu);
    let sgprs = (0..gpu.addressable_sgprs()).map(|index| Reg::sgpr(index, 1));
    let vectors = [Reg::vgpr, Reg::agpr].into_iter().flat_map(|file| (0..ADDRESSABLE_VGPRS).map(move |at| file(at, 1)));
    let tracked = [Reg::SCC, Reg::VCC_LO, Reg::VCC_HI].into_iter().chain(sgprs).chain(vectors).map(phys);
    for block in func.layout().to_vec() {
        *func.live_ins_mut(block) = tracked.clone().filter(|&reg| live.live_in(block).overlaps(reg)).collect();
    }
    func.properties |= Properties::TRACKS_LIVENESS;
}

fn write_document(func: &Function, cx: &Context, out: &mut String) -> fmt::Result {
    let (kernel, mode) = (&cx.kernel, &cx.kernel.mode);
    writeln!(out, "---\nname: '{}'", cx.info[func.symbol].name.replace('\'', "''"))?;
    writeln!(out, "tracksRegLiveness: {}", func.properties.contains(Properties::TRACKS_LIVENESS))?;
    if func.properties.contains(Properties::ALLOCATED) {
        writeln!(out, "frameInfo:\n  stackSize: {}", kernel.scratch_size)?;
    } else if !func.frame.is_empty() {
        writeln!(out, "stack:")?;
        for (id, object) in func.frame.iter().enumerate() {
            writeln!(out, "  - {{ id: {id}, size: {}, alignment: {} }}", object.size, object.align)?;
        }
    }
    writeln!(out, "machineFunctionInfo:\n  ldsSize: {}", kernel.lds_size)?;
    writeln!(out, "  isEntryFunction: {}\n  mode:", cx.info.signature(func).conv == CallingConv::Kernel)?;
    for (key, value) in [
        ("ieee", mode.ieee),
        ("dx10-clamp", mode.dx10_clamp),
        ("fp32-input-denormals", mode.f32.inputs),
        ("fp32-output-denormals", mode.f32.outputs),
        ("fp64-fp16-input-denormals", mode.f16_f64.inputs),
        ("fp64-fp16-output-denormals", mode.f16_f64.outputs),
    ] {
        writeln!(out, "    {key}: {value}")?;
    }
    writeln!(out, "body: |\n{}...", cx.print(func))
}

fn write_stub(documents: &[Document], info: &ModuleInfo, gpu: &Gpu, out: &mut String) -> fmt::Result {
    writeln!(out, "--- |\n  target triple = \"{}\"", info.triple)?;
    let mut is_declared = Table::new(false);
    documents.iter().for_each(|document| is_declared[document.symbol] = true);
    for &id in documents.iter().flat_map(|document| &document.globals) {
        let name = QuotedName(&info[id].name);
        match &info[id].kind {
            _ if std::mem::replace(&mut is_declared[id], true) => {}
            GlobalKind::Function(_) => writeln!(out, "  declare void @{name}()")?,
            GlobalKind::Variable(variable) => {
                let (space, size, align) = (variable.space, info.types.size_of(variable.ty), variable.align.max(1));
                writeln!(out, "  @{name} = external addrspace({space}) global [{size} x i8], align {align}")?;
            }
        }
    }
    for global in documents.iter().map(|document| &info[document.symbol]) {
        let signature = global.signature().expect("a body belongs to a function");
        let conv = if signature.conv == CallingConv::Kernel { "amdgpu_kernel " } else { "" };
        write!(out, "\n  define {conv}void @{}()", QuotedName(&global.name))?;
        write_attributes(signature, gpu, out)?;
        writeln!(out, " {{\n    ret void\n  }}")?;
    }
    writeln!(out, "...")
}

/// Writes the attributes that mean something to a back end, and the subtarget in force.
fn write_attributes(signature: &Signature, gpu: &Gpu, out: &mut String) -> fmt::Result {
    let is_kept = |key: &str| ["amdgpu-", "denormal-", "uniform-"].iter().any(|prefix| key.starts_with(prefix));
    for (key, value) in signature.attributes.0.iter().filter(|(key, _)| is_kept(key)) {
        write!(out, " {key:?}={value:?}")?;
    }
    let mut features = vec![(if gpu.is_wave32() { "wavefrontsize32" } else { "wavefrontsize64" }, true)];
    if gpu.is_rdna() {
        features.extend([("cumode", gpu.cumode()), ("real-true16", gpu.real_true16())]);
    }
    for (name, setting) in [("sramecc", gpu.sramecc()), ("xnack", gpu.xnack())] {
        features.extend(matches!(setting, Setting::On | Setting::Off).then_some((name, setting == Setting::On)));
    }
    let features: Vec<_> = features.iter().map(|&(name, on)| format!("{}{name}", if on { '+' } else { '-' })).collect();
    write!(out, " \"target-cpu\"=\"{}\" \"target-features\"=\"{}\"", gpu.processor(), features.join(","))
}
