//! The constant offsets of legal loads and stores, and what to do with those that no instruction can encode.

use std::ops::Range;

use comber_mir::{Builder, Function, G, InstData, InstFlags, Scratch, VReg};

use crate::info::gpu::{Gpu, space};

/// Constant memory is mostly read by scalar loads, which reach this far.
const SCALAR_OFFSETS: Range<i64> = 1..1 << 20;

/// The index among its arguments of a plain load's or store's address.
pub(super) fn address_index(data: &InstData) -> Option<usize> {
    match data.generic()? {
        G::Load => Some(0),
        G::Store => Some(1),
        _ => None,
    }
}

/// An address as a base and a constant.
pub(super) struct SplitAddress {
    pub base: VReg,
    pub offset: i64,
    /// The flags of their sum.
    pub flags: InstFlags,
}

pub(super) fn split_address(func: &mut Function, address: VReg) -> SplitAddress {
    if let Some(sum) = func.def_if(address, G::Add)
        && let Some(offset) = func.int_of(sum.arg(1))
        && i32::try_from(offset).is_ok()
    {
        return SplitAddress { base: sum.arg(0), offset, flags: sum.flags };
    }
    if let Some(offset) = func.int_of(address)
        && u32::try_from(offset).is_ok()
    {
        return SplitAddress { base: func.int(func.ty(address), 0), offset, flags: InstFlags::NUW };
    }
    SplitAddress { base: address, offset: 0, flags: InstFlags::NUW | InstFlags::INBOUNDS }
}

/// Whether an access to this address space can have the offset in its instruction.
#[inline]
pub(super) fn is_encodable(gpu: &Gpu, space: u8, offset: i64) -> bool {
    gpu.offset_range(space).contains(&offset) || (space == space::CONSTANT && SCALAR_OFFSETS.contains(&offset))
}

/// Splits an offset that is out of range into a part that the accesses around it share, and one that fits.
pub(super) fn rebase_far_accesses(func: &mut Function, gpu: &Gpu, scratch: &Scratch) {
    let mut far_bases = scratch.map(0);
    for position in 0..func.layout().len() {
        let mut cursor = func.cursor(func.layout()[position]);
        while let Some(inst) = cursor.next(func) {
            let Some(index) = address_index(&func[inst]) else { continue };
            let space = func[inst].mem()[0].space;
            let SplitAddress { base, offset, flags } = split_address(func, func[inst].arg(index));
            if is_encodable(gpu, space, offset) {
                continue;
            }
            let range = gpu.offset_range(space);
            let span = range.end() - range.start() + 1;
            let near = (offset - range.start()).rem_euclid(span) + range.start();
            let far = offset - near;
            let b = &mut Builder::before(func, inst);
            let far_base = *far_bases.entry((position, base, far)).or_insert_with(|| b.binary_imm(G::Add, base, far));
            // The shared part may lie outside the object when the offset that is left is negative.
            if near >= 0 && offset > 0 {
                b.flags = flags;
            }
            let address = b.binary_imm(G::Add, far_base, near);
            func[inst].args_mut()[index] = address.into();
        }
    }
}
