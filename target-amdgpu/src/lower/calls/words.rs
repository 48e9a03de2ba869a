//! Cuts a value of any type into the words that carry it to or from a function, and puts it together again.
//!
//! Each member of an aggregate and each element of a vector starts a word, except that 16-bit elements go in pairs.
//! The recursion is as deep as types nest, which the reader limits.

use comber_mir::{Builder, G, Operand, ParamFlags, Type, TypeTable, VReg};

use crate::info::gpu::space;

fn is_paired(ty: Type) -> bool {
    ty.is_vector() && ty.element_bits() == 16
}

fn members(types: &TypeTable, ty: Type) -> impl Iterator<Item = Type> + '_ {
    (0..types.member_count(ty)).filter_map(move |index| Some(types.member(ty, index)?.0))
}

pub(super) fn count(types: &TypeTable, ty: Type) -> usize {
    match ty {
        _ if ty.is_composite() => members(types, ty).map(|member| count(types, member)).sum(),
        _ if is_paired(ty) => ty.lanes().div_ceil(2) as usize,
        _ => (ty.lanes() * ty.element_bits().div_ceil(32)) as usize,
    }
}

fn words_type(count: usize) -> Type {
    if count == 1 { Type::I32 } else { Type::I32.vector(count as u16) }
}

fn element(b: &mut Builder, vector: VReg, lane: u32) -> VReg {
    let index = b.int(Type::I32, lane.into());
    b.value(G::ExtractElement, b.ty(vector).element(), &[vector.into(), index.into()])
}

/// A vector's first elements, and undefined ones after its last.
fn with_lanes(b: &mut Builder, vector: VReg, lanes: u32) -> VReg {
    let ty = b.ty(vector);
    let indices = (0..lanes).map(|lane| Operand::Imm(if lane < ty.lanes() { lane.into() } else { -1 }));
    let operands: Vec<Operand> = [vector.into(); 2].into_iter().chain(indices).collect();
    if lanes == ty.lanes() { vector } else { b.value(G::Shuffle, ty.vector(lanes as u16), &operands) }
}

fn build(b: &mut Builder, ty: Type, parts: &[VReg]) -> VReg {
    b.value(G::Build, ty, &parts.iter().map(|&part| part.into()).collect::<Vec<Operand>>())
}

fn is_fat_pointer(ty: Type) -> bool {
    ty.is_pointer() && ty.space() == space::BUFFER_FAT_POINTER
}

/// Adds the words of `value`, as `i32`s. `flags` say how a narrow integer fills its word.
pub(super) fn split(b: &mut Builder, types: &TypeTable, value: VReg, flags: ParamFlags, words: &mut Vec<VReg>) {
    let (ty, start) = (b.ty(value), words.len());
    if ty.is_composite() {
        for (index, member) in (0..).zip(members(types, ty)) {
            let member = b.value(G::ExtractValue, member, &[value.into(), Operand::Imm(index)]);
            split(b, types, member, flags, words);
        }
        return;
    }
    if ty.is_vector() && !is_paired(ty) {
        for lane in 0..ty.lanes() {
            let element = element(b, value, lane);
            split(b, types, element, flags, words);
        }
        return;
    }
    let count = count(types, ty);
    let padded = match ty.bits().is_multiple_of(32) {
        true => value,
        false if ty.is_vector() => with_lanes(b, value, ty.lanes() + 1),
        false => {
            let is_zero_extended = flags.contains(ParamFlags::ZERO_EXT) || ty == Type::I1 || count > 1;
            let extend = if is_zero_extended { G::ZExt } else { G::AnyExt };
            let extend = if flags.contains(ParamFlags::SIGN_EXT) { G::SExt } else { extend };
            let bits = b.bitcast(Type::int(ty.bits()), value);
            b.cast(extend, Type::int(32 * count as u32), bits)
        }
    };
    let whole = b.bitcast(words_type(count), padded);
    words.extend((0..count as u32).map(|word| if count == 1 { whole } else { element(b, whole, word) }));
    // The offset is a fat pointer's low word, but is passed after the resource.
    words[start..].rotate_left(is_fat_pointer(ty).into());
}

/// The inverse of [`split`].
pub(super) fn join(b: &mut Builder, types: &TypeTable, ty: Type, words: &mut dyn Iterator<Item = VReg>) -> VReg {
    if ty.is_composite() {
        let members: Vec<VReg> = members(types, ty).map(|member| join(b, types, member, words)).collect();
        return build(b, ty, &members);
    }
    if ty.is_vector() && !is_paired(ty) {
        let elements: Vec<VReg> = (0..ty.lanes()).map(|_| join(b, types, ty.element(), words)).collect();
        return build(b, ty, &elements);
    }
    let mut own: Vec<VReg> = words.take(count(types, ty)).collect();
    own.rotate_right(is_fat_pointer(ty).into());
    let whole = if let [only] = own[..] { only } else { build(b, words_type(own.len()), &own) };
    match ty.bits().is_multiple_of(32) {
        true => b.bitcast(ty, whole),
        false if ty.is_vector() => {
            let padded = b.bitcast(ty.vector(2 * own.len() as u16), whole);
            with_lanes(b, padded, ty.lanes())
        }
        false => {
            let padded = b.bitcast(Type::int(32 * own.len() as u32), whole);
            let bits = b.cast(G::Trunc, Type::int(ty.bits()), padded);
            b.bitcast(ty, bits)
        }
    }
}
