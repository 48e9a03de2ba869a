//! The capabilities and extensions that a module declares.

use spirv::Capability::{self, *};

use super::Writer;
use crate::info::triple::Version;

/// An extension of SPIR-V.
#[derive(Clone, Copy)]
pub(super) struct Extension {
    name: &'static str,
    /// The version from which a module need not ask for it.
    core_since: Version,
}

const fn extension(name: &'static str, core_since: Version) -> Extension {
    Extension { name, core_since }
}

const STORAGE_16_BIT: Extension = extension("SPV_KHR_16bit_storage", Version::V1_3);
const STORAGE_8_BIT: Extension = extension("SPV_KHR_8bit_storage", Version::V1_5);
const FLOAT_CONTROLS: Extension = extension("SPV_KHR_float_controls", Version::V1_4);
const DESCRIPTOR_INDEXING: Extension = extension("SPV_EXT_descriptor_indexing", Version::V1_5);
pub(super) const STORAGE_BUFFERS: Extension = extension("SPV_KHR_storage_buffer_storage_class", Version::V1_3);
pub(super) const WEAK_LINKAGE: Extension = extension("SPV_KHR_linkonce_odr", Version::NEVER);
pub(super) const RECONVERGENCE: Extension = extension("SPV_KHR_maximal_reconvergence", Version::NEVER);

/// The extension that brings a capability to earlier versions.
fn extension_for(capability: Capability) -> Option<Extension> {
    match capability {
        StorageBuffer16BitAccess | StoragePushConstant16 => Some(STORAGE_16_BIT),
        StorageBuffer8BitAccess | StoragePushConstant8 => Some(STORAGE_8_BIT),
        DenormPreserve | DenormFlushToZero | SignedZeroInfNanPreserve => Some(FLOAT_CONTROLS),
        RoundingModeRTE | RoundingModeRTZ => Some(FLOAT_CONTROLS),
        ShaderNonUniform | RuntimeDescriptorArray => Some(DESCRIPTOR_INDEXING),
        StorageTexelBufferArrayDynamicIndexing | UniformTexelBufferArrayDynamicIndexing => Some(DESCRIPTOR_INDEXING),
        _ => None,
    }
}

/// The first version that can have a capability.
fn first_version(capability: Capability) -> Version {
    match capability {
        SubgroupDispatch => Version::V1_1,
        GroupNonUniform | GroupNonUniformVote | GroupNonUniformArithmetic | GroupNonUniformBallot => Version::V1_3,
        GroupNonUniformShuffle | GroupNonUniformShuffleRelative | GroupNonUniformClustered => Version::V1_3,
        _ => Version::V1_0,
    }
}

impl Writer<'_> {
    /// Asks for an extension, unless it is part of the module's version.
    pub(super) fn extend(&mut self, extension: Extension) {
        if self.cx.target.version < extension.core_since && !self.extensions.contains(&extension.name) {
            self.extensions.push(extension.name);
        }
    }

    /// Asks for a capability, or refuses it if the module cannot have it.
    pub(super) fn require(&mut self, capability: Capability) {
        if self.capabilities.contains(&capability) {
            return;
        }
        self.capabilities.push(capability);
        let target = self.cx.target;
        if target.is_shader && matches!(capability, Kernel | Addresses | Groups | GenericPointer | SubgroupDispatch) {
            self.refuse("in a shader, this instruction of kernels");
        }
        if !target.is_shader && matches!(capability, Shader | ShaderNonUniform) {
            self.refuse("in a kernel, this instruction of shaders");
        }
        if let Some(extension) = extension_for(capability) {
            self.extend(extension);
        }
        let since = first_version(capability);
        if target.version < since {
            self.refuse(format_args!("in SPIR-V {}, the capability `{capability:?}` of {since}", target.version));
        }
    }
}
