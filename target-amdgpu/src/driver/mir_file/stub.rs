//! What AMDGPU puts in the module that its MIR embeds: calling conventions, attributes and the subtarget.

use std::fmt::{self, Write};

use comber_amdgpu_mc::Setting;
use comber_mir::text::{QuotedName, StubStyle, write_stub};
use comber_mir::{CallingConv, GlobalId, ModuleInfo, Signature};

use crate::info::calling_conv::Convention;
use crate::info::gpu::Gpu;
use crate::info::kernel::uses_fma_mix;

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
    for (key, value) in signature.attributes.iter().filter(|(key, _)| is_kept(key)) {
        let value = if key.starts_with("uniform-") && value.is_empty() { "true" } else { value };
        write!(out, " {:#}={:#}", QuotedName(key), QuotedName(value))?;
    }
    let mut features = subtarget_features(gpu);
    if !uses_fma_mix(&signature.attributes, given_features) {
        features.push(feature("fma-mix-insts", false));
    }
    write!(out, " \"target-cpu\"=\"{}\" \"target-features\"=\"{}\"", gpu.processor(), features.join(","))
}

/// The features that make a processor into this subtarget.
fn subtarget_features(gpu: &Gpu) -> Vec<String> {
    let mut features = vec![format!("+wavefrontsize{}", gpu.wave_size())];
    if gpu.features().workgroup_processors {
        features.push(feature("cumode", gpu.cumode()));
    }
    if gpu.features().true16 {
        features.push(feature("real-true16", gpu.real_true16()));
    }
    for (name, setting) in [("sramecc", gpu.sramecc()), ("xnack", gpu.xnack())] {
        if matches!(setting, Setting::On | Setting::Off) {
            features.push(feature(name, setting == Setting::On));
        }
    }
    features.push(feature("unaligned-access-mode", gpu.unaligned_access_mode()));
    if !gpu.trap_handler() {
        features.push(feature("trap-handler", false));
    }
    if gpu.tg_split() {
        features.push(feature("tgsplit", true));
    }
    features
}

fn feature(name: &str, is_on: bool) -> String {
    if is_on { format!("+{name}") } else { format!("-{name}") }
}
