//! What a runtime reads about each kernel: its arguments, and the resources that it needs.

use rmp::encode::{self, ByteBuf};

use super::document::Node;
use super::{Kernel, Module};
use crate::family::Family;
use crate::subtarget::Subtarget;

/// A Rust value that is a node of the metadata.
pub(super) trait Entry {
    /// Appends it as MessagePack. Writing to memory cannot fail.
    fn write(&self, out: &mut ByteBuf);

    /// Whether a map has an entry for it.
    fn is_present(&self) -> bool {
        true
    }

    fn from_node(node: &Node) -> Option<Self>
    where
        Self: Sized;
}

/// A key of a map, and its value.
type Pair<'p> = (&'static str, &'p dyn Entry);

/// Writes the pairs that are present as a map, sorted by key as LLVM sorts them.
fn write_map(pairs: &mut [Pair], out: &mut ByteBuf) {
    let mut count = 0;
    for index in 0..pairs.len() {
        if pairs[index].1.is_present() {
            pairs[count] = pairs[index];
            count += 1;
        }
    }
    let present = &mut pairs[..count];
    present.sort_unstable_by_key(|&(key, _)| key);
    _ = encode::write_map_len(out, count as u32);
    for (key, value) in present {
        _ = encode::write_str(out, key);
        value.write(out);
    }
}

fn write_list<T: Entry>(items: &[T], out: &mut ByteBuf) {
    _ = encode::write_array_len(out, items.len() as u32);
    for item in items {
        item.write(out);
    }
}

impl Entry for u32 {
    fn write(&self, out: &mut ByteBuf) {
        _ = encode::write_uint(out, (*self).into());
    }

    fn from_node(node: &Node) -> Option<u32> {
        if let Node::Integer(value) = node { u32::try_from(*value).ok() } else { None }
    }
}

impl Entry for bool {
    fn write(&self, out: &mut ByteBuf) {
        _ = encode::write_bool(out, *self);
    }

    fn from_node(node: &Node) -> Option<bool> {
        if let Node::Bool(value) = node { Some(*value) } else { u32::from_node(node).map(|value| value != 0) }
    }
}

impl Entry for String {
    fn write(&self, out: &mut ByteBuf) {
        _ = encode::write_str(out, self);
    }

    fn from_node(node: &Node) -> Option<String> {
        if let Node::Text(text) = node { Some(text.clone()) } else { None }
    }
}

impl<T: Entry> Entry for Option<T> {
    fn write(&self, out: &mut ByteBuf) {
        match self {
            Some(value) => value.write(out),
            None => _ = encode::write_nil(out),
        }
    }

    fn is_present(&self) -> bool {
        self.is_some()
    }

    fn from_node(node: &Node) -> Option<Option<T>> {
        T::from_node(node).map(Some)
    }
}

impl<T: Entry> Entry for Vec<T> {
    fn write(&self, out: &mut ByteBuf) {
        write_list(self, out);
    }

    fn from_node(node: &Node) -> Option<Vec<T>> {
        if let Node::List(items) = node { items.iter().map(T::from_node).collect() } else { None }
    }
}

impl<const N: usize> Entry for [u32; N] {
    fn write(&self, out: &mut ByteBuf) {
        write_list(self, out);
    }

    fn from_node(node: &Node) -> Option<[u32; N]> {
        Vec::from_node(node)?.try_into().ok()
    }
}

/// Declares an enumeration whose members are words of the metadata.
macro_rules! words {
    ($(#[$meta:meta])* $name:ident { $($(#[$member_meta:meta])* $member:ident = $word:literal,)* }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
        pub enum $name { $(#[doc = concat!("The word `", $word, "`.")] $(#[$member_meta])* $member,)* }

        impl $name {
            /// The word in the metadata.
            pub fn name(self) -> &'static str {
                match self { $($name::$member => $word,)* }
            }

            /// The member that a word of the metadata stands for.
            pub fn from_name(name: &str) -> Option<$name> {
                match name {
                    $($word => Some($name::$member),)*
                    _ => None,
                }
            }
        }

        impl Entry for $name {
            fn write(&self, out: &mut ByteBuf) {
                _ = encode::write_str(out, self.name());
            }

            fn from_node(node: &Node) -> Option<$name> {
                $name::from_name(&String::from_node(node)?)
            }
        }
    };
}

/// The entry of a map, or the default if it is absent. `None` if its value is of the wrong kind.
fn entry_or_default<T: Entry + Default>(map: &Node, key: &str) -> Option<T> {
    match map.get(key) {
        Some(node) => T::from_node(node),
        None => Some(T::default()),
    }
}

/// Declares a struct that is a map of the metadata. A field's key is its name after a dot.
macro_rules! record {
    ($(#[$meta:meta])* $name:ident { $($(#[$field_meta:meta])* $field:ident: $type:ty,)* }) => {
        $(#[$meta])*
        #[derive(Clone, Debug, Default, PartialEq, Eq)]
        pub struct $name { $($(#[$field_meta])* pub $field: $type,)* }

        impl $name {
            fn pairs(&self) -> [Pair<'_>; [$(stringify!($field),)*].len()] {
                [$((concat!(".", stringify!($field)), &self.$field),)*]
            }
        }

        impl Entry for $name {
            fn write(&self, out: &mut ByteBuf) {
                write_map(&mut self.pairs(), out);
            }

            fn from_node(node: &Node) -> Option<$name> {
                Some($name { $($field: entry_or_default(node, concat!(".", stringify!($field)))?,)* })
            }
        }
    };
}

words! {
    /// What the runtime puts in an argument.
    ValueKind {
        #[default]
        ByValue = "by_value",
        GlobalBuffer = "global_buffer",
        DynamicSharedPointer = "dynamic_shared_pointer",
        Sampler = "sampler",
        Image = "image",
        Pipe = "pipe",
        Queue = "queue",
        HiddenBlockCountX = "hidden_block_count_x",
        HiddenBlockCountY = "hidden_block_count_y",
        HiddenBlockCountZ = "hidden_block_count_z",
        HiddenGroupSizeX = "hidden_group_size_x",
        HiddenGroupSizeY = "hidden_group_size_y",
        HiddenGroupSizeZ = "hidden_group_size_z",
        HiddenRemainderX = "hidden_remainder_x",
        HiddenRemainderY = "hidden_remainder_y",
        HiddenRemainderZ = "hidden_remainder_z",
        HiddenGlobalOffsetX = "hidden_global_offset_x",
        HiddenGlobalOffsetY = "hidden_global_offset_y",
        HiddenGlobalOffsetZ = "hidden_global_offset_z",
        HiddenGridDims = "hidden_grid_dims",
        HiddenNone = "hidden_none",
        HiddenPrintfBuffer = "hidden_printf_buffer",
        HiddenHostcallBuffer = "hidden_hostcall_buffer",
        HiddenMultigridSyncArg = "hidden_multigrid_sync_arg",
        HiddenHeapV1 = "hidden_heap_v1",
        HiddenDefaultQueue = "hidden_default_queue",
        HiddenCompletionAction = "hidden_completion_action",
        HiddenDynamicLdsSize = "hidden_dynamic_lds_size",
        HiddenPrivateBase = "hidden_private_base",
        HiddenSharedBase = "hidden_shared_base",
        HiddenQueuePtr = "hidden_queue_ptr",
    }
}

impl ValueKind {
    /// Whether the runtime supplies the argument, rather than the caller.
    pub fn is_hidden(self) -> bool {
        self.name().starts_with("hidden_")
    }
}

words! {
    /// Where a pointer argument points.
    AddressSpace {
        #[default]
        Generic = "generic",
        Global = "global",
        Region = "region",
        Local = "local",
        Constant = "constant",
        Private = "private",
    }
}

words! {
    /// How a kernel uses the memory behind an argument.
    Access {
        ReadOnly = "read_only",
        WriteOnly = "write_only",
        #[default]
        ReadWrite = "read_write",
    }
}

record! {
    /// One kernel argument, explicit or hidden.
    Argument {
        /// Its name in the source.
        name: Option<String>,
        /// Its type in the source.
        type_name: Option<String>,
        /// Where it starts among the arguments, in bytes.
        offset: u32,
        /// Its size in bytes.
        size: u32,
        /// What the runtime puts in it.
        value_kind: ValueKind,
        /// Where it points, if it is a pointer.
        address_space: Option<AddressSpace>,
        /// The alignment of the LDS that it points to, if the launch allocates that.
        pointee_align: Option<u32>,
        /// The access qualifier of an image or a pipe.
        access: Option<Access>,
        /// What the kernel really does with the memory behind it.
        actual_access: Option<Access>,
        /// Whether the source declares it `const`.
        is_const: Option<bool>,
        /// Whether the source declares it `restrict`.
        is_restrict: Option<bool>,
        /// Whether the source declares it `volatile`.
        is_volatile: Option<bool>,
        /// Whether it is an OpenCL pipe.
        is_pipe: Option<bool>,
    }
}

record! {
    /// A kernel's entry in `amdhsa.kernels`.
    KernelMetadata {
        /// The arguments, in order.
        args: Vec<Argument>,
        /// The alignment of the arguments as a whole, in bytes.
        kernarg_segment_align: u32,
        /// The most work-items that a work-group may have.
        max_flat_workgroup_size: u32,
        /// The only size that a work-group may have.
        reqd_workgroup_size: Option<[u32; 3]>,
        /// The size that a work-group is likely to have.
        workgroup_size_hint: Option<[u32; 3]>,
        /// 1 if the grid must be a whole number of work-groups.
        uniform_work_group_size: Option<u32>,
        /// The most work-groups in the first dimension.
        max_num_workgroups_x: Option<u32>,
        /// The most work-groups in the second dimension.
        max_num_workgroups_y: Option<u32>,
        /// The most work-groups in the third dimension.
        max_num_workgroups_z: Option<u32>,
        /// OpenCL's attribute of this name.
        vec_type_hint: Option<String>,
        /// The source language.
        language: Option<String>,
        /// The major and minor version of that language.
        language_version: Option<[u32; 2]>,
        /// `init` or `fini` for a kernel that the runtime launches by itself.
        kind: Option<String>,
        /// How many SGPRs the compiler spilled.
        sgpr_spill_count: u32,
        /// How many VGPRs the compiler spilled.
        vgpr_spill_count: u32,
        /// The kernel's name. The writer takes it from the symbol.
        name: String,
        /// The descriptor's symbol. The writer derives it from the name.
        symbol: String,
        /// The size of the arguments in bytes. The writer derives it from the descriptor.
        kernarg_segment_size: u32,
        /// The bytes of LDS. The writer derives it from the descriptor.
        group_segment_fixed_size: u32,
        /// The bytes of scratch for each lane. The writer derives it from the descriptor.
        private_segment_fixed_size: u32,
        /// Whether the stack may outgrow that. The writer derives it from the descriptor.
        uses_dynamic_stack: bool,
        /// The lanes of a wave. The writer derives it from the descriptor.
        wavefront_size: u32,
        /// All SGPRs that a wave takes. The writer derives it from the descriptor.
        sgpr_count: u32,
        /// All vector registers. Derived only if it is zero: a descriptor may ask for more, to limit occupancy.
        vgpr_count: u32,
        /// How many of those are AGPRs. The writer derives it from the descriptor.
        agpr_count: Option<u32>,
        /// 1 if a work-group spreads over two compute units. The writer derives it from the descriptor.
        workgroup_processor_mode: Option<u32>,
    }
}

pub(super) const KERNELS_KEY: &str = "amdhsa.kernels";
pub(super) const PRINTF_KEY: &str = "amdhsa.printf";

/// The metadata's version in code object versions 5 and 6.
const VERSION: [u32; 2] = [1, 2];

/// About how many bytes a kernel's entry has without its arguments, and how many each of those adds.
const KERNEL_BYTES: usize = 1024;
const ARGUMENT_BYTES: usize = 128;

/// The module's metadata, as MessagePack.
pub(super) fn document(module: &Module) -> Vec<u8> {
    let sizes = module.kernels().map(|(.., kernel)| KERNEL_BYTES + ARGUMENT_BYTES * kernel.metadata.args.len());
    let mut bytes = ByteBuf::with_capacity(sizes.sum());
    let out = &mut bytes;
    let has_printf = !module.printf.is_empty();
    // The keys are in sorted order.
    _ = encode::write_map_len(out, if has_printf { 4 } else { 3 });
    _ = encode::write_str(out, KERNELS_KEY);
    _ = encode::write_array_len(out, module.kernels().count() as u32);
    for (_, symbol, kernel) in module.kernels() {
        write_kernel(&symbol.name, kernel, &module.subtarget, out);
    }
    if has_printf {
        _ = encode::write_str(out, PRINTF_KEY);
        module.printf.write(out);
    }
    _ = encode::write_str(out, "amdhsa.target");
    module.target().write(out);
    _ = encode::write_str(out, "amdhsa.version");
    VERSION.write(out);
    bytes.into_vec()
}

/// Writes a kernel's entry, with what its name and its descriptor settle in place of what it states.
fn write_kernel(name: &String, kernel: &Kernel, subtarget: &Subtarget, out: &mut ByteBuf) {
    let descriptor = &kernel.descriptor;
    let optional = &Family::of(subtarget.generation()).descriptor;
    let stated = kernel.metadata.vgpr_count;
    let vgpr_count = if stated == 0 { descriptor.next_free_vgpr } else { stated };
    let agpr_count =
        if optional.accum_offset { Some(vgpr_count.saturating_sub(descriptor.accum_offset)) } else { None };
    let spans_units = u32::from(descriptor.workgroup_processor_mode);
    let workgroup_processor_mode = if optional.workgroup_processor_mode { Some(spans_units) } else { None };
    let derived: [Pair; _] = [
        (".name", name),
        (".symbol", &descriptor_name(name)),
        (".kernarg_segment_size", &descriptor.kernarg_size),
        (".group_segment_fixed_size", &descriptor.group_segment_fixed_size),
        (".private_segment_fixed_size", &descriptor.private_segment_fixed_size),
        (".uses_dynamic_stack", &descriptor.uses_dynamic_stack),
        (".wavefront_size", &subtarget.with_wave32(descriptor.wavefront_size32).wave_size()),
        (".sgpr_count", &descriptor.total_sgprs(subtarget.generation())),
        (".vgpr_count", &vgpr_count),
        (".agpr_count", &agpr_count),
        (".workgroup_processor_mode", &workgroup_processor_mode),
    ];
    let mut pairs = kernel.metadata.pairs();
    for (key, value) in derived {
        let pair = pairs.iter_mut().rfind(|(own, _)| *own == key).expect("the record has each derived key");
        pair.1 = value;
    }
    write_map(&mut pairs, out);
}

/// The name of the symbol of a kernel's descriptor.
pub(super) fn descriptor_name(kernel: &str) -> String {
    [kernel, ".kd"].concat()
}
