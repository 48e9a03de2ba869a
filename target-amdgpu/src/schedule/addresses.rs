//! What the scheduler needs to tell two memory accesses apart.

use comber_amdgpu_mc::OperandName::{Offset, Offset0, Offset1, Saddr, Sbase, Soffset, Srsrc, Swz, Vaddr};
use comber_amdgpu_mc::{Desc, Flags, Operation, Variant};
use comber_mir::{InstData, Operand};
use comber_sched::Address;

use crate::info::gpu::space;
use crate::info::instr::TargetInst;

const GLOBAL_MEMORY: u8 = 1;
const LDS_MEMORY: u8 = 1 << 1;
const SCRATCH_MEMORY: u8 = 1 << 2;

/// The bit of [`Address::mode`] for a buffer access whose VGPR holds an index. The other bits are the address space.
const INDEXED: u8 = 1;
const LARGEST_SPACE_IN_MODE: u8 = u8::MAX >> 1;

/// A bit for each separate memory that an address space can reach.
pub(super) fn memories(address_space: u8) -> u8 {
    match address_space {
        space::FLAT => GLOBAL_MEMORY | LDS_MEMORY | SCRATCH_MEMORY,
        space::LOCAL => LDS_MEMORY,
        space::PRIVATE => SCRATCH_MEMORY,
        _ => GLOBAL_MEMORY,
    }
}

/// The bytes that an access touches, if its registers and constants decide that.
pub(super) fn address(data: &InstData) -> Option<Address> {
    let desc = data.mc()?.desc();
    let [mem] = data.mem() else { return None };
    if has_hidden_term(data, desc) {
        return None;
    }
    let register = |name| data.get(name).and_then(Operand::reg);
    let scalar_base = [Saddr, Srsrc, Sbase].into_iter().find_map(register);
    let offset = match data.get(Offset) {
        Some(offset) => offset.imm()?,
        None => paired_offset(data, desc, mem.size)?,
    };
    let mut mode = mem.space.min(LARGEST_SPACE_IN_MODE) << 1;
    if desc.variant().contains(Variant::IDXEN) {
        mode |= INDEXED;
    }
    let base = [register(Vaddr), scalar_base, register(Soffset)];
    Some(Address { base, mode, offset: offset + data.imm(Soffset), size: mem.size })
}

/// Whether the address depends on a symbol, on M0 or on the resource's swizzle, so that equal registers prove nothing.
fn has_hidden_term(data: &InstData, desc: &Desc) -> bool {
    let is_symbolic = |name| data.get(name).is_some_and(|operand| operand.reg().is_none());
    let uses_m0 = desc.is(Flags::LDS_DMA) || (desc.is(Flags::DS) && data.get(Vaddr).is_none());
    // The stack's resource swizzles, and the scalar offset is added after that.
    let is_stack = || data.mem().iter().any(|mem| mem.space == space::PRIVATE);
    let is_swizzled = data.imm(Swz) != 0 || (data.imm(Soffset) != 0 && is_stack());
    is_symbolic(Vaddr) || is_symbolic(Saddr) || uses_m0 || is_swizzled
}

/// Where an LDS instruction with two offsets starts, if its two elements are next to each other.
fn paired_offset(data: &InstData, desc: &Desc, size: u32) -> Option<i64> {
    use Operation::*;
    let counts_elements = matches!(desc.operation, DS_READ2_B32 | DS_READ2_B64 | DS_WRITE2_B32 | DS_WRITE2_B64);
    if !counts_elements || data.imm(Offset0) + 1 != data.imm(Offset1) {
        return None;
    }
    let element_size = size / 2;
    Some(data.imm(Offset0) * i64::from(element_size))
}
