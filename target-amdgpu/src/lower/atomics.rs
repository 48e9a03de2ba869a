//! Which atomic operations have an instruction, and when it may be used.

use comber_amdgpu_mc::{Opcode, Variant, op};
use comber_mir::{AtomicOp, MemFlags, MemOperand, Scope, Type};

use crate::info::gpu::{Gpu, space};

/// The returning forms for global, flat and buffer memory; then for LDS, returning and not.
type Row = (Option<[Opcode; 3]>, Option<[Opcode; 2]>);

macro_rules! row {
    ($global:ident $flat:ident $buffer:ident, $($lds:ident $lds_no_return:ident)?) => {
        (Some([op::$global, op::$flat, op::$buffer]), None$(.or(Some([op::$lds, op::$lds_no_return])))?)
    };
    (, $lds:ident $lds_no_return:ident) => {
        (None, Some([op::$lds, op::$lds_no_return]))
    };
}

const HALF_PAIR: Type = Type::F16.vector(2);
const BFLOAT_PAIR: Type = Type::BF16.vector(2);

/// `None` for the operation is compare-exchange.
#[rustfmt::skip]
fn row(gpu: &Gpu, operation: Option<AtomicOp>, ty: Type) -> Row {
    use AtomicOp::*;
    let is_plain = matches!(operation, None | Some(Xchg)) || ty.is_int() && !ty.is_vector();
    match (operation, if is_plain { Type::int(ty.bits()) } else { ty }) {
        (None, Type::I32) if op::DS_CMPSTORE_B32_gfx9.is_available(gpu) => row!(GLOBAL_ATOMIC_CMPSWAP_RTN FLAT_ATOMIC_CMPSWAP_RTN BUFFER_ATOMIC_CMPSWAP_OFFSET_RTN, DS_CMPSTORE_RTN_B32_gfx9 DS_CMPSTORE_B32_gfx9),
        (None, Type::I64) if op::DS_CMPSTORE_B32_gfx9.is_available(gpu) => row!(GLOBAL_ATOMIC_CMPSWAP_X2_RTN FLAT_ATOMIC_CMPSWAP_X2_RTN BUFFER_ATOMIC_CMPSWAP_X2_OFFSET_RTN, DS_CMPSTORE_RTN_B64_gfx9 DS_CMPSTORE_B64_gfx9),
        (None, Type::I32) => row!(GLOBAL_ATOMIC_CMPSWAP_RTN FLAT_ATOMIC_CMPSWAP_RTN BUFFER_ATOMIC_CMPSWAP_OFFSET_RTN, DS_CMPST_RTN_B32_gfx9 DS_CMPST_B32_gfx9),
        (None, Type::I64) => row!(GLOBAL_ATOMIC_CMPSWAP_X2_RTN FLAT_ATOMIC_CMPSWAP_X2_RTN BUFFER_ATOMIC_CMPSWAP_X2_OFFSET_RTN, DS_CMPST_RTN_B64_gfx9 DS_CMPST_B64_gfx9),
        (Some(Xchg), Type::I32) => row!(GLOBAL_ATOMIC_SWAP_RTN FLAT_ATOMIC_SWAP_RTN BUFFER_ATOMIC_SWAP_OFFSET_RTN, DS_WRXCHG_RTN_B32_gfx9 DS_WRXCHG_RTN_B32_gfx9),
        (Some(Xchg), Type::I64) => row!(GLOBAL_ATOMIC_SWAP_X2_RTN FLAT_ATOMIC_SWAP_X2_RTN BUFFER_ATOMIC_SWAP_X2_OFFSET_RTN, DS_WRXCHG_RTN_B64_gfx9 DS_WRXCHG_RTN_B64_gfx9),
        (Some(Add), Type::I32) => row!(GLOBAL_ATOMIC_ADD_RTN FLAT_ATOMIC_ADD_RTN BUFFER_ATOMIC_ADD_OFFSET_RTN, DS_ADD_RTN_U32_gfx9 DS_ADD_U32_gfx9),
        (Some(Add), Type::I64) => row!(GLOBAL_ATOMIC_ADD_X2_RTN FLAT_ATOMIC_ADD_X2_RTN BUFFER_ATOMIC_ADD_X2_OFFSET_RTN, DS_ADD_RTN_U64_gfx9 DS_ADD_U64_gfx9),
        (Some(Sub), Type::I32) => row!(GLOBAL_ATOMIC_SUB_RTN FLAT_ATOMIC_SUB_RTN BUFFER_ATOMIC_SUB_OFFSET_RTN, DS_SUB_RTN_U32_gfx9 DS_SUB_U32_gfx9),
        (Some(Sub), Type::I64) => row!(GLOBAL_ATOMIC_SUB_X2_RTN FLAT_ATOMIC_SUB_X2_RTN BUFFER_ATOMIC_SUB_X2_OFFSET_RTN, DS_SUB_RTN_U64_gfx9 DS_SUB_U64_gfx9),
        (Some(And), Type::I32) => row!(GLOBAL_ATOMIC_AND_RTN FLAT_ATOMIC_AND_RTN BUFFER_ATOMIC_AND_OFFSET_RTN, DS_AND_RTN_B32_gfx9 DS_AND_B32_gfx9),
        (Some(And), Type::I64) => row!(GLOBAL_ATOMIC_AND_X2_RTN FLAT_ATOMIC_AND_X2_RTN BUFFER_ATOMIC_AND_X2_OFFSET_RTN, DS_AND_RTN_B64_gfx9 DS_AND_B64_gfx9),
        (Some(Or), Type::I32) => row!(GLOBAL_ATOMIC_OR_RTN FLAT_ATOMIC_OR_RTN BUFFER_ATOMIC_OR_OFFSET_RTN, DS_OR_RTN_B32_gfx9 DS_OR_B32_gfx9),
        (Some(Or), Type::I64) => row!(GLOBAL_ATOMIC_OR_X2_RTN FLAT_ATOMIC_OR_X2_RTN BUFFER_ATOMIC_OR_X2_OFFSET_RTN, DS_OR_RTN_B64_gfx9 DS_OR_B64_gfx9),
        (Some(Xor), Type::I32) => row!(GLOBAL_ATOMIC_XOR_RTN FLAT_ATOMIC_XOR_RTN BUFFER_ATOMIC_XOR_OFFSET_RTN, DS_XOR_RTN_B32_gfx9 DS_XOR_B32_gfx9),
        (Some(Xor), Type::I64) => row!(GLOBAL_ATOMIC_XOR_X2_RTN FLAT_ATOMIC_XOR_X2_RTN BUFFER_ATOMIC_XOR_X2_OFFSET_RTN, DS_XOR_RTN_B64_gfx9 DS_XOR_B64_gfx9),
        (Some(Max), Type::I32) => row!(GLOBAL_ATOMIC_SMAX_RTN FLAT_ATOMIC_SMAX_RTN BUFFER_ATOMIC_SMAX_OFFSET_RTN, DS_MAX_RTN_I32_gfx9 DS_MAX_I32_gfx9),
        (Some(Max), Type::I64) => row!(GLOBAL_ATOMIC_SMAX_X2_RTN FLAT_ATOMIC_SMAX_X2_RTN BUFFER_ATOMIC_SMAX_X2_OFFSET_RTN, DS_MAX_RTN_I64_gfx9 DS_MAX_I64_gfx9),
        (Some(Min), Type::I32) => row!(GLOBAL_ATOMIC_SMIN_RTN FLAT_ATOMIC_SMIN_RTN BUFFER_ATOMIC_SMIN_OFFSET_RTN, DS_MIN_RTN_I32_gfx9 DS_MIN_I32_gfx9),
        (Some(Min), Type::I64) => row!(GLOBAL_ATOMIC_SMIN_X2_RTN FLAT_ATOMIC_SMIN_X2_RTN BUFFER_ATOMIC_SMIN_X2_OFFSET_RTN, DS_MIN_RTN_I64_gfx9 DS_MIN_I64_gfx9),
        (Some(UMax), Type::I32) => row!(GLOBAL_ATOMIC_UMAX_RTN FLAT_ATOMIC_UMAX_RTN BUFFER_ATOMIC_UMAX_OFFSET_RTN, DS_MAX_RTN_U32_gfx9 DS_MAX_U32_gfx9),
        (Some(UMax), Type::I64) => row!(GLOBAL_ATOMIC_UMAX_X2_RTN FLAT_ATOMIC_UMAX_X2_RTN BUFFER_ATOMIC_UMAX_X2_OFFSET_RTN, DS_MAX_RTN_U64_gfx9 DS_MAX_U64_gfx9),
        (Some(UMin), Type::I32) => row!(GLOBAL_ATOMIC_UMIN_RTN FLAT_ATOMIC_UMIN_RTN BUFFER_ATOMIC_UMIN_OFFSET_RTN, DS_MIN_RTN_U32_gfx9 DS_MIN_U32_gfx9),
        (Some(UMin), Type::I64) => row!(GLOBAL_ATOMIC_UMIN_X2_RTN FLAT_ATOMIC_UMIN_X2_RTN BUFFER_ATOMIC_UMIN_X2_OFFSET_RTN, DS_MIN_RTN_U64_gfx9 DS_MIN_U64_gfx9),
        (Some(UIncWrap), Type::I32) => row!(GLOBAL_ATOMIC_INC_RTN FLAT_ATOMIC_INC_RTN BUFFER_ATOMIC_INC_OFFSET_RTN, DS_INC_RTN_U32_gfx9 DS_INC_U32_gfx9),
        (Some(UIncWrap), Type::I64) => row!(GLOBAL_ATOMIC_INC_X2_RTN FLAT_ATOMIC_INC_X2_RTN BUFFER_ATOMIC_INC_X2_OFFSET_RTN, DS_INC_RTN_U64_gfx9 DS_INC_U64_gfx9),
        (Some(UDecWrap), Type::I32) => row!(GLOBAL_ATOMIC_DEC_RTN FLAT_ATOMIC_DEC_RTN BUFFER_ATOMIC_DEC_OFFSET_RTN, DS_DEC_RTN_U32_gfx9 DS_DEC_U32_gfx9),
        (Some(UDecWrap), Type::I64) => row!(GLOBAL_ATOMIC_DEC_X2_RTN FLAT_ATOMIC_DEC_X2_RTN BUFFER_ATOMIC_DEC_X2_OFFSET_RTN, DS_DEC_RTN_U64_gfx9 DS_DEC_U64_gfx9),
        (Some(FAdd), Type::F32) => row!(GLOBAL_ATOMIC_ADD_F32_RTN FLAT_ATOMIC_ADD_F32_RTN BUFFER_ATOMIC_ADD_F32_OFFSET_RTN, DS_ADD_RTN_F32_gfx9 DS_ADD_F32_gfx9),
        (Some(FAdd), Type::F64) => row!(GLOBAL_ATOMIC_ADD_F64_RTN FLAT_ATOMIC_ADD_F64_RTN BUFFER_ATOMIC_ADD_F64_OFFSET_RTN, DS_ADD_RTN_F64 DS_ADD_F64),
        (Some(FAdd), HALF_PAIR) => row!(GLOBAL_ATOMIC_PK_ADD_F16_RTN FLAT_ATOMIC_PK_ADD_F16_RTN BUFFER_ATOMIC_PK_ADD_F16_OFFSET_RTN, DS_PK_ADD_RTN_F16 DS_PK_ADD_F16),
        (Some(FMin), Type::F32) => row!(GLOBAL_ATOMIC_FMIN_RTN FLAT_ATOMIC_FMIN_RTN BUFFER_ATOMIC_FMIN_OFFSET_RTN, DS_MIN_RTN_F32_gfx9 DS_MIN_F32_gfx9),
        (Some(FMax), Type::F32) => row!(GLOBAL_ATOMIC_FMAX_RTN FLAT_ATOMIC_FMAX_RTN BUFFER_ATOMIC_FMAX_OFFSET_RTN, DS_MAX_RTN_F32_gfx9 DS_MAX_F32_gfx9),
        (Some(FMin), Type::F64) => row!(GLOBAL_ATOMIC_MIN_F64_RTN FLAT_ATOMIC_MIN_F64_RTN BUFFER_ATOMIC_MIN_F64_OFFSET_RTN, DS_MIN_RTN_F64_gfx9 DS_MIN_F64_gfx9),
        (Some(FMax), Type::F64) => row!(GLOBAL_ATOMIC_MAX_F64_RTN FLAT_ATOMIC_MAX_F64_RTN BUFFER_ATOMIC_MAX_F64_OFFSET_RTN, DS_MAX_RTN_F64_gfx9 DS_MAX_F64_gfx9),
        (Some(FAdd), BFLOAT_PAIR) => row!(, DS_PK_ADD_RTN_BF16 DS_PK_ADD_BF16),
        _ => (None, None),
    }
}

/// The instruction for an operation in an address space: the form that returns the old value, and the one to use
/// when nothing wants that.
pub(super) fn opcodes(gpu: &Gpu, operation: Option<AtomicOp>, ty: Type, space: u8) -> Option<[Opcode; 2]> {
    let (memory, lds) = row(gpu, operation, ty);
    let column = match space {
        space::LOCAL => return lds.filter(|forms| forms[0].is_available(gpu)),
        space::GLOBAL => 0,
        space::FLAT => 1,
        space::BUFFER_FAT_POINTER | space::BUFFER_RESOURCE => 2,
        _ => return None,
    };
    let returning = Some(memory?[column]).filter(|opcode| opcode.is_available(gpu))?;
    Some([returning, without_return(returning)])
}

fn without_return(opcode: Opcode) -> Opcode {
    opcode.with_variant(Variant::RETURN, false).unwrap_or(opcode)
}

/// Whether the instruction works wherever the memory may be. PCIe carries only exchange, compare-exchange and
/// addition, and float atomics need memory that the device's own cache serves. (AMDGPUUsage, the
/// `amdgpu.no.fine.grained.memory` and `amdgpu.no.remote.memory` metadata.)
pub(super) fn works_on(gpu: &Gpu, operation: AtomicOp, ty: Type, mem: &MemOperand) -> bool {
    let crosses_any_bus = matches!(operation, AtomicOp::Xchg | AtomicOp::Add);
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
