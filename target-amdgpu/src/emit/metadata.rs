//! A kernel's entry in the metadata note, as "Code Object V5 Metadata" of LLVM's `AMDGPUUsage` defines it.

use comber_amdgpu_mc::code_object::{Access, AddressSpace, Argument, KernelMetadata, ValueKind};
use comber_mir::{Initializer, Metadata, ModuleInfo, Param, ParamFlags, Signature};

use crate::abi::hidden;
use crate::info::gpu::space;
use crate::info::kernel::Kernel;

pub(super) fn describe(info: &ModuleInfo, signature: &Signature, kernel: &Kernel) -> KernelMetadata {
    let explicit = (0..kernel.arguments.len()).map(|index| explicit_argument(signature, kernel, index));
    let version = info.named_metadata("opencl.ocl.version").and_then(|versions| numbers(versions.first()?.items()));
    let has_uniform_groups = matches!(signature.attributes.get("uniform-work-group-size"), Some("true" | ""));
    KernelMetadata {
        args: explicit.chain(hidden_arguments(info, signature, kernel)).collect(),
        kernarg_segment_align: kernel.kernarg_align,
        max_flat_workgroup_size: *kernel.flat_workgroup_size.end(),
        reqd_workgroup_size: kernel.required_workgroup_size,
        workgroup_size_hint: signature.attached("work_group_size_hint").and_then(numbers),
        uniform_work_group_size: if has_uniform_groups { Some(1) } else { None },
        max_num_workgroups_x: max_workgroups(signature, 0),
        max_num_workgroups_y: max_workgroups(signature, 1),
        max_num_workgroups_z: max_workgroups(signature, 2),
        language: if version.is_some() { Some("OpenCL C".to_owned()) } else { None },
        language_version: version,
        kind: kind(signature),
        sgpr_spill_count: kernel.usage.spilled_sgprs,
        vgpr_spill_count: kernel.usage.spilled_vgprs,
        ..KernelMetadata::default()
    }
}

/// The most work-groups in one dimension, if the kernel sets a limit.
fn max_workgroups(signature: &Signature, dimension: usize) -> Option<u32> {
    let counts = signature.attributes.get("amdgpu-max-num-workgroups")?;
    let count = counts.split(',').nth(dimension)?.trim().parse().ok()?;
    if count == 0 || count == u32::MAX { None } else { Some(count) }
}

fn numbers<const N: usize>(items: &[Metadata]) -> Option<[u32; N]> {
    let numbers: Option<Vec<u32>> = items.iter().map(|item| item.int()?.try_into().ok()).collect();
    numbers?.try_into().ok()
}

/// The address space of an argument that is a pointer.
fn pointer_space(param: &Param) -> Option<u8> {
    let is_pointer = param.ty.is_pointer() && !param.ty.is_vector() && !param.flags.contains(ParamFlags::BY_REF);
    if is_pointer && param.ty.space() != space::BUFFER_FAT_POINTER { Some(param.ty.space()) } else { None }
}

/// What OpenCL's metadata says about one argument.
struct Described<'s> {
    signature: &'s Signature,
    index: usize,
}

impl Described<'_> {
    fn get(&self, key: &str) -> Option<&str> {
        self.signature.attached(key)?.get(self.index)?.string()
    }

    fn has_qualifier(&self, qualifier: &str) -> bool {
        self.get("kernel_arg_type_qual").is_some_and(|all| all.split(' ').any(|word| word == qualifier))
    }

    /// The note leaves out a qualifier that an argument does not have.
    fn qualifier_entry(&self, qualifier: &str) -> Option<bool> {
        if self.has_qualifier(qualifier) { Some(true) } else { None }
    }

    fn value_kind(&self, pointer_space: Option<u8>) -> ValueKind {
        if self.has_qualifier("pipe") {
            return ValueKind::Pipe;
        }
        match (self.get("kernel_arg_base_type").unwrap_or_default(), pointer_space) {
            ("sampler_t", _) => ValueKind::Sampler,
            ("queue_t", _) => ValueKind::Queue,
            (name, Some(_)) if IMAGE_SHAPES.iter().any(|shape| name.starts_with(shape)) => ValueKind::Image,
            (_, Some(space::LOCAL)) => ValueKind::DynamicSharedPointer,
            (_, Some(_)) => ValueKind::GlobalBuffer,
            (_, None) => ValueKind::ByValue,
        }
    }
}

fn explicit_argument(signature: &Signature, kernel: &Kernel, index: usize) -> Argument {
    let param = &signature.params[index];
    let described = Described { signature, index };
    let space = pointer_space(param);
    let value_kind = described.value_kind(space);
    let is_buffer = matches!(value_kind, ValueKind::GlobalBuffer | ValueKind::DynamicSharedPointer);
    Argument {
        name: non_empty(described.get("kernel_arg_name").unwrap_or(&param.name)),
        type_name: described.get("kernel_arg_type").and_then(non_empty),
        offset: kernel.arguments[index].offset,
        size: kernel.arguments[index].size,
        value_kind,
        address_space: if is_buffer { space.and_then(address_space) } else { None },
        pointee_align: if space == Some(space::LOCAL) { Some(param.align.unwrap_or(1)) } else { None },
        access: described.get("kernel_arg_access_qual").and_then(Access::from_name),
        actual_access: if space.is_some() { actual_access(param.flags) } else { None },
        is_const: described.qualifier_entry("const"),
        is_restrict: described.qualifier_entry("restrict"),
        is_volatile: described.qualifier_entry("volatile"),
        is_pipe: described.qualifier_entry("pipe"),
    }
}

fn non_empty(text: &str) -> Option<String> {
    if text.is_empty() { None } else { Some(text.to_owned()) }
}

/// How the names of OpenCL's image types start.
const IMAGE_SHAPES: [&str; 3] = ["image1d_", "image2d_", "image3d_"];

fn address_space(space: u8) -> Option<AddressSpace> {
    match space {
        space::FLAT => Some(AddressSpace::Generic),
        space::GLOBAL => Some(AddressSpace::Global),
        space::LOCAL => Some(AddressSpace::Local),
        space::CONSTANT => Some(AddressSpace::Constant),
        space::PRIVATE => Some(AddressSpace::Private),
        _ => None,
    }
}

/// Without `noalias`, the kernel might reach the same memory through another pointer.
fn actual_access(flags: ParamFlags) -> Option<Access> {
    if flags.contains(ParamFlags::NO_ALIAS | ParamFlags::READ_ONLY) {
        Some(Access::ReadOnly)
    } else if flags.contains(ParamFlags::NO_ALIAS | ParamFlags::WRITE_ONLY) {
        Some(Access::WriteOnly)
    } else {
        None
    }
}

/// A runtime sets up whatever is declared, and may refuse the launch if it cannot.
fn hidden_arguments(info: &ModuleInfo, signature: &Signature, kernel: &Kernel) -> Vec<Argument> {
    let Some(start) = kernel.hidden_arguments else { return Vec::new() };
    let mut arguments = Vec::new();
    for (index, hidden) in hidden::ARGUMENTS.iter().enumerate() {
        let may_be_read = kernel.unread_hidden_arguments & (1 << index) == 0;
        let is_wanted = match hidden.kind {
            ValueKind::HiddenPrintfBuffer => info.named_metadata("llvm.printf.fmts").is_some(),
            ValueKind::HiddenDynamicLdsSize => may_use_dynamic_lds(info, signature),
            _ => hidden.opt_out.is_none_or(|attribute| signature.attributes.get(attribute).is_none()),
        };
        let offset = start + hidden.offset;
        if may_be_read && is_wanted && offset + hidden.size <= kernel.kernarg_size {
            arguments.push(Argument { offset, size: hidden.size, value_kind: hidden.kind, ..Argument::default() });
        }
    }
    arguments
}

/// Whether the runtime is to launch the kernel when it loads the code object, or when it unloads it.
fn kind(signature: &Signature) -> Option<String> {
    let kinds = [("device-init", "init"), ("device-fini", "fini")];
    let (_, kind) = kinds.into_iter().find(|(attribute, _)| signature.attributes.get(attribute).is_some())?;
    Some(kind.to_owned())
}

fn may_use_dynamic_lds(info: &ModuleInfo, signature: &Signature) -> bool {
    let mut variables = info.globals.iter().filter_map(|global| global.variable());
    signature.params.iter().any(|param| pointer_space(param) == Some(space::LOCAL))
        || variables.any(|variable| variable.space == space::LOCAL && variable.initializer == Initializer::External)
}
