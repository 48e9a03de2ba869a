//! Expands a `memcpy`, `memmove` or `memset` of a stack object into accesses of the object's own members.

use comber_mir::{Builder, Composite, Function, G, Id, Inst, ModuleInfo, Type, TypeTable, VReg};

use super::pieces::{convert, is_divisible, size_of};
use super::uses::Place;
use crate::opt::pointers::offset_within_object;

/// Padding is covered by integers of at most this many bytes.
const MAX_FILLER_SIZE: u32 = 4;

/// One access of the expansion.
#[derive(Clone, Copy)]
struct Part {
    /// In bytes, from the start of the operation.
    offset: u32,
    ty: Type,
}

/// Replaces a block operation, one of whose addresses points to `place`.
pub(super) fn expand(func: &mut Function, info: &ModuleInfo, inst: Inst, place: Place) {
    let destination = func[inst].arg(0);
    let source = func[inst].arg(1);
    let mem = func[inst].mem();
    let parts = cover(&info.types, func.frame[place.object.index()].ty, place.offset as u32, mem[0].size);

    // Every load comes before the first store, since the two ranges may overlap.
    let mut values = Vec::with_capacity(parts.len());
    for &Part { offset, ty } in &parts {
        let value = if func[inst].opcode == G::MemSet {
            repeat_byte(&mut Builder::before(func, inst), source, ty)
        } else {
            let address = offset_within_object(func, info, inst, source, offset);
            Builder::before(func, inst).load(ty, address, mem[1].part(offset, size_of(ty)))
        };
        values.push(value);
    }
    for (Part { offset, ty }, value) in parts.into_iter().zip(values) {
        let address = offset_within_object(func, info, inst, destination, offset);
        Builder::before(func, inst).store(value, address, mem[0].part(offset, size_of(ty)));
    }
    func.erase(inst);
}

/// Covers `size` bytes from `start` of an object with its members, and with integers where there is padding.
fn cover(types: &TypeTable, object: Type, start: u32, size: u32) -> Vec<Part> {
    let mut parts = Vec::new();
    let mut offset = 0;
    while offset < size {
        let room = size - offset;
        let ty = match member_at(types, object, (start + offset).into()) {
            Some(ty) if is_divisible(ty) && ty.bits().is_multiple_of(8) && size_of(ty) <= room => ty,
            _ => filler(start + offset, room),
        };
        parts.push(Part { offset, ty });
        offset += size_of(ty);
    }
    parts
}

/// The widest integer that is aligned at `offset` and fits in `room` bytes.
fn filler(offset: u32, room: u32) -> Type {
    let log2_size = offset.trailing_zeros().min(room.min(MAX_FILLER_SIZE).ilog2());
    Type::int(8 << log2_size)
}

/// The scalar or vector that starts exactly `offset` bytes into an array of `ty`.
fn member_at(types: &TypeTable, mut ty: Type, offset: u64) -> Option<Type> {
    let mut offset = offset.checked_rem(types.size_of(ty))?;
    while let Some(composite) = types.composite(ty) {
        let (member, start) = if let Composite::Array { element, .. } = composite {
            types.member(ty, offset.checked_div(types.size_of(*element))?)?
        } else {
            let members = (0..).map_while(|index| types.member(ty, index));
            members.take_while(|&(_, start)| start <= offset).last()?
        };
        ty = member;
        offset -= start;
    }
    if offset == 0 { Some(ty) } else { None }
}

fn repeat_byte(builder: &mut Builder, byte: VReg, ty: Type) -> VReg {
    let bytes = Type::I8.vector(size_of(ty) as u16);
    let repeated = match builder.bits_of(byte) {
        Some(byte) => builder.bits(bytes, byte),
        None => builder.value(G::Build, bytes, &vec![byte.into(); bytes.lanes() as usize]),
    };
    convert(builder, repeated, ty)
}
