//! What the reader asks of the target.

use comber_amdgpu_mc::Opcode;
use comber_mir::target::Dialect;
use comber_mir::{CallingConv, DataLayout, Intrinsic, MemFlags, Scope, Type};

use super::{Builtin, names, opcode_intrinsic, opcode_with_id};
use crate::info::calling_conv::Convention;
use crate::info::gpu::space;

/// The bits of a pointer and of an offset from it, for each address space.
pub(crate) const LAYOUT: DataLayout = DataLayout {
    pointers: &[
        (64, 64),  // flat
        (64, 64),  // global
        (32, 32),  // region
        (32, 32),  // local
        (64, 64),  // constant
        (32, 32),  // private
        (32, 32),  // 32-bit constant
        (160, 32), // buffer fat pointer
        (128, 48), // buffer resource
        (192, 32), // strided buffer pointer
    ],
    stack_space: space::PRIVATE,
};

/// The `amdgcn` dialect of LLVM IR.
pub(crate) struct Amdgcn;

impl Dialect for Amdgcn {
    fn data_layout(&self) -> DataLayout {
        LAYOUT
    }

    fn wants_lifetimes(&self) -> bool {
        true
    }

    fn narrow_nulls(&self) -> &'static [(u8, i64)] {
        &[(space::LOCAL, -1), (space::PRIVATE, -1), (space::CONSTANT_32BIT, 0)]
    }

    fn intrinsic(&self, name: &str, results: &[Type], args: &[Type]) -> Option<Intrinsic> {
        names::resolve(name, results, args).map(Builtin::intrinsic)
    }

    fn has_intrinsic(&self, name: &str) -> bool {
        names::is_known(name)
    }

    fn intrinsic_name(&self, intrinsic: Intrinsic) -> &'static str {
        match Builtin::with_id(intrinsic.id) {
            Some(builtin) => names::mir_name(builtin),
            None => opcode_with_id(intrinsic.id).expect("an id is a row's or an opcode's").name(),
        }
    }

    fn intrinsic_named(&self, name: &str) -> Option<Intrinsic> {
        match Builtin::ALL.iter().find(|&&builtin| names::mir_name(builtin) == name) {
            Some(builtin) => Some(builtin.intrinsic()),
            None => Opcode::from_name(name).map(opcode_intrinsic),
        }
    }

    fn mem_flag_named(&self, word: &str) -> MemFlags {
        if word == "amdgpu-noclobber" { MemFlags::NO_CLOBBER } else { MemFlags::empty() }
    }

    fn calling_conv(&self, keyword: &str) -> Option<CallingConv> {
        match keyword {
            "amdgpu_kernel" | "spir_kernel" => Some(CallingConv::Kernel),
            _ => Convention::from_name(keyword).map(Convention::calling_conv),
        }
    }

    fn sync_scope(&self, name: &str) -> Option<(Scope, bool)> {
        let scope = match name.trim_end_matches("one-as").trim_end_matches('-') {
            "" => Scope::System,
            "agent" | "cluster" => Scope::Device,
            "workgroup" => Scope::Workgroup,
            "wavefront" => Scope::Subgroup,
            "singlethread" => Scope::Thread,
            _ => return None,
        };
        Some((scope, name.ends_with("one-as")))
    }

    fn refuses_attribute(&self, key: &str) -> bool {
        // The first is a parameter that the runtime fills, and the second names a kernel for `enqueue_kernel`.
        matches!(key, "amdgpu-hidden-argument" | "runtime-handle")
    }

    fn access_flag(&self, metadata: &str) -> MemFlags {
        match metadata {
            "amdgpu.last.use" => MemFlags::LAST_USE,
            "amdgpu.noclobber" => MemFlags::NO_CLOBBER,
            "amdgpu.no.fine.grained.memory" => MemFlags::NO_FINE_GRAINED,
            "amdgpu.no.remote.memory" => MemFlags::NO_REMOTE,
            "amdgpu.ignore.denormal.mode" => MemFlags::IGNORE_DENORMAL_MODE,
            _ => MemFlags::empty(),
        }
    }

    fn fence_space(&self, prefix: &str, suffix: &str) -> Option<u8> {
        match (prefix, suffix) {
            ("amdgpu-synchronize-as" | "amdgpu-as", "local") => Some(space::LOCAL),
            ("amdgpu-synchronize-as" | "amdgpu-as", "global") => Some(space::GLOBAL),
            _ => None,
        }
    }
}
