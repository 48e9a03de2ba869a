//! The functions and variables that SPIR-V treats in a way of their own.

use comber_mir::{CallingConv, Global, GlobalId, Initializer, ModuleInfo, Signature, Visibility};

use super::space;
use super::triple::Target;

/// The attribute that makes a function the entry point of a shader.
pub(crate) const STAGE: &str = "hlsl.shader";
/// The attribute that gives the size of a shader's work-group.
pub(crate) const GROUP_SIZE: &str = "hlsl.numthreads";
/// The attribute that asks for a number of lanes in a wave.
pub(crate) const WAVE_SIZE: &str = "hlsl.wavesize";
/// The attribute that asks for lanes to meet again as early as they can.
pub(crate) const MAXIMAL_RECONVERGENCE: &str = "enable-maximal-reconvergence";

/// SPIR-V's limit on the parameters of a function.
pub(crate) const MAX_PARAMETERS: usize = 255;

/// The id of every global of a module.
pub(crate) fn global_ids(info: &ModuleInfo) -> impl Iterator<Item = GlobalId> + use<> {
    (0..info.globals.len() as u32).map(GlobalId)
}

/// Whether a function is a kernel, or the entry point of a shader.
pub(crate) fn is_entry_point(target: Target, signature: &Signature) -> bool {
    let is_shader_entry = target.is_shader && signature.attributes.get(STAGE).is_some();
    signature.conv == CallingConv::Kernel || is_shader_entry
}

/// Whether a global is a function with this attribute.
pub(crate) fn has_attribute(global: &Global, key: &str) -> bool {
    global.signature().is_some_and(|signature| signature.attributes.get(key).is_some())
}

/// Whether a global is a constant in address space 0, which a kernel module has only inside functions.
pub(crate) fn is_private_constant(global: &Global) -> bool {
    global.variable().is_some_and(|variable| variable.space == space::FUNCTION && variable.is_constant)
}

/// Whether a global is work-group memory that has a first value.
///
/// clang gives zeros to every `groupshared` variable, though HLSL leaves them undefined. Those are the hidden ones.
pub(crate) fn has_shared_value(target: Target, global: &Global) -> bool {
    let Some(variable) = global.variable() else { return false };
    if variable.space != space::WORKGROUP {
        return false;
    }
    match variable.initializer {
        Initializer::External | Initializer::Undef => false,
        Initializer::Zero => !target.is_shader || global.visibility != Visibility::Hidden,
        Initializer::Data { .. } => true,
    }
}
