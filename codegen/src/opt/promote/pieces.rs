//! The variables that a stack object is cut into, and how a value of any type is read from or written to them.

use std::ops::Range;

use comber_mir::{Builder, G, Operand, Type, VReg};

use super::uses::Access;
use crate::opt::variables::{Variable, Variables};

/// Cutting one vector into elements may cut another. An object that needs more rounds of this stays in memory.
const MAX_CUTTING_ROUNDS: usize = 4;

/// Whether a value can be converted to and from the integers that its bytes make up.
pub(super) fn is_divisible(ty: Type) -> bool {
    (1..=u128::BITS).contains(&ty.element_bits()) && (!ty.is_vector() || ty.element_bits().is_multiple_of(8))
}

/// The bytes that a scalar or a vector takes in memory.
pub(super) fn size_of(ty: Type) -> u32 {
    ty.bits().div_ceil(8)
}

/// The integer type that takes the same bytes in memory, and has no padding.
fn as_integer(ty: Type) -> Type {
    Type::int(8 * size_of(ty))
}

/// Whether a piece of this type is better given another, because the type leaves some of the piece's bits out.
fn loses_bits(ty: Type) -> bool {
    !ty.bits().is_multiple_of(8) && is_divisible(ty)
}

fn can_convert(from: Type, to: Type) -> bool {
    from == to || (is_divisible(from) && is_divisible(to))
}

/// Reinterprets a value as a type of the same size in memory.
pub(super) fn convert(builder: &mut Builder, mut value: VReg, to: Type) -> VReg {
    let from = builder.ty(value);
    if from == to {
        return value;
    }
    let whole_bytes = |ty: Type| ty.with_element(Type::int(ty.element_bits().next_multiple_of(8)));
    if from.is_pointer() {
        value = builder.cast(G::PtrToInt, whole_bytes(from), value);
    } else if from.is_int() {
        value = builder.resize(G::ZExt, whole_bytes(from), value);
    }
    if to.is_float() {
        return builder.bitcast(to, value);
    }
    value = builder.bitcast(whole_bytes(to), value);
    if to.is_pointer() { builder.cast(G::IntToPtr, to, value) } else { builder.resize(G::ZExt, to, value) }
}

/// How one stack object is cut.
pub(super) struct Pieces {
    /// The sorted offsets at which pieces start or end.
    cuts: Vec<u32>,
    /// The piece after each cut.
    variables: Vec<Variable>,
}

impl Pieces {
    /// Returns `None` if the object cannot be cut to suit all its accesses.
    pub fn plan(accesses: &[Access], variables: &mut Variables) -> Option<Pieces> {
        let mut pieces = Pieces::cut_for(accesses)?;
        let types = pieces.choose_types(accesses);
        for access in accesses {
            let covered = &types[pieces.covering(access.offset, access.ty)];
            if !covered.iter().all(|&ty| can_convert(ty, access.ty)) {
                return None;
            }
        }
        pieces.variables = types.into_iter().map(|ty| variables.add(ty)).collect();
        Some(pieces)
    }

    /// Cuts at both ends of each access, and between the elements of each vector that is cut somewhere.
    fn cut_for(accesses: &[Access]) -> Option<Pieces> {
        let mut pieces = Pieces { cuts: Vec::new(), variables: Vec::new() };
        pieces.add_cuts(accesses.iter().flat_map(|access| [access.offset, access.offset + access.size]).collect());
        for _ in 0..MAX_CUTTING_ROUNDS {
            let count = pieces.cuts.len();
            let later_elements = accesses.iter().flat_map(|access| pieces.parts(access.offset, access.ty).skip(1));
            pieces.add_cuts(later_elements.map(|(offset, _)| offset).collect());
            if pieces.cuts.len() == count {
                return Some(pieces);
            }
        }
        None
    }

    fn add_cuts(&mut self, more: Vec<u32>) {
        self.cuts.extend(more);
        self.cuts.sort_unstable();
        self.cuts.dedup();
    }

    /// A piece takes the type of the first access that is exactly that piece. Any other piece is an integer.
    fn choose_types(&self, accesses: &[Access]) -> Vec<Type> {
        let mut chosen: Vec<Option<Type>> = vec![None; self.cuts.len().saturating_sub(1)];
        for (offset, ty) in accesses.iter().flat_map(|access| self.parts(access.offset, access.ty)) {
            let covered = self.covering(offset, ty);
            if covered.len() == 1 && chosen[covered.start].is_none_or(loses_bits) {
                chosen[covered.start] = Some(ty);
            }
        }
        let sizes = self.cuts.windows(2).map(|ends| ends[1] - ends[0]);
        chosen.into_iter().zip(sizes).map(|(ty, size)| ty.unwrap_or(Type::int(8 * size))).collect()
    }

    /// The indices of the pieces that a value overlaps.
    fn covering(&self, offset: u32, ty: Type) -> Range<usize> {
        let index = |offset: u32| self.cuts.partition_point(|&cut| cut < offset);
        index(offset)..index(offset + size_of(ty))
    }

    fn is_cut_vector(&self, offset: u32, ty: Type) -> bool {
        ty.is_vector() && is_divisible(ty) && self.covering(offset, ty).len() > 1
    }

    /// The offset and type of each element of a vector that is cut, or else of the whole value.
    fn parts(&self, offset: u32, ty: Type) -> impl Iterator<Item = (u32, Type)> + use<> {
        let (count, part) = if self.is_cut_vector(offset, ty) { (ty.lanes(), ty.element()) } else { (1, ty) };
        (0..count).map(move |index| (offset + index * size_of(part), part))
    }

    /// How many bits above `offset` a piece starts.
    fn bit_position(&self, index: usize, offset: u32) -> i64 {
        (8 * (self.cuts[index] - offset)).into()
    }

    /// What a load of a `ty` at `offset` gives.
    pub fn read(&self, builder: &mut Builder, variables: &mut Variables, offset: u32, ty: Type) -> VReg {
        if self.is_cut_vector(offset, ty) {
            let mut elements: Vec<Operand> = Vec::new();
            for (offset, ty) in self.parts(offset, ty) {
                elements.push(self.read(builder, variables, offset, ty).into());
            }
            return builder.value(G::Build, ty, &elements);
        }
        let covered = self.covering(offset, ty);
        if covered.len() == 1 {
            let piece = variables.read(builder, self.variables[covered.start]);
            return convert(builder, piece, ty);
        }
        let mut bits = self.read_widened(builder, variables, covered.start, as_integer(ty));
        for index in covered.skip(1) {
            let piece = self.read_widened(builder, variables, index, as_integer(ty));
            let placed = builder.binary_imm(G::Shl, piece, self.bit_position(index, offset));
            bits = builder.binary(G::Or, bits, placed);
        }
        convert(builder, bits, ty)
    }

    /// The bits of a piece, zero-extended to the integer type `wide`.
    fn read_widened(&self, builder: &mut Builder, variables: &mut Variables, index: usize, wide: Type) -> VReg {
        let piece = variables.read(builder, self.variables[index]);
        let bits = convert(builder, piece, as_integer(builder.ty(piece)));
        builder.cast(G::ZExt, wide, bits)
    }

    /// Does what a store of `value` at `offset` does.
    pub fn write(&self, builder: &mut Builder, variables: &mut Variables, offset: u32, value: VReg) {
        let ty = builder.ty(value);
        if self.is_cut_vector(offset, ty) {
            for (lane, (offset, ty)) in (0..).zip(self.parts(offset, ty)) {
                let lane = builder.int(Type::I32, lane);
                let element = builder.value(G::ExtractElement, ty, &[value.into(), lane.into()]);
                self.write(builder, variables, offset, element);
            }
            return;
        }
        let covered = self.covering(offset, ty);
        let is_one_piece = covered.len() == 1;
        for index in covered {
            let variable = self.variables[index];
            let piece = if is_one_piece {
                value
            } else {
                let bits = convert(builder, value, as_integer(ty));
                let lowered = builder.binary_imm(G::LShr, bits, self.bit_position(index, offset));
                builder.cast(G::Trunc, as_integer(variables.ty(variable)), lowered)
            };
            let converted = convert(builder, piece, variables.ty(variable));
            variables.write(builder.block_at(builder.at), variable, converted);
        }
    }
}
