//! A kernel's entry in the metadata note, as "Code Object V5 Metadata" of LLVM's `AMDGPUUsage` defines it.

use comber_amdgpu_mc::code_object::{Access, AddressSpace, Argument, KernelMetadata, ValueKind};
use comber_mir::{Initializer, Metadata, ModuleInfo, Param, ParamFlags, Signature};

use crate::abi::hidden;
use crate::info::gpu::space;
use crate::info::kernel::Kernel;

pub(super) fn describe(info: &ModuleInfo, signature: &Signature, kernel: &Kernel) -> KernelMetadata {
    let lists = ArgumentLists::of(signature);
    let most_hidden = if kernel.hidden_arguments.is_some() { hidden::ARGUMENTS.len() } else { 0 };
    let mut args = Vec::with_capacity(kernel.arguments.len() + most_hidden);
    args.extend((0..kernel.arguments.len()).map(|index| explicit_argument(signature, &lists, kernel, index)));
    add_hidden_arguments(info, signature, kernel, &mut args);
    let version = info.named_metadata("opencl.ocl.version").and_then(|versions| numbers(versions.first()?.items()));
    let has_uniform_groups = matches!(signature.attributes.get("uniform-work-group-size"), Some("true" | ""));
    KernelMetadata {
        args,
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
    let items: &[Metadata; N] = items.try_into().ok()?;
    let mut numbers = [0; N];
    for (number, item) in numbers.iter_mut().zip(items) {
        *number = item.int()?.try_into().ok()?;
    }
    Some(numbers)
}

/// The address space of an argument that is a pointer.
fn pointer_space(param: &Param) -> Option<u8> {
    let is_pointer = param.ty.is_pointer() && !param.ty.is_vector() && !param.flags.contains(ParamFlags::BY_REF);
    if is_pointer && param.ty.space() != space::BUFFER_FAT_POINTER { Some(param.ty.space()) } else { None }
}

/// OpenCL's lists of metadata, each of which has an item for each argument. Other languages have none.
struct ArgumentLists<'s> {
    names: &'s [Metadata],
    types: &'s [Metadata],
    base_types: &'s [Metadata],
    qualifiers: &'s [Metadata],
    accesses: &'s [Metadata],
}

impl<'s> ArgumentLists<'s> {
    fn of(signature: &'s Signature) -> Self {
        let list = |key: &str| signature.attached(key).unwrap_or_default();
        ArgumentLists {
            names: list("kernel_arg_name"),
            types: list("kernel_arg_type"),
            base_types: list("kernel_arg_base_type"),
            qualifiers: list("kernel_arg_type_qual"),
            accesses: list("kernel_arg_access_qual"),
        }
    }
}

/// What those lists say about one argument.
struct Described<'s> {
    lists: &'s ArgumentLists<'s>,
    index: usize,
}

impl<'s> Described<'s> {
    fn get(&self, list: &'s [Metadata]) -> Option<&'s str> {
        list.get(self.index)?.string()
    }

    fn has_qualifier(&self, qualifier: &str) -> bool {
        let all = self.get(self.lists.qualifiers).unwrap_or_default();
        all.len() >= qualifier.len() && all.split(' ').any(|word| word == qualifier)
    }

    /// The note leaves out a qualifier that an argument does not have.
    fn qualifier_entry(&self, qualifier: &str) -> Option<bool> {
        if self.has_qualifier(qualifier) { Some(true) } else { None }
    }

    fn value_kind(&self, pointer_space: Option<u8>) -> ValueKind {
        if self.has_qualifier("pipe") {
            return ValueKind::Pipe;
        }
        match (self.get(self.lists.base_types).unwrap_or_default(), pointer_space) {
            ("sampler_t", _) => ValueKind::Sampler,
            ("queue_t", _) => ValueKind::Queue,
            (name, Some(_)) if IMAGE_SHAPES.iter().any(|shape| name.starts_with(shape)) => ValueKind::Image,
            (_, Some(space::LOCAL)) => ValueKind::DynamicSharedPointer,
            (_, Some(_)) => ValueKind::GlobalBuffer,
            (_, None) => ValueKind::ByValue,
        }
    }
}

fn explicit_argument(signature: &Signature, lists: &ArgumentLists, kernel: &Kernel, index: usize) -> Argument {
    let param = &signature.params[index];
    let described = Described { lists, index };
    let space = pointer_space(param);
    let value_kind = described.value_kind(space);
    let is_buffer = matches!(value_kind, ValueKind::GlobalBuffer | ValueKind::DynamicSharedPointer);
    Argument {
        name: non_empty(described.get(lists.names).unwrap_or(&param.name)),
        type_name: described.get(lists.types).and_then(non_empty),
        offset: kernel.arguments[index].offset,
        size: kernel.arguments[index].size,
        value_kind,
        address_space: if is_buffer { space.and_then(address_space) } else { None },
        pointee_align: if space == Some(space::LOCAL) { Some(param.align.unwrap_or(1)) } else { None },
        access: described.get(lists.accesses).and_then(Access::from_name),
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
fn add_hidden_arguments(info: &ModuleInfo, signature: &Signature, kernel: &Kernel, arguments: &mut Vec<Argument>) {
    let Some(start) = kernel.hidden_arguments else { return };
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
