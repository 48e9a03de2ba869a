//! Cuts a value of any type into the words that carry it to or from a function, and puts it together again.
//!
//! Each member of an aggregate and each element of a vector starts a word, except that 16-bit elements go in pairs.
//! The recursion is as deep as types nest, which the reader limits.

use std::iter::repeat_with;

use comber_mir::{Builder, G, Operand, ParamFlags, Type, TypeTable, VReg};

use crate::info::gpu::space;

/// The index by which a shuffle leaves an element undefined.
const UNDEFINED_LANE: i64 = -1;

fn is_paired(ty: Type) -> bool {
    ty.is_vector() && ty.element_bits() == 16
}

fn members(types: &TypeTable, ty: Type) -> impl Iterator<Item = Type> + '_ {
    (0..types.member_count(ty)).filter_map(move |index| Some(types.member(ty, index)?.0))
}

pub(super) fn count(types: &TypeTable, ty: Type) -> usize {
    if ty.is_composite() {
        members(types, ty).map(|member| count(types, member)).sum()
    } else if is_paired(ty) {
        ty.lanes().div_ceil(2) as usize
    } else {
        (ty.lanes() * ty.element_bits().div_ceil(32)) as usize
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
    if lanes == ty.lanes() {
        return vector;
    }
    let mut operands = vec![Operand::from(vector); 2];
    for lane in 0..lanes {
        operands.push(Operand::Imm(if lane < ty.lanes() { lane.into() } else { UNDEFINED_LANE }));
    }
    b.value(G::Shuffle, ty.vector(lanes as u16), &operands)
}

fn build(b: &mut Builder, ty: Type, parts: &[VReg]) -> VReg {
    b.value(G::Build, ty, &parts.iter().map(|&part| part.into()).collect::<Vec<Operand>>())
}

fn is_fat_pointer(ty: Type) -> bool {
    ty.is_pointer() && ty.space() == space::BUFFER_FAT_POINTER
}

/// The words of `value`, as `i32`s. `flags` say how a narrow integer fills its word.
pub(super) fn split(b: &mut Builder, types: &TypeTable, value: VReg, flags: ParamFlags) -> Vec<VReg> {
    let mut words = Vec::new();
    add_words(b, types, value, flags, &mut words);
    words
}

fn add_words(b: &mut Builder, types: &TypeTable, value: VReg, flags: ParamFlags, words: &mut Vec<VReg>) {
    let ty = b.ty(value);
    if ty.is_composite() {
        for (index, member) in (0..).zip(members(types, ty)) {
            let member = b.value(G::ExtractValue, member, &[value.into(), Operand::Imm(index)]);
            add_words(b, types, member, flags, words);
        }
        return;
    }
    if ty.is_vector() && !is_paired(ty) {
        for lane in 0..ty.lanes() {
            let element = element(b, value, lane);
            add_words(b, types, element, flags, words);
        }
        return;
    }
    let count = count(types, ty);
    let padded = pad_to_words(b, value, flags);
    let whole = b.bitcast(words_type(count), padded);
    if count == 1 {
        words.push(whole);
        return;
    }
    let start = words.len();
    words.extend((0..count as u32).map(|word| element(b, whole, word)));
    if is_fat_pointer(ty) {
        // The offset is a fat pointer's low word, but is passed after the resource.
        words[start..].rotate_left(1);
    }
}

/// Widens a scalar, or a vector of 16-bit elements, to whole words.
fn pad_to_words(b: &mut Builder, value: VReg, flags: ParamFlags) -> VReg {
    let ty = b.ty(value);
    if ty.bits().is_multiple_of(32) {
        return value;
    }
    if ty.is_vector() {
        return with_lanes(b, value, ty.lanes() + 1);
    }
    let extend = if flags.contains(ParamFlags::SIGN_EXT) {
        G::SExt
    } else if flags.contains(ParamFlags::ZERO_EXT) || ty == Type::I1 || ty.bits() > 32 {
        G::ZExt
    } else {
        G::AnyExt
    };
    let bits = b.bitcast(Type::int(ty.bits()), value);
    b.cast(extend, Type::int(ty.bits().next_multiple_of(32)), bits)
}

/// The inverse of [`split`].
pub(super) fn join(b: &mut Builder, types: &TypeTable, ty: Type, words: &mut dyn Iterator<Item = VReg>) -> VReg {
    if ty.is_composite() {
        let members: Vec<VReg> = members(types, ty).map(|member| join(b, types, member, words)).collect();
        return build(b, ty, &members);
    }
    if ty.is_vector() && !is_paired(ty) {
        let elements: Vec<VReg> =
            repeat_with(|| join(b, types, ty.element(), words)).take(ty.lanes() as usize).collect();
        return build(b, ty, &elements);
    }
    let mut own: Vec<VReg> = words.take(count(types, ty)).collect();
    if is_fat_pointer(ty) {
        own.rotate_right(1);
    }
    let whole = if let [only] = own[..] { only } else { build(b, words_type(own.len()), &own) };
    if ty.bits().is_multiple_of(32) {
        b.bitcast(ty, whole)
    } else if ty.is_vector() {
        let padded = b.bitcast(ty.vector(2 * own.len() as u16), whole);
        with_lanes(b, padded, ty.lanes())
    } else {
        let padded = b.bitcast(Type::int(32 * own.len() as u32), whole);
        let bits = b.cast(G::Trunc, Type::int(ty.bits()), padded);
        b.bitcast(ty, bits)
    }
}
