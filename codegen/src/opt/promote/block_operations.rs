//! Expands a `memcpy`, `memmove` or `memset` of a stack object into accesses of the object's own members.

use comber_mir::{Builder, Composite, Function, G, Id, Inst, InstFlags, ModuleInfo, Type, TypeTable, VReg};

use super::Place;
use super::pieces::{convert, is_divisible};

/// The scalar or vector that starts exactly `offset` bytes into an array of `ty`.
fn member_at(types: &TypeTable, mut ty: Type, mut offset: u64) -> Option<Type> {
    offset = offset.checked_rem(types.size_of(ty))?;
    loop {
        let (member, start) = match types.composite(ty) {
            None => return (offset == 0).then_some(ty),
            Some(Composite::Array { element, .. }) => types.member(ty, offset.checked_div(types.size_of(*element))?)?,
            Some(_) => {
                (0..).map_while(|index| types.member(ty, index)).take_while(|&(_, start)| start <= offset).last()?
            }
        };
        (ty, offset) = (member, offset - start);
    }
}

/// Covers `size` bytes from `start` with members, and with integers where there is padding: each offset and type.
fn cover(types: &TypeTable, object: Type, start: u32, size: u32) -> Vec<(u32, Type)> {
    let (mut parts, mut done) = (Vec::new(), 0);
    while done < size {
        let member = member_at(types, object, (start + done).into());
        let fits = |ty: &Type| is_divisible(*ty) && ty.bits().is_multiple_of(8) && ty.bits() / 8 <= size - done;
        let filler_log2 = (start + done).trailing_zeros().min((size - done).ilog2()).min(2);
        let ty = member.filter(fits).unwrap_or(Type::int(8 << filler_log2));
        parts.push((done, ty));
        done += ty.bits() / 8;
    }
    parts
}

/// One of the addresses of `inst` points to `place`.
pub(super) fn expand(func: &mut Function, info: &ModuleInfo, inst: Inst, place: Place) {
    let (to, from, mem) = (func[inst].arg(0), func[inst].arg(1), func[inst].mem());
    let parts = cover(&info.types, func.frame[place.object.index()].ty, place.offset as u32, mem[0].size);
    let mut builder = Builder::before(func, inst);
    let address = |builder: &mut Builder, base: VReg, offset: u32| {
        let offset_type = info.layout.offset_type(builder.ty(base).space());
        let offset = builder.int(offset_type, offset.into());
        Builder { flags: InstFlags::INBOUNDS | InstFlags::NUW, ..Builder::before(builder.func, inst) }.binary(
            G::PtrAdd,
            base,
            offset,
        )
    };
    // Every load comes before the first store, since the two ranges may overlap.
    let value = |&(offset, ty): &(u32, Type)| match mem.get(1) {
        Some(source) => {
            let address = address(&mut builder, from, offset);
            builder.load(ty, address, source.part(offset, ty.bits() / 8))
        }
        None => repeat_byte(&mut builder, from, ty),
    };
    let values: Vec<VReg> = parts.iter().map(value).collect();
    for (&(offset, ty), value) in parts.iter().zip(values) {
        let address = address(&mut builder, to, offset);
        builder.store(value, address, mem[0].part(offset, ty.bits() / 8));
    }
    func.erase(inst);
}

fn repeat_byte(builder: &mut Builder, byte: VReg, ty: Type) -> VReg {
    let bytes = Type::I8.vector((ty.bits() / 8) as u16);
    let repeated = match builder.bits_of(byte) {
        Some(byte) => builder.bits(bytes, byte),
        None => builder.value(G::Build, bytes, &vec![byte.into(); bytes.lanes() as usize]),
    };
    convert(builder, repeated, ty)
}
