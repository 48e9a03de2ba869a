//! A kernel's entry in the metadata note, as "Code Object V5 Metadata" of LLVM's `AMDGPUUsage` defines it.

use comber_amdgpu_mc::code_object::{Access, AddressSpace, Argument, KernelMetadata, ValueKind};
use comber_mir::{Initializer, Metadata, ModuleInfo, Param, ParamFlags, Signature};

use crate::abi::hidden;
use crate::info::gpu::space;
use crate::info::kernel::Kernel;

pub(super) fn describe(info: &ModuleInfo, signature: &Signature, kernel: &Kernel) -> KernelMetadata {
    let explicit = (0..kernel.arguments.len()).map(|index| explicit_argument(signature, kernel, index));
    let version = info.named_metadata("opencl.ocl.version").and_then(|versions| numbers(versions.first()?.items()));
    let max_workgroups = |dim: usize| {
        let count = signature.attributes.get("amdgpu-max-num-workgroups")?.split(',').nth(dim)?.trim().parse().ok()?;
        Some(count).filter(|count| (1..u32::MAX).contains(count))
    };
    KernelMetadata {
        args: explicit.chain(hidden_arguments(info, signature, kernel)).collect(),
        kernarg_segment_align: kernel.kernarg_align,
        max_flat_workgroup_size: *kernel.flat_workgroup_size.end(),
        reqd_workgroup_size: kernel.required_workgroup_size,
        workgroup_size_hint: signature.attached("work_group_size_hint").and_then(numbers),
        uniform_work_group_size: matches!(signature.attributes.get("uniform-work-group-size"), Some("true" | ""))
            .then_some(1),
        max_num_workgroups_x: max_workgroups(0),
        max_num_workgroups_y: max_workgroups(1),
        max_num_workgroups_z: max_workgroups(2),
        language: version.map(|_| "OpenCL C".to_owned()),
        language_version: version,
        kind: kind(signature),
        sgpr_spill_count: kernel.usage.spilled_sgprs,
        vgpr_spill_count: kernel.usage.spilled_vgprs,
        ..KernelMetadata::default()
    }
}

fn numbers<const N: usize>(items: &[Metadata]) -> Option<[u32; N]> {
    let numbers: Option<Vec<u32>> = items.iter().map(|item| item.int()?.try_into().ok()).collect();
    numbers?.try_into().ok()
}

/// The address space of an argument that is a pointer.
fn pointer_space(param: &Param) -> Option<u8> {
    let is_pointer = param.ty.is_pointer() && !param.ty.is_vector() && !param.flags.contains(ParamFlags::BY_REF);
    is_pointer.then(|| param.ty.space()).filter(|&space| space != space::BUFFER_FAT_POINTER)
}

fn explicit_argument(signature: &Signature, kernel: &Kernel, index: usize) -> Argument {
    let (param, place) = (&signature.params[index], kernel.arguments[index]);
    let said = |key: &str| signature.attached(key)?.get(index)?.string();
    let owned = |text: &str| (!text.is_empty()).then(|| text.to_owned());
    let qualifier = |word: &str| said("kernel_arg_type_qual")?.split(' ').any(|said| said == word).then_some(true);
    let space = pointer_space(param);
    let value_kind = match (said("kernel_arg_base_type").unwrap_or_default(), space) {
        _ if qualifier("pipe").is_some() => ValueKind::Pipe,
        ("sampler_t", _) => ValueKind::Sampler,
        ("queue_t", _) => ValueKind::Queue,
        (name, Some(_)) if IMAGE_SHAPES.iter().any(|shape| name.starts_with(shape)) => ValueKind::Image,
        (_, Some(space::LOCAL)) => ValueKind::DynamicSharedPointer,
        (_, Some(_)) => ValueKind::GlobalBuffer,
        (_, None) => ValueKind::ByValue,
    };
    let is_buffer = matches!(value_kind, ValueKind::GlobalBuffer | ValueKind::DynamicSharedPointer);
    Argument {
        name: owned(said("kernel_arg_name").unwrap_or(&param.name)),
        type_name: said("kernel_arg_type").and_then(owned),
        offset: place.offset,
        size: place.size,
        value_kind,
        address_space: space.filter(|_| is_buffer).and_then(address_space),
        pointee_align: (space == Some(space::LOCAL)).then(|| param.align.unwrap_or(1)),
        access: said("kernel_arg_access_qual").and_then(Access::from_name),
        actual_access: space.and_then(|_| actual_access(param.flags)),
        is_const: qualifier("const"),
        is_restrict: qualifier("restrict"),
        is_volatile: qualifier("volatile"),
        is_pipe: qualifier("pipe"),
    }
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
    match () {
        _ if !flags.contains(ParamFlags::NO_ALIAS) => None,
        _ if flags.contains(ParamFlags::READ_ONLY) => Some(Access::ReadOnly),
        _ => flags.contains(ParamFlags::WRITE_ONLY).then_some(Access::WriteOnly),
    }
}

/// A runtime sets up whatever is declared, and may refuse the launch if it cannot.
fn hidden_arguments(info: &ModuleInfo, signature: &Signature, kernel: &Kernel) -> Vec<Argument> {
    let Some(start) = kernel.hidden_arguments else { return Vec::new() };
    let mut arguments = Vec::new();
    for (index, hidden) in hidden::ARGUMENTS.iter().enumerate() {
        let may_be_read = kernel.unread_hidden_arguments >> index & 1 == 0;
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

/// Whether the runtime is to launch it when it loads the code object, or when it unloads it.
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
