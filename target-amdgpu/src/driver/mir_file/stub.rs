//! What AMDGPU puts in the module that its MIR embeds: calling conventions, attributes and the subtarget.

use std::fmt::{self, Write};

use comber_amdgpu_mc::Setting;
use comber_mir::text::{QuotedName, StubStyle, write_stub};
use comber_mir::{CallingConv, GlobalId, ModuleInfo, Signature};

use crate::info::calling_conv::Convention;
use crate::info::gpu::Gpu;

/// How the attributes start that mean something to a back end.
const KEPT_ATTRIBUTES: [&str; 5] = ["amdgpu-", "denormal-", "uniform-", "device-", Signature::ALIGN];

pub(super) fn write(
    functions: &[GlobalId],
    info: &ModuleInfo,
    gpu: &Gpu,
    features: &str,
    out: &mut String,
) -> fmt::Result {
    write_stub(functions, info, &Style { gpu, features }, out)
}

struct Style<'s> {
    gpu: &'s Gpu,
    features: &'s str,
}

impl StubStyle for Style<'_> {
    fn convention(&self, conv: CallingConv) -> &'static str {
        if conv == CallingConv::Kernel { "amdgpu_kernel" } else { Convention::of(conv).map_or("ccc", Convention::name) }
    }

    fn write_attributes(&self, signature: &Signature, out: &mut String) -> fmt::Result {
        write_attributes(signature, self.gpu, self.features, out)
    }

    fn keeps_metadata(&self, name: &str) -> bool {
        matches!(name, "llvm.module.flags" | "llvm.printf.fmts" | "opencl.ocl.version" | "absolute_symbol")
    }
}

/// Writes the attributes that mean something to a back end, and the subtarget in force.
fn write_attributes(signature: &Signature, gpu: &Gpu, given_features: &str, out: &mut String) -> fmt::Result {
    let is_kept = |key: &str| KEPT_ATTRIBUTES.iter().any(|prefix| key.starts_with(prefix));
    for (key, value) in signature.attributes.0.iter().filter(|(key, _)| is_kept(key)) {
        let value = if key.starts_with("uniform-") && value.is_empty() { "true" } else { value };
        write!(out, " {:#}={:#}", QuotedName(key), QuotedName(value))?;
    }
    let mut features = vec![(if gpu.is_wave32() { "wavefrontsize32" } else { "wavefrontsize64" }, true)];
    if gpu.features().workgroup_processors {
        features.push(("cumode", gpu.cumode()));
    }
    if gpu.features().true16 {
        features.push(("real-true16", gpu.real_true16()));
    }
    for (name, setting) in [("sramecc", gpu.sramecc()), ("xnack", gpu.xnack())] {
        features.extend(matches!(setting, Setting::On | Setting::Off).then_some((name, setting == Setting::On)));
    }
    features.push(("unaligned-access-mode", gpu.unaligned_access_mode()));
    if !gpu.trap_handler() {
        features.push(("trap-handler", false));
    }
    if gpu.tg_split() {
        features.push(("tgsplit", true));
    }
    features.extend(
        (!crate::info::kernel::uses_fma_mix(&signature.attributes, given_features)).then_some(("fma-mix-insts", false)),
    );
    let features: Vec<_> = features.iter().map(|&(name, on)| format!("{}{name}", if on { '+' } else { '-' })).collect();
    write!(out, " \"target-cpu\"=\"{}\" \"target-features\"=\"{}\"", gpu.processor(), features.join(","))
}
