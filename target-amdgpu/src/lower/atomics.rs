//! Which atomic operations have an instruction, and when it may be used.

use comber_amdgpu_mc::{Opcode, Variant, op};
use comber_mir::AtomicOp::*;
use comber_mir::{AtomicOp, MemFlags, MemOperand, Scope, Type};

use self::Atomic::{CmpSwap, Update};
use crate::info::gpu::{Gpu, space};
use crate::info::kernel::FloatMode;
use crate::intrinsics::AccessOpcodes;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Atomic {
    CmpSwap,
    Update(AtomicOp),
}

struct Row {
    atomic: Atomic,
    ty: Type,
    lds: AccessOpcodes,
    memory: Option<MemoryOpcodes>,
}

/// The forms that return the old value. Each has a variant that does not.
struct MemoryOpcodes {
    global: Opcode,
    flat: Opcode,
    buffer: Opcode,
}

const fn row(atomic: Atomic, ty: Type, lds_returning: Opcode, lds: Opcode, memory: Option<MemoryOpcodes>) -> Row {
    Row { atomic, ty, lds: AccessOpcodes { if_result_used: lds_returning, if_result_unused: lds }, memory }
}

const fn memory(global: Opcode, flat: Opcode, buffer: Opcode) -> Option<MemoryOpcodes> {
    Some(MemoryOpcodes { global, flat, buffer })
}

const I32: Type = Type::I32;
const I64: Type = Type::I64;
const F32: Type = Type::F32;
const F64: Type = Type::F64;
const HALF_PAIR: Type = Type::F16.vector(2);
const BFLOAT_PAIR: Type = Type::BF16.vector(2);

/// Where an operation has several rows, the first whose instruction the processor has is taken.
#[rustfmt::skip]
static ROWS: &[Row] = &[
    row(CmpSwap, I32, op::DS_CMPSTORE_RTN_B32_gfx9, op::DS_CMPSTORE_B32_gfx9,
        memory(op::GLOBAL_ATOMIC_CMPSWAP_RTN, op::FLAT_ATOMIC_CMPSWAP_RTN, op::BUFFER_ATOMIC_CMPSWAP_OFFSET_RTN)),
    row(CmpSwap, I64, op::DS_CMPSTORE_RTN_B64_gfx9, op::DS_CMPSTORE_B64_gfx9,
        memory(op::GLOBAL_ATOMIC_CMPSWAP_X2_RTN, op::FLAT_ATOMIC_CMPSWAP_X2_RTN,
            op::BUFFER_ATOMIC_CMPSWAP_X2_OFFSET_RTN)),
    row(CmpSwap, I32, op::DS_CMPST_RTN_B32_gfx9, op::DS_CMPST_B32_gfx9, None),
    row(CmpSwap, I64, op::DS_CMPST_RTN_B64_gfx9, op::DS_CMPST_B64_gfx9, None),
    row(Update(Xchg), I32, op::DS_WRXCHG_RTN_B32_gfx9, op::DS_WRXCHG_RTN_B32_gfx9,
        memory(op::GLOBAL_ATOMIC_SWAP_RTN, op::FLAT_ATOMIC_SWAP_RTN, op::BUFFER_ATOMIC_SWAP_OFFSET_RTN)),
    row(Update(Xchg), I64, op::DS_WRXCHG_RTN_B64_gfx9, op::DS_WRXCHG_RTN_B64_gfx9,
        memory(op::GLOBAL_ATOMIC_SWAP_X2_RTN, op::FLAT_ATOMIC_SWAP_X2_RTN, op::BUFFER_ATOMIC_SWAP_X2_OFFSET_RTN)),
    row(Update(Add), I32, op::DS_ADD_RTN_U32_gfx9, op::DS_ADD_U32_gfx9,
        memory(op::GLOBAL_ATOMIC_ADD_RTN, op::FLAT_ATOMIC_ADD_RTN, op::BUFFER_ATOMIC_ADD_OFFSET_RTN)),
    row(Update(Add), I64, op::DS_ADD_RTN_U64_gfx9, op::DS_ADD_U64_gfx9,
        memory(op::GLOBAL_ATOMIC_ADD_X2_RTN, op::FLAT_ATOMIC_ADD_X2_RTN, op::BUFFER_ATOMIC_ADD_X2_OFFSET_RTN)),
    row(Update(Sub), I32, op::DS_SUB_RTN_U32_gfx9, op::DS_SUB_U32_gfx9,
        memory(op::GLOBAL_ATOMIC_SUB_RTN, op::FLAT_ATOMIC_SUB_RTN, op::BUFFER_ATOMIC_SUB_OFFSET_RTN)),
    row(Update(Sub), I64, op::DS_SUB_RTN_U64_gfx9, op::DS_SUB_U64_gfx9,
        memory(op::GLOBAL_ATOMIC_SUB_X2_RTN, op::FLAT_ATOMIC_SUB_X2_RTN, op::BUFFER_ATOMIC_SUB_X2_OFFSET_RTN)),
    row(Update(And), I32, op::DS_AND_RTN_B32_gfx9, op::DS_AND_B32_gfx9,
        memory(op::GLOBAL_ATOMIC_AND_RTN, op::FLAT_ATOMIC_AND_RTN, op::BUFFER_ATOMIC_AND_OFFSET_RTN)),
    row(Update(And), I64, op::DS_AND_RTN_B64_gfx9, op::DS_AND_B64_gfx9,
        memory(op::GLOBAL_ATOMIC_AND_X2_RTN, op::FLAT_ATOMIC_AND_X2_RTN, op::BUFFER_ATOMIC_AND_X2_OFFSET_RTN)),
    row(Update(Or), I32, op::DS_OR_RTN_B32_gfx9, op::DS_OR_B32_gfx9,
        memory(op::GLOBAL_ATOMIC_OR_RTN, op::FLAT_ATOMIC_OR_RTN, op::BUFFER_ATOMIC_OR_OFFSET_RTN)),
    row(Update(Or), I64, op::DS_OR_RTN_B64_gfx9, op::DS_OR_B64_gfx9,
        memory(op::GLOBAL_ATOMIC_OR_X2_RTN, op::FLAT_ATOMIC_OR_X2_RTN, op::BUFFER_ATOMIC_OR_X2_OFFSET_RTN)),
    row(Update(Xor), I32, op::DS_XOR_RTN_B32_gfx9, op::DS_XOR_B32_gfx9,
        memory(op::GLOBAL_ATOMIC_XOR_RTN, op::FLAT_ATOMIC_XOR_RTN, op::BUFFER_ATOMIC_XOR_OFFSET_RTN)),
    row(Update(Xor), I64, op::DS_XOR_RTN_B64_gfx9, op::DS_XOR_B64_gfx9,
        memory(op::GLOBAL_ATOMIC_XOR_X2_RTN, op::FLAT_ATOMIC_XOR_X2_RTN, op::BUFFER_ATOMIC_XOR_X2_OFFSET_RTN)),
    row(Update(Max), I32, op::DS_MAX_RTN_I32_gfx9, op::DS_MAX_I32_gfx9,
        memory(op::GLOBAL_ATOMIC_SMAX_RTN, op::FLAT_ATOMIC_SMAX_RTN, op::BUFFER_ATOMIC_SMAX_OFFSET_RTN)),
    row(Update(Max), I64, op::DS_MAX_RTN_I64_gfx9, op::DS_MAX_I64_gfx9,
        memory(op::GLOBAL_ATOMIC_SMAX_X2_RTN, op::FLAT_ATOMIC_SMAX_X2_RTN, op::BUFFER_ATOMIC_SMAX_X2_OFFSET_RTN)),
    row(Update(Min), I32, op::DS_MIN_RTN_I32_gfx9, op::DS_MIN_I32_gfx9,
        memory(op::GLOBAL_ATOMIC_SMIN_RTN, op::FLAT_ATOMIC_SMIN_RTN, op::BUFFER_ATOMIC_SMIN_OFFSET_RTN)),
    row(Update(Min), I64, op::DS_MIN_RTN_I64_gfx9, op::DS_MIN_I64_gfx9,
        memory(op::GLOBAL_ATOMIC_SMIN_X2_RTN, op::FLAT_ATOMIC_SMIN_X2_RTN, op::BUFFER_ATOMIC_SMIN_X2_OFFSET_RTN)),
    row(Update(UMax), I32, op::DS_MAX_RTN_U32_gfx9, op::DS_MAX_U32_gfx9,
        memory(op::GLOBAL_ATOMIC_UMAX_RTN, op::FLAT_ATOMIC_UMAX_RTN, op::BUFFER_ATOMIC_UMAX_OFFSET_RTN)),
    row(Update(UMax), I64, op::DS_MAX_RTN_U64_gfx9, op::DS_MAX_U64_gfx9,
        memory(op::GLOBAL_ATOMIC_UMAX_X2_RTN, op::FLAT_ATOMIC_UMAX_X2_RTN, op::BUFFER_ATOMIC_UMAX_X2_OFFSET_RTN)),
    row(Update(UMin), I32, op::DS_MIN_RTN_U32_gfx9, op::DS_MIN_U32_gfx9,
        memory(op::GLOBAL_ATOMIC_UMIN_RTN, op::FLAT_ATOMIC_UMIN_RTN, op::BUFFER_ATOMIC_UMIN_OFFSET_RTN)),
    row(Update(UMin), I64, op::DS_MIN_RTN_U64_gfx9, op::DS_MIN_U64_gfx9,
        memory(op::GLOBAL_ATOMIC_UMIN_X2_RTN, op::FLAT_ATOMIC_UMIN_X2_RTN, op::BUFFER_ATOMIC_UMIN_X2_OFFSET_RTN)),
    row(Update(UIncWrap), I32, op::DS_INC_RTN_U32_gfx9, op::DS_INC_U32_gfx9,
        memory(op::GLOBAL_ATOMIC_INC_RTN, op::FLAT_ATOMIC_INC_RTN, op::BUFFER_ATOMIC_INC_OFFSET_RTN)),
    row(Update(UIncWrap), I64, op::DS_INC_RTN_U64_gfx9, op::DS_INC_U64_gfx9,
        memory(op::GLOBAL_ATOMIC_INC_X2_RTN, op::FLAT_ATOMIC_INC_X2_RTN, op::BUFFER_ATOMIC_INC_X2_OFFSET_RTN)),
    row(Update(UDecWrap), I32, op::DS_DEC_RTN_U32_gfx9, op::DS_DEC_U32_gfx9,
        memory(op::GLOBAL_ATOMIC_DEC_RTN, op::FLAT_ATOMIC_DEC_RTN, op::BUFFER_ATOMIC_DEC_OFFSET_RTN)),
    row(Update(UDecWrap), I64, op::DS_DEC_RTN_U64_gfx9, op::DS_DEC_U64_gfx9,
        memory(op::GLOBAL_ATOMIC_DEC_X2_RTN, op::FLAT_ATOMIC_DEC_X2_RTN, op::BUFFER_ATOMIC_DEC_X2_OFFSET_RTN)),
    row(Update(FAdd), F32, op::DS_ADD_RTN_F32_gfx9, op::DS_ADD_F32_gfx9,
        memory(op::GLOBAL_ATOMIC_ADD_F32_RTN, op::FLAT_ATOMIC_ADD_F32_RTN, op::BUFFER_ATOMIC_ADD_F32_OFFSET_RTN)),
    row(Update(FAdd), F64, op::DS_ADD_RTN_F64, op::DS_ADD_F64,
        memory(op::GLOBAL_ATOMIC_ADD_F64_RTN, op::FLAT_ATOMIC_ADD_F64_RTN, op::BUFFER_ATOMIC_ADD_F64_OFFSET_RTN)),
    row(Update(FAdd), HALF_PAIR, op::DS_PK_ADD_RTN_F16, op::DS_PK_ADD_F16,
        memory(op::GLOBAL_ATOMIC_PK_ADD_F16_RTN, op::FLAT_ATOMIC_PK_ADD_F16_RTN,
            op::BUFFER_ATOMIC_PK_ADD_F16_OFFSET_RTN)),
    row(Update(FMin), F32, op::DS_MIN_RTN_F32_gfx9, op::DS_MIN_F32_gfx9,
        memory(op::GLOBAL_ATOMIC_FMIN_RTN, op::FLAT_ATOMIC_FMIN_RTN, op::BUFFER_ATOMIC_FMIN_OFFSET_RTN)),
    row(Update(FMax), F32, op::DS_MAX_RTN_F32_gfx9, op::DS_MAX_F32_gfx9,
        memory(op::GLOBAL_ATOMIC_FMAX_RTN, op::FLAT_ATOMIC_FMAX_RTN, op::BUFFER_ATOMIC_FMAX_OFFSET_RTN)),
    row(Update(FMin), F64, op::DS_MIN_RTN_F64_gfx9, op::DS_MIN_F64_gfx9,
        memory(op::GLOBAL_ATOMIC_MIN_F64_RTN, op::FLAT_ATOMIC_MIN_F64_RTN, op::BUFFER_ATOMIC_MIN_F64_OFFSET_RTN)),
    row(Update(FMax), F64, op::DS_MAX_RTN_F64_gfx9, op::DS_MAX_F64_gfx9,
        memory(op::GLOBAL_ATOMIC_MAX_F64_RTN, op::FLAT_ATOMIC_MAX_F64_RTN, op::BUFFER_ATOMIC_MAX_F64_OFFSET_RTN)),
    row(Update(FAdd), BFLOAT_PAIR, op::DS_PK_ADD_RTN_BF16, op::DS_PK_ADD_BF16,
        memory(op::GLOBAL_ATOMIC_PK_ADD_BF16_RTN, op::FLAT_ATOMIC_PK_ADD_BF16_RTN,
            op::BUFFER_ATOMIC_PK_ADD_BF16_OFFSET_RTN)),
    row(Update(USubCond), I32, op::DS_COND_SUB_RTN_U32, op::DS_COND_SUB_U32,
        memory(op::GLOBAL_ATOMIC_COND_SUB_U32_RTN, op::FLAT_ATOMIC_COND_SUB_U32_RTN,
            op::BUFFER_ATOMIC_COND_SUB_U32_OFFSET_RTN)),
    row(Update(USubSat), I32, op::DS_SUB_CLAMP_RTN_U32, op::DS_SUB_CLAMP_U32,
        memory(op::GLOBAL_ATOMIC_CSUB_RTN, op::FLAT_ATOMIC_CSUB_U32_RTN, op::BUFFER_ATOMIC_CSUB_OFFSET_RTN)),
];

impl Row {
    fn in_space(&self, space: u8) -> Option<AccessOpcodes> {
        let returning = match space {
            space::LOCAL => return Some(self.lds),
            space::GLOBAL => self.memory.as_ref()?.global,
            space::FLAT => self.memory.as_ref()?.flat,
            space::BUFFER_FAT_POINTER | space::BUFFER_RESOURCE => self.memory.as_ref()?.buffer,
            _ => return None,
        };
        // The manuals allow the two subtractions that test their operand only in the form that returns.
        if let Update(USubCond | USubSat) = self.atomic {
            return Some(AccessOpcodes::always(returning));
        }
        let silent = returning.with_variant(Variant::RETURN, false).unwrap_or(returning);
        Some(AccessOpcodes { if_result_used: returning, if_result_unused: silent })
    }
}

/// The instructions for an operation in an address space, if the processor has them.
pub(super) fn opcodes(gpu: &Gpu, atomic: Atomic, ty: Type, space: u8) -> Option<AccessOpcodes> {
    // An exchange only moves bits, whatever their type.
    let ty = if matches!(atomic, CmpSwap | Update(Xchg)) { Type::int(ty.bits()) } else { ty };
    let rows = ROWS.iter().filter(|row| row.atomic == atomic && row.ty == ty);
    rows.filter_map(|row| row.in_space(space)).find(|opcodes| opcodes.if_result_used.is_available(gpu))
}

/// Whether the instruction works wherever the memory may be. PCIe carries only exchange, compare-exchange and
/// addition, and float atomics need memory that the device's own cache serves. (AMDGPUUsage, the
/// `amdgpu.no.fine.grained.memory` and `amdgpu.no.remote.memory` metadata.)
pub(super) fn works_on(gpu: &Gpu, operation: AtomicOp, ty: Type, mem: &MemOperand) -> bool {
    let crosses_any_bus = matches!(operation, Xchg | Add);
    if mem.space == space::LOCAL || crosses_any_bus || mem.flags.contains(MemFlags::NO_FINE_GRAINED) {
        return true;
    }
    let is_on_device = mem.flags.contains(MemFlags::NO_REMOTE);
    if gpu.features().atomics_on_fine_grained_memory {
        is_on_device || mem.scope < Scope::System
    } else {
        is_on_device && !ty.is_float()
    }
}

/// Whether the instruction keeps denormals, or the program does not mind if they are flushed.
pub(super) fn treats_denormals_right(
    gpu: &Gpu,
    mode: FloatMode,
    operation: AtomicOp,
    ty: Type,
    mem: &MemOperand,
) -> bool {
    let flushes =
        operation == FAdd && ty == F32 && mem.space != space::LOCAL && !gpu.features().atomic_add_keeps_denormals;
    !flushes || mem.flags.contains(MemFlags::IGNORE_DENORMAL_MODE) || mode.f32.are_flushed()
}
