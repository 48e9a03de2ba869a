//! The variables that a stack object is cut into, and how a value of any type is read from or written to them.

use comber_mir::{Builder, G, Operand, Type, VReg};

use super::Access;
use crate::opt::variables::{Variable, Variables};

/// Cutting one vector into elements may cut another. An object that needs more rounds of this stays in memory.
const MAX_CUTTING_ROUNDS: usize = 4;

/// Whether a value can be converted to and from the integers that its bytes make up.
pub(super) fn is_divisible(ty: Type) -> bool {
    (1..=128).contains(&ty.element_bits()) && (!ty.is_vector() || ty.element_bits().is_multiple_of(8))
}

fn size_of(ty: Type) -> u32 {
    ty.bits().div_ceil(8)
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

pub(super) struct Pieces {
    /// The sorted offsets at which pieces start or end.
    cuts: Vec<u32>,
    /// The piece after each cut.
    variables: Vec<Variable>,
}

impl Pieces {
    /// `None` if the object cannot be cut to suit all its accesses.
    pub fn plan(accesses: &[Access], variables: &mut Variables) -> Option<Pieces> {
        let mut pieces = Pieces { cuts: Vec::new(), variables: Vec::new() };
        pieces.cut(accesses.iter().flat_map(|access| [access.offset, access.offset + access.size]).collect());
        let is_settled = (0..MAX_CUTTING_ROUNDS).any(|_| !pieces.cut(pieces.element_cuts(accesses)));
        if !is_settled {
            return None;
        }
        let mut types: Vec<Option<Type>> = vec![None; pieces.cuts.len().saturating_sub(1)];
        for (offset, ty) in accesses.iter().flat_map(|access| pieces.parts(access.offset, access.ty)) {
            let covered = pieces.covering(offset, ty);
            if covered.len() == 1
                && types[covered.start].is_none_or(|chosen| !chosen.bits().is_multiple_of(8) && is_divisible(chosen))
            {
                types[covered.start] = Some(ty);
            }
        }
        let type_of =
            |index: usize| types[index].unwrap_or(Type::int(8 * (pieces.cuts[index + 1] - pieces.cuts[index])));
        let can_convert = |access: &Access| {
            let mut covered = pieces.covering(access.offset, access.ty);
            covered.all(|index| type_of(index) == access.ty || is_divisible(type_of(index)) && is_divisible(access.ty))
        };
        if !accesses.iter().all(can_convert) {
            return None;
        }
        pieces.variables = (0..types.len()).map(|index| variables.add(type_of(index))).collect();
        Some(pieces)
    }

    /// Adds cuts, and says whether any is new.
    fn cut(&mut self, more: Vec<u32>) -> bool {
        let count = self.cuts.len();
        self.cuts.extend(more);
        self.cuts.sort_unstable();
        self.cuts.dedup();
        self.cuts.len() > count
    }

    /// The boundaries between the elements of each vector that is cut somewhere.
    fn element_cuts(&self, accesses: &[Access]) -> Vec<u32> {
        accesses
            .iter()
            .flat_map(|access| self.parts(access.offset, access.ty).skip(1))
            .map(|(offset, _)| offset)
            .collect()
    }

    /// The indices of the pieces that a value overlaps.
    fn covering(&self, offset: u32, ty: Type) -> std::ops::Range<usize> {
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

    pub fn read(&self, builder: &mut Builder, variables: &mut Variables, offset: u32, ty: Type) -> VReg {
        if self.is_cut_vector(offset, ty) {
            let element = |(offset, ty)| self.read(builder, variables, offset, ty).into();
            let elements: Vec<Operand> = self.parts(offset, ty).map(element).collect();
            return builder.value(G::Build, ty, &elements);
        }
        let covered = self.covering(offset, ty);
        let mut value = variables.read(builder, self.variables[covered.start]);
        if covered.len() > 1 {
            let widen = |builder: &mut Builder, piece: VReg| {
                let bits = convert(builder, piece, Type::int(8 * size_of(builder.ty(piece))));
                builder.cast(G::ZExt, Type::int(8 * size_of(ty)), bits)
            };
            value = widen(builder, value);
            for index in covered.skip(1) {
                let piece = variables.read(builder, self.variables[index]);
                let piece = widen(builder, piece);
                let placed = builder.binary_imm(G::Shl, piece, (8 * (self.cuts[index] - offset)).into());
                value = builder.binary(G::Or, value, placed);
            }
        }
        convert(builder, value, ty)
    }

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
        for index in covered.clone() {
            let (variable, mut piece) = (self.variables[index], value);
            if covered.len() > 1 {
                let bits = convert(builder, value, Type::int(8 * size_of(ty)));
                let lowered = builder.binary_imm(G::LShr, bits, (8 * (self.cuts[index] - offset)).into());
                piece = builder.cast(G::Trunc, Type::int(8 * size_of(variables.ty(variable))), lowered);
            }
            let piece = convert(builder, piece, variables.ty(variable));
            variables.write(builder.block_at(builder.at), variable, piece);
        }
    }
}
