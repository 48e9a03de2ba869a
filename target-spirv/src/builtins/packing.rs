//! Where the members of a constant buffer are.
//!
//! HLSL lets a member follow a vector of three at once, while the data layout leaves a gap there. For the buffer's own
//! members that is made good here. Inside an array or a struct, clang has already counted the gap into the offsets of
//! the code and into the padding, so such a member and those after it have no place.

use comber_mir::{Composite, Type, TypeTable};
use rustc_hash::FxHashMap;

use crate::info::types::{Opaque, PADDING, opaque};

/// No member of a constant buffer starts within such a row and ends beyond it.
const ROW_BYTES: u64 = 16;

/// Where a type has a gap that HLSL does not.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Gap {
    None,
    AtTheEnd,
    Inside,
}

/// The gaps of a module's structs and arrays.
#[derive(Default)]
pub(super) struct Packing(FxHashMap<Type, Gap>);

/// Whether a type stands for a gap between members.
pub(super) fn is_padding(table: &TypeTable, ty: Type) -> bool {
    opaque(table, ty) == Some(Opaque::Unsupported(PADDING))
}

fn is_packed(table: &TypeTable, ty: Type) -> bool {
    matches!(table.composite(ty), Some(Composite::Struct { packed: true, .. }))
}

impl Packing {
    /// Surveys a table, in which each type comes after its members.
    pub fn new(table: &TypeTable) -> Self {
        let mut packing = Packing::default();
        for (ty, shape) in table.composites() {
            let gap = match shape {
                Composite::Struct { fields, packed: true } => packing.gap_of_fields(table, fields),
                Composite::Array { element, len } if element.is_composite() => match packing.gap(table, *element) {
                    Gap::AtTheEnd if *len > 1 => Gap::Inside,
                    gap => gap,
                },
                _ => Gap::None,
            };
            if gap != Gap::None {
                packing.0.insert(ty, gap);
            }
        }
        packing
    }

    fn gap(&self, table: &TypeTable, ty: Type) -> Gap {
        if ty.is_vector() && table.size_of(ty) != table.store_size(ty) {
            return Gap::AtTheEnd;
        }
        self.0.get(&ty).copied().unwrap_or(Gap::None)
    }

    fn gap_of_fields(&self, table: &TypeTable, fields: &[Type]) -> Gap {
        let Some((&last, others)) = fields.split_last() else { return Gap::None };
        if others.iter().any(|&field| self.gap(table, field) != Gap::None) {
            Gap::Inside
        } else {
            self.gap(table, last)
        }
    }

    /// The members of a constant buffer with their offsets, as far as those are known.
    pub fn fields(&self, table: &TypeTable, contents: Type) -> Vec<(Type, u64)> {
        let is_packed = is_packed(table, contents);
        let mut fields = Vec::new();
        let mut gaps = 0;
        while let Some((ty, laid_out)) = table.member(contents, fields.len() as u64) {
            let gap = if is_packed { self.gap(table, ty) } else { Gap::None };
            if gap == Gap::Inside {
                break;
            }
            let size = table.store_size(ty);
            let mut offset = laid_out - gaps;
            let crosses_row = offset % ROW_BYTES + size > ROW_BYTES;
            if crosses_row && !is_padding(table, ty) {
                offset = offset.next_multiple_of(ROW_BYTES).min(laid_out);
            }
            fields.push((ty, offset));
            gaps = laid_out - offset;
            match gap {
                Gap::AtTheEnd if ty.is_vector() => gaps += table.size_of(ty) - size,
                Gap::AtTheEnd => break,
                Gap::None | Gap::Inside => {}
            }
        }
        fields
    }
}
