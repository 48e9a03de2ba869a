//! What a runtime reads about each kernel: its arguments, and the resources that it needs.

use super::document::Node;
use super::{Kernel, Module};
use crate::schema::Generation;
use crate::subtarget::Subtarget;

/// A Rust value that is a node of the metadata. A nil node stands for an absent entry.
pub(super) trait Entry: Sized {
    fn to_node(&self) -> Node;
    fn from_node(node: &Node) -> Option<Self>;
}

impl Entry for u32 {
    fn to_node(&self) -> Node {
        Node::Integer(i64::from(*self))
    }

    fn from_node(node: &Node) -> Option<u32> {
        if let Node::Integer(value) = node { u32::try_from(*value).ok() } else { None }
    }
}

impl Entry for bool {
    fn to_node(&self) -> Node {
        Node::Bool(*self)
    }

    fn from_node(node: &Node) -> Option<bool> {
        if let Node::Bool(value) = node { Some(*value) } else { u32::from_node(node).map(|value| value != 0) }
    }
}

impl Entry for String {
    fn to_node(&self) -> Node {
        Node::Text(self.clone())
    }

    fn from_node(node: &Node) -> Option<String> {
        if let Node::Text(text) = node { Some(text.clone()) } else { None }
    }
}

impl<T: Entry> Entry for Option<T> {
    fn to_node(&self) -> Node {
        self.as_ref().map_or(Node::Nil, T::to_node)
    }

    fn from_node(node: &Node) -> Option<Option<T>> {
        T::from_node(node).map(Some)
    }
}

impl<T: Entry> Entry for Vec<T> {
    fn to_node(&self) -> Node {
        Node::List(self.iter().map(T::to_node).collect())
    }

    fn from_node(node: &Node) -> Option<Vec<T>> {
        if let Node::List(items) = node { items.iter().map(T::from_node).collect() } else { None }
    }
}

impl<const N: usize> Entry for [u32; N] {
    fn to_node(&self) -> Node {
        self.to_vec().to_node()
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
        pub enum $name { $($(#[$member_meta])* $member,)* }

        impl $name {
            /// The word in the metadata.
            pub fn name(self) -> &'static str {
                match self { $($name::$member => $word,)* }
            }

            pub fn from_name(name: &str) -> Option<$name> {
                match name {
                    $($word => Some($name::$member),)*
                    _ => None,
                }
            }
        }

        impl Entry for $name {
            fn to_node(&self) -> Node {
                Node::Text(self.name().into())
            }

            fn from_node(node: &Node) -> Option<$name> {
                $name::from_name(&String::from_node(node)?)
            }
        }
    };
}

/// Declares a struct that is a map of the metadata. A field's key is its name after a dot.
macro_rules! record {
    ($(#[$meta:meta])* $name:ident { $($(#[$field_meta:meta])* $field:ident: $type:ty,)* }) => {
        $(#[$meta])*
        #[derive(Clone, Debug, Default, PartialEq, Eq)]
        pub struct $name { $($(#[$field_meta])* pub $field: $type,)* }

        impl Entry for $name {
            fn to_node(&self) -> Node {
                Node::map([$((concat!(".", stringify!($field)), self.$field.to_node()),)*])
            }

            fn from_node(node: &Node) -> Option<$name> {
                let entry = |key| node.get(key);
                Some($name {
                    $($field: entry(concat!(".", stringify!($field))).map_or(Some(Default::default()), Entry::from_node)?,)*
                })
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
        name: Option<String>,
        type_name: Option<String>,
        offset: u32,
        size: u32,
        value_kind: ValueKind,
        address_space: Option<AddressSpace>,
        pointee_align: Option<u32>,
        access: Option<Access>,
        actual_access: Option<Access>,
        is_const: Option<bool>,
        is_restrict: Option<bool>,
        is_volatile: Option<bool>,
        is_pipe: Option<bool>,
    }
}

record! {
    /// A kernel's entry in `amdhsa.kernels`.
    KernelMetadata {
        args: Vec<Argument>,
        kernarg_segment_align: u32,
        max_flat_workgroup_size: u32,
        reqd_workgroup_size: Option<[u32; 3]>,
        workgroup_size_hint: Option<[u32; 3]>,
        uniform_work_group_size: Option<u32>,
        max_num_workgroups_x: Option<u32>,
        max_num_workgroups_y: Option<u32>,
        max_num_workgroups_z: Option<u32>,
        vec_type_hint: Option<String>,
        language: Option<String>,
        language_version: Option<[u32; 2]>,
        kind: Option<String>,
        sgpr_spill_count: u32,
        vgpr_spill_count: u32,
        /// The writer derives this field and all that follow it.
        name: String,
        /// The descriptor's symbol.
        symbol: String,
        kernarg_segment_size: u32,
        group_segment_fixed_size: u32,
        private_segment_fixed_size: u32,
        uses_dynamic_stack: bool,
        wavefront_size: u32,
        sgpr_count: u32,
        /// Derived only if it is zero: a descriptor may ask for more than the code uses, to limit occupancy.
        vgpr_count: u32,
        agpr_count: Option<u32>,
        workgroup_processor_mode: Option<u32>,
    }
}

pub(super) const KERNELS_KEY: &str = "amdhsa.kernels";
pub(super) const PRINTF_KEY: &str = "amdhsa.printf";

/// The metadata's version in code object versions 5 and 6.
const VERSION: [u32; 2] = [1, 2];

pub(super) fn document(module: &Module) -> Node {
    let kernels =
        module.kernels().map(|(_, symbol, kernel)| complete(&symbol.name, kernel, &module.subtarget).to_node());
    Node::map([
        (KERNELS_KEY, Node::List(kernels.collect())),
        (PRINTF_KEY, if module.printf.is_empty() { Node::Nil } else { module.printf.to_node() }),
        ("amdhsa.target", Node::Text(module.target())),
        ("amdhsa.version", VERSION.to_node()),
    ])
}

fn complete(name: &str, kernel: &Kernel, subtarget: &Subtarget) -> KernelMetadata {
    let descriptor = &kernel.descriptor;
    let is_rdna = subtarget.generation() == Generation::Rdna3;
    let stated = kernel.metadata.vgpr_count;
    let vgpr_count = if stated == 0 { descriptor.next_free_vgpr } else { stated };
    KernelMetadata {
        name: name.into(),
        symbol: format!("{name}.kd"),
        kernarg_segment_size: descriptor.kernarg_size,
        group_segment_fixed_size: descriptor.group_segment_fixed_size,
        private_segment_fixed_size: descriptor.private_segment_fixed_size,
        uses_dynamic_stack: descriptor.uses_dynamic_stack,
        wavefront_size: subtarget.with_wave32(descriptor.wavefront_size32).wave_size(),
        sgpr_count: descriptor.total_sgprs(subtarget.generation()),
        vgpr_count,
        agpr_count: subtarget.features().agprs.then(|| vgpr_count.saturating_sub(descriptor.accum_offset)),
        workgroup_processor_mode: is_rdna.then_some(u32::from(descriptor.workgroup_processor_mode)),
        ..kernel.metadata.clone()
    }
}
