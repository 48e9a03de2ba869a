//! The barriers and fences of OpenCL and of HLSL.

use comber_mir::{G, Operand, Ordering, Scope, VReg};
use spirv::{MemorySemantics, Op};

use super::{Lowered, Lowering};
use crate::info::instructions::BuildSpirv;
use crate::info::memory_model::{ordering_semantics, scope_id};

// The bits of OpenCL C's `cl_mem_fence_flags`.
const LOCAL_FENCE: u128 = 1;
const GLOBAL_FENCE: u128 = 2;
const IMAGE_FENCE: u128 = 4;

/// The memory that each flag of a fence orders.
const FENCED_MEMORIES: [(u128, MemorySemantics); 3] = [
    (LOCAL_FENCE, MemorySemantics::WORKGROUP_MEMORY),
    (GLOBAL_FENCE, MemorySemantics::CROSS_WORKGROUP_MEMORY),
    (IMAGE_FENCE, MemorySemantics::IMAGE_MEMORY),
];

impl Lowering<'_, '_, '_> {
    fn scope_operand(&mut self, scope: spirv::Scope) -> Operand {
        self.b.word(scope as u32).into()
    }

    /// The semantics for a call's flags. No flags mean the work-group's memory, and unknown flags mean every memory.
    fn fence_semantics(&mut self, flags: Option<&VReg>, ordering: Ordering) -> Operand {
        let flags = match flags {
            Some(&flags) => self.b.bits_of(flags).unwrap_or(u128::MAX),
            None => LOCAL_FENCE,
        };
        let mut semantics = ordering_semantics(self.cx.target, ordering);
        for (flag, memory) in FENCED_MEMORIES {
            if flags & flag != 0 {
                semantics |= memory;
            }
        }
        self.b.word(semantics.bits()).into()
    }

    /// Lowers a barrier for the members of `group`. Its arguments are the flags and the scope, as far as it has them.
    pub(super) fn barrier(&mut self, group: spirv::Scope, args: &[VReg]) -> Option<Lowered> {
        if self.cx.target.is_shader && !args.is_empty() {
            return None;
        }
        let usual = if group == spirv::Scope::Subgroup { Scope::Subgroup } else { Scope::Workgroup };
        let scope = scope_id(self.cx.target, self.scope(args.get(1), usual));
        let group = self.scope_operand(group);
        let scope = self.scope_operand(scope);
        let semantics = self.fence_semantics(args.first(), Ordering::SeqCst);
        self.b.spirv_statement(Op::ControlBarrier, &[group, scope, semantics]);
        Some(Lowered::Statement)
    }

    /// Orders `memories` at `scope`, and waits for the members of `group` if there is one.
    pub(super) fn shader_barrier(
        &mut self,
        group: Option<spirv::Scope>,
        scope: spirv::Scope,
        memories: MemorySemantics,
    ) -> Lowered {
        let scope = self.scope_operand(scope);
        let semantics = self.b.word((MemorySemantics::ACQUIRE_RELEASE | memories).bits()).into();
        if let Some(group) = group {
            let group = self.scope_operand(group);
            self.b.spirv_statement(Op::ControlBarrier, &[group, scope, semantics]);
        } else {
            self.b.spirv_statement(Op::MemoryBarrier, &[scope, semantics]);
        }
        Lowered::Statement
    }

    /// Lowers a fence. Its arguments are the flags, the order and the scope, as far as it has them.
    pub(super) fn fence(&mut self, args: &[VReg]) -> Option<Lowered> {
        if self.cx.target.is_shader {
            return None;
        }
        let ordering = self.ordering(args.get(1));
        let scope = scope_id(self.cx.target, self.scope(args.get(2), Scope::Workgroup));
        let scope = self.scope_operand(scope);
        let semantics = self.fence_semantics(args.first(), ordering);
        self.b.spirv_statement(Op::MemoryBarrier, &[scope, semantics]);
        Some(Lowered::Statement)
    }

    /// Lowers `get_fence`. A mask of semantics has the bits of local and global memory in the order of OpenCL's flags.
    pub(super) fn fence_of_pointer(&mut self, pointer: VReg) -> VReg {
        let semantics = self.b.spirv_value(Op::GenericPtrMemSemantics, self.ty, &[pointer.into()]);
        let first_bit = MemorySemantics::WORKGROUP_MEMORY.bits().trailing_zeros();
        self.b.binary_imm(G::LShr, semantics, first_bit.into())
    }
}
