//! Gives the bits of a value another type.

use comber_mir::{Builder, G, Type, VReg};

use crate::info::instructions::BuildSpirv;

/// Converts between a value and the bytes that memory holds for it, which may have a few bits more.
pub(super) fn same_bytes(b: &mut Builder, value: VReg, ty: Type) -> VReg {
    if b.ty(value).bits() == ty.bits() { reinterpret(b, value, ty) } else { repack(b, value, ty) }
}

/// A bitcast, but for a constant whose elements stay alike, which remains a constant.
fn reinterpret(b: &mut Builder, value: VReg, ty: Type) -> VReg {
    let from_bits = b.ty(value).element_bits();
    let to_bits = ty.element_bits();
    match b.bits_of(value) {
        Some(bits) if bits == 0 || to_bits.is_multiple_of(from_bits) => {
            let copies = (0..to_bits / from_bits).map(|copy| bits << (copy * from_bits));
            b.bits(ty, copies.sum())
        }
        _ => b.bitcast(ty, value),
    }
}

/// Puts each element of the result together from the elements that overlap it. Bits past the last of those are zero.
pub(super) fn repack(b: &mut Builder, value: VReg, to: Type) -> VReg {
    let elements: Vec<VReg> = (0..to.lanes()).map(|lane| repacked_element(b, value, to.element(), lane)).collect();
    b.gather(to, &elements)
}

fn repacked_element(b: &mut Builder, value: VReg, element: Type, lane: u32) -> VReg {
    let from = b.ty(value);
    let from_bits = from.element_bits();
    if from_bits == element.bits() {
        let part = b.lane(value, lane);
        return b.bitcast(element, part);
    }
    let start = lane * element.bits();
    let end = start + element.bits();
    let mut total = None;
    for source in start / from_bits..end.div_ceil(from_bits).min(from.lanes()) {
        let distance = i64::from(source * from_bits) - i64::from(start);
        let mut part = b.lane(value, source);
        part = b.bitcast(Type::int(from_bits), part);
        if distance < 0 {
            part = b.binary_imm(G::LShr, part, -distance);
        }
        part = b.resize(G::ZExt, Type::int(element.bits()), part);
        if distance > 0 {
            part = b.binary_imm(G::Shl, part, distance);
        }
        if let Some(earlier) = total {
            part = b.binary(G::Or, earlier, part);
        }
        total = Some(part);
    }
    b.bitcast(element, total.expect("the types differ by less than a byte"))
}
